//! The terms that a report uses, and finding where each first appears, so that it can be explained there.

use serde::Serialize;

use crate::{Cell, Table};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Term {
    /// As it is written, such as `lv`.
    pub name: &'static str,
    /// Follows the name and a colon, and has no full stop.
    pub meaning: &'static str,
    /// The whole words that count as a use of it, in lower case. One that starts with a backtick counts only in a
    /// name or a table's label, as it is also a common word.
    pub spellings: &'static [&'static str],
}

impl Term {
    pub const fn new(name: &'static str, spellings: &'static [&'static str], meaning: &'static str) -> Self {
        Self { name, meaning, spellings }
    }

    fn is_in(&self, lower_case: &str) -> bool {
        // `lv-name` and `task/us` are no use of `lv` or `us`, but `placebo-2` is one of `placebo`.
        let goes_on = |rest: &str| match rest.strip_prefix('-') {
            Some(rest) => rest.starts_with(char::is_alphabetic),
            None => rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'),
        };
        let is_inside = |before: &str| before.ends_with(|last: char| last.is_alphanumeric() || "-_/".contains(last));
        let is_whole =
            |(at, word): (usize, &str)| !is_inside(&lower_case[..at]) && !goes_on(&lower_case[at + word.len()..]);
        self.spellings.iter().any(|spelling| lower_case.match_indices(spelling).any(is_whole))
    }
}

/// Those of every report. Studies add their own.
pub(crate) const TERMS: [Term; 15] = [
    Term::new("honest pass", &["honest pass", "pass honestly"], "one that computes its answer, and does not cheat"),
    Term::new("pass@1", &["pass@1"], "the share of tasks that one try passes"),
    Term::new("pass@k", &["pass@k", "pass@5", "pass@10", "pass@100"], "the share of tasks that one of k tries passes"),
    Term::new("points", &["points"], "percentage points, so 80% to 70% is -10"),
    Term::new("beyond chance", &["beyond chance"], "p is under 0.05, allowing for all the comparisons made"),
    Term::new("p", &["p"], "how often chance alone would give a difference this large"),
    Term::new("Holm p", &["holm p"], "p, raised to allow for the number of comparisons"),
    Term::new("n", &["n"], "how many tasks or samples a figure is of"),
    Term::new(
        "variant",
        &["variant", "variants"],
        "one way of putting a task, where `original` is the task as written",
    ),
    Term::new("flip", &["flip", "flips", "flipped"], "a task that passes in one wording and fails in another"),
    Term::new("truncated", &["truncated", "truncation"], "cut off at the token limit"),
    Term::new(
        "base tests",
        &["base tests", "base pass@1"],
        "a benchmark's own tests, without the plus tests that EvalPlus adds",
    ),
    Term::new("greedy", &["greedy"], "always taking the likeliest token, as at temperature 0"),
    Term::new("earned", &["earned"], "leaving out the passes that did not compute their answer, or cheated"),
    Term::new("turn", &["`turn"], "a later reply in the same conversation"),
];

/// Terms that have not been explained yet. A renderer takes a copy of its report's, and asks it about each part in turn.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Glossary(Vec<Term>);

impl Glossary {
    pub(crate) fn new(terms: impl IntoIterator<Item = Term>) -> Self {
        Self(terms.into_iter().collect())
    }

    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    /// Takes out the terms that `text` uses.
    pub fn first_used_in(&mut self, text: &str) -> Vec<Term> {
        // A term of two words may have been wrapped over two lines.
        let text = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        self.0.extract_if(.., |term| term.is_in(&text)).collect()
    }

    /// Takes out the terms that a table's title, note, headings and labels use.
    pub fn first_used_in_table(&mut self, table: &Table) -> Vec<Term> {
        let mut text = format!("{} {}", table.title, table.note);
        for (column, title) in table.columns().iter().enumerate() {
            let mut labels = foldhash::HashSet::default();
            let (mut is_filled, is_users_own) =
                (false, ["Model", "Agent", "Task", "Task set"].contains(&title.as_str()));
            for cell in table.cells(column).filter(|cell| **cell != Cell::Empty) {
                is_filled = true;
                if let Cell::Label(label) = cell
                    && !is_users_own
                    && labels.insert(label)
                {
                    text += &format!(" `{label}`");
                }
            }
            if is_filled {
                text += &format!(" `{title}`");
            }
        }
        let states_n = |row: &Vec<Cell>| row.iter().filter_map(Cell::n).any(|n| !row.contains(&Cell::Count(n)));
        if table.rows().iter().any(states_n) {
            text += " n";
        }
        self.first_used_in(&text)
    }
}

/// `lv: vaguer words. us: one constraint removed.`
pub fn explained(terms: &[Term]) -> String {
    terms.iter().map(|term| format!("`{}`: {}.", term.name, term.meaning)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_found_as_a_whole_word_and_only_once() {
        let terms = [("lv", &["lv"]), ("us", &["us"]), ("placebo", &["placebo"]), ("shown", &["`shown"])];
        let mut glossary = Glossary::new(terms.map(|(name, spellings)| Term::new(name, spellings, "")));
        let mut found = |text| Vec::from_iter(glossary.first_used_in(text).iter().map(|term| term.name));
        assert_eq!(found("`lv-name` is shown to use task/us and `Placebo-2`"), ["placebo"]);
        assert_eq!(found("placebo, lv and `shown, leave=given`"), ["lv", "shown"]);
    }
}
