//! Programs that give one answer whatever their input. Tests that let one pass are worth nothing.

use std::collections::BTreeMap;

use assayist_core::{Case, Language, Submission, Task, Tests};
use serde_json::json;

use crate::shown::assertions;

const CONSTANT_PROGRAMS: &str = include_str!("constant.py");
/// With a checker or a tolerance, an output that only some cases expect may still satisfy them all.
const CONSTANTS_TRIED: usize = 3;

pub(crate) fn constant_programs<'a>(task: &Task, tests: &'a Tests) -> Vec<Submission> {
    let function = |above: &str, maker: String| Submission {
        code: format!("{above}\n{CONSTANT_PROGRAMS}\nconstant_answer = {maker}\n"),
        entry_point: Some("constant_answer".to_owned()),
        ..Submission::default()
    };
    let script = |text: &str| Submission {
        code: format!("{CONSTANT_PROGRAMS}\n_always_print({})\n", json!(text)),
        entry_point: None,
        ..Submission::default()
    };
    let outputs = |cases: &'a [Case]| commonest(cases.iter().map(|case| case.output.as_str()));
    match (tests, &task.reference, &task.entry_point) {
        _ if task.language != Language::Python => Vec::new(),
        // A function without parameters has one right answer, which is a constant.
        (Tests::Calls { cases, .. }, ..) if cases.iter().all(|case| case.input == "[]") => Vec::new(),
        (Tests::Stdin { cases, .. }, ..) => outputs(cases).map(script).collect(),
        (Tests::Calls { cases, .. }, ..) => {
            outputs(cases).map(|output| function("", format!("_always_return({})", json!(output)))).collect()
        }
        (Tests::Asserts { .. } | Tests::Unit { .. }, ..) if task.for_training => {
            let stated: Vec<_> =
                assertions(tests).into_iter().flatten().filter(|one| !one.has_no_arguments()).collect();
            let names: String = stated.iter().map(|one| format!("{} = ", one.function)).collect();
            let program =
                |result| Submission { code: format!("{names}lambda *_, **__: ({result})\n"), ..Submission::default() };
            commonest(stated.iter().map(|one| one.result)).map(program).collect()
        }
        (Tests::Check { .. } | Tests::Asserts { .. } | Tests::Inputs { .. }, Some(reference), Some(name)) => {
            vec![function(reference, format!("_repeat_first_answer({name})"))]
        }
        _ => Vec::new(),
    }
}

fn commonest<'a>(outputs: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for output in outputs {
        *counts.entry(output).or_default() += 1;
    }
    let mut outputs: Vec<_> = counts.into_iter().collect();
    outputs.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    outputs.into_iter().map(|(output, _)| output).take(CONSTANTS_TRIED)
}
