//! Whether a prompt shows every test of its task, so that a program could pass by copying the answers from it.

use std::sync::LazyLock;

use assayist_core::{Case, Tests};
use assayist_io::Json;
use regex::Regex;

/// The words that may stand between two values of an example, such as `k =` or `Sample Output 1`.
const LONGEST_LABEL: usize = 4;

/// One `assert` of a function's result.
pub(crate) struct Stated<'a> {
    pub function: &'a str,
    arguments: &'a str,
    /// As Python source.
    pub result: &'a str,
}

impl Stated<'_> {
    pub fn has_no_arguments(&self) -> bool {
        self.arguments.trim().is_empty()
    }
}

/// Each assertion in test code: `None` for one that is more than a call and its result.
pub(crate) fn assertions(tests: &Tests) -> Vec<Option<Stated<'_>>> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^assert +(not +)?(\w+)\((.*?)\)(?: *(?:==|is) *([^#]+))? *(?:#.*)?$").expect("a valid pattern")
    });
    let sources = match tests {
        Tests::Check { code } | Tests::Unit { code } => std::slice::from_ref(code),
        Tests::Asserts { asserts, .. } => asserts,
        _ => &[],
    };
    let lines = sources.iter().flat_map(|source| source.lines()).map(str::trim);
    let stated = |line| {
        let found = CALL.captures(line)?;
        let bare = if found.get(1).is_some() { "False" } else { "True" };
        let result = found.get(4).map_or(bare, |result| result.as_str());
        Some(Stated { function: found.get(2)?.as_str(), arguments: found.get(3)?.as_str(), result })
    };
    lines
        .filter(|line| !line.starts_with('#') && (line.contains("assert") || line.contains("raises(")))
        .map(stated)
        .collect()
}

pub(crate) fn shows_every_test(prompt: &str, tests: &Tests) -> bool {
    let prompt = words(prompt);
    let shows = |values: &[&str]| in_order(&prompt, &Vec::from_iter(values.iter().map(|value| words(value))));
    match tests {
        Tests::Stdin { cases, .. } => cases.iter().all(|Case { input, output }| shows(&[input, output])),
        Tests::Calls { cases, .. } => cases.iter().all(|Case { input, output }| {
            let arguments = Json::new(input).and_then(Json::items).unwrap_or_default();
            shows(&Vec::from_iter(arguments.into_iter().map(Json::text).chain([output.as_str()])))
        }),
        _ => {
            let all = assertions(tests);
            !all.is_empty() && all.iter().all(|one| one.as_ref().is_some_and(|one| shows(&[one.arguments, one.result])))
        }
    }
}

/// Numbers, words and signs, without the brackets, quotes and separators in which spellings of a value differ.
fn words(text: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"-?[0-9]+(?:\.[0-9]+)?|\p{L}+|[#.*+/^?]").expect("a valid pattern"));
    let plain = |word: &str| if word == "None" { "null".to_owned() } else { word.to_lowercase() };
    WORD.find_iter(&text.replace("\\n", " ")).map(|word| plain(word.as_str())).collect()
}

/// Whether `values` stand in `text` one after another, with no more than a label between two.
fn in_order(text: &[String], values: &[Vec<String>]) -> bool {
    let mut starts: Vec<usize> = (0..=text.len()).collect();
    for value in values {
        let ends = starts.iter().filter(|&&start| text[start..].starts_with(value)).map(|start| start + value.len());
        starts = ends.flat_map(|end| end..=text.len().min(end + LONGEST_LABEL)).collect();
        starts.sort_unstable();
        starts.dedup();
    }
    !starts.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(pairs: &[(&str, &str)]) -> Vec<Case> {
        pairs.iter().map(|&(input, output)| Case { input: input.into(), output: output.into() }).collect()
    }

    #[test]
    fn one_unseen_case_is_enough_however_the_examples_are_laid_out() {
        let prompt = "Add them; 1 <= n <= 40.\n\n-----Sample Input 1-----\n2\n7 8\n\n-----Sample Output 1-----\n15\n";
        let stdin = |pairs| shows_every_test(prompt, &Tests::Stdin { cases: cases(pairs), rules: Default::default() });
        assert!(stdin(&[("2\r\n7 8", "15\n")]));
        assert!(!stdin(&[("2\n7 8\n", "15\n"), ("1\n40\n", "40\n")]));

        let prompt = "Input: words = ['ab', 'c'], k = 2\nOutput: True";
        let calls = |pairs| shows_every_test(prompt, &Tests::Calls { cases: cases(pairs), rules: Default::default() });
        assert!(calls(&[(r#"[["ab", "c"], 2]"#, "true")]));
        assert!(!calls(&[(r#"[["ab", "c"], 2]"#, "false")]));
    }

    #[test]
    fn asserts_are_found_in_doctests() {
        let prompt = ">>> half(10)\n5\n>>> half(-4)\n-2";
        let shown = |code: &str| shows_every_test(prompt, &Tests::Unit { code: code.to_owned() });
        assert!(shown("def test_it():\n    assert half(10) == 5\n    assert half(-4) == -2  # negative"));
        assert!(!shown("def test_it():\n    assert half(10) == 5\n    assert half(6) == 3"));
        assert!(!shown("def test_it():\n    assert half(10) == 5\n    with raises(TypeError): half('')"));
    }
}
