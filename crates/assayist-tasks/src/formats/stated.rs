//! The rules of comparison that a statement gives in words: an allowed error, and freedom of letter case.

use std::sync::LazyLock;

use assayist_core::{CaseRules, Style};
use regex::Regex;

/// The error allowed in a returned float where nothing is stated. Unlike printed text, it has no format to follow.
const RETURNED_FLOATS: f64 = 1e-6;
/// A larger number in a sentence about errors is part of the problem.
const LARGEST_TOLERANCE: f64 = 0.1;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// A sentence, in small letters, about how answers are judged.
static ALLOWS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?:absolute|relative)\ (?:error|tolerance|precision|accuracy)
        | (?:error|within|differ|toleran|precision).*(?:accept|correct|allowed|tolerated|permitted)
        | (?:accept|correct|allow|accurate).*(?:error|within|differ|toleran)
        | (?:answer|output|print).*(?:tolerance|precision|accuracy|error)\ (?:of|up\ to|at\ most|must|should|less)
        | within\ .*\ of\ the\ (?:actual|true|exact|expected|reference)",
    )
});

/// `10^{-6}`, `5 \times 10^-7`, `1e-6` or `0.001`.
static SMALL_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?:([0-9](?:\.[0-9]+)?)\ *(?:\\times|\\cdot|[×·*x])\ *)? 10\ *(?:\^|\*\*|<sup>)?[\ {(]*-\ *([0-9]{1,2})
        | ([0-9](?:\.[0-9]+)?e-[0-9]{1,2} | 0\.0[0-9]+)",
    )
});

static DECIMAL_PLACES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:accurate|correct) (?:up )?to(?: at least)?|(?:with|to|print|output) at least) ([0-9]{1,2}) (?:decimal|digits after)",
    )
});

static ANY_CASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?:judge|judging|checker|grader|output|answer)s?\ (?:is|are)\ (?:case.insensitive|not\ case.sensitive)
        | (?:judge|checker|grader)\ (?:ignores|does\ not\ distinguish)\ .*case
        | (?:can|may)\ (?:be\ )?(?:print|output|writ).*\ in\ (?:any|either|arbitrary)\ (?:letter.)?(?:case|register)
        | (?:can|may)\ (?:be\ )?(?:print|output).*\ in\ (?:either\ )?(?:upper|lower).?(?:case)?\ or\ (?:upper|lower)
        | (?:any|either)\ (?:letter.)?case\ (?:is|will\ be)\ (?:accepted|allowed)
        | case\ of\ (?:the|your)\ (?:answer|output)\ (?:does\ not|doesn't)\ matter
        | \byes\b.*\bno\b.*(?:\(case.insensitive\)|in\ any\ (?:letter.)?case)",
    )
});

pub fn rules(statement: &str, style: Style) -> CaseRules {
    let text = statement.to_lowercase().replace(['−', '–'], "-");
    let sentences = || text.split('\n').flat_map(|line| line.split(". "));
    let unstated = if style == Style::Function { RETURNED_FLOATS } else { 0.0 };
    let (tolerance, absolute_only) = sentences().find_map(allowed_error).unwrap_or((unstated, true));
    let ignore_case = sentences().any(|sentence| ANY_CASE.is_match(sentence));
    CaseRules { tolerance, absolute_only, ignore_case, ..CaseRules::default() }
}

/// The error that `sentence` allows, and whether it is only an absolute one.
fn allowed_error(sentence: &str) -> Option<(f64, bool)> {
    if let Some(places) = DECIMAL_PLACES.captures(sentence) {
        // Rounding moves a number by up to half of its last place.
        return Some((format!("0.5e-{}", &places[1]).parse().ok()?, true));
    }
    let number = ALLOWS_ERROR.is_match(sentence).then(|| SMALL_NUMBER.captures(sentence))??;
    let written = match number.get(3) {
        Some(plain) => plain.as_str().to_owned(),
        None => format!("{}e-{}", number.get(1).map_or("1", |factor| factor.as_str()), &number[2]),
    };
    let tolerance = written.parse().ok().filter(|tolerance| *tolerance <= LARGEST_TOLERANCE)?;
    Some((tolerance, !sentence.contains("relative")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowed_error_is_read_in_its_usual_spellings() {
        for (statement, tolerance, absolute_only) in [
            ("It is judged right if the relative or absolute error is at most 10 ^ {-5}.", 1e-5, false),
            ("Answers within 10^-4 of the true value will be accepted.", 1e-4, true),
            ("Print the mean. An absolute error of $5 \\times 10^{−3}$ is fine.", 5e-3, true),
            ("An error of 1e-7 is allowed.", 1e-7, true),
            ("Print it with a precision of 0.001.", 1e-3, true),
            ("Print it with at least 3 digits after the point.", 5e-4, true),
            ("Count the points within 0.01 of the line.", 0.0, true),
            ("Each bit has an error with probability 0.05.", 0.0, true),
            ("Print it with exactly 2 decimals.", 0.0, true),
        ] {
            let rules = rules(statement, Style::Stdin);
            assert_eq!((rules.tolerance, rules.absolute_only), (tolerance, absolute_only), "{statement}");
        }
    }

    #[test]
    fn letter_case_is_free_only_where_the_output_is_meant() {
        for (statement, is_free) in [
            ("You may print each letter in any case.", true),
            ("The checker is case-insensitive.", true),
            ("Print YES or NO (case-insensitive).", true),
            ("Compare the words case-insensitively, and print the first.", false),
            ("In any case, print the name.", false),
            ("Names are case-insensitive.", false),
        ] {
            assert_eq!(rules(statement, Style::Stdin).ignore_case, is_free, "{statement}");
        }
    }
}
