"use strict";
// The card of one clip, for the audit's page and for the app. All text goes in as text nodes.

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
const isLetter = (event) => /^[\p{L}\p{N}]$/u.test(event.key);
const playOrPause = (media) => (media.paused ? media.play().catch(() => {}) : media.pause()); // a pause ends a pending play

document.addEventListener(
  "play",
  (event) => document.querySelectorAll("video, audio").forEach((other) => other !== event.target && other.pause()),
  true,
);

// Shows `text` with a button for each of `choices`, and gives the one that was chosen, or null.
// Whatever is typed meanwhile stays in the dialog and takes the focus off its buttons, so typing chooses nothing.
function askUser(text, choices = []) {
  const button = (value, at) => el(at ? "button" : "button.primary", { onclick: () => dialog.close(value) }, value);
  const onkeydown = (event) => {
    event.stopPropagation();
    if (hasModifier(event)) return;
    if (event.key.length === 1) dialog.focus();
    else if (event.key === "Enter" && event.target === dialog) dialog.close();
    else if (!event.repeat) return;
    event.preventDefault();
  };
  const cancel = el("button", { onclick: () => dialog.close() }, choices.length ? "Cancel" : "Close");
  const dialog = el("dialog.question", { tabindex: -1, onkeydown }, el("p", {}, text), el("p.row", {}, choices.map(button), cancel));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((answer) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      answer(dialog.returnValue || null);
    }),
  );
}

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
  const toggle = el("button.toggle", { onclick: () => playOrPause(element) }, "Play");
  for (const name of ["play", "pause"]) element.addEventListener(name, () => (toggle.textContent = element.paused ? "Play" : "Pause"));
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 400 40");
  svg.setAttribute("preserveAspectRatio", "none");
  const seconds = () => clip.seconds || element.duration || 1;
  const cursor = el("div.cursor");
  const seek = (event) => {
    if (event.target === toggle) return;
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

const withAbstentions = ({ votes, abstentions }) => [...(votes || []), ...(abstentions ? [{ label: "can't tell", count: abstentions }] : [])];

// A bar is a share of the raters, who may each have given several labels.
function voteBars(use) {
  const { raters, abstentions, answer } = use;
  const votes = withAbstentions(use);
  const total = Math.max((raters ?? 0) + (abstentions ?? 0), ...votes.map((vote) => vote.count));
  const bar = ({ label, count }) => [
    el("span", {}, label),
    el("span.meter", {}, el(answer?.includes(label) ? "i.chosen" : "i", { style: { width: share(count / total) } })),
    el("span.n", {}, count),
  ];
  return el("div.votes", { "aria-label": "Votes" }, votes.map(bar));
}

// Each label with the tasks that use it, and the reasons why the clip was left out.
function labelsAndPlaces(clip, host) {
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
      withAbstentions(use).length > 0 && voteBars(use),
    );
  };
  const leftOut = (uses) => {
    const [{ why, detail }] = uses;
    const of = uses.length < clip.uses.length ? ` of ${uses.map((use) => use.task).join(", ")}` : "";
    return el(released.length ? "p.quiet" : "p.left-out", {}, el("b", {}, `Left out${of}. `), why, detail ? `: ${detail}` : "", ".");
  };
  const reasons = grouped(clip.uses.filter((use) => use.why), (use) => [use.why, use.detail]).map(leftOut);
  const labelled = released.length ? released : clip.uses.filter((use) => use.answer || withAbstentions(use).length);
  const labels = grouped(labelled, (use) => [use.answer, use.origin, use.votes]).map(label);
  return released.length ? [labels, reasons] : [reasons, labels];
}

function otherLabels(labels) {
  const line = (label) => {
    const votes = withAbstentions(label).map((vote) => `${vote.label} ${vote.count}`).join(", ");
    return el("li", {}, `${label.question} (${label.origin}): `, el("b", {}, labelText(label.answer)), votes && el("span.quiet", {}, ` ${votes}`));
  };
  return labels.length > 0 && el("details", {}, el("summary", {}, "Its labels in the corpus"), el("ul", {}, labels.map(line)));
}

// The prompts that the benchmark's authors wrote for this clip, each with its choices unless it lists them.
function ownPrompts(clip) {
  const choice = (use) => (text) => el("li", {}, use.answer?.includes(text) ? el("b", {}, `${text} ✓`) : text);
  const asked = (use) => {
    const { prompt, choices } = use.asked;
    const unnamed = choices?.some((text) => !prompt?.includes(text));
    return el("div.asked", {}, el("p", {}, prompt), unnamed && el("ol", {}, choices.map(choice(use))));
  };
  return [...new Map(clip.uses.filter((use) => use.asked).map((use) => [JSON.stringify(use.asked), use])).values()].map(asked);
}

