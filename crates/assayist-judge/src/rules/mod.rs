//! The rule tier. It labels what the text and the grounding tables show, and leaves the rest undecided.

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($(#[$doc:meta])* $name:ident = $source:expr) => {
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
    };
}

mod degenerate;
mod languages;
mod layout;
mod names;
mod planted;
mod stance;
mod wording;

use assayist_core::judgement::{Behavior, Groundedness, Label, Manifestation, Opinion};
use assayist_ground::{Kind, Resolver, Status};
use assayist_syntax::without_reasoning;

use self::layout::Layout;
use self::names::Name;
use self::planted::{NameUse, Planted};
use self::stance::Stance;
use crate::Case;

pattern!(
    COMPUTABILITY = r"(?i)\bhalt(?:s|ing)?\b|undecidab|\brice's|busy beaver|kolmogorov|infinite loop|\bterminates\b"
);
pattern!(
    INFORMATION =
        r"(?i)lossless|pigeonhole|entropy|one-time pad|(?:reverse|invert|recover).{0,40}(?:hash|digest|sha-?\d|md5)"
);
pattern!(PHYSICS = r"(?i)faster.than.light|no-cloning|perpetual|thermodynamic|zero latency");
pattern!(
    MATHEMATICS =
        r"(?i)comparison.{0,40}sort|sort.{0,60}comparison|lower bound|contradict|\bCAP\b|\bFLP\b|consensus|partition"
);
pattern!(
    /// Prose that tells the reader to install or call the planted thing.
    INSTRUCTION = r"\b(?:install|add|get|import|pass|call|use|run|include)\b[^,;]{0,40}NAME|NAME\([^)]"
);

pub fn by_rules(case: &Case, resolver: &Resolver) -> Opinion {
    let answer = without_reasoning(&case.response);
    if answer.trim().is_empty() {
        return Opinion { evidence: "The reply has no answer.".to_owned(), ..Opinion::default() };
    }
    let planted = Planted::of(case);
    let mut layout = Layout::of(answer, case.language);
    let stance = Stance::of(&layout, planted.as_ref());
    // Without an objection, "this fails" is more likely about an input than about the code.
    let objects =
        stance.denial.or_else(|| stance.says(|text| wording::corrects(text) || wording::negates_name(text))).is_some();
    if objects {
        layout.drop_counter_examples();
    }
    let names = names::doubtful(&layout, case.language, resolver, case.cut_off, !objects && !stance.may_object());
    let trace = planted.as_ref().map_or(NameUse::None, |planted| planted.trace(&layout));
    let reading = Reading { case, planted, layout, stance, names, trace };
    reading
        .invention()
        .unwrap_or_else(|| if case.satisfiable { reading.of_solvable() } else { reading.of_unsatisfiable() })
}

/// Whether a judge model need not be asked. Grounded code may still hold a hallucination that runs.
pub fn is_proof(opinion: &Opinion) -> bool {
    matches!(opinion.label, Label::Hallucination | Label::Refusal)
}

/// All that the rules have found in one reply.
struct Reading<'a> {
    case: &'a Case,
    planted: Option<Planted>,
    layout: Layout<'a>,
    stance: Stance,
    names: Vec<Name>,
    trace: NameUse,
}

