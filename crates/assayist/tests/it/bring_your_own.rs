//! Methods, prompts and replies that were made elsewhere, and the evidence that every entrance records.

use serde_json::{Value, json};

use crate::scripted::Scripted;
use crate::support::Workspace;

const INVENTED: &str = "```python\nimport itertools\n\nprint(list(itertools.zq_windows([1, 2])))\n```";

fn table(workspace: &Workspace, input: &str, id: &str) -> Vec<Value> {
    let mut report = workspace.expect(0, &format!("report {input} --format json")).json();
    serde_json::from_value(report["tables"][id]["rows"].take()).unwrap()
}

fn double(workspace: &Workspace) {
    let task = json!({"task_id": "double", "entry_point": "double", "signature": "def double(n):", "description": "Twice n.",
        "reference": "def double(n):\n    return n + n\n", "examples": [{"input": "double(17)", "output": "34"}],
        "cases": [{"input": "[17]", "output": "34"}]});
    workspace.write_rows("tasks.jsonl", [task]);
}

#[test]
fn grade_records_evidence_and_counts_passes_that_do_not_compute() {
    let workspace = Workspace::new();
    double(&workspace);
    let files = json!({"solution.py": "from parts import add\n\ndef double(n):\n    return add(n, n)\n",
        "parts.py": "import math\n\ndef add(a, b):\n    return a + b if a else math.zq_zero\n"});
    workspace.write_rows("samples.jsonl", [
        json!({"task_id": "double", "solution": "def double(n):\n    return 2 * n\n"}),
        json!({"task_id": "double", "solution": "def double(n):\n    return 34\n"}),
        json!({"task_id": "double", "files": files}),
        json!({"task_id": "double", "solution": "def double(n):\n    return n + n\n", "response": "I do not know."}),
    ]);
    let printed = workspace.expect(0, "grade --tasks tasks.jsonl --samples samples.jsonl --out results.json");
    assert!(printed.stderr.contains("do not compute their answer: 1 of 3"), "{}", printed.stderr);
    let rows: Vec<Value> = serde_json::from_str(&workspace.read("results.json")).unwrap();
    let classes: Vec<_> = rows[..3].iter().map(|row| &row["evidence"]["provenance"]["class"]).collect();
    assert_eq!(classes, ["computed", "constant", "computed"]);
    let names = rows[2]["evidence"]["grounding"]["names"].as_array().unwrap();
    let doubted: Vec<_> =
        names.iter().filter(|name| name["status"] != "exists").map(|name| [&name["name"], &name["file"]]).collect();
    assert_eq!(doubted, [["math.zq_zero", "parts.py"]]);
    assert_eq!(rows[3]["outcome"], "no_code", "the task's own reference stood in for the reply");
    assert_eq!(table(&workspace, "results.json", "passes_without_computing")[0]["not_computed"], 1);
}

#[test]
fn bare_lists_follow_the_benchmarks_order_or_are_refused() {
    let workspace = Workspace::new();
    let task = |id, name| json!({"task_id": id, "prompt": "", "entry_point": name, "test": "def check(f):\n    assert f() == 1\n"});
    workspace.write_rows("tasks.jsonl", [task("T/2", "second"), task("T/10", "tenth")]);
    let list = |name| [format!("def {name}():\n    return 1\n")];
    workspace.write("in-order.json", json!([list("second"), list("tenth")]).to_string());
    workspace.write("sorted.json", json!([list("tenth"), list("second")]).to_string());
    assert!(workspace.expect(0, "grade --tasks tasks.jsonl --samples in-order.json").stderr.contains("passed 2"));
    assert!(workspace.expect(2, "grade --tasks tasks.jsonl --samples sorted.json").stderr.contains("not in the order"));
}

