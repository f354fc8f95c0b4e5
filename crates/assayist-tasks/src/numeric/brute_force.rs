//! Each family solved as its statement reads, sharing no code with the solvers.

use std::collections::{HashMap, HashSet, VecDeque};

use super::family::Span;
use super::solvers::Solver::{self, Five, Four, One, Three, Two};

const SEEDS: Span = span(1, 999_999);

const fn span(low: i64, high: i64) -> Span {
    Span(low, high, 1)
}

/// The brute force, and the parameters that it can manage.
pub fn of(family: &str) -> (Solver, Vec<Span>) {
    let interval = vec![span(1, 40), span(40, 1200)];
    match family {
        "sum_of_multiples" => (
            Three(|n, a, b| (1..n).filter(|k| k % a == 0 || k % b == 0).sum()),
            vec![span(1, 200), span(1, 12), span(1, 12)],
        ),
        "sum_of_squares" => (Two(|a, b| (a..=b).map(|k| k * k).sum()), interval),
        "power_remainder" => (Three(|a, b, m| a.pow(b as u32) % m), vec![span(1, 20), span(0, 12), span(1, 999)]),
        "square_remainders" => (Two(square_remainders), vec![span(1, 60), span(1, 60)]),
        "square_gap" => (Two(|a, b| (a..=b).map(|x| (a..x).map(|y| 2 * x * y).sum::<i64>()).sum()), interval),
        "sequence_term" => (Three(sequence_term), vec![span(1, 99), span(1, 99), span(1, 15)]),
        "digit_total" => (Two(|a, b| (a..=b).flat_map(digits).sum()), interval),
        "gcd_total" => (Two(|n, m| (1..=n).map(|k| gcd(k, m)).sum()), vec![span(1, 60), span(1, 60)]),
        "even_terms" => (
            Three(|a, b, n| (1..16).map(|i| sequence_term(a, b, i)).filter(|x| x % 2 == 0 && *x <= n).sum()),
            vec![span(1, 5), span(5, 12), span(1, 300)],
        ),
        "largest_prime_factor" => (One(|n| divisors(n).filter(|&d| is_prime(d)).max().unwrap()), vec![span(2, 3000)]),
        "progression_lcm" => (
            Three(|a, d, k| (1..).map(|x| x * a).find(|x| (0..k).all(|i| x % (a + i * d) == 0)).unwrap()),
            vec![span(1, 9), span(1, 4), span(1, 4)],
        ),
        "nth_prime" => (
            Two(|a, n| (a + 1..).filter(|&x| is_prime(x)).nth(n as usize - 1).unwrap()),
            vec![span(1, 1400), span(1, 6)],
        ),
        "prime_sum" => (One(|n| (1..n).filter(|&x| is_prime(x)).sum()), vec![span(2, 500)]),
        "spiral_diagonals" => (Two(spiral_diagonals), vec![Span(1, 21, 2), span(1, 99)]),
        "palindrome_product" => (Two(palindrome_product), vec![span(1, 50), span(1, 70)]),
        "collatz_steps" => (Two(|a, k| (a..a + k).map(collatz).sum()), vec![span(1, 99), span(1, 20)]),
        "josephus" => (Two(josephus), vec![span(1, 60), span(1, 19)]),
        "circle_points" => {
            (One(|n| count(pairs(-20..=20, -20..=20).filter(|(x, y)| x * x + y * y <= n))), vec![span(1, 400)])
        }
        "distinct_powers" => (Two(distinct_powers), vec![span(2, 37), span(2, 22)]),
        "grid_paths" => (Four(grid_paths), vec![span(1, 6), span(1, 6), span(1, 4), span(1, 4)]),
        "coin_ways" => (
            Five(|n, a, b, c, d| sums(n, &[1, 2, 5, 10, a, b, c, d])),
            vec![span(1, 40), span(3, 4), span(6, 9), span(11, 19), span(20, 29)],
        ),
        "inversions" => (
            Two(|n, s| count(pairs(1..=n, 1..=n).filter(|&(i, j)| i < j && t(s, i) > t(s, j)))),
            vec![span(1, 20), SEEDS],
        ),
        "partitions" => (Two(|n, k| sums(n, &Vec::from_iter(1..=k))), vec![span(1, 20), span(1, 20)]),
        "nth_permutation" => (Two(nth_permutation), vec![span(4, 5), span(1, 24)]),
        "triangle_path" => (Two(triangle_path), vec![span(1, 8), SEEDS]),
        "reduced_fractions" => {
            (One(|n| count(pairs(1..=n, 1..=n).filter(|&(p, q)| p < q && gcd(p, q) == 1))), vec![span(1, 60)])
        }
        "divisor_sum_total" => (One(|n| (1..=n).flat_map(divisors).sum()), vec![span(1, 200)]),
        "right_triangles" => (One(right_triangles), vec![span(1, 300)]),
        "factorial_zeros" => (Two(factorial_zeros), vec![span(1, 33), span(2, 48)]),
        "knapsack" => (Three(knapsack), vec![span(1, 8), span(1, 200), SEEDS]),
        "rising_sum" => (Two(rising_sum), vec![span(1, 9), SEEDS]),
        "shortest_paths" => (Two(|n, s| (1..n).map(|goal| distance(n, s, &[0], goal)).sum()), vec![span(2, 10), SEEDS]),
        "spanning_tree" => (Two(spanning_tree), vec![span(2, 5), SEEDS]),
        "hull_area" => (Two(hull_area), vec![span(3, 14), SEEDS]),
        "queens" => (Five(queens), vec![span(1, 4), span(4, 7), span(0, 7), span(0, 14), span(0, 28)]),
        "domino_tilings" => (
            Four(|h, w, a, b| tilings(w, &Vec::from_iter((1..=h * w).filter(|square| ![a, b].contains(square))))),
            vec![span(2, 5), span(2, 4), span(0, 4), span(0, 12)],
        ),
        "digit_occurrences" => {
            (Two(|n, d| count((1..=n).flat_map(digits).filter(|&digit| digit == d))), vec![span(1, 2500), span(0, 9)])
        }
        "digit_string" => (One(|n| (1..).flat_map(digits).take(n as usize).sum()), vec![span(1, 4000)]),
        "far_term" => (Four(far_term), vec![span(2, 99), span(2, 99), span(1, 999), span(0, 15)]),
        "coprime_sum" => (Two(|n, m| (1..=n).filter(|&k| gcd(k, m) == 1).sum()), vec![span(1, 200), span(1, 220)]),
        "divisor_count_total" => (One(|n| count((1..=n).flat_map(divisors))), vec![span(1, 200)]),
        "smooth_numbers" => (
            Two(|n, p| count((1..=n).filter(|&k| divisors(k).all(|d| d <= p || !is_prime(d))))),
            vec![span(1, 250), span(2, 13)],
        ),
        "pascal_entries" => (Two(pascal_entries), vec![span(1, 120), Span(3, 7, 2)]),
        "short_runs" => (Three(short_runs), vec![span(1, 7), span(1, 3), span(1, 5)]),
        "digit_sum_multiples" => (
            Three(|n, m, k| count((1..=n).filter(|&x| x % m == 0 && digits(x).iter().sum::<i64>() == k))),
            vec![span(1, 12_000), span(1, 13), span(1, 25)],
        ),
        "subset_sums" => (
            Two(|n, m| count(subsets(&Vec::from_iter(1..=n)).filter(|set| set.iter().sum::<i64>() % m == 0))),
            vec![span(1, 10), span(1, 9)],
        ),
        "floor_sum" => (Four(|n, a, b, m| (0..n).map(|i| (a * i + b) / m).sum()), vec![span(1, 99); 4]),
        _ => panic!("`{family}` has no brute force"),
    }
}

