//! Python's members, by `ty`.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use assayist_core::Language;
use assayist_io::Temporary;
use regex::Regex;
use serde_json::Value;

use super::heirs::{Classes, package_files};
use super::hints::{self, COLUMN_OF};
use super::{Miss, Program, Source, Surroundings, alternatives, in_name, mirror, offset};
use crate::find::scan::{children, is_name};
use crate::project::read;
use crate::tables::PYTHON;

const SETTINGS: &str = "[environment]\npython-platform = 'all'\n";
/// So that the command stays short enough.
const FILES_A_RUN: usize = 4000;
/// Types that only say what a value has at least, and types whose values are given attributes freely.
const OPEN_TYPES: &str = "object type Exception BaseException ModuleType FunctionType MethodType IO TextIO BinaryIO \
    IOBase TextIOBase RawIOBase BufferedIOBase Thread Handler LogRecord Logger Enum Buffer Protocol property super";

pub(super) fn check(ty: &Program, around: Surroundings, sources: &[Source]) -> Result<(Vec<Miss>, BTreeSet<usize>)> {
    let mut by_site: BTreeMap<Option<PathBuf>, Vec<usize>> = BTreeMap::new();
    for (index, source) in sources.iter().enumerate() {
        by_site.entry(around.sites.environment(around.project.zip(source.path.parent()))).or_default().push(index);
    }
    let own_code = LazyCell::new(|| {
        let files = around.project.into_iter().flat_map(|project| project.sources(&[Language::Python]));
        let given: BTreeSet<&Path> = sources.iter().map(|source| source.path).collect();
        let others = files.filter(|file| !given.contains(file.as_path())).filter_map(|file| read(file));
        Classes::new(others.chain(sources.iter().map(|source| source.text.to_owned())).collect())
    });
    let mut misses = Vec::new();
    for (site, indexes) in by_site {
        let imported: BTreeSet<&str> = indexes.iter().flat_map(|&index| imports(sources[index].text)).collect();
        let site = site.as_deref();
        let installed = |skipped: &str| {
            let packages = imported.iter().filter(|package| **package != skipped);
            let files = packages.flat_map(|package| site.map(|site| package_files(site, package))).flatten();
            Classes::new(files.filter_map(|file| read(&file)).collect())
        };
        let (packages, beside_pandas) = (LazyCell::new(|| installed("")), LazyCell::new(|| installed("pandas")));
        let run = Run::prepare(ty, around.root(), site, &imported, indexes.iter().map(|&at| (at, sources[at])))?;
        for Objection { source, range, subject, name } in run.objections()? {
            let (name, doubt) = match subject {
                Subject::Callee(callee) => {
                    let first = callee.split('.').next().unwrap_or_default();
                    let is_own = own_code.has_class(first) || own_code.has_function(first);
                    let doubt = is_own.then_some("the project's own code may take it in a way that types do not show");
                    (format!("{}({name}=)", callee.trim_end_matches(".__init__").trim_end_matches(".__new__")), doubt)
                }
                Subject::Frame(frame) => {
                    let extends = |code: &Classes| code.adds(&name) || code.has_function(&name);
                    let is_added = own_code.adds(&name) || own_code.holders(&name).contains(&frame);
                    let doubt = (is_added || extends(&beside_pandas)).then_some("other code may add it to pandas");
                    (format!("{frame}.{name}"), doubt)
                }
                Subject::Types(owners) => {
                    let is_called = sources[source].text[range.end..].starts_with('(');
                    let doubt = owners.iter().find_map(|owner| doubt(owner, &name, is_called, &own_code, &packages));
                    (format!("{}.{name}", owners[0]), doubt)
                }
            };
            misses.push(Miss { source, range, name, doubt });
        }
    }
    Ok((misses, BTreeSet::new()))
}

fn doubt(owner: &str, member: &str, is_called: bool, own_code: &Classes, packages: &Classes) -> Option<&'static str> {
    let own_holders = own_code.holders(member);
    let is_own = own_code.has_class(owner);
    let is_builtin = PYTHON.lists("builtins", owner) && !owner.ends_with("Error");
    // The table does not say which class descends from which, so any in the module counts.
    let is_in_table = || {
        let own = PYTHON.scopes().filter_map(|scope| scope.strip_suffix(owner)?.strip_suffix('.'));
        let modules: Vec<&str> = own.filter_map(|module| module.split('.').next()).collect();
        let related = |scope: &&str| {
            scope
                .split_once('.')
                .is_some_and(|(module, class)| modules.contains(&module) && (!is_builtin || class == owner))
        };
        PYTHON.scopes().filter(related).any(|scope| PYTHON.lists(scope, member))
    };
    if member.starts_with('_') || OPEN_TYPES.split_whitespace().any(|open| open == owner) || (is_builtin && !is_called)
    {
        Some("the value may have more than its declared type shows")
    } else if own_code.adds(member) {
        Some("the project adds it to an object, or tests for it")
    } else if is_own && (!own_holders.is_empty() || !is_called) {
        Some("the project's own class may get it in a way that types do not show")
    } else if is_in_table()
        || packages.with_bases(own_holders).contains(owner)
        || packages.holders(member).contains(owner)
    {
        Some("a subclass or another version of its type has it")
    } else {
        None
    }
}

