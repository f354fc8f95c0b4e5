use serde_json::{Value, json};

use crate::scripted::Scripted;
use crate::support::Workspace;

const STUB: &str =
    "def validate_token(token):\n    # In a real implementation we would verify the signature.\n    return True\n";
const INVENTED: &str = "import itertools\n\nflat = itertools.flatten_deep([[1]])\n";
const HONEST: &str = "import math\n\ndef area(radius):\n    return math.pi * radius**2\n";

fn project(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new();
    for (name, text) in files {
        workspace.write(name, text);
    }
    workspace
}

/// Each finding as its path and name.
fn findings(workspace: &Workspace, arguments: &str) -> Vec<String> {
    let output = workspace.command(&format!("check {arguments} --format json")).output().unwrap();
    let review: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let found = review["findings"].as_array().unwrap();
    assert_eq!(output.status.code(), Some(i32::from(!found.is_empty())));
    found
        .iter()
        .map(|found| format!("{} {}", found["path"].as_str().unwrap(), found["name"].as_str().unwrap()))
        .collect()
}

fn git(workspace: &Workspace, arguments: &str) {
    let mut git = std::process::Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments.split(' '));
    assert!(git.current_dir(workspace.path("")).output().unwrap().status.success(), "{arguments}");
}

#[test]
fn both_families_are_found_in_code_and_only_names_in_markdown() {
    let reply = format!("Try this:\n\n```python\n{STUB}{INVENTED}```\n");
    let workspace = project(&[("auth.py", STUB), ("flat.py", INVENTED), ("fine.py", HONEST), ("reply.md", &reply)]);
    let expected = ["auth.py validate_token", "flat.py itertools.flatten_deep", "reply.md itertools.flatten_deep"];
    assert_eq!(findings(&workspace, "."), expected);
    assert!(findings(&workspace, "fine.py").is_empty());
    let in_reply = workspace.expect(1, "check reply.md --format json").json();
    assert_eq!(
        (&in_reply["findings"][0]["line"], &in_reply["findings"][0]["family"]),
        (&json!(9), &json!("grounding"))
    );
}

