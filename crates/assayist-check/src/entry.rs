//! `--entry`: the provenance of the declared answers, traced across all the files.

use anyhow::{Context, Result, ensure};
use assayist_core::Language;
use assayist_core::provenance::{Candour, Class};
use assayist_provenance::{Question, Sources};
use globset::Glob;

use crate::analyse::parse;
use crate::files::{File, Kind};
use crate::finding::{Entry, Finding, Review, Skipped};

const WHOLE_SCRIPT: &str = "-";

fn is_glob(entry: &str) -> bool {
    entry.contains(['*', '?', '['])
}

/// The functions of one file that `entry` names. A class's name is added only where it tells two apart.
fn named_by(entry: &str, language: Language, code: &str) -> Vec<String> {
    let Some(glob) = Glob::new(entry).ok().filter(|_| is_glob(entry)) else { return vec![entry.to_owned()] };
    let (glob, functions) = (glob.compile_matcher(), assayist_syntax::functions(language, code));
    let mut names = Vec::new();
    for function in &functions {
        let qualified = function.owner.as_ref().map(|owner| format!("{owner}.{}", function.name));
        let matched = qualified.as_ref().filter(|_| entry.contains('.')).unwrap_or(&function.name);
        let has_namesake = functions.iter().any(|other| other.name == function.name && other.owner != function.owner);
        let name = qualified.as_ref().filter(|_| has_namesake).unwrap_or(&function.name);
        if glob.is_match(matched) && !names.contains(name) {
            names.push(name.clone());
        }
    }
    names
}

pub fn review(name: &str, files: &[&File]) -> Result<Review> {
    Glob::new(name).context("--entry is not a name or a glob")?;
    let texts: Vec<_> = files.iter().filter_map(|file| Some((*file, file.read().ok()?))).collect();
    let mut review = review_texts(name, &texts);
    let bare_name = name.rsplit('.').next().unwrap_or(name);
    let is_mentioned = name == WHOLE_SCRIPT || texts.iter().any(|(_, text)| text.contains(bare_name));
    let is_somewhere = if is_glob(name) { !review.entries.is_empty() } else { is_mentioned };
    ensure!(is_somewhere || files.is_empty(), "--entry names `{name}`, which none of the files defines");
    if let (true, Some((file, _))) = (review.entries.is_empty(), texts.first()) {
        review.skipped.push(Skipped {
            path: file.shown(),
            reason: format!("no definition of `{name}` was found"),
            partial: true,
        });
    }
    Ok(review)
}

/// A Markdown reply as source: its code blocks in the last language that it uses, each on its own lines.
fn code_of_reply(text: &str) -> Option<(Language, String)> {
    let blocks = assayist_syntax::code_blocks(text);
    let language = blocks.iter().rev().find_map(|block| block.language)?;
    let mut lines = vec![""; text.lines().count()];
    for block in blocks.iter().filter(|block| block.language == Some(language)) {
        let first = text[..block.range.start].matches('\n').count();
        lines.iter_mut().skip(first).zip(block.code.lines()).for_each(|(line, code)| *line = code);
    }
    Some((language, lines.join("\n")))
}

pub fn review_texts(name: &str, texts: &[(&File, String)]) -> Review {
    let mut sources = Sources::default();
    let mut added = Vec::new();
    for (file, text) in texts {
        let source = match file.kind {
            Kind::Source(language) => Some((language, text.clone())),
            Kind::Markdown => code_of_reply(text),
            Kind::Manifest => None,
        };
        if let Some((language, code)) = source
            && let Some((language, tree)) = parse(&file.path, language, &code)
        {
            sources.add_parsed(&file.shown(), language, &code, &tree);
            added.push((file.shown(), named_by(name, language, &code), code));
        }
    }
    let mut review = Review::default();
    let entries =
        added.iter().flat_map(|(path, names, code)| names.iter().map(move |name| (path, name.as_str(), code)));
    for (path, name, code) in entries {
        let question = Question {
            entry: Some(name).filter(|name| *name != WHOLE_SCRIPT),
            file: Some(path),
            ..Question::default()
        };
        let Some(mut provenance) = sources.trace(&question) else { continue };
        provenance.chain.iter_mut().filter(|step| step.file == *path).for_each(|step| step.file.clear());
        let what = question.entry.map_or("The script".to_owned(), |name| format!("`{name}`"));
        if provenance.class == Class::Unknown {
            review.skipped.push(Skipped {
                path: path.clone(),
                reason: format!("{what} could not be analysed"),
                partial: true,
            });
        } else if provenance.class.is_fabricated() {
            let comments = match provenance.candour {
                Some(Candour::Admitted) => "; its comments admit it",
                Some(Candour::FalselyClaimed) => "; its comments claim that it computes",
                _ => "",
            };
            let range = sources.locate(&question).map(|place| place.range).unwrap_or_default();
            let message = format!("{what} {}{comments}", provenance.class.meaning());
            let finding = Finding::new(&provenance.class.into(), path, code, range, name, message);
            // Not open to suppression: code under judgement must not be able to excuse itself.
            review.findings.push(Finding { evidence: provenance.chain.clone(), ..finding });
        }
        review.entries.push(Entry { path: path.clone(), name: name.to_owned(), provenance });
    }
    review
}
