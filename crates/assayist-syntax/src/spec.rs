//! What differs between the languages, one table each.

use std::sync::LazyLock;

use assayist_core::Language;
use regex::Regex;

/// A language's grammar, and the kinds of node that play each part in it.
pub struct LanguageSpec {
    grammar: fn() -> tree_sitter::Language,
    /// Functions and methods, anonymous ones included.
    pub functions: &'static [&'static str],
    /// Classes and other definitions of types.
    pub types: &'static [&'static str],
    /// Statements that give a value a name.
    pub bindings: &'static [&'static str],
    pub calls: &'static [&'static str],
    pub imports: &'static [&'static str],
    pub comments: &'static [&'static str],
    /// Finds a function's name in text that need not parse, such as a prompt with typos.
    pub(crate) header: LazyLock<Regex>,
    /// Signs that code reads standard input, and that it prints.
    pub(crate) reads: &'static [&'static str],
    pub(crate) prints: &'static [&'static str],
    /// Another language whose tag a model may put on this one's code.
    pub(crate) akin: Option<Language>,
    /// Whether blocks end with a brace, so that a stub's open ones must be closed.
    pub(crate) has_braces: bool,
    /// Whether the top level runs. Elsewhere it has only definitions, and prototypes that look like uses.
    pub(crate) runs_statements: bool,
    pub(crate) linking: Linking,
    /// What a base model writes once the function is finished, the likeliest first.
    pub(crate) stop_sequences: &'static [&'static str],
}

/// How one file of a program comes to use another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linking {
    Import,
    /// By the name of a class, which is its file's.
    ClassName,
    /// All the files of a folder are one package.
    Folder,
}

impl LanguageSpec {
    pub fn grammar(&self) -> tree_sitter::Language {
        (self.grammar)()
    }
}

pub fn spec(language: Language) -> &'static LanguageSpec {
    match language {
        Language::Python => &PYTHON,
        Language::Java => &JAVA,
        Language::JavaScript => &JAVASCRIPT,
        Language::TypeScript => &TYPESCRIPT,
        Language::Rust => &RUST,
        Language::Go => &GO,
        Language::C => &C,
        Language::Cpp => &CPP,
    }
}

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

static PYTHON: LanguageSpec = LanguageSpec {
    grammar: || tree_sitter_python::LANGUAGE.into(),
    functions: &["function_definition", "lambda"],
    types: &["class_definition"],
    bindings: &["assignment", "type_alias_statement"],
    calls: &["call"],
    imports: &["import_statement", "import_from_statement", "future_import_statement"],
    comments: &["comment"],
    header: LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:async +)?def +([^\s(:\[]+)")),
    reads: &["input", "stdin", "open(0", "read(0"],
    prints: &["print", "write"],
    akin: None,
    has_braces: false,
    runs_statements: true,
    linking: Linking::Import,
    stop_sequences: &["\ndef ", "\nclass ", "\nif ", "\nprint", "\n#", "\n@", "\nassert "],
};

static JAVA: LanguageSpec = LanguageSpec {
    grammar: || tree_sitter_java::LANGUAGE.into(),
    functions: &["method_declaration", "constructor_declaration", "lambda_expression"],
    types: &["class_declaration", "interface_declaration", "enum_declaration", "record_declaration"],
    bindings: &["local_variable_declaration", "field_declaration"],
    calls: &["method_invocation", "object_creation_expression"],
    imports: &["import_declaration", "package_declaration"],
    comments: &["line_comment", "block_comment"],
    header: LazyLock::new(|| {
        pattern(r"(?m)^[ \t]*(?:public|private|protected|static) [^=;(\n]*[ >\]]([A-Za-z0-9_]+) *\(")
    }),
    reads: &["System.in"],
    prints: &["System.out"],
    akin: None,
    has_braces: true,
    runs_statements: false,
    linking: Linking::ClassName,
    stop_sequences: &["\npublic class ", "\nclass ", "\nimport ", "\n/*"],
};

const SCRIPT_HEADER: &str = concat!(
    r"(?m)^(?:export +)?(?:(?:async +)?function[ *]+([A-Za-z0-9_$]+)",
    r"|(?:const|let|var) +([A-Za-z0-9_$]+) *= *(?:async *)?(?:function|\(|[A-Za-z0-9_$]+ *=>))"
);

/// JavaScript and TypeScript differ only in their grammar and their types.
const fn script(
    grammar: fn() -> tree_sitter::Language,
    akin: Language,
    types: &'static [&'static str],
) -> LanguageSpec {
    LanguageSpec {
        grammar,
        functions: &[
            "function_declaration",
            "generator_function_declaration",
            "function_expression",
            "generator_function",
            "arrow_function",
            "method_definition",
        ],
        types,
        bindings: &["lexical_declaration", "variable_declaration"],
        calls: &["call_expression", "new_expression"],
        imports: &["import_statement"],
        comments: &["comment"],
        header: LazyLock::new(|| pattern(SCRIPT_HEADER)),
        reads: &["stdin", "readFileSync"],
        prints: &["console.log", "stdout"],
        akin: Some(akin),
        has_braces: true,
        runs_statements: true,
        linking: Linking::Import,
        stop_sequences: &["\nfunction ", "\nconsole.", "\n/*", "\n//", "\nconst ", "\nclass "],
    }
}

