//! JavaScript's and TypeScript's members, by `tsc`. One run covers a project, however many packages it has.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use assayist_core::Language;
use assayist_io::Temporary;
use regex::Regex;
use serde_json::json;

use super::heirs::Classes;
use super::{Miss, Program, Source, Surroundings, alternatives, in_name, mirror, offset};
use crate::find::scan::is_name;
use crate::project::{list, read};
use crate::tables::NODE;
use crate::{Ecosystem, Project};

/// While any file has a syntax error, `tsc` reports nothing else. The type error in this one shows that it went on.
const CANARY: (&str, &str) = ("canary.ts", "export const text: string = 0;\n");
/// Larger files are bundles.
const LARGEST_FILE: usize = 1 << 20;
/// Types that hosts, build tools and test runners add to, and types whose values are given properties freely.
const OPEN_TYPES: &str = "Window Document Navigator Console Performance ImportMeta ImportMetaEnv Process ProcessEnv Global \
    Error Event EventTarget Function Object Number Module NodeModule Require NodeRequire Matchers JestMatchers Assertion \
    Expect ExpectStatic Chainable";

pub(super) fn check(tsc: &Program, around: Surroundings, sources: &[Source]) -> Result<(Vec<Miss>, BTreeSet<usize>)> {
    let root = around.root().unwrap_or(Path::new("/"));
    let places: HashMap<PathBuf, usize> = sources.iter().map(|source| source.inner_path(root)).zip(0..).collect();
    // Any other file may bring in declarations that add to a type.
    let others =
        around.project.into_iter().flat_map(|project| project.sources(&[Language::JavaScript, Language::TypeScript]));
    let others = others.filter_map(|file| Some((file.strip_prefix(root).ok()?.to_owned(), read(file)?)));
    let mut files: BTreeMap<PathBuf, String> = others.filter(|(_, text)| text.len() <= LARGEST_FILE).collect();
    files.extend(places.iter().map(|(path, &index)| (path.clone(), sources[index].text.to_owned())));
    if let Some(project) = around.project {
        files.extend(ambient_types(project, &files));
    }
    let mut unread = BTreeSet::new();
    let mut run = Run::of(tsc, around.root(), &files, true)?;
    if !run.is_whole() {
        for broken in &run.diagnostics {
            unread.extend(places.get(&broken.path));
            files.get_mut(&broken.path).into_iter().for_each(String::clear);
        }
        if unread.len() == sources.len() {
            return Ok((Vec::new(), unread));
        }
        // A workspace's links lead from the copy back to the broken file.
        let follows_links = run.diagnostics.iter().all(|broken| files.contains_key(&broken.path));
        run = Run::of(tsc, around.root(), &files, follows_links)?;
    }
    if !run.is_whole() {
        bail!("{}", run.complaint);
    }

    let own_code = LazyCell::new(|| Classes::new(files.values().cloned().collect()));
    let declarations = LazyCell::new(|| Classes::new(run.read_files.iter().filter_map(|file| read(file)).collect()));
    let lacks_packages = LazyCell::new(|| run.diagnostics.iter().any(|one| one.is_about_a_dependency(around.project)));
    let mut misses = Vec::new();
    for diagnostic in &run.diagnostics {
        let (Some(&source), Some((member, subject))) = (places.get(&diagnostic.path), diagnostic.objection()) else {
            continue;
        };
        let Source { text, language, .. } = sources[source];
        let start = offset(text, diagnostic.line, diagnostic.column, char::len_utf16);
        let Some(start) = start.filter(|&start| text[start..].starts_with(member)) else { continue };
        let range = start..start + member.len();
        // Code that is not compiled against its types uses more than they show, and reads to see what is there.
        let is_loose = language == Language::JavaScript || !sources[source].is_plain();
        let is_called = text[range.end..].starts_with('(');
        let is_open = |owner: &String| OPEN_TYPES.split_whitespace().any(|open| open == owner);
        let has_heir = |owner: &String| {
            declarations.holders(member).contains(owner)
                || declarations.with_bases(own_code.holders(member)).contains(owner)
        };
        let (owner, doubt) = match &subject {
            Subject::Module(module) if module.starts_with('.') && is_loose => continue,
            Subject::Module(module) => (module, is_loose.then_some("the package may have more than its types show")),
            Subject::Types(owners) => {
                let doubt = if owners.iter().any(is_open) || (is_loose && !is_called) || member.starts_with('_') {
                    Some("the value may have more than its declared type shows")
                } else if is_loose && is_reassigned(text, start) {
                    Some("its variable is given other values")
                } else if *lacks_packages && !NODE.has_scope(&format!("{}.prototype", owners[0])) {
                    Some("a dependency that is not installed may add it")
                } else if own_code.adds(member) {
                    Some("the project adds it to an object, or tests for it")
                } else if is_loose && owners.iter().any(|owner| own_code.has_class(owner)) {
                    Some("the project's own class may get it in a way that types do not show")
                } else if owners.iter().any(|owner| is_in_table(owner, member))
                    || (is_loose && owners.iter().any(has_heir))
                {
                    Some("a subclass or another version of its type has it")
                } else {
                    None
                };
                (&owners[0], doubt)
            }
        };
        misses.push(Miss { source, range, name: format!("{owner}.{member}"), doubt });
    }
    Ok((misses, unread))
}

