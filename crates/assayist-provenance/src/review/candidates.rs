//! Picks the few functions that a rule could report, so that the rest of a file is never lowered.

use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::Language;
use regex::Regex;
use tree_sitter::Node;

use super::wording::Purpose;
use super::{TestCalls, admissions, call_kinds, wording};
use crate::comments::pattern;
use crate::languages::dialect;
use crate::lower::{Role, Roles, last_identifier, parameter_holder};

/// A longer function is taken to do something.
const MOST_LINES: usize = 40;
const MOST_CALLS: usize = 4;
const SHORT_LINES: usize = 12;

/// A function, and what its surroundings say about it.
pub(super) struct Candidate<'a> {
    pub node: Node<'a>,
    pub name: &'a str,
    pub name_node: Node<'a>,
    /// The comments, attributes and decorators above it.
    pub preamble: Range<usize>,
    pub setting: Surroundings<'a>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings<'a> {
    /// Its class has a base or an interface, or it is an alternative for another platform.
    pub may_be_imposed: bool,
    pub is_method: bool,
    /// The name of the class around it.
    pub class: &'a str,
}

pub(super) struct Search<'a> {
    pub language: Language,
    pub code: &'a str,
    pub tests: &'a TestCalls,
}

impl<'a> Search<'a> {
    pub fn candidates(&self, root: Node<'a>) -> Vec<Candidate<'a>> {
        let roles = Roles::of(self.language);
        let hints = admissions::hints(self.code);
        let has_hint = |range: Range<usize>| {
            hints.get(hints.partition_point(|hint| *hint < range.start)).is_some_and(|hint| *hint < range.end)
        };
        let dialect = dialect(self.language);
        let nests = dialect.has_callbacks;
        let is_for_a_platform = dialect.platform_mark.is_some_and(|mark| self.code.contains(mark));
        let mut found = Vec::new();
        let mut cursor = root.walk();
        let mut pending =
            vec![(root, Surroundings { may_be_imposed: is_for_a_platform, ..Surroundings::default() }, None)];
        while let Some((parent, setting, inherited_start)) = pending.pop() {
            let mut preamble_start = inherited_start;
            for node in parent.named_children(&mut cursor) {
                let role = roles.role(node);
                if role == Role::Comment || matches!(node.kind(), "attribute_item" | "decorator") {
                    preamble_start.get_or_insert(node.start_byte());
                    continue;
                }
                let start = preamble_start.take().unwrap_or(node.start_byte());
                let preamble = start..node.start_byte();
                if dialect.inline_tests.iter().any(|mark| self.code[preamble.clone()].contains(mark)) {
                    continue;
                }
                let lines = node.end_position().row - node.start_position().row;
                let inner = match role {
                    Role::Function => {
                        let hinted = has_hint(start..node.end_byte());
                        found.extend(self.candidate(node, parent, preamble, setting, hinted));
                        (hinted || (nests && lines > 2 * SHORT_LINES))
                            .then_some(Surroundings { is_method: false, ..setting })
                    }
                    Role::Class(name) => self.class_setting(node, name, setting),
                    Role::Ignored | Role::Text => None,
                    Role::List if !nests => None,
                    _ if lines == 0
                        && !(nests && self.text(node).contains("=>"))
                        && node.kind() != "decorated_definition"
                        && !self.text(node).ends_with('}') =>
                    {
                        None
                    }
                    _ => Some(Surroundings {
                        may_be_imposed: setting.may_be_imposed || self.is_conditional(node, role, &self.code[preamble]),
                        ..setting
                    }),
                };
                let wraps = matches!(
                    node.kind(),
                    "export_statement"
                        | "lexical_declaration"
                        | "template_declaration"
                        | "decorated_definition"
                        | "block"
                );
                pending.extend(
                    inner.map(|inner| (node, inner, Some(start).filter(|start| wraps && *start < node.start_byte()))),
                );
            }
        }
        found
    }

    fn text(&self, node: Node) -> &'a str {
        self.code.get(node.byte_range()).unwrap_or_default()
    }

