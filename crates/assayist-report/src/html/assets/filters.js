// Finds the samples, of every task set, that an address asks for, and keeps the form in step with it.

const CHUNKS_AT_ONCE = 16;
const form = byId("filters");

/** The wordings of a row under which one model passes and another fails. */
function disputedWordings(row) {
  const under = (verdict) => cellsOf(row).filter(({ cell }) => verdictOf(cell) === verdict).map(({ column }) => column.wording);
  const failed = new Set(under("fail"));
  return new Set(under("pass").filter((wording) => failed.has(wording)));
}

/** The choices of "Show", by their value in the address. */
function showChoices() {
  const choices = new Map();
  const add = (group, value, label, test) => choices.set(value, { group, label, test });
  add("", "", "Everything", () => true);
  add("", "failed", "Failed or cut off", ({ standing }) => standing.tone === "bad" || standing.tone === "cut");
  add("", "cut-off", "Cut off at the token limit", ({ standing }) => standing.cut_off);
  add("", "flipped", "Flipped by the wording", flipOf);
  add("", "flipped-to-fail", "Flipped to fail", (sample) => flipOf(sample) === "fail");
  add("", "flipped-to-pass", "Flipped to pass", (sample) => flipOf(sample) === "pass");
  add("", "disagree", "Models disagree", ({ row, column }) => (row.disputed ??= disputedWordings(row)).has(column.wording));
  add("", "unsteady", "Repeats disagree", ({ cell }) => passesOf(cell) > 0 && failuresOf(cell) > 0);
  add("", "findings", "Any finding", ({ standing }) => standing.findings.length > 0);
  for (const name of unique(data.standings.flatMap((standing) => standing.findings)).sort()) {
    add("Finding", `finding:${name}`, name, ({ standing }) => standing.findings.includes(name));
  }
  for (const name of unique(data.standings.map((standing) => standing.label)).sort()) {
    add("Outcome", `outcome:${name}`, name, ({ standing }) => standing.label === name);
  }
  return choices;
}

const SHOW = showChoices();

function textsOf({ task_id, prompt = [], response, reasoning, code, result, failure = {}, notes = [] }) {
  const asked = prompt.map((piece) => piece.text).join("");
  return [task_id, asked, response, reasoning, code, result, ...Object.values(failure), ...notes.map((note) => note.text)];
}

/** The positions of the samples whose texts hold `query`. It gives up once `isWanted` says no. */
async function searchTexts(query, isWanted) {
  const found = new Set();
  const searchChunk = async (chunk) => {
    (await unpackChunk(chunk)).forEach((line, at) => {
      if (textsOf(JSON.parse(line)).join("\n").toLowerCase().includes(query)) found.add(chunk * data.chunk_rows + at);
    });
  };
  const chunks = [...Array(Math.ceil(data.detailed_rows / data.chunk_rows)).keys()];
  while (chunks.length > 0 && isWanted()) await Promise.all(chunks.splice(0, CHUNKS_AT_ONCE).map(searchChunk));
  return found;
}

/** `samples` in reading order, and `sets`: for each task set with any, its matching rows and the columns to draw. */
async function findMatches(address, isWanted) {
  const query = (address.search ?? "").trim().toLowerCase();
  const holds = (text) => text.toLowerCase().includes(query);
  const inTexts = query && address.texts ? await searchTexts(query, isWanted) : new Set();
  const wordsOf = ({ label, findings, names }) => [label, label.replaceAll(" ", "_"), ...findings, ...names];
  const standings = new Set(data.standings.filter((standing) => wordsOf(standing).some(holds)));
  const isShown = SHOW.get(address.show ?? "")?.test ?? (() => false);
  const allows = (field, value) => !address[field] || address[field] === value;

  const [samples, sets] = [[], []];
  for (const grid of data.grids.filter((grid) => allows("set", grid.title))) {
    const chosen = [...grid.columns.keys()].filter(
      (at) => allows("model", grid.columns[at].subject) && allows("wording", grid.columns[at].wording),
    );
    const named = grid.columns.map((column) => [grid.title, column.subject, column.wording].some(holds));
    const rows = rowsOf(grid).filter((row) => {
      const [before, isRowFound] = [samples.length, row.text.includes(query)];
      for (const at of chosen) {
        for (const sample of row.cells[at]?.samples ?? []) {
          const isFound = isRowFound || named[at] || standings.has(sample.standing) || inTexts.has(sample.position);
          if (isFound && isShown(sample)) samples.push(sample);
        }
      }
      return samples.length > before;
    });
    // A wording is drawn beside the original that it flips against.
    const originals = chosen.map((at) => grid.columns[at].original).filter((at) => at !== null);
    if (rows.length > 0) sets.push({ grid, rows, columns: unique([...chosen, ...originals]).sort((a, b) => a - b) });
  }
  return { samples, sets, marked: new Set(query || address.show ? samples : []) };
}

let lastSearch = {};

/** Opening a sample or turning a page does not search again. */
function matchesOf(address) {
  const key = JSON.stringify(only(address, FILTER_FIELDS));
  if (lastSearch.key !== key) {
    const search = (lastSearch = { key });
    search.matches = findMatches(address, () => lastSearch === search);
  }
  return lastSearch.matches;
}

function startForm() {
  const option = (value, label = value) => element("option", { value }, label);
  const columns = data.grids.flatMap((grid) => grid.columns);
  const lists = {
    set: data.grids.map((grid) => grid.title),
    model: columns.map((column) => column.subject),
    wording: columns.map((column) => column.wording),
  };
  for (const [name, values] of Object.entries(lists)) {
    form.elements[name].append(option("", "All"), ...unique(values).map((value) => option(value)));
  }
  for (const [label, choices] of Map.groupBy(SHOW, ([, choice]) => choice.group)) {
    const options = choices.map(([value, choice]) => option(value, choice.label));
    form.elements.show.append(...(label ? [element("optgroup", { label }, options)] : options));
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    // A word that is typed is one step for Back, not one for each letter.
    const isTyping = event.target.name === "search" && Boolean(readAddress().search);
    go({ place: "samples", ...Object.fromEntries(new FormData(form)) }, isTyping);
  });
}

function fillForm(address) {
  const { search, texts, ...rest } = only(address, FILTER_FIELDS);
  if (form.elements.search.value !== (search ?? "")) form.elements.search.value = search ?? "";
  form.elements.texts.checked = Boolean(texts);
  for (const [name, value = ""] of Object.entries(rest)) {
    const select = form.elements[name];
    // A link made for another report may name what this one lacks, and must not look like "All".
    if (![...select.options].some((option) => option.value === value)) select.append(element("option", { value }, value));
    select.value = value;
  }
}
