use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use assayist_core::{Layers, content};
use assayist_mutate::{Ablated, Layer, Prompt};
use assayist_tasks::{TaskSet, render};
use serde_json::{Value, json};

use crate::scripted::{Scripted, completion, prompt};
use crate::support::Workspace;

/// Tasks that say what to do with a negative number twice: in a constraint, and in an example.
fn with_tasks(count: usize) -> Workspace {
    let task = |n: usize| {
        json!({
            "task_id": format!("T/{n}"),
            "entry_point": "shift_up",
            "signature": "def shift_up(x: int) -> int:",
            "description": format!("Return the given integer plus <{n}>."),
            "constraints": ["If x is below 0, the result is -77."],
            "examples": [{"input": "shift_up(-5)", "output": "-77"}],
            "cases": [{"input": "[1]", "output": (n + 1).to_string()}, {"input": "[-3]", "output": "-77"}],
        })
    };
    let workspace = Workspace::new();
    workspace.write_rows("tasks.jsonl", (0..count).map(task));
    workspace
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

/// Code for the function that `prompt` names, with one branch that no test takes.
fn solution(prompt: &str, is_right: bool) -> String {
    let (name, n) = (between(prompt, "def ", "("), between(prompt, "<", ">"));
    let special = if is_right { -77 } else { 0 };
    format!(
        "```python\ndef {name}(x):\n    if x < 0:\n        return {special}\n    if x > 9:\n        x = x + 0\n    return x + {n}\n```"
    )
}

fn table(workspace: &Workspace, input: &str, id: &str) -> Vec<Value> {
    let report = workspace.expect(0, &format!("report {input} --format json")).json();
    report["tables"][id]["rows"].as_array().unwrap_or_else(|| panic!("no table {id}")).clone()
}

fn row<'a>(rows: &'a [Value], labels: &[(&str, &str)]) -> &'a Value {
    let found = rows.iter().find(|row| labels.iter().all(|(key, value)| row[key] == *value));
    found.unwrap_or_else(|| panic!("no row {labels:?} in {rows:#?}"))
}

fn study(model: &Scripted, flags: &str) -> String {
    format!("run --study robustness --tasks tasks.jsonl --model {} {flags}", model.spec("m"))
}

#[test]
fn mutate_writes_a_seeded_row_for_each_task_and_kind() {
    let workspace = with_tasks(3);
    let made = |seed: u32| workspace.expect(0, &format!("mutate --tasks tasks.jsonl --seed {seed}")).stdout;
    assert_eq!(made(1), made(1));
    assert_ne!(made(1), made(2));
    workspace.write("mutants.jsonl", made(1));
    let rows = workspace.read_rows("mutants.jsonl");
    assert_eq!(rows.len(), 15);
    for row in &rows {
        let (text, edit) = (row["prompt"].as_str().unwrap(), &row["edits"][0]);
        assert_eq!(
            edit["after"],
            text[edit["start"].as_u64().unwrap() as usize..edit["end"].as_u64().unwrap() as usize]
        );
        assert_eq!(row["entry_point"] == "shift_up", row["variant"] != "lv");
    }
    workspace.expect(0, "mutate --tasks tasks.jsonl --mutants mutants.jsonl --out again.jsonl");
    let edits = |rows: &[Value]| Vec::from_iter(rows.iter().map(|row| row["edits"].clone()));
    assert_eq!(edits(&workspace.read_rows("again.jsonl")), edits(&rows));
    assert!(workspace.expect(2, "mutate --tasks tasks.jsonl --kind vague").stderr.contains("choose lv"));
}

#[test]
fn dropping_a_found_layer_is_the_same_as_never_writing_it() {
    let set = TaskSet::open("starter", &Default::default()).unwrap();
    for task in set.tasks() {
        let layers = task.layers.clone().unwrap();
        for (layer, rest) in [
            (Layer::Examples, Layers { examples: Vec::new(), ..layers.clone() }),
            (Layer::Constraints, Layers { constraints: Vec::new(), ..layers.clone() }),
            (Layer::IoFormat, Layers { io_format: String::new(), ..layers.clone() }),
        ] {
            let ablated = Ablated::new(&Prompt::new(&task.prompt, task.entry_point.as_deref()), layer).unwrap();
            let plain = |text: &str| text.replace("r\"\"\"", "\"\"\"");
            assert_eq!(plain(&ablated.text), plain(&render(&rest, task.style, task.language)), "{} {layer}", task.id);
        }
    }
}

