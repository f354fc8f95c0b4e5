mod download;
#[path = "../../../../tests/fuzz.rs"]
mod fuzz;
mod output;
mod rows;
