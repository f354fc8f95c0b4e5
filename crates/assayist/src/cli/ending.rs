//! What the commands that work on a run folder say last.

use std::io::Write;

use anyhow::Result;
use assayist_io::Output;
use assayist_report::Format;

use super::Exit;
use super::invocation::command_line;
use crate::interrupt;
use crate::pipeline::{Ending, Run};

/// Prints the summary of a run that has done what it could.
pub fn conclude(run: &Run) -> Result<Exit> {
    if interrupt::requested() {
        eprintln!(
            "Interrupted; every reply so far is kept in {}. To resume:\n  {}",
            run.store().dir().display(),
            command_line()
        );
        return Ok(Exit::Interrupted);
    }
    let exit = summarise(run.finish()?)?;
    if exit == Exit::Incomplete {
        eprintln!("Nothing is lost. To resume:\n  {}", run.store().facts()?.command);
    }
    Ok(exit)
}

pub fn summarise(Ending { report, html, shortfall }: Ending) -> Result<Exit> {
    let mut out = Output::stdout();
    report.write(Format::Text, &mut out)?;
    writeln!(out, "\nReport: {}", html.display())?;
    out.finish()?;
    let Some(shortfall) = shortfall else { return Ok(Exit::Done) };
    eprintln!("incomplete: {shortfall}");
    Ok(Exit::Incomplete)
}
