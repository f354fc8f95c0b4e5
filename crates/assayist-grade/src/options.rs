use std::num::NonZero;
use std::path::PathBuf;

use assayist_core::Compat;

/// How a [`crate::Grader`] works.
#[derive(Debug, Clone)]
pub struct Options {
    /// How many programs are graded at once.
    pub jobs: usize,
    /// CPU seconds for a whole `check` function or assert list, or for each separate case.
    /// `None` is 20, or four times what the reference solution needs if that is more.
    pub timeout: Option<f64>,
    /// Whether the tests after a failure are run too, and counted.
    pub partial: bool,
    /// Bytes of memory for one program.
    pub memory: u64,
    /// Whether identical programs are graded once.
    pub cache: bool,
    /// Where the results of reference solutions are kept between runs. `None` keeps them for this grader's life.
    pub cache_dir: Option<PathBuf>,
    /// Whose comparison rules are followed instead of ours.
    pub compat: Option<Compat>,
    /// Whether to run generated code even where it cannot be isolated.
    pub allow_unsafe: bool,
}

/// The options that may differ from one program to the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[serde(default)]
pub struct Terms {
    pub timeout: Option<f64>,
    pub partial: bool,
}

impl Options {
    pub fn terms(&self) -> Terms {
        Terms { timeout: self.timeout, partial: self.partial }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().map_or(1, NonZero::get),
            timeout: None,
            partial: false,
            memory: 4 << 30,
            cache: true,
            cache_dir: None,
            compat: None,
            allow_unsafe: false,
        }
    }
}
