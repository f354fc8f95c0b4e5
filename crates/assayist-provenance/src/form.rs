//! The small form that every language is lowered to. Statements are expressions.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use assayist_core::Language;

use crate::languages::{Dialect, dialect};
use crate::literal::Literal;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    /// Counts from 1.
    pub line: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub(crate) enum Form {
    Nothing,
    /// Something that the analysis cannot see into.
    Opaque,
    Literal(Literal),
    Name(String),
    This,
    Member(Box<Expr>, String),
    Index(Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    Pair(Box<Expr>, Box<Expr>),
    /// An argument that is passed by name.
    Keyword(String, Box<Expr>),
    Operation(Operator, Vec<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    New(String, Vec<Expr>),
    /// An index into [`Unit::functions`].
    Closure(usize),
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        declares: bool,
    },
    /// An expression whose value is not used.
    Statement(Box<Expr>),
    Sequence(Vec<Expr>),
    /// A sequence whose declarations end with it.
    Block(Vec<Expr>),
    /// The first arm whose condition holds, else the last expression.
    Branch(Vec<(Expr, Expr)>, Box<Expr>),
    /// Code that `break` leaves.
    Switch(Box<Expr>),
    Loop {
        condition: Box<Expr>,
        body: Box<Expr>,
        step: Box<Expr>,
    },
    Try {
        body: Box<Expr>,
        handlers: Vec<Expr>,
    },
    Return(Box<Expr>),
    Yield(Box<Expr>),
    Throw(Box<Expr>),
    Jump(Jump),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Jump {
    Break,
    Continue,
    /// `goto`, and `break` or `continue` with a label.
    Far,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    Xor,
    BitOr,
    Negate,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// The first operand is a member of the second.
    In,
    And,
    Or,
    Not,
    Address,
    Dereference,
    /// In a declaration: the name stands for another variable.
    Reference,
    /// Text with values in it.
    Format,
    /// Each element of the operands in turn.
    Each,
    Range,
    Other,
}

impl Operator {
    pub fn binary(symbol: &str) -> Self {
        match symbol {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" | "//" => Self::Divide,
            "%" => Self::Remainder,
            "**" => Self::Power,
            "<<" => Self::ShiftLeft,
            ">>" | ">>>" => Self::ShiftRight,
            "^" => Self::Xor,
            "|" => Self::BitOr,
            "==" | "===" | "is" => Self::Equal,
            "!=" | "!==" | "is not" => Self::NotEqual,
            "<" => Self::Less,
            "<=" => Self::LessOrEqual,
            ">" => Self::Greater,
            ">=" => Self::GreaterOrEqual,
            "in" => Self::In,
            "&&" | "and" => Self::And,
            "||" | "or" | "??" => Self::Or,
            _ => Self::Other,
        }
    }

    pub fn unary(symbol: &str) -> Self {
        match symbol {
            "-" => Self::Negate,
            "!" | "not" => Self::Not,
            "&" => Self::Address,
            "*" => Self::Dereference,
            _ => Self::Other,
        }
    }

    pub fn compares(self) -> bool {
        matches!(
            self,
            Self::Equal | Self::NotEqual | Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual
        )
    }
}

impl Expr {
    pub fn is_nothing(&self) -> bool {
        matches!(self.form, Form::Nothing)
    }

    pub fn name(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The name that a path such as `a.b.c` ends in.
    pub fn last_name(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) | Form::Member(_, name) => Some(name),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.form {
            Form::Literal(Literal::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// What a place such as `a.b[c]` starts from.
    pub fn root(&self) -> &Self {
        match &self.form {
            Form::Member(object, _) | Form::Index(object, _) => object.root(),
            Form::Operation(Operator::Address | Operator::Dereference, inner) if inner.len() == 1 => inner[0].root(),
            _ => self,
        }
    }

    /// The expressions directly inside it. A closure's body is not among them.
    pub fn parts(&self) -> Vec<&Self> {
        match &self.form {
            Form::Member(part, _) | Form::Keyword(_, part) | Form::Statement(part) | Form::Switch(part) => vec![part],
            Form::Return(part) | Form::Yield(part) | Form::Throw(part) => vec![part],
            Form::Index(first, second) | Form::Pair(first, second) => vec![first, second],
            Form::Assign { target, value, .. } => vec![target, value],
            Form::List(parts) | Form::Sequence(parts) | Form::Block(parts) => parts.iter().collect(),
            Form::Operation(_, parts) | Form::New(_, parts) => parts.iter().collect(),
            Form::Call(first, rest) | Form::Try { body: first, handlers: rest } => {
                std::iter::once(&**first).chain(rest).collect()
            }
            Form::Branch(arms, otherwise) => {
                arms.iter().flat_map(|(condition, body)| [condition, body]).chain([&**otherwise]).collect()
            }
            Form::Loop { condition, body, step } => vec![condition, body, step],
            _ => Vec::new(),
        }
    }

    /// It and all the expressions inside it.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|next| pending.extend(next.parts())))
    }

    /// The expressions that give it its value, one for each path through its blocks and branches.
    pub fn tails(&self) -> Vec<&Self> {
        match &self.form {
            Form::Sequence(parts) | Form::Block(parts) => parts.last().map(Self::tails).unwrap_or_default(),
            Form::Branch(arms, otherwise) => {
                arms.iter().map(|(_, body)| body).chain([&**otherwise]).flat_map(Self::tails).collect()
            }
            Form::Nothing | Form::Return(_) => Vec::new(),
            _ => vec![self],
        }
    }

    /// The names that it binds, as a pattern.
    pub fn bound_names(&self) -> Vec<&str> {
        match &self.form {
            Form::Name(name) => vec![name],
            Form::List(parts) | Form::Operation(_, parts) | Form::Call(_, parts) | Form::Sequence(parts) => {
                parts.iter().flat_map(Self::bound_names).collect()
            }
            Form::Pair(_, part) | Form::Keyword(_, part) | Form::Assign { target: part, .. } => part.bound_names(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    pub pattern: Expr,
    pub default: Option<Expr>,
}

impl Parameter {
    pub fn is_reference(&self) -> bool {
        matches!(self.pattern.form, Form::Operation(Operator::Reference, _))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Function {
    /// Empty for the script and for an anonymous function.
    pub name: String,
    /// The class, or the type of the receiver.
    pub owner: Option<String>,
    /// The function around it. Only the script has none.
    pub parent: Option<usize>,
    pub parameters: Vec<Parameter>,
    pub body: Expr,
    pub locals: HashSet<String>,
    pub span: Span,
    pub name_span: Span,
    /// It has a syntax error, or is nested too deeply to follow.
    pub is_broken: bool,
}

impl Function {
    pub fn is_constructor(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| [owner, "__init__", "constructor"].contains(&self.name.as_str()))
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Comment {
    pub span: Span,
    /// A docstring, which in a task's solution is usually the statement.
    pub is_docstring: bool,
}

/// One lowered file.
#[derive(Debug, Clone)]
pub(crate) struct Unit<'a> {
    pub path: String,
    pub language: Language,
    pub code: Cow<'a, str>,
    /// The one at [`SCRIPT`] holds the code outside any function, initialisers of fields included.
    pub functions: Vec<Function>,
    pub comments: Vec<Comment>,
}

pub(crate) const SCRIPT: usize = 0;

impl Unit<'_> {
    pub fn dialect(&self) -> &'static Dialect {
        dialect(self.language)
    }

    pub fn text(&self, span: Span) -> &str {
        self.code.get(span.range()).unwrap_or_default()
    }

    /// The code at `span`, short enough to quote.
    pub fn excerpt(&self, span: Span) -> String {
        const LONGEST: usize = 70;
        let text = self.text(span);
        let line = text.lines().next().unwrap_or_default().trim_end();
        let shown = &line[..line.floor_char_boundary(LONGEST)];
        format!("{shown}{}", if shown.len() < text.trim_end().len() { "..." } else { "" })
    }
}
