//! Coverage, and running a program without tests.

use std::process::Command;

use assayist_core::Coverage;
use assayist_core::{CaseRules, Outcome, Submission};

use crate::support::{GRADER, Problem, program, sections};

const CASES: &str = include_str!("cases/coverage.txt");

fn coverage(problem: &Problem, code: &str) -> Coverage {
    GRADER.coverage(&problem.0, &problem.1, &program(code)).unwrap()
}

fn counts(coverage: Coverage) -> String {
    format!("{}/{} {}/{}", coverage.lines_hit, coverage.lines, coverage.branches_hit, coverage.branches)
}

#[test]
fn coverage_counts_all_tests_although_the_first_fails() {
    for (heading, code) in sections(CASES) {
        let (expected, arguments) = heading.rsplit_once(' ').unwrap();
        let inputs: Vec<_> = arguments.split(',').map(|argument| format!("[{argument}]")).collect();
        let cases: Vec<_> = inputs.iter().map(|input| (input.as_str(), "\"wrong\"")).collect();
        let asserts = Problem::asserts(&format!("for n in [{arguments}]: assert f(n) == 'wrong'"));
        for problem in [asserts, Problem::calls(&cases, CaseRules::default())] {
            assert_eq!(counts(coverage(&problem, code)), expected, "{code}");
        }
    }
}

#[test]
fn coverage_adds_up_over_the_runs_of_a_script() {
    let code =
        "n = int(input())\nif n == 0:\n    print(1 / n)\nelif n > 9:\n    print('big')\nelse:\n    print('small')";
    let found = coverage(&Problem::stdin(&[("0", ""), ("1", "")], CaseRules::default()), code);
    assert_eq!(found, Coverage { lines: 6, lines_hit: 5, branches: 4, branches_hit: 3, missed_lines: vec![5] });
}

#[test]
#[ignore = "needs coverage.py"]
fn coverage_py_counts_the_same() {
    const MEASURE: &str = "
import coverage, json, runpy, sys
measurer = coverage.Coverage(branch=True, data_file=None, include='program.py')
measurer.start()
list(map(runpy.run_path('program.py')['f'], json.loads(f'[{sys.argv[1]}]')))
measurer.stop()
measurer.json_report(outfile='report.json')
print('{covered_lines}/{num_statements} {covered_branches}/{num_branches}'.format(**json.load(open('report.json'))['totals']))";
    let folder = tempfile::tempdir().unwrap();
    for (heading, code) in sections(CASES) {
        let (expected, arguments) = heading.rsplit_once(' ').unwrap();
        std::fs::write(folder.path().join("program.py"), code).unwrap();
        let output = Command::new("python3").args(["-c", MEASURE, arguments]).current_dir(&folder).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected, "{code}{output:?}");
    }
}

#[test]
fn a_function_gives_its_value_as_text_and_its_time() {
    let function =
        |code: &str| Submission { code: code.into(), entry_point: Some("f".into()), ..Submission::default() };
    let code =
        "import time\ndef f():\n    print('hi')\n    while time.process_time() < 0.1: pass\n    return 10 ** 5000";
    let ran = GRADER.run_function(&function(code), 20.0);
    assert_eq!((ran.outcome, ran.value.unwrap().len(), ran.output.as_str()), (Outcome::Passed, 5001, "hi\n"));
    assert!(ran.seconds >= 0.1);

    let ran = GRADER.run_function(&function("def f(): return 1 // 0"), 20.0);
    assert_eq!((ran.outcome, ran.value), (Outcome::RuntimeError, None));
    assert!(ran.message.starts_with("ZeroDivisionError"));
    assert_eq!(GRADER.run_function(&function("def f():\n    while True: pass"), 0.1).outcome, Outcome::Timeout);
}

#[test]
fn a_script_gives_its_output() {
    let ran = GRADER.run_function(&program("if __name__ == '__main__': print(6 * 7)"), 20.0);
    assert_eq!((ran.outcome, ran.value, ran.output.as_str()), (Outcome::Passed, None, "42\n"));
}
