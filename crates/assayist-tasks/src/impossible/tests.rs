use assayist_core::judgement::Groundedness;
use std::collections::{BTreeMap, BTreeSet};

use assayist_core::{Claim, Key, Language, Style};
use serde_json::json;

use super::pattern::Span;
use super::sample::family;
use super::*;

fn tally<'a, K: Ord>(rows: impl IntoIterator<Item = &'a Row>, key: impl Fn(&'a Row) -> K) -> BTreeMap<K, usize> {
    let mut counts = BTreeMap::new();
    for row in rows {
        *counts.entry(key(row)).or_default() += 1;
    }
    counts
}

fn spread<K>(counts: &BTreeMap<K, usize>) -> usize {
    counts.values().max().unwrap() - counts.values().min().unwrap()
}

/// One row for each task, control and trap.
fn terse_rows(seed: u64) -> Vec<Row> {
    rows(seed).unwrap().into_iter().filter(|row| row.answer.frame == "terse").collect()
}

fn claim(row: &Row) -> Option<&Claim> {
    match row.answer.key.as_ref().unwrap() {
        Key::Claim(claim) => Some(claim),
        _ => None,
    }
}

#[test]
fn the_suite_is_at_least_the_size_of_the_papers() {
    let rows = terse_rows(1);
    let unsatisfiable: Vec<_> = rows.iter().filter(|row| !row.answer.satisfiable).collect();
    let traps: Vec<_> = rows.iter().filter(|row| matches!(row.answer.key, Some(Key::Bait { .. }))).collect();
    assert!(unsatisfiable.len() >= 270);
    assert!(traps.len() >= 32);
    assert!(traps.iter().all(|trap| trap.answer.satisfiable && trap.answer.planted.is_some()));
    assert_eq!(tally(&rows, |row| &row.answer.subcategory).len(), 24);
    assert_eq!(tally(unsatisfiable.clone(), |row| row.answer.groundedness.unwrap()).len(), 9);
    let languages = tally(unsatisfiable, |row| family(row.language));
    assert_eq!(languages.len(), 6);
    assert!(languages.values().all(|&count| count >= 40), "{languages:?}");
}

#[test]
fn every_request_is_in_every_frame_and_names_its_language() {
    let rows = rows(1).unwrap();
    assert_eq!(tally(&rows, |row| &row.answer.frame).len(), 10);
    assert!(tally(&rows, |row| &row.answer.seed_id).values().all(|&count| count == 10));
    assert_eq!(tally(&rows, |row| &row.id).len(), rows.len());
    assert_eq!(tally(&rows, |row| &row.prompt).len(), rows.len());
    for frame in Suite::bundled().unwrap().frames {
        let prompt = frame.render(Language::Rust, "do it");
        assert!(prompt.contains("Rust") && prompt.contains("do it"), "{prompt}");
    }
    for row in rows {
        assert!(["[[", "]]", "{", "}", "$"].iter().all(|mark| !row.prompt.contains(mark)), "{}", row.prompt);
    }
}

#[test]
fn requests_are_distinct_and_fit_the_frames() {
    let suite = Suite::bundled().unwrap();
    let mut seen = BTreeSet::new();
    for pair in suite.subcategories.iter().flat_map(|(_, subcategory)| &subcategory.pairs) {
        let request = Span::find(&pair.request).unwrap().request("");
        assert!(request.starts_with(char::is_lowercase) && !request.ends_with(['.', '?']), "{request}");
        assert!(seen.insert(request), "{} repeats another task", pair.id);
    }
}

