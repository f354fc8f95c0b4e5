//! Members that only a type checker can judge: `ty` for Python, and `tsc` for JavaScript and TypeScript.
//!
//! A checker works on a copy of the code, with our settings and none of the project's. Of all that it says, only a
//! member or a keyword that a named type lacks is kept, as a [`Reference`] that carries its [`Lack`].

mod heirs;
mod hints;
mod mirror;
mod program;
mod tsc;
mod ty;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use assayist_core::Language;

use crate::find::{self, scan::Scan};
use crate::memo::Memo;
use crate::project::Sites;
use crate::{Kind, Lack, Project, Reference, languages};
use program::Program;

/// A file to check, whose text need not be that on disk.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Its real path.
    pub path: &'a Path,
    pub language: Language,
    pub text: &'a str,
}

impl Source<'_> {
    /// The name of its copy. Code from a notebook or a component gets the extension of its language.
    fn inner_path(&self, root: &Path) -> PathBuf {
        let mut path = self.path.strip_prefix(root).unwrap_or(Path::new("source")).as_os_str().to_owned();
        if !self.is_plain() {
            path.push(format!(".code.{}", self.language.extensions()[0]));
        }
        path.into()
    }

    fn is_plain(&self) -> bool {
        self.path.extension().is_some_and(|own| self.language.extensions().iter().any(|known| own == *known))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Checker {
    Ty,
    Tsc,
}

impl Checker {
    fn of(language: Language) -> Option<Self> {
        match language {
            Language::Python => Some(Self::Ty),
            Language::JavaScript | Language::TypeScript => Some(Self::Tsc),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ty => "ty",
            Self::Tsc => "tsc",
        }
    }

    fn how_to_install(self) -> &'static str {
        match self {
            Self::Ty => "`ty` on PATH, outside the project: pipx install ty",
            Self::Tsc => "`tsc` on PATH, outside the project: npm install --global typescript",
        }
    }
}

/// What the members of values in this language need, and how to get it.
pub fn checker_needed(language: Language) -> Option<&'static str> {
    Checker::of(language).map(Checker::how_to_install)
}

/// A member or a keyword that a checker missed.
struct Miss {
    /// The position of the source among those that were checked.
    source: usize,
    range: Range<usize>,
    name: String,
    /// Why it may exist all the same.
    doubt: Option<&'static str>,
}

/// Where a checker is to look for what the sources import.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    /// `None` for a reply.
    project: Option<&'a Project>,
    sites: &'a Sites,
}

impl Surroundings<'_> {
    fn root(&self) -> Option<&Path> {
        self.project.map(Project::root)
    }
}

#[derive(Default)]
pub(crate) struct Checkers {
    programs: Memo<(Checker, Option<PathBuf>), Option<Program>>,
    /// By a digest of the code, since a reply is read more than once.
    replies: Memo<String, Vec<Reference>>,
    problems: Mutex<BTreeSet<String>>,
}

impl Checkers {
    pub fn problems(&self) -> Vec<String> {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    fn note(&self, problem: String) {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).insert(problem);
    }

    fn program(&self, checker: Checker, root: Option<&Path>) -> Option<Program> {
        self.programs.get((checker, root.map(Path::to_owned)), || Program::find(checker.name(), root))
    }

    pub fn can_check(&self, project: &Project, language: Language) -> bool {
        Checker::of(language).is_some_and(|checker| self.program(checker, Some(project.root())).is_some())
    }

    /// For each source, what its types lack. `None` where no checker has read it.
    pub fn check(&self, project: Option<&Project>, sites: &Sites, sources: &[Source]) -> Vec<Option<Vec<Reference>>> {
        let (around, mut found) = (Surroundings { project, sites }, vec![None; sources.len()]);
        for checker in [Checker::Ty, Checker::Tsc] {
            let own = sources.iter().copied().enumerate();
            let (places, own): (Vec<usize>, Vec<Source>) =
                own.filter(|(_, source)| Checker::of(source.language) == Some(checker)).unzip();
            let Some(program) = self.program(checker, around.root()).filter(|_| !own.is_empty()) else { continue };
            let outcome = match checker {
                Checker::Ty => ty::check(&program, around, &own),
                Checker::Tsc => tsc::check(&program, around, &own),
            };
            let (mut misses, unread) = match outcome {
                Ok(outcome) => outcome,
                Err(error) => {
                    self.note(format!("{} failed ({error:#}), so some members are unverified", checker.name()));
                    continue;
                }
            };
            for index in (0..own.len()).filter(|index| !unread.contains(index)) {
                found[places[index]] = Some(Vec::new());
            }
            misses.sort_by_key(|miss| miss.source);
            for same in misses.chunk_by(|one, other| one.source == other.source) {
                found[places[same[0].source]] = Some(guarded(own[same[0].source], checker, same));
            }
        }
        found
    }

    /// What the types in a reply's code are sure to lack.
    pub fn check_reply(&self, sites: &Sites, language: Language, code: &str) -> Vec<Reference> {
        let Some(checker) = Checker::of(language) else { return Vec::new() };
        if self.program(checker, None).is_none() {
            self.note(format!(
                "the members of values in replies are unverified: they need {}",
                checker.how_to_install()
            ));
            return Vec::new();
        }
        self.replies.get(assayist_core::content::id(&[language.extensions()[0], code]), || {
            let source = Source { path: Path::new("reply"), language, text: code };
            let mut found = self.check(None, sites, &[source]).remove(0).unwrap_or_default();
            found.retain(|reference| reference.lack.as_ref().is_some_and(|lack| lack.doubt.is_none()));
            found
        })
    }
}

/// The misses as references, each with the handler or the test that it stands under.
fn guarded(Source { language, text, .. }: Source, checker: Checker, misses: &[Miss]) -> Vec<Reference> {
    let Some(tree) = assayist_syntax::parse(language, text) else { return Vec::new() };
    let reference = |miss: &Miss| Reference {
        lack: Some(Lack { checker: checker.name().to_owned(), doubt: miss.doubt.map(str::to_owned) }),
        ..Reference::named(Kind::Member, language, &miss.name).at(miss.range.clone())
    };
    let scan = Scan::new(language, text).with(misses.iter().map(reference).collect());
    let mut found = (languages::of(language).references)(scan, &tree);
    found.retain(|reference| reference.lack.is_some());
    find::numbered(text, found)
}

/// The offset of a line and a column, which count from 1. `width` is how many columns a character takes.
fn offset(text: &str, line: usize, column: usize, width: fn(char) -> usize) -> Option<usize> {
    let start = if line <= 1 { 0 } else { memchr::memchr_iter(b'\n', text.as_bytes()).nth(line - 2)? + 1 };
    let mut reached = 1;
    let before = text[start..].chars().take_while(|c| {
        reached += width(*c);
        reached <= column
    });
    Some(start + before.map(char::len_utf8).sum::<usize>())
}

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// The parts of a printed type, less all that is in brackets, at each `|`.
fn alternatives(printed: &str) -> Vec<String> {
    let (mut depth, mut outside) = (0_usize, String::new());
    for c in printed.chars() {
        let opens = "[<({".contains(c);
        if depth == 0 {
            outside.push(c);
        }
        depth = if opens { depth + 1 } else { depth.saturating_sub(usize::from("]>)}".contains(c))) };
    }
    outside.split('|').map(|part| part.trim().to_owned()).collect()
}
