//! Variables, functions and classes.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{Lowerer, Role, Scope, at, last_identifier, type_name};
use crate::form::{Expr, Form, Function, Operator, Parameter, SCRIPT, Span};
use crate::literal::Literal;

impl Lowerer<'_> {
    pub(super) fn declare(&mut self, target: Expr, value: Expr) -> Form {
        if self.names_closure(&target, &value) {
            return Form::Nothing;
        }
        self.add_locals(&target);
        Form::Assign { target: Box::new(target), value: Box::new(value), declares: true }
    }

    fn add_locals(&mut self, pattern: &Expr) {
        self.functions[self.scope.function].locals.extend(pattern.bound_names().into_iter().map(str::to_owned));
    }

    /// Turns `f = () => ...` into the definition of `f`.
    fn names_closure(&mut self, target: &Expr, value: &Expr) -> bool {
        let (Some(name), Form::Closure(index)) = (target.last_name(), &value.form) else { return false };
        let function = &mut self.functions[*index];
        name.clone_into(&mut function.name);
        function.name_span = target.span;
        self.functions[self.scope.function].locals.remove(name);
        true
    }

    pub(super) fn assignment(&mut self, node: Node, target: &str, value: &str) -> Form {
        let (target, value) = (self.field(node, target), self.field(node, value));
        let symbol = self.symbol(node);
        if !matches!(symbol, "=" | ":=" | ":") {
            return self.update(node, target, Operator::binary(symbol.trim_end_matches('=')), value);
        }
        if target.name().is_some() && self.names_closure(&target, &value) {
            return Form::Nothing;
        }
        self.assign(target, value)
    }

    fn assign(&mut self, target: Expr, value: Expr) -> Form {
        // Python has no declarations: assigning to a name makes it local.
        if !self.dialect.has_block_scope {
            let locals = target.bound_names().into_iter().filter(|name| !self.scope.outer_names.contains(*name));
            self.functions[self.scope.function].locals.extend(locals.map(str::to_owned));
        }
        Form::Assign { target: Box::new(target), value: Box::new(value), declares: false }
    }

    /// `target += value` and its like.
    pub(super) fn update(&mut self, node: Node, target: Expr, operator: Operator, value: Expr) -> Form {
        let value = at(self.span(node), Form::Operation(operator, vec![place_of(&target), value]));
        self.assign(target, value)
    }

    pub(super) fn declaration(&mut self, node: Node, target: &str, value: &str) -> Form {
        let mut target = self.field(node, target);
        if let Form::Literal(Literal::Text(field)) = target.form {
            target.form = Form::Name(field);
        }
        let mut value = self.field(node, value);
        if value.is_nothing() && node.kind() == "var_spec" {
            value.form = self.go_zero_value(node);
        }
        self.declare(target, value)
    }

    fn go_zero_value(&self, declaration: Node) -> Form {
        let kind = self.field_text(declaration, "type").trim_end_matches(char::is_numeric);
        match kind {
            "int" | "uint" | "float" => Form::Literal(Literal::integer(0)),
            "bool" => Form::Literal(Literal::Bool(false)),
            _ => Form::Nothing,
        }
    }

    pub(super) fn declarators(&mut self, node: Node) -> Form {
        let class = node.child_by_field_name("type");
        let mut parts = Vec::new();
        if let Some(class) = class.filter(|class| matches!(self.roles.role(*class), Role::Class(_))) {
            parts.push(self.lower(class));
        }
        let declarators: Vec<Node> = node.children_by_field_name("declarator", &mut node.walk()).collect();
        for declarator in declarators {
            parts.push(if self.dialect.has_c_declarators {
                at(self.span(declarator), self.c_declarator(node, declarator))
            } else {
                self.lower(declarator)
            });
        }
        Form::Sequence(parts)
    }

    fn c_declarator(&mut self, declaration: Node, declarator: Node) -> Form {
        let span = self.span(declarator);
        if parameter_holder(declarator).is_some() && declarator.kind() != "init_declarator" {
            // Outside functions this is a prototype. Inside, the grammar reads `vector<int> v(n)` the same way.
            if self.scope.function == SCRIPT {
                return Form::Nothing;
            }
            let target = self.lower(declarator);
            return self.declare(target, at(span, Form::Opaque));
        }
        let (target, mut value) = match declarator.kind() {
            "init_declarator" => (self.field(declarator, "declarator"), self.field(declarator, "value")),
            _ if declaration.kind() == "field_declaration" => {
                (self.lower(declarator), self.field(declaration, "default_value"))
            }
            _ => (self.lower(declarator), self.field(declaration, "value")),
        };
        let class = type_name(self.field_text(declaration, "type"));
        let is_constructed =
            declarator.child_by_field_name("value").is_some_and(|value| value.kind() == "argument_list");
        if self.dialect.declarations_construct {
            value.form = match value.form {
                Form::List(arguments) if is_constructed || class.ends_with("map") => {
                    Form::New(class.to_owned(), arguments)
                }
                Form::Nothing if class.starts_with(char::is_uppercase) => Form::New(class.to_owned(), Vec::new()),
                other => other,
            };
        }
        self.declare(target, value)
    }

    pub(super) fn outer_names(&mut self, node: Node) -> Form {
        for name in self.children(node) {
            self.scope.outer_names.insert(self.text(name).to_owned());
        }
        Form::Nothing
    }

    pub(super) fn deletion(&mut self, node: Node) -> Form {
        let target = self.contents(node);
        self.assign(target, at(self.span(node), Form::Opaque))
    }

    pub(super) fn alias(&mut self, node: Node) -> Form {
        match <[Expr; 2]>::try_from(self.lower_children(node)) {
            Ok([value, target]) => self.assign(target, value),
            Err(parts) => Form::Operation(Operator::Other, parts),
        }
    }

    pub(super) fn class(&mut self, node: Node, name: &str) -> Form {
        let name = type_name(self.field_text(node, name)).to_owned();
        let outer = self.scope.class.replace(name);
        let body = self.field(node, "body");
        self.scope.class = outer;
        body.form
    }

    /// Starts a function, and returns the scope to go back to.
    pub(super) fn open_function(&mut self, span: Span) -> Scope {
        let inner = Scope { function: self.functions.len(), receiver: self.scope.receiver.clone(), ..Scope::default() };
        self.functions.push(Function {
            name: String::new(),
            owner: self.scope.class.clone(),
            parent: Some(self.scope.function),
            parameters: Vec::new(),
            body: at(span, Form::Nothing),
            locals: HashSet::new(),
            span,
            name_span: Span { end: span.start, ..span },
            is_broken: false,
        });
        std::mem::replace(&mut self.scope, inner)
    }

    pub(super) fn function(&mut self, node: Node) -> Form {
        let Some(body_node) = node.child_by_field_name("body") else { return Form::Nothing };
        let outer = self.open_function(self.span(node));
        let index = self.scope.function;
        let holder = parameter_holder(node).unwrap_or(node);
        self.name_function(node, holder);
        let parameters = self.parameters(holder);
        let mut statements = self.named_results(node);
        let body = self.lower(body_node);
        let returns_its_value = if self.dialect.blocks_have_values {
            node.kind() == "closure_expression" || node.child_by_field_name("return_type").is_some()
        } else {
            !body_node.kind().contains("block")
                && body_node.kind() != "compound_statement"
                && body_node.kind() != "constructor_body"
        };
        let span = body.span;
        statements.push(if returns_its_value { at(span, Form::Return(Box::new(body))) } else { body });
        self.scope = outer;
        let function = &mut self.functions[index];
        function.parameters = parameters;
        function.body = at(span, Form::Sequence(statements));
        function.is_broken |= node.has_error();
        let is_value = function.name.is_empty() || node.kind() == "function_expression";
        if is_value { Form::Closure(index) } else { Form::Nothing }
    }

    fn name_function(&mut self, node: Node, holder: Node) {
        let Some(name) = node.child_by_field_name("name").or_else(|| holder.child_by_field_name("declarator")) else {
            return;
        };
        let (text, name_span) = (self.text(name), self.span(name));
        let mut owner = text.rsplit_once("::").map(|(owner, _)| type_name(owner));
        if let Some(receiver) = node.child_by_field_name("receiver").and_then(|list| list.named_child(0)) {
            owner = Some(type_name(self.field_text(receiver, "type")));
            self.scope.receiver = Some(self.field_text(receiver, "name").to_owned());
        }
        let function = &mut self.functions[self.scope.function];
        function.name = last_identifier(text.rsplit("::").next().unwrap_or(text)).to_owned();
        function.name_span = name_span;
        function.owner = owner.map(str::to_owned).or(function.owner.take());
    }

    fn parameters(&mut self, holder: Node) -> Vec<Parameter> {
        let list = holder.child_by_field_name("parameters").or_else(|| holder.child_by_field_name("parameter"));
        let nodes = list.map(|list| if list.kind() == "identifier" { vec![list] } else { self.children(list) });
        let mut parameters = Vec::new();
        for node in nodes.unwrap_or_default() {
            if parameters.is_empty() && self.dialect.receivers.contains(&self.text(node)) {
                self.scope.receiver = Some(self.text(node).to_owned());
                continue;
            }
            let default =
                ["value", "right", "default_value"].into_iter().find_map(|field| node.child_by_field_name(field));
            let default = default.map(|default| self.lower(default));
            let mut names: Vec<Node> =
                node.children_by_field_name("name", &mut node.walk()).filter(Node::is_named).collect();
            if names.is_empty() && self.text(node) != "void" {
                names.push(node);
            }
            for pattern in self.lower_all(&names) {
                self.add_locals(&pattern);
                parameters.push(Parameter { pattern, default: default.clone() });
            }
        }
        parameters
    }

    /// Declares Go's named results.
    fn named_results(&mut self, node: Node) -> Vec<Expr> {
        let results = node.child_by_field_name("result").filter(|results| results.kind() == "parameter_list");
        let mut declarations = Vec::new();
        for result in results.map(|results| self.children(results)).unwrap_or_default() {
            let names: Vec<Node> =
                result.children_by_field_name("name", &mut result.walk()).filter(Node::is_named).collect();
            for name in self.lower_all(&names) {
                self.scope.named_results.push(name.clone());
                let zero = at(name.span, self.go_zero_value(result));
                declarations.push(at(name.span, self.declare(name, zero)));
            }
        }
        declarations
    }
}

/// The C declarator, under any pointers and references, that has the parameters.
pub(crate) fn parameter_holder(mut node: Node) -> Option<Node> {
    while !node.kind().ends_with("function_declarator") {
        node = match node.kind() {
            "reference_declarator" => node.named_child(0)?,
            _ => node.child_by_field_name("declarator")?,
        };
    }
    Some(node)
}

/// Reads what `target` names. Indices are left out, so that nested updates do not double in size at each level.
fn place_of(target: &Expr) -> Expr {
    at(
        target.span,
        match &target.form {
            Form::Name(_) | Form::This => target.form.clone(),
            Form::Member(object, name) => Form::Member(Box::new(place_of(object)), name.clone()),
            Form::Index(object, key) => Form::Index(Box::new(place_of(object)), Box::new(at(key.span, Form::Opaque))),
            Form::Operation(Operator::Dereference, pointer) => {
                Form::Operation(Operator::Dereference, pointer.iter().map(place_of).collect())
            }
            _ => Form::Opaque,
        },
    )
}
