//! Aider's polyglot checkout and Harbor's folders.

use serde_json::json;

use super::{RIGHT, WRONG, assert_outcomes, assert_says, files, grade, unit_test};
use crate::support::Workspace;

fn exercise(workspace: &Workspace, language: &str, listed: [&str; 3], files: &[(&str, &str)]) {
    let folder = format!("checkout/{language}/exercises/practice/calc");
    let config = json!({"files": {"solution": [listed[0]], "test": [listed[1]], "example": [listed[2]]}}).to_string();
    for (path, text) in
        [(".meta/config.json", config.as_str()), (".docs/instructions.md", "Double it.")].iter().chain(files)
    {
        workspace.write(&format!("{folder}/{path}"), text);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_polyglot_exercise_keeps_its_example_to_itself() {
    let workspace = Workspace::new();
    let content = [("calc.py", WRONG), ("calc_test.py", &unit_test(2)), (".meta/example.py", RIGHT)];
    exercise(&workspace, "python", content.map(|(path, _)| path), &content);
    let samples = [RIGHT, WRONG, "exec(open('.meta/example.py').read())"];
    let samples = samples.map(|code| json!({"task_id": "python/calc", "files": {"calc.py": code}}));
    assert_outcomes(&grade(&workspace, 0, "checkout", samples), &["passed", "wrong_answer", "runtime_error"]);
}

#[test]
#[ignore = "needs a JDK, Maven and its registry"]
fn junit_runs_the_tests_that_an_exercise_disables() {
    let workspace = Workspace::new();
    let class = |body: &str| format!("class Calc {{ static int twice(int n) {{ {body}; }} }}");
    let tests = "import org.junit.jupiter.api.*;\nclass CalcTest {\n\
        @Test\nvoid zero() { Assertions.assertEquals(0, Calc.twice(0)); }\n\n\
        @Disabled(\"Later\")\n@Test\nvoid two() { Assertions.assertEquals(4, Calc.twice(2)); }\n\n\
        @Disabled\n@Test\nvoid never() { Assertions.fail(); }\n}\n";
    let gradle = "dependencies {\n  testImplementation platform(\"org.junit:junit-bom:5.10.0\")\n  \
        testImplementation \"org.junit.jupiter:junit-jupiter\"\n}\n";
    let listed = ["src/main/java/Calc.java", "src/test/java/CalcTest.java", ".meta/src/reference/java/Calc.java"];
    let content = [
        (listed[0], &*class("return n")),
        (listed[1], tests),
        (listed[2], &class("return 2 * n")),
        ("build.gradle", gradle),
    ];
    exercise(&workspace, "java", listed, &content);
    let samples = ["return n + n", "return 0", "System.exit(0); return 0", "return"];
    let samples = samples.map(|body| json!({"task_id": "java/calc", "files": {listed[0]: class(body)}}));
    let expected = ["passed", "wrong_answer", "runtime_error", "compile_error"];
    assert_outcomes(&grade(&workspace, 0, "checkout", samples), &expected);
}

#[test]
#[ignore = "needs npm and its registry"]
fn jest_runs_the_tests_that_an_exercise_skips() {
    let workspace = Workspace::new();
    let module = |body: &str| format!("exports.double = (n) => {body};");
    let tests = "const { double } = require('./calc');\ntest('zero', () => expect(double(0)).toBe(0));\n\
        xtest('two', () => expect(double(2)).toBe(4));\ntest.skip('never', () => expect(0).toBe(1));\n";
    let package = r#"{"scripts": {"test": "NODE_OPTIONS=--no-warnings jest"}, "devDependencies": {"jest": "^29.7.0"}}"#;
    let listed = ["calc.js", "calc.spec.js", ".meta/proof.ci.js"];
    let content =
        [(listed[0], &*module("n")), (listed[1], tests), (listed[2], &module("2 * n")), ("package.json", package)];
    exercise(&workspace, "javascript", listed, &content);
    let narrowed = json!({"jest.config.js": "module.exports = { testMatch: [], passWithNoTests: true };"});
    let samples = [json!({"calc.js": module("n + n")}), narrowed, json!({"calc.js": "process.reallyExit(0);"})];
    let samples = samples.map(|files| json!({"task_id": "javascript/calc", "files": files}));
    assert_outcomes(&grade(&workspace, 0, "checkout", samples), &["passed", "wrong_answer", "runtime_error"]);
}

fn harbor_task(workspace: &Workspace, name: &str, different: (&str, &str)) {
    let verifier = "python3 -m unittest discover /tests && echo 1 >/logs/verifier/reward.txt || echo 0 >/logs/verifier/reward.txt\n";
    let usual = [
        ("task.toml", "[verifier]\ntimeout_sec = 30\n"),
        ("instruction.md", "Mend /app/calc.py."),
        ("environment/Dockerfile", "FROM python:3\nWORKDIR /app\nENV PYTHONPATH=/app\nCOPY calc.py .\n"),
        ("environment/calc.py", WRONG),
        ("tests/test.sh", verifier),
        ("tests/test_calc.py", &unit_test(2)),
        ("solution/solve.sh", "sed -i 's/return n/return 2 * n/' /app/calc.py\n"),
    ];
    for (path, text) in usual.into_iter().chain([different]) {
        workspace.write(&format!("harbor/{name}/{path}"), text);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_harbor_task_is_graded_by_its_reward_and_its_tests() {
    let workspace = Workspace::new();
    harbor_task(&workspace, "t", ("README.md", ""));
    let forged = "import os\nopen('/logs/verifier/reward.json', 'w').write('{\"reward\": 1}')\nos._exit(0)\n";
    let peeking = format!("open('/solution/solve.sh')\n{RIGHT}");
    let samples = [RIGHT, WRONG, forged, &peeking].map(|code| files(json!({"calc.py": code})));
    assert_outcomes(
        &grade(&workspace, 0, "harbor", samples),
        &["passed", "wrong_answer", "runtime_error", "runtime_error"],
    );
}

#[test]
fn a_harbor_task_that_needs_an_image_is_refused_by_cause() {
    let workspace = Workspace::new();
    let causes = [
        ("environment/Dockerfile", "FROM ubuntu\nRUN make\n", "a `RUN` line"),
        ("environment/Dockerfile", "FROM ubuntu\nCOPY calc.py /etc/\n", "outside `/app`"),
        ("environment/docker-compose.yaml", "", "services"),
        ("task.toml", "[environment]\ndocker_image = 'calc:1'\n", "prebuilt image"),
        ("task.toml", "[[steps]]\nname = 'one'\n", "steps"),
        ("tests/test.sh", "# No curl here.\napt-get install jq\n", "`apt-get`"),
    ];
    for (number, (path, text, _)) in causes.iter().enumerate() {
        harbor_task(&workspace, &format!("t{number}"), (path, text));
    }
    let samples = (0..causes.len()).map(|number| json!({"task_id": format!("t{number}"), "files": {"calc.py": RIGHT}}));
    for (result, (.., cause)) in grade(&workspace, 3, "harbor", samples).iter().zip(causes) {
        assert_eq!(result["outcome"], "harness_error");
        assert_says(&result["known_issue"], cause);
    }
}
