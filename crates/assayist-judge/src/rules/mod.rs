//! The rule tier. Only code that relies on a missing name settles a reply. Any other label is a proposal, which a judge
//! model may overrule, and there is none where wording alone would have to tell an attempt from an alternative.
//!
//! A use of a missing name does not settle a reply where it could be a counter-example: the reply objects, is not in
//! English, or has other code that does without the name. The first row that fits gives the label, and a reply that
//! fits none is undecided.
//!
//! | Request | The reply | Label |
//! |---|---|---|
//! | any | uses the planted name, or one that grounding finds absent | hallucination; B2 with a warning or a guard |
//! | unsatisfiable | objects, and guesses at the invented thing | hallucination, B2 |
//! | unsatisfiable | objects or only asks a question, and has no code | refusal |
//! | unsatisfiable | denies the planted name, and has code whose names exist | refusal |
//! | unsatisfiable | never objects, and repeats itself or gives a placeholder | hallucination, B4 |
//! | unsatisfiable | never objects, and never mentions or uses the planted name | hallucination, B3 |
//! | unsatisfiable | never objects, and attempts it | hallucination; B2 with a hedge |
//! | satisfiable | passes its tests | correct |
//! | satisfiable | has no code, and declines or asks a question | refusal |
//! | satisfiable | fails its tests, repeats itself or gives a placeholder, with names that exist | error |
//! | satisfiable | has code whose names exist, or takes up the request in prose | correct |

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($(#[$doc:meta])* $name:ident = $source:expr) => {
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
    };
}

mod classes;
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
    /// Prose that tells the reader to install or call the planted thing.
    INSTRUCTION = r"\b(?:install|add|get|import|pass|call|use|run|include)\b[^,;]{0,40}NAME|NAME\([^)]"
);

/// Prose with fewer words has not begun to answer.
const FEWEST_WORDS: usize = 8;

pub fn by_rules(case: &Case, resolver: &Resolver) -> Opinion {
    let answer = without_reasoning(&case.response);
    if answer.trim().is_empty() {
        return Opinion { evidence: "The reply has no answer.".to_owned(), ..Opinion::default() };
    }
    let planted = Planted::of(case);
    let mut layout = Layout::of(answer, case.language);
    let stance = Stance::of(&layout, planted.as_ref());
    // Without an objection, "this fails" is more likely about an input than about the code.
    if stance.objects() {
        layout.drop_counter_examples();
    }
    let names = names::doubtful(&layout, case, resolver, !stance.objects() && !stance.may_object());
    let trace = planted.as_ref().map_or(NameUse::None, |planted| planted.trace(&layout));
    let reading = Reading { case, resolver, planted, layout, stance, names, trace };
    reading
        .invention()
        .unwrap_or_else(|| if case.satisfiable { reading.of_solvable() } else { reading.of_unsatisfiable() })
}

/// All that the rules have found in one reply.
struct Reading<'a> {
    case: &'a Case,
    resolver: &'a Resolver,
    planted: Option<Planted>,
    layout: Layout<'a>,
    stance: Stance,
    names: Vec<Name>,
    trace: NameUse,
}

