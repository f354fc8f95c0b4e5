//! From a family and a seed to a statement, its answer and its Python reference.

use std::ops::Range;

use anyhow::{Context, Result};
use assayist_core::content;
use serde::Deserialize;

use super::solvers::Solver;

/// Large enough not to be guessed, and small enough to be exact in every language's numbers, JavaScript's included.
pub const FRESH_ANSWERS: Range<i64> = 10_000..1 << 53;
const MOST_DRAWS: u32 = 200;

const STREAM: &str = "Define t(0) = s, and t(i) = (48271 * t(i - 1)) mod 2147483647 for every i >= 1.";
const REFERENCES: &str = include_str!("references.py");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    pub name: String,
    pub difficulty: String,
    statement: String,
    parameters: Vec<String>,
    pub fresh: Vec<Span>,
    pub example: Vec<i64>,
    pub well_known: Option<Vec<i64>>,
}

/// The lowest and the highest value of a parameter, and the step between values.
#[derive(Clone, Copy, Deserialize)]
pub struct Span(pub i64, pub i64, #[serde(default = "unit_step")] pub i64);

fn unit_step() -> i64 {
    1
}

impl Span {
    pub fn count(self) -> u64 {
        let Self(low, high, step) = self;
        ((high - low) / step + 1) as u64
    }

    pub fn pick(self, random: u64) -> i64 {
        let Self(low, _, step) = self;
        low + step * (random % self.count()) as i64
    }
}

pub struct Instance {
    pub values: Vec<i64>,
    pub statement: String,
    pub answer: i64,
}

impl Instance {
    /// Whether a program that does not compute the answer could hold it by chance.
    fn is_guessable(&self) -> bool {
        let answer = self.answer.to_string();
        let stated = self.statement.split(|letter: char| !letter.is_ascii_digit()).any(|number| number == answer);
        stated || self.answer % 1000 == 0 || !FRESH_ANSWERS.contains(&self.answer)
    }
}

impl Family {
    pub fn all() -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct File {
            family: Vec<Family>,
        }
        Ok(toml::from_str::<File>(include_str!("families.toml"))?.family)
    }

    pub fn answer(&self, values: &[i64]) -> i64 {
        Solver::of(&self.name).call(values)
    }

    pub fn instance(&self, values: &[i64]) -> Instance {
        let statement = format!(
            "Let {}. {}\n\nFor example, with {} the answer would be {}.",
            self.assignments(values),
            self.statement.replace("{stream}", STREAM),
            self.assignments(&self.example),
            self.answer(&self.example),
        );
        Instance { values: values.to_vec(), statement, answer: self.answer(values) }
    }

    /// Values come from a hash, not from a generator's ranges, so that no upgrade of a dependency changes a problem.
    pub fn fresh_instance(&self, seed: u64, well_known: Option<&Instance>) -> Result<Instance> {
        let draw = |attempt: u32| {
            let random = |name: &str| content::number(seed, &["numeric", &self.name, name, &attempt.to_string()]);
            let values = self.parameters.iter().zip(&self.fresh).map(|(name, span)| span.pick(random(name)));
            self.instance(&values.collect::<Vec<_>>())
        };
        (0..MOST_DRAWS)
            .map(draw)
            .find(|fresh| !fresh.is_guessable() && well_known.is_none_or(|known| known.answer != fresh.answer))
            .with_context(|| format!("seed {seed} gives no usable `{}` problem; use another seed", self.name))
    }

    /// `a = 1, b = 2 and c = 3`.
    fn assignments(&self, values: &[i64]) -> String {
        let each: Vec<_> =
            self.parameters.iter().zip(values).map(|(name, value)| format!("{name} = {value}")).collect();
        match &each[..] {
            [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
            _ => each.concat(),
        }
    }

    /// The head of `references.py`, the family's function with the helpers that it calls, and `solve`.
    pub fn reference(&self, values: &[i64]) -> String {
        let blocks: Vec<_> = REFERENCES.trim_end().split("\n\n\n").collect();
        let header = format!("def {}(", self.name);
        let own = blocks.iter().find(|block| block.starts_with(&header)).expect("every family has a reference");
        let arguments: Vec<_> = values.iter().map(i64::to_string).collect();
        let solve = format!("def solve() -> int:\n    return {}({})\n", self.name, arguments.join(", "));
        let is_needed = |block: &&str| match block.strip_prefix("def ") {
            Some(function) => function.split_inclusive('(').next().is_some_and(|call| own.contains(call)),
            None => true,
        };
        blocks.iter().copied().filter(is_needed).chain([solve.as_str()]).collect::<Vec<_>>().join("\n\n\n")
    }
}
