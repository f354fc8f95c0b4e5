//! The settings, ignore patterns, baseline entries and comments that a change adds. `--diff` shows them to the reviewer
//! in place of obeying them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use crate::config::{Config, SETTINGS_FILE};
use crate::diff::{Change, IGNORE_FILES};
use crate::files::{File, decode};
use crate::finding::Exception;
use crate::suppress;

pub fn added(change: &Change, config: &Config, checked: &[&File]) -> Result<Vec<Exception>> {
    let real = |file: &Option<std::path::PathBuf>| file.as_ref().and_then(|file| file.canonicalize().ok());
    let (settings, baseline) = (real(&config.file), real(&config.baseline));
    let here = Path::new(".").canonicalize()?;
    let mut found = Vec::new();
    for path in change.changed_files().filter(|path| path.is_file()) {
        let is_settings = IGNORE_FILES.iter().chain([&SETTINGS_FILE]).any(|name| path.ends_with(name));
        let counts: fn(&str) -> bool = if baseline.as_ref() == Some(path) {
            |line| line.contains("\"name\"")
        } else if is_settings || settings.as_ref() == Some(path) {
            |line| !line.starts_with('#') && !["", "]", "[check]"].contains(&line)
        } else {
            continue;
        };
        let shown = path.strip_prefix(&here).unwrap_or(path).display().to_string();
        found.extend(new_lines(&shown, change.agreed_text(path)?, &decode(&std::fs::read(path)?), counts));
    }
    for file in checked {
        if let Some(text) = file.read().ok().filter(|text| text.lines().any(suppress::is_directive)) {
            found.extend(new_lines(&file.shown(), change.old_text(&file.path)?, &text, suppress::is_directive));
        }
    }
    Ok(found)
}

fn new_lines(path: &str, old: Option<String>, new: &str, counts: fn(&str) -> bool) -> Vec<Exception> {
    let mut known: HashMap<&str, usize> = HashMap::new();
    for line in old.iter().flat_map(|old| old.lines()) {
        *known.entry(line.trim()).or_default() += 1;
    }
    let mut found = Vec::new();
    for (index, line) in new.lines().map(str::trim).enumerate().filter(|(_, line)| counts(line)) {
        match known.get_mut(line) {
            Some(left @ 1..) => *left -= 1,
            _ => found.push(Exception { path: path.to_owned(), line: index + 1, text: line.to_owned() }),
        }
    }
    found
}
