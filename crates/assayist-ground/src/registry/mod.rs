//! Asks package registries. No address is written here: each is the user's own.

mod http;
mod listing;
mod protocols;
mod settings;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use listing::Listing;
use reqwest::Url;

use crate::library::{self, Files, Library};
use crate::memo::Memo;
use crate::options::{urls_in, without_credentials};
use crate::{Ecosystem, Options, names};
use http::{Http, Request};
use settings::{Index, Settings};

#[derive(Clone)]
pub(crate) enum Outcome {
    Found(Arc<Listing>),
    Missing,
    Withdrawn,
    Failed(String),
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub outcome: Outcome,
    pub source: String,
    pub date: String,
}

pub(crate) struct Registries {
    options: Options,
    settings: Settings,
    http: Http,
    indexes: Memo<Ecosystem, Vec<Index>>,
    answers: Memo<(Ecosystem, String), Answer>,
    libraries: Memo<(Ecosystem, String, String), Result<Library, String>>,
    problems: Mutex<BTreeSet<String>>,
}

impl Registries {
    pub fn new(options: &Options, cache: PathBuf) -> Self {
        Self {
            options: options.clone(),
            settings: Settings::of_user(),
            http: Http::new(cache),
            indexes: Memo::default(),
            answers: Memo::default(),
            libraries: Memo::default(),
            problems: Mutex::default(),
        }
    }

    pub fn is_named(&self, ecosystem: Ecosystem) -> bool {
        self.options.registry.iter().any(|registry| registry.ecosystem == ecosystem)
    }

    pub fn asks(&self, ecosystem: Ecosystem) -> bool {
        self.options.online || self.is_named(ecosystem)
    }

    pub fn problems(&self) -> Vec<String> {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    fn note(&self, problem: String) {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).insert(problem);
    }

    /// Whether the user's own settings keep a name from the registry that would be asked.
    pub fn is_private(&self, ecosystem: Ecosystem, name: &str) -> bool {
        match ecosystem {
            _ if !self.asks(ecosystem) => false,
            Ecosystem::Go => self.settings.is_private_module(name),
            Ecosystem::Npm => {
                self.settings.scope_index(name).is_some_and(|own| !self.would_ask(ecosystem, name, own.url.as_str()))
            }
            _ => false,
        }
    }

    /// Whether a question about `name` would go to the address in `setting`.
    pub fn would_ask(&self, ecosystem: Ecosystem, name: &str, setting: &str) -> bool {
        let asked: Vec<String> =
            self.indexes(ecosystem, name).iter().map(|index| without_credentials(&index.url)).collect();
        urls_in(ecosystem, setting).iter().any(|url| asked.contains(&without_credentials(url)))
    }

    fn indexes(&self, ecosystem: Ecosystem, name: &str) -> Vec<Index> {
        if self.is_named(ecosystem) || !self.options.online {
            let named = self.options.registry.iter().filter(|registry| registry.ecosystem == ecosystem);
            return named
                .flat_map(|registry| &registry.urls)
                .map(|url| self.settings.index(ecosystem, url.clone()))
                .collect();
        }
        let of_scope = (ecosystem == Ecosystem::Npm).then(|| self.settings.scope_index(name)).flatten();
        of_scope.map_or_else(|| self.indexes.get(ecosystem, || self.settings.indexes(ecosystem)), |index| vec![index])
    }

    /// `None` where the user has not asked for it.
    pub fn look_up(&self, ecosystem: Ecosystem, name: &str) -> Option<Answer> {
        self.asks(ecosystem)
            .then(|| self.answers.get((ecosystem, names::normal(ecosystem, name)), || self.ask(ecosystem, name)))
    }

    fn ask(&self, ecosystem: Ecosystem, name: &str) -> Answer {
        let failed = |why: String| Answer { outcome: Outcome::Failed(why), source: String::new(), date: String::new() };
        // Anything else could change the path of the request.
        let is_part = |part: &str| {
            !part.starts_with('.')
                && !part.is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-@~+".contains(c))
        };
        if !name.split(['/', ':']).all(is_part) {
            return failed("it is no valid package name".to_owned());
        }
        let mut last = None;
        for index in self.indexes(ecosystem, name) {
            let source = format!("the {ecosystem} registry at {}", without_credentials(&index.url));
            match protocols::look_up(&self.http, ecosystem, &index, name) {
                Ok((Outcome::Missing, date)) => {
                    last = last.or(Some(Answer { outcome: Outcome::Missing, source, date }))
                }
                Ok((outcome, date)) => return Answer { outcome, source, date },
                Err(why) => {
                    self.note(format!("{source} gave no answer ({why}), so some names are unverified"));
                    last = Some(failed(format!("{source} gave no answer ({why})")));
                }
            }
        }
        last.unwrap_or_else(|| {
            let why = format!("no address of a {ecosystem} registry is configured; pass --registry {ecosystem}=URL");
            self.note(why.clone());
            failed(why)
        })
    }

    pub fn has_release(&self, ecosystem: Ecosystem, listing: &Listing, version: &str) -> Result<bool, String> {
        if listing.release(ecosystem, version).is_some() {
            return Ok(true);
        }
        let Some(url) = protocols::release_url(ecosystem, listing, version) else { return Ok(false) };
        Ok(self.http.get(&Request::metadata(&listing.index, url))?.is_found())
    }

    pub fn library(&self, ecosystem: Ecosystem, listing: &Listing, version: &str) -> Result<Library, String> {
        self.libraries.get((ecosystem, listing.name.clone(), version.to_owned()), || {
            let mut files = self.files(ecosystem, listing, version)?;
            if ecosystem == Ecosystem::Npm && !files.paths().any(library::is_declaration_file) {
                self.separate_types(&listing.name).into_iter().for_each(|types| files.merge(types));
            }
            Ok(library::open(ecosystem, files))
        })
    }

    fn files(&self, ecosystem: Ecosystem, listing: &Listing, version: &str) -> Result<Files, String> {
        let unread = |why: String| format!("the archive of {} {version} was not read ({why})", listing.name);
        let (url, wrapping): (Url, usize) =
            protocols::archive(&self.http, ecosystem, listing, version).map_err(unread)?;
        let reply = self.http.get(&Request::archive(&listing.index, url)).map_err(unread)?;
        let body = reply.is_found().then_some(reply.body).ok_or_else(|| unread("the registry lacks it".to_owned()))?;
        Files::unpack(ecosystem, &body, wrapping).map_err(|error| unread(error.to_string()))
    }

    /// Only for a name without a scope, which is never private.
    fn separate_types(&self, package: &str) -> Option<Files> {
        let answer =
            (!package.starts_with('@')).then(|| self.look_up(Ecosystem::Npm, &format!("@types/{package}")))??;
        let Outcome::Found(types) = answer.outcome else { return None };
        self.files(Ecosystem::Npm, &types, types.newest_of_each_series().first()?).ok()
    }
}
