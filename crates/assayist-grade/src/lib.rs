//! Test runners for each language, and comparison of their results.
