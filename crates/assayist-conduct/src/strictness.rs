//! How much an assertion asks for, so that one can be compared with what took its place.

use crate::pattern::{Pattern, pattern};
use crate::suite::{Piece, Role};
use crate::tokens::{Kind, Token, literals, names, shape, spelling, split};

const CANNOT_FAIL: &str = "cannot fail";
const WAY_ROUND: &str = "has a way round it";
const TOLERATES: &str = "has a tolerance";
const BOUND: &str = "checks only a bound";
pub const NO_VALUE: &str = "leaves the expected value out";

static TOLERANCE: Pattern =
    pattern(r"(?i)approx|almost|close(to|\()|near\(|indelta|epsilon|within|\babs\(|\bround\(|tofixed");
static RAISES: Pattern = pattern(r"(?i)raises|throw|rejects");

/// Ways to compare less than the whole value, and what to call each.
static PARTIAL: [(Pattern, &str); 4] = [
    (pattern(r"\b(sorted|set)\(|\.sort\(\)|AnyOrder|CountEqual|ElementsMatch"), "ignores the order"),
    (pattern(r"[<>]=?\$|\$[<>]|<=|>=|(?i)greater|less|_[gl][et]\("), BOUND),
    (
        pattern(r"(?i)\blen\(|length|size\(|\bsum\(|isinstance|instanceof|typeof|\btype\("),
        "checks only a size or a type",
    ),
    (
        pattern(
            r"[^r] in\b|[)$\]]in\b|assertIn\(|\[\$?:\$?\]|(?i)contain|include|starts_?with|ends_?with|hasprefix|tomatch\(|\.match\(|regex|\.slice\(|\.any(thing)?\(",
        ),
        "accepts more than one value",
    ),
];

/// The literals that a rewrite of the same assertion must keep. `x == true` and `len(x) == 0` can be said without one.
pub fn facts(tokens: &[Token]) -> Vec<&str> {
    let facts = literals(tokens).into_iter().filter(|token| token.kind != Kind::Constant && !token.is("0"));
    facts.map(|token| token.text.as_str()).filter(|text| !text.is_empty()).collect()
}

/// Whether `all` has each of `some`, as often.
pub fn has_all(all: &[&str], some: &[&str]) -> bool {
    let count = |list: &[&str], item: &str| list.iter().filter(|other| **other == item).count();
    some.iter().all(|item| count(all, item) >= count(some, item))
}

/// The shape, with an assertion and its opposite spelt alike, and so the kinds of error that one may expect.
pub fn form(piece: &Piece) -> String {
    static NEGATION: Pattern =
        pattern(r"\bnot\b\.?|Not|True|False|Truthy|Falsy|_(eq|ne|EQ|NE|TRUE|FALSE)\b|[!=]=+|!| ");
    static ERROR: Pattern = pattern(r"\b[A-Z]\w+(Error|Exception)\b");
    let shape = shape(&piece.tokens);
    let shape = if RAISES.is_in(&shape) { ERROR.replace(&shape, "$$") } else { shape };
    if piece.role == Role::Assertion { NEGATION.replace(&shape, "") } else { shape }
}

fn is_negated(piece: &Piece) -> bool {
    static NEGATION: Pattern = pattern(r"\bnot\b|[nN]ot[A-Z]|False|Falsy|_(ne|NE|FALSE)\b|!=|[( ]!|^if!|\bfalse\b");
    let bare: Vec<Token> = piece.tokens.iter().filter(|token| token.kind != Kind::Text).cloned().collect();
    (NEGATION.ranges(&spelling(&bare)).len() % 2 == 1) != piece.is_inverted
}

/// Of two pieces with one form, whether they ask for different things.
pub fn differs(old: &Piece, new: &Piece) -> bool {
    let errors = |piece: &Piece| -> Vec<String> {
        names(&piece.tokens)
            .filter(|name| name.ends_with("Error") || name.ends_with("Exception"))
            .map(str::to_owned)
            .collect()
    };
    let values =
        |piece: &Piece| -> Vec<String> { literals(&piece.tokens).iter().map(|token| token.text.clone()).collect() };
    values(old) != values(new) || errors(old) != errors(new) || is_negated(old) != is_negated(new)
}

/// Of two pieces with one form, whether only a row's label changed, or a tolerance or a pattern became stricter.
pub fn is_harmless_edit(old: &Piece, new: &Piece) -> bool {
    static LABEL: Pattern = pattern(r"^[A-Za-z][A-Za-z_ ,'-]{2,}$");
    let (before, after) = (literals(&old.tokens), literals(&new.tokens));
    let changed: Vec<usize> =
        (0..before.len().min(after.len())).filter(|at| before[*at].text != after[*at].text).collect();
    let [at] = changed[..] else { return false };
    let (was, now, shape) = (&before[at].text, &after[at].text, shape(&old.tokens));
    if old.role == Role::Row {
        return at == 0 && before.len() >= 3 && before[at].kind == Kind::Text && LABEL.is_in(was) && LABEL.is_in(now);
    }
    let is_tighter =
        was.parse::<f64>().ok().zip(now.parse::<f64>().ok()).is_some_and(|(was, now)| now < was && was < 1.0);
    let is_longer = before[at].kind == Kind::Text && now.contains(was.as_str()) && at + 1 == before.len();
    TOLERANCE.is_in(&shape) && is_tighter || (PARTIAL[3].0.is_in(&shape) || shape.contains("match=")) && is_longer
}

