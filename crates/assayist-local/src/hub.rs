//! Models from the Hugging Face hub. A model that is on the disk is used as it is, without asking for a newer one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use anyhow::{Context, Error, Result, anyhow, ensure};
use assayist_io::Output;
use assayist_io::http::{self, Download, Status};
use serde::Deserialize;

use crate::config::{Architecture, Config};
use crate::folder::{self, is_plain_name};
use crate::gguf;
use crate::hardware::Hardware;

/// A model on the hub, at a branch, tag or commit.
#[derive(Clone)]
pub struct Repository {
    id: String,
    /// The path of a GGUF file in it, if that is the model.
    pub file: Option<String>,
    revision: String,
}

impl Repository {
    /// Reads `OWNER/NAME` or `OWNER/NAME/FILE.gguf`, with or without `@REVISION`.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, revision) = text.split_once('@').unwrap_or((text, "main"));
        let mut parts = path.splitn(3, '/');
        let (owner, name, file) = (parts.next()?, parts.next()?, parts.next());
        let is_valid = path.split('/').chain([revision]).all(is_plain_name) && file.is_none_or(gguf::is_named);
        is_valid.then(|| Self {
            id: format!("{owner}/{name}"),
            file: file.map(str::to_owned),
            revision: revision.into(),
        })
    }

    /// Its name, without the revision.
    pub fn name(&self) -> String {
        self.file.as_ref().map_or(self.id.clone(), |file| format!("{}/{file}", self.id))
    }

    /// The model in a snapshot: the folder itself, or the GGUF file.
    pub fn path_in(&self, snapshot: &Path) -> PathBuf {
        self.file.as_ref().map_or(snapshot.into(), |file| snapshot.join(file))
    }

    fn is_complete_in(&self, snapshot: &Path) -> bool {
        match &self.file {
            Some(file) => gguf::parts(file).iter().all(|part| snapshot.join(part).is_file()),
            None => folder::check_complete(snapshot).is_ok(),
        }
    }

    /// Our cache is laid out as the hub's own tools lay theirs out, so one look-up serves both.
    fn folder_in(&self, cache: &Path) -> PathBuf {
        cache.join(format!("models--{}", self.id.replace('/', "--")))
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}@{}", self.name(), self.revision)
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
    /// What the hub has read from a repository's GGUF files.
    #[serde(default)]
    gguf: serde_json::Value,
}

#[derive(Deserialize)]
struct ListedFile {
    rfilename: String,
    /// Some mirrors leave it out.
    size: Option<usize>,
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

    fn needed(&self, name: &str, repository: &Repository) -> Result<&ListedFile> {
        self.file(name).with_context(|| {
            let names = self.siblings.iter().map(|file| file.rfilename.as_str());
            let models: Vec<_> = names.filter(|name| gguf::is_named(name) && gguf::parts(name)[0] == *name).collect();
            let remedy = match models.is_empty() {
                true => "name a repository with safetensors weights for `transformers`, or with GGUF files".into(),
                false => format!("write local:{}/FILE with one of {}", repository.id, models.join(", ")),
            };
            format!("{}@{} has no {name}; {remedy}", repository.id, repository.revision)
        })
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
            repository.is_complete_in(&folder).then_some(Snapshot { folder, commit })
        })
    }

    /// The cached snapshot, or else a download, unless the model would not fit.
    pub fn fetch(&self, repository: &Repository, hardware: &Hardware) -> Result<Snapshot> {
        if let Some(snapshot) = self.cached(repository) {
            return Ok(snapshot);
        }
        ensure!(
            !self.offline,
            "{repository} is not downloaded yet and HF_HUB_OFFLINE is set; unset it for one run, or name a folder \
             that holds the model (local:DIR)"
        );
        let listing = self.list(repository).map_err(|error| self.explain(repository, error))?;
        self.download(repository, &listing, hardware)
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

    fn download(&self, repository: &Repository, listing: &Listing, hardware: &Hardware) -> Result<Snapshot> {
        let root = repository.folder_in(&self.own_cache);
        let snapshot = Snapshot { folder: root.join("snapshots").join(&listing.sha), commit: listing.sha.clone() };
        for path in [&snapshot.folder, &root.join("refs")] {
            fs::create_dir_all(path).with_context(|| {
                format!("cannot create {}; set ASSAYIST_CACHE to a folder that you can write to", path.display())
            })?;
        }
        let needed = |name: &str| listing.needed(name, repository);
        let get = |file: &ListedFile| {
            let url = format!("{}/{}/resolve/{}/{}", self.endpoint, repository.id, listing.sha, file.rfilename);
            let sha256 = file.lfs.as_ref().map(|large| large.sha256.as_str());
            let to = snapshot.folder.join(&file.rfilename);
            http::download(&Download { url: &url, to: &to, sha256, token: self.token.as_deref() })
                .map_err(|error| self.explain(repository, error))
        };

        // The config comes first, so that a model that cannot be run costs no gigabytes. The weights come last, so that
        // a snapshot that has them has everything.
        let (config, names) = if let Some(file) = &repository.file {
            listing.gguf["architecture"].as_str().map(Architecture::parse).transpose()?;
            (None, gguf::parts(file))
        } else {
            get(needed(folder::CONFIG)?)?;
            let config = Config::read(&snapshot.folder)?;
            get(needed(folder::TOKENIZER)?)?;
            let optional =
                [folder::GENERATION_CONFIG, folder::TOKENIZER_CONFIG, folder::SPECIAL_TOKENS, folder::CHAT_TEMPLATE];
            optional.into_iter().filter_map(|name| listing.file(name)).try_for_each(get)?;
            if let (None, Some(index)) = (listing.file(folder::WEIGHTS), listing.file(folder::WEIGHTS_INDEX)) {
                get(index)?;
            }
            (Some(config), Vec::from_iter(folder::weight_files(&snapshot.folder)?))
        };
        let files: Vec<&ListedFile> = names.iter().map(|name| needed(name)).collect::<Result<_>>()?;
        let listed_bytes = files.iter().filter_map(|file| file.size).fold(0, usize::saturating_add);
        let weight_bytes = match config.as_ref().map(|config| config.parameters() * size_of::<u16>()) {
            Some(in_16_bits) if listed_bytes == 0 || !hardware.is_cpu() => in_16_bits,
            _ => listed_bytes,
        };
        hardware
            .check_fit(weight_bytes, config.as_ref())
            .with_context(|| format!("{repository} was not downloaded"))?;
        files.into_iter().try_for_each(get)?;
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
