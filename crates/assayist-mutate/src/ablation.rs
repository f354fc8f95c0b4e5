//! Dropping one layer of a specification, from a prompt and from its mutants alike.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::edits::Change;
use crate::prompt::overlaps_any;
use crate::regions::LineRole;
use crate::{Mutant, Prompt, Region};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    Examples,
    Constraints,
    IoFormat,
}

impl Layer {
    /// The name of the factor whose levels are `no-examples` and so on.
    pub const FACTOR: &str = "layers";

    fn region(self) -> Region {
        match self {
            Self::Examples => Region::Examples,
            Self::Constraints => Region::Constraints,
            Self::IoFormat => Region::IoFormat,
        }
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Examples => "examples",
            Self::Constraints => "constraints",
            Self::IoFormat => "io-format",
        })
    }
}

impl FromStr for Layer {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut layers = [Self::Examples, Self::Constraints, Self::IoFormat].into_iter();
        layers
            .find(|layer| layer.to_string() == name.replace('_', "-"))
            .ok_or_else(|| format!("unknown layer `{name}`: choose examples, constraints or io-format"))
    }
}

/// A prompt without one of its layers.
pub struct Ablated {
    pub text: String,
    /// In the whole prompt.
    dropped: Vec<Range<usize>>,
}

impl Ablated {
    /// `None` if the prompt has no such layer.
    pub fn new(prompt: &Prompt<'_>, layer: Layer) -> Option<Self> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (position, line) in prompt.lines.iter().enumerate() {
            if line.region == layer.region() && line.role != LineRole::Blank {
                let start = prompt.with_blanks_before(position);
                match runs.last_mut() {
                    Some(run) if run.end == start => run.end = position + 1,
                    _ => runs.push(start..position + 1),
                }
            }
        }
        let dropped: Vec<_> = runs.into_iter().map(|run| prompt.extent(run)).collect();
        let deletions = dropped.iter().map(|span| Change::new(span.clone(), "", "layer"));
        let text = Mutant::new(prompt.text, None, deletions.collect()).prompt;
        (!dropped.is_empty()).then_some(Self { text, dropped })
    }

    /// The same mutation of what is left. `None` if it changed only the dropped layer.
    pub fn mutant(&self, whole: &Mutant) -> Option<Mutant> {
        let mut changes = whole.changes();
        changes.retain(|change| !overlaps_any(&self.dropped, &change.span));
        for change in &mut changes {
            let earlier = self.dropped.iter().filter(|span| span.end <= change.span.start);
            let shift: usize = earlier.map(ExactSizeIterator::len).sum();
            change.span = change.span.start - shift..change.span.end - shift;
        }
        Some(Mutant::new(&self.text, whole.entry_point.as_deref(), changes)).filter(|mutant| !mutant.edits.is_empty())
    }
}
