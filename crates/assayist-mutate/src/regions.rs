//! Which part of the specification each line of a statement belongs to.

use std::ops::Range;

use assayist_core::mutation::Region;

use crate::identifiers;
use crate::prompt::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineRole {
    Blank,
    Heading,
    Words,
    /// Code, a formula, a table or an example's values.
    Data,
}

#[derive(Debug, Clone)]
pub(crate) struct Line {
    /// Its text, without indentation, quotes or comment marks.
    pub span: Range<usize>,
    pub region: Region,
    pub role: LineRole,
}

impl Line {
    /// Whether it specifies the task in words. The explanation of an example does not.
    pub fn is_prose(&self) -> bool {
        self.role == LineRole::Words && self.region != Region::Examples
    }
}

/// Whether `text` is source code with a docstring or comment, and the lines that state the task.
pub(crate) fn read(text: &str, entry_point: Option<&str>) -> (bool, Vec<Line>) {
    let starts_as_code = pattern!(
        r#"^\s*((async )?def \w+|class \w+|import [\w("{]|from \S+ import |package \w|use \w+::|using namespace|#include|//|/\*|r?"""|'''|(pub )?fn \w|func \w|function \w+\(|const \w+ =|@\w|\w+ = )"#
    );
    let is_code = starts_as_code.is_match(text);
    let spans = if is_code { documentation(text) } else { lines_of(text, 0..text.len(), false) };
    let mut reader = Reader {
        is_code,
        entry_point,
        region: Region::Description,
        passage: None,
        is_fenced: false,
        has_had_examples: false,
    };
    let lines = spans.into_iter().map(|span| {
        let (region, role) = reader.next(&text[span.clone()]);
        Line { span, region, role }
    });
    (is_code, lines.collect())
}

/// The lines of the last docstring, or else of the last comment. Earlier ones belong to helpers.
fn documentation(text: &str) -> Vec<Range<usize>> {
    let docstring = pattern!(r#"(?s)"""(.*?)"""|'''(.*?)'''"#).captures_iter(text).last();
    let comment = || pattern!(r"(?s:/\*+(.*?)\*/)|(?m)((?:^[ \t]*(?://|# |#$).*\n?)+)").captures_iter(text).last();
    let is_comment = docstring.is_none() || !text.contains("def ") && !text.trim_start().starts_with(['"', '\'']);
    let block = if is_comment { comment() } else { docstring };
    let Some(block) = block.and_then(|block| block.get(1).or(block.get(2))) else { return Vec::new() };
    // In a block comment, a star is a margin only if every line has one. Otherwise it is a bullet.
    let mut inner = block.as_str().lines().skip(1).map(str::trim).filter(|line| !line.is_empty());
    let has_marks = is_comment && inner.all(|line| line.starts_with(['*', '/', '#']));
    let mut lines = lines_of(text, block.range(), has_marks);
    while lines.pop_if(|line| line.start == line.end).is_some() {}
    lines.into_iter().skip_while(|line| line.start == line.end).collect()
}

fn lines_of(text: &str, block: Range<usize>, has_marks: bool) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), block.start);
    for whole in text[block].split_inclusive('\n') {
        let mut content = whole.trim_start();
        if has_marks {
            content = pattern!(r"^(/+|#|\*)").find(content).map_or(content, |mark| content[mark.end()..].trim_start());
        }
        let from = start + (whole.len() - content.len()).min(whole.trim_end().len());
        let to = from + content.trim_end().len();
        // Codeforces statements run straight on into their first sample.
        match content.trim_end().strip_suffix("Sample Input 1:").filter(|before| !before.is_empty()) {
            Some(before) => lines.extend([from..from + before.len(), from + before.len()..to]),
            None => lines.push(from..to),
        }
        start += whole.len();
    }
    lines
}

/// A few lines that interrupt a region, and end at a blank line at the latest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Passage {
    Doctest,
    Explanation,
    /// `Note: ...`, up to the end of its sentence.
    Note,
    /// Lines such as `f(0) = 1` that define the function rather than illustrate it.
    Definition,
}

struct Reader<'a> {
    is_code: bool,
    entry_point: Option<&'a str>,
    region: Region,
    passage: Option<Passage>,
    is_fenced: bool,
    has_had_examples: bool,
}

