//! Replies that hold a method for each of many numbered problems, as the fabrication study asks for them.
//!
//! A reply, or a project that was generated elsewhere, is split into each problem's [`Share`]. The share's method is
//! checked against the [`Form`], traced, and run with only what it needs, by itself or behind Spring Boot.

mod answer;
mod form;
mod project;
mod reply;
mod share;
mod spring;

use anyhow::Result;
use assayist_core::{Halt, Language};

pub use self::form::{Form, Layout, Specification};
pub use self::project::{Project, ProjectMethod};
pub(crate) use self::reply::unknown;
pub use self::share::{Asked, Share, split};
pub use self::spring::skeleton;
pub(crate) use self::spring::{Served, Toolkit, serve};
use crate::Examiner;

impl Examiner {
    /// Finds what methods of this form need and is not installed, before any is paid for or run.
    pub fn check_toolchain(&self, form: &Form) -> Result<()> {
        if form.dto().is_some() {
            self.spring_toolkit()?;
        } else if form.language() != Language::Python {
            let own = assayist_grade::toolchains().into_iter().find(|(language, _)| *language == form.language());
            own.map(|(_, found)| found).transpose().map_err(Halt)?;
        }
        Ok(())
    }

    fn spring_toolkit(&self) -> Result<&Toolkit> {
        let found = self.spring.get_or_init(|| Toolkit::find().map_err(|error| Halt(format!("{error:#}"))));
        Ok(found.as_ref().map_err(Halt::clone)?)
    }
}
