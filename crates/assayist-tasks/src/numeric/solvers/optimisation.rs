//! Dynamic programming and graphs, on pseudo-random data.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::stream;

pub fn triangle_path(n: i64, s: i64) -> i64 {
    let mut cells = stream(s, n * (n + 1) / 2);
    let mut best = vec![0; n as usize + 1];
    for length in (1..=n as usize).rev() {
        let row = cells.split_off(cells.len() - length);
        best = row.iter().zip(best.windows(2)).map(|(cell, below)| cell % 10_000 + below[0].max(below[1])).collect();
    }
    best[0]
}

pub fn knapsack(n: i64, c: i64, s: i64) -> i64 {
    let mut best = vec![0; c as usize + 1];
    for item in stream(s, 2 * n).chunks(2) {
        let (weight, worth) = (1 + item[0] as usize % 60, item[1] % 100_000);
        for room in (weight..best.len()).rev() {
            best[room] = best[room].max(best[room - weight] + worth);
        }
    }
    best[c as usize]
}

pub fn rising_sum(n: i64, s: i64) -> i64 {
    let mut endings: Vec<(i64, i64)> = Vec::new();
    for entry in stream(s, n).into_iter().map(|term| term % 100_000) {
        let before = endings.iter().filter(|(last, _)| *last < entry).map(|&(_, total)| total).max();
        endings.push((entry, entry + before.unwrap_or(0)));
    }
    endings.into_iter().map(|(_, total)| total).max().unwrap_or(0)
}

/// Dijkstra's algorithm.
pub fn shortest_paths(n: i64, s: i64) -> i64 {
    let terms = stream(s, 2 * n);
    let mut reached = vec![false; n as usize];
    let mut frontier = BinaryHeap::from([Reverse((0, 0))]);
    let mut total = 0;
    while let Some(Reverse((distance, vertex))) = frontier.pop() {
        if std::mem::replace(&mut reached[vertex], true) {
            continue;
        }
        total += distance;
        for (target, term) in [vertex + 1, 3 * vertex + 2].into_iter().zip(&terms[2 * vertex..]) {
            frontier.push(Reverse((distance + 1 + term % 1000, target % reached.len())));
        }
    }
    total
}

/// Prim's algorithm.
pub fn spanning_tree(n: i64, s: i64) -> i64 {
    // Each vertex outside the tree, by its cheapest edge into the tree and its term.
    let mut outside: Vec<_> = stream(s, n).into_iter().map(|term| (i64::MAX, term)).collect();
    outside[0].0 = 0;
    let mut total = 0;
    while let Some(nearest) = (0..outside.len()).min_by_key(|&index| outside[index].0) {
        let (weight, joined) = outside.swap_remove(nearest);
        total += weight;
        for (cheapest, term) in &mut outside {
            *cheapest = (*cheapest).min((joined + *term) % 1_000_003);
        }
    }
    total
}
