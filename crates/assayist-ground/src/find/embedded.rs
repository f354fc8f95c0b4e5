//! Code and dependencies inside other files: notebooks, components, and the opening block of a Python script.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use assayist_core::Language;
use regex::Regex;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::manifest::{Manifest, locate, python, read_toml, words};
use super::{command, shell::Script};
use crate::{Kind, Reference};

/// Stands before a line of a notebook that is a command, and no Python.
const COMMAND: &str = "pass  #!";
/// A cell that starts with any other `%%` is in another language.
const PYTHON_CELLS: [&str; 5] = ["%%time", "%%timeit", "%%capture", "%%prun", "%%python"];

/// The language of the code that a file of this name holds among other things.
pub fn embedded_language(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "ipynb" => Some(Language::Python),
        "vue" | "svelte" | "astro" => Some(Language::TypeScript),
        _ => None,
    }
}

/// The code of a notebook or a component, each line where the file has it. Any other text stays as it is.
pub fn embedded_code(path: &Path, text: String) -> Result<String> {
    match embedded_language(path) {
        Some(Language::Python) => notebook(&text),
        Some(_) => Ok(scripts(&text)),
        None => Ok(text),
    }
}

fn scripts(component: &str) -> String {
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        let script = r#"<script(?<attributes>(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?)>(?<code>.*?)</script\s*>"#;
        // A script in a comment is none, and Astro's stands between dashes.
        let pattern = format!(r"(?s)<!--.*?-->|\A\s*---(?<front>.*?\n)---|<script\s[^>]*/>|{script}");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let (mut code, mut copied) = (String::new(), 0);
    for found in SCRIPT.captures_iter(component) {
        let is_data = found.name("attributes").is_some_and(|attributes| attributes.as_str().contains("json"));
        if let Some(script) = found.name("code").or(found.name("front")).filter(|_| !is_data) {
            let between = &component[copied..script.start()];
            code.extend(between.matches('\n'));
            code.extend(between.rsplit('\n').take(1).flat_map(str::chars).map(|_| ' '));
            code += script.as_str();
            copied = script.end();
        }
    }
    code
}

#[derive(Deserialize)]
struct Notebook<'t> {
    #[serde(borrow)]
    cells: Vec<Cell<'t>>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct Cell<'t> {
    cell_type: String,
    #[serde(borrow)]
    source: &'t RawValue,
}

fn notebook(text: &str) -> Result<String> {
    let Notebook { cells, metadata } = serde_json::from_str(text).context("it is no notebook of format 4")?;
    let language = metadata["kernelspec"]["language"].as_str().or(metadata["language_info"]["name"].as_str());
    let language = language.unwrap_or("python");
    ensure!(language.to_lowercase().starts_with("python"), "it is a notebook in {language}");
    let (mut lines, mut counted, mut first_line) = (Vec::<String>::new(), 0, 0);
    for cell in cells.iter().filter(|cell| cell.cell_type == "code") {
        let raw = cell.source.get();
        let start = raw.as_ptr().addr() - text.as_ptr().addr() + raw.find('"').unwrap_or(0);
        first_line += text[counted..start].matches('\n').count();
        counted = start;
        lines.resize(lines.len().max(first_line), String::new());
        let source = serde_json::from_str::<Vec<String>>(raw).map(|parts| parts.concat());
        let source = source.or_else(|_| serde_json::from_str(raw)).context("a cell's source is not text")?;
        let magic =
            source.split_whitespace().next().filter(|word| word.starts_with("%%") && !PYTHON_CELLS.contains(word));
        let mut is_continued = false;
        for line in source.lines() {
            let (indent, code) = line.split_at(line.len() - line.trim_start().len());
            let is_command = code.strip_prefix(['!', '%']).is_some_and(|rest| !rest.starts_with([' ', '=', '(']))
                || code.starts_with("! ")
                || code.starts_with("pip install");
            lines.push(match magic {
                Some("%%bash" | "%%sh") => format!("{COMMAND}{code}"),
                Some(_) => String::new(),
                None if is_continued => format!("#!{code}"),
                None if is_command => format!("{indent}{COMMAND}{}", code.trim_start_matches(['!', '%'])),
                None if code.ends_with('?') && !code.contains(' ') => format!("{indent}pass"),
                None => without_captured_command(line),
            });
            is_continued = (is_command || is_continued) && code.ends_with('\\');
        }
    }
    Ok(lines.join("\n") + "\n")
}

/// As in `files = !ls`.
fn without_captured_command(line: &str) -> String {
    match line.split_once(" = ") {
        Some((target, value)) if value.starts_with(['!', '%']) => format!("{target} = __import__('IPython')"),
        _ => line.to_owned(),
    }
}

/// The packages that Python source asks for: in its PEP 723 block, and in the commands of a notebook.
pub(super) fn python_packages(source: &str) -> Vec<Reference> {
    let mut found = script_block(source).unwrap_or_default();
    if source.contains(COMMAND) {
        // All else is blanked, so that the offsets hold.
        let mut commands = String::new();
        for line in source.split_inclusive('\n') {
            let code = line.trim_start_matches([' ', '\t']);
            let is_continued = commands.ends_with("\\\n");
            let command = code.strip_prefix(if is_continued { "#!" } else { COMMAND }).unwrap_or("\n");
            commands.extend(std::iter::repeat_n(' ', line.len().saturating_sub(command.len())));
            commands += command;
        }
        found.extend(command::references(Script::Shell, &commands).into_iter().filter(|one| one.kind != Kind::Version));
    }
    found
}

fn script_block(source: &str) -> Option<Vec<Reference>> {
    let start = source.find("# /// script").filter(|&at| at == 0 || source[..at].ends_with('\n'))?;
    let block = &source[start..start + source[start..].find("\n# ///")?];
    // The marks are blanked, so that the offsets hold.
    let toml = block.replace("\n#", "\n ");
    let (root, mut manifest) = (read_toml(&toml).ok()?, Manifest::default());
    python::pyproject(&mut manifest, &json!({"project": root, "tool": root["tool"]}));
    let words = words(&toml);
    let is_public = manifest.own_indexes.is_empty() && !manifest.has_extra_index;
    let package = |dependency: &super::manifest::Dependency| {
        let range = locate(&words, dependency);
        let package = Reference::named(Kind::Package, Language::Python, &dependency.name);
        let package = package.at(start + range.start..start + range.end);
        if is_public && dependency.from_registry { package } else { package.within("a source of the script's own") }
    };
    Some(manifest.dependencies.iter().map(package).collect())
}