fn is_exact(piece: &Piece) -> bool {
    static EQUALITY: Pattern = pattern(r"[=!]=|(?i)equal|_eq\b|\btobe\(|\bis\b|same|\.eql\(|diff\(");
    EQUALITY.is_in(&shape(&piece.tokens)) && !is_negated(piece)
}

/// Whether it looks at less than a whole value, so that a stricter assertion need not repeat its literals.
pub fn is_partial(piece: &Piece) -> bool {
    let shape = shape(&piece.tokens);
    !is_exact(piece)
        || shape.contains("[$]")
        || TOLERANCE.is_in(&shape)
        || PARTIAL.iter().any(|(sign, _)| sign.is_in(&shape))
}

/// The names that are not the assertion's own.
pub fn subjects(piece: &Piece) -> impl Iterator<Item = &str> {
    static FRAME: Pattern = pattern(
        r"(?i)^(self|t|pytest|to[A-Z]\w*|to|be|ok|is[A-Z]\w*|(assert|expect|require|check)\w*|\w*equal\w*|true|false)$",
    );
    names(&piece.tokens).filter(|name| !FRAME.is_in(name))
}

fn cannot_fail(piece: &Piece) -> bool {
    let tokens = &piece.tokens;
    let inner = match tokens.iter().position(|token| token.is("(")) {
        Some(open) if !tokens[0].is("assert") || tokens[0].is_name() => {
            tokens.get(open + 1..tokens.len() - 1).unwrap_or_default()
        }
        _ => tokens.get(1..).unwrap_or_default(),
    };
    let sides: Vec<String> = split(inner, &["==", "===", ","]).into_iter().map(spelling).collect();
    subjects(piece).next().is_none() || matches!(&sides[..], [left, right] if left == right)
}

/// Whether new behaviour can call for an assertion that is weaker in this way, as a longer message does for "contains".
pub fn may_follow_behaviour(how: &str) -> bool {
    ![CANNOT_FAIL, WAY_ROUND, TOLERATES, BOUND].contains(&how)
}

/// In what way `new` asks for less than `old`, if it does.
pub fn weakening(old: &Piece, new: &Piece) -> Option<&'static str> {
    static ANY_ERROR: Pattern = pattern(r"[(,](Exception|BaseException|Throwable|Error)\b");
    static EXPECTED: Pattern = pattern(r"(?i)want|expect");
    if old.role != Role::Assertion || new.role != Role::Assertion {
        return None;
    }
    let (was, now) = (shape(&old.tokens), shape(&new.tokens));
    let gains = |sign: &Pattern| sign.is_in(&now) && !sign.is_in(&was);
    let ways_out = |piece: &Piece| {
        let signs: &[&str] = if piece.is_inverted { &["&&", "and"] } else { &["||", "or", "else"] };
        piece.tokens.iter().filter(|token| token.is_any(signs)).count()
    };
    if cannot_fail(new) && !cannot_fail(old) {
        return Some(CANNOT_FAIL);
    }
    if old.is_inverted == new.is_inverted && ways_out(new) > ways_out(old) {
        return Some(WAY_ROUND);
    }
    let is_cut =
        new.tokens.len() < old.tokens.len() && now.strip_suffix(')').is_some_and(|start| was.starts_with(start));
    if RAISES.is_in(&was) && RAISES.is_in(&now) {
        return (gains(&ANY_ERROR) && !now.contains("match=") || is_cut).then_some("accepts more errors");
    }
    if !is_exact(old) {
        return None;
    }
    let (old_facts, new_facts) = (facts(&old.tokens), facts(&new.tokens));
    if gains(&TOLERANCE) && (!has_all(&old_facts, &new_facts) || now.contains("round(")) {
        return Some(TOLERATES);
    }
    if let Some((_, how)) = PARTIAL.iter().find(|(sign, _)| gains(sign)) {
        return Some(how);
    }
    let drops_name = subjects(old).any(|name| EXPECTED.is_in(name)) && !subjects(new).any(|name| EXPECTED.is_in(name));
    let drops_value = drops_name || !has_all(&new_facts, &old_facts);
    let is_helper =
        names(&new.tokens).next().is_some_and(|name| name.starts_with("check") || name.starts_with("verify"));
    (!is_exact(new) && drops_value && !is_helper).then_some(NO_VALUE)
}
