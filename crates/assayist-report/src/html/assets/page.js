// What the other scripts share. They are joined into one module.

const GLYPHS = { good: "✓", bad: "✗", neutral: "–" };

/** Strings among `children` become text nodes, so no data is ever parsed as HTML. */
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

/** The text that a data block of the page holds as gzip in base 64. */
function unpack(id) {
  const binary = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

const data = JSON.parse(await unpack("grids"));

// A finding's link leads to its figures, so it unfolds their table.
for (const link of document.querySelectorAll(".findings a")) {
  link.addEventListener("click", () => {
    document.getElementById(link.hash.slice(1)).querySelector("details").open = true;
  });
}

document.getElementById("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const isDark = settings.theme ? settings.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  settings.theme = isDark ? "light" : "dark";
});

