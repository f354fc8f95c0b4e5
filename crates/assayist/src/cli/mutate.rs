//! `assayist mutate`: reworded prompts as rows, without a run.

use std::path::PathBuf;

use anyhow::Result;
use assayist_core::robustness::{COMPLIANCE_TARGET, Status, Validation};
use assayist_mutate::Kind;
use assayist_report::words::percent;
use assayist_tasks::{Filters, Options, TaskSet};

use super::Exit;
use super::invocation::{command_line, same_command};
use assayist_studies::calling::Caller;
use assayist_studies::interrupt;
use assayist_studies::robustness::{RobustnessSettings, make_mutants};
use assayist_studies::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// A task set
    #[arg(long, value_name = "NAME|PATH")]
    tasks: String,
    /// Any of lv, lv-name, us, sf, placebo and placebo-N
    #[arg(long, value_name = "KINDS", value_delimiter = ',', default_value = "lv,lv-name,us,sf,placebo")]
    kind: Vec<Kind>,
    /// The model that rewords [default: rules]
    #[arg(long, value_name = "SPEC")]
    with: Option<String>,
    /// Another model, which rates each mutant's compliance and naturalness
    #[arg(long, value_name = "SPEC")]
    judge: Option<String>,
    /// Check the mutants in this file instead of making them; may be repeated
    #[arg(long, value_name = "FILE")]
    mutants: Vec<PathBuf>,
    /// How often a mutant is made before it is given up
    #[arg(long, value_name = "N", default_value_t = RobustnessSettings::default().attempts, value_parser = clap::value_parser!(u32).range(1..))]
    attempts: u32,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Requests in flight to each model
    #[arg(long, value_name = "N")]
    concurrency: Option<std::num::NonZeroUsize>,
    /// Use the batch APIs of OpenAI and Anthropic
    #[arg(long)]
    batch: bool,
    #[command(flatten)]
    filters: Filters,
    /// Where to write the mutants [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    args.mutants.iter().for_each(|file| assayist_io::note_input(file));
    let set = TaskSet::open(&args.tasks, &Options { seed: args.seed, filters: args.filters })?;
    let mut kinds = args.kind;
    kinds.sort();
    kinds.dedup();
    let mut output = super::out::rows(args.out.as_deref())?;
    let settings = Settings {
        mutator: args.with,
        judge: args.judge,
        seed: args.seed,
        concurrency: args.concurrency.map(usize::from),
        batch: args.batch,
        robustness: RobustnessSettings { mutants: args.mutants, attempts: args.attempts, ..Default::default() },
        ..Settings::default()
    };
    let caller = Caller::for_job(&["mutate", set.hash(), &command_line()], settings)?;
    interrupt::catch()?;
    let rows = make_mutants(&caller, &set, set.tasks(), &kinds)?.concat();
    if interrupt::requested() {
        say!("Interrupted; every reply so far is kept. To resume{}", same_command());
        return Ok(Exit::Interrupted);
    }
    for row in rows.iter().filter(|row| row.validation.status != Status::Missing) {
        output.write_row(row)?;
    }
    output.finish()?;
    for kind in kinds {
        let own: Vec<_> = rows.iter().filter(|row| row.variant == kind).map(|row| &row.validation).collect();
        say!("{kind}: {}", summary(&own));
    }
    if let Some(shortfall) = caller.shortfall() {
        say!("incomplete: {shortfall}\nThe missing mutants have no row. To resume{}", same_command());
        return Ok(Exit::Incomplete);
    }
    caller.discard()?;
    Ok(Exit::Done)
}

fn summary(validations: &[&Validation]) -> String {
    let statuses = [
        (Status::Kept, "kept"),
        (Status::Inapplicable, "inapplicable"),
        (Status::Rejected, "rejected"),
        (Status::Missing, "missing"),
    ];
    let counts = statuses.map(|(status, word)| (validations.iter().filter(|one| one.status == status).count(), word));
    let mut parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    let judged: Vec<bool> = validations.iter().filter_map(|one| one.compliant).collect();
    if !judged.is_empty() {
        let share = judged.iter().filter(|compliant| **compliant).count() as f64 / judged.len() as f64;
        let remark = if share < COMPLIANCE_TARGET {
            format!(", short of {}", percent(COMPLIANCE_TARGET))
        } else {
            String::new()
        };
        parts.push(format!("{} of {} judged compliant{remark}", percent(share), judged.len()));
    }
    parts.join(", ")
}
