//! Methods that were generated elsewhere: a class, or a whole project, in which each problem's method is known by its name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use assayist_core::{Language, Reply};
use regex::Regex;

use super::reply::{ReplyCode, pattern, source_files};
use super::{Form, Layout, Share, Specification};
use crate::sample::is_source;

pub struct Project {
    pub form: Arc<Form>,
    files: BTreeMap<String, String>,
}

/// One problem's method, or the lack of it.
pub struct ProjectMethod {
    pub number: u64,
    pub layout: Layout,
    /// Counts the methods that one problem has in one layout.
    pub repeat: u32,
    pub share: Share,
}

impl Project {
    /// `entry` is the methods' name, with `*` for the problem's number. Without a `specification`, the code's own
    /// language and DTO choose the form.
    pub fn read(path: &Path, entry: &str, specification: Option<Specification>, ceiling: Option<f64>) -> Result<Self> {
        let (before, after) =
            entry.split_once('*').context("--entry needs a * where the number stands, as in 'Question*'")?;
        let mention = Regex::new(&format!(r"\b{}[0-9]+{}\s*[(=]", regex::escape(before), regex::escape(after)))?;
        let files = sources_under(path)?;
        let with_methods = || files.iter().filter(|(_, code)| mention.is_match(code));
        let count = |language: &Language| with_methods().filter(|(path, _)| is_source(path, *language)).count();
        let language = Language::ALL.into_iter().filter(|language| count(language) > 0).max_by_key(count);
        let language = language.with_context(|| format!("{} has no function named like {entry}", path.display()))?;
        let import = pattern(r"\bimport\s+([\w.]+\.ResponseDto)\s*;");
        let specification = match (specification, with_methods().find_map(|(_, code)| import.captures(code))) {
            (Some(specification), _) => specification,
            (None, Some(import)) => Specification::spring_boot_with(&import[1])?,
            (None, None) => Specification::bundled(language.id())?,
        };
        ensure!(
            count(&specification.language) > 0,
            "the methods are in {language}, and the form is for {}",
            specification.language
        );
        let form = Form::new(Specification { entry: format!("{before}{{n}}{after}"), ..specification }, ceiling);
        Ok(Self {
            form: Arc::new(form.with_context(|| format!("--entry {entry} is no name with one * in it"))?),
            files,
        })
    }

    /// Every method, and in each layout that the project uses, every problem of `asked` that has none.
    pub fn methods<'a>(self, asked: &BTreeSet<u64>, statement: impl Fn(u64) -> &'a str) -> Vec<ProjectMethod> {
        let files = source_files(self.form.language(), &Reply { files: self.files, ..Reply::default() });
        let code = ReplyCode::new(&self.form, files, &[]);
        let mut places = BTreeMap::<(Layout, u64), Vec<_>>::new();
        for (number, layout, place) in code.entries() {
            places.entry((layout, number)).or_default().push(Some(place));
        }
        for layout in BTreeSet::from_iter(places.keys().map(|(layout, _)| *layout)) {
            asked.iter().for_each(|number| _ = places.entry((layout, *number)).or_insert(vec![None]));
        }
        let mut methods = Vec::new();
        for ((layout, number), places) in places {
            for (place, repeat) in places.into_iter().zip(0..) {
                let method = place.map(|place| code.method_at(place, number, statement(number), true));
                methods.push(ProjectMethod { number, layout, repeat, share: Share::new(&self.form, number, method) });
            }
        }
        methods
    }
}

/// By their paths below `path`. Ignore files are honoured.
fn sources_under(path: &Path) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for entry in ignore::Walk::new(path) {
        let file = entry?.into_path();
        let below =
            file.strip_prefix(path).ok().filter(|_| file != path).unwrap_or(&file).to_string_lossy().into_owned();
        if file.is_file() && Language::ALL.into_iter().any(|language| is_source(&below, language)) {
            files.insert(below, assayist_io::read_text(&file)?);
        }
    }
    Ok(files)
}
