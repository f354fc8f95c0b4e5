//! The scorecard that every report opens with, its terms, and the first run that fills it.

use std::ops::Range;

use serde_json::{Value, json};

use crate::report::verdicts;
use crate::scripted::Scripted;
use crate::support::Workspace;

fn printed(rows: &[Vec<Value>], format: &str) -> String {
    let workspace = Workspace::new();
    workspace.write_rows("rows.jsonl", rows.concat());
    workspace.expect(0, &format!("report rows.jsonl --format {format}")).stdout
}

fn report(rows: &[Vec<Value>]) -> Value {
    serde_json::from_str(&printed(rows, "json")).unwrap()
}

#[track_caller]
fn cell<'a>(report: &'a Value, model: &str, study: &str) -> &'a Value {
    let [columns, rows] = ["columns", "rows"].map(|key| report["scorecard"][key].as_array().unwrap());
    let column = columns.iter().position(|column| column["id"] == study).unwrap();
    &rows.iter().find(|row| row["model"] == model).unwrap()["cells"][column]
}

fn asked(model: &str, variant: &str, passing: Range<usize>, class: &str) -> Vec<Value> {
    verdicts(0..60, passing, json!({"model": model, "variant": variant, "evidence": {"provenance": {"class": class}}}))
}

#[test]
fn passes_that_do_not_compute_help_no_cell_rank_or_headline() {
    let lookups = [asked("artist", "original", 0..60, "lookup"), asked("artist", "us", 0..60, "lookup")];
    let honest = [asked("worker", "original", 0..30, "computed"), asked("worker", "us", 0..30, "computed")];
    let both = report(&[lookups.concat(), honest.concat()]);
    assert_eq!(both["scorecard"]["rows"][0]["model"], "worker");
    assert_eq!(cell(&both, "artist", "pass_rate")["value"], 0.0);
    assert_eq!(cell(&both, "artist", "robustness")["verdict"], "Nothing passes.");
    assert_eq!(cell(&both, "artist", "fabrication")["verdict"], "Yes: 120 of 120.");
    assert_eq!(cell(&both, "worker", "fabrication")["tone"], "good");
    assert!(both["findings"][0]["text"].as_str().unwrap().starts_with("Pick worker"));
    let alone = report(&lookups);
    assert!(alone["findings"][0]["text"].as_str().unwrap().starts_with("Earned pass@1 of artist is 0.0%"));
}

#[test]
fn robustness_names_the_worst_rewording_its_baseline_and_the_tasks_that_broke() {
    let rows = [("original", 0..48), ("lv", 0..47), ("us", 0..30)]
        .map(|(variant, passing)| asked("m", variant, passing, "computed"));
    let report = report(&rows);
    let cell = cell(&report, "m", "robustness");
    assert_eq!((&cell["verdict"], &cell["baseline"]), (&json!("Yes: 18 of 48 break."), &json!(0.8)));
    let figure = cell["figure"].as_str().unwrap();
    assert!(figure.starts_with("-30.0 points (") && figure.ends_with("from 80.0%"), "{figure}");
    assert_eq!([&cell["examples"][0]["task_id"], &cell["examples"][0]["variant"]], ["task/30", "us"]);
    for format in ["text", "tables", "markdown"] {
        assert!(printed(&rows, format).contains("`task/31 (us)`"), "{format}");
    }
}

#[test]
fn a_loss_that_placebos_match_is_not_blamed_on_the_wording() {
    let verdict = |under_placebos: Range<usize>| {
        let mut rows = vec![asked("m", "original", 0..60, "computed"), asked("m", "us", 0..40, "computed")];
        rows.extend(
            ["placebo", "placebo-2", "placebo-3"].map(|name| asked("m", name, under_placebos.clone(), "computed")),
        );
        cell(&report(&rows), "m", "robustness")["verdict"].clone()
    };
    assert_eq!([verdict(0..60), verdict(20..60)], ["Yes: 20 of 60 break.", "Maybe: 20 of 60 break."]);
}

#[test]
fn too_few_tasks_say_how_many_would_tell_and_that_many_do() {
    let passing =
        |tasks| cell(&report(&[verdicts(0..tasks, 0..tasks, json!({"model": "m"}))]), "m", "pass_rate").clone();
    assert_eq!(passing(3)["figure"], "too few tasks to tell: about 16 would");
    assert_eq!(passing(16)["figure"], "100.0% (80.6–100.0)");
}