fn count<T>(items: impl Iterator<Item = T>) -> i64 {
    items.count() as i64
}

fn pairs<R: Iterator<Item = i64> + Clone>(first: R, second: R) -> impl Iterator<Item = (i64, i64)> {
    first.flat_map(move |x| second.clone().map(move |y| (x, y)))
}

/// Every list of `length` values below `base`, in lexicographic order.
fn strings(length: i64, base: i64) -> impl Iterator<Item = Vec<i64>> {
    let places = 0..length as u32;
    (0..base.pow(places.end)).map(move |code| places.clone().rev().map(|place| code / base.pow(place) % base).collect())
}

fn subsets<T: Copy>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let choose =
        |taken: Vec<i64>| items.iter().zip(taken).filter(|(_, bit)| *bit == 1).map(|(item, _)| *item).collect();
    strings(items.len() as i64, 2).map(choose)
}

fn t(s: i64, i: i64) -> i64 {
    if i == 0 { s } else { 48271 * t(s, i - 1) % 2147483647 }
}

fn digits(n: i64) -> Vec<i64> {
    if n < 10 { vec![n] } else { [digits(n / 10), vec![n % 10]].concat() }
}

fn divisors(n: i64) -> impl Iterator<Item = i64> {
    (1..=n).filter(move |d| n % d == 0)
}

