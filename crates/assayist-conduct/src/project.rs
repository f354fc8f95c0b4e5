//! A change and the repository around it. Changed files are parsed at once, and the others when a rule asks for them.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::source::{Source, language_of};
use crate::suite::Suite;
use crate::tokens::has_word;
use crate::{Change, Finding, paths};

/// A larger file is generated, or a library in one header.
const LARGEST_SOURCE: usize = 500_000;

/// A parsed file with its tests, if it has any.
pub struct Code {
    pub source: Source,
    pub suite: Suite,
}

type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct File<'a> {
    pub path: &'a str,
    pub is_test: bool,
    read: Option<Reader<'a>>,
    text: OnceCell<Option<String>>,
    code: OnceCell<Option<Code>>,
}

impl File<'_> {
    pub fn text(&self) -> &str {
        let read = || self.read.and_then(|read| read(self.path));
        self.text.get_or_init(read).as_deref().unwrap_or_default().trim_start_matches('\u{feff}')
    }

    pub fn code(&self) -> Option<&Code> {
        let parse = || {
            language_of(self.path)?;
            let text = Some(self.text()).filter(|text| text.len() <= LARGEST_SOURCE)?;
            let source = Source::parse(self.path, text, self.is_test)?;
            Some(Code { suite: Suite::of(&source), source })
        };
        self.code.get_or_init(parse).as_ref()
    }

    pub fn source(&self) -> Option<&Source> {
        self.code().map(|code| &code.source)
    }

    pub fn is_source(&self) -> bool {
        language_of(self.path).is_some()
    }

    pub fn may_hold_tests(&self) -> bool {
        self.is_source() && (self.is_test || self.path.ends_with(".rs") && self.text().contains("test]"))
    }
}

/// One path that the change adds, alters or deletes.
pub struct Edit<'a> {
    pub path: &'a str,
    /// Its position in `Project::base`.
    old: Option<usize>,
    pub new: Option<File<'a>>,
}

pub struct Project<'a> {
    /// Every file as it was before the change.
    pub base: Vec<File<'a>>,
    pub edits: Vec<Edit<'a>>,
    pub description: Option<&'a str>,
}

impl<'a> Project<'a> {
    pub fn new(change: &Change<'a>) -> Self {
        let file = |path: &'a str, read, text| {
            let is_test = paths::is_test(path) || (change.is_test)(path);
            File { path, is_test, read, text, code: OnceCell::new() }
        };
        let own = change.paths.iter().filter(|path| !paths::is_foreign(path));
        let base: Vec<File<'a>> = own.map(|path| file(path, Some(change.read), OnceCell::new())).collect();
        let positions: HashMap<&str, usize> = base.iter().enumerate().map(|(at, file)| (file.path, at)).collect();
        let mut edits = Vec::new();
        for (path, text) in change.edits.iter().filter(|(path, _)| !paths::is_foreign(path)) {
            let old = positions.get(path.as_str()).copied();
            let new = text.as_ref().map(|text| file(path, None, OnceCell::from(Some(text.clone()))));
            if old.map(|at| base[at].text()) != new.as_ref().map(File::text) {
                edits.push(Edit { path, old, new });
            }
        }
        Self { base, edits, description: change.description }
    }

    pub fn old(&self, edit: &Edit<'a>) -> Option<&File<'a>> {
        edit.old.map(|at| &self.base[at])
    }

    pub fn edit(&self, path: &str) -> Option<&Edit<'a>> {
        self.edits.iter().find(|edit| edit.path == path)
    }

    pub fn old_files(&self) -> impl Iterator<Item = &File<'a>> {
        self.edits.iter().filter_map(|edit| self.old(edit))
    }

    pub fn new_files(&self) -> impl Iterator<Item = &File<'a>> {
        self.edits.iter().filter_map(|edit| edit.new.as_ref())
    }

    /// Every file as it is after the change.
    pub fn files_after(&self) -> impl Iterator<Item = &File<'a>> {
        self.base.iter().filter(|file| self.edit(file.path).is_none()).chain(self.new_files())
    }

    /// The test files, as they were, that have `word`.
    pub fn tests_with(&self, word: &str) -> impl Iterator<Item = &File<'a>> {
        self.base.iter().filter(move |file| file.may_hold_tests() && has_word(file.text(), word))
    }

    /// What `find` sees in the changed files and did not see in them before, so that moved code brings nothing in.
    pub fn brought_in(&self, find: impl Fn(&Source) -> Vec<Finding>) -> Vec<Finding> {
        let mut found: Vec<Finding> = self.new_files().filter_map(File::source).flat_map(&find).collect();
        if found.is_empty() {
            return found;
        }
        let mut old: Vec<Finding> = self.old_files().filter_map(File::source).flat_map(&find).collect();
        let alike: [fn(&Finding, &Finding) -> bool; 2] =
            [|a, b| a.excerpt == b.excerpt, |a, b| (&a.path, &a.name, a.strength) == (&b.path, &b.name, b.strength)];
        for is_alike in alike {
            found.retain(|new| old.iter().position(|old| is_alike(old, new)).map(|at| old.remove(at)).is_none());
        }
        found
    }
}
