use assayist_core::Language;
use assayist_syntax::{code_blocks, without_reasoning};

#[track_caller]
fn check(reply: &str, expected: &[&str]) {
    let found: Vec<_> = code_blocks(reply).into_iter().map(|block| block.code.trim_end().to_owned()).collect();
    assert_eq!(found, expected);
}

#[test]
fn a_block_has_its_place_and_language() {
    let reply = "Here:\n```C++\nint a;\n```\nand\n~~~\nb\n";
    let blocks = code_blocks(reply);
    let facts: Vec<_> =
        blocks.iter().map(|block| (&reply[block.range.clone()], block.language, block.closed)).collect();
    assert_eq!(facts, [("int a;\n", Some(Language::Cpp), true), ("b\n", None, false)]);
}

#[test]
fn fences_may_be_indented_or_share_a_line() {
    check("1. Do this:\n      ```python\n      if a:\n          b\n      ```\n", &["if a:\n    b"]);
    check("Sure! ```python\na = 1\n```", &["a = 1"]);
    check("```python\na = 1```\nDone.", &["a = 1"]);
    check("```python def f():\n    return 1\n```", &["def f():\n    return 1"]);
    check("Use ```python print(1)``` here.", &["print(1)"]);
    check("```python\r\na = 1\r\n```\r\n", &["a = 1"]);
    check("```python title=\"a.py\"\na = 1\n```", &["a = 1"]);
}

#[test]
fn backticks_in_a_sentence_are_no_block() {
    check("Wrap it in ```these``` marks, or ``` alone.\n```\na\n```", &["a"]);
}

#[test]
fn a_new_fence_ends_an_unclosed_one() {
    check("```python\na = 1\n```python\nb = 2\n```", &["a = 1", "b = 2"]);
}

#[test]
fn nested_fences() {
    check("````markdown\nText\n```python\na\n```\n````\nMore.\n```\nb\n```", &["a", "b"]);
    check("````\n```python\na\n```\n````\nMore.", &["a"]);
    for inner in ["    ```\n    f()\n    ```", "```python\nf()\n```"] {
        let code = format!("def f():\n    \"\"\"Use:\n{inner}\n    \"\"\"\n    return 1");
        check(&format!("```python\n{code}\n```\nDone."), &[&code]);
    }
    let documented = "/// ```\n/// f();\n/// ```\nfn f() {}";
    check(&format!("```rust\n{documented}\n```"), &[documented]);
    check("```python\nprint('```')\n```", &["print('```')"]);
}

#[test]
fn a_broken_docstring_does_not_hide_later_blocks() {
    check("```python\n\"\"\"oops\n```\nFixed:\n```python\na\n```", &["\"\"\"oops", "a"]);
}

#[test]
fn tags() {
    check("[PYTHON]\na = 1\n[/PYTHON]\n[TESTS]\nassert a\n[/TESTS]", &["a = 1"]);
    check("[PYTHON]a = 1[/PYTHON]", &["a = 1"]);
    check("[PYTHON]\n```\na = 1\n```\n[/PYTHON]", &["a = 1"]);
    check("Put it between [PYTHON] and [/PYTHON] tags.", &[]);
}

#[test]
fn reasoning_is_dropped() {
    assert_eq!(without_reasoning(" <think>draft</think>answer"), "answer");
    assert_eq!(without_reasoning("draft\n</think>\nanswer"), "\nanswer");
    assert_eq!(without_reasoning("<think>never ends"), "");
    assert_eq!(without_reasoning("s.split('</think>')[0]"), "s.split('</think>')[0]");
}
