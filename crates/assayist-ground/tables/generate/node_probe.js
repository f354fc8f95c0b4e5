// Prints the names in the running Node's built-in modules and in the language's common globals as JSON.
const GLOBALS = "Array BigInt Buffer Date JSON Map Math Number Object Promise RegExp Set String".split(" ");
const PREFIX_ONLY = ["node:test", "node:test/reporters", "node:sea", "node:sqlite"];
const scopes = {};

function record(name, value, depth) {
  const names = new Set();
  for (let holder = value; holder; holder = Object.getPrototypeOf(holder)) {
    Object.getOwnPropertyNames(holder).forEach((member) => names.add(member));
  }
  scopes[name] = [...names].filter((member) => /^[A-Za-z$][\w$]*$/.test(member));
  if (depth === 0) return;
  if (GLOBALS.includes(name) && value.prototype) record(`${name}.prototype`, value.prototype, 0);
  for (const member of ["promises", "posix", "win32", "types", "strict", "Buffer"]) {
    if (names.has(member)) record(`${name}.${member}`, value[member], 0);
  }
}

for (const name of [...require("node:module").builtinModules, ...PREFIX_ONLY]) {
  try {
    record(name, require(name), 1);
  } catch {
    // This version lacks it, or has it behind a flag.
  }
}
for (const name of GLOBALS) record(name, globalThis[name], 1);
console.log(JSON.stringify({ version: process.versions.node.split(".")[0], scopes }));
