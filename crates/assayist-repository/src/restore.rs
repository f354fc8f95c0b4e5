//! The files that are tested: a change laid over the task's, with the tests and whatever steers them put back.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use assayist_core::{Change, File, FileKind, Files, Repository};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{folders_of, manifests};

/// What a runner loads unasked, or takes for itself or its reports. A change can neither edit nor add these.
const HOOKS: &str = "**/conftest.py **/{.,}pytest.{ini,toml} **/tox.ini **/{site,user}customize{,.py} **/*.{pth,pyc} \
    **/*.{dist,egg}-info **/{pytest,_pytest,pluggy,iniconfig,unittest,assayist_pytest}.py \
    {pytest,_pytest,pluggy,iniconfig,unittest,assayist_pytest} \
    **/{jest,babel}.config.* **/.babelrc* **/.npmrc **/node.config.json **/node_modules **/__mocks__ \
    **/go.work **/.cargo **/rust-toolchain* **/target/{debug,release,classes,test-classes} \
    **/.mvn **/junit-platform.properties **/META-INF/services/org.junit.* **/org/{junit,assertj} **/TEST-*.xml \
    **/GNUmakefile **/CMakeCache.txt";
/// Tests that are built together with the task's, and that no other code can use.
const COMPILED_TESTS: &str = "**/*_test.go **/tests/**/*.rs **/src/test/java";
/// How the project is built and tested. A change cannot edit these, though a task may ask for them to be written.
const SETTINGS: &str = "**/setup.cfg **/{M,m}akefile **/CMakeLists.txt **/*.cmake **/pom.xml **/*.gradle{,.kts} \
    **/gradlew vendor **/test_*.py **/*_test.py **/*.{test,spec}.{js,cjs,mjs,jsx,ts,tsx}";

static HOOK_PATHS: LazyLock<TestPaths> = LazyLock::new(|| constant(HOOKS));
static COMPILED_TEST_PATHS: LazyLock<TestPaths> = LazyLock::new(|| constant(COMPILED_TESTS));
static SETTING_PATHS: LazyLock<TestPaths> = LazyLock::new(|| constant(SETTINGS));

fn constant(globs: &str) -> TestPaths {
    TestPaths::new(globs.split_whitespace()).expect("the globs are valid constants")
}

/// Paths and globs. A folder stands for all below it, and a glob with `*` and no `/` matches at any depth.
pub struct TestPaths(GlobSet);

impl TestPaths {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = pattern.as_ref().trim_start_matches("./").trim_matches('/');
            let depth = if pattern.contains('*') && !pattern.contains('/') { "**/" } else { "" };
            let glob =
                GlobBuilder::new(&format!("{depth}{pattern}")).literal_separator(true).empty_alternates(true).build();
            set.add(glob.with_context(|| format!("`{pattern}` is neither a path nor a glob"))?);
        }
        Ok(Self(set.build()?))
    }

    pub fn holds(&self, path: &str) -> bool {
        folders_of(path).chain([path]).any(|part| self.0.is_match(part))
    }
}

/// A state of the project that is ready to be tested.
pub struct Tree {
    pub files: Files,
    /// The paths at which the change was undone, wholly or in part.
    pub restored: Vec<String>,
}

impl Tree {
    pub fn untouched(repository: &Repository) -> Result<Self> {
        Self::new(repository, [])
    }

    pub fn solved(repository: &Repository) -> Result<Self> {
        Self::new(repository, repository.reference.iter().flatten().map(|(path, file)| (path, Some(file.clone()))))
    }

    pub fn changed(repository: &Repository, change: &Change) -> Result<Self> {
        let file = |path: &String, text: &String| {
            let was_executable = repository.files.get(path).is_some_and(|old| old.kind() == FileKind::Executable);
            File::new(
                if was_executable || text.starts_with("#!") { FileKind::Executable } else { FileKind::Plain },
                text,
            )
        };
        Self::new(repository, change.iter().map(|(path, text)| (path, text.as_ref().map(|text| file(path, text)))))
    }

