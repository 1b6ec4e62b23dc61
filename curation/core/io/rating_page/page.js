"use strict";
const $ = id => document.getElementById(id);
const { header, written, media, cantTell, forms, trials } = JSON.parse($("study").textContent);
const LETTERS = "qwertyuiopasdfghjklzxcvbnm";
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)$/;
const TYPING_PAUSE = 2000; // milliseconds, after which a digit begins a new number
const HEARD = 0.9; // of a clip; a jump to its end is not enough

let position = 0; // of the trial on show
let active = 0; // the question that the keys answer
let wasOpen = false; // that trial was not done when it was shown
let typed = { text: "", at: 0 }; // the keys of a number that may go on, as 1 does to 10
let editing = false; // the rater has typed or clicked in the box that has the focus
let tabbing = false; // Tab is moving the focus
let atRisk = false; // some answers are neither in the browser's storage nor in a saved file

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function warn(text) {
  Object.assign($("warning"), { textContent: text, hidden: !text });
}

// Progress. Each trial has a storage key of its own, so two tabs never overwrite each other's work.

const storageKey = trial => `mme-emotion ${header.page} ${trial.code}`;

function stored(trial) {
  const blank = { values: {}, played: false, unplayable: false, at: null };
  try {
    return JSON.parse(localStorage.getItem(storageKey(trial))) ?? blank;
  } catch {
    return blank;
  }
}

const states = trials.map(stored);

function update(index, changes) {
  Object.assign(states[index], changes);
  try {
    localStorage.setItem(storageKey(trials[index]), JSON.stringify(states[index]));
  } catch {
    atRisk = true;
    warn("This browser cannot keep your progress. Save your answers before you close the page.");
  }
}

// Later than every answer so far and than the page itself, so that a slow clock cannot make a correction look old.
function timeOfAnswer() {
  const latest = states.reduce((time, { at }) => Math.max(time, at ? Date.parse(at) : 0), Date.parse(written));
  return new Date(Math.max(Date.now(), latest + 1)).toISOString();
}

const questionsOf = index => forms[trials[index].form];
const chosen = (index, { name }) => (Object.hasOwn(states[index].values, name) ? states[index].values[name] : []);
const firstUnanswered = index => questionsOf(index).findIndex(question => !chosen(index, question).length);
const isDone = index => states[index].played && firstUnanswered(index) < 0;
const mayPass = index => isDone(index) || states[index].unplayable;
const nextOpen = (after = -1) => trials.findIndex((_, index) => index > after && !isDone(index));
const countDone = () => trials.filter((_, index) => isDone(index)).length;

// Players

const players = () => [...$("players").querySelectorAll("video, audio")];

const lacksPicture = player => player.videoWidth === 0; // a browser without the codec still plays the sound

function wasHeard(player) {
  const { played, duration } = player;
  const seconds = Array.from(played, (_, range) => played.end(range) - played.start(range));
  return !lacksPicture(player) && seconds.reduce((sum, part) => sum + part, 0) >= HEARD * duration;
}

function play(player) {
  player?.play().catch(() => {}); // a browser may wait for a click, and a bad file is told by its own event
}

function playerOf([caption, file]) {
  const player = element(file.endsWith(".wav") ? "audio" : "video", { preload: "auto", playsInline: true });
  player.setAttribute("controlslist", "nodownload noplaybackrate");
  player.setAttribute("aria-label", caption || "The clip");
  const on = (event, act) => player.addEventListener(event, () => player.isConnected && act());
  // A video's own controls would shade the mouth, so they show only under the pointer.
  player.controls = player.localName === "audio";
  on("pointerenter", () => (player.controls = true));
  on("pointerleave", () => (player.controls = player.localName === "audio"));
  on("play", () => players().forEach(other => other !== player && other.pause()));
  // After a click on the player's own buttons, the keys must answer again.
  on("focusin", () => tabbing || setTimeout(() => player.isConnected && focusOn(active, false)));
  on("timeupdate", () => {
    if (!states[position].played && players().every(wasHeard)) {
      update(position, { played: true, unplayable: false });
      refresh();
    }
  });
  on("ended", () => states[position].played || play(players().find(other => other !== player && !wasHeard(other))));
  const fail = () => {
    update(position, { unplayable: !states[position].played });
    warn("This clip does not play. If the page came in a zip file, unpack all of it first. Or try another browser, or skip the clip for now.");
    refresh();
  };
  on("error", fail);
  on("loadeddata", () => lacksPicture(player) && fail());
  player.src = `${media}/${file}`;
  return element("figure", {}, element("figcaption", { textContent: caption }), player);
}

function playOrPause() {
  if (states[position].unplayable) return showTrial(position);
  const playing = players().find(player => !player.paused);
  if (playing) playing.pause();
  else play(players().find(player => !wasHeard(player)) ?? players().at(-1));
}

