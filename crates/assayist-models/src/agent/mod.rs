//! A coding agent: a command that is run once for each request, in a fresh folder.

mod folder;
mod output;
pub mod presets;
mod template;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assayist_core::{Halt, Ledger, Model, Reply, Request, Role};
use assayist_sandbox::{Command, End, Finished, Limit, Policy, Sandbox};
use serde_json::json;

use crate::pace::{Answer, TICK, Workers};
use crate::secrets::Secrets;
use crate::settings::duration;
use crate::{AgentOutput, Options};
use folder::Folder;

/// The finish reason of an attempt that is no answer but left work or a bill. Its text is the error.
pub const FAILED_ATTEMPT: &str = "failed_attempt";

const DEFAULT_CONCURRENCY: usize = 2;
const DEFAULT_TIME_LIMIT: f64 = 900.0;
const LARGEST_OUTPUT: u64 = 64 << 20;
/// This many failures in a row mean that the agent is not set up.
const FAILURES_TO_HALT: u32 = 5;
/// Phrases, in lower case, by which agents say that no task can succeed.
const FATAL: [&str; 11] = [
    "not logged in",
    "/login",
    "authenticationerror",
    "authentication required",
    "authentication_error",
    "invalid api key",
    "401 unauthorized",
    "credit balance",
    "insufficient_quota",
    "current quota",
    "usage limit",
];

pub struct Agent {
    name: String,
    model: String,
    program: PathBuf,
    command: Vec<String>,
    output: AgentOutput,
    time_limit: Duration,
    environment: Vec<(String, String)>,
    secrets: Secrets,
    denied: Vec<PathBuf>,
    sandbox: Sandbox,
    concurrency: usize,
    failures_in_a_row: AtomicU32,
}

