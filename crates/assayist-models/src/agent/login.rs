//! An agent's login files, which are copied into a home folder of its own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assayist_io::Output;
use serde_json::{Map, Value};

const LARGEST_LOGIN: u64 = 1 << 20;

#[derive(Debug)]
pub struct Login {
    /// The user's file.
    pub source: PathBuf,
    /// Its place below the agent's home folder.
    pub place: PathBuf,
    /// Whether using it can replace its token with a new one, and void the old.
    pub renews: bool,
}

/// A login in an agent's home. Dropping it gives a renewed token back to the user, who would otherwise be logged out.
pub struct Lent<'a> {
    login: &'a Login,
    copy: PathBuf,
    given: String,
}

impl Login {
    /// `None` if the user has no such file.
    pub fn lend(&self, home: &Path) -> Result<Option<Lent<'_>>> {
        if !self.source.exists() {
            return Ok(None);
        }
        let copy = home.canonicalize()?.join(&self.place);
        copy.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(&self.source, &copy).with_context(|| format!("cannot copy the login {}", self.source.display()))?;
        let given = String::from_utf8_lossy(&fs::read(&copy)?).into_owned();
        Ok(Some(Lent { login: self, copy, given }))
    }
}

impl Lent<'_> {
    /// What it held at first, and what it holds now.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        [self.given.clone()].into_iter().chain(self.current())
    }

    /// No link is followed: it could lead to what the agent itself may not read.
    fn current(&self) -> Option<String> {
        let is_own = self.copy.canonicalize().ok()? == self.copy;
        let found = self.copy.metadata().ok()?;
        (is_own && found.is_file() && found.len() <= LARGEST_LOGIN).then(|| fs::read_to_string(&self.copy).ok())?
    }

    /// The copy, if it is the same kind of login with other values, and the user's has not changed meanwhile.
    fn renewed(&self) -> Option<String> {
        let current = self.current().filter(|_| self.login.renews)?;
        let [before, after] = [&self.given, &current].map(|text| serde_json::from_str::<Map<String, Value>>(text).ok());
        let (before, after) = (before?, after?);
        let is_renewed = before != after && before.keys().all(|field| after.contains_key(field));
        (is_renewed && fs::read_to_string(&self.login.source).ok()? == self.given).then_some(current)
    }

    fn give_back(&self, renewed: &str) -> Result<()> {
        let mut output = Output::create(Some(&self.login.source))?;
        output.write_all(renewed.as_bytes())?;
        output.finish()
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.renewed().map(|renewed| self.give_back(&renewed)) {
            assayist_io::say!("warning: the agent renewed its login, and you may have to log in again: {error:#}");
        }
    }
}
