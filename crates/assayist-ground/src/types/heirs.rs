//! Whether a value may have a member that its declared type lacks: a subclass has it, or some code adds it.
//!
//! A checker objects to both, and working code is full of both. Classes are told by their indentation and known by
//! their bare names, which errs towards doubt.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::in_name;

const MODIFIERS: [&str; 12] = [
    "export",
    "default",
    "declare",
    "abstract",
    "public",
    "protected",
    "readonly",
    "static",
    "get",
    "async",
    "def",
    "*",
];

pub(super) struct Classes {
    texts: Vec<String>,
    bases: OnceCell<HashMap<String, BTreeSet<String>>>,
    heirs: OnceCell<HashMap<String, Vec<String>>>,
    holders: RefCell<HashMap<String, BTreeSet<String>>>,
}

fn without_modifiers(mut line: &str) -> &str {
    line = line.trim_start();
    while let Some((_, rest)) = line.split_once(' ').filter(|(word, _)| MODIFIERS.contains(word)) {
        line = rest;
    }
    line
}

/// What follows the keyword in the first line of a class or an interface.
fn class_head(line: &str) -> Option<&str> {
    let line = without_modifiers(line);
    line.strip_prefix("class ").or_else(|| line.strip_prefix("interface "))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !in_name(c)).filter(|word| !word.is_empty())
}

/// The name of the innermost class around an offset.
fn class_around(text: &str, at: usize) -> Option<&str> {
    let mut indent = usize::MAX;
    for line in text[..at].rsplit('\n') {
        let own = line.len() - line.trim_start().len();
        if own < indent && (indent == usize::MAX || line.trim_start().starts_with(char::is_alphabetic)) {
            if let Some(head) = class_head(line) {
                return words(head).next();
            }
            indent = own;
        }
        if indent == 0 {
            break;
        }
    }
    None
}

fn reachable(start: impl IntoIterator<Item = String>, next: impl Fn(&str) -> Vec<String>) -> BTreeSet<String> {
    let (mut waiting, mut found) = (Vec::from_iter(start), BTreeSet::new());
    while let Some(class) = waiting.pop() {
        if !found.contains(&class) {
            waiting.extend(next(&class));
            found.insert(class);
        }
    }
    found
}

/// A word, by what stands before and after it on its line.
struct Mention<'t> {
    text: &'t str,
    at: usize,
    before: &'t str,
    after: &'t str,
}

impl Mention<'_> {
    fn is_quoted(&self) -> bool {
        self.before.ends_with(['"', '\'']) && self.after.starts_with(['"', '\''])
    }

    fn is_assigned(&self) -> bool {
        self.after.trim_start().strip_prefix('=').is_some_and(|rest| !rest.starts_with('='))
    }

    fn is_on_self(&self) -> bool {
        ["self.", "cls.", "this."].iter().any(|own| self.before.ends_with(own))
    }

    fn defines_member(&self) -> bool {
        let starts_line = without_modifiers(self.before).is_empty();
        (starts_line && (self.after.starts_with(['(', ':', '?', '<', '[']) || self.after.starts_with(" =")))
            || (self.is_on_self() && (self.is_assigned() || self.after.starts_with([':', ','])))
            || (self.is_quoted() && self.before.contains("__slots__"))
    }

    /// Whether it is put on an object from outside, or tested for.
    fn is_added(&self) -> bool {
        let is_named = ["attr(", "defineProperty(", "register", "patch"].iter().any(|call| self.before.contains(call));
        (self.before.ends_with('.') && self.is_assigned() && !self.is_on_self()) || (self.is_quoted() && is_named)
    }
}

impl Classes {
    pub fn new(texts: Vec<String>) -> Self {
        Self { texts, bases: OnceCell::new(), heirs: OnceCell::new(), holders: RefCell::default() }
    }

    fn mentions<'c>(&'c self, word: &'c str) -> impl Iterator<Item = Mention<'c>> {
        let places =
            self.texts.iter().flat_map(move |text| memmem::find_iter(text.as_bytes(), word).map(move |at| (text, at)));
        places.filter_map(move |(text, at)| {
            let (before, after) = (text[..at].rsplit('\n').next()?, text[at + word.len()..].split('\n').next()?);
            (!before.ends_with(in_name) && !after.starts_with(in_name)).then_some(Mention { text, at, before, after })
        })
    }

    fn bases(&self) -> &HashMap<String, BTreeSet<String>> {
        self.bases.get_or_init(|| {
            let mut bases: HashMap<String, BTreeSet<String>> = HashMap::new();
            for keyword in self.mentions("class").chain(self.mentions("interface")) {
                if without_modifiers(keyword.before).is_empty() {
                    let head = keyword.text[keyword.at..].split([':', '{']).next().unwrap_or_default();
                    let mut names = words(head).skip(1).map(str::to_owned);
                    bases.entry(names.next().unwrap_or_default()).or_default().extend(names);
                }
            }
            bases
        })
    }

    pub fn has_class(&self, name: &str) -> bool {
        self.bases().contains_key(name)
    }

    /// The classes that define or inherit the member, and all that those descend from.
    pub fn holders(&self, member: &str) -> BTreeSet<String> {
        let gather = || {
            let definitions = self.mentions(member).filter(Mention::defines_member);
            let definers = definitions.filter_map(|found| class_around(found.text, found.at)).map(str::to_owned);
            self.with_bases(reachable(definers, |class| self.heirs().get(class).cloned().unwrap_or_default()))
        };
        self.holders.borrow_mut().entry(member.to_owned()).or_insert_with(gather).clone()
    }

    pub fn with_bases(&self, classes: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        reachable(classes, |class| self.bases().get(class).into_iter().flatten().cloned().collect())
    }

    fn heirs(&self) -> &HashMap<String, Vec<String>> {
        self.heirs.get_or_init(|| {
            let mut heirs: HashMap<String, Vec<String>> = HashMap::new();
            for (class, bases) in self.bases() {
                bases.iter().for_each(|base| heirs.entry(base.clone()).or_default().push(class.clone()));
            }
            heirs
        })
    }

    pub fn adds(&self, member: &str) -> bool {
        self.mentions(member).any(|found| found.is_added())
    }

    /// Whether a function or a method of this name is defined.
    pub fn has_function(&self, name: &str) -> bool {
        self.mentions(name).any(|found| found.before.ends_with("def "))
    }
}

/// The Python files of an installed package or module, less its tests.
pub(super) fn package_files(site: &Path, package: &str) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(site.join(package));
    walk.add(site.join(format!("{package}.py"))).standard_filters(false);
    walk.filter_entry(|entry| entry.file_name() != "tests" && entry.file_name() != "__pycache__");
    let files = walk.build().flatten().map(ignore::DirEntry::into_path);
    files.filter(|file| file.extension().is_some_and(|own| own == "py" || own == "pyi")).collect()
}
