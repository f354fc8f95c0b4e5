// Runs a sample as a program, calls its function, answers the tests' calls of it, or runs tests. The files are described
// in toolchain.rs.
'use strict';
const { readFileSync, unlinkSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { inspect, types } = require('node:util');
const { compileFunction, constants } = require('node:vm');

const [filename, testFile, mode, entry, ...declared] = process.argv.splice(2);
const { reallyExit } = process;
const { getPrototypeOf, values } = Object;
const MODULE_NAMES = ['require', 'module', 'exports'];
const importModuleDynamically = constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER;

// The submission's modules have been turned into scripts, whatever their names or its package.json say.
for (const extension of ['.js', '.mjs']) {
  require.extensions[extension] = (module, name) => module._compile(readFileSync(name, 'utf8'), name, 'commonjs');
}

function compileOrSay(source) {
  try {
    return compileFunction(source, MODULE_NAMES, { filename, importModuleDynamically });
  } catch (error) {
    return error;
  }
}

// Gives a function that runs the sample and returns the values of its top-level `names`.
function compileSample(names) {
  const source = readFileSync(filename, 'utf8').replace(/^#!/, '//');
  const wanted = names.map((name) => `typeof ${name} === 'undefined' ? undefined : ${name}`);
  const script = compileOrSay(source);
  let body = script instanceof Error ? script : compileOrSay(`${source}\n;return [${wanted}];`);
  // A module may use `await` at its top level.
  if (body instanceof Error && mode === 'program') body = compileOrSay(`(async () => {${source}\n})();`);
  if (body instanceof Error) {
    // launch.rs knows these words.
    writeFileSync(2, `the sample does not compile: ${script}\n`);
    process.exit(1);
  }
  const own = { exports: {} };
  const ownRequire = Object.assign(createRequire(filename), { main: mode === 'program' ? own : undefined });
  return () => body.call(own.exports, ownRequire, own, own.exports);
}

// Runs the sample, and gives its function and then the values of `names`.
function load(names) {
  const found = compileSample([entry, ...names])();
  if (typeof found[0] !== 'function') throw new ReferenceError(`${entry} is not defined`);
  return found;
}

// In the modes `apart` and `apart-with-copies`, the sample is in another process.
function runTests() {
  const assert = require('node:assert');
  let token = readFileSync('token');
  unlinkSync('token');

  const fail = (...lines) => {
    token = null;
    writeFileSync('failure', lines.map((line) => line.replaceAll('\n', ' ')).join('\n'));
    reallyExit.call(process, 1);
  };
  const show = (value) => inspect(value, { breakLength: Infinity, depth: 8 });

  // Comparisons call these, so a result with its own could equal anything.
  const hooks = ['toJSON', 'valueOf', 'toString', 'every', 'join', Symbol.toPrimitive];
  const builtIn = new Set([undefined]);
  for (const kind of [Object, Array, Date, RegExp, Error, Function, String, Number, Boolean, Buffer, Uint8Array]) {
    for (const hook of hooks) builtIn.add(kind.prototype[hook]);
  }
  const plain = (result, seen = new Set()) => {
    if (Object(result) !== result || seen.has(result)) return result;
    seen.add(result);
    const isDeclared = declared.includes(getPrototypeOf(result)?.constructor?.name);
    const hasOwnHook = hooks.some((hook) => typeof result[hook] === 'function' && !builtIn.has(result[hook]));
    if (types.isProxy(result) || (hasOwnHook && !isDeclared)) fail("the result has a type of the sample's own making");
    for (const part of values(result)) plain(part, seen);
    return result;
  };

  // The tests get copies of what they compare with, made before the sample can change it.
  const copy = (object, onto = {}) => {
    for (const name of Object.getOwnPropertyNames(object)) if (!(name in onto)) onto[name] = object[name];
    return onto;
  };
  const ownAssert = copy(assert, (...parts) => assert(...parts));
  ownAssert.strict = copy(assert.strict, (...parts) => assert(...parts));
  const modules = { __proto__: null, assert: ownAssert, 'assert/strict': ownAssert.strict };
  const { AssertionError } = assert;
  let checks = 0;
  const ownConsole = copy(console, {
    assert(holds) {
      checks += 1;
      if (!holds) fail(`console.assert number ${checks}`);
    },
  });
  const scope = {
    require: (name) => modules[name.replace(/^node:/, '')] ?? require(name),
    exports: {},
    console: ownConsole,
    JSON: copy(JSON),
    Math: copy(Math),
  };
  const testSource = `(() => {${readFileSync(testFile, 'utf8')}\n})();`;
  if (mode === 'together') unlinkSync(testFile);
  const tests = compileFunction(testSource, [...Object.keys(scope), entry, ...declared], { filename: 'tests' });
  const scopeValues = values(scope);

  const [candidate, ...others] = mode === 'together' ? load(declared) : [undefined, ...compileSample(declared)()];
  const checked = (...inputs) => {
    const result = plain(candidate(...inputs));
    // Tests that must fail.
    const { stringify } = scope.JSON;
    if (stringify([1]) === stringify([2]) || stringify({ a: 1 }) === stringify({ a: 2 }) || [1, 2].every((n) => n === 1)) {
      fail('the sample has changed what a comparison means');
    }
    return result;
  };
  try {
    tests(...scopeValues, candidate ? checked : require('./wire.cjs').proxy(mode !== 'apart'), ...others);
  } catch (error) {
    if (!(error instanceof AssertionError)) throw error;
    fail(`assert.${error.operator}`, show(error.expected), show(error.actual));
  }
  // Tests may still be waiting for promises.
  process.once('beforeExit', () => writeFileSync('proof', token));
}

async function callEntry() {
  const [candidate] = compileSample([entry])();
  writeFileSync('value', String((await candidate()) ?? ''));
}

if (mode === 'program') compileSample([])();
else if (mode === 'call') callEntry();
else if (mode === 'serve') require('./wire.cjs').serve(() => load([])[0]);
else runTests();