impl Agent {
    pub fn new(name: &str, model: &str, options: &Options) -> Result<Self> {
        ensure!(
            options.settings == Default::default(),
            "an agent takes its settings from [agent.{name}], not a model's"
        );
        let settings = presets::settings(name, options.agents.get(name))?;
        let environment = presets::environment(&settings.env);
        let is_secret = |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word));
        let secrets = environment.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value.clone());
        let mut denied = options.denied.clone();
        denied.extend(settings.deny.iter().map(|path| expand_home(path)));
        // The bundled suites, with their answers, are inside this program.
        denied.extend(std::env::current_exe());
        let program = Command::new(expand_home(&settings.command[0])).locate();
        let program = program.and_then(|path| path.metadata().map(|_| path));
        Ok(Self {
            name: name.to_owned(),
            model: model.to_owned(),
            program: program.with_context(|| format!("cannot run {} for the agent `{name}`", settings.command[0]))?,
            output: settings.output.unwrap_or(AgentOutput::Text),
            time_limit: duration("time_limit", settings.time_limit.unwrap_or(DEFAULT_TIME_LIMIT))?,
            command: settings.command,
            secrets: Secrets::new(secrets),
            environment,
            denied: denied
                .iter()
                .map(std::path::absolute)
                .collect::<Result<_, _>>()
                .context("a denied path is empty")?,
            sandbox: Sandbox::detect(options.allow_unsafe).map_err(|error| Halt(error.to_string()))?,
            concurrency: options.concurrency.unwrap_or(DEFAULT_CONCURRENCY),
            failures_in_a_row: AtomicU32::new(0),
        })
    }

    /// `None` if the run was interrupted.
    fn attempt(&self, request: &Request, parent: &Path, ledger: &dyn Ledger) -> Result<Option<Reply>> {
        let user_messages = request.messages.iter().filter(|message| message.role == Role::User);
        let prompt = user_messages.map(|message| message.content.as_str()).next_back().unwrap_or_default();
        let folder = Folder::create(parent, prompt, &request.files)?;
        let command = Command::new(&self.program)
            .args(template::arguments(&self.command, &self.model, prompt, &folder))
            .envs(self.environment.iter().cloned())
            .current_dir(folder.work())
            .stdin(if template::takes_prompt(&self.command) { Vec::new() } else { prompt.into() });
        let policy = Policy::open().wall(self.time_limit).output(LARGEST_OUTPUT);
        let policy = self.denied.iter().fold(policy.denied(parent), Policy::denied).writable(folder.root());
        let child = self.sandbox.spawn(&command, &policy)?;
        while !child.is_finished() {
            if ledger.stopping() {
                child.stop()?;
                return Ok(None);
            }
            std::thread::sleep(TICK);
        }
        Ok(Some(self.reply(&child.wait()?, &folder)))
    }

    fn reply(&self, finished: &Finished, folder: &Folder) -> Reply {
        let [stdout, stderr] = [&finished.stdout, &finished.stderr].map(|bytes| {
            let mut text = String::from_utf8_lossy(bytes).into_owned();
            // Before anything is cut, so that no part of a key is left.
            self.secrets.clean_text(&mut text);
            text
        });
        let report = output::read(self.output, &stdout, &stderr);
        let last_words = || output::tail(if stderr.trim().is_empty() { &stdout } else { &stderr });
        let files = folder.changed_files();
        let has_worked = files.keys().any(|name| folder.given().contains_key(name));
        let ending = match (&finished.end, report.limit, report.error) {
            (End::Exceeded(Limit::Wall), ..) => Ok("time_limit"),
            (End::Exceeded(Limit::Output), ..) => Ok("output_limit"),
            (_, Some(limit), _) => Ok(limit),
            (.., Some(error)) => Err(error),
            (End::Exited(0), ..) => Ok("stop"),
            // Many agents pass on the status of their last test run. Asking again would keep only their successes.
            (End::Exited(_), ..) if has_worked && !is_fatal(last_words()) => Ok("nonzero_exit"),
            (End::Exited(code), ..) => Err(format!("exit status {code}: {}", last_words())),
            (End::Signalled(signal), ..) => Err(format!("killed by signal {signal}: {}", last_words())),
            (end, ..) => Err(format!("stopped ({end:?}): {}", last_words())),
        };
        let (finish_reason, text) = match ending {
            Ok(reason) => (reason, output::abridge(&report.message)),
            Err(error) => (FAILED_ATTEMPT, error),
        };
        let mut reply = Reply {
            text,
            reasoning: output::abridge(&stdout) + &output::abridge(&stderr),
            files,
            finish_reason: finish_reason.to_owned(),
            usage: report.usage,
            sent: json!({
                "agent": self.name,
                "model": self.model,
                "command": self.command,
                "isolation": self.sandbox.summary(),
                "time_limit": self.time_limit.as_secs_f64(),
            }),
            seconds: finished.wall.as_secs_f64(),
            ..Reply::default()
        };
        self.secrets.clean_reply(&mut reply);
        reply
    }

    fn ask(&self, index: usize, request: &Request, parent: &Path, ledger: &dyn Ledger) -> Result<Answer, Halt> {
        let name = &self.name;
        let attempt =
            self.attempt(request, parent, ledger).map_err(|error| Halt(format!("cannot run `{name}`: {error:#}")))?;
        let Some(reply) = attempt else { return Ok(None) };
        if reply.finish_reason != FAILED_ATTEMPT {
            self.failures_in_a_row.store(0, Ordering::Relaxed);
            return Ok(Some(Ok(reply)));
        }
        let halts =
            is_fatal(&reply.text) || self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= FAILURES_TO_HALT;
        let error = format!("`{name}` failed: {}", self.secrets.clean_error(&reply.text));
        let has_spent =
            reply.usage.input_tokens + reply.usage.output_tokens > 0 || reply.usage.cost.is_some_and(|cost| cost > 0.0);
        let kept = (has_spent || !reply.files.is_empty()).then(|| Reply { text: error.clone(), ..reply });
        if !halts {
            return Ok(Some(kept.ok_or(error)));
        }
        kept.map(|attempt| ledger.deliver(index, Ok(attempt))).transpose()?;
        Err(Halt(format!("{error}; check its login, quota and model by running it yourself, then resume")))
    }
}

fn is_fatal(error: &str) -> bool {
    let error = error.to_lowercase();
    FATAL.iter().any(|phrase| error.contains(phrase))
}

impl Model for Agent {
    fn answer(&self, requests: &[Request], ledger: &dyn Ledger) -> Result<(), Halt> {
        let parent = folder::shared_parent();
        let parent = parent.map_err(|error| Halt(format!("cannot create a folder for `{}`: {error}", self.name)))?;
        let indices: Vec<_> = (0..requests.len()).collect();
        Workers::new(ledger)
            .run(&indices, self.concurrency, |index| self.ask(index, &requests[index], parent.path(), ledger))
    }
}

pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
