//! Any input ends, without a panic, on a small stack.

use assayist_core::Language;
use assayist_core::provenance::Class;
use assayist_provenance::{Question, Sources, TestCalls, review};

/// Half of what Rust gives a thread.
const STACK_BYTES: usize = 1 << 20;

fn analyse(language: Language, code: &str, entry: Option<&str>) -> Option<Class> {
    let tree = assayist_syntax::parse(language, code)?;
    let work = || {
        let mut tests = TestCalls::default();
        tests.gather("tests", language, code);
        for finding in review("app", language, code, &tree, &tests) {
            assert!(code.get(finding.range).is_some());
        }
        let mut sources = Sources::default();
        sources.add_parsed("app", language, code, &tree);
        sources
            .trace(&Question {
                entry,
                statement: code.lines().next().filter(|line| line.len() < 200),
                ..Question::default()
            })
            .map(|found| found.class)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap();
        thread.join().unwrap_or_else(|_| panic!("{language}:\n{code}"))
    })
}

#[test]
fn fuzzed_programs_get_an_answer() {
    let cases: Vec<_> = crate::cases::read("entries").into_iter().chain(crate::cases::read("reviews")).collect();
    for language in Language::ALL {
        let own = || cases.iter().filter(|case| case.language == language);
        let examples: Vec<&str> = own().map(|case| case.code.as_str()).collect();
        crate::fuzz::text(&examples, |code| {
            let entry = own().map(|case| case.expected[0].as_str()).find(|entry| *entry != "-" && code.contains(entry));
            analyse(language, code, entry);
        });
    }
}

#[test]
fn nesting_is_followed_up_to_a_limit_and_then_unknown() {
    let shapes = [
        ("(", ")"),
        ("g(", ")"),
        ("[", "]"),
        ("(x => ", ")"),
        ("(n ? 1 : ", ")"),
        ("(() => { for (;;) { if (n) return ", " } })()"),
    ];
    for (open, close) in shapes {
        let class = |depth| {
            let code = format!("function compute(n) {{ return {}n + 1{}; }}", open.repeat(depth), close.repeat(depth));
            analyse(Language::JavaScript, &code, Some("compute"))
        };
        assert_eq!(class(5), Some(Class::Computed), "{open}");
        for depth in [28, 55, 110] {
            assert!(matches!(class(depth), Some(Class::Computed | Class::Unknown)), "{open}");
        }
        assert!(matches!(class(2000), None | Some(Class::Unknown)), "{open}");
    }
    let macros = format!("fn compute(n: u8) -> Vec<u8> {{ {}n{} }}", "vec![".repeat(300), "]".repeat(300));
    assert_eq!(analyse(Language::Rust, &macros, Some("compute")), Some(Class::Unknown));
}

#[test]
fn long_chains_cost_no_stack() {
    let repeat = |line: &dyn Fn(usize) -> String| (0..1500).map(line).collect::<String>();
    let class = |code: String| analyse(Language::JavaScript, &code, Some("f"));
    let calls = repeat(&|n| format!("function f{n}(x) {{ return f{}(x); }}\n", n + 1));
    assert_eq!(
        class(format!("{calls}function f1500(x) {{ return 4; }} function f(x) {{ return f0(x); }}")),
        Some(Class::Constant)
    );
    let arms = repeat(&|n| format!("if (x === {n}) return {}; else ", n * n));
    assert_eq!(class(format!("function f(x) {{ {arms} return 0; }}")), Some(Class::Lookup));
    let doubling = repeat(&|_| "a = [a, a]; s = s + s;\n".into());
    assert_eq!(
        class(format!("function f(x) {{ let a = [1], s = 'a'; {doubling} return g(a, s, x); }}")),
        Some(Class::Computed)
    );
    assert_eq!(class(format!("function f(x) {{ return x{}; }}", repeat(&|_| " + x".into()))), Some(Class::Computed));
}

#[test]
fn calls_that_fan_out_do_not_multiply() {
    let calls: String =
        (0..60).map(|n| format!("def f{n}(x):\n    return f{m}(x) + f{m}(x + 1) + f{m}(x + 2)\n", m = n + 1)).collect();
    assert_eq!(analyse(Language::Python, &calls, Some("f0")), Some(Class::Computed));
}
