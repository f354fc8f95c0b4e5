//! Rust: `use` trees and paths. Traits, globs and macros can supply names unseen, so a path is cut to the part that
//! can be judged.

use std::collections::HashSet;

use assayist_syntax::tree_sitter::{Node, Tree};

use super::Dialect;
use crate::find::scan::{Binding, NodePath, Scan, children, is_capitalised, is_name};
use crate::project::Declared;
use crate::resolve::{Context, Name};
use crate::tables;
use crate::{Guard, Kind, Reference};

const STANDARD_CRATES: [&str; 3] = ["std", "core", "alloc"];
/// Roots of paths that are no crates.
const RESERVED: [&str; 9] =
    ["self", "super", "crate", "Self", "rustfmt", "clippy", "diagnostic", "rustdoc", "rust_analyzer"];
/// Their arguments are ordinary expressions, which the grammar leaves as tokens.
const PLAIN_MACROS: [&str; 9] =
    ["assert", "assert_eq", "dbg", "eprintln", "format", "print", "println", "vec", "writeln"];

#[derive(Default)]
struct File<'t> {
    /// What the file declares, or imports from under another root. A path that starts so names no crate.
    own_names: HashSet<&'t str>,
    /// A glob import may bring in modules and types that we cannot see.
    has_foreign_glob: bool,
    /// A trait from outside the standard library may add methods to its types.
    may_have_traits: bool,
}

pub(super) static RUST: Dialect = Dialect {
    tools: &["cargo", "rustc"],
    separator: "::",
    kind,
    is_shadowed,
    imports_own: |import, own| import.split("::").next() == Some(&own.replace('-', "_")),
    ..Dialect::new(&tables::RUST, references, |_, name| {
        STANDARD_CRATES.contains(&name.parts[0]) || is_primitive(name.parts[0])
    })
};

fn kind(name: &Name, depth: usize) -> Option<Kind> {
    let is_member = name.is_type(depth) || (depth > 2 && depth == name.parts.len());
    if depth <= 1 { Some(Kind::Module) } else { is_member.then_some(Kind::Member) }
}

fn is_shadowed(context: &Context, declared: &Declared, name: &Name) -> bool {
    let root = name.parts[0];
    declared.dependency(root).is_some() || (root != "std" && context.has_source(root, &["rs"]))
}

fn references<'t>(mut scan: Scan<'t>, tree: &'t Tree) -> Vec<Reference> {
    let mut file = File::default();
    let opens_scope = |kind: &str| matches!(kind, "function_item" | "block" | "closure_expression" | "mod_item");
    scan.walk(tree, opens_scope, |scan, place| visit(scan, &mut file, place));
    let hidden = file.has_foreign_glob;
    let found = scan.finish(&|root| match root {
        _ if STANDARD_CRATES.contains(&root) || is_primitive(root) => Some(root.to_owned()),
        _ if hidden || RESERVED.contains(&root) => None,
        "Vec" | "String" | "Option" | "Result" => Some(format!("std::{}::{root}", root.to_lowercase())),
        _ => (!is_capitalised(root)).then(|| root.to_owned()),
    });
    found.into_iter().filter_map(|reference| file.judgeable_part(reference)).collect()
}

impl File<'_> {
    fn judgeable_part(&self, mut reference: Reference) -> Option<Reference> {
        let path: Vec<&str> = reference.name.split("::").collect();
        let is_standard = STANDARD_CRATES.contains(&path[0]);
        if RESERVED.contains(&path[0]) || is_capitalised(path[0]) {
            return None;
        }
        if !is_standard && self.own_names.contains(path[0]) {
            return None;
        }
        let end_of_type = path.iter().position(|part| is_capitalised(part) || is_primitive(part));
        let kept = end_of_type.filter(|_| self.may_have_traits).map_or(path.len(), |at| at + 1);
        if kept == 1 && is_primitive(path[0]) {
            return None;
        }
        if self.has_foreign_glob && !is_standard {
            reference.guard = Some(Guard::Condition);
        }
        reference.name = path[..kept].join("::");
        Some(reference)
    }
}

fn visit<'t>(scan: &mut Scan<'t>, file: &mut File<'t>, place: NodePath<'_, 't>) -> bool {
    let node = place.node();
    match place.kind() {
        "identifier" | "shorthand_field_identifier" => identifier(scan, place),
        "primitive_type" if place.parent().kind() == "token_tree" => path_in_macro(scan, node),
        "use_declaration" => {
            if let Some(tree) = node.child_by_field_name("argument") {
                use_tree(scan, file, tree);
            }
            return false;
        }
        "extern_crate_declaration" => {
            if let Some(name) = node.child_by_field_name("name") {
                scan.report(Kind::Module, scan.text(name), name.byte_range());
                scan.declare_field(node, "alias");
                file.own_names.insert(scan.field_text(node, "alias"));
            }
            return false;
        }
        "scoped_identifier" | "scoped_type_identifier" => {
            let Some(path) = scan.dotted(node) else { return true };
            scan.mention(path, node.byte_range(), false);
            return false;
        }
        "mod_item" | "struct_item" | "enum_item" | "union_item" | "type_item" | "trait_item" | "type_parameter" => {
            file.may_have_traits |= place.kind() == "trait_item";
            if let Some(name) = node.child_by_field_name("name") {
                scan.declare(name, Binding::Other);
                file.own_names.insert(scan.text(name));
            }
        }
        // Within an implementation, a trait's methods are in scope without an import.
        "impl_item" => file.may_have_traits |= scan.field_text(node, "trait").contains("crate::"),
        "attribute_item" | "inner_attribute_item" => attribute(scan, place),
        "macro_invocation" if !PLAIN_MACROS.contains(&scan.field_text(node, "macro")) => {
            // Macros such as `cfg_if!` hold imports and modules.
            let is_item = matches!(place.parent().kind(), "source_file" | "declaration_list");
            let declares = is_item && ["use ", "mod ", "include"].iter().any(|word| scan.text(node).contains(word));
            file.has_foreign_glob |= declares;
            file.may_have_traits |= declares;
        }
        "token_tree" => {
            let is_plain = PLAIN_MACROS.contains(&scan.field_text(place.parent().node(), "macro"));
            return is_plain || place.parent().kind() == "token_tree";
        }
        "macro_definition" | "string_literal" | "line_comment" | "block_comment" => return false,
        _ => {}
    }
    true
}

