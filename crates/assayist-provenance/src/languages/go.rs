//! Go.

use super::Dialect;
use super::roles::{Role::*, SHARED, Table};

pub(super) const GO: Dialect = Dialect {
    roles: &[SHARED, GO_ROLES],
    files_share_names: true,
    has_struct_literals: true,
    capitals_construct: false,
    has_multiple_results: true,
    has_loop_clauses: true,
    cases_fall_through: false,
    has_channels: true,
    platform_mark: Some("//go:build"),
    test_prefix: Some("Test"),
    ..Dialect::BRACED
};

const GO_ROLES: Table = &[
    (Ignored, "package_clause type_declaration label_name fallthrough_statement slice_type map_type array_type"),
    (Number, "int_literal float_literal"),
    (Text, "interpreted_string_literal raw_string_literal rune_literal"),
    (Verbatim, "interpreted_string_literal_content raw_string_literal_content"),
    (Group, "source_file statement_list var_declaration var_spec_list const_declaration literal_element"),
    (Group, "expression_list variadic_argument"),
    (Statement, "go_statement defer_statement"),
    (Only("operand"), "type_conversion_expression type_assertion_expression"),
    (Block, "block"),
    (List, "literal_value"),
    (Pair("key", "value"), "keyed_element"),
    (Member("operand", "field"), "selector_expression"),
    (Index, "index_expression"),
    (Increment, "inc_statement dec_statement"),
    (New("type", "body"), "composite_literal"),
    (Assign("left", "right"), "assignment_statement"),
    (Assign("channel", "value"), "send_statement"),
    (Declare("left", "right"), "short_var_declaration receive_statement"),
    (Declare("name", "value"), "var_spec const_spec"),
    (ForEach("left", "right"), "range_clause"),
    (Switch("value"), "expression_switch_statement type_switch_statement select_statement"),
    (Case, "expression_case default_case type_case communication_case"),
    (Function, "function_declaration method_declaration func_literal"),
];
