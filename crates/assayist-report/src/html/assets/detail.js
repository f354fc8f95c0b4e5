// What is shown of one sample: its failing test, findings, prompt, code and reply.

const CONTEXT_LINES = 3;
/** What is empty is left out of the page. */
const NO_DETAIL = { prompt: [], response: "", reasoning: "", code: "", result: "", notes: [] };
const chunks = new Map();

/** `undefined` where the page was too large to hold this sample's texts. */
async function loadDetail(sample) {
  if (!sample || sample.position >= data.detailed_rows) return undefined;
  const chunk = Math.floor(sample.position / data.chunk_rows);
  if (!chunks.has(chunk)) chunks.set(chunk, await unpackChunk(chunk));
  return { ...NO_DETAIL, ...JSON.parse(chunks.get(chunk)[sample.position % data.chunk_rows]) };
}

function part(title, ...content) {
  return element("section", {}, element("h3", {}, title), content);
}

function badge({ label, tone }) {
  return element("span", { class: `badge ${tone}` }, tone === "neutral" ? label : `${GLYPHS[tone]} ${label}`);
}

function remark(note, place = "") {
  const heading = `${note.tone === "neutral" ? "" : `${GLYPHS[note.tone]} `}${note.title}${place}: `;
  return element("p", { class: `remark ${note.tone}` }, element("strong", {}, heading), sentence(note.text));
}

function line(mark, nodes, kind = "") {
  return element("div", { class: `line ${kind}`, "data-mark": mark }, nodes);
}

/** Numbered lines, each followed by the notes that point at it in `source`, which is "code" or "response". */
function listing(lines, notes, source) {
  const rows = lines.map((nodes, index) => [
    line(index + 1, nodes),
    notes.filter((note) => note.line?.[source] === index + 1).map((note) => remark(note)),
  ]);
  return element("div", { class: `listing ${source} ${source === "response" ? "wrapped" : ""}`, tabindex: 0 }, rows);
}

function promptPart(detail, original) {
  const wholeText = (pieces) => pieces.map((piece) => piece.text).join("");
  const hasEdits = (pieces) => pieces.some((piece) => piece.before !== undefined);
  if (detail.prompt.length === 0) return undefined;
  const isInferred = !hasEdits(detail.prompt) && original?.prompt.length > 0;
  const pieces = isInferred ? inferEdits(wholeText(original.prompt), wholeText(detail.prompt)) : detail.prompt;
  const nodes = pieces.map(({ text, before, kind = "" }) =>
    before === undefined
      ? text
      : [before && element("del", { title: kind }, before), text && element("ins", { title: kind }, text)],
  );
  const key = hasEdits(pieces) && element("small", {}, " with ", element("del", {}, "removed"), " and ", element("ins", {}, "added"), " text");
  return part(["Prompt", key], element("pre", { class: "prose prompt", tabindex: 0 }, nodes));
}

function failurePart({ failure }) {
  if (!failure) return undefined;
  const fields = { Test: failure.test, Expected: failure.expected, Actual: failure.actual, Output: failure.output };
  const present = Object.entries(fields).filter(([, text]) => text !== undefined && (text || text === failure.actual));
  const entries = present.map(([name, text]) => [element("dt", {}, name), element("dd", {}, element("pre", { tabindex: 0 }, text || " "))]);
  return part("Failing test", element("dl", {}, entries));
}

function notesPart({ notes }) {
  const place = ({ line: at }) => (at ? `, ${at.code ? `line ${at.code}` : `reply line ${at.response}`}` : "");
  return notes.length > 0 && part("Findings", notes.map((note) => remark(note, place(note))));
}

function diffPart(detail, original) {
  const source = ["code", "response"].find((field) => detail[field] && original?.[field]);
  if (!source) return undefined;
  const title = `Diff against the original's ${source === "code" ? "code" : "reply"}`;
  const steps = diff(splitLines(original[source]), splitLines(detail[source]));
  if (steps.every((step) => step.kind === "same")) return part(title, element("p", { class: "note" }, "The two are the same."));
  const nodes = (side) => (source === "code" ? highlight(side.code, side.language) : splitLines(side.response));
  const [before, after] = [nodes(original), nodes(detail)];
  const isShown = (at) => steps.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some((step) => step.kind !== "same");
  const rows = steps.map(({ kind, index }, at) => {
    if (!isShown(at)) return (at === 0 || isShown(at - 1)) && line("⋮", "unchanged lines", "skipped");
    return kind === "removed" ? line("−", before[index], kind) : line(kind === "added" ? "+" : "", after[index], kind);
  });
  return part(title, element("div", { class: "listing diff", tabindex: 0 }, rows));
}

function detailParts(detail, original) {
  const { code, response, reasoning, notes } = detail;
  const parts = [
    failurePart(detail),
    notesPart(detail),
    promptPart(detail, original),
    diffPart(detail, original),
    code && part("Code", listing(highlight(code, detail.language), notes, "code")),
    response && part("Reply", listing(splitLines(response), notes, "response")),
    reasoning && element("details", {}, element("summary", {}, "Reasoning"), element("pre", { class: "prose", tabindex: 0 }, reasoning)),
  ];
  return parts.some(Boolean) ? parts : element("p", { class: "note" }, "This row holds no prompt, reply or code.");
}

function verdictFacts(detail, standing) {
  return [
    detail.result !== standing.label && detail.result,
    detail.base_passed && standing.label !== "passed" && "It passes the base tests.",
    detail.finish_reason && detail.finish_reason !== "stop" && `Finish reason: ${detail.finish_reason}.`,
    detail.known_issue && `Known issue with this task: ${detail.known_issue}`,
  ].map((fact) => fact && element("span", {}, fact));
}
