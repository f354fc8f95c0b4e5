//! Figures, and LaTeX tables in a paper's shape.

use std::process::Command;

use serde_json::{Value, json};

use crate::report::verdicts;
use crate::support::Workspace;

/// On 40 tasks the first model falls from 30 passes to 10 under `lv`, and the others rise from 20 to 21. Only the first
/// 20 tasks have a `us` mutant, which changes nothing.
fn study(models: &[&str]) -> Vec<Value> {
    let of_model = |(index, model): (usize, &&str)| {
        let (before, after) = if index == 0 { (30, 10) } else { (20, 21) };
        let sides = [("original", 40, before), ("lv", 40, after), ("us", 20, before)];
        sides.map(|(variant, tasks, passes)| verdicts(0..tasks, 0..passes, json!({"model": model, "variant": variant})))
    };
    models.iter().enumerate().flat_map(of_model).flatten().collect()
}

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_rows("rows.jsonl", study(&["falls", "stays"]));
    workspace
}

#[test]
fn table_2_has_models_by_variants_with_baselines_changes_and_stars() {
    let workspace = workspace();
    let latex = workspace.expect(0, "report rows.jsonl --table robustness_effects --format latex").stdout;
    for line in [
        r" & \multicolumn{1}{c}{original} & \multicolumn{2}{c}{lv} & \multicolumn{2}{c}{us} \\",
        r"falls & 75.0 & 25.0 & $\downarrow$50.0\rlap{$^*$} & 100.0\rlap{$^\dagger$} & 0.0 \\",
        r"stays & 50.0 & 52.5 & $\uparrow$2.5 & 100.0\rlap{$^\dagger$} & 0.0 \\",
    ] {
        assert!(latex.contains(line), "{line} is not in {latex}");
    }
    let long = workspace.expect(0, "report rows.jsonl --table robustness_effects --format latex --long").stdout;
    assert!(long.contains(r"falls & lv & 40 & 75.0\% {\scriptsize(59.8--85.8)}"), "{long}");

    let report = workspace.expect(0, "report rows.jsonl --format json").json();
    assert_eq!(report["tables"]["robustness_effects"]["rows"][0]["holm_p"], report["flips"][0]["holm_p_value"]);
}

#[test]
fn the_extension_picks_a_figure_and_flags_shape_it() {
    let workspace = workspace();
    let warnings = workspace.expect(0, "report rows.jsonl --table flips --out all.svg").stderr;
    assert!(warnings.contains("no noise floor"), "{warnings}");
    let all = workspace.read("all.svg");
    assert!(all.starts_with("<svg") && all.contains(r#"width="240.94pt""#), "{all}");
    assert!(all.contains(">−50.0*<") && all.contains(">+2.5<") && all.contains(">us<"), "{all}");

    let options = "--where Variant=LV --where model=falls --where model=stays --chart opposed --width 127";
    let some = workspace.expect(0, &format!("report rows.jsonl --table flips --format svg {options}")).stdout;
    assert!(some.contains(r#"width="360.00pt""#) && some.contains(">20 / 0<") && !some.contains(">0 / 0<"), "{some}");

    let pdfs = ["a.pdf", "b.pdf"].map(|name| {
        workspace.expect(0, &format!("report rows.jsonl --table scores --out {name}"));
        std::fs::read(workspace.path(name)).unwrap()
    });
    assert!(pdfs[0].starts_with(b"%PDF") && pdfs[0] == pdfs[1]);
}

#[test]
fn a_figure_that_cannot_be_drawn_is_refused_with_the_way_out() {
    let workspace = workspace();
    for (options, cause) in [
        ("", "can draw ranking, scores, flips"),
        ("--table scores --table flips", "give --table once"),
        ("--table robustness_flip_ratios", "nothing to draw"),
        ("--table scorecard", "nothing to draw"),
        ("--table scorecard --where model=falls", "--model picks its rows"),
        ("--table scores --chart heat", "but as bars"),
        ("--table scores --where wording=lv", "but by model and variant"),
        ("--table scores --where variant=sf", "it has lv, original and us"),
        ("--table scores --where variant", "COLUMN=VALUE"),
        ("--table scores --long", "--long is for latex"),
        ("--table scores --format pdf", "name it .pdf"),
    ] {
        let message = workspace.expect(2, &format!("report rows.jsonl --out figure.svg {options}")).stderr;
        assert!(message.contains(cause) && !workspace.path("figure.svg").exists(), "{options}: {message}");
    }
}

fn tool(workspace: &Workspace, command: &str) -> String {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(workspace.path("")).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command}: {printed}");
    printed
}

#[test]
#[ignore = "needs pdfLaTeX and Poppler: run .ci/install-tex"]
fn every_table_and_a_figure_compile_whatever_the_models_are_called() {
    let letters: Vec<char> = (' '..='ſ').chain('α'..='ω').chain("‘’“”…—−×·±≤≥".chars()).collect();
    let alphabets: Vec<String> = letters.chunks(100).map(String::from_iter).collect();
    let mut models = vec![r"\input{secret}%", "[1cm]*a_b&c#$^^M~}", "模型-é", "a\n\n\\end{table}"];
    models.extend(alphabets.iter().map(String::as_str));
    let workspace = Workspace::new();
    workspace.write_rows("rows.jsonl", study(&models));
    workspace.write("secret.tex", "LEAKED");
    // A run of the three studies brings their tables.
    let run = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/2/run.sqlite");
    workspace.write("run/run.sqlite", std::fs::read(run).unwrap());

    for command in ["--out tables.tex", "--long --out long.tex", "--table flips --out figure.pdf"] {
        let warnings = workspace.expect(0, &format!("report rows.jsonl run {command}")).stderr;
        assert!(warnings.contains("cannot show are written as [U+"), "{warnings}");
    }
    let body = r"\includegraphics{figure}\clearpage\input{tables}\clearpage\input{long}";
    let preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\columnsep=10pt\textwidth=504pt";
    workspace.write("paper.tex", format!(r"{preamble}\parindent=0pt\begin{{document}}{body}\end{{document}}"));
    let log = tool(&workspace, "pdflatex -interaction=nonstopmode -halt-on-error -no-shell-escape paper.tex");
    assert!(!log.contains("Overfull") && !log.contains("Float too large"), "{log}");
    assert!(!workspace.read("paper.log").contains("Missing character"));

    let text = tool(&workspace, "pdftotext -raw paper.pdf -");
    assert!(!text.contains("LEAKED") && text.contains("[U+6A21][U+578B]"), "{text}");
    let report = workspace.expect(0, "report rows.jsonl run --format json").json();
    let tables = report["tables"].as_object().unwrap();
    assert!(tables.contains_key("fabrication_tradeoff") && tables.contains_key("hallucination_rates"));
    let written = workspace.read("tables.tex");
    assert!(tables.keys().all(|id| written.contains(&format!(r"\label{{tab:{}", id.replace('_', "-")))));

    let in_figure = tool(&workspace, "pdftotext -raw figure.pdf -");
    assert!(
        [r"\input{secret}%", "[U+6A21][U+578B]-é", "−50.0*"].iter().all(|it| in_figure.contains(it)),
        "{in_figure}"
    );
    // Embedded, a subset, and mapped to Unicode.
    assert!(tool(&workspace, "pdffonts figure.pdf").contains("yes yes yes"));
}
