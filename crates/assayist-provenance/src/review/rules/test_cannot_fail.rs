//! A test that passes whatever the code does.

use super::{Description, Fault};
use crate::form::{Expr, Form};
use crate::review::admissions::Admission;
use crate::review::calls::CallKind;
use crate::review::function::Function;
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "test-cannot-fail",
    summary: "A test passes whatever the code does.",
    explanation: "It only logs or asserts literals, or all that could fail in it stands in a `try` whose handler takes \
        every error and fails on none. A test that asserts nothing but calls code that may throw can fail, and is not \
        reported; with `assert True` in it, it is `low`. Tests that are marked as skipped are not reported.",
    remedy: "Assert what the code should do, and let errors reach the test runner.",
    example: "def test_import(service):\n    try:\n        assert service.load() == 3\n    except Exception as error:\n        \
        print(error)\n",
    find,
};

fn find(function: &Function) -> Option<Fault> {
    let preamble = function.preamble();
    let is_marked =
        |line: &str| line.trim_start().starts_with(['@', '#']) && has_word(line, "skip ignore xfail disabled fixture");
    if preamble.lines().any(is_marked) {
        return None;
    }
    let vacuous: Vec<&Expr> = function.exprs.iter().copied().filter(|expr| is_vacuous(function, expr)).collect();
    let is_risk = |expr: &&Expr| !vacuous.iter().any(|one| one.span.contains(expr.span)) && can_fail(function, expr);
    let risks: Vec<&Expr> = function.exprs.iter().copied().filter(is_risk).collect();
    let swallower = |risk: &Expr| {
        let swallows = |(handler, attempt): &&(&Expr, &Expr)| {
            let Form::Try { handlers, .. } = &attempt.form else { return false };
            let body = attempt.span.start..handlers[0].span.start;
            body.contains(&risk.span.start) && function.catches_all(handler, attempt)
        };
        function.handlers.iter().find(swallows).map(|(handler, _)| *handler)
    };
    if risks.iter().any(|risk| swallower(risk).is_none()) {
        let asserts =
            risks.iter().any(|risk| has_word(function.text(risk), "assert expect require should fail raises t"));
        let only = vacuous.first().filter(|_| !asserts)?;
        return Some(Fault::new(false, "asserts only literals").because(function, only, "always holds"));
    }
    if let Some(handler) = risks.first().and_then(|risk| swallower(risk)) {
        // A test runner ignores what a test returns, but a script that calls it may not.
        let is_script = !function.outcomes.is_empty() && !has_word(function.file.path, "tests");
        let fault = Fault::new(!is_script, "catches every error, and so cannot fail");
        return Some(fault.because(function, handler, "is all that happens on a failure"));
    }
    // Importing and compiling can fail too, and are all that some tests are for.
    let body = function.source();
    if body.contains("import ") || body.contains("use ") && !function.file.dialect.is_scripting {
        return None;
    }
    if let Some(assertion) = vacuous.first() {
        return Some(Fault::new(true, "asserts only literals").because(function, assertion, "always holds"));
    }
    let only_logs = function.exprs.iter().all(|expr| {
        matches!(expr.form, Form::Sequence(_) | Form::Block(_) | Form::Statement(_) | Form::Nothing)
            || function.is_aside(expr)
    });
    // Printing a value tests that it can be printed, and an empty override switches an inherited test off.
    let is_announcement = |log: &Expr| {
        let Form::Call(callee, arguments) = &log.form else { return false };
        callee.last_name() != Some("warn") && arguments.iter().all(|argument| argument.text().is_some())
    };
    let is_sure = match function.calls.is_empty() {
        true => {
            function.admissions().iter().any(|(admission, _)| *admission > Admission::Hedged)
                && !function.definition.setting.has_base
        }
        false => function.calls.iter().all(|(log, _)| is_announcement(log)),
    };
    only_logs.then(|| Fault::new(is_sure, "tests nothing"))
}

/// An assertion, as a whole statement, about literals that hold: `assert True`, `expect(1).toBe(1)`.
fn is_vacuous(function: &Function, expr: &Expr) -> bool {
    if !matches!(expr.form, Form::Call(..)) && !function.is_assert(expr) {
        return false;
    }
    let text: String = function.text(expr).split_whitespace().collect::<String>().to_ascii_lowercase();
    let claim = text.split(['"', '\'']).next().unwrap_or_default();
    let words: Vec<&str> = claim.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_frame = |word: &&str| {
        const FRAME: [&str; 12] = [
            "self",
            "t",
            "assert",
            "asserttrue",
            "assertequal",
            "assertequals",
            "eq",
            "expect",
            "tobe",
            "toequal",
            "tobetruthy",
            "ok",
        ];
        FRAME.contains(word)
    };
    let is_truth = |word: &&str| matches!(*word, "true" | "1" | "assert1" | "asserttrue");
    (claim.contains("assert") || claim.starts_with("expect("))
        && !claim.contains("!=")
        && words.iter().any(is_truth)
        && words.iter().all(|word| is_frame(word) || is_truth(word))
        && (claim.len() == text.len() || claim.ends_with("true,"))
}

fn can_fail(function: &Function, expr: &Expr) -> bool {
    match &expr.form {
        Form::Throw(_) | Form::New(..) => true,
        Form::Call(callee, _) => {
            let name = callee.last_name().unwrap_or_default();
            let is_inert = matches!(function.kind_of(expr, callee), CallKind::Log | CallKind::Wait);
            // `t.Log` is Go's way to print, and the rest only word a message.
            !is_inert && !matches!(name, "vec!" | "str" | "type" | "now" | "time" | "format_exc")
        }
        // A note of the failure, for whoever called.
        Form::Assign { .. } => function.writes().any(|write| write.span == expr.span),
        _ => function.is_assert(expr),
    }
}
