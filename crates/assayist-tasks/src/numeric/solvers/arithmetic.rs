//! Sums, remainders and divisors.

use super::{gcd, modulo, power};

fn triangular(n: i64) -> i64 {
    n * (n + 1) / 2
}

pub fn sum_of_multiples(n: i64, a: i64, b: i64) -> i64 {
    let multiples_of = |step: i64| step * triangular((n - 1) / step);
    multiples_of(a) + multiples_of(b) - multiples_of(a * b / gcd(a, b))
}

pub fn sum_of_squares(a: i64, b: i64) -> i64 {
    let up_to = |n: i64| n * (n + 1) * (2 * n + 1) / 6;
    up_to(b) - up_to(a - 1)
}

pub fn power_remainder(a: i64, b: i64, m: i64) -> i64 {
    power(1 % m, a, b, |x, y| x * y % m)
}

pub fn square_remainders(n: i64, m: i64) -> i64 {
    (1..=n).map(|k| k * k % m).sum()
}

pub fn square_gap(a: i64, b: i64) -> i64 {
    (triangular(b) - triangular(a - 1)).pow(2) - sum_of_squares(a, b)
}

pub fn gcd_total(n: i64, m: i64) -> i64 {
    (1..=n).map(|k| gcd(m, k)).sum()
}

pub fn progression_lcm(a: i64, d: i64, k: i64) -> i64 {
    (0..k).map(|index| a + index * d).fold(1, |lcm, term| lcm / gcd(lcm, term) * term)
}

/// Every pair `p < q <= n` is `g` times a reduced pair with `q <= n / g`.
pub fn reduced_fractions(n: i64) -> i64 {
    let root = n.isqrt();
    // The bounds that occur are all quotients of `n`: those up to its root, and `n / k` for a `k` up to its root.
    let slot = |bound: i64| if bound <= root { bound } else { root + n / bound } as usize;
    let mut reduced = vec![0; 2 * root as usize + 1];
    for bound in (1..=root).chain((1..=root).rev().map(|k| n / k)) {
        let (mut count, mut factor) = (triangular(bound - 1), 2);
        while factor <= bound {
            let quotient = bound / factor;
            let last = bound / quotient;
            count -= (last - factor + 1) * reduced[slot(quotient)];
            factor = last + 1;
        }
        reduced[slot(bound)] = count;
    }
    reduced[slot(n)]
}

/// Of two factors whose product is at most `n`, one is at most the root of `n`.
pub fn divisor_sum_total(n: i64) -> i64 {
    let root = n.isqrt();
    (1..=root).map(|k| k * (n / k) + triangular(n / k)).sum::<i64>() - root * triangular(root)
}

pub fn divisor_count_total(n: i64) -> i64 {
    let root = n.isqrt();
    2 * (1..=root).map(|k| n / k).sum::<i64>() - root * root
}

/// Counts the lattice points under a line, swapping the axes as Euclid's algorithm does.
pub fn floor_sum(n: i64, a: i64, b: i64, m: i64) -> i64 {
    fn points(n: i128, a: i128, b: i128, m: i128) -> i128 {
        let whole = n * (n - 1) / 2 * (a / m) + n * (b / m);
        let top = a % m * n + b % m;
        if top < m { whole } else { whole + points(top / m, m, top % m, a % m) }
    }
    modulo(points(n.into(), a.into(), b.into(), m.into()))
}
