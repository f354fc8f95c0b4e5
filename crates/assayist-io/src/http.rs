//! The HTTP client's common set-up, and downloads that survive interruption.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::StatusCode;
use reqwest::blocking::{Client, ClientBuilder};
use reqwest::header::RANGE;
use sha2::{Digest, Sha256};

/// Tries in a row that may fail without bringing new bytes.
const ATTEMPTS: u32 = 3;

#[expect(
    deprecated,
    reason = "the other provider needs a far larger C build, and the hosts we call accept ring's ciphers"
)]
pub fn client() -> ClientBuilder {
    // An error only says that an earlier call installed it.
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("assayist/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(30))
}

pub struct Download<'a> {
    pub url: &'a str,
    pub to: &'a Path,
    /// In hexadecimal.
    pub sha256: Option<&'a str>,
    /// Sent as a bearer token, and dropped on a redirect to another host.
    pub token: Option<&'a str>,
}

/// The server's refusal of a download.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status(pub u16);

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the server answered with HTTP status {}", self.0)
    }
}

impl std::error::Error for Status {}

/// Fetches a file unless it is there. It appears whole or not at all, and a later call continues where this one stopped.
pub fn download(download: &Download) -> Result<()> {
    if download.to.exists() {
        return Ok(());
    }
    fetch(download).with_context(|| format!("cannot download {}", download.url))
}

fn fetch(download: &Download) -> Result<()> {
    let mut part_path = download.to.as_os_str().to_owned();
    part_path.push(".part");
    let part_path = PathBuf::from(part_path);
    let mut part = open_locked(&part_path).with_context(|| format!("cannot write {}", part_path.display()))?;
    if download.to.exists() {
        // Another process held the lock, and finished.
        let _ = fs::remove_file(&part_path);
        return Ok(());
    }
    if let Err(error) = fill_with_retries(download, &mut part) {
        if part.metadata()?.len() == 0 {
            let _ = fs::remove_file(&part_path);
        }
        return Err(error);
    }
    if let Some(expected) = download.sha256 {
        let actual = sha256(&mut part)?;
        if !actual.eq_ignore_ascii_case(expected) {
            fs::remove_file(&part_path)?;
            bail!("its SHA-256 is {actual}, not the expected {expected}");
        }
    }
    part.sync_data()?;
    Ok(fs::rename(part_path, download.to)?)
}

fn open_locked(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let file = File::options().read(true).append(true).create(true).open(path)?;
    match file.lock() {
        // Some cluster file systems have no locks.
        Err(error) if error.kind() != io::ErrorKind::Unsupported => Err(error),
        _ => Ok(file),
    }
}

fn fill_with_retries(download: &Download, part: &mut File) -> Result<()> {
    // The timeout is for each read, not for the whole body.
    let client = client().timeout(Duration::from_secs(60)).build()?;
    let (mut failures, mut furthest) = (0, 0);
    loop {
        let Err(error) = fill(&client, download, part) else { return Ok(()) };
        let length = part.metadata()?.len();
        failures = if length > furthest { 1 } else { failures + 1 };
        furthest = furthest.max(length);
        let lasting = error.downcast_ref().is_some_and(|Status(code)| *code < 500 && !matches!(code, 408 | 416 | 429));
        if lasting || failures == ATTEMPTS {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(250) * failures);
    }
}

fn fill(client: &Client, download: &Download, part: &mut File) -> Result<()> {
    let mut request = client.get(download.url);
    if let Some(token) = download.token {
        request = request.bearer_auth(token);
    }
    let held = part.metadata()?.len();
    if held > 0 {
        request = request.header(RANGE, format!("bytes={held}-"));
    }
    let response = request.send().map_err(reqwest::Error::without_url)?;
    let status = response.status();
    if matches!(status, StatusCode::OK | StatusCode::RANGE_NOT_SATISFIABLE) {
        part.set_len(0)?;
    }
    if !matches!(status, StatusCode::OK | StatusCode::PARTIAL_CONTENT) {
        bail!(Status(status.as_u16()));
    }
    let held = part.metadata()?.len();
    let bar = response.content_length().map_or_else(ProgressBar::no_length, |rest| ProgressBar::new(held + rest));
    let bar = bar
        .with_style(ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?)
        .with_message(download.to.file_name().unwrap_or_default().to_string_lossy().into_owned())
        .with_position(held);
    io::copy(&mut bar.wrap_read(response), part)?;
    Ok(())
}

fn sha256(file: &mut File) -> io::Result<String> {
    file.rewind()?;
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
