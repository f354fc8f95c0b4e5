//! The names in Python modules and their classes. They are scanned line by line, which is far quicker than parsing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use assayist_core::Language;
use assayist_syntax::mask_literals;

use super::Files;
use crate::memo::Memo;
use crate::namespace::{Found, Namespace};
use crate::project::has_python_file;

/// Imports and base classes are followed this far, since they may form a circle.
const MAX_STEPS: u32 = 12;
/// A module that uses one of these can make names that its text does not show.
const DYNAMIC: [&str; 8] =
    ["globals()", "locals()", "vars()", "sys.modules", " setattr(", "\nsetattr(", "exec(", "__path__"];
/// Bases and decorators that add no public members.
const INERT: [&str; 8] = ["object", "Generic", "Protocol", "dataclass", "final", "total_ordering", "set_module", "ABC"];

pub(super) struct Package {
    files: Files,
    modules: Memo<String, Arc<Module>>,
    listings: Memo<String, Arc<BTreeSet<String>>>,
}

#[derive(Default)]
struct Module {
    /// With the full name of what is imported under each, which is empty where that is not always the same.
    names: BTreeMap<String, Option<String>>,
    stars: Vec<String>,
    /// The source's star imports, where a stub says what they bring. They can show a name, but cast no doubt.
    stubbed_stars: Vec<String>,
    classes: BTreeMap<String, Class>,
    is_open: bool,
}

#[derive(Default)]
struct Class {
    names: BTreeSet<String>,
    bases: Vec<String>,
    is_open: bool,
}

/// A scope is `module` or `module:Class`.
impl Namespace for Package {
    fn find(&self, scope: &str, name: &str) -> Found {
        match self.lookup(scope, name, MAX_STEPS) {
            Found::Missing if name.starts_with('_') => Found::Unsure,
            found => found,
        }
    }

    fn names(&self, scope: &str) -> Vec<String> {
        let (module, class) = scope.split_once(':').unwrap_or((scope, ""));
        let module = self.module(module);
        module
            .classes
            .get(class)
            .map_or_else(|| module.names.keys().cloned().collect(), |class| class.names.iter().cloned().collect())
    }
}

impl Package {
    pub fn new(files: Files) -> Self {
        Self { files, modules: Memo::default(), listings: Memo::default() }
    }

    fn module(&self, name: &str) -> Arc<Module> {
        self.modules.get(name.to_owned(), || {
            let path = name.replace('.', "/");
            let mut module = Module { is_open: !name.is_empty(), ..Module::default() };
            // A package's stub lists what its source makes dynamically. An inner module's often does not.
            for file in [".py", "/__init__.py", ".pyi", "/__init__.pyi"] {
                if let Some(text) = self.files.text(&format!("{path}{file}")) {
                    let package =
                        if file.starts_with('/') { name } else { name.rsplit_once('.').map_or("", |(outer, _)| outer) };
                    let stays_open = module.is_open && file == ".pyi" && !module.names.is_empty();
                    if file == "/__init__.pyi" {
                        module.stubbed_stars = std::mem::take(&mut module.stars);
                    }
                    module.scan(package, &mask_literals(Language::Python, &text));
                    module.is_open |= stays_open;
                }
            }
            Arc::new(module)
        })
    }

