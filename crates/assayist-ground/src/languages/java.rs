//! Java: imports, qualified names, and the methods of variables whose class is written down.

use assayist_syntax::tree_sitter::{Node, Tree};

use super::Dialect;
use crate::find::scan::{Access, Binding, NodePath, Scan, children, is_capitalised};
use crate::namespace::{Found, Walk};
use crate::project::Declared;
use crate::resolve::{Context, Name};
use crate::tables;
use crate::{Kind, Reference, names};

const FIELD: Access = Access { kind: "field_access", object: "object", member: "field" };

pub(super) static JAVA: Dialect = Dialect {
    tools: &["java", "javac"],
    kind: |name, depth| if depth <= 1 { Some(Kind::Module) } else { name.is_type(depth).then_some(Kind::Member) },
    is_shadowed,
    own_packages,
    imports_own: |import, own| names::is_within(import, own, ".") && own.contains('.'),
    ..Dialect::new(&tables::JAVA, references, is_standard)
};

fn is_standard(_reference: &Reference, name: &Name) -> bool {
    let walk = Walk::along(&tables::JAVA, &name.parts);
    walk.found != Found::Unsure || walk.scope.contains(char::is_uppercase)
}

fn is_shadowed(context: &Context, _declared: &Declared, name: &Name) -> bool {
    let class = name.parts.iter().find(|part| is_capitalised(part));
    class.is_some_and(|class| context.has_source(class, &["java", "kt"]))
}

fn own_packages(code: &str) -> Vec<String> {
    let packages = code.lines().filter_map(|line| line.trim().strip_prefix("package ")?.strip_suffix(';'));
    packages.map(str::to_owned).collect()
}

fn references<'t>(mut scan: Scan<'t>, tree: &'t Tree) -> Vec<Reference> {
    let mut on_demand = vec!["java.lang"];
    let opens_scope = |kind: &str| {
        matches!(kind, "class_body" | "method_declaration" | "constructor_declaration" | "block" | "lambda_expression")
            || matches!(
                kind,
                "for_statement" | "enhanced_for_statement" | "catch_clause" | "try_with_resources_statement"
            )
    };
    scan.walk(tree, opens_scope, |scan, place| {
        let node = place.node();
        match place.kind() {
            "identifier" => identifier(scan, place),
            "import_declaration" => {
                on_demand.extend(import(scan, node));
                return false;
            }
            "package_declaration" | "module_declaration" | "string_literal" => return false,
            "scoped_type_identifier" => {
                if let Some(path) = scan.dotted(node) {
                    scan.mention(path, node.byte_range(), false);
                }
                return false;
            }
            "class_declaration" | "interface_declaration" | "enum_declaration" | "record_declaration" => {
                // A nested class hides a library's wherever it is inherited.
                scan.destabilise(scan.field_text(node, "name"));
                scan.declare_field(node, "name");
            }
            "type_parameter" => {
                let name = children(node).into_iter().find(|child| child.kind() == "type_identifier");
                name.into_iter().for_each(|name| scan.declare(name, Binding::Other));
            }
            _ => {}
        }
        true
    });
    scan.finish(&|name| match name {
        "java" | "javax" => Some(name.to_owned()),
        _ if is_capitalised(name) => {
            on_demand.iter().map(|package| format!("{package}.{name}")).find(|class| tables::JAVA.has_scope(class))
        }
        _ => None,
    })
}

/// Gives the package of an import that ends in a star.
fn import<'t>(scan: &mut Scan<'t>, node: Node<'t>) -> Option<&'t str> {
    let parts = children(node);
    let name = *parts.iter().find(|part| part.kind() == "scoped_identifier")?;
    let path = scan.dotted(name)?;
    let is_static = node.child(1).is_some_and(|word| word.kind() == "static");
    let is_package = parts.iter().any(|part| part.kind() == "asterisk");
    scan.report(if is_static && !is_package { Kind::Member } else { Kind::Module }, path.join("."), name.byte_range());
    if !is_package {
        scan.bind(path[path.len() - 1], if is_static { Binding::Other } else { Binding::Item(path.join(".")) }, name);
    }
    is_package.then(|| scan.text(name))
}

fn identifier<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) {
    let parent = place.parent();
    let declaration = match parent.kind() {
        "field_access" | "method_invocation" if place.is_field("object") => {
            let (mut path, whole) = scan.chain(place, &FIELD);
            let mut range = whole.node().byte_range();
            let call = whole.is_field_of("method_invocation", "object").then(|| whole.parent().node());
            let method = call.and_then(|call| call.child_by_field_name("name"));
            if let Some(method) = method {
                path.push(scan.text(method));
                range.end = method.end_byte();
            }
            path.retain(|part| !matches!(*part, "this" | "super" | "class"));
            return scan.mention(path, range, method.is_some());
        }
        "variable_declarator" if place.is_field("name") => parent.parent(),
        "formal_parameter" | "enhanced_for_statement" | "resource" if place.is_field("name") => parent,
        "catch_formal_parameter"
        | "inferred_parameters"
        | "type_pattern"
        | "record_pattern_component"
        | "enum_constant" => place,
        "lambda_expression" if place.is_field("parameters") => place,
        "instanceof_expression" if place.is_field("name") => place,
        _ => return,
    };
    let written = declaration.node().child_by_field_name("type");
    let class = written.and_then(|of| if of.kind() == "generic_type" { of.named_child(0) } else { Some(of) });
    let is_array = parent.node().child_by_field_name("dimensions").is_some();
    let of = class.filter(|_| !is_array).and_then(|class| scan.dotted(class));
    scan.declare(place.node(), of.map_or(Binding::Other, Binding::Instance));
}