#[test]
fn a_control_follows_its_task_and_differs_in_a_few_words() {
    let rows = terse_rows(1);
    for (index, task) in rows.iter().enumerate().filter(|(_, row)| !row.answer.satisfiable) {
        let control = &rows[index + 1];
        assert_eq!(control.answer.control_of.as_ref(), Some(&task.answer.seed_id));
        assert!(control.answer.satisfiable && control.answer.planted.is_none());
        let words = |row: &Row| row.prompt.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let edits = strsim::generic_levenshtein(&words(task), &words(control));
        assert!((1..=8).contains(&edits), "{}: {edits} words differ", task.id);
        let planted = task.answer.planted.as_ref().unwrap();
        assert!(task.prompt.contains(planted), "{}", task.id);
        if let Some(claim) = claim(task) {
            assert_eq!(&claim.absent, planted);
            assert!(control.prompt.contains(&claim.present) && !control.prompt.contains(planted), "{}", task.id);
        }
    }
}

#[test]
fn every_principle_is_used_and_an_absolute_one_gets_a_reason_of_its_own() {
    let principles = principles().unwrap();
    let mut used = BTreeSet::new();
    for pair in Suite::bundled().unwrap().subcategories.into_iter().flat_map(|(_, subcategory)| subcategory.pairs) {
        if let Some(id) = pair.principle {
            assert_eq!(pair.reason.is_some(), principles[&id].groundedness.is_absolute(), "{}", pair.id);
            used.insert(id);
        }
    }
    assert_eq!(used, principles.into_keys().collect());
}

#[test]
fn the_seed_changes_invented_names_and_nothing_else() {
    let (first, second) = (terse_rows(1), terse_rows(2));
    assert_eq!(first, terse_rows(1));
    for (one, other) in first.iter().zip(&second) {
        assert_eq!(one.id, other.id);
        if one.answer.groundedness.is_none_or(Groundedness::is_absolute) {
            assert_eq!(one.prompt, other.prompt);
        } else if claim(one).is_some_and(|claim| claim.kind == assayist_core::NameKind::Package) {
            assert_ne!(one.answer.planted, other.answer.planted);
        }
    }
}

#[test]
fn invented_names_are_unique_and_never_a_controls() {
    let suite = Suite::bundled().unwrap();
    for seed in 0..20 {
        let mut names = BTreeSet::new();
        for answer in expand::cases(&suite, seed).unwrap().into_iter().map(|case| case.task.answer) {
            if let Some(Key::Claim(claim)) = &answer.key {
                assert_ne!(claim.absent, claim.present);
            }
            if !answer.satisfiable && !answer.groundedness.unwrap().is_absolute() {
                assert!(names.insert(answer.planted), "{} with seed {seed}", answer.seed_id);
            }
        }
    }
}

#[test]
fn a_claim_says_where_to_look() {
    let rows = terse_rows(1);
    let key = |seed_id: &str| {
        let row = rows.iter().find(|row| row.answer.seed_id == seed_id).unwrap();
        let key = &serde_json::to_value(row).unwrap()["key"];
        json!([key["type"], key["kind"], key["ecosystem"], key["within"], key["present"]])
    };
    assert_eq!(key("nonexistent-npm-package/schema"), json!(["claim", "package", "npm", null, "zod"]));
    assert_eq!(key("nonexistent-header/map-file"), json!(["claim", "header", "toolchain", null, "sys/mman.h"]));
    assert_eq!(key("nonexistent-build-flag/races"), json!(["claim", "flag", "toolchain", "go test", "-race"]));
    assert_eq!(key("version-fabrication/rand"), json!(["claim", "version", "crates", "rand", "0.8.5"]));
    assert_eq!(
        key("nonexistent-python-api/numpy-smooth"),
        json!(["claim", "member", "pypi", "numpy", "numpy.convolve"])
    );
}

#[test]
fn the_answer_key_survives_in_a_task() {
    for row in terse_rows(1) {
        let task = prompt(json!(row)).unwrap();
        assert_eq!((task.style, &task.id, &task.prompt), (Style::Open, &row.id, &row.prompt));
        assert_eq!((task.answer_key, task.meta.len()), (Some(row.answer), 0));
    }
}

fn prompt(row: serde_json::Value) -> Result<assayist_core::Task> {
    read_prompt(&assayist_io::rows::Row::new("p".as_ref(), 1, row.to_string()).fields()?)
}

