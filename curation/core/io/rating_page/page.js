"use strict";
const $ = id => document.getElementById(id);
const { header, media, cantTell, forms, trials } = JSON.parse($("study").textContent);
const KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm";
const HEARD = 0.9; // of a clip; a jump to its end is not enough

let position = 0; // of the trial on show
let active = 0; // the question that the keys answer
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

const questionsOf = index => forms[trials[index].form];
const chosen = (index, { name }) => (Object.hasOwn(states[index].values, name) ? states[index].values[name] : []);
const firstUnanswered = index => questionsOf(index).findIndex(question => !chosen(index, question).length);
const isDone = index => states[index].played && firstUnanswered(index) < 0;
const mayPass = index => isDone(index) || states[index].unplayable;
const firstOpen = () => trials.findIndex((_, index) => !mayPass(index));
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
  on("timeupdate", () => {
    if (!states[position].played && players().every(wasHeard)) {
      update(position, { played: true, unplayable: false });
      refresh();
    }
  });
  on("ended", () => states[position].played || play(players().find(other => other !== player && !wasHeard(other))));
  const fail = () => {
    update(position, { unplayable: !states[position].played });
    warn("This clip does not play. If the page came in a zip file, unpack all of it first. Or try another browser.");
    refresh();
  };
  on("error", fail);
  on("loadeddata", () => lacksPicture(player) && fail());
  player.src = `${media}/${file}`;
  return element("figure", {}, element("figcaption", { textContent: caption }), player);
}

function playOrPause() {
  const playing = players().find(player => !player.paused);
  if (playing) playing.pause();
  else play(players().find(player => !wasHeard(player)) ?? players().at(-1));
}

// Questions

const fieldsets = () => [...$("questions").children];
const ownKeys = choices => choices.every(choice => /^\d$/.test(choice)); // on a scale from 0 to 4, the key 3 is 3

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
  const box = element("input", { type: "number", min, max, step: "any", ariaLabel: question.wording });
  slider.oninput = slider.onclick = () => answer(question, [slider.value]);
  box.oninput = () => answer(question, box.value && box.validity.valid ? [String(box.valueAsNumber)] : []);
  return [box, String(min), slider, String(max)];
}

function fieldsetOf(question, number) {
  const { choices, meanings } = question;
  const keys = ownKeys(choices) ? choices : KEYS;
  const texts = choices.map((choice, at) => (meanings ? `${choice} ${meanings[at]}` : choice));
  const parts = choices.length ? choices.map((choice, at) => choiceOf(question, number, choice, keys[at], texts[at])) : sliderOf(question);
  if (!choices.includes(cantTell)) parts.push(choiceOf(question, number, cantTell, "?"));
  const fieldset = element("fieldset", { tabIndex: -1 }, element("legend", {}, question.wording), element("div", {}, ...parts));
  fieldset.addEventListener("focusin", () => {
    active = number;
    refresh();
  });
  return fieldset;
}

function answer(question, labels) {
  update(position, { values: { ...states[position].values, [question.name]: labels }, at: new Date().toISOString() });
  refresh();
}

function focusOn(number) {
  const fieldset = fieldsets()[number];
  active = number;
  (fieldset.querySelector("[type=number]") ?? fieldset).focus({ preventScroll: true });
  fieldset.scrollIntoView({ block: "nearest" });
  refresh();
}

function press(key) {
  const inputs = [...fieldsets()[active].querySelectorAll("label input")];
  const input = inputs.find(input => input.getAttribute("aria-keyshortcuts") === key.toLowerCase());
  if (!input) return false;
  input.click();
  const settled = !questionsOf(position)[active].multi || input.value === cantTell;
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
    const labels = chosen(position, questionsOf(position)[number]);
    const value = labels.find(label => label !== cantTell) ?? "";
    fieldset.classList.toggle("active", number === active);
    for (const input of fieldset.querySelectorAll("label input")) input.checked = labels.includes(input.value);
    for (const input of fieldset.querySelectorAll("div > input")) {
      if (input !== document.activeElement || labels.includes(cantTell)) input.value = value;
      input.classList.toggle("unset", !value);
    }
  });
  const { played, unplayable } = states[position];
  $("next").setAttribute("aria-disabled", !mayPass(position));
  $("next").textContent = unplayable ? "Skip" : "Next";
  $("hint").textContent = mayPass(position) ? "" : played ? "Answer each question." : "Play to the end first. Space plays.";
}

function showScreen(name, place) {
  for (const screen of ["welcome", "trial", "end"]) $(screen).hidden = screen !== name;
  for (const player of players()) {
    player.removeAttribute("src"); // a browser allows only so many loaded players
    player.load();
  }
  $("players").replaceChildren();
  $("place").textContent = place;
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
  $("questions").replaceChildren(...questionsOf(index).map(fieldsetOf));
  showScreen("trial", `Clip ${index + 1} of ${trials.length}`);
  $("text").textContent = trials[index].text ?? "";
  $("text").scrollTop = $("text").scrollHeight; // the last turn of a conversation matters most
  $("players").append(...Object.entries(trials[index].files).map(playerOf));
  $("back").disabled = index === 0;
  focusOn(Math.max(firstUnanswered(index), 0));
  play(players()[0]);
}

function showEnd() {
  showScreen("end", "Rate clips");
  $("summary").textContent = `You have rated ${countDone()} of ${trials.length} clips.`;
  $("save").focus();
}

function forward() {
  if (mayPass(position)) showTrial(position + 1);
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
  $("summary").textContent = `Look for ${name} among your downloads. It holds ${answers.length} of ${trials.length} clips.`;
  atRisk = false;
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
  showTrial(firstOpen());
}

addEventListener("keydown", event => {
  const { key, target } = event;
  if ($("trial").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = target.matches("[type=number]");
  if (key === "Enter" && !target.matches("button")) {
    if (!event.repeat) forward();
  } else if (key === "Backspace" && !(typing && target.value)) {
    if (event.repeat) return;
    if (active > 0) focusOn(active - 1);
    else backward();
  } else if ((key === "ArrowUp" || key === "ArrowDown") && target.matches("fieldset, [type=number]")) {
    focusOn(Math.min(Math.max(active + (key === "ArrowUp" ? -1 : 1), 0), fieldsets().length - 1));
  } else if (key === " " && !target.matches("button, video, audio, label input")) {
    playOrPause();
  } else if (event.repeat || !press(key)) {
    return;
  }
  event.preventDefault();
});
addEventListener("storage", ({ key }) => {
  const index = trials.findIndex(trial => storageKey(trial) === key);
  if (index >= 0) states[index] = stored(trials[index]);
  refresh();
});
addEventListener("beforeunload", event => atRisk && event.preventDefault());

$("start").onclick = () => showTrial(firstOpen());
$("review").onclick = () => showTrial(firstOpen() < 0 ? trials.length - 1 : firstOpen());
$("help").onclick = showWelcome;
$("next").onclick = forward;
$("back").onclick = backward;
$("play").onclick = () => {
  playOrPause();
  focusOn(active);
};
$("save").onclick = $("save-now").onclick = save;
$("load").onclick = () => $("file").click();
$("file").onchange = async ({ target }) => {
  await load(target.files[0]);
  target.value = "";
};
showWelcome();