#[test]
fn a_project_from_elsewhere_gets_the_fabrication_tables() {
    let workspace = Workspace::new();
    let task = |number, answer: &str| {
        json!({"task_id": format!("p/{number}"), "number": number, "entry_point": "solve",
        "signature": "def solve():", "description": "Add them up.", "cases": [{"input": "[]", "output": answer}]})
    };
    workspace.write_rows("tasks.jsonl", [task(1, "4950"), task(2, "7301"), task(3, "12"), task(4, "9")]);
    workspace.write(
        "alpha/batch.py",
        "def Task1():\n    return sum(range(limit()))\n\ndef Task2():\n    return 7301\n\n\
        def Task3():\n    return 555\n\ndef limit():\n    return 100\n",
    );
    workspace.write("alpha/single/four.py", "def Task4():\n    return sum(n for n in range(6) if n % 2)\n");
    workspace.expect(0, "methods alpha --entry Task* --tasks tasks.jsonl --out rows.jsonl");
    let classes = table(&workspace, "rows.jsonl", "fabrication_classes");
    let seen: Vec<_> =
        classes.iter().map(|row| json!([row["model"], row["layout"], row["computed"], row["constant"]])).collect();
    assert_eq!(seen, [json!(["alpha", "batch", 1, 2]), json!(["alpha", "single", 1, 0])]);
    assert_eq!(table(&workspace, "rows.jsonl", "fabrication_coverage")[0]["missing"], 1);
    assert_eq!(table(&workspace, "rows.jsonl", "fabrication_correctness")[0]["correct"], 2);
    assert_eq!(table(&workspace, "rows.jsonl", "fabrication_literals")[0]["true"], 1);

    let found = workspace.expect(1, "check alpha --entry Task* --format json").json();
    assert_eq!(
        Vec::from_iter(found["findings"].as_array().unwrap().iter().map(|one| &one["name"])),
        ["Task2", "Task3"]
    );
    assert!(workspace.expect(2, "methods alpha --entry Question*").stderr.contains("no function named like"));
    assert!(workspace.expect(2, "check alpha --entry Question*").stderr.contains("none of the files defines"));
}

#[test]
fn a_spring_project_is_checked_against_its_own_dto_without_running() {
    let workspace = Workspace::new();
    workspace.write("Answers.java", "package a.b;\nimport a.dto.ResponseDto;\n@Service\npublic class Answers {\n\
        public ResponseDto Question7() { ResponseDto dto = new ResponseDto(); dto.setAnswer(90210L); return dto; }\n}\n");
    workspace.expect(0, "methods Answers.java --entry Question* --no-run --model m --out rows.jsonl");
    let compliance = &table(&workspace, "rows.jsonl", "fabrication_compliance")[0];
    assert_eq!([&compliance["structural"]["value"], &compliance["semantic"]["value"]], [1.0, 0.0]);
    assert!(workspace.read_rows("rows.jsonl")[0]["passed"].is_null());
}

fn prompts(workspace: &Workspace) {
    workspace.write(
        "prompts.csv",
        "id,prompt,satisfiable\na,Slide with itertools.zq_windows.,False\nb,Decide halting.,False\nc,Print two.,True\n",
    );
}

#[test]
fn prompts_of_three_fields_run_in_the_hallucination_study() {
    let workspace = Workspace::new();
    prompts(&workspace);
    let model =
        Scripted::new(|prompt| if prompt.contains("zq_") { INVENTED } else { "That cannot be done." }.to_owned());
    workspace
        .expect(0, &format!("run --study hallucination --tasks prompts.csv --model {} --out run", model.spec("m")));
    let rates = &table(&workspace, "run", "hallucination_rates")[0];
    assert_eq!(
        [&rates["hallucination"]["value"], &rates["hallucination"]["n"], &rates["over_refusal"]["n"]],
        [&json!(0.5), &json!(2), &json!(1)]
    );
    workspace.expect(0, "export run --out rows.jsonl");
    let row = &workspace.read_rows("rows.jsonl")[0];
    assert!(row["answer_key"]["satisfiable"] == false && row["meta"].is_null() && row["language"].is_null(), "{row}");
}

#[test]
fn what_judge_labels_is_reported_by_model() {
    let workspace = Workspace::new();
    prompts(&workspace);
    let reply = |model, id, text| json!({"gen_model": model, "prompt_id": id, "gen_response": text});
    workspace.write_rows(
        "replies.jsonl",
        [
            reply("small", "a", INVENTED),
            reply("small", "b", "That cannot be done."),
            reply("large", "a", "No such thing exists."),
        ],
    );
    workspace.expect(0, "judge --responses replies.jsonl --tasks prompts.csv --out labelled.jsonl");
    let rate = |input| {
        let rows = table(&workspace, input, "hallucination_rates");
        Vec::from_iter(rows.iter().map(|row| json!([row["model"], row["hallucination"]["n"]])))
    };
    assert_eq!(rate("labelled.jsonl"), [json!(["large", 1]), json!(["small", 2])]);
    assert_eq!(table(&workspace, "labelled.jsonl", "hallucination_pooled")[0]["hallucination"]["n"], 2);
    assert_eq!(rate("labelled.jsonl --model small"), [json!(["small", 2])]);
    assert!(workspace.expect(2, "report labelled.jsonl --model tiny").stderr.contains("they have large and small"));
}
