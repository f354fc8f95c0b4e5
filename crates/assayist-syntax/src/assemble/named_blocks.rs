//! A reply whose blocks stand under the names of files, and so make a program of several.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use assayist_core::Language;
use regex::Regex;

use super::entry::Wanted;
use super::files::{self, inner_path};
use super::reply::{is_answer, may_be_in};
use crate::CodeBlock;
use crate::spec::pattern;
use crate::text::filled_lines;

static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_./\\-]*[A-Za-z0-9_]\.([a-z]{1,4})\b"));
/// Besides source files, a program can bring its data. A `.txt` file in a reply is an example of its input.
const DATA_EXTENSIONS: [&str; 4] = ["json", "csv", "toml", "yaml"];

/// The main file of a reply, and the other files that it needs.
pub(super) struct Project {
    pub path: String,
    pub code: String,
    pub files: BTreeMap<String, String>,
}

/// `None` unless the main file needs another. Of two blocks under one name the later counts.
pub(super) fn project(wanted: &Wanted<'_>, reply: &str, blocks: &[CodeBlock<'_>]) -> Option<Project> {
    let language = wanted.language();
    let prose_starts = [0].into_iter().chain(blocks.iter().map(|block| block.range.end));
    let path_for = |(start, block): (usize, &CodeBlock<'_>)| {
        let path = path_of(&reply[start..block.range.start], block);
        path.filter(|path| may_be_in(language, block) || is_data(path))
    };
    let paths: Vec<Option<String>> = prose_starts.zip(blocks).map(path_for).collect();
    let mut named: BTreeMap<String, String> =
        paths.iter().zip(blocks).filter_map(|(path, block)| Some((path.clone()?, block.code.to_string()))).collect();
    let mut path = files::main_file(wanted, &named)?.to_owned();
    let mut code = named[&path].clone();

    // The answer's own block often has no name, and a correction of it seldom repeats the name.
    let is_unnamed_answer = |index: &usize| {
        paths[*index].is_none() && may_be_in(language, &blocks[*index]) && is_answer(wanted, &blocks[*index].code)
    };
    if let Some(index) = (0..blocks.len()).rfind(is_unnamed_answer) {
        let is_later = !paths[index..].contains(&Some(path.clone()));
        let replaces_main = is_answer(wanted, &code);
        if !replaces_main {
            path = format!("solution.{}", language.extensions()[0]);
        }
        if is_later || !replaces_main {
            code = blocks[index].code.to_string();
        }
    }
    named.remove(&path);
    let files = files::needed_by(language, &code, named);
    (!files.is_empty()).then_some(Project { path, code, files })
}

fn is_data(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| DATA_EXTENSIONS.contains(&extension))
}

/// The file that is named on the fence, in a comment on the block's first line, or on the line above the fence.
fn path_of(before: &str, block: &CodeBlock<'_>) -> Option<String> {
    let mut above = before.lines().rev().filter(|line| !line.trim().is_empty());
    let (fence, heading) = (above.next(), above.next());
    let is_label = |line: &&str| {
        line.starts_with(['#', '/']) && !line.starts_with("#include") && line.split_whitespace().count() <= 4
    };
    let comment = filled_lines(&block.code).next().filter(is_label);
    [fence, comment, heading].into_iter().flatten().find_map(|line| {
        let is_file = |found: &regex::Captures<'_>| Language::from_name(&found[1]).is_some() || is_data(&found[0]);
        let paths: Vec<_> = PATH.captures_iter(line).filter(is_file).collect();
        // "Then `main.py`, which imports `util.py`" names its own file first.
        inner_path(&paths.first()?[0])
    })
}