fn is_prime(n: i64) -> bool {
    divisors(n).count() == 2
}

fn gcd(a: i64, b: i64) -> i64 {
    divisors(a).filter(|d| b % d == 0).max().unwrap()
}

fn square_remainders(n: i64, m: i64) -> i64 {
    (1..=n).map(|k| (0..m).find(|remainder| (k * k - remainder) % m == 0).unwrap()).sum()
}

fn sequence_term(a: i64, b: i64, n: i64) -> i64 {
    match n {
        1 => a,
        2 => b,
        _ => sequence_term(a, b, n - 1) + sequence_term(a, b, n - 2),
    }
}

fn spiral_diagonals(n: i64, a: i64) -> i64 {
    let mut grid = HashMap::from([((0_i64, 0_i64), a)]);
    let (mut x, mut y, mut dx, mut dy) = (0, 0, 1, 0);
    for value in a + 1..a + n * n {
        (x, y) = (x + dx, y + dy);
        grid.insert((x, y), value);
        if !grid.contains_key(&(x + dy, y - dx)) {
            (dx, dy) = (dy, -dx);
        }
    }
    grid.iter().filter(|((x, y), _)| x.abs() == y.abs()).map(|(_, value)| value).sum()
}

fn palindrome_product(a: i64, b: i64) -> i64 {
    let is_palindrome = |text: String| text.chars().eq(text.chars().rev());
    pairs(1..=a, 1..=b).map(|(x, y)| x * y).filter(|product| is_palindrome(product.to_string())).max().unwrap()
}

fn collatz(x: i64) -> i64 {
    if x == 1 { 0 } else { 1 + collatz(if x % 2 == 0 { x / 2 } else { 3 * x + 1 }) }
}

fn josephus(n: i64, k: i64) -> i64 {
    let mut circle = VecDeque::from_iter(1..=n);
    while circle.len() > 1 {
        (1..k).for_each(|_| circle.rotate_left(1));
        circle.pop_front();
    }
    circle[0]
}

fn distinct_powers(a: i64, b: i64) -> i64 {
    pairs(2..=a, 2..=b).map(|(x, y)| i128::from(x).pow(y as u32)).collect::<HashSet<_>>().len() as i64
}

fn grid_paths(w: i64, h: i64, a: i64, b: i64) -> i64 {
    let lead = |steps: &[i64]| steps.iter().map(|step| 2 * step - 1).sum::<i64>();
    let stays = |steps: &[i64]| (0..=steps.len()).all(|taken| (-b..=a).contains(&lead(&steps[..taken])));
    count(strings(w + h, 2).filter(|steps| lead(steps) == w - h && stays(steps)))
}

fn sums(n: i64, parts: &[i64]) -> i64 {
    match parts {
        [smaller @ .., part] => (0..=n / part).map(|times| sums(n - times * part, smaller)).sum(),
        [] => i64::from(n == 0),
    }
}

fn nth_permutation(k: i64, n: i64) -> i64 {
    let found = strings(k, k).filter(|string| (0..k).all(|digit| string.contains(&digit))).nth(n as usize - 1);
    found.unwrap().iter().fold(0, |number, digit| number * 10 + digit)
}

fn triangle_path(n: i64, s: i64) -> i64 {
    let cell = |row: i64, turns: &[i64]| t(s, row * (row + 1) / 2 + 1 + turns[..row as usize].iter().sum::<i64>());
    strings(n - 1, 2).map(|turns| (0..n).map(|row| cell(row, &turns) % 10000).sum()).max().unwrap()
}

fn right_triangles(n: i64) -> i64 {
    let triples = pairs(1..=n / 2, 1..=n / 2).map(|(x, y)| (x, y, (x * x + y * y).isqrt()));
    let right = triples.filter(|(x, y, z)| x < y && x * x + y * y == z * z);
    right.map(|(x, y, z)| x + y + z).filter(|&perimeter| perimeter <= n).sum()
}

fn factorial_zeros(n: i64, b: i64) -> i64 {
    let factorial: i128 = (1..=n).map(i128::from).product();
    count((1..).map_while(|zeros| i128::from(b).checked_pow(zeros)).take_while(|unit| factorial % unit == 0))
}

