//! Go's standard library, compiled once. Each run gets a build cache of its own that starts as links to this one, so
//! that no sample's code, and no reference's, is ever left where another could read it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::{LazyLock, PoisonError};

use anyhow::{Context, Result};
use assayist_core::{Files, Language, content};
use assayist_sandbox::{End, Policy};
use regex::Regex;

use crate::toolchains::Tools;
use crate::{Tester, pattern};

/// An import whose path has no domain.
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^(?:import)?[ \t]+(?:[\w.]+ )?"([a-z0-9]+(?:/[a-z0-9]+)*)"\s*$"#));
/// `go test` also vets, and links a runner. The date keeps Go from trimming what it takes for unused.
const SCRIPT: &str = r#"mkdir warm && cd warm || exit
date +%s >"$GOCACHE/trim.txt"
echo 'module warm' >go.mod
{ echo 'package warm'; printf 'import _ "%s"\n' "$@"; echo 'import "testing"; func TestNone(*testing.T) {}'; } >a_test.go
go test -count=1"#;

impl Tester {
    /// The shared cache, with the standard packages that `files` import.
    pub(crate) fn go_cache(&self, tools: &Tools<'_>, files: &Files) -> Result<PathBuf> {
        let go = tools.get(Language::Go).context("Go is not installed")?;
        let folder = self.cache.join(format!("go-{}", content::id(&[&go.version, &go.home.to_string_lossy()])));
        let (cache, marks) = (folder.join("build"), folder.join("packages"));
        let mark = |package: &str| marks.join(package.replace('/', "-"));

        let sources = files.iter().filter(|(path, _)| path.ends_with(".go")).filter_map(|(_, file)| file.text());
        let imports = sources.flat_map(|source| IMPORT.captures_iter(source)).filter_map(|found| found.get(1));
        let mut missing: BTreeSet<_> = imports.map(|path| path.as_str()).chain(["testing"]).collect();
        let is_private = |package: &str| ["internal", "cmd", "vendor"].iter().any(|word| package.contains(word));
        missing.retain(|package| !mark(package).exists() && !is_private(package));
        missing.retain(|package| go.home.join("src").join(package).is_dir());
        if missing.is_empty() {
            return Ok(cache);
        }

        let _one_at_a_time = self.warming.lock().unwrap_or_else(PoisonError::into_inner);
        missing.retain(|package| !mark(package).exists());
        [&cache, &marks].into_iter().try_for_each(fs::create_dir_all)?;
        if !missing.is_empty() {
            let policy = tools.grant(Policy::compiler()).writable(&cache);
            let command = tools.shell(SCRIPT)?.args(&missing).env("GOCACHE", &cache);
            // If this fails, each run compiles what it needs.
            if self.sandbox.run(&command, &policy)?.end == End::Exited(0) {
                missing.iter().try_for_each(|package| fs::write(mark(package), ""))?;
            }
        }
        Ok(cache)
    }
}
