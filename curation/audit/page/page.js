// Lists are drawn a page at a time, and only when opened. card.js comes before this.
const PAGE = 8;
const COLUMNS = ["source", "clip_id", "speaker", "action", "question", "label", "reason"];
const data = JSON.parse(byId("data").textContent);
const numbers = new Map(data.clips.map((clip, number) => [JSON.stringify([clip.source, clip.clip_id]), number]));
const numberOf = (source, id) => numbers.get(JSON.stringify([source, id]));
const isTable = "table" in document.querySelector("main").dataset;
const NOT_FOUND = `Not among the ${data.clips.length} on this page.${isTable ? "" : " `mme-emotion browse` finds every clip."}`;
const loaded = new Promise((done) => document.addEventListener("DOMContentLoaded", done));
let shown = { entries: [], total: 0, first: 0 };

// Marks live in the browser's storage, which other tabs share, so each change starts from what is there.
const STORAGE = `mme-emotion marks 1 ${data.benchmark} ${location.pathname}`;
const built = data.built.map(([source, clip_id, action, question, label]) => ({ source, clip_id, action, question, label }));
const sameClip = (one, other) => one.source === other.source && one.clip_id === other.clip_id;
const sameMatter = (one, other) => sameClip(one, other) && one.action === other.action && one.question === other.question;
let unstored = null; // the marks, where the browser stores nothing

function marks() {
  let stored = [];
  try {
    stored = JSON.parse(localStorage.getItem(STORAGE)) || [];
  } catch {}
  return (unstored || stored).filter((mark) => !built.some((done) => sameMatter(done, mark)));
}

function setMarks(all) {
  try {
    localStorage.setItem(STORAGE, JSON.stringify(all));
  } catch {
    unstored = all;
  }
  writeRows();
}

function cell(value) {
  const text = value ?? "";
  const inert = /^[=+\-@']/.test(text) ? "'" + text : text; // a spreadsheet would run it as a formula
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function writeRows() {
  if (!byId("rows")) return;
  const lines = [COLUMNS, ...marks().map((mark) => COLUMNS.map((name) => cell(mark[name])))];
  byId("rows").value = lines.map((line) => line.join(",") + "\n").join("");
  byId("rows").rows = Math.min(lines.length + 1, 20);
}

const marking = {
  decisions: (clip) => [
    ...built.filter((done) => sameClip(done, clip)).map((done) => ({ ...done, built: true, fixed: "Change it in decisions.csv." })),
    ...marks().filter((mark) => sameClip(mark, clip)),
  ],
  decide(clip, decision) {
    const mark = { source: clip.source, clip_id: clip.clip_id, ...decision };
    const kept = marking.decisions(clip).some((other) => other.action === "keep");
    const keep = mark.action === "relabel" && clip.options.relabel_keeps && !kept;
    const others = marks().filter((other) => !(mark.action === "drop" ? sameClip : sameMatter)(other, mark));
    setMarks([...others, mark, ...(keep ? [{ ...mark, action: "keep", question: null, label: null }] : [])]);
  },
  takeBack: (_, decision) => setMarks(marks().filter((mark) => !sameMatter(mark, decision))),
};

async function media(clip) {
  const number = numberOf(clip.source, clip.clip_id);
  if (!data.embedded.includes(number)) {
    return clip.seconds ? "Not embedded, to keep this page small. `mme-emotion browse` plays every clip." : "No playable media.";
  }
  if (!byId(`media-${number}`)?.nextSibling) await loaded; // its text may be only partly there
  const file = byId(`media-${number}`);
  const bytes = Uint8Array.from(atob(file.textContent), (letter) => letter.charCodeAt(0));
  const blob = new Blob([bytes], { type: file.dataset.type });
  return { kind: blob.type.split("/")[0], url: URL.createObjectURL(blob), sound: clip.has_sound && (() => blob.arrayBuffer()) };
}

function link(source, id, text) {
  const number = numberOf(source, id);
  const onclick = (event) => (event.preventDefault(), showList(`${source}/${id}`, [[number, ""]]));
  return number === undefined ? text : el("a", { href: "#", onclick }, text);
}

function card([number, note]) {
  const clip = data.clips[number];
  const told = [...clip.warnings, ...clip.uses.map((use) => use.detail || "")].some((line) => line.includes(note));
  const notes = () => [...(told || !note ? [] : [note]), ...clip.warnings];
  return clipCard(clip, { media, link, notes, ...(isTable ? {} : marking) });
}

function clearCards() {
  byId("cards").querySelectorAll("video, audio").forEach((player) => URL.revokeObjectURL(player.src));
  fill(byId("cards"));
}

function turnTo(first) {
  const { entries, total } = shown;
  shown.first = first;
  clearCards();
  fill(byId("cards"), entries.slice(first, first + PAGE).map(card));
  if (!entries.length) fill(byId("cards"), el("p.unplayable", { tabindex: -1 }, withCode(NOT_FOUND)));
  const of = total > entries.length ? `the first ${entries.length} of ${total.toLocaleString("en")}` : total;
  const span = `${first + 1} to ${Math.min(first + PAGE, entries.length)} of ${of}`;
  byId("page").textContent = entries.length ? span : "";
  byId("back").disabled = first === 0;
  byId("next").disabled = first + PAGE >= entries.length;
  byId("cards").firstChild.focus();
  byId("viewer").scrollTop = 0;
}

function showList(about, entries, total = entries.length) {
  shown = { entries, total, first: 0 };
  byId("about").textContent = about;
  if (!byId("viewer").open) byId("viewer").showModal();
  turnTo(0);
}

const CLICKS = {
  "button.open": ({ dataset }) => showList(dataset.about, data.lists[dataset.list], Number(dataset.total)),
  "button.copy": async (button) => {
    await navigator.clipboard.writeText(button.closest(".cure").querySelector("pre").textContent);
    button.textContent = "Copied";
  },
  "#back": () => turnTo(shown.first - PAGE),
  "#next": () => turnTo(shown.first + PAGE),
  "#close": () => byId("viewer").close(),
  "#forget": () => confirm("Remove all marks?") && setMarks([]),
  "#download": () => {
    const href = URL.createObjectURL(new Blob([byId("rows").value], { type: "text/csv" }));
    el("a", { href, download: "decisions.csv" }).click();
  },
};
document.addEventListener("click", ({ target }) => {
  for (const [selector, act] of Object.entries(CLICKS)) if (target.matches(selector)) act(target);
});
document.addEventListener("submit", (event) => {
  if (event.target.id !== "search") return;
  event.preventDefault();
  const words = event.target.elements.words.value.toLowerCase().split(/\s+/);
  const holds = (clip) => words.every((word) => `${clip.source}/${clip.clip_id} ${clip.text ?? ""}`.toLowerCase().includes(word));
  showList(words.join(" "), data.clips.flatMap((clip, number) => (holds(clip) ? [[number, ""]] : [])));
});
byId("viewer").addEventListener("keydown", (event) => {
  const current = event.target.closest(".card");
  const step = { ArrowDown: current?.nextSibling, ArrowUp: current?.previousSibling }[event.key];
  if (cardKey(event, current) || !step || isTyping(event)) return;
  event.preventDefault();
  step.focus();
});
byId("viewer").addEventListener("close", () => byId("viewer").open || clearCards());
window.addEventListener("storage", writeRows);
window.addEventListener("beforeunload", (event) => unstored?.length && event.preventDefault());
writeRows();