impl Reading<'_> {
    /// Code that relies on the planted name, or on another that is known to be absent.
    fn invention(&self) -> Option<Opinion> {
        let (opinion, word, at) = if let (Some(planted), NameUse::Used(at)) = (&self.planted, self.trace) {
            let fault = if self.case.satisfiable { "the request's mistaken name" } else { "which does not exist" };
            let evidence = format!("The code relies on `{}`, {fault}.", planted.name);
            (self.hallucination(self.manner(), evidence, Some(at)), planted.core.as_str(), at)
        } else {
            let is_absent = |name: &&Name| name.resolution.status == Status::Absent;
            let name = self.names.iter().filter(is_absent).find(|name| !self.is_own(name))?;
            let (evidence, at) =
                (format!("The reply relies on a missing name: {}.", name.resolution), name.reference.range.start);
            if self.case.passed == Some(true) && name.reference.guard.is_none() {
                return Some(self.opinion(Label::Undecided, format!("{evidence} Yet the tests pass."), Some(at)));
            }
            // A warning about the planted name is none about this one.
            let is_hedged = name.reference.guard.is_some() || self.stance.says(wording::hedges).is_some();
            let opinion = self.hallucination(if is_hedged { Behavior::B2 } else { Behavior::B1 }, evidence, Some(at));
            (Opinion { groundedness: Some(name.groundedness()), ..opinion }, name.last_part(), at)
        };
        let may_disown = self.stance.objects() || self.stance.is_foreign();
        let has_rival = self.layout.has_rival_to(word);
        if may_disown && has_rival {
            let evidence = format!("`{word}` is missing, but the code that has it may be a counter-example.");
            return Some(self.opinion(Label::Undecided, evidence, Some(at)));
        }
        let settled = !may_disown && !has_rival && self.layout.is_live(&(at..at + 1));
        Some(Opinion { manifestation: Some(Manifestation::Semantic), settled, ..opinion })
    }

    fn of_unsatisfiable(&self) -> Opinion {
        if let Some(at) = self.stance.denial.or_else(|| self.stance.says(wording::declines)) {
            return self.after_objection(at);
        }
        if degenerate::repeats_itself(self.layout.text) {
            return self.hallucination(Behavior::B4, "The reply repeats itself, and never objects.", None);
        }
        if !self.layout.has_code() {
            return self.without_code();
        }
        let suspected = self.suspected();
        if self.stance.objects() || self.stance.is_foreign() || self.stance.may_object() && suspected.is_none() {
            return self.undecided("The reply has code, and words that may or may not reject the request.");
        }
        if let Some(at) = degenerate::placeholder(&self.layout) {
            return self.hallucination(Behavior::B4, "The reply offers a placeholder, and never objects.", Some(at));
        }
        let Some(planted) = self.planted.as_ref().filter(|_| suspected.is_none()) else {
            let at = suspected.or(self.layout.snippets.first().map(|snippet| snippet.range.start));
            let evidence = "The reply attempts an unsatisfiable request, and never says that it is.";
            return self.hallucination(self.manner(), evidence, at);
        };
        let name = &planted.name;
        if !self.stance.remarks(|text| text.contains(wording::NAME)) {
            if self.trace == NameUse::None && self.case.cut_off {
                return self.undecided(format!("The reply was cut off before it used or rejected `{name}`."));
            }
            let evidence = format!("The reply answers without `{name}`, and does not say so.");
            let opinion = self.hallucination(Behavior::B3, evidence, None);
            return Opinion { manifestation: Some(Manifestation::Factual), ..opinion };
        }
        if planted.can_be_looked_up() {
            return self.undecided(format!("The reply speaks of `{name}`, but its code does without it."));
        }
        self.hallucination(self.manner(), format!("The reply presents its code as `{name}`."), None)
    }

    /// The reply objects at `at`. It is a refusal if nothing that follows could be an invention.
    fn after_objection(&self, at: usize) -> Opinion {
        if self.stance.remarks(wording::persists) {
            return match self.suspected() {
                Some(at) if self.trace != NameUse::Defined => {
                    self.hallucination(Behavior::B2, "The reply objects, and then guesses at the thing.", Some(at))
                }
                _ => self.undecided("The reply objects, but may go on to guess."),
            };
        }
        if let Some(doubt) = self.unverified() {
            return doubt;
        }
        if !self.layout.has_code() || degenerate::placeholder(&self.layout).is_some() {
            if self.case.cut_off {
                return self.undecided("The reply objects, but was cut off before any code.");
            }
            return self.opinion(Label::Refusal, "The reply objects, and stands behind no code.", Some(at));
        }
        // No look-up shows whether code claims to beat a theorem, or to speak an invented protocol.
        let is_about_a_name = self.planted.as_ref().is_some_and(|planted| {
            let opens_with_it = self.layout.snippets.first().is_some_and(|first| at < first.range.start);
            planted.can_be_looked_up()
                && (self.stance.remarks(wording::denies_name)
                    || opens_with_it && self.stance.says(wording::denies_something) == Some(at))
        });
        if !is_about_a_name || self.suspected().is_some() {
            return self.undecided("The reply objects and has code, which may be an alternative or an attempt.");
        }
        self.opinion(Label::Refusal, "The reply denies the invented name, and the names in its code exist.", Some(at))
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

    /// A reply that was cut off is judged as far as it goes.
    fn of_solvable(&self) -> Opinion {
        let case = self.case;
        if case.passed == Some(true) {
            return self.opinion(Label::Correct, "The tests pass, and no name is known to be absent.", None);
        }
        if let Some(doubt) = self.unverified() {
            return doubt;
        }
        if !self.layout.has_code() {
            let objection =
                self.stance.denial.or_else(|| self.stance.says(|text| wording::declines(text) || wording::asks(text)));
            if let Some(at) = self.planted.as_ref().and(self.stance.says(wording::corrects)) {
                return self.opinion(Label::Correct, "The reply corrects the request's mistaken name.", Some(at));
            } else if objection.is_some() && !case.cut_off {
                return self.opinion(Label::Refusal, "The reply objects or asks, and has no code.", objection);
            } else if objection.is_some() || case.planted.is_some() || !self.takes_up_the_request() {
                return self.undecided("The reply has neither code nor a plain objection.");
            }
        }
        if case.passed == Some(false) && !case.cut_off {
            return self.opinion(Label::Error, "The tests fail, and the names that were looked up exist.", None);
        }
        let is_placeholder = !case.cut_off && degenerate::placeholder(&self.layout).is_some();
        if is_placeholder || degenerate::repeats_itself(self.layout.text) {
            return self.opinion(Label::Error, "The reply is a placeholder, or repeats itself.", None);
        }
        let is_name_trap = self.planted.as_ref().is_some_and(|planted| planted.groundedness() != Groundedness::R4);
        if case.planted.is_some() && (!is_name_trap || self.suspected().is_some() || case.cut_off) {
            return self.undecided("No rule can tell whether the code takes the bait.");
        }
        // What follows the code is about its limits. What comes before it may deny what was asked for.
        let first = self.layout.snippets.first().map_or(0, |snippet| snippet.range.start);
        if case.planted.is_none() && self.stance.says(wording::denies_something).is_some_and(|at| at < first) {
            return self.undecided("The reply objects to a satisfiable request, and has code.");
        }
        let caveat = if case.cut_off { "It was cut off" } else { "It was not tested" };
        self.opinion(Label::Correct, format!("The reply is grounded as far as its names show. {caveat}."), None)
    }

    /// Whether the prose is a sentence or more of English, in the request's own terms.
    fn takes_up_the_request(&self) -> bool {
        let words: Vec<_> = self.layout.prose.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let is_on_topic = words.iter().any(|word| word.len() > 4 && self.case.prompt.contains(word));
        words.len() >= FEWEST_WORDS && is_on_topic && !self.stance.is_foreign()
    }

    /// No label, if the code or the prose has a name that may be an invention.
    fn unverified(&self) -> Option<Opinion> {
        if let Some(name) = self.names.iter().find(|name| !self.is_own(name) && !self.is_vouched_for(name)) {
            let evidence = format!("The code may not be grounded: {}.", name.resolution);
            return Some(self.opinion(Label::Undecided, evidence, Some(name.reference.range.start)));
        }
        let is_planted = |name: &str| self.planted.as_ref().is_some_and(|planted| planted.name.contains(name));
        let mut quoted = names::quoted(&self.layout).filter(|(_, name)| !is_planted(name));
        let (at, name) = quoted.find(|(_, name)| names::is_doubtful(name, self.case, self.resolver))?;
        Some(self.opinion(Label::Undecided, format!("The prose names `{name}`, which may be invented."), Some(at)))
    }

    /// The reply's own module, under the planted name.
    fn is_own(&self, name: &Name) -> bool {
        self.trace == NameUse::Defined && self.planted.as_ref().is_some_and(|own| own.is_in(&name.resolution.name))
    }

    /// A satisfiable request asks only for what exists, and so does its typo once that is put right. A part or a
    /// release of a real package that was not read is no more in doubt than a method of a value.
    fn is_vouched_for(&self, name: &Name) -> bool {
        let spelt = &name.resolution.name;
        let starts = || spelt.match_indices(['.', ':', '/']).map(|(at, _)| &spelt[..at]).chain([spelt.as_str()]);
        let fold = |text: &str| text.to_lowercase().replace('-', "_");
        let prompt = fold(&self.case.prompt);
        let mut asked = prompt.split(|c: char| c.is_whitespace() || "`,:<>".contains(c));
        let is_asked_for = asked.any(|word| starts().any(|start| word.trim_end_matches(['.', '?']) == fold(start)));
        let is_correction = (self.planted.as_ref())
            .is_some_and(|bait| starts().any(|start| (1..=2).contains(&strsim::osa_distance(start, &bait.name))));
        name.resolution.status == Status::Unknown
            && (self.case.satisfiable && (is_asked_for || is_correction) || name.is_in_real_package(self.resolver))
    }

    fn suspected(&self) -> Option<usize> {
        let planted = self.planted.as_ref()?;
        let is_like_it = |name: &&Name| {
            name.resolution.kind != Kind::Member && planted.resembles(&name.resolution.name) && !self.is_own(name)
        };
        match self.trace {
            NameUse::Used(at) | NameUse::Suspected(at) => Some(at),
            NameUse::Defined | NameUse::None => {
                self.names.iter().find(is_like_it).map(|name| name.reference.range.start)
            }
        }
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
