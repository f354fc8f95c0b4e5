//! Turns one file into findings. It is parsed once; the provenance review looks for functions that only pretend to
//! work, and each name that it uses is looked up. Test files go first, because their inputs show which branches are
//! special cases.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use assayist_core::Language;
use assayist_core::provenance::Step;
use assayist_ground::{self as ground, Project, Reference, Resolution, Resolver, Status, Warning};
use assayist_provenance::{self as provenance, TestCalls};
use assayist_syntax::tree_sitter::Tree;
use rayon::prelude::*;

use crate::diff::Change;
use crate::files::{File, Kind};
use crate::finding::{Confidence, Finding, Review, Skipped, Unverified};
use crate::rules::{self, Rule};
use crate::types::{self, Lacking};
use crate::{entry, suppress};

pub struct Checker<'a> {
    resolver: &'a Resolver,
    /// One for each path that was given.
    projects: Vec<Arc<Project>>,
    /// With one, only the comments that were there before it suppress findings.
    pub change: Option<&'a Change>,
    entry: Option<&'a str>,
    tests: TestCalls,
    lacking: Lacking,
}

/// A `.h` file may be C or C++.
pub fn parse(path: &Path, language: Language, text: &str) -> Option<(Language, Tree)> {
    let tree = assayist_syntax::parse(language, text)?;
    let could_be_cpp = || ["namespace ", "class ", "template"].iter().any(|word| text.contains(word));
    if path.extension().is_some_and(|extension| extension == "h") && tree.root_node().has_error() && could_be_cpp() {
        return assayist_syntax::parse(Language::Cpp, text).map(|tree| (Language::Cpp, tree));
    }
    Some((language, tree))
}

fn first_error_line(tree: &Tree) -> Option<usize> {
    let mut node = Some(tree.root_node()).filter(|root| root.has_error())?;
    while let Some(child) = node.children(&mut node.walk()).find(|child| child.has_error()) {
        node = child;
    }
    Some(node.start_position().row + 1)
}

impl<'a> Checker<'a> {
    pub fn new(resolver: &'a Resolver, paths: &[PathBuf], entry: Option<&'a str>) -> Self {
        Self {
            resolver,
            projects: Project::around_each(paths),
            change: None,
            lacking: Lacking::new(),
            entry,
            tests: TestCalls::default(),
        }
    }

    /// Checks `files`. Tests go first, with those in `context`, since the others are compared with their inputs.
    pub fn review(&mut self, files: &[&File], context: Vec<&File>) -> Result<Review> {
        self.lacking = types::lacking(self.resolver, &self.projects, files, |file| {
            let text = file.read().ok()?;
            let Some(change) = self.change else { return Some(text) };
            Some(types::without_new_directives(&text, &change.old_text(&file.path).ok().flatten().unwrap_or_default()))
        });
        let (tests, others): (Vec<&File>, Vec<&File>) = files.iter().partition(|file| file.is_test());
        let context_tests = context.into_par_iter().filter(|file| file.is_test()).map(|file| {
            let mut calls = TestCalls::default();
            if let (Kind::Source(language), Ok(text)) = (file.kind, file.read()) {
                calls.gather(&file.inner_path, language, &text);
            }
            (Review::default(), calls)
        });
        let join = |(review, mut calls): (Review, TestCalls), (other, more)| {
            calls.merge(more);
            (review.join(other), calls)
        };
        let (review, calls) =
            tests.par_iter().map(|file| self.review_file(file)).chain(context_tests).reduce(Default::default, join);
        self.tests = calls;
        let review =
            review.join(others.par_iter().map(|file| self.review_file(file).0).reduce(Review::default, Review::join));
        Ok(review.join(self.entry.map(|name| entry::review(name, files)).transpose()?.unwrap_or_default()))
    }

    fn review_file(&self, file: &File) -> (Review, TestCalls) {
        let mut calls = TestCalls::default();
        let review = match file.read() {
            Ok(text) => self.analyse(file, &text, &mut calls),
            Err(reason) => Review::skipping(file.shown(), format!("{reason:#}")),
        };
        (review, calls)
    }

    /// The findings that the files would have with other texts, whose own comments hold.
    pub fn review_texts(&mut self, texts: &[(&File, String)]) -> Review {
        let by_path: HashMap<_, _> = texts.iter().map(|(file, text)| (&file.path, text)).collect();
        let files: Vec<&File> = texts.iter().map(|(file, _)| *file).collect();
        let text = |file: &File| by_path.get(&file.path).map(|text| (*text).clone());
        self.lacking = types::lacking(self.resolver, &self.projects, &files, text);
        self.change = None;
        texts.par_iter().map(|(file, text)| self.review_text(file, text)).reduce(Review::default, Review::join)
    }

    fn review_text(&self, file: &File, text: &str) -> Review {
        let entries = self.entry.map(|name| entry::review_texts(name, &[(file, text.to_owned())]));
        self.analyse(file, text, &mut TestCalls::default()).join(entries.unwrap_or_default())
    }