#[test]
fn the_study_shows_that_redundancy_protects() {
    let workspace = with_tasks(10);
    let model = Scripted::new(|prompt| solution(prompt, prompt.contains("-77")));
    let command = study(&model, "--ablate examples,constraints --out out");
    workspace.expect(0, &command);
    assert!(table(&workspace, "out", "robustness_effects").iter().all(|row| row["change"]["value"] == 0.0));
    let crossed = table(&workspace, "out", "robustness_layers_crossed");
    let us = row(&crossed, &[("variant", "us"), ("factors", "layers=no-examples")]);
    assert_eq!([&us["with_the_layer"]["value"], &us["interaction"]["value"]], [0.0, -1.0]);
    // Without its constraints a task has none to remove.
    assert!(!crossed.iter().any(|row| row["variant"] == "us" && row["factors"] == "layers=no-constraints"));
    assert!(workspace.read("out/report.html").contains("Mutations against the noise floor"));

    assert_eq!(model.requests().len(), 10 * (8 + 5 + 4));
    workspace.expect(0, &command);
    workspace.expect(0, "regrade out");
    assert_eq!(model.requests().len(), 10 * (8 + 5 + 4));
}

#[test]
fn a_mutation_is_blamed_only_beyond_the_placebos() {
    let workspace = with_tasks(8);
    let set = TaskSet::open(workspace.path("tasks.jsonl").to_str().unwrap(), &Default::default()).unwrap();
    let originals: Vec<String> = set.tasks().iter().map(|task| task.prompt.clone()).collect();
    let brittle =
        Scripted::new(move |prompt| solution(prompt, originals.iter().any(|original| prompt.ends_with(original))));
    let needs_constraint = Scripted::new(|prompt| solution(prompt, prompt.contains("Constraints")));
    workspace
        .expect(0, &study(&needs_constraint, &format!("--model {} --mutations us --out out", brittle.spec("brittle"))));
    let floor = table(&workspace, "out", "robustness_noise_floor");
    let (real, noise) = (row(&floor, &[("model", "m")]), row(&floor, &[("model", "brittle")]));
    assert_eq!((&real["beyond_placebos"]["value"], real["p"].as_f64()), (&json!(-1.0), Some(0.25_f64.powi(8))));
    assert_eq!([&noise["flipped"]["value"], &noise["extra_flips"]["value"], &noise["p"]], [1.0, 0.0, 1.0]);

    let coverage = &table(&workspace, "out", "robustness_coverage")[0];
    assert_eq!((&coverage["direction"], &coverage["measured"]), (&json!("pass to fail"), &json!(16)));
    assert_eq!([&coverage["median_line_coverage"], &coverage["mean_branch_coverage"]["value"]], [5.0 / 6.0, 0.75]);
    assert_eq!(table(&workspace, "out", "robustness_changes")[0]["pass_to_fail"], 16);
}

#[test]
fn shards_make_the_mutants_of_the_whole_run() {
    let workspace = with_tasks(4);
    let model = Scripted::new(|prompt| solution(prompt, prompt.contains("shift_up")));
    for flags in ["--out whole", "--shard 0/2 --out a", "--shard 1/2 --out b"] {
        workspace.expect(0, &study(&model, &format!("--mutations lv --placebos 0 {flags}")));
    }
    workspace.expect(0, "merge a b --out merged");
    assert_eq!(workspace.expect(0, "export merged").stdout, workspace.expect(0, "export whole").stdout);
}

