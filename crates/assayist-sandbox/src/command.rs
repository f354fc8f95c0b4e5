use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// A program to start. It inherits no environment.
#[derive(Debug, Clone, Default)]
pub struct Command {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
    environment: BTreeMap<OsString, OsString>,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) input: Vec<u8>,
    pub(crate) interactive: bool,
}

impl Command {
    /// A bare name is looked up on our own `PATH`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..Self::default() }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.envs([(name, value)])
    }

    pub fn envs(mut self, pairs: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.environment.extend(pairs.into_iter().map(|(name, value)| (name.as_ref().into(), value.as_ref().into())));
        self
    }

    /// Where it starts, instead of its scratch folder. The policy must grant it.
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// What it finds on standard input, which is a regular file.
    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Connects its standard input and output to [`crate::Child::channel`].
    pub fn interactive(self) -> Self {
        Self { interactive: true, ..self }
    }

    /// The absolute path of the program, with symbolic links left as they are.
    pub fn locate(&self) -> io::Result<PathBuf> {
        if self.program.components().count() > 1 {
            return std::path::absolute(&self.program);
        }
        let is_program = |path: &PathBuf| {
            path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
        };
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&folders).map(|folder| folder.join(&self.program)).find(is_program);
        let missing =
            || io::Error::new(io::ErrorKind::NotFound, format!("`{}` is not on PATH", self.program.display()));
        std::path::absolute(found.ok_or_else(missing)?)
    }

    pub(crate) fn environment(&self, scratch: &Path) -> BTreeMap<OsString, OsString> {
        let mut environment = BTreeMap::from([
            ("HOME".into(), scratch.into()),
            ("LANG".into(), "C.UTF-8".into()),
            ("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into()),
            ("TMPDIR".into(), scratch.into()),
        ]);
        environment.extend(self.environment.clone());
        environment
    }
}
