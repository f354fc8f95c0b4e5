//! One run of a repository's test command in the sandbox.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use assayist_core::{Files, Language, Repository};
use assayist_sandbox::{Command, End, Policy};

use crate::runners::Results;
use crate::{Tester, archive, file_name};

/// The folder in scratch that holds the project's.
const WORK: &str = "assayist-work";
/// The sandbox gives scratch twice this.
const LARGEST_FILE: u64 = 512 << 20;
/// Enough to find the first error of a build in.
const OUTPUT_KEPT: usize = 256 << 10;

pub struct Trial {
    pub end: End,
    pub results: Results,
    /// The start of what the command printed.
    pub output: String,
    /// CPU time.
    pub seconds: f64,
}

/// A path that a runner printed, as the project knows it.
pub fn in_project(path: &str) -> &str {
    let below = path.split_once(WORK).and_then(|(_, rest)| rest.get(1..)?.split_once('/'));
    below.map_or(path, |(_, rest)| rest)
}

impl Tester {
    /// Runs the tests on `files`, after the script in `solution` if there is one. An error is never the files' fault.
    pub(crate) fn trial(
        &self,
        repository: &Repository,
        files: &Files,
        solution: Option<&Files>,
        seconds: f64,
    ) -> Result<Trial> {
        let tools = self.toolchains.needed_by(repository);
        let script = format!("{}\n{}", archive::UNPACK, include_str!("support/trial.sh"));
        let mut command = reporting(tools.shell(&script)?, self.toolchains.support(), repository);
        let mut policy = tools.grant(Policy::compiler()).readable(self.toolchains.support()).file_size(LARGEST_FILE);
        policy = policy.memory(self.options.memory).cpu(Duration::from_secs_f64(seconds));

        let (mut files, mut home) = (files.clone(), Files::new());
        if let Some(setup) = &repository.setup {
            let installed = self.install(setup, &tools)?;
            installed.add_to(&mut files, &mut home);
            policy = policy.readable(&installed.folder);
        }
        if tools.get(Language::Go).is_some() {
            let cache = self.go_cache(&tools, &files)?;
            (command, policy) = (command.env("ASSAYIST_GO_CACHE", &cache), policy.readable(cache));
        }

        let name = Some(file_name(&repository.name)).filter(|name| !matches!(*name, "" | "." | ".."));
        let project = format!("{WORK}/{}", name.unwrap_or("project"));
        let mut folders = vec![(".", &home), (project.as_str(), &files)];
        // An interpreter that is named by its path does not pass through `support/interpreter.sh`.
        let mut line = repository.test_command.replace("PYTHONPATH=", "PYTHONPATH=\"$ASSAYIST_SUPPORT\"/python:");
        if let Some(harbor) = &repository.harbor {
            ensure!(self.sandbox.namespaces.is_ok(), "a Harbor task needs user namespaces, to have its `/tests`");
            policy = with_harbor_paths(policy, &harbor.workdir, &project);
            command = command.envs(&harbor.environment).env("ASSAYIST_WORKDIR", &harbor.workdir);
            folders.extend([("tests", &harbor.verifier)].into_iter().chain(solution.map(|files| ("solution", files))));
            let solve = if solution.is_some() { "bash /solution/solve.sh; " } else { "" };
            line = format!("mkdir -p \"$HOME/logs/verifier\"; cd \"$ASSAYIST_WORKDIR\"; {solve}{line}");
        }
        let finished = self.sandbox.run(&command.args([&project, &line]).stdin(archive::pack(&folders)?), &policy)?;
        ensure!(finished.end != End::Stopped, "grading was interrupted");
        Ok(Trial {
            end: finished.end,
            results: Results::read(&String::from_utf8_lossy(&finished.stdout)),
            output: String::from_utf8_lossy(&finished.stderr[..finished.stderr.len().min(OUTPUT_KEPT)]).into_owned(),
            seconds: finished.cpu.as_secs_f64(),
        })
    }
}

/// Has every runner that the command may start report its tests, and keeps each from looking for a network.
fn reporting(command: Command, support: &Path, repository: &Repository) -> Command {
    let node = support.join("node").display().to_string();
    let mut options = format!(
        r#"--require "{node}/preload.cjs" --test-reporter="{node}/reporter.cjs" --test-reporter-destination=stdout"#
    );
    // Node.js wants as many destinations as reporters, once there are two.
    let scripts = repository.files.get("package.json").and_then(|file| file.text()).unwrap_or_default();
    let given = [repository.test_command.as_str(), scripts].concat();
    if given.contains("--test-reporter") && !given.contains("--test-reporter-destination") {
        options.push_str(" --test-reporter-destination=stdout");
    }
    command
        .env("ASSAYIST_SUPPORT", support)
        .env("PYTHONPATH", support.join("python"))
        .env("NODE_OPTIONS", &options)
        .env("ASSAYIST_NODE_OPTIONS", &options)
        .envs([
            ("PYTEST_ADDOPTS", "-p assayist_pytest --continue-on-collection-errors"),
            ("PYTHONDONTWRITEBYTECODE", "1"),
            ("CARGO_NET_OFFLINE", "true"),
            ("GOPROXY", "off"),
            ("MAVEN_ARGS", "--offline"),
            ("npm_config_offline", "true"),
        ])
}

fn with_harbor_paths(policy: Policy, workdir: &str, project: &str) -> Policy {
    let fixed = ["tests", "logs", "solution"].into_iter();
    fixed.fold(policy.linked(workdir, project), |policy, name| policy.linked(format!("/{name}"), name))
}
