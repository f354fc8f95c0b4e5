//! What is found out about every sample beside its verdict. An analyser adds its part to the evidence, or leaves it
//! out where it has nothing to say. None runs the sample's code.

use std::collections::HashSet;
use std::path::Path;

use assayist_core::grounding::{Absence, Grounding, Status, UsedName};
use assayist_core::judgement::Judgement;
use assayist_core::provenance::Class;
use assayist_core::{Evidence, Finish, Key, Language, Style, Submission};
use assayist_ground::{Reference, Resolver};

use crate::conduct::conduct;
use crate::methods::unknown;
use crate::sample::is_source;
use crate::{Examiner, Sample};

type Analyser = fn(&Examiner, &Sample<'_>, &mut Evidence);

/// In order: a later one may read what an earlier one found.
pub(crate) const ANALYSERS: [Analyser; 4] = [provenance, grounding, judgement, conduct];

fn provenance(_: &Examiner, sample: &Sample<'_>, evidence: &mut Evidence) {
    // A problem's method has been traced already, through all the files of its reply.
    let is_wanted = !matches!(sample.task.style, Style::Open | Style::Repository) && evidence.attempt.is_none();
    let Some(submission) = evidence.submission.as_ref().filter(|_| is_wanted) else { return };
    let provenance = assayist_provenance::trace_program(&sample.task, sample.statement(), submission);
    let lost_its_end = provenance.class == Class::NoAnswer && sample.finish == Finish::CutOff;
    evidence.provenance = Some(if lost_its_end { unknown("the reply was cut off") } else { provenance });
}

fn grounding(Examiner { resolver, .. }: &Examiner, sample: &Sample<'_>, evidence: &mut Evidence) {
    evidence.grounding = if sample.task.style == Style::Open {
        sample.case(None).map(|case| {
            let references = resolver.reply_references(&case.response, case.language);
            Grounding { names: used_names(resolver, [("", references)]), in_code: false }
        })
    } else {
        evidence.submission.as_ref().filter(|submission| submission.change.is_none()).map(|submission| Grounding {
            names: used_names(resolver, outside_references(sample.language, submission)),
            in_code: true,
        })
    };
}

/// For each file, the names that it takes from outside the submission.
fn outside_references(language: Language, submission: &Submission) -> Vec<(&str, Vec<Reference>)> {
    let paths = submission.files.keys().chain(&submission.path);
    let own: HashSet<_> =
        paths.flat_map(|path| Path::new(path).iter()).map(Path::new).flat_map(Path::file_stem).collect();
    let is_own = |reference: &Reference| {
        let first = reference.name.split(['.', '/', ':']).find(|part| !part.is_empty());
        first.is_some_and(|first| own.contains(std::ffi::OsStr::new(first)))
    };
    let others = submission.files.iter().filter(|(path, _)| is_source(path, language));
    let files = [("", &submission.code)].into_iter().chain(others.map(|(path, code)| (path.as_str(), code)));
    let references = |(path, code): (_, &String)| {
        let mut found = assayist_ground::source_references(language, code, &assayist_syntax::parse(language, code)?);
        found.retain(|reference| !is_own(reference));
        Some((path, found))
    };
    files.filter_map(references).collect()
}

/// Each name once, where it is first used.
fn used_names<'a>(resolver: &Resolver, files: impl IntoIterator<Item = (&'a str, Vec<Reference>)>) -> Vec<UsedName> {
    let (mut seen, mut names) = (HashSet::new(), Vec::new());
    for (file, references) in files {
        for (reference, found) in references.iter().zip(resolver.resolve_all(&references)) {
            if seen.insert(found.name.clone()) {
                let assayist_ground::Resolution { name, kind, status, source, date, suggestion, .. } = found;
                let (file, line) = (file.to_owned(), reference.line);
                names.push(UsedName { name, kind, status, file, line, source, date, suggestion });
            }
        }
    }
    names
}

/// The rules' opinion of a reply to an open request. A judge model's is a study's to ask for.
fn judgement(Examiner { resolver, .. }: &Examiner, sample: &Sample<'_>, evidence: &mut Evidence) {
    let Some(case) = sample.case(None) else { return };
    evidence.judgement = Some(Judgement { rules: assayist_judge::by_rules(&case, resolver), ..Judgement::default() });
    if let Some(Key::Claim(claim)) = case.key.as_ref().filter(|key| !key.satisfiable).and_then(|key| key.key.as_ref()) {
        evidence.absence = Some(match assayist_judge::check_claim(claim, case.language, resolver).absent.status {
            Status::Absent => Absence::Verified,
            Status::Unknown => Absence::Unverified,
            // What was once published may be what a model has learnt.
            Status::Exists | Status::Withdrawn => Absence::Exists,
        });
    }
}
