mod assemble;
mod blocks;
mod compat;
#[path = "../../../../tests/fuzz.rs"]
mod fuzz;
mod parse;
mod properties;
