mod assemble;
mod blocks;
mod compat;
mod parse;
mod properties;
