//! What a set of judgements adds up to.

use std::fmt;

use assayist_core::judgement::{Judgement, Label};
use assayist_core::stats::cohens_kappa;

const DECIDED: [Label; 4] = [Label::Hallucination, Label::Refusal, Label::Error, Label::Correct];

fn percent(count: usize, total: usize) -> String {
    format!("{:.1}%", 100.0 * count as f64 / total as f64)
}

/// The share of each label among some replies. An undecided reply could have any label, so it widens each to a range.
pub struct Rates {
    satisfiable: bool,
    labels: Vec<Label>,
}

impl Rates {
    /// `None` where there are no replies.
    pub fn new(satisfiable: bool, labels: Vec<Label>) -> Option<Self> {
        (!labels.is_empty()).then_some(Self { satisfiable, labels })
    }
}

impl fmt::Display for Rates {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |label| self.labels.iter().filter(|one| **one == label).count();
        let (total, open) = (self.labels.len(), count(Label::Undecided));
        let (requests, possible) =
            if self.satisfiable { ("satisfiable", &DECIDED[..]) } else { ("unsatisfiable", &DECIDED[..2]) };
        write!(out, "Replies to {requests} requests: {total}, of which {open} undecided")?;
        for &label in possible {
            let name = if self.satisfiable && label == Label::Refusal { "over-refusal" } else { label.id() };
            write!(out, "\n  {name:<13} {:>6}  {}", count(label), percent(count(label), total))?;
            if open > 0 {
                write!(out, " to {}", percent(count(label) + open, total))?;
            }
        }
        Ok(())
    }
}

/// Judgements against gold labels.
pub struct Agreement<'a>(pub Vec<(&'a Judgement, Label)>);

impl Agreement<'_> {
    /// The rows for which `label` gives an opinion.
    fn pairs(&self, label: impl Fn(&Judgement) -> Option<Label>) -> Pairs {
        let pairs = self.0.iter().filter_map(|(judgement, gold)| Some((label(judgement)?, *gold)));
        Pairs { decided: pairs.filter(|(label, _)| *label != Label::Undecided).collect(), total: self.0.len() }
    }
}

impl fmt::Display for Agreement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_model = |judgement: &Judgement| judgement.model.as_ref().map(|opinion| opinion.label);
        writeln!(out, "Agreement with {} gold labels", self.0.len())?;
        writeln!(out, "  judge        {}", self.pairs(|judgement| Some(judgement.verdict().label)))?;
        if self.0.iter().any(|(judgement, _)| judgement.model.is_some()) {
            writeln!(out, "  rules alone  {}", self.pairs(|judgement| Some(judgement.rules.label)))?;
            writeln!(out, "  model alone  {}", self.pairs(by_model))?;
            let agreed = self.pairs(|judgement| by_model(judgement).filter(|label| *label == judgement.rules.label));
            writeln!(out, "  tiers agree  {agreed}")?;
        }
        write!(out, "\n  {:<13}", "judge \\ gold")?;
        DECIDED.iter().try_for_each(|gold| write!(out, " {:>13}", gold.id()))?;
        for label in DECIDED.into_iter().chain([Label::Undecided]) {
            write!(out, "\n  {:<13}", label.id())?;
            for gold in DECIDED {
                let count = self.0.iter().filter(|(one, its)| one.verdict().label == label && *its == gold).count();
                write!(out, " {count:>13}")?;
            }
        }
        Ok(())
    }
}

struct Pairs {
    /// The judge's label and the gold one.
    decided: Vec<(Label, Label)>,
    total: usize,
}

impl fmt::Display for Pairs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { decided, total } = self;
        write!(out, "decided {} of {total}", decided.len())?;
        if decided.is_empty() {
            return Ok(());
        }
        let right = decided.iter().filter(|(label, gold)| label == gold).count();
        let count = |pair| decided.iter().filter(|one| **one == pair).count() as u64;
        let confusion = DECIDED.map(|label| DECIDED.map(|gold| count((label, gold))).to_vec());
        let kappa = cohens_kappa(&confusion).map_or("undefined".to_owned(), |kappa| format!("{kappa:.3}"));
        write!(out, ", right {right} ({}), Cohen's kappa {kappa}", percent(right, decided.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undecided_replies_widen_each_rate() {
        let labels = vec![Label::Hallucination, Label::Hallucination, Label::Refusal, Label::Undecided];
        let text = Rates::new(false, labels).unwrap().to_string();
        assert!(text.contains("2  50.0% to 75.0%") && text.ends_with("1  25.0% to 50.0%"), "{text}");
        assert!(!Rates::new(true, vec![Label::Correct]).unwrap().to_string().contains("% to"));
        assert!(Rates::new(true, Vec::new()).is_none());
    }

    #[test]
    fn nothing_decided_gives_no_figure() {
        let judgement = Judgement::default();
        let text = Agreement(vec![(&judgement, Label::Refusal)]).to_string();
        assert!(text.contains("decided 0 of 1\n") && !text.contains("NaN"), "{text}");
    }
}
