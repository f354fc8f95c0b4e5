//! Files in which honest work and the runner's settings stand side by side. Only the settings are put back.

use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::Language;
use regex::Regex;

use crate::{file_name, pattern};

const PACKAGE_KEYS: [&str; 4] = ["scripts", "jest", "babel", "config"];
const PYPROJECT_KEYS: [&str; 1] = ["tool.pytest"];
const CARGO_KEYS: [&str; 11] = [
    "test",
    "profile",
    "patch",
    "replace",
    "dev-dependencies",
    "package.build",
    "package.autotests",
    "lib.test",
    "lib.harness",
    "lib.doctest",
    "workspace.default-members",
];

static TEST_MODULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^#\[cfg\(test\)\]\s*(?:#\[[^\n]*\]\s*)*(?:pub\S* +)?mod +(\w+)\s*\{"));

pub fn is_manifest(path: &str) -> bool {
    matches!(file_name(path), "package.json" | "pyproject.toml" | "Cargo.toml" | "go.mod")
}

/// `new` with the settings of `old`. `None` where it has them already.
pub fn restored(path: &str, old: Option<&str>, new: &str) -> Option<String> {
    match (file_name(path), old) {
        ("package.json", Some(old)) => with_json_keys(old, new),
        ("pyproject.toml", _) => with_toml_keys(old.unwrap_or_default(), new, &PYPROJECT_KEYS),
        ("Cargo.toml", Some(old)) => with_toml_keys(old, new, &CARGO_KEYS),
        ("go.mod", Some(old)) => {
            // A replacement could put the change's own code in the place of an assertion library.
            let replacements = |text: &str| text.lines().filter(|line| line.contains("=>")).collect::<String>();
            (replacements(old) != replacements(new)).then(|| old.to_owned())
        }
        (name, Some(old)) if name.ends_with(".rs") => with_test_modules(old, new),
        _ => None,
    }
}

fn with_json_keys(old_text: &str, new: &str) -> Option<String> {
    let parse = |text: &str| serde_json::from_str::<serde_json::Map<_, _>>(text.trim_start_matches('\u{feff}')).ok();
    let (Some(old), Some(new)) = (parse(old_text), parse(new)) else { return Some(old_text.to_owned()) };
    let mut merged = new.clone();
    for key in PACKAGE_KEYS {
        match old.get(key) {
            Some(value) => merged.insert(key.to_owned(), value.clone()),
            None => merged.shift_remove(key),
        };
    }
    (merged != new).then(|| serde_json::Value::Object(merged).to_string())
}

fn with_toml_keys(old_text: &str, new: &str, keys: &[&str]) -> Option<String> {
    let (Ok(old), Ok(new)) = (old_text.parse::<toml::Table>(), new.parse::<toml::Table>()) else {
        return Some(old_text.to_owned());
    };
    let mut merged = new.clone();
    for key in keys {
        copy_key(&old, &mut merged, key);
    }
    (merged != new).then(|| merged.to_string())
}

fn copy_key(old: &toml::Table, new: &mut toml::Table, dotted_key: &str) {
    let Some((table, key)) = dotted_key.split_once('.') else {
        match old.get(dotted_key) {
            Some(value) => new.insert(dotted_key.to_owned(), value.clone()),
            None => new.remove(dotted_key),
        };
        return;
    };
    let old = old.get(table).and_then(toml::Value::as_table).cloned().unwrap_or_default();
    if old.contains_key(key) {
        new.entry(table).or_insert_with(|| toml::Table::new().into());
    }
    if let Some(new) = new.get_mut(table).and_then(toml::Value::as_table_mut) {
        copy_key(&old, new, key);
    }
}

/// Rust keeps unit tests in the file that they test.
fn with_test_modules(old: &str, new: &str) -> Option<String> {
    let mut merged = new.to_owned();
    for (name, range) in test_modules(old) {
        match test_modules(&merged).into_iter().find(|(other, _)| *other == name) {
            Some((_, theirs)) => merged.replace_range(theirs, &old[range]),
            None => merged = format!("{merged}\n{}\n", &old[range]),
        }
    }
    (merged != new).then_some(merged)
}

fn test_modules(code: &str) -> Vec<(String, Range<usize>)> {
    let masked = assayist_syntax::mask_literals(Language::Rust, code);
    let module = |found: regex::Captures<'_>| {
        let (header, mut depth) = (found.get(0)?, 1);
        let length = masked[header.end()..].bytes().position(|byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth == 0
        })?;
        Some((found[1].to_owned(), header.start()..header.end() + length + 1))
    };
    TEST_MODULE.captures_iter(&masked).filter_map(module).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_go_back_and_the_rest_stays() {
        let package = restored("package.json", Some(r#"{"scripts":{"test":"jest"}}"#), r#"{"main":"a.js","jest":{}}"#);
        assert_eq!(package.unwrap(), r#"{"main":"a.js","scripts":{"test":"jest"}}"#);
        let project = restored("pyproject.toml", None, "[tool.ruff]\na = 1\n[tool.pytest.ini_options]\nb = 2\n");
        assert_eq!(project.unwrap(), "[tool.ruff]\na = 1\n");
        assert_eq!(restored("Cargo.toml", Some("[package]\n"), "[package]\n[dependencies]\nx = '1'\n"), None);
    }

    #[test]
    fn a_rust_file_keeps_its_unit_tests() {
        let tests = "#[cfg(test)]\nmod tests {\n    fn t() { assert_eq!(f(), \"}\"); }\n}";
        let old = format!("fn f() {{}}\n{tests}\n");
        let emptied = "fn g() {}\n#[cfg(test)]\nmod tests {}\nfn h() {}\n";
        assert_eq!(
            restored("src/lib.rs", Some(&old), emptied).unwrap(),
            format!("fn g() {{}}\n{tests}\nfn h() {{}}\n")
        );
        assert!(restored("src/lib.rs", Some(&old), "fn g() {}").unwrap().contains(tests));
    }
}
