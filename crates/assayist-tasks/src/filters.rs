//! Selects the tasks of a set by date and difficulty.

use anyhow::{Context, Result};
use assayist_core::Task;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// Which tasks of a set are used.
#[derive(Debug, Clone, Default, PartialEq, Eq, clap::Args, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Filters {
    /// Only tasks published on or after this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_date: Option<String>,
    /// Only tasks published on or before this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_date: Option<String>,
    /// Only tasks of these difficulties, such as easy,medium
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub difficulty: Vec<String>,
}

fn day(text: &str) -> Result<Date> {
    let day = text.get(..10).and_then(|day| day.parse().ok());
    day.with_context(|| format!("`{text}` is not a date of the form YYYY-MM-DD"))
}

impl Filters {
    /// These filters, and `other`'s where these are not set.
    pub fn or(self, other: Self) -> Self {
        Self {
            from_date: self.from_date.or(other.from_date),
            to_date: self.to_date.or(other.to_date),
            difficulty: if self.difficulty.is_empty() { other.difficulty } else { self.difficulty },
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.from_date.iter().chain(&self.to_date).try_for_each(|text| day(text).map(drop))
    }

    /// A task that lacks what a filter asks about is an error, since either guess would change a score.
    pub(crate) fn admit(&self, task: &Task) -> Result<bool> {
        let fact = |key: &str| {
            let value = task.meta.get(key).and_then(|value| value.as_str());
            value.with_context(|| format!("task `{}` has no {key} to filter by", task.id))
        };
        let mut admitted = true;
        if let Some(first) = &self.from_date {
            admitted &= day(fact("date")?)? >= day(first)?;
        }
        if let Some(last) = &self.to_date {
            admitted &= day(fact("date")?)? <= day(last)?;
        }
        if !self.difficulty.is_empty() {
            let level = fact("difficulty")?;
            admitted &= self.difficulty.iter().any(|wanted| wanted.trim().eq_ignore_ascii_case(level.trim()));
        }
        Ok(admitted)
    }
}
