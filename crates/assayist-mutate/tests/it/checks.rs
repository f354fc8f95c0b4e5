use assayist_mutate::{Fault, Kind, Mutant, Prompt, distance, faults, main_change};

use crate::{CONTEST, DOCSTRING};

fn check(original: &str, kind: Kind, text: &str) -> Vec<Fault> {
    let prompt = Prompt::new(original, None);
    faults(&prompt, kind, &Mutant::from_text(&prompt, kind, text))
}

#[test]
fn wrapper_text_is_caught_unless_the_task_has_it() {
    for (before, after) in [
        ("INPUT;{\"task_prompt\":\"", "\"}"),
        ("INPT:\n", ""),
        ("{\"text\": \"", "\"}"),
        ("<statement>\n", "\n</statement>"),
        ("Sure! ", ""),
        ("Here is the vaguer version:\n", ""),
        ("```\n", "\n```"),
        ("", "\n(Three mutations were made.)"),
    ] {
        let wrapped = [before, CONTEST, after].concat();
        assert_eq!(check(CONTEST, Kind::Sf, &wrapped), [Fault::WrapperText], "{before}{after}");
        assert_eq!(check(&wrapped, Kind::Sf, &wrapped.replace("vowels", "vowles")), []);
    }
}

#[test]
fn a_mutant_must_change_and_keep_its_examples() {
    assert_eq!(check(CONTEST, Kind::Lv, &CONTEST.replace(' ', "  ")), [Fault::Unchanged]);
    assert_eq!(check(CONTEST, Kind::Sf, &CONTEST.replace(' ', "  ")), []);
    assert_eq!(check(CONTEST, Kind::Lv, " "), [Fault::Incomplete]);
    assert_eq!(check(CONTEST, Kind::Lv, &CONTEST.replace("\n3\n", "\n4\n")), [Fault::ExamplesChanged]);
    assert_eq!(check(CONTEST, Kind::Lv, &CONTEST.replace("ocean", "sea")), [Fault::ExamplesChanged]);
    assert_eq!(check(CONTEST, Kind::Lv, &CONTEST.replace("three vowels", "several of them")), []);
    assert_eq!(check(DOCSTRING, Kind::Us, &DOCSTRING.replace("[1, 5, 9]", "[1, 9]")), [Fault::ExamplesChanged]);
}

#[test]
fn a_rename_must_be_whole() {
    let (everywhere, in_header) =
        (DOCSTRING.replace("count_large", "tally"), DOCSTRING.replace("def count_large", "def tally"));
    assert_eq!(check(DOCSTRING, Kind::Lv, &everywhere), []);
    assert_eq!(check(DOCSTRING, Kind::Lv, &in_header), [Fault::InconsistentRename]);
    assert_eq!(check(DOCSTRING, Kind::LvName, &everywhere), [Fault::InconsistentRename]);
    assert_eq!(
        check(DOCSTRING, Kind::LvName, &everywhere.replace("def tally", "def count_large")),
        [Fault::InconsistentRename]
    );
    let text = "def f(nums):\n    \"\"\"Add up nums.\"\"\"\n";
    assert_eq!(check(text, Kind::Lv, &text.replace("(nums)", "(items)")), [Fault::InconsistentRename]);
}

#[test]
fn a_text_becomes_named_and_grouped_edits() {
    let original = "def pay(currency_a):\n    \"\"\"Swap one currency for another currency, as a bank does.\n    >>> pay(1)\n    \"\"\"\n";
    let text = original
        .replace("pay", "act")
        .replace("currency_a", "x")
        .replace("currency", "resource")
        .replace(", as a bank does", "");
    let prompt = Prompt::new(original, None);
    let mutant = Mutant::from_text(&prompt, Kind::Lv, &text);
    assert_eq!(mutant.entry_point.as_deref(), Some("act"));
    let described: Vec<_> = mutant.groups().iter().map(|group| mutant.describe(group)).collect();
    assert_eq!(
        described[..3],
        ["renaming 'pay' to 'act'", "renaming 'currency_a' to 'x'", "replacing 'currency' with 'resource'"]
    );
    assert_eq!(mutant.with_original_name(&prompt).unwrap().prompt, text.replace("act", "pay"));

    let small = Mutant::from_text(&Prompt::new("the cat sat", None), Kind::Lv, "the bat sat");
    assert_eq!(
        (main_change(&small.edits), distance("the cat sat", &small.prompt, &small.edits)),
        (Some("synonym"), 1.0 / 11.0)
    );
}
