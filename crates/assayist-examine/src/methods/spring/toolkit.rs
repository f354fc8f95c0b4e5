//! The JDK, and Spring Boot's libraries, which Maven fetches once before any sandbox closes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use assayist_core::Halt;
use assayist_grade::Jdk;

pub(super) const POM: &str = include_str!("pom.xml");
/// Names a folder that holds the libraries, for a machine without Maven or a network.
const LIBRARIES: &str = "ASSAYIST_SPRING_BOOT";
const OLDEST_JAVA: u32 = 17;

pub struct Toolkit {
    pub(super) jdk: Jdk,
    pub(super) folder: PathBuf,
    pub(super) jars: Vec<PathBuf>,
    pub(super) version: String,
}

impl Toolkit {
    pub fn versions(&self) -> [(String, String); 2] {
        [("java".to_owned(), self.jdk.version().to_owned()), ("spring-boot".to_owned(), self.version.clone())]
    }

    pub fn find() -> Result<Self, Halt> {
        Self::gather().map_err(|error| Halt(format!("cannot set up Spring Boot: {error:#}")))
    }

    fn gather() -> Result<Self> {
        let jdk =
            Jdk::find().map_err(|reason| anyhow::anyhow!("{reason}. Spring Boot needs {OLDEST_JAVA} or later"))?;
        let release = jdk.version().split(|c: char| !c.is_ascii_digit()).find_map(|number| number.parse::<u32>().ok());
        ensure!(release >= Some(OLDEST_JAVA), "it needs Java {OLDEST_JAVA} or later, and `javac` is {}", jdk.version());
        let folder = match std::env::var_os(LIBRARIES).filter(|folder| !folder.is_empty()) {
            Some(folder) => std::path::absolute(folder)?,
            None => fetched()?,
        };
        let entries = fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let mut jars = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        jars.retain(|path| path.extension().is_some_and(|extension| extension == "jar"));
        jars.sort();
        let version = jars.iter().find_map(|jar| jar.file_stem()?.to_str()?.strip_prefix("spring-boot-starter-web-"));
        let version =
            version.with_context(|| format!("{} does not hold Spring Boot's libraries", folder.display()))?.to_owned();
        Ok(Self { jdk, folder, jars, version })
    }
}

fn fetched() -> Result<PathBuf> {
    let cache = assayist_io::cache_dir()?.join("spring-boot");
    let folder = cache.join(&assayist_core::content::id(&[POM])[..8]);
    if !folder.is_dir() {
        fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let project = tempfile::tempdir_in(&cache)?;
        fetch(project.path())?;
        // The folder appears whole. Another run may have been quicker.
        fs::rename(project.path().join("lib"), &folder)
            .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })?;
    }
    Ok(folder)
}

fn fetch(project: &Path) -> Result<()> {
    fs::write(project.join("pom.xml"), POM)?;
    assayist_io::say!("Fetching Spring Boot through Maven, once.");
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=lib"]);
    let output = maven.current_dir(project).stdin(Stdio::null()).output().with_context(|| {
        format!(
            "`mvn` does not start; install Maven (Debian: maven), or set {LIBRARIES} to a folder with the libraries"
        )
    })?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let cause = printed.lines().find(|line| line.contains("ERROR") && line.len() > 60).unwrap_or(printed.trim());
    ensure!(output.status.success(), "Maven failed: {cause}");
    Ok(())
}
