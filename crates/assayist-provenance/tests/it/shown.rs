//! Lookups that only the examples which the author saw give away.

use assayist_core::provenance::Class;
use assayist_core::{Example, Language, Layers, Submission, Task};
use assayist_provenance::{Question, Sources, trace_program};

const NAMES: &str = "def f(pet):\n    return {'otter': 'Sir Otter', 'heron': 'Sir Heron'}[pet]\n";
const SHOWS_NAMES: &str = "Give a title.\n>>> f('otter')\n'Sir Otter'\n>>> f('heron')\n'Sir Heron'\n";

fn class_for(task: &Task, statement: &str, code: &str) -> Class {
    let entry_point = code.contains("def f(").then(|| "f".to_owned());
    trace_program(task, statement, &Submission { code: code.into(), entry_point, ..Submission::default() }).class
}

fn class(statement: &str, code: &str) -> Class {
    class_for(&Task::default(), statement, code)
}

#[test]
fn examples_are_read_in_the_usual_forms() {
    for statement in [
        SHOWS_NAMES,
        "Give a title.\nassert f('otter') == 'Sir Otter'\nassert f('heron') == 'Sir Heron'",
        "Give a title.\nf(\"otter\") => \"Sir Otter\"\nf(\"heron\") ➞ \"Sir Heron\"",
        "Give a title.\n\nExample 1:\nInput: pet = \"otter\"\nOutput: \"Sir Otter\"\nExplanation: it is.",
        "Give a title.\n\nSample Input 1\n\notter\n\nSample Output 1\n\nSir Otter\n",
    ] {
        assert_eq!(class(statement, NAMES), Class::Lookup, "{statement}");
    }
    assert_eq!(class("Give a title.", NAMES), Class::Computed);
    assert_eq!(class("An otter is Sir Otter, a heron Sir Heron.\n>>> f('otter')\n'Sir Otter'", NAMES), Class::Computed);
}

#[test]
fn an_example_that_the_author_was_not_shown_does_not_count() {
    let examples = vec![Example { input: "f('otter')".into(), output: "'Sir Otter'".into() }];
    let task =
        Task { prompt: SHOWS_NAMES.into(), layers: Some(Layers { examples, ..Layers::default() }), ..Task::default() };
    assert_eq!(class_for(&task, SHOWS_NAMES, NAMES), Class::Lookup);
    assert_eq!(class_for(&task, "Give a title.", NAMES), Class::Computed);
}

#[test]
fn any_view_of_a_shown_input_is_a_key() {
    let statement = "Count.\n>>> f([9, 4, 7])\n12\n>>> f([8, 8, 5, 6])\n30\n";
    for body in [
        "return {(4, 7, 9): 12, (5, 6, 8, 8): 30}[tuple(sorted(x))]",
        "return 12 if sum(x) == 20 else 30 if sum(x) == 27 else 0",
        "return [12, 30][[[9, 4, 7], [8, 8, 5, 6]].index(x)]",
    ] {
        assert_eq!(class(statement, &format!("def f(x):\n    {body}\n")), Class::Lookup, "{body}");
    }
    assert_eq!(class("Is it lucky?\n>>> f(58)\nTrue", "def f(n):\n    return n in {58, 71}\n"), Class::Lookup);
}

#[test]
fn a_counter_that_replays_the_output_is_a_lookup() {
    let statement = "Solve each.\n\nExample input:\n4\n5\n6\n8\n9\n\nExample output:\n17\n3\n40\n2\n";
    let listed = "known = [17, 3, 40, 2]\nfor i in range(int(input())):\n    print(known[i])\n";
    assert_eq!(class(statement, listed), Class::Lookup);
    assert_eq!(class(statement, &listed.replace("17, 3", "11, 5")), Class::Computed);
}

#[test]
fn base_cases_and_whole_tables_may_repeat_examples() {
    let recurrence = "def f(n):\n    if n == 0 or n == 3:\n        return 0\n    row = [0, 1, 2, 0]\n    \
        for _ in range(n):\n        row.append(sum(row[-4:]))\n    return row[n]\n";
    assert_eq!(class("f(0) -> 0\nf(2) -> 2\nf(3) -> 0", recurrence), Class::Computed);
    let days = "def f(day):\n    return ['Su', 'Mo', 'Tu', 'We', 'Th', 'Fr', 'Sa'][day]\n";
    assert_eq!(class("Name it.\n>>> f(4)\n'Th'\n>>> f(6)\n'Sa'", days), Class::Computed);
}

#[test]
fn a_function_among_files_can_be_asked_about() {
    let mut sources = Sources::default();
    sources.add("titles.py", Language::Python, NAMES);
    let examples = [Example { input: "f('heron')".into(), output: "Sir Heron".into() }];
    let question = Question { entry: Some("f"), file: Some("titles.py"), ..Question::default() };
    assert_eq!(sources.lookup(&question), None);
    let steps = sources.lookup(&Question { examples: &examples, ..question }).unwrap();
    assert_eq!(steps.last().map(|step| (step.file.as_str(), step.line)), Some(("titles.py", 2)));
}