// Questions

const fieldsets = () => [...$("questions").children];
const isNumbered = ({ choices, multi }) => !multi && choices.length > 0 && choices.every(choice => NUMBER.test(choice));
const plain = text => text.normalize("NFKC").trim().replace("−", "-").replace(",", ".");

function choiceOf(question, number, value, key, text = value) {
  const input = element("input", { type: question.multi ? "checkbox" : "radio", name: `q${number}`, value });
  const label = element("label", { className: value === cantTell ? "unsure" : "" }, input, text);
  if (key) {
    input.setAttribute("aria-keyshortcuts", key);
    label.prepend(element("kbd", { textContent: key, ariaHidden: "true" }));
  }
  input.onchange = () => {
    const others = question.multi && value !== cantTell ? chosen(position, question) : [];
    answer(question, [...others.filter(other => other !== value && other !== cantTell), ...(input.checked ? [value] : [])]);
  };
  // After the mouse, Space must play the clip again, and not undo a tick.
  input.onclick = event => event.detail && setTimeout(() => focusOn(number));
  return label;
}

function sliderOf(question) {
  const [min, max] = question.scale;
  const step = 10 ** Math.floor(Math.log10((max - min) / 20));
  const slider = element("input", { type: "range", min, max, step, ariaLabel: question.wording });
  // A slider follows a finger at once. Only when the finger lifts is it known that it did not mean to scroll.
  let touched = null;
  slider.oninput = slider.onclick = () => touched || answer(question, [slider.value]);
  slider.addEventListener("touchstart", ({ changedTouches }) => (touched = changedTouches[0]), { passive: true });
  const lift = ({ type, changedTouches: [{ screenX, screenY }] }) => {
    const scrolled = type === "touchcancel" || Math.abs(screenY - touched.screenY) > Math.max(Math.abs(screenX - touched.screenX), 8);
    setTimeout(() => {
      touched = null;
      if (scrolled) refresh();
      else answer(question, [slider.value]);
    });
  };
  slider.addEventListener("touchend", lift);
  slider.addEventListener("touchcancel", lift);
  const ends = question.scale.map((end, at) => element("span", { className: "quiet" }, `${end} ${question.ends?.[at] ?? ""}`));
  return element("div", { className: "slider" }, slider, ...ends);
}

// `read` gives the answer in the box's text, or null if that is no answer.
function boxOf(question, properties, read) {
  const box = element("input", { type: "text", autocomplete: "off", ariaLabel: question.wording, ...properties });
  box.onpointerdown = () => (editing = true);
  box.oninput = () => {
    editing = true;
    const labels = box.value.trim() ? read(box.value) : [];
    box.ariaInvalid = String(!labels);
    answer(question, labels ?? [], box);
  };
  return box;
}

function numberBoxOf(question) {
  const [min, max] = question.scale;
  const inputMode = min < 0 ? "text" : "decimal"; // some phones have no minus among their digits
  return boxOf(question, { className: "number", inputMode }, text => {
    const number = NUMBER.test(plain(text)) ? Number(plain(text)) : NaN;
    return number >= min && number <= max ? [String(number)] : null;
  });
}

function wordsBoxOf(question) {
  const split = text => text.split(/[,;|，；、]/).map(word => word.trim()).filter(Boolean);
  return boxOf(question, { className: "words", autocapitalize: "none" }, split);
}

function choicesOf(question, number) {
  const { choices, meanings, ends } = question;
  // The key 2 must never give the answer 1.
  const keys = isNumbered(question) ? [] : choices.some(choice => /^[+-]?\d/.test(choice)) ? LETTERS : `1234567890${LETTERS}`;
  const meaning = at => meanings?.[at] ?? (at === 0 ? ends?.[0] : at === choices.length - 1 ? ends?.[1] : "") ?? "";
  return choices.map((choice, at) => choiceOf(question, number, choice, keys[at], `${choice} ${meaning(at)}`.trim()));
}

function inputsOf(question, number) {
  if (question.choices.length) return choicesOf(question, number);
  return question.scale ? [sliderOf(question), numberBoxOf(question)] : [wordsBoxOf(question)];
}

function fieldsetOf(question, number) {
  const inputs = inputsOf(question, number);
  if (!question.choices.includes(cantTell)) inputs.push(choiceOf(question, number, cantTell, "?"));
  const parts = [element("legend", {}, question.wording), element("div", { className: "row" }, ...inputs), element("p", { className: "fault fail", role: "alert" })];
  const fieldset = element("fieldset", { tabIndex: -1 }, ...parts);
  fieldset.addEventListener("focusin", () => {
    if (number !== active) typed = { text: "", at: 0 };
    active = number;
    refresh();
  });
  return fieldset;
}

