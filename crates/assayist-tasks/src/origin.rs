//! From a name or a path to rows.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use assayist_io::Fields;
use assayist_io::rows::{self, Row};
use assayist_sandbox::hide;

use crate::bundled::{SUITES, Suite};
use crate::formats::training;
use crate::formats::unit::COMPLETE_PROMPT;
use crate::{euler, named, repositories, toml_rows};

const EXTENSIONS: [&str; 8] = ["gz", "jsonl", "ndjson", "json", "parquet", "toml", "csv", "tsv"];

/// How the name of a set ends whose BigCodeBench tasks are asked by their instructions.
const INSTRUCT: &str = "instruct";

/// The name or path in a `--tasks` argument, without the `#instruct` that may follow it.
pub fn source_of(tasks: &str) -> &str {
    tasks.strip_suffix("#instruct").unwrap_or(tasks)
}

pub struct Origin {
    pub name: String,
    content: Content,
    by_instruction: bool,
}

enum Content {
    Bundled(&'static Suite),
    Euler(PathBuf),
    /// A polyglot checkout, or Harbor's tasks.
    Repositories {
        folder: PathBuf,
        rows: Vec<Row>,
    },
    /// `rows` is how many an official benchmark must have.
    Files {
        paths: Vec<PathBuf>,
        rows: Option<usize>,
    },
}

impl Content {
    /// Keeps the answers from every program and agent.
    fn hide(&self) {
        match self {
            Self::Bundled(_) => std::env::current_exe().iter().for_each(|program| hide(program)),
            Self::Euler(folder) | Self::Repositories { folder, .. } => hide(folder),
            Self::Files { paths, .. } => paths.iter().for_each(|path| hide(path)),
        }
    }
}

impl Origin {
    pub fn find(name_or_path: &str) -> Result<Self> {
        let source = source_of(name_or_path);
        let by_instruction = source != name_or_path;
        let (name, content) = Self::content(source)?;
        content.hide();
        let is_named_so = named::find(source).is_some_and(|benchmark| benchmark.name.ends_with(INSTRUCT));
        let name = if by_instruction && !is_named_so { format!("{name}-{INSTRUCT}") } else { name };
        Ok(Self { name, content, by_instruction: by_instruction || is_named_so })
    }

    /// A row's fields, without the prompt that was not asked for.
    pub fn fields<'a>(&self, row: &'a Row) -> Result<Fields<'a>> {
        let mut fields = row.fields()?;
        if self.by_instruction {
            ensure!(
                fields.has("instruct_prompt"),
                row.error("`#instruct` needs BigCodeBench's field `instruct_prompt`")
            );
            fields.remove(COMPLETE_PROMPT);
        }
        Ok(fields)
    }

    /// The set's name and content. A known name wins over a path, since a folder of results is often named after its
    /// benchmark.
    fn content(name_or_path: &str) -> Result<(String, Content)> {
        if let Some(suite) = SUITES.iter().find(|suite| suite.name.eq_ignore_ascii_case(name_or_path)) {
            return Ok((suite.name.to_owned(), Content::Bundled(suite)));
        }
        if let Some(benchmark) = named::find(name_or_path) {
            let content = Content::Files { paths: benchmark.fetch()?, rows: Some(benchmark.tasks) };
            return Ok((benchmark.name, content));
        }
        let path = Path::new(name_or_path);
        if matches!(path.try_exists(), Ok(false)) {
            bail!("`{name_or_path}` is neither a file nor a known task set; {}", suggestion(name_or_path));
        }
        let rows = if path.is_dir() { repositories::rows_of(path)? } else { Vec::new() };
        if !rows.is_empty() {
            return Ok((name_of(path), Content::Repositories { folder: path.to_owned(), rows }));
        }
        let paths = if path.is_dir() { task_files(path)? } else { vec![path.to_owned()] };
        if path.is_dir() && euler::holds_problems(path, &paths)? {
            return Ok((name_of(path), Content::Euler(path.to_owned())));
        }
        Ok((name_of(path), Content::Files { paths, rows: None }))
    }

    /// Hands each row to `visit`, with the file that it stands in.
    pub fn for_each_row(&self, seed: u64, mut visit: impl FnMut(&Row, &Path) -> Result<()>) -> Result<()> {
        let (paths, expected) = match &self.content {
            Content::Bundled(suite) => return (suite.rows)(seed)?.iter().try_for_each(|row| visit(row, Path::new(""))),
            Content::Euler(folder) => return euler::rows(folder)?.iter().try_for_each(|row| visit(row, folder)),
            Content::Repositories { rows, .. } => return rows.iter().try_for_each(|row| visit(row, Path::new(""))),
            Content::Files { paths, rows } => (paths, rows),
        };
        let mut count = 0;
        let outcome = paths.iter().try_for_each(|path| {
            file_rows(path)?.try_for_each(|row| {
                count += 1;
                visit(&row?, path)
            })
        });
        match *expected {
            Some(expected) if outcome.is_ok() && count != expected => {
                let files: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
                let (name, files) = (&self.name, files.join(", "));
                bail!("{name} has {expected} tasks, but the cached copy has {count}; delete {files} to fetch it again")
            }
            _ => outcome,
        }
    }
}

