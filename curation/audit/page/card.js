"use strict";
// The card of one clip, for the report and for the app. All text goes in as text nodes.

function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length) node.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "style") Object.assign(node.style, value);
    else if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const fill = (node, ...children) => node.replaceChildren(...present(children));
const byId = (id) => document.getElementById(id);
const share = (part) => `${(100 * part).toFixed(2)}%`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const labelText = (answer) => (answer?.length ? answer.join(", ") : "no label");
const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));
const section = (title, ...content) => el("section", {}, el("h4", {}, title), content);
const isTyping = (event) => event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;
const playOrPause = (media) => (media.paused ? media.play().catch(() => {}) : media.pause()); // a pause ends a pending play

document.addEventListener(
  "play",
  (event) => document.querySelectorAll("video, audio").forEach((other) => other !== event.target && other.pause()),
  true,
);

async function drawWaveform(svg, bytes, seconds) {
  const sound = await new OfflineAudioContext(1, 1, 8000).decodeAudioData(await bytes);
  const samples = sound.getChannelData(0);
  const peaks = new Float32Array(400);
  const width = ((seconds || sound.duration) * sound.sampleRate) / peaks.length;
  for (let at = 0; at < samples.length; at++) {
    const column = Math.floor(at / width);
    peaks[column] = Math.max(peaks[column], Math.abs(samples[at]));
  }
  const loudest = Math.max(...peaks, 0.01);
  const path = document.createElementNS(svg.namespaceURI, "path");
  const strokes = [...peaks].map((peak, x) => [x, Math.max((19 * peak) / loudest, 0.3)]);
  path.setAttribute("d", strokes.map(([x, height]) => `M${x + 0.5} ${20 - height}v${2 * height}`).join(""));
  svg.append(path);
}

// Moments of one kind share a row. Words all share one.
function lanes(clip, seconds) {
  const place = ({ start, end, room = end }) => ({ left: share(start / seconds), width: share((room - start) / seconds) });
  const title = ({ text, start, end }) => `${text}, ${start.toFixed(1)} to ${end.toFixed(1)} s`;
  const row = (kind, name, moments) => [
    el("span.lane-name", { title: name }, name),
    el(
      `div.lane.${kind}`,
      {},
      moments.map((moment) => el("span", { style: place(moment), title: title(moment) }, kind === "words" && moment.text)),
    ),
  ];
  return ["words", "voice", "face"].map((kind) => {
    const moments = clip.lanes[kind];
    // Words take turns on two lines, so that each has room until the one after the next.
    const roomy = (word, at) => ({ ...word, room: moments[at + 2]?.start ?? seconds });
    if (kind === "words") return moments.length > 0 && row(kind, "words", moments.map(roomy));
    const names = [...new Set(moments.map((moment) => moment.text))];
    return names.map((name) => row(kind, name, moments.filter((moment) => moment.text === name)));
  });
}

// `media` has the `kind` of element, its `url`, and perhaps `sound`, a function that gives the bytes of its sound.
function player(clip, media, spoken, autoplay) {
  const element = el(media.kind, { controls: media.kind === "audio", preload: "auto", src: media.url, playsinline: true });
  // A video's own controls would cover the mouth, so they show only under the pointer.
  for (const name of ["pointerenter", "pointerleave"]) {
    element.addEventListener(name, () => (element.controls = media.kind === "audio" || name === "pointerenter"));
  }
  const toggle = el("button.toggle", { onclick: (event) => (event.stopPropagation(), playOrPause(element)) }, "Play");
  for (const name of ["play", "pause"]) element.addEventListener(name, () => (toggle.textContent = element.paused ? "Play" : "Pause"));
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 400 40");
  svg.setAttribute("preserveAspectRatio", "none");
  const seconds = () => clip.seconds || element.duration || 1;
  const cursor = el("div.cursor");
  const seek = (event) => {
    const box = svg.getBoundingClientRect();
    element.currentTime = Math.max(0, ((event.clientX - box.left) / box.width) * seconds());
  };
  const timeline = el(
    "div.timeline",
    { onclick: seek },
    toggle,
    el("div.lane.wave", {}, svg, !media.sound && el("p.quiet", {}, "no sound")),
    lanes(clip, seconds()),
    el("div.track", {}, cursor),
  );
  const follow = () => {
    const now = element.currentTime;
    cursor.style.left = share(Math.min(now / seconds(), 1));
    spoken.forEach((word, at) => word.classList.toggle("now", clip.lanes.words[at].start <= now && now < clip.lanes.words[at].end));
    if (!element.paused) requestAnimationFrame(follow);
  };
  for (const name of ["play", "seeked"]) element.addEventListener(name, follow);
  spoken.forEach((word, at) => word.addEventListener("click", () => (element.currentTime = clip.lanes.words[at].start + 0.001)));
  element.addEventListener("error", async () => {
    const why = (await media.whyNot?.()) || "This browser cannot play it.";
    element.replaceWith(el("p.unplayable", {}, withCode(why)));
    toggle.disabled = true;
  });
  if (media.sound) drawWaveform(svg, media.sound(), clip.seconds).catch(() => {}); // the player says what is wrong
  if (autoplay) element.play().catch(() => {}); // refused until the first click or key
  return [element, timeline];
}