function decisionText({ action, question, label, speaker }) {
  if (speaker) return `withdrawal of ${speaker}`;
  return action === "relabel" ? `relabel ${question} as ${label.replaceAll(";", ", ")}` : action;
}

const lastReasons = {};

// Asks for what a decision still needs. Nothing is submitted without a reason and a label that the tasks know.
function decisionForm({ action, offers = [], title, remark, given, submit, cancel }) {
  const labels = el("fieldset.choices");
  const question = el("select", { name: "question", "aria-label": "Question", hidden: offers.length < 2 });
  question.append(...offers.map((offer) => new Option(offer.question)));
  const reason = el("input", { name: "reason", required: true, pattern: ".*\\S.*", autocomplete: "off", "aria-label": "Reason", placeholder: "Why? A reason is needed" });
  reason.value = given ?? lastReasons[action] ?? "";
  const offer = () => offers[question.selectedIndex];
  const boxes = () => [...labels.querySelectorAll("input")];
  const toReason = () => {
    reason.focus();
    reason.select();
  };
  const tick = (box) => {
    box.click();
    if (box.type === "radio") toReason();
  };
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
        else if (box && !box.disabled) tick(box);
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
  if (action === "relabel") showLabels();
  question.addEventListener("change", showLabels);
  form.start = () => (action === "relabel" ? boxes().find((box) => !box.disabled)?.focus() : toReason());
  return form;
}

const ACTIONS = { keep: "Keep", drop: "Drop", relabel: "Relabel" };
const WITHDRAWAL = "This holds for all their clips, also those that come later, and for their lines in other clips.";
const actionOf = (key) => Object.keys(ACTIONS).find((action) => action[0] === key);

// For each decision that can work on the clip, a remark about it. A `fixed` row rules out those that contradict it.
function possibleActions(clip, made, offers) {
  const has = (action) => made.some((decision) => decision.action === action && !decision.removed);
  const isReleased = clip.uses.some((use) => !use.why);
  const remarks = {};
  if (has("drop")) return remarks;
  if (clip.options.keep && !has("keep")) {
    remarks.keep = isReleased ? "It is checked and fine, so no gate drops it or warns of it." : "The gates and thresholds then pass it. A quota may still be full.";
  }
  if (clip.options.drop && !made.some((decision) => decision.fixed)) remarks.drop = made.length ? "This replaces its other decisions." : "";
  if (offers.length) remarks.relabel = clip.options.relabel_keeps && !has("keep") ? "A gate holds it back, so it is kept too." : "";
  return remarks;
}

// The host has `decisions(clip)`, `decide(clip, decision)`, `takeBack(clip, decision)` and
// `correctReason(clip, decision, reason)`. With `people(clip)`, each of them can withdraw.
function decisionBox(clip, host) {
  const box = el("section.decide", { tabindex: -1 });
  const done = () => {
    show();
    if (host.rest) host.rest();
    else box.focus({ preventScroll: true });
  };
  const openForm = (about, act) => {
    const submit = (decision) => {
      act(decision);
      done(); // at once, so that the next key does not land in the form
    };
    const form = decisionForm({ ...about, submit, cancel: done });
    box.lastChild.replaceWith(form);
    form.start();
    form.scrollIntoView({ block: "nearest" });
  };
  const line = (decision) => {
    const state = decision.removed ? "taken back, not yet built" : decision.built ? "built" : "not yet built";
    const correct = () => openForm({ title: "Reason", given: (decision.row ?? decision).reason }, ({ reason }) => host.correctReason(clip, decision, reason));
    const takeBack = () => {
      host.takeBack(clip, decision);
      done();
    };
    const buttons = [el("button", { onclick: correct }, "Edit reason"), " ", el("button", { onclick: takeBack }, "Take back")];
    return el(
      "li",
      {},
      el(decision.removed ? "s" : "b", {}, decisionText(decision)),
      decision.reason && `: ${decision.reason}`,
      " ",
      el(decision.built ? "span.tag" : "span.tag.warn", {}, state),
      " ",
      decision.fixed ? el("span.quiet", {}, decision.fixed) : !decision.removed && buttons,
    );
  };
  const withdrawal = (speaker) => {
    const title = `Withdraw ${speaker}`;
    const onclick = () => openForm({ action: "withdraw", title, remark: WITHDRAWAL }, (decision) => host.decide(clip, { ...decision, speaker }));
    return el("button", { onclick }, title);
  };
  const show = () => {
    const made = host.decisions(clip);
    const offers = clip.options.relabel.filter((offer) => !made.some((decision) => decision.fixed && decision.question === offer.question));
    const button = ([action, remark]) => {
      const onclick = () => openForm({ action, offers, title: ACTIONS[action], remark }, (decision) => host.decide(clip, decision));
      return el("button", { "data-key": action[0], "aria-keyshortcuts": action[0], onclick }, ACTIONS[action], el("kbd", { "aria-hidden": "true" }, action[0]));
    };
    const buttons = [...Object.entries(possibleActions(clip, made, offers)).map(button), ...(host.people?.(clip) ?? []).map(withdrawal)];
    const none = !made.length && el("span.quiet", {}, "No decision can change what becomes of this clip.");
    fill(box, el("ul.made", {}, made.map(line)), el("p.row", {}, buttons.length ? buttons : none));
  };
  box.refresh = () => box.querySelector("form") || show();
  show();
  return box;
}

