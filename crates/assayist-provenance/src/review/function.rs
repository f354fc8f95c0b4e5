//! What one function does: its calls, its writes and its ways out. Nothing here follows the order of statements.

use std::cell::OnceCell;
use std::collections::HashMap;

use assayist_core::provenance::Step;

use super::admissions::Admission;
use super::calls::{self, CallKind};
use super::definitions::{Definition, File};
use super::names::{self, Purpose};
use super::values::is_failure;
use crate::form::{self, Expr, Form, Operator, SCRIPT, Span, Unit};

/// Helpers are followed this many calls deep.
const MOST_DEPTH: usize = 2;
/// A helper of more bytes is taken to do work.
const LARGEST_HELPER: usize = 2500;

pub(super) struct Function<'a> {
    pub file: &'a File<'a>,
    pub definition: &'a Definition<'a>,
    pub unit: &'a Unit<'a>,
    pub purpose: Option<Purpose>,
    /// Every expression in it and in its callbacks.
    pub exprs: Vec<&'a Expr>,
    pub calls: Vec<(&'a Expr, CallKind)>,
    /// What it returns or responds with, on each path.
    pub outcomes: Vec<&'a Expr>,
    /// The code that runs only under a condition, with that condition.
    pub arms: Vec<(Span, &'a Expr)>,
    /// Each handler of errors, with the `try` that it belongs to.
    pub handlers: Vec<(&'a Expr, &'a Expr)>,
    /// For each variable, the assignments and the calls that may give it a value or change it.
    pub sources: HashMap<&'a str, Vec<&'a Expr>>,
    pub admissions: OnceCell<Vec<(Admission, Step)>>,
    /// The functions of its file that it calls, read when they are first needed.
    helpers: HashMap<usize, OnceCell<Option<Function<'a>>>>,
    depth: usize,
}

impl<'a> Function<'a> {
    pub fn read(file: &'a File<'a>, index: usize, depth: usize) -> Option<Self> {
        let (definition, unit) = (&file.definitions[index], file.unit(index)?);
        let mut function = Self {
            file,
            definition,
            unit,
            purpose: definition.purpose,
            exprs: Vec::new(),
            calls: Vec::new(),
            outcomes: Vec::new(),
            arms: Vec::new(),
            handlers: Vec::new(),
            sources: HashMap::new(),
            admissions: OnceCell::new(),
            helpers: HashMap::new(),
            depth,
        };
        let mut pending = vec![(&function.lowered().body, true)];
        while let Some((expr, is_own)) = pending.pop() {
            function.note(expr, is_own);
            match expr.form {
                Form::Closure(inner) => pending.push((&unit.functions[inner].body, false)),
                _ => pending.extend(expr.parts().into_iter().rev().map(|part| (part, is_own))),
            }
        }
        let is_promise = |outcome: &&Expr| matches!(&outcome.form, Form::New(class, _) if class == "Promise");
        let responses: Vec<Span> = function.calls_of(CallKind::Respond).map(|call| call.span).collect();
        let is_response = |outcome: &&Expr| responses.contains(&outcome.span) || is_promise(outcome);
        function.outcomes.retain(|outcome| responses.is_empty() || !is_response(outcome));
        Some(function)
    }

    fn note(&mut self, expr: &'a Expr, is_own: bool) {
        self.exprs.push(expr);
        match &expr.form {
            Form::Return(value) if is_own => self.outcomes.extend(value.tails()),
            Form::Yield(_) => self.outcomes.push(expr),
            Form::Branch(arms, otherwise) => {
                self.arms.extend(arms.iter().map(|(condition, body)| (body.span, condition)));
                let last = arms.last().filter(|_| !otherwise.is_nothing());
                self.arms.extend(last.map(|(condition, _)| (otherwise.span, condition)));
            }
            Form::Loop { condition, body, .. } => self.arms.push((body.span, condition)),
            Form::Try { handlers, .. } => self.handlers.extend(handlers.iter().map(|handler| (handler, expr))),
            Form::Assign { target, .. } => {
                for name in target.root().name().map_or_else(|| target.bound_names(), |root| vec![root]) {
                    self.sources.entry(name).or_default().push(expr);
                }
            }
            Form::Call(callee, arguments) => {
                let kind = self.kind_of(expr, callee);
                self.calls.push((expr, kind));
                self.outcomes.extend(arguments.last().filter(|_| kind == CallKind::Respond));
                self.helpers.extend(self.helper_index(expr).map(|index| (index, OnceCell::new())));
                let handed = arguments.iter().filter(|_| kind == CallKind::Work);
                let changed = handed.chain([&**callee]).filter(|_| matches!(kind, CallKind::Work | CallKind::Fill));
                for name in changed.filter_map(|value| value.root().name()) {
                    self.sources.entry(name).or_default().push(expr);
                }
            }
            _ => {}
        }
    }

    pub fn lowered(&self) -> &'a form::Function {
        &self.unit.functions[SCRIPT + 1]
    }

    pub fn source(&self) -> &'a str {
        self.unit.text(self.lowered().span)
    }

    pub fn preamble(&self) -> &'a str {
        &self.file.code[self.definition.preamble.clone()]
    }

    pub fn text(&self, expr: &Expr) -> &'a str {
        self.unit.text(expr.span)
    }

    pub fn kind_of(&self, call: &Expr, callee: &Expr) -> CallKind {
        // A C++ distribution is a variable that is called.
        let is_distribution = |source: &&Expr| match &source.form {
            Form::Assign { value, .. } => {
                matches!(&value.form, Form::New(class, _) if class.ends_with("_distribution"))
            }
            _ => false,
        };
        match callee.name().and_then(|name| self.sources.get(name)) {
            Some(sources) if sources.iter().any(is_distribution) => CallKind::Random,
            _ => calls::kind(self.file.dialect, callee, self.text(call)),
        }
    }

    pub fn calls_of(&self, wanted: CallKind) -> impl Iterator<Item = &'a Expr> {
        self.calls.iter().filter(move |(_, kind)| *kind == wanted).map(|(call, _)| *call)
    }

    fn helper_index(&self, call: &Expr) -> Option<usize> {
        let Form::Call(callee, _) = &call.form else { return None };
        let index = self.file.named(callee.last_name()?)?;
        let helper = &self.file.definitions[index];
        let is_meant = match &callee.form {
            Form::Member(object, _) => matches!(object.form, Form::This) || object.name() == Some("Self"),
            _ => helper.setting.class.is_empty() || self.file.dialect.has_implicit_this,
        };
        let is_small = helper.node.byte_range().len() <= LARGEST_HELPER;
        (is_meant && is_small && self.depth < MOST_DEPTH && !std::ptr::eq(helper, self.definition)).then_some(index)
    }

    /// The function of this file that `call` calls, with its number there.
    pub fn helper(&self, call: &Expr) -> Option<(usize, &Function<'a>)> {
        let index = self.helper_index(call)?;
        let read = || Function::read(self.file, index, self.depth + 1).filter(|helper| !helper.is_excused());
        Some((index, self.helpers.get(&index)?.get_or_init(read).as_ref()?))
    }

    pub fn is_parameter(&self, name: &str) -> bool {
        self.lowered().parameters.iter().any(|parameter| parameter.pattern.bound_names().contains(&name))
    }

    pub fn is_local(&self, name: &str) -> bool {
        self.unit.functions[SCRIPT + 1..].iter().any(|scope| scope.locals.contains(name)) && !self.is_parameter(name)
    }

    /// Whether `expr` only goes into a message or an error.
    pub fn is_aside(&self, expr: &Expr) -> bool {
        let tells = |kind: &CallKind| matches!(kind, CallKind::Log | CallKind::Fail);
        self.calls.iter().any(|(call, kind)| tells(kind) && call.span.contains(expr.span))
    }

    /// The calls that may do work, here or in a helper.
    pub fn work(&self) -> impl Iterator<Item = &'a Expr> {
        let may_work = |(call, kind): &&(&Expr, CallKind)| match (kind, &call.form) {
            (CallKind::Work, _) => !self.helper(call).is_some_and(|(_, helper)| helper.is_filler()),
            (CallKind::Fill, Form::Call(callee, _)) => !callee.root().name().is_some_and(|name| self.is_local(name)),
            _ => false,
        };
        self.calls.iter().filter(may_work).map(|(call, _)| *call).filter(|call| !self.is_aside(call))
    }

    /// Its assignments to what outlives it.
    pub fn writes(&self) -> impl Iterator<Item = &'a Expr> {
        let outlives = |target: &Expr| match (&target.form, target.root().name()) {
            (Form::Name(name), _) => !self.is_local(name) && !self.is_parameter(name) && name != "_",
            (Form::List(_) | Form::Call(..) | Form::Nothing, _) => false,
            (_, root) => !root.is_some_and(|name| self.is_local(name)),
        };
        let is_write = move |expr: &&Expr| match &expr.form {
            Form::Assign { target, declares: false, .. } => outlives(target),
            // C++ writes to streams with an operator.
            Form::Operation(Operator::ShiftLeft, _) => self.file.dialect.has_streams,
            _ => false,
        };
        self.exprs.iter().copied().filter(is_write)
    }

    /// Whether it calls nothing that could do work, and leaves nothing behind.
    pub fn is_idle(&self) -> bool {
        let uses_channel = self.file.dialect.has_channels && self.source().contains("<-");
        !uses_channel && self.writes().next().is_none() && self.work().next().is_none()
    }

    /// Whether a call of it is no work: it only waits, logs or makes data up. An empty method is a hook for others.
    fn is_filler(&self) -> bool {
        let made = || self.outcomes.iter().map(|outcome| self.made_of(outcome));
        let shows = self.calls.iter().any(|(_, kind)| matches!(kind, CallKind::Wait | CallKind::Log));
        let gives = match self.outcomes.len() {
            0 => shows,
            1 => made().all(|made| !made.is_computed && !made.is_given && (shows || made.is_data())),
            _ => false,
        };
        gives && self.failures().next().is_none() && self.is_idle()
    }

    pub fn wait(&self) -> Option<&'a Expr> {
        let waits = |call: &&Expr| self.helper(call).is_some_and(|(_, one)| one.is_idle() && one.wait().is_some());
        self.calls_of(CallKind::Wait).next().or_else(|| self.calls_of(CallKind::Work).find(waits))
    }

    /// Where it throws, asserts or returns an error.
    pub fn failures(&self) -> impl Iterator<Item = &'a Expr> {
        let throws = self.exprs.iter().filter(|expr| matches!(expr.form, Form::Throw(_)) || self.is_assert(expr));
        let errors = self.outcomes.iter().filter(|outcome| is_failure(outcome));
        throws.chain(errors).copied().chain(self.calls_of(CallKind::Fail))
    }

    /// The `assert` statement of Python and Java.
    pub fn is_assert(&self, expr: &Expr) -> bool {
        matches!(expr.form, Form::Operation(Operator::Other, _)) && self.text(expr).starts_with("assert")
    }

    pub fn conditions(&self, expr: &Expr) -> impl Iterator<Item = &'a Expr> {
        self.arms.iter().filter(move |(arm, _)| arm.contains(expr.span)).map(|(_, condition)| *condition)
    }

    pub fn is_in_handler(&self, expr: &Expr) -> bool {
        self.handlers.iter().any(|(handler, _)| handler.span.contains(expr.span))
    }

    /// What it returns for any error at all, without asking which it is.
    pub fn outcomes_of_any_error(&self) -> Vec<&'a Expr> {
        let answers_any = |outcome: &&Expr| {
            let innermost = self.handlers.iter().rfind(|(handler, _)| handler.span.contains(outcome.span));
            innermost.is_some_and(|(handler, attempt)| {
                let asks = self.conditions(outcome).any(|condition| handler.span.contains(condition.span));
                let does_more = |call: &Expr| handler.span.contains(call.span);
                !asks && self.catches_all(handler, attempt) && !self.work().any(does_more)
            })
        };
        self.outcomes.iter().copied().filter(answers_any).collect()
    }

    pub fn is_unconditional(&self, expr: &Expr) -> bool {
        self.conditions(expr).next().is_none() && !self.is_in_handler(expr)
    }

    /// Whether a handler takes every error, and not just a kind that is expected.
    pub fn catches_all(&self, handler: &Expr, attempt: &Expr) -> bool {
        let before = self.file.code.get(attempt.span.start..handler.span.start).unwrap_or_default();
        let mut headers = before.lines().rev().map(|line| line.trim_start_matches([' ', '\t', '}']));
        let header = headers.find(|line| line.starts_with("except") || line.contains("catch")).unwrap_or_default();
        let mut types = header.split(|c: char| !c.is_alphanumeric());
        self.file.dialect.has_callbacks
            || header.starts_with("except:")
            || types.any(|name| matches!(name, "Exception" | "BaseException" | "Throwable"))
    }

    /// Whether `name` is read, other than for a message or for its own next value.
    pub fn uses(&self, name: &str) -> bool {
        let drops = |expr: &&&Expr| match &expr.form {
            Form::Assign { target, value, .. } => {
                (target.bound_names().contains(&name) && !self.is_parameter(name))
                    || (target.name() == Some("_") && value.name().is_some())
            }
            // As `(void)name;`.
            Form::Statement(inner) => inner.name() == Some(name),
            _ => false,
        };
        let own: Vec<Span> = self.exprs.iter().filter(drops).map(|expr| expr.span).collect();
        let is_own = |expr: &Expr| own.iter().any(|span| span.contains(expr.span));
        self.exprs.iter().any(|expr| expr.name() == Some(name) && !is_own(expr) && !self.is_aside(expr))
    }

    /// The first parameter that makes no difference. One whose name starts with `_` is marked as unused.
    pub fn ignored_parameter(&self) -> Option<&'a str> {
        let names = self.lowered().parameters.iter().flat_map(|parameter| parameter.pattern.bound_names());
        names.filter(|name| !["ctx", "_", "args", "kwargs"].contains(name)).find(|name| !self.uses(name))
    }

    /// Whether a base class or an interface may demand it, so that it must exist with nothing to do. A method outside its
    /// class, as in Go, does not show what it implements. One that its own file calls is there for its own sake.
    pub fn may_be_imposed(&self) -> bool {
        let Definition { name, setting, .. } = self.definition;
        let is_detached = setting.class.is_empty() && self.lowered().owner.is_some();
        let is_called = || {
            let mut calls = self.file.code.match_indices(name).map(|(at, _)| (&self.file.code[..at], at + name.len()));
            calls.any(|(before, end)| {
                let is_own = before.ends_with("this.") || before.ends_with("self.");
                let is_unexported = is_detached && before.ends_with('.') && name.starts_with(char::is_lowercase);
                (is_own || is_unexported) && self.file.code[end..].starts_with('(')
            })
        };
        (setting.has_base || is_detached) && !is_called()
    }

    /// Whether a name of it or around it says that it is not the real thing.
    pub fn is_declared_double(&self) -> bool {
        let owner = self.lowered().owner.as_deref().unwrap_or_default();
        let Definition { name, setting, .. } = self.definition;
        setting.is_in_double || [name, setting.class, owner].into_iter().any(names::is_double)
    }

    /// Whether `expr` runs only in a mode such as `if self.use_mock`.
    pub fn is_in_mock_mode(&self, expr: &Expr) -> bool {
        let mut parts = self.conditions(expr).flat_map(Expr::descendants);
        parts.any(|part| part.last_name().or(part.text()).is_some_and(names::is_double))
    }
}
