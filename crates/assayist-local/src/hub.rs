//! Models from the Hugging Face hub. A model that is on the disk is used as it is, without asking for a newer one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use anyhow::{Context, Error, Result, anyhow, ensure};
use assayist_io::Output;
use assayist_io::http::{self, Download, Status};
use serde::Deserialize;

use crate::config::Config;
use crate::folder::{self, is_plain_name};

/// A model on the hub, at a branch, tag or commit.
#[derive(Clone)]
pub struct Repository {
    pub id: String,
    revision: String,
}

impl Repository {
    /// Reads `OWNER/NAME` or `OWNER/NAME@REVISION`.
    pub fn parse(text: &str) -> Option<Self> {
        let (id, revision) = text.split_once('@').unwrap_or((text, "main"));
        let (owner, name) = id.split_once('/')?;
        [owner, name, revision]
            .into_iter()
            .all(is_plain_name)
            .then(|| Self { id: id.into(), revision: revision.into() })
    }

    /// Our cache is laid out as the hub's own tools lay theirs out, so one look-up serves both.
    fn folder_in(&self, cache: &Path) -> PathBuf {
        cache.join(format!("models--{}", self.id.replace('/', "--")))
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}@{}", self.id, self.revision)
    }
}

/// A repository's files at one commit.
#[derive(Debug)]
pub struct Snapshot {
    pub folder: PathBuf,
    pub commit: String,
}

#[derive(Clone)]
pub struct Hub {
    endpoint: String,
    token: Option<String>,
    offline: bool,
    own_cache: PathBuf,
    /// The cache of the hub's own tools, which is only read.
    standard_cache: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Listing {
    sha: String,
    siblings: Vec<ListedFile>,
}

#[derive(Deserialize)]
struct ListedFile {
    rfilename: String,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    sha256: String,
}

impl Listing {
    fn file(&self, name: &str) -> Option<&ListedFile> {
        self.siblings.iter().find(|file| file.rfilename == name)
    }
}

impl Hub {
    pub fn from_environment() -> Result<Self> {
        Ok(Self::new(assayist_io::cache_dir()?.join("models"), |name| env::var(name).ok()))
    }

