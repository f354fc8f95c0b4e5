// What the other scripts share. They are joined into one module, which `start.js` ends.

const byId = (id) => document.getElementById(id);
const unique = (values) => [...new Set(values)];
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Strings among `children` become text nodes, so no data is ever parsed as HTML. */
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

/** A phone shows no scroll bar, so a table that is wider than its box says so. */
const overflowWatcher = new ResizeObserver((boxes) => {
  for (const { target } of boxes) target.classList.toggle("overflows", target.scrollWidth > target.clientWidth);
});

function decode(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** What the page holds as gzip in base 64. */
function unpack(packed) {
  return new Response(new Response(decode(packed)).body.pipeThrough(new DecompressionStream("gzip")));
}

/** The script starts before the samples' texts, which are most of the file, have been read. */
const wholePage = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
  else resolve();
});

const data = await unpack(byId("data").textContent).json();

/** The texts of one chunk's samples, each a line of JSON. */
async function unpackChunk(chunk) {
  await wholePage;
  return (await unpack(byId(`details-${chunk}`).textContent).text()).trimEnd().split("\n");
}

/** A sentence in which backticks mark names. It may quote a model, whose own backticks stay. */
function sentence(text) {
  return text.split(/(?<![^\s(])`(.+?)`(?![^\s.,:;?)'])/s).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

/** Explains the terms of some columns. */
function termList(columns) {
  const terms = unique(columns.flatMap((column) => column.terms)).map((at) => data.terms[at]);
  const entry = ({ name, meaning }) => element("div", {}, element("dt", {}, name), " ", element("dd", {}, sentence(meaning)));
  return terms.length > 0 && element("dl", { class: "terms" }, terms.map(entry));
}
