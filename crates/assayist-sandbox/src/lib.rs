//! Isolation and limits, with the policy as data.