    fn new(own_cache: PathBuf, variable: impl Fn(&str) -> Option<String>) -> Self {
        let setting = |name| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let path = |name| setting(name).map(PathBuf::from);
        let home = path("HF_HOME").or_else(|| {
            let user_cache = path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache")));
            Some(user_cache?.join("huggingface"))
        });
        let is_on = |name| {
            setting(name).is_some_and(|value| ["1", "on", "true", "yes"].contains(&value.to_lowercase().as_str()))
        };
        let saved_login = || {
            let file = path("HF_TOKEN_PATH").or_else(|| Some(home.as_ref()?.join("token")))?;
            Some(assayist_io::read_text(&file).ok()?.trim().to_owned()).filter(|token| !token.is_empty())
        };
        let token = setting("HF_TOKEN").or_else(|| setting("HUGGING_FACE_HUB_TOKEN")).or_else(saved_login);
        Self {
            endpoint: setting("HF_ENDPOINT")
                .as_deref()
                .unwrap_or("https://huggingface.co")
                .trim_end_matches('/')
                .into(),
            token: token.filter(|_| !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            offline: is_on("HF_HUB_OFFLINE"),
            own_cache,
            standard_cache: path("HF_HUB_CACHE").or_else(|| Some(home?.join("hub"))),
        }
    }

    /// A complete snapshot in either cache.
    pub fn cached(&self, repository: &Repository) -> Option<Snapshot> {
        [&self.own_cache].into_iter().chain(&self.standard_cache).find_map(|cache| {
            let root = repository.folder_in(cache);
            let reference = fs::read_to_string(root.join("refs").join(&repository.revision));
            let commit = reference.as_deref().unwrap_or(&repository.revision).trim().to_owned();
            let folder = root.join("snapshots").join(&commit);
            folder::check_complete(&folder).is_ok().then_some(Snapshot { folder, commit })
        })
    }

    /// The cached snapshot, or else a download.
    pub fn fetch(&self, repository: &Repository) -> Result<Snapshot> {
        if let Some(snapshot) = self.cached(repository) {
            return Ok(snapshot);
        }
        ensure!(
            !self.offline,
            "{repository} is not downloaded yet and HF_HUB_OFFLINE is set; unset it for one run, or name a folder \
             that holds the model (local:DIR)"
        );
        let listing = self.list(repository).map_err(|error| self.explain(repository, error))?;
        self.download(repository, &listing)
    }

    fn list(&self, repository: &Repository) -> Result<Listing> {
        let url = format!("{}/api/models/{}/revision/{}?blobs=true", self.endpoint, repository.id, repository.revision);
        let mut request = http::client().build()?.get(url);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let response = request.send()?;
        ensure!(response.status().is_success(), Status(response.status().as_u16()));
        let listing: Listing = response.json()?;
        ensure!(is_plain_name(&listing.sha), "`{}` is not a commit", listing.sha);
        Ok(listing)
    }

    fn download(&self, repository: &Repository, listing: &Listing) -> Result<Snapshot> {
        let root = repository.folder_in(&self.own_cache);
        let snapshot = Snapshot { folder: root.join("snapshots").join(&listing.sha), commit: listing.sha.clone() };
        for path in [&snapshot.folder, &root.join("refs")] {
            fs::create_dir_all(path).with_context(|| {
                format!("cannot create {}; set ASSAYIST_CACHE to a folder that you can write to", path.display())
            })?;
        }
        let needed = |name: &str| {
            listing.file(name).with_context(|| {
                format!("{repository} has no {name}; name a repository with safetensors weights for `transformers`")
            })
        };
        let get = |file: &ListedFile| {
            let url = format!("{}/{}/resolve/{}/{}", self.endpoint, repository.id, listing.sha, file.rfilename);
            let sha256 = file.lfs.as_ref().map(|large| large.sha256.as_str());
            let to = snapshot.folder.join(&file.rfilename);
            http::download(&Download { url: &url, to: &to, sha256, token: self.token.as_deref() })
                .map_err(|error| self.explain(repository, error))
        };

        // The config comes first, so that a model that cannot be run costs no gigabytes. The weights come last, so that
        // a snapshot that has them has everything.
        get(needed(folder::CONFIG)?)?;
        Config::read(&snapshot.folder)?;
        get(needed(folder::TOKENIZER)?)?;
        let optional =
            [folder::GENERATION_CONFIG, folder::TOKENIZER_CONFIG, folder::SPECIAL_TOKENS, folder::CHAT_TEMPLATE];
        optional.into_iter().filter_map(|name| listing.file(name)).try_for_each(get)?;
        if let (None, Some(index)) = (listing.file(folder::WEIGHTS), listing.file(folder::WEIGHTS_INDEX)) {
            get(index)?;
        }
        for name in folder::weight_files(&snapshot.folder)? {
            get(needed(&name)?)?;
        }
        let mut reference = Output::create(Some(&root.join("refs").join(&repository.revision)))?;
        reference.write_all(snapshot.commit.as_bytes())?;
        reference.finish()?;
        Ok(snapshot)
    }

    fn explain(&self, repository: &Repository, error: Error) -> Error {
        let Self { endpoint, .. } = self;
        match error.downcast_ref::<Status>() {
            // Without a token the hub answers 401 for a name that does not exist, too.
            Some(Status(code @ (401 | 403))) => anyhow!(
                "the hub refused {repository} (HTTP {code}), and no folder has that name. Check the spelling; if the \
                 model is gated or private, ask for access at {endpoint}/{} and run `hf auth login` or set HF_TOKEN",
                repository.id
            ),
            Some(Status(404)) => {
                anyhow!("{endpoint} has no model {repository}, and no folder has that name; check the spelling")
            }
            _ => anyhow!(
                "cannot download {repository} from {endpoint}: {}. Check the network and the disk and run again, set \
                 HF_ENDPOINT to a mirror, or name a folder that holds the model (local:DIR)",
                error.root_cause()
            ),
        }
    }
}

#[cfg(test)]
mod tests;
