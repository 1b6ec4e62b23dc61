"use strict";
// Models' results: beside a clip, and as a confusion matrix.

const figures = (values) =>
  Object.entries(values)
    .map(([name, value]) => `${name} ${typeof value === "number" ? +value.toFixed(2) : value}`)
    .join(", ");

function judgeSteps({ status, detail, steps, ratings, scores }) {
  const rated = Object.values(ratings);
  const step = (text, at) => el("li", {}, text, " ", at in rated && el(rated[at] ? "span.tag.pass" : "span.tag.fail", {}, `rated ${rated[at]}`));
  return [
    el("p", {}, el("b", {}, "Judge: "), status === "rated" ? figures(scores) : `${status.replace("_", " ")}. ${detail ?? ""}`),
    steps ? el("ol", {}, steps.map(step)) : el("p.quiet", {}, figures(ratings)),
  ];
}

function modelResult([name, result]) {
  const scores = figures(result.scores) || "its reference has changed, so score it again";
  const right = result.wrong === null ? el("span.tag", {}, scores) : el(result.wrong ? "span.tag.fail" : "span.tag.pass", {}, result.wrong ? "wrong" : "right");
  return el(
    "div.result",
    {},
    el("p", {}, el("b", {}, name), " ", result.problem ? el("span.tag.warn", {}, result.problem) : [result.wrong !== null && result.read && `${labelText(result.read)} `, right]),
    result.response && el("pre.response", { tabindex: 0 }, result.response),
    result.probabilities && el("p.quiet", {}, figures(result.probabilities)),
    result.judge && judgeSteps(result.judge),
  );
}

function itemResults(items) {
  return items.map(({ task, results }) => results.length > 0 && section(`Answers in ${task}`, results.map(modelResult)));
}

// `cells` are [gold, given, count]. A cell's shade is its share of its row.
function confusionMatrix(cells, chosen, choose) {
  const golds = [...new Set(cells.map(([gold]) => gold))].sort();
  const isNone = (label) => label === "(no answer)";
  const givens = [...new Set([...golds, ...cells.map(([, given]) => given)])].sort().sort((one, other) => isNone(one) - isNone(other));
  const row = (gold) => {
    const counts = new Map(cells.filter(([own]) => own === gold).map(([, given, count]) => [given, count]));
    const total = [...counts.values()].reduce((sum, count) => sum + count);
    const cell = (given) => {
      const pressed = chosen.gold === gold && chosen.given === given;
      const background = `rgb(${gold === given ? "63 160 105" : "224 100 70"} / ${0.12 + (0.6 * counts.get(given)) / total})`;
      const onclick = () => choose(pressed ? { gold: "", given: "" } : { gold, given });
      const about = { "aria-label": `${gold} answered as ${given}: ${counts.get(given)}`, "aria-pressed": `${pressed}` };
      return el("td", {}, counts.has(given) && el("button", { style: { background }, onclick, ...about }, counts.get(given)));
    };
    return el("tr", {}, el("th", { scope: "row" }, gold), givens.map(cell));
  };
  const caption = el("caption", {}, "Rows are labels, columns are answers. A cell opens its clips.");
  return el("table", {}, caption, el("tr", {}, el("td"), givens.map((given) => el("th", { scope: "col" }, given))), golds.map(row));
}
