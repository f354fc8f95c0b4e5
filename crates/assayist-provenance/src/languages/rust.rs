//! Rust.

use super::Dialect;
use super::roles::{Role::*, SHARED, Table};
use crate::form::Operator;

pub(super) const RUST: Dialect = Dialect {
    roles: &[SHARED, RUST_ROLES],
    has_struct_literals: true,
    patterns_bind: true,
    blocks_have_values: true,
    has_shared_references: true,
    main_returns_status: true,
    inline_tests: &["#[test]", "#[cfg(test)]", "::test]"],
    ..Dialect::BRACED
};

const RUST_ROLES: Table = &[
    (Ignored, "use_declaration extern_crate_declaration attribute_item inner_attribute_item struct_item enum_item"),
    (Ignored, "type_item macro_definition function_signature_item mutable_specifier label self_parameter"),
    (Name, "primitive_type shorthand_field_identifier"),
    (Number, "integer_literal float_literal negative_literal"),
    (Text, "string_literal raw_string_literal char_literal"),
    (Verbatim, "string_content"),
    (Group, "source_file declaration_list unsafe_block async_block await_expression try_expression"),
    (Group, "mut_pattern ref_pattern reference_pattern"),
    (First, "match_pattern generic_type"),
    (Only("value"), "type_cast_expression"),
    (Only("function"), "generic_function"),
    (Only("pattern"), "parameter"),
    (Only("body"), "mod_item"),
    (Block, "block"),
    (List, "array_expression tuple_expression tuple_pattern slice_pattern field_initializer_list"),
    (Pair("field", "value"), "field_initializer"),
    (Shorthand, "shorthand_field_initializer"),
    (Member("value", "field"), "field_expression"),
    (Member("path", "name"), "scoped_identifier"),
    (Index, "index_expression"),
    (Unary, "reference_expression"),
    (Operation(Operator::Range), "range_expression"),
    (Operation(Operator::BitOr), "or_pattern"),
    (Operation(Operator::And), "let_chain"),
    (New("name", "body"), "struct_expression"),
    (Macro, "macro_invocation"),
    (Assign("left", "right"), "compound_assignment_expr"),
    (Declare("pattern", "value"), "let_declaration"),
    (Declare("name", "value"), "const_item static_item"),
    (If, "if_expression"),
    (IfLet, "let_condition"),
    (Loop, "while_expression loop_expression"),
    (ForEach("pattern", "value"), "for_expression"),
    (Switch("value"), "match_expression"),
    (Case, "match_arm"),
    (Return, "return_expression"),
    (Break, "break_expression"),
    (Continue, "continue_expression"),
    (Function, "function_item closure_expression"),
    (Class("type"), "impl_item"),
    (Class("name"), "trait_item"),
];
