//! One HTTP exchange with a provider: its address, its key, and limits on what comes back.

use std::io::Read;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use assayist_core::Halt;
use regex::{Captures, Regex};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Method, Url, redirect};
use serde_json::Value;

use crate::fault::{Fault, FaultKind};
use crate::provider::{Key, Provider, public_url};
use crate::secrets::Secrets;

/// Far above any real reply; it keeps a broken server from filling the memory.
pub const LARGEST_REPLY: u64 = 16 << 20;
const LARGEST_ERROR: u64 = 64 << 10;
/// Later versions take no temperature, so no reply could be greedy.
const ANTHROPIC_VERSION: &str = "2023-06-01";

pub struct Endpoint {
    client: Client,
    base_url: Url,
    key_variable: String,
    pub secrets: Secrets,
}

impl Endpoint {
    pub fn new(provider: Provider, base_url: Url, key: Option<Key>) -> Result<Self> {
        let origin = base_url.origin();
        // A key must not follow a redirect to another host.
        let same_origin = redirect::Policy::custom(move |attempt| {
            if attempt.url().origin() == origin && attempt.previous().len() < 5 {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        let mut builder = assayist_io::http::client()
            .default_headers(headers(provider, key.as_ref())?)
            .redirect(same_origin)
            .connect_timeout(Duration::from_secs(15))
            .tcp_keepalive(Duration::from_secs(30))
            .timeout(Duration::from_secs(600));
        if is_loopback(&base_url) {
            builder = builder.no_proxy();
            if base_url.scheme() == "http" {
                // Loading the machine's certificates costs as much as hundreds of requests.
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder.build().context("cannot set up the HTTP client")?;
        let key_variable = key.as_ref().map_or(provider.key_variables()[0], |key| &key.variable).to_owned();
        let secrets = Secrets::new(url_secrets(&client, &base_url).into_iter().chain(key.map(|key| key.value)));
        Ok(Self { client, base_url, key_variable, secrets })
    }

    pub fn get(&self, path: &str, query: &[(&str, &str)]) -> RequestBuilder {
        self.request(Method::GET, path, query)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path, &[])
    }

    fn request(&self, method: Method, path: &str, query: &[(&str, &str)]) -> RequestBuilder {
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{path}", self.base_url.path().trim_end_matches('/')));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.client.request(method, url)
    }

    pub fn address(&self) -> String {
        public_url(&self.base_url)
    }

    /// The fault as the user reads it.
    pub fn describe(&self, fault: &Fault) -> String {
        self.secrets.clean_error(&fault.message)
    }

    /// Ends the run over `fault`, naming the remedy.
    pub fn halt(&self, fault: &Fault) -> Halt {
        let (address, cause) = (self.address(), self.describe(fault));
        let (problem, remedy) = match fault.kind {
            FaultKind::BadKey => ("refused the key", format!("check {}", self.key_variable)),
            FaultKind::NoQuota => ("has no quota or credit left for this key", "add credit or raise the limit".into()),
            FaultKind::NotFound => ("has no such model or path", "check the model's name and the URL".into()),
            FaultKind::Unreachable => {
                ("cannot be reached", "check the URL, the network and that the server is up".into())
            }
            FaultKind::Throttled => ("keeps refusing requests as too many", "wait, or lower --concurrency".into()),
            FaultKind::Transient => ("keeps failing", "wait until it works again".into()),
            FaultKind::Rejected => ("refused the request", "check the model's settings".into()),
        };
        let wait =
            fault.retry_after.map(|wait| format!(" and asks for a wait of {} s", wait.as_secs())).unwrap_or_default();
        Halt(format!("{address} {problem} ({cause}){wait}; {remedy}, then resume"))
    }
}

fn headers(provider: Provider, key: Option<&Key>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    if provider == Provider::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    if let Some(Key { variable, value }) = key {
        let (name, value) = match provider {
            Provider::Anthropic => ("x-api-key", value.clone()),
            _ => ("authorization", format!("Bearer {value}")),
        };
        let mut value =
            HeaderValue::try_from(value).with_context(|| format!("{variable} does not hold a valid key"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    if provider == Provider::OpenAi {
        for (name, variable) in [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")] {
            if let Some(value) = std::env::var(variable).ok().filter(|value| !value.is_empty()) {
                headers.insert(name, value.try_into().with_context(|| format!("{variable} is not valid"))?);
            }
        }
    }
    Ok(headers)
}

/// The credentials in a URL, both as written and as they are sent.
fn url_secrets(client: &Client, url: &Url) -> Vec<String> {
    let request = client.get(url.clone()).build().ok();
    let basic = request.as_ref().and_then(|request| request.headers().get(AUTHORIZATION)?.to_str().ok());
    let written = url.password().unwrap_or(url.username());
    let decoded = percent_encoding::percent_decode_str(written).decode_utf8_lossy();
    let in_query = url.query_pairs().map(|(_, value)| value.into_owned());
    [written, &decoded, basic.unwrap_or("").trim_start_matches("Basic ")]
        .map(str::to_owned)
        .into_iter()
        .chain(in_query)
        .collect()
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or("").trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

/// Sends the request; any status but success is a fault.
pub fn send(request: RequestBuilder) -> Result<Response, Fault> {
    let response = request.send().map_err(|error| {
        let kind = if error.is_connect() { FaultKind::Unreachable } else { FaultKind::Transient };
        let hint = if error.is_timeout() && !error.is_connect() { "; raise the model's `timeout`" } else { "" };
        let fault = Fault::new(kind, format!("{}{hint}", anyhow::Error::new(error.without_url()).root_cause()));
        if kind == FaultKind::Unreachable { fault } else { fault.maybe_billed() }
    })?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let mut bytes = Vec::new();
    let body = match response.take(LARGEST_ERROR).read_to_end(&mut bytes) {
        Ok(_) => parse(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into()),
        Err(error) => error.to_string().into(),
    };
    Err(Fault::from_response(status, &headers, &body))
}

/// Sends the request and reads a JSON reply.
pub fn fetch(request: RequestBuilder) -> Result<Value, Fault> {
    parse(&read(send(request)?, LARGEST_REPLY)?)
}

pub fn read(response: Response, limit: u64) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    response.take(limit + 1).read_to_end(&mut bytes).map_err(broken_off)?;
    if bytes.len() as u64 > limit {
        return Err(
            Fault::new(FaultKind::Rejected, format!("the reply is larger than {} MiB", limit >> 20)).maybe_billed()
        );
    }
    Ok(bytes)
}

pub fn broken_off(error: std::io::Error) -> Fault {
    Fault::new(FaultKind::Transient, format!("the reply broke off: {}", anyhow::Error::new(error).root_cause()))
        .maybe_billed()
}

/// A model can stop in the middle of a character, which is no reason to buy its reply again.
pub fn parse(bytes: &[u8]) -> Result<Value, Fault> {
    serde_json::from_slice(bytes).or_else(|_| {
        let text = without_lone_surrogates(&String::from_utf8_lossy(bytes));
        serde_json::from_str(&text).map_err(|error| {
            Fault::new(FaultKind::Transient, format!("the reply is not JSON ({error}): {text}")).maybe_billed()
        })
    })
}

fn without_lone_surrogates(json: &str) -> String {
    // An escaped backslash or a whole pair is captured, and so kept.
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}").unwrap());
    ESCAPE
        .replace_all(json, |found: &Captures| found.get(1).map_or("\u{FFFD}", |kept| kept.as_str()).to_owned())
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_characters_do_not_lose_a_reply() {
        assert_eq!(parse(br#""\ud83d\ude00 \\ud83d \n \ud83d""#).unwrap(), "\u{1F600} \\ud83d \n \u{FFFD}");
        assert_eq!(parse(b"\"a\xE2\x82\"").unwrap(), "a\u{FFFD}");
        assert_eq!(parse(b"{\"a\": \\").unwrap_err().kind, FaultKind::Transient);
    }
}
