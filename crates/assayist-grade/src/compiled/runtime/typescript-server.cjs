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

function typeErrors(source) {
  // As a module, its names cannot clash with the globals.
  const sample = ts.createSourceFile('sample.ts', `${source}\nexport {};`, OPTIONS.target);
  const getSourceFile = (name, version) => {
    if (name === 'sample.ts') return sample;
    if (!libraries.has(name)) libraries.set(name, host.getSourceFile(name, version));
    return libraries.get(name);
  };
  const program = ts.createProgram(['ambient.d.ts', 'sample.ts'], OPTIONS, { ...host, getSourceFile });
  const found = [...program.getSyntacticDiagnostics(sample), ...program.getSemanticDiagnostics(sample)];
  return ts.formatDiagnostics(found.filter(({ code }) => !UNKNOWN_NODE_TYPE.includes(code)), host);
}

function compile({ sample, tests }) {
  const translate = (source) => ts.transpileModule(source, { compilerOptions: OPTIONS }).outputText;
  try {
    const errors = typeErrors(sample);
    return errors ? { errors } : { sample: translate(sample), tests: translate(tests) };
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
