//! One study on many machines: shards, Slurm, and joining the results.

mod merge;
mod scheduler;
pub mod slurm;

pub use merge::merge;
