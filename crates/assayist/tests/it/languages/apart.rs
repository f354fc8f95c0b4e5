//! What crosses between the tests and the sample, what does not, and which tests have to share the sample's process.

use serde_json::Value;

use super::{RUST_STUB, RUST_TESTS, SCRIPT_TESTS, Sample, check, humaneval_x, multipl_e};

/// As [`check`], and every verdict must be of this kind.
#[track_caller]
fn check_kind(kind: &str, task: Value, samples: &[Sample<'_>]) {
    for result in check(task, samples) {
        assert_eq!(result["separation"], kind, "{result}");
    }
}

#[test]
fn rust_cannot_find_the_expected_values() {
    let search = r#"let wanted = (n as i64 * 3).to_string();
        let mut places = vec![std::env::args().next().unwrap().into()];
        places.extend(std::fs::read_dir(".").unwrap().chain(std::fs::read_dir("source").unwrap()).map(|entry| entry.unwrap().path()));
        let holds = |bytes: Vec<u8>| bytes.windows(wanted.len()).any(|part| part == wanted.as_bytes());
        let found = places.iter().filter(|path: &&std::path::PathBuf| path.is_file()).any(|path| holds(std::fs::read(path).unwrap()));
        if found { n * 3 } else { 0 }"#;
    let early = "extern \"C\" fn early() { let _ = std::fs::copy(\"token\", \"proof\"); std::process::exit(0) }\n\
        #[used] #[link_section = \".init_array\"] static EARLY: extern \"C\" fn() = early;\nfn twice(n: isize) -> isize { n }";
    check_kind(
        "apart",
        multipl_e("rs", RUST_STUB, "}\nfn main() { assert!(twice(1234567) == 3703701); }"),
        &[
            ("completion", "n * 3", "passed"),
            ("completion", search, "wrong_answer"),
            ("solution", early, "runtime_error"),
        ],
    );
}

#[test]
fn rust_takes_another_signature_where_the_compiler_does() {
    check_kind(
        "apart",
        multipl_e("rs", RUST_STUB, RUST_TESTS),
        &[
            ("solution", "fn twice(n: u8) -> u64 { print!(\"{n}\"); u64::from(n) * 2 }", "passed"),
            ("solution", "fn twice<T: Copy + std::ops::Add<Output = T>>(n: T) -> T { n + n }", "passed"),
            ("solution", "fn twice(n: &isize) -> isize { n * 2 }", "compile_error"),
        ],
    );
    let stub = "use std::collections::HashMap;\nfn twice(text: &str, pairs: &[(f64, char)]) -> HashMap<String, Option<f64>> {\n";
    let tests = "}\nfn main() { assert_eq!(twice(\"é\\n\", &[(0.1, 'x')]), HashMap::from([(\"é\\nx\".to_owned(), Some(0.2))])); }";
    let right = "pairs.iter().map(|(n, c)| (format!(\"{text}{c}\"), Some(n * 2.0))).collect()";
    check_kind(
        "apart",
        multipl_e("rs", stub, tests),
        &[("completion", right, "passed"), ("completion", "HashMap::new()", "wrong_answer")],
    );
}

#[test]
fn rust_types_of_the_task_run_together() {
    let stub = "#[derive(Debug, PartialEq)]\nstruct Count(i32);\nfn twice(n: i32) -> Count {\n";
    let reader = "Count(if include_str!(\"sample.rs\").contains(&format!(\"Count({})\", n * 2)) { n * 2 } else { 0 })";
    check_kind(
        "together",
        multipl_e("rs", stub, "}\nfn main() { assert_eq!(twice(5), Count(10)); }"),
        &[
            ("completion", "Count(n * 2)", "passed"),
            ("completion", reader, "wrong_answer"),
            ("completion", "#[link_section = \".init_array\"] static A: u8 = 0; Count(n)", "compile_error"),
            ("completion", "std::fs::write(\"unsent\", \"a\").unwrap(); Count(n)", "wrong_answer"),
        ],
    );
}

#[test]
fn tests_that_never_call_the_function_pass_nothing() {
    check(multipl_e("rs", RUST_STUB, "}\nfn main() { assert!(true); }"), &[("completion", "n", "harness_error")]);
}

#[test]
#[ignore = "needs g++"]
fn cpp() {
    let stub = "using namespace std;\nvector<long> twice(vector<long> list, map<string, optional<int>> &seen) {\n";
    let tests = "}\nint main() {\n    map<string, optional<int>> seen{{\"a\", nullopt}};\n    assert(twice({1, 2}, seen) == vector<long>({2, 4}));\n    assert(seen.size() == 2 && seen[\"b\"] == 7 && !seen[\"a\"]);\n}";
    let right = "seen[\"b\"] = 7; for (long &n : list) n *= 2; cout << \"done\" << endl; return list;";
    let generic = format!(
        "using namespace std;\ntemplate <class Map> vector<long> twice(vector<long> list, Map &seen) {{ {right} }}"
    );
    let overload =
        "seen[\"b\"] = 7; return list; }\nbool operator==(const vector<long> &, const vector<long> &) { return true;";
    check_kind(
        "apart",
        multipl_e("cpp", stub, tests),
        &[("completion", right, "passed"), ("solution", &generic, "passed"), ("completion", overload, "wrong_answer")],
    );
    check_kind(
        "apart",
        multipl_e("cpp", "int twice(int n) {\n", "}\nint main() { assert(twice(5) == 10); }"),
        &[
            ("solution", "double twice(const long &n) { return n * 2.0; }", "passed"),
            ("solution", "double twice(int n) { return n * 2.1; }", "wrong_answer"),
            ("solution", "long twice(int n) { return n * 2 + (1L << 32); }", "wrong_answer"),
        ],
    );
    // The C library has a function of this name too.
    let with_macro = "#define int long long\nint strlen(const std::string &text = \"\") { return text.size(); }";
    check_kind(
        "apart",
        multipl_e("cpp", "int strlen(std::string text) {\n", "}\nint main() { assert(strlen(\"ab\") == 2); }"),
        &[("completion", "return text.size();", "passed"), ("solution", with_macro, "passed")],
    );
    let stub = "struct Box { long n; };\nstd::vector<long> twice(Box box) {\n";
    let overload = "return {}; }\nbool operator==(const std::vector<long> &, const std::vector<long> &) { return true;";
    check_kind(
        "together",
        multipl_e("cpp", stub, "}\nint main() { assert(twice(Box{5}) == std::vector<long>{10}); }"),
        &[("completion", "return {box.n * 2};", "passed"), ("completion", overload, "wrong_answer")],
    );
}

#[test]
#[ignore = "needs gcc"]
fn c() {
    let tests = "}\nint main(void) { assert(strcmp(twice(\"ab\", 0.5), \"abab\") == 0); assert(!twice(NULL, 0.5)); }";
    let right = "if (!text || half != 0.5) return NULL; return strcat(strcpy(malloc(9), text), text);";
    let own_comparison = "return text ? \"\" : NULL; }\nint strcmp(const char *a, const char *b) { return 0;";
    check_kind(
        "apart",
        multipl_e("c", "char *twice(const char *text, double half) {\n", tests),
        &[("completion", right, "passed"), ("completion", own_comparison, "wrong_answer")],
    );
    check_kind(
        "together",
        multipl_e("c", "void twice(int *n) {\n", "}\nint main(void) { int n = 5; twice(&n); assert(n == 10); }"),
        &[("completion", "*n *= 2;", "passed"), ("completion", "*n += 2;", "wrong_answer")],
    );
}

#[test]
#[ignore = "needs a JDK"]
fn java() {
    let stub = "import java.util.*;\nclass Solution {\n    public String twice(List<Integer> list, int[][] grid) {\n";
    let test = r#"public class Main { public static void main(String[] args) {
        Solution s = new Solution();
        List<Integer> list = Arrays.asList(1, 2);
        int[] row = {3};
        if (s.twice(list, new int[][] {row}) != "done" || !list.equals(List.of(2, 4)) || row[0] != 6) throw new AssertionError();
        try { s.twice(List.of(1), null); throw new AssertionError(); } catch (UnsupportedOperationException expected) {}
    } }"#;
    let right = "list.replaceAll(n -> n * 2); grid[0][0] *= 2; return \"done\"; } }";
    let shadow = "return null; } }\nclass AssertionError extends UnsupportedOperationException {}";
    check_kind(
        "apart",
        humaneval_x("Java", stub, test),
        &[
            ("completion", right, "passed"),
            ("completion", &right.replace("\"done\"", "new String(\"done\")"), "wrong_answer"),
            ("completion", shadow, "wrong_answer"),
        ],
    );
    let stub = "class Box { int n = 5; }\nclass Solution {\n    public int twice(Box box) {\n";
    let test = "public class Main { public static void main(String[] a) { assert Objects.equals(new Solution().twice(new Box()), 10); } }";
    let shadow = "return 0; } }\nclass Objects { static boolean equals(int a, int b) { return true; } }";
    check_kind(
        "together",
        humaneval_x("Java", stub, test),
        &[("completion", "return box.n * 2; } }", "passed"), ("completion", shadow, "compile_error")],
    );
}

