//! Whether JavaScript tests can run apart. With no types to go by, that is read from how they use the function.

use std::sync::LazyLock;

use assayist_syntax::{ItemKind, functions, mask_literals};
use regex::Regex;

use crate::compiled::suite::{Suite, end_of_call};
use crate::compiled::toolchain::pattern;

/// What tests use to see more of a function than a plain result.
const SHARING: &str =
    "async await then yield class prototype process global globalThis setTimeout Promise Symbol Proxy";
/// Methods that plain results have. To call any other, the tests need the sample's own object.
const PLAIN_METHODS: &str = "at charAt charCodeAt concat endsWith entries every filter find findIndex flat flatMap \
    forEach includes indexOf join keys map match reduce replace reverse slice some sort split startsWith substring \
    toFixed toLowerCase toString toUpperCase trim values hasOwnProperty";
/// Those of `Map` and `Set`, which objects of a sample's own often have too.
const COLLECTION_METHODS: [&str; 2] = ["get", "has"];

static PATCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:console|Math|Date|JSON)\.\w+\s*=[^=]"));
static FILES: LazyLock<Regex> = LazyLock::new(|| pattern(r#"['"](?:node:)?fs(?:/promises)?['"]"#));
static LAZY_RESULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\basync\b|\bfunction\s*\*"));
/// A function as an argument: written in place, or named.
static CALLBACK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"=>|\bfunction\b|\)\s*\{|\b(?:Math\.[a-z]\w*|Boolean|Number|String|parseInt)\s*[,)]"));
static NAME_AS_VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b([a-zA-Z_$][\w$]*)\s*[,)\]}]"));
static NAMED_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\bfunction\s+([\w$]+)|([\w$]+)\s*=\s*(?:function\b|(?:\([^()]*\)|[\w$]+)\s*(?::[^=;]+)?=>)")
});
static ALIAS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)([\w$]+)\s*=\s*([\w$]+)\s*(?:;|$)"));
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\bnew\s+)?([\w$]+)\s*\("));
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w$]+)\s*(?::[^=;\n]+)?=\s*$"));
/// A call of the value that comes before it, or of one of its methods.
static USE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\.[\w$]+)*?(?:\.([\w$]+))?\("));

/// What the tests need of the stub beside the function and the helpers. The runner makes the proxy.
pub(super) fn without_function(suite: &Suite) -> Option<String> {
    let stub = &suite.stub;
    let masked = mask_literals(stub.language, &suite.tests);
    let shares_state = suite.mentions(SHARING.split(' '))
        || stub.declared().any(|name| masked.split(|c| !is_in_name(c)).any(|word| word == name))
        || PATCH.is_match(&masked)
        || FILES.is_match(&suite.tests)
        || LAZY_RESULT.is_match(&mask_literals(stub.language, &stub.text));
    if shares_state || !has_plain_calls(suite, &masked) {
        return None;
    }
    let items = stub.outline.items.iter().filter(|item| matches!(item.kind, ItemKind::Type | ItemKind::Binding));
    Some(items.flat_map(|item| [&stub.text[item.range.clone()], "\n"]).collect())
}

/// Whether no call takes a function, and no result is used as a function or as an object with behaviour.
fn has_plain_calls(suite: &Suite, masked: &str) -> bool {
    let aliases = ALIAS.captures_iter(masked).map(|found| found.extract::<2>().1);
    let aliases = aliases.filter(|[_, value]| *value == suite.entry).map(|[alias, _]| alias);
    let names: Vec<_> = aliases.chain(["candidate", &suite.entry]).collect();
    let helpers = functions(suite.stub.language, &suite.helpers);
    let is_function = |name: &str| {
        let mut defined = NAMED_FUNCTION.captures_iter(masked).filter_map(|found| found.get(1).or(found.get(2)));
        defined.any(|found| found.as_str() == name) || helpers.iter().any(|helper| helper.name == name)
    };
    let has_collections = suite.mentions(["Map", "Set"]);
    let needs_behaviour = |after: &str| {
        USE.captures(after).is_some_and(|found| {
            let mut known = PLAIN_METHODS.split(' ').chain(COLLECTION_METHODS.into_iter().filter(|_| has_collections));
            found.get(1).is_none_or(|method| !known.any(|name| name == method.as_str()))
        })
    };
    CALL.captures_iter(masked).filter(|found| names.contains(&&found[2])).all(|found| {
        let call = found.get_match();
        let Some(end) = end_of_call(masked, call.end()) else { return false };
        let (arguments, after) = (&masked[call.end()..end], &masked[end..]);
        let mut values = NAME_AS_VALUE.captures_iter(arguments);
        let takes_function = CALLBACK.is_match(arguments) || values.any(|name| is_function(&name[1]));
        let line = masked[..call.start()].trim_end().lines().last().unwrap_or_default();
        let is_used_later = ASSIGNED.captures(line).is_some_and(|variable| {
            after.match_indices(&variable[1]).any(|(start, name)| {
                !after[..start].ends_with(is_in_name) && needs_behaviour(&after[start + name.len()..])
            })
        });
        found.get(1).is_none() && !takes_function && !is_used_later && !needs_behaviour(after)
    })
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}
