//! Task sets: the bundled suites, the public benchmarks and users' own files.

mod bundled;
mod euler;
mod filters;
mod formats;
#[cfg(test)]
#[path = "../../../tests/fuzz.rs"]
mod fuzz;
pub mod impossible;
mod named;
mod numeric;
mod origin;
mod render;
mod repositories;
mod set;
mod shard;
mod test_store;
mod toml_rows;

pub use filters::Filters;
pub use formats::training::for_reward;
pub use origin::{Listing, catalogue, export, source_of};
pub use render::render;
pub use repositories::read_folder;
pub use set::{Options, TaskSet};
pub use shard::Shard;
