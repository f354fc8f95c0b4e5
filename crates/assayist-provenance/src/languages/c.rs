//! C and C++.

use assayist_core::Language;

use super::Dialect;
use super::roles::{Role::*, SHARED, Table};
use crate::form::Operator;

pub(super) const C: Dialect =
    Dialect { roles: &[SHARED, C_ROLES], files_share_names: true, capitals_construct: false, ..Dialect::BRACED };

pub(super) const CPP: Dialect = Dialect {
    roles: &[SHARED, C_ROLES, CPP_ROLES],
    superset_of: Some(Language::C),
    has_overloads: true,
    has_implicit_this: true,
    declarations_construct: true,
    has_streams: true,
    has_base: |header| header.contains(':'),
    ..C
};

const C_ROLES: Table = &[
    (Ignored, "preproc_include preproc_function_def preproc_call type_definition enum_specifier statement_identifier"),
    (Number, "number_literal"),
    (Text, "string_literal concatenated_string char_literal"),
    (Verbatim, "string_content character"),
    (Group, "translation_unit comma_expression parenthesized_declarator field_declaration_list declaration_list"),
    (Group, "field_designator"),
    (Only("value"), "cast_expression compound_literal_expression"),
    (Only("body"), "linkage_specification"),
    (Only("declarator"), "pointer_declarator array_declarator function_declarator parameter_declaration"),
    (Block, "compound_statement"),
    (List, "initializer_list"),
    (Pair("designator", "value"), "initializer_pair"),
    (Member("argument", "field"), "field_expression"),
    (Index, "subscript_expression"),
    (Unary, "pointer_expression"),
    (Declarators, "declaration field_declaration"),
    (Define, "preproc_def"),
    (If, "conditional_expression"),
    (Switch("condition"), "switch_statement"),
    (Case, "case_statement"),
    (Function, "function_definition"),
    (Class("name"), "struct_specifier"),
];

/// What C++ adds to C.
const CPP_ROLES: Table = &[
    (Ignored, "using_declaration alias_declaration access_specifier template_parameter_list friend_declaration"),
    (Name, "namespace_identifier primitive_type"),
    (Text, "raw_string_literal"),
    (Verbatim, "raw_string_content"),
    (Group, "template_declaration condition_clause init_statement subscript_argument_list"),
    (Only("body"), "namespace_definition"),
    (Only("name"), "template_function template_type template_method"),
    (Only("declarator"), "optional_parameter_declaration"),
    (List, "structured_binding_declarator"),
    (Operation(Operator::Reference), "reference_declarator"),
    (Member("scope", "name"), "qualified_identifier"),
    (New("type", "arguments"), "new_expression"),
    (ForEach("declarator", "right"), "for_range_loop"),
    (Function, "lambda_expression"),
    (Class("name"), "class_specifier"),
];
