//! A coding agent: a command that is run once for each request, in a fresh folder.

mod ending;
mod folder;
mod grants;
mod installation;
mod login;
mod output;
pub mod presets;
mod template;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assayist_core::{Halt, Ledger, Model, Reply, Request, Role};
use assayist_sandbox::{Command, Finished, Policy, Sandbox};
use serde_json::json;

use crate::pace::{Answer, TICK, Workers, lock};
use crate::secrets::{Secrets, credentials_in};
use crate::settings::duration;
use crate::{AgentOutput, Options};
use ending::{Ending, is_fatal};
use folder::Folder;
use grants::Grants;
pub use grants::expand_home;
use login::Lent;

/// The finish reason of an attempt that is no answer but left work or a bill. Its text is the error.
pub const FAILED_ATTEMPT: &str = "failed_attempt";

const DEFAULT_CONCURRENCY: usize = 2;
const DEFAULT_TIME_LIMIT: f64 = 900.0;
const LARGEST_OUTPUT: u64 = 64 << 20;
/// This many failures in a row mean that the agent is not set up.
const FAILURES_TO_HALT: u32 = 5;
/// The ledger's note that the agent is set up.
const HAS_RUN: &str = "has_run";

pub struct Agent {
    name: String,
    model: String,
    program: PathBuf,
    command: Vec<String>,
    output: AgentOutput,
    time_limit: Duration,
    grants: Grants,
    sandbox: Sandbox,
    concurrency: usize,
    failures_in_a_row: AtomicU32,
}

/// One pass through the requests.
struct Round<'a> {
    parent: &'a Path,
    ledger: &'a dyn Ledger,
    has_run: AtomicBool,
    /// Attempts that are the agent's failures if it ever runs, and otherwise show that it is not set up.
    doubtful: Mutex<Vec<(usize, Reply, String)>>,
}

impl Agent {
    pub fn new(name: &str, model: &str, options: &Options) -> Result<Self> {
        ensure!(
            options.settings == Default::default(),
            "an agent takes its settings from [agent.{name}], not a model's"
        );
        let settings = presets::settings(name, options.agents.get(name))?;
        let program = Command::new(expand_home(&settings.command[0])).locate();
        let program = program.and_then(|path| path.metadata().map(|_| path));
        let program = program.with_context(|| format!("cannot run {} for the agent `{name}`", settings.command[0]))?;
        let mut grants = Grants::new(name, &program, &settings)?;
        // The bundled suites, with their answers, are inside this program.
        let denied = options.denied.iter().cloned().chain(std::env::current_exe());
        grants.policy = denied.fold(grants.policy, Policy::denied);
        Ok(Self {
            name: name.to_owned(),
            model: model.to_owned(),
            program,
            output: settings.output.unwrap_or(AgentOutput::Text),
            time_limit: duration("time_limit", settings.time_limit.unwrap_or(DEFAULT_TIME_LIMIT))?,
            command: settings.command,
            grants,
            sandbox: Sandbox::detect(options.allow_unsafe).map_err(|error| Halt(error.to_string()))?,
            concurrency: options.concurrency.unwrap_or(DEFAULT_CONCURRENCY),
            failures_in_a_row: AtomicU32::new(0),
        })
    }

    /// `None` if the run was interrupted.
    fn attempt(&self, request: &Request, round: &Round<'_>) -> Result<Option<(Reply, Ending)>> {
        let user_messages = request.messages.iter().filter(|message| message.role == Role::User);
        let prompt = user_messages.map(|message| message.content.as_str()).next_back().unwrap_or_default();
        let folder = Folder::create(round.parent, prompt, &request.files)?;
        let logins = self.grants.logins.iter().filter_map(|login| login.lend(&folder.home()).transpose());
        let logins = logins.collect::<Result<Vec<_>>>()?;
        let command = Command::new(&self.program)
            .args(template::arguments(&self.command, &self.model, prompt, &folder))
            .envs(self.grants.environment.iter().cloned())
            .env("HOME", folder.home())
            // Claude Code would take `/tmp`, which is closed without namespaces.
            .env("CLAUDE_CODE_TMPDIR", folder.root())
            .current_dir(folder.work())
            .stdin(if template::takes_prompt(&self.command) { Vec::new() } else { prompt.into() });
        let policy = self.grants.policy.clone().wall(self.time_limit).output(LARGEST_OUTPUT);
        let child = self.sandbox.spawn(&command, &policy.denied(round.parent).writable(folder.root()))?;
        while !child.is_finished() {
            if round.ledger.stopping() {
                child.stop()?;
                return Ok(None);
            }
            std::thread::sleep(TICK);
        }
        let finished = child.wait()?;
        let in_logins = logins.iter().flat_map(Lent::texts).flat_map(|text| credentials_in(&text));
        // What the task itself says is no secret, and masking it would corrupt the solution.
        let public = [self.model.as_str(), prompt].into_iter().chain(request.files.values().map(String::as_str));
        let is_secret = |word: &String| !public.clone().any(|text| text.contains(word));
        let secrets = in_logins.chain(self.grants.secrets.clone()).filter(is_secret);
        Ok(Some(self.reply(&finished, &folder, &Secrets::new(secrets))))
    }

