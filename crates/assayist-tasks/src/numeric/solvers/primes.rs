//! Primes and factorisations.

use super::modulo;

/// The prime factors in increasing order, each with its exponent.
fn factorise(mut n: i64) -> Vec<(i64, i64)> {
    let mut factors = Vec::new();
    let mut divisor = 2;
    while divisor * divisor <= n {
        let mut exponent = 0;
        while n % divisor == 0 {
            n /= divisor;
            exponent += 1;
        }
        if exponent > 0 {
            factors.push((divisor, exponent));
        }
        divisor += if divisor == 2 { 1 } else { 2 };
    }
    if n > 1 {
        factors.push((n, 1));
    }
    factors
}

fn primes_up_to(limit: i64) -> Vec<i64> {
    let limit = limit as usize;
    let mut composite = vec![false; limit + 1];
    let mut primes = if limit >= 2 { vec![2] } else { Vec::new() };
    for odd in (3..=limit).step_by(2) {
        if !composite[odd] {
            primes.push(odd as i64);
            (odd.saturating_mul(odd)..=limit).step_by(2 * odd).for_each(|multiple| composite[multiple] = true);
        }
    }
    primes
}

pub fn largest_prime_factor(n: i64) -> i64 {
    factorise(n).last().map_or(1, |&(prime, _)| prime)
}

pub fn nth_prime(a: i64, n: i64) -> i64 {
    let mut limit = a + 12 * n;
    loop {
        if let Some(prime) = primes_up_to(limit).into_iter().filter(|&prime| prime > a).nth(n as usize - 1) {
            return prime;
        }
        limit *= 2;
    }
}

/// A sieve that keeps only the total of what is left up to each quotient of the limit.
pub fn prime_sum(n: i64) -> i64 {
    let limit = n - 1;
    let root = limit.isqrt();
    let bounds: Vec<_> = (1..=root).map(|k| limit / k).chain((1..limit / root).rev()).collect();
    let slot = |bound: i64| if bound <= root { bounds.len() - bound as usize } else { (limit / bound) as usize - 1 };
    let mut totals: Vec<_> = bounds.iter().map(|bound| bound * (bound + 1) / 2 - 1).collect();
    for prime in primes_up_to(root) {
        let smaller_primes = totals[slot(prime - 1)];
        for (index, bound) in bounds.iter().take_while(|&&bound| bound >= prime * prime).enumerate() {
            totals[index] -= prime * (totals[slot(bound / prime)] - smaller_primes);
        }
    }
    totals[0]
}

pub fn factorial_zeros(n: i64, b: i64) -> i64 {
    let in_factorial = |prime: i64| (1..=n.ilog(prime)).map(|exponent| n / prime.pow(exponent)).sum::<i64>();
    factorise(b).into_iter().map(|(prime, exponent)| in_factorial(prime) / exponent).min().unwrap_or(0)
}

pub fn coprime_sum(n: i64, m: i64) -> i64 {
    fn without_multiples(n: i128, primes: &[(i64, i64)]) -> i128 {
        let [(prime, _), others @ ..] = primes else { return n * (n + 1) / 2 };
        let prime = i128::from(*prime);
        without_multiples(n, others) - prime * without_multiples(n / prime, others)
    }
    modulo(without_multiples(n.into(), &factorise(m)))
}

pub fn smooth_numbers(n: i64, p: i64) -> i64 {
    fn products(n: i64, primes: &[i64]) -> i64 {
        match primes {
            _ if n == 0 => 0,
            [] => 1,
            [only] => i64::from(n.ilog(*only)) + 1,
            [smaller @ .., largest] => products(n, smaller) + products(n / largest, primes),
        }
    }
    products(n, &primes_up_to(p))
}

/// Only powers of one root can coincide, and they do when their exponents of that root do.
pub fn distinct_powers(a: i64, b: i64) -> i64 {
    let is_root = |x: i64| factorise(x).into_iter().fold(0, |common, (_, exponent)| super::gcd(common, exponent)) == 1;
    let powers_of = |root: i64| {
        let bases = 1..=i64::from(a.ilog(root));
        let mut exponents: Vec<_> = bases.flat_map(|base| (2..=b).map(move |y| base * y)).collect();
        exponents.sort_unstable();
        exponents.dedup();
        exponents.len() as i64
    };
    (2..=a).filter(|&x| is_root(x)).map(powers_of).sum()
}
