// The address holds the view: `#PLACE?NAME=VALUE&...`, where the place is the id of a view or of a table in one.
// Every control only changes the address, and the page is drawn from that, so links, reload and Back agree.

const FILTER_FIELDS = ["search", "texts", "set", "model", "wording", "show"];

function readAddress() {
  const [place, ...query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query.join("?"))), place };
}

function linkTo({ place, ...fields }) {
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();
  return `#${place}${query && "?"}${query}`;
}

function only(address, fields) {
  return Object.fromEntries(fields.map((field) => [field, address[field]]));
}

/** With `replaces`, Back passes over the address that is left. */
function go(address, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", linkTo(address));
  showAddress();
}

function withSample(address, sample) {
  const { grid, task } = sample.row;
  const { subject, wording } = sample.column;
  return { ...address, task, in: grid.title, by: subject, under: wording, repeat: sample.repeat > 0 && sample.repeat + 1 };
}

function withoutSample(address) {
  return only(address, ["place", ...FILTER_FIELDS, "page"]);
}

/** `undefined` where the page has no such sample. */
function sampleAt(address) {
  const grid = data.grids.find((grid) => grid.title === address.in);
  const row = grid && rowsOf(grid).find((row) => row.task === (address.task ?? ""));
  const column = grid?.columns.findIndex(({ subject, wording }) => subject === address.by && wording === (address.under ?? ""));
  return row?.cells[column]?.samples[(address.repeat ?? 1) - 1];
}
