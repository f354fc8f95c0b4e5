//! Python: imports and attribute chains, and the type of a variable where a literal or a call shows it.

use std::path::Path;

use assayist_core::Language;
use assayist_syntax::tree_sitter::{Node, Tree};

use super::Dialect;
use crate::find::scan::{Access, Binding, NodePath, Scan, children, is_name};
use crate::project::Declared;
use crate::resolve::{Context, Gap, Name, python_gap};
use crate::tables;
use crate::{Guard, Kind, Project, Reference, names};

/// The built-in types whose members are judged.
const BUILTIN_TYPES: [&str; 8] = ["bytes", "dict", "float", "int", "list", "set", "str", "tuple"];
const ATTRIBUTE: Access = Access { kind: "attribute", object: "object", member: "attribute" };
/// In a condition, these show a test of the version, the platform or a feature.
const ENVIRONMENT_TESTS: [&str; 12] = [
    "version_info",
    "hexversion",
    "platform",
    "os.name",
    "implementation",
    "hasattr(",
    "PY2",
    "PY3",
    "PYPY",
    "JYTHON",
    "WINDOWS",
    "__version__",
];

pub(super) static PYTHON: Dialect = Dialect {
    tools: &["python", "pip"],
    table_path,
    is_shadowed,
    patched_by: &[Language::Python],
    relative_gap,
    imports_own: |import, own| names::is_within(import, own, ".") && !tables::PYTHON.lists("", own),
    ..Dialect::new(&tables::PYTHON, references, |reference, name| {
        tables::PYTHON.lists("", table_path(reference, name)[0])
    })
};

fn table_path<'n>(reference: &Reference, name: &Name<'n>) -> Vec<&'n str> {
    let is_builtin = reference.kind == Kind::Member && BUILTIN_TYPES.contains(&name.parts[0]);
    is_builtin.then_some("builtins").into_iter().chain(name.parts.iter().copied()).collect()
}

fn is_shadowed(context: &Context, _declared: &Declared, name: &Name) -> bool {
    let root = name.parts[0];
    let is_removed = tables::PYTHON.versions("", root).is_some_and(|(_, last)| !last.is_empty());
    is_removed || context.place.is_some_and(|(project, folder)| project.has_module_near(folder, root))
}

fn relative_gap(project: &Project, folder: &Path, import: &str) -> Option<Gap> {
    let dots = import.len() - import.trim_start_matches('.').len();
    python_gap(project, project.ancestors(folder).nth(dots - 1)?, import, dots)
}

fn references<'t>(mut scan: Scan<'t>, tree: &'t Tree) -> Vec<Reference> {
    let mut has_star = false;
    let opens_scope = |kind: &str| matches!(kind, "function_definition" | "lambda");
    scan.walk(tree, opens_scope, |scan, place| {
        let node = place.node();
        if place.kind().starts_with("import_") && shows_another_python(scan.text(node)) {
            scan.guard(Guard::Condition, node.start_byte()..place.parent().node().end_byte());
        }
        match place.kind() {
            "identifier" => identifier(scan, place),
            "import_statement" => {
                import(scan, node);
                return false;
            }
            "import_from_statement" => {
                has_star |= scan.text(node).ends_with('*');
                import_from(scan, node);
                return false;
            }
            "function_definition" | "class_definition" => scan.declare_field(node, "name"),
            "call" => call(scan, node),
            "try_statement" => try_statement(scan, node),
            "if_statement" | "elif_clause" if tests_environment(scan.field_text(node, "condition")) => {
                let whole = if place.kind() == "elif_clause" { place.parent().node() } else { node };
                scan.guard(Guard::Condition, node.start_byte()..whole.end_byte());
            }
            "conditional_expression" | "boolean_operator" | "decorated_definition" => {
                let test = if place.kind() == "decorated_definition" { node.named_child(0) } else { Some(node) };
                if test.is_some_and(|test| tests_environment(scan.text(test))) {
                    scan.guard(Guard::Condition, node.byte_range());
                }
            }
            "string" => return scan.text(node).starts_with(['f', 'F']),
            _ => {}
        }
        true
    });
    scan.finish(&|name| (BUILTIN_TYPES.contains(&name) && !has_star).then(|| name.to_owned()))
}

/// Jython and IronPython have names of their own in the standard modules.
fn shows_another_python(import: &str) -> bool {
    let module = import.split_whitespace().nth(1).unwrap_or_default();
    ["java", "javax", "com.sun", "org.python", "clr"].iter().any(|root| names::is_within(module, root, "."))
}

fn tests_environment(condition: &str) -> bool {
    ENVIRONMENT_TESTS.iter().any(|test| condition.contains(test))
}