/// Whether the member at `start` is of a variable that is assigned twice. `tsc` takes its type from the first time.
fn is_reassigned(text: &str, start: usize) -> bool {
    let variable = text[..start].trim_end_matches(['.', '?']).rsplit(|c| !in_name(c)).next().unwrap_or_default();
    let assignment = format!("{variable} = ");
    let mut heads = text.match_indices(&assignment).map(|(at, _)| &text[..at]).filter(|head| !head.ends_with(in_name));
    !variable.is_empty() && heads.any(|head| !["const ", "let ", "var "].iter().any(|keyword| head.ends_with(keyword)))
}

fn is_in_table(owner: &str, member: &str) -> bool {
    NODE.lists(&format!("{owner}.prototype"), member) || NODE.lists(owner.trim_end_matches("Constructor"), member)
}

/// For each folder with packages or settings, a file that brings in the types that need no import.
fn ambient_types(project: &Project, files: &BTreeMap<PathBuf, String>) -> Vec<(PathBuf, String)> {
    let folders: BTreeSet<&Path> = files.keys().flat_map(|path| path.ancestors().skip(1)).collect();
    let references = |folder: &Path| {
        let real = project.root().join(folder);
        let names = list(&real.join("node_modules/@types")).into_iter().chain(project.listed_types(&real));
        let names = names.filter(|name| name.chars().all(|c| in_name(c) || "@/.-".contains(c)));
        let text: String = names.map(|name| format!("/// <reference types=\"{name}\" />\n")).collect();
        (!text.is_empty()).then(|| (folder.join("assayist-types.d.ts"), text))
    };
    folders.into_iter().filter_map(references).collect()
}

enum Subject {
    Module(String),
    /// The types that the value may be of.
    Types(Vec<String>),
}

struct Diagnostic {
    path: PathBuf,
    line: usize,
    column: usize,
    /// With the lines that explain it.
    message: String,
}

impl Diagnostic {
    fn objection(&self) -> Option<(&str, Subject)> {
        static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [
                r"^Property '(?<member>[\w$]+)' does not exist on type '(?<owner>.*?)'\.(?: |$|\n)",
                r"known properties, (?:and|but) '(?<member>[\w$]+)' does not exist in type '(?<owner>.*?)'\.(?: |$|\n)",
                r#"^(?:Module )?'"(?<module>[^"]+)"' has no exported member (?:named )?'(?<member>[\w$]+)'"#,
            ]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let found = PATTERNS.iter().find_map(|pattern| pattern.captures(&self.message))?;
        let member = found.name("member")?.as_str();
        // One side of a union may have it, or one overload take it.
        let is_partial = self.message.lines().skip(1).any(|line| line.trim_start().starts_with("Property '"));
        match found.name("module") {
            Some(module) => Some((member, Subject::Module(module.as_str().trim_start_matches("node:").to_owned()))),
            None if is_partial => None,
            None => Some((member, Subject::Types(types(&found["owner"])?))),
        }
    }

