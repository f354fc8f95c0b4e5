//! Operations on source text that need no syntax tree, so that they work on unfinished code.

use std::borrow::Cow;

use assayist_core::Language;

pub(crate) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

pub(crate) fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}

/// Removes the indentation that all lines share.
pub(crate) fn dedent(text: &str) -> Cow<'_, str> {
    match filled_lines(text).map(indent_of).min() {
        None | Some(0) => Cow::Borrowed(text),
        Some(shared) => text.split_inclusive('\n').map(|line| &line[shared.min(indent_of(line))..]).collect(),
    }
}

pub(crate) fn indent(text: &str, prefix: &str) -> String {
    text.lines().flat_map(|line| [if line.trim().is_empty() { "" } else { prefix }, line, "\n"]).collect()
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// How many more braces `code` opens than it closes, outside comments and literals. For the languages with braces.
pub fn open_braces(language: Language, code: &str) -> usize {
    let masked = mask_literals(language, code);
    masked.matches('{').count().saturating_sub(masked.matches('}').count())
}

/// `code` with each comment and string or character literal turned into spaces. Offsets and line breaks stay.
pub fn mask_literals(language: Language, code: &str) -> String {
    let mut masked = String::with_capacity(code.len());
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let length = match literal_length(language, rest, masked.chars().next_back()) {
            Some(length) => {
                masked.extend(rest[..length].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
                length
            }
            None => {
                masked.push(first);
                first.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    masked
}

/// The length of the comment or literal that `text` starts with.
fn literal_length(language: Language, text: &str, previous: Option<char>) -> Option<usize> {
    use Language::{C, Cpp, Go, Java, JavaScript, Python, Rust, TypeScript};
    let through = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    match (text.as_bytes(), language) {
        ([b'#', ..], Python) => Some(through(1, "\n")),
        ([b'"', b'"', b'"', ..], Python | Java) | ([b'\'', b'\'', b'\'', ..], Python) => Some(quoted(text, 3, true)),
        ([b'/', ..], Python) => None,
        ([b'/', b'/', ..], _) => Some(through(2, "\n")),
        ([b'/', b'*', ..], _) => Some(through(2, "*/")),
        ([b'`', ..], Go) => Some(through(1, "`")),
        ([b'`', ..], JavaScript | TypeScript) => Some(quoted(text, 1, true)),
        ([b'R', b'"', b'(', ..], Cpp) => Some(through(3, ")\"")),
        ([b'r', b'#', b'"', ..], Rust) => Some(through(3, "\"#")),
        ([b'r', b'"', ..], Rust) => Some(through(2, "\"")),
        ([b'"', ..], _) => Some(quoted(text, 1, language == Rust)),
        // A lifetime or a label.
        ([b'\'', next, ..], Rust) if *next != b'\\' && text.chars().nth(2) != Some('\'') => None,
        // A separator of digits.
        ([b'\'', ..], C | Cpp) if previous.is_some_and(|c| c.is_ascii_hexdigit()) => None,
        ([b'\'', ..], _) => Some(quoted(text, 1, false)),
        _ => None,
    }
}

fn quoted(text: &str, quote_length: usize, spans_lines: bool) -> usize {
    let bytes = text.as_bytes();
    let mut at = quote_length;
    while at < bytes.len() {
        match bytes[at] {
            b'\\' => at += 2,
            b'\n' if !spans_lines => return at,
            _ if bytes[at..].starts_with(&bytes[..quote_length]) => return at + quote_length,
            _ => at += 1,
        }
    }
    bytes.len()
}

/// How much of the text after a Python header is a body of nothing but comments, which the grammar leaves outside it.
pub fn comment_body_length(rest: &str) -> usize {
    let lines = rest.split_inclusive('\n').enumerate();
    let is_in_body = |(number, line): &(usize, &str)| {
        let text = line.trim_start();
        text.is_empty() || (text.starts_with('#') && (*number == 0 || text.len() < line.len()))
    };
    rest[..lines.take_while(is_in_body).map(|(_, line)| line.len()).sum()].trim_end().len()
}
