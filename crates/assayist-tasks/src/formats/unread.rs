//! Refuses a row with tests that its format would not run. Ignoring them would pass programs that they catch.

use anyhow::{Result, bail};
use assayist_io::{Fields, Json};

use super::Format;

/// Fields that the benchmarks' own harnesses do not run either, each with a mark of its format.
const NOT_RUN: [(&str, &str); 9] = [
    ("base_input", "test"),
    ("base_input", "assertion"),
    ("test_list", "challenge_test_list"),
    ("declaration", "example_test"),
    ("class_name", "test_classes"),
    ("cases", "examples"),
    ("test", "test_info"),
    ("test_code", "test_info"),
    ("test_code", "test_entry_point"),
];

/// The words of a field's name that speak of tests.
const TEST_WORDS: [&str; 14] = [
    "test",
    "tests",
    "testcase",
    "testcases",
    "unittest",
    "unittests",
    "assert",
    "asserts",
    "assertion",
    "assertions",
    "cases",
    "inputs",
    "outputs",
    "checker",
];

pub fn refuse_tests(format: &Format, fields: &Fields) -> Result<()> {
    // A format without tests makes no claim that a program passes.
    if format.test_fields.is_empty() {
        return Ok(());
    }
    let not_run = NOT_RUN.iter().filter(|(mark, _)| fields.has(mark)).map(|(_, field)| field);
    let mut others = fields.clone();
    format.test_fields.iter().chain(format.marks).chain(not_run).for_each(|known| others.remove(known));
    for (key, value) in others.iter() {
        if looks_like_tests(key, value) {
            bail!(
                "the field `{key}` looks like tests, but this format has its tests in `{}`; move them there, or \
                 remove the field to grade without them",
                format.test_fields[0]
            );
        }
    }
    Ok(())
}

fn looks_like_tests(key: &str, value: Json<'_>) -> bool {
    let name = in_words(key);
    let is_named_so =
        name.split(' ').any(|word| TEST_WORDS.contains(&word)) || name.contains("input output") || name == "plus input";
    let text = super::embedded(value);
    let text = text.trim();
    let items = text.strip_prefix(['[', '{']).map(str::trim_start);
    if is_named_so {
        // A count, a label or a path only describes the tests.
        return items
            .map_or_else(|| text.contains("assert") || text.contains("=="), |items| !items.starts_with([']', '}']))
            || (text.contains('\n') && text.contains('('));
    }
    let is_list_of = |start: &str| text.starts_with('[') && items.is_some_and(|items| items.starts_with(start));
    let has_cases = is_list_of("{") && text.contains("\"input\"") && text.contains("output\"");
    is_list_of("\"assert ") || text.starts_with("def check(candidate)") || (has_cases && !name.contains("example"))
}

/// `hiddenTests` and `hidden_tests` as `hidden tests`.
fn in_words(key: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    for character in key.chars() {
        if !character.is_alphabetic() || (character.is_uppercase() && previous.is_lowercase()) {
            words.push(' ');
        }
        words.extend(character.to_lowercase().filter(|letter| letter.is_alphabetic()));
        previous = character;
    }
    words
}
