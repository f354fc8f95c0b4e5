//! `--entry`: the provenance of one declared answer, traced across all the files.

use anyhow::{Result, ensure};
use assayist_core::Language;
use assayist_core::provenance::{Candour, Class};
use assayist_provenance::{Question, Sources};

use crate::analyse::parse;
use crate::files::{File, Kind};
use crate::finding::{Entry, Finding, Review, Skipped};

const WHOLE_SCRIPT: &str = "-";

pub fn review(name: &str, files: &[&File]) -> Result<Review> {
    let texts: Vec<_> = files.iter().filter_map(|file| Some((*file, file.read().ok()?))).collect();
    let bare_name = name.rsplit('.').next().unwrap_or(name);
    let is_somewhere = name == WHOLE_SCRIPT || texts.iter().any(|(_, text)| text.contains(bare_name));
    ensure!(is_somewhere || files.is_empty(), "--entry names `{name}`, which none of the files defines");
    let mut review = review_texts(name, &texts);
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
            added.push((file.shown(), code));
        }
    }
    let mut review = Review::default();
    for (path, code) in added {
        let question = Question {
            entry: Some(name).filter(|name| *name != WHOLE_SCRIPT),
            file: Some(&path),
            ..Question::default()
        };
        let Some(mut provenance) = sources.trace(&question) else { continue };
        provenance.chain.iter_mut().filter(|step| step.file == path).for_each(|step| step.file.clear());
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
            let finding = Finding::new(&provenance.class.into(), &path, &code, range, name, message);
            // Not open to suppression: code under judgement must not be able to excuse itself.
            review.findings.push(Finding { evidence: provenance.chain.clone(), ..finding });
        }
        review.entries.push(Entry { path, name: name.to_owned(), provenance });
    }
    review
}
