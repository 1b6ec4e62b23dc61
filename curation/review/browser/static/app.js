"use strict";
// The address holds the view: every filter, the order and the chosen clip. All else is drawn from it.
const PAGE = 100;
const FACETS = ["status", "media", "task", "split", "fold", "source", "speaker", "reason"];
const NOT_FILTERS = ["clip", "sort", "descending"];
const DECISIONS = { any: "decided", unbuilt: "not yet built", keep: "kept", drop: "dropped", relabel: "relabelled" };
const fields = byId("view").elements;
const view = () => Object.fromEntries(new URLSearchParams(location.search));
const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value !== "" && value != null));
const nameOf = (clip) => `${clip.source}/${clip.clip_id}`;
const notices = {};
let about = { models: [] };
let findings = null;
let listing = { clips: [], first: 0, total: 0 };
let shown = null; // the clip on the card
let saidTimer;

async function ask(path, values, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}?${query(values || {})}`, post).catch(() => {
    throw new Error("The app has stopped. Run `mme-emotion browse` again.");
  });
  const answer = await response.json().catch(() => ({ error: "The app failed. Its terminal says why." }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

// Of several requests of one kind, only the last is answered. An error stays on show until one succeeds.
const latest = {};
async function askLatest(path, values) {
  const own = (latest[path] = {});
  const answer = await ask(path, values).catch((error) => error);
  if (latest[path] !== own) return null;
  notify(path, answer instanceof Error && el("p.fail", {}, withCode(answer.message)));
  return answer instanceof Error ? null : answer;
}

function notify(topic, content) {
  notices[topic] = content;
  const all = present(Object.values(notices));
  fill(byId("notices"), all.filter((one, at) => all.findIndex((other) => other.textContent === one.textContent) === at));
}

function say(text) {
  byId("said").textContent = text;
  clearTimeout(saidTimer);
  saidTimer = setTimeout(() => fill(byId("said")), 5000);
}

// A list's buttons are drawn anew, so the focus is given to the one that takes the old one's place.
function redraw(node, ...content) {
  const place = [...node.querySelectorAll("button")].indexOf(document.activeElement);
  fill(node, content);
  if (place >= 0) (node.querySelector("[aria-pressed=true]") || node.querySelectorAll("button")[place] || byId("clips")).focus();
}

function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", `/?${query({ ...view(), ...changes })}`);
}

function filter(changes, replace) {
  const dependent = "model" in changes && !changes.model ? { answers: "", versus: "", gold: "", given: "" } : {};
  go({ ...changes, ...dependent, clip: "" }, replace);
  return showList();
}

// `options` are [value, text]. `unlisted` counts those that the server left out.
function setOptions(name, none, options, unlisted = 0) {
  const value = view()[name] || "";
  const all = value && !options.some(([own]) => own === value) ? [...options, [value, value]] : options;
  fill(fields[name], new Option(none, ""), all.map(([own, text]) => new Option(text, own)));
  if (unlisted) fields[name].append(el("option", { disabled: true }, `and ${unlisted.toLocaleString("en")} rarer ones: use the where box`));
  fields[name].value = value;
  fields[name].classList.toggle("set", Boolean(value));
}

function setFacet(name, none) {
  const words = (value) => (name === "reason" && listing.reasons[value]) || value;
  const options = (listing.facets[name] || []).map(([value, count]) => [value, `${words(value)} (${count.toLocaleString("en")})`]);
  setOptions(name, none, options, listing.unlisted[name]);
}

function showFilters() {
  const now = view();
  for (const name of FACETS) setFacet(name, "all");
  fields.fold.parentNode.hidden = fields.fold.length < 2;
  setOptions("finding", findings ? "any or none" : "checking…", (findings || []).map(({ gate, title, clips }) => [gate, `${title} (${clips})`]));
  setOptions("decision", "any or none", Object.entries(DECISIONS));
  fields.decision.parentNode.hidden = !about.decides;
  setOptions("sort", "in order", (about.measures || []).map((name) => [name, `by ${name}`]));
  byId("direction").hidden = !now.sort;
  byId("direction").textContent = now.descending ? "↓" : "↑";
  byId("direction").ariaLabel = now.descending ? "Highest first" : "Lowest first";
  showModels(now);
  showLabels(now);
  showActiveFilters(now);
}

function showModels(now) {
  const named = (names) => names.map((name) => [name, name]);
  byId("models").hidden = !about.models.length;
  setOptions("model", "none", named(about.models));
  setOptions("answers", "all", [...named(["wrong", "right"]), ["unreadable", "unreadable or missing"]]);
  setFacet("given", "anything");
  setOptions("versus", "no other", named(about.models.filter((name) => name !== now.model)));
  for (const name of ["answers", "given", "versus"]) fields[name].disabled = !now.model;
  const taskButton = ([task]) => el("button.chip", { onclick: () => filter({ task }) }, task);
  const tasks = now.model && !now.task && listing.facets.task.length > 1 && el("p.row", {}, "Choose its task:", listing.facets.task.map(taskButton));
  byId("matrix").hidden = !listing.confusion && !tasks;
  redraw(byId("matrix").lastChild, listing.confusion ? confusionMatrix(listing.confusion, now, filter) : tasks);
}

function showLabels(now) {
  const most = Math.max(...listing.facets.label.map(([, count]) => count));
  const labelBar = ([label, count]) => {
    const pressed = now.label === label;
    const meter = el("span.meter", {}, el(now.label && !pressed ? "i" : "i.chosen", { style: { width: share(count / most) } }));
    const onclick = () => filter({ label: pressed ? "" : label });
    return el("button", { onclick, title: label, "aria-pressed": `${pressed}` }, el("span", {}, label), meter, el("span.n", {}, count.toLocaleString("en")));
  };
  const unlisted = listing.unlisted.label > 0 && el("p.quiet", {}, `and ${counted(listing.unlisted.label, "rarer label")}`);
  byId("labels").previousElementSibling.hidden = !listing.facets.label.length;
  redraw(byId("labels"), listing.facets.label.map(labelBar), unlisted);
}

function showActiveFilters(now) {
  const chip = ([name, value]) => {
    const text = { gold: `labelled ${value}`, given: `answered ${value}`, q: `“${value}”`, status: value }[name] || `${name} ${value}`;
    return el("button.chip", { onclick: () => filter({ [name]: "" }), title: "Remove this filter" }, `✕ ${text}`);
  };
  redraw(byId("active"), Object.entries(now).filter(([name]) => !NOT_FILTERS.includes(name)).map(chip));
}

// The one fact that a row has room for.
function aside(clip) {
  if (clip.decided) return el(clip.built ? "span.tag" : "span.tag.warn", {}, clip.decided.join(", ") || "taken back");
  if ("value" in clip) return `${typeof clip.value === "number" ? +clip.value.toPrecision(3) : (clip.value ?? "not measured")}`;
  if (clip.wrong != null) {
    const verdict = clip.wrong ? "wrong" : "right";
    return el(clip.wrong ? "span.tag.fail" : "span.tag.pass", {}, clip.unread ? "no answer" : (clip.read?.join(", ") ?? verdict));
  }
  if (clip.reason) return el("span.tag", { title: listing.reasons[clip.reason] }, clip.reason.replaceAll("_", " "));
  return clip.duration && `${clip.duration.toFixed(1)} s`;
}

function listRow(clip, at) {
  return el(
    "li",
    { role: "option", id: `row-${at}`, onclick: () => choose(nameOf(clip)) },
    el("span", { title: nameOf(clip) }, clip.clip_id),
    el(clip.reason ? "span.quiet" : "b", {}, clip.label?.replaceAll(";", ", ")),
    el("span.quiet", {}, clip.text || clip.source),
    el("span.quiet", {}, aside(clip)),
  );
}

// Shows the page that holds the chosen clip, or else the one with place `at`, whose clip is then chosen.
async function showList({ at = 0, stay = false } = {}) {
  for (const name of ["q", "where", "least", "most"]) if (fields[name] !== document.activeElement) fields[name].value = view()[name] || "";
  const answer = await askLatest("clips", { ...view(), first: at });
  if (!answer) return;
  listing = answer;
  for (const name of Object.keys(listing.unknown)) go({ [name]: "" }, true);
  const unknown = Object.values(listing.unknown).join(" ");
  if (unknown || !stay) notify("unknown", unknown && el("p.warn", {}, `That part of the address is left out. ${unknown}`));
  const { clips, first, total } = listing;
  showFilters();
  notify("remark", listing.remark && el("p.warn", {}, withCode(listing.remark)));
  fill(byId("clips"), clips.map(listRow));
  byId("total").textContent = counted(total, "clip");
  byId("span").textContent = total ? `${first + 1} to ${first + clips.length}` : "";
  byId("earlier").disabled = first === 0;
  byId("later").disabled = first + PAGE >= total;
  byId("decide-all").hidden = !about.decides || !total;
  const fallback = clips[Math.min(Math.max(at - first, 0), clips.length - 1)];
  if (!view().clip && fallback) go({ clip: nameOf(fallback) }, true);
  await showClip(stay);
}

const chosenPlace = () => listing.clips.findIndex((clip) => nameOf(clip) === view().clip);

function choose(name, replace = true) {
  go({ clip: name }, replace);
  return showClip();
}

function turnTo(at) {
  if (at < 0 || at >= listing.total) return;
  const clip = listing.clips[at - listing.first];
  if (clip) return choose(nameOf(clip));
  go({ clip: "" }, true);
  return showList({ at });
}

function mediaOf(clip, values) {
  if (!clip.kind) return null;
  const address = (kind) => `/media/${kind}?${query(values)}`;
  return {
    kind: clip.kind,
    url: address(clip.kind),
    sound: clip.has_sound && (async () => (await fetch(address("audio"))).arrayBuffer()),
    whyNot: () => fetch(address(clip.kind)).then((response) => response.json()).then(({ error }) => error, () => null),
  };
}

const findingText = ({ title, note }) => `${title}: ${note}`;

function moreAbout(clip) {
  const asked = (item) => el("li", {}, el("b", {}, item.task), " ", el("span.quiet", {}, item.id), el("pre.response", {}, item.prompt));
  const measures = Object.entries(clip.measures).map(([name, value]) => [el("span", {}, name), el("span.n", {}, +value.toPrecision(4))]);
  return {
    first: itemResults(clip.items),
    last: [
      clip.findings.length > 0 && el("details", {}, el("summary", {}, `In ${counted(clip.findings.length, "finding")}`), clip.findings.map((one) => el("p", {}, findingText(one)))),
      clip.items.length > 0 && el("details", {}, el("summary", {}, "Prompts"), el("ul", {}, clip.items.map(asked))),
      measures.length > 0 && el("details", {}, el("summary", {}, "Measures"), el("div.measures", {}, measures)),
    ],
  };
}

const watching = {
  media: async (clip) => mediaOf(clip, { clip: nameOf(clip) }),
  itemMedia: (clip, use) => {
    const { drop } = JSON.parse(use.variant);
    return mediaOf({ kind: drop === "video" ? "audio" : clip.kind, has_sound: clip.has_sound && drop !== "audio" }, { clip: nameOf(clip), item: use.id });
  },
  autoplay: () => byId("autoplay").checked && !document.activeElement.matches("input, select"),
  link: (source, id, text) => {
    const clip = `${source}/${id}`;
    const onclick = (event) => {
      if (hasModifier(event)) return; // it opens in another tab
      event.preventDefault();
      choose(clip, false);
      byId("clips").focus();
    };
    return id ? el("a", { href: `/?${query({ ...view(), clip })}`, onclick }, text) : text;
  },
  notes: (clip) => [...clip.warnings, ...clip.findings.filter(({ gate }) => gate === view().finding).map(findingText)],
  more: moreAbout,
};

// What the filters are about comes first on the card: the task's label, its question and the chosen model's answer.
function orderByView(clip) {
  const { task, model, versus } = view();
  const own = listing.clips[chosenPlace()]?.task ?? task;
  const first = (all, isOwn) => all.sort((one, other) => isOwn(other) - isOwn(one));
  first(clip.uses, (use) => use.task === own);
  first(clip.items, (item) => item.task === own);
  first(clip.options.relabel, (offer) => offer.tasks.includes(own));
  for (const item of clip.items) item.results = first(Object.entries(item.results), ([name]) => 2 * (name === model) + (name === versus));
}

// With `stay`, a clip that is playing goes on, and only its decisions are drawn again.
async function showClip(stay = false) {
  const place = chosenPlace();
  [...byId("clips").children].forEach((row, at) => (row.ariaSelected = `${at === place}`));
  byId("clips").setAttribute("aria-activedescendant", `row-${place}`);
  byId("clips").children[place]?.scrollIntoView({ block: "nearest" });
  if (!view().clip) return fill(byId("clip"), el("p.unplayable", {}, "No clip matches. Remove a filter."));
  const clip = await askLatest("clip", { clip: view().clip });
  if (!clip) return;
  orderByView(clip);
  const withoutDecisions = (card) => JSON.stringify({ ...card, decisions: null, findings: null });
  const same = stay && shown && withoutDecisions(shown) === withoutDecisions(clip);
  shown = clip;
  if (same) return byId("clip").querySelector(".decide")?.refresh();
  if (byId("clip").contains(document.activeElement)) byId("clips").focus();
  fill(byId("clip"), clipCard(clip, { ...watching, ...(about.decides && deciding) }));
}

async function refresh() {
  about = (await askLatest("about")) || about;
  document.title = byId("title").textContent = about.title;
  byId("unbuilt").hidden = !about.unbuilt;
  byId("unbuilt").textContent = `${counted(about.unbuilt ?? 0, "clip")} not yet built`;
  byId("unbuilt").title = "Run dvc repro to build these decisions";
  byId("undo").hidden = !undoable().length;
  notify("state", [fileNotices(), about.remarks?.map((remark) => el("p.warn", {}, withCode(remark)))]);
  await showList({ at: listing.first, stay: true });
}

async function loadFindings() {
  findings = (await askLatest("findings")) ?? findings;
  if (view().finding) return showList({ at: listing.first, stay: true });
  if (listing.facets && fields.finding !== document.activeElement) showFilters();
}

function toggleFilters(open = byId("show-filters").ariaExpanded !== "true") {
  byId("show-filters").ariaExpanded = `${open}`;
  if (open) fields.status.focus();
}

function startSearch() {
  fields.q.focus();
  fields.q.select();
}

const KEYS = {
  ArrowDown: () => turnTo(listing.first + chosenPlace() + 1),
  ArrowUp: () => turnTo(listing.first + chosenPlace() - 1),
  "/": startSearch,
  w: () => fields.where.focus(),
  f: () => toggleFilters(true),
  a: () => (byId("decide-all").hidden ? askUser("There is nothing to decide on here.") : decideOnAll()),
  u: () => undo({ byKey: true }),
  "?": () => byId("keys").showModal(),
};
document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("input[form]"))) {
    event.preventDefault();
    toggleFilters(false);
    return byId("clips").focus();
  }
  if (isTyping(event) || hasModifier(event)) return;
  if (KEYS[event.key]) {
    event.preventDefault();
    return KEYS[event.key]();
  }
  // A letter that is no command begins a word. The search box takes that word, so that none of it runs as a command.
  if (isLetter(event) && !(about.decides && actionOf(event.key))) return startSearch();
  const ready = shown && nameOf(shown) === view().clip; // the card may still be that of the clip before
  cardKey(event, ready && byId("clip").querySelector(".card"));
});

let typingTimer;
fields.q.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => fields.q.value !== (view().q || "") && filter({ q: fields.q.value }, "q" in view()), 150);
});
for (const field of fields) {
  field.addEventListener("change", () => field.value !== (view()[field.name] || "") && filter({ [field.name]: field.value }));
}
const CLICKS = {
  undo: () => undo({ byKey: false }),
  "decide-all": decideOnAll,
  "show-keys": KEYS["?"],
  "show-filters": () => toggleFilters(),
  unbuilt() {
    history.pushState(null, "", "/?decision=unbuilt");
    showList();
  },
  direction: () => filter({ descending: view().descending ? "" : "true" }),
  earlier: () => turnTo(listing.first - PAGE),
  "close-keys": () => byId("keys").close(),
  later: () => turnTo(listing.first + PAGE),
};
for (const [id, act] of Object.entries(CLICKS)) byId(id).addEventListener("click", () => act());
byId("view").addEventListener("submit", (event) => event.preventDefault());
byId("autoplay").checked = localStorage.getItem("autoplay") !== "false";
byId("autoplay").addEventListener("change", ({ target }) => localStorage.setItem("autoplay", target.checked));
window.addEventListener("popstate", () => showList());

// Another tab, an editor or a build may have changed the files.
async function watchFiles() {
  const now = document.hidden ? null : await askLatest("revision");
  if (now && now.revision !== about.revision) await refresh().then(loadFindings);
  setTimeout(watchFiles, 2000);
}
byId("clips").focus();
refresh().then(loadFindings);
setTimeout(watchFiles, 2000);
