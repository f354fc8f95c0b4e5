// A reporter for node:test that names each test by its file and the suites around it.
"use strict";
const { tell } = require("./preload.cjs");

const root = process.env.ASSAYIST_ROOT + "/";
const relative = (path) => String(path).replace("file://", "").replace(root, "");

module.exports = async function* (events) {
  const titles = [];
  let thrown = "";
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, relative(data.name));
    if (type === "test:stderr") {
      thrown = /^\w*Error\b.*/m.exec(data.message)?.[0] ?? thrown;
      yield data.message;
    }
    if (type !== "test:pass" && type !== "test:fail") continue;

    const title = relative(data.name);
    const file = relative(data.file ?? "");
    const error = data.details?.error;
    const cause = error?.cause ?? error;
    if (error?.exitCode !== undefined) {
      tell({ broken: title, message: thrown || "the file ended before its tests did" });
      continue;
    }
    if (error?.failureType === "subtestsFailed") continue;
    const failure = cause?.code === "ERR_ASSERTION" ? "failed" : "crashed";
    const isSkipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
    const status = isSkipped ? "skipped" : type === "test:pass" ? "passed" : failure;
    const name = [file, ...titles.slice(0, data.nesting), title].join(" > ");
    tell({ name, function: title, file, status, message: String(cause?.message ?? cause ?? "") });
  }
};
