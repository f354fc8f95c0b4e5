#[path = "../../../../tests/fuzz.rs"]
mod fuzz;
mod fuzzed;
mod members;
mod mock;
mod offline;
mod projects;
mod real_registry;
mod registries;
mod replies;
