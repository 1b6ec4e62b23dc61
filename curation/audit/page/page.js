// Lists are drawn a page at a time, and only when opened. card.js comes before this.
const PAGE = 8;
const COLUMNS = ["source", "clip_id", "speaker", "action", "question", "label", "reason"];
const data = JSON.parse(byId("data").textContent);
const numbers = new Map(data.clips.map((clip, number) => [JSON.stringify([clip.source, clip.clip_id]), number]));
const numberOf = (source, id) => numbers.get(JSON.stringify([source, id]));
const isTable = "table" in document.querySelector("main").dataset;
const NOT_FOUND = `Not among the ${data.clips.length} on this page.${isTable ? "" : " `mme-emotion browse` finds every clip."}`;
const loaded = new Promise((done) => document.addEventListener("DOMContentLoaded", done));
let shown = null; // the list in the viewer, and as `from` the one from which a link led to it

// Marks live in the browser's storage, which other tabs share, so each change starts from what is there.
const STORAGE = `mme-emotion marks 1 ${data.benchmark} ${location.pathname}`;
const built = data.built.map(([source, clip_id, action, question, label]) => ({ source, clip_id, action, question, label }));
const sameClip = (one, other) => one.source === other.source && one.clip_id === other.clip_id;
const sameMatter = (one, other) => sameClip(one, other) && one.action === other.action && one.question === other.question;
let unstored = null; // the marks, where the browser stores nothing

function marks() {
  try {
    return unstored ?? JSON.parse(localStorage.getItem(STORAGE)) ?? [];
  } catch {
    return [];
  }
}

// A mark is done with once a build has obeyed it, or has dropped its clip.
function removeBuiltMarks() {
  const labels = ({ label }) => (label ?? "").toLowerCase().split(";").sort().join(";");
  const settles = (done, mark) => (done.action === "drop" ? sameClip(done, mark) : sameMatter(done, mark) && labels(done) === labels(mark));
  const open = marks().filter((mark) => !built.some((done) => settles(done, mark)));
  const count = marks().length - open.length;
  if (count) byId("settled").textContent = `This build has settled ${counted(count, "mark")}, which you no longer need to add.`;
  setMarks(open);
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
  correctReason: (_, decision, reason) => setMarks(marks().map((mark) => (sameMatter(mark, decision) ? { ...mark, reason } : mark))),
};

async function media(clip) {
  const number = numberOf(clip.source, clip.clip_id);
  if (!data.embedded.includes(number)) {
    return clip.seconds ? "Not embedded, to keep this page small. `mme-emotion browse` plays every clip." : null;
  }
  if (!byId(`media-${number}`)?.nextSibling) await loaded; // its text may be only partly there
  const file = byId(`media-${number}`);
  const bytes = Uint8Array.from(atob(file.textContent), (letter) => letter.charCodeAt(0));
  const blob = new Blob([bytes], { type: file.dataset.type });
  return { kind: blob.type.split("/")[0], url: URL.createObjectURL(blob), sound: clip.has_sound && (() => blob.arrayBuffer()) };
}

function link(source, id, text) {
  const number = numberOf(source, id);
  const onclick = (event) => {
    event.preventDefault();
    const place = [...byId("cards").children].indexOf(event.target.closest(".card"));
    showList({ about: `${source}/${id}`, entries: [[number, ""]], from: { ...shown, place } });
  };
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

// `entries` are [a clip's number, a note]. The page starts at `first`, and its card at `place` takes the focus.
function showList({ about, entries, total = entries.length, first = 0, place = 0, from }) {
  shown = { about, entries, total, first, from };
  if (!byId("viewer").open) byId("viewer").showModal();
  clearCards();
  const none = el("p.unplayable", { tabindex: -1 }, withCode(NOT_FOUND));
  fill(byId("cards"), entries.length ? entries.slice(first, first + PAGE).map(card) : none);
  const of = total > entries.length ? `the first ${entries.length} of ${total.toLocaleString("en")}` : total;
  byId("about").textContent = about;
  byId("page").textContent = entries.length ? `${first + 1} to ${Math.min(first + PAGE, entries.length)} of ${of}` : "";
  byId("back").disabled = first === 0 && !from;
  byId("next").disabled = first + PAGE >= entries.length;
  byId("viewer").scrollTop = 0;
  byId("cards").children[place].focus();
}

// As in the app: any letter case, either apostrophe, and an exact id first.
function search(asked) {
  const folded = (text) => text.normalize("NFKC").toLowerCase().replaceAll("’", "'").trim();
  const words = folded(asked).split(/\s+/);
  const names = (clip) => [clip.clip_id, `${clip.source}/${clip.clip_id}`];
  const holds = (clip) => {
    const text = folded([names(clip), clip.text, clip.uses.map((use) => [use.asked?.prompt, use.asked?.choices])].flat(3).join(" "));
    return words.every((word) => text.includes(word));
  };
  const isExact = (clip) => names(clip).map(folded).includes(folded(asked));
  const found = data.clips.filter(holds).sort((one, other) => isExact(other) - isExact(one));
  const entries = found.map((clip) => [numberOf(clip.source, clip.clip_id), ""]);
  showList({ about: `“${asked}” among the ${data.clips.length.toLocaleString("en")} on this page`, entries });
}

const CLICKS = {
  "button.open": ({ dataset }) => showList({ about: dataset.about, entries: data.lists[dataset.list], total: Number(dataset.total) }),
  "button.copy": async (button) => {
    await navigator.clipboard.writeText(button.closest(".cure").querySelector("pre").textContent);
    button.textContent = "Copied";
  },
  "#back": () => showList(shown.first ? { ...shown, first: shown.first - PAGE } : shown.from),
  "#next": () => showList({ ...shown, first: shown.first + PAGE }),
  "#close": () => byId("viewer").close(),
  "#forget": async () => (await askUser(`Remove all ${counted(marks().length, "mark")}?`, ["Remove"])) && setMarks([]),
  "#download": () => {
    const href = URL.createObjectURL(new Blob([byId("rows").value], { type: "text/csv" }));
    el("a", { href, download: "rows-to-add.csv" }).click(); // under no name that would replace decisions.csv
  },
};
document.addEventListener("click", ({ target }) => {
  for (const [selector, act] of Object.entries(CLICKS)) if (target.matches(selector)) act(target);
});
document.addEventListener("submit", (event) => {
  if (event.target.id !== "search") return;
  event.preventDefault();
  search(event.target.elements.words.value);
});
byId("viewer").addEventListener("keydown", (event) => {
  const current = event.target.closest(".card");
  const step = { ArrowDown: current?.nextSibling, ArrowUp: current?.previousSibling }[event.key];
  if (cardKey(event, current) || !step || isTyping(event)) return;
  event.preventDefault();
  step.focus();
});
byId("viewer").addEventListener("close", () => byId("viewer").open || clearCards());
if (!isTable) {
  window.addEventListener("storage", writeRows);
  window.addEventListener("beforeunload", (event) => unstored?.length && event.preventDefault());
  removeBuiltMarks();
}
