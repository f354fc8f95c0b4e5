// Marks comments, strings, numbers and keywords.

const C_KEYWORDS = "break case const continue default do else enum false for goto if return static struct switch true void while";
const CLASS_KEYWORDS = "catch class import new null private protected public this throw try";
const SCRIPT_KEYWORDS = `${C_KEYWORDS} ${CLASS_KEYWORDS} async await export extends finally from function in instanceof let of typeof undefined var yield`;
const C_TYPES = "bool char double float int long short";
const KEYWORDS = {
  python: "and as assert async await break class continue def del elif else except False finally for from global if import in is lambda None nonlocal not or pass raise return True try while with yield",
  java: `${C_KEYWORDS} ${CLASS_KEYWORDS} ${C_TYPES} abstract boolean byte extends final finally implements instanceof interface package record super throws var`,
  javascript: SCRIPT_KEYWORDS,
  typescript: `${SCRIPT_KEYWORDS} as implements interface readonly type`,
  rust: "as async await break const continue crate dyn else enum false fn for if impl in let loop match mod move mut pub ref return self Self static struct trait true type unsafe use where while",
  go: `${C_KEYWORDS} chan defer func go import interface map nil package range select type var`,
  c: `${C_KEYWORDS} ${C_TYPES} define extern include sizeof typedef union unsigned`,
  cpp: `${C_KEYWORDS} ${CLASS_KEYWORDS} ${C_TYPES} auto constexpr define delete include namespace nullptr sizeof template typedef typename unsigned using`,
};
// A hostile line could make the patterns below crawl.
const LONGEST_HIGHLIGHTED = 50000;

function tokenPattern(language) {
  const comment = language === "python" ? /#.*/ : /\/\/.*|\/\*[^]*?(?:\*\/|$)/;
  const longString = language === "python" ? /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)/ : /`[^`]*`/;
  // In Rust, a lone quote starts a lifetime.
  const quoted = language === "rust" ? /'(?:\\.[^'\n]*|[^'\\\n])'/ : /'(?:\\.|[^'\\\n])*'/;
  const string = [longString, /"(?:\\.|[^"\\\n])*"/, quoted].map((part) => part.source).join("|");
  const keyword = KEYWORDS[language].replaceAll(" ", "|");
  return new RegExp(
    `(?<comment>${comment.source})|(?<string>${string})|(?<numeral>\\b\\d[\\w.]*)|(?<keyword>\\b(?:${keyword})\\b)`,
    "g",
  );
}

function splitLines(text) {
  return text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** The nodes of each line of `code`. */
function highlight(code, language) {
  const text = splitLines(code).join("\n");
  const lines = [[]];
  const add = (token, kind) => {
    token.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      lines.at(-1).push(kind ? element("span", { class: kind }, part) : part);
    });
  };
  let done = 0;
  for (const match of text.slice(0, LONGEST_HIGHLIGHTED).matchAll(tokenPattern(language))) {
    add(text.slice(done, match.index));
    add(match[0], Object.keys(match.groups).find((kind) => match.groups[kind] !== undefined));
    done = match.index + match[0].length;
  }
  add(text.slice(done));
  return lines;
}

