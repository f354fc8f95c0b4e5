//! The search for the fewest edits that flip a task (Zeller's delta debugging), one question at a time.

use std::collections::HashMap;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Find out whether the edits in `subset` flip the task. `smallest` is the smallest set that is known to.
    Ask { subset: Vec<usize>, smallest: Vec<usize> },
    /// This set flips the task, and no longer does without any one of its edits.
    Minimal(Vec<usize>),
}

/// All `count` edits together flip the task. `flips` holds the answers to the earlier steps.
pub fn next_step(count: usize, flips: &HashMap<Vec<usize>, bool>) -> Step {
    let (mut smallest, mut parts): (Vec<usize>, usize) = ((0..count).collect(), 2);
    'narrowing: while smallest.len() > 1 {
        let size = smallest.len().div_ceil(parts);
        let pieces = smallest.chunks(size).map(|piece| (piece.to_vec(), 2));
        let without = |piece: &[usize]| smallest.iter().copied().filter(|edit| !piece.contains(edit)).collect();
        let complements = smallest.chunks(size).map(|piece| (without(piece), (parts - 1).max(2)));
        for (subset, next_parts) in pieces.chain(complements).collect::<Vec<_>>() {
            match flips.get(&subset) {
                None => return Step::Ask { subset, smallest },
                Some(true) => {
                    (smallest, parts) = (subset, next_parts);
                    continue 'narrowing;
                }
                Some(false) => {}
            }
        }
        if size == 1 {
            break;
        }
        parts *= 2;
    }
    Step::Minimal(smallest)
}

/// Fisher's exact test, one-sided: the chance that `with` has this many of the hits or more, if the side makes no
/// difference. Each side is (hits, trials).
pub fn excess_p_value(with: (u32, u32), without: (u32, u32)) -> f64 {
    let choose = |n: u32, k: u32| (0..k).map(|i| f64::from(n.saturating_sub(i)) / f64::from(i + 1)).product::<f64>();
    let hits = with.0 + without.0;
    let ways: f64 = (with.0..=hits).map(|own| choose(with.1, own) * choose(without.1, hits - own)).sum();
    (ways / choose(with.1 + without.1, hits)).min(1.0)
}