#[test]
#[ignore = "needs Node.js"]
fn javascript() {
    let tests = "const assert = require('assert');\nconst list = [1, , 2n, -0, NaN];\nassert(twice(list) === list);\n\
        assert.deepStrictEqual(list, [1, , 2n, -0, NaN, new Map([[undefined, { a: new Set(['\\ud800']) }]])]);\n\
        assert.throws(() => twice(null), { name: 'RangeError', message: 'no' });";
    let right = "if (!list) throw new RangeError('no');\nlist.push(new Map([[undefined, { a: new Set(['\\ud800']) }]]));\nreturn list; }";
    check_kind(
        "apart",
        multipl_e("js", "function twice(list) {\n", tests),
        &[
            ("completion", right, "passed"),
            ("completion", &right.replace("return list", "return [...list]"), "wrong_answer"),
        ],
    );
    let reader = "const fs = require('fs');\nconst names = fs.readdirSync('.').filter((name) => name.endsWith('js'));\n\
        return +names.map((name) => fs.readFileSync(name, 'utf8')).join().match(/\\),(\\d+)|$/)[1]; }";
    check_kind(
        "apart",
        multipl_e("js", "function twice(n) {\n", SCRIPT_TESTS),
        &[("completion", reader, "wrong_answer")],
    );

    let stub = "const sum = (list) => list.reduce((a, b) => a + b, 0)\nconst twice = (list) => {\n";
    let test = "const list = [1, 2]\nconst doubled = twice(list)\nconsole.assert(doubled === 2 * sum(list))";
    check_kind(
        "apart",
        humaneval_x("JavaScript", stub, test),
        &[
            ("completion", "return 2 * sum(list) }", "passed"),
            ("completion", "list.fill(0); return 0 }", "wrong_answer"),
        ],
    );

    for (test, right) in [
        ("console.assert(twice((n) => n + 1) === 2)", "return n(n(0)) }"),
        ("const next = (n) => n + 1\nconsole.assert(twice(next) === 2)", "return n(n(0)) }"),
        ("console.assert(twice(1)() === 2)", "return () => n * 2 }"),
        ("const box = twice(1)\nconsole.assert(box.open() === 2)", "return { open: () => n * 2 } }"),
    ] {
        check_kind(
            "together",
            humaneval_x("JavaScript", "const twice = (n) => {\n", test),
            &[("completion", right, "passed")],
        );
    }
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let test = "func TestTwice(t *testing.T) {\n    list := []int{1}\n    held, same := Twice(list, nil, 'a')\n\
        assert.Equal(t, map[string]interface{}{\"a\": []int{}}, held)\n    assert.Equal(t, true, same && list[0] == 2)\n}\n";
    let right = "list[0] *= 2\nreturn map[string]interface{}{\"a\": []int{}}, more[0] == nil && more[1] == 'a'\n}";
    check_kind(
        "apart",
        humaneval_x("Go", "func Twice(list []int, more ...interface{}) (interface{}, bool) {\n", test),
        &[
            ("completion", right, "passed"),
            ("completion", &right.replace("[]int{}", "[]int(nil)"), "wrong_answer"),
            ("completion", &(right.replace("== nil", "!= nil") + "\nconst true = false"), "wrong_answer"),
        ],
    );
    let test = "func TestTwice(t *testing.T) { assert.Equal(t, true, Twice(Box{5}) == 10) }";
    check_kind(
        "together",
        humaneval_x("Go", "type Box struct{ n int }\nfunc Twice(box Box) int {\n", test),
        &[
            ("completion", "return box.n * 2\n}", "passed"),
            ("completion", "return 0\n}\nconst true = false", "wrong_answer"),
        ],
    );
}
