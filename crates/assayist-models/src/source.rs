//! The files on this machine that decide what a model replies: a recording, an agent's program and scripts, or weights.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use assayist_core::content;

use crate::spec::Backend;
use crate::{AgentSettings, Spec, agent};

const PIECE_BYTES: u64 = 1 << 16;
/// A larger file is read only at this many places. Training changes every part of a file of weights, and a new release
/// of a program moves the rest.
const MOST_PIECES: u64 = 256;

impl Spec {
    /// A hash of the files that stand behind this model's name, if it has any.
    pub fn source_hash(&self, agents: &BTreeMap<String, AgentSettings>) -> Option<String> {
        let (files, most_pieces) = match &self.backend {
            Backend::Http { .. } => return None,
            Backend::Replay { path, .. } => (vec![path.into()], u64::MAX),
            Backend::Agent(name) => {
                (command_files(&agent::presets::settings(name, agents.get(name)).ok()?.command), MOST_PIECES)
            }
            Backend::Local => (model_files(Path::new(self.model()))?, MOST_PIECES),
        };
        let hashes: Vec<_> = files.iter().filter_map(|file| hash(file, most_pieces)).collect();
        (!hashes.is_empty()).then(|| content::id(&[&hashes.concat()]))
    }
}

/// The program, and those of its arguments that name a file. It starts in a fresh folder, so only absolute ones can.
fn command_files(command: &[String]) -> Vec<PathBuf> {
    let mut words = command.iter().map(|word| agent::expand_home(word));
    let program = words.next().and_then(|program| assayist_sandbox::Command::new(program).locate().ok());
    program.into_iter().chain(words.filter(|word| word.is_absolute())).collect()
}

/// A GGUF file, or the files in a model's folder.
fn model_files(model: &Path) -> Option<Vec<PathBuf>> {
    if model.is_file() {
        return Some(vec![model.into()]);
    }
    let mut files: Vec<_> = model.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension().is_some_and(|kind| ["safetensors", "json", "jinja"].iter().any(|it| kind == *it))
    });
    files.sort();
    Some(files)
}

fn hash(path: &Path, most_pieces: u64) -> Option<String> {
    let size = path.metadata().ok().filter(|found| found.is_file())?.len();
    assayist_io::note_input(path);
    let (file, mut hash) = (File::open(path).ok()?, size.to_string());
    for start in (0..size).step_by((size / most_pieces).max(PIECE_BYTES) as usize) {
        let mut piece = vec![0; PIECE_BYTES.min(size - start) as usize];
        file.read_exact_at(&mut piece, start).ok()?;
        hash = content::id_of_bytes(&[hash.as_bytes(), &piece]);
    }
    Some(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gguf_file_that_is_replaced_is_another_model() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.gguf");
        let spec: Spec = format!("local:{}", path.display()).parse().unwrap();
        let [before, after] = ["GGUF 1", "GGUF 2"].map(|bytes| {
            std::fs::write(&path, bytes).unwrap();
            spec.source_hash(&BTreeMap::new()).unwrap()
        });
        assert_ne!(before, after);
    }
}
