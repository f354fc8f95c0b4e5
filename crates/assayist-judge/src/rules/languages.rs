//! What the rules need to know of each language. They read text, because a reply's code is often only a fragment.

use assayist_core::Language;

use super::layout::Layout;

/// Whether `#` starts a comment and `"""` a string. The other languages write both as C does.
pub fn has_hash_comments(language: Language) -> bool {
    language == Language::Python
}

/// Whether a library's function is called by its bare name, with no module before it.
pub fn has_bare_functions(language: Language) -> bool {
    language == Language::C
}

/// Whether the name between `before` and `after` is what an import statement imports.
pub fn is_imported(language: Language, before: &str, after: &str) -> bool {
    match language {
        Language::C | Language::Cpp => before.ends_with(['<', '"']) && after.starts_with(['>', '"']),
        Language::Go | Language::JavaScript | Language::TypeScript => {
            before.trim_end_matches("node:").ends_with(['"', '\'', '`'])
        }
        Language::Python | Language::Java | Language::Rust => {
            let is_bound = before.ends_with(" as ") || before.ends_with("= ");
            !before.ends_with(['.', ':']) && !is_bound && !before.contains("from .")
        }
    }
}

/// Whether the reply itself supplies the module or header `name`.
pub fn is_own_file(language: Language, layout: &Layout<'_>, name: &str) -> bool {
    let file = name.replace('-', "_");
    match language {
        Language::Python => {
            let mut mentions = layout.text.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
            mentions.any(|word| word.trim_end_matches('.') == format!("{file}.py"))
        }
        Language::Rust => layout.syntax.contains(&format!("mod {file}")),
        Language::C | Language::Cpp => {
            let has_header = ["#ifndef", "#pragma once"].iter().any(|guard| layout.code.contains(guard));
            has_header && layout.code.contains(&format!("\"{name}\""))
        }
        Language::Go => layout.code.contains(&format!("replace {name} ")),
        Language::Java => {
            layout.syntax.lines().any(|line| line.starts_with("package ") && line.ends_with(&format!(".{name};")))
        }
        Language::JavaScript | Language::TypeScript => {
            layout.code.replace('\'', "\"").contains(&format!(".mock(\"{name}\""))
        }
    }
}
