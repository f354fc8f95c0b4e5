//! The product as users meet it, through its binary.

mod agents;
mod cluster;
mod compare;
mod grade;
mod isolation;
mod languages;
mod providers;
mod report;
mod run;
mod scripted;
mod suite;
mod support;