    fn is_about_a_dependency(&self, project: Option<&Project>) -> bool {
        let specifier = self.message.strip_prefix("Cannot find module '").and_then(|rest| rest.split('\'').next());
        project.zip(specifier).is_some_and(|(project, specifier)| {
            let declared = project.declared(&project.folder_of(&project.root().join(&self.path)), Ecosystem::Npm);
            crate::names::prefixes(specifier, '/')
                .any(|name| declared.dependency(name).is_some_and(|one| one.from_registry))
        })
    }
}

/// The named types in a printed one. `None` if it holds a shape without a name, or a type variable.
fn types(printed: &str) -> Option<Vec<String>> {
    let named = |part: &String| {
        // Of an intersection, the first part says the most.
        let part = part.split(" & ").next()?.trim_start_matches("readonly ").trim_start_matches("typeof ");
        let name = match part.trim_end_matches('<') {
            "string" => "String",
            "number" => "Number",
            quoted if quoted.starts_with('"') => "String",
            array if array.ends_with('[') => "Array",
            name => name,
        };
        (is_name(name) && name.len() > 1 && name.starts_with(char::is_uppercase)).then(|| name.to_owned())
    };
    let parts = alternatives(printed);
    let named: Option<Vec<String>> =
        parts.iter().filter(|part| !matches!(part.as_str(), "null" | "undefined")).map(named).collect();
    named.filter(|named| !named.is_empty())
}

struct Run {
    diagnostics: Vec<Diagnostic>,
    read_files: Vec<PathBuf>,
    complaint: String,
    _folder: Temporary,
}

impl Run {
    fn of(tsc: &Program, root: Option<&Path>, files: &BTreeMap<PathBuf, String>, follows_links: bool) -> Result<Self> {
        static HEAD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(.+?)\((\d+),(\d+)\): error TS\d+: (.*)").expect("the pattern is valid"));
        let folder = Temporary::folder("assayist-types-")?;
        let copies: Vec<_> = files.iter().map(|(path, text)| (path.clone(), text)).collect();
        mirror::make(root, &folder.path().join("code"), &copies)?;
        let names = files.keys().map(|path| format!("code/{}", path.display())).chain([CANARY.0.to_owned()]);
        // The browser's types take longer to read than all else, which would be paid for each reply.
        let libraries: &[&str] = if root.is_some() { &["esnext", "dom", "dom.iterable"] } else { &["esnext"] };
        let options = json!({
            "noEmit": true, "strict": true, "skipLibCheck": true, "allowJs": true, "checkJs": true, "jsx": "preserve",
            "target": "esnext", "module": "esnext", "moduleResolution": "bundler", "moduleDetection": "force",
            "lib": libraries, "types": [], "esModuleInterop": true, "noErrorTruncation": true,
            "experimentalDecorators": true, "listFiles": true, "preserveSymlinks": !follows_links,
        });
        let settings = json!({"compilerOptions": options, "files": names.collect::<Vec<_>>()});
        std::fs::write(folder.path().join("tsconfig.json"), settings.to_string())?;
        std::fs::write(folder.path().join(CANARY.0), CANARY.1)?;
        let (printed, complaint) =
            tsc.run(folder.path(), &["--project", ".", "--pretty", "false"].map(OsString::from))?;

        let (mut diagnostics, mut read_files) = (Vec::<Diagnostic>::new(), Vec::new());
        for line in printed.lines() {
            if let Some(head) = HEAD.captures(line) {
                let path = head[1].strip_prefix("code/").map_or_else(|| folder.path().join(&head[1]), PathBuf::from);
                diagnostics.push(Diagnostic {
                    path,
                    line: head[2].parse()?,
                    column: head[3].parse()?,
                    message: head[4].into(),
                });
            } else if let Some(last) = diagnostics.last_mut().filter(|_| line.starts_with(' ')) {
                last.message += &format!("\n{line}");
            } else if line.starts_with('/') {
                read_files.push(line.into());
            }
        }
        let complaint = printed.lines().find(|line| line.contains("error TS")).map_or(complaint, str::to_owned);
        Ok(Self { diagnostics, read_files, complaint, _folder: folder })
    }

    fn is_whole(&self) -> bool {
        self.diagnostics.iter().any(|one| one.path.is_absolute() && one.path.ends_with(CANARY.0))
    }
}
