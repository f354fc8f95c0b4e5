//! The embedded model and its attention weights.
