//! From a syntax tree to the common form. The language's table gives each node a role, and the role says which form it
//! becomes.

mod control;
mod definitions;
mod text;

use std::borrow::Cow;
use std::collections::HashSet;

use assayist_core::Language;
use assayist_syntax::descendants;
use tree_sitter::Node;

use crate::form::{Comment, Expr, Form, Function, Jump, Operator, SCRIPT, Span, Unit};
pub(crate) use crate::languages::{Dialect, Role, Roles, dialect};
use crate::literal::Literal;
pub(crate) use definitions::parameter_holder;

/// Code that is nested deeper is reported as unknown, so that no pass over the form can overflow the stack.
const MAX_DEPTH: usize = 120;

/// Lowers `node`, a whole file or one definition in it.
pub(crate) fn lower<'a>(path: &str, language: Language, code: Cow<'a, str>, node: Node) -> Unit<'a> {
    let mut functions = Vec::new();
    let mut lowerer = Lowerer {
        language,
        dialect: dialect(language),
        roles: Roles::of(language),
        code: &code,
        origin: Origin::default(),
        functions: &mut functions,
        scope: Scope::default(),
        depth: 0,
    };
    let span = lowerer.span(node);
    lowerer.open_function(span);
    let body = lowerer.lower(node);
    let comments = descendants(node).filter_map(|node| lowerer.comment(node)).collect();
    let script = &mut functions[SCRIPT];
    script.body = body;
    script.parent = None;
    script.is_broken |= node.has_error();
    Unit { path: path.to_owned(), language, code, functions, comments }
}

/// Where text that was parsed apart, such as a macro's arguments, stands in its file.
#[derive(Clone, Copy, Default)]
struct Origin {
    bytes: isize,
    lines: u32,
}

/// What is known about the function being lowered.
#[derive(Clone, Default)]
struct Scope {
    function: usize,
    class: Option<String>,
    /// What the function calls its own object.
    receiver: Option<String>,
    /// Names that Python was told are not local.
    outer_names: HashSet<String>,
    /// What a bare `return` returns in Go.
    named_results: Vec<Expr>,
}

struct Lowerer<'a> {
    language: Language,
    dialect: &'static Dialect,
    roles: &'static Roles,
    code: &'a str,
    origin: Origin,
    functions: &'a mut Vec<Function>,
    scope: Scope,
    depth: usize,
}

fn at(span: Span, form: Form) -> Expr {
    Expr { form, span }
}

impl<'a> Lowerer<'a> {
    fn span(&self, node: Node) -> Span {
        Span {
            start: node.start_byte().saturating_add_signed(self.origin.bytes),
            end: node.end_byte().saturating_add_signed(self.origin.bytes),
            line: node.start_position().row as u32 + 1 + self.origin.lines,
        }
    }