// A bar is a share of the raters, who may each have given several labels.
function voteBars({ votes, raters, answer }) {
  const total = Math.max(raters ?? 0, ...votes.map((vote) => vote.count));
  const bar = ({ label, count }) => [
    el("span", {}, label),
    el("span.meter", {}, el(answer?.includes(label) ? "i.chosen" : "i", { style: { width: share(count / total) } })),
    el("span.n", {}, count),
  ];
  return el("div.votes", { "aria-label": "Votes" }, votes.map(bar));
}

function standing(clip, host) {
  const released = clip.uses.filter((use) => !use.why);
  const grouped = (uses, key) => [...Map.groupBy(uses, (use) => JSON.stringify(key(use))).values()];
  const place = (use) => {
    const split = use.split === "reply" ? "as a reference reply" : use.split;
    const name = [use.task, split, use.fold != null && `fold ${use.fold}`].filter(Boolean).join(" · ");
    const playAsItem = use.variant && host.playItem && (() => host.playItem(use));
    return playAsItem ? el("button.chip", { onclick: playAsItem, title: "Play it as this task changes it" }, name, " ▶") : el("span.chip", {}, name);
  };
  const basis = (use) => [use.origin, use.agreement != null && `agreement ${use.agreement.toFixed(2)}`].filter(Boolean).join(", ");
  const label = (uses) => {
    const [use] = uses;
    return el(
      "div.use",
      {},
      use.answer && el("p", {}, el(use.why ? "span.label" : "strong.label", {}, labelText(use.answer)), " ", el("span.quiet", {}, basis(use))),
      !use.why && el("p.chips", {}, uses.map(place)),
      use.votes?.length > 0 && voteBars(use),
    );
  };
  const leftOut = (uses) => {
    const [{ why, detail }] = uses;
    const of = uses.length < clip.uses.length ? ` of ${uses.map((use) => use.task).join(", ")}` : "";
    return el(released.length ? "p.quiet" : "p.left-out", {}, el("b", {}, `Left out${of}. `), why, detail ? `: ${detail}` : "", ".");
  };
  const reasons = grouped(clip.uses.filter((use) => use.why), (use) => [use.why, use.detail]).map(leftOut);
  const labelled = released.length ? released : clip.uses.filter((use) => use.answer || use.votes);
  const labels = grouped(labelled, (use) => [use.answer, use.origin, use.votes]).map(label);
  return released.length ? [labels, reasons] : [reasons, labels];
}

function otherLabels(labels) {
  const line = (label) => {
    const votes = (label.votes || []).map((vote) => `${vote.label} ${vote.count}`).join(", ");
    return el("li", {}, `${label.question} (${label.origin}): `, el("b", {}, labelText(label.answer)), votes && el("span.quiet", {}, ` ${votes}`));
  };
  return labels.length > 0 && el("details", {}, el("summary", {}, "Its labels in the corpus"), el("ul", {}, labels.map(line)));
}

function decisionText({ action, question, label }) {
  return action === "relabel" ? `relabel ${question} as ${label.replaceAll(";", ", ")}` : action;
}

const lastReasons = {};

