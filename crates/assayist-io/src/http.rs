//! The HTTP client's common set-up, and downloads that survive interruption.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use backon::{BackoffBuilder, ExponentialBuilder};
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::StatusCode;
use reqwest::blocking::{Client, ClientBuilder};
use reqwest::header::{HeaderMap, RANGE};
use sha2::{Digest, Sha256};

/// The pauses between three tries in a row that bring no new bytes.
const PAUSES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(2);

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

/// How long a server asks to be left alone.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name, unit: f64| Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * unit).ok();
    let date = |name| httpdate::parse_http_date(header(name)?).ok();
    // The server's own date keeps a wrong clock out of it.
    let until = || date("retry-after")?.duration_since(date("date").unwrap_or_else(SystemTime::now)).ok();
    number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(until)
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the server answered with HTTP status {0}")]
pub struct Status(pub u16);

/// Fetches a file unless it is there. It appears whole or not at all, and a later call continues where this one stopped.
pub fn download(download: &Download) -> Result<()> {
    if download.to.exists() {
        return Ok(());
    }
    fetch(download).with_context(|| format!("cannot download {}", download.url))
}

fn fetch(download: &Download) -> Result<()> {
    let part_path = download.to.with_added_extension("part");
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
    let (mut pauses, mut furthest) = (PAUSES.build(), 0);
    while let Err(error) = fill(&client, download, part) {
        let length = part.metadata()?.len();
        if length > furthest {
            (pauses, furthest) = (PAUSES.build(), length);
        }
        let lasting = error.downcast_ref().is_some_and(|Status(code)| *code < 500 && !matches!(code, 408 | 416 | 429));
        std::thread::sleep(pauses.next().filter(|_| !lasting).ok_or(error)?);
    }
    Ok(())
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
