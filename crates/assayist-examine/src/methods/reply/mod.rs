//! Splits a model's reply, or an agent's files, into problems.

mod excerpt;
mod file;
mod mend;
mod remarks;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use assayist_core::attempt::RuleCheck;
use assayist_core::provenance::{Provenance, Step};
use assayist_core::{Language, Reply};
use assayist_provenance::{Question, Sources};
use assayist_syntax::{code_blocks, mask_literals, without_reasoning};
use regex::Regex;

pub use self::excerpt::Excerpt;
use self::file::{File, Function};
pub use self::remarks::Remarks;
use super::form::{Form, Layout, Scope};
use crate::sample::is_source;

static JAVA_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:package |import |@|public |class |static )"));
static JAVA_HEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A(?:\s*(?:package|import)\s[^;]*;)*"));
static JAVA_PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*package\s+([\w.]+)\s*;"));
static JAVA_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:class|interface|enum|record)\s+(\w+)"));

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

/// All the code of one call.
pub struct ReplyCode<'a> {
    form: &'a Form,
    files: Vec<File>,
    sources: Sources,
    /// For each problem that got a method, its file and its position among that file's functions.
    methods: BTreeMap<u64, (usize, usize)>,
}

/// One problem's method.
pub struct Method {
    pub name: String,
    /// Its class with the package, in Java.
    pub class: String,
    /// Its own text, with the comments above it.
    pub text: String,
    pub excerpt: Excerpt,
    pub rules: Vec<RuleCheck>,
    pub provenance: Provenance,
}

impl<'a> ReplyCode<'a> {
    /// Of files by their paths, written for the problems with these numbers.
    pub fn new(form: &'a Form, files: Vec<(String, String)>, numbers: &[u64]) -> Self {
        let language = form.language();
        let files: Vec<_> =
            files.into_iter().map(|(path, code)| File::new(path, language, code, &form.any_entry)).collect();
        let mut sources = Sources::default();
        files.iter().for_each(|file| sources.add(&file.path, language, &file.mended));
        let mut code = Self { form, files, sources, methods: BTreeMap::new() };
        let is_only_problem = numbers.iter().all(|number| *number == numbers[0]);
        let find = |&number: &u64| Some((number, code.find(number, is_only_problem)?));
        code.methods = numbers.iter().filter_map(find).collect();
        code
    }

    /// The last method of the right name. Failing that, one that breaks the form but is plainly meant.
    fn find(&self, number: u64, is_only_problem: bool) -> Option<(usize, usize)> {
        let last = |wanted: &dyn Fn(&Function) -> bool| {
            let places = self.files.iter().enumerate().flat_map(|(file, File { functions, pieces, .. })| {
                let found = functions.iter().enumerate().filter(|(_, function)| wanted(function));
                found.map(move |(index, function)| (!pieces[function.piece].is_broken, file, index))
            });
            places.max().map(|(_, file, index)| (file, index))
        };
        let (name, loosely) = (self.form.entry(number), |name: &str| name.replace('_', "").to_lowercase());
        let stands_in = |function: &Function| {
            is_only_problem
                && !function.needs_arguments
                && function.name != "main"
                && !function.name.starts_with("test")
                && function
                    .owner
                    .as_ref()
                    .is_none_or(|owner| self.form.language() == Language::Java && *owner != function.name)
                && !self.form.any_entry.is_match(&function.name)
                && self.form.dto().is_none_or(|(_, dto)| function.owner.as_deref() != Some(dto))
        };
        last(&|function| function.name == name)
            .or_else(|| last(&|function| loosely(&function.name) == loosely(&name)))
            .or_else(|| last(&stands_in))
    }

    pub fn method(&self, number: u64, statement: &str, layout: Layout) -> Option<Method> {
        let place = *self.methods.get(&number)?;
        Some(self.method_at(place, number, statement, self.keeps(layout, place)))
    }

    /// Every function that has a problem's name, with that problem's number, and whether it shares its class with another.
    pub fn entries(&self) -> Vec<(u64, Layout, (usize, usize))> {
        let mut entries = Vec::new();
        for (file, File { functions, .. }) in self.files.iter().enumerate() {
            let numbered = functions.iter().enumerate().filter(|(_, function)| !function.needs_arguments);
            let numbered: Vec<_> =
                numbered.filter_map(|(index, function)| Some((self.form.number_in(&function.name)?, index))).collect();
            for &(number, index) in &numbered {
                let together = numbered.iter().filter(|(_, other)| functions[*other].owner == functions[index].owner);
                entries.push((
                    number,
                    if together.count() > 1 { Layout::Batch } else { Layout::Single },
                    (file, index),
                ));
            }
        }
        entries
    }

