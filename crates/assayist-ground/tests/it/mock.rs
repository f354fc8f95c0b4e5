//! A registry of every ecosystem on loopback. Its resolvers name each registry, so no test can reach another.

use std::collections::{HashMap, VecDeque};
use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use assayist_ground::{Ecosystem, Options, Resolver};
use serde_json::json;
use tempfile::TempDir;
use tiny_http::{Header, Response, Server};

pub type Files<'a> = &'a [(&'a str, &'a [u8])];
pub const LONG_AGO: &str = "2015-01-01T00:00:00Z";

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: body.into() }
    }

    pub fn status(status: u16) -> Self {
        Self { status, ..Self::ok("") }
    }

    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.push((header, value.to_owned()));
        self
    }
}

#[derive(Default)]
struct State {
    /// The last reply of a path is repeated.
    routes: HashMap<String, VecDeque<Reply>>,
    /// Each path, with the request's headers in lower case.
    requests: Vec<(String, String)>,
}

pub struct Mock {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
    pub cache: TempDir,
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Mock {
    pub fn start() -> Self {
        let mock = Self {
            server: Arc::new(Server::http("127.0.0.1:0").unwrap()),
            state: Arc::default(),
            cache: TempDir::new().unwrap(),
        };
        let (server, state) = (Arc::clone(&mock.server), Arc::clone(&mock.state));
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let mut state = state.lock().unwrap();
                let headers: Vec<String> =
                    request.headers().iter().map(|header| header.to_string().to_lowercase()).collect();
                state.requests.push((request.url().to_owned(), headers.join("\n")));
                let reply = match state.routes.get_mut(request.url()) {
                    Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
                    Some(replies) => replies[0].clone(),
                    None => Reply::status(404),
                };
                let headers =
                    reply.headers.iter().map(|(name, value)| Header::from_bytes(*name, value.as_str()).unwrap());
                let response =
                    headers.fold(Response::from_data(reply.body).with_status_code(reply.status), Response::with_header);
                let _ = request.respond(response);
            }
        });
        mock.serve("/crates/config.json", [Reply::ok(json!({"dl": mock.url("files")}).to_string())]);
        mock
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.server.server_addr())
    }

    pub fn resolver(&self) -> Resolver {
        self.resolver_for(&Ecosystem::ALL.map(|ecosystem| format!("{ecosystem}={}", self.url(ecosystem.id()))))
    }

    pub fn resolver_for(&self, registries: &[String]) -> Resolver {
        let options =
            Options { online: false, registry: registries.iter().map(|text| text.parse().unwrap()).collect() };
        Resolver::with_cache(&options, self.cache.path())
    }

    pub fn serve(&self, path: &str, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().unwrap().routes.insert(path.to_owned(), replies.into_iter().collect());
    }

    pub fn requests(&self) -> Vec<(String, String)> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().into_iter().map(|(path, _)| path).collect()
    }

    /// A release without files has no archive.
    pub fn publish(&self, ecosystem: Ecosystem, name: &str, published: &str, releases: &[(&str, Files)]) {
        let versions = || releases.iter().map(|(version, _)| *version);
        let escaped: String =
            name.chars().map(|c| if c.is_uppercase() { format!("!{}", c.to_lowercase()) } else { c.into() }).collect();
        let (group, artifact) = name.split_once(':').unwrap_or_default();
        let folder = format!("/maven/{}/{artifact}", group.replace('.', "/"));
        let file = |version: &str| match ecosystem {
            Ecosystem::Pypi => format!("/files/{}-{version}-py3-none-any.whl", name.replace('-', "_")),
            Ecosystem::Npm => format!("/files/{name}-{version}.tgz"),
            Ecosystem::Crates => format!("/files/{name}/{version}/download"),
            Ecosystem::Go => format!("/go/{escaped}/@v/{version}.zip"),
            Ecosystem::Maven => format!("{folder}/{version}/{artifact}-{version}.jar"),
        };
        let (path, listing) = match ecosystem {
            Ecosystem::Pypi => {
                let entry = |version| json!({"filename": file(version)["/files/".len()..], "url": file(version), "upload-time": published});
                (format!("/pypi/{name}/"), json!({"files": versions().map(entry).collect::<Vec<_>>()}).to_string())
            }
            Ecosystem::Npm => {
                let entry =
                    |version: &str| (version.to_owned(), json!({"dist": {"tarball": self.url(&file(version)[1..])}}));
                let all: serde_json::Map<_, _> = versions().map(entry).collect();
                (
                    format!("/npm/{}", name.replace('/', "%2F")),
                    json!({"versions": all, "time": {"created": published}}).to_string(),
                )
            }
            Ecosystem::Crates => {
                let lines = versions()
                    .map(|version| json!({"name": name, "vers": version, "pubtime": published}).to_string() + "\n");
                (format!("/crates/{}/{}/{name}", &name[..2], &name[2..4]), lines.collect())
            }
            Ecosystem::Go => (format!("/go/{escaped}/@v/list"), versions().collect::<Vec<_>>().join("\n")),
            Ecosystem::Maven => {
                let listed: Vec<String> = versions().map(|version| format!("<version>{version}</version>")).collect();
                (
                    format!("{folder}/maven-metadata.xml"),
                    format!("<metadata><versions>{}</versions></metadata>", listed.concat()),
                )
            }
        };
        self.serve(&path, [Reply::ok(listing)]);
        for (version, files) in releases.iter().filter(|(_, files)| !files.is_empty()) {
            let archive = match ecosystem {
                Ecosystem::Pypi | Ecosystem::Maven => zip_of("", files),
                Ecosystem::Go => zip_of(&format!("{name}@{version}/"), files),
                Ecosystem::Npm | Ecosystem::Crates => tarball_of(files),
            };
            self.serve(&file(version), [Reply::ok(archive)]);
        }
    }
}

pub fn zip_of(prefix: &str, files: Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in files {
        zip.start_file(format!("{prefix}{path}"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn tarball_of(files: Files) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        tar.append_data(&mut header, format!("package/{path}"), *contents).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}
