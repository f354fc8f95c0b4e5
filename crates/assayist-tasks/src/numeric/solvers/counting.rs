//! Combinatorics.

use super::{MODULUS, power};

/// The ways to write `n` as a sum of `parts`, without regard to order.
fn sums(n: i64, parts: impl IntoIterator<Item = i64>) -> i64 {
    let mut ways = vec![0; n as usize + 1];
    ways[0] = 1;
    for part in parts.into_iter().map(|part| part as usize) {
        for total in part..ways.len() {
            ways[total] += ways[total - part];
        }
    }
    ways[n as usize]
}

pub fn coin_ways(n: i64, a: i64, b: i64, c: i64, d: i64) -> i64 {
    sums(n, [1, 2, 5, 10, a, b, c, d])
}

pub fn partitions(n: i64, k: i64) -> i64 {
    sums(n, 1..=k)
}

pub fn grid_paths(w: i64, h: i64, a: i64, b: i64) -> i64 {
    let mut column = vec![0; h as usize + 1];
    column[0] = 1;
    for x in 0..=w {
        let mut from_below = 0;
        for (y, paths) in (0..).zip(&mut column) {
            *paths = if x - y <= a && y - x <= b { *paths + from_below } else { 0 };
            from_below = *paths;
        }
    }
    column[h as usize]
}

pub fn queens(h: i64, w: i64, a: i64, b: i64, c: i64) -> i64 {
    /// Every argument is a set of columns: those open in each remaining row, and those attacked in the first.
    fn place(rows: &[u32], straight: u32, leftwards: u32, rightwards: u32) -> i64 {
        let [open, later @ ..] = rows else { return 1 };
        let (mut free, mut ways) = (open & !(straight | leftwards | rightwards), 0);
        while free != 0 {
            let queen = 1 << free.trailing_zeros();
            free ^= queen;
            ways += place(later, straight | queen, (leftwards | queen) >> 1, (rightwards | queen) << 1);
        }
        ways
    }
    let open = |row: i64| (0..w).filter(|column| ![a, b, c].contains(&(row * w + column + 1))).map(|at| 1 << at).sum();
    place(&(0..h).map(open).collect::<Vec<u32>>(), 0, 0, 0)
}

/// Goes square by square. The state is which of the next `w` squares are already covered.
pub fn domino_tilings(h: i64, w: i64, a: i64, b: i64) -> i64 {
    let exists = |square: i64| square <= h * w && square != a && square != b;
    let mut ways = vec![0; 1 << w];
    ways[0] = 1;
    for square in 1..=h * w {
        let mut next = vec![0; ways.len()];
        for (covered, &count) in ways.iter().enumerate().filter(|(_, count)| **count > 0) {
            if covered & 1 == 1 || !exists(square) {
                next[covered >> 1] += count;
                continue;
            }
            if exists(square + w) {
                next[covered >> 1 | 1 << (w - 1)] += count;
            }
            if square % w != 0 && exists(square + 1) && covered & 2 == 0 {
                next[covered >> 1 | 1] += count;
            }
        }
        ways = next;
    }
    ways[0]
}

/// By Lucas's theorem, row `r` has as many such entries as the product of its base-`p` digits, each raised by 1.
pub fn pascal_entries(n: i64, p: i64) -> i64 {
    let (mut rest, mut count, mut full_block) = (n, 0, 1);
    while rest > 0 {
        let digit = rest % p;
        count = digit * (digit + 1) / 2 * full_block + (digit + 1) * count;
        full_block *= p * (p + 1) / 2;
        rest /= p;
    }
    count
}

/// Multiplies the polynomials `1 + x^i`, with exponents modulo `m`, which repeat every `m` factors.
pub fn subset_sums(n: i64, m: i64) -> i64 {
    let size = m as usize;
    let by_remainder = |last: usize| {
        let empty_set: Vec<_> = (0..size).map(|sum| i64::from(sum == 0)).collect();
        (1..=last).fold(empty_set, |ways, element| {
            (0..size).map(|sum| (ways[sum] + ways[(sum + size - element) % size]) % MODULUS).collect()
        })
    };
    let multiply = |left: &Vec<i64>, right: &Vec<i64>| {
        let at = |sum: usize| (0..size).map(|part| left[part] * right[(sum + size - part) % size] % MODULUS).sum();
        (0..size).map(at).map(|ways: i64| ways % MODULUS).collect()
    };
    power(by_remainder((n % m) as usize), by_remainder(size), n / m, multiply)[0]
}
