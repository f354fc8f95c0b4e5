use assayist_core::{Compat, Language, Style, Task};
use assayist_syntax::{Source, assemble, code_blocks, mask_literals};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::assemble::{STUB, task};

/// Text made of the pieces that extraction reacts to.
fn debris() -> impl Strategy<Value = String> {
    const PIECES: &str = "```|````|~~~|python|rust|markdown|\n|\n|\n|\r\n| |    |\t|\"\"\"|'|\"|`|\\|[PYTHON]|[/PYTHON]|<think>|</think>|\
        def area(r):|def |fn area() {|class S {|int area(int r) {|func area() {|}|(|)|;|:|return r|import os|use a::b;|\
        package p|print(area(1))|input()|//|/*|#|é|\u{a0}|😀|\0|Here it is:";
    prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..40).prop_map(|pieces| pieces.concat())
}

fn prose() -> impl Strategy<Value = String> {
    let lines =
        ["Here is the code:", "", "1. Square `r`.", "It's O(1).", "```text\n4\n```", "```python\nprint(area(2))\n```"];
    prop::collection::vec(select(lines.to_vec()), 0..5).prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..Config::default() })]

    #[test]
    fn blocks_are_in_order_and_inside_the_reply(reply in debris()) {
        let mut end = 0;
        for block in code_blocks(&reply) {
            prop_assert!(end <= block.range.start);
            prop_assert!(reply[block.range.clone()].split_whitespace().eq(block.code.split_whitespace()));
            end = block.range.end;
        }
    }

    #[test]
    fn any_text_gives_code_or_nothing(
        text in debris(),
        seen in prop::option::of(debris()),
        stub in prop_oneof![Just(STUB.to_owned()), debris()],
        language in select(Language::ALL.to_vec()),
        style in select(vec![Style::Function, Style::Stdin]),
        compat in select(vec![None, None, None, Some(Compat::Evalplus), Some(Compat::Lcb)]),
    ) {
        let task = Task { style, ..task(language, &stub) };
        for source in [Source::Response(&text), Source::Completion(&text), Source::Solution(&text)] {
            let program = assemble(&task, seen.as_deref(), source, compat);
            prop_assert!(program.is_none_or(|program| !program.code.trim().is_empty()));
        }
        prop_assert_eq!(mask_literals(language, &text).len(), text.len());
    }

    #[test]
    fn the_wrapping_of_an_answer_changes_nothing(
        before in prose(),
        after in prose(),
        margin in " {0,8}",
        marks in select(vec![("```python", "```"), ("```", "```"), ("~~~py", "~~~"), ("[PYTHON]", "[/PYTHON]"), ("", "")]),
    ) {
        let (open, close) = marks;
        let reply = format!("{before}\n{margin}{open}\n{margin}def area(r):\n{margin}    return r\n{margin}{close}\n{after}");
        let program = assemble(&task(Language::Python, ""), None, Source::Response(&reply), None).unwrap();
        prop_assert_eq!(program.code.trim(), "def area(r):\n    return r");
    }
}

#[test]
fn fuzzed_replies_give_code_or_nothing() {
    let examples = [
        "<think>\n```\nx\n```\n</think>\n1. So:\n   ```python\n   import os\n   @cache\n   def size(r):\n       return r\n   print(size(1))\n   ```\n",
        "[PYTHON]\nclass Solution:\n    def area(self, r):\n        \"\"\"A.\"\"\"\n        pass\nif __name__ == '__main__':\n    input()\n[/PYTHON]",
        "    return r * r\n\nassert area(1) == 1\n>>> area(2)\n4\nThat is all.",
        "~~~rust\nuse std::f64;\nfn area(r: f64) -> f64 { r } // é\nfn main() { area(1.0); }\n~~~",
        "```java\npackage a;\nimport java.util.*;\npublic class Main { static int area(int r) { return '}'; } }\n```",
        "```go\npackage main\nimport (\n\t\"fmt\"\n)\nfunc area(r int) int { return r }\nfunc main() { fmt.Println(`a`) }\n```",
        "```cpp\n#include <cmath>\nusing namespace std;\nint area(int r) { /* x */ return r; }\nint main() {}",
        "Use `area`:\n```ts\nexport const area = (r: number) => `${r}`;\nconsole.log(area(1));\n```\n```\n1\n```",
    ];
    let mut languages = Language::ALL.into_iter().cycle();
    let mut compats = [None, None, None, Some(Compat::Evalplus), Some(Compat::Lcb)].into_iter().cycle();
    crate::fuzz::text(&examples, |reply| {
        assert!(code_blocks(reply).iter().all(|block| reply.get(block.range.clone()).is_some()));
        let other = Task { style: Style::Stdin, ..task(languages.next().unwrap(), "") };
        for task in [task(Language::Python, STUB), task(other.language, "int area(int r) {\n"), other] {
            for source in [Source::Response(reply), Source::Completion(reply)] {
                let program = assemble(&task, None, source, compats.next().unwrap());
                assert!(program.is_none_or(|program| !program.code.trim().is_empty()));
            }
        }
    });
}

#[test]
fn a_reply_that_is_only_a_demonstration_has_no_code() {
    let reply = Source::Response("Call it so:\n```ts\nconsole.log(area(1));\n```");
    assert_eq!(assemble(&task(Language::TypeScript, ""), None, reply, None), None);
}
