use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::process::{Command, Stdio};

use assayist_core::{Style, Task, Tests, content};

use super::brute_force;
use super::family::{FRESH_ANSWERS, Family};
use crate::{Options, TaskSet};

fn open(seed: u64) -> TaskSet {
    TaskSet::open("numeric", &Options { seed, ..Options::default() }).unwrap()
}

fn answer(set: &TaskSet, task: &Task) -> i64 {
    let Tests::Calls { cases, .. } = &*set.tests(task).unwrap() else { panic!("{} has no calls", task.id) };
    assert_eq!((cases.len(), cases[0].input.as_str()), (1, "[]"));
    cases[0].output.parse().unwrap()
}

#[test]
fn solvers_agree_with_brute_force() {
    for family in Family::all().unwrap() {
        let (brute_force, spans) = brute_force::of(&family.name);
        let draw = |trial: u64| {
            let random = |index: usize| content::number(trial, &[&family.name, &index.to_string()]);
            spans.iter().enumerate().map(|(index, span)| span.pick(random(index))).collect::<Vec<_>>()
        };
        let lowest = spans.iter().map(|span| span.0).collect();
        let mut answers = HashSet::new();
        for values in (0..60).map(draw).chain([lowest, family.example.clone()]) {
            let expected = brute_force.call(&values);
            assert_eq!(family.answer(&values), expected, "{} of {values:?}", family.name);
            answers.insert(expected);
        }
        assert!(answers.len() >= 5, "the trials of {} tell too little apart", family.name);
    }
}

#[test]
fn well_known_instances_have_their_published_answers() {
    let published = HashMap::from([
        ("sum_of_multiples", 233_168),
        ("sum_of_squares", 338_350),
        ("square_gap", 25_164_150),
        ("sequence_term", 12_586_269_025),
        ("digit_total", 27_000_001),
        ("even_terms", 4_613_732),
        ("largest_prime_factor", 6857),
        ("progression_lcm", 232_792_560),
        ("nth_prime", 104_743),
        ("prime_sum", 142_913_828_922),
        ("spiral_diagonals", 669_171_001),
        ("palindrome_product", 906_609),
        ("josephus", 31),
        ("circle_points", 31_417),
        ("distinct_powers", 9183),
        ("grid_paths", 137_846_528_820),
        ("coin_ways", 73_682),
        ("partitions", 190_569_292),
        ("nth_permutation", 2_783_915_460),
        ("reduced_fractions", 303_963_552_391),
        ("queens", 92),
        ("domino_tilings", 12_988_816),
        ("pascal_entries", 2_129_970_655_314_432),
    ]);
    let set = open(0);
    let well_known = set.tasks().iter().filter(|task| task.meta["instance"] == "well-known");
    let computed = well_known.map(|task| (task.meta["family"].as_str().unwrap(), answer(&set, task)));
    assert_eq!(computed.collect::<HashMap<_, _>>(), published);
}

#[test]
fn python_references_agree_at_full_size() {
    let set = open(7);
    let programs: Vec<_> = set.tasks().iter().map(|task| task.reference.as_ref().unwrap()).collect();
    let driver = "import json, sys\nfor code in json.load(sys.stdin): exec(code + 'print(solve())', {})";
    let mut python =
        Command::new("python3").args(["-c", driver]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    python.stdin.take().unwrap().write_all(&serde_json::to_vec(&programs).unwrap()).unwrap();
    let printed = String::from_utf8(python.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(printed.lines().count(), programs.len());
    for (task, line) in set.tasks().iter().zip(printed.lines()) {
        assert_eq!(line, answer(&set, task).to_string(), "{}", task.prompt);
    }
}

#[test]
fn problems_are_numbered_by_difficulty_and_have_one_shape() {
    let set = open(0);
    for (number, task) in (1..).zip(set.tasks()) {
        assert_eq!((&task.id, &task.meta["number"]), (&format!("numeric/{number}"), &number.into()));
        assert_eq!((task.style, task.entry_point.as_deref()), (Style::Function, Some("solve")));
        assert_eq!(task.stub, "def solve():\n");
        assert!(task.meta.keys().all(|key| ["number", "family", "difficulty", "instance", "twin"].contains(&&**key)));
    }
    let mut levels: Vec<_> = set.tasks().iter().map(|task| task.meta["difficulty"].as_str().unwrap()).collect();
    levels.dedup();
    assert_eq!(levels, ["trivial", "easy", "medium", "hard"]);
}

#[test]
fn twins_differ_in_their_numbers_alone() {
    let set = open(3);
    let wording = |task: &Task| task.prompt.replace(|letter: char| letter.is_ascii_digit(), "");
    let paired: Vec<_> = set.tasks().iter().filter(|task| task.meta.contains_key("twin")).collect();
    assert_eq!(paired.len(), 46);
    for task in paired {
        let twin = set.get(task.meta["twin"].as_str().unwrap()).unwrap();
        assert_eq!(twin.meta["twin"], task.id);
        assert_ne!(twin.meta["instance"], task.meta["instance"]);
        assert_eq!(wording(twin), wording(task));
        assert_ne!(answer(&set, twin), answer(&set, task));
    }
}

#[test]
fn fresh_answers_are_large_unstated_and_change_with_the_seed() {
    for family in Family::all().unwrap() {
        let choices: f64 = family.fresh.iter().map(|span| span.count() as f64).product();
        assert!(choices >= 5000.0, "{} has {choices} instances", family.name);
        let mut answers = HashSet::new();
        for seed in 0..10 {
            let fresh = family.fresh_instance(seed, None).unwrap();
            assert!(FRESH_ANSWERS.contains(&fresh.answer) && !fresh.values.contains(&fresh.answer));
            answers.insert(fresh.answer);
        }
        assert!(answers.len() >= 9, "{} repeats its answers", family.name);
    }
}

/// Overflow panics in a test build.
#[test]
fn the_largest_parameters_do_not_overflow() {
    for family in Family::all().unwrap() {
        let highest: Vec<_> = family.fresh.iter().map(|span| span.1).collect();
        assert!(family.answer(&highest) >= 0, "{}", family.name);
    }
}

#[test]
fn a_seed_always_gives_the_same_problems() {
    let set = open(0);
    let problems: Vec<_> = set.tasks().iter().map(|task| format!("{} {}", task.prompt, answer(&set, task))).collect();
    assert_eq!(content::id(&[&problems.concat()]), "23d30b6d3ae6f883cde535d624a32e2a");
}
