//! The toolchains that a repository's files call for, and the files by which each runner is made to name its tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::OnceLock;

use anyhow::Result;
use assayist_core::{Language, Repository, content};
use assayist_grade::Install;
use assayist_io::Temporary;
use assayist_sandbox::{Command, Policy};

const INTERPRETER: &str = include_str!("support/interpreter.sh");
const SUPPORT: [(&str, &str); 10] = [
    ("python/sitecustomize.py", include_str!("support/sitecustomize.py")),
    ("python/assayist_pytest.py", include_str!("support/assayist_pytest.py")),
    ("node/preload.cjs", include_str!("support/preload.cjs")),
    ("node/reporter.cjs", include_str!("support/reporter.cjs")),
    ("bin/python", INTERPRETER),
    ("bin/python3", INTERPRETER),
    ("bin/pytest", INTERPRETER),
    ("bin/node", INTERPRETER),
    ("bin/go", include_str!("support/go.sh")),
    ("bin/cargo", include_str!("support/cargo.sh")),
];
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// What programs look for, and fail on if they can see it and not open it.
const SYSTEM_FILES: [&str; 2] = ["/etc/mime.types", "/etc/maven"];
const ENVIRONMENT: [(&str, &str); 15] = [
    ("USER", "sandbox"),
    ("LOGNAME", "sandbox"),
    ("NO_COLOR", "1"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUTF8", "1"),
    // Otherwise each starts a thread for every core, which a big machine would count against the tests.
    ("OMP_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("CARGO_BUILD_JOBS", "2"),
    ("CARGO_INCREMENTAL", "0"),
    ("CARGO_PROFILE_DEV_DEBUG", "0"),
    ("GOMAXPROCS", "4"),
    ("GOTOOLCHAIN", "local"),
    ("GOFLAGS", "-modcacherw -buildvcs=false"),
    ("npm_config_update_notifier", "false"),
    ("npm_config_audit", "false"),
];

/// Finds each toolchain once.
pub struct Toolchains {
    found: BTreeMap<Language, OnceLock<Option<Install>>>,
    support: Temporary,
}

impl Toolchains {
    pub fn new() -> Result<Self> {
        let support = Temporary::folder("assayist-runners-")?;
        for (name, text) in SUPPORT {
            let path = support.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(&path, text)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
        }
        Ok(Self { found: Language::ALL.map(|language| (language, OnceLock::new())).into(), support })
    }

    pub fn support(&self) -> &Path {
        self.support.path()
    }

    /// Changes with the files that make runners report.
    pub fn support_id() -> String {
        content::id(&SUPPORT.map(|(_, text)| text))
    }

    /// Those that are installed. If the tests need one that is not, their first run says so.
    pub fn needed_by(&self, repository: &Repository) -> Tools<'_> {
        let harbor = repository.harbor.iter().flat_map(|harbor| &harbor.verifier);
        let all = repository.files.iter().chain(&repository.withheld).chain(repository.reference.iter().flatten());
        let extensions = all.chain(harbor).filter_map(|(path, _)| Some(path.rsplit_once('.')?.1));
        let words = repository.test_command.split_whitespace().map(|word| if word == "pytest" { "py" } else { word });
        let mut languages: BTreeSet<_> = extensions.chain(words).filter_map(Language::from_name).collect();
        if languages.remove(&Language::TypeScript) {
            languages.insert(Language::JavaScript);
        }
        if repository.harbor.is_some() {
            languages.insert(Language::Python);
        }
        let find = |language| match language {
            Language::Python => find_python(),
            _ => assayist_grade::installed(language),
        };
        let install = |language| Some((language, self.found[&language].get_or_init(|| find(language)).as_ref()?));
        Tools(languages.into_iter().filter_map(install).collect())
    }

    /// Those that were used so far.
    pub fn versions(&self) -> impl Iterator<Item = (String, String)> {
        let used = self.found.iter().filter_map(|(language, found)| Some((language, found.get()?.as_ref()?)));
        used.map(|(language, install)| (language.id().to_owned(), install.version.clone()))
    }
}

fn find_python() -> Option<Install> {
    let name = std::env::var_os("ASSAYIST_PYTHON").filter(|name| !name.is_empty()).unwrap_or("python3".into());
    let mut probe = std::process::Command::new(name);
    let output = probe.args(["-E", "-c", include_str!("support/probe.py")]).stdin(Stdio::null()).output().ok()?;
    let report = String::from_utf8(output.stdout).ok()?;
    let mut lines = report.lines();
    let (version, program, home) = (lines.next()?.to_owned(), lines.next()?.into(), lines.next()?.into());
    Some(Install { program, home, version, folders: lines.map(PathBuf::from).collect() })
}

/// The toolchains of one repository.
pub struct Tools<'a>(BTreeMap<Language, &'a Install>);

impl Tools<'_> {
    pub fn get(&self, language: Language) -> Option<&Install> {
        self.0.get(&language).copied()
    }

    /// Changes with any of the toolchains.
    pub fn id(&self) -> String {
        let texts: Vec<_> = self.0.values().map(|one| format!("{} {}", one.version, one.program.display())).collect();
        content::id(&texts.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// `policy`, able to read these.
    pub fn grant(&self, policy: Policy) -> Policy {
        let folders = self.0.values().flat_map(|install| &install.folders);
        folders.fold(SYSTEM_FILES.into_iter().fold(policy, Policy::readable), Policy::readable)
    }

    /// Runs `script` with these on its `PATH`. A version manager's shims would not work in the sandbox.
    pub fn shell(&self, script: &str) -> Result<Command> {
        let own = self.0.values().filter_map(|install| install.program.parent());
        let system = SYSTEM_PATH.map(Path::new);
        let path = std::env::join_paths(own.filter(|folder| !system.contains(folder)).chain(system))?;
        let mut command = Command::new("/bin/sh").args(["-c", script, "sh"]).envs(ENVIRONMENT).env("PATH", path);
        if let Some(java) = self.get(Language::Java) {
            // The launcher finds its own libraries through /proc, which the sandbox may lack.
            command = command.env("JAVA_HOME", &java.home).env("LD_LIBRARY_PATH", java.home.join("lib"));
        }
        if let Some(python) = self.get(Language::Python) {
            command = command.env("PYTHONUSERBASE", &python.home);
        }
        Ok(command)
    }
}