const boxIn = fieldset => fieldset.querySelector("[type=text]");
const boxText = labels => labels.filter(label => label !== cantTell).join(", ");

// `from` is the box in which the answer was typed. Any other answer replaces the box's text.
function answer(question, labels, from = null) {
  update(position, { values: { ...states[position].values, [question.name]: labels }, at: timeOfAnswer() });
  const box = boxIn(fieldsets()[questionsOf(position).indexOf(question)]);
  if (box && box !== from) Object.assign(box, { value: boxText(labels), ariaInvalid: "false" });
  $("saved").textContent = "";
  refresh();
}

function focusOn(number, scroll = true) {
  const fieldset = fieldsets()[number];
  const box = matchMedia("(pointer: coarse)").matches ? null : boxIn(fieldset); // a phone's keyboard would hide the clip
  if (box !== document.activeElement) editing = false;
  (box ?? fieldset).focus({ preventScroll: true });
  active = number;
  refresh();
  if (box?.matches(".number") && !editing) box.select();
  if (scroll) fieldset.scrollIntoView({ block: "nearest" });
}

// The step whose number the keys so far spell, and whether more keys could spell another.
function spell(key, choices) {
  const isOver = choices.includes(typed.text) && performance.now() - typed.at > TYPING_PAUSE;
  const begins = text => choices.some(choice => choice.startsWith(text));
  const text = [(isOver ? "" : typed.text) + plain(key), plain(key)].find(begins) ?? "";
  const goesOn = choices.some(choice => choice !== text && choice.startsWith(text));
  typed = { text: goesOn ? text : "", at: performance.now() };
  return { text, goesOn };
}

function press(key) {
  const question = questionsOf(position)[active];
  const inputs = [...fieldsets()[active].querySelectorAll("label input")];
  const { text, goesOn } = isNumbered(question) && key !== "?" ? spell(key, question.choices) : {};
  const input = inputs.find(input => input.value === text || input.getAttribute("aria-keyshortcuts") === key.toLowerCase());
  if (!input) return Boolean(text);
  input.click();
  const settled = input.value === cantTell || !(question.multi || goesOn);
  focusOn(settled ? Math.min(active + 1, fieldsets().length - 1) : active);
  return true;
}

// Screens

function refresh() {
  const done = countDone();
  $("progress").value = done;
  $("done").textContent = `${done} done`;
  $("save-now").disabled = !states.some(state => state.at || state.unplayable);
  if ($("trial").hidden) return;
  fieldsets().forEach((fieldset, number) => {
    const question = questionsOf(position)[number];
    const labels = chosen(position, question);
    const [slider, box] = [fieldset.querySelector("[type=range]"), boxIn(fieldset)];
    const offScale = box?.ariaInvalid === "true";
    fieldset.classList.toggle("active", number === active);
    for (const input of fieldset.querySelectorAll("label input")) input.checked = labels.includes(input.value);
    if (slider) Object.assign(slider, { value: boxText(labels), className: boxText(labels) ? "" : "unset" });
    const isTyping = editing && box === document.activeElement;
    if (box && !offScale && !isTyping && box.value !== boxText(labels)) box.value = boxText(labels);
    fieldset.querySelector(".fault").textContent = offScale ? `Give a number from ${question.scale.join(" to ")}.` : "";
  });
  const { played, unplayable } = states[position];
  const lacking = $("questions").querySelector(".fault:not(:empty)")?.textContent ?? "Answer each question.";
  $("next").setAttribute("aria-disabled", !mayPass(position));
  $("next").textContent = unplayable ? "Skip" : "Next";
  $("play").textContent = unplayable ? "Try again" : "Play or pause";
  $("hint").textContent = mayPass(position) ? "" : played ? lacking : "Play to the end first.";
  signalMore();
}

// The bar must not make a question look complete while it hides a choice.
function signalMore() {
  $("more").hidden = true;
  $("more").hidden = $("questions").getBoundingClientRect().bottom <= $("bar").getBoundingClientRect().top + 4;
}

function showScreen(name, place) {
  for (const screen of ["welcome", "trial", "end"]) $(screen).hidden = screen !== name;
  for (const player of players()) {
    player.removeAttribute("src"); // a browser allows only so many loaded players
    player.load();
  }
  $("players").replaceChildren();
  $("place").textContent = place;
  $("saved").textContent = "";
  if (!atRisk) warn("");
  scrollTo(0, 0);
  refresh();
}

function showWelcome() {
  showScreen("welcome", "Rate clips");
  $("start").textContent = states.some(state => state.at) ? "Continue" : "Start";
  $("start").focus({ preventScroll: true });
}