fn attribute(scan: &mut Scan, place: NodePath) {
    let text = scan.text(place.node()).trim_start_matches(['#', '!', '[']);
    let is_inner = place.kind() == "inner_attribute_item";
    if !(text.starts_with("cfg(") && !text.starts_with("cfg(test)") || is_inner && text.contains("feature(")) {
        return;
    }
    let following = std::iter::successors(Some(place.node()), Node::next_named_sibling);
    let mut items = following.filter(|next| next.kind() != "attribute_item" && !next.is_extra());
    let end = if is_inner { Some(place.parent().node()) } else { items.next() };
    scan.guard(Guard::Condition, place.node().start_byte()..end.map_or(usize::MAX, |item| item.end_byte()));
}

fn use_tree<'t>(scan: &mut Scan<'t>, file: &mut File<'t>, tree: Node<'t>) {
    let mut waiting = vec![(tree, Vec::new())];
    while let Some((node, mut path)) = waiting.pop() {
        let written = match node.kind() {
            "scoped_use_list" | "use_as_clause" => node.child_by_field_name("path"),
            "use_wildcard" => node.named_child(0),
            "use_list" | "line_comment" | "block_comment" => None,
            _ => Some(node),
        };
        let parts = written.map_or("", |written| scan.text(written)).split("::").map(str::trim);
        path.extend(parts.filter(|part| !part.is_empty()).map(|part| part.trim_start_matches("r#")));
        if node.kind().ends_with("list") {
            let items = children(node.child_by_field_name("list").unwrap_or(node));
            waiting.extend(items.into_iter().filter(|item| !item.is_extra()).map(|item| (item, path.clone())));
            continue;
        }
        if path.len() > 1 && path.last() == Some(&"self") {
            path.pop();
        }
        let Some(&last) = path.last().filter(|_| path.iter().all(|part| is_name(part))) else { continue };
        let is_foreign = !STANDARD_CRATES.contains(&path[0]);
        file.may_have_traits |= is_foreign || path.contains(&"os");
        scan.report(Kind::Module, path.join("::"), node.byte_range());
        if node.kind() == "use_wildcard" {
            file.has_foreign_glob |= !is_capitalised(last) && (is_foreign || path.len() == 1 || last != "prelude");
        } else {
            let name = node.child_by_field_name("alias").map_or(last, |alias| scan.text(alias));
            // `u32::from` is the primitive's even where the module `std::u32` is imported.
            if !is_primitive(name) {
                scan.bind(name, Binding::Item(path.join("::")), node);
            } else if is_foreign || path.len() == 2 {
                scan.bind(name, Binding::Other, node);
            }
            file.own_names.extend((name != path[0]).then_some(name));
        }
    }
}

fn identifier<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) {
    let (node, parent) = (place.node(), place.parent());
    match parent.kind() {
        "field_expression" if parent.is_field_of("call_expression", "function") => {
            let path = vec![scan.text(node), scan.field_text(parent.node(), "field")];
            scan.mention_method(path, parent.node().byte_range());
        }
        "token_tree" => path_in_macro(scan, node),
        "let_declaration" | "parameter" if place.is_field("pattern") => {
            let binding = type_of(scan, parent.node()).map_or(Binding::Other, Binding::Instance);
            scan.bind_value(node, binding, parent.node());
        }
        "for_expression" | "let_condition" if place.is_field("pattern") => scan.bind_value(node, Binding::Other, node),
        kind if kind.ends_with("pattern") || kind == "closure_parameters" => {
            scan.bind_value(node, Binding::Other, node)
        }
        _ => {}
    }
}

fn path_in_macro<'t>(scan: &mut Scan<'t>, first: Node) {
    let (before, rest) = scan.source.split_at(first.start_byte());
    let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').unwrap_or(rest.len());
    let written = rest[..length].trim_end_matches(':');
    if written.contains("::") && !before.trim_end().ends_with([':', '.', '$']) {
        scan.mention(written.split("::").collect(), before.len()..before.len() + written.len(), false);
    }
}

/// The type of a variable, where it is one of the three whose methods are all listed.
fn type_of<'t>(scan: &Scan<'t>, declaration: Node) -> Option<Vec<&'t str>> {
    let written = scan.field_text(declaration, "type").trim_start_matches('&').trim_start_matches("mut ");
    let value = declaration.child_by_field_name("value");
    let name = match value.map(|value| (value.kind(), scan.text(value))) {
        _ if !written.is_empty() => written.split('<').next()?,
        Some(("string_literal", text)) if text.starts_with('"') => "str",
        Some(("macro_invocation", text)) if text.starts_with("vec!") => "Vec",
        Some((_, text)) => text.strip_suffix("::new()")?,
        None => return None,
    };
    ["Vec", "String", "str"].contains(&name).then(|| vec![name])
}

fn is_primitive(name: &str) -> bool {
    let is_number = name
        .strip_prefix(['i', 'u', 'f'])
        .is_some_and(|bits| matches!(bits, "8" | "16" | "32" | "64" | "128" | "size"));
    is_number || matches!(name, "bool" | "char" | "str")
}