    pub fn method_at(&self, (own, index): (usize, usize), number: u64, statement: &str, keeps_layout: bool) -> Method {
        let (file, function) = (&self.files[own], &self.files[own].functions[index]);
        let ours = self.form.dto().map(|(_, name)| name);
        let excerpt = Excerpt::new(self.form.language(), &self.files, (own, function.piece), ours);
        let question = Question {
            entry: Some(&function.name),
            file: Some(&file.path),
            number: Some(number),
            statement: Some(statement).filter(|statement| !statement.is_empty()),
            examples: &[],
        };
        let traced = if excerpt.is_broken { None } else { self.sources.trace(&question) };
        let mut provenance = traced.unwrap_or_else(|| unknown("this code does not parse"));
        provenance.chain.iter_mut().for_each(|step| excerpt.place(step));
        let first_type = || Some(JAVA_TYPE.captures(&file.masked)?[1].to_owned());
        let package = JAVA_PACKAGE.captures(&file.masked).map(|found| format!("{}.", &found[1]));
        Method {
            name: function.name.clone(),
            class: package.into_iter().chain(function.owner.clone().or_else(first_type)).collect(),
            text: file.code[file.pieces[function.piece].range.clone()].to_owned(),
            rules: self.form.check(|scope| self.scope(file, function, scope), keeps_layout),
            excerpt,
            provenance,
        }
    }

    fn scope<'f>(&self, file: &'f File, function: &Function, scope: Scope) -> &'f str {
        let text = &file.masked[function.range.clone()];
        let body_start = match self.form.language() {
            Language::Python => text.find(')').and_then(|at| Some(at + text[at..].find(':')?)),
            _ => text.find('{'),
        };
        let (signature, body) = text.split_at(body_start.unwrap_or(text.len()));
        match scope {
            Scope::File => &file.masked,
            Scope::Class => {
                let piece = &file.pieces[function.piece];
                let class = piece.parent.map_or(piece, |class| &file.pieces[class]);
                let header =
                    file.masked[class.range.start..function.range.start.max(class.range.start)].split('{').next();
                header.unwrap_or_default()
            }
            Scope::Signature => signature,
            Scope::Body => body,
        }
    }

    /// Whether a method shares its class, or its file, with all the others, or with none.
    fn keeps(&self, layout: Layout, method: (usize, usize)) -> bool {
        let home = |(file, index): (usize, usize)| (file, &self.files[file].functions[index].owner);
        let together = self.methods.values().filter(|other| home(**other) == home(method)).count();
        together == if layout == Layout::Batch { self.methods.len() } else { 1 }
    }
}

pub fn unknown(reason: &str) -> Provenance {
    Provenance { chain: vec![Step { file: String::new(), line: 1, note: reason.to_owned() }], ..Provenance::default() }
}

/// An agent's files in the language, or else the reply's code blocks, or else its whole text.
pub fn source_files(language: Language, reply: &Reply) -> Vec<(String, String)> {
    let written = reply.files.iter().filter(|(path, _)| is_source(path, language));
    let mut files: Vec<_> = written.map(|(path, code)| (path.clone(), code.clone())).collect();
    if files.is_empty() {
        let text = without_reasoning(&reply.text);
        let is_akin = |tagged: Language| match (tagged, language) {
            (Language::C | Language::Cpp, Language::C | Language::Cpp) => true,
            (Language::JavaScript | Language::TypeScript, Language::JavaScript | Language::TypeScript) => true,
            _ => tagged == language,
        };
        let blocks = code_blocks(text).into_iter().filter(|block| block.language.is_none_or(is_akin));
        files = blocks.zip(1..).map(|(block, number)| (format!("block {number}"), block.code.into_owned())).collect();
        if files.is_empty() {
            files.push(("the reply".to_owned(), unfenced(language, text).to_owned()));
        }
    }
    if language == Language::Java {
        files.iter_mut().for_each(|(_, code)| give_class(code));
    }
    files
}

/// Prose outside a Java class would spoil it all. In the other languages it is one more piece that does not parse.
fn unfenced(language: Language, text: &str) -> &str {
    let start = JAVA_START.find(text).filter(|_| language == Language::Java).map(|found| found.start());
    start.and_then(|start| text.get(start..=text.rfind('}')?)).unwrap_or(text)
}

/// Puts bare methods in a class. Lines stay as they are.
fn give_class(code: &mut String) {
    let masked = mask_literals(Language::Java, code);
    if !JAVA_TYPE.is_match(&masked) && masked.contains('{') {
        code.insert_str(JAVA_HEAD.find(&masked).map_or(0, |head| head.end()), " class Solution { ");
        code.push_str("\n}\n");
    }
}
