use std::fmt::Display;
use std::io::{self, Write};

use assayist_core::Language;
use assayist_grade::{Grader, Options};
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

    writeln!(out, "\nToolchains")?;
    row(out, Language::Python, assayist_grade::python_toolchain())?;
    for (language, found) in assayist_grade::toolchains() {
        row(out, language, found)?;
    }

    writeln!(out, "\nCache")?;
    let cache = assayist_io::cache_dir().map_err(|error| error.to_string());
    row(out, "folder", cache.as_ref().map(|folder| folder.display()))?;

    match Grader::new(Options { jobs: 1, ..Options::default() }) {
        Ok(grader) => {
            writeln!(out, "\nReady: Python passed its self-test under {}.", grader.sandbox().summary())?;
            Ok(Exit::Done)
        }
        Err(halt) => {
            writeln!(out, "\nNot ready: {halt}.")?;
            Ok(Exit::Incomplete)
        }
    }
}

fn row(out: &mut impl Write, name: impl Display, found: Result<impl Display, impl Display>) -> io::Result<()> {
    match found {
        Ok(what) => writeln!(out, "  ok       {name:<12}{what}"),
        Err(why) => writeln!(out, "  missing  {name:<12}{why}"),
    }?;
    // The next look may take seconds.
    out.flush()
}
