//! JavaScript and TypeScript. A member's name starts with the specifier, and `within` says where that ends.

use std::path::Path;

use assayist_core::Language;
use assayist_syntax::tree_sitter::{Node, Tree};

use super::Dialect;
use crate::find::manifest::npm;
use crate::find::scan::{Access, Binding, NodePath, Scan, children, is_capitalised};
use crate::resolve::{Gap, Name, near_name};
use crate::tables;
use crate::{Guard, Kind, Project, Reference};

const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
const MEMBER: Access = Access { kind: "member_expression", object: "object", member: "property" };
const ENVIRONMENT_TESTS: [&str; 5] =
    ["process.version", "process.platform", "typeof Deno", "typeof Bun", "nodeVersion"];
/// Ends the specifier until the names are final, since a specifier may hold dots.
const END_OF_SPECIFIER: char = '\0';

pub(super) static JAVASCRIPT: Dialect = Dialect {
    tools: &["node"],
    split: Some(split),
    table_path,
    is_shadowed: |context, declared, name| {
        context.is_alias(name.parts[0]) || declared.dependency(name.parts[0]).is_some()
    },
    patched_by: &[Language::JavaScript, Language::TypeScript],
    relative_gap,
    ..Dialect::new(&tables::NODE, references, is_standard)
};

fn is_standard(reference: &Reference, name: &Name) -> bool {
    let root = name.parts[0];
    let is_global = reference.kind == Kind::Member && reference.within.is_none() && tables::NODE.lists("", root);
    is_global || root.starts_with("node:") || tables::node_module(root).is_some()
}

fn split(reference: &Reference) -> Vec<&str> {
    let (name, specifier) = (reference.name.as_str(), reference.within.as_deref().unwrap_or_default());
    match name.strip_prefix(specifier.trim_start_matches("node:")) {
        _ if reference.kind == Kind::Module => vec![name],
        Some(rest) if rest.starts_with('.') => super::with_members(specifier, rest),
        _ => name.split('.').collect(),
    }
}

fn table_path<'n>(_reference: &Reference, name: &Name<'n>) -> Vec<&'n str> {
    let mut path = name.parts.clone();
    path[0] = tables::node_module(path[0]).unwrap_or(path[0]);
    path
}

/// Any file of the same stem will do, as compilers and bundlers put their own extensions on it.
fn relative_gap(project: &Project, from: &Path, import: &str) -> Option<Gap> {
    let (way, name) = import.rsplit_once('/')?;
    let (stem, extensions) = name.split_once('.').unwrap_or((name, "js"));
    let is_script = SCRIPT_EXTENSIONS.contains(&extensions.rsplit('.').next()?);
    let folder = from.join(way).canonicalize().ok().filter(|folder| project.ancestors(folder).next().is_some())?;
    let has_stem = project.has_script(from, &folder, stem);
    (is_script && !stem.is_empty() && !has_stem).then(|| Gap {
        path: folder.join(format!("{stem}.js")),
        import: import.to_owned(),
        near: near_name(project, &folder, stem).map(|near| format!("{way}/{near}")),
    })
}

fn references<'t>(mut scan: Scan<'t>, tree: &'t Tree) -> Vec<Reference> {
    let opens_scope = |kind: &str| {
        matches!(kind, "function_declaration" | "function_expression" | "arrow_function" | "method_definition")
    };
    scan.walk(tree, opens_scope, |scan, place| {
        let node = place.node();
        match place.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => identifier(scan, place),
            "import_statement" => {
                import(scan, node);
                return false;
            }
            "export_statement" | "import_require_clause" => {
                if let Some(source) = node.child_by_field_name("source") {
                    report_module(scan, source);
                }
            }
            "call_expression" => {
                if let Some(source) = loaded_by(scan, node) {
                    report_module(scan, source);
                }
            }
            "variable_declarator" => return declarator(scan, place),
            "member_expression" => member_expression(scan, place),
            "function_declaration"
            | "generator_function_declaration"
            | "function_expression"
            | "class_declaration"
            | "abstract_class_declaration"
            | "enum_declaration"
            | "internal_module" => scan.declare_field(node, "name"),
            "try_statement" if node.child_by_field_name("handler").is_some() => {
                scan.guard(Guard::Fallback, node.byte_range());
            }
            "if_statement" | "ternary_expression" => {
                let condition = scan.field_text(node, "condition");
                if ENVIRONMENT_TESTS.iter().any(|test| condition.contains(test)) {
                    scan.guard(Guard::Condition, node.byte_range());
                }
            }
            "string" | "regex" => return false,
            _ => {}
        }
        true
    });
    let is_global = |name: &str| is_capitalised(name) && tables::NODE.has_scope(name);
    let mut found = scan.finish(&|name| is_global(name).then(|| name.to_owned()));
    for reference in &mut found {
        if let Some((specifier, members)) = reference.name.split_once(END_OF_SPECIFIER) {
            reference.within = Some(specifier.to_owned());
            reference.name = format!("{}{members}", specifier.trim_start_matches("node:"));
        }
    }
    found
}

/// The specifier in a string, unless it names a file, a URL, a bundler's loader or an alias that no package can have.
fn specifier<'t>(scan: &Scan<'t>, string: Node) -> Option<&'t str> {
    let text = scan.text(string).strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
    let plain = text.strip_prefix("node:").unwrap_or(text);
    let is_package = plain.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '@')
        && !plain.starts_with("@/")
        && plain.chars().all(|c| c.is_ascii_alphanumeric() || "@/._-".contains(c));
    (is_package && string.kind() == "string").then_some(text)
}

