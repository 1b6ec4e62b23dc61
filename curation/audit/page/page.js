"use strict";
// Lists are drawn a page at a time and only when opened. All text goes in through textContent.
const PAGE = 8;
const COLUMNS = ["source", "clip_id", "speaker", "action", "question", "label", "reason"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const marks = new Map();
let shown = { entries: [], total: 0, first: 0 };

function player(number, clip) {
  const file = byId("media-" + number);
  if (!file) {
    return clip.seconds ? "Not embedded, to keep this page small (audit.media_megabytes)." : "No playable media.";
  }
  const element = document.createElement(file.dataset.type.split("/")[0]);
  element.controls = true;
  element.src = `data:${file.dataset.type};base64,${file.textContent}`;
  return element;
}

function facts(clip) {
  const lines = [];
  if (clip.text) lines.push(["Transcript", clip.text]);
  if (clip.heard && clip.heard !== clip.text) lines.push(["Heard", clip.heard]);
  for (const label of clip.labels) {
    const votes = (label.votes || []).map((vote) => `${vote.label} ${vote.count}`).join(", ");
    const answer = label.answer && label.answer.length ? label.answer.join(", ") : "no label";
    lines.push([`${label.question} (${label.about})`, votes ? `${answer}; votes: ${votes}` : answer]);
  }
  if (clip.cues.length) lines.push(["Cues", clip.cues.join("; ")]);
  return lines.map(([title, text]) => {
    const line = document.createElement("li");
    line.append(Object.assign(document.createElement("b"), { textContent: title + ": " }), text);
    return line;
  });
}

function card([number, note]) {
  const clip = data.clips[number];
  const node = byId("card").content.firstElementChild.cloneNode(true);
  node.querySelector(".player").append(player(number, clip));
  node.querySelector("h3").textContent = `${clip.source}/${clip.id}`;
  node.querySelector(".note").textContent = note;
  node.querySelector("ul").append(...facts(clip));
  const fields = Object.fromEntries([...node.querySelectorAll("[name]")].map((field) => [field.name, field]));
  for (const question of new Set(clip.labels.map((label) => label.question))) fields.question.add(new Option(question));
  for (const [name, value] of Object.entries(marks.get(number) || {})) if (fields[name] && value) fields[name].value = value;
  const update = () => {
    const relabel = fields.action.value === "relabel";
    fields.question.hidden = fields.label.hidden = !relabel;
    fields.reason.hidden = !fields.action.value;
    marks.delete(number);
    if (fields.action.value) {
      const label = relabel ? { question: fields.question.value, label: fields.label.value.trim() } : {};
      const reason = fields.reason.value.trim();
      marks.set(number, { source: clip.source, clip_id: clip.id, action: fields.action.value, ...label, reason });
    }
    writeRows();
  };
  node.addEventListener("input", update);
  update();
  return node;
}

function cell(value = "") {
  const inert = /^[=+\-@]/.test(value) ? "'" + value : value; // a spreadsheet would run it as a formula
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function writeRows() {
  const all = [...marks.values()];
  const whole = all.filter((mark) => mark.reason && (mark.action !== "relabel" || (mark.question && mark.label)));
  const lines = [COLUMNS, ...whole.map((mark) => COLUMNS.map((name) => cell(mark[name])))];
  byId("rows").value = lines.map((line) => line.join(",") + "\n").join("");
  byId("rows").rows = Math.min(lines.length + 1, 20);
  const lacking = all.length - whole.length;
  byId("unfinished").textContent = lacking ? `${lacking} more need a reason or a new label.` : "";
}

function turnTo(first) {
  const { entries, total } = shown;
  shown.first = first;
  byId("cards").replaceChildren(...entries.slice(first, first + PAGE).map(card));
  const of = total > entries.length ? `the first ${entries.length} of ${total.toLocaleString("en")}` : total;
  byId("page").textContent = `${first + 1} to ${Math.min(first + PAGE, entries.length)} of ${of}`;
  byId("back").disabled = first === 0;
  byId("next").disabled = first + PAGE >= entries.length;
  byId("viewer").scrollTop = 0;
}

for (const button of document.querySelectorAll("button.open")) {
  button.addEventListener("click", () => {
    shown = { entries: data.lists[button.dataset.list], total: Number(button.dataset.total), first: 0 };
    const heading = button.closest(".finding")?.querySelector("h3").firstChild || button.closest("tr").cells[2];
    byId("about").textContent = heading.textContent;
    byId("viewer").showModal();
    turnTo(0);
  });
}
byId("back").addEventListener("click", () => turnTo(shown.first - PAGE));
byId("next").addEventListener("click", () => turnTo(shown.first + PAGE));
byId("close").addEventListener("click", () => byId("viewer").close());
byId("viewer").addEventListener("close", () => byId("cards").replaceChildren());
byId("download").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([byId("rows").value], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "decisions.csv" }).click();
});
writeRows();
