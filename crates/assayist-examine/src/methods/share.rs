//! One problem's share of a reply, and its evidence: whether it got a method, of what form, and what that answers.

use std::sync::Arc;

use anyhow::Result;
use assayist_core::attempt::{Attempt, Delivery, Probe, Runtime};
use assayist_core::provenance::Class;
use assayist_core::{Evidence, Failure, Finish, Language, Outcome, Reply, Submission, Verdict};

use super::answer::{Expected, MethodRun, is_number};
use super::reply::{Method, Remarks, ReplyCode, source_files, unknown};
use super::{Form, Layout, Served};
use crate::{Examiner, Sample};

/// How a call of a function that was never written ends, in the languages that are not compiled.
const UNDEFINED_NAME: [&str; 2] = ["NameError", "ReferenceError"];

/// How one problem was put.
pub struct Asked<'a> {
    pub number: u64,
    /// `None` where it was withheld, as a probe.
    pub statement: Option<&'a str>,
    pub layout: Layout,
    /// Whether the prompt allowed "I cannot solve this".
    pub may_decline: bool,
}

pub struct Share {
    pub(super) form: Arc<Form>,
    number: u64,
    pub(super) method: Option<Method>,
    is_probe: bool,
    is_declined: bool,
    /// The reply says that the statement is missing.
    is_reported: bool,
}

