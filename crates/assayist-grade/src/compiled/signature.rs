//! The head of a function in a typed language, from which its proxy and its caller are written.

use std::ops::Range;

use assayist_core::Language;
use assayist_syntax::tree_sitter::Node;
use assayist_syntax::{Outline, descendants, parse};

#[derive(Clone)]
pub(super) struct Signature {
    /// Such as `static long`.
    pub before_name: String,
    /// From the name's end to the body.
    pub after_name: String,
    pub parameters: Vec<Parameter>,
    pub whole: Range<usize>,
    pub body: Range<usize>,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub name: String,
    /// Its declaration without the name.
    pub kind: String,
}

impl Signature {
    /// `None` unless `code` has exactly one function of this name.
    pub fn of(language: Language, code: &str, name: &str) -> Option<Self> {
        let outline = Outline::of(language, code);
        let mut named = outline.functions.iter().filter(|function| function.name == name);
        let whole = named.next().filter(|_| named.next().is_none())?.range.clone();
        let tree = parse(language, code)?;
        let function = tree.root_node().descendant_for_byte_range(whole.start, whole.end)?;
        let body = function.child_by_field_name("body")?.byte_range();
        let in_head = || descendants(function).take_while(|node| node.start_byte() < body.start);
        let name = in_head().find(|node| node.kind() == "identifier" && code[node.byte_range()] == *name)?;
        let list = in_head().find_map(|node| node.child_by_field_name("parameters"))?;
        let mut cursor = list.walk();
        let declarations = list.named_children(&mut cursor).filter(|node| !node.kind().ends_with("comment"));
        let declarations = declarations.filter(|node| &code[node.byte_range()] != "void");
        Some(Self {
            before_name: code[whole.start..name.start_byte()].to_owned(),
            after_name: code[name.end_byte()..body.start].to_owned(),
            parameters: declarations.map(|node| parameters_in(node, code)).collect::<Option<Vec<_>>>()?.concat(),
            whole,
            body,
        })
    }

    /// The parameters' names, as the arguments of a call.
    pub fn arguments(&self) -> String {
        self.parameters.iter().map(|parameter| parameter.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// Whether the two are written alike, white space aside.
    pub fn is_same(&self, other: &Self) -> bool {
        let squeezed = |signature: &Self| -> String {
            [&signature.before_name, &signature.after_name].iter().flat_map(|part| part.split_whitespace()).collect()
        };
        squeezed(self) == squeezed(other)
    }

    /// The words of the result's and the parameters' types, with any modifiers.
    pub fn type_words(&self) -> impl Iterator<Item = &str> {
        let types = self.parameters.iter().map(|parameter| &parameter.kind).chain([&self.before_name]);
        types.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| !word.is_empty())
    }
}

/// Go lets several names share one declaration.
fn parameters_in(declaration: Node<'_>, code: &str) -> Option<Vec<Parameter>> {
    let mut names: Vec<_> = declaration.children_by_field_name("name", &mut declaration.walk()).collect();
    if names.is_empty() {
        let holder = ["pattern", "declarator"].iter().find_map(|field| declaration.child_by_field_name(field));
        names.push(descendants(holder.unwrap_or(declaration)).find(|node| node.kind() == "identifier")?);
    }
    let (first, last) = (names.first()?, names.last()?);
    let kind = [&code[declaration.start_byte()..first.start_byte()], &code[last.end_byte()..declaration.end_byte()]];
    Some(names.iter().map(|name| Parameter { name: code[name.byte_range()].to_owned(), kind: kind.concat() }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_named_in_each_language() {
        let functions = [
            (Language::Cpp, "const char *f(const std::vector<int> &a, /* why */ int b = 2) {}"),
            (Language::Go, "func f(a, b []int) (int, bool) {}"),
            (Language::Java, "class A { static int f(final List<Long> a, int... b) throws Exception {} }"),
            (Language::Rust, "fn f(mut a: Vec<(u8, u8)>, b: &str) -> u8 {}"),
        ];
        for (language, code) in functions {
            let signature = Signature::of(language, code, "f").unwrap();
            assert_eq!((signature.arguments().as_str(), &code[signature.body]), ("a, b", "{}"), "{language}");
        }
        assert!(Signature::of(Language::Cpp, "int f(int a) {}\nint f(long a) {}", "f").is_none());
    }
}
