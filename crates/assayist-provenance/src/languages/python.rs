//! Python.

use super::Dialect;
use super::roles::{Role::*, SHARED, Table};
use crate::form::Operator;

pub(super) const PYTHON: Dialect = Dialect {
    roles: &[SHARED, PYTHON_ROLES],
    is_scripting: true,
    has_block_scope: false,
    has_docstrings: true,
    receivers: &["self", "cls"],
    calls_construct: true,
    patterns_bind: true,
    has_base: |header| header.contains('(') && !header.contains("(object)"),
    test_prefix: Some("test"),
    ..Dialect::BRACED
};

const PYTHON_ROLES: Table = &[
    (Ignored, "import_from_statement future_import_statement pass_statement ellipsis decorator line_continuation"),
    (Ignored, "string_start string_end keyword_separator positional_separator type_alias_statement"),
    (Number, "integer float"),
    (Text, "string concatenated_string"),
    (Verbatim, "string_content"),
    (Only("expression"), "interpolation"),
    (Group, "module block decorated_definition await with_statement with_clause with_item as_pattern_target"),
    (Group, "case_pattern dotted_name if_clause list_splat dictionary_splat"),
    (First, "typed_parameter"),
    (List, "list tuple set dictionary pattern_list tuple_pattern list_pattern list_splat_pattern"),
    (Pair("key", "value"), "pair"),
    (Keyword, "keyword_argument"),
    (Member("object", "attribute"), "attribute"),
    (Index, "subscript"),
    (Binary, "binary_operator boolean_operator comparison_operator"),
    (Operation(Operator::BitOr), "union_pattern"),
    (Unary, "unary_operator not_operator"),
    (Call, "call"),
    (Assign("left", "right"), "assignment augmented_assignment"),
    (Assign("name", "value"), "named_expression"),
    (Outer, "global_statement nonlocal_statement"),
    (Delete, "delete_statement"),
    (Alias, "as_pattern"),
    (If, "elif_clause"),
    (InlineIf, "conditional_expression"),
    (ForEach("left", "right"), "for_statement for_in_clause"),
    (Comprehension, "list_comprehension set_comprehension dictionary_comprehension generator_expression"),
    (Switch("subject"), "match_statement"),
    (Case, "case_clause"),
    (Handler, "except_clause"),
    (Yield, "yield"),
    (Throw, "raise_statement"),
    (Function, "function_definition lambda"),
    (Class("name"), "class_definition"),
];