#[test]
fn plain_rows_give_the_papers_tables() {
    let workspace = Workspace::new();
    // For each model and variant, the verdicts of ten tasks. A space is a task without that mutant.
    let verdicts = [
        ("a", "small", ["0001111111", "1101111100", "0001111110", "1001111111"]),
        ("b", "small", ["0001111111", "110111111 ", "0001111111", "1001111111"]),
        ("c", "large", ["0101111111", "0001111111", "0101111111", "0101111111"]),
    ];
    let mut rows = Vec::new();
    for (model, group, variants) in verdicts {
        for (variant, passes) in ["original", "lv", "lv-name", "placebo"].into_iter().zip(variants) {
            rows.extend(passes.chars().enumerate().filter(|(_, pass)| *pass != ' ').map(|(task, pass)| {
                let tail = if variant == "original" { String::new() } else { "s".repeat(task + 1) };
                json!({"task_id": task, "model": model, "variant": variant, "passed": pass == '1',
                       "prompt": format!("Add the value{tail}"), "meta": {"model_group": group}})
            }));
        }
    }
    // An inapplicable mutant, for which the original was asked again.
    rows.push(json!({"task_id": 9, "model": "b", "variant": "lv", "passed": false, "prompt": "Add the value"}));
    workspace.write_rows("rows.jsonl", rows);
    let lv = |id: &str, model: &str| {
        row(&table(&workspace, "rows.jsonl", id), &[("model", model), ("variant", "lv")]).clone()
    };
    let small = lv("robustness_effects", "small models");
    assert_eq!((&small["pairs"], small["change"]["value"].as_f64()), (&json!(19), Some(2.0 / 19.0)));
    let ratios = lv("robustness_flip_ratios", "all models");
    assert_eq!([&ratios["fail_to_pass"], &ratios["pass_to_fail"]], [4, 3]);
    let across = table(&workspace, "rows.jsonl", "robustness_across_models");
    let counts = |variant| ["tasks", "clean", "mixed"].map(|key| row(&across, &[("variant", variant)])[key].clone());
    assert_eq!([counts("lv"), counts("placebo")], [[2, 1, 1], [1, 1, 0]]);
    let names = &table(&workspace, "rows.jsonl", "robustness_names")[0];
    assert_eq!([&names["vocabulary"]["value"], &names["name"]["value"]], [-0.1, 0.1]);
    let distances = table(&workspace, "rows.jsonl", "robustness_edit_distance");
    let change =
        |quintile| &row(&distances, &[("model", "a"), ("variant", "lv"), ("quintile", quintile)])["change"]["value"];
    assert_eq!([change("Q1"), change("Q3"), change("Q5")], [1.0, 0.0, -1.0]);
}

#[test]
fn a_mutator_tries_again_and_its_failures_are_not_inapplicable() {
    let workspace = with_tasks(5);
    let is_down = Arc::new(AtomicBool::new(true));
    let flag = Arc::clone(&is_down);
    let mutator = Scripted::raw(move |request| {
        let (statement, is_retry) =
            (between(prompt(request), "<statement>\n", "</statement>"), prompt(request).contains("<rejected>"));
        let text = match between(statement, "<", ">") {
            "0" => return completion("NOT_APPLICABLE", "stop"),
            "1" if flag.load(Ordering::SeqCst) => return (400, json!({"error": {"message": "no"}})),
            "2" if !is_retry => format!("{{\"mutated_prompt\": \"{statement}"),
            "3" => statement.replace("Return", "Bungle"),
            _ => statement.replace("Return", "Yield"),
        };
        completion(&format!("<rewritten>\n{text}</rewritten>"), "stop")
    });
    let judge = Scripted::new(|prompt| match prompt.contains("best explains") {
        true => json!({"cause": "terminology", "reason": "A <b>word</b>."}).to_string(),
        false => format!("So: {}", json!({"compliant": !prompt.contains("Bungle"), "natural": true})),
    });
    let model = Scripted::new(|prompt| solution(prompt, !prompt.contains("Yield")));
    let helpers = format!("--mutator {} --judge {}", mutator.spec("writer"), judge.spec("critic"));
    let command = study(&model, &format!("{helpers} --mutations lv --placebos 0 --out out"));
    assert!(workspace.expect(0, &format!("{command} --dry-run")).stdout.contains("20 requests in all"));
    let counts = || {
        let row = &table(&workspace, "out", "robustness_mutants")[0];
        ["used", "inapplicable", "rejected", "missing", "made_again"].map(|key| row[key].clone())
    };
    workspace.expect(3, &command);
    assert_eq!(counts(), [2, 1, 1, 1, 2]);
    is_down.store(false, Ordering::SeqCst);
    let summary = workspace.expect(0, &command).stdout;
    assert!(summary.split_whitespace().collect::<Vec<_>>().join(" ").contains("short of 85"), "{summary}");
    assert_eq!(counts(), [3, 1, 1, 0, 2]);
    assert_eq!(mutator.requests().len(), 1 + 2 + 2 + 3 + 1);
    assert_eq!(table(&workspace, "out", "robustness_effects")[0]["pairs"], 3);
    assert_eq!(row(&table(&workspace, "out", "robustness_root_causes"), &[("cause", "terminology")])["flips"], 3);

    let sheet = workspace.expect(0, "label-mutants export out").stdout;
    assert!(!sheet.contains("true") && sheet.matches("\"m-").count() == 4);
    let filled = |answer: &str| sheet.replace("kept?\",\"\"", &format!("kept?\",\"{answer}\""));
    for (name, answer) in [("a.csv", "yes"), ("b.csv", "Y"), ("c.csv", "no"), ("bad.csv", "perhaps")] {
        workspace.write(name, filled(answer));
    }
    let agreement =
        &workspace.expect(0, "label-mutants agreement out a.csv b.csv c.csv --format json").json()["rows"][0];
    assert_eq!(
        [&agreement["agreement"]["value"], &agreement["kappa"], &agreement["only_people_said_yes"]],
        [0.75, 0.0, 1.0]
    );
    assert!(workspace.expect(2, "label-mutants agreement out bad.csv").stderr.contains("`perhaps` is neither"));

    is_down.store(true, Ordering::SeqCst);
    let command = format!("mutate --tasks tasks.jsonl --kind lv --with {} --out made.jsonl", mutator.spec("writer"));
    workspace.expect(3, &command);
    assert!(workspace.read_rows("made.jsonl").iter().all(|row| row["task_id"] != "T/1"));
    is_down.store(false, Ordering::SeqCst);
    let before = mutator.requests().len();
    workspace.expect(0, &command);
    assert_eq!((workspace.read_rows("made.jsonl").len(), mutator.requests().len()), (5, before + 1));
}

