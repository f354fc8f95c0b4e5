//! From a sample to its verdict.
