//! A program of several files: which paths are allowed, and which file is the main one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use assayist_core::{Language, Style, Submission};

use super::entry::{Wanted, headers};
use crate::spec::Linking;
use crate::text::is_name_char;
use crate::{Outline, spec};

/// What a main file is called, without its extension and in small letters. The likeliest for a program comes last.
const MAIN_STEMS: [&str; 5] = ["app", "index", "solution", "__main__", "main"];

/// `path` without any `./`, or `None` if it could name something outside the submission's folder.
pub fn inner_path(path: &str) -> Option<String> {
    let is_foreign = path.starts_with('/') || path.contains(|c: char| c.is_control() || c == '\\' || c == ':');
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    (!is_foreign && !parts.is_empty() && !parts.contains(&"..")).then(|| parts.join("/"))
}

/// The files as they are, with the main one set apart. `None` if a path is not allowed or no file is in the language.
pub(super) fn assemble(wanted: &Wanted<'_>, given: &BTreeMap<String, String>) -> Option<Submission> {
    let checked = given.iter().map(|(path, text)| Some((inner_path(path)?, text.clone())));
    let mut files: BTreeMap<String, String> = checked.collect::<Option<_>>()?;
    let path = main_file(wanted, &files)?.to_owned();
    let code = files.remove(&path)?;
    let entry_point = super::entry_point_in(wanted, &code);
    Some(Submission { code, entry_point, path: Some(path), files, change: None })
}

/// The file that has the entry point, or at which the program starts.
pub(super) fn main_file<'a>(wanted: &Wanted<'_>, files: &'a BTreeMap<String, String>) -> Option<&'a str> {
    let language = wanted.language();
    let sources = files.iter().filter(|(path, code)| is_source(language, path) && !code.trim().is_empty());
    let best = sources.max_by_key(|(path, code)| {
        let stem = stem(path).to_ascii_lowercase();
        let usual_name = MAIN_STEMS.iter().position(|usual| *usual == stem);
        let depth = path.matches('/').count();
        let outline = Outline::of(language, code);
        let rank = if wanted.task.style == Style::Function {
            rank_for_function(wanted, &outline, &stem, depth)
        } else {
            let is_imported =
                files.iter().any(|(other, code)| other != *path && !is_test(other) && imports(code, path));
            let has_start = outline.function("main").is_some();
            let prints = spec(language).prints.iter().any(|sign| code.contains(sign));
            [stem == "main", !is_imported, has_start || usual_name.is_some(), prints]
        };
        (!is_test(path), rank, Reverse(depth), stem == "solution", usual_name)
    });
    best.map(|(path, _)| path.as_str())
}

fn rank_for_function(wanted: &Wanted<'_>, outline: &Outline, stem: &str, depth: usize) -> [bool; 4] {
    let named = wanted.named(outline);
    let is_filled = named.is_some_and(|name| outline.is_filled(name));
    // A file inside a package may only work when it is imported through the package.
    let binds = |name: &str| outline.items.iter().any(|item| item.defines.contains(name));
    let passes_it_on = stem == "solution" && named.is_none() && wanted.name().is_some_and(binds);
    [is_filled && depth == 0, passes_it_on, is_filled, stem == "solution" && wanted.choose(outline).is_some()]
}

/// Those of `files` that `code` uses, directly or through one another.
pub(super) fn needed_by(
    language: Language,
    code: &str,
    mut files: BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let mut needed = BTreeMap::new();
    let mut pending = vec![code.to_owned()];
    while let Some(user) = pending.pop() {
        let used = files.extract_if(.., |path, text| match spec(language).linking {
            _ if is_test(path) => false,
            Linking::Import => imports(&user, path),
            Linking::ClassName => has_word(&user, stem(path)) && !has_word(&user, &format!("class {}", stem(path))),
            Linking::Folder => {
                is_source(language, path) && !text.contains("func main(") && !shares_a_name(language, code, text)
            }
        });
        for (path, text) in used {
            pending.push(text.clone());
            needed.insert(path, text);
        }
    }
    needed
}

/// Whether two files define the same function, as two versions of one file do.
fn shares_a_name(language: Language, code: &str, other: &str) -> bool {
    let own: BTreeSet<_> = headers(language, code).collect();
    headers(language, other).any(|name| own.contains(name))
}

fn is_source(language: Language, path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let only_declares = extension.starts_with('h') || extension == "pyi" || path.ends_with(".d.ts");
    language.extensions().contains(&extension) && !only_declares
}

fn is_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_marked = ["_test.", ".test.", ".spec.", "Test.", "Tests."].iter().any(|mark| name.contains(mark));
    is_marked || name.starts_with("test_") || matches!(stem(path), "test" | "tests") || path.starts_with("tests/")
}

/// The file's name without its folder and extensions.
fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path)
}

/// Whether `code` has a line that loads the file at `path`.
fn imports(code: &str, path: &str) -> bool {
    const LOADERS: [&str; 6] = ["import", "from ", "require", "include", "mod ", "open("];
    // These files stand for their folder.
    let name = match (stem(path), path.rsplit('/').nth(1)) {
        ("__init__" | "mod" | "index", Some(folder)) => folder,
        (stem, _) => stem,
    };
    let is_comment = |line: &str| line.trim_start().starts_with("# ") || line.trim_start().starts_with("//");
    let loads = |line: &&str| LOADERS.iter().any(|word| line.contains(word)) && !is_comment(line);
    code.lines().filter(loads).any(|line| has_word(line, name))
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_name_char) && !text[at + word.len()..].starts_with(is_name_char))
}
