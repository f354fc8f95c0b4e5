// Shows the view that the address names, and starts the controls that every view has.

const views = [...document.querySelectorAll("main > section")];
const reportTitle = document.title;
let shownPlace;

/** Returns the view, and the element that the address names in it. */
function showView(place) {
  const target = views.map((view) => (view.id === place ? view : view.querySelector(`#${CSS.escape(place || "-")}`))).find(Boolean);
  const view = target?.closest("main > section") ?? views[0];
  for (const other of views) other.classList.toggle("current", other === view);
  for (const link of document.querySelectorAll(".top nav a")) {
    link.setAttribute("aria-current", link.hash === `#${view.id}` && "page");
  }
  document.title = `${view.querySelector("h1").textContent} · ${reportTitle}`;
  return { view, target: target ?? view };
}

/** Goes to where the reader left this address, or else to the top of what it names. */
function arriveAt(view, target, top) {
  // A finding's link leads to its figures, so it unfolds their table.
  if (target !== view) target.querySelector("details")?.setAttribute("open", "");
  if (shownPlace !== undefined) target.querySelector("h1, h2")?.focus({ preventScroll: true });
  if (top !== undefined || target === view) scrollTo(0, top ?? 0);
  else target.scrollIntoView();
}

async function showAddress() {
  const [address, top] = [readAddress(), history.state?.top];
  const { view, target } = showView(address.place);
  if (view.id === "samples") await showGrids(withoutSample(address));
  if (readAddress().place !== address.place) return;
  if (shownPlace !== target) {
    closeSample();
    arriveAt(view, target, top);
    shownPlace = target;
  }
  await showSample(readAddress());
}

/** The files are what the command line writes, and are in the page as it wrote them. */
async function download(button) {
  const { packed, file } = button.dataset;
  const bytes = packed ? await unpack(packed).arrayBuffer() : decode(button.closest("figure").querySelector("img").src.split(",")[1]);
  // As a file of no type, an SVG can only be saved, and never opens with the page's origin.
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  element("a", { href, download: file }).click();
}

function switchTheme() {
  const settings = document.documentElement.dataset;
  const isDark = settings.theme ? settings.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  settings.theme = isDark ? "light" : "dark";
}

/** Paper cannot unfold anything. */
function unfoldForPrint() {
  const folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
}

for (const button of document.querySelectorAll("[data-file]")) button.addEventListener("click", () => download(button));
for (const box of document.querySelectorAll(".scroll")) overflowWatcher.observe(box);
byId("theme").addEventListener("click", switchTheme);
addEventListener("beforeprint", unfoldForPrint);
// The browser would restore the position before the view is back.
history.scrollRestoration = "manual";
const keepPosition = () => history.replaceState({ top: scrollY }, "");
addEventListener("scrollend", keepPosition);
addEventListener("click", keepPosition, { capture: true });
addEventListener("hashchange", showAddress);
startForm();
startDialog();
await showAddress();