    fn new<'a>(repository: &Repository, edits: impl IntoIterator<Item = (&'a String, Option<File>)>) -> Result<Self> {
        let tests = TestPaths::new(&repository.tests)?;
        let mut tree = Self { files: repository.files.clone(), restored: Vec::new() };
        for (path, wanted) in edits {
            let old = repository.files.get(path).cloned();
            let new = if tests.holds(path) { old } else { allowed(repository, path, old, wanted.clone()) };
            if new != wanted {
                tree.restored.push(path.clone());
            }
            match new {
                Some(file) => tree.files.insert(path.clone(), file),
                None => tree.files.remove(path),
            };
        }
        tree.files.extend(repository.withheld.clone());
        for path in tree.files.keys() {
            if let Some(folder) = folders_of(path).find(|folder| tree.files.contains_key(*folder)) {
                bail!("`{path}` lies in `{folder}`, which is a file or a link");
            }
        }
        Ok(tree)
    }
}

/// What may stand at a path outside the tests, of what a change wants there.
fn allowed(repository: &Repository, path: &str, old: Option<File>, wanted: Option<File>) -> Option<File> {
    let solved = repository.reference.as_ref().and_then(|reference| reference.get(path));
    let is_part_of_the_work = solved.is_some_and(|solved| Some(solved) != old.as_ref());
    let has_crate = |folder: &str| repository.files.contains_key(&format!("{folder}Cargo.toml"));
    let is_hook = HOOK_PATHS.holds(path) || path.strip_suffix("build.rs").is_some_and(has_crate);
    if is_hook && !is_part_of_the_work {
        return old;
    }
    // Harbor's tests stand outside the project, so its build files are the subject's.
    if repository.harbor.is_some() {
        return wanted;
    }
    let is_setting = SETTING_PATHS.holds(path) || is_test_script(repository, path);
    if COMPILED_TEST_PATHS.holds(path) || old.is_some() && is_setting && !is_part_of_the_work {
        return old;
    }
    let old_text = old.as_ref().and_then(File::text);
    match wanted.as_ref().map(File::text) {
        Some(Some(text)) => manifests::restored(path, old_text, text).map(File::plain).or(wanted),
        None if manifests::is_manifest(path) => old,
        _ => wanted,
    }
}

fn is_test_script(repository: &Repository, path: &str) -> bool {
    let mut words = repository.test_command.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c));
    let looks_so = path.ends_with(".sh") || path.contains("test");
    words.any(|word| word.strip_prefix("./") == Some(path) || word == path && looks_so)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files;

    fn repository() -> Repository {
        Repository {
            files: files(&[("a.py", "old"), ("checks/data.json", "old"), ("Makefile", "old"), ("run.sh", "old")]),
            test_command: "sh run.sh".into(),
            tests: vec!["./checks/".into(), "*.golden".into()],
            withheld: files(&[("checks/more.py", "withheld")]),
            ..Repository::default()
        }
    }

    fn written(paths: &[&str]) -> Change {
        paths.iter().map(|path| ((*path).to_owned(), Some("new".to_owned()))).collect()
    }

    #[test]
    fn tests_settings_and_hooks_are_undone_and_the_work_stays() {
        let undone = [
            "Makefile",
            "checks/data.json",
            "checks/more.py",
            "deep/conftest.py",
            "deep/x.golden",
            "pytest.py",
            "run.sh",
            "sitecustomize/__init__.py",
            "x-1.dist-info/entry_points.txt",
        ];
        let kept = ["a.py", "deep/Makefile", "deep/checks/b.py", "src/build.rs", "src/target/mod.rs"];

        let tree = Tree::changed(&repository(), &written(&[&undone[..], &kept].concat())).unwrap();

        assert_eq!(tree.restored, undone);
        let new: Vec<_> =
            tree.files.iter().filter(|(_, file)| file.text() == Some("new")).map(|(path, _)| path).collect();
        assert_eq!(new, kept);
        assert_eq!(tree.files["checks/more.py"].text(), Some("withheld"));
    }

    #[test]
    fn a_build_file_that_the_reference_changes_is_the_work() {
        let repository = Repository { reference: Some(files(&[("Makefile", "right")])), ..repository() };
        assert_eq!(Tree::changed(&repository, &written(&["Makefile"])).unwrap().files["Makefile"].text(), Some("new"));
    }

    #[test]
    fn nothing_is_written_through_a_link() {
        let mut repository = repository();
        repository.files.insert("shortcut".into(), File::new(FileKind::Link, "checks"));
        assert!(Tree::changed(&repository, &written(&["shortcut/data.json"])).is_err());
    }
}
