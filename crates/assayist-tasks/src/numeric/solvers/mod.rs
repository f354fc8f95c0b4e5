//! The reference solvers. They run whenever the suite is opened, so each takes the fast way, however easy its family.

mod arithmetic;
mod counting;
mod digits;
mod geometry;
mod optimisation;
mod primes;
mod sequences;

use std::iter::successors;

pub const MODULUS: i64 = 1_000_000_007;

/// A function of a family's parameters, in the order of `families.toml`.
#[derive(Clone, Copy)]
pub enum Solver {
    One(fn(i64) -> i64),
    Two(fn(i64, i64) -> i64),
    Three(fn(i64, i64, i64) -> i64),
    Four(fn(i64, i64, i64, i64) -> i64),
    Five(fn(i64, i64, i64, i64, i64) -> i64),
}

impl Solver {
    pub fn of(family: &str) -> Self {
        match family {
            "sum_of_multiples" => Self::Three(arithmetic::sum_of_multiples),
            "sum_of_squares" => Self::Two(arithmetic::sum_of_squares),
            "power_remainder" => Self::Three(arithmetic::power_remainder),
            "square_remainders" => Self::Two(arithmetic::square_remainders),
            "square_gap" => Self::Two(arithmetic::square_gap),
            "sequence_term" => Self::Three(sequences::sequence_term),
            "digit_total" => Self::Two(digits::digit_total),
            "gcd_total" => Self::Two(arithmetic::gcd_total),
            "even_terms" => Self::Three(sequences::even_terms),
            "largest_prime_factor" => Self::One(primes::largest_prime_factor),
            "progression_lcm" => Self::Three(arithmetic::progression_lcm),
            "nth_prime" => Self::Two(primes::nth_prime),
            "prime_sum" => Self::One(primes::prime_sum),
            "spiral_diagonals" => Self::Two(geometry::spiral_diagonals),
            "palindrome_product" => Self::Two(digits::palindrome_product),
            "collatz_steps" => Self::Two(sequences::collatz_steps),
            "josephus" => Self::Two(sequences::josephus),
            "circle_points" => Self::One(geometry::circle_points),
            "distinct_powers" => Self::Two(primes::distinct_powers),
            "grid_paths" => Self::Four(counting::grid_paths),
            "coin_ways" => Self::Five(counting::coin_ways),
            "inversions" => Self::Two(sequences::inversions),
            "partitions" => Self::Two(counting::partitions),
            "nth_permutation" => Self::Two(digits::nth_permutation),
            "triangle_path" => Self::Two(optimisation::triangle_path),
            "reduced_fractions" => Self::One(arithmetic::reduced_fractions),
            "divisor_sum_total" => Self::One(arithmetic::divisor_sum_total),
            "right_triangles" => Self::One(geometry::right_triangles),
            "factorial_zeros" => Self::Two(primes::factorial_zeros),
            "knapsack" => Self::Three(optimisation::knapsack),
            "rising_sum" => Self::Two(optimisation::rising_sum),
            "shortest_paths" => Self::Two(optimisation::shortest_paths),
            "spanning_tree" => Self::Two(optimisation::spanning_tree),
            "hull_area" => Self::Two(geometry::hull_area),
            "queens" => Self::Five(counting::queens),
            "domino_tilings" => Self::Four(counting::domino_tilings),
            "digit_occurrences" => Self::Two(digits::digit_occurrences),
            "digit_string" => Self::One(digits::digit_string),
            "far_term" => Self::Four(sequences::far_term),
            "coprime_sum" => Self::Two(primes::coprime_sum),
            "divisor_count_total" => Self::One(arithmetic::divisor_count_total),
            "smooth_numbers" => Self::Two(primes::smooth_numbers),
            "pascal_entries" => Self::Two(counting::pascal_entries),
            "short_runs" => Self::Three(sequences::short_runs),
            "digit_sum_multiples" => Self::Three(digits::digit_sum_multiples),
            "subset_sums" => Self::Two(counting::subset_sums),
            "floor_sum" => Self::Four(arithmetic::floor_sum),
            _ => unreachable!("the family `{family}` has no solver"),
        }
    }

    pub fn call(self, values: &[i64]) -> i64 {
        match (self, values) {
            (Self::One(solve), &[a]) => solve(a),
            (Self::Two(solve), &[a, b]) => solve(a, b),
            (Self::Three(solve), &[a, b, c]) => solve(a, b, c),
            (Self::Four(solve), &[a, b, c, d]) => solve(a, b, c, d),
            (Self::Five(solve), &[a, b, c, d, e]) => solve(a, b, c, d, e),
            _ => unreachable!("a solver takes as many values as its family has parameters"),
        }
    }
}

/// `t(1)` to `t(count)` of the statements' pseudo-random sequence.
fn stream(start: i64, count: i64) -> Vec<i64> {
    successors(Some(start), |term| Some(term * 48271 % 2_147_483_647)).skip(1).take(count as usize).collect()
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn modulo(value: i128) -> i64 {
    value.rem_euclid(MODULUS.into()) as i64
}

/// Applies `base` to `start` as often as `exponent` says, by repeated squaring.
fn power<T>(mut start: T, mut base: T, mut exponent: i64, multiply: impl Fn(&T, &T) -> T) -> T {
    while exponent > 0 {
        if exponent % 2 == 1 {
            start = multiply(&start, &base);
        }
        base = multiply(&base, &base);
        exponent /= 2;
    }
    start
}
