//! A statement, read into lines and words that rules may change.

use std::ops::Range;

use crate::Region;
use crate::identifiers::{self, Header};
use crate::regions::{self, Line, LineRole};

/// A pattern that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A task's statement with its regions.
pub struct Prompt<'a> {
    pub(crate) text: &'a str,
    pub(crate) entry_point: Option<&'a str>,
    /// Whether the statement is source code, with the task in its last docstring or comment.
    pub(crate) is_code: bool,
    /// The lines of that docstring or comment, or else all lines.
    pub(crate) lines: Vec<Line>,
    pub(crate) header: Option<Header>,
}

impl<'a> Prompt<'a> {
    /// Without an `entry_point`, the last function that `text` declares is taken for it.
    pub fn new(text: &'a str, entry_point: Option<&'a str>) -> Self {
        let entry_point = entry_point.or_else(|| identifiers::declared(text).last());
        let (is_code, lines) = regions::read(text, entry_point);
        Self { text, entry_point, is_code, lines, header: entry_point.and_then(|name| Header::find(text, name)) }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn entry_point(&self) -> Option<&'a str> {
        self.entry_point
    }

    /// The region of the byte at `offset`. The white space before a line's text belongs to that line.
    pub fn region_at(&self, offset: usize) -> Region {
        match self.lines.get(self.lines.partition_point(|line| line.span.end <= offset)) {
            _ if self.is_code && !self.body().contains(&offset) => Region::Signature,
            line => line.or(self.lines.last()).map_or(Region::Signature, |line| line.region),
        }
    }

    /// From the first line's text to the last one's.
    pub(crate) fn body(&self) -> Range<usize> {
        self.lines.first().zip(self.lines.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }

    pub(crate) fn of(&self, span: &Range<usize>) -> &'a str {
        &self.text[span.clone()]
    }

    pub(crate) fn line_at(&self, offset: usize) -> Option<&Line> {
        let line = self.lines.get(self.lines.partition_point(|line| line.span.end <= offset));
        line.filter(|line| line.span.contains(&offset))
    }

    pub(crate) fn prose_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.is_prose())
    }

    /// Quotations, code and formulas, which mean exactly what they spell.
    pub(crate) fn literals(&self) -> Vec<Range<usize>> {
        let literal = pattern!(
            r#""[^"\n]*"|\B"\w[^"\n]*\n[^"\n]*"\B|\B'[^'\n]*'\B|`[^`'\n]*[`']|\$[^$\n]*\$|\\[a-zA-Z]+(\{[^}\n]*\})?"#
        );
        let body = self.body();
        literal.find_iter(self.of(&body)).map(|found| body.start + found.start()..body.start + found.end()).collect()
    }

    /// The plain English words of the prose: no literals, parts of expressions or names of parameters.
    pub(crate) fn words(&self) -> Vec<Range<usize>> {
        let (literals, parameters) = (self.literals(), self.parameter_names());
        let mut words = Vec::new();
        for line in self.prose_lines() {
            for found in pattern!(r"\w+(?:['’.\-]\w+)*[(\[]?").find_iter(self.of(&line.span)) {
                let span = line.span.start + found.start()..line.span.start + found.end();
                let is_plain = found.as_str().chars().all(|c| c.is_ascii_alphabetic() || c == '-');
                let is_name = found.as_str() != "a" && parameters.contains(&found.as_str());
                let is_in_expression = self.text[..span.start].ends_with(['.', '@', '[', '{', '^']);
                if is_plain && !is_name && !is_in_expression && !overlaps_any(&literals, &span) {
                    words.push(span);
                }
            }
        }
        words
    }

    pub(crate) fn parameter_names(&self) -> Vec<&'a str> {
        self.header.iter().flat_map(|header| &header.parameters).map(|parameter| self.of(&parameter.name)).collect()
    }

    /// What to delete so that the lines at `positions` are gone, and the quotes or comment marks around them stay.
    pub(crate) fn extent(&self, positions: Range<usize>) -> Range<usize> {
        let (first, last) = (&self.lines[positions.start], &self.lines[positions.end - 1]);
        match (positions.start.checked_sub(1), self.lines.get(positions.end)) {
            (Some(previous), _) => self.lines[previous].span.end..last.span.end,
            (None, Some(next)) => first.span.start..next.span.start,
            (None, None) => first.span.start..last.span.end,
        }
    }

    /// The position of the first of the blank lines that stand straight before the line at `position`.
    pub(crate) fn with_blanks_before(&self, position: usize) -> usize {
        self.lines[..position]
            .iter()
            .rposition(|line| line.role != LineRole::Blank)
            .map_or(position, |filled| filled + 1)
    }

    /// A line break with the indentation and comment mark that would continue `line`.
    pub(crate) fn continuation(&self, line: &Line) -> String {
        let start = self.text[..line.span.start].rfind('\n').map_or(0, |at| at + 1);
        let margin = pattern!(r"^[ \t]*(?://+ ?|# ?|\* )?").find(&self.text[start..line.span.start]);
        format!("\n{}", margin.map_or("", |margin| margin.as_str()))
    }
}

pub(crate) fn overlaps(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

pub(crate) fn overlaps_any(spans: &[Range<usize>], span: &Range<usize>) -> bool {
    spans.iter().any(|other| overlaps(other, span))
}
