//! A file of old findings, which are not reported again. It has no line numbers, so edits do not outdate it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_io::Output;
use serde::{Deserialize, Serialize};

use crate::diff::Change;
use crate::finding::{Identity, Review};
use crate::rules;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    findings: Vec<Known>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Known {
    /// Relative to the baseline's folder, so that it works from any other.
    path: String,
    rule: String,
    name: String,
}

fn folder_of(file: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
    folder.canonicalize().with_context(|| format!("there is no folder {}", folder.display()))
}

fn relative(path: &str, folder: &Path) -> String {
    let real = Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
    let shared = real.iter().zip(folder).take_while(|(ours, theirs)| ours == theirs).count();
    let up = folder.iter().skip(shared).map(|_| "..".as_ref());
    up.chain(real.iter().skip(shared)).collect::<PathBuf>().display().to_string()
}

impl Baseline {
    /// Takes the review's findings out of it, into `file`.
    pub fn write(file: &Path, review: &mut Review) -> Result<()> {
        let folder = folder_of(file)?;
        review.forgiven += review.findings.len();
        let known = review.findings.drain(..).map(|found| Known {
            path: relative(&found.path, &folder),
            rule: found.rule.to_owned(),
            name: found.name,
        });
        let mut findings: Vec<_> = known.collect();
        findings.sort();
        let mut output = Output::create(Some(file))?;
        serde_json::to_writer_pretty(&mut output, &Self { format: FORMAT, findings })?;
        std::io::Write::write_all(&mut output, b"\n")?;
        output.finish()
    }

    /// The review's findings that `file` holds, or held before the change.
    pub(crate) fn known(file: &Path, change: Option<&Change>, review: &Review) -> Result<Vec<Identity>> {
        let text = match change.map(|change| change.agreed_text(file)).transpose()? {
            Some(Some(text)) => Ok(text),
            Some(None) if file.exists() => return Ok(Vec::new()),
            _ => assayist_io::read_text(file),
        };
        let baseline: Self = (text.and_then(|text| Ok(serde_json::from_str(&text)?)))
            .with_context(|| format!("{} is not a baseline; --write-baseline makes one", file.display()))?;
        ensure!(baseline.format <= FORMAT, "{} has format {}: upgrade assayist", file.display(), baseline.format);
        let folder = folder_of(file)?;
        let shown: HashMap<String, String> =
            review.findings.iter().map(|found| (relative(&found.path, &folder), found.path.clone())).collect();
        // A function that was known as a fake stays known, whichever rule describes it best.
        let fakes = review.findings.iter().filter(|found| rules::is_of_review(found.rule));
        let rule_of: HashMap<_, _> =
            fakes.map(|found| ((found.path.clone(), found.name.clone()), found.rule)).collect();
        let identity = |known: Known| {
            let path = shown.get(&known.path)?.clone();
            let current = rule_of.get(&(path.clone(), known.name.clone())).filter(|_| rules::is_of_review(&known.rule));
            Some((path, current.map_or(known.rule, |rule| (*rule).to_owned()), known.name))
        };
        Ok(baseline.findings.into_iter().filter_map(identity).collect())
    }
}
