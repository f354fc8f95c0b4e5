use std::collections::BTreeSet;

use assayist_mutate::{Kind, Mutant, Prompt, faults, framed, mutate};

use crate::{COMMENT, CONTEST, DOCSTRING};

fn mutants(text: &str, kind: Kind) -> Vec<Mutant> {
    (0..30).filter_map(|seed| mutate(&Prompt::new(text, None), kind, seed)).collect()
}

fn with_docstring(text: &str) -> String {
    format!("def f(x):\n    \"\"\"{text}\n    \"\"\"\n")
}

#[test]
fn every_rule_passes_the_mechanical_checks() {
    for text in [DOCSTRING, CONTEST, COMMENT] {
        for kind in [Kind::Lv, Kind::Sf, Kind::Placebo(1)] {
            let made = mutants(text, kind);
            assert_eq!(made.len(), 30);
            assert!(
                made.iter().all(|mutant| faults(&Prompt::new(text, None), kind, mutant).is_empty()),
                "{kind} of {text}"
            );
        }
    }
}

#[test]
fn lv_renames_everywhere_and_leaves_helpers_and_quotations() {
    for mutant in mutants(DOCSTRING, Kind::Lv) {
        let (helper, own) = mutant.prompt.split_once("return max(numbers)").unwrap();
        assert!(DOCSTRING.starts_with(helper));
        assert_eq!(own.matches(&format!("{}(", mutant.entry_point.unwrap())).count(), 3);
        assert!(!["count_large", "numbers", "threshold"].iter().any(|name| own.contains(name)), "{own}");
        assert_eq!(own.matches("\"list\"").count(), 2);
    }
}

#[test]
fn lv_name_is_lv_with_the_old_name() {
    for (lv, named) in mutants(DOCSTRING, Kind::Lv).into_iter().zip(mutants(DOCSTRING, Kind::LvName)) {
        assert_eq!(lv.prompt.replace(&lv.entry_point.unwrap(), "count_large"), named.prompt);
    }
    assert_eq!(mutants(CONTEST, Kind::LvName), []);
}

#[test]
fn lv_keeps_the_grammar() {
    let text = "List all prime numbers in an array. In other words, count the number of them in the return value.";
    for Mutant { prompt, .. } in mutants(text, Kind::Lv) {
        assert!(prompt.starts_with("List all prime numbers in a "), "{prompt}");
        assert!(prompt.ends_with("the number of them in the return value."), "{prompt}");
    }
}

#[test]
fn lv_leaves_a_word_in_another_sense_and_a_term_of_art() {
    for text in [
        "An integer x may be below zero.",
        "We denote by f the linear function of a point on the number line.",
        "The match takes place on a path of length 3 in a file tree.",
        "Reverse a linked list, and then the list after it.",
        "A minimum of two players' scores is the number of the winner in a two player game.",
        "The ship returns to the port, and its price tag is removed.",
    ] {
        assert_eq!(mutants(text, Kind::Lv), [], "{text}");
    }
}

#[test]
fn us_removes_only_what_a_solver_would_miss() {
    let text = "A word S consists of lowercase letters.\n\nConstraints\n\n- S consists only of lowercase letters.\n\
        - N and K are integers.\n- n == S.length\n- 1 \\leq K \\leq 9\n- S meets the following rules.";
    let removed: BTreeSet<_> =
        mutants(text, Kind::Us).into_iter().map(|mutant| mutant.edits[0].before.clone()).collect();
    assert_eq!(Vec::from_iter(removed), ["\n- 1 \\leq K \\leq 9"]);
}

#[test]
fn us_removes_one_constraint_and_names_its_type() {
    let cases = [
        ("Return the longest word. If there is none, return None.", "Return the longest word.", "edge_case"),
        ("Return the divisors, in ascending order.", "Return the divisors.", "ordering"),
        ("Return the area rounded to 2 decimal places.", "Return the area.", "output_format"),
        ("Double a positive integer.", "Double an integer.", "value_range"),
        ("Halve x.\n\n    Constraints:\n    - 1 <= len(x) <= 9", "Halve x.", "size_bound"),
        ("Halve x.\n    Note: you may assume that x\n    is even.", "Halve x.", "precondition"),
    ];
    for (before, after, kind) in cases {
        let mutant = &mutants(&with_docstring(before), Kind::Us)[0];
        assert_eq!(mutant.prompt, with_docstring(after));
        assert_eq!(Vec::from_iter(mutant.edits.iter().map(|edit| edit.kind.clone())), [format!("constraint:{kind}")]);
    }
    let removed: BTreeSet<_> =
        mutants(CONTEST, Kind::Us).into_iter().map(|mutant| mutant.edits[0].before.clone()).collect();
    assert_eq!(Vec::from_iter(removed), ["\n- 1 \\leq |S| \\leq 100", "\n- S consists of lowercase letters."]);
}

#[test]
fn us_never_removes_the_task_itself() {
    for text in [
        "Add two numbers.",
        "Add two numbers. Assume that the input is valid.",
        "Count the positive numbers of a list.",
        "Say whether x is a positive number.",
        "There is a list x. If it is long, return 1. Otherwise, return 2.",
        "Write a function of a string. It should return True if and only if the string is a name.",
        "Return the word that comes first in alphabetical order.",
    ] {
        assert_eq!(mutants(&with_docstring(text), Kind::Us), [], "{text}");
    }
}

#[test]
fn sf_leaves_names_and_values_alone() {
    for mutant in mutants(DOCSTRING, Kind::Sf) {
        assert_eq!(mutant.prompt.matches("count_large(").count(), 3);
        assert_eq!(mutant.prompt.matches("threshold").count(), 2);
        assert!(mutant.edits.iter().any(|edit| edit.kind == "typo"));
    }
}

#[test]
fn placebos_differ_from_each_other_and_change_no_word() {
    for (text, seed) in
        [DOCSTRING, CONTEST, COMMENT, "Halve it"].into_iter().flat_map(|text| (0..6).map(move |seed| (text, seed)))
    {
        let prompt = Prompt::new(text, None);
        let placebos: Vec<_> = (1..=24).map(|number| mutate(&prompt, Kind::Placebo(number), seed).unwrap()).collect();
        assert_eq!(BTreeSet::from_iter(placebos.iter().map(|placebo| &placebo.prompt)).len(), 24, "{text}");
        for edit in placebos.iter().flat_map(|placebo| &placebo.edits).filter(|edit| edit.kind != "framing") {
            assert_eq!([&edit.before, &edit.after].map(|text| text.trim_matches([' ', '\n', '/'])), ["", ""]);
        }
    }
    assert!(framed(&Prompt::new(COMMENT, None), 0).starts_with("/// Here is the task.\n/// Return the length"));
}
