//! What differs by language, with a file for each: the role of each kind of syntax node, and a [`Dialect`] that says how
//! names, calls and loops behave. The rest of the crate asks the dialect and names no language.

mod c;
mod go;
mod java;
mod javascript;
mod python;
mod roles;
mod rust;

use assayist_core::Language;

use roles::Table;
pub(crate) use roles::{Role, Roles};

pub(crate) fn dialect(language: Language) -> &'static Dialect {
    match language {
        Language::Python => &python::PYTHON,
        Language::Java => &java::JAVA,
        Language::JavaScript => &javascript::JAVASCRIPT,
        Language::TypeScript => &javascript::TYPESCRIPT,
        Language::Rust => &rust::RUST,
        Language::Go => &go::GO,
        Language::C => &c::C,
        Language::Cpp => &c::CPP,
    }
}

/// Where the tests start in a source file that holds its own, as Rust files do.
pub fn inline_tests_start(language: Language, code: &str) -> Option<usize> {
    code.find(dialect(language).inline_tests.first()?)
}

pub(crate) struct Dialect {
    /// Later tables overrule earlier ones.
    roles: &'static [Table],
    /// A language whose files this one reads as its own.
    pub superset_of: Option<Language>,
    /// The top level runs, a later definition replaces an earlier one, and a method is a value like any other.
    pub is_scripting: bool,
    /// Without it, assigning to a name declares it for the whole function.
    pub has_block_scope: bool,
    pub has_docstrings: bool,
    pub has_overloads: bool,
    /// A bare name can call a method.
    pub has_implicit_this: bool,
    /// The names of a first parameter that is the object itself.
    pub receivers: &'static [&'static str],
    /// A file sees the top level of another without naming it.
    pub files_share_names: bool,
    /// Whether `name(..)` can call what a variable holds.
    pub calls_variables: bool,
    /// `Name(..)` makes an object of a class, with no `new`.
    pub calls_construct: bool,
    /// Only constructors start with a capital.
    pub capitals_construct: bool,
    /// `Type name(..)` makes an object.
    pub declarations_construct: bool,
    /// `Name { .. }` only stores its fields.
    pub has_struct_literals: bool,
    /// As in `int *a, b[2]`.
    pub has_c_declarators: bool,
    /// As in `value, err := f()`, where the second only says whether all went well.
    pub has_multiple_results: bool,
    /// Nothing can be changed through `&x`.
    pub has_shared_references: bool,
    /// The last expression of a block is its value.
    pub blocks_have_values: bool,
    /// Whatever `main` returns, it is no answer.
    pub main_returns_status: bool,
    /// A case is a pattern that can bind names, and `break` does not leave it.
    pub patterns_bind: bool,
    /// An empty case shares the body of the next.
    pub cases_fall_through: bool,
    /// A loop's header is a node of its own.
    pub has_loop_clauses: bool,
    pub loop_setup_field: &'static str,
    pub loop_step_field: &'static str,
    /// `<<` and `>>` may write and read.
    pub has_streams: bool,
    /// `<-` sends and receives.
    pub has_channels: bool,
    /// Functions are commonly defined inside calls, and answer through a promise's `resolve`.
    pub has_callbacks: bool,
    /// Whether a class's header names a class or interface that it builds on.
    pub has_base: fn(&str) -> bool,
    /// Text that limits a file to some platforms.
    pub platform_mark: Option<&'static str>,
    /// What marks a test inside an ordinary source file. The first marks a test function.
    pub inline_tests: &'static [&'static str],
    /// How the names of the functions that a test runner collects start.
    pub test_prefix: Option<&'static str>,
}

impl Dialect {
    /// What most languages with braces have in common. Each language states only where it differs.
    const BRACED: Self = Self {
        roles: &[],
        superset_of: None,
        is_scripting: false,
        has_block_scope: true,
        has_docstrings: false,
        has_overloads: false,
        has_implicit_this: false,
        receivers: &[],
        files_share_names: false,
        calls_variables: true,
        calls_construct: false,
        capitals_construct: true,
        declarations_construct: false,
        has_struct_literals: false,
        has_c_declarators: true,
        has_multiple_results: false,
        has_shared_references: false,
        blocks_have_values: false,
        main_returns_status: false,
        patterns_bind: false,
        cases_fall_through: true,
        has_loop_clauses: false,
        loop_setup_field: "initializer",
        loop_step_field: "update",
        has_streams: false,
        has_channels: false,
        has_callbacks: false,
        has_base: names_a_base,
        platform_mark: None,
        inline_tests: &[],
        test_prefix: None,
    };
}

fn names_a_base(header: &str) -> bool {
    let keywords = ["extends", "implements", "for", "trait", "interface", "abstract"];
    header.split_whitespace().any(|word| keywords.contains(&word))
}