    /// Whether the definitions in `node` are one alternative of several. An include guard is none.
    fn is_conditional(&self, node: Node, role: Role, preamble: &str) -> bool {
        let is_guard = || self.text(node).starts_with("#ifndef") && node.child_by_field_name("alternative").is_none();
        matches!(role, Role::If | Role::Try)
            || preamble.contains("#[cfg")
            || (node.kind().starts_with("preproc_") && !is_guard())
    }

    /// `None` for a class that is not meant to be real.
    fn class_setting(&self, class: Node, name: &str, outer: Surroundings) -> Option<Surroundings<'a>> {
        let body = class.child_by_field_name("body")?;
        let header = self.code.get(class.start_byte()..body.start_byte())?;
        let class = class.child_by_field_name(name).map_or("", |name| self.text(name));
        if wording::is_named_as_pretence(class) {
            return None;
        }
        let has_base = (dialect(self.language).has_base)(header);
        Some(Surroundings { may_be_imposed: outer.may_be_imposed || has_base, is_method: true, class })
    }

    /// Whether its text leaves room for a finding. Most functions make too many calls, or claim and admit nothing.
    fn may_be_hollow(&self, name: &str, body: &str, preamble: &str, hinted: bool) -> bool {
        static FILLER: LazyLock<Regex> =
            LazyLock::new(|| pattern("[rR]and|_distribution|[sS]leep|[dD]elay|setTimeout|time\\.After|uccess"));
        static DATA: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)\b(?:[0-9][0-9.]|[2-9])|["']\w+["'],"#));
        let calls = |code| call_kinds::working_calls(self.language, code);
        let description = if dialect(self.language).has_docstrings { body } else { preamble };
        let promise = || wording::promise(name).or_else(|| wording::described_promise(description));
        let last_line =
            body.trim_end_matches(['}', ';', ' ', '\t', '\n', '\r']).lines().next_back().unwrap_or_default();
        match calls(body).take(MOST_CALLS + 1).count() {
            _ if FILLER.is_match(body) => true,
            count if count > MOST_CALLS => false,
            _ if hinted => true,
            0 if body.contains(dialect(self.language).line_comment) || body.contains("/* ") => true,
            0 => {
                promise().is_some_and(|promise| promise != Purpose::Value || body.contains("rue"))
                    || DATA.is_match(body)
            }
            _ => calls(last_line).next().is_none() && promise().is_some(),
        }
    }

    fn candidate(
        &self,
        node: Node<'a>,
        parent: Node<'a>,
        preamble: Range<usize>,
        setting: Surroundings<'a>,
        hinted: bool,
    ) -> Option<Candidate<'a>> {
        let body = node.child_by_field_name("body")?;
        let own_name =
            node.child_by_field_name("name").or_else(|| parameter_holder(node)?.child_by_field_name("declarator"));
        let bound_name =
            || ["name", "key", "left", "property"].into_iter().find_map(|field| parent.child_by_field_name(field));
        // A handler is named by its route.
        let route = || {
            parent
                .named_child(0)
                .filter(|first| parent.kind() == "arguments" && self.text(*first).get(1..2) == Some("/"))
        };
        let name_node = own_name.or_else(bound_name).or_else(route);
        let name = name_node.map_or("", |name| last_identifier(self.text(name).trim_end_matches(['"', '\'', '`'])));
        let text = self.text(body);
        let lines = body.end_position().row - body.start_position().row;
        let is_candidate = !wording::is_named_as_pretence(name)
            && (lines <= MOST_LINES && self.may_be_hollow(name, text, &self.code[preamble.clone()], hinted)
                || hinted && admissions::denies_being_real(&self.code[preamble.start..node.end_byte()])
                || self.tests.calls(name) && may_single_out_input(text));
        is_candidate.then(|| Candidate { node, name, name_node: name_node.unwrap_or(node), preamble, setting })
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
