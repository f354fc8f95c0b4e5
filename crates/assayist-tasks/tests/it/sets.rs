use std::io::Write;

use assayist_core::{Style, Tests};
use assayist_tasks::{Filters, Options, TaskSet, export};
use serde_json::json;

use crate::{lcb_row, lines, open, open_text, with};

fn ids(set: &TaskSet) -> Vec<&str> {
    set.tasks().iter().map(|task| task.id.as_str()).collect()
}

#[test]
fn the_starter_suite_has_layers_and_survives_export() {
    let starter = TaskSet::open("starter", &Options::default()).unwrap();
    let count = |style| starter.tasks().iter().filter(|task| task.style == style).count();
    assert!(count(Style::Function) >= 40 && count(Style::Stdin) >= 20);
    assert!(starter.tasks().iter().all(|task| task.layers.is_some() && task.reference.is_some()));

    let mut exported = Vec::new();
    export("starter", 0, &mut exported).unwrap();
    let copy = open_text("starter.jsonl", exported, &Options::default()).unwrap();
    assert_eq!((copy.tasks(), copy.hash()), (starter.tasks(), starter.hash()));
}

#[test]
fn the_hash_follows_the_tests_but_not_the_order() {
    let hash = |rows: [_; 2]| open(&rows).unwrap().hash().to_owned();
    let original = hash([lcb_row("a"), lcb_row("b")]);
    assert_eq!(original, hash([lcb_row("b"), lcb_row("a")]));
    assert_ne!(original, hash([lcb_row("a"), with(lcb_row("b"), json!({"public_test_cases": "[]"}))]));
}

#[test]
fn an_id_is_found_by_any_spelling_that_fits_it_alone() {
    let set = open(&["Mbpp/2", "3", "A/4", "B/4", "x_1", "x/1"].map(lcb_row)).unwrap();
    let found = |id| set.get(id).map(|task| task.id.as_str());
    assert_eq!(["2", "Mbpp_2", "Mbpp/3", "3.0", "x_1"].map(found), ["Mbpp/2", "Mbpp/2", "3", "3", "x_1"].map(Some));
    assert_eq!(["4", "HumanEval/2", "HumanEval/3", "X_1"].map(found), [None; 4]);
}

#[test]
fn filters_include_both_ends() {
    let row = |id: &str, level: &str| {
        with(lcb_row(id), json!({"contest_date": format!("2024-03-{id}T19:30:00"), "difficulty": level}))
    };
    let text = lines(&[row("01", "easy"), row("02", "hard"), row("03", "easy"), row("04", "easy")]);
    let filtered = |filters| open_text("lcb.jsonl", &text, &Options { filters, ..Options::default() });
    let dates =
        Filters { from_date: Some("2024-03-02".into()), to_date: Some("2024-03-03".into()), ..Filters::default() };

    let set = filtered(dates.clone()).unwrap();
    assert_eq!(ids(&set), ["02", "03"]);
    assert!(set.filtered_out("01") && !set.filtered_out("05"));
    assert_eq!(ids(&filtered(Filters { difficulty: vec!["Easy".into()], ..dates.clone() }).unwrap()), ["03"]);

    let error = |filters| filtered(filters).unwrap_err().to_string();
    assert!(
        error(Filters { difficulty: vec!["medium".into()], ..dates.clone() }).contains("leave none of the 4 tasks")
    );
    assert!(error(Filters { to_date: Some("03/02/2024".into()), ..dates.clone() }).contains("YYYY-MM-DD"));
    let undated = TaskSet::open("starter", &Options { filters: dates, ..Options::default() });
    assert!(undated.unwrap_err().to_string().contains("has no date to filter by"));
}

#[test]
fn a_folder_is_one_set_and_names_lose_their_extensions() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [("b.jsonl", lcb_row("b").to_string()), ("a.json", lcb_row("a").to_string()), ("README.md", "Hi".into())]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(ids(&TaskSet::open(folder.path().to_str().unwrap(), &Options::default()).unwrap()), ["a", "b"]);

    let name = |file| open_text(file, lcb_row("a").to_string(), &Options::default()).unwrap().name().to_owned();
    assert_eq!(["HumanEval.jsonl.gz", "Mine.v1.2.jsonl"].map(name), ["humaneval", "Mine.v1.2"]);
    assert!(
        TaskSet::open("humanevl", &Options::default()).unwrap_err().to_string().contains("did you mean `humaneval`?")
    );
}

#[test]
fn tests_that_do_not_fit_in_memory_are_read_from_disk() {
    let large = format!("{{\"padding\": \"{}\", {}\n", "x".repeat(33 << 20), &lcb_row("large").to_string()[1..]);
    let text = lines(&[lcb_row("small")]) + &large;
    let folder = tempfile::tempdir().unwrap();
    let (plain, marked) = (folder.path().join("plain.jsonl"), folder.path().join("marked.jsonl"));
    std::fs::write(&plain, &text).unwrap();
    // A byte-order mark shifts the offsets, as compression does, so that the row goes to the spool.
    write!(std::fs::File::create(&marked).unwrap(), "\u{feff}{text}").unwrap();

    let sets =
        [&plain, &marked, &plain].map(|path| TaskSet::open(path.to_str().unwrap(), &Options::default()).unwrap());
    for set in &sets[..2] {
        let tests = set.tests(set.get("large").unwrap()).unwrap();
        assert!(matches!(&*tests, Tests::Stdin { cases, .. } if cases[0].output == "a\n"));
    }
    std::fs::write(&plain, "").unwrap();
    assert!(sets[2].tests(sets[2].get("large").unwrap()).unwrap_err().to_string().contains("changed while in use"));
}
