//! Tables, reports and comparisons.