fn file_rows(path: &Path) -> Result<Box<dyn Iterator<Item = Result<Row>>>> {
    if extensions(path).1.iter().any(|extension| extension == "toml") {
        return Ok(Box::new(toml_rows::parse(path, &assayist_io::read_text(path)?)?.into_iter().map(Ok)));
    }
    Ok(Box::new(rows::read(path)?))
}

/// The file's name without the extensions that we know, and those extensions.
fn extensions(path: &Path) -> (String, Vec<String>) {
    let mut stem = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut found = Vec::new();
    while let Some((rest, extension)) = stem.rsplit_once('.')
        && EXTENSIONS.contains(&extension.to_ascii_lowercase().as_str())
    {
        found.push(extension.to_ascii_lowercase());
        stem.truncate(rest.len());
    }
    (stem, found)
}

/// A benchmark's official file gets the benchmark's name, so that results pair however it was given.
fn name_of(path: &Path) -> String {
    let whole = path.file_name().map_or_else(|| path.canonicalize().unwrap_or_default(), PathBuf::from);
    let stem = extensions(&whole).0;
    let lower_case = stem.to_ascii_lowercase();
    if named::find(&stem).is_some_and(|known| known.name == lower_case) { lower_case } else { stem }
}

fn task_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    paths.retain(|path| {
        let (stem, extensions) = extensions(path);
        path.is_file() && !extensions.is_empty() && !stem.starts_with('.')
    });
    paths.sort();
    Ok(paths)
}

fn suggestion(given: &str) -> String {
    let scored = catalogue().into_iter().map(|known| (strsim::levenshtein(&known.name, given), known.name));
    match scored.min() {
        Some((0..=3, name)) => format!("did you mean `{name}`?"),
        _ => "`assayist suite list` shows the names".to_owned(),
    }
}

/// A task set that can be asked for by name.
pub struct Listing {
    pub name: String,
    pub about: String,
    /// How many tasks a benchmark that is downloaded has. `None` for a bundled suite.
    pub download: Option<usize>,
}

pub fn catalogue() -> Vec<Listing> {
    let suite = |suite: &Suite| Listing { name: suite.name.into(), about: suite.about.into(), download: None };
    let benchmarks = named::all().into_iter().map(|known| Listing {
        name: known.name,
        about: known.about,
        download: Some(known.tasks),
    });
    SUITES.iter().map(suite).chain(benchmarks).collect()
}

/// Writes a set's rows as JSON Lines, in its own format, and returns how many there were.
pub fn export(name_or_path: &str, seed: u64, out: &mut impl Write) -> Result<usize> {
    let mut count = 0;
    let origin = Origin::find(name_or_path)?;
    origin.for_each_row(seed, |row, _| {
        count += 1;
        let fields = origin.fields(row)?;
        fields.write_with(out, &training::missing_id(&fields))
    })?;
    Ok(count)
}