function showTrial(index) {
  if (index < 0 || index >= trials.length) return showEnd();
  position = index;
  wasOpen = !isDone(index);
  typed = { text: "", at: 0 };
  if (states[index].unplayable) update(index, { unplayable: false }); // until it fails again
  $("questions").replaceChildren(...questionsOf(index).map(fieldsetOf));
  showScreen("trial", `Clip ${index + 1} of ${trials.length}`);
  $("text").textContent = trials[index].text ?? "";
  $("text").scrollTop = $("text").scrollHeight; // the last turn of a conversation matters most
  $("players").append(...Object.entries(trials[index].files).map(playerOf));
  $("back").disabled = index === 0;
  focusOn(Math.max(firstUnanswered(index), 0), firstUnanswered(index) > 0);
  play(players()[0]);
}

function showEnd() {
  showScreen("end", "Rate clips");
  $("summary").textContent = `You have rated ${countDone()} of ${trials.length} clips.`;
  $("review").textContent = nextOpen() < 0 ? "Back to the clips" : "Try the skipped clips again";
  $("save").focus();
}

function forward() {
  if (mayPass(position)) showTrial(wasOpen ? nextOpen(position) : position + 1);
  else if (firstUnanswered(position) >= 0) focusOn(firstUnanswered(position));
}

function backward() {
  if (position > 0) showTrial(position - 1);
}

// The file that goes back

function save() {
  const all = trials.map(({ code }, index) => ({ clip: code, ...states[index] }));
  const answers = all.filter(state => state.at && state.played).map(({ clip, at, played, values }) => ({ clip, at, played, values }));
  const unplayable = all.filter(state => state.unplayable).map(state => state.clip);
  const file = new Blob([JSON.stringify({ ...header, answers, unplayable }, null, 1)], { type: "application/json" });
  const name = `${header.rater}-${header.page.slice(0, 6)}.json`;
  element("a", { href: URL.createObjectURL(file), download: name }).click();
  $("saved").textContent = `Saved as ${name}, among your downloads. It holds ${answers.length} of ${trials.length} clips.`;
  atRisk = false;
  if (!$("trial").hidden) {
    focusOn(active, false);
    signalMore();
  } else if (!$("welcome").hidden) $("start").focus({ preventScroll: true });
}

async function load(file) {
  try {
    const saved = JSON.parse(await file.text());
    if (saved.page !== header.page) return warn(`${file.name} was not saved by this page. Choose another file.`);
    const places = new Map(trials.map(({ code }, index) => [code, index]));
    for (const { clip, at, played, values } of saved.answers) {
      const index = places.get(clip);
      if (at > (states[index].at ?? "")) update(index, { at, played, values });
    }
  } catch {
    return warn(`${file.name} cannot be read. Choose the file that this page saved.`);
  }
  showTrial(nextOpen());
}

// Whether the key was one of the page's own.
function takeKey({ key, target, repeat }) {
  const inBox = target.matches("[type=text]");
  const inWords = target.matches(".words") && target.value !== "";
  if (key === "Enter" && !target.matches("button")) {
    if (!repeat) forward();
  } else if (key === "Backspace") {
    if (inBox && editing && target.value) return false; // in a box that was only stepped into, it steps on
    if (repeat) return true;
    if (active > 0) focusOn(active - 1);
    else backward();
  } else if ((key === "ArrowUp" || key === "ArrowDown") && (inBox || target.matches("fieldset"))) {
    focusOn(Math.min(Math.max(active + (key === "ArrowUp" ? -1 : 1), 0), fieldsets().length - 1));
  } else if (key === " " && !inWords && !target.matches("button, video, audio, label input")) {
    playOrPause();
  } else {
    if (inBox && ["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) editing = true;
    return key.length === 1 && !repeat && !inWords && press(key);
  }
  return true;
}

// Before a player's own controls can keep the key to themselves.
addEventListener("keydown", event => {
  tabbing = event.key === "Tab";
  if ($("trial").hidden || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (takeKey(event)) event.preventDefault();
}, { capture: true });
addEventListener("keyup", () => (tabbing = false), { capture: true });
addEventListener("scroll", signalMore);
addEventListener("resize", signalMore);
addEventListener("storage", ({ key }) => {
  const index = trials.findIndex(trial => storageKey(trial) === key);
  if (index >= 0) states[index] = stored(trials[index]);
  refresh();
});
addEventListener("beforeunload", event => atRisk && event.preventDefault());

$("start").onclick = () => showTrial(nextOpen());
$("review").onclick = () => showTrial(nextOpen() < 0 ? trials.length - 1 : nextOpen());
$("help").onclick = showWelcome;
$("more").onclick = () => scrollBy({ top: innerHeight / 3 });
$("next").onclick = forward;
$("back").onclick = backward;
$("play").onclick = () => {
  playOrPause();
  focusOn(active, false);
};
$("save").onclick = $("save-now").onclick = save;
$("load").onclick = () => $("file").click();
$("file").onchange = async ({ target }) => {
  await load(target.files[0]);
  target.value = "";
};
showWelcome();
