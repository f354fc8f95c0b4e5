// The dialog that shows one sample, and leads to the next one and to the task's other wordings, models and repeats.

const dialog = byId("sample");
const STEP_KEYS = { p: "previous-sample", n: "next-sample" };
let shownSample;
/** The addresses that Previous and Next lead to, by the buttons' ids. */
let steps = {};

/** The worst examples of the scorecard's cell that the address names. */
function examplesAt(address) {
  const cell = data.examples.find((cell) => cell.model === address.worst && cell.study === address.study);
  if (!cell) return [];
  data.grids.forEach(rowsOf);
  return cell.examples.map(({ position, fault }) => ({ sample: samplesByPosition[position], fault }));
}

/** Where a sample stands among the examples or the matches that the reader is going through. */
async function placeInSequence(address, sample) {
  const examples = examplesAt(address);
  if (examples.length > 0) {
    const at = Math.max(0, Math.min(examples.length, parseInt(address.example) || 1) - 1);
    const to = (index) => examples[index] && withSample({ ...address, example: index + 1 }, examples[index].sample);
    const text = `${examples[at].sample === sample ? "Example" : "Beside example"} ${at + 1} of ${examples.length}`;
    return { text, previous: to(at - 1), next: to(at + 1) };
  }
  const { samples } = await matchesOf(address);
  // A link to another wording or model may have led to a sample that does not match.
  const at = samples.indexOf(sample);
  const before = at >= 0 ? at - 1 : samples.findLastIndex((other) => readingOrder(other, sample) < 0);
  const to = (index) => samples[index] && withSample(address, samples[index]);
  const text = at >= 0 ? `${(at + 1).toLocaleString("en")} of ${samples.length.toLocaleString("en")}` : "Outside the filter";
  return { text, previous: to(before), next: to(at >= 0 ? at + 1 : before + 1) };
}

/** Lines of links to the same task under other wordings, by other models, and in other repeats. */
function relatives(address, sample) {
  const link = (to, isCurrent, tone, mark, name, title) =>
    element(
      "a",
      { class: "button", href: linkTo(withSample(address, to)), "aria-current": isCurrent ? "true" : undefined, title },
      // The dialog has no legend, and a dash alone says nothing.
      element("span", { class: `cell ${tone}` }, tone === "neutral" ? title : mark),
      name,
    );
  const toCells = (same, differing) =>
    cellsOf(sample.row)
      .filter(({ column }) => column[same] === sample.column[same])
      .map(({ cell, column }) => link(typicalOf(cell), cell === sample.cell, toneOf(cell), markOf(cell), column[differing], describe(cell)));
  const toRepeats = sample.cell.samples.map((other) => {
    const { tone, label } = other.standing;
    return link(other, other === sample, tone, GLYPHS[tone], `${other.repeat + 1}`, label);
  });
  const lines = { Wordings: toCells("subject", "wording"), Models: toCells("wording", "subject"), Repeats: toRepeats };
  return Object.entries(lines).map(
    ([name, links]) => links.length > 1 && element("nav", { class: "relatives", "aria-label": name }, element("span", {}, name), element("div", {}, links)),
  );
}

async function sampleContent(address, sample) {
  // Repeats are not pairs, so the original shown is one that differs, if any does.
  const originals = originalOf(sample)?.samples ?? [];
  const original = originals.find((other) => other.standing.tone !== sample.standing.tone) ?? originals[0];
  const [detail, originalDetail] = [await loadDetail(sample), await loadDetail(original)];
  const { standing, row, column } = sample;
  const fault = examplesAt(address).find((example) => example.sample === sample)?.fault;
  const findings = standing.findings.filter((kind) => !standing.findings.some((other) => other.startsWith(`${kind}:`)));
  const badges = [standing, ...findings.filter((kind) => kind !== standing.label).map((label) => ({ label, tone: "bad" }))];
  const wordings = cellsOf(row).map((other) => other.column).filter((other) => other.subject === column.subject);
  return {
    title: detail?.task_id ?? row.task,
    subtitle: [row.grid.title, column.subject, column.wording].join(" · "),
    body: [
      fault && element("p", { class: "remark bad" }, element("strong", {}, `${address.study}: `), sentence(fault)),
      element("p", { class: "verdict" }, badges.map(badge), detail && verdictFacts(detail, standing)),
      relatives(address, sample),
      termList([column, ...wordings]),
      detail ? detailParts(detail, originalDetail) : element("p", { class: "note" }, "The page was too large to hold this sample's texts."),
    ],
  };
}

function closeSample() {
  if (!dialog.open) return;
  dialog.close();
  cellLinks.get(shownSample?.cell)?.focus();
}

async function showSample(address) {
  if (!address.in && !address.worst) return closeSample();
  const hash = location.hash;
  const sample = address.in ? sampleAt(address) : examplesAt(address)[0]?.sample;
  const missing = { title: "No such sample", subtitle: "", body: "The address names a sample that this report does not have." };
  const { title, subtitle, body } = sample ? await sampleContent(address, sample) : missing;
  const { text = "", previous, next } = sample ? await placeInSequence(address, sample) : {};
  if (location.hash !== hash) return;

  shownSample = sample;
  steps = { "previous-sample": previous, "next-sample": next };
  // A button that is disabled outright would drop the focus.
  for (const [id, to] of Object.entries(steps)) byId(id).setAttribute("aria-disabled", !to);
  byId("sample-place").textContent = text;
  byId("sample-title").replaceChildren(title, " ", element("small", {}, subtitle));
  const pane = byId("sample-body");
  const hadFocus = pane.contains(document.activeElement);
  const line = document.activeElement?.closest(".relatives")?.getAttribute("aria-label");
  pane.replaceChildren(element("div", {}, body));
  if (!dialog.open) dialog.showModal();
  pane.scrollTop = 0;
  if (hadFocus) (pane.querySelector(`[aria-label="${line}"] [aria-current]`) ?? pane).focus();
}

function startDialog() {
  const leave = () => go(withoutSample(readAddress()));
  for (const id of Object.values(STEP_KEYS)) byId(id).addEventListener("click", () => steps[id] && go(steps[id]));
  byId("close-sample").addEventListener("click", leave);
  // Escape closes the dialog before the address has changed.
  dialog.addEventListener("close", () => {
    const address = readAddress();
    if (dialog.open || (!address.in && !address.worst)) return;
    leave();
    cellLinks.get(shownSample?.cell)?.focus();
  });
  dialog.addEventListener("keydown", (event) => {
    if (event.key in STEP_KEYS && !event.ctrlKey && !event.metaKey && !event.altKey) byId(STEP_KEYS[event.key]).click();
  });
  // Its content fills the dialog, so only the backdrop makes it the target.
  dialog.addEventListener("mousedown", (event) => event.target === dialog && leave());
}
