//! JavaScript and TypeScript.

use assayist_core::Language;

use super::Dialect;
use super::roles::{Role::*, SHARED, Table};

pub(super) const JAVASCRIPT: Dialect = Dialect {
    roles: &[SHARED, JAVASCRIPT_ROLES],
    is_scripting: true,
    loop_step_field: "increment",
    has_callbacks: true,
    ..Dialect::BRACED
};

pub(super) const TYPESCRIPT: Dialect = Dialect {
    roles: &[SHARED, JAVASCRIPT_ROLES, TYPESCRIPT_ROLES],
    superset_of: Some(Language::JavaScript),
    ..JAVASCRIPT
};

const JAVASCRIPT_ROLES: Table = &[
    (Ignored, "hash_bang_line decorator export_clause statement_identifier"),
    (Name, "shorthand_property_identifier_pattern"),
    (Number, "number"),
    (Text, "string template_string"),
    (Verbatim, "string_fragment property_identifier private_property_identifier"),
    (Group, "program class_body export_statement lexical_declaration variable_declaration await_expression"),
    (Group, "sequence_expression template_substitution computed_property_name class_static_block spread_element"),
    (Block, "statement_block"),
    (List, "array object array_pattern object_pattern rest_pattern"),
    (Pair("key", "value"), "pair pair_pattern"),
    (Shorthand, "shorthand_property_identifier"),
    (Only("left"), "assignment_pattern object_assignment_pattern"),
    (Member("object", "property"), "member_expression"),
    (Index, "subscript_expression"),
    (New("constructor", "arguments"), "new_expression"),
    (Assign("left", "right"), "augmented_assignment_expression"),
    (Declare("name", "value"), "variable_declarator"),
    (Declare("property", "value"), "field_definition"),
    (ForEach("left", "right"), "for_in_statement"),
    (Switch("value"), "switch_statement"),
    (Case, "switch_case switch_default"),
    (Yield, "yield_expression"),
    (Function, "function_declaration function_expression arrow_function method_definition"),
    (Function, "generator_function generator_function_declaration"),
    (Class("name"), "class_declaration class"),
];

/// What TypeScript adds to JavaScript.
const TYPESCRIPT_ROLES: Table = &[
    (Ignored, "interface_declaration type_alias_declaration ambient_declaration enum_declaration function_signature"),
    (Ignored, "method_signature abstract_method_signature index_signature"),
    (First, "as_expression satisfies_expression non_null_expression"),
    (Only("pattern"), "required_parameter optional_parameter"),
    (Only("body"), "internal_module"),
    (Declare("name", "value"), "public_field_definition"),
    (Class("name"), "abstract_class_declaration"),
];
