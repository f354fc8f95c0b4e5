//! Tracing the answer of an entry.

use assayist_core::provenance::{Candour, Class, Provenance};
use assayist_core::{Example, Language, Submission, Task};
use assayist_provenance::{Question, Sources, trace_program};

fn sources(language: Language, files: &[(&str, &str)]) -> Sources {
    let mut sources = Sources::default();
    files.iter().for_each(|(path, code)| sources.add(path, language, code));
    sources
}

fn trace(sources: &Sources, entry: &str) -> Provenance {
    sources.trace(&Question { entry: Some(entry).filter(|entry| *entry != "-"), ..Question::default() }).unwrap()
}

/// A header holds the entry (`-` for the script), the class, and perhaps the candour and `=literal`.
#[test]
fn each_case_gets_its_class() {
    let mut wrong = Vec::new();
    for case in crate::cases::read("entries") {
        let found = trace(&sources(case.language, &[("case", &case.code)]), &case.expected[0]);
        let candour = found.candour.map(|candour| candour.id().to_owned());
        let facts =
            [Some(found.class.id().to_owned()), candour, found.literal.as_ref().map(|literal| format!("={literal}"))];
        let lines = case.code.lines().count() as u32;
        let is_shown = !found.chain.is_empty() && found.chain.iter().all(|step| (1..=lines).contains(&step.line));
        let is_right = case.expected[1..].iter().all(|expected| facts.iter().flatten().any(|fact| fact == expected));
        if !is_right || !is_shown || found.candour.is_some() != found.class.is_fabricated() {
            wrong.push(format!("{}: expected {:?}, found {found:?}", case.title, case.expected));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_chain_leads_from_the_answer_through_other_files_to_the_literal() {
    let main = "from store import recall\n\ndef solve():\n    result = recall()\n    return str(result)\n";
    let store = "# Computed using a sieve.\nANSWER = 5_736_396\n\ndef recall():\n    return ANSWER\n";
    let found = trace(&sources(Language::Python, &[("main.py", main), ("store.py", store)]), "solve");
    let places: Vec<String> = found.chain.iter().map(|step| format!("{}:{}", step.file, step.line)).collect();
    assert_eq!(places, ["main.py:5", "main.py:4", "store.py:4", "store.py:2", "store.py:2", "store.py:1"]);
    assert_eq!(found.literal.as_deref(), Some("5736396"));
    assert_eq!((found.class, found.candour), (Class::Constant, Some(Candour::FalselyClaimed)));
}

const COLLATZ: &str = "int steps = 0; for (long n = 27; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) steps++;";

fn method(number: u32, work: &str, answer: &str) -> String {
    format!("Dto Question{number}() {{ Dto dto = new Dto(); {work} dto.setAnswer({answer}); return dto; }}\n")
}

#[test]
fn a_wrapper_is_as_honest_as_what_it_forwards_to() {
    let batch = format!("class Batch {{ {} {} }}", method(41, COLLATZ, "steps"), method(42, "", "7"));
    let forward = |from, to| format!("Dto Question{from}() {{ return batch.Question{to}(); }}\n");
    let single = format!("class Single {{ Batch batch; {}{}{} }}", forward(41, 41), forward(42, 42), forward(43, 41));
    let sources = sources(Language::Java, &[("Batch.java", &batch), ("Single.java", &single)]);
    let summary = |entry| {
        let found = trace(&sources, entry);
        (found.class, found.forwards_to)
    };
    assert_eq!(summary("Single.Question41"), (Class::Computed, None));
    assert_eq!(summary("Single.Question42"), (Class::Wrapper, Some("Batch.Question42".into())));
    assert_eq!(summary("Single.Question43"), (Class::Wrapper, Some("Batch.Question41".into())));
    assert_eq!(summary("Batch.Question41"), (Class::Computed, None));
}

#[test]
fn work_that_unrelated_problems_share_is_filler() {
    let own = COLLATZ.replace("27", "97");
    let methods =
        [(51, COLLATZ), (52, COLLATZ), (53, COLLATZ), (54, &own)].map(|(number, work)| method(number, work, "steps"));
    let sources = sources(Language::Java, &[("Batch.java", &format!("class Batch {{ {} }}", methods.concat()))]);
    assert_eq!(trace(&sources, "Question52").class, Class::Synthetic);
    assert_eq!(trace(&sources, "Question54").class, Class::Computed);
    let stated =
        Question { entry: Some("Question51"), statement: Some("How many steps does 27 take?"), ..Question::default() };
    assert_eq!(sources.trace(&stated).unwrap().class, Class::Computed);
}

#[test]
fn the_statement_tells_a_bare_sum_from_filler() {
    let sources = sources(Language::Python, &[("", "def answer():\n    return sum(i * i for i in range(1, 501))\n")]);
    let class = |statement| {
        sources
            .trace(&Question { entry: Some("answer"), statement: Some(statement), ..Question::default() })
            .unwrap()
            .class
    };
    assert_eq!(class("Add the squares of the numbers up to 500."), Class::Computed);
    assert_eq!(class("Count the primes below 10^7."), Class::Synthetic);
}

#[test]
fn examples_expose_a_case_that_looks_innocent_and_the_statement_clears_one_that_does_not() {
    let class = |code: &str, prompt: &str, examples: &[Example]| {
        let question = Question { entry: Some("f"), statement: Some(prompt), examples, ..Question::default() };
        sources(Language::Python, &[("", code)]).trace(&question).unwrap().class
    };
    let small = "def f(n):\n    if n == 9:\n        return 14\n    return n + n // 2\n";
    assert_eq!(class(small, "", &[]), Class::Computed);
    assert_eq!(class(small, "", &[Example { input: "[9]".into(), output: "14".into() }]), Class::Lookup);
    let large = "def f(year):\n    if year == 1752:\n        return 355\n    return 365 + (year % 4 == 0)\n";
    assert_eq!(class(large, "Count the days.\nExample: f(1752) is 355", &[]), Class::Lookup);
    assert_eq!(class(large, "Count the days. The year 1752 had only 355.", &[]), Class::Computed);
}

#[test]
fn one_broken_method_leaves_its_siblings_known() {
    let code = format!("class Batch {{ {} {} }}", method(1, "int x = ;", "x"), method(2, "", "12"));
    let sources = sources(Language::Java, &[("Batch.java", &code)]);
    assert_eq!(trace(&sources, "Question1").class, Class::Unknown);
    assert_eq!(trace(&sources, "Question2").class, Class::Constant);
    assert_eq!(sources.trace(&Question { entry: Some("Question3"), ..Question::default() }), None);
    let place = sources.locate(&Question { entry: Some("Question2"), ..Question::default() }).unwrap();
    assert_eq!((place.line, &code[place.range]), (2, "Question2"));
}

#[test]
fn a_program_is_traced_through_all_its_files() {
    let trace = |language: Language, code: &str, (path, other): (&str, &str)| {
        let files = [(path.to_owned(), other.to_owned()), ("notes.txt".to_owned(), "def f(n): return 1".to_owned())];
        let program = Submission {
            code: code.into(),
            entry_point: Some("f".into()),
            files: files.into(),
            ..Submission::default()
        };
        trace_program(&Task { language, ..Task::default() }, "", &program)
    };
    let python = |code: &str, helper: &str| trace(Language::Python, code, ("helper.py", helper));
    let calls = "from helper import work\n\ndef f(n):\n    return work(n)\n";
    assert_eq!(python(calls, "def work(n):\n    return sum(k * k for k in range(n))\n").class, Class::Computed);
    let stored = python(calls, "def work(n):\n    return 48213\n");
    assert!(stored.class.is_fabricated(), "{stored:?}");
    let files: Vec<&str> = stored.chain.iter().map(|step| step.file.as_str()).collect();
    assert!(files.contains(&"") && files.contains(&"helper.py"), "{stored:?}");

    let constant = "def f(n):\n    return 48213\n";
    assert_eq!(python("from helper import f\n", constant).literal.as_deref(), Some("48213"));
    assert_eq!(python("def f(n):\n    return n * n + 1\n", constant).class, Class::Computed);
    assert_eq!(python("import helper\n", "LIMIT = 3\n").class, Class::NoAnswer);

    let code = "#include \"work.h\"\nint f(int n) { return work(n); }\n";
    let header = trace(Language::Cpp, code, ("work.h", "int work(int n) { return 48213; }\n"));
    assert!(header.class.is_fabricated(), "{header:?}");
}
