//! Execution in Spring Boot: each method is compiled by itself, and then asked for over HTTP inside the sandbox.

mod server;
mod toolkit;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use assayist_core::Outcome;
use assayist_report::studies::fabrication::Runtime;
use assayist_sandbox::{Command, End, Policy, Sandbox};
use tempfile::TempDir;

use self::server::Server;
pub use self::toolkit::Toolkit;
use super::answer::Response;
use super::reply::Method;
use super::specification::Form;
use crate::grading::GradeOptions;
use crate::interrupt;
use crate::pipeline::Run;
use crate::progress::Progress;

const BUILD_TIME: Duration = Duration::from_secs(1800);
const MOST_THREADS: usize = 256;
/// What the virtual machine and Spring Boot need beside the heap.
const OVERHEAD_BYTES: u64 = 512 << 20;

/// One of our Java sources, with the form's DTO in place of the bundled one.
fn with_dto(source: &str, (package, name): (&str, &str)) -> String {
    source.replace("ResponseDto", name).replace("com.example.euler.dto", package)
}

/// The project that an agent finds in its folder. A form without a DTO has none.
pub(super) fn skeleton(form: &Form) -> Vec<(String, String)> {
    let files = form.dto().map(|dto @ (package, name)| {
        let path = format!("src/main/java/{}/{name}.java", package.replace('.', "/"));
        [("pom.xml".to_owned(), toolkit::POM.to_owned()), (path, with_dto(include_str!("ResponseDto.java"), dto))]
    });
    files.into_iter().flatten().collect()
}

/// Compiled methods, and the servers that are waiting for a request. No true answer is in reach of either.
pub(super) struct Application {
    idle: Mutex<Vec<Server>>,
    sandbox: Sandbox,
    command: Command,
    /// With the limits of one request.
    policy: Policy,
    folder: TempDir,
}

impl Application {
    /// A method's position in `methods` is how it is asked for.
    pub fn build(run: &Run, form: &Form, methods: &[Option<&Method>]) -> Result<Self> {
        let (toolkit, sandbox) = (Toolkit::find()?, run.grader()?.sandbox().clone());
        let folder = tempfile::Builder::new().prefix("assayist-spring-").tempdir()?;
        write_sources(folder.path(), form, methods)?;
        compile(&sandbox, &toolkit, folder.path(), run.jobs())?;

        let mut facts = run.store().facts()?;
        facts.versions.insert("java".to_owned(), toolkit.jdk.version().to_owned());
        facts.versions.insert("spring-boot".to_owned(), toolkit.version.clone());
        run.store().set_facts(&facts)?;

        let memory =
            run.settings().grading.memory_mib.map_or(GradeOptions::default().memory, |mib| mib.saturating_mul(1 << 20));
        let class_path = std::env::join_paths(toolkit.jars.iter().chain([&folder.path().join("server/classes")]))?;
        let heap = format!("-Xmx{}k", memory / 1024 * 3 / 4);
        let java = toolkit.jdk.java().args([&heap, "-Djava.io.tmpdir=.", "-Djava.net.preferIPv4Stack=true", "-cp"]);
        let command = java.arg(class_path).arg("assayist.Server").arg(folder.path().join("methods"));
        let policy = toolkit.jdk.grant(Policy::sealed()).readable(&toolkit.folder).readable(folder.path());
        let ceiling = Duration::from_secs_f64(run.settings().fabrication.ceiling);
        let policy = policy.memory(memory.saturating_add(OVERHEAD_BYTES)).processes(MOST_THREADS).cpu(ceiling);
        Ok(Self { idle: Mutex::default(), sandbox, command, policy, folder })
    }

    pub fn request(&self, index: usize, number: u64) -> Response {
        if let Ok(errors) = fs::read_to_string(method_folder(self.folder.path(), index).join("errors")) {
            return Response::new(
                Runtime::CompileError,
                Outcome::CompileError,
                &errors.split_whitespace().collect::<Vec<_>>().join(" "),
            );
        }
        let mut waiting = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        loop {
            let started = waiting.take().map_or_else(|| Server::start(&self.sandbox, &self.command, &self.policy), Ok);
            let mut server = match started {
                Ok(server) => server,
                Err(error) => return Response::our_failure(error),
            };
            let was_fresh = server.is_fresh;
            let response = server.request(&format!("/api/{index}/q{number}"), &self.policy);
            // An earlier method may have killed the server or filled its heap, so only a fresh one can blame this one.
            let may_be_inherited = matches!(response.runtime, None | Some(Runtime::TransportError))
                || response.verdict.outcome == Outcome::MemoryLimit;
            if !server.is_spent {
                self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(server);
            }
            if was_fresh || !may_be_inherited || interrupt::requested() {
                return response;
            }
        }
    }
}

fn method_folder(folder: &Path, index: usize) -> PathBuf {
    folder.join("methods").join(index.to_string())
}

fn write_sources(folder: &Path, form: &Form, methods: &[Option<&Method>]) -> Result<()> {
    let Some(dto) = form.dto() else { bail!("the form has no DTO") };
    let write_all = |folder: &Path, sources: &[String]| {
        fs::create_dir_all(folder)?;
        sources
            .iter()
            .enumerate()
            .try_for_each(|(index, source)| fs::write(folder.join(format!("{index}.source")), source))
    };
    fs::write(folder.join("Builder.java"), include_str!("Builder.java"))?;
    let ours = [include_str!("Server.java"), include_str!("ResponseDto.java")];
    write_all(&folder.join("server"), &ours.map(|source| with_dto(source, dto)))?;
    for (index, method) in methods.iter().enumerate().filter_map(|(index, method)| Some((index, (*method)?))) {
        let folder = method_folder(folder, index);
        write_all(&folder, &method.excerpt.sources)?;
        fs::write(folder.join("target"), format!("{}\n{}\n", method.class, method.name))?;
    }
    Ok(())
}

fn compile(sandbox: &Sandbox, toolkit: &Toolkit, folder: &Path, jobs: usize) -> Result<()> {
    let _progress = Progress::new("compiling", None);
    let java = toolkit.jdk.java().args(["-XX:TieredStopAtLevel=1", "-Xmx2g", "-Xss16m", "Builder.java"]);
    let command = java.arg(std::env::join_paths(&toolkit.jars)?).arg(jobs.min(8).to_string()).current_dir(folder);
    let policy = toolkit.jdk.grant(Policy::compiler()).readable(&toolkit.folder).writable(folder).cpu(BUILD_TIME);
    let builder = sandbox.spawn(&command, &policy)?;
    while !builder.is_finished() && !interrupt::requested() {
        std::thread::sleep(Duration::from_millis(20));
    }
    let finished = builder.stop()?;
    if let Ok(errors) = fs::read_to_string(folder.join("server/errors")) {
        bail!("the server does not compile against {}: {errors}", toolkit.folder.display());
    }
    let printed = String::from_utf8_lossy(&finished.stderr);
    ensure!(
        finished.end == End::Exited(0),
        "the Java compiler failed ({:?}): {}",
        finished.end,
        printed.lines().next().unwrap_or_default()
    );
    Ok(())
}
