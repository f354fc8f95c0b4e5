//! Go: import paths and the exported names after them. A name's first part is the whole import path.

use assayist_syntax::tree_sitter::{Node, Tree};

use super::Dialect;
use crate::find::scan::{Binding, NodePath, Scan, is_capitalised, is_name};
use crate::namespace::Namespace;
use crate::project::Declared;
use crate::resolve::{Context, Name};
use crate::tables;
use crate::{Guard, Kind, Reference, names};

/// Roots of import paths without a host that the API files leave out.
const UNLISTED: [&str; 5] = ["internal", "cmd", "vendor", "appengine", "appengine_internal"];

pub(super) static GO: Dialect = Dialect {
    tools: &["go"],
    split: Some(split),
    is_shadowed,
    imports_own: |import, own| names::is_within(import, own, "/.") && !tables::GO.lists("", own),
    ..Dialect::new(&tables::GO, references, is_standard)
};

fn is_standard(_reference: &Reference, name: &Name) -> bool {
    let (table, root) = (&tables::GO, name.parts[0]);
    let first = root.split('/').next().unwrap_or(root);
    let is_beside_standard = || table.names("").iter().any(|package| names::is_within(package, first, "/"));
    let is_hostless = !first.contains('.') && !UNLISTED.contains(&first) && !root.contains("/internal");
    table.lists("", root) || (is_hostless && (first == root || is_beside_standard()))
}

fn split(reference: &Reference) -> Vec<&str> {
    let name = reference.name.as_str();
    if reference.kind == Kind::Module {
        return vec![name];
    }
    // An import path may hold dots too, but exported names start with a capital.
    let last = name.rfind('/').unwrap_or(0);
    let mut dots = name.match_indices('.').map(|(at, _)| at).filter(|&at| at > last);
    let exported = dots.clone().find(|&at| is_capitalised(&name[at + 1..]));
    let (path, rest) = name.split_at(exported.or_else(|| dots.next_back()).unwrap_or(name.len()));
    super::with_members(path, rest)
}

fn is_shadowed(context: &Context, _declared: &Declared, name: &Name) -> bool {
    let root = name.parts[0];
    !tables::GO.lists("", root) && context.has_source(root.rsplit('/').next().unwrap_or(root), &["go"])
}

fn references<'t>(mut scan: Scan<'t>, tree: &'t Tree) -> Vec<Reference> {
    let opens_scope =
        |kind: &str| matches!(kind, "function_declaration" | "method_declaration" | "func_literal" | "block");
    scan.walk(tree, opens_scope, |scan, place| {
        let node = place.node();
        match place.kind() {
            "identifier" => identifier(scan, place),
            "import_spec" => import(scan, node),
            "qualified_type" => {
                let path = vec![scan.field_text(node, "package"), scan.field_text(node, "name")];
                scan.mention(path, node.byte_range(), false);
            }
            "comment" => {
                let constraint = scan.text(node).strip_prefix("//go:build ").unwrap_or_default();
                if ["go1.", "goexperiment", "ignore"].iter().any(|tag| constraint.contains(tag)) {
                    scan.guard(Guard::Condition, node.start_byte()..usize::MAX);
                }
            }
            "interpreted_string_literal" | "raw_string_literal" => return false,
            _ => {}
        }
        true
    });
    scan.finish(&|_| None)
}

fn import<'t>(scan: &mut Scan<'t>, node: Node<'t>) {
    let Some(literal) = node.child_by_field_name("path") else { return };
    let path = scan.text(literal).trim_matches(['"', '`']);
    if path == "C" || path.is_empty() || path.starts_with(['.', '/']) {
        return;
    }
    scan.report(Kind::Module, path, literal.byte_range());
    let is_major_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let folder = path.rsplit('/').find(|part| !is_major_version(part)).and_then(|part| part.split('.').next());
    let alias = node.child_by_field_name("name").map(|name| scan.text(name));
    if let Some(name) = alias.or(folder) {
        scan.bind(name, Binding::Item(path.to_owned()), node);
    }
}

fn identifier<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) {
    let (node, parent) = (place.node(), place.parent());
    match parent.kind() {
        "selector_expression" => {
            let member = scan.field_text(parent.node(), "field");
            if is_capitalised(member) {
                let called = parent.is_field_of("call_expression", "function");
                scan.mention(vec![scan.text(node), member], parent.node().byte_range(), called);
            }
        }
        "var_spec" | "parameter_declaration" => {
            // The parameters of a function type are not in scope anywhere.
            let owner = parent.parent().parent().kind();
            let is_in_scope =
                parent.kind() == "var_spec" || matches!(owner, "function_declaration" | "method_declaration");
            let written = scan.field_text(parent.node(), "type").trim_start_matches('*');
            let of = written.split_once('.').filter(|_| is_in_scope && written.split('.').all(is_name));
            scan.declare(node, of.map_or(Binding::Other, |(package, name)| Binding::Instance(vec![package, name])));
        }
        "const_spec" | "variadic_parameter_declaration" => scan.declare(node, Binding::Other),
        "expression_list" => {
            let binds = match parent.parent().kind() {
                "short_var_declaration" | "range_clause" | "receive_statement" => parent.is_field("left"),
                "type_switch_statement" => parent.is_field("alias"),
                _ => false,
            };
            if binds {
                scan.declare(node, Binding::Other);
            }
        }
        _ => {}
    }
}
