//! Recurrences and other sequences.

use std::iter::successors;

use super::{MODULUS, power, stream};

type Matrix = Vec<Vec<i64>>;

fn fibonacci_like(a: i64, b: i64) -> impl Iterator<Item = i64> {
    successors(Some((a, b)), |&(term, next)| Some((next, term + next))).map(|(term, _)| term)
}

/// The row `state` after `steps` multiplications by `transition`.
fn advance(state: Vec<i64>, transition: Matrix, steps: i64) -> Vec<i64> {
    let multiply = |left: &Matrix, right: &Matrix| {
        let cell = |row: &[i64], column: usize| {
            row.iter().zip(right).fold(0, |total, (factor, other)| (total + factor * other[column]) % MODULUS)
        };
        left.iter().map(|row| (0..right.len()).map(|column| cell(row, column)).collect()).collect()
    };
    power(vec![state], transition, steps, multiply).remove(0)
}

pub fn sequence_term(a: i64, b: i64, n: i64) -> i64 {
    fibonacci_like(a, b).nth(n as usize - 1).expect("the sequence is endless")
}

/// Needs `a <= b`, so that the terms never fall.
pub fn even_terms(a: i64, b: i64, n: i64) -> i64 {
    fibonacci_like(a, b).take_while(|&term| term <= n).filter(|term| term % 2 == 0).sum()
}

pub fn collatz_steps(a: i64, k: i64) -> i64 {
    let mut steps = 0;
    for mut x in a..a + k {
        while x != 1 {
            let halvings = x.trailing_zeros();
            (x, steps) = if halvings > 0 { (x >> halvings, steps + halvings) } else { (3 * x + 1, steps + 1) };
        }
    }
    steps.into()
}

pub fn josephus(n: i64, k: i64) -> i64 {
    (2..=n).fold(0, |survivor, size| (survivor + k) % size) + 1
}

pub fn inversions(n: i64, s: i64) -> i64 {
    let (mut sorted, mut count) = (Vec::new(), 0);
    for term in stream(s, n) {
        let place = sorted.partition_point(|&earlier| earlier <= term);
        count += sorted.len() - place;
        sorted.insert(place, term);
    }
    count as i64
}

/// The state is `x(i)`, `x(i + 1)` and 1.
pub fn far_term(a: i64, b: i64, c: i64, n: i64) -> i64 {
    advance(vec![0, 1, 1], vec![vec![0, b, 0], vec![1, a, 0], vec![0, c, 1]], n)[0]
}

/// The state counts the strings by the length of their last run.
pub fn short_runs(n: i64, k: i64, r: i64) -> i64 {
    let ways = |from: i64, to: i64| if to == 1 { k - 1 } else { i64::from(to == from + 1) };
    let transition = (1..=r).map(|from| (1..=r).map(|to| ways(from, to)).collect()).collect();
    let single_letters = (1..=r).map(|run| if run == 1 { k } else { 0 }).collect();
    advance(single_letters, transition, n - 1).iter().sum::<i64>() % MODULUS
}
