//! `assayist explain`: the fewest edits that flip a task, for a run or for a prompt of the user's own.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_core::content;
use assayist_core::robustness::Explanation;
use assayist_io::{Output, read_text};
use assayist_mutate::{Kind, Prompt};
use serde_json::{Value, json};

use super::Exit;
use super::invocation::command_line;
use super::run::Machine;
use assayist_studies::StudyName;
use assayist_studies::calling::{Caller, Confinement, Mode};
use assayist_studies::interrupt;
use assayist_studies::robustness::explain::{Effort, explain};
use assayist_studies::robustness::{Flip, flips};
use assayist_studies::run::{Run, RunOptions};
use assayist_studies::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a robustness run; with --prompt, a folder to keep the replies in
    dir: PathBuf,
    /// Only this task's flips; may be repeated
    #[arg(long, value_name = "ID")]
    task: Vec<String>,
    /// Only the flips under these mutations
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Only this model's flips; with --prompt, the model to ask. May be repeated
    #[arg(long, value_name = "SPEC")]
    model: Vec<String>,
    /// A seeded sample of N flips
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    /// The most requests for each flip
    #[arg(long, value_name = "N", default_value_t = 60)]
    budget: u32,
    /// Confirming requests with the edits, and as many without
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u32).range(5..=100))]
    repeats: u32,
    /// Stop before the run's whole cost passes this
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    machine: Machine,
    /// A statement of your own, which asks for a Python function
    #[arg(long, value_name = "FILE", requires = "tests", help_heading = "Your own prompt")]
    prompt: Option<PathBuf>,
    /// Its tests: Python that defines check(candidate), or plain asserts
    #[arg(long, value_name = "FILE", requires = "prompt", help_heading = "Your own prompt")]
    tests: Option<PathBuf>,
    /// Another wording of it [default: the rules' mutants]
    #[arg(long, value_name = "FILE", requires = "prompt", help_heading = "Your own prompt")]
    reworded: Option<PathBuf>,
    /// The function's name [default: the last that the prompt declares]
    #[arg(long, value_name = "NAME", requires = "prompt", help_heading = "Your own prompt")]
    entry: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    fn adjust(&self, settings: &mut Settings) {
        settings.max_cost = self.max_cost.or(settings.max_cost);
        settings.grading.jobs = self.machine.jobs;
    }

    /// Runs the robustness study on the user's one task.
    fn run_own_task(&self, prompt: &Path, tests: &Path) -> Result<Run> {
        let statement = read_text(prompt)?;
        let entry = Prompt::new(&statement, self.entry.as_deref()).entry_point().map(str::to_owned);
        let entry =
            entry.with_context(|| format!("{} declares no function: name it with --entry", prompt.display()))?;
        let test = as_check(&read_text(tests)?, &entry).with_context(|| {
            format!("{} has neither `def check(candidate)` nor a top-level assert", tests.display())
        })?;
        let reworded = self.reworded.as_deref().map(read_text).transpose()?;
        ensure!(reworded.as_deref().map(str::trim) != Some(statement.trim()), "--reworded is the same as --prompt");

        let mut settings =
            Settings { studies: vec![StudyName::Robustness], models: self.model.clone(), ..Settings::default() };
        // A file is named after its content, so that an edited prompt cannot replace that of a finished run.
        let write = |row: Value| -> Result<PathBuf> {
            let folder = self.dir.join("inputs").join(&content::id(&[&row.to_string()])[..12]);
            std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            let path = folder.join("own.jsonl");
            let mut output = Output::create(Some(&path))?;
            output.write_row(&row)?;
            output.finish().map(|()| path)
        };
        let task = json!({"task_id": entry, "prompt": statement, "entry_point": entry, "test": test});
        settings.tasks.push(write(task)?.display().to_string());
        (settings.robustness.placebos, settings.robustness.attention) = (0, false);
        if let Some(reworded) = reworded {
            settings
                .robustness
                .mutants
                .push(write(json!({"task_id": entry, "variant": Kind::Lv, "prompt": reworded}))?);
            (settings.robustness.mutations, settings.robustness.keep_rejected) = (vec![Kind::Lv], true);
        }
        self.adjust(&mut settings);
        let options = RunOptions {
            out: Some(self.dir.clone()),
            allow_unsafe: self.machine.unsafe_no_sandbox,
            ..RunOptions::default()
        };
        let run = Run::start(settings.complete()?, &options)?;
        run.note_facts(Some(command_line()))?;
        run.execute()?;
        Ok(run)
    }

    fn chosen_flips(&self, run: &Run) -> Result<Vec<Flip>> {
        let (subjects, samples) = (run.settings().subjects()?, run.store().samples()?);
        let mut keys = Vec::new();
        for model in &self.model {
            let subject =
                subjects.iter().find(|subject| [&subject.name, &subject.key, &subject.secret_spec].contains(&model));
            keys.push(
                &subject
                    .with_context(|| format!("the run has no model `{}`", assayist_studies::settings::redact(model)))?
                    .key,
            );
        }
        for task in &self.task {
            ensure!(samples.iter().any(|sample| sample.task_id == *task), "the run has no task `{task}`");
        }
        let mut flips = flips(run.store())?;
        flips.retain(|flip| {
            let sample = &flip.mutant.sample;
            (self.task.is_empty() || self.task.contains(&sample.task_id))
                && (self.kind.is_empty() || self.kind.contains(&flip.kind))
                && (keys.is_empty() || keys.contains(&&sample.spec))
        });
        if let Some(limit) = self.limit {
            flips.sort_by_cached_key(|flip| content::number(run.settings().seed, &[&flip.mutant.sample.id()]));
            flips.truncate(limit.get());
        }
        Ok(flips)
    }
}