    fn text(&self, node: Node) -> &'a str {
        self.code.get(node.byte_range()).unwrap_or_default()
    }

    fn comment(&self, node: Node) -> Option<Comment> {
        let is_docstring = self.dialect.has_docstrings
            && node.kind() == "expression_statement"
            && node.child(0).is_some_and(|child| child.kind() == "string");
        (is_docstring || (node.is_extra() && self.roles.role(node) == Role::Comment))
            .then(|| Comment { span: self.span(node), is_docstring })
    }

    fn children<'t>(&self, node: Node<'t>) -> Vec<Node<'t>> {
        let matters = |child: &Node| !matches!(self.roles.role(*child), Role::Comment | Role::Ignored);
        node.named_children(&mut node.walk()).filter(matters).collect()
    }

    fn lower_all(&mut self, nodes: &[Node]) -> Vec<Expr> {
        nodes.iter().map(|node| self.lower(*node)).collect()
    }

    fn lower_children(&mut self, node: Node) -> Vec<Expr> {
        self.lower_all(&self.children(node))
    }

    /// The field's nodes as one expression; nothing where it is absent.
    fn field(&mut self, node: Node, name: &str) -> Expr {
        let nodes: Vec<Node> = node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect();
        let parts = self.lower_all(&nodes);
        self.group(node, parts)
    }

    fn boxed_field(&mut self, node: Node, name: &str) -> Box<Expr> {
        Box::new(self.field(node, name))
    }

    fn group(&self, node: Node, mut parts: Vec<Expr>) -> Expr {
        match parts.len() {
            0 => at(self.span(node), Form::Nothing),
            1 => parts.remove(0),
            _ if self.dialect.has_multiple_results
                && matches!(node.kind(), "expression_list" | "var_spec" | "const_spec") =>
            {
                at(self.span(node), Form::List(parts))
            }
            _ => at(self.span(node), Form::Sequence(parts)),
        }
    }

    fn contents(&mut self, node: Node) -> Expr {
        let parts = self.lower_children(node);
        self.group(node, parts)
    }

    fn lower(&mut self, node: Node) -> Expr {
        if self.depth >= MAX_DEPTH {
            self.functions[self.scope.function].is_broken = true;
            return at(self.span(node), Form::Opaque);
        }
        self.depth += 1;
        let lowered = match self.roles.role(node) {
            Role::Group => self.contents(node),
            Role::Only(field) => self.field(node, field),
            Role::First => {
                let first = self.children(node).into_iter().next();
                first.map_or(at(self.span(node), Form::Nothing), |first| self.lower(first))
            }
            role => at(self.span(node), self.form(node, role)),
        };
        self.depth -= 1;
        lowered
    }

    fn form(&mut self, node: Node, role: Role) -> Form {
        match role {
            Role::Comment | Role::Ignored => Form::Nothing,
            Role::Name => self.name(node),
            Role::This => Form::This,
            Role::Constant => Form::Literal(match self.text(node) {
                "true" | "True" | "TRUE" => Literal::Bool(true),
                "false" | "False" | "FALSE" => Literal::Bool(false),
                _ => Literal::Null,
            }),
            Role::Number => Literal::parse_number(self.text(node)).map_or(Form::Opaque, Form::Literal),
            Role::Text | Role::Verbatim | Role::Escape => self.string(node, role),
            Role::Statement => self.statement(node),
            Role::Block => Form::Block(self.lower_children(node)),
            Role::List => Form::List(self.lower_children(node)),
            Role::Pair(key, value) => Form::Pair(self.boxed_field(node, key), self.boxed_field(node, value)),
            Role::Shorthand => self.shorthand(node),
            Role::Keyword => Form::Keyword(self.field_text(node, "name").to_owned(), self.boxed_field(node, "value")),
            Role::Member(object, name) => self.member(node, object, name),
            Role::Index => self.index(node),
            Role::Operation(operator) => Form::Operation(operator, self.lower_children(node)),
            Role::Binary => self.binary(node),
            Role::Unary => self.unary(node),
            Role::Increment => self.increment(node),
            Role::Call => Form::Call(self.boxed_field(node, "function"), self.arguments(node, "arguments")),
            Role::MethodCall => self.method_call(node),
            Role::New(class, arguments) => self.construction(node, class, arguments),
            Role::Macro => self.macro_call(node),
            Role::Assign(target, value) => self.assignment(node, target, value),
            Role::Declare(target, value) => self.declaration(node, target, value),
            Role::Declarators => self.declarators(node),
            Role::Define => self.define(node),
            Role::Outer => self.outer_names(node),
            Role::Delete => self.deletion(node),
            Role::Alias => self.alias(node),
            Role::If => self.branch(node),
            Role::InlineIf => self.inline_branch(node),
            Role::IfLet => self.if_let(node),
            Role::Loop => self.repetition(node),
            Role::ForEach(pattern, collection) => self.for_each(node, node, pattern, collection),
            Role::Comprehension => self.comprehension(node),
            Role::Switch(subject) => self.switch(node, subject),
            Role::Try => self.attempt(node),
            Role::Return => self.returning(node),
            Role::Yield => Form::Yield(Box::new(self.contents(node))),
            Role::Throw => Form::Throw(Box::new(self.contents(node))),
            Role::Break if node.named_child_count() == 0 => Form::Jump(Jump::Break),
            Role::Continue if node.named_child_count() == 0 => Form::Jump(Jump::Continue),
            Role::Break | Role::Continue | Role::Goto => Form::Jump(Jump::Far),
            Role::Function => self.function(node),
            Role::Class(name) => self.class(node, name),
            Role::Group | Role::Only(_) | Role::First | Role::Case | Role::Handler | Role::Unlisted => {
                match self.lower_children(node) {
                    children if children.is_empty() => Form::Opaque,
                    children => Form::Operation(Operator::Other, children),
                }
            }
        }
    }

    fn field_text(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    fn name(&self, node: Node) -> Form {
        let name = self.text(node);
        if self.scope.receiver.as_deref() == Some(name) { Form::This } else { Form::Name(name.to_owned()) }
    }

    fn statement(&mut self, node: Node) -> Form {
        if self.comment(node).is_some() {
            return Form::Nothing;
        }
        let inner = self.contents(node);
        let span = inner.span;
        match self.dialect.blocks_have_values {
            // Without its semicolon, an expression is the value of its block.
            true if !self.text(node).ends_with(';') => inner.form,
            true => Form::Sequence(vec![at(span, Form::Statement(Box::new(inner))), at(span, Form::Nothing)]),
            false => Form::Statement(Box::new(inner)),
        }
    }

    fn shorthand(&self, node: Node) -> Form {
        let (name, span) = (self.text(node).to_owned(), self.span(node));
        Form::Pair(Box::new(at(span, Form::Literal(Literal::Text(name.clone())))), Box::new(at(span, Form::Name(name))))
    }

    fn member(&mut self, node: Node, object: &str, name: &str) -> Form {
        let object = self.boxed_field(node, object);
        let name = last_identifier(self.field_text(node, name)).to_owned();
        if object.is_nothing() { Form::Name(name) } else { Form::Member(object, name) }
    }

    fn index(&mut self, node: Node) -> Form {
        let mut parts = self.lower_children(node);
        if parts.is_empty() {
            return Form::Opaque;
        }
        let object = parts.remove(0);
        let key = if parts.len() == 1 { parts.remove(0) } else { at(self.span(node), Form::List(parts)) };
        Form::Index(Box::new(object), Box::new(key))
    }

    fn symbol(&self, node: Node) -> &'a str {
        let symbol = node.children(&mut node.walk()).find(|child| !child.is_named());
        symbol.map_or("", |symbol| self.text(symbol))
    }

    /// A long chain such as `a || b || c` nests to the left. It becomes one operation, to stay shallow.
    fn binary(&mut self, node: Node) -> Form {
        let symbol = self.symbol(node);
        let operator = Operator::binary(symbol);
        let mut reversed = self.children(node);
        reversed.reverse();
        while let Some(&left) = reversed.last()
            && !operator.compares()
            && left.kind_id() == node.kind_id()
            && self.symbol(left) == symbol
        {
            reversed.pop();
            reversed.extend(self.children(left).into_iter().rev());
        }
        reversed.reverse();
        let operands = self.lower_all(&reversed);
        if symbol == "not in" {
            return Form::Operation(Operator::Not, vec![at(self.span(node), Form::Operation(Operator::In, operands))]);
        }
        // Python's `a < b <= c` has several operators.
        let is_chain = (operator.compares() || operator == Operator::In) && operands.len() != 2;
        Form::Operation(if is_chain { Operator::Other } else { operator }, operands)
    }

    fn unary(&mut self, node: Node) -> Form {
        if self.symbol(node) == "delete" {
            return self.deletion(node);
        }
        let operand = self.contents(node);
        match (Operator::unary(self.symbol(node)), &operand.form) {
            (Operator::Negate, Form::Literal(Literal::Number(digits))) if !digits.starts_with('-') => {
                Form::Literal(Literal::Number(format!("-{digits}")))
            }
            // Nothing can be changed through a shared reference.
            (Operator::Address, _) if self.dialect.has_shared_references && !self.text(node).starts_with("&mut") => {
                operand.form
            }
            (operator, _) => Form::Operation(operator, vec![operand]),
        }
    }

    fn increment(&mut self, node: Node) -> Form {
        let operator = if self.symbol(node) == "--" { Operator::Subtract } else { Operator::Add };
        let one = at(self.span(node), Form::Literal(Literal::integer(1)));
        let target = self.contents(node);
        self.update(node, target, operator, one)
    }

    fn arguments(&mut self, node: Node, field: &str) -> Vec<Expr> {
        match self.field(node, field) {
            Expr { form: Form::List(arguments), .. } => arguments,
            Expr { form: Form::Nothing, .. } => Vec::new(),
            only => vec![only],
        }
    }

    fn method_call(&mut self, node: Node) -> Form {
        let span = self.span(node);
        if node.kind() == "method_reference" {
            let object = self.children(node).first().map_or(at(span, Form::Opaque), |object| self.lower(*object));
            let callee = at(span, Form::Member(Box::new(object), last_identifier(self.text(node)).to_owned()));
            return Form::Call(Box::new(callee), vec![at(span, Form::Operation(Operator::Each, Vec::new()))]);
        }
        let callee = at(span, self.member(node, "object", "name"));
        Form::Call(Box::new(callee), self.arguments(node, "arguments"))
    }

    fn construction(&mut self, node: Node, class: &str, arguments: &str) -> Form {
        let is_array = node.kind() == "array_creation_expression";
        let class = if is_array { "array" } else { type_name(self.field_text(node, class)) };
        let mut arguments = self.arguments(node, arguments);
        if is_array && arguments.is_empty() {
            arguments.extend(Some(self.field(node, "dimensions")).filter(|size| !size.is_nothing()));
        }
        // An anonymous class can do anything.
        if self.children(node).last().is_some_and(|last| last.kind() == "class_body") {
            arguments.push(at(self.span(node), Form::Opaque));
        }
        Form::New(class.to_owned(), arguments)
    }
}

/// `Foo` for `a.b.Foo<T>`, `map` for `map[string]int` and `array` for `[]int`.
fn type_name(text: &str) -> &str {
    if text.starts_with('[') { "array" } else { last_identifier(text) }
}

/// The name that a path ends in, without generic arguments.
pub(crate) fn last_identifier(text: &str) -> &str {
    let path = text.split(['<', '[']).next().unwrap_or_default().trim_end_matches([' ', '&', '*', ')']);
    path.rsplit(|c: char| !(c.is_alphanumeric() || "_$#".contains(c))).next().unwrap_or_default()
}
