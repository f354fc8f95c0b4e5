//! The product as users meet it, through its binary.

mod agents;
mod bad_days;
mod bring_your_own;
mod check;
mod cluster;
mod compare;
mod counting;
mod fabrication;
mod formats;
mod grade;
mod hallucination;
mod isolation;
mod judge;
mod keeping;
mod languages;
mod money;
mod providers;
mod report;
mod repositories;
mod robustness;
mod run;
mod scripted;
mod snapshots;
mod suite;
mod support;
mod terminal;
