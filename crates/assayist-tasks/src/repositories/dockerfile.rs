//! The state that a Dockerfile sets up, where it does no more than copy files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::Files;

/// Harbor's template works here.
const USUAL_WORKDIR: &str = "/app";

pub struct Image {
    pub workdir: String,
    /// By absolute paths.
    pub files: Files,
    pub environment: BTreeMap<String, String>,
}

impl Image {
    /// The error names what only Docker could do.
    pub fn of(context: &Files) -> Result<Self> {
        let mut image = Self { workdir: USUAL_WORKDIR.to_owned(), files: Files::new(), environment: BTreeMap::new() };
        let text = context.get("Dockerfile").and_then(|file| file.text()).context("it has no Dockerfile")?;
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let mut stages = 0;
        for line in lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ").lines() {
            let Some((instruction, rest)) = line.split_once(char::is_whitespace) else { continue };
            match instruction.to_ascii_uppercase().as_str() {
                "FROM" => stages += 1,
                "WORKDIR" => image.workdir = image.absolute(rest.trim().trim_matches('"'))?,
                "COPY" => image.copy(rest.trim(), context)?,
                "ENV" => image.set(rest.trim())?,
                "CMD" | "LABEL" | "EXPOSE" | "MAINTAINER" | "USER" => {}
                other => bail!("its Dockerfile has a `{other}` line"),
            }
        }
        ensure!(stages == 1, "its Dockerfile has {stages} stages");
        Ok(image)
    }

    fn absolute(&self, path: &str) -> Result<String> {
        let start = if path.starts_with('/') { "" } else { &self.workdir };
        let parts: Vec<_> = start.split('/').chain(path.split('/')).filter(|part| !matches!(*part, "" | ".")).collect();
        ensure!(!parts.contains(&"..") && !path.contains('$'), "its Dockerfile has the path `{path}`");
        Ok(parts.iter().map(|part| format!("/{part}")).collect())
    }

    fn copy(&mut self, arguments: &str, context: &Files) -> Result<()> {
        let words = || arguments.split_whitespace().filter(|word| !word.starts_with("--chown")).map(str::to_owned);
        let words: Vec<String> = serde_json::from_str(arguments).unwrap_or_else(|_| words().collect());
        let (given, sources) = words.split_last().context("its Dockerfile has an empty `COPY`")?;
        let target = self.absolute(given)?;
        let is_folder = given.ends_with(['/', '.']) || sources.len() > 1 || target == self.workdir;
        for source in sources {
            let source = source.trim_start_matches("./").trim_matches('/');
            if let Some(file) = context.get(source) {
                let name = source.rsplit('/').next().unwrap_or(source);
                self.files.insert(if is_folder { format!("{target}/{name}") } else { target.clone() }, file.clone());
                continue;
            }
            let prefix = if matches!(source, "" | ".") { String::new() } else { format!("{source}/") };
            let below = context.iter().filter_map(|(path, file)| Some((path.strip_prefix(&prefix)?, file)));
            let copied: Files = below.map(|(path, file)| (format!("{target}/{path}"), file.clone())).collect();
            ensure!(!copied.is_empty(), "its Dockerfile copies `{source}`, which is no file or folder of its own");
            self.files.extend(copied);
        }
        Ok(())
    }

    fn set(&mut self, arguments: &str) -> Result<()> {
        let unread = || format!("its Dockerfile sets `{arguments}`");
        let has_pairs = arguments.split_whitespace().next().is_some_and(|first| first.contains('='));
        let pairs: Option<Vec<_>> = match has_pairs {
            true => arguments.split_whitespace().map(|pair| pair.split_once('=')).collect(),
            false => arguments.split_once(' ').map(|pair| vec![pair]),
        };
        for (name, value) in pairs.filter(|_| !arguments.contains('$')).with_context(unread)? {
            ensure!(name != "PATH" && name != "HOME", unread());
            self.environment.insert(name.to_owned(), value.trim().trim_matches('"').to_owned());
        }
        Ok(())
    }
}
