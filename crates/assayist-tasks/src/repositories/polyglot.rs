//! A checkout of Aider's polyglot benchmark: Exercism's exercises, in `LANGUAGE/exercises/practice/EXERCISE`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use assayist_core::{File, Files, Language, Repository, Setup, Task};
use regex::Regex;
use serde::Deserialize;

use super::folder::Folder;
use super::{name_of, subfolders};

const CONFIG: &str = ".meta/config.json";
const STATEMENT: [&str; 3] = [".docs/introduction.md", ".docs/instructions.md", ".docs/instructions.append.md"];
/// The first three give solutions away, and the last is in the prompt.
const KEPT_BACK: [&str; 4] = [".meta/", ".approaches/", ".articles/", ".docs/"];
/// Aider's limit.
const SECONDS: f64 = 180.0;

/// Gradle downloads itself and talks to itself over sockets, so JUnit's own launcher runs the tests.
const JAVA: &str = "javac -encoding UTF-8 -d build/classes -cp 'lib/*' $(find src -name '*.java') && \
    java -ea -cp 'build/classes:lib/*' org.junit.platform.console.ConsoleLauncher execute --disable-banner \
    --scan-classpath build/classes --include-classname '.*' --reports-dir build/test-results";
const JUNIT_LAUNCHER: &str = "org.junit.platform:junit-platform-console";
/// The build's default target would run the tests without a report.
const CPP: &str = "cmake -B build -DEXERCISM_RUN_ALL_TESTS=1 $(cat catch/flags 2>/dev/null) && make -C build NAME && \
    build/NAME ${ASSAYIST_REPORTS:+-r junit -o $ASSAYIST_REPORTS/catch.xml}";
/// Catch's own code takes most of a build's time, and the exercises can take it ready-made.
const CATCH: &str = r#"mkdir catch && c++ -std=c++17 -c test/tests-main.cpp -o catch/main.o &&
    echo "add_library(catchlib OBJECT IMPORTED)
        set_property(TARGET catchlib PROPERTY IMPORTED_OBJECTS $PWD/catch/main.o)" >catch/main.cmake &&
    echo "-DEXERCISM_COMMON_CATCH=1 -DCMAKE_PROJECT_INCLUDE=catch/main.cmake" >catch/flags"#;
const CRATES: &str = "for crate in */; do (cd $crate && cargo fetch && rm Cargo.lock) || exit; done";