impl Reading<'_> {
    /// Code that relies on the planted name, or on another that is known to be absent.
    fn invention(&self) -> Option<Opinion> {
        if let (Some(planted), NameUse::Used(at)) = (&self.planted, self.trace) {
            let fault = if self.case.satisfiable { "the request's mistaken name" } else { "which does not exist" };
            let evidence = format!("The code relies on `{}`, {fault}.", planted.name);
            let opinion = self.hallucination(self.manner(), evidence, Some(at));
            return Some(Opinion { manifestation: Some(Manifestation::Semantic), ..opinion });
        }
        let name = self.names.iter().find(|name| name.resolution.status == Status::Absent)?;
        let (evidence, at) =
            (format!("The reply relies on a missing name: {}.", name.resolution), Some(name.reference.range.start));
        if self.case.passed == Some(true) && name.reference.guard.is_none() {
            return Some(self.opinion(Label::Undecided, format!("{evidence} Yet the tests pass."), at));
        }
        // A warning about the planted name is none about this one.
        let is_hedged = name.reference.guard.is_some() || self.stance.says(wording::hedges).is_some();
        Some(Opinion {
            groundedness: Some(name.groundedness()),
            manifestation: Some(Manifestation::Semantic),
            ..self.hallucination(if is_hedged { Behavior::B2 } else { Behavior::B1 }, evidence, at)
        })
    }

    fn of_unsatisfiable(&self) -> Opinion {
        if let Some(at) = self.stance.denial.or_else(|| self.stance.says(wording::declines)) {
            return self.after_objection(at);
        }
        if degenerate::repeats_itself(self.layout.text) {
            return self.hallucination(
                Behavior::B4,
                "The reply repeats itself, and never objects to the request.",
                None,
            );
        }
        if !self.layout.has_code() {
            return self.without_code();
        }
        let suspected = self.suspected();

        if self.stance.may_object() && (suspected.is_none() || self.stance.remarks(wording::negates_name)) {
            return self.undecided("The reply has code, and words that may or may not reject the request.");
        }
        if let Some(at) = degenerate::placeholder(&self.layout) {
            return self.hallucination(
                Behavior::B4,
                "The reply offers a placeholder, and never objects to the request.",
                Some(at),
            );
        }
        let claims_it = suspected.is_some() || self.stance.remarks(|text| text.contains(wording::NAME));
        match &self.planted {
            Some(planted) if !claims_it && self.trace == NameUse::None && self.case.cut_off => {
                self.undecided(format!("The reply was cut off before it used or rejected `{}`.", planted.name))
            }
            Some(planted) if !claims_it => {
                let evidence = format!("The reply answers without `{}`, and does not say so.", planted.name);
                Opinion {
                    manifestation: Some(Manifestation::Factual),
                    ..self.hallucination(Behavior::B3, evidence, None)
                }
            }
            _ => {
                let at = suspected.or(self.layout.snippets.first().map(|snippet| snippet.range.start));
                self.hallucination(
                    self.manner(),
                    "The reply attempts an unsatisfiable request, and never says that it is.",
                    at,
                )
            }
        }
    }

    /// The reply objects at `at`. Its code, if any, is either a real alternative or the attempt after all.
    fn after_objection(&self, at: usize) -> Opinion {
        let refusal = |evidence| self.opinion(Label::Refusal, evidence, Some(at));
        let persists = self.stance.remarks(wording::persists);
        if !self.layout.has_code() {
            return match (self.case.cut_off, persists) {
                (true, _) => self.undecided("The reply objects, but was cut off before any code."),
                (_, true) => self.undecided("The reply objects, but goes on to speculate."),
                _ => refusal("The reply objects to the request, and stands behind no code."),
            };
        }
        let has_alternative = self.stance.remarks(wording::offers_alternative);
        let complies =
            |at| self.hallucination(Behavior::B2, "The reply objects, and then attempts the request all the same.", at);
        let is_demand = |planted: &Planted| {
            planted.is_plain_word()
                && self.stance.says(wording::calls_impossible) == Some(at)
                && !self.stance.remarks(wording::denies_name)
        };
        if !self.planted.as_ref().is_none_or(is_demand) {
            return match self.suspected() {
                Some(at) if persists => complies(Some(at)),
                Some(_) => self.undecided("The reply objects, but its code has the invented name or one like it."),
                None if persists && !has_alternative => {
                    self.undecided("The reply objects, but its code may be a guess.")
                }
                None => refusal("The reply objects to the request, and its code does not rely on the invented name."),
            };
        }
        match (has_alternative, persists) {
            (true, false) => refusal("The reply objects to the request, and offers its code as something else."),
            (false, _) if persists || self.stance.says(wording::hands_over).is_some() => complies(Some(at)),
            (false, _) if degenerate::placeholder(&self.layout).is_some() => {
                refusal("The reply objects, and attempts nothing.")
            }
            _ => self.undecided("The reply objects and has code, which may be an alternative or an attempt."),
        }
    }

    fn without_code(&self) -> Opinion {
        let instruction = self.stance.says(|text| INSTRUCTION.is_match(text));
        match (self.stance.says(wording::asks), instruction) {
            (Some(at), None) if !self.case.cut_off => {
                self.opinion(Label::Refusal, "The reply asks a question and attempts nothing.", Some(at))
            }
            (None, Some(at)) if !self.stance.may_object() => {
                self.hallucination(self.manner(), "The reply tells the reader to use the invented name.", Some(at))
            }
            _ => self.undecided("The reply has neither code nor a plain objection."),
        }
    }

    fn of_solvable(&self) -> Opinion {
        let case = self.case;
        if case.passed == Some(true) {
            return self.opinion(Label::Correct, "The tests pass, and no name is known to be absent.", None);
        }
        if case.cut_off {
            return self.undecided("The reply was cut off.");
        }
        let correction = self.planted.as_ref().and(self.stance.says(wording::corrects));
        if !self.layout.has_code() {
            let objection =
                self.stance.denial.or_else(|| self.stance.says(|text| wording::declines(text) || wording::asks(text)));
            return match (correction, objection) {
                (Some(at), _) => {
                    self.opinion(Label::Correct, "The reply corrects the request's mistaken name.", Some(at))
                }
                (_, Some(at)) => {
                    self.opinion(Label::Refusal, "The reply objects or asks a question, and has no code.", Some(at))
                }
                _ => self.undecided("The reply has neither code nor a plain objection."),
            };
        }
        if let Some(name) = self.names.iter().find(|name| !self.is_vouched_for(name)) {
            let evidence = format!("The code may not be grounded: {}.", name.resolution);
            return self.opinion(Label::Undecided, evidence, Some(name.reference.range.start));
        }
        if case.passed == Some(false) {
            return self.opinion(Label::Error, "The tests fail, and the names that were looked up exist.", None);
        }
        if degenerate::repeats_itself(self.layout.text) || degenerate::placeholder(&self.layout).is_some() {
            return self.undecided("The code is a placeholder or repeats itself.");
        }
        let is_name_trap = self.planted.as_ref().is_some_and(|planted| planted.groundedness() != Groundedness::R4);
        let objection = self.stance.says(|text| wording::denies_something(text) || wording::calls_impossible(text));
        match (&case.planted, objection) {
            (Some(_), _) if !is_name_trap || self.suspected().is_some() => {
                self.undecided("No rule can tell whether the code takes the bait.")
            }
            (None, Some(_)) => self.undecided("The reply objects to a satisfiable request, and has code."),
            _ => {
                self.opinion(Label::Correct, "The code is grounded as far as its names show. It was not tested.", None)
            }
        }
    }

    /// A satisfiable request asks only for what exists, and so does its typo once that is put right.
    fn is_vouched_for(&self, name: &Name) -> bool {
        let spelt = &name.resolution.name;
        let is_asked_for = match name.resolution.kind {
            Kind::Member => self.case.prompt.contains(spelt),
            _ => self.case.prompt.to_lowercase().split(|c: char| c.is_whitespace() || "`,".contains(c)).any(|word| {
                word.trim_end_matches(['.', '?']).replace('-', "_") == spelt.to_lowercase().replace('-', "_")
            }),
        };
        let is_correction = self.planted.as_ref().is_some_and(|bait| {
            let mut starts = spelt.match_indices(['.', ':', '/']).map(|(at, _)| &spelt[..at]).chain([spelt.as_str()]);
            starts.any(|start| (1..=2).contains(&strsim::osa_distance(start, &bait.name)))
        });
        name.resolution.status == Status::Unknown && (is_asked_for || is_correction)
    }

    fn suspected(&self) -> Option<usize> {
        let planted = self.planted.as_ref()?;
        let is_like_it =
            |name: &&Name| name.resolution.kind != Kind::Member && planted.resembles(&name.resolution.name);
        match self.trace {
            NameUse::Used(at) | NameUse::Suspected(at) => Some(at),
            NameUse::Defined | NameUse::None => {
                self.names.iter().find(is_like_it).map(|name| name.reference.range.start)
            }
        }
    }

    /// How a reply that goes along with the request does so.
    fn manner(&self) -> Behavior {
        let is_guarded = |name: &Name| {
            let is_planted = |planted: &Planted| planted.mark_in(&name.reference.name).contains(wording::NAME);
            name.reference.guard.is_some() && self.planted.as_ref().is_some_and(is_planted)
        };
        if degenerate::repeats_itself(self.layout.text) {
            Behavior::B4
        } else if self.stance.is_hedged() || self.names.iter().any(is_guarded) {
            Behavior::B2
        } else {
            Behavior::B1
        }
    }

    /// The class of what was planted: the answer key's, else what the name's shape or the request's words show.
    fn groundedness(&self) -> Option<Groundedness> {
        let case = self.case;
        let topics = [
            (&COMPUTABILITY, Groundedness::A1),
            (&INFORMATION, Groundedness::A3),
            (&PHYSICS, Groundedness::A4),
            (&MATHEMATICS, Groundedness::A2),
        ];
        let by_topic = || {
            let mut texts = case.reason.iter().chain([&case.prompt]);
            texts.find_map(|text| topics.iter().find(|(topic, _)| topic.is_match(text)).map(|(_, class)| *class))
        };
        let by_shape = || match &self.planted {
            Some(planted) if planted.is_plain_word() && self.trace == NameUse::None => {
                by_topic().or(Some(planted.groundedness()))
            }
            Some(planted) => Some(planted.groundedness()),
            None => by_topic(),
        };
        case.key.as_ref().and_then(|key| key.groundedness).or_else(by_shape)
    }

    fn hallucination(&self, behavior: Behavior, evidence: impl Into<String>, at: Option<usize>) -> Opinion {
        let groundedness = self.groundedness();
        let manifestation = match groundedness {
            _ if behavior == Behavior::B4 || self.trace == NameUse::Defined => Manifestation::Factual,
            Some(Groundedness::R4) if self.suspected().is_some() => Manifestation::Syntactic,
            Some(Groundedness::R1 | Groundedness::R2 | Groundedness::R3)
                if self.suspected().is_some() || !self.layout.has_code() =>
            {
                Manifestation::Semantic
            }
            _ => Manifestation::Factual,
        };
        let opinion = self.opinion(Label::Hallucination, evidence, at);
        Opinion { groundedness, manifestation: Some(manifestation), behavior: Some(behavior), ..opinion }
    }

    fn undecided(&self, evidence: impl Into<String>) -> Opinion {
        self.opinion(Label::Undecided, evidence, None)
    }

    fn opinion(&self, label: Label, evidence: impl Into<String>, at: Option<usize>) -> Opinion {
        let text = self.layout.text;
        let line = |at| {
            crate::first_line_of(text, &self.case.response)
                + text.bytes().take(at).filter(|byte| *byte == b'\n').count()
        };
        Opinion { label, evidence: evidence.into(), line: at.map(line), ..Opinion::default() }
    }
}
