//! The two ends of the wire in C and in C++: the proxy that the tests call, and the loop that answers it.

use std::sync::LazyLock;

use assayist_core::Language;
use assayist_syntax::{ItemKind, mask_literals};
use regex::Regex;

use crate::compiled::signature::{Parameter, Signature};
use crate::compiled::suite::{Stub, Suite, splice};
use crate::compiled::toolchain::{Problem, pattern};

/// What tests use to see more of a function than its result: exceptions, streams, files, seeds and variables.
const SHARING: &str = "catch rdbuf freopen dup2 fopen ifstream ofstream fstream srand extern errno setjmp signal";

/// A number or a string. Any other pointer does not say how much it points to.
static PLAIN_IN_C: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:const|unsigned|signed|short|long|int|char|float|double|bool|_Bool|s?size_t|u?int\d+_t)";
    pattern(&format!(r"^\s*(?:(?:{number}\s*)+|(?:const\s+)?char\s*(?:const\s*)?\*\s*)$"))
});
/// Memory of the tests' own, which a `char *` may be meant to fill.
static BUFFER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bchar\s+\w+\s*\[|alloc\b|\bstrdup\b"));

fn shares_state(suite: &Suite) -> bool {
    let variables = suite.stub.items(ItemKind::Binding).flat_map(|item| &item.defines).map(String::as_str);
    suite.mentions(variables.filter(|name| *name != suite.entry).chain(SHARING.split(' ')))
}

pub(super) fn in_cpp(suite: &Suite) -> Option<String> {
    let signature = suite.stub.signature.as_ref().filter(|_| !shares_state(suite))?;
    let comma = if signature.parameters.is_empty() { "" } else { ", " };
    let types: Vec<_> = signature.parameters.iter().map(|one| format!("decltype({})", one.name)).collect();
    let function = format!("assayist::Taking<{}>::pick(::{})", types.join(", "), suite.entry);
    suite.stub.with_body(&format!("return assayist::call({function}{comma}{});", signature.arguments()))
}

/// The tests, with a `std::string` for each literal that starts a call of a function that takes one. A bare literal
/// would go to the C library's function of the same name, such as `strlen`, and test nothing.
pub(super) fn with_strings(suite: &Suite) -> String {
    let first = suite.stub.signature.as_ref().and_then(|signature| signature.parameters.first());
    let takes_string = first.is_some_and(|one| one.kind.trim().trim_end_matches(['&', ' ']).ends_with("string"));
    let masked = mask_literals(Language::Cpp, &suite.tests);
    let ends = masked
        .match_indices(&format!("{}(", suite.entry))
        .filter_map(|(start, call)| {
            let is_whole_name = !masked[..start].ends_with(|c: char| c.is_alphanumeric() || "_.:>".contains(c));
            let end = start + call.len();
            (takes_string && is_whole_name && suite.tests[end..].starts_with('"')).then_some(end)
        })
        .collect::<Vec<_>>();
    splice(&suite.tests, ends.into_iter().map(|end| (end..end, "std::string() + ".to_owned())))
}

pub(super) fn in_c(suite: &Suite) -> Option<String> {
    let signature = suite.stub.signature.as_ref().filter(|_| !shares_state(suite))?;
    let has_buffer = BUFFER.is_match(&mask_literals(Language::C, &suite.tests));
    let can_travel = |Parameter { kind, .. }: &Parameter| {
        PLAIN_IN_C.is_match(kind) && !(has_buffer && kind.contains('*') && !kind.contains("const"))
    };
    let result = result_in_c(signature);
    if !PLAIN_IN_C.is_match(&result) || !signature.parameters.iter().all(can_travel) {
        return None;
    }
    let puts: String = signature.parameters.iter().flat_map(|one| ["ASSAYIST_PUT(", &one.name, "); "]).collect();
    let get = if result.contains('*') { "ASSAYIST_GET" } else { "ASSAYIST_GET_NUMBER" };
    suite.stub.with_body(&format!(
        "assayist_begin_call(); {puts}assayist_send(); \
         {result} assayist_result; {get}(assayist_result); assayist_end_call(); return assayist_result;"
    ))
}

/// The type of a variable that can be given the function's result.
fn result_in_c(signature: &Signature) -> String {
    ["static", "inline", "extern", "const"]
        .iter()
        .fold(signature.before_name.clone(), |text, word| text.replace(word, ""))
}

/// What answers calls with the function `entry` of `code`: a part that needs the sample's macros, and the `main`.
pub(super) fn server(code: &str, entry: &str, stub: &Stub) -> Result<[String; 2], Problem> {
    let given = stub.signature.as_ref().ok_or_else(|| Problem::Harness("the task declares no function".to_owned()))?;
    if stub.language == Language::C {
        let names: Vec<_> = (0..given.parameters.len()).map(|place| format!("assayist_{place}")).collect();
        let get = |(one, name): (&Parameter, &String)| {
            format!("{} {name}; ASSAYIST_GET({name}); ", one.kind.replace("const", ""))
        };
        let gets: String = given.parameters.iter().zip(&names).map(get).collect();
        let main = format!(
            "int main(void) {{ for (;;) {{ assayist_await_call(); {gets}\
             __auto_type assayist_result = {entry}({}); ASSAYIST_PUT(assayist_result); assayist_send(); }} }}",
            names.join(", ")
        );
        return Ok([String::new(), main]);
    }
    // The tests' literals would take the types that the sample asks for. A template or an overload asks for none.
    let is_template = |own: &Signature| {
        let before = code[..own.whole.start].trim_end();
        before.ends_with('>') && before.lines().last().is_some_and(|line| !line.contains("include"))
            || own.after_name.contains("auto")
    };
    let own = Signature::of(Language::Cpp, code, entry).filter(|own| !is_template(own));
    let function = match own.filter(|own| own.parameters.len() == given.parameters.len()) {
        Some(own) => {
            let types: Vec<_> = own.parameters.iter().filter_map(|one| one.kind.split('=').next()).collect();
            format!("static auto assayist_entry = assayist::Taking<{}>::pick(::{entry});\n", types.join(", "))
        }
        None => {
            let (head, arguments) = (&given.after_name, given.arguments());
            format!("using namespace std;\nstatic auto assayist_entry{head} {{ return ::{entry}({arguments}); }}\n")
        }
    };
    Ok([function, "int main() { assayist::serve(assayist_entry); }".to_owned()])
}
