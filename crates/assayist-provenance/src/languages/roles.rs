//! The part that each kind of node plays. A kind that no table lists is an operation on its children,
//! which the analysis takes for computation.

use std::sync::LazyLock;

use assayist_core::Language;

use super::dialect;
use crate::form::Operator;

/// The strings are names of the grammar's fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Comment,
    Ignored,
    Name,
    This,
    /// `true`, `false` and the spellings of null.
    Constant,
    Number,
    Text,
    /// Text that stands inside another node, or a key that is written as a name.
    Verbatim,
    Escape,
    /// Stands for its children.
    Group,
    /// Stands for one field.
    Only(&'static str),
    /// Stands for its first child.
    First,
    Statement,
    Block,
    List,
    Pair(&'static str, &'static str),
    /// `{ x }`, meaning `{ x: x }`.
    Shorthand,
    Keyword,
    Member(&'static str, &'static str),
    Index,
    Operation(Operator),
    Binary,
    Unary,
    Increment,
    Call,
    /// A call that names its object and its method apart.
    MethodCall,
    /// The fields of the type and of the arguments.
    New(&'static str, &'static str),
    Macro,
    Assign(&'static str, &'static str),
    Declare(&'static str, &'static str),
    /// A C declaration: one type, several declarators.
    Declarators,
    /// A C `#define`.
    Define,
    /// Python's `global` and `nonlocal`.
    Outer,
    /// Python's `del`.
    Delete,
    /// Python's `x as y`.
    Alias,
    If,
    /// Python's `a if condition else b`.
    InlineIf,
    /// Rust's `let` as a condition.
    IfLet,
    Loop,
    /// The fields of the pattern and of the collection.
    ForEach(&'static str, &'static str),
    Comprehension,
    /// The field of the subject.
    Switch(&'static str),
    Case,
    Try,
    Handler,
    Return,
    Yield,
    Throw,
    Break,
    Continue,
    Goto,
    Function,
    /// The field of its name.
    Class(&'static str),
    Unlisted,
}

use Role::*;

/// Each role with its kinds, separated by spaces.
pub(super) type Table = &'static [(Role, &'static str)];

pub(super) const SHARED: Table = &[
    (Comment, "comment line_comment block_comment"),
    (Name, "identifier field_identifier type_identifier"),
    (This, "this self"),
    (Constant, "true false null none nil undefined null_literal boolean_literal unit_expression"),
    (Escape, "escape_sequence"),
    (Ignored, "empty_statement import_statement import_declaration type_arguments"),
    (Group, "parenthesized_expression else_clause finally_clause"),
    (Statement, "expression_statement"),
    (List, "argument_list arguments expression_list"),
    (Binary, "binary_expression"),
    (Unary, "unary_expression"),
    (Increment, "update_expression"),
    (Call, "call_expression"),
    (Assign("left", "right"), "assignment_expression"),
    (If, "if_statement ternary_expression"),
    (Loop, "while_statement do_statement for_statement"),
    (Try, "try_statement"),
    (Handler, "catch_clause"),
    (Return, "return_statement"),
    (Throw, "throw_statement"),
    (Break, "break_statement"),
    (Continue, "continue_statement"),
    (Goto, "goto_statement"),
    (Group, "labeled_statement"),
];

/// A language's roles by kind. Keyed by name, since TypeScript has two grammars that number their kinds differently.
pub(crate) struct Roles(std::collections::HashMap<&'static str, Role>);

impl Roles {
    pub fn of(language: Language) -> &'static Self {
        static ALL: LazyLock<[Roles; Language::ALL.len()]> = LazyLock::new(|| Language::ALL.map(Roles::build));
        &ALL[language as usize]
    }

    fn build(language: Language) -> Self {
        let rows = dialect(language).roles.iter().copied().flatten();
        Self(rows.flat_map(|(role, kinds)| kinds.split(' ').map(|kind| (kind, *role))).collect())
    }

    pub fn role(&self, node: tree_sitter::Node) -> Role {
        self.0.get(node.kind()).copied().unwrap_or(Unlisted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_table_names_only_kinds_and_fields_of_its_grammar() {
        for language in Language::ALL {
            let grammar = assayist_syntax::spec(language).grammar();
            for (role, kinds) in dialect(language).roles[1..].iter().copied().flatten() {
                for kind in kinds.split(' ').filter(|kind| *kind != "field_definition") {
                    assert_ne!(grammar.id_for_node_kind(kind, true), 0, "{language} has no {kind}");
                }
                let fields = match *role {
                    Only(field) | Switch(field) | Class(field) => vec![field],
                    Pair(a, b) | Member(a, b) | New(a, b) | Assign(a, b) | Declare(a, b) | ForEach(a, b) => vec![a, b],
                    _ => Vec::new(),
                };
                for field in fields {
                    assert!(grammar.field_id_for_name(field).is_some(), "{language} has no field {field}");
                }
            }
        }
    }
}
