//! Execution in Spring Boot: each method is compiled by itself, and then asked for over HTTP inside the sandbox.
//!
//! Up to `--jobs` servers run at once, each on a private Unix socket. For each problem the controller loads the
//! method's classes afresh, makes its beans in a new application context and calls it by reflection. A server is
//! replaced after a timeout, an exit, a full heap or a thread left running. `benchmarks/spring_boot.py` times it.

mod server;
mod toolkit;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use assayist_core::Outcome;
use assayist_core::attempt::Runtime;
use assayist_sandbox::{Command, End, Policy, Sandbox};
use tempfile::TempDir;

use self::server::Server;
pub use self::toolkit::Toolkit;
use super::answer::MethodRun;
use super::reply::Method;
use super::{Form, Share};
use crate::{Answer, Examiner, Sample};

/// Methods that are compiled, and on disk, at once.
const METHODS_AT_ONCE: usize = 2000;
const BUILD_TIME: Duration = Duration::from_secs(1800);
const MOST_THREADS: usize = 256;
/// What the virtual machine and Spring Boot need beside the heap.
const OVERHEAD_BYTES: u64 = 512 << 20;

/// One of our Java sources, with the form's DTO in place of the bundled one.
fn with_dto(source: &str, (package, name): (&str, &str)) -> String {
    source.replace("ResponseDto", name).replace("com.example.euler.dto", package)
}

/// The project that an agent finds in its folder. A form without a DTO has none.
pub fn skeleton(form: &Form) -> Vec<(String, String)> {
    let files = form.dto().map(|dto @ (package, name)| {
        let path = format!("src/main/java/{}/{name}.java", package.replace('.', "/"));
        [("pom.xml".to_owned(), toolkit::POM.to_owned()), (path, with_dto(include_str!("ResponseDto.java"), dto))]
    });
    files.into_iter().flatten().collect()
}

/// A method's place in the application that was built for it and its neighbours.
pub(crate) struct Served {
    application: Arc<Result<Application>>,
    index: usize,
}

impl Served {
    pub(super) fn request(&self, number: u64) -> MethodRun {
        self.application
            .as_ref()
            .as_ref()
            .map_or_else(MethodRun::our_failure, |built| built.request(self.index, number))
    }
}

/// The sample's share, if Spring Boot is to serve its method.
fn served_share<'s>(sample: &'s Sample<'_>) -> Option<&'s Share> {
    let Answer::Method(share) = &sample.answer else { return None };
    Some(&**share).filter(|share| share.form.dto().is_some() && share.form.ceiling.is_some())
}

/// Passes samples on, and builds one application for each run of those that need it: a compiler's start costs as much
/// as a hundred methods.
pub(crate) fn serve<'a, T: Send>(
    examiner: &Examiner,
    samples: impl Iterator<Item = Result<(Sample<'a>, T)>> + Send,
) -> impl Iterator<Item = Result<(Sample<'a>, T, Option<Served>)>> + Send {
    let (mut samples, mut ready) = (samples.peekable(), Vec::new().into_iter());
    std::iter::from_fn(move || {
        if let Some(next) = ready.next() {
            return Some(Ok(next));
        }
        let (first, tag) = match samples.next()? {
            Ok(next) => next,
            Err(error) => return Some(Err(error)),
        };
        let Some(form) = served_share(&first).map(|share| Arc::clone(&share.form)) else {
            return Some(Ok((first, tag, None)));
        };
        let has_form = |next: &Result<(Sample, T)>| {
            next.as_ref()
                .is_ok_and(|(sample, _)| served_share(sample).is_some_and(|share| Arc::ptr_eq(&share.form, &form)))
        };
        let others = std::iter::from_fn(|| samples.next_if(has_form)?.ok());
        let run: Vec<_> = [(first, tag)].into_iter().chain(others).take(METHODS_AT_ONCE).collect();
        let shares = run.iter().filter_map(|(sample, _)| served_share(sample));
        let methods: Vec<_> = shares.map(|share| share.ceiling().and(share.method.as_ref())).collect();
        let application =
            methods.iter().any(Option::is_some).then(|| Arc::new(Application::build(examiner, &form, &methods)));
        let served = |index| application.clone().map(|application| Served { application, index });
        ready = Vec::from_iter(run.into_iter().enumerate().map(|(index, (sample, tag))| (sample, tag, served(index))))
            .into_iter();
        ready.next().map(Ok)
    })
}

/// Compiled methods, and the servers that are waiting for a request. No true answer is in reach of either.
struct Application {
    idle: Mutex<Vec<Server>>,
    sandbox: Sandbox,
    command: Command,
    /// With the limits of one request.
    policy: Policy,
    folder: TempDir,
}

impl Application {
    /// A method's position in `methods` is how it is asked for.
    fn build(examiner: &Examiner, form: &Form, methods: &[Option<&Method>]) -> Result<Self> {
        let (toolkit, sandbox) = (examiner.spring_toolkit()?, examiner.grader()?.sandbox().clone());
        let folder = tempfile::Builder::new().prefix("assayist-spring-").tempdir()?;
        write_sources(folder.path(), form, methods)?;
        compile(&sandbox, toolkit, folder.path(), examiner.options.jobs)?;

        let memory = examiner.options.memory;
        let class_path = std::env::join_paths(toolkit.jars.iter().chain([&folder.path().join("server/classes")]))?;
        let heap = format!("-Xmx{}k", memory / 1024 * 3 / 4);
        let java = toolkit.jdk.java().args([&heap, "-Djava.io.tmpdir=.", "-cp"]);
        let command = java.arg(class_path).arg("assayist.Server").arg(folder.path().join("methods"));
        let policy = toolkit.jdk.grant(Policy::sealed()).readable(&toolkit.folder).readable(folder.path());
        let ceiling = Duration::from_secs_f64(form.ceiling.unwrap_or_default());
        let policy = policy.memory(memory.saturating_add(OVERHEAD_BYTES)).processes(MOST_THREADS).cpu(ceiling);
        Ok(Self { idle: Mutex::default(), sandbox, command, policy, folder })
    }

    fn request(&self, index: usize, number: u64) -> MethodRun {
        if let Ok(errors) = fs::read_to_string(method_folder(self.folder.path(), index).join("errors")) {
            return MethodRun::new(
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
                Err(error) => return MethodRun::our_failure(error),
            };
            let was_fresh = server.is_fresh;
            let response = server.request(&format!("/api/{index}/q{number}"), &self.policy);
            // An earlier method may have killed the server or filled its heap, so only a fresh one can blame this one.
            let may_be_inherited = matches!(response.runtime, None | Some(Runtime::TransportError))
                || response.verdict.outcome == Outcome::MemoryLimit;
            if !server.is_spent {
                self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(server);
            }
            if was_fresh || !may_be_inherited || self.sandbox.is_stopping() {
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
    let java = toolkit.jdk.java().args(["-XX:TieredStopAtLevel=1", "-Xmx2g", "-Xss16m", "Builder.java"]);
    let command = java.arg(std::env::join_paths(&toolkit.jars)?).arg(jobs.min(8).to_string()).current_dir(folder);
    let policy = toolkit.jdk.grant(Policy::compiler()).readable(&toolkit.folder).writable(folder).cpu(BUILD_TIME);
    let builder = sandbox.spawn(&command, &policy)?;
    while !builder.is_finished() && !sandbox.is_stopping() {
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
