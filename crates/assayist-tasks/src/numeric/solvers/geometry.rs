//! Lattice points and figures.

use super::{gcd, stream};

type Point = (i64, i64);

/// The corners of the ring whose side is `side` end at cell `side * side`, and are `side - 1` apart.
pub fn spiral_diagonals(n: i64, a: i64) -> i64 {
    a + (3..=n).step_by(2).map(|side| 4 * (side * side + a - 1) - 6 * (side - 1)).sum::<i64>()
}

pub fn circle_points(n: i64) -> i64 {
    1 + 4 * (0..=n.isqrt()).map(|x| (n - x * x).isqrt()).sum::<i64>()
}

/// Euclid's formula gives each primitive triple once; the others are its multiples.
pub fn right_triangles(n: i64) -> i64 {
    let mut total = 0;
    for u in 2..=(n / 2).isqrt() {
        for v in (1 + u % 2..u).step_by(2).take_while(|v| 2 * u * (u + v) <= n).filter(|&v| gcd(u, v) == 1) {
            let perimeter = 2 * u * (u + v);
            let multiples = n / perimeter;
            total += perimeter * multiples * (multiples + 1) / 2;
        }
    }
    total
}

fn cross(origin: Point, a: Point, b: Point) -> i64 {
    (a.0 - origin.0) * (b.1 - origin.1) - (a.1 - origin.1) * (b.0 - origin.0)
}

/// The shoelace sum along the half of the hull that sorted points give.
fn half_hull<'a>(points: impl Iterator<Item = &'a Point>) -> i64 {
    let mut chain: Vec<Point> = Vec::new();
    for &point in points {
        while matches!(chain[..], [.., before, last] if cross(before, last, point) <= 0) {
            chain.pop();
        }
        chain.push(point);
    }
    chain.windows(2).map(|edge| cross((0, 0), edge[0], edge[1])).sum()
}

pub fn hull_area(n: i64, s: i64) -> i64 {
    let mut points: Vec<_> = stream(s, 2 * n).chunks(2).map(|pair| (pair[0] % 10_000, pair[1] % 10_000)).collect();
    points.sort_unstable();
    half_hull(points.iter()) + half_hull(points.iter().rev())
}