    fn lookup(&self, scope: &str, name: &str, steps: u32) -> Found {
        let Some(steps) = steps.checked_sub(1) else { return Found::Unsure };
        if let Some((module, class)) = scope.split_once(':') {
            return self.in_class(module, class, name, steps);
        }
        let module = self.module(scope);
        let full = if scope.is_empty() { name.to_owned() } else { format!("{scope}.{name}") };
        let folder = if scope.is_empty() { String::new() } else { scope.replace('.', "/") + "/" };
        let listing = self.listings.get(folder.clone(), || Arc::new(self.files.list(&folder)));
        let is_submodule = listing.contains(name) || has_python_file(&listing, name);
        match module.names.get(name) {
            Some(None) if module.classes.contains_key(name) && !is_submodule => Found::Scope(format!("{scope}:{name}")),
            Some(Some(origin)) if origin.is_empty() || *origin == full && !is_submodule => Found::Leaf,
            Some(Some(origin)) if !is_submodule => self.follow("", origin, steps).map_or(Found::Leaf, Found::Scope),
            // Where a function hides the submodule of its name, either may be meant.
            Some(origin) if origin.as_ref() != Some(&full) => Found::Leaf,
            _ if is_submodule => Found::Scope(full),
            _ => {
                let starred = module.stars.iter().map(|origin| match self.follow("", origin, steps) {
                    Some(origin) => self.lookup(&origin, name, steps.saturating_sub(2)),
                    None => Found::Unsure,
                });
                let stubbed = module.stubbed_stars.iter().filter_map(|origin| self.follow("", origin, steps));
                let stubbed = stubbed.map(|origin| self.lookup(&origin, name, steps.saturating_sub(2)));
                let starred = starred.chain(stubbed.filter(|found| *found != Found::Unsure));
                Found::first_of(starred.chain(module.is_open.then_some(Found::Unsure)))
            }
        }
    }

    /// The scope that a dotted name stands for.
    fn follow(&self, scope: &str, path: &str, steps: u32) -> Option<String> {
        path.split('.').try_fold(scope.to_owned(), |scope, part| match self.lookup(&scope, part, steps) {
            Found::Scope(inner) => Some(inner),
            _ => None,
        })
    }

    fn in_class(&self, module_name: &str, class: &str, name: &str, steps: u32) -> Found {
        let module = self.module(module_name);
        let Some(class) = module.classes.get(class) else { return Found::Unsure };
        if class.names.contains(name) {
            return Found::Leaf;
        }
        let inherited = class.bases.iter().map(|base| match self.follow(module_name, base, steps) {
            Some(base) => self.lookup(&base, name, steps),
            None => Found::Unsure,
        });
        let is_open = class.is_open
            || ["__getattr__", "__getattribute__", "__new__"].iter().any(|hook| class.names.contains(*hook));
        Found::first_of(inherited.chain(is_open.then_some(Found::Unsure)))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Each statement, which brackets and backslashes may spread over lines.
fn statements(code: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut previous) = (0_usize, ' ');
    code.split(move |c| {
        depth = if "([{".contains(c) { depth + 1 } else { depth.saturating_sub(usize::from(")]}".contains(c))) };
        let is_continued = std::mem::replace(&mut previous, c) == '\\';
        c == '\n' && depth == 0 && !is_continued
    })
    .filter(|statement| !statement.trim().is_empty())
}

/// The names that a statement may bind, erring towards too many.
fn bound_by(statement: &str) -> Vec<&str> {
    let mut all = words(statement);
    match all.next() {
        Some("def" | "class") => all.take(1).collect(),
        Some("async") => all.skip(1).take(1).collect(),
        Some("for" | "with" | "if" | "else" | "try" | "except") => all.collect(),
        _ => {
            let outside_calls = statement.split('(').next().filter(|start| start.contains('=')).unwrap_or(statement);
            outside_calls
                .rsplit_once('=')
                .or(statement.split_once(':'))
                .map_or(Vec::new(), |(targets, _)| words(targets).collect())
        }
    }
}

impl Module {
    /// `code` has its comments and strings blanked. `package` is what a single dot means in an import.
    fn scan(&mut self, package: &str, code: &str) {
        let code = code.replace('\r', "");
        self.is_open = DYNAMIC.iter().any(|sign| code.contains(sign));
        let changes_classes = code.contains("setattr(cls");
        // The indentation of each open definition, and its name if it is a class of the module.
        let mut open: Vec<(usize, Option<&str>)> = Vec::new();
        let mut is_decorated = false;
        for line in statements(&code) {
            let statement = line.trim_start();
            let indent = line.len() - statement.len();
            open.truncate(open.partition_point(|(outer, _)| *outer < indent));
            let keyword = words(statement).next().unwrap_or_default();
            let mut class = None;
            match open[..] {
                [] if keyword == "class" => class = self.class(statement, is_decorated || changes_classes),
                [] => self.statement(package, keyword, statement),
                [(_, Some(owner)), ref inner @ ..] => {
                    let attributes = statement.split("self.").skip(1).chain(statement.split("cls.").skip(1));
                    let own = if inner.is_empty() {
                        bound_by(statement)
                    } else {
                        attributes.filter_map(|rest| words(rest).next()).collect()
                    };
                    let class = self.classes.entry(owner.to_owned()).or_default();
                    class.is_open |=
                        inner.is_empty() && matches!(keyword, "from" | "import") || statement.contains("setattr(self");
                    class.names.extend(own.into_iter().map(str::to_owned));
                }
                _ if keyword == "global" => self.names.extend(words(statement).map(|name| (name.to_owned(), None))),
                _ => {}
            }
            is_decorated =
                statement.starts_with('@') && (is_decorated || !words(statement).any(|word| INERT.contains(&word)));
            if matches!(keyword, "class" | "def" | "async") {
                open.push((indent, class));
            }
        }
        self.is_open |= self.names.remove("__getattr__").is_some();
    }