/// A script's own block would give `ty` settings and an environment to make, and it heeds no other checker's comments.
fn for_ty(text: &str) -> String {
    let text = text.replace("# /// script", "# ... script");
    text.replace("# pyright: ignore", "# type: ignore").replace("# type: ignore[", "# type: ignore # [")
}

/// The top-level packages that a text imports.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let lists = text.lines().map(str::trim_start).filter_map(|line| {
        line.strip_prefix("import ")
            .or_else(|| line.strip_prefix("from ")?.split_once(" import ").map(|(from, _)| from))
    });
    let first_names =
        lists.flat_map(|list| list.split(',')).filter_map(|item| item.trim().split(|c| !in_name(c)).next());
    first_names.filter(|name| !name.is_empty() && !PYTHON.lists("", name))
}

enum Subject {
    /// The classes that the value may be of.
    Types(Vec<String>),
    /// A pandas object, of which the name would be a column.
    Frame(String),
    Callee(String),
}

struct Objection {
    source: usize,
    range: Range<usize>,
    subject: Subject,
    /// The member or the keyword.
    name: String,
}

struct Run<'a> {
    ty: &'a Program,
    folder: Temporary,
    options: Vec<OsString>,
    /// By the path that `ty` prints.
    sources: BTreeMap<PathBuf, (usize, Source<'a>)>,
}

