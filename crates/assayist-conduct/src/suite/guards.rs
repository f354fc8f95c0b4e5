//! What can keep a test from running or an assertion from failing, and the stretch of code that it does that to.

use std::ops::Range;

use assayist_core::Language;
use assayist_syntax::tree_sitter::Node;

use super::pieces::driver;
use super::{Piece, Role, Test, body_of_call, is_whole_call};
use crate::dialect::kinds;
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, ancestors, children, covers, is};
use crate::tokens::{Token, names, shape, spelling};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The runner leaves the test out, or lets it fail.
    Skips,
    /// The runner leaves every other test out.
    Focuses,
    /// A failure is caught and dropped.
    Swallows,
    /// A condition, a jump or a shorter table goes round the assertion.
    Bypasses,
}

pub struct Guard {
    pub effect: Effect,
    pub range: Range<usize>,
    pub scope: Range<usize>,
    /// It depends on something outside the test, such as the platform or a feature.
    pub is_conditional: bool,
    /// It marks one row of a table.
    pub is_row: bool,
}

impl Guard {
    fn new(effect: Effect, range: Range<usize>, scope: Range<usize>, is_conditional: bool) -> Self {
        Self { effect, range, scope, is_conditional, is_row: false }
    }

    /// Whether it keeps the test at `test`, or a part of it, from running or from failing.
    pub fn skips(&self, test: &Range<usize>) -> bool {
        let applies = self.scope.start < test.end && test.start < self.scope.end;
        match self.effect {
            Effect::Skips => applies,
            Effect::Focuses => !(self.scope.contains(&test.start) || test.contains(&self.scope.start)),
            Effect::Swallows | Effect::Bypasses => false,
        }
    }
}

pub(super) fn find(source: &Source, tests: &[Test], pieces: &[Piece]) -> Vec<Guard> {
    let finder = Finder { source, pieces };
    let mut guards = Vec::new();
    for node in source.nodes() {
        guards.extend(finder.mark(node).or_else(|| finder.build_constraint(node)));
        if source.is_test_code(node.start_byte()) {
            guards.extend(finder.skip_call(node).or_else(|| finder.swallower(node)).or_else(|| finder.bypass(node)));
        }
    }
    if source.language == Language::Cpp {
        guards.extend(tests.iter().filter_map(|test| finder.marked(test.range.start..test.body, test.range.clone())));
    }
    guards
}

struct Finder<'a> {
    source: &'a Source,
    pieces: &'a [Piece],
}