static JAVASCRIPT: LanguageSpec =
    script(|| tree_sitter_javascript::LANGUAGE.into(), Language::TypeScript, &["class_declaration"]);

static TYPESCRIPT: LanguageSpec = script(
    || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    Language::JavaScript,
    &[
        "class_declaration",
        "abstract_class_declaration",
        "interface_declaration",
        "type_alias_declaration",
        "enum_declaration",
    ],
);

static RUST: LanguageSpec = LanguageSpec {
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    functions: &["function_item", "closure_expression"],
    types: &["struct_item", "enum_item", "trait_item", "type_item", "impl_item", "mod_item"],
    bindings: &["const_item", "static_item", "let_declaration"],
    calls: &["call_expression", "macro_invocation"],
    imports: &["use_declaration", "extern_crate_declaration"],
    comments: &["line_comment", "block_comment"],
    header: LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:pub +)?fn +([A-Za-z0-9_]+)")),
    reads: &["stdin"],
    prints: &["print", "stdout"],
    akin: None,
    has_braces: true,
    runs_statements: false,
    linking: Linking::Import,
    stop_sequences: &["\nfn ", "\n#[", "\n//", "\n/*"],
};

static GO: LanguageSpec = LanguageSpec {
    grammar: || tree_sitter_go::LANGUAGE.into(),
    functions: &["function_declaration", "method_declaration", "func_literal"],
    types: &["type_declaration"],
    bindings: &["var_declaration", "const_declaration", "short_var_declaration"],
    calls: &["call_expression"],
    imports: &["import_declaration", "package_clause"],
    comments: &["comment"],
    header: LazyLock::new(|| pattern(r"(?m)^func +([A-Za-z0-9_]+)")),
    reads: &["Stdin", "fmt.Scan"],
    prints: &["Stdout", "fmt.Print"],
    akin: None,
    has_braces: true,
    runs_statements: false,
    linking: Linking::Folder,
    stop_sequences: &["\nfunc ", "\n//", "\n/*", "\npackage "],
};

const C_HEADER: &str = r"(?m)^[A-Za-z_][^=;(\n]*[ *&>]([A-Za-z0-9_]+) *\([^;\n]*\)[ \t]*\n?\{";

static C: LanguageSpec = LanguageSpec {
    grammar: || tree_sitter_c::LANGUAGE.into(),
    functions: &["function_definition"],
    types: &["struct_specifier", "enum_specifier", "union_specifier", "type_definition"],
    bindings: &["declaration", "preproc_def", "preproc_function_def"],
    calls: &["call_expression"],
    imports: &["preproc_include"],
    comments: &["comment"],
    header: LazyLock::new(|| pattern(C_HEADER)),
    reads: &["scanf", "getchar", "stdin", "read(0"],
    prints: &["printf", "puts", "putchar", "stdout"],
    akin: Some(Language::Cpp),
    has_braces: true,
    runs_statements: false,
    linking: Linking::Import,
    stop_sequences: &["\nint main", "\n/*", "\n//", "\n#"],
};

static CPP: LanguageSpec = LanguageSpec {
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    functions: &["function_definition", "lambda_expression"],
    types: &[
        "class_specifier",
        "struct_specifier",
        "enum_specifier",
        "union_specifier",
        "type_definition",
        "alias_declaration",
    ],
    bindings: &["declaration", "preproc_def", "preproc_function_def"],
    calls: &["call_expression", "new_expression"],
    imports: &["preproc_include", "using_declaration"],
    comments: &["comment"],
    header: LazyLock::new(|| pattern(C_HEADER)),
    reads: &["cin", "scanf", "getchar", "stdin"],
    prints: &["cout", "printf", "puts", "putchar", "stdout"],
    akin: Some(Language::C),
    has_braces: true,
    runs_statements: false,
    linking: Linking::Import,
    stop_sequences: &["\nint main", "\n/*", "\n//", "\n#"],
};
