//! A program's top level: what each part defines and what it refers to.

use std::collections::BTreeSet;
use std::ops::Range;

use assayist_core::Language;
use tree_sitter::Node;

use crate::{LanguageSpec, descendants, parse, spec};

/// The top-level parts of some code, comments aside, and its functions and methods, nested functions aside.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    pub items: Vec<Item>,
    pub functions: Vec<Function>,
    /// The code has syntax errors, so the rest may be incomplete.
    pub is_broken: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Import,
    Function,
    Type,
    Binding,
    Statement,
}

#[derive(Debug, Clone)]
pub struct Item {
    pub kind: ItemKind,
    pub range: Range<usize>,
    /// The names that it brings into the top level.
    pub defines: BTreeSet<String>,
    /// The names that it reads and does not bind itself.
    pub uses: BTreeSet<String>,
    /// It has a `return` outside any function.
    pub returns: bool,
    pub is_broken: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    /// The class that it is a method of.
    pub owner: Option<String>,
    pub range: Range<usize>,
    /// Its first parameter is `self`, which the counts leave out.
    pub takes_self: bool,
    /// The fewest arguments that it takes, and the most, if there is a limit.
    pub required: usize,
    pub most: Option<usize>,
    /// The names that it calls or otherwise refers to, methods included.
    pub calls: BTreeSet<String>,
    /// Its body has only comments, a docstring or a placeholder such as `pass`.
    pub is_empty: bool,
}

impl Function {
    pub fn accepts(&self, arguments: usize) -> bool {
        self.required <= arguments && self.most.is_none_or(|most| arguments <= most)
    }
}

/// The functions and methods of `code`, nested functions aside.
pub fn functions(language: Language, code: &str) -> Vec<Function> {
    Outline::of(language, code).functions
}

impl Outline {
    pub fn of(language: Language, code: &str) -> Self {
        let Some(tree) = parse(language, code) else { return Self { is_broken: true, ..Self::default() } };
        let root = tree.root_node();
        let reader = Reader { language, spec: spec(language), code };
        let mut outline = Self { is_broken: root.has_error(), ..Self::default() };
        let mut attributes_start = None;
        for node in root.named_children(&mut root.walk()).filter(|node| !reader.is_comment(*node)) {
            if node.kind() == "attribute_item" {
                attributes_start.get_or_insert(node.start_byte());
                continue;
            }
            let mut item = reader.item(node, &mut outline.functions);
            item.range.start = attributes_start.take().unwrap_or(item.range.start);
            outline.items.push(item);
        }
        outline
    }

    /// The last function of this name.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().rfind(|function| function.name == name)
    }

    /// False if `name` is a function without a body, or a class whose methods have none, its constructor aside.
    pub(crate) fn is_filled(&self, name: &str) -> bool {
        let is_method = |function: &&Function| function.owner.as_deref() == Some(name) && function.name != "__init__";
        let mut methods = self.functions.iter().filter(is_method).peekable();
        match self.function(name) {
            Some(function) => !function.is_empty,
            None => methods.peek().is_none() || methods.any(|method| !method.is_empty),
        }
    }

    /// Whether `name` is a function, a method or any other top-level name, other than an import.
    pub fn defines(&self, name: &str) -> bool {
        self.function(name).is_some()
            || self.items.iter().any(|item| item.kind != ItemKind::Import && item.defines.contains(name))
    }
}

/// Nodes that only wrap a definition.
const WRAPPERS: [&str; 4] =
    ["decorated_definition", "export_statement", "template_declaration", "expression_statement"];
/// Nodes whose `left` is bound; elsewhere it is an operand.
const ASSIGNMENTS: [&str; 6] =
    ["assignment", "for_statement", "for_in_clause", "for_in_statement", "short_var_declaration", "range_clause"];

/// Where a node stands, as the walk hands it down.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    binds: bool,
    in_function: bool,
    owner: Option<&'a str>,
    /// The variable that this node is the value of.
    variable: Option<&'a str>,
}

