// A grid of tasks by model and wording for each task set, drawn a page at a time.

const MOST_PAGE_ROWS = 50;
/** Of each task set, where several are shown. */
const MOST_PREVIEW_ROWS = 10;
const MOST_PAGE_CELLS = 2500;
const MOST_ROOMY_COLUMNS = 10;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** The link of each cell that is drawn. */
const cellLinks = new Map();
let drawnGrids;

function drawHead(columns, startsSubject) {
  const subjects = [];
  const wordings = columns.map(({ subject, wording }, place) => {
    if (startsSubject(place)) subjects.push(element("th", { class: "subject first", scope: "col" }, element("span", {}, subject)));
    else subjects.at(-1).colSpan += 1;
    return element("th", { class: `wording ${startsSubject(place) ? "first" : ""}`, scope: "col" }, element("span", {}, wording));
  });
  const corner = element("th", { class: "corner", rowspan: 2, scope: "col" }, "Task");
  return element("thead", {}, element("tr", {}, corner, subjects), element("tr", {}, wordings));
}

function drawCell(cell, address, marked) {
  if (!cell) return undefined;
  const match = cell.samples.find((sample) => marked.has(sample));
  const typical = typicalOf(cell);
  const sample = match && !marked.has(typical) ? match : typical;
  const flip = flipOf(sample);
  const arrow = { pass: "▲", fail: "▼" }[flip] ?? "";
  const isPlain = cell.samples.length === 1 && toneOf(cell) !== "unearned";
  const place = [sample.row.task, sample.column.subject, sample.column.wording].join(", ");
  const label = `${place}: ${describe(cell)}${flip ? `, flipped to ${flip}` : ""}`;
  const classes = ["cell", toneOf(cell), flip && "flip", match && "match"].filter(Boolean).join(" ");
  const attributes = { href: linkTo(withSample(address, sample)), class: classes, tabindex: -1, title: label, "aria-label": label };
  const link = element("a", attributes, isPlain && arrow ? arrow : arrow + markOf(cell));
  cellLinks.set(cell, link);
  return link;
}

function drawTable({ grid, columns: chosen }, rows, address, marked) {
  const places = chosen.filter((at) => rows.some((row) => row.cells[at]));
  const columns = places.map((at) => grid.columns[at]);
  const startsSubject = (place) => columns[place].subject !== columns[place - 1]?.subject;
  const drawRow = (row) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, row.task),
      places.map((at, place) => element("td", { class: startsSubject(place) ? "first" : "" }, drawCell(row.cells[at], address, marked))),
    );
  const attributes = {
    class: `grid ${columns.length <= MOST_ROOMY_COLUMNS ? "roomy" : ""}`,
    style: `--characters: ${20 + 4 * columns.length}`,
    "aria-label": `The tasks of ${grid.title}. Arrow keys move, and Enter opens a sample.`,
    keydown: moveFocus,
    focusin: moveTabStop,
  };
  const table = element("table", attributes, drawHead(columns, startsSubject), element("tbody", {}, rows.map(drawRow)));
  table.querySelector("a").tabIndex = 0;
  const box = element("div", { class: "scroll" }, table);
  overflowWatcher.observe(box);
  return [termList(columns), element("p", { class: "sideways" }), box];
}

function drawSet(set, address, { sets, marked }) {
  const isPreview = sets.length > 1;
  const pageRows = Math.min(isPreview ? MOST_PREVIEW_ROWS : MOST_PAGE_ROWS, Math.ceil(MOST_PAGE_CELLS / set.columns.length));
  const pages = Math.ceil(set.rows.length / pageRows);
  const page = isPreview ? 1 : Math.max(1, Math.min(pages, parseInt(address.page) || 1));
  const first = (page - 1) * pageRows;
  const rows = set.rows.slice(first, first + pageRows);
  const link = (id, text, changes) => element("a", { id, class: "button", href: linkTo({ ...address, ...changes }) }, text);
  const links = isPreview
    ? pages > 1 && link(undefined, `All ${counted(set.rows.length, "task")}`, { set: set.grid.title, page: undefined })
    : [page > 1 && link("previous-page", "Previous page", { page: page - 1 }), page < pages && link("next-page", "Next page", { page: page + 1 })];
  return element(
    "article",
    { class: "card" },
    element("h2", { tabindex: -1 }, set.grid.title),
    drawTable(set, rows, address, marked),
    element("p", { class: "pager" }, element("span", {}, `Tasks ${first + 1}–${first + rows.length} of ${set.rows.length}`), links),
  );
}

function countMatches({ samples, sets }, address) {
  if (samples.length === 0) {
    return `No sample matches.${address.search && !address.texts ? " Replies and code were not searched." : ""}`;
  }
  const tasks = sets.reduce((sum, set) => sum + set.rows.length, 0);
  return `${counted(samples.length, "sample")} of ${counted(tasks, "task")}, in ${counted(sets.length, "task set")}.`;
}

async function showGrids(address) {
  const key = linkTo(address);
  fillForm(address);
  if (drawnGrids === key) return;
  drawnGrids = key;
  byId("match-count").textContent = "Searching…";
  const matches = await matchesOf(address);
  if (drawnGrids !== key) return;
  const grids = byId("grids");
  const focused = grids.contains(document.activeElement) && document.activeElement;
  cellLinks.clear();
  for (const box of grids.querySelectorAll(".scroll")) overflowWatcher.unobserve(box);
  grids.replaceChildren(...matches.sets.map((set) => drawSet(set, address, matches)));
  byId("match-count").textContent = countMatches(matches, address);
  if (focused) (byId(focused.id) ?? grids.querySelector("h2"))?.focus();
}

/** A grid is one tab stop, and the arrow keys move inside it, over any empty cells. */
function moveFocus(event) {
  // Alt and the left arrow is Back.
  if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const from = event.target.closest("td");
  const [down, right] = ARROWS[event.key];
  let [row, column] = [from.parentElement.sectionRowIndex, from.cellIndex];
  let cell;
  do {
    [row, column] = [row + down, column + right];
    cell = event.currentTarget.tBodies[0].rows[row]?.cells[column];
  } while (cell && !cell.querySelector("a"));
  cell?.querySelector("a").focus({ preventScroll: true });
}

function moveTabStop({ target, currentTarget: table }) {
  table.querySelector('[tabindex="0"]').tabIndex = -1;
  target.tabIndex = 0;
  if (!target.matches(":focus-visible")) return;
  // The headings stay in view, so a cell that is merely inside the box may be under them.
  table.parentElement.style.scrollPaddingTop = `${table.tHead.offsetHeight}px`;
  table.parentElement.style.scrollPaddingLeft = `${table.querySelector(".corner").offsetWidth}px`;
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
}
