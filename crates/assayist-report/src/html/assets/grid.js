// The task by model by variant grid, drawn a page at a time.

const MOST_PAGE_ROWS = 30;
const MOST_PAGE_CELLS = 4000;
const MOST_ROOMY_COLUMNS = 10;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const form = document.getElementById("filters");
const table = document.getElementById("grid");
const view = { grid: undefined, columns: [], rows: [], page: 0 };

/** A row a task, in natural order, with a cell for each column that has samples. */
function buildRows(grid) {
  const rows = grid.tasks.map((task, index) => ({ task, text: `${task}\n${grid.prompts[index]}`.toLowerCase(), cells: [] }));
  for (let at = 0; at < grid.samples.length; at += 4) {
    const [task, column, statusIndex, position] = grid.samples.slice(at, at + 4);
    const cell = (rows[task].cells[column] ??= { samples: [], good: 0, bad: 0, neutral: 0 });
    const status = data.statuses[statusIndex];
    cell.samples.push({ status, position });
    cell[status.tone] += 1;
  }
  const { compare } = new Intl.Collator("en", { numeric: true });
  return rows.sort((a, b) => compare(a.task, b.task));
}

/** A cell with several samples goes by their majority. */
function toneOf(cell) {
  if (!cell || cell.good + cell.bad === 0) return "neutral";
  return cell.good >= cell.bad ? "good" : "bad";
}

function isFlip(row, column) {
  const tones = [column, view.grid.columns[column].original].map((at) => toneOf(row.cells[at]));
  return tones.includes("good") && tones.includes("bad");
}

function modelsDisagree(row) {
  const tones = new Map();
  return view.columns.some((column) => {
    const [{ wording }, tone] = [view.grid.columns[column], toneOf(row.cells[column])];
    if (tone !== "neutral" && !tones.has(wording)) tones.set(wording, tone);
    return tone !== "neutral" && tones.get(wording) !== tone;
  });
}

const FILTERS = {
  all: () => true,
  flipped: (row) => view.columns.some((column) => isFlip(row, column)),
  failed: (row) => view.columns.some((column) => row.cells[column]?.bad > 0),
  disagree: modelsDisagree,
};

function fillSelect(name, options) {
  form.elements[name].replaceChildren(...options.map(([value, label]) => element("option", { value }, label)));
}

function chooseGrid() {
  view.grid = data.grids[form.elements.grid.value];
  view.grid.rows ??= buildRows(view.grid);
  for (const name of ["subject", "wording"]) {
    const values = [...new Set(view.grid.columns.map((column) => column[name]))];
    fillSelect(name, [["", "All"], ...values.map((value) => [value, value])]);
  }
}

function applyFilters() {
  const { search, subject, wording, show } = Object.fromEntries(new FormData(form));
  const { columns, rows } = view.grid;
  const chosen = [...columns.keys()].filter(
    (at) => (!subject || columns[at].subject === subject) && (!wording || columns[at].wording === wording),
  );
  view.columns = chosen;
  const query = search.trim().toLowerCase();
  const statuses = new Set(data.statuses.filter((status) => status.label.toLowerCase().includes(query.replaceAll("_", " "))));
  const isFound = (row) =>
    row.text.includes(query) || chosen.some((at) => row.cells[at]?.samples.some((sample) => statuses.has(sample.status)));
  view.rows = rows.filter((row) => chosen.some((at) => row.cells[at]) && FILTERS[show](row) && isFound(row));
  // A variant is shown beside the original that it flips against.
  const originals = chosen.map((at) => columns[at].original).filter((at) => at !== null);
  view.columns = [...new Set([...chosen, ...originals])].sort((a, b) => a - b);
  view.page = 0;
  drawPage();
}

function startsSubject(place) {
  const subjectAt = (at) => view.grid.columns[view.columns[at]]?.subject;
  return subjectAt(place) !== subjectAt(place - 1);
}

function drawHead() {
  const subjects = [];
  const wordings = view.columns.map((column, place) => {
    const { subject, wording } = view.grid.columns[column];
    if (startsSubject(place)) subjects.push(element("th", { class: "subject first", scope: "colgroup" }, element("span", {}, subject)));
    else subjects.at(-1).colSpan += 1;
    return element("th", { class: `wording ${startsSubject(place) ? "first" : ""}`, scope: "col" }, element("span", {}, wording));
  });
  const corner = element("td", { class: "corner", rowspan: 2 });
  return element("thead", {}, element("tr", {}, corner, subjects), element("tr", {}, wordings));
}

