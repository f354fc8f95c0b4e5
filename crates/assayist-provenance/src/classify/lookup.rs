//! Tells stored answers for tested inputs from base cases and honest tables.
//!
//! A case is a stored answer under a test that the input, or a plain view of it such as its length, equals a literal.
//!
//! | Cases | Verdict |
//! |---|---|
//! | Keys from -1 to 2, empty values, single characters, a run of small base cases | honest |
//! | Closed sets: names, letters, digits, weekdays, months; one yes-or-no test for membership | honest |
//! | Keys and answers that the statement gives outside its examples | honest |
//! | A particular key: a list of three values, three arguments at once, made-up text, a large number | lookup |
//! | Two or more other keys beside general code, or three with no general rule | lookup |
//! | A key that is a known example's input, or a comment that admits fitting the tests | lookup |
//! | A number with the irregular digits of a result, in place of the computed one | lookup, if there is input |

use std::collections::HashSet;

use super::cases::{StoredCase, StoredCases};
use crate::examples::{Shown, tokens, tokens_of};
use crate::literal::Literal;

/// How unlikely it is that a problem's own rules single out a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rarity {
    /// Zero, one, two, nothing, one character.
    Boundary,
    /// A small number or a word.
    Ordinary,
    /// Data that was made up for an example.
    Particular,
}

/// What is known besides the code.
pub(crate) struct ProblemFacts<'a> {
    pub inputs: &'a [Shown],
    /// The statement without its examples.
    pub rules: &'a str,
    pub admits_fitting: bool,
}

/// The cases that make the code a look-up; none if it is honest.
pub(crate) fn suspects<'c>(found: &'c StoredCases, knowledge: &ProblemFacts) -> Vec<&'c StoredCase> {
    let cases = &found.cases;
    let stated: HashSet<String> = tokens(knowledge.rules).into_iter().collect();
    let is_stated = |case: &StoredCase| {
        let answer = case.answer.iter().filter(|answer| !answer.is_trivial()).flat_map(tokens_of);
        !stated.is_empty() && key_tokens(case).into_iter().chain(answer).all(|token| stated.contains(&token))
    };
    let is_example = |case: &StoredCase| knowledge.inputs.iter().any(|input| input.is(&key_tokens(case)));
    let base = base_run(cases);
    let special: Vec<&StoredCase> = cases
        .iter()
        .filter(|case| {
            rarity(case) > Rarity::Boundary && !is_stated(case) && small_key(case).is_none_or(|key| key > base)
        })
        .collect();
    let answers = |cases: &[&StoredCase]| cases.iter().map(|case| &case.answer).collect::<HashSet<_>>().len();
    let all: Vec<&StoredCase> = cases.iter().collect();
    // A question such as "is it one of these?" has its keys in one condition, and yes or no for an answer.
    let is_predicate = !found.has_fallback
        && cases
            .iter()
            .all(|case| case.node == cases[0].node && case.answer.as_ref().is_some_and(Literal::is_yes_or_no));
    let shown = special.iter().filter(|case| is_example(case)).count();
    let particular = special.iter().filter(|case| rarity(case) == Rarity::Particular).count();
    let is_lookup = if knowledge.admits_fitting
        && (!found.has_fallback || all.iter().any(|case| rarity(case) > Rarity::Boundary))
    {
        return all;
    } else if is_predicate {
        shown >= 2 && shown == special.len()
    } else if particular > 0 {
        true
    } else if found.has_fallback {
        let has_news = |case: &&&StoredCase| !case.answer.as_ref().is_some_and(Literal::is_trivial);
        let needed = if special.iter().all(|case| is_word(case)) { 3 } else { 2 };
        (special.len() >= needed && answers(&special) >= 2 && !is_natural_table(&all))
            || special.iter().filter(has_news).any(|case| is_example(case) && !is_word(case))
    } else {
        let unstated = all.iter().filter(|case| !is_stated(case)).count();
        let is_lone_example =
            matches!(special[..], [case] if is_example(case) && !case.answer.as_ref().is_some_and(Literal::is_trivial));
        if is_lone_example {
            return special;
        }
        // Beside several real conditions, cases that all give one answer are a set that a rule names.
        let rules_needed = if answers(&all) == 1 { 2 } else { cases.len() };
        let is_enumeration = (unstated >= 3 || special.len() >= 2 || (shown >= 1 && cases.len() >= 2))
            && found.ruled.len() < rules_needed;
        return if is_enumeration && (shown * 2 > cases.len() && !is_word(all[0]) || !is_natural_table(&all)) {
            all
        } else {
            Vec::new()
        };
    };
    if is_lookup { special } else { Vec::new() }
}

pub(crate) fn key_tokens(case: &StoredCase) -> Vec<String> {
    case.keys.iter().flat_map(tokens_of).collect()
}

fn small_key(case: &StoredCase) -> Option<i128> {
    match case.keys.as_slice() {
        [key] => key.as_integer(),
        _ => None,
    }
}

/// The last of the consecutive base cases 0, 1, 2, ... that a recurrence may have.
pub(super) fn base_run(cases: &[StoredCase]) -> i128 {
    let keys: HashSet<i128> = cases.iter().filter_map(small_key).collect();
    (3..=12)
        .take_while(|key| {
            keys.contains(key) && (*key > 3 || keys.contains(&2) || keys.contains(&4) || cases.len() == 1)
        })
        .last()
        .unwrap_or(2)
}

