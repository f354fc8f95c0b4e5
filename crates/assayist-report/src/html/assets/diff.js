// The difference between two lists, by their longest common subsequence.

const MOST_DIFF_CELLS = 4e6;

/** Steps of `{kind, index}`, where `index` is into `before` for "removed", and into `after` for "added" and "same". */
function diff(before, after) {
  const width = after.length + 1;
  // Lists too long to align come out as wholly replaced.
  const aligns = before.length * width <= MOST_DIFF_CELLS;
  const common = new Uint16Array(aligns ? (before.length + 1) * width : 0);
  for (let i = before.length - 1; aligns && i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = before[i] === after[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const steps = [];
  let [i, j] = [0, 0];
  while (i < before.length || j < after.length) {
    const at = i * width + j;
    if (before[i] === after[j]) {
      steps.push({ kind: "same", index: j++ });
      i++;
    } else if (j === after.length || (i < before.length && (!aligns || common[at + width] >= common[at + 1]))) {
      steps.push({ kind: "removed", index: i++ });
    } else {
      steps.push({ kind: "added", index: j++ });
    }
  }
  return steps;
}

/** A prompt as pieces of `{text, before}`, for rows that do not record their edits. */
function inferEdits(original, prompt) {
  const [before, after] = [original, prompt].map((text) => text.match(/\w+|\s+|[^]/gu) ?? []);
  const pieces = [];
  for (const { kind, index } of diff(before, after)) {
    if (kind === "same") {
      pieces.push({ text: after[index] });
      continue;
    }
    // Two changes with only a space between them read better as one.
    if (pieces.at(-1)?.before === undefined && pieces.at(-1)?.text === " " && pieces.at(-2)?.before !== undefined) {
      pieces.pop();
      pieces.at(-1).before += " ";
      pieces.at(-1).text += " ";
    }
    if (pieces.at(-1)?.before === undefined) pieces.push({ text: "", before: "" });
    if (kind === "removed") pieces.at(-1).before += before[index];
    else pieces.at(-1).text += after[index];
  }
  return pieces;
}

