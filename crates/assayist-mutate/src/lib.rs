//! Rewording prompts.