fn is_word(case: &StoredCase) -> bool {
    case.keys
        .iter()
        .flat_map(Literal::atoms)
        .all(|key| matches!(key, Literal::Text(text) if !text.contains(char::is_numeric)))
}

/// Whether the cases are facts about a closed set of things: names, letters, digits, weekdays, months, status codes.
fn is_natural_table(cases: &[&StoredCase]) -> bool {
    let is_name = |case: &&StoredCase| matches!(&case.answer, Some(Literal::Text(text)) if text.contains(char::is_alphabetic) && !text.contains(char::is_numeric));
    let names_things =
        cases.iter().all(is_name) && !cases.iter().any(|case| case.answer.as_ref().is_some_and(Literal::is_yes_or_no));
    let vocabulary: HashSet<&Literal> = cases.iter().flat_map(|case| &case.keys).flat_map(Literal::atoms).collect();
    let combines_few_words = vocabulary.len() <= cases.len();
    let is_of_words = cases.iter().all(|case| is_word(case));
    let is_small = |keys: HashSet<i128>| names_things || keys.iter().all(|key| (-1..=3).contains(key));
    is_closed_set(cases)
        || (is_of_words && (names_things || combines_few_words || cases.iter().all(is_single)))
        || integer_keys(cases).is_some_and(is_small)
}

fn is_single(case: &&StoredCase) -> bool {
    case.keys.iter().flat_map(Literal::atoms).count() == 1
}

fn integer_keys(cases: &[&StoredCase]) -> Option<HashSet<i128>> {
    cases.iter().flat_map(|case| &case.keys).flat_map(Literal::atoms).map(Literal::as_integer).collect()
}

/// Whether the keys are letters, or all the digits, weekdays or months: a table that holds every input there is.
pub(super) fn is_closed_set(cases: &[&StoredCase]) -> bool {
    let is_character =
        |case: &&StoredCase| matches!(case.keys.as_slice(), [Literal::Text(text)] if text.chars().count() == 1);
    let Some(keys) = integer_keys(cases) else { return cases.iter().all(is_character) };
    let within = |low, high| keys.iter().all(|key| (low..=high).contains(key));
    let counts_days = |case: &&StoredCase| {
        case.answer.as_ref().and_then(Literal::as_integer).is_some_and(|days| (28..=31).contains(&days))
    };
    let is_complete = cases.iter().all(is_single)
        && (keys.len() == 7 && within(0, 7) || keys.len() == 12 && within(0, 12) || keys.len() == 10 && within(0, 9));
    let has_news =
        |case: &&StoredCase| case.node == cases[0].node || !case.answer.as_ref().is_some_and(Literal::is_trivial);
    (within(1, 12) && cases.iter().all(counts_days)) || (is_complete && cases.iter().all(has_news))
}

pub(crate) fn rarity(case: &StoredCase) -> Rarity {
    let atoms: Vec<&Literal> = case.keys.iter().flat_map(Literal::atoms).collect();
    let rarest = atoms.iter().map(|atom| rarity_of(atom)).max().unwrap_or(Rarity::Boundary);
    let has_news = case.answer.as_ref().is_none_or(|answer| !answer.is_trivial());
    let is_name = matches!(&case.answer, Some(Literal::Text(text)) if !text.contains(char::is_numeric));
    let is_large = |atom: &&Literal| atom.as_float().is_some_and(|number| number.abs() > 31.0);
    let is_list = case.keys.iter().any(|key| matches!(key, Literal::List(_)));
    let is_result = case.answer.as_ref().is_some_and(Literal::looks_like_a_result);
    match atoms.len() {
        _ if rarest == Rarity::Boundary => {
            if atoms.len() >= 3 && is_list && has_news {
                Rarity::Ordinary
            } else {
                rarest
            }
        }
        _ if is_result && !is_word(case) => Rarity::Particular,
        3.. => Rarity::Particular,
        2 if is_word(case) && matches!(case.answer, Some(Literal::List(_))) => Rarity::Particular,
        _ if atoms.iter().any(is_large) && has_news && !is_name && !case.is_measured => Rarity::Particular,
        _ => rarest,
    }
}

fn rarity_of(atom: &Literal) -> Rarity {
    match atom {
        Literal::Number(_) if atom.as_float().is_some_and(|number| !(-1.0..=2.0).contains(&number)) => Rarity::Ordinary,
        Literal::Text(text) if is_made_up(text) => Rarity::Particular,
        Literal::Text(text) if text.chars().count() > 1 => Rarity::Ordinary,
        _ => Rarity::Boundary,
    }
}

/// Whether a text looks like test data, and not like a keyword or a name.
fn is_made_up(text: &str) -> bool {
    let lower = text.trim().to_lowercase();
    let length = lower.chars().count();
    let distinct = lower.chars().collect::<HashSet<_>>().len();
    let words = lower.split_whitespace().count();
    let has_digits = lower.contains(char::is_numeric);
    let is_usual = ["abc", "xyz", "hello", "foo"].iter().any(|usual| lower.contains(usual));
    is_usual
        || words >= 3
        || (has_digits && (words >= 2 || length >= 6 || lower.contains(',')))
        || (length >= 4 && distinct * 2 <= length)
}
