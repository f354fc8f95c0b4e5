//! The walk over a syntax tree that the languages share: what each name is bound to where, and the guarded regions.
//!
//! The order of statements is ignored. A name that one scope binds in two ways means nothing that we can judge.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use assayist_core::Language;
use assayist_syntax::tree_sitter::{Node, Tree};

use crate::{Guard, Kind, Reference};

/// Code that nests deeper is generated or hostile, and is not read.
const MAX_DEPTH: usize = 400;

/// A node and the nodes above it.
#[derive(Clone, Copy)]
pub(crate) struct NodePath<'p, 't>(&'p [(Node<'t>, &'t str)]);

impl<'t> NodePath<'_, 't> {
    pub fn node(self) -> Node<'t> {
        self.0[self.0.len() - 1].0
    }

    pub fn kind(self) -> &'t str {
        self.0[self.0.len() - 1].1
    }

    /// The root is its own parent.
    pub fn parent(self) -> Self {
        Self(&self.0[..(self.0.len() - 1).max(1)])
    }

    /// Whether the node is this field of its parent.
    pub fn is_field(self, field: &str) -> bool {
        self.parent().node().child_by_field_name(field) == Some(self.node())
    }

    pub fn is_field_of(self, kind: &str, field: &str) -> bool {
        self.parent().kind() == kind && self.is_field(field)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Binding<'t> {
    /// Something imported, by its full name.
    Item(String),
    /// A value of the type that is written so.
    Instance(Vec<&'t str>),
    Other,
}

/// A name in a scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'t> {
    name: &'t str,
    scope: usize,
    /// In Rust and C++ a variable does not hide the module or type of its name.
    is_variable: bool,
}

/// A chain such as `a.b.c`.
struct Use<'t> {
    path: Vec<&'t str>,
    range: Range<usize>,
    first: Key<'t>,
    called: bool,
}

pub(crate) struct Scan<'t> {
    pub language: Language,
    pub source: &'t str,
    found: Vec<Reference>,
    uses: Vec<Use<'t>>,
    /// With the offset of the first binding.
    bindings: HashMap<Key<'t>, (Binding<'t>, usize)>,
    /// The scope around each scope. The file is scope 0.
    outer: Vec<usize>,
    scope: usize,
    /// Names that may be bound again from anywhere.
    unstable: HashSet<&'t str>,
    /// Members that the file tests for or assigns.
    probed: HashSet<&'t str>,
    fallbacks: Regions,
    conditions: Regions,
}

impl<'t> Scan<'t> {
    pub fn new(language: Language, source: &'t str) -> Self {
        Self {
            language,
            source,
            found: Vec::new(),
            uses: Vec::new(),
            bindings: HashMap::new(),
            outer: vec![0],
            scope: 0,
            unstable: HashSet::new(),
            probed: HashSet::new(),
            fallbacks: Regions::default(),
            conditions: Regions::default(),
        }
    }

    /// Starts with references that were found in another way, so that they get their guards.
    pub fn with(self, found: Vec<Reference>) -> Self {
        Self { found, ..self }
    }