struct Reader<'a> {
    language: Language,
    spec: &'static LanguageSpec,
    code: &'a str,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        self.code.get(node.byte_range()).unwrap_or_default()
    }

    fn is_comment(&self, node: Node<'_>) -> bool {
        self.spec.comments.contains(&node.kind())
    }

    fn kind_of(&self, mut node: Node<'_>) -> ItemKind {
        while WRAPPERS.contains(&node.kind())
            && let Some(inner) = node.named_children(&mut node.walk()).filter(|child| !self.is_comment(*child)).last()
        {
            node = inner;
        }
        let kinds = [
            (self.spec.imports, ItemKind::Import),
            (self.spec.functions, ItemKind::Function),
            (self.spec.types, ItemKind::Type),
            (self.spec.bindings, ItemKind::Binding),
        ];
        kinds.iter().find(|(nodes, _)| nodes.contains(&node.kind())).map_or(ItemKind::Statement, |(_, kind)| *kind)
    }

    fn item(&self, top: Node<'_>, functions: &mut Vec<Function>) -> Item {
        let mut kind = self.kind_of(top);
        let (mut defines, mut locals, mut uses) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut returns = false;
        let mut pending = vec![(top, Place::default())];
        let mut cursor = top.walk();
        while let Some((node, mut place)) = pending.pop() {
            let is_top_level = !place.in_function && place.owner.is_none();
            if matches!(node.kind(), "identifier" | "type_identifier" | "shorthand_property_identifier_pattern") {
                match (place.binds || kind == ItemKind::Import, is_top_level) {
                    (true, true) => defines.insert(self.text(node)),
                    (true, false) => locals.insert(self.text(node)),
                    (false, _) => uses.insert(self.text(node)),
                };
                continue;
            }
            returns |= !place.in_function && matches!(node.kind(), "return_statement" | "return_expression");
            let is_function = self.spec.functions.contains(&node.kind());
            if is_function || self.is_type_definition(node) {
                let name = self.name_of(node).or(place.variable);
                defines.extend(name.filter(|_| is_top_level));
                if !is_function {
                    place.owner = place.owner.or(name);
                } else if let Some(name) = name.filter(|_| !place.in_function) {
                    functions.push(self.function(node, name, place.owner));
                    if kind == ItemKind::Binding && is_top_level {
                        kind = ItemKind::Function;
                    }
                }
                place.in_function |= is_function;
            }
            let first_child = pending.len();
            cursor.reset(node);
            let mut has_child = cursor.goto_first_child();
            while has_child {
                if cursor.node().is_named() {
                    pending.extend(self.child_place(node, cursor.field_name(), place).map(|at| (cursor.node(), at)));
                }
                has_child = cursor.goto_next_sibling();
            }
            pending[first_child..].reverse();
        }
        let uses = uses.difference(&locals).map(|name| name.to_string()).collect();
        let defines = defines.into_iter().map(str::to_owned).collect();
        Item { kind, range: top.byte_range(), defines, uses, returns, is_broken: top.has_error() }
    }

    /// C writes `struct point` both to define the type and to use it.
    fn is_type_definition(&self, node: Node<'_>) -> bool {
        self.spec.types.contains(&node.kind())
            && (!node.kind().ends_with("_specifier") || node.child_by_field_name("body").is_some())
    }

    /// `None` for a child that names no variable, such as a member or a keyword argument.
    fn child_place(&self, parent: Node<'_>, field: Option<&str>, place: Place<'a>) -> Option<Place<'a>> {
        let binds = match (parent.kind(), field) {
            (_, Some("attribute" | "field")) | ("keyword_argument", Some("name")) => return None,
            ("method_invocation" | "qualified_identifier" | "scoped_identifier" | "template_function", _) => false,
            ("subscript" | "attribute" | "type", _) => false,
            ("import_statement" | "import_from_statement", _) => true,
            (kind, Some("left")) => ASSIGNMENTS.contains(&kind),
            (_, Some("name" | "parameters" | "parameter" | "pattern" | "declarator" | "alias")) => true,
            (_, Some(_)) => false,
            (_, None) => place.binds,
        };
        let variable = match (parent.kind(), field) {
            ("variable_declarator", Some("value")) => parent.child_by_field_name("name"),
            ("assignment", Some("right")) => parent.child_by_field_name("left"),
            _ => None,
        };
        let variable = variable.filter(|name| name.kind() == "identifier").map(|name| self.text(name));
        Some(Place { binds, variable, ..place })
    }

    fn name_of(&self, node: Node<'_>) -> Option<&'a str> {
        let name = match node.kind() {
            "function_expression" => None,
            "impl_item" => node.child_by_field_name("type"),
            _ => node.child_by_field_name("name").or_else(|| signature_of(node)?.child_by_field_name("declarator")),
        };
        name.map(|name| self.text(name))
    }

    fn function(&self, node: Node<'_>, name: &str, owner: Option<&str>) -> Function {
        let receiver = node.child_by_field_name("receiver").and_then(|receiver| {
            descendants(receiver).find(|part| part.kind() == "type_identifier").map(|part| self.text(part))
        });
        let body = node.child_by_field_name("body");
        let names = body.into_iter().flat_map(descendants).filter(|part| part.kind().ends_with("identifier"));
        let mut function = Function {
            name: name.to_owned(),
            owner: owner.or(receiver).map(str::to_owned),
            range: node.byte_range(),
            takes_self: false,
            required: 0,
            most: Some(0),
            calls: names.map(|part| self.text(part).to_owned()).collect(),
            is_empty: body.is_none_or(|body| self.is_placeholder(body)),
        };
        self.count_parameters(signature_of(node).unwrap_or(node), &mut function);
        function
    }

    fn is_placeholder(&self, body: Node<'_>) -> bool {
        matches!(body.kind(), "block" | "statement_block" | "compound_statement")
            && body.named_children(&mut body.walk()).all(|statement| {
                let text = self.text(statement);
                let is_docstring = self.language == Language::Python
                    && statement.kind() == "expression_statement"
                    && statement.named_child(0).is_some_and(|value| value.kind() == "string");
                let is_marker = |marker: &&str| {
                    text.strip_prefix(marker).is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', ')', '"']))
                };
                is_docstring || self.is_comment(statement) || crate::placeholders::STATEMENTS.iter().any(is_marker)
            })
    }

    fn count_parameters(&self, signature: Node<'_>, function: &mut Function) {
        let Some(list) = signature.child_by_field_name("parameters") else {
            function.required = usize::from(signature.child_by_field_name("parameter").is_some());
            function.most = Some(function.required);
            return;
        };
        for parameter in list.named_children(&mut list.walk()).filter(|node| !self.is_comment(*node)) {
            let (kind, text) = (parameter.kind(), self.text(parameter));
            let has = |words: &[&str]| words.iter().any(|word| kind.contains(word));
            if text == "self" || kind == "self_parameter" {
                function.takes_self = true;
            } else if has(&["separator"]) || text == "void" || text.starts_with("**") {
                continue;
            } else if has(&["variadic", "spread"]) || text.starts_with(['*', '.']) {
                function.most = None;
            } else {
                // Go lets several names share one type.
                let count = parameter.children_by_field_name("name", &mut parameter.walk()).count().max(1);
                let is_optional =
                    has(&["default", "optional", "assignment"]) || parameter.child_by_field_name("value").is_some();
                function.required += if is_optional { 0 } else { count };
                function.most = function.most.map(|most| most + count);
            }
        }
    }
}

/// The node with a C or C++ function's name and parameters, under any `*` and `&` of its result.
fn signature_of(function: Node<'_>) -> Option<Node<'_>> {
    descendants(function.child_by_field_name("declarator")?).find(|node| node.kind() == "function_declarator")
}