function drawCell(row, column) {
  const cell = row.cells[column];
  if (!cell) return undefined;
  const { subject, wording } = view.grid.columns[column];
  const [tone, flipped] = [toneOf(cell), isFlip(row, column)];
  const arrow = flipped ? { good: "▲", bad: "▼" }[tone] : "";
  const isSingle = cell.samples.length === 1;
  const text = isSingle || tone === "neutral" ? arrow || GLYPHS[tone] : `${arrow}${cell.good}/${cell.good + cell.bad}`;
  const outcomes = [...new Set(cell.samples.map((sample) => sample.status.label))].join(", ");
  const label = `${row.task}, ${subject}, ${wording}: ${outcomes}${flipped ? ", flipped" : ""}`;
  const typical = cell.samples.findIndex((sample) => sample.status.tone === tone);
  const open = () => showSample(view.grid, row, column, typical);
  const attributes = { type: "button", class: `cell ${tone} ${flipped ? "flip" : ""}`, tabindex: -1, title: label };
  return element("button", { ...attributes, "aria-label": label, click: open }, text);
}

function drawPage() {
  const pageRows = Math.min(MOST_PAGE_ROWS, Math.ceil(MOST_PAGE_CELLS / Math.max(1, view.columns.length)));
  const first = view.page * pageRows;
  const rows = view.rows.slice(first, first + pageRows);
  const drawRow = (row) =>
    element(
      "tr",
      {},
      element("th", { scope: "row", title: row.task }, row.task),
      view.columns.map((column, place) => element("td", { class: startsSubject(place) ? "first" : "" }, drawCell(row, column))),
    );
  table.classList.toggle("roomy", view.columns.length <= MOST_ROOMY_COLUMNS);
  table.replaceChildren(drawHead(), element("tbody", {}, rows.map(drawRow)));
  table.querySelector("button")?.setAttribute("tabindex", 0);
  const filtered = view.rows.length < view.grid.rows.length ? ` (of ${view.grid.rows.length} in all)` : "";
  document.getElementById("grid-count").textContent =
    rows.length > 0 ? `Tasks ${first + 1}–${first + rows.length} of ${view.rows.length}${filtered}` : "No task matches.";
  document.getElementById("previous-page").disabled = first === 0;
  document.getElementById("next-page").disabled = first + pageRows >= view.rows.length;
}

/** The grid is one tab stop, and the arrow keys move inside it, over any empty cells. */
function moveFocus(event) {
  const from = event.target.closest("td");
  if (!from || !(event.key in ARROWS)) return;
  event.preventDefault();
  const [down, right] = ARROWS[event.key];
  let [row, column] = [from.parentElement.sectionRowIndex, from.cellIndex];
  let cell;
  do {
    [row, column] = [row + down, column + right];
    cell = table.tBodies[0].rows[row]?.cells[column];
  } while (cell && !cell.querySelector("button"));
  cell?.querySelector("button").focus();
}

function startGrid() {
  fillSelect("grid", data.grids.map((grid, index) => [index, grid.title || "unnamed"]));
  form.elements.grid.parentElement.hidden = data.grids.length === 1;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    if (event.target.name === "grid") chooseGrid();
    applyFilters();
  });
  for (const [id, step] of [["previous-page", -1], ["next-page", 1]]) {
    document.getElementById(id).addEventListener("click", () => {
      view.page += step;
      drawPage();
    });
  }
  table.addEventListener("keydown", moveFocus);
  table.addEventListener("focusin", (event) => {
    table.querySelector('[tabindex="0"]').tabIndex = -1;
    event.target.tabIndex = 0;
  });
  const total = data.grids.reduce((sum, grid) => sum + grid.samples.length / 4, 0);
  if (data.detailed_rows < total) {
    const note = document.getElementById("grid-note");
    note.textContent = `To stay usable, the page holds the texts of the first ${data.detailed_rows} of ${total} samples, and the verdicts of all.`;
    note.hidden = false;
  }
  chooseGrid();
  applyFilters();
}

if (data.grids.length > 0) startGrid();
else document.getElementById("samples").hidden = true;
