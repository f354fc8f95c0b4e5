//! The hallucination judge.