#[test]
fn published_mutants_get_their_starter_code_back_and_are_checked() {
    let workspace = Workspace::new();
    let task = |id: &str| {
        json!({"question_id": id, "question_content": "Return the sum.", "starter_code": "class Solution:\n    def f(self, n):",
               "public_test_cases": r#"[{"input": "1", "output": "1"}]"#, "metadata": r#"{"func_name": "f"}"#})
    };
    workspace.write_rows("tasks.jsonl", ["a", "b", "c"].map(task));
    let mutant = |id: &str, original: &str, text: &str| json!({"task_id": format!("Bench/{id}"), "mutation_type": "LV", "applicable": true, "original_prompt": original, "mutated_prompt": text});
    let leaked = "INPUT:\n{\"specific_prompt\":\"Give the total.\"}";
    let rows = [
        mutant("a", "Return the sum.", "Give the total."),
        mutant("b", "Return the sum.", leaked),
        mutant("c", "Other.", "Else."),
    ];
    workspace.write_rows("theirs.jsonl", rows);
    let printed = workspace.expect(0, "mutate --tasks tasks.jsonl --kind lv --mutants theirs.jsonl --out ours.jsonl");
    assert!(printed.stderr.contains("1 loaded mutants are left out"), "{}", printed.stderr);
    let rows = workspace.read_rows("ours.jsonl");
    assert!(rows[0]["prompt"].as_str().unwrap().starts_with("Give the total.\n\nStarter code:"));
    assert_eq!((&rows[1]["applicable"], &rows[1]["validation"]["faults"]), (&json!(false), &json!(["wrapper_text"])));
    assert_eq!(rows[2]["applicable"], false);
}

/// A prompt of the user's own, and a rewording of it in 20 places, of which the 14th turns `currency` into `resource`.
fn with_own_prompt(before: &str, after: &str) -> Workspace {
    let text = |word: &str, cue: &str| {
        let words =
            (0..20_u8).map(|n| if n == 13 { cue.to_owned() } else { format!("{word}{}", char::from(b'a' + n)) });
        format!("{before}Return x plus <1>, with {}.{after}", Vec::from_iter(words).join(" and "))
    };
    let workspace = Workspace::new();
    workspace.write("prompt.txt", text("old", "currency"));
    workspace.write("reworded.txt", text("new", "resource"));
    workspace.write("tests.py", "assert pay(1) == 2\nassert pay(-1) == -77\n");
    workspace
}

fn explain_own(model: &Scripted, flags: &str) -> String {
    format!(
        "explain out --prompt prompt.txt --reworded reworded.txt --tests tests.py --model {} {flags}",
        model.spec("m")
    )
}

#[test]
fn explain_finds_a_planted_cue_among_twenty_edits() {
    let workspace = with_own_prompt("def pay(x):\n    \"\"\"", "\"\"\"\n");
    let model = Scripted::new(|prompt| solution(prompt, prompt.contains("resource")));
    let short = workspace.expect(0, &explain_own(&model, "--budget 14 --format json")).json();
    let short = &short["flips"][0]["explanation"];
    assert_eq!(
        (&short["edits"], &short["minimal"], short["cause"].as_array().unwrap().len()),
        (&json!(20), &json!(false), 10)
    );
    assert_eq!(model.requests().len(), 2 + 14);

    let sentence = "replacing 'currency' with 'resource' makes it pass (6 of 6 repeats, against 0 of 6 without)";
    assert_eq!(workspace.expect(0, "explain out").stdout, format!("pay, m, lv: {sentence}\n"));
    let asked = model.requests().len();
    assert!(workspace.expect(0, &explain_own(&model, "")).stdout.contains(sentence));
    assert_eq!(model.requests().len(), asked);
    assert_eq!(table(&workspace, "out", "robustness_explanations")[0]["explanation"], sentence);
    assert!(workspace.expect(2, "explain out --task nope").stderr.contains("no task `nope`"));
}

#[test]
fn explain_takes_a_prompt_in_prose() {
    let workspace = with_own_prompt("Write pay(x). ", "\n");
    let model = Scripted::new(|prompt| solution(&format!("def pay( {prompt}"), !prompt.contains("resource")));
    assert!(workspace.expect(2, &explain_own(&model, "")).stderr.contains("--entry"));
    let printed = workspace.expect(0, &explain_own(&model, "--entry pay"));
    assert!(printed.stdout.contains("replacing 'currency' with 'resource' makes it fail"), "{}", printed.stdout);
}

#[test]
fn explain_finds_no_cause_for_a_model_that_flips_at_random() {
    // One tosses a coin for each request. The other, like a greedy model, always answers one prompt in one way.
    for is_deterministic in [false, true] {
        let (workspace, times_asked) = (with_tasks(6), Mutex::new(HashMap::<String, u64>::new()));
        let model = Scripted::new(move |prompt| {
            let mut times_asked = times_asked.lock().unwrap();
            let times = times_asked.entry(prompt.to_owned()).or_default();
            *times += u64::from(!is_deterministic);
            solution(prompt, content::number(*times, &[prompt]).is_multiple_of(2))
        });
        workspace.expect(0, &study(&model, "--mutations lv,sf --placebos 0 --out out"));
        let printed = workspace.expect(0, "explain out").stdout;
        assert!(
            printed.lines().count() >= 3 && printed.lines().all(|line| line.contains("no cause found")),
            "{printed}"
        );
    }
}

#[test]
fn a_demonstration_and_the_papers_design_are_planned() {
    let workspace = Workspace::new();
    workspace.write("demo.toml", "studies = ['robustness']\ndemonstration = true\nmodels = ['openai:m']");
    assert!(workspace.expect(0, "run demo.toml --dry-run").stdout.contains("25 requests in all"));
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/robustness.toml");
    let plan = workspace.expect(0, &format!("run {example} --tasks starter --limit 2 --dry-run")).stdout;
    assert!(
        plan.contains("gpt-5-mini as mutator: 6 requests") && plan.contains("qwen-32b as judge: 6 requests"),
        "{plan}"
    );
    assert!(workspace.expect(2, "run demo.toml --placebos 1").stderr.contains("`placebos` must be from 3"));
}

#[cfg(feature = "local")]
#[test]
fn an_embedded_models_attention_is_shared_out() {
    let workspace = with_tasks(2);
    let checkpoint = concat!(env!("CARGO_MANIFEST_DIR"), "/../assayist-local/tests/checkpoints/qwen2");
    let flags = "--mutations us --placebos 0 --max-tokens 2 --out out";
    workspace.expect(0, &format!("run --study robustness --tasks tasks.jsonl --model local:{checkpoint} {flags}"));
    let rows = table(&workspace, "out", "robustness_attention");
    let parts = ["First token", "Chat template", "Instruction", "Signature", "Description", "Constraints", "Examples"];
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row["part"].as_str().unwrap())), parts);
    for column in ["of_all", "of_the_statement"] {
        let total: f64 = rows.iter().filter_map(|row| row[column]["value"].as_f64()).sum();
        assert!((total - 1.0).abs() < 1e-4, "{column}: {total}");
    }
}
