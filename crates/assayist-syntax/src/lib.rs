//! Parsing for every supported language, and finding the program in a model's reply. No I/O.

mod assemble;
mod blocks;
mod outline;
mod parse;
pub mod placeholders;
mod spec;
mod text;
mod typescript;

pub use assayist_core::reasoning::without_reasoning;
pub use assemble::{Source, assemble, entry_point_of, inner_path, stop_sequences};
pub use blocks::{CodeBlock, code_blocks};
pub use outline::{Function, Item, ItemKind, Outline, functions};
pub use parse::{descendants, parse};
pub use spec::{LanguageSpec, spec};
pub use text::{comment_body_length, mask_literals, open_braces};
pub use tree_sitter;
