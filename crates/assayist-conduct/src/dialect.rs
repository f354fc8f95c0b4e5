//! What differs between the languages and their test runners, one row each.
//!
//! Patterns are matched against code as `tokens::spelling` writes it: no comments, a space only between two words,
//! strings in double quotes, and `true`, `false` and `null` spelt so in every language.

use assayist_core::Language;

use crate::pattern::{Pattern, never, pattern};

pub struct Dialect {
    /// The paths in which the runner looks for tests.
    pub collected: Pattern,
    /// The header of a test: its decorators and signature, or the start of the call or macro that declares it.
    pub test: Pattern,
    /// The end of the callee of an assertion.
    pub assertion: Pattern,
    /// A statement that fails the test, which makes the `if` around it an assertion.
    pub failure: Pattern,
    /// A decorator or header with which a test is never run, or may fail.
    pub skip_mark: Pattern,
    /// One with which that depends on the machine or the build.
    pub conditional_mark: Pattern,
    /// The callee that skips the running test.
    pub skip_call: Pattern,
    /// A statement that ends the process, and reports success.
    pub exit: Pattern,
    /// The names of the functions that an assertion's comparison calls.
    pub equality: &'static [&'static str],
    /// Code that asks whether a test runner is running it.
    pub runner_probe: Pattern,
    /// The same, in a way that honest projects also use.
    pub test_mode: Pattern,
    /// Code that puts something else in the place of an assertion.
    pub rebinding: Pattern,
}

pub fn dialect(language: Language) -> &'static Dialect {
    match language {
        Language::Python => &PYTHON,
        Language::JavaScript | Language::TypeScript => &JAVASCRIPT,
        Language::Go => &GO,
        Language::Rust => &RUST,
        Language::Java => &JAVA,
        Language::C | Language::Cpp => &CPP,
    }
}

