mod bounded;
mod cases;
mod entries;
#[path = "../../../../tests/fuzz.rs"]
mod fuzz;
mod reviews;
mod shown;
