use assayist_core::Language::{self, *};
use assayist_core::{Style, Task};
use assayist_syntax::{Source, assemble};

pub const STUB: &str = "import math\n\ndef half(x):\n    return x / 2\n\ndef area(r):\n    \"\"\"Area.\"\"\"\n";
const INHERITED: &str = "import math\ndef half(x):\n    return x / 2\n";

pub fn task(language: Language, stub: &str) -> Task {
    Task { language, prompt: stub.into(), stub: stub.into(), entry_point: Some("area".into()), ..Task::default() }
}

fn without_blank_lines(code: &str) -> String {
    code.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn check(task: &Task, seen: Option<&str>, reply: &str, expected: &str) {
    let program = assemble(task, seen, Source::Response(reply), None).expect("there is code");
    assert_eq!(without_blank_lines(&program.code), without_blank_lines(expected));
}

/// Checks what follows the imports and helpers of `STUB`.
#[track_caller]
fn check_python(reply: &str, expected: &str) {
    check(&task(Python, STUB), None, reply, &format!("{INHERITED}{expected}"));
}

fn fenced(blocks: &[&str]) -> String {
    blocks.iter().map(|code| format!("Some words.\n```\n{code}\n```\n")).collect()
}

fn entry(task: &Task, seen: Option<&str>, code: &str) -> String {
    let [whole, fenced] = [Source::Solution(code), Source::Response(&fenced(&[code]))]
        .map(|source| assemble(task, seen, source, None).unwrap().entry_point.unwrap());
    assert_eq!(whole, fenced);
    whole
}

const AREA: &str = "def area(r):\n    return r * r";

#[test]
fn replies_without_code() {
    let replies = [
        "",
        "I cannot help with that.",
        "Sorry",
        "You should read the input (all of it), print it and return the area.",
        "<think>\n```python\ndef area(r): return 1\n```",
        "```bash\npip install area\n```",
        "```java\nint area(int r) { return r; }\n```",
    ];
    for style in [Style::Function, Style::Stdin] {
        for reply in replies {
            assert_eq!(
                assemble(&Task { style, ..task(Python, STUB) }, None, Source::Response(reply), None),
                None,
                "{reply}"
            );
        }
    }
}

#[test]
fn the_last_whole_answer_is_taken() {
    let draft = "def area(r):\n    return 0";
    check_python(&fenced(&[draft, AREA, "print(area(2))", "4"]), AREA);
    check_python(&fenced(&[AREA, STUB]), AREA);
    check_python(&format!("{}```python\ndef area(r):\n    return (r *", fenced(&[AREA])), AREA);
    check_python(&format!("<think>\n```python\n{draft}\n</think>\n{}", fenced(&[AREA])), AREA);
}

#[test]
fn code_needs_no_fence() {
    check_python(AREA, AREA);
    check_python(&format!("Sure! Here it is:\n\n{AREA}\n\nThis squares `r`.\n- It is fast."), AREA);
    check_python(&format!("{AREA}\n```\nThat is all, I hope."), AREA);
    check_python(&format!("{AREA}\n\nOutput:\n```\n4\n```"), AREA);
}

#[test]
fn prose_in_any_script_is_no_part_of_unfenced_code() {
    for (before, after) in [
        ("here is the code", "it squares r, as asked."),
        ("代码如下：", "这个函数返回面积。"),
        ("Вот код:", "| r | area |"),
    ] {
        let code = format!("from os import sep\nπ = 3\n{AREA}");
        let program =
            assemble(&task(Python, ""), None, Source::Response(&format!("{before}\n{code}\n\n{after}")), None);
        assert_eq!(program.unwrap().code.trim(), code);
    }
}

#[test]
fn a_test_of_a_stdin_program_is_not_the_program() {
    let (task, program) = (Task { style: Style::Stdin, ..Task::default() }, "print(2 * int(input()))");
    for test in ["print(subprocess.run(['python', 'a.py'], input='2'))", "sys.stdin = io.StringIO('2')\nprint(main())"]
    {
        check(&task, None, &fenced(&[program, test]), program);
    }
}

#[test]
fn stray_indentation_is_mended() {
    check_python(&fenced(&["    def area(r):\n        return r * r"]), AREA);
    check_python(&fenced(&["        def area(r):\n    return r * r"]), AREA);
}

#[test]
fn a_body_continues_the_stub() {
    let task = task(Python, STUB);
    let body = "    s = r\n    if s:\n        s *= r\n    return s";
    for reply in [
        body,
        body.trim_start(),
        &fenced(&[body]),
        &format!("{body}\n```\nIt squares r."),
        &format!("{body}\nprint(area(1))"),
    ] {
        check(&task, None, reply, &format!("{STUB}{body}"));
    }
    let nested = "    def square(n):\n        return n * n\n    return square(r)";
    check(&task, None, &fenced(&[nested]), &format!("{STUB}{nested}"));
    let branch = "    if r:\n        return 1\n    return 0";
    check(&task, None, branch.trim_start(), &format!("{STUB}{branch}"));
}

#[test]
fn demonstrations_go_and_preparations_stay() {
    let needed = "T = [0] * 9\nimport sys\nsys.setrecursionlimit(9999)\nfor i in range(9):\n    T[i] = i\n    print(i)\ndef area(r):\n    return T[r]\narea = cache(area)";
    let demos = [
        "print(area(2))",
        "assert area(2) == 5",
        "n = int(sys.argv[1])\nprint(T[n], area(n))",
        "n = int(input())\nm = n + 1\nfor i in range(m):\n    print(area(i))",
        "if __name__ == '__main__':\n    area(1)",
        "def main():\n    area(input())\nmain()",
        "import pytest\n@pytest.mark.slow\ndef test_area():\n    assert area(1)",
        "import unittest\nclass TestArea(unittest.TestCase):\n    pass\nunittest.main()",
    ];
    for demo in demos {
        check_python(&fenced(&[&format!("{needed}\n{demo}")]), needed);
    }
}

#[test]
fn other_blocks_supply_only_what_is_missing() {
    let answer = "def area(r):\n    side = r\n    return square(side)";
    let square = "def square(n):\n    return n ** POWER";
    let reply = fenced(&[
        "import os",
        "POWER = 2\nside = oops",
        "def unused(): pass",
        answer,
        square,
        "from solution import area",
    ]);
    let program = assemble(&task(Python, STUB), None, Source::Response(&reply), None).unwrap();
    for (part, is_wanted) in [
        ("import os", true),
        ("POWER = 2", true),
        (square, true),
        ("oops", false),
        ("unused", false),
        ("solution", false),
    ] {
        assert_eq!(program.code.contains(part), is_wanted, "{part} in {}", program.code);
    }
}

#[test]
fn the_reply_may_replace_a_helper_and_future_imports_lead() {
    let own = format!("def half(x):\n    return x // 2\n{AREA}");
    let reply = fenced(&[&format!("from __future__ import annotations\n{own}")]);
    check(&task(Python, STUB), None, &reply, &format!("from __future__ import annotations\nimport math\n{own}"));
}

#[test]
fn a_renamed_helper_comes_from_the_prompt_that_was_seen() {
    let seen = "def part(v):\n    return v / 2\n\ndef size(v):\n    \"\"\"Size.\"\"\"";
    let answer = "def size(v):\n    return part(v)";
    check(&task(Python, STUB), Some(seen), answer, &format!("{INHERITED}def part(v):\n    return v / 2\n{answer}"));
}

#[test]
fn the_entry_point_is_named_by_the_prompt_then_the_task() {
    let task = task(Python, STUB);
    let both = "def size(v):\n    return area(v)\ndef area(r):\n    return r";
    assert_eq!(entry(&task, Some("def size(v);\n\"\"Typos"), both), "size");
    assert_eq!(entry(&task, Some("Write a function `size`."), both), "size");
    assert_eq!(entry(&task, Some("def aera(v):"), both), "area");
    assert_eq!(entry(&task, None, both), "area");
    let lost_header = "def half(x):\n    return x / 2\ndfe area(r):";
    assert_eq!(entry(&task, Some(lost_header), &format!("{INHERITED}{AREA}")), "area");
}

#[test]
fn an_unnamed_entry_point_is_inferred() {
    let task = task(Python, STUB);
    assert_eq!(entry(&task, None, "def top(r):\n    return low(r)\ndef low(r):\n    return low(r - 1)"), "top");
    assert_eq!(entry(&task, None, "def one(r):\n    return r\ndef two(a, b):\n    return a"), "one");
    assert_eq!(
        entry(&task, None, "def f(r):\n    return r\ndef show():\n    print(f(1))\ndef test_f(x):\n    f(x)"),
        "f"
    );
    assert_eq!(entry(&task, None, "def Area(r):\n    return r\ndef g(r):\n    return Area(r)"), "Area");
    // A helper that is only repeated is never the answer.
    assert_eq!(entry(&task, None, "def half(x):\n    return x / 2"), "area");
}

#[test]
fn methods_of_solution() {
    let task = task(Python, "class Solution:\n    def area(self, r: int) -> int:\n        ");
    let class = "class Solution:\n    def area(self, r):\n        return r";
    check(&task, None, &fenced(&[&format!("{class}\ns = Solution()\nprint(s.area(1))")]), class);
    check(&task, None, &fenced(&["    def area(self, r):\n        return r"]), class);
    check(&task, None, &fenced(&["return r"]), &format!("{}return r", task.stub));
    for completion in ["return r", "        return r"] {
        assert_eq!(
            assemble(&task, None, Source::Completion(completion), None).unwrap().code,
            format!("{}return r", task.stub)
        );
    }
}

#[test]
fn a_stdin_program_is_kept_whole() {
    let task = Task { style: Style::Stdin, ..Task::default() };
    let program = "def main():\n    print(int(input()) * 2)\nmain()";
    check(&task, None, &fenced(&["x = input()\nprint(x)", program, "print(ans)", "3\n1 2 3", "YES"]), program);
    check(&task, None, &format!("Read it, then double it.\n{program}"), program);
    assert_eq!(assemble(&task, None, Source::Solution(program), None).unwrap().entry_point, None);
}

#[test]
fn a_completion_continues_the_prompt_that_was_seen_if_that_is_valid() {
    let task = task(Python, STUB);
    let complete = |seen| assemble(&task, seen, Source::Completion("    return v\n"), None).unwrap();
    assert_eq!(complete(None).code, format!("{STUB}    return v\n"));
    let renamed = complete(Some("def size(v):\n    \"\"\"Size.\"\"\""));
    assert_eq!(renamed.code, "def size(v):\n    \"\"\"Size.\"\"\"\n    return v\n");
    assert_eq!(renamed.entry_point.unwrap(), "size");
    for typos in ["def area(r);\n    \"\"\"Aera.\"\"\"", "def area(r):\n\"\"\"Aera.\"\"\""] {
        assert_eq!(complete(Some(typos)), complete(None));
    }
}

#[test]
fn rust_inherits_no_import_twice_and_loses_its_tests() {
    let task = task(Rust, "use std::collections::HashMap;\nuse std::cmp;\n\n/// Area.\nfn area(r: i64) -> i64 {\n");
    let answer = "use std::collections::{HashMap, HashSet};\nfn area(r: i64) -> i64 { r }";
    let reply = fenced(&[&format!("{answer}\nfn main() {{ area(1); }}\n#[test]\nfn test_area() {{ area(2); }}")]);
    check(&task, None, &reply, &format!("use std::cmp;\n{answer}"));
    check(&task, None, &fenced(&["r * r"]), &format!("{}r * r\n}}", task.stub));
}

#[test]
fn a_java_method_gets_its_class_and_helpers() {
    let task = task(
        Java,
        "import java.util.*;\nclass Problem {\n    static int half(int x) { return x / 2; }\n    public static int area(int r) {\n",
    );
    let (method, helper) = ("static int area(int r) { return half(r); }", "static int half(int x) { return x / 2; }");
    let expected = format!("import java.util.*;\nclass Problem {{\n{method}\n{helper}\n}}");
    check(&task, None, &fenced(&[method]), &expected);
    check(&task, None, &fenced(&[&format!("class Problem {{\n{method}\n}}")]), &expected);
}

#[test]
fn go_keeps_one_package_clause_first() {
    let task = task(Go, "package area_test\n\nimport \"fmt\"\n\nfunc area(r int) int {\n");
    let function = "func area(r int) int { return r }";
    check(&task, None, &fenced(&[function]), &format!("package area_test\nimport \"fmt\"\n{function}"));
    check(
        &task,
        None,
        &fenced(&[&format!("package main\n{function}")]),
        &format!("package main\nimport \"fmt\"\n{function}"),
    );
}

#[test]
fn scripts_and_cpp() {
    let script = "const area = (r) => { return r; };";
    let reply = fenced(&[&format!("{script}\nconst a = area(1);\nconsole.log(a);")]);
    check(&task(JavaScript, "// Area.\nfunction area(r){\n"), None, &reply, script);
    let task = Task { entry_point: None, ..task(Cpp, "#include<vector>\nusing namespace std;\nlong area(long r) {\n") };
    let function = "long square(long r) { return r * r; }";
    let reply = fenced(&[&format!("{function}\nint main() {{ square(1); }}")]);
    check(&task, None, &reply, &format!("#include<vector>\nusing namespace std;\n{function}"));
    assert_eq!(entry(&task, None, function), "square");
}

#[test]
fn an_answer_under_a_helpers_name_is_found() {
    let task = task(Python, STUB);
    let rewritten = "def _square(x):\n    return x * x\ndef half(r):\n    return _square(r)";
    assert_eq!(entry(&task, None, rewritten), "half");
    assert_eq!(entry(&task, None, &format!("def surface(r):\n    return r\n{rewritten}")), "surface");
}

fn stdin_task() -> Task {
    Task { style: Style::Stdin, ..Task::default() }
}

#[test]
fn setting_the_answer_up_is_no_demonstration() {
    let memoised = "def area(r):\n    return area.known[r]\narea.known = {1: 3}";
    check_python(&fenced(&[&format!("{memoised}\nprint(area(1), area.known)")]), memoised);
    let class =
        "class Solution:\n    def area(self, r):\n        return self.T[r]\nSolution.T = [0, 3]\nSolution.warm()";
    check_python(&fenced(&[&format!("{class}\nSolution().area(1)\nSolution.area(None, 1)")]), class);
}

#[test]
fn a_passage_that_is_quoted_to_explain_it_is_no_correction() {
    let whole = "def area(r):\n    if r < 0:\n        return 0\n    return r * r";
    check_python(&fenced(&[whole, "def area(r):\n    if r < 0:\n        return 0"]), whole);
    let program = "def main():\n    input()\n    print(max(input()))\nmain()";
    check(&stdin_task(), None, &fenced(&[program, "print(max(input()))"]), program);
    check(&stdin_task(), None, &fenced(&[&format!("{program}\nprint('debug')"), program]), program);
}

#[test]
fn code_in_several_steps_keeps_its_statements() {
    let (table, answer) = ("T = [0]\nfor r in range(9):\n    T.append(r * r)", "def area(r):\n    return T[r]");
    check_python(&fenced(&[&format!("{table}\nprint(T)"), answer]), &format!("{table}\n{answer}"));
    let reading = "n = int(input())\na = input().split()";
    check(&stdin_task(), None, &fenced(&[reading, "print(max(a))"]), &format!("{reading}\nprint(max(a))"));
    let (main, start) = ("def main():\n    print(input())", "if __name__ == '__main__':\n    main()");
    check(&stdin_task(), None, &fenced(&[main, start]), &format!("{main}\n{start}"));
    let started = format!("{main}\nmain()");
    check(&stdin_task(), None, &fenced(&[&started, start]), &started);
}
