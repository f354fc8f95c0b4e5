//! The part that each kind of node plays, one table a language. A kind that no table lists is an operation on its
//! children, which the analysis takes for computation.

use std::sync::LazyLock;

use assayist_core::Language;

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
type Table = &'static [(Role, &'static str)];

const SHARED: Table = &[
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

const PYTHON: Table = &[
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

const JAVA: Table = &[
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

const JAVASCRIPT: Table = &[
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
const TYPESCRIPT: Table = &[
    (Ignored, "interface_declaration type_alias_declaration ambient_declaration enum_declaration function_signature"),
    (Ignored, "method_signature abstract_method_signature index_signature"),
    (First, "as_expression satisfies_expression non_null_expression"),
    (Only("pattern"), "required_parameter optional_parameter"),
    (Only("body"), "internal_module"),
    (Declare("name", "value"), "public_field_definition"),
    (Class("name"), "abstract_class_declaration"),
];

const RUST: Table = &[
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

const GO: Table = &[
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

const C: Table = &[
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
const CPP: Table = &[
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

/// Later tables overrule earlier ones.
fn tables(language: Language) -> &'static [Table] {
    match language {
        Language::Python => &[SHARED, PYTHON],
        Language::Java => &[SHARED, JAVA],
        Language::JavaScript => &[SHARED, JAVASCRIPT],
        Language::TypeScript => &[SHARED, JAVASCRIPT, TYPESCRIPT],
        Language::Rust => &[SHARED, RUST],
        Language::Go => &[SHARED, GO],
        Language::C => &[SHARED, C],
        Language::Cpp => &[SHARED, C, CPP],
    }
}

/// A language's roles by kind. Keyed by name, since TypeScript has two grammars that number their kinds differently.
pub(crate) struct Roles(std::collections::HashMap<&'static str, Role>);

impl Roles {
    pub fn of(language: Language) -> &'static Self {
        static ALL: LazyLock<[Roles; 8]> = LazyLock::new(|| Language::ALL.map(Roles::build));
        &ALL[language as usize]
    }

    fn build(language: Language) -> Self {
        let rows = tables(language).iter().copied().flatten();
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
            for (role, kinds) in tables(language)[1..].iter().copied().flatten() {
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
