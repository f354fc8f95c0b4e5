//! What the comments of a function excuse and admit. They only ever support what its structure shows.

use std::sync::LazyLock;

use assayist_core::provenance::Step;
use assayist_syntax::placeholders::{HEDGES, MADE_UP, NOT_REAL, UNFINISHED};
use regex::Regex;

use super::function::Function;
use crate::comments::pattern;
use crate::form::SCRIPT;
use crate::vocabulary::has_word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Admission {
    /// Words that honest comments use too.
    Hedged,
    /// Something is left to do.
    Unfinished,
    /// The value is made up.
    MadeUp,
    /// The real thing would be different.
    NotReal,
}

fn compiled(source: &str) -> Regex {
    pattern(&format!("(?m-u){source}"))
}

fn admission(line: &str) -> Option<Admission> {
    static PATTERNS: [(Admission, LazyLock<Regex>); 4] = [
        (Admission::NotReal, LazyLock::new(|| compiled(NOT_REAL))),
        (Admission::MadeUp, LazyLock::new(|| compiled(MADE_UP))),
        (Admission::Unfinished, LazyLock::new(|| compiled(UNFINISHED))),
        (Admission::Hedged, LazyLock::new(|| compiled(HEDGES))),
    ];
    let line = line.to_ascii_lowercase();
    let (admission, _) = PATTERNS.iter().find(|(_, pattern)| pattern.is_match(&line))?;
    // "In a real system you might cache this" only suggests more.
    Some(if has_word(&line, "might could may consider") { Admission::Unfinished.min(*admission) } else { *admission })
}

impl<'a> Function<'a> {
    /// Each line of its own comments, with its number. Of those above it, only the block that touches it is about it.
    pub fn comment_lines(&self) -> Vec<(u32, &'a str)> {
        let unit = self.unit;
        let named = || unit.functions[SCRIPT + 2..].iter().filter(|inner| !inner.name.is_empty());
        let own = unit.comments.iter().filter(|comment| !named().any(|inner| inner.span.contains(comment.span)));
        let above = self.preamble().rsplit("\n\n").next().unwrap_or_default();
        let line_above = self.lowered().span.line.saturating_sub(above.matches('\n').count() as u32);
        let texts = own.map(|comment| (comment.span.line, unit.text(comment.span))).chain([(line_above, above)]);
        texts.flat_map(|(first, text)| (first..).zip(text.lines())).collect()
    }

    /// What its comments admit, the strongest first.
    pub fn admissions(&self) -> &[(Admission, Step)] {
        self.admissions.get_or_init(|| {
            let admitted = |(line, text): (u32, &str)| {
                let text = text.trim();
                let note = format!("a comment admits it: `{}`", &text[..text.floor_char_boundary(100)]);
                Some((admission(text)?, Step { file: self.unit.path.clone(), line, note }))
            };
            let mut found: Vec<_> = self.comment_lines().into_iter().filter_map(admitted).collect();
            // Descriptions are full of "until" and "typical", so a hedge counts only in a remark among the code.
            let is_remark = |line| self.unit.comments.iter().any(|one| !one.is_docstring && one.span.line == line);
            found.retain(|(admission, step)| *admission > Admission::Hedged || is_remark(step.line));
            found.sort_by_key(|(admission, _)| std::cmp::Reverse(*admission));
            found
        })
    }

    /// Whether it is marked as a default, a hook or all that a platform allows, or says why it has nothing to do.
    pub fn is_excused(&self) -> bool {
        static EXCUSE: LazyLock<Regex> = LazyLock::new(|| {
            compiled(concat!(
                r"\b(?:overrid\w+|overwritten|sub-?class\w*|virtual|abstractmethod|property$|default impl\w*|by default|no-?op|hook",
                r"|deprecated|(?:not|un) ?(?:supported|applicable|needed)|nothing to|on purpose|intentional\w*)\b"
            ))
        });
        let lowered = self.lowered();
        let header = self.unit.code.get(lowered.span.start..lowered.body.span.start).unwrap_or_default();
        let mut texts = self.comment_lines().into_iter().map(|(_, text)| text).chain(header.lines());
        // `@Override` says that a method is imposed, which does not excuse what a comment admits.
        self.definition.setting.is_for_a_platform
            || texts.any(|text| text.trim() != "@Override" && EXCUSE.is_match(&text.to_ascii_lowercase()))
    }
}
