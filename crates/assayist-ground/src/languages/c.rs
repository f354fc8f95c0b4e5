//! C and C++: headers, names in `std`, and in C the calls that only the C library could supply.

use std::collections::HashSet;
use std::ops::Range;

use assayist_core::Language;
use assayist_syntax::tree_sitter::{Node, Tree};

use super::Dialect;
use crate::find::scan::{Binding, NodePath, Scan, is_name};
use crate::tables;
use crate::{Guard, Kind, Reference};

/// What decides whether a called name can only come from the C library.
#[derive(Default)]
struct Calls<'t> {
    called: Vec<(&'t str, Range<usize>)>,
    /// Names that occur other than as the function of a call.
    mentioned: HashSet<&'t str>,
    has_other_headers: bool,
}

pub(super) static C: Dialect = Dialect {
    tools: &["gcc", "clang", "cc"],
    separator: "::",
    kind: |_, _| Some(Kind::Member),
    ..Dialect::new(&tables::C, references, |_, name| name.parts.len() == 1)
};

pub(super) static CPP: Dialect = Dialect {
    tools: &["g++", "clang++", "c++"],
    separator: "::",
    ..Dialect::new(&tables::CPP, references, |_, name| name.parts[0] == "std")
};

fn references<'t>(mut scan: Scan<'t>, tree: &'t Tree) -> Vec<Reference> {
    let is_cpp = scan.language == Language::Cpp;
    let mut calls = Calls::default();
    let mut uses_std = false;
    let opens_scope = |kind: &str| {
        matches!(kind, "function_definition" | "compound_statement" | "lambda_expression" | "field_declaration_list")
            || matches!(kind, "for_statement" | "for_range_loop" | "if_statement" | "catch_clause" | "declaration_list")
    };
    scan.walk(tree, opens_scope, |scan, place| {
        let node = place.node();
        match place.kind() {
            "preproc_include" => {
                let path = node.child_by_field_name("path").filter(|path| path.kind() == "system_lib_string");
                let header = path.map_or("", |path| scan.text(path).trim_matches(['<', '>']));
                calls.has_other_headers |= !tables::C.lists("headers", header);
                if let Some(path) = path {
                    scan.report(Kind::Header, header, path.byte_range());
                }
                return false;
            }
            "preproc_if" | "preproc_ifdef" if !is_include_guard(scan.text(node)) => {
                scan.guard(Guard::Condition, node.byte_range());
            }
            // The grammar gives up on a conditional that cuts through a declaration.
            "ERROR" | "preproc_call" if scan.text(node).contains("#if") || scan.text(node).starts_with("#el") => {
                scan.guard(Guard::Condition, node.start_byte()..usize::MAX);
            }
            "identifier" | "field_identifier" if is_cpp => variable(scan, place),
            "identifier" if !calls.has_other_headers => {
                if place.is_field_of("call_expression", "function") {
                    calls.called.push((scan.text(node), node.byte_range()));
                } else {
                    calls.mentioned.insert(scan.text(node));
                }
            }
            "qualified_identifier" if place.parent().kind() != "qualified_identifier" => {
                let path = leading_path(scan.text(node));
                if path.len() > 1 && path[0] == "std" {
                    let length = path.iter().map(|part| part.len() + 2).sum::<usize>() - 2;
                    scan.mention(path, node.start_byte()..node.start_byte() + length, false);
                }
            }
            "using_declaration" => uses_std |= scan.text(node).starts_with("using namespace std;"),
            "namespace_definition" if scan.field_text(node, "name").split([':', ' ']).next() == Some("std") => {
                scan.destabilise("std");
            }
            "class_specifier" | "struct_specifier" | "alias_declaration" => scan.declare_field(node, "name"),
            "type_definition" => scan.declare_field(node, "declarator"),
            "string_literal" => return false,
            // Only what is at the top level of C matters once its calls cannot be judged.
            "function_definition" => return is_cpp || !calls.has_other_headers,
            _ => {}
        }
        true
    });
    if !is_cpp && !calls.has_other_headers && calls.mentioned.contains("main") && !tree.root_node().has_error() {
        let undeclared = calls.called.into_iter().filter(|(name, _)| !calls.mentioned.contains(name));
        for (name, range) in undeclared.filter(|(name, _)| !name.starts_with('_') && !name.ends_with("_s")) {
            scan.report(Kind::Member, name, range);
        }
    }
    let is_standard = |name: &str| uses_std && tables::CPP.has_scope(&format!("std.{name}"));
    scan.finish(&|name| {
        if name == "std" { Some(name.to_owned()) } else { is_standard(name).then(|| format!("std::{name}")) }
    })
}

/// Whether a conditional starts with `#ifndef NAME` or `#if !defined(NAME)`, and then `#define NAME`.
fn is_include_guard(conditional: &str) -> bool {
    let words = conditional.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let start: Vec<&str> = words.filter(|word| *word != "defined").take(4).collect();
    matches!(start[..], [_, tested, "define", defined] if tested == defined)
}

/// The names in `a::b<c>::d` before the first template argument.
fn leading_path(text: &str) -> Vec<&str> {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').unwrap_or(text.len());
    text[..end].split("::").take_while(|part| is_name(part) && !matches!(*part, "operator" | "template")).collect()
}

fn variable<'t>(scan: &mut Scan<'t>, place: NodePath<'_, 't>) {
    let (node, parent) = (place.node(), place.parent());
    if parent.kind() == "field_expression" {
        let is_call = place.is_field("argument") && parent.is_field_of("call_expression", "function");
        if is_call && scan.field_text(parent.node(), "operator") == "." {
            let path = vec![scan.text(node), scan.field_text(parent.node(), "field")];
            scan.mention_method(path, parent.node().byte_range());
        }
        return;
    }
    let may_declare = ["declarator", "declaration", "range_loop"].iter().any(|end| parent.kind().ends_with(end));
    let is_unnamed_field = matches!(parent.kind(), "reference_declarator" | "structured_binding_declarator");
    if !(may_declare && (is_unnamed_field || place.is_field("declarator") || parent.kind().ends_with("declaration"))) {
        return;
    }
    let mut declaration = parent;
    while matches!(declaration.kind(), "init_declarator" | "reference_declarator") {
        declaration = declaration.parent();
    }
    let is_in_scope = match declaration.kind() {
        "declaration" | "for_range_loop" => true,
        "parameter_declaration" => declaration.parent().parent().parent().kind() == "function_definition",
        _ => false,
    };
    let of = declaration.node().child_by_field_name("type").filter(|_| is_in_scope).and_then(|of| class_of(scan, of));
    scan.bind_value(node, of.map_or(Binding::Other, Binding::Instance), node);
}

/// `std::vector` of `std::vector<int>`, but not of `std::vector<int>::iterator`.
fn class_of<'t>(scan: &Scan<'t>, written: Node) -> Option<Vec<&'t str>> {
    let text = scan.text(written);
    let path = leading_path(text);
    let is_whole = !text.contains(">::") && (text.ends_with('>') || !text.contains('<'));
    (is_whole && matches!(path[..], [_] | ["std", _])).then_some(path)
}
