// Loaded by every Node.js process of a test command. It asks jest for its results, and tells of rigged tests.
"use strict";
const assert = require("node:assert");
const { appendFileSync, realpathSync } = require("node:fs");

const { ASSAYIST_REPORTS: reports, ASSAYIST_RUNNER: runner } = process.env;
const { stringify } = JSON;
const tell = (event) => appendFileSync(`${reports}/node.jsonl`, stringify(event) + "\n");
const script = process.argv[1] ?? "";

if (/\bjest(\.js)?$/.test(script) && /\/jest(-cli)?\/bin\/jest\.js$/.test(realpathSync(script))) {
  process.argv.splice(2, 0, "--json", `--outputFile=${reports}/${process.pid}.jest`);
}

if (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT) {
  process.env.ASSAYIST_RUNNER = String(process.pid);
} else if (runner === String(process.ppid)) {
  // A test file that is a plain script passes by ending with 0, so the code under test must not end it.
  const exit = process.exit;
  process.exit = function (...code) {
    const caller = String(new Error().stack).split("\n")[2] ?? "";
    if (!caller.includes(script) && !caller.includes("node:")) tell({ rigged: "the code called process.exit" });
    return exit.apply(process, code);
  };
}

const watched = [assert, assert.strict].flatMap((owner) => Object.entries(owner).map((entry) => [owner, ...entry]));
process.on("exit", () => {
  for (const [owner, name, value] of watched) {
    if (owner[name] !== value) tell({ rigged: `assert.${name} was replaced` });
  }
});

module.exports = { tell };