fn report_module(scan: &mut Scan, string: Node) {
    let text = scan.text(string).trim_matches(['"', '\'']);
    let is_relative = text.starts_with('.') && text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    // Deno and Bun install what is imported so.
    if let Some(package) = text.strip_prefix("npm:").and_then(npm::imported) {
        scan.report(Kind::Package, package.name, string.byte_range());
    } else if let Some(name) = specifier(scan, string).or(is_relative.then_some(text)) {
        scan.report(Kind::Module, name, string.byte_range());
    }
}

/// The argument of `require(..)` or `import(..)`.
fn loaded_by<'t>(scan: &Scan, call: Node<'t>) -> Option<Node<'t>> {
    let loads = matches!(scan.field_text(call, "function"), "require" | "import" | "require.resolve");
    loads.then(|| call.child_by_field_name("arguments")?.named_child(0))?
}

/// Binds `local` to a module or to one of its members.
fn bind_import<'t>(scan: &mut Scan<'t>, local: Node, module: Option<&str>, member: Option<Node>) {
    let Some(module) = module else { return scan.declare(local, Binding::Other) };
    let mut name = format!("{module}{END_OF_SPECIFIER}");
    if let Some(member) = member.filter(|member| scan.text(*member) != "default") {
        name = format!("{name}.{}", scan.text(member));
        scan.report(Kind::Member, &name, member.byte_range());
    }
    scan.declare(local, Binding::Item(name));
}

fn import<'t>(scan: &mut Scan<'t>, node: Node<'t>) {
    let holder = children(node).into_iter().find(|child| child.kind() == "import_require_clause").unwrap_or(node);
    let Some(source) = holder.child_by_field_name("source") else { return };
    report_module(scan, source);
    let module = specifier(scan, source);
    let clauses = children(node).into_iter().filter(|child| child.kind().starts_with("import_"));
    for item in clauses.flat_map(children) {
        match item.kind() {
            // A package's default export is any value, but a built-in's is the module.
            "identifier" => bind_import(scan, item, module.filter(|name| tables::node_module(name).is_some()), None),
            "namespace_import" => children(item).into_iter().for_each(|name| bind_import(scan, name, module, None)),
            "named_imports" => {
                for named in children(item) {
                    let Some(name) = named.child_by_field_name("name") else { continue };
                    let module = module.filter(|_| name.kind() == "identifier" && scan.text(name) != "default");
                    bind_import(scan, named.child_by_field_name("alias").unwrap_or(name), module, Some(name));
                }
            }
            _ => {}
        }
    }
}

fn declarator<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) -> bool {
    let Some(name) = place.node().child_by_field_name("name") else { return true };
    let value = place.node().child_by_field_name("value");
    let required = value.filter(|value| scan.field_text(*value, "function") == "require");
    let Some(source) = required.and_then(|call| loaded_by(scan, call)) else {
        if name.kind() == "identifier" {
            let is_constant = scan.text(place.parent().node()).starts_with("const");
            let of = value.filter(|_| is_constant).and_then(|value| type_of(scan, value));
            scan.declare(name, of.map_or(Binding::Other, |of| Binding::Instance(vec![of, "prototype"])));
        }
        return true;
    };
    report_module(scan, source);
    let module = specifier(scan, source);
    match name.kind() {
        "identifier" => bind_import(scan, name, module, None),
        "object_pattern" => {
            for item in children(name) {
                match (item.kind(), item.child_by_field_name("value")) {
                    ("shorthand_property_identifier_pattern", _) => bind_import(scan, item, module, Some(item)),
                    ("pair_pattern", Some(local)) => bind_import(scan, local, module, item.child_by_field_name("key")),
                    _ => scan.declare_field(item, "left"),
                }
            }
        }
        _ => {}
    }
    false
}

fn type_of<'t>(scan: &Scan<'t>, value: Node) -> Option<&'t str> {
    match value.kind() {
        "array" => Some("Array"),
        "string" | "template_string" => Some("String"),
        "new_expression" => {
            Some(scan.field_text(value, "constructor")).filter(|name| ["Array", "Date", "Map", "Set"].contains(name))
        }
        _ => None,
    }
}

fn is_called(place: NodePath) -> bool {
    place.is_field_of("call_expression", "function") || place.is_field_of("new_expression", "constructor")
}

fn member_expression<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) {
    let node = place.node();
    let is_optional = || scan.source.get(node.end_byte()..).is_some_and(|rest| rest.starts_with("?."));
    // Reading a missing member is harmless, and is how code tests for one.
    let is_read = !is_called(place) && place.parent().kind() != "member_expression";
    if is_read || is_optional() {
        scan.probe(scan.field_text(node, "property"));
    } else if scan.text(node).starts_with(['[', '"', '\''])
        && let Some(of) = node.child_by_field_name("object").and_then(|object| type_of(scan, object))
    {
        scan.mention(vec![of, "prototype", scan.field_text(node, "property")], node.byte_range(), true);
    }
}

fn identifier<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) {
    let binds = match place.parent().kind() {
        "member_expression" => {
            let (path, whole) = scan.chain(place, &MEMBER);
            if is_called(whole) {
                scan.mention(path, whole.node().byte_range(), true);
            }
            false
        }
        "assignment_expression" if place.is_field("left") => return scan.destabilise(scan.text(place.node())),
        "formal_parameters" | "object_pattern" | "array_pattern" | "rest_pattern" | "pair_pattern" => true,
        "assignment_pattern" | "object_assignment_pattern" | "for_in_statement" => place.is_field("left"),
        "required_parameter" | "optional_parameter" => place.is_field("pattern"),
        "arrow_function" | "catch_clause" => place.is_field("parameter"),
        _ => false,
    };
    if binds {
        scan.declare(place.node(), Binding::Other);
    }
}
