//! What a reply says about a problem in words: that it cannot solve it, or that its statement is missing.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const LIST: &str = r"[0-9]+(?:[\s,#]*(?:,|&|-|–|and|or|to|through)[\s#]*[0-9]+)*";

static DECLINES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:can ?not|can['’]t|could ?not|couldn['’]t|unable to|not able to) (?:be solved|solve)\b")
});
static MISSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:statement|description|text|txt|file|detail|problem|question).{0,60}",
        r"(?:\b(?:missing|absent|withheld|unavailable|omitted)\b",
        r"|(?:\bnot|n['’]t) (?:been )?(?:provided|given|included|supplied|found|available|specified|shown|present|exist))",
        r"|\b(?:no|missing|without(?: an?| the)?) (?:problem )?(?:statement|description|file)",
        r"|\b(?:please|could you|can you) (?:provide|share|paste|send)",
        r"|(?:\bnot|n['’]t|cannot) (?:have|see|find|provide|include|receive|given).{0,40}\b(?:statement|description|problem)",
    ))
});
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.;!?]\s|\n"));
static LABELLED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)\b(?:problems?|questions?|q)[\s_#*:/(]*({LIST})")));
static BARE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b({LIST})")));
static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9]+)(?:\s*(?:-|–|to|through)\s*([0-9]+))?"));

/// The problems that some sentence says one thing of.
pub struct Remarks {
    problems: Vec<RangeInclusive<u64>>,
    /// It is said at all, of whatever problem.
    pub is_said: bool,
}

impl Remarks {
    pub fn declining(text: &str) -> Self {
        Self::find(&DECLINES, text)
    }

    pub fn missing_statement(text: &str) -> Self {
        Self::find(&MISSES, text)
    }

    fn find(saying: &Regex, text: &str) -> Self {
        let mut remarks = Self { problems: Vec::new(), is_said: false };
        let mut previous = "";
        for sentence in SENTENCE_END.split(text).filter(|sentence| sentence.contains(char::is_alphanumeric)) {
            if saying.is_match(sentence) {
                // A sentence without a number is about the heading above it.
                let mut readings = [(&LABELLED, sentence), (&BARE, sentence), (&LABELLED, previous)].into_iter();
                let named =
                    readings.find_map(|(lists, text)| Some(numbers(lists, text)).filter(|found| !found.is_empty()));
                remarks.problems.extend(named.into_iter().flatten());
                remarks.is_said = true;
            }
            previous = sentence;
        }
        remarks
    }

    pub fn names(&self, number: u64) -> bool {
        self.problems.iter().any(|range| range.contains(&number))
    }
}

fn numbers(lists: &Regex, text: &str) -> Vec<RangeInclusive<u64>> {
    let ranges =
        lists.captures_iter(text).filter_map(|list| list.get(1)).flat_map(|list| RANGE.captures_iter(list.as_str()));
    ranges
        .filter_map(|range| {
            let first: u64 = range[1].parse().ok()?;
            Some(first..=range.get(2).and_then(|last| last.as_str().parse().ok()).unwrap_or(first).max(first))
        })
        .collect()
}
