//! Strings, and the macros whose arguments the grammar leaves as tokens.

use tree_sitter::Node;

use super::{Lowerer, Origin, Role, at, last_identifier};
use crate::form::{Expr, Form, Operator, Span};
use crate::literal::Literal;

/// A macro's text is parsed again for each macro around it, so each counts as this many levels of nesting.
const MACRO_DEPTH: usize = 12;

impl Lowerer<'_> {
    pub(super) fn string(&mut self, node: Node, role: Role) -> Form {
        let source = self.text(node);
        if role != Role::Text {
            return Form::Literal(Literal::Text(unescape(source)));
        }
        if node.named_child_count() == 0 {
            return Form::Literal(Literal::Text(unescape(source.trim_matches(['"', '\'', '`']))));
        }
        let mut parts = self.lower_children(node);
        let plain = parts.iter().map(|part| match &part.form {
            Form::Literal(Literal::Text(text)) => Some(text.as_str()),
            _ => None,
        });
        match plain.collect::<Option<String>>() {
            Some(text) => Form::Literal(Literal::Text(text)),
            None if parts.len() == 1 => parts.remove(0).form,
            None => Form::Operation(Operator::Format, parts),
        }
    }

    /// A Rust macro, as a call whose name ends in `!`.
    pub(super) fn macro_call(&mut self, node: Node) -> Form {
        let span = self.span(node);
        let name = last_identifier(self.field_text(node, "macro"));
        let tokens = self.children(node).pop().filter(|tokens| tokens.byte_range().len() >= 2);
        let mut arguments = tokens.map(|tokens| self.macro_arguments(tokens)).unwrap_or_default();
        let captured: Vec<Expr> = arguments.iter().take(2).flat_map(captured_names).collect();
        arguments.extend(captured);
        Form::Call(Box::new(at(span, Form::Name(format!("{name}!")))), arguments)
    }

    fn macro_arguments(&mut self, tokens: Node) -> Vec<Expr> {
        const OPENING: &str = "const A: T = [";
        let inner = self.code.get(tokens.start_byte() + 1..tokens.end_byte() - 1).unwrap_or_default();
        let code = format!("{OPENING}{inner}\n];");
        let span = self.span(tokens);
        let tree = assayist_syntax::parse(self.language, &code).filter(|tree| !tree.root_node().has_error());
        let Some(array) = tree.as_ref().and_then(|tree| tree.root_node().child(0)?.child_by_field_name("value")) else {
            return self.loose_tokens(tokens, span);
        };
        let mut inner = Lowerer {
            language: self.language,
            dialect: self.dialect,
            roles: self.roles,
            code: &code,
            origin: Origin { bytes: span.start as isize + 1 - OPENING.len() as isize, lines: span.line - 1 },
            functions: self.functions,
            scope: self.scope.clone(),
            depth: self.depth + MACRO_DEPTH,
        };
        inner.lower_children(array)
    }

    /// Arguments that are no expressions: all that can be said is which names they use.
    fn loose_tokens(&mut self, tokens: Node, span: Span) -> Vec<Expr> {
        let names = assayist_syntax::descendants(tokens).filter(|token| token.kind() == "identifier");
        names.map(|name| at(self.span(name), self.name(name))).chain([at(span, Form::Opaque)]).collect()
    }

    /// `#define NAME value`, where the value is a number or a string; anything else is opaque.
    pub(super) fn define(&mut self, node: Node) -> Form {
        let source = self.field_text(node, "value").split("//").next().unwrap_or_default();
        let source = source.split("/*").next().unwrap_or_default().trim().trim_start_matches('(').trim_end_matches(')');
        let literal = match source.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(text) => Some(Literal::Text(unescape(text))),
            None if source.chars().all(|c| c.is_ascii_alphanumeric() || c == '.') => Literal::parse_number(source),
            None => None,
        };
        let target = self.field(node, "name");
        self.declare(target, at(self.span(node), literal.map_or(Form::Opaque, Form::Literal)))
    }
}

/// The variables that a Rust format string such as `"{total:>5}"` reads.
fn captured_names(argument: &Expr) -> Vec<Expr> {
    let Form::Literal(Literal::Text(text)) = &argument.form else { return Vec::new() };
    let text = text.replace("{{", "");
    let names = text.split('{').skip(1).filter_map(|rest| rest.split_once(['}', ':']).map(|(name, _)| name));
    let is_name =
        |name: &&str| name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    names.filter(is_name).map(|name| at(argument.span, Form::Name(name.to_owned()))).collect()
}

fn unescape(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => match characters.next() {
                Some('n') => '\n',
                Some('t') => '\t',
                escaped => escaped.unwrap_or('\\'),
            },
            plain => plain,
        });
    }
    text
}