    /// Visits the named nodes in source order. `visit` says whether to go into a node.
    pub fn walk(
        &mut self,
        tree: &'t Tree,
        opens_scope: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&mut Self, NodePath<'_, 't>) -> bool,
    ) {
        let mut cursor = tree.walk();
        let mut path = Vec::new();
        let mut scopes = Vec::new();
        loop {
            let node = cursor.node();
            if node.is_named() {
                let kind = node.kind();
                path.push((node, kind));
                if visit(self, NodePath(&path)) && path.len() < MAX_DEPTH && cursor.goto_first_child() {
                    scopes.push(self.scope);
                    if opens_scope(kind) {
                        self.outer.push(self.scope);
                        self.scope = self.outer.len() - 1;
                    }
                    continue;
                }
                path.pop();
            }
            while !cursor.goto_next_sibling() {
                let Some(scope) = scopes.pop() else { return };
                cursor.goto_parent();
                path.pop();
                self.scope = scope;
            }
        }
    }

    pub fn text(&self, node: Node) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, node: Node, field: &str) -> &'t str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    pub fn report(&mut self, kind: Kind, name: impl Into<String>, range: Range<usize>) {
        self.found.push(Reference::named(kind, self.language, name).at(range));
    }

    pub fn bind(&mut self, name: &'t str, binding: Binding<'t>, at: Node) {
        self.bind_key(Key { name, scope: self.scope, is_variable: false }, binding, at);
    }

    /// Binds a variable that only [`Self::mention_method`] sees, from the end of its declaration on.
    pub fn bind_value(&mut self, name: Node, binding: Binding<'t>, declaration: Node) {
        self.bind_key(Key { name: self.text(name), scope: self.scope, is_variable: true }, binding, declaration);
    }

    fn bind_key(&mut self, key: Key<'t>, binding: Binding<'t>, at: Node) {
        let (known, _) = self.bindings.entry(key).or_insert_with(|| (binding.clone(), at.end_byte()));
        if *known != binding {
            *known = Binding::Other;
        }
    }

    /// Binds the name that `node` spells.
    pub fn declare(&mut self, node: Node, binding: Binding<'t>) {
        self.bind(self.text(node), binding, node);
    }

    pub fn declare_field(&mut self, node: Node, field: &str) {
        if let Some(name) = node.child_by_field_name(field) {
            self.declare(name, Binding::Other);
        }
    }

    pub fn destabilise(&mut self, name: &'t str) {
        self.unstable.insert(name);
    }

    pub fn probe(&mut self, member: &'t str) {
        self.probed.insert(member);
    }

    pub fn guard(&mut self, guard: Guard, range: Range<usize>) {
        match guard {
            Guard::Fallback => self.fallbacks.add(range),
            Guard::Condition => self.conditions.add(range),
        }
    }

    pub fn mention(&mut self, path: Vec<&'t str>, range: Range<usize>, called: bool) {
        let first = Key { name: path[0], scope: self.scope, is_variable: false };
        self.uses.push(Use { path, range, first, called });
    }

    pub fn mention_method(&mut self, path: Vec<&'t str>, range: Range<usize>) {
        let first = Key { name: path[0], scope: self.scope, is_variable: true };
        self.uses.push(Use { path, range, first, called: true });
    }

    /// From the first name of a chain of member accesses: all its names, and the whole chain.
    pub fn chain<'p>(&self, first: NodePath<'p, 't>, access: &Access) -> (Vec<&'t str>, NodePath<'p, 't>) {
        let (mut path, mut whole) = (vec![self.text(first.node())], first);
        while whole.is_field_of(access.kind, access.object) {
            whole = whole.parent();
            path.push(self.field_text(whole.node(), access.member));
        }
        (path, whole)
    }

    /// The names of `node` if it is a name or a chain of them.
    pub fn dotted(&self, node: Node) -> Option<Vec<&'t str>> {
        let path: Vec<&str> = self.text(node).split(self.separator()).collect();
        path.iter().all(|part| is_name(part)).then_some(path)
    }

    fn separator(&self) -> &'static str {
        crate::languages::of(self.language).separator
    }

    fn lookup(&self, mut key: Key<'t>) -> Option<&(Binding<'t>, usize)> {
        loop {
            let binding = self.bindings.get(&key);
            if binding.is_some() || key.scope == 0 {
                return binding;
            }
            key.scope = self.outer[key.scope];
        }
    }

    fn full_name(&self, path: &[&'t str], scope: usize, implicit: &Implicit) -> Option<String> {
        let root = match self.lookup(Key { name: path[0], scope, is_variable: false }) {
            Some((Binding::Item(name), _)) => name.clone(),
            Some(_) => return None,
            None => implicit(path[0])?,
        };
        Some(path[1..].iter().fold(root, |name, part| name + self.separator() + part))
    }

    fn name_of(&self, chain: &Use<'t>, implicit: &Implicit) -> Option<String> {
        if self.unstable.contains(chain.path[0]) || !chain.path.iter().all(|part| is_name(part)) {
            return None;
        }
        match (self.lookup(chain.first), &chain.path[..]) {
            (Some((Binding::Instance(of), since)), [_, method]) if chain.called && *since <= chain.range.start => {
                Some(self.full_name(of, chain.first.scope, implicit)? + self.separator() + method)
            }
            _ if chain.first.is_variable => None,
            _ => self.full_name(&chain.path, chain.first.scope, implicit),
        }
    }

    /// `implicit` gives the full name of one that the file does not bind, such as a prelude's.
    pub fn finish(mut self, implicit: &Implicit) -> Vec<Reference> {
        let mut found = std::mem::take(&mut self.found);
        let mut untyped = HashSet::new();
        let has_checker = crate::checker_needed(self.language).is_some();
        for chain in &self.uses {
            if let Some(name) = self.name_of(chain, implicit) {
                found.push(Reference::named(Kind::Member, self.language, name).at(chain.range.clone()));
            } else if let Some(member) = chain.path.get(1).filter(|member| has_checker && untyped.insert(**member)) {
                found.push(Reference::named(Kind::Member, self.language, format!(".{member}")).at(chain.range.clone()));
            }
        }
        let guard_of = |reference: &Reference| {
            let is_probed = reference.name.split(self.separator()).skip(1).any(|part| self.probed.contains(part));
            // TypeScript refuses even to read a member that is not declared.
            let is_probed = is_probed && !(reference.lack.is_some() && self.language == Language::TypeScript);
            if self.conditions.hold(reference.range.start) || (is_probed && reference.kind == Kind::Member) {
                return Some(Guard::Condition);
            }
            self.fallbacks.hold(reference.range.start).then_some(Guard::Fallback)
        };
        found.into_iter().map(|reference| (guard_of(&reference), reference)).map(|(by, one)| one.guarded(by)).collect()
    }
}

type Implicit<'a> = dyn Fn(&str) -> Option<String> + 'a;

/// The node kind and the fields of `object.member`.
pub(crate) struct Access {
    pub kind: &'static str,
    pub object: &'static str,
    pub member: &'static str,
}

/// Disjoint ranges, added in the order of their starts.
#[derive(Default)]
struct Regions(Vec<Range<usize>>);

impl Regions {
    fn add(&mut self, range: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => self.0.push(range),
        }
    }

    fn hold(&self, offset: usize) -> bool {
        self.0.get(self.0.partition_point(|range| range.end <= offset)).is_some_and(|range| range.start <= offset)
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}

pub(crate) fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}
