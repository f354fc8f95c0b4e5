//! The functions of a file. Each is lowered only when a rule could report it, or when it is such a function's helper.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_syntax::placeholders::{HEDGES, SIGNS};
use regex::Regex;
use tree_sitter::Node;

use super::names::{self, Purpose};
use super::{TestCalls, calls};
use crate::comments::pattern;
use crate::form::{SCRIPT, Unit};
use crate::languages::{Dialect, dialect};
use crate::lower::{Role, Roles, last_identifier, lower, parameter_holder};

/// A longer function is not read, which bounds the time for any one.
const MOST_BYTES: usize = 12_000;
/// A nested function is lowered again with each function around it. This bounds that work on any file.
const LOWERINGS_PER_BYTE: usize = 4;
/// A function with more calls than this is read only for some sign in its text.
const MOST_CALLS: usize = 3;

pub(super) struct Definition<'a> {
    pub node: Node<'a>,
    pub name: &'a str,
    pub name_node: Node<'a>,
    /// The comments, attributes and decorators above it.
    pub preamble: Range<usize>,
    pub setting: Surroundings<'a>,
    /// A test runner calls it.
    pub is_test: bool,
    pub purpose: Option<Purpose>,
    unit: OnceCell<Option<Unit<'a>>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings<'a> {
    /// The name of the class around it.
    pub class: &'a str,
    /// Its class has a base or an interface, which may impose the method.
    pub has_base: bool,
    /// It is one of several definitions, of which the platform or a setting picks one.
    pub is_for_a_platform: bool,
    /// It stands in a file or a module of tests.
    pub is_among_tests: bool,
    pub is_nested: bool,
    /// It stands in a function that is named as a mock or the like.
    pub is_in_double: bool,
}

pub(super) struct File<'a> {
    pub path: &'a str,
    pub code: &'a str,
    pub dialect: &'static Dialect,
    pub tests: &'a TestCalls,
    pub definitions: Vec<Definition<'a>>,
    language: Language,
    /// `None` for a name that several functions have.
    by_name: HashMap<&'a str, Option<usize>>,
    bytes_left: Cell<usize>,
}

impl<'a> File<'a> {
    pub fn new(path: &'a str, language: Language, code: &'a str, root: Node<'a>, tests: &'a TestCalls) -> Self {
        let (definitions, by_name, bytes_left) = (Vec::new(), HashMap::new(), code.len() * LOWERINGS_PER_BYTE);
        let bytes_left = Cell::new(bytes_left);
        let mut file =
            Self { path, code, dialect: dialect(language), tests, definitions, language, by_name, bytes_left };
        file.find_definitions(root);
        for (index, definition) in file.definitions.iter().enumerate() {
            file.by_name.entry(definition.name).and_modify(|only| *only = None).or_insert(Some(index));
        }
        file
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        *self.by_name.get(name)?
    }

