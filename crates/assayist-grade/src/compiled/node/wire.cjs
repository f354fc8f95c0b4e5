// Carries arguments and results between the tests and the sample. The pipes are described in apart.rs.
//
// A message is a line of JSON, in which whatever JSON lacks is an array that starts with its kind. No function ever
// arrives, so nothing of the sample's runs when the tests compare. Objects are numbered: one that the tests sent and that
// comes back is the same object again, with the sample's changes.
'use strict';
const { openSync, readSync, writeFileSync } = require('node:fs');
const { types } = require('node:util');

const { parse, stringify } = JSON;
const { reallyExit } = process;
const ERRORS = { __proto__: null, Error, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const TYPED = {
  __proto__: null, Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array,
  Float32Array, Float64Array, BigInt64Array, BigUint64Array,
};
// Stands for every class of the sample's.
class Instance {}

function kindOf(object) {
  if (Array.isArray(object)) return 'Array';
  if (types.isTypedArray(object)) return Buffer.isBuffer(object) ? 'Buffer' : object[Symbol.toStringTag];
  const special = ['Map', 'Set', 'Date', 'RegExp', 'NativeError', 'BoxedPrimitive'].find((kind) => types[`is${kind}`](object));
  const prototype = Object.getPrototypeOf(object);
  return special ?? (prototype === null ? 'Bare' : prototype === Object.prototype ? 'Object' : 'Instance');
}

// What an object is made from, apart from its properties.
function contentOf(object, kind) {
  if (kind === 'Array') return [object.length];
  if (kind === 'Map') return [...object].flat();
  if (kind === 'Set' || types.isTypedArray(object)) return [...object];
  if (kind === 'Date' || kind === 'BoxedPrimitive') return [object.valueOf()];
  if (kind === 'RegExp') return [object.source, object.flags];
  if (kind === 'NativeError') return [object.name, object.message, Object.keys(ERRORS).findLast((name) => object instanceof ERRORS[name])];
  return [];
}

function make(kind, content) {
  if (kind in TYPED) return TYPED[kind].from(content());
  switch (kind) {
    case 'Array': return [];
    case 'Object': return {};
    case 'Bare': return Object.create(null);
    case 'Map': return new Map();
    case 'Set': return new Set();
    case 'Buffer': return Buffer.from(content());
    case 'Date': return new Date(content()[0]);
    case 'RegExp': return new RegExp(...content());
    case 'BoxedPrimitive': return Object(content()[0]);
    case 'NativeError': {
      const [name, message, base] = content();
      return Object.defineProperty(new (ERRORS[base] ?? Error)(message), 'name', { value: name, configurable: true });
    }
    default: return new Instance();
  }
}

// Joined by hand, since the sample may have given arrays a `toJSON`.
const list = (parts) => `[${parts.join()}]`;

// `numbers` has the objects of one call.
function encode(message, numbers, onFunction) {
  const written = new Set();
  const write = (value) => {
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return stringify(value);
    if (typeof value === 'number') return Number.isFinite(value) && value !== 0 ? `${value}` : `["number","${Object.is(value, -0) ? '-0' : value}"]`;
    if (typeof value === 'bigint') return `["bigint","${value}"]`;
    if (value === undefined) return '["undefined"]';
    if (typeof value !== 'object') return onFunction(typeof value);
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    if (written.has(value)) return `["again",${numbers.get(value)}]`;
    written.add(value);
    const kind = kindOf(value);
    const content = list(contentOf(value, kind).map(write));
    const names = types.isTypedArray(value) || kind === 'BoxedPrimitive' ? [] : Object.keys(value);
    const properties = names.map((name) => `[${stringify(name)},${write(value[name])}]`);
    return list([`"${kind}"`, numbers.get(value), content, list(properties), Object.isFrozen(value)]);
  };
  return `${write(message)}\n`;
}

function decode(line, numbers) {
  const objects = new Map([...numbers].map(([object, number]) => [number, object]));
  const read = (part) => {
    if (typeof part !== 'object' || part === null) return part;
    const [kind, number, parts, properties, isFrozen] = part;
    if (kind === 'number') return Number(number);
    if (kind === 'bigint') return BigInt(number);
    if (kind === 'undefined') return undefined;
    if (kind === 'again') return objects.get(number);
    // Not callable: an array with a `forEach` that does nothing would skip the tests in it.
    if (kind === 'function') return new Instance();
    const object = objects.get(number) ?? make(kind, () => parts.map(read));
    objects.set(number, object);
    numbers.set(object, number);
    fill(object, parts.map(read), properties.map(([name, value]) => [name, read(value)]));
    return isFrozen === true && !types.isTypedArray(object) ? Object.freeze(object) : object;
  };
  return read(parse(line));
}

function fill(object, content, properties) {
  if (types.isTypedArray(object)) return object.set(content);
  if (types.isMap(object) || types.isSet(object)) object.clear();
  if (types.isSet(object)) for (const item of content) object.add(item);
  if (types.isMap(object)) for (let at = 0; at < content.length; at += 2) object.set(content[at], content[at + 1]);
  for (const name of Object.keys(object)) Reflect.deleteProperty(object, name);
  if (Array.isArray(object)) Reflect.set(object, 'length', content[0]);
  for (const [name, value] of properties) {
    Reflect.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
  }
}

// Gives a function that sends a line, if there is one, and waits for the next.
function open(incoming, outgoing) {
  const [reader, writer] = [openSync(incoming, 'r'), openSync(outgoing, 'w')];
  const buffer = Buffer.allocUnsafe(1 << 16);
  return (line) => {
    if (line) writeFileSync(writer, line);
    const pieces = [];
    while (pieces.at(-1)?.at(-1) !== 10) {
      const count = readSync(reader, buffer);
      if (count === 0) reallyExit.call(process, 0);
      pieces.push(Buffer.from(buffer.subarray(0, count)));
    }
    return Buffer.concat(pieces).toString();
  };
}

function endWith(report, text) {
  writeFileSync(report, text);
  reallyExit.call(process, 1);
}

// For the tests: a function that calls the sample's.
exports.proxy = (keepsArguments) => {
  const exchange = open('.answers', '.calls');
  return (...inputs) => {
    const numbers = new Map();
    const line = exchange(encode(inputs, numbers, (type) => endWith('unsent', `a ${type}`)));
    let answer;
    try {
      answer = decode(line, keepsArguments ? new Map() : numbers);
    } catch {
      // Not thrown on, since a test may be waiting for any error.
      endWith('failure', 'the result cannot be read');
    }
    if (answer[1]) throw answer[2];
    return answer[2];
  };
};

// For the sample: answers calls until there are no more. `load` runs its top level and gives the function.
exports.serve = (load) => {
  const exchange = open('.calls', '.answers');
  const candidate = load();
  for (let line = exchange(); ; ) {
    const numbers = new Map();
    const inputs = decode(line, numbers);
    let answer;
    try {
      answer = [inputs, false, candidate(...inputs)];
    } catch (thrown) {
      console.error(thrown);
      answer = [inputs, true, thrown];
    }
    line = exchange(encode(answer, numbers, () => '["function"]'));
  }
};
