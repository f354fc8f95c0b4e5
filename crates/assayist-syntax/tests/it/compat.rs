use assayist_core::{Compat, Language};
use assayist_syntax::{Source, assemble};

use crate::assemble::{STUB, task};

fn code(source: Source<'_>, peer: Compat) -> Option<String> {
    let program = assemble(&task(Language::Python, STUB), None, source, Some(peer))?;
    assert_eq!(program.entry_point.as_deref(), Some("area"), "no peer infers an entry point");
    Some(program.code)
}

#[test]
fn livecodebench_takes_what_is_between_the_last_two_fences() {
    let reply = "```python\ndef area(r): return r\n```\nUse:\n```\nprint(area(1))\n```";
    assert_eq!(code(Source::Response(reply), Compat::Lcb).unwrap(), "print(area(1))");
    assert_eq!(code(Source::Response("```python\ndef area(r): return r\n"), Compat::Lcb), None);
}

#[test]
fn human_eval_joins_prompt_and_completion_as_they_are() {
    assert_eq!(code(Source::Completion("return r"), Compat::HumanEval).unwrap(), format!("{STUB}return r"));
    assert!(code(Source::Solution("def size(r): return r"), Compat::HumanEval).is_some());
}

#[test]
fn evalplus_keeps_the_first_definitions_that_the_entry_point_reaches() {
    let kept = "import os\nN = 2\ndef area(r):\n    show(r)\n    return r * N";
    let dropped = "def area(r):\n    return 0\ndef show(r):\n    print(r)\ndef other():\n    return 1\nprint(area(1))";
    let reply = format!("Here it is:\n```python\n\x1b[1m{kept}\n{dropped}\n```\nAlso:\n```\na = 1\nb = 2\n```");
    assert_eq!(code(Source::Response(&reply), Compat::Evalplus).unwrap(), kept);
}

#[test]
fn evalplus_keeps_the_valid_start_of_a_cut_off_function() {
    let start = "def area(r):\n    if r:\n        return 1";
    assert_eq!(code(Source::Response(&format!("```python\n{start}\n    return (r")), Compat::Evalplus).unwrap(), start);
}
