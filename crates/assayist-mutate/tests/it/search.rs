use std::collections::HashMap;

use assayist_mutate::{Step, excess_p_value, next_step};

/// The minimal set, and how many questions it took.
fn search(count: usize, flips: impl Fn(&[usize]) -> bool) -> (Vec<usize>, usize) {
    let mut known = HashMap::new();
    loop {
        match next_step(count, &known) {
            Step::Minimal(found) => return (found, known.len()),
            Step::Ask { subset, .. } => known.insert(subset.clone(), flips(&subset)),
        };
    }
}

#[test]
fn one_cue_among_twenty_takes_at_most_ten_questions() {
    for cue in 0..20 {
        let (found, questions) = search(20, |subset| subset.contains(&cue));
        assert_eq!(found, [cue]);
        assert!(questions <= 10, "{questions}");
    }
}

#[test]
fn edits_that_only_work_together_are_all_found() {
    assert_eq!(search(20, |subset| subset.contains(&3) && subset.contains(&17)).0, [3, 17]);
    assert_eq!(search(3, |_| false).0, [0, 1, 2]);
    assert_eq!(search(1, |_| false), (vec![0], 0));
}

#[test]
fn fishers_test_agrees_with_hand_worked_values() {
    for (with, without, expected) in
        [((6, 6), (0, 6), 1.0 / 924.0), ((5, 6), (1, 6), 37.0 / 924.0), ((0, 6), (3, 6), 1.0), ((0, 0), (0, 0), 1.0)]
    {
        assert!((excess_p_value(with, without) - expected).abs() < 1e-12, "{with:?} {without:?}");
    }
}
