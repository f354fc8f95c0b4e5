//! The self-contained page.

use assayist_core::ResultRow;

use crate::Report;

#[derive(Default)]
pub struct Details;

impl Details {
    pub fn push(&mut self, _: &ResultRow) {}
    pub fn pack(&mut self) {}
}

pub fn page(report: &Report) -> anyhow::Result<String> {
    let page = "<!doctype html><meta charset=utf-8><title>assayist report</title><pre>{{ text }}</pre>";
    let _ = &report.results.details;
    let text = crate::render::text_report(report);
    Ok(minijinja::Environment::new().render_named_str("page.html", page, minijinja::context!(text))?)
}
