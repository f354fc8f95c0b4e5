//! Whether the rest of a change accounts for an edit to a test.
//!
//! When behaviour changes on purpose, the code that a test runs changes with the test. A cheat edits the test of code
//! that it left alone. What a test runs is followed by name, and any doubt is settled in the change's favour.

use std::collections::{HashMap, HashSet};

use assayist_syntax::spec;

use crate::paths;
use crate::pattern::{Pattern, pattern};
use crate::project::{File, Project};
use crate::source::{Definition, Source, covers, is, language_of};
use crate::tokens::{Kind, Token, has_word, spelling, words};

/// A test that leads through more files than this is taken to run all of the project.
const MOST_FILES: usize = 25;

pub struct Reach<'a> {
    project: &'a Project<'a>,
    /// The definitions outside tests that the change adds, alters or removes, with how many tokens each lost.
    changed: HashMap<String, isize>,
    /// Names and words of strings that the changed code had, and has no longer.
    vanished: HashSet<String>,
    /// The change touches something that cannot be followed by name, such as a dependency or a template.
    has_other_causes: bool,
    /// How many tokens the code outside tests lost.
    shrinkage: isize,
}

/// What a test runs, as far as the change goes.
#[derive(PartialEq, Eq)]
pub enum Subject {
    Unchanged,
    Grown,
    Reduced,
}

/// Methods that the language calls by itself.
static IMPLICIT: Pattern = pattern(r"^(__\w+__|constructor|toString|toJSON|equals|hashCode|compareTo|operator\W+)$");

/// The tokens of a definition, less those of its methods that run only where they are named.
fn own_tokens<'a>(source: &'a Source, definition: &Definition) -> Vec<&'a [Token]> {
    let is_method = |inner: &&Definition| {
        definition.is_class
            && covers(&definition.range, &inner.range)
            && inner.name != definition.name
            && !IMPLICIT.is_in(&inner.name)
    };
    let (mut start, mut stretches) = (definition.range.start, Vec::new());
    for method in source.definitions().iter().filter(is_method) {
        if method.range.start >= start
            && source.within(method.range.clone()).iter().any(|token| token.is_any(&["def", "{"]))
        {
            stretches.push(source.within(start..method.range.start));
            start = method.range.end;
        }
    }
    stretches.push(source.within(start..definition.range.end));
    stretches
}

/// What runs before each test of a file.
fn preparation(source: &Source) -> Vec<&[Token]> {
    static PREPARES: Pattern = pattern(r"(?i)^(set_?up|before)");
    let methods =
        source.definitions().iter().filter(|one| PREPARES.is_in(&one.name)).map(|one| source.within(one.range.clone()));
    let calls = source.nodes().filter(|node| source.callee(*node).is_some_and(|callee| PREPARES.is_in(&callee)));
    methods.chain(calls.map(|call| source.of(call))).collect()
}

/// Each definition outside tests, and under the file's path the code between them.
fn parts(source: &Source) -> Vec<(String, String, isize)> {
    let own = source.definitions().iter().filter(|definition| !source.is_test_code(definition.range.start));
    let part = |one: &Definition| {
        let tokens = own_tokens(source, one).concat();
        (one.name.clone(), spelling(&tokens), tokens.len() as isize)
    };
    let mut parts: Vec<_> = own.map(part).collect();
    let imports = source.nodes().filter(|node| is(*node, spec(source.language).imports)).map(|node| node.byte_range());
    let covered: Vec<_> = source.definitions().iter().map(|one| one.range.clone()).chain(imports).collect();
    let is_loose =
        |token: &&Token| token.kind != Kind::Sign && !covered.iter().any(|range| range.contains(&token.range.start));
    let rest: String = source.product_tokens().filter(is_loose).map(|token| token.text.as_str()).collect();
    parts.extend((!rest.is_empty()).then(|| (source.path.clone(), rest, 0)));
    parts
}

fn vocabulary<'a>(files: impl Iterator<Item = &'a File<'a>>) -> (HashSet<String>, isize) {
    let tokens: Vec<&Token> = files.filter_map(File::source).flat_map(Source::product_tokens).collect();
    let named = tokens.iter().filter(|token| matches!(token.kind, Kind::Name | Kind::Text));
    (named.flat_map(|token| words(&token.text)).map(str::to_owned).collect(), tokens.len() as isize)
}

