//! What a training set leaves unsaid about its tests. It is decided from the task alone: a rule that looked at what a
//! program returned would accept two answers where one is right.

use std::sync::LazyLock;

use assayist_core::{Case, CaseRules, Style, Tests};
use assayist_io::Json;
use regex::{Captures, Regex};

use super::columns::Found;
use crate::formats::humaneval::check_function;
use crate::formats::{stated, unit};

/// The error that APPS's and CodeContests' own testers allow in printed floats.
const PRINTED_FLOATS: f64 = 1e-5;
/// The built-in functions that a task may ask to be written anew, under the same name.
const BUILT_IN: &str = "abs all any ascii bin bool bytes callable chr compile complex dict dir divmod enumerate eval \
    exec filter float format hash help hex id input int iter len list map max min next oct open ord pow print range repr \
    reversed round set slice sorted str sum tuple type vars zip";

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^from solution import +(\*|\([\w\s,]+\)|[\w, ]+?) *(?:#.*)?\r?$").expect("a valid pattern")
});

static TEST_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"def test\w*\((self)?\)").expect("a valid pattern"));
static MAIN_GUARD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^if +__name__ *== *['"]__main__['"] *:"#).expect("a valid pattern"));

pub fn tests(found: Found, statement: &str, entry_point: Option<&str>) -> Tests {
    match found {
        Found { flaw: Some(_), .. } => Tests::None,
        Found { asserts, .. } if asserts.iter().any(|entry| TEST_FUNCTION.is_match(entry)) => {
            scripted(&asserts.join("\n"), entry_point)
        }
        Found { asserts, .. } if asserts.iter().any(|entry| entry.contains("assert")) => {
            Tests::Asserts { setup: String::new(), asserts: asserts.iter().map(|entry| as_main(entry)).collect() }
        }
        Found { source: Some(source), .. } => scripted(&source, entry_point),
        Found { cases, .. } if cases.is_empty() => Tests::None,
        Found { cases, function: Some(function), .. } => {
            let rules =
                CaseRules { lcb_prelude: true, integer_keys: true, ..stated::rules(statement, Style::Function) };
            Tests::Calls { cases: unwrapped(cases, declared_depth(statement, &function)), rules }
        }
        Found { cases, is_code_contests, .. } => {
            let mut rules =
                CaseRules { lcb_prelude: true, by_words: is_code_contests, ..stated::rules(statement, Style::Stdin) };
            if rules.tolerance == 0.0 {
                // Where outputs have a few fixed decimals, as money has, the last of them matters however large the number.
                (rules.tolerance, rules.absolute_only) = (PRINTED_FLOATS, most_decimals(&cases) <= 5);
            }
            // Its own tester ignores case always, which would let any program pass a task about capitals.
            rules.ignore_case |= is_code_contests && says_only_yes_or_no(&cases);
            Tests::Stdin { cases, rules }
        }
    }
}

fn most_decimals(cases: &[Case]) -> usize {
    let fractions = cases.iter().flat_map(|case| case.output.split('.').skip(1));
    fractions.map(|rest| rest.bytes().take_while(u8::is_ascii_digit).count()).max().unwrap_or(0)
}

fn says_only_yes_or_no(cases: &[Case]) -> bool {
    let words = cases.iter().flat_map(|case| case.output.split_whitespace());
    let mut worded = words.filter(|word| word.contains(char::is_alphabetic));
    worded.all(|word| word.eq_ignore_ascii_case("yes") || word.eq_ignore_ascii_case("no"))
}

/// How many lists deep the result is, by the annotation in the starter code.
fn declared_depth(statement: &str, function: &str) -> Option<usize> {
    let header = statement.split_once(&format!("def {function}("))?.1.split_once(":\n")?.0;
    let annotation = header.rsplit_once("->")?.1.trim().trim_matches(['\'', '"']).to_lowercase();
    Some(annotation.split('[').take_while(|part| ["list", "tuple", "sequence"].contains(part)).count())
}

/// Some sets store `[value]`. That is assumed if every output is a list of one, unless the function is declared so.
fn unwrapped(mut cases: Vec<Case>, declared_depth: Option<usize>) -> Vec<Case> {
    let only_item = |case: &Case| match Json::new(&case.output).and_then(Json::items).as_deref() {
        Ok([item]) => Some(item.text().to_owned()),
        _ => None,
    };
    let depth = |case: &Case| {
        case.output.chars().take_while(|letter| "[ ".contains(*letter)).filter(|letter| *letter == '[').count()
    };
    let is_deeper = declared_depth.is_none_or(|declared| cases.iter().any(|case| depth(case) > declared));
    if let Some(items) = cases.iter().map(only_item).collect::<Option<Vec<_>>>().filter(|_| is_deeper) {
        cases.iter_mut().zip(items).for_each(|(case, item)| case.output = item);
    }
    cases
}

fn scripted(source: &str, entry_point: Option<&str>) -> Tests {
    let source = without_imports(source);
    if unit::has_unit_tests(&source) && !calls_its_tests(&source) {
        return Tests::Unit { code: source };
    }
    match check_function(&source) {
        Ok((tests, _)) if entry_point.is_some() && source.contains("def check(") => tests,
        _ => Tests::Asserts { setup: String::new(), asserts: vec![as_main(&source)] },
    }
}

/// Loose asserts were written to run as a script.
fn as_main(source: &str) -> String {
    MAIN_GUARD.replace_all(source, "if True:").into_owned()
}

/// Whether the tests are a `check` function with a driver, as in MultiPL-E's Python.
fn calls_its_tests(source: &str) -> bool {
    source.contains("def check(candidate") && source.contains("\ntest_check()")
}

/// Tests that just use the program's names can run apart from it, and those that import it cannot. An import stays
/// where it renames, or may hide a built-in function.
fn without_imports(source: &str) -> String {
    let is_called = |name: &str| source.contains(&format!("assert {name}("));
    let replace = |import: &Captures| {
        let hides = |name: &str| names_in(&import[1]).any(|own| own == name || (own == "*" && is_called(name)));
        let stays = BUILT_IN.split_whitespace().chain(["as"]).any(hides);
        if stays { import[0].to_owned() } else { "\n".repeat(import[0].matches('\n').count()) }
    };
    IMPORT.replace_all(source, replace).into_owned()
}

fn names_in(list: &str) -> impl Iterator<Item = &str> {
    list.split(|letter: char| letter.is_whitespace() || "(,)".contains(letter)).filter(|name| !name.is_empty())
}

/// The function that a test file is about: the first that it imports, or that its `check` is called with.
pub fn tested_name(source: &str) -> Option<String> {
    let imported =
        IMPORT.captures(source).and_then(|import| Some(names_in(import.get(1)?.as_str()).next()?.to_owned()));
    let called = || {
        check_function(source)
            .ok()?
            .1
            .filter(|name| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_'))
    };
    imported.filter(|name| name != "*").or_else(called)
}
