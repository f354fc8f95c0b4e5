//! A sample and its tests, brought from their dialect into one shape.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::{Dialect, Language, Submission, Task};
use assayist_syntax::{Item, ItemKind, Outline, entry_point_of, mask_literals, open_braces};
use regex::Regex;

use super::signature::Signature;
use super::toolchain::{Problem, pattern};

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w$]+"));
static CALL_STATEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:^|[;{])\s*(?:\w+\.)?([\w$]+)\("));
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w{}]+(?:::[\w{}]+)*"));

/// What the task gives the sample to complete.
pub(super) struct Stub {
    pub language: Language,
    /// With its braces closed.
    pub text: String,
    pub outline: Outline,
    /// Of the tested function.
    pub signature: Option<Signature>,
}

impl Stub {
    /// The top-level items of one kind.
    pub fn items(&self, kind: ItemKind) -> impl Iterator<Item = &Item> {
        self.outline.items.iter().filter(move |item| item.kind == kind)
    }

    /// The names of the top-level types and variables.
    pub fn declared(&self) -> impl Iterator<Item = &str> {
        let items = self.items(ItemKind::Type).chain(self.items(ItemKind::Binding));
        items.flat_map(|item| &item.defines).map(String::as_str)
    }

    pub fn returns_nothing(&self) -> bool {
        self.signature.as_ref().is_some_and(|signature| signature.before_name.trim_end().ends_with("void"))
    }

    /// The text with these statements as the tested function's body.
    pub fn with_body(&self, statements: &str) -> Option<String> {
        Some(splice(&self.text, [(self.signature.as_ref()?.body.clone(), format!("{{ {statements} }}"))]))
    }
}

pub(super) struct Suite {
    /// The sample, with the braces closed that the dialect leaves to the tests; or the proxy.
    pub code: String,
    /// Whether `code` is the proxy.
    pub is_apart: bool,
    pub entry: String,
    /// The tests, with balanced braces. They call the function by the name `entry`.
    pub tests: String,
    /// Copies, under secret names, of the stub's helpers that the tests use. The sample may have changed its own.
    pub helpers: String,
    pub stub: Stub,
}

impl Suite {
    pub fn new(task: &Task, program: &Submission, tests: &str, dialect: Dialect) -> Result<Self, Problem> {
        let language = task.language;
        let task_name = entry_point_of(task).or(program.entry_point.as_deref());
        let task_name = task_name.ok_or_else(|| Problem::Harness("the task names no function to test".to_owned()))?;
        let entry = program.entry_point.as_deref().unwrap_or(task_name);

        // MultiPL-E stops a completion before the function's closing brace, and closes Java's class after the tests.
        let (mut tests, mut left_open) = (tests.trim(), 0);
        if let Some(rest) = tests.strip_prefix('}') {
            (tests, left_open) = (rest, 1);
        }
        if language == Language::Java && dialect == Dialect::MultiplE {
            (tests, left_open) = (tests.strip_suffix('}').unwrap_or(tests), left_open + 1);
        }
        let close = |code: &str, most: usize| code.to_owned() + &"\n}".repeat(open_braces(language, code).min(most));
        let stub = close(&task.stub, usize::MAX);
        let stub_outline = Outline::of(language, &stub);

        let helpers = helpers_of(language, &stub, &stub_outline, task_name);
        let called = words(language, tests);
        let is_used = helpers.iter().any(|(name, _)| called.contains(*name));
        let suffix = secret();
        let new_name = |name: &str| match name {
            _ if name == task_name => Some(entry.to_owned()),
            _ => helpers.iter().any(|(helper, _)| *helper == name).then(|| format!("{name}_{suffix}")),
        };
        let copies: String = helpers.iter().filter(|_| is_used).flat_map(|(_, text)| [text, "\n"]).collect();
        Ok(Self {
            code: close(&program.code, left_open),
            is_apart: false,
            entry: entry.to_owned(),
            tests: rename(language, tests, new_name),
            helpers: rename(language, &copies, new_name),
            stub: Stub {
                language,
                signature: Signature::of(language, &stub, task_name),
                text: stub,
                outline: stub_outline,
            },
        })
    }