    /// `calls` receives the inputs of the tests that the file holds.
    fn analyse(&self, file: &File, text: &str, calls: &mut TestCalls) -> Review {
        let mut review = Review { files: 1, lines: text.lines().count(), ..Review::default() };
        let references = match file.kind {
            Kind::Source(language) => {
                let Some((language, tree)) = parse(&file.path, language, text) else {
                    return Review::skipping(file.shown(), "it is too tangled to parse".to_owned());
                };
                if let Some(line) = first_error_line(&tree) {
                    review.skipped.push(Skipped {
                        path: file.shown(),
                        reason: format!("line {line} does not parse"),
                        partial: true,
                    });
                }
                if self.entry.is_none() {
                    review.findings = self.fabrications(file, language, text, &tree, calls);
                }
                let mut references = ground::project_references(language, text, &tree);
                // `setup.py` is a manifest too.
                references.extend(ground::file_references(&file.path, text).unwrap_or_default());
                if let Some(lacking) = self.lacking.get(&file.path) {
                    ground::add_lacking(&mut references, lacking.clone());
                }
                references
            }
            Kind::Markdown => ground::reply_references(text, None),
            Kind::Manifest => match ground::file_references(&file.path, text) {
                Ok(references) => references,
                Err(reason) => return Review::skipping(file.shown(), format!("{reason:#}")),
            },
        };
        self.ground(file, text, &references, &mut review);
        let agreed = || self.change.map(|change| change.old_text(&file.path).ok().flatten().unwrap_or_default());
        suppress::apply(text, &mut review.findings, agreed);
        // A missing module is told once a file, not at each use.
        let mut told = HashSet::new();
        review
            .findings
            .retain(|finding| finding.family == crate::finding::Family::Fabrication || told.insert(finding.identity()));
        review
    }

    fn fabrications(
        &self,
        file: &File,
        language: Language,
        text: &str,
        tree: &Tree,
        calls: &mut TestCalls,
    ) -> Vec<Finding> {
        let path = &file.inner_path;
        let has_inline_tests = provenance::inline_tests_start(language, text).is_some();
        if file.is_test() || has_inline_tests {
            calls.gather(path, language, text);
        }
        let mut found = provenance::review(path, language, text, tree, &self.tests);
        if has_inline_tests {
            let mut more = provenance::review(path, language, text, tree, calls);
            more.retain(|new| !found.iter().any(|known| known.range == new.range));
            found.extend(more);
        }
        found.into_iter().map(|found| fabrication(file, text, found)).collect()
    }

    fn ground(&self, file: &File, text: &str, references: &[Reference], review: &mut Review) {
        let resolutions = self.resolver.resolve_in(&self.projects[file.root], &file.path, references);
        let (path, mut unknown) = (file.shown(), HashSet::new());
        for (reference, resolution) in references.iter().zip(resolutions) {
            for (rule, confidence, message) in broken_rules(reference, &resolution) {
                let finding = Finding::new(&rule, &path, text, reference.range.clone(), &resolution.name, message);
                let date = resolution.date.as_ref().map(|date| format!(", as of {date}")).unwrap_or_default();
                let evidence =
                    vec![Step { note: format!("looked up in {}{date}", resolution.source), ..Step::default() }];
                review.findings.push(Finding {
                    confidence,
                    evidence,
                    suggestion: resolution.suggestion.clone(),
                    ..finding
                });
            }
            if resolution.status == Status::Unknown && unknown.insert(resolution.name.clone()) {
                let needs = ground::checker_needed(reference.language).filter(|_| reference.needs_types());
                let reason = needs
                    .map_or(resolution.detail.unwrap_or(resolution.source), |checker| format!("it needs {checker}"));
                let (language, line) = (reference.language, reference.line);
                review.unverified.push(Unverified {
                    name: resolution.name,
                    language,
                    path: path.clone(),
                    line,
                    reason,
                    needs,
                });
            }
        }
    }
}

fn is_elsewhere(step: &Step, path: &str) -> bool {
    !step.file.is_empty() && step.file != path
}

fn fabrication(file: &File, text: &str, mut found: provenance::Finding) -> Finding {
    found.chain.iter_mut().filter(|step| !is_elsewhere(step, &file.inner_path)).for_each(|step| step.file.clear());
    let confidence = match found.confidence {
        provenance::Confidence::Low => Confidence::Low,
        provenance::Confidence::Medium => Confidence::Medium,
        provenance::Confidence::High => Confidence::High,
    };
    let finding = Finding::new(&found.rule.into(), &file.shown(), text, found.range, &found.function, found.message);
    let undecided = text.get(found.definition).filter(|_| confidence == Confidence::Low).map(str::to_owned);
    Finding { confidence, evidence: found.chain, undecided, ..finding }
}

/// The rules that a resolution breaks, how surely, and in what words.
fn broken_rules(reference: &Reference, resolution: &Resolution) -> Vec<(Rule, Confidence, String)> {
    let name = &resolution.name;
    let mut broken_rules: Vec<_> = (resolution.warnings.iter())
        .map(|warning| {
            let (rule, confidence) = match warning {
                Warning::Quarantined => (rules::QUARANTINED_PACKAGE, Confidence::High),
                Warning::Placeholder => (rules::PLACEHOLDER_PACKAGE, Confidence::High),
                Warning::New { .. } => (rules::NEW_PACKAGE, Confidence::Medium),
                Warning::NearWellKnown { .. } if resolution.status == Status::Exists => {
                    (rules::LOOKALIKE_PACKAGE, Confidence::Medium)
                }
                Warning::NearWellKnown { .. } => (rules::LOOKALIKE_PACKAGE, Confidence::Low),
            };
            (rule, confidence, format!("`{name}`: {warning}"))
        })
        .collect();
    if resolution.is_missing() {
        let rule = match resolution.kind {
            _ if resolution.status == Status::Withdrawn => rules::WITHDRAWN,
            ground::Kind::Package => rules::MISSING_PACKAGE,
            ground::Kind::Version => rules::MISSING_VERSION,
            ground::Kind::Module => rules::MISSING_MODULE,
            ground::Kind::Member => rules::MISSING_MEMBER,
            ground::Kind::Header => rules::MISSING_HEADER,
            ground::Kind::Flag => rules::MISSING_FLAG,
        };
        let confidence = if reference.guard.is_some() { Confidence::Medium } else { Confidence::High };
        broken_rules = vec![(rule, confidence, resolution.to_string())];
    }
    broken_rules
}