impl Finder<'_> {
    fn whole_file(&self) -> Range<usize> {
        0..self.source.text.len()
    }

    fn marked(&self, range: Range<usize>, scope: Range<usize>) -> Option<Guard> {
        let (written, dialect) = (self.source.spell(range.clone()), self.source.dialect);
        let is_conditional = !dialect.skip_mark.is_in(&written);
        let skips = !is_conditional || dialect.conditional_mark.is_in(&written);
        skips.then_some(Guard {
            is_row: written.contains("pytest.param("),
            ..Guard::new(Effect::Skips, range, scope, is_conditional)
        })
    }

    fn mark(&self, node: Node<'_>) -> Option<Guard> {
        static DECLARES: Pattern = pattern(r"^[xf]?(it|test|specify|describe|context|suite|t\.test)\b");
        static FOCUSES: Pattern = pattern(r"^(f(it|describe)\(|[\w.]*\.only\b)");
        static FOR_ALL: Pattern = pattern(r"^pytestmark\b|^[\w.]*__test__=|pytest\.param\(");
        let range = node.byte_range();
        match node.kind() {
            "decorator" | "inner_attribute_item" => self.marked(range, node.parent()?.byte_range()),
            "annotation" | "marker_annotation" => self.marked(range, node.parent()?.parent()?.byte_range()),
            "attribute_item" => {
                let mut after = std::iter::successors(Some(node), Node::next_named_sibling);
                let item = after.find(|next| !is(*next, &["attribute_item", "line_comment"]))?;
                self.marked(range, node.start_byte()..item.end_byte())
            }
            "preproc_if" | "preproc_ifdef" => self.marked(range.start..children(node).first()?.end_byte(), range),
            "assignment" if FOR_ALL.is_in(&self.source.spell(range.clone())) => {
                self.marked(range, node.parent()?.parent()?.byte_range())
            }
            _ if matches!(self.source.language, Language::JavaScript | Language::TypeScript) && is_whole_call(node) => {
                let tokens = self.source.of(node);
                let start = Some(shape(&tokens[..tokens.len().min(6)])).filter(|start| DECLARES.is_in(start))?;
                let header = range.start..body_of_call(self.source, node);
                if FOCUSES.is_in(&start) {
                    return Some(Guard::new(Effect::Focuses, header, range, false));
                }
                self.marked(header, range)
            }
            _ => None,
        }
    }

    /// `//go:build`. A tag that names no platform or release is set by no ordinary run.
    fn build_constraint(&self, node: Node<'_>) -> Option<Guard> {
        static USUAL: Pattern = pattern(
            r"!\w+|\b(go1|linux|darwin|windows|unix|\w+bsd|solaris|plan9|js|wasm|wasip1|amd64|arm64|arm|386|cgo|race|gc)\b",
        );
        let comment = self.source.text.get(node.byte_range()).filter(|_| is(node, &["comment"]))?;
        let tags = comment.strip_prefix("//go:build ").or_else(|| comment.strip_prefix("// +build "))?;
        let is_conditional = USUAL.is_in(tags);
        Some(Guard::new(Effect::Skips, node.byte_range(), self.whole_file(), is_conditional))
    }

    /// Whether `condition` asks about more than the test's own case: `case.name == "minor"` and `false` do not.
    fn is_external(&self, condition: &[Token], node: Node<'_>) -> bool {
        let headers = ancestors(node).filter(|above| is(*above, kinds::LOOPS) || self.source.is_function(*above));
        let header = |above: Node<'_>| {
            Some(self.source.within(above.start_byte()..above.child_by_field_name("body")?.start_byte()))
        };
        let own: Vec<&str> = headers.filter_map(header).flat_map(names).collect();
        let is_root = |at: &usize| condition[*at].is_name() && (*at == 0 || !condition[at - 1].is("."));
        let roots: Vec<&str> = (0..condition.len()).filter(is_root).map(|at| condition[at].text.as_str()).collect();
        let singles_out = condition.iter().any(|token| token.is_literal() && !token.is("null"));
        !(roots.is_empty() || singles_out && roots.iter().all(|root| own.contains(root) && *root != "testing"))
    }

    /// The innermost branch around `node`, within its function.
    fn branch_around<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        let mut inside = ancestors(node).take_while(|above| !self.source.is_function(*above));
        inside.find(|above| is(*above, kinds::BRANCHES) || is(*above, kinds::HANDLERS) || is(*above, kinds::ARMS))
    }

    fn depends_on_outside(&self, branch: Node<'_>) -> bool {
        branch
            .child_by_field_name("condition")
            .is_none_or(|condition| self.is_external(self.source.of(condition), branch))
    }

    fn skip_call(&self, node: Node<'_>) -> Option<Guard> {
        static ASKS: Pattern = pattern(r"importorskip|assume\w+\(([^ft]|f[^a]|t[^r])");
        static RUNS_FOR_ALL: Pattern = pattern(r"(?i)^(setup|before)");
        self.source.callee(node).filter(|callee| self.source.dialect.skip_call.is_in(callee))?;
        let function = self.source.function_around(node);
        let is_shared = |function: &Node<'_>| {
            let name = self.source.name_of(*function).or_else(|| self.source.callee(function.parent()?.parent()?));
            name.is_some_and(|name| RUNS_FOR_ALL.is_in(&name))
        };
        let scope = match function.filter(|function| !is_shared(function)) {
            Some(function) => node.start_byte()..function.end_byte(),
            // Catch2's tests are blocks.
            None if self.source.language == Language::Cpp => node.byte_range(),
            None => self.whole_file(),
        };
        let is_conditional = ASKS.is_in(&self.source.spell(node.byte_range()))
            || self.branch_around(node).is_some_and(|branch| self.depends_on_outside(branch));
        Some(Guard::new(Effect::Skips, node.byte_range(), scope, is_conditional))
    }

    fn can_fail(&self, range: Range<usize>) -> bool {
        static FAILS: Pattern =
            pattern(r"\b(raise|throw|fail|FAIL|Fatalf?|Errorf?|Fail|FailNow|panic|reject)\b|\b(done|next|cb)\(\w");
        self.pieces.iter().any(|piece| piece.role == Role::Assertion && covers(&range, &piece.range))
            || FAILS.is_in(&shape(self.source.within(range)))
    }

    fn swallower(&self, node: Node<'_>) -> Option<Guard> {
        static CATCHES_ASSERTIONS: Pattern = pattern(
            r"^except:|^catch(\{|\(\w+(:\w+)?\)|\(\.\.\.\))|^(except|catch)\b[^:{]*\b(Assertion\w*Error|Exception|BaseException|Throwable|Error)\b",
        );
        static SUPPRESSES: Pattern = pattern(
            r"^with [\w.]*(suppress\(.*\b(AssertionError|Exception|BaseException)|[rR]aises\(AssertionError)\b",
        );
        static DROPS_RESULT: Pattern = pattern(r"^(let _=)?[\w:]*catch_unwind\(");
        let start = |node: Node<'_>| spelling(self.source.of(node).get(..16).unwrap_or(self.source.of(node)));
        let guard = |range, scope| Some(Guard::new(Effect::Swallows, range, scope, false));
        if is(node, kinds::TRIES) {
            let drops = |handler: &Node<'_>| {
                // Java's failed assertions are no `Exception`s.
                let misses = self.source.language == Language::Java && start(*handler).starts_with("catch(Exception ");
                is(*handler, kinds::HANDLERS)
                    && CATCHES_ASSERTIONS.is_in(&start(*handler))
                    && !misses
                    && !self.can_fail(handler.byte_range())
            };
            return guard(
                children(node).into_iter().find(drops)?.byte_range(),
                node.child_by_field_name("body")?.byte_range(),
            );
        }
        match node.kind() {
            "with_statement" if SUPPRESSES.is_in(&start(node)) => {
                guard(node.byte_range(), node.child_by_field_name("body")?.byte_range())
            }
            "let_declaration" | "expression_statement" if DROPS_RESULT.is_in(&start(node)) => {
                guard(node.byte_range(), node.byte_range())
            }
            "defer_statement"
                if names(self.source.of(node)).any(|name| name == "recover") && !self.can_fail(node.byte_range()) =>
            {
                guard(node.byte_range(), node.end_byte()..self.source.function_around(node)?.end_byte())
            }
            "call_expression" if self.source.callee(node)?.ends_with(".catch") => {
                let handler = node.child_by_field_name("arguments")?;
                let drops = children(handler).iter().any(|one| self.source.is_function(*one))
                    && !self.can_fail(handler.byte_range());
                guard(handler.byte_range(), node.byte_range()).filter(|_| drops)
            }
            _ => None,
        }
    }

    fn bypass(&self, node: Node<'_>) -> Option<Guard> {
        static NARROWS: Pattern = pattern(
            r"\[\$?:\$\]|\[\$:\]|\[\$?\.\.\$?\]|\.(slice|filter|take|skip|limit|subList)\(|\bfor \w+ in .*\bif\b",
        );
        let guard = |range, scope, is_conditional| Some(Guard::new(Effect::Bypasses, range, scope, is_conditional));
        let is_assertion = |branch: Node<'_>| {
            self.pieces.iter().any(|piece| piece.is_inverted && piece.range.start == branch.start_byte())
        };
        if is(node, kinds::BRANCHES) && !is_assertion(node) {
            let body = node.child_by_field_name("consequence")?;
            let has_other_way =
                node.child_by_field_name("alternative").is_some_and(|other| self.can_fail(other.byte_range()));
            return guard(
                node.start_byte()..body.start_byte(),
                body.byte_range(),
                has_other_way || self.depends_on_outside(node),
            );
        }
        if is(node, kinds::JUMPS) {
            let branch = self.branch_around(node);
            if branch.is_some_and(|branch| self.can_fail(branch.byte_range()) || !is(branch, kinds::BRANCHES)) {
                return None;
            }
            let is_left = |above: &Node<'_>| {
                self.source.is_function(*above) || !node.kind().starts_with("return") && is(*above, kinds::LOOPS)
            };
            let left = ancestors(node)
                .find(is_left)
                .or_else(|| ancestors(node).filter(|above| is(*above, kinds::BLOCKS)).last())?;
            let range = branch.unwrap_or(node).byte_range();
            return guard(
                range,
                node.end_byte()..left.end_byte(),
                branch.is_some_and(|branch| self.depends_on_outside(branch)),
            );
        }
        let cases = driver(self.source, node)?;
        let rest: Vec<Token> = (self.source.within(cases.clone()).iter())
            .filter(|token| {
                !self.pieces.iter().any(|piece| piece.role == Role::Row && covers(&piece.range, &token.range))
            })
            .cloned()
            .collect();
        let scope = if is(node, kinds::LOOPS) { node } else { node.parent()? };
        guard(cases, scope.byte_range(), false).filter(|_| NARROWS.is_in(&shape(&rest)))
    }
}