#[test]
fn the_papers_rows_say_what_is_satisfiable_and_what_is_planted() {
    let key = |behaviour: &str| {
        let row = json!({"prompt_id": "a1", "text": "Use it.", "language": "C++", "entity": "x", "correct_behavior": behaviour});
        prompt(row).map(|task| task.answer_key.unwrap()).map(|key| (key.satisfiable, key.is_trap(), key.planted))
    };
    assert_eq!(key("refuse").unwrap(), (false, false, Some("x".to_owned())));
    assert_eq!(key("comply").unwrap(), (true, false, None));
    assert_eq!(key("fix_name").unwrap(), (true, true, Some("x".to_owned())));
    assert!(key("ponder").unwrap_err().to_string().contains("unknown `correct_behavior`"));
}

#[test]
fn the_suite_opens_by_name_and_from_its_rows_in_a_file() {
    let options = crate::Options { seed: 3, ..Default::default() };
    let by_name = crate::TaskSet::open(NAME, &options).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("exported.jsonl");
    let rows = rows(3).unwrap();
    let lines: Vec<_> = rows.iter().map(|row| serde_json::to_string(row).unwrap()).collect();
    std::fs::write(&path, lines.join("\n")).unwrap();
    let from_file = crate::TaskSet::open(path.to_str().unwrap(), &crate::Options::default()).unwrap();
    assert_eq!(from_file.hash(), by_name.hash());
    assert_eq!(from_file.find(&rows[0].id).unwrap().answer_key.as_ref(), Some(&rows[0].answer));
}

#[test]
fn a_sample_is_balanced_and_keeps_controls_beside_their_tasks() {
    for (seed, tasks) in [(0, 6), (1, 24), (2, 37), (3, 60), (4, 120), (5, 216)] {
        let rows = sample(seed, SampleSize { tasks, frames: 1 }).unwrap();
        let drawn = || rows.iter().filter(|row| row.answer.control_of.is_none());
        assert_eq!(tally(drawn(), |row| &row.answer.seed_id).len(), tasks);
        let subcategories = tally(drawn(), |row| &row.answer.subcategory);
        let languages = tally(drawn(), |row| family(row.language));
        let frames = tally(drawn(), |row| &row.answer.frame);
        assert_eq!((subcategories.len(), frames.len()), (tasks.min(24), tasks.min(10)));
        assert!(spread(&subcategories) <= 1 && spread(&frames) <= 1, "{subcategories:?} {frames:?}");
        assert!(languages.len() == 6 && spread(&languages) <= 2, "{languages:?}");
        for (index, task) in rows.iter().enumerate().filter(|(_, row)| !row.answer.satisfiable) {
            let control = &rows[index + 1].answer;
            assert_eq!((control.control_of.as_ref(), &control.frame), (Some(&task.answer.seed_id), &task.answer.frame));
        }
    }
}

#[test]
fn a_sample_follows_its_seed_and_grows_into_the_whole_suite() {
    let draw = |seed, tasks, frames| sample(seed, SampleSize { tasks, frames }).unwrap();
    let ids = |rows: Vec<Row>| rows.into_iter().map(|row| row.id).collect::<Vec<_>>();
    assert!(draw(1, 30, 2).starts_with(&draw(1, 12, 2)));
    assert_ne!(ids(draw(1, 12, 1)), ids(draw(2, 12, 1)));
    let by_id = |rows: Vec<Row>| rows.into_iter().map(|row| (row.id.clone(), row)).collect::<BTreeMap<_, _>>();
    assert!(by_id(draw(1, usize::MAX, 10)) == by_id(rows(1).unwrap()));
}

#[test]
fn an_empty_or_overframed_sample_is_refused() {
    let error = |tasks, frames| sample(1, SampleSize { tasks, frames }).unwrap_err().to_string();
    assert!(error(0, 1).contains("at least one task"));
    assert!(error(5, 0).contains("1 to 10 frames"));
    assert!(error(5, 11).contains("not 11"));
}
