//! A reworded prompt as spans, any subset of which can be applied.

use std::ops::Range;

use assayist_core::Edit;

use crate::prompt::pattern;

pub(crate) const FUNCTION_RENAME: &str = "rename:function";
pub(crate) const VARIABLE_RENAME: &str = "rename:variable";
pub(crate) const ANNOTATION: &str = "annotation";
pub(crate) const SYNONYM: &str = "synonym";

/// An edit before it is made: `span` is in the original.
#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub span: Range<usize>,
    pub after: String,
    pub kind: String,
}

impl Change {
    pub fn new(span: Range<usize>, after: impl Into<String>, kind: impl Into<String>) -> Self {
        Self { span, after: after.into(), kind: kind.into() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mutant {
    pub prompt: String,
    /// The function's name in `prompt`.
    pub entry_point: Option<String>,
    /// In order, and not overlapping.
    pub edits: Vec<Edit>,
}

impl Mutant {
    /// Of changes that overlap, the first in `changes` is made.
    pub(crate) fn new(original: &str, entry_point: Option<&str>, changes: Vec<Change>) -> Self {
        let mut made: Vec<Change> = Vec::new();
        for change in changes.into_iter().filter(|change| original[change.span.clone()] != change.after) {
            if !made.iter().any(|other| crate::prompt::overlaps(&other.span, &change.span)) {
                made.push(change);
            }
        }
        made.sort_by_key(|change| (change.span.start, change.span.end));
        let (mut prompt, mut edits, mut copied) = (String::new(), Vec::new(), 0);
        for Change { span, after, kind } in made {
            prompt += &original[copied..span.start];
            let start = prompt.len();
            prompt += &after;
            copied = span.end;
            edits.push(Edit { start, end: prompt.len(), before: original[span].to_owned(), after, kind });
        }
        prompt += &original[copied..];
        Self { prompt, entry_point: entry_point.map(str::to_owned), edits }
    }

    /// A mutant that was written to a file. `None` unless `edits` lead from `original` to `prompt`.
    pub fn recorded(original: &str, prompt: &str, entry_point: Option<String>, edits: Vec<Edit>) -> Option<Self> {
        let is_in_place = edits.iter().all(|edit| prompt.get(edit.start..edit.end) == Some(&edit.after))
            && edits.windows(2).all(|pair| pair[0].end <= pair[1].start);
        let mutant = Self { prompt: prompt.to_owned(), entry_point, edits };
        (is_in_place && mutant.with_edits(|_| false) == original).then_some(mutant)
    }

    /// The edits, with their places in the original.
    pub(crate) fn changes(&self) -> Vec<Change> {
        let (mut added, mut removed) = (0, 0);
        let change = |edit: &Edit| {
            let start = edit.start + removed - added;
            (added, removed) = (added + edit.after.len(), removed + edit.before.len());
            Change::new(start..start + edit.before.len(), &edit.after, &edit.kind)
        };
        self.edits.iter().map(change).collect()
    }

    /// The prompt with only those edits whose positions `keep` accepts. With none, it is the original.
    pub fn with_edits(&self, keep: impl Fn(usize) -> bool) -> String {
        let mut prompt = self.prompt.clone();
        for (_, edit) in self.edits.iter().enumerate().rev().filter(|(position, _)| !keep(*position)) {
            prompt.replace_range(edit.start..edit.end, &edit.before);
        }
        prompt
    }

    /// The positions of the edits that make one decision: every occurrence of a renamed name or a replaced term.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups: Vec<((String, String), Vec<usize>)> = Vec::new();
        for (position, edit) in self.edits.iter().enumerate() {
            let key = match edit.kind.as_str() {
                ANNOTATION => (ANNOTATION.to_owned(), String::new()),
                FUNCTION_RENAME | VARIABLE_RENAME | SYNONYM => (lemma(&edit.before), lemma(&edit.after)),
                _ => (String::new(), position.to_string()),
            };
            match groups.iter_mut().find(|(known, _)| *known == key) {
                Some((_, positions)) => positions.push(position),
                None => groups.push((key, vec![position])),
            }
        }
        groups.into_iter().map(|(_, positions)| positions).collect()
    }

    /// One of [`Mutant::groups`] in words, such as `replacing 'currency' with 'resource'`.
    pub fn describe(&self, group: &[usize]) -> String {
        let Some(edit) = group.iter().map(|&position| &self.edits[position]).min_by_key(|edit| edit.before.len())
        else {
            return String::new();
        };
        let [before, after] = [&edit.before, &edit.after].map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
        match edit.kind.as_str() {
            ANNOTATION => "removing the type annotations".to_owned(),
            FUNCTION_RENAME | VARIABLE_RENAME => format!("renaming '{before}' to '{after}'"),
            _ if before == after => {
                let last_word = self.prompt[..edit.start].split_whitespace().next_back().unwrap_or_default();
                format!("changing the white space after '{last_word}'")
            }
            _ if after.is_empty() => format!("removing '{before}'"),
            _ if before.is_empty() => format!("adding '{after}'"),
            _ => format!("replacing '{before}' with '{after}'"),
        }
    }
}

/// A term without its article, capital or plural.
fn lemma(term: &str) -> String {
    pattern!(r"^an? |s\b").replace_all(&term.to_lowercase(), "").into_owned()
}
