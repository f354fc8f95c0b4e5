use assayist_core::Language::{self, *};
use assayist_syntax::{functions, mask_literals, open_braces, parse, spec};

#[test]
fn the_tables_name_real_kinds_of_node() {
    for language in Language::ALL {
        let spec = spec(language);
        for kind in [spec.functions, spec.types, spec.bindings, spec.calls, spec.imports, spec.comments].concat() {
            assert_ne!(spec.grammar().id_for_node_kind(kind, true), 0, "{language} has no {kind}");
        }
    }
}

#[test]
fn functions_and_their_arity() {
    let cases = [
        (Python, "class S:\n  def f(self, a, b=1):\n    def inner(): pass\n    return g(a)", Some("S"), 1, Some(2)),
        (Python, "f = lambda a, *rest: g(a)", None, 1, None),
        (Java, "class S { int f(int a, int... b) { return g(a); } }", Some("S"), 1, None),
        (JavaScript, "const f = (a, b = 1) => g(a);", None, 1, Some(2)),
        (JavaScript, "const f = a => g(a);", None, 1, Some(1)),
        (TypeScript, "export function f(a: number, b?: string) { return g(a); }", None, 1, Some(2)),
        (Rust, "impl S { fn f(&self, a: i32) -> i32 { g(a) } }", Some("S"), 1, Some(1)),
        (Go, "package p\nfunc (s *S) f(a, b int) int { return g(a) }", Some("S"), 2, Some(2)),
        (C, "struct p *f(void) { return g(1); }", None, 0, Some(0)),
        (Cpp, "template <class T> std::vector<T> &f(T a, int b = 1) { return g(a); }", None, 1, Some(2)),
    ];
    for (language, code, owner, required, most) in cases {
        let [found] = &functions(language, code)[..] else { panic!("not one function in {code}") };
        assert_eq!(
            (&*found.name, found.owner.as_deref(), found.required, found.most),
            ("f", owner, required, most),
            "{code}"
        );
        assert!(found.calls.contains("g"), "{code}");
    }
}

#[test]
fn jsx_and_tsx_parse() {
    let is_valid = |language, code| !parse(language, code).unwrap().root_node().has_error();
    assert!(is_valid(JavaScript, "const a = <b c={d}>e</b>;"));
    assert!(is_valid(TypeScript, "const a = (n: number) => <b c={n}>e</b>;"));
    assert!(is_valid(TypeScript, "const a = <number>b; // </cast>"));
    assert!(!is_valid(TypeScript, "const = <b/>;"));
}

#[test]
fn typescript_that_is_newer_than_its_grammar_parses_in_place() {
    let code = "interface Pipe<in out A, out E> {\n  <B>(b: B): Pipe<B, E>\n  /** Or two. */\n  <B>(a: A, b: B): A\n}\nlet end = 1";
    let tree = parse(TypeScript, code).unwrap();
    assert!(!tree.root_node().has_error());
    assert_eq!(&code[tree.root_node().named_child(1).unwrap().byte_range()], "let end = 1");
}

#[test]
fn the_parser_gives_up_on_text_that_it_would_read_over_and_over() {
    // After each line, Python's scanner looks through all the comments that follow.
    assert!(parse(Python, &format!("def f():\n    a\n{}    b\n", "    # note\n".repeat(20_000))).is_none());
    assert!(parse(Python, &"def f(a):\n    # note é\n    return [a, 1]\n".repeat(5_000)).is_some());
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let code = format!("def f():\n    return {}1{}\n", "(".repeat(30_000), ")".repeat(30_000));
    assert_eq!(functions(Python, &code).len(), 1);
}

#[test]
fn braces_in_comments_and_literals_do_not_count() {
    assert_eq!(open_braces(Rust, "fn f<'a>(s: &'a str) { // }\n let c = '}'; let t = \"\\\"}\"; /* } */"), 1);
    assert_eq!(open_braces(Cpp, "int f() { int n = 1'000; if (n) { char c = '\\'';"), 2);
    assert_eq!(open_braces(Go, "func f() { s := `\n}`"), 1);
    assert_eq!(mask_literals(Python, "a = 'é' # b\nc // d"), "a =         \nc // d");
}
