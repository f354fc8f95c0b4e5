// Checks and translates one request after another. The messages are described in server.rs.
'use strict';
const { readSync, writeSync } = require('node:fs');
const ts = require(process.argv[2]);

const OPTIONS = {
  target: ts.ScriptTarget.ES2022,
  lib: ['lib.esnext.d.ts'],
  module: ts.ModuleKind.CommonJS,
  esModuleInterop: true,
  strict: false,
  types: [],
};
// Node's own type definitions are a package that may not be installed.
const GLOBALS = 'require module exports process console Buffer performance structuredClone setTimeout setImmediate'
  + ' clearTimeout setInterval clearInterval queueMicrotask TextEncoder TextDecoder URL';
const AMBIENT = `declare module '*'; ${GLOBALS.split(' ').map((name) => `declare var ${name}: any;`).join(' ')}`;
// These are about the use of a type from those definitions, such as `readline.Interface`.
const UNKNOWN_NODE_TYPE = [2503, 2694, 2709, 2749];

const host = ts.createCompilerHost(OPTIONS);
const libraries = new Map([['ambient.d.ts', ts.createSourceFile('ambient.d.ts', AMBIENT, OPTIONS.target)]]);

// `sources` has the sample's files, by absolute paths of no real folder.
function typeErrors(sources) {
  // As a module, a file's names cannot clash with the globals.
  const asModule = ([name, source]) => [name, ts.createSourceFile(name, `${source}\nexport {};`, OPTIONS.target)];
  const own = new Map(sources.map(asModule));
  const getSourceFile = (name, version) => {
    if (own.has(name)) return own.get(name);
    if (!libraries.has(name)) libraries.set(name, host.getSourceFile(name, version));
    return libraries.get(name);
  };
  const inMemory = { ...host, getSourceFile, fileExists: (name) => own.has(name), directoryExists: undefined, realpath: undefined };
  const program = ts.createProgram(['ambient.d.ts', ...own.keys()], OPTIONS, inMemory);
  const found = [...own.values()].flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  return ts.formatDiagnostics(found.filter(({ code }) => !UNKNOWN_NODE_TYPE.includes(code)), host);
}

// Only the files whose names are paths have their types checked.
function compile(request) {
  const translate = (source) => ts.transpileModule(source, { compilerOptions: OPTIONS }).outputText;
  try {
    const files = Object.entries(request);
    const checked = files.filter(([name]) => name.startsWith('/'));
    const errors = checked.length > 0 && typeErrors(checked);
    return errors ? { errors } : Object.fromEntries(files.map(([name, source]) => [name, translate(source)]));
  } catch (crash) {
    // Code that is nested too deeply, for one.
    return { errors: `error: ${crash}` };
  }
}

function readBytes(length) {
  const bytes = Buffer.alloc(length);
  for (let done = 0; done < length; ) {
    const count = readSync(0, bytes, done, length - done);
    if (count === 0) process.exit(0);
    done += count;
  }
  return bytes;
}

function numberBytes(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

const readNumber = () => readBytes(4).readUInt32BE();
const readText = () => readBytes(readNumber()).toString();

for (;;) {
  const request = Object.fromEntries(Array.from({ length: readNumber() }, () => [readText(), readText()]));
  const files = Object.entries(compile(request));
  const texts = files.flat().flatMap((text) => [numberBytes(Buffer.byteLength(text)), Buffer.from(text)]);
  const answer = Buffer.concat([numberBytes(files.length), ...texts]);
  for (let done = 0; done < answer.length; ) done += writeSync(1, answer, done);
}
