//! Prints every name that is missing offline under the given folders, to look for false alarms in well-kept code.
//!
//! With `--bare` the project is ignored, so that a standard library can be checked against its own table.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use assayist_core::Language;
use assayist_ground::{Options, Project, Resolver, Status, file_references, reads_file, source_references};

#[derive(Debug, Default)]
struct Totals {
    lines: usize,
    references: usize,
    missing: usize,
    unknown: usize,
    parsing: Duration,
    grounding: Duration,
}

fn main() -> Result<()> {
    let (flags, folders): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word == "--bare");
    let resolver = Resolver::new(&Options::default())?;
    let mut totals: BTreeMap<&str, Totals> = BTreeMap::new();
    for folder in &folders {
        let project = Project::around(Path::new(folder));
        let mut walker = ignore::WalkBuilder::new(folder);
        for entry in walker.standard_filters(false).filter_entry(|entry| entry.file_name() != "testdata").build() {
            let path = entry?.into_path();
            let language = path.extension().and_then(|extension| Language::from_name(extension.to_str()?));
            let is_read = language.is_some() || reads_file(&path);
            let Some(text) = is_read.then(|| std::fs::read_to_string(&path).ok()).flatten() else { continue };
            let total = totals.entry(language.map_or("other", Language::id)).or_default();
            let start = Instant::now();
            let parsed = language.and_then(|language| Some((language, assayist_syntax::parse(language, &text)?)));
            total.parsing += start.elapsed();
            let start = Instant::now();
            let references = match parsed {
                Some((language, tree)) => source_references(language, &text, &tree),
                None => file_references(&path, &text).unwrap_or_default(),
            };
            let resolutions = if flags.is_empty() {
                resolver.resolve_in(&project, &path, &references)
            } else {
                resolver.resolve_all(&references)
            };
            total.grounding += start.elapsed();
            total.lines += text.lines().count();
            total.references += references.len();
            total.unknown += resolutions.iter().filter(|resolution| resolution.status == Status::Unknown).count();
            for (reference, resolution) in
                references.iter().zip(&resolutions).filter(|(_, resolution)| resolution.is_missing())
            {
                total.missing += 1;
                println!("{}\t{}:{}\t{:?}", resolution.name, path.display(), reference.line, reference.guard);
            }
        }
    }
    totals.iter().for_each(|(language, total)| eprintln!("{language}: {total:?}"));
    Ok(())
}
