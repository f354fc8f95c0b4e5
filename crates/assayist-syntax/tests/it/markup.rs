use assayist_core::Language::*;
use assayist_core::{Style, Task};
use assayist_syntax::{Source, assemble, entry_point_of, stop_sequences};

use crate::assemble::task;

const AREA: &str = "def area(r):\n    return r * r";

fn code(task: &Task, source: Source<'_>) -> String {
    assemble(task, None, source, None).expect("there is code").code.trim().to_owned()
}

#[test]
fn wrappings_are_taken_off() {
    let draft = "```python\ndef area(r):\n    return 0\n```";
    for reply in [
        format!("{AREA}</s>"),
        format!("[BEGIN] {AREA} [DONE]"),
        format!("{AREA}</code>\nThat's it."),
        format!("python\n{AREA}\nnote: it is short\nprint(area(2))"),
        format!("'''python\n{AREA}\n'''"),
        format!("{AREA}<｜end▁of▁sentence｜>"),
        format!("{AREA}<end_of_turn>\n<start_of_turn>user\nAnother?\n{draft}"),
        format!("<|im_start|>user\nWrite it.<|im_end|>\n<|im_start|>assistant\n{AREA}<|im_end|>"),
        format!("So: <solution>{AREA}</solution>"),
        format!("<answer>```\n{AREA}```</answer>"),
        format!(" '{AREA}' \n[DONE]\nNext task:\n{draft}"),
        format!("> > ```py\n> > {}\n> > ```", AREA.replace('\n', "\n> > ")),
        format!("<pre><code class=\"python\">{AREA}</code></pre>"),
        format!("\u{feff}{}", AREA.replace("    ", "\u{a0}\u{a0}\u{a0}\u{a0}")),
        format!("Solution\n{AREA}\nTime: O(1)\nDone"),
        format!("```python\n{AREA}\n\nIt squares the radius.\nNothing else, really."),
        format!("<think>a</think>\n```\n{AREA}\n```\n<think>\n{draft}\n</think>\nThat stands."),
    ] {
        assert_eq!(code(&task(Python, ""), Source::Response(&reply)), AREA, "{reply}");
    }
}

#[test]
fn markup_that_belongs_to_the_program_stays() {
    for (language, program) in [
        (Python, "def area(r):\n    return r.split('<|im_end|>')[0] + \"it's </s>\""),
        (Python, "def area(r):\n    return '''\n<answer>\n> quoted</answer>\n[DONE]\n'''"),
        (Python, "DONE = 0\ndef area(r):\n    return r[DONE]"),
        (Python, "def area(r):\n    return (r\n> 1)"),
        (JavaScript, "function area(r) {\n  return `\n<output>${r}</output>\n`;\n}"),
    ] {
        assert_eq!(code(&task(language, ""), Source::Response(&format!("```\n{program}\n```"))), program);
    }
}

#[test]
fn a_stray_first_margin_is_mended() {
    let program = Task { style: Style::Stdin, ..task(Python, "") };
    for text in ["n = input()\nprint(n)", "for line in open(0):\n    print(line)\nprint()"] {
        for margin in [" ", "  "] {
            assert_eq!(code(&program, Source::Response(&format!("```\n{margin}{text}\n```"))), text);
        }
    }
    for margin in ["   ", "     "] {
        let body = format!("{margin}s = r\n    return s\n");
        assert_eq!(
            code(&task(Python, "def area(r):\n"), Source::Response(&body)),
            "def area(r):\n    s = r\n    return s"
        );
    }
}

#[test]
fn a_gap_is_filled_by_a_completion_a_fragment_or_a_whole_function() {
    let task = Task { suffix: "    return s\n".into(), ..task(Python, "def area(r):\n") };
    let whole = "def area(r):\n    s = r * r\n    return s";
    for source in [
        Source::Completion("    s = r * r\n<|endoftext|>more"),
        Source::Response("```python\ns = r * r\n```"),
        Source::Response("    s = r * r"),
        Source::Response(&format!("```\n{whole}\n```")),
    ] {
        assert_eq!(code(&task, source), whole, "{source:?}");
    }
    assert_eq!(assemble(&task, None, Source::Response("I cannot help with that."), None), None);
}

#[test]
fn an_echo_of_a_skeleton_does_not_displace_the_class() {
    let skeleton =
        "class Box:\n    def __init__(self):\n        self.n = 1\n    def size(self):\n        \"\"\"Size.\"\"\"\n";
    let answer = "class Box:\n    def size(self):\n        return 1";
    let task = Task { entry_point: Some("Box".into()), ..task(Python, skeleton) };
    assert_eq!(code(&task, Source::Response(&format!("```\n{answer}\n```\nfor\n```\n{skeleton}```"))), answer);
}

#[test]
fn a_translated_task_goes_by_the_name_in_its_stub() {
    assert_eq!(entry_point_of(&task(JavaScript, "const areaOf = (r) => {\n")), Some("areaOf"));
    assert_eq!(entry_point_of(&task(JavaScript, "function area(r) {}\nfunction half(r) {\n")), Some("area"));
}

#[test]
fn stop_sequences_are_the_files_own_or_the_languages() {
    let function = task(Python, "def area(r):\n");
    assert!(stop_sequences(&function).contains(&"\ndef ".to_owned()));
    assert_eq!(stop_sequences(&Task { stop_tokens: vec!["\n}".into()], ..function.clone() }), ["\n}"]);
    assert!(stop_sequences(&Task { style: Style::Stdin, ..function }).is_empty());
}
