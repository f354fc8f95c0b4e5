//! Sets the parts of a file that do not parse aside, so that one bad method hides no other.

use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_syntax::{mask_literals, open_braces, parse};
use regex::Regex;

use super::pattern;

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:(?:def|class|async|fn|pub|func|function|export|public|private|protected|static) |[A-Za-z].*\)\s*\{\s*$)",
    )
});
static CONTINUATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[)\]{}]|(?:else|elif|except|finally)\b)"));

pub(super) struct Mended {
    /// The code with its broken parts blanked, and the braces that it leaves open closed. Offsets and lines stay.
    pub code: String,
    pub broken: Vec<Range<usize>>,
}

fn parses(language: Language, code: &str) -> bool {
    parse(language, code).is_some_and(|tree| !tree.root_node().has_error())
}

pub(super) fn mend(language: Language, code: &str, any_entry: &Regex) -> Mended {
    if parses(language, code) {
        return Mended { code: code.to_owned(), broken: Vec::new() };
    }
    let masked = mask_literals(language, code);
    let is_java = language == Language::Java;
    let first_method = masked.lines().find(|line| any_entry.is_match(line) && DEFINITION.is_match(line));
    let level = first_method.filter(|_| is_java).map_or(0, indentation);
    let mut broken = parts(&masked, level);
    broken.retain(|part| match &code[part.clone()] {
        member if is_java => !parses(language, &format!("class Part {{\n{member}\n}}")),
        part => !parses(language, part),
    });
    let mut mended = blank(code, &broken);
    if is_java {
        mended += &"\n}".repeat(open_braces(language, &mended));
    }
    if parses(language, &mended) && !(is_java && level == 0) {
        return Mended { code: mended, broken };
    }
    let broken = Vec::from_iter(Some(0..code.len()));
    Mended { code: blank(code, &broken), broken }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The definitions and statements that start at the indentation `level`. Braces cannot be trusted in broken code.
fn parts(masked: &str, level: usize) -> Vec<Range<usize>> {
    let mut parts: Vec<Range<usize>> = Vec::new();
    let (mut end, mut open_brackets, mut is_inside, mut is_annotation) = (0, 0, false, false);
    for line in masked.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if line.trim().is_empty() {
            continue;
        }
        let depth = indentation(line);
        let is_unfinished = is_annotation || (open_brackets > 0 && !DEFINITION.is_match(line));
        let continues = depth > level || is_unfinished || CONTINUATION.is_match(line);
        match parts.last_mut() {
            _ if depth < level => is_inside = false,
            Some(part) if is_inside && continues => part.end = end,
            _ => {
                parts.push(start..end);
                (is_inside, open_brackets) = (true, 0);
            }
        }
        open_brackets +=
            line.matches(['(', '[', '{']).count() as isize - line.matches([')', ']', '}']).count() as isize;
        is_annotation =
            depth == level && ["@", "#[", "template"].iter().any(|mark| line.trim_start().starts_with(mark));
    }
    // A string that ends a part is masked, so each part takes in the blank lines that follow it.
    let ends: Vec<usize> = parts.iter().skip(1).map(|part| part.start).chain([masked.len()]).collect();
    for (part, limit) in parts.iter_mut().zip(ends) {
        let following = masked[part.end..limit].split_inclusive('\n').take_while(|line| line.trim().is_empty());
        part.end += following.map(str::len).sum::<usize>();
    }
    parts
}

fn blank(code: &str, ranges: &[Range<usize>]) -> String {
    let mut blanked = code.to_owned();
    for range in ranges {
        let spaces: String = code[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        blanked.replace_range(range.clone(), &spaces);
    }
    blanked
}
