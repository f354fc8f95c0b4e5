mod bounded;
mod cases;
mod entries;
mod reviews;
