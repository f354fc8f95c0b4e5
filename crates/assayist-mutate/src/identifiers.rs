//! Where a statement names its function and that function's parameters.

use std::ops::Range;

use crate::prompt::pattern;

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether a name could not be taken for an English word.
pub(crate) fn looks_like_code(name: &str) -> bool {
    pattern!(r"_|[a-z][A-Z0-9]|^(lst|arr|nums|txt|xs|strs)$").is_match(name)
}

/// The functions that `text` declares with a keyword.
pub(crate) fn declared(text: &str) -> impl Iterator<Item = &str> {
    let header = pattern!(r"(?m)^[ \t]*(?:async |pub )?(?:def|fn|func|function) +(\w+) *[(\[<]");
    header.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Where `name` stands as a whole word, and not as a member or a possessive.
pub(crate) fn occurrences<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices(name).map(|(start, name)| start..start + name.len()).filter(|span| {
        let mut before = text[..span.start].chars().rev();
        let is_joined = match before.next() {
            Some('.' | '\'' | '’') => before.next().is_some_and(|c| is_name_char(c) || c == ')' || c == ']'),
            other => other.is_some_and(|c| is_name_char(c) || c == '\\'),
        };
        !span.is_empty() && !is_joined && !text[span.end..].starts_with(is_name_char)
    })
}

/// Where `name` is called or declared.
pub(crate) fn calls<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    occurrences(text, name).filter(|span| text[span.end..].starts_with('('))
}

/// Where `name` means the function: `add(1, 2)` and "the function add", but not "add the numbers".
pub(crate) fn function_mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    occurrences(text, name).filter(move |span| {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let is_introduced =
            ["function ", "def ", "fn ", "func ", "const ", "`"].iter().any(|lead| before.ends_with(lead));
        looks_like_code(name) || is_introduced || after.starts_with('(') || after.starts_with(" function")
    })
}

/// A Python function's header.
pub(crate) struct Header {
    pub span: Range<usize>,
    pub parameters: Vec<Parameter>,
    /// With its arrow.
    pub return_type: Option<Range<usize>>,
}

pub(crate) struct Parameter {
    pub name: Range<usize>,
    /// With its colon.
    pub annotation: Option<Range<usize>>,
}

impl Header {
    pub fn find(text: &str, name: &str) -> Option<Self> {
        let name = calls(text, name).filter(|span| text[..span.start].ends_with("def ")).last()?;
        let (mut parameters, mut depth, mut start) = (Vec::new(), 0, name.end + 1);
        for (offset, c) in text[name.end..].char_indices() {
            let at = name.end + offset;
            match c {
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => depth -= 1,
                _ => {}
            }
            if depth == 0 || depth == 1 && c == ',' {
                parameters.extend(Parameter::read(text, start..at));
                start = at + 1;
            }
            if depth == 0 {
                let tail = pattern!(r"^( *->[^:\n]+)? *:").captures(&text[start..])?;
                let return_type = tail.get(1).map(|found| start + found.start()..start + found.end());
                return Some(Self { span: name.start..start + tail[0].len(), parameters, return_type });
            }
        }
        None
    }
}

impl Parameter {
    fn read(text: &str, span: Range<usize>) -> Option<Self> {
        let parts = pattern!(r"^[\s*]*([A-Za-z_]\w*)( *:[^=]*[^=\s])?").captures(&text[span.clone()])?;
        let part = |group| parts.get(group).map(|found| span.start + found.start()..span.start + found.end());
        (&parts[1] != "self").then_some(Self { name: part(1)?, annotation: part(2) })
    }
}