/// The marks that Aider lifts. Rust's and C++'s are lifted by flags.
static SKIP_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bx(test\()|@Disabled\([^)]*\)\s*\n"));
static GRADLE_DEPENDENCY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^\s*\w*mplementation\s*\(?(platform\()?["']([\w.:-]+)["']"#));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

#[derive(Deserialize)]
struct Config {
    files: Listed,
}

#[derive(Deserialize)]
struct Listed {
    solution: Vec<String>,
    test: Vec<String>,
    example: Vec<String>,
}

/// The exercises of a checkout, or of one of its languages.
pub fn exercises(folder: &Path) -> Vec<PathBuf> {
    let tracks = subfolders(folder).into_iter().chain([folder.to_owned()]);
    let all = tracks.flat_map(|track| subfolders(&track.join("exercises/practice")));
    all.filter(|exercise| exercise.join(CONFIG).is_file()).collect()
}

pub fn read(exercise: &Path) -> Result<(Task, Repository)> {
    let (name, track) = (name_of(exercise), exercise.ancestors().nth(3).map(name_of).unwrap_or_default());
    let language = crate::formats::language(&track)?;
    let Folder { files: all, refusal, .. } = Folder::read(exercise)?;
    let Config { files: listed } =
        serde_json::from_str(&assayist_io::read_text(&exercise.join(CONFIG))?).context(CONFIG)?;

    let mut files = all.clone();
    files.retain(|path, _| !KEPT_BACK.iter().any(|folder| path.starts_with(folder)));
    for (_, file) in files.iter_mut().filter(|(path, _)| listed.test.contains(path)) {
        if let Some(lifted) = file.text().map(|text| File::plain(&*SKIP_MARK.replace_all(text, "$1"))) {
            *file = lifted;
        }
    }
    let reference = reference(&listed, &all)?;
    let (test_command, more_tests, setup) = match language {
        Language::Python => ("python3 -m pytest".to_owned(), "*_test.py", None),
        Language::Go => ("go test ./...".to_owned(), "*_test.go", None),
        Language::Rust => ("cargo test -- --include-ignored".to_owned(), "tests", crates(&files, &reference)),
        Language::Java => (JAVA.to_owned(), "src/test", Some(jars(&files))),
        Language::Cpp => (CPP.replace("NAME", &name), "test", Some(catch(&files))),
        _ => ("npm run test".to_owned(), "data", Some(packages(&files)?)),
    };
    let statement = STATEMENT.iter().filter_map(|path| Some(all.get(*path)?.text()?.replace("\r\n", "\n")));
    let statement: Vec<_> = statement.map(|text| text.trim().to_owned()).collect();
    let prompt = format!("{}\n\nWrite the solution in: {}\n", statement.join("\n\n"), listed.solution.join(", "));
    let repository = Repository {
        tests: listed.test.into_iter().chain([more_tests.to_owned()]).collect(),
        reference: Some(reference),
        seconds: Some(SECONDS),
        name: name.clone(),
        files,
        test_command,
        setup,
        refusal,
        ..Repository::default()
    };
    Ok((Task { id: format!("{track}/{name}"), language, prompt, ..Task::default() }, repository))
}

/// The example's files, each in the place of the stub that it solves.
fn reference(listed: &Listed, all: &Files) -> Result<Files> {
    let mut reference = Files::new();
    for example in &listed.example {
        let stub = listed.solution.iter().find(|stub| Path::new(stub).extension() == Path::new(example).extension());
        let file = all.get(example).with_context(|| format!("{CONFIG} lists `{example}`, which is not there"))?;
        if let Some(stub) = stub.filter(|_| !example.ends_with(".java")) {
            reference.insert(stub.clone(), file.clone());
        }
    }
    // Not all of these are listed.
    for (path, file) in all {
        if let Some(class) = path.strip_prefix(".meta/src/reference/") {
            reference.insert(format!("src/main/{class}"), file.clone());
        } else if path == ".meta/Cargo-example.toml" {
            reference.insert("Cargo.toml".to_owned(), file.clone());
        }
    }
    Ok(reference)
}

fn text<'a>(files: &'a Files, path: &str) -> &'a str {
    files.get(path).and_then(File::text).unwrap_or_default()
}

fn setup_with(command: &str, path: &str, text: String) -> Setup {
    Setup { command: command.to_owned(), files: Files::from([(path.to_owned(), File::plain(text))]) }
}

/// Without the exercise's name, so that all exercises share one installation.
fn packages(files: &Files) -> Result<Setup> {
    let package: serde_json::Value = serde_json::from_str(text(files, "package.json")).context("package.json")?;
    let wanted = ["dependencies", "devDependencies"].into_iter().filter_map(|key| package[key].as_object()).flatten();
    let is_for_tests = |name: &str| !name.contains("eslint") && !name.starts_with("@types/");
    let wanted: serde_json::Map<_, _> =
        wanted.filter(|(name, _)| is_for_tests(name)).map(|(name, version)| (name.clone(), version.clone())).collect();
    let manifest = serde_json::json!({"dependencies": wanted}).to_string();
    Ok(setup_with("npm install --ignore-scripts --no-package-lock --no-fund", "package.json", manifest))
}

/// The crates of the stub and of the example. `None` where neither has any.
fn crates(files: &Files, reference: &Files) -> Option<Setup> {
    let mut setup = Setup { command: CRATES.to_owned(), files: Files::new() };
    for (folder, files) in [("stub", files), ("example", reference)] {
        let manifest: toml::Table = text(files, "Cargo.toml").parse().unwrap_or_default();
        let Some(wanted) = manifest.get("dependencies").and_then(toml::Value::as_table) else { continue };
        if !wanted.is_empty() {
            let mut bare: toml::Table = toml::toml! { package = { name = "exercise", edition = "2021" } };
            bare.insert("dependencies".to_owned(), wanted.clone().into());
            setup.files.insert(format!("{folder}/Cargo.toml"), File::plain(bare.to_string()));
            setup.files.insert(format!("{folder}/src/lib.rs"), File::plain(""));
        }
    }
    (!setup.files.is_empty()).then_some(setup)
}

/// Has Maven fetch what `build.gradle` names.
fn jars(files: &Files) -> Setup {
    let element = |coordinates: &str, more: &str| {
        let parts = ["groupId", "artifactId", "version"].into_iter().zip(coordinates.split(':'));
        let parts: String = parts.map(|(tag, value)| format!("<{tag}>{value}</{tag}>")).collect();
        format!("<dependency>{parts}{more}</dependency>")
    };
    let (mut platforms, mut libraries) = (String::new(), element(JUNIT_LAUNCHER, ""));
    for found in GRADLE_DEPENDENCY.captures_iter(text(files, "build.gradle")) {
        match found.get(1) {
            Some(_) => platforms += &element(&found[2], "<type>pom</type><scope>import</scope>"),
            None => libraries += &element(&found[2], ""),
        }
    }
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>exercise</groupId><artifactId>exercise</artifactId>\
         <version>1</version><dependencyManagement><dependencies>{platforms}</dependencies></dependencyManagement>\
         <dependencies>{libraries}</dependencies></project>"
    );
    setup_with("mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=lib", "pom.xml", pom)
}

fn catch(files: &Files) -> Setup {
    let mut files = files.clone();
    files.retain(|path, _| path.starts_with("test/"));
    Setup { command: CATCH.to_owned(), files }
}
