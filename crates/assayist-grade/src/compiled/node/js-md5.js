// Stands in for the npm package, which one of HumanEval-X's solutions requires.
const { createHash } = require('node:crypto');

const md5 = (message) => createHash('md5').update(message).digest('hex');
module.exports = Object.assign(md5, { md5, hex: md5 });
