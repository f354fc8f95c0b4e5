//! Harbor's tasks: folders with a `task.toml`. Those that need an image are kept, each with the cause of its refusal.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{File, Files, Harbor, Repository, Task};
use regex::Regex;
use toml::{Table, Value};

use super::dockerfile::Image;
use super::{main_language, name_of, read_folder, subfolders};

const SETTINGS: &str = "task.toml";
const INSTRUCTION: &str = "instruction.md";

static DOWNLOAD: LazyLock<Regex> = LazyLock::new(|| {
    let commands =
        r"apt-get|apt +install|apk +add|curl|wget|uvx|uv +(?:add|pip|sync)|(?:pip3?|npm) +install|git +clone";
    Regex::new(&format!(r"(?m)^[^#\n]*?\b({commands})\b")).expect("the pattern is a valid constant")
});

/// The folder itself, or the tasks in it.
pub fn tasks(folder: &Path) -> Vec<PathBuf> {
    let all = [folder.to_owned()].into_iter().chain(subfolders(folder));
    all.filter(|task| {
        task.join(SETTINGS).is_file() && (task.join(INSTRUCTION).is_file() || task.join("steps").is_dir())
    })
    .collect()
}

pub fn read(folder: &Path) -> Result<(Task, Repository)> {
    let settings: Table = assayist_io::read_text(&folder.join(SETTINGS))?.parse().context(SETTINGS)?;
    let repository = repository(folder, &settings).unwrap_or_else(|cause| Repository {
        refusal: Some(format!("it cannot run without Docker: {cause:#}")),
        ..Repository::default()
    });
    let instruction = Some(folder.join(INSTRUCTION)).filter(|path| path.is_file());
    let metadata = settings.get("metadata").and_then(Value::as_table).into_iter().flatten();
    let task = Task {
        id: name_of(folder),
        language: main_language(&repository.files),
        prompt: instruction.map(|path| assayist_io::read_text(&path)).transpose()?.unwrap_or_default(),
        meta: metadata.map(|(key, value)| (key.clone(), serde_json::json!(value))).collect(),
        ..Task::default()
    };
    Ok((task, repository))
}

fn repository(folder: &Path, settings: &Table) -> Result<Repository> {
    let setting = |table: &str, key: &str| settings.get(table)?.get(key);
    ensure!(!settings.contains_key("steps"), "it has several steps");
    if let Some(image) = setting("environment", "docker_image").and_then(Value::as_str) {
        bail!("it starts from the prebuilt image `{image}`");
    }
    ensure!(
        setting("environment", "mcp_servers").and_then(Value::as_array).is_none_or(Vec::is_empty),
        "it has services"
    );
    let optional = |name: &str| Some(folder.join(name)).filter(|path| path.is_dir()).map(|path| read_folder(&path));
    let context = optional("environment").transpose()?.unwrap_or_default();
    ensure!(!context.keys().any(|path| path.contains("compose.y") && !path.contains('/')), "it has services");
    let mut image = Image::of(&context)?;

    let verifier = optional("tests").transpose()?.unwrap_or_default();
    let script = verifier.get("test.sh").and_then(File::text).context("it has no tests/test.sh")?;
    if let Some(found) = DOWNLOAD.captures(script) {
        bail!("its test.sh downloads, with `{}`", &found[1]);
    }
    for table in ["environment", "verifier"] {
        for (name, value) in setting(table, "env").and_then(Value::as_table).into_iter().flatten() {
            let value = value.as_str().filter(|value| !value.contains("${"));
            let value = value.with_context(|| format!("it takes `{name}` from the host's environment"))?;
            image.environment.insert(name.clone(), value.to_owned());
        }
    }
    let workdir = setting("environment", "workdir").and_then(Value::as_str).unwrap_or(&image.workdir);
    let workdir = workdir.trim_end_matches('/').to_owned();
    ensure!(is_free(&workdir), "it works in `{workdir}/`, which the sandbox cannot give it");
    let mut files = Files::new();
    for (path, file) in image.files {
        let inside = path.strip_prefix(&format!("{workdir}/"));
        files.insert(inside.with_context(|| format!("it copies `{path}` outside `{workdir}`"))?.to_owned(), file);
    }
    let solution = optional("solution").transpose()?.filter(|files| files.contains_key("solve.sh"));
    let seconds = setting("verifier", "timeout_sec");
    let seconds = seconds.and_then(|value| value.as_float().or(value.as_integer().map(|whole| whole as f64)));
    Ok(Repository {
        name: name_of(Path::new(&workdir)),
        files,
        test_command: "bash /tests/test.sh".to_owned(),
        seconds: seconds.filter(|seconds| (1.0..=86_400.0).contains(seconds)),
        harbor: Some(Harbor { workdir, verifier, solution, environment: image.environment }),
        ..Repository::default()
    })
}

/// Whether a path is apart from those that the sandbox and Harbor need for themselves.
fn is_free(path: &str) -> bool {
    let taken = ["bin", "dev", "etc", "lib", "lib64", "logs", "proc", "scratch", "solution", "tests", "tmp", "usr"];
    let first = path.strip_prefix('/').and_then(|rest| rest.split('/').next());
    let is_plain = path.split('/').skip(1).all(|part| !matches!(part, "" | "." | ".."));
    is_plain && (path.starts_with("/usr/src/") || first.is_some_and(|first| !taken.contains(&first)))
}