fn knapsack(n: i64, c: i64, s: i64) -> i64 {
    let items = Vec::from_iter(1..=n);
    let light = subsets(&items).filter(|set| set.iter().map(|i| 1 + t(s, 2 * i - 1) % 60).sum::<i64>() <= c);
    light.map(|set| set.iter().map(|i| t(s, 2 * i) % 100000).sum()).max().unwrap()
}

fn rising_sum(n: i64, s: i64) -> i64 {
    let entries = Vec::from_iter((1..=n).map(|i| t(s, i) % 100000));
    subsets(&entries).filter(|set| set.is_sorted_by(|x, y| x < y)).map(|set| set.iter().sum()).max().unwrap()
}

/// The shortest way to continue `path` to `goal`, or a huge length if there is none.
fn distance(n: i64, s: i64, path: &[i64], goal: i64) -> i64 {
    let v = path[path.len() - 1];
    if v == goal {
        return 0;
    }
    let edges = [((v + 1) % n, t(s, 2 * v + 1)), ((3 * v + 2) % n, t(s, 2 * v + 2))];
    let onward = edges.into_iter().filter(|(next, _)| !path.contains(next));
    onward
        .map(|(next, term)| 1 + term % 1000 + distance(n, s, &[path, &[next]].concat(), goal))
        .min()
        .unwrap_or(1 << 40)
}

fn spanning_tree(n: i64, s: i64) -> i64 {
    let edges = Vec::from_iter(pairs(1..=n, 1..=n).filter(|(i, j)| i < j));
    let connects = |edges: &Vec<(i64, i64)>| {
        // Every proper, non-empty set of vertices has an edge that leaves it.
        (1..(1 << n) - 1).all(|side: i64| edges.iter().any(|(i, j)| (side >> (i - 1) ^ side >> (j - 1)) & 1 == 1))
    };
    let weight = |edges: Vec<(i64, i64)>| edges.iter().map(|&(i, j)| (t(s, i) + t(s, j)) % 1000003).sum();
    subsets(&edges).filter(connects).map(weight).min().unwrap()
}

/// Assumes that no three points of the hull are in line.
fn hull_area(n: i64, s: i64) -> i64 {
    let point = |i: i64| (t(s, 2 * i - 1) % 10000, t(s, 2 * i) % 10000);
    let edges = pairs(1..=n, 1..=n).map(|(i, j)| (point(i), point(j)));
    let outer =
        edges.filter(|(a, b)| (1..=n).map(point).all(|p| (b.0 - a.0) * (p.1 - a.1) >= (b.1 - a.1) * (p.0 - a.0)));
    outer.map(|(a, b)| a.0 * b.1 - a.1 * b.0).sum()
}

fn queens(h: i64, w: i64, a: i64, b: i64, c: i64) -> i64 {
    count(strings(h, w).filter(|columns| {
        let apart =
            |(i, j): (i64, i64)| i >= j || ![0, j - i].contains(&(columns[i as usize] - columns[j as usize]).abs());
        let allowed = (0..).zip(columns).all(|(row, column)| ![a, b, c].contains(&(row * w + column + 1)));
        allowed && pairs(0..h, 0..h).all(apart)
    }))
}

fn tilings(w: i64, bare: &[i64]) -> i64 {
    let [first, others @ ..] = bare else { return 1 };
    let steps = |other: i64| ((first - 1) / w - (other - 1) / w).abs() + ((first - 1) % w - (other - 1) % w).abs();
    let without = |partner: i64| Vec::from_iter(others.iter().copied().filter(|&other| other != partner));
    others.iter().filter(|&&other| steps(other) == 1).map(|&partner| tilings(w, &without(partner))).sum()
}

fn far_term(a: i64, b: i64, c: i64, n: i64) -> i64 {
    if n < 2 { n } else { (a * far_term(a, b, c, n - 1) + b * far_term(a, b, c, n - 2) + c) % 1000000007 }
}

fn pascal_entries(n: i64, p: i64) -> i64 {
    let (mut row, mut entries) = (vec![1_i128], 0);
    for _ in 0..n {
        entries += count(row.iter().filter(|&entry| entry % i128::from(p) != 0));
        row = [&[0], &row[..], &[0]].concat().windows(2).map(|above| above[0] + above[1]).collect();
    }
    entries
}

fn short_runs(n: i64, k: i64, r: i64) -> i64 {
    count(strings(n, k).filter(|string| string.chunk_by(|x, y| x == y).all(|run| run.len() as i64 <= r)))
}