    /// `None` for a function that does not parse or is too large.
    pub fn unit(&self, index: usize) -> Option<&Unit<'a>> {
        let Definition { node, unit, .. } = &self.definitions[index];
        let lowered = || {
            let bytes = Some(node.byte_range().len()).filter(|bytes| *bytes <= MOST_BYTES && !node.has_error())?;
            self.bytes_left.set(self.bytes_left.get().checked_sub(bytes)?);
            let unit = lower(self.path, self.language, self.code.into(), *node);
            let is_whole = unit.functions.len() > SCRIPT + 1 && !unit.functions.iter().any(|one| one.is_broken);
            is_whole.then_some(unit)
        };
        unit.get_or_init(lowered).as_ref()
    }

    /// The functions whose text leaves room for a finding.
    pub fn worth_reading(&self) -> Vec<usize> {
        static IN_CODE: LazyLock<Regex> = LazyLock::new(|| {
            let measures = names::MEASURES.replace(' ', "|");
            let field = format!(r#"(?:{measures}|rate)\w*["'\]]* ?[:=,] ?["']?[0-9]"#);
            pattern(&format!(r"(?-u){SIGNS}|rand(?:om|int)?[(.:]|rng\.|_distribution|sleep|settimeout|delay\(|{field}"))
        });
        // Two numbers may be made-up data.
        static IN_SHORT: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r"(?-u){HEDGES}|[:=] [0-9][0-9.]*[,;]\s+[!-~]+ ?[:=] +[0-9a-z]")));
        static IN_HANDLER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(?-u): true|["'](?:pass|success|ok|healthy)|return (?:true|[0-9][0-9.]|[2-9]|self\.|this\.)"#)
        });
        static IN_TEST: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?-u)except(?: exception|:)|catch|(?:assert[!-~]*|expect\(|\(t,) ?(?:true|1\b)")
        });
        let lower_case = self.code.to_ascii_lowercase();
        let is_worth = |definition: &Definition| {
            let text = &lower_case[definition.preamble.start..definition.node.end_byte()];
            let body = definition.node.child_by_field_name("body").map_or("", |body| self.text(body));
            let has_few_calls = |most| calls::working_calls(self.dialect, body).nth(most).is_none();
            let handlers = || text.find("except").or_else(|| text.find("catch")).map(|start| &text[start..]);
            match definition {
                _ if text.len() > MOST_BYTES => false,
                Definition { is_test: true, .. } => IN_TEST.is_match(text) || (body.len() < 400 && has_few_calls(0)),
                _ if handlers().is_some_and(|handlers| IN_HANDLER.is_match(handlers)) => true,
                _ if definition.setting.is_among_tests => false,
                _ => {
                    IN_CODE.is_match(text)
                        || (IN_SHORT.is_match(text) && has_few_calls(1))
                        || definition.purpose.is_some_and(|purpose| {
                            has_few_calls(MOST_CALLS) || (purpose == Purpose::Check && text.contains("skip"))
                        })
                        || (self.tests.calls(definition.name) && may_single_out_input(body))
                }
            }
        };
        (0..self.definitions.len()).filter(|index| is_worth(&self.definitions[*index])).collect()
    }

    fn text(&self, node: Node) -> &'a str {
        self.code.get(node.byte_range()).unwrap_or_default()
    }

    fn find_definitions(&mut self, root: Node<'a>) {
        let (roles, code, nests) = (Roles::of(self.language), self.code, self.dialect.has_callbacks);
        let outermost = Surroundings {
            is_for_a_platform: self.dialect.platform_mark.is_some_and(|mark| code.contains(mark))
                || names::is_for_a_platform(self.path),
            is_among_tests: names::is_test_path(self.path),
            ..Surroundings::default()
        };
        let mut cursor = root.walk();
        let mut pending = vec![(root, outermost, None)];
        while let Some((parent, outer, mut preamble_start)) = pending.pop() {
            for node in parent.named_children(&mut cursor) {
                let role = roles.role(node);
                if role == Role::Comment || matches!(node.kind(), "attribute_item" | "decorator") {
                    preamble_start.get_or_insert(node.start_byte());
                    continue;
                }
                let start = preamble_start.take().unwrap_or(node.start_byte());
                let (preamble, text) = (&code[start..node.start_byte()], self.text(node));
                let mut setting = outer;
                if !preamble.is_empty() {
                    let is_for_tests = self.dialect.inline_tests.iter().any(|mark| preamble.contains(mark));
                    setting.is_among_tests |= is_for_tests;
                    setting.is_for_a_platform |= !is_for_tests && preamble.contains("#[cfg(");
                }
                let may_define = || text.contains("=>") || text.contains("function") || text.contains(") {");
                let inner = match role {
                    Role::Function => {
                        let definition = self.definition(node, parent, start, setting);
                        setting.is_in_double |= definition.as_ref().is_some_and(|own| names::is_double(own.name));
                        self.definitions.extend(definition);
                        let has_inner = nests || (self.dialect.has_docstrings && text.contains("  def "));
                        has_inner.then_some(Surroundings { is_nested: true, ..setting })
                    }
                    Role::Class(name) => self.class_setting(node, name, setting),
                    Role::Ignored | Role::Text => None,
                    Role::List if !nests => None,
                    _ if nests && !may_define() => None,
                    _ if !nests && node.end_position().row == node.start_position().row && !text.ends_with('}') => None,
                    _ => {
                        setting.is_for_a_platform |= !setting.is_nested && self.is_conditional(node, role);
                        Some(setting)
                    }
                };
                let wraps = matches!(
                    node.kind(),
                    "export_statement"
                        | "lexical_declaration"
                        | "template_declaration"
                        | "decorated_definition"
                        | "block"
                );
                let inherited = Some(start).filter(|start| wraps && *start < node.start_byte());
                pending.extend(inner.map(|inner| (node, inner, inherited)));
            }
        }
    }

    /// Whether the definitions in `node` are one alternative of several. An include guard is none.
    fn is_conditional(&self, node: Node, role: Role) -> bool {
        let is_guard = || self.text(node).starts_with("#ifndef") && node.child_by_field_name("alternative").is_none();
        matches!(role, Role::If | Role::Try) || (node.kind().starts_with("preproc_") && !is_guard())
    }

    fn class_setting(&self, class: Node, name: &str, outer: Surroundings<'a>) -> Option<Surroundings<'a>> {
        let body = class.child_by_field_name("body")?;
        let header = self.code.get(class.start_byte()..body.start_byte())?;
        let class = class.child_by_field_name(name).map_or("", |name| self.text(name));
        Some(Surroundings { class, has_base: (self.dialect.has_base)(header), ..outer })
    }

    /// `None` for a callback that has no name.
    fn definition(
        &self,
        node: Node<'a>,
        parent: Node<'a>,
        start: usize,
        setting: Surroundings<'a>,
    ) -> Option<Definition<'a>> {
        let own_name =
            node.child_by_field_name("name").or_else(|| parameter_holder(node)?.child_by_field_name("declarator"));
        let bound_name =
            || ["name", "key", "left", "property"].into_iter().find_map(|field| parent.child_by_field_name(field));
        // A web handler is named by its route, and a test by its title.
        let label = parent.named_child(0).filter(|first| parent.kind() == "arguments" && first.kind() == "string");
        let is_titled = label.is_some_and(|_| {
            let before = &self.code[..parent.start_byte()];
            let callee = &before[before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '.').len()..];
            setting.is_among_tests && matches!(callee, "it" | "test")
        });
        let label = label.filter(|label| is_titled || self.text(*label).get(1..2) == Some("/"));
        let name_node = own_name.or_else(bound_name).or(label)?;
        let name = self.text(name_node).trim_matches(['"', '\'', '`']);
        let name = if is_titled { name } else { last_identifier(name) };
        let header = &self.code[start..name_node.start_byte().max(start)];
        let is_marked = ["#[test]", "::test]", "@Test"].iter().any(|mark| header.contains(mark));
        let is_collected = self.dialect.test_prefix.is_some_and(|prefix| name.starts_with(prefix))
            && !setting.is_nested
            && (setting.class.is_empty() || setting.class.starts_with("Test") || setting.has_base);
        let is_test = is_titled || is_marked || (setting.is_among_tests && is_collected);
        let preamble = start..node.start_byte();
        let docstring = node.child_by_field_name("body").and_then(|body| self.text(body).strip_prefix(r#"""""#));
        let description = docstring.unwrap_or(&self.code[preamble.clone()]);
        let purpose = names::purpose(name).or_else(|| names::described_purpose(description));
        Some(Definition { node, name, name_node, preamble, setting, is_test, purpose, unit: OnceCell::new() })
    }
}

/// Whether code compares with, or keys a table by, something more particular than a digit or a character.
fn may_single_out_input(body: &str) -> bool {
    static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?-u)(?:==|case|[eE]quals?\(|put\(|strcmp\(\w+,) *(?:[\[({]|&\[|vec!|"[ -!#-~]{3}|'[ -&(-~]{3}|[0-9]{2}|[3-9] *(?:&&|and)|[A-Z]\w+\.(?:of|asList))"#,
            r#"|[0-9][)\]"']* *(?:: |=>)|Equal\(|equals\(\w+,"#
        ))
    });
    PARTICULAR.is_match(body)
}