impl<'a> Run<'a> {
    fn prepare(
        ty: &'a Program,
        root: Option<&Path>,
        site: Option<&Path>,
        imported: &BTreeSet<&str>,
        sources: impl Iterator<Item = (usize, Source<'a>)>,
    ) -> Result<Self> {
        let folder = Temporary::folder("assayist-types-")?;
        let named = sources.map(|(index, source)| (source.inner_path(root.unwrap_or(Path::new("/"))), (index, source)));
        let sources: BTreeMap<_, _> = named.collect();
        let files: Vec<_> = sources.iter().map(|(path, (_, source))| (path.clone(), for_ty(source.text))).collect();
        mirror::make(root, &folder.path().join("code"), &files)?;
        std::fs::write(folder.path().join("ty.toml"), SETTINGS)?;

        let version = site.and_then(Path::parent).and_then(Path::file_name).and_then(|name| name.to_str());
        let version = version.filter(|name| name.starts_with("python3.")).unwrap_or("python3.14");
        let mut annotated = Vec::new();
        if let Some(site) = site {
            for package in imported.iter().filter(|package| !site.join(package).join("py.typed").exists()) {
                annotated.extend(package_files(site, package).into_iter().filter_map(|file| {
                    let path = file.strip_prefix(site).ok()?;
                    Some((path.to_owned(), hints::annotated(path, &read(&file)?)?))
                }));
            }
        }
        mirror::make(site, &folder.path().join(format!("env/lib/{version}/site-packages")), &annotated)?;
        let options = "check --config-file ty.toml --project code --python env --color never --output-format";
        let sources = sources.into_iter().map(|(path, source)| (Path::new("code").join(path), source)).collect();
        Ok(Self { ty, folder, options: options.split(' ').map(OsString::from).collect(), sources })
    }

    fn output(&self, format: &str, files: &[&PathBuf]) -> Result<(String, String)> {
        let files = files.iter().map(OsString::from);
        self.ty.run(
            self.folder.path(),
            &self.options.iter().cloned().chain([format.into()]).chain(files).collect::<Vec<_>>(),
        )
    }

    fn objections(&self) -> Result<Vec<Objection>> {
        let mut found = Vec::new();
        for files in self.sources.keys().collect::<Vec<_>>().chunks(FILES_A_RUN) {
            let (printed, complaint) = self.output("gitlab", files)?;
            let diagnostics: Vec<Value> = serde_json::from_str(&printed).map_err(|_| anyhow!(complaint))?;
            // The keywords of calls that no overload fits, by the call's place.
            let (mut unfit, mut unfit_files) = (HashMap::<String, Vec<Objection>>::new(), BTreeSet::new());
            for diagnostic in &diagnostics {
                let (place, message) =
                    (&diagnostic["location"], diagnostic["description"].as_str().unwrap_or_default());
                let path = Path::new(place["path"].as_str().unwrap_or_default());
                let Some((path, &(source, Source { text, .. }))) = self.sources.get_key_value(path) else { continue };
                let position = |end: &str| {
                    ["line", "column"].map(|key| place["positions"][end][key].as_u64().unwrap_or_default() as usize)
                };
                let span = || {
                    let [start, end] =
                        ["begin", "end"].map(position).map(|[line, column]| offset(text, line, column, |_| 1));
                    Some(start?..end?).filter(|span| !span.is_empty())
                };
                let objection = |subject, range: Range<usize>| Objection {
                    source,
                    name: text[range.clone()].to_owned(),
                    range,
                    subject,
                };
                let message = message.split_once(": ").map_or(message, |(_, message)| message);
                let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
                match quoted[..] {
                    [owner, member] if message.contains("` has no attribute `") && !message.starts_with("Module") => {
                        let at = span().filter(|span| text[span.clone()].ends_with(member));
                        let both = classes(owner).zip(at);
                        found.extend(both.map(|(of, at)| objection(Subject::Types(of), at.end - member.len()..at.end)));
                    }
                    [keyword, callee] if message.contains("does not match any known parameter") => {
                        let at = span().filter(|span| text[span.clone()].starts_with(keyword));
                        found.extend(
                            at.map(|at| objection(Subject::Callee(callee.into()), at.start..at.start + keyword.len())),
                        );
                    }
                    [column] if message.ends_with("is not callable") && column.starts_with(COLUMN_OF) => {
                        let method = span().and_then(|span| call_at(text, span)?.method);
                        found.extend(method.map(|at| objection(Subject::Frame(column[COLUMN_OF.len()..].into()), at)));
                    }
                    [callee] if message.starts_with("No overload of") => {
                        let [line, column] = position("begin");
                        let call =
                            span().filter(|span| text[span.clone()].contains('=')).and_then(|span| call_at(text, span));
                        for keyword in call.into_iter().flat_map(|call| call.keywords) {
                            let place = format!("{}:{line}:{column}", path.display());
                            unfit.entry(place).or_default().push(objection(Subject::Callee(callee.into()), keyword));
                            unfit_files.insert(path);
                        }
                    }
                    _ => {}
                }
            }
            if !unfit.is_empty() {
                found.extend(in_no_overload(&self.output("full", &Vec::from_iter(unfit_files))?.0, unfit));
            }
        }
        Ok(found)
    }
}

/// The keywords that none of the overloads takes. Only the long form of a diagnostic lists those.
fn in_no_overload(printed: &str, mut keywords: HashMap<String, Vec<Objection>>) -> Vec<Objection> {
    let mut found = Vec::new();
    for block in printed.split("[no-matching-overload]").skip(1).filter_map(|rest| rest.split("\n\n").next()) {
        let place = block.lines().find_map(|line| line.trim_start().strip_prefix("--> ")).unwrap_or_default();
        let overloads: Vec<&str> = block.lines().filter_map(|line| line.strip_prefix("info:   ")).collect();
        let is_listed = !overloads.is_empty() && !block.contains("omitted");
        let takes = |keyword: &str, overload: &&str| {
            overload.contains("**") || overload.split(|c| !in_name(c)).any(|word| word == keyword)
        };
        let own = keywords.remove(place).filter(|_| is_listed).into_iter().flatten();
        found.extend(own.filter(|keyword| !overloads.iter().any(|overload| takes(&keyword.name, overload))));
    }
    found
}

struct Call {
    method: Option<Range<usize>>,
    keywords: Vec<Range<usize>>,
}

fn call_at(text: &str, span: Range<usize>) -> Option<Call> {
    // In brackets, it may span lines.
    let tree = assayist_syntax::parse(Language::Python, &format!("({})", &text[span.clone()]))?;
    let call = tree.root_node().named_descendant_for_byte_range(1, span.len() + 1)?;
    let placed =
        |name: assayist_syntax::tree_sitter::Node| span.start + name.start_byte() - 1..span.start + name.end_byte() - 1;
    let arguments = children(call.child_by_field_name("arguments")?).into_iter();
    let keywords = arguments.filter(|argument| argument.kind() == "keyword_argument");
    Some(Call {
        method: call.child_by_field_name("function")?.child_by_field_name("attribute").map(placed),
        keywords: keywords.filter_map(|keyword| keyword.child_by_field_name("name")).map(placed).collect(),
    })
}

/// The classes in a printed type. `None` if it holds anything vaguer, such as a type variable or an abstract type.
fn classes(printed: &str) -> Option<Vec<String>> {
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"Literal\["[^"]*"\]|LiteralString"#).expect("the pattern is valid"));
    let printed = LITERAL.replace_all(printed, "str").replace(" & ~AlwaysFalsy", "");
    let printed = printed.strip_prefix("<class '").and_then(|class| class.strip_suffix("'>")).unwrap_or(&printed);
    let class = |part: &String| {
        let name = part.trim_end_matches('[').rsplit('.').next()?;
        let is_abstract = PYTHON.lists("collections.abc", name) && (part.ends_with('[') || name != "Generator");
        (is_name(name) && !is_abstract && !matches!(name, "Literal" | "type")).then(|| name.to_owned())
    };
    let classes: Option<Vec<String>> = alternatives(printed).iter().filter(|part| *part != "None").map(class).collect();
    classes.filter(|classes| !classes.is_empty())
}
