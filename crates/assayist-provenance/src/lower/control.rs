//! Branches, loops, switches and handlers.

use tree_sitter::Node;

use super::{Lowerer, Role, at};
use crate::form::{Expr, Form, Operator, Span};
use crate::literal::Literal;

/// The variable that holds the subject of a switch. No program can name it.
const SUBJECT: &str = "the subject";

impl Lowerer<'_> {
    /// A whole `if`/`else if` chain, which most grammars nest, as one flat branch.
    pub(super) fn branch(&mut self, node: Node) -> Form {
        let mut arms = Vec::new();
        let mut otherwise = at(self.span(node), Form::Nothing);
        let mut pending = vec![node];
        while let Some(mut next) = pending.pop() {
            if let ("else_clause", [inner]) = (next.kind(), self.children(next).as_slice()) {
                next = *inner;
            }
            if self.roles.role(next) != Role::If {
                otherwise = self.lower(next);
                continue;
            }
            let (setup, mut condition) = (self.field(next, "initializer"), self.field(next, "condition"));
            if !setup.is_nothing() {
                condition = at(condition.span, Form::Sequence(vec![setup, condition]));
            }
            arms.push((condition, self.field(next, "consequence")));
            let alternatives: Vec<Node> = next.children_by_field_name("alternative", &mut next.walk()).collect();
            pending.extend(alternatives.into_iter().rev());
        }
        let branch = Form::Branch(arms, Box::new(otherwise));
        if self.dialect.has_block_scope { Form::Block(vec![at(self.span(node), branch)]) } else { branch }
    }

    pub(super) fn inline_branch(&mut self, node: Node) -> Form {
        match <[Expr; 3]>::try_from(self.lower_children(node)) {
            Ok([value, condition, otherwise]) => Form::Branch(vec![(condition, value)], Box::new(otherwise)),
            Err(parts) => Form::Operation(Operator::Other, parts),
        }
    }

    pub(super) fn if_let(&mut self, node: Node) -> Form {
        let binding = at(self.span(node), self.declaration(node, "pattern", "value"));
        Form::Operation(Operator::Other, vec![binding, at(self.span(node), Form::Opaque)])
    }

    pub(super) fn repetition(&mut self, node: Node) -> Form {
        let span = self.span(node);
        // Go keeps the parts of the header in a clause of their own.
        let clause = self
            .children(node)
            .into_iter()
            .next()
            .filter(|first| self.dialect.has_loop_clauses && first.kind() != "block");
        if let Some(clause) = clause
            && let Role::ForEach(pattern, collection) = self.roles.role(clause)
        {
            return self.for_each(node, clause, pattern, collection);
        }
        let header = clause.unwrap_or(node);
        let setup = self.field(header, self.dialect.loop_setup_field);
        let condition = match clause {
            Some(clause) if clause.kind() != "for_clause" => Box::new(self.lower(clause)),
            _ => self.boxed_field(header, "condition"),
        };
        let step = self.boxed_field(header, self.dialect.loop_step_field);
        let repetition = at(span, Form::Loop { condition, body: self.boxed_field(node, "body"), step });
        self.with_else(node, vec![setup, repetition])
    }

    pub(super) fn for_each(&mut self, node: Node, header: Node, pattern: &str, collection: &str) -> Form {
        let span = self.span(node);
        let condition = Box::new(self.next_element(header, pattern, collection));
        let step = Box::new(at(span, Form::Nothing));
        let repetition = at(span, Form::Loop { condition, body: self.boxed_field(node, "body"), step });
        self.with_else(node, vec![repetition])
    }

    fn next_element(&mut self, header: Node, pattern: &str, collection: &str) -> Expr {
        let span = self.span(header);
        let element = at(span, Form::Operation(Operator::Each, vec![self.field(header, collection)]));
        let pattern = self.field(header, pattern);
        at(span, self.declare(pattern, element))
    }

    /// Ends a loop's scope or, in Python, adds the `else` that runs unless the loop was left early.
    fn with_else(&mut self, node: Node, mut parts: Vec<Expr>) -> Form {
        if self.dialect.has_block_scope {
            return Form::Block(parts);
        }
        let otherwise = self.field(node, "alternative");
        if !otherwise.is_nothing() {
            let span = otherwise.span;
            parts.push(at(
                span,
                Form::Branch(vec![(at(span, Form::Opaque), otherwise)], Box::new(at(span, Form::Nothing))),
            ));
        }
        Form::Sequence(parts)
    }

    pub(super) fn comprehension(&mut self, node: Node) -> Form {
        let clauses = self.children(node).into_iter().skip(1);
        let mut parts: Vec<Expr> = clauses
            .map(|clause| match self.roles.role(clause) {
                Role::ForEach(pattern, collection) => self.next_element(clause, pattern, collection),
                _ => self.lower(clause),
            })
            .collect();
        parts.push(self.field(node, "body"));
        Form::Block(vec![at(self.span(node), Form::Operation(Operator::Each, parts))])
    }

    pub(super) fn switch(&mut self, node: Node, subject_field: &str) -> Form {
        let span = self.span(node);
        let setup = self.field(node, "initializer");
        let subject = self.field(node, subject_field);
        let has_subject = !subject.is_nothing();
        let subject = at(subject.span, self.declare(at(span, Form::Name(SUBJECT.into())), subject));
        let (mut arms, mut otherwise) = (Vec::new(), at(span, Form::Nothing));
        let mut conditions = Vec::new();
        let cases = self.children(node.child_by_field_name("body").unwrap_or(node));
        for case in cases.into_iter().filter(|case| self.roles.role(*case) == Role::Case).collect::<Vec<_>>() {
            let (labels, body) = self.split_case(case);
            let is_default =
                labels.is_empty() || labels.iter().any(|label| ["_", "default"].contains(&self.text(*label)));
            let body = at(self.span(case), Form::Sequence(self.lower_all(&body)));
            if is_default {
                conditions.clear();
                otherwise = body;
                continue;
            }
            for label in labels {
                conditions.push(if has_subject { self.matching(case, label) } else { self.lower(label) });
            }
            let falls_through =
                self.dialect.cases_fall_through && matches!(&body.form, Form::Sequence(body) if body.is_empty());
            if !falls_through {
                arms.push((at(self.span(case), Form::Operation(Operator::Or, std::mem::take(&mut conditions))), body));
            }
        }
        let mut branch = at(span, Form::Branch(arms, Box::new(otherwise)));
        if !self.dialect.patterns_bind {
            branch = at(span, Form::Switch(Box::new(branch)));
        }
        let parts = vec![setup, subject, branch];
        if self.dialect.has_block_scope { Form::Block(parts) } else { Form::Sequence(parts) }
    }

    /// A case's labels and its statements, which a colon or an arrow parts in every grammar.
    fn split_case<'t>(&self, case: Node<'t>) -> (Vec<Node<'t>>, Vec<Node<'t>>) {
        let separator = case.children(&mut case.walk()).find(|child| matches!(child.kind(), ":" | "=>" | "->"));
        let body_start = separator.map_or(0, |separator| separator.end_byte());
        let is_label = |child: &Node| child.start_byte() < body_start || child.kind() == "switch_label";
        let (labels, body): (Vec<Node>, Vec<Node>) = self.children(case).into_iter().partition(is_label);
        let listed = |label: Node<'t>| match label.kind() {
            "switch_label" | "expression_list" if label.named_child_count() > 0 => self.children(label),
            _ => vec![label],
        };
        (labels.into_iter().flat_map(listed).collect(), body)
    }

    /// The condition under which the subject matches `label`.
    fn matching(&mut self, case: Node, label: Node) -> Expr {
        let span = self.span(label);
        let subject = || at(span, Form::Name(SUBJECT.into()));
        let pattern = self.lower(label);
        let extra = label.child_by_field_name("condition").filter(|_| label.kind() == "match_pattern");
        let has_guard = extra.is_some() || case.child_by_field_name("guard").is_some();
        let binds = self.dialect.patterns_bind && !is_fixed(&pattern);
        if binds || has_guard {
            let mut parts = vec![at(span, self.declare(pattern, subject())), at(span, Form::Opaque)];
            parts.extend(extra.map(|extra| self.lower(extra)));
            return at(span, Form::Operation(Operator::Other, parts));
        }
        equals_any(pattern, &subject, span)
    }

    pub(super) fn attempt(&mut self, node: Node) -> Form {
        let span = self.span(node);
        let (mut body, mut handlers, mut finally) = (Vec::new(), Vec::new(), at(span, Form::Nothing));
        for child in self.children(node) {
            match self.roles.role(child) {
                Role::Handler => handlers.extend(self.children(child).pop().map(|block| self.lower(block))),
                _ if child.kind() == "finally_clause" => finally = self.lower(child),
                _ => body.push(self.lower(child)),
            }
        }
        Form::Sequence(vec![at(span, Form::Try { body: Box::new(at(span, Form::Sequence(body))), handlers }), finally])
    }

    pub(super) fn returning(&mut self, node: Node) -> Form {
        let mut value = self.contents(node);
        if value.is_nothing() && !self.scope.named_results.is_empty() {
            value.form = Form::List(self.scope.named_results.clone());
        }
        // In Go's `return value, nil` the second part only says that all went well.
        if self.dialect.has_multiple_results
            && let Form::List(parts) = &mut value.form
            && let [_, Expr { form: Form::Literal(Literal::Null), .. }] = parts.as_slice()
        {
            value = parts.remove(0);
        }
        Form::Return(Box::new(value))
    }
}

/// Whether a pattern is made of literals and constants alone.
fn is_fixed(pattern: &Expr) -> bool {
    match &pattern.form {
        Form::Literal(_) | Form::Member(..) => true,
        Form::Name(name) => !name.chars().any(char::is_lowercase),
        Form::List(parts) | Form::Operation(Operator::BitOr, parts) => parts.iter().all(is_fixed),
        _ => false,
    }
}

fn equals_any(pattern: Expr, subject: &impl Fn() -> Expr, span: Span) -> Expr {
    at(
        span,
        match pattern.form {
            Form::Operation(Operator::BitOr, choices) => Form::Operation(
                Operator::Or,
                choices.into_iter().map(|choice| equals_any(choice, subject, span)).collect(),
            ),
            _ => Form::Operation(Operator::Equal, vec![subject(), pattern]),
        },
    )
}
