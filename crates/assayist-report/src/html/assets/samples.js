// The samples as rows of cells, and what a cell with several of them amounts to.

const GLYPHS = { good: "✓", unearned: "!", bad: "✗", cut: "…", tie: "=", neutral: "–" };
const NUMBERS_A_SAMPLE = 4;
const samplesByPosition = [];

/** A row a task, in natural order, with a cell for each column that has samples. Built when first asked for. */
function rowsOf(grid) {
  if (grid.rows) return grid.rows;
  const rows = grid.tasks.map((task, at) => ({ grid, task, text: grid.texts[at].toLowerCase(), cells: [] }));
  for (let at = 0; at < grid.samples.length; at += NUMBERS_A_SAMPLE) {
    const [row, column] = [rows[grid.samples[at]], grid.samples[at + 1]];
    const [standing, position] = [data.standings[grid.samples[at + 2]], grid.samples[at + 3]];
    const cell = (row.cells[column] ??= { samples: [], good: 0, unearned: 0, bad: 0, cut: 0, neutral: 0 });
    const sample = { row, cell, column: grid.columns[column], repeat: cell.samples.length, standing, position };
    cell.samples.push(sample);
    cell[standing.tone] += 1;
    samplesByPosition[position] = sample;
  }
  grid.rows = rows.sort((a, b) => naturalOrder(a.task, b.task));
  grid.rows.forEach((row, index) => (row.index = index));
  return grid.rows;
}

/** Negative where `a` comes before `b` as the grids are read. */
function readingOrder(a, b) {
  const key = ({ row, column, repeat }) => [data.grids.indexOf(row.grid), row.index, row.grid.columns.indexOf(column), repeat];
  const [first, second] = [key(a), key(b)];
  return first.map((part, at) => part - second[at]).find(Boolean) ?? 0;
}

const passesOf = (cell) => cell.good + cell.unearned;
/** As in a score, a reply that was cut off has failed. */
const failuresOf = (cell) => cell.bad + cell.cut;

/** How a cell is drawn: by its majority, and as a tie where it has none. */
function toneOf(cell) {
  const [passes, failures] = [passesOf(cell), failuresOf(cell)];
  if (passes === failures) return passes === 0 ? "neutral" : "tie";
  if (passes > failures) return cell.unearned > 0 ? "unearned" : "good";
  return cell.bad > 0 ? "bad" : "cut";
}

/** "pass" or "fail", as flips count it. A tie has neither, and nor has a cell that only the token limit made fail. */
function verdictOf(cell) {
  if (!cell) return undefined;
  if (passesOf(cell) > failuresOf(cell)) return "pass";
  return cell.bad > passesOf(cell) ? "fail" : undefined;
}

function originalOf({ row, column }) {
  return column.original === null ? undefined : row.cells[column.original];
}

/** The verdict that a sample's cell flipped to from the original wording's, if it did. */
function flipOf(sample) {
  const [before, after] = [verdictOf(originalOf(sample)), verdictOf(sample.cell)];
  return before && before !== after ? after : undefined;
}

/** The first sample of each cell of a row. */
function cellsOf(row) {
  return row.cells.filter(Boolean).map((cell) => cell.samples[0]);
}

/** The sample that shows why a cell is drawn as it is. */
function typicalOf(cell) {
  const tones = [toneOf(cell), "bad", "cut"];
  return tones.map((tone) => cell.samples.find((sample) => sample.standing.tone === tone)).find(Boolean) ?? cell.samples[0];
}

/** `✓`, or `2/5` for several samples. */
function markOf(cell) {
  const [tone, scored] = [toneOf(cell), passesOf(cell) + failuresOf(cell)];
  if (cell.samples.length === 1 || scored === 0) return GLYPHS[tone];
  return `${tone === "good" || tone === "bad" ? "" : GLYPHS[tone]}${passesOf(cell)}/${scored}`;
}

/** `passed, timeout, unearned pass`. */
function describe(cell) {
  const words = cell.samples.flatMap(({ standing }) => [standing.label, ...standing.findings]);
  return unique(toneOf(cell) === "tie" ? ["tie", ...words] : words).join(", ");
}