fn identifier<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) {
    let (node, parent) = (place.node(), place.parent());
    let binds = match parent.kind() {
        "attribute" => return attribute(scan, place),
        "assignment" if place.is_field("left") => {
            let of = parent.node().child_by_field_name("right").and_then(|value| type_of(scan, value));
            return scan.declare(node, of.map_or(Binding::Other, Binding::Instance));
        }
        "global_statement" | "nonlocal_statement" => return scan.destabilise(scan.text(node)),
        "parameters" | "lambda_parameters" | "typed_parameter" | "list_splat_pattern" | "dictionary_splat_pattern" => {
            true
        }
        "pattern_list" | "tuple_pattern" | "list_pattern" | "as_pattern_target" | "splat_pattern" => true,
        // Outside imports, only patterns have dotted names.
        "dotted_name" => true,
        "tuple" | "list" => parent.parent().kind() == "as_pattern_target",
        "default_parameter" | "typed_default_parameter" | "named_expression" => place.is_field("name"),
        "for_statement" | "for_in_clause" | "augmented_assignment" => place.is_field("left"),
        _ => false,
    };
    if binds {
        scan.declare(node, Binding::Other);
    }
}

fn attribute<'t>(scan: &mut Scan<'t>, first: NodePath<'_, 't>) {
    if first.node().start_byte() != first.parent().node().start_byte() || scan.text(first.node()) == "self" {
        return;
    }
    let (path, whole) = scan.chain(first, &ATTRIBUTE);
    if whole.is_field_of("assignment", "left") || matches!(whole.parent().kind(), "pattern_list" | "delete_statement") {
        scan.probe(path[path.len() - 1]);
    }
    scan.mention(path, whole.node().byte_range(), whole.is_field_of("call", "function"));
}

/// The type of a literal, or what is called to make the value.
fn type_of<'t>(scan: &Scan<'t>, value: Node) -> Option<Vec<&'t str>> {
    let name = match value.kind() {
        "list" | "list_comprehension" => "list",
        "dictionary" | "dictionary_comprehension" => "dict",
        "set" | "set_comprehension" => "set",
        "string" if scan.text(value).starts_with(['"', '\'', 'f']) => "str",
        "call" => return scan.dotted(value.child_by_field_name("function")?),
        _ => return None,
    };
    Some(vec![name])
}

fn call<'t>(scan: &mut Scan<'t>, node: Node<'t>) {
    let Some(function) = node.child_by_field_name("function") else { return };
    let literal = |scan: &Scan<'t>, index| {
        let argument = node.child_by_field_name("arguments")?.named_child(index)?;
        let text = scan.text(argument).strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
        (argument.kind() == "string").then(|| (text, argument.byte_range()))
    };
    match scan.text(function) {
        "hasattr" | "getattr" | "setattr" => {
            if let Some((member, _)) = literal(scan, 1) {
                scan.probe(member);
            }
        }
        "importlib.import_module" | "import_module" | "__import__" => {
            if let Some((module, range)) = literal(scan, 0).filter(|(name, _)| name.split('.').all(is_name)) {
                scan.report(Kind::Module, module, range);
            }
        }
        text if text.starts_with(['"', '\'', '[']) && function.kind() == "attribute" => {
            let receiver = function.child_by_field_name("object").filter(|object| object.kind() != "call");
            if let Some(mut path) = receiver.and_then(|object| type_of(scan, object)) {
                path.push(scan.field_text(function, "attribute"));
                scan.mention(path, function.byte_range(), true);
            }
        }
        _ => {}
    }
}

fn try_statement(scan: &mut Scan, node: Node) {
    let handlers = children(node).into_iter().filter(|child| child.kind() == "except_clause");
    let caught: Vec<&str> = handlers.filter_map(|handler| scan.text(handler).split(':').next()).collect();
    let catches = |name: &str| caught.iter().any(|clause| clause.contains(name));
    let is_broad = caught.contains(&"except") || catches(" Exception") || catches("BaseException");
    if is_broad || catches("ImportError") || catches("ModuleNotFoundError") || catches("AttributeError") {
        scan.guard(Guard::Fallback, node.byte_range());
    }
}

/// The dotted name of `name` or `name as alias`, and the alias.
fn name_and_alias(item: Node<'_>) -> (Node<'_>, Option<Node<'_>>) {
    (item.child_by_field_name("name").unwrap_or(item), item.child_by_field_name("alias"))
}

fn import<'t>(scan: &mut Scan<'t>, node: Node<'t>) {
    for (name, alias) in node.children_by_field_name("name", &mut node.walk()).map(name_and_alias) {
        let Some(path) = scan.dotted(name) else { continue };
        scan.report(Kind::Module, path.join("."), name.byte_range());
        match alias {
            Some(alias) => scan.declare(alias, Binding::Item(path.join("."))),
            None => scan.bind(path[0], Binding::Item(path[0].to_owned()), name),
        }
    }
}

fn import_from<'t>(scan: &mut Scan<'t>, node: Node<'t>) {
    let absolute = node.child_by_field_name("module_name").filter(|module| scan.dotted(*module).is_some());
    if let Some(module) =
        absolute.or(node.child_by_field_name("module_name").filter(|module| scan.text(*module).starts_with('.')))
    {
        scan.report(Kind::Module, scan.text(module), module.byte_range());
    }
    for (name, alias) in node.children_by_field_name("name", &mut node.walk()).map(name_and_alias) {
        let full = absolute.map(|module| format!("{}.{}", scan.text(module), scan.text(name)));
        if let Some(full) = &full {
            scan.report(Kind::Member, full, name.byte_range());
        }
        scan.declare(alias.unwrap_or(name), full.map_or(Binding::Other, Binding::Item));
    }
}