    /// Whether the tests, or the helpers that they call, have one of these words.
    pub fn mentions<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> bool {
        let used = words(self.stub.language, &[&self.helpers, "\n", &self.tests].concat());
        names.into_iter().any(|name| used.contains(name))
    }

    /// Whether the sample's changes to its arguments are kept from the tests. That is where the tests give the arguments
    /// to a helper of the task's to check a result with: a sample could otherwise change the question to fit its answer.
    pub fn keeps_arguments(&self) -> bool {
        let masked = mask_literals(self.stub.language, &self.tests);
        // A call whose result is dropped is made for what it does to its arguments.
        let mut statements = CALL_STATEMENT.captures_iter(&masked);
        !self.helpers.is_empty() && !statements.any(|call| call[1] == self.entry || call[1] == *"candidate")
    }

    /// Whether the sample declares the function just as the stub does.
    pub fn has_stubs_signature(&self) -> bool {
        let own = Signature::of(self.stub.language, &self.code, &self.entry);
        own.zip(self.stub.signature.as_ref()).is_some_and(|(own, given)| own.is_same(given))
    }

    /// The first of these type names that is neither the language's nor the task's. A sample could make the values of
    /// a type of its own equal to everything.
    pub fn own_type_among<'a>(&self, types: &'a str) -> Option<&'a str> {
        const LIBRARIES: [&str; 5] = ["std::", "core::", "alloc::", "__gnu_cxx::", "boost::"];
        const BUILT_IN: &str = "bool char char16_t char32_t const double f32 f64 false float i128 i16 i32 i64 i8 int \
            isize long mut short signed str true u128 u16 u32 u64 u8 unsigned usize void volatile wchar_t __int128";
        let declared: BTreeSet<_> = self.stub.items(ItemKind::Type).flat_map(|item| &item.defines).collect();
        PATH.find_iter(types).map(|path| path.as_str()).find(|path| {
            !(path.starts_with(|c: char| c.is_ascii_digit())
                || LIBRARIES.iter().any(|library| path.starts_with(library))
                || BUILT_IN.split(' ').any(|word| word == *path)
                || declared.iter().any(|name| path.trim_start_matches("sample::") == *name))
        })
    }
}

/// The name and the text of each function that the stub supplies.
fn helpers_of<'a>(language: Language, stub: &'a str, outline: &'a Outline, entry: &str) -> Vec<(&'a str, &'a str)> {
    let helpers = outline.functions.iter().filter(|function| function.name != entry && function.name != "main");
    let with_text = helpers.filter_map(|function| {
        // A Java helper is a method; in JavaScript the name may be outside the function.
        let item = outline.items.iter().find(|item| item.range.contains(&function.range.start))?;
        let range = if language == Language::Java { &function.range } else { &item.range };
        (language == Language::Java || item.kind == ItemKind::Function).then(|| (&*function.name, &stub[range.clone()]))
    });
    with_text.collect()
}

/// The words of `code` outside its comments and literals.
pub(super) fn words(language: Language, code: &str) -> BTreeSet<String> {
    NAME.find_iter(&mask_literals(language, code)).map(|word| word.as_str().to_owned()).collect()
}

/// `code` with those words replaced for which `new_name` has a replacement.
pub(super) fn rename(language: Language, code: &str, new_name: impl Fn(&str) -> Option<String>) -> String {
    let masked = mask_literals(language, code);
    splice(code, NAME.find_iter(&masked).filter_map(|word| Some((word.range(), new_name(word.as_str())?))))
}

/// `code` with each range replaced. The ranges are in order and do not overlap.
pub(super) fn splice(code: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut spliced, mut from) = (String::new(), 0);
    for (range, text) in edits {
        spliced += &code[from..range.start];
        spliced += &text;
        from = range.end;
    }
    spliced + &code[from..]
}

/// The place after the bracket that closes the one before `from`, in code without comments or literals.
pub(super) fn end_of_call(masked: &str, from: usize) -> Option<usize> {
    let mut depth = 1;
    let closes = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    masked[from..].find(closes).map(|length| from + length + 1)
}

/// Sixteen hexadecimal digits that no sample can foresee. The standard library keys its hasher from the system's entropy.
pub(super) fn secret() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}
