//! The results of a reference solution on EvalPlus's inputs, computed once in the sandbox and kept in a file.
//!
//! The file is a header, a frame of all the arguments, and a frame for each result. It is read as it is compared,
//! because one task's results can be a hundred megabytes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use assayist_core::{Outcome, Submission, Verdict, content};
use assayist_io::Temporary;
use assayist_sandbox::memory_file;
use serde_json::json;
use tempfile::NamedTempFile;

use super::Sample;
use super::batch::Batch;
use super::calls::Prepared;
use super::frames::{Frame, Kind};
use super::job::{Job, Mode};
use super::stop::{Step, Stop, failure_in};
use super::worker::Session;
use crate::REFERENCE_SECONDS;
use crate::memo::lock;

/// The numbers of base cases and of all cases, and the file's length.
type Header = [[u8; 8]; 3];

/// A change to any of these can change the file.
const MAKERS: [&str; 5] = [
    include_str!("values.py"),
    include_str!("evalplus_rules.py"),
    include_str!("candidate.py"),
    include_str!("program.py"),
    include_str!("expected.rs"),
];

pub struct Store {
    cache: Option<PathBuf>,
    /// Stands in for a cache that is missing or cannot be written.
    temporary: OnceLock<Temporary>,
    makers: OnceLock<String>,
    /// Why a file cannot be made, by its name.
    broken: Mutex<HashMap<String, Verdict>>,
}

impl Store {
    pub fn new(cache: Option<&Path>) -> Self {
        Self {
            cache: cache.map(|cache| cache.join("expected")),
            temporary: OnceLock::new(),
            makers: OnceLock::new(),
            broken: Mutex::default(),
        }
    }

    pub fn prepared(&self, session: &mut Session<'_>, sample: &Sample<'_>, inputs: [&str; 2]) -> Step<Prepared> {
        let makers = self.makers.get_or_init(|| content::id(&MAKERS));
        let name =
            content::id(&[makers, &session.setup.interpreter.version, sample.facts.id(sample.task, sample.tests)]);
        let stored = || {
            let mut folders = self.cache.as_deref().into_iter().chain(self.temporary.get().map(Temporary::path));
            folders.find_map(|folder| open(&folder.join(&name)).ok())
        };
        let _computing = lock(&sample.facts.computing_expected);
        if let Some(verdict) = lock(&self.broken).get(&name) {
            return Err(verdict.clone().into());
        }
        if let Some(prepared) = stored() {
            return Ok(prepared);
        }
        let mut file = self.new_file()?;
        match compute(session, sample, inputs, file.as_file_mut()) {
            Err(Stop::Settled(mut verdict)) => {
                verdict.outcome = Outcome::HarnessError;
                verdict.message =
                    format!("the task's reference solution gives no expected values: {}", verdict.message);
                lock(&self.broken).insert(name, Verdict::clone(&verdict));
                Err(Stop::Settled(verdict))
            }
            Err(Stop::Killed) => Err(Stop::Lost("the reference solution was killed".to_owned())),
            Err(lost) => Err(lost),
            Ok(()) => {
                let path = file.path().with_file_name(&name);
                file.persist(&path).map_err(io::Error::from)?;
                Ok(open(&path)?)
            }
        }
    }

    fn new_file(&self) -> io::Result<NamedTempFile> {
        let in_cache =
            |folder: &PathBuf| std::fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder)).ok();
        if let Some(file) = self.cache.as_ref().and_then(in_cache) {
            return Ok(file);
        }
        let spare = Temporary::folder("assayist-")?;
        NamedTempFile::new_in(self.temporary.get_or_init(|| spare).path())
    }
}

fn open(path: &Path) -> io::Result<Prepared> {
    let mut file = BufReader::with_capacity(64 << 10, File::open(path)?);
    let mut header = Header::default();
    file.read_exact(header.as_flattened_mut())?;
    let [base_cases, cases, length] = header.map(u64::from_le_bytes);
    if length != file.get_ref().metadata()?.len() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut arguments = Frame::default();
    arguments.read(&mut file, length)?;
    let (cases, base_cases) = (cases as usize, Some(base_cases as usize));
    Ok(Prepared { arguments: arguments.bytes().to_vec(), expected: Box::new(file), cases, base_cases })
}

fn compute(session: &mut Session<'_>, sample: &Sample<'_>, inputs: [&str; 2], file: &mut File) -> Step<()> {
    let Some(code) = sample.task.reference.clone() else { return Err(Stop::with(Outcome::NoCode, "there is none")) };
    let request = json!({"operation": "prepare_inputs", "task_id": sample.task.id});
    let [arguments, counts] = session.ask(&request, &inputs.map(str::as_bytes))?;
    let [base_cases, plus_cases]: [usize; 2] = serde_json::from_slice(&counts)?;
    let cases = base_cases + plus_cases;
    if cases == 0 {
        return Err(Stop::with(Outcome::HarnessError, "the task has no inputs"));
    }

    let mut writer = BufWriter::new(&mut *file);
    writer.write_all(Header::default().as_flattened())?;
    writer.write_all(&arguments)?;
    let reference = Submission { code, entry_point: sample.task.entry_point.clone(), ..Submission::default() };
    let job = Job::new(Mode::Calls, &reference);
    let seconds = REFERENCE_SECONDS.max(session.setup.options.timeout.unwrap_or(0.0));
    let mut batch = Batch::start(session, &job, &arguments, cases, seconds, &memory_file(&[])?)?;
    for _ in 0..cases {
        batch.next(session, 1 << 30)?;
        if !matches!(batch.frame.kind(), Kind::Plain | Kind::Tagged) {
            return Err(failure_in(&batch.frame));
        }
        writer.write_all(batch.frame.bytes())?;
    }
    batch.finish(session)?;
    let header = [base_cases as u64, cases as u64, writer.stream_position()?];
    writer.rewind()?;
    writer.write_all(header.map(u64::to_le_bytes).as_flattened())?;
    Ok(writer.flush()?)
}