// The host has `link(source, id, text)`, `notes(clip)` and `media(clip)`, which gives a promise of what `player`
// takes, of a sentence, or of null where the clip has no media.
function clipCard(clip, host) {
  const stage = el("div.player", {}, el("p.unplayable", {}, "Loading…"));
  const spoken = clip.lanes.words.map((word) => el("span.word", {}, word.text));
  const prompts = ownPrompts(clip);
  const noMedia = clip.hidden ? "It is withdrawn, so its words and media are not shown." : !prompts.length && "No playable media.";
  const play = (media, autoplay) => {
    const why = typeof media === "string" ? media : noMedia;
    fill(stage, media?.url ? player(clip, media, spoken, autoplay) : why && el("p.unplayable", {}, withCode(why)));
  };
  host.media(clip).then((media) => play(media, host.autoplay?.()));
  const playItem = host.itemMedia && ((use) => play(host.itemMedia(clip, use), true));
  const turn = ({ clip_id, speaker, text }) => {
    const words = [speaker && el("b", {}, `${speaker}: `), text || el("i.quiet", {}, clip_id ?? "no words")];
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
      prompts,
      clip.heard && el("p.quiet", {}, `Heard: ${clip.heard}`),
      clip.not_measured && el("p.quiet.not-measured", {}, withCode(clip.not_measured)),
      el("div.acts", {}, host.decide && decisionBox(clip, host), more.first),
    ),
    el(
      "div.facts",
      {},
      el("section.standing", {}, labelsAndPlaces(clip, { playItem }), host.notes(clip).map((note) => el("p.warning", {}, note))),
      otherLabels(clip.other_labels),
      clip.dialogue.length > 1 && section("Dialogue", el("ul.dialogue", {}, clip.dialogue.map(turn))),
      clip.copies.length > 0 && section("Copies", el("ul", {}, clip.copies.map(copy))),
      clip.cues.length > 0 && section("Cues", el("p", {}, clip.cues.join("; "))),
      clip.gaps.length > 0 && el("p.quiet", {}, withCode(`Some measures are missing: ${clip.gaps.join("; ")}.`)),
      more.last,
    ),
  );
}

// The keys that work on a card: play, seek and decide. Tells whether the key was taken.
// A letter that does nothing opens a message, which takes the rest of what is typed: it may be a reason or a word.
function cardKey(event, card) {
  if (isTyping(event) || hasModifier(event)) return false;
  const media = card && card.querySelector("video, audio");
  const step = { ArrowLeft: -0.5, ArrowRight: 0.5 }[event.key];
  if (isLetter(event)) {
    const action = actionOf(event.key);
    const button = action && card && card.querySelector(`[data-key=${event.key}]`);
    if (button) button.click();
    else if (!action) askUser(`The key ${event.key} does nothing here.`);
    else askUser(card ? `To ${action} this clip would have no effect.` : "No clip is shown yet.");
  } else if (!media || event.target === media) return false;
  else if (step) media.currentTime = Math.max(0, media.currentTime + step);
  else if (event.key === " " && !event.target.matches("button, summary, input")) playOrPause(media);
  else return false;
  event.preventDefault();
  return true;
}
