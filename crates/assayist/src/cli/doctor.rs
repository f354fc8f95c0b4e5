//! `assayist doctor`: what this machine can isolate, and which languages pass their self-test on it.

use std::fmt::Display;
use std::io::{self, Write};

use assayist_core::Language;
use assayist_grade::{Grader, Options, Unready};
use assayist_io::Output;
use assayist_sandbox::Sandbox;

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Exit> {
    let mut out = Output::stdout();
    let exit = examine(&mut out)?;
    out.finish()?;
    Ok(exit)
}

fn examine(out: &mut Output) -> anyhow::Result<Exit> {
    let sandbox = Sandbox::detect(true)?;
    writeln!(out, "Isolation")?;
    row(out, "namespaces", sandbox.namespaces.map(|()| "available"))?;
    row(out, "Landlock", sandbox.landlock.map(|version| format!("version {version}")))?;
    row(out, "seccomp", sandbox.seccomp.map(|()| "available"))?;

    writeln!(out, "\nCache")?;
    let cache = assayist_io::cache_dir().map_err(|error| error.to_string());
    row(out, "folder", cache.as_ref().map(|folder| folder.display()))?;

    writeln!(out, "\nToolchains")?;
    row(out, Language::Python, assayist_grade::python_toolchain())?;
    let options = Options { jobs: 1, cache_dir: cache.ok(), ..Options::default() };
    let grader = match Grader::new(options.clone()) {
        Ok(grader) => grader,
        Err(halt) => {
            writeln!(out, "\nNot ready: {halt}.")?;
            return Ok(Exit::Incomplete);
        }
    };
    let (mut passed, mut failed) = (vec![Language::Python.to_string()], Vec::new());
    for (language, tested) in assayist_grade::test_toolchains(grader.sandbox(), &options) {
        match &tested {
            Ok(_) => passed.push(language.to_string()),
            Err(Unready::Missing(_)) => {}
            Err(Unready::Broken(why)) => {
                failed.push(language.to_string());
                line(out, "failed", language, why)?;
                continue;
            }
        }
        row(out, language, tested)?;
    }

    writeln!(out, "\nReady: {} passed the self-test under {}.", passed.join(", "), grader.sandbox().summary())?;
    if failed.is_empty() {
        return Ok(Exit::Done);
    }
    writeln!(out, "Not ready: {} failed it.", failed.join(", "))?;
    Ok(Exit::Incomplete)
}

fn row(out: &mut impl Write, name: impl Display, found: Result<impl Display, impl Display>) -> io::Result<()> {
    match found {
        Ok(what) => line(out, "ok", name, what),
        Err(why) => line(out, "missing", name, why),
    }
}

fn line(out: &mut impl Write, state: &str, name: impl Display, text: impl Display) -> io::Result<()> {
    writeln!(out, "  {state:<9}{name:<12}{text}")?;
    // The next look may take seconds.
    out.flush()
}
