//! Whether code computes its answer.