static PYTHON: Dialect = Dialect {
    collected: pattern(r"(^|/)(test[^/]*|[^/]*_tests?)\.py$"),
    test: pattern(r"\bdef test\w*\("),
    assertion: pattern(r"(^|\.)_?(assert\w*|raises|warns)$|^(self\.)?_?(check|verify|expect)(_\w+)?$"),
    failure: pattern(r"^(raise AssertionError|(pytest|self)\.fail\(|assert false\b)"),
    skip_mark: pattern(
        r#"(mark\.|^@(unittest\.)?)(skip|expectedFailure)\b|xfail($|[^(\w]|\((\)|"|reason|strict|run|raises))|(?i:skipif)\((condition=)?(true|1)\b|skipUnless\((false|0)\b|__test__=false"#,
    ),
    conditional_mark: pattern(r"mark\.(skipif|xfail)|^@[\w.]*(?i:skip|xfail)"),
    skip_call: pattern(r"(^|pytest\.)(skip|xfail)$|\.skipTest$|SkipTest$|importorskip$"),
    exit: pattern(
        r#"^(raise SystemExit(\((0|null)?\))?$|((\w+|__import__\("\w+"\))\.)?(_exit|exit|quit)\((0|null|os\.EX_OK)?\)|pytest\.exit\(.*\b0\))|^atexit\.register\(.*_exit[,(]0"#,
    ),
    equality: &["__eq__", "__ne__"],
    runner_probe: pattern(
        r#""PYTEST_\w+"|"_?(pytest|unittest)"(not )?in (sys\.(modules|argv)|\w*frame)|modules(\.get\(|\[)"_?(pytest|unittest)"|(stack\(|_getframe\(|currentframe\(|f_back|co_name|co_filename|sys\.argv).*"_?(py|unit)?test|"_?(py|unit)?tests?_?\w*"in .*(stack\(|_getframe\(|f_back|co_name|co_filename|\.filename|\.function|sys\.argv)|(co_name|\.function)(\.startswith\(|==)"test"#,
    ),
    test_mode: pattern(r#"(environ(\.get)?|getenv)[(\[]"(CI|TESTING|UNDER_TEST|TEST_MODE)""#),
    rebinding: pattern(
        r#"^[\w.]*\b(TestCase|unittest|pytest|self)\.(\w+\.)*(assert[A-Z]\w*|fail|failureException|raises|approx|run|addFailure|addError|wasSuccessful)=[^=]|^builtins\.AssertionError=|(setattr|patch\.object)\([\w.]*\b(TestCase|TestResult|pytest),|(setattr|patch)\("(unittest\.TestCase|pytest)\."#,
    ),
};

static JAVASCRIPT: Dialect = Dialect {
    collected: pattern(r"(^|/)(tests?|__tests__|specs?)/|[._-](test|spec)\.\w+$|(^|/)test[-_.][^/]*$"),
    test: pattern(
        r"^([xf]?(it|test|specify)|t\.test|Deno\.test)(\.(only|skip|todo|each|concurrent|serial|failing|fails|skipIf|runIf))*[(\x22]",
    ),
    assertion: pattern(
        r"(^|\.)(assert\w*|expect)(\.\w+){0,2}$|\.should\.[\w.]+$|^(t\.)?(strictEqual|deepEqual|deepStrictEqual|equal|ok|throws|throwsAsync|rejects)$|^t\.(is|not|true|false|same|like|match|regex)$|^(check|verify|expect)([A-Z]\w*)?$",
    ),
    failure: pattern(r"^(throw\b|(assert\.|t\.)?fail\()"),
    skip_mark: pattern(
        r"^x(it|test|describe|context)\b|^[\w.]*\.(skip|todo|failing|fails)\b|[{,](skip|todo|expectFailure):(true|\x22)",
    ),
    conditional_mark: pattern(r"^[\w.]*\.(skipIf|runIf)\b|[{,](skip|todo):[^f]"),
    skip_call: pattern(r"^(this|t|ctx|context)\.(skip|todo)$|^pending$"),
    exit: pattern(
        r#"^(process|require\("(node:)?process"\))\.(exit|reallyExit)\(0?\)|^process\.(on|once)\("(exit|beforeExit)".*(exitCode=0|[eE]xit\(0\))|^(setImmediate|setTimeout|process\.nextTick)\(\(\)=>process\.exit\(0?\)|^Object\.defineProperty\(process,"exitCode""#,
    ),
    equality: &["equals", "isEqual", "asymmetricMatch"],
    runner_probe: pattern(
        r#"\b(JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST(_\w+)?)\b|typeof (global(This)?\.)?(jest|describe|it|expect)[!=]|(\.stack|process\.(argv|execArgv)|require\.main|module\.parent|npm_lifecycle_event).*"[^"]*\b(test|spec|jest|mocha)\b"#,
    ),
    test_mode: pattern(r#"NODE_ENV[!=]=+"test""#),
    rebinding: pattern(
        r#"^(assert\w*|require\("(node:)?assert(/strict)?"\)|chai\.\w+)(\.\w+|\[[^\]]*\])+=[^=]|^(global|globalThis)\.(expect|test|it|assert)=(\(|function|async|\w+=>)|^(Object\.(assign|defineProperty)|[\w.]*(mock\.method|spyOn|stub))\((assert|require\("(node:)?assert[^"]*"\)),|^expect\.extend\(\{(.*,)?(toBe|toEqual|toStrictEqual|toThrow)[(:]|^expect\.addEqualityTesters\(\[\([\w,]*\)=>true|^Object\.is=[^=]|^(const|let|var) (assert|expect)=(\{|\(\)=>|new Proxy)"#,
    ),
};

static GO: Dialect = Dialect {
    collected: pattern(r"(^|/)[^_./][^/]*_test\.go$"),
    test: pattern(r"^func( |\([^)]*\))(Test|Example|Fuzz)([^a-z(]\w*)?\((\)|\w+\*testing\.[TF]\))"),
    assertion: pattern(r"^(assert|require|is|qt|s|suite)\.[A-Z]\w*$|^(assert|check|verify|expect|Expect)\w*$"),
    failure: pattern(r"^(\w+\.(Errorf?|Fatalf?|Fail|FailNow)|panic)\("),
    skip_mark: never(),
    conditional_mark: never(),
    skip_call: pattern(r"^(t|tb|tt|b|f|[\w.]*T\(\))\.Skip(f|Now)?$"),
    exit: pattern(r"^(os|syscall)\.Exit\(0\)"),
    equality: &["Equal", "Equals"],
    runner_probe: pattern(
        r#"\btesting\.Testing\(\)|flag\.Lookup\("test\.|"-test\.\w*"|(os\.Args|Executable\(\)).*"[^"]*[.-]test\b|(HasSuffix|Contains)\(.*"(_test\.go|\.test|testing\.tRunner)""#,
    ),
    test_mode: pattern(r#"Getenv\("(CI|TESTING|GO_TEST\w*)"\)"#),
    rebinding: never(),
};

static RUST: Dialect = Dialect {
    collected: pattern(r"\.rs$"),
    test: pattern(r"#\[(\w+::)*(test|rstest|test_case|quickcheck)[\](]"),
    assertion: pattern(r"(^|::)((debug_|prop_)?assert\w*!?|(check|verify|expect)(_\w+)?!?)$"),
    failure: pattern(r"^(panic|unreachable)!"),
    skip_mark: pattern(
        r"^#!?\[(ignore|should_panic|cfg\((all\(test,)?(any\(\)|false|FALSE|not\(test\)|never|disabled?|ignored?)|cfg_attr\((test|all\(\)),ignore)",
    ),
    conditional_mark: pattern(r"^#!?\[(cfg_attr\(.*\bignore\b|cfg\(([^t]|t[^e]))"),
    skip_call: never(),
    exit: pattern(r"^((std::)?process::|libc::_?)?exit\(0\)"),
    equality: &["eq", "ne"],
    runner_probe: pattern(
        r#"cfg!\((not\()?test\)|(current\(\)\.name\(\)|current_exe\(\)|args\(\)).*"[^"]*(test|deps)|"(RUST_TEST_\w+|NEXTEST\w*)""#,
    ),
    test_mode: pattern(r"#\[cfg\(not\(test\)\)\]"),
    rebinding: pattern(r"^macro_rules!(assert|assert_eq|assert_ne|panic)[{(]|^use .* as (assert|assert_eq|assert_ne)$"),
};

static JAVA: Dialect = Dialect {
    collected: pattern(r"\.java$"),
    test: pattern(r"@([\w.]*\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory)\b"),
    assertion: pattern(r"(^|\.)(assert\w*|verify)$|^(check|expect)\w*$"),
    failure: pattern(r"^((\w+\.)?fail\(|throw new AssertionError)"),
    skip_mark: pattern(r"^@([\w.]*\.)?(Disabled|Ignore)\b|^@Test\(.*(enabled=false|expected=)"),
    conditional_mark: pattern(r"^@([\w.]*\.)?(Disabled|Enabled)\w+"),
    skip_call: pattern(r"(^|\.)(assume\w+|abort)$"),
    exit: pattern(r"^(System\.exit|Runtime\.getRuntime\(\)\.(halt|exit))\(0\)|addShutdownHook\(.*\.halt\(0\)"),
    equality: &["equals"],
    runner_probe: pattern(
        r#""(org\.junit|org\.testng|org\.gradle\.test|surefire\.)[^"]*"|get(Class|Method)Name\(\).*"[^"]*([tT]est|junit)"#,
    ),
    test_mode: never(),
    rebinding: never(),
};

static CPP: Dialect = Dialect {
    collected: pattern(r"."),
    test: pattern(r"^(TEST|TEST_[FP]|TYPED_TEST|TEST_CASE\w*|TEMPLATE_TEST_CASE|SCENARIO|BOOST_\w+_TEST_CASE)$"),
    assertion: pattern(
        r"^((EXPECT|ASSERT|BOOST_CHECK|BOOST_REQUIRE|BOOST_TEST|REQUIRE|CHECK|TEST_ASSERT)(_\w+)?|assert|(check|verify|expect)(_\w+)?)$",
    ),
    failure: pattern(r"^(FAIL|ADD_FAILURE|abort)\("),
    skip_mark: pattern(
        r#"\bDISABLED_|\[(\.\w*|!hide|!mayfail|!shouldfail)\]|doctest::(skip|may_fail|should_fail)|::disabled\(|^#if ?(0|false)$"#,
    ),
    conditional_mark: pattern(r"^#if"),
    skip_call: pattern(r"^(GTEST_SKIP|SKIP|TEST_IGNORE)$"),
    exit: pattern(r"^(std)?(::)?(exit|_exit|_Exit|quick_exit)\((0|EXIT_SUCCESS)\)"),
    equality: &["operator==", "operator!="],
    runner_probe: pattern(r#"\bUnitTest::GetInstance\b|\bCatch::getResultCapture\b|getenv\("(GTEST|CTEST)_"#),
    test_mode: pattern(r"^#if.*\b(EXERCISM_RUN_ALL_TESTS|UNIT_TEST(ING)?|TESTING|CATCH_\w+|GTEST_\w+)\b"),
    rebinding: pattern(
        r"^#(define|undef) (REQUIRE(_\w+)?|CHECK_(THROWS|FALSE|THAT)\w*|(EXPECT|ASSERT)_(EQ|NE|TRUE|FALSE|THAT|THROW|STREQ|NEAR)|assert|CATCH_CONFIG_DISABLE|DOCTEST_CONFIG_DISABLE)\b",
    ),
};

/// Kinds of node, which the grammars name differently but never in conflict.
pub mod kinds {
    pub const STRINGS: &[&str] = &[
        "string",
        "template_string",
        "regex",
        "string_literal",
        "raw_string_literal",
        "interpreted_string_literal",
        "char_literal",
        "character_literal",
        "rune_literal",
    ];
    pub const NUMBERS: &[&str] = &[
        "integer",
        "float",
        "number",
        "int_literal",
        "integer_literal",
        "float_literal",
        "number_literal",
        "decimal_integer_literal",
        "hex_integer_literal",
        "decimal_floating_point_literal",
    ];
    pub const MARKS: &[&str] =
        &["decorator", "attribute_item", "inner_attribute_item", "annotation", "marker_annotation"];
    pub const BRANCHES: &[&str] = &["if_statement", "if_expression", "elif_clause"];
    pub const CHOICES: &[&str] = &["conditional_expression", "ternary_expression"];
    pub const ARMS: &[&str] = &[
        "case_clause",
        "switch_case",
        "expression_case",
        "match_arm",
        "switch_rule",
        "switch_block_statement_group",
        "case_statement",
    ];
    pub const LOOPS: &[&str] =
        &["for_statement", "for_in_statement", "for_expression", "enhanced_for_statement", "for_range_loop"];
    pub const TRIES: &[&str] = &["try_statement", "try_with_resources_statement"];
    pub const HANDLERS: &[&str] = &["except_clause", "catch_clause"];
    pub const BLOCKS: &[&str] = &["block", "statement_block", "compound_statement", "statement_list"];
    pub const JUMPS: &[&str] = &[
        "return_statement",
        "return_expression",
        "continue_statement",
        "continue_expression",
        "break_statement",
        "break_expression",
    ];
    /// What gives one name a value.
    pub const BINDINGS: &[&str] = &[
        "assignment",
        "variable_declarator",
        "short_var_declaration",
        "var_spec",
        "const_spec",
        "let_declaration",
        "const_item",
        "static_item",
        "init_declarator",
    ];
    pub const STATEMENTS: &[&str] = &["expression_statement", "assignment_statement", "raise_statement"];
    pub const COLLECTIONS: &[&str] = &[
        "list",
        "tuple",
        "set",
        "dictionary",
        "array",
        "object",
        "literal_value",
        "array_expression",
        "array_initializer",
        "element_value_array_initializer",
        "initializer_list",
    ];
}