// Asks for what a decision still needs. Nothing is submitted without a reason and a label that the tasks know.
function decisionForm({ action, offers, title, remark, submit, cancel }) {
  const labels = el("fieldset.choices");
  const question = el("select", { name: "question", "aria-label": "Question", hidden: offers.length < 2 });
  question.append(...offers.map((offer) => new Option(offer.question)));
  const reason = el("input", { name: "reason", required: true, pattern: ".*\\S.*", autocomplete: "off", "aria-label": "Reason", placeholder: "Why? A reason is needed" });
  reason.value = lastReasons[action] || "";
  const offer = () => offers[question.selectedIndex];
  const boxes = () => [...labels.querySelectorAll("input")];
  const toReason = () => (reason.focus(), reason.select());
  const showLabels = () => {
    const { choices, current, several } = offer();
    const box = ({ value, shown }, at) => {
      const now = current.includes(value);
      const state = several ? { type: "checkbox", checked: now } : { type: "radio", disabled: now, required: true };
      return el("label", {}, el("input", { name: "label", value, ...state }), at < 9 && el("kbd", {}, at + 1), shown);
    };
    fill(labels, el("legend", {}, `New ${offer().question}`), choices.map(box));
  };
  const nextQuestion = () => {
    question.selectedIndex = (question.selectedIndex + 1) % offers.length;
    showLabels();
    form.start();
  };
  const form = el(
    "form.decision",
    {
      onsubmit: (event) => {
        event.preventDefault();
        const decision = { action, question: null, label: null, reason: reason.value.trim() };
        if (action === "relabel") {
          const chosen = boxes().filter((box) => box.checked).map((box) => box.value);
          const same = chosen.length === offer().current.length && chosen.every((value) => offer().current.includes(value));
          if (!chosen.length || same) {
            boxes()[0].setCustomValidity("Choose labels that differ from the present ones.");
            return form.reportValidity();
          }
          Object.assign(decision, { question: offer().question, label: chosen.join(";") });
        }
        lastReasons[action] = decision.reason;
        submit(decision);
      },
      oninput: () => boxes()[0]?.setCustomValidity(""),
      onkeydown: (event) => {
        event.stopPropagation();
        const box = !isTyping(event) && !hasModifier(event) && /^[1-9]$/.test(event.key) && boxes()[event.key - 1];
        if (event.key === "Escape") cancel();
        else if (box && !box.disabled) box.click(), box.type === "radio" && toReason();
        else if (event.key === "r" && event.target.name === "label" && !hasModifier(event)) nextQuestion();
        else if (event.key === "Enter" && event.target.name === "label") toReason();
        else return;
        event.preventDefault();
      },
    },
    el("p", {}, el("b", {}, title), " ", remark && el("span.quiet", {}, remark)),
    action === "relabel" && [question, offers.length > 1 && [" ", el("kbd", { title: "The next question" }, "r")], labels],
    el("p.row", {}, reason, el("button.primary", {}, "Save"), el("button", { type: "button", onclick: cancel }, "Cancel")),
  );
  if (action === "relabel") showLabels(), question.addEventListener("change", showLabels);
  form.start = () => (action === "relabel" ? boxes().find((box) => !box.disabled)?.focus() : toReason());
  return form;
}

const ACTIONS = { keep: "Keep", drop: "Drop", relabel: "Relabel" };

// The host has `decisions(clip)`, `decide(clip, decision)` and `takeBack(clip, decision)`.
function decisionBox(clip, host) {
  const box = el("section.decide", { tabindex: -1 });
  const show = () => {
    const made = host.decisions(clip);
    const has = (action) => made.some((decision) => decision.action === action && !decision.removed);
    // A row that the host cannot change rules out those that would contradict it.
    const fixed = made.filter((decision) => decision.fixed);
    const offers = clip.options.relabel.filter((offer) => !fixed.some((decision) => decision.question === offer.question));
    const possible = {
      keep: clip.options.keep && !has("keep") && !has("drop"),
      drop: clip.options.drop && !has("drop") && !fixed.length,
      relabel: offers.length > 0 && !has("drop"),
    };
    const remarks = {
      keep: "The gates and thresholds then pass it. A quota may still be full.",
      drop: made.length > 0 && "This replaces its other decisions.",
      relabel: clip.options.relabel_keeps && !has("keep") && "A gate holds it back, so it is kept too.",
    };
    const done = () => (show(), host.rest ? host.rest() : box.focus({ preventScroll: true }));
    // The form closes at once, so that the next key does not land in it.
    const submit = (decision) => (host.decide(clip, decision), done());
    const ask = (action) => {
      const form = decisionForm({ action, offers, title: ACTIONS[action], remark: remarks[action], submit, cancel: done });
      box.lastChild.replaceWith(form);
      form.start();
      form.scrollIntoView({ block: "nearest" });
    };
    const line = (decision) =>
      el(
        "li",
        {},
        el(decision.removed ? "s" : "b", {}, decisionText(decision)),
        decision.reason && `: ${decision.reason}`,
        " ",
        el(decision.built ? "span.tag" : "span.tag.warn", {}, decision.removed ? "taken back, not yet built" : decision.built ? "built" : "not yet built"),
        " ",
        decision.fixed && el("span.quiet", {}, decision.fixed),
        !decision.fixed && !decision.removed && el("button", { onclick: () => (host.takeBack(clip, decision), done()) }, "Take back"),
      );
    const button = (action) =>
      el("button", { "data-key": action[0], "aria-keyshortcuts": action[0], onclick: () => ask(action) }, ACTIONS[action], el("kbd", { "aria-hidden": "true" }, action[0]));
    const actions = Object.keys(ACTIONS).filter((action) => possible[action]);
    const none = !made.length && el("span.quiet", {}, "No decision can change what becomes of this clip.");
    fill(box, el("ul.made", {}, made.map(line)), el("p.row", {}, actions.length ? actions.map(button) : none));
  };
  box.refresh = () => box.querySelector("form") || show();
  show();
  return box;
}