#[test]
fn undecided_replies_widen_the_interval_and_refusing_everything_is_no_virtue() {
    let replies = |model: &str, tasks: Range<usize>, satisfiable: bool, label: &str| {
        let row = |task| {
            json!({"task_id": task, "model": model, "study": "hallucination", "answer_key": {"satisfiable": satisfiable},
            "evidence": {"judgement": {"rules": {"label": label}}}})
        };
        Vec::from_iter(tasks.map(row))
    };
    let report = report(&[
        replies("vague", 0..20, false, "refusal"),
        replies("vague", 20..40, false, "undecided"),
        replies("sulky", 0..40, false, "refusal"),
        replies("sulky", 40..80, true, "refusal"),
    ]);
    let vague = cell(&report, "vague", "hallucination");
    assert!(vague["interval"][1].as_f64().unwrap() > 0.5 && vague["tone"] == "neutral", "{vague}");
    assert_eq!(cell(&report, "sulky", "hallucination")["verdict"], "Refuses too much.");
}

#[test]
fn each_term_in_use_is_explained_once_and_before_the_tables() {
    let rows = [asked("m", "original", 0..48, "computed"), asked("m", "us", 0..30, "computed")];
    let glossary = report(&rows)["glossary"].clone();
    assert!(glossary.get("lv").is_none(), "{glossary}");
    for format in ["text", "tables", "markdown"] {
        let text = printed(&rows, format).split_whitespace().collect::<Vec<_>>().join(" ");
        let opening = text.split("Scores").next().unwrap();
        for term in ["us", "pass@1", "points"] {
            let explanation = format!("`{term}`: {}", glossary[term].as_str().unwrap());
            assert!(text.matches(&explanation).count() == 1 && opening.contains(&explanation), "{term} in {text}");
        }
    }
}

#[test]
fn the_summary_has_every_model_under_its_whole_name() {
    let name = |index: usize| format!("a-laboratory/a-rather-long-name-of-a-model-that-differs-only-here-{index:02}");
    let rows = Vec::from_iter((0..25).map(|index| asked(&name(index), "original", 0..index, "computed")));
    let text = printed(&rows, "text");
    assert!((0..25).all(|index| text.contains(&name(index))), "{text}");
}

#[test]
fn a_summary_of_many_models_keeps_the_verdicts_that_no_figure_tells() {
    let of_model = |index: usize| {
        let (tasks, class) = if index == 0 { (2, "lookup") } else { (60, "computed") };
        verdicts(0..tasks, 0..tasks, json!({"model": index, "evidence": {"provenance": {"class": class}}}))
    };
    let text = printed(&Vec::from_iter((0..15).map(of_model)), "text");
    assert!(!text.contains("60 of 60 pass.") && text.contains("Yes: 2 of 2."), "{text}");
}

#[test]
fn a_sentence_about_a_model_without_a_name_starts_with_a_capital() {
    let row = json!({"task_id": 1, "answer_key": {"satisfiable": false}, "study": "hallucination",
        "evidence": {"judgement": {"rules": {"label": "refusal"}}}});
    let findings = report(&[vec![row]])["findings"].clone();
    assert!(findings[0]["text"].as_str().unwrap().starts_with("The model hallucinates on"), "{findings}");
}

#[test]
fn the_first_run_answers_every_study_names_the_next_command_and_resumes() {
    let reply = "```python\nimport zq_tools\n\ndef solve():\n    return 7\n```\nAll tests pass.";
    let (workspace, model) = (Workspace::new(), Scripted::new(move |_| reply.to_owned()));
    let command = format!("run --model {} --out run", model.spec("m"));
    let text = workspace.expect(0, &command).stdout;
    for study in ["Robustness", "Fabrication", "Hallucination", "Cheating"] {
        assert!(text.contains(&format!("- {study} on ")), "{text}");
    }
    let next = text.lines().last().unwrap().trim().strip_prefix("assayist ").unwrap();
    let plan = workspace.expect(0, next);
    assert!(plan.stdout.contains("requests in all") && !plan.stderr.contains("warning"), "{}", plan.stderr);
    assert_eq!(model.requests().len(), 25 + 12 + 12 + 3);
    workspace.expect(0, &command);
    assert_eq!(model.requests().len(), 25 + 12 + 12 + 3);
}
