//! How far two measurements agree, and what explains their variance.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Correlation {
    pub rho: f64,
    /// From Student's t, which is rough under ten pairs. `None` under three.
    pub p_value: Option<f64>,
}

/// Spearman's rank correlation. `None` where the lengths differ or a side is constant.
pub fn spearman(x: &[f64], y: &[f64]) -> Option<Correlation> {
    if x.len() != y.len() {
        return None;
    }
    let (x, y) = (centred_ranks(x), centred_ranks(y));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let spread = (dot(&x, &x) * dot(&y, &y)).sqrt();
    if spread == 0.0 {
        return None;
    }
    let rho = (dot(&x, &y) / spread).clamp(-1.0, 1.0);
    let freedom = x.len() as f64 - 2.0;
    let p_value = StudentsT::new(0.0, 1.0, freedom).ok().map(|distribution| {
        let t = rho.abs() * (freedom / (1.0 - rho * rho)).sqrt();
        if t.is_finite() { 2.0 * distribution.sf(t) } else { 0.0 }
    });
    Some(Correlation { rho, p_value })
}

/// Ranks less their mean. Ties share the mean of their ranks.
fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let centred_rank = |value: &f64| {
        let below = sorted.partition_point(|other| other < value);
        let above = sorted.len() - sorted.partition_point(|other| other <= value);
        (below as f64 - above as f64) / 2.0
    };
    values.iter().map(centred_rank).collect()
}

/// Cohen's kappa from a square confusion matrix. `None` where chance alone would agree every time.
pub fn cohens_kappa(confusion: &[Vec<u64>]) -> Option<f64> {
    if confusion.iter().any(|row| row.len() != confusion.len()) {
        return None;
    }
    let total = confusion.iter().flatten().sum::<u64>() as f64;
    let (mut agreed, mut by_chance) = (0.0, 0.0);
    for (label, row) in confusion.iter().enumerate() {
        agreed += row[label] as f64 * total;
        by_chance += row.iter().sum::<u64>() as f64 * confusion.iter().map(|row| row[label]).sum::<u64>() as f64;
    }
    (by_chance < total * total).then(|| (agreed - by_chance) / (total * total - by_chance))
}

/// Shares of the total sum of squares (eta squared). They add up to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct VarianceShares {
    pub rows: f64,
    pub columns: f64,
    /// Interaction and noise.
    pub residual: f64,
}

/// The two-way analysis of a full grid with one value a cell. `None` where it is ragged or constant.
pub fn variance_shares(grid: &[Vec<f64>]) -> Option<VarianceShares> {
    let columns = grid.first()?.len();
    if columns == 0 || grid.iter().any(|row| row.len() != columns) {
        return None;
    }
    let (height, width) = (grid.len() as f64, columns as f64);
    let grand_mean = grid.iter().flatten().sum::<f64>() / (height * width);
    let square = |value: f64| (value - grand_mean).powi(2);
    let total: f64 = grid.iter().flatten().copied().map(square).sum();
    if grid.iter().flatten().all(|value| *value == grid[0][0]) {
        return None;
    }
    let of_rows: f64 = grid.iter().map(|row| square(row.iter().sum::<f64>() / width)).sum();
    let of_columns: f64 = (0..columns).map(|at| square(grid.iter().map(|row| row[at]).sum::<f64>() / height)).sum();
    let (rows, columns) = (width * of_rows / total, height * of_columns / total);
    Some(VarianceShares { rows, columns, residual: (1.0 - rows - columns).max(0.0) })
}
