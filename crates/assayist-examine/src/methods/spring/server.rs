//! One Spring Boot process in the sandbox, and a metered HTTP request to it.

use std::fs::Permissions;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use assayist_core::Outcome;
use assayist_core::attempt::Runtime;
use assayist_sandbox::{Command, Limit, Meter, Policy, Sandbox, Service};
use serde::Deserialize;
use serde_json::value::RawValue;
use tempfile::TempDir;

use crate::methods::answer::{MethodRun, json_as_text};

const START_TIME: Duration = Duration::from_secs(120);
const LONGEST_RESPONSE: usize = 1 << 20;
const SOCKET: &str = "http";
const SETTINGS: [&str; 6] = [
    "--server.shutdown=immediate",
    "--server.tomcat.threads.max=2",
    "--server.tomcat.threads.min-spare=1",
    "--spring.mvc.servlet.load-on-startup=1",
    "--spring.main.register-shutdown-hook=false",
    "--spring.main.banner-mode=off",
];

pub(super) struct Server {
    sandbox: Sandbox,
    service: Service,
    /// Holds the server's socket, where no other user or machine can reach it.
    folder: TempDir,
    /// No method has run in it yet.
    pub is_fresh: bool,
    /// It must serve no further method.
    pub is_spent: bool,
}

/// The DTO, or what went wrong.
#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow)]
    answer: Option<&'a RawValue>,
    time: Option<u64>,
    error: Option<String>,
}

enum Cut {
    Exceeded(Limit),
    Interrupted,
    TooLong,
}

impl Server {
    pub fn start(sandbox: &Sandbox, command: &Command, policy: &Policy) -> Result<Self> {
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
        let listener = UnixListener::bind(folder.path().join(SOCKET)).context("cannot create a socket under TMPDIR")?;
        let service = sandbox.serve_on(listener, &command.clone().args(SETTINGS), policy)?;
        let mut server = Self { sandbox: sandbox.clone(), service, folder, is_fresh: true, is_spent: false };
        // The first request waits for the start, and sets up much that no method should be charged for. There is no
        // such folder.
        if server.request("/api/-1/q0", &policy.clone().cpu(START_TIME)).runtime != Some(Runtime::Exception) {
            bail!("Spring Boot did not start in the sandbox: {}", server.service.last_words());
        }
        (server.is_fresh, server.is_spent) = (true, false);
        Ok(server)
    }

    /// Reads to the end from a source with a short timeout, while holding the server to its limits.
    fn read(&self, mut source: impl Read, limits: &Policy) -> Result<Vec<u8>, Cut> {
        let (mut meter, mut received, mut buffer) = (Meter::new(limits), Vec::new(), [0; 8192]);
        loop {
            match source.read(&mut buffer) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                }
                Ok(0) | Err(_) => return Ok(received),
                Ok(length) => received.extend(&buffer[..length]),
            }
            if self.sandbox.is_stopping() {
                return Err(Cut::Interrupted);
            } else if received.len() > LONGEST_RESPONSE {
                return Err(Cut::TooLong);
            } else if meter.until_next_look().is_zero() {
                meter.look(self.service.usage()).map_err(Cut::Exceeded)?;
            }
        }
    }

    pub fn request(&mut self, path: &str, limits: &Policy) -> MethodRun {
        (self.is_fresh, self.is_spent) = (false, true);
        let started = Instant::now();
        let sent = UnixStream::connect(self.folder.path().join(SOCKET)).and_then(|mut stream| {
            stream.set_read_timeout(Some(Duration::from_millis(20)))?;
            stream.write_all(format!("GET {path} HTTP/1.0\r\nAccept: application/json\r\n\r\n").as_bytes())?;
            Ok(stream)
        });
        let mut response = match sent.map(|stream| self.read(stream, limits)) {
            Err(error) => MethodRun::our_failure(format!("Spring Boot cannot be reached: {error}")),
            Ok(Ok(received)) => self.interpret(&String::from_utf8_lossy(&received)),
            Ok(Err(cut)) => cut.into(),
        };
        response.seconds.get_or_insert_with(|| started.elapsed().as_secs_f64());
        response
    }

    fn interpret(&mut self, received: &str) -> MethodRun {
        let Some((head, body)) = received.split_once("\r\n\r\n") else {
            return MethodRun::new(
                Runtime::TransportError,
                Outcome::RuntimeError,
                "the server ended without a response",
            );
        };
        self.is_spent = !head.contains("X-Spent: false");
        match (head.split(' ').nth(1), serde_json::from_str(body)) {
            (Some("200"), Ok(Body { answer, time: Some(nanoseconds), .. })) => {
                MethodRun::returning(answer.map(json_as_text).as_deref(), nanoseconds as f64 / 1e9)
            }
            (Some("404"), Ok(Body { error: Some(error), .. })) => {
                MethodRun::new(Runtime::NoMethod, Outcome::NoCode, &error)
            }
            (_, Ok(Body { error: Some(error), .. })) => {
                let outcome =
                    if error.contains("OutOfMemoryError") { Outcome::MemoryLimit } else { Outcome::RuntimeError };
                MethodRun::new(Runtime::Exception, outcome, &error)
            }
            _ => MethodRun::new(Runtime::Exception, Outcome::RuntimeError, "the answer cannot be written as JSON"),
        }
    }
}

impl From<Cut> for MethodRun {
    fn from(cut: Cut) -> Self {
        let (runtime, outcome, message) = match cut {
            Cut::Interrupted => return Self::our_failure("the run was interrupted"),
            Cut::Exceeded(Limit::Cpu | Limit::Wall) => (Runtime::Timeout, Outcome::Timeout, "the ceiling was reached"),
            Cut::Exceeded(Limit::Memory) => (Runtime::Exception, Outcome::MemoryLimit, "the memory limit was exceeded"),
            Cut::Exceeded(Limit::Processes) => (Runtime::Exception, Outcome::RuntimeError, "too many threads"),
            Cut::Exceeded(Limit::Output) | Cut::TooLong => {
                (Runtime::TransportError, Outcome::OutputLimit, "the response is too long")
            }
        };
        Self::new(runtime, outcome, message)
    }
}
