//! Puts the files to a type checker, all of a project's at once, before each is analysed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use assayist_ground::{Project, Reference, Resolver, Source};

use crate::files::{File, Kind};
use crate::suppress::CHECKER_DIRECTIVES;

/// The members that each file's types lack, for the files that a checker has read.
pub type Lacking = HashMap<PathBuf, Vec<Reference>>;

/// `text` is asked only about the files that there is a checker for.
pub fn lacking(
    resolver: &Resolver,
    projects: &[Arc<Project>],
    files: &[&File],
    text: impl Fn(&File) -> Option<String>,
) -> Lacking {
    let mut by_project: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for file in files {
        let project = &projects[file.root];
        if let Kind::Source(language) = file.kind
            && resolver.has_checker(project, language)
            && let Some((real, text)) = file.path.canonicalize().ok().zip(text(file))
        {
            by_project.entry(Arc::as_ptr(project)).or_default().push((*file, real, language, text));
        }
    }
    let mut found = Lacking::new();
    for group in by_project.values() {
        let sources: Vec<_> =
            group.iter().map(|(_, path, language, text)| Source { path, language: *language, text }).collect();
        let lacking = resolver.lacking(&projects[group[0].0.root], &sources);
        found.extend(group.iter().zip(lacking).filter_map(|((file, ..), lacking)| Some((file.path.clone(), lacking?))));
    }
    found
}

/// `text`, with the comments that would silence a checker spoilt on the lines that `old` does not have.
pub fn without_new_directives(text: &str, old: &str) -> String {
    let known: HashSet<&str> = old.lines().map(str::trim).collect();
    let spoil = |line: String, directive: &&str| line.replace(directive, &"_".repeat(directive.len()));
    let line = |line: &str| match known.contains(line.trim()) {
        true => line.to_owned(),
        false => CHECKER_DIRECTIVES.iter().fold(line.to_owned(), spoil),
    };
    text.split_inclusive('\n').map(line).collect()
}
