//! Java.

use super::Dialect;
use super::roles::{Role::*, SHARED, Table};

pub(super) const JAVA: Dialect = Dialect {
    roles: &[SHARED, JAVA_ROLES],
    has_overloads: true,
    has_implicit_this: true,
    calls_variables: false,
    has_c_declarators: false,
    loop_setup_field: "init",
    ..Dialect::BRACED
};

const JAVA_ROLES: Table = &[
    (Ignored, "package_declaration modifiers dimensions annotation_type_declaration module_declaration"),
    (Number, "decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal"),
    (Number, "decimal_floating_point_literal"),
    (Text, "string_literal character_literal"),
    (Verbatim, "string_fragment multiline_string_fragment"),
    (Group, "program class_body interface_body enum_body enum_body_declarations static_initializer dimensions_expr"),
    (Group, "synchronized_statement resource_specification yield_statement switch_label"),
    (Only("value"), "cast_expression"),
    (Only("name"), "formal_parameter"),
    (Block, "block constructor_body"),
    (List, "array_initializer"),
    (Member("object", "field"), "field_access"),
    (Index, "array_access"),
    (MethodCall, "method_invocation method_reference"),
    (New("type", "arguments"), "object_creation_expression"),
    (New("type", "value"), "array_creation_expression"),
    (Declarators, "local_variable_declaration field_declaration constant_declaration"),
    (Declare("name", "value"), "variable_declarator resource"),
    (ForEach("name", "value"), "enhanced_for_statement"),
    (Switch("condition"), "switch_expression"),
    (Case, "switch_block_statement_group switch_rule"),
    (Try, "try_with_resources_statement"),
    (Function, "method_declaration constructor_declaration lambda_expression"),
    (Class("name"), "class_declaration interface_declaration enum_declaration record_declaration"),
];
