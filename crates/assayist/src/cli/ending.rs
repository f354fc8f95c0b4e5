//! What the commands that work on a run folder say last.

use std::io::Write;

use anyhow::Result;
use assayist_io::Output;
use assayist_report::Format;

use super::Exit;
use super::invocation::{quote, same_command};
use assayist_studies::calling::Mode;
use assayist_studies::interrupt;
use assayist_studies::run::{Finished, Run};

/// Prints the summary of a run that has done what it could.
pub fn conclude(run: &Run) -> Result<Exit> {
    if interrupt::requested() {
        say!("Interrupted; every reply so far is kept in {}. To resume{}", run.store().dir().display(), same_command());
        return Ok(Exit::Interrupted);
    }
    let exit = summarise(run.finish()?)?;
    match exit {
        Exit::Incomplete if run.caller.mode == Mode::Offline => {
            say!("Nothing is lost. The run's own command resumes it.")
        }
        Exit::Incomplete if run.caller.is_out_of_budget() => {
            say!("Nothing is lost. With a higher --max-cost, the same command resumes.")
        }
        Exit::Incomplete => say!("Nothing is lost. To resume{}", same_command()),
        _ => {}
    }
    Ok(exit)
}

/// For a command that keeps nothing until it is done.
pub fn interrupted_unwritten(out: Option<&std::path::Path>) -> Exit {
    let unwritten = out.map(|path| format!("; {} was not written", path.display())).unwrap_or_default();
    say!("interrupted{unwritten}. The same command starts again from the first sample.");
    Exit::Interrupted
}

pub fn summarise(Finished { report, html, shortfall }: Finished) -> Result<Exit> {
    let mut out = Output::stdout();
    let folder = html.parent().map(|folder| quote(&folder.to_string_lossy())).unwrap_or_default();
    report.with_source(folder).write(Format::Text, &mut out)?;
    writeln!(out, "\nReport: {}", html.display())?;
    out.finish()?;
    let Some(shortfall) = shortfall else { return Ok(Exit::Done) };
    say!("incomplete: {shortfall}");
    Ok(Exit::Incomplete)
}
