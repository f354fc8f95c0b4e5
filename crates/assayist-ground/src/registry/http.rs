//! Cached, paced and retried requests.

use std::collections::HashMap;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use assayist_io::http::retry_after;
use backon::{BlockingRetryable, ExponentialBuilder};
use jiff::Timestamp;
use reqwest::blocking::{Client, Response};
use reqwest::{Url, header};
use serde::{Deserialize, Serialize};

use super::settings::Index;
use crate::library::MAX_ARCHIVE_BYTES;
use crate::memo::Memo;
use crate::options::without_credentials;

/// The pauses between three tries, where the server asks for none.
const PAUSES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_times(2);
/// A server that asks for a longer wait is left alone.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const BETWEEN_REQUESTS: Duration = Duration::from_millis(100);
/// After this many requests in a row have failed, a server is asked no more.
const MAX_FAILURES: u32 = 5;
const HOUR: i64 = 3600;

pub(super) struct Request<'i> {
    index: &'i Index,
    url: Url,
    pub accept: &'static str,
    timeout: Duration,
    /// For how many seconds an answer that found something is trusted.
    keep: i64,
}

impl<'i> Request<'i> {
    pub fn metadata(index: &'i Index, url: Url) -> Self {
        Self { index, url, accept: "*/*", timeout: Duration::from_secs(30), keep: 24 * HOUR }
    }

    /// A release never changes.
    pub fn archive(index: &'i Index, url: Url) -> Self {
        Self { timeout: Duration::from_secs(300), keep: i64::MAX, ..Self::metadata(index, url) }
    }
}

/// The first line of a cache file. The body follows it.
#[derive(Serialize, Deserialize)]
struct Heading {
    is_found: bool,
    /// After redirects.
    url: String,
    fetched: i64,
    etag: Option<String>,
    last_modified: Option<String>,
}

pub(super) struct Reply {
    heading: Heading,
    pub url: Url,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn is_found(&self) -> bool {
        self.heading.is_found
    }

    pub fn date(&self) -> String {
        Timestamp::from_second(self.heading.fetched).unwrap_or_default().strftime("%F").to_string()
    }

    pub fn last_modified(&self) -> Option<Timestamp> {
        httpdate::parse_http_date(self.heading.last_modified.as_ref()?).ok()?.try_into().ok()
    }

    fn load(path: &Path) -> Option<Self> {
        let mut bytes = fs::read(path).ok()?;
        let body = bytes.split_off(memchr::memchr(b'\n', &bytes)? + 1);
        let heading: Heading = serde_json::from_slice(&bytes).ok()?;
        Some(Self { url: heading.url.parse().ok()?, heading, body })
    }

    fn store(&self, folder: &Path, path: &Path) -> anyhow::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", serde_json::to_string(&self.heading)?)?;
        file.write_all(&self.body)?;
        file.persist(path)?;
        Ok(())
    }
}

struct Server {
    next_turn: Instant,
    failures: u32,
    last_failure: String,
}

enum Fault {
    Passing { why: String, pause: Option<Duration> },
    Lasting(String),
}

pub(super) struct Http {
    cache: PathBuf,
    /// With and without the user's proxy.
    clients: Memo<bool, Result<Client, String>>,
    servers: Mutex<HashMap<String, Server>>,
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

impl Http {
    pub fn new(cache: PathBuf) -> Self {
        Self { cache, clients: Memo::default(), servers: Mutex::default() }
    }

    pub fn get(&self, request: &Request) -> Result<Reply, String> {
        // What one user may not see, another may.
        let identity = [request.url.as_str(), request.accept, request.index.token.as_deref().unwrap_or_default()];
        let path = self.cache.join(assayist_core::content::id(&identity));
        let now = Timestamp::now().as_second();
        let mut cached = Reply::load(&path);
        let is_fresh = |old: &mut Reply| {
            (0..if old.is_found() { request.keep } else { HOUR }).contains(&(now - old.heading.fetched))
        };
        if let Some(fresh) = cached.take_if(is_fresh) {
            return Ok(fresh);
        }
        let reply = self.retry(request, &mut cached)?;
        // A cache that cannot be written only costs time.
        let _ = reply.store(&self.cache, &path);
        Ok(reply)
    }

    fn with_server<T>(&self, url: &Url, act: impl FnOnce(&mut Server) -> T) -> T {
        let mut servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh = || Server { next_turn: Instant::now(), failures: 0, last_failure: String::new() };
        act(servers.entry(url.origin().ascii_serialization()).or_insert_with(fresh))
    }

