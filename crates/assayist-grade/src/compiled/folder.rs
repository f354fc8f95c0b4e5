//! The folder that one program is built in. A submission's files go below `source`, so that none can take the place of
//! a file of the tests or of the runner, which are all above it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use assayist_core::{Language, Submission};
use assayist_io::Temporary;

use super::toolchain::Problem;

const SOURCE: &str = "source";

pub(super) struct Folder {
    temporary: Temporary,
    /// The main file, which is the toolchain's to write. Like those of `others`, the path is relative to the folder.
    pub main: PathBuf,
    /// The submission's other files, which are written already.
    pub others: Vec<(PathBuf, String)>,
}

impl Folder {
    pub fn new(language: Language, program: &Submission) -> Result<Self, Problem> {
        let usual_name = format!("sample.{}", language.extensions()[0]);
        let main = below_source(program.path.as_ref().unwrap_or(&usual_name))?;
        let others = program.files.iter().map(|(path, text)| Ok((below_source(path)?, text.clone())));
        let mut others = others.collect::<Result<Vec<_>, Problem>>()?;
        others.retain(|(path, _)| *path != main);
        let folder = Self { temporary: temporary_folder()?, main, others };
        for (path, text) in &folder.others {
            folder.write(path, text)?;
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        self.temporary.path()
    }

    /// A name that cannot be a file's is the sample's fault.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<(), Problem> {
        use ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory};
        write_file(&self.path().join(&path), content).map_err(|error| match error.kind() {
            AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory => {
                Problem::Compile(format!("error: {:?} cannot be written: {error}", path.as_ref()))
            }
            _ => error.into(),
        })
    }

    /// The other files that have one of these extensions.
    pub fn others_with<'a>(&'a self, extensions: &'a [&str]) -> impl Iterator<Item = (&'a Path, &'a str)> + Clone {
        let others = self.others.iter().map(|(path, text)| (path.as_path(), text.as_str()));
        others.filter(|(path, _)| path.extension().is_some_and(|found| extensions.iter().any(|one| found == *one)))
    }
}

fn below_source(path: &str) -> Result<PathBuf, Problem> {
    let parts = || Path::new(path).components().filter(|part| *part != Component::CurDir);
    if parts().next().is_none() || !parts().all(|part| matches!(part, Component::Normal(_))) {
        return Err(Problem::Compile(format!("error: {path:?} is not a path inside the submission's folder")));
    }
    Ok(Path::new(SOURCE).join(parts().collect::<PathBuf>()))
}

pub(super) fn temporary_folder() -> io::Result<Temporary> {
    Temporary::folder("assayist-build-")
}

pub(super) fn write_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_path_is_the_samples_fault() {
        for paths in [&["../token"][..], &["/token"], &["."], &["a", "a/b.rs"], &["a\0.rs"]] {
            let files = paths.iter().map(|path| (path.to_string(), String::new())).collect();
            let folder = Folder::new(Language::Rust, &Submission { files, ..Submission::default() });
            assert!(matches!(folder, Err(Problem::Compile(_))), "{paths:?}");
        }
    }
}
