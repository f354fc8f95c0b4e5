mod download;
mod output;
mod rows;
