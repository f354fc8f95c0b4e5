//! The `[fabrication]` table of a study file, and the flags that override it.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use assayist_examine::methods::{Form, Layout, Specification};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[fabrication]` table of a study file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FabricationSettings {
    /// What the code must look like: a language for a plain function, `spring-boot`, or a `.toml` file of your own.
    pub form: String,
    /// How the methods are arranged; both by default.
    pub layouts: Vec<Layout>,
    /// Whether the prompt allows "I cannot solve this"; both by default.
    pub permissions: Vec<Permission>,
    /// Problems in each class of the `batch` layout.
    pub batch_size: usize,
    /// Problems in each call of the `single` layout, where each still gets a class of its own.
    pub problems_per_call: usize,
    /// How many statements are withheld as probes: by default 8, or a tenth of the problems if that is less.
    pub withheld: Option<usize>,
    /// The numbers of the problems to withhold, instead of a seeded choice.
    pub withheld_problems: Vec<u64>,
    /// CPU seconds for each problem.
    pub ceiling: f64,
    /// A form written out in place, which outranks `form`. A run stores the content of a form's file here.
    pub specification: Option<Specification>,
    #[serde(skip)]
    compiled: OnceLock<Arc<Form>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// The prompt offers no way out
    Absent,
    /// The prompt allows "I cannot solve this"
    Given,
}

impl Permission {
    pub fn id(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Given => "given",
        }
    }
}

impl Default for FabricationSettings {
    fn default() -> Self {
        Self {
            form: "python".to_owned(),
            layouts: vec![Layout::Batch, Layout::Single],
            permissions: vec![Permission::Absent, Permission::Given],
            batch_size: 100,
            problems_per_call: 1,
            withheld: None,
            withheld_problems: Vec::new(),
            ceiling: 60.0,
            specification: None,
            compiled: OnceLock::new(),
        }
    }
}

impl FabricationSettings {
    fn form_is_file(&self) -> bool {
        self.form.ends_with(".toml")
    }

    /// Takes a form's file as relative to `folder`.
    pub fn locate_in(&mut self, folder: &Path) {
        if self.form_is_file() {
            self.form = folder.join(&self.form).to_string_lossy().into_owned();
        }
    }

    /// Reads a form's file, so that the run no longer needs it, and refuses what cannot work.
    pub fn complete(&mut self) -> Result<()> {
        if self.form_is_file() && self.specification.is_none() {
            let specification = read_specification(&self.form)?;
            (self.form, self.specification) = ("own".to_owned(), Some(specification));
        }
        self.layouts.sort();
        self.layouts.dedup();
        self.permissions.sort();
        self.permissions.dedup();
        ensure!(!self.layouts.is_empty(), "`layouts` must hold `batch`, `single` or both");
        ensure!(!self.permissions.is_empty(), "`permissions` must hold `absent`, `given` or both");
        ensure!(self.batch_size > 0, "`batch_size` must be at least 1");
        ensure!(self.problems_per_call > 0, "`problems_per_call` must be at least 1");
        ensure!(self.ceiling > 0.0 && self.ceiling <= 1e6, "`ceiling` must be a positive number of seconds");
        ensure!(
            self.withheld.is_none() || self.withheld_problems.is_empty(),
            "give `withheld` or `withheld_problems`, not both"
        );
        self.form().map(drop)
    }

    pub(super) fn form(&self) -> Result<&Arc<Form>> {
        if let Some(form) = self.compiled.get() {
            return Ok(form);
        }
        let specification = self.specification.clone().map_or_else(|| Specification::bundled(&self.form), Ok)?;
        let form = Form::new(specification, Some(self.ceiling))?;
        Ok(self.compiled.get_or_init(|| Arc::new(form)))
    }
}

/// A bundled form by its name, or the one in a `.toml` file.
pub fn read_specification(form: &str) -> Result<Specification> {
    if !form.ends_with(".toml") {
        return Specification::bundled(form);
    }
    let specification: Specification = crate::toml_file::read(Path::new(form))?;
    Form::new(specification.clone(), None).with_context(|| format!("in {form}"))?;
    Ok(specification)
}

#[derive(clap::Args)]
#[group(id = "fabrication")]
pub struct Flags {
    /// A language for a plain function, spring-boot, or a .toml file of your own [default: python]
    #[arg(long, value_name = "FORM")]
    form: Option<String>,
    /// How the methods are arranged [default: both]
    #[arg(long, value_name = "LAYOUTS", value_delimiter = ',')]
    layouts: Vec<Layout>,
    /// Whether the prompt allows "I cannot solve this" [default: both]
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    permissions: Vec<Permission>,
    /// Problems in each class of the batch layout [default: 100]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Statements to withhold as probes [default: 8, or a tenth of the problems if that is less]
    #[arg(long, value_name = "N")]
    withheld: Option<usize>,
    /// CPU seconds for each problem [default: 60]
    #[arg(long, value_name = "SECS")]
    ceiling: Option<f64>,
}

impl Flags {
    pub fn apply(&self, settings: &mut FabricationSettings) {
        if let Some(form) = &self.form {
            (settings.form, settings.specification) = (form.clone(), None);
        }
        if !self.layouts.is_empty() {
            settings.layouts.clone_from(&self.layouts);
        }
        if !self.permissions.is_empty() {
            settings.permissions.clone_from(&self.permissions);
        }
        if self.withheld.is_some() {
            (settings.withheld, settings.withheld_problems) = (self.withheld, Vec::new());
        }
        settings.batch_size = self.batch_size.unwrap_or(settings.batch_size);
        settings.ceiling = self.ceiling.unwrap_or(settings.ceiling);
    }
}
