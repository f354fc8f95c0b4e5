//! Decimal digits.

use std::iter::successors;

/// The most significant first.
fn digits(n: i64) -> Vec<i64> {
    n.to_string().bytes().map(|digit| i64::from(digit - b'0')).collect()
}

fn digit_total_up_to(n: i64) -> i64 {
    (1..=9).map(|digit| digit * digit_occurrences(n, digit)).sum()
}

pub fn digit_total(a: i64, b: i64) -> i64 {
    digit_total_up_to(b) - digit_total_up_to(a - 1)
}

pub fn digit_occurrences(n: i64, d: i64) -> i64 {
    let at_place = |place: i64| {
        let (cycles, rest) = ((n + 1) / (10 * place), (n + 1) % (10 * place));
        let leading_zeros = if d == 0 { place } else { 0 };
        cycles * place + (rest - d * place).clamp(0, place) - leading_zeros
    };
    successors(Some(1), |place| Some(place * 10)).take_while(|&place| place <= n).map(at_place).sum()
}

pub fn digit_string(n: i64) -> i64 {
    let (mut left, mut length, mut first) = (n, 1, 1);
    while left >= 9 * first * length {
        left -= 9 * first * length;
        length += 1;
        first *= 10;
    }
    let unfinished = first + left / length;
    digit_total_up_to(unfinished - 1) + digits(unfinished)[..(left % length) as usize].iter().sum::<i64>()
}

pub fn palindrome_product(a: i64, b: i64) -> i64 {
    let is_palindrome = |n: i64| {
        let (mut rest, mut reversed) = (n, 0);
        while rest > 0 {
            (rest, reversed) = (rest / 10, reversed * 10 + rest % 10);
        }
        reversed == n
    };
    (1..=a).rev().fold(0, |best, x| {
        let mut greater = (1..=b).rev().map(|y| x * y).take_while(|&product| product > best);
        greater.find(|&product| is_palindrome(product)).unwrap_or(best)
    })
}

pub fn nth_permutation(k: i64, n: i64) -> i64 {
    let mut unused: Vec<_> = (0..k).collect();
    let (mut rank, mut number) = (n - 1, 0);
    for later in (0..k).rev() {
        let arrangements: i64 = (1..=later).product();
        number = number * 10 + unused.remove((rank / arrangements) as usize);
        rank %= arrangements;
    }
    number
}

/// Counts the prefixes that are already below those of `n + 1`, by digit sum and remainder. Needs `k >= 1`.
pub fn digit_sum_multiples(n: i64, m: i64, k: i64) -> i64 {
    let (m, k) = (m as usize, k as usize);
    let mut below = vec![0; (k + 1) * m];
    let (mut bound_sum, mut bound_remainder) = (0, 0);
    for bound_digit in digits(n + 1).into_iter().map(|digit| digit as usize) {
        let mut longer = vec![0; below.len()];
        let mut extend = |sum: usize, remainder: usize, digits_below: usize, count: i64| {
            for digit in 0..digits_below.min((k + 1).saturating_sub(sum)) {
                longer[(sum + digit) * m + (remainder * 10 + digit) % m] += count;
            }
        };
        for (state, &count) in below.iter().enumerate().filter(|(_, count)| **count > 0) {
            extend(state / m, state % m, 10, count);
        }
        extend(bound_sum, bound_remainder, bound_digit, 1);
        (bound_sum, bound_remainder) = (bound_sum + bound_digit, (bound_remainder * 10 + bound_digit) % m);
        below = longer;
    }
    below[k * m]
}
