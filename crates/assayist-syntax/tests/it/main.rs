mod assemble;
mod blocks;
mod compat;
mod files;
#[path = "../../../../tests/fuzz.rs"]
mod fuzz;
mod markup;
mod parse;
mod properties;