    fn reply(&self, finished: &Finished, folder: &Folder, secrets: &Secrets) -> (Reply, Ending) {
        let [stdout, stderr] = [&finished.stdout, &finished.stderr].map(|bytes| {
            let mut text = String::from_utf8_lossy(bytes).into_owned();
            // Before anything is cut, so that no part of a key is left.
            secrets.clean_text(&mut text);
            text
        });
        let report = output::read(self.output, &stdout, &stderr);
        let (files, deleted) = (folder.changed_files(), folder.deleted_files());
        let has_worked = !deleted.is_empty() || files.keys().any(|name| folder.given().contains_key(name));
        let mut ending = Ending::of(finished.end, &report, [&stdout, &stderr], has_worked);
        let finish_reason = match &mut ending {
            Ending::Own(reason) => *reason,
            Ending::Doubtful(error) | Ending::Fault(error) => {
                *error = format!("`{}` failed: {}", self.name, secrets.clean_error(error));
                "nonzero_exit"
            }
        };
        let mut reply = Reply {
            text: output::abridge(&report.message),
            reasoning: output::abridge(&stdout) + &output::abridge(&stderr),
            files,
            deleted,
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
        // It also asks small models for chores, and may ask another than the one named.
        if let Some(served) = report.models.iter().find(|model| **model == self.model).or(report.models.first()) {
            reply.sent["served_model"] = json!(served);
            reply.sent["served_models"] = json!(report.models);
        }
        secrets.clean_reply(&mut reply);
        (reply, ending)
    }

    fn ask(&self, index: usize, request: &Request, round: &Round<'_>) -> Result<Answer, Halt> {
        let attempt = self.attempt(request, round);
        let attempt = attempt.map_err(|error| Halt(format!("cannot run `{}`: {error:#}", self.name)))?;
        let Some((reply, ending)) = attempt else { return Ok(None) };
        let (error, answer) = match ending {
            Ending::Fault(error) => (error.clone(), Some(failed_attempt(reply, error))),
            Ending::Doubtful(error) if !round.has_run.load(Ordering::Relaxed) => {
                lock(&round.doubtful).push((index, reply, error.clone()));
                (error, None)
            }
            Ending::Own(_) | Ending::Doubtful(_) => {
                self.failures_in_a_row.store(0, Ordering::Relaxed);
                round.has_run.store(true, Ordering::Relaxed);
                return Ok(Some(Ok(reply)));
            }
        };
        if !is_fatal(&error) && self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1 < FAILURES_TO_HALT {
            return Ok(answer);
        }
        answer.filter(Result::is_ok).map(|attempt| round.ledger.deliver(index, attempt)).transpose()?;
        Err(Halt(format!(
            "{error}; check its login, quota and model, and that `read` and `login` under [agent.{}] grant the files \
             that it needs, then resume",
            self.name
        )))
    }
}

/// No answer. It is kept as a call of its own if it left work or a bill.
fn failed_attempt(reply: Reply, error: String) -> Result<Reply, String> {
    let has_spent = reply.usage.has_tokens() || reply.usage.cost.is_some_and(|cost| cost > 0.0);
    if !has_spent && reply.files.is_empty() {
        return Err(error);
    }
    Ok(Reply { text: error, finish_reason: FAILED_ATTEMPT.to_owned(), ..reply })
}

impl Model for Agent {
    fn answer(&self, requests: &[Request], ledger: &dyn Ledger) -> Result<(), Halt> {
        let parent = folder::shared_parent();
        let parent = parent.map_err(|error| Halt(format!("cannot create a folder for `{}`: {error}", self.name)))?;
        let has_run = ledger.recall(HAS_RUN).is_some().into();
        let round = Round { parent: parent.path(), ledger, has_run, doubtful: Mutex::default() };
        let indices: Vec<_> = (0..requests.len()).collect();
        let outcome =
            Workers::new(ledger).run(&indices, self.concurrency, |index| self.ask(index, &requests[index], &round));
        let has_run = round.has_run.load(Ordering::Relaxed);
        if has_run {
            ledger.remember(HAS_RUN, Some("yes"))?;
        }
        for (index, reply, error) in lock(&round.doubtful).drain(..) {
            ledger.deliver(index, if has_run { Ok(reply) } else { failed_attempt(reply, error) })?;
        }
        outcome
    }
}