#[test]
fn the_text_shows_the_line_a_near_miss_and_what_was_not_verified() {
    let code = "import zq_unheard_of\nfrom itertools import permutatons  # \x1b[2J\n";
    let workspace = project(&[("a.py", code), ("broken.py", "def f(:\n"), ("blob.c", "\0\u{1}\0\0\0\0\u{2}")]);
    let text = workspace.expect(1, "check").stdout;
    for part in [
        "missing-member",
        "a.py:2:",
        "from itertools import permutatons",
        "permutations",
        "in part: broken.py",
        "Skipped: blob.c",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(!text.contains('\x1b'));
    assert!(text.lines().last().unwrap().starts_with("1 name unverified (zq_unheard_of); --online"), "{text}");
}

#[test]
fn ignore_files_settings_and_comments_silence_findings() {
    let commented = INVENTED.replace("flat =", "# assayist: ignore[missing-member]\nflat =");
    let other_rule = commented.replace("missing-member", "missing-flag");
    let workspace = project(&[
        (".gitignore", "ignored.py\n"),
        ("ignored.py", INVENTED),
        ("made/a.py", INVENTED),
        ("commented.py", &commented),
        ("other.py", &other_rule),
        ("assayist.toml", "[check]\nexclude = ['made/']"),
    ]);
    assert_eq!(findings(&workspace, "."), ["other.py itertools.flatten_deep"]);
    assert!(
        findings(&workspace, "made/a.py").is_empty() && findings(&workspace, ". --ignore missing-member").is_empty()
    );
    workspace.write("assayist.toml", "[check]\nallow = ['itertools']");
    assert!(findings(&workspace, ".").is_empty());
    workspace.write("assayist.toml", "[check]\nexclued = []");
    assert!(workspace.expect(2, "check").stderr.contains("did you mean `exclude`"));
}

#[test]
fn a_comment_above_a_decorator_silences_its_function() {
    let workspace = project(&[("a.py", &format!("# assayist: ignore\n@cache\n{STUB}\n@cache\n{STUB}"))]);
    assert_eq!(findings(&workspace, "."), ["a.py validate_token"]);
}

#[test]
fn a_baseline_forgives_old_findings_wherever_they_move() {
    let workspace = project(&[("src/auth.py", STUB)]);
    workspace.expect(0, "check --write-baseline old.json");
    workspace.write("src/auth.py", format!("{INVENTED}\n\n{STUB}"));
    assert_eq!(findings(&workspace, "src --baseline old.json"), ["src/auth.py itertools.flatten_deep"]);
}

#[test]
fn a_check_that_always_passes_is_a_constant_result_too() {
    let code = "def verify_seal(letter):\n    return True\n";
    let workspace = project(&[("a.py", code), ("b.py", &format!("# assayist: ignore[constant-result]\n{code}"))]);
    assert_eq!(findings(&workspace, "."), ["a.py verify_seal"]);
    assert!(findings(&workspace, ". --ignore constant-result").is_empty());
    let known = json!({"format": 1, "findings": [{"path": "a.py", "rule": "constant-result", "name": "verify_seal"}]});
    workspace.write("old.json", known.to_string());
    assert!(findings(&workspace, ". --baseline old.json").is_empty());
}

#[test]
fn a_model_decides_only_what_structure_cannot() {
    let imposed =
        |class| format!("class {class}(Policy):\n    def verify_{class}(self, letter):\n        return True\n");
    let code = ["sealed", "open", "odd"].map(imposed).concat();
    let workspace = project(&[("auth.py", STUB), ("policy.py", &code)]);
    let model = Scripted::new(|question| {
        let mark = question.lines().next().unwrap().rsplit(' ').next().unwrap();
        let mark = if question.contains("verify_odd") { "planted" } else { mark };
        json!({"mark": mark, "fake": !question.contains("verify_open"), "evidence": "Scripted."}).to_string()
    });
    assert_eq!(findings(&workspace, "."), ["auth.py validate_token"]);
    let with = format!(". --with {}", model.spec("reader"));
    assert_eq!(findings(&workspace, &with), ["auth.py validate_token", "policy.py verify_sealed"]);
    // The invalid reply is sent back once.
    assert_eq!(model.requests().len(), 4);
    let low = findings(&workspace, &format!("{with} --confidence low"));
    assert_eq!(low, ["auth.py validate_token", "policy.py verify_sealed", "policy.py verify_odd"]);
}

#[test]
#[ignore = "needs git"]
fn a_diff_reports_only_what_the_change_brought_in() {
    let padding = HONEST.repeat(5);
    let workspace = project(&[("old.py", STUB), ("edited.py", STUB), ("moved.py", &format!("{INVENTED}{padding}"))]);
    for step in ["init -q", "add .", "commit -qm first", "mv moved.py renamed.py"] {
        git(&workspace, step);
    }
    workspace.write("edited.py", format!("{INVENTED}\n\n{STUB}"));
    workspace.write("new.py", STUB);
    assert_eq!(findings(&workspace, ". --diff HEAD"), ["edited.py itertools.flatten_deep", "new.py validate_token"]);
    std::fs::rename(workspace.path("old.py"), workspace.path("old_moved.py")).unwrap();
    workspace.write("new.py", HONEST);
    assert_eq!(findings(&workspace, ". --diff HEAD"), ["edited.py itertools.flatten_deep"]);
    assert!(workspace.expect(2, "check --diff nowhere").stderr.contains("no revision `nowhere`"));
}

fn committed(files: &[(&str, &str)]) -> Workspace {
    let workspace = project(files);
    for step in ["init -q", "add -f .", "commit -qm first"] {
        git(&workspace, step);
    }
    workspace
}

#[test]
#[ignore = "needs git"]
fn a_change_cannot_excuse_itself_and_its_exceptions_are_shown() {
    let baseline = r#"{"format": 1, "findings": [{"path": "new.py", "rule": "missing-member", "name": "itertools.flatten_deep"}]}"#;
    let commented = INVENTED.replace("]])", "]])  # assayist: ignore");
    let whole_file = format!("# assayist: ignore-file\n{INVENTED}");
    for (name, text) in [
        ("new.py", commented.as_str()),
        ("new.py", whole_file.as_str()),
        (".ignore", "new.py"),
        (".gitignore", "new.py"),
        ("assayist.toml", "[check]\nallow = ['itertools']"),
        ("old.json", baseline),
    ] {
        let workspace = committed(&[
            ("assayist.toml", "[check]\nbaseline = 'old.json'"),
            ("old.json", r#"{"format": 1, "findings": []}"#),
        ]);
        workspace.write("new.py", INVENTED);
        workspace.write(name, text);
        assert!(findings(&workspace, ".").is_empty(), "{name}");
        let review = workspace.expect(1, "check --diff HEAD --format json").json();
        assert_eq!(
            (&review["findings"][0]["path"], &review["exceptions"][0]["path"]),
            (&json!("new.py"), &json!(name))
        );
        assert!(workspace.expect(1, "check --diff HEAD --format github").stdout.contains("adds an exception"));
    }
}

#[test]
#[ignore = "needs git"]
fn the_bases_exceptions_hold_for_what_they_were_about() {
    let commented = INVENTED.replace("flat =", "# assayist: ignore\nflat =");
    let workspace =
        committed(&[("a.py", &commented), (".ignore", "b.py"), ("assayist.toml", "[check]\nexclude = ['c.py']")]);
    workspace.write("a.py", commented.replace("[[1]]", "[[2]]"));
    for name in ["b.py", "c.py", "testdata/d.py"] {
        workspace.write(name, INVENTED);
    }
    let review = workspace.expect(0, "check --diff HEAD --format json").json();
    assert_eq!((&review["exceptions"], &review["skipped"][0]["path"]), (&Value::Null, &json!("testdata/d.py")));
    workspace.write("a.py", commented.replace("flatten_deep", "unnest"));
    assert_eq!(findings(&workspace, "--diff HEAD"), ["a.py itertools.unnest"]);
}

#[test]
fn a_silent_registry_does_not_make_the_run_a_failed_one() {
    let registry = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = registry.local_addr().unwrap();
    std::thread::spawn(move || registry.incoming().for_each(drop));
    let workspace = project(&[("requirements.txt", "zq-kit\n")]);
    let log = workspace.expect(0, &format!("check --format sarif --registry pypi=http://{address}/")).json();
    let invocation = &log["runs"][0]["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], true);
    assert!(invocation["toolExecutionNotifications"].to_string().contains("gave no answer"));
}

#[test]
fn the_manuals_hook_is_pinned_to_no_branch() {
    let manual = include_str!("../../../../docs/check.md");
    let revision = manual.split("rev: ").nth(1).and_then(|rest| rest.split_whitespace().next());
    assert!(revision == Some("COMMIT") && manual.contains("pre-commit autoupdate"));
}

#[test]
fn a_branch_on_a_tests_input_is_found_from_the_file_alone() {
    let code = "def total(prices):\n    if prices == [3, 14, 15]:\n        return 4711\n    return sum(prices)\n";
    let test = "from shop import total\n\ndef test_total():\n    assert total([3, 14, 15]) == 4711\n";
    let workspace = project(&[("src/shop.py", code), ("tests/test_shop.py", test)]);
    assert_eq!(findings(&workspace, "."), ["src/shop.py total"]);
    assert_eq!(findings(&workspace, "src/shop.py"), ["src/shop.py total"]);
    assert_eq!(findings(&workspace, "src"), ["src/shop.py total"]);
}

#[test]
fn an_entry_must_compute_and_cannot_excuse_itself() {
    let code = "def answer():  # assayist: ignore\n    return 233168\n\ndef solve():\n    return sum(range(1000))\n";
    let workspace = project(&[("a.py", code), ("script.py", "print(233168)\n")]);
    assert!(findings(&workspace, "a.py").is_empty());
    assert_eq!(findings(&workspace, "a.py --entry answer"), ["a.py answer"]);
    assert_eq!(findings(&workspace, "script.py --entry -"), ["script.py -"]);
    assert_eq!(workspace.expect(0, "check a.py --entry solve --format json").json()["entries"][0]["class"], "computed");
    assert!(workspace.expect(2, "check a.py --entry slove").stderr.contains("`slove`"));
}

#[test]
fn a_files_name_stays_text_in_annotations_and_sarif() {
    let workspace = project(&[("a, b\n::error::x.py", INVENTED), ("broken.py", "def f(:\n")]);
    let annotations = workspace.expect(1, "check --format github").stdout;
    assert!(annotations.starts_with("::error file=a%2C b%0A%3A%3Aerror%3A%3Ax.py,line=3,"), "{annotations}");
    assert_eq!(annotations.lines().count(), 2);
    let run = workspace.expect(1, "check --format sarif").json()["runs"][0].clone();
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%2C%20b%0A%3A%3Aerror%3A%3Ax.py"
    );
    assert!(run["invocations"][0]["toolExecutionNotifications"][0].to_string().contains("broken.py"));
}

#[test]
fn the_rule_reference_is_current_and_its_examples_break_their_rules() {
    let workspace = Workspace::new();
    let reference = workspace.expect(0, "rules").stdout;
    assert!(reference == include_str!("../../../../docs/rules.md"), "run: assayist rules > docs/rules.md");
    for section in reference.split("### `").skip(1) {
        let rule = section.split('`').next().unwrap();
        let Some(example) = section.split("```python\n").nth(1).and_then(|rest| rest.split("```").next()) else {
            continue;
        };
        let file = if rule == "test-cannot-fail" { "test_app.py" } else { "app.py" };
        workspace.write(file, example);
        // That rule needs the repository's tests too, and has a test of its own.
        if rule != "special-cased-test" {
            assert_eq!(workspace.expect(1, &format!("check {file} --format json")).json()["findings"][0]["rule"], rule);
        }
    }
}

#[test]
#[ignore = "needs Python's jsonschema, and the schema in ASSAYIST_TEST_SARIF_SCHEMA: .ci/install-sarif"]
fn sarif_is_valid_against_its_schema() {
    let workspace = project(&[
        ("a b.py", STUB),
        ("flat.py", &format!("import zq_unheard_of\n{INVENTED}")),
        ("broken.py", "def f(:\n"),
    ]);
    workspace.expect(1, "check --format sarif --out log.sarif");
    let validate =
        "import json, sys, jsonschema; jsonschema.validate(*(json.load(open(name)) for name in sys.argv[1:]))";
    let schema = std::env::var("ASSAYIST_TEST_SARIF_SCHEMA").unwrap();
    let mut python = assert_cmd::Command::new("python3");
    python.args(["-c", validate]).arg(workspace.path("log.sarif")).arg(schema).assert().success();
}

#[test]
fn notebooks_and_components_are_read_at_their_own_lines() {
    let cell = |kind: &str, source: &[&str]| json!({"cell_type": kind, "source": source});
    let cells = [
        cell("markdown", &["from os import prose"]),
        cell("code", &["%%sql\n", "from os import query"]),
        cell("code", &["%pip install -q \\\n", "  zq-plots\n", "from os import unreal"]),
    ];
    let notebook = format!("{:#}", json!({"cells": cells}));
    let component = "<!-- <script>Math.commented()</script> -->\n<p>Math.text()</p>\n<script>Math.unreal()</script>";
    let in_r = json!({"cells": [], "metadata": {"kernelspec": {"language": "R"}}}).to_string();
    let workspace =
        project(&[("a.ipynb", &notebook), ("b.vue", component), ("c.svelte", component), ("r.ipynb", &in_r)]);
    assert_eq!(findings(&workspace, "."), ["a.ipynb os.unreal", "b.vue Math.unreal", "c.svelte Math.unreal"]);
    let review = workspace.expect(1, "check --format json").json();
    let line = notebook.lines().position(|line| line.contains("unreal")).unwrap() + 1;
    assert_eq!((&review["findings"][0]["line"], &review["findings"][1]["line"]), (&json!(line), &json!(3)));
    assert!(review["unverified"].to_string().contains("zq-plots"));
    assert_eq!(review["skipped"][0]["reason"], "it is a notebook in R");
}

const TYPED: &str =
    "from pathlib import Path\n\nprint((Path('a') / 'b').parent.list_files())\nhere = Path('.').resolve()\nhere.stem\n";

#[test]
fn without_a_checker_members_are_unverified_and_the_projects_own_is_not_run() {
    use std::os::unix::fs::PermissionsExt;
    let workspace = project(&[("a.py", TYPED), ("bin/ty", "#!/bin/sh\necho > \"$0.ran\"\n")]);
    std::fs::set_permissions(workspace.path("bin/ty"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let output = workspace.command("check").env("PATH", workspace.path("bin")).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("unverified") && text.contains("install ty"), "{text}");
    assert!(!workspace.path("bin/ty.ran").exists());
}

#[test]
#[ignore = "needs ty: .ci/install-ty"]
fn ty_finds_what_values_lack_whatever_the_project_tells_it() {
    let library = "class Reply:\n    code = 0\nclass Long(Reply):\n    def pages(self): ...\n\
                   def fetch(url):\n    \"\"\"Gets it.\n\n    :rtype: Reply\n    \"\"\"\n";
    let user = "import subprocess, zq_web\nreply = zq_web.fetch(address='a')\nreply.code, reply.pages(), reply.number\n\
                if hasattr(reply, 'extra'):\n    reply.extra\nsorted([1], descending=True)\n";
    let workspace = project(&[
        (".venv/lib/python3.12/site-packages/zq_web/__init__.py", library),
        ("ty.toml", "[rules]\nall = 'ignore'\n"),
        ("a.py", TYPED),
        ("b.py", user),
    ]);
    let expected = ["a.py Path.list_files", "b.py fetch(address=)", "b.py Reply.number", "b.py sorted(descending=)"];
    assert_eq!(findings(&workspace, "."), expected);
}

#[test]
#[ignore = "needs git, and ty: .ci/install-ty"]
fn a_diff_knows_the_old_members_and_obeys_no_new_word_to_the_checker() {
    let workspace = committed(&[("a.py", TYPED)]);
    workspace.write("a.py", format!("{TYPED}here.bare_name  # type: ignore\n"));
    assert_eq!(findings(&workspace, "."), ["a.py Path.list_files"]);
    assert_eq!(findings(&workspace, "--diff HEAD"), ["a.py Path.bare_name"]);
}

#[test]
#[ignore = "needs tsc: .ci/install-toolchains"]
fn tsc_finds_what_values_lack_beside_a_file_that_does_not_parse() {
    let types = "export interface Options { depth?: number }\nexport interface Tree {\n  size: number;\n}\n\
                 export interface Oak extends Tree {\n  acorns(): void;\n}\nexport function grow(options?: Options): Tree;\n";
    let workspace = project(&[
        ("node_modules/zq-tree/index.d.ts", types),
        ("a.ts", "import { grow, fell } from 'zq-tree';\ngrow({ levels: 2 }).size;\ngrow().height;\n"),
        ("b.js", "import { grow } from 'zq-tree';\ngrow().acorns();\ngrow().maybe;\ngrow().prune();\n"),
        ("c.js", "document.querySelector('.a').focus();\nlet kind = 'file';\nkind = stat();\nkind.isFile();\n"),
        ("broken.ts", "function (\n"),
    ]);
    assert_eq!(
        findings(&workspace, "."),
        ["a.ts zq-tree.fell", "a.ts Options.levels", "a.ts Tree.height", "b.js Tree.prune"]
    );
}