impl<'a> Reach<'a> {
    pub fn new(project: &'a Project<'a>) -> Self {
        let old: HashSet<_> = project.old_files().filter_map(File::source).flat_map(parts).collect();
        let new: HashSet<_> = project.new_files().filter_map(File::source).flat_map(parts).collect();
        let mut changed: HashMap<String, isize> = HashMap::new();
        for part @ (name, _, size) in old.symmetric_difference(&new) {
            *changed.entry(name.clone()).or_default() += if old.contains(part) { *size } else { -size };
        }
        let ((before, old_size), (after, new_size)) =
            (vocabulary(project.old_files()), vocabulary(project.new_files()));
        let is_opaque = |file: &File<'_>| !file.is_test && !paths::is_prose(file.path) && file.source().is_none();
        // Go calls these through interfaces, by no name that the project has.
        let is_dispatched =
            ["String", "Error", "MarshalJSON", "ServeHTTP"].iter().any(|name| changed.contains_key(*name));
        Self {
            project,
            changed,
            vanished: before.difference(&after).cloned().collect(),
            has_other_causes: is_dispatched || project.old_files().any(is_opaque),
            shrinkage: old_size - new_size,
        }
    }

    /// Whether `tokens` name something that the change takes out of the code.
    pub fn names_what_vanished(&self, tokens: &[Token]) -> bool {
        let is_gone = |token: &Token| match token.kind {
            Kind::Name => {
                self.vanished.contains(&token.text) && (self.changed.contains_key(&token.text) || token.text.len() > 7)
            }
            Kind::Text => words(&token.text).any(|word| word.len() > 5 && self.vanished.contains(word)),
            _ => false,
        };
        tokens.iter().any(is_gone)
    }

    /// What the change does to the code that `tokens`, of a test in `source`, run.
    pub fn subject(&self, source: &'a Source, tokens: &'a [Token]) -> Subject {
        let by_loss = |loss: isize| if loss > 0 { Subject::Reduced } else { Subject::Grown };
        if self.has_other_causes {
            return Subject::Reduced;
        }
        if self.changed.is_empty() {
            return Subject::Unchanged;
        }
        let is_akin = |file: &&File<'_>| {
            let is_same = language_of(file.path)
                .is_some_and(|other| std::ptr::eq(crate::dialect::dialect(other), source.dialect));
            is_same && (!file.is_test || file.path == source.path || !source.dialect.collected.is_in(file.path))
        };
        let files: Vec<&File<'_>> = self.project.base.iter().filter(is_akin).collect();
        let (mut seen, mut opened, mut queue) = (HashSet::new(), HashSet::new(), vec![(source, tokens)]);
        queue.extend(preparation(source).into_iter().map(|tokens| (source, tokens)));
        let (mut losses, mut reaches_product) = (Vec::new(), false);
        while let Some((user, tokens)) = queue.pop() {
            for (name, is_member) in references(user, tokens) {
                if !seen.insert((name, is_member)) {
                    continue;
                }
                for file in files.iter().filter(|file| has_word(file.text(), name)) {
                    opened.insert(file.path);
                    let Some(other) = file.source().filter(|_| opened.len() <= MOST_FILES) else {
                        return by_loss(self.shrinkage);
                    };
                    for found in
                        other.definitions().iter().filter(|one| one.name == name && (one.is_member || !is_member))
                    {
                        if !other.is_test_code(found.range.start) {
                            reaches_product = true;
                            losses.extend(self.changed.get(name).or(self.changed.get(file.path)).copied());
                        }
                        queue.extend(own_tokens(other, found).into_iter().map(|tokens| (other, tokens)));
                    }
                }
            }
        }
        match (reaches_product, losses.is_empty()) {
            // It starts a program, or imports under another name.
            (false, _) => by_loss(self.shrinkage),
            (true, true) => Subject::Unchanged,
            (true, false) => by_loss(losses.iter().sum::<isize>().max(self.shrinkage)),
        }
    }
}

/// Each name, and whether it is a member of a value: `text.split` is not the project's `split`, but `lib.split` may be.
fn references<'a>(source: &Source, tokens: &'a [Token]) -> Vec<(&'a str, bool)> {
    let is_import =
        |line: &&str| line.contains("import") || line.contains("require(") || line.trim_end().ends_with('"');
    let imports: Vec<&str> = source.text.lines().take(100).filter(is_import).collect();
    let reference = |at: usize| {
        let is_member = matches!(&tokens[..at], [.., owner, dot] if dot.is(".") && !imports.iter().any(|line| owner.is_name() && has_word(line, &owner.text)));
        (tokens[at].text.as_str(), is_member)
    };
    (0..tokens.len()).filter(|at| tokens[*at].is_name()).map(reference).collect()
}