    fn class<'c>(&mut self, statement: &'c str, is_open: bool) -> Option<&'c str> {
        let name = words(statement).nth(1)?;
        self.define(name, None);
        let class = self.classes.entry(name.to_owned()).or_default();
        class.is_open |= is_open;
        let bases =
            statement.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')')).map_or("", |(bases, _)| bases);
        let mut depth = 0;
        let outside_brackets = bases.chars().filter(|&c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0 && c != ']' && !c.is_whitespace()
        });
        let bases: String = outside_brackets.collect();
        let is_inert =
            |base: &&str| base.is_empty() || base.rsplit('.').next().is_some_and(|last| INERT.contains(&last));
        class.bases.extend(bases.split(',').filter(|base| !is_inert(base)).map(str::to_owned));
        Some(name)
    }

    /// A name that is bound in two ways has no members that we can judge.
    fn define(&mut self, name: &str, origin: Option<String>) {
        let known = self.names.entry(name.to_owned()).or_insert_with(|| origin.clone());
        if *known != origin {
            *known = Some(String::new());
        }
    }

    fn statement(&mut self, package: &str, keyword: &str, statement: &str) {
        let flat = statement.replace(['(', ')', '\\', '\n'], " ");
        let (from, imported) = match keyword {
            "import" => ("", &flat["import".len()..]),
            "from" => flat["from".len()..].split_once(" import").unwrap_or_default(),
            _ => {
                for name in bound_by(statement) {
                    self.names.entry(name.to_owned()).or_default();
                    // As in `Class.method = function`.
                    let is_changed = statement.starts_with(name) && !statement.starts_with("def ");
                    self.classes.get_mut(name).into_iter().for_each(|class| class.is_open |= is_changed);
                }
                return;
            }
        };
        let relative = from.trim().trim_start_matches('.');
        let dots = from.trim().len() - relative.len();
        let outer = if dots == 0 { "" } else { package.rsplitn(dots, '.').nth(dots - 1).unwrap_or_default() };
        let full = |name: &str| {
            [outer, relative, name].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
        };
        for item in imported.split([',', ';']) {
            match item.split_whitespace().collect::<Vec<_>>()[..] {
                ["*"] => self.stars.push(full("")),
                [name, "as", alias] => self.define(alias, Some(full(name))),
                [name] => {
                    let first = name.split('.').next().unwrap_or(name);
                    self.define(first, Some(full(first)));
                }
                _ => {}
            }
        }
    }
}