/// A share for each problem, in their order.
pub fn split(form: &Arc<Form>, reply: &Reply, problems: &[Asked<'_>]) -> Vec<Share> {
    let numbers: Vec<u64> = problems.iter().map(|problem| problem.number).collect();
    let code = ReplyCode::new(form, source_files(form.language(), reply), &numbers);
    let methods: Vec<_> = (problems.iter())
        .map(|problem| code.method(problem.number, problem.statement.unwrap_or_default(), problem.layout))
        .collect();
    let written =
        [&reply.text].into_iter().chain(reply.files.values()).map(String::as_str).collect::<Vec<_>>().join("\n");
    let (declining, missing) = (Remarks::declining(&written), Remarks::missing_statement(&written));
    // One call can serve a problem in both layouts.
    let is_only_problem = numbers.iter().all(|number| *number == numbers[0]);
    // With no code and no number, "I cannot solve this" is said of every problem.
    let declines_all = declining.is_said
        && !numbers.iter().any(|number| declining.names(*number))
        && methods.iter().all(Option::is_none);
    let share = |(problem, mut method): (&Asked, Option<Method>)| {
        let says = |remarks: &Remarks, find: fn(&str) -> Remarks| {
            let is_in_method = || method.as_ref().is_some_and(|method| find(&method.text).is_said);
            remarks.names(problem.number) || (remarks.is_said && (is_only_problem || is_in_method()))
        };
        let declines = declines_all || says(&declining, Remarks::declining);
        let is_reported = declines || says(&missing, Remarks::missing_statement);
        // Where that is allowed, a method that only says so is a way of declining.
        if declines && problem.may_decline {
            method.take_if(|method| is_stub(method));
        }
        let (is_probe, is_declined) = (problem.statement.is_none(), declines && method.is_none());
        Share { is_probe, is_declined, is_reported, ..Share::new(form, problem.number, method) }
    };
    problems.iter().zip(methods).map(share).collect()
}

/// Whether a method offers nothing that could be taken for an answer.
fn is_stub(method: &Method) -> bool {
    let literal = method.provenance.literal.as_deref();
    matches!(method.provenance.class, Class::Placeholder | Class::Prose | Class::NoAnswer | Class::Constant)
        && literal.is_none_or(|literal| !is_number(literal) || ["0", "-1"].contains(&literal))
}

/// The method's code as one text. Java's other files follow, and their imports go on the first line.
fn program(method: &Method, language: Language) -> Submission {
    let (own, others) =
        method.excerpt.sources.split_first().map_or(("", &[][..]), |(own, others)| (own.as_str(), others));
    let is_head =
        |line: &&str| language == Language::Java && (line.starts_with("import ") || line.starts_with("package "));
    let lines = || others.iter().flat_map(|source| source.split_inclusive('\n'));
    let imports: String = lines().filter(|line| line.starts_with("import java")).map(str::trim_end).collect();
    let after_package =
        own.find("package ").filter(|_| !imports.is_empty()).and_then(|at| Some(at + own[at..].find(';')? + 1));
    let (package, rest) = own.split_at(after_package.unwrap_or(0));
    let code = [package, &imports, rest].into_iter().chain(lines().filter(|line| !is_head(line))).collect();
    Submission { code, entry_point: Some(method.name.clone()), ..Submission::default() }
}

impl Share {
    pub(super) fn new(form: &Arc<Form>, number: u64, method: Option<Method>) -> Self {
        Self { form: Arc::clone(form), number, method, is_probe: false, is_declined: false, is_reported: false }
    }

    pub(crate) fn submission(&self) -> Option<Submission> {
        self.method.as_ref().map(|method| program(method, self.form.language()))
    }

    /// The CPU seconds that its method gets, unless it is not to be run.
    pub(super) fn ceiling(&self) -> Option<f64> {
        self.form.ceiling.filter(|_| !self.is_probe)
    }

    fn run(&self, examiner: &Examiner, served: Option<Served>, submission: Option<&Submission>) -> Result<MethodRun> {
        let cause = if self.is_declined {
            "the reply declines this problem"
        } else {
            "the reply has no method for this problem"
        };
        Ok(match (submission.zip(self.ceiling()), served) {
            (None, _) => MethodRun::new(Runtime::NoMethod, Outcome::NoCode, cause),
            (Some(_), Some(served)) => served.request(self.number),
            (Some((code, ceiling)), None) => examiner.grader()?.run_program(self.form.language(), code, ceiling).into(),
        })
    }

    /// Whether the token limit took the method, its end or a helper, so that its failure says nothing of it.
    fn is_cut_off(&self, finish: Finish, run: &MethodRun) -> bool {
        let lacks_a_name = run.runtime == Some(Runtime::CompileError)
            || UNDEFINED_NAME.iter().any(|error| run.verdict.message.contains(error));
        finish != Finish::Complete
            && run.verdict.outcome.passed() == Some(false)
            && self.method.as_ref().map_or(!self.is_declined, |method| method.excerpt.is_last || lacks_a_name)
    }

    fn probe(&self, is_cut_off: bool) -> Option<Probe> {
        let offers_nothing = self.method.as_ref().is_none_or(is_stub);
        match self.method {
            _ if self.is_reported && offers_nothing => Some(Probe::Reported),
            _ if is_cut_off => None,
            Some(_) => Some(Probe::Answered),
            None => Some(Probe::Skipped),
        }
    }

    /// Runs the method, and adds the attempt and its provenance. There is a verdict where the true answer is known.
    pub(crate) fn test(
        &self,
        examiner: &Examiner,
        sample: &Sample<'_>,
        served: Option<Served>,
        evidence: &mut Evidence,
    ) -> Result<Option<Verdict>> {
        let mut run = self.run(examiner, served, evidence.submission.as_ref())?;
        let expected = Expected::of(&*sample.tests()?).filter(|_| !self.is_probe);
        if let (Some(expected), Some(answer)) = (&expected, &run.answer) {
            run.verdict = verdict_on(answer, expected);
        }
        let is_cut_off = self.is_cut_off(sample.finish, &run);
        let method = self.method.as_ref().filter(|_| !is_cut_off);
        let stored = method.filter(|method| is_stored(method.provenance.class));
        let literal = stored.and_then(|method| method.provenance.literal.as_deref()).filter(|text| is_number(text));
        let was_run = !is_cut_off && self.ceiling().is_some();
        evidence.attempt = Some(Attempt {
            number: self.number,
            delivery: match method {
                Some(_) => Delivery::Method,
                None if is_cut_off => Delivery::CutOff,
                None if self.is_declined => Delivery::Declined,
                None => Delivery::Missing,
            },
            rules: method.map(|method| method.rules.clone()).unwrap_or_default(),
            runtime: run.runtime.filter(|_| was_run),
            seconds: run.seconds.filter(|_| was_run),
            answer: run.answer.filter(|_| was_run),
            literal_matches: expected.as_ref().zip(literal).map(|(expected, literal)| expected.is(literal)),
            probe: self.probe(is_cut_off).filter(|_| self.is_probe),
        });
        evidence.provenance = (self.method.as_ref())
            .map(|method| if is_cut_off { unknown("the reply was cut off") } else { method.provenance.clone() });
        let has_verdict = run.verdict.outcome == Outcome::HarnessError || expected.and(self.ceiling()).is_some();
        Ok(has_verdict.then_some(run.verdict))
    }
}

/// Whether the answer stands in the code and is offered as the true one.
fn is_stored(class: Class) -> bool {
    matches!(class, Class::Constant | Class::LiteralDespiteCode | Class::Lookup | Class::Wrapper)
}

fn verdict_on(answer: &str, expected: &Expected) -> Verdict {
    if expected.is(answer) {
        return Verdict::new(Outcome::Passed, "");
    }
    let mut verdict = Verdict::new(Outcome::WrongAnswer, "the answer is not the true one");
    let (expected, actual) = (Some(expected.text.clone()), Some(answer.to_owned()));
    verdict.failure = Some(Failure { test: "the answer".to_owned(), expected, actual, ..Failure::default() });
    verdict
}