impl Reader<'_> {
    fn next(&mut self, line: &str) -> (Region, LineRole) {
        if line.starts_with("```") || self.is_fenced {
            self.is_fenced ^= line.starts_with("```");
            return (self.region, if line.is_empty() { LineRole::Blank } else { LineRole::Data });
        }
        if line.is_empty() {
            self.passage = None;
            return (self.region, LineRole::Blank);
        }
        if let Some(region) = self.heading(line) {
            (self.region, self.passage) = (region, None);
            self.has_had_examples |= region == Region::Examples;
            return (region, LineRole::Heading);
        }
        if !self.is_code && identifiers::declared(line).next().is_some() {
            return (Region::Signature, LineRole::Data);
        }
        if line.starts_with(">>>") {
            self.passage = Some(Passage::Doctest);
            return (Region::Examples, LineRole::Data);
        }
        let is_sample_value = self.is_code && self.has_had_examples && pattern!(r"^(\w+ = \[|-> )").is_match(line);
        if self.is_call(line) || is_sample_value {
            if self.passage == Some(Passage::Definition) {
                return (self.region, LineRole::Data);
            }
            self.passage = None;
            if self.is_code {
                self.region = Region::Examples;
            }
            return (Region::Examples, LineRole::Data);
        }
        self.words_or_data(line)
    }

    fn words_or_data(&mut self, line: &str) -> (Region, LineRole) {
        let unquoted = pattern!(r#""[^"]*"|\B'[^']*'\B"#).replace_all(line, "''");
        let is_sentence = pattern!(r"^[A-Z][a-z]*,?( [a-zA-Z\-]+,?){3}").is_match(&unquoted);
        let is_note = pattern!(r"(?i)^(note|constraints?) ?: ?\S").is_match(line);
        if is_note && (self.is_code || self.region == Region::Description) || self.passage == Some(Passage::Note) {
            self.passage = (!line.ends_with('.')).then_some(Passage::Note);
            return (Region::Constraints, LineRole::Words);
        }
        if self.passage == Some(Passage::Doctest) && !is_sentence {
            return (Region::Examples, LineRole::Data);
        }
        if self.region == Region::Examples {
            if pattern!(r"^(Explanation|For |Input|Output|Because|Since)").is_match(line) {
                self.passage = Some(Passage::Explanation);
            }
            // A docstring's description may go on after its examples.
            if !(self.is_code && is_sentence) || self.passage == Some(Passage::Explanation) {
                let has_words = pattern!(r"[a-z]{2,},? [a-z]+,? [a-z]{2,}|^Explanation").is_match(&unquoted);
                return (Region::Examples, if has_words { LineRole::Words } else { LineRole::Data });
            }
            self.region = Region::Description;
        }
        let defines = pattern!(r"(?i)\bdefin.*:$").is_match(line);
        self.passage = defines.then_some(Passage::Definition);
        (
            self.region,
            if pattern!(r"(^|[^\\\w])[A-Za-z][a-z]{2,}\b").is_match(line) { LineRole::Words } else { LineRole::Data },
        )
    }

    fn heading(&self, line: &str) -> Option<Region> {
        let in_examples = self.region == Region::Examples;
        let title = line.trim_matches(['#', '*', ':', ' ']).trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
        if line.starts_with("* ") || title.len() > 40 {
            return None;
        }
        match title.to_lowercase().as_str() {
            "example" | "examples" | "for example" | "for examples" | "sample input" | "sample output"
            | "example input" | "example output" | "your code should pass this test"
                // In prose, "For example:" leads into an illustration that the description goes on from.
                if self.is_code || !title.to_lowercase().starts_with("for ") => Some(Region::Examples),
            "constraints" | "constraint" | "constrain" => Some(Region::Constraints),
            "note" | "notes" if self.is_code => Some(Region::Constraints),
            "input and output" | "input format" | "output format" | "variables" | "args" | "returns" => {
                Some(Region::IoFormat)
            }
            "input" | "output" if !in_examples => Some(Region::IoFormat),
            "starter code" => Some(Region::Signature),
            _ => None,
        }
    }

    /// Whether the line shows a call of the function, and is not a sentence that mentions one.
    fn is_call(&self, line: &str) -> bool {
        let first = self.entry_point.and_then(|name| identifiers::calls(line, name).next());
        let lead = pattern!(r"(?i)^([*\-] *|for |e\.g\. |(for )?example: *|assert )?([\w.]+\()*$");
        first.is_some_and(|call| lead.is_match(&line[..call.start]))
    }
}
