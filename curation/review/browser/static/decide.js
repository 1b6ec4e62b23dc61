"use strict";
// Changes to decisions.csv. The server counts a change that reaches past one clip, and writes it once it is confirmed.

// Each tab undoes its own changes, for as long as the server that made them runs.
const undoKey = () => `undo ${about.run}`;
const undoable = () => JSON.parse(sessionStorage.getItem(undoKey())) || [];
const setUndoable = (changes) => sessionStorage.setItem(undoKey(), JSON.stringify(changes));

// Changes run in the order of their keys, however fast those come.
let changing = Promise.resolve();
function inTurn(work) {
  changing = changing.then(async () => {
    try {
      await work();
      notify("change", null);
    } catch (error) {
      const close = el("button", { onclick: () => notify("change", null) }, "Close");
      notify("change", el("p.fail", {}, withCode(error.message), " ", close));
    }
    await refresh();
  });
}

function change(path, body) {
  inTurn(async () => {
    let outcome = await ask(path, {}, body);
    const passedOver = outcome.skipped ? ` It has no effect on ${counted(outcome.skipped, "clip")}.` : "";
    if (outcome.asks) {
      const question = `Write ${outcome.what}? That changes ${counted(outcome.rows, "row")} of decisions.csv.${passedOver}`;
      if (!(await askUser(question, ["Write"]))) return say("Nothing was written.");
      outcome = await ask(path, {}, { ...body, confirmed: outcome.rows });
    }
    if (outcome.asks) return say("Nothing was written, because decisions.csv changed meanwhile. Try again.");
    if (!outcome.change) return say(`Nothing was written.${passedOver}`);
    const { change, what, rows } = outcome;
    setUndoable([...undoable(), { change, what, rows, clip: body.clip?.join("/") }]);
    say(`Written: ${what}.${passedOver}`);
  });
}

// A key always asks, since `u` may be the first letter of a word.
async function undo({ byKey }) {
  const last = undoable().at(-1);
  if (!last) return askUser("There is nothing to undo.");
  const question = `Undo ${last.what}? That changes ${counted(last.rows, "row")} of decisions.csv.`;
  if ((byKey || last.rows > 1) && !(await askUser(question, ["Undo"]))) return;
  inTurn(async () => {
    const { rows } = await ask(`undo/${last.change}`, {}, {}); // if this is refused, the change stays on the list
    setUndoable(undoable().filter(({ change }) => change !== last.change));
    say(rows ? `Undone: ${last.what}.` : `Nothing was undone, because ${last.what} was edited since.`);
    if (last.clip) go({ clip: last.clip }, true);
  });
}

const deciding = {
  decisions: () => shown.decisions,
  people: (clip) => clip.people.filter((name) => !shown.decisions.some((made) => made.speaker?.toLowerCase() === name.toLowerCase())),
  decide: (clip, decision) => change("decide", { clip: [clip.source, clip.clip_id], ...decision }),
  takeBack: (_, { row }) => change("take-back", { row }),
  correctReason: (_, { row }, reason) => change("reason", { row, reason }),
  rest: () => byId("clips").focus(),
};

async function decideOnAll() {
  const all = { view: view(), total: listing.total };
  const { speaker } = all.view;
  const actions = { Keep: "keep", Drop: "drop", Relabel: "relabel", "Take back": "take-back" };
  if (speaker) actions[`Withdraw ${speaker}`] = "withdraw";
  const advice = speaker ? " Only a withdrawal also holds for clips that come later." : "";
  const chosen = await askUser(`Decide on all ${counted(all.total, "clip")} of this filter.${advice}`, Object.keys(actions));
  const action = actions[chosen];
  if (!action) return;
  if (action === "take-back") return change("take-back", all);
  const offers = action === "relabel" ? await ask("labels", all.view) : [];
  if (action === "relabel" && !offers.length) return askUser("None of these clips can be relabelled.");
  const dialog = byId("all");
  const form = decisionForm({
    action,
    offers,
    title: action === "withdraw" ? chosen : `${chosen} ${counted(all.total, "clip")}`,
    remark: action === "withdraw" && WITHDRAWAL,
    cancel: () => dialog.close(),
    submit(decision) {
      dialog.close();
      change("decide", { ...all, ...decision, speaker });
    },
  });
  fill(dialog, form);
  dialog.showModal();
  form.start();
}

// What is wrong with the file, each with the button that mends it.
function fileNotices() {
  const button = (text, path, body = {}) => [" ", el("button", { onclick: () => change(path, body) }, text)];
  const reverted = `Another program put decisions.csv back to before ${counted(about.reverted ?? 0, "change")} of yours.`;
  return [
    about.problem && el("p.fail", {}, withCode(about.problem)),
    about.mistakes?.map(({ text, row }) => el("p.fail.mistake", {}, text, button("Take back", "take-back", { row }))),
    about.reverted > 0 && el("p.warn", {}, reverted, button("Write again", "reverted/restore"), button("That was meant", "reverted/forget")),
  ];
}
