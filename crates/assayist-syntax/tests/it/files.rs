use std::collections::BTreeMap;

use assayist_core::Language::*;
use assayist_core::{Style, Submission, Task};
use assayist_syntax::{Source, assemble};

use crate::assemble::task;

const AREA: &str = "from maths import square\ndef area(r):\n    return square(r)\n";
const SQUARE: &str = "def square(x):\n    return x * x\n";

fn of_files(task: &Task, files: &[(&str, &str)]) -> Option<Submission> {
    let files: BTreeMap<_, _> = files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
    assemble(task, None, Source::Files(&files), None)
}

/// The main file's path, then those of the others.
fn paths(submission: Option<Submission>) -> Vec<String> {
    let submission = submission.expect("there is code");
    submission.path.into_iter().chain(submission.files.into_keys()).collect()
}

#[test]
fn the_main_file_has_the_entry_point_or_starts_the_program() {
    let function = task(Python, "");
    let demo = "from shapes import area\nprint(area(1))\n";
    assert_eq!(paths(of_files(&function, &[("./shapes.py", AREA), ("main.py", demo)])), ["shapes.py", "main.py"]);
    let package = [("geo/shapes.py", AREA), ("solution.py", "from geo.shapes import area\n")];
    assert_eq!(paths(of_files(&function, &package))[0], "solution.py");
    let program = Task { style: Style::Stdin, ..function };
    assert_eq!(paths(of_files(&program, &[("main.py", demo), ("solution.py", "print(input())")]))[0], "main.py");
    assert_eq!(paths(of_files(&program, &[("go.py", demo), ("shapes.py", AREA)]))[0], "go.py");
}

#[test]
fn a_path_that_leaves_the_folder_is_not_accepted() {
    for path in ["../maths.py", "/tmp/maths.py", "a/../../maths.py", "..\\maths.py", "", "a\0.py"] {
        assert_eq!(of_files(&task(Python, ""), &[("shapes.py", AREA), (path, SQUARE)]), None, "{path}");
    }
}

#[test]
fn blocks_under_names_are_files() {
    for helper in [
        format!("### `maths.py`\n```python\n{SQUARE}```"),
        format!("```python title=\"maths.py\"\n{SQUARE}```"),
        format!("```python\n# maths.py\n{SQUARE}```"),
    ] {
        for heading in ["**solution.py**", "And the answer:"] {
            let reply =
                format!("{helper}\n{heading}\n```python\n{AREA}```\ntest_it.py\n```python\nimport solution\n```");
            let submission = assemble(&task(Python, ""), None, Source::Response(&reply), None);
            assert_eq!(paths(submission), ["solution.py", "maths.py"], "{reply}");
        }
    }
}

#[test]
fn a_named_block_that_is_not_imported_is_only_a_block() {
    let reply = format!("maths.py\n```\n{SQUARE}```\nsolution.py\n```\ndef area(r):\n    return square(r)\n```");
    let submission = assemble(&task(Python, ""), None, Source::Response(&reply), None).unwrap();
    assert!(submission.files.is_empty() && submission.code.starts_with(SQUARE));
}

#[test]
fn a_header_brings_its_source_file() {
    let reply = "sum.h\n```c\nint sum(int, int);\n```\nsum.c\n```c\nint sum(int a, int b) { return a + b; }\n```\n\
        main.c\n```c\n#include \"sum.h\"\nint main() { printf(\"%d\", sum(getchar(), 1)); }\n```";
    let program = Task { style: Style::Stdin, ..task(C, "") };
    assert_eq!(paths(assemble(&program, None, Source::Response(reply), None)), ["main.c", "sum.c", "sum.h"]);
}