    fn wait_for_turn(&self, url: &Url) -> Result<(), Fault> {
        let spacing = if is_loopback(url) { Duration::ZERO } else { BETWEEN_REQUESTS };
        let turn = self.with_server(url, |server| {
            let turn = server.next_turn.max(Instant::now());
            server.next_turn = turn + spacing;
            if server.failures < MAX_FAILURES { Ok(turn) } else { Err(Fault::Lasting(server.last_failure.clone())) }
        })?;
        std::thread::sleep(turn.saturating_duration_since(Instant::now()));
        Ok(())
    }

    fn retry(&self, request: &Request, stale: &mut Option<Reply>) -> Result<Reply, String> {
        let url = &request.url;
        let attempt = || self.wait_for_turn(url).and_then(|()| self.send(request, stale));
        let may_pass = |fault: &Fault| matches!(fault, Fault::Passing { pause, .. } if *pause <= Some(LONGEST_PAUSE));
        // A pause holds back every request to the server, so it is spent in `wait_for_turn`.
        let hold_back = |fault: &Fault, usual: Duration| {
            let pause = if let Fault::Passing { pause: Some(asked), .. } = fault { *asked } else { usual };
            self.with_server(url, |server| server.next_turn = server.next_turn.max(Instant::now() + pause));
        };
        let outcome = attempt.retry(PAUSES).when(may_pass).notify(hold_back).sleep(|_| ()).call();
        self.with_server(url, |server| match outcome {
            Ok(reply) => {
                server.failures = 0;
                Ok(reply)
            }
            Err(Fault::Lasting(why)) => Err(why),
            Err(Fault::Passing { why, pause }) => {
                server.failures += if pause > Some(LONGEST_PAUSE) { MAX_FAILURES } else { 1 };
                server.last_failure.clone_from(&why);
                Err(why)
            }
        })
    }

    fn send(&self, request: &Request, stale: &mut Option<Reply>) -> Result<Reply, Fault> {
        let Request { index, url, .. } = request;
        let client = self.clients.get(is_loopback(url), || {
            let builder = assayist_io::http::client();
            if is_loopback(url) { builder.no_proxy() } else { builder }.build().map_err(|error| error.to_string())
        });
        let mut call = client
            .map_err(Fault::Lasting)?
            .get(url.clone())
            .header(header::ACCEPT, request.accept)
            .timeout(request.timeout);
        // An archive may lie on another host, which must not see the credentials.
        if url.origin() == index.url.origin() && url.username().is_empty() {
            let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
            if let Some(token) = &index.token {
                call = call.bearer_auth(token);
            } else if !index.url.username().is_empty() {
                call = call.basic_auth(decoded(index.url.username()), index.url.password().map(decoded));
            }
        }
        if let Some(etag) = stale.as_ref().and_then(|stale| stale.heading.etag.as_ref()) {
            call = call.header(header::IF_NONE_MATCH, etag);
        }
        let response = call.send().map_err(|error| {
            let why = if error.is_timeout() { "it timed out" } else { "the connection failed" };
            Fault::Passing { why: why.to_owned(), pause: None }
        })?;
        let status = response.status().as_u16();
        if let Some(mut unchanged) = stale.take_if(|_| status == 304) {
            unchanged.heading.fetched = Timestamp::now().as_second();
            return Ok(unchanged);
        }
        match status {
            200 | 404 | 410 | 451 => read(response),
            408 | 429 | 500.. => {
                Err(Fault::Passing { why: format!("HTTP status {status}"), pause: retry_after(response.headers()) })
            }
            _ => Err(Fault::Lasting(format!("HTTP status {status}"))),
        }
    }
}

fn header_of(response: &Response, name: header::HeaderName) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

fn read(response: Response) -> Result<Reply, Fault> {
    let too_large = || Fault::Lasting(format!("it is larger than {} MiB", MAX_ARCHIVE_BYTES >> 20));
    if response.content_length().is_some_and(|length| length > MAX_ARCHIVE_BYTES) {
        return Err(too_large());
    }
    let heading = Heading {
        is_found: response.status().is_success(),
        url: without_credentials(response.url()),
        fetched: Timestamp::now().as_second(),
        etag: header_of(&response, header::ETAG),
        last_modified: header_of(&response, header::LAST_MODIFIED),
    };
    let (url, mut body) = (response.url().clone(), Vec::new());
    let length = response.take(MAX_ARCHIVE_BYTES + 1).read_to_end(&mut body);
    let length = length.map_err(|_| Fault::Passing { why: "its reply broke off".to_owned(), pause: None })?;
    if length as u64 > MAX_ARCHIVE_BYTES { Err(too_large()) } else { Ok(Reply { heading, url, body }) }
}
