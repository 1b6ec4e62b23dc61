// A click on a column's title sorts the models by it. Rows that are no models stay below them.
const order = new Intl.Collator("en", { numeric: true });

function valueOf(cell) {
  const text = cell.firstChild?.textContent.trim() ?? "";
  if (text === "" || text === "-") return null;
  const number = /^(?:under )?([+-]?[\d,]*\.?\d+)(?: of \d+|\W*)$/.exec(text);
  return number ? Number(number[1].replaceAll(",", "")) : text;
}

function sortBy(title) {
  const body = title.closest("table").tBodies[0];
  const before = title.getAttribute("aria-sort");
  const highFirst = before ? before === "ascending" : title.matches(".n:not(.low)");
  for (const other of title.parentNode.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", highFirst ? "descending" : "ascending");
  const rows = [...body.rows].map((row) => [valueOf(row.cells[title.cellIndex]), row]);
  rows.sort(([one], [other]) => {
    if (one === null || other === null) return (one === null) - (other === null);
    const numbers = typeof one === "number" && typeof other === "number";
    return (numbers ? one - other : order.compare(one, other)) * (highFirst ? -1 : 1);
  });
  body.append(...rows.map(([, row]) => row));
  showRanks(title, body);
}

// In a ranking, the first column holds the ranks of the score that was last sorted by, and names that score.
function showRanks(title, body) {
  const scores = [...body.rows].map((row) => row.cells[title.cellIndex]);
  const rankTitle = title.parentNode.cells[0];
  if (rankTitle.firstChild.textContent !== "Rank" || !scores.some((cell) => cell.dataset.rank)) return;
  for (const cell of scores) cell.parentNode.cells[0].textContent = cell.dataset.rank ?? "-";
  const name = rankTitle.querySelector("small") ?? rankTitle.appendChild(document.createElement("small"));
  name.textContent = `in ${title.firstChild.textContent}`;
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentNode));
}
