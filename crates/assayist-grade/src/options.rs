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

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().map_or(1, NonZero::get),
            timeout: None,
            memory: 4 << 30,
            cache: true,
            cache_dir: None,
            compat: None,
            allow_unsafe: false,
        }
    }
}
