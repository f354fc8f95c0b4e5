//! Compilers that take long to start, kept running between samples. They never run a sample's code, and can read no
//! sample's folder: files travel over their standard input and output.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use assayist_sandbox::{Child, Command, Policy};

use super::toolchain::{Problem, Workshop, telling_line};

/// A server's CPU time adds up over many samples, so only the clock can limit one of them.
const PATIENCE: Duration = Duration::from_secs(300);

/// A message: the number of files, then each one's name and content. Numbers are 32-bit and big-endian, and names and
/// contents follow their lengths.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

pub(super) struct Servers {
    command: Command,
    idle: Mutex<Vec<Child>>,
}

impl Servers {
    pub fn new(command: Command) -> Self {
        Self { command: command.interactive(), idle: Mutex::default() }
    }

    /// What `sources` compile to. A file named `errors` in the answer is the compiler's refusal.
    pub fn compile(&self, workshop: &Workshop, sources: &[(String, String)]) -> Result<Files, Problem> {
        let waiting = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let waiting = waiting.filter(|server| !server.is_finished());
        let start = || workshop.sandbox.spawn(&self.command, &workshop.grant(Policy::compiler()));
        let server = waiting.map_or_else(start, Ok)?;
        let mut files = match exchange(&server, sources) {
            Ok(files) => files,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                return Err(Problem::Compile("error: the compiler exceeded its time limit".to_owned()));
            }
            Err(error) => {
                let last_words = telling_line(&String::from_utf8_lossy(&server.stop()?.stderr));
                return Err(Problem::Harness(format!("the compiler stopped answering ({error}): {last_words}")));
            }
        };
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(server);
        match files.remove("errors") {
            Some(errors) => Err(Problem::Compile(String::from_utf8_lossy(&errors).into_owned())),
            None => Ok(files),
        }
    }
}

fn exchange(server: &Child, sources: &[(String, String)]) -> io::Result<Files> {
    let mut channel = server.channel().ok_or(ErrorKind::NotConnected)?;
    channel.set_read_timeout(Some(PATIENCE))?;
    let number = |count: usize| u32::try_from(count).map(u32::to_be_bytes).map_err(io::Error::other);
    let mut request = number(sources.len())?.to_vec();
    for text in sources.iter().flat_map(|(name, source)| [name, source]) {
        request.extend(number(text.len())?);
        request.extend(text.as_bytes());
    }
    channel.write_all(&request)?;
    (0..read_number(&mut channel)?)
        .map(|_| Ok((String::from_utf8_lossy(&read_bytes(&mut channel)?).into_owned(), read_bytes(&mut channel)?)))
        .collect()
}

fn read_number(channel: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    channel.read_exact(&mut bytes)?;
    Ok(u32::from_be_bytes(bytes))
}

fn read_bytes(channel: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; read_number(channel)? as usize];
    channel.read_exact(&mut bytes)?;
    Ok(bytes)
}
