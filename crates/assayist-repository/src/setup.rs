//! A task's dependencies. Its declared step installs them once, into the cache, with the network and no sample's code.
//! Tests then get read-only links to what the step left behind.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assayist_core::{File, FileKind, Files, Setup, content};
use assayist_sandbox::{End, Policy};

use crate::toolchains::Tools;
use crate::{Tester, archive, folders_of};

const LONGEST: Duration = Duration::from_secs(1800);
/// The copy of the project is emptied afterwards, so that nothing installed can lead back to its untouched code.
const SCRIPT: &str = r#"export JDK_JAVA_OPTIONS="-Duser.home=$HOME -Djava.io.tmpdir=$TMPDIR"
(cd work && sh -c "$1" </dev/null >&2) || exit
cd work && xargs -0 rm -f -- <"$HOME/.copied" && rm "$HOME/.copied""#;
/// How this machine reaches its registries. The first name files or folders of certificates.
const CERTIFICATES: [&str; 5] =
    ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "CARGO_HTTP_CAINFO"];
const ROUTES: &str =
    "http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY PIP_INDEX_URL npm_config_registry GOPROXY GOSUMDB";
/// Where package managers keep downloads, below the home folder.
const STORES: [&str; 4] = [".cargo/registry", ".cargo/git", "go/pkg/mod", ".m2"];
/// What each run must be able to write anew.
const BUILT: [&str; 3] = ["target", "build", "__pycache__"];

pub struct Installed {
    pub folder: PathBuf,
    /// What the step added to the project: links to its folders, and its single files.
    added: Files,
    stores: Files,
}

impl Installed {
    pub fn add_to(&self, project: &mut Files, home: &mut Files) {
        project.retain(|path, _| !folders_of(path).any(|folder| self.added.contains_key(folder)));
        for (path, file) in &self.added {
            let is_blocked = folders_of(path).any(|folder| project.contains_key(folder));
            // A change may bring its own lock file, but not its own dependencies.
            if !is_blocked && (file.kind() == FileKind::Link || !project.contains_key(path)) {
                project.insert(path.clone(), file.clone());
            }
        }
        home.extend(self.stores.clone());
    }
}

impl Tester {
    pub(crate) fn install(&self, setup: &Setup, tools: &Tools<'_>) -> Result<Arc<Installed>> {
        let id = content::id(&[&setup.id(), &tools.id()]);
        self.installed.get_or_make(&id, || {
            let folder = self.cache.join("installed").join(&id);
            fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            // Other runs may share the cache.
            let lock = fs::File::create(folder.join("lock"))?;
            lock.lock()?;
            if !folder.join("done").exists() {
                self.run_setup(setup, tools, &folder)?;
                fs::write(folder.join("done"), &setup.command)?;
            }
            let mut added = Files::new();
            find_added(&folder.join("work"), "", &setup.files, &mut added)?;
            let stores = STORES.map(|store| (store, folder.join("home").join(store)));
            let stores = stores.iter().filter(|(_, path)| path.exists());
            let stores = stores.map(|(store, path)| ((*store).to_owned(), link_to(path))).collect();
            Ok(Installed { folder, added, stores })
        })
    }

    fn run_setup(&self, setup: &Setup, tools: &Tools<'_>, folder: &Path) -> Result<()> {
        assayist_io::say!("installing a task's dependencies, once and with the network: {:?}", setup.command);
        let mut policy = tools.grant(Policy::agent()).wall(LONGEST).memory(self.options.memory);
        policy = policy.processes(512).file_size(1 << 30).output(64 << 20);
        for name in ["work", "home"] {
            let _ = fs::remove_dir_all(folder.join(name));
            fs::create_dir(folder.join(name))?;
            policy = policy.writable(folder.join(name));
        }
        let mut command = tools.shell(&format!("{}\n{SCRIPT}", archive::UNPACK))?.env("HOME", folder.join("home"));
        for name in CERTIFICATES.into_iter().chain(ROUTES.split(' ')) {
            let Some(value) = std::env::var_os(name) else { continue };
            if CERTIFICATES.contains(&name) {
                policy = policy.readable(&value);
            }
            command = command.env(name, value);
        }
        let paths: Vec<_> = setup.files.keys().map(String::as_str).collect();
        let list = Files::from([(".copied".to_owned(), File::plain(paths.join("\0")))]);
        let input = archive::pack(&[("work", &setup.files), ("home", &list)])?;
        let finished = self.sandbox.run(&command.arg(&setup.command).current_dir(folder).stdin(input), &policy)?;
        let output = String::from_utf8_lossy(&finished.stderr);
        let last_words = &output[output.floor_char_boundary(output.len().saturating_sub(400))..];
        ensure!(finished.end == End::Exited(0), "its setup failed ({:?}): {}", finished.end, last_words.trim());
        Ok(())
    }
}

fn link_to(path: &Path) -> File {
    File::new(FileKind::Link, path.as_os_str().as_bytes())
}

/// Follows no link, since the step may have made it.
fn find_added(folder: &Path, prefix: &str, copied: &Files, added: &mut Files) -> Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
        let (path, below) = (format!("{prefix}{name}"), format!("{prefix}{name}/"));
        if kind.is_dir() && copied.keys().any(|copied| copied.starts_with(&below)) {
            find_added(&entry.path(), &below, copied, added)?;
        } else if kind.is_file() {
            let is_executable = std::os::unix::fs::MetadataExt::mode(&entry.metadata()?) & 0o100 != 0;
            let kind = if is_executable { FileKind::Executable } else { FileKind::Plain };
            added.insert(path, File::new(kind, fs::read(entry.path())?));
        } else if !BUILT.contains(&name.as_str()) {
            added.insert(path, link_to(&entry.path()));
        }
    }
    Ok(())
}