// The host has `media(clip)`, which gives a promise of what `player` takes or of a sentence, `link(source, id)`
// and `notes(clip)`.
function clipCard(clip, host) {
  const stage = el("div.player", {}, el("p.unplayable", {}, "Loading…"));
  const spoken = clip.lanes.words.map((word) => el("span.word", {}, word.text));
  const play = (media, autoplay) =>
    fill(stage, typeof media === "string" ? el("p.unplayable", {}, withCode(media)) : player(clip, media, spoken, autoplay));
  host.media(clip).then((media) => play(media, host.autoplay?.()));
  const playItem = host.itemMedia && ((use) => play(host.itemMedia(clip, use), true));
  const turn = ({ clip_id, speaker, text }) => {
    const words = [speaker && el("b", {}, `${speaker}: `), text || clip_id];
    return clip_id === clip.clip_id ? el("li.this", {}, words) : el("li", {}, host.link(clip.source, clip_id, words));
  };
  const copy = ([source, id]) => el("li", {}, host.link(source, id, `${source}/${id}`));
  const more = host.more?.(clip) ?? {};
  const spaced = /\s/.test(clip.text || "") ? " " : "";
  return el(
    "article.card",
    { tabindex: -1, "aria-label": clip.clip_id },
    el("header", {}, el("h3", {}, `${clip.source}/${clip.clip_id}`), el("span.quiet", {}, clip.facts.join(" · "))),
    el(
      "div.watch",
      {},
      stage,
      clip.text && el("p.transcript", {}, spoken.length ? spoken.map((word) => [word, spaced]) : clip.text),
      clip.heard && el("p.quiet", {}, `Heard: ${clip.heard}`),
      clip.not_measured && el("p.quiet.not-measured", {}, withCode(clip.not_measured)),
      el("div.acts", {}, host.decide && decisionBox(clip, host), more.first),
    ),
    el(
      "div.facts",
      {},
      el("section.standing", {}, standing(clip, { playItem }), host.notes(clip).map((note) => el("p.warning", {}, note))),
      otherLabels(clip.other_labels),
      clip.dialogue.length > 1 && section("Dialogue", el("ul.dialogue", {}, clip.dialogue.map(turn))),
      clip.copies.length > 0 && section("Copies", el("ul", {}, clip.copies.map(copy))),
      clip.cues.length > 0 && section("Cues", el("p", {}, clip.cues.join("; "))),
      clip.gaps.length > 0 && el("p.quiet", {}, withCode(`Some measures are missing: ${clip.gaps.join("; ")}.`)),
      more.last,
    ),
  );
}

// The keys that work on a card: play, seek and decide. Tells whether the key was one of them.
function cardKey(event, card) {
  if (!card || isTyping(event) || hasModifier(event)) return false;
  const media = card.querySelector("video, audio");
  const step = { ArrowLeft: -0.5, ArrowRight: 0.5 }[event.key];
  const button = /^[a-z]$/.test(event.key) && card.querySelector(`[data-key=${event.key}]`);
  if (button) button.click();
  else if (!media || event.target === media) return false;
  else if (step) media.currentTime = Math.max(0, media.currentTime + step);
  else if (event.key === " " && !event.target.matches("button, summary, input")) playOrPause(media);
  else return false;
  event.preventDefault();
  return true;
}
