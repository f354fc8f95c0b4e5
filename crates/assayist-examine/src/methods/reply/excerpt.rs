//! One problem's method with all that it needs and nothing else, so that no other method's fault can reach it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use assayist_core::Language;
use assayist_core::provenance::Step;

use super::file::{File, Need, Piece, without};

/// A position among the files, and one among that file's pieces.
type Place = (usize, usize);

pub struct Excerpt {
    /// As one program. For Java, as one text for each file, the method's own first.
    pub sources: Vec<String>,
    /// Some part of it does not parse.
    pub is_broken: bool,
    /// It reaches the end of the reply's last file.
    pub is_last: bool,
    /// The file and the lines of each stretch of the first source, and the line where the stretch now starts.
    origins: Vec<(String, Range<u32>, u32)>,
}

struct Selection<'a> {
    files: &'a [File],
    own: usize,
    kept: BTreeSet<Place>,
    words: BTreeSet<&'a str>,
    free_names: BTreeSet<&'a str>,
    /// The file whose definition of each top-level name counts.
    providers: BTreeMap<&'a str, usize>,
}

impl<'a> Selection<'a> {
    fn keep(&mut self, (file, index): Place) {
        let piece = &self.files[file].pieces[index];
        self.kept.insert((file, index));
        self.words.extend(piece.words.iter().map(String::as_str));
        self.free_names.extend(piece.free_names.as_ref().unwrap_or(&piece.words).iter().map(String::as_str));
        if let Some(parent) = piece.parent {
            self.keep((file, parent));
        }
    }

    fn is_needed(&self, file: usize, piece: &Piece) -> bool {
        let is_file_kept = self.kept.range((file, 0)..(file + 1, 0)).next().is_some();
        let names = if is_file_kept && piece.need != Need::ByFreeName { &self.words } else { &self.free_names };
        let mut used = piece.defines.iter().filter(|name| names.contains(name.as_str()));
        match piece.parent {
            Some(class) => self.kept.contains(&(file, class)) && (piece.need == Need::Always || used.next().is_some()),
            None if piece.need == Need::Always && is_file_kept => true,
            None if piece.is_import => is_file_kept && used.next().is_some(),
            None => used.any(|name| file == self.own || self.providers.get(name.as_str()) == Some(&file)),
        }
    }

    fn complete(&mut self) {
        let files = self.files;
        let mut count = 0;
        while std::mem::replace(&mut count, self.kept.len()) < self.kept.len() {
            for (file, File { pieces, .. }) in files.iter().enumerate() {
                for (index, piece) in pieces.iter().enumerate() {
                    if !self.kept.contains(&(file, index)) && self.is_needed(file, piece) {
                        self.keep((file, index));
                    }
                }
            }
        }
    }

    /// The kept text of a file's top-level pieces that `wanted` picks.
    fn stretches(&self, file: usize, wanted: impl Fn(&Piece) -> bool) -> Vec<(usize, Range<usize>)> {
        let pieces = || self.files[file].pieces.iter().enumerate();
        let top_level = pieces()
            .filter(|(index, piece)| piece.parent.is_none() && self.kept.contains(&(file, *index)) && wanted(piece));
        let ranges = top_level.flat_map(|(class, piece)| {
            let left_out =
                pieces().filter(|(index, member)| member.parent == Some(class) && !self.kept.contains(&(file, *index)));
            without(piece.range.clone(), left_out.map(|(_, member)| member.range.clone()))
        });
        ranges.map(|range| (file, range)).collect()
    }

    /// Each language but Java takes one file: the imports of all, then what others provide, then the method's own code.
    fn as_one_program(&self, others: &[usize]) -> Vec<(usize, Range<usize>)> {
        if others.is_empty() {
            return self.stretches(self.own, |_| true);
        }
        let stems: Vec<_> = others
            .iter()
            .filter_map(|&file| std::path::Path::new(&self.files[file].path).file_stem()?.to_str())
            .collect();
        let is_outside_import =
            |piece: &Piece| piece.is_import && !stems.iter().any(|stem| piece.words.contains(*stem));
        let mut seen = BTreeSet::new();
        let imports = [self.own]
            .into_iter()
            .chain(others.iter().copied())
            .flat_map(|file| self.stretches(file, is_outside_import));
        let imports = imports.filter(|(file, range)| seen.insert(self.files[*file].code[range.clone()].trim()));
        imports
            .chain(others.iter().chain([&self.own]).flat_map(|&file| self.stretches(file, |piece| !piece.is_import)))
            .collect()
    }
}

impl Excerpt {
    /// `ours` is a class that the harness provides, whatever the reply defines.
    pub(super) fn new(language: Language, files: &[File], (own, piece): Place, ours: Option<&str>) -> Self {
        // The method's own file comes first, then the nearest one before it, then the first one after it.
        let mut providers = BTreeMap::new();
        for file in (own + 1..files.len()).rev().chain(0..=own) {
            let definitions = files[file].pieces.iter().filter(|piece| piece.parent.is_none() && !piece.is_import);
            providers.extend(definitions.flat_map(|piece| &piece.defines).map(|name| (name.as_str(), file)));
        }
        providers.retain(|name, _| Some(*name) != ours);
        let mut selection = Selection {
            files,
            own,
            kept: BTreeSet::new(),
            words: BTreeSet::new(),
            free_names: BTreeSet::new(),
            providers,
        };
        selection.keep((own, piece));
        selection.complete();

        let others: BTreeSet<usize> =
            selection.kept.iter().map(|(file, _)| *file).filter(|file| *file != own).collect();
        let others = Vec::from_iter(others);
        let sources: Vec<_> = match language {
            Language::Java => {
                [&own].into_iter().chain(&others).map(|&file| selection.stretches(file, |_| true)).collect()
            }
            _ => vec![selection.as_one_program(&others)],
        };
        let text = |(file, range): &(usize, Range<usize>)| &files[*file].code[range.clone()];
        let lines = |text: &str| text.matches('\n').count() as u32;
        let mut line = 1;
        let origins = sources[0].iter().map(|stretch| {
            let (file, length) = (&files[stretch.0], lines(text(stretch)));
            let first = lines(&file.code[..stretch.1.start]) + 1;
            line += length;
            (file.path.clone(), first..first + length, line - length)
        });
        let last = files.len() - 1;
        Self {
            origins: origins.collect(),
            sources: sources.iter().map(|stretches| stretches.iter().map(text).collect()).collect(),
            is_broken: selection.kept.iter().any(|&(file, piece)| files[file].pieces[piece].is_broken),
            is_last: selection.kept.contains(&(last, files[last].pieces.len().saturating_sub(1))),
        }
    }

    /// Makes a step in one of the reply's files count the lines of the first source, if it lies there.
    pub fn place(&self, step: &mut Step) {
        let origin = self.origins.iter().find(|(file, lines, _)| *file == step.file && lines.contains(&step.line));
        if let Some((_, lines, now)) = origin {
            (step.file, step.line) = (String::new(), now + step.line - lines.start);
        }
    }
}