/// The tests as a `check` function.
fn as_check(tests: &str, entry: &str) -> Option<String> {
    if tests.contains("def check(") {
        return Some(tests.to_owned());
    }
    // A JSON string is a Python string too.
    let script = format!("def check(candidate):\n    exec({}, {{{}: candidate}})\n", json!(tests), json!(entry));
    tests.lines().any(|line| line.starts_with("assert")).then_some(script)
}

pub fn run(args: Args) -> Result<Exit> {
    let effort = Effort { budget: args.budget, repeats: args.repeats };
    ensure!(
        effort.budget >= 2 * effort.repeats,
        "--budget must be at least twice --repeats, which is {}",
        effort.repeats
    );
    ensure!(args.max_cost.is_none_or(|cost| cost >= 0.0), "--max-cost must be 0 or more");
    interrupt::catch()?;
    let run = match args.prompt.as_deref().zip(args.tests.as_deref()) {
        Some((prompt, tests)) => args.run_own_task(prompt, tests)?,
        None => Run::reopen(&args.dir, Mode::Live, args.machine.unsafe_no_sandbox, |settings| args.adjust(settings))?,
    };
    ensure!(
        run.settings().studies.contains(&StudyName::Robustness),
        "{} is not a run of the robustness study: make one with `assayist run --study robustness`",
        args.dir.display()
    );
    if args.max_cost.is_some() {
        // A budget means nothing without prices.
        let confinement = Confinement { allow_unsafe: args.machine.unsafe_no_sandbox, ..Confinement::default() };
        Caller::check_models(run.settings(), &confinement)?;
    }
    let flips = args.chosen_flips(&run)?;
    if !flips.is_empty() {
        say!(
            "{} to explain, at up to {} requests each",
            assayist_report::words::counted(flips.len(), "flip"),
            effort.budget
        );
    }
    let explanations = explain(&run, &flips, effort)?;
    if interrupt::requested() {
        return super::ending::conclude(&run);
    }
    let ending = run.finish()?;
    print(&flips, &explanations, args.format)?;
    let unfinished = explanations.iter().any(Option::is_none).then(|| "some replies could not be graded".to_owned());
    let of_own_task = ending.shortfall.filter(|_| args.prompt.is_some());
    let Some(shortfall) = run.caller.shortfall().or(of_own_task).or(unfinished) else { return Ok(Exit::Done) };
    say!("incomplete: {shortfall}\nNothing is lost. To resume:\n  {}", command_line());
    Ok(Exit::Incomplete)
}

fn print(flips: &[Flip], explanations: &[Option<Explanation>], format: Format) -> Result<()> {
    let mut out = Output::stdout();
    let explained = flips.iter().map(|flip| &flip.mutant.sample).zip(explanations);
    if format == Format::Json {
        let rows = explained.map(|(sample, explanation)| {
            json!({
                "task_set": sample.task_set, "task_id": sample.task_id, "model": sample.model, "agent": sample.agent,
                "variant": sample.variant, "explanation": explanation,
            })
        });
        writeln!(out, "{:#}", json!({"format": 1, "flips": Vec::from_iter(rows)}))?;
        return out.finish();
    }
    if flips.is_empty() {
        writeln!(out, "No task flipped, so there is nothing to explain.")?;
    }
    for (sample, explanation) in explained {
        let sentence = explanation.as_ref().map_or("unfinished".to_owned(), Explanation::sentence);
        let line = format!("{}, {}, {}: {sentence}", sample.task_id, sample.model, sample.variant);
        writeln!(out, "{}", line.replace(char::is_control, " "))?;
    }
    out.finish()
}
