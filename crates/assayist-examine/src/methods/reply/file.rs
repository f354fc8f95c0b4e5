//! One source file of a reply, cut into pieces that can be kept or left out.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_syntax::tree_sitter::Node;
use assayist_syntax::{Item, ItemKind, Outline, comment_body_length, mask_literals, parse, spec};
use regex::Regex;

use super::mend::{Mended, mend};
use super::pattern;

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{L}_$][\w$]*"));
static INTERPOLATION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`][^"'`{}\n]*\{.*\}"#));
/// The name that a piece of broken code defines, if it starts as a definition does.
static DEFINED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[ \t]*(?:class +(\w+)|[\w<>\[\],:*&. \t]*?(\w+)[ \t]*=|[\w<>\[\],:*&. \t]+?[ *&](\w+)[ \t]*\()")
});
/// Java calls these without naming them.
const IMPLICIT_METHODS: [&str; 3] = ["toString", "equals", "hashCode"];
const DEMONSTRATIONS: [&str; 3] = ["print", "console", "assert"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// Goes wherever its file, or its class, goes.
    Always,
    /// Goes where a name that it defines stands as a word, which errs towards keeping it.
    ByName,
    /// Could do harm, so a local variable of the same name is not enough.
    ByFreeName,
}

/// A top-level item, or a member of a top-level Java class.
pub(super) struct Piece {
    /// With the comments above it.
    pub range: Range<usize>,
    /// The class that it is a member of, as a position among the pieces.
    pub parent: Option<usize>,
    pub need: Need,
    pub is_import: bool,
    pub is_broken: bool,
    pub defines: BTreeSet<String>,
    /// Every word of its code, but for its members'.
    pub words: BTreeSet<String>,
    /// The names that it reads and does not bind itself, where those are known.
    pub free_names: Option<BTreeSet<String>>,
}

/// A function that could be a problem's method.
pub(super) struct Function {
    pub name: String,
    pub owner: Option<String>,
    pub range: Range<usize>,
    pub piece: usize,
    pub needs_arguments: bool,
}

pub(super) struct File {
    pub path: String,
    pub code: String,
    /// `code` without comments and strings.
    pub masked: String,
    /// `code` without the parts that do not parse.
    pub mended: String,
    /// In the order of the text, a class before its members.
    pub pieces: Vec<Piece>,
    pub functions: Vec<Function>,
}

impl File {
    pub fn new(path: String, language: Language, mut code: String, any_entry: &Regex) -> Self {
        if !code.ends_with('\n') {
            code.push('\n');
        }
        let Mended { code: mended, broken } = mend(language, &code, any_entry);
        // The braces that mending closed.
        let masked = mask_literals(language, &code) + &mended[code.len()..];
        code += &mended[code.len()..];
        let outline = Outline::of(language, &mended);
        let mut file = Self { path, code, masked, mended, pieces: Vec::new(), functions: Vec::new() };
        file.pieces = outline.items.iter().map(|item| file.top_level_piece(language, item)).collect();
        if language == Language::Java {
            file.add_members(any_entry);
        }
        let broken: Vec<_> = broken.into_iter().map(|range| file.broken_piece(range, any_entry)).collect();
        file.pieces.extend(broken);
        file.pieces.sort_by_key(|piece| piece.range.start);
        file.find_functions(&outline);
        file.link_pieces(language);
        if language != Language::Java {
            file.set_demonstrations_aside(any_entry);
        }
        file
    }

    fn top_level_piece(&self, language: Language, item: &Item) -> Piece {
        let text = self.masked[item.range.clone()].trim();
        let mut defines = item.defines.clone();
        let has_names =
            !defines.is_empty() && defines.iter().all(|name| WORD.find(name).is_some_and(|word| word.as_str() == name));
        let by_name = match (item.kind, language) {
            (ItemKind::Import, Language::Python) => !text.contains('*') && !text.contains("__future__"),
            (ItemKind::Import, Language::Java) => {
                defines = WORD.find_iter(text).last().map(|name| name.as_str().to_owned()).into_iter().collect();
                text.starts_with("import") && !text.contains('*')
            }
            (ItemKind::Type, Language::Python | Language::Java) => true,
            (ItemKind::Function | ItemKind::Binding, _) => {
                has_names && !["#define", "func (", "func init("].iter().any(|start| text.starts_with(start))
            }
            // A word of prose can parse as a statement.
            (ItemKind::Statement, _) => !text.contains(['(', '=', '#']),
            (ItemKind::Import | ItemKind::Type, _) => false,
        };
        let free_names = (language != Language::Java).then(|| item.uses.clone());
        Piece {
            is_import: item.kind == ItemKind::Import,
            free_names,
            ..Piece::new(item.range.clone(), by_name, defines)
        }
    }

    fn add_members(&mut self, any_entry: &Regex) {
        let Some(tree) = parse(Language::Java, &self.mended) else { return };
        let root = tree.root_node();
        // A class that looks its methods up by name needs them all.
        let reflects = ["getMethod", "getDeclaredMethod"].iter().any(|call| self.masked.contains(call));
        for class in root.named_children(&mut root.walk()).filter(|node| node.kind() == "class_declaration") {
            let Some(body) = class.child_by_field_name("body") else { continue };
            let inherits = ["superclass", "interfaces"].iter().any(|field| class.child_by_field_name(field).is_some());
            for member in body
                .named_children(&mut body.walk())
                .filter(|node| !spec(Language::Java).comments.contains(&node.kind()))
            {
                let defines = self.member_names(member);
                let head = self.masked[member.byte_range()].split(['{', '=']).next().unwrap_or_default();
                let is_method = member.kind() == "method_declaration";
                let is_called_for_us = ["@Override", "@PostConstruct", "@Bean"].iter().any(|mark| head.contains(mark))
                    || (is_method && head.contains("@Autowired"))
                    || (is_method && inherits && head.contains("public") && !any_entry.is_match(head))
                    || defines.iter().any(|name| IMPLICIT_METHODS.contains(&name.as_str()));
                let by_name = !defines.is_empty() && !is_called_for_us && !reflects;
                self.pieces.push(Piece::new(member.byte_range(), by_name, defines));
            }
        }
    }

    /// None for a constructor or an initialiser.
    fn member_names(&self, member: Node<'_>) -> BTreeSet<String> {
        let named: Vec<_> = match member.kind() {
            "constructor_declaration" => Vec::new(),
            "field_declaration" => member.children_by_field_name("declarator", &mut member.walk()).collect(),
            _ => vec![member],
        };
        let names = named.into_iter().filter_map(|node| node.child_by_field_name("name"));
        names.map(|name| self.mended[name.byte_range()].to_owned()).collect()
    }

    /// It is usually one definition, but may be all that is left of a file.
    fn broken_piece(&self, range: Range<usize>, any_entry: &Regex) -> Piece {
        let definitions = DEFINED.captures_iter(&self.masked[range.clone()]);
        let names = definitions.filter(|found| !found[0].trim_start().starts_with("return"));
        let names =
            names.filter_map(|found| found.iter().skip(1).flatten().next().map(|name| name.as_str().to_owned()));
        let defines = names.enumerate().filter(|(index, name)| *index == 0 || any_entry.is_match(name));
        Piece {
            is_broken: true,
            need: Need::ByFreeName,
            ..Piece::new(range, true, defines.map(|(_, name)| name).collect())
        }
    }

    fn find_functions(&mut self, outline: &Outline) {
        for function in &outline.functions {
            let is_declaration = function.is_empty && self.masked[function.range.clone()].ends_with(';');
            let piece = self.pieces.iter().rposition(|piece| piece.range.contains(&function.range.start));
            self.functions.extend(piece.filter(|_| !is_declaration).map(|piece| Function {
                name: function.name.clone(),
                owner: function.owner.clone(),
                range: function.range.clone(),
                piece,
                needs_arguments: function.required > 0,
            }));
        }
        for (index, piece) in self.pieces.iter().enumerate().filter(|(_, piece)| piece.is_broken) {
            let class = self.pieces[..index].iter().rfind(|class| class.range.contains(&piece.range.start));
            let text = &self.masked[piece.range.clone()];
            let range = piece.range.end - text.trim_start().len()..piece.range.start + text.trim_end().len();
            // Prose does not parse either, and can name a function.
            let is_code = text.contains(['{', '=']) || text.trim_start().starts_with("def ");
            self.functions.extend(piece.defines.iter().filter(|_| is_code).map(|name| Function {
                name: name.clone(),
                owner: class.and_then(|class| class.defines.first().cloned()),
                range: range.clone(),
                piece: index,
                // Unknown, so that only its name can make it a problem's method.
                needs_arguments: true,
            }));
        }
        self.functions.sort_by_key(|function| function.range.start);
    }

    /// Gives each piece its parent, its words, and the text between it and the piece before it.
    fn link_pieces(&mut self, language: Language) {
        let (mut class, mut top_level_end, mut member_end) = (None::<(usize, usize)>, 0, 0);
        for index in 0..self.pieces.len() {
            let range = self.pieces[index].range.clone();
            let parent = class.filter(|(_, end)| range.start < *end).map(|(class, _)| class);
            let is_bare_header = self.masked[range.clone()].ends_with(':');
            let body = if is_bare_header { comment_body_length(&self.code[range.end..]) } else { 0 };
            let end = self.end_of_line(range.end + body);
            let start = if parent.is_some() {
                std::mem::replace(&mut member_end, end)
            } else {
                class = Some((index, range.end));
                member_end =
                    self.end_of_line(self.masked[range.clone()].find('{').map_or(range.end, |at| range.start + at + 1));
                std::mem::replace(&mut top_level_end, end)
            };
            (self.pieces[index].range, self.pieces[index].parent) = (start.min(end)..end, parent);
        }
        for index in 0..self.pieces.len() {
            let members = self.pieces.iter().filter(|piece| piece.parent == Some(index));
            let own = without(self.pieces[index].range.clone(), members.map(|member| member.range.clone()));
            let in_strings = own
                .iter()
                .filter(|_| language != Language::Java)
                .flat_map(|range| INTERPOLATION.find_iter(&self.code[range.clone()]));
            let texts =
                own.iter().map(|range| &self.masked[range.clone()]).chain(in_strings.map(|found| found.as_str()));
            self.pieces[index].words =
                texts.flat_map(|text| WORD.find_iter(text)).map(|word| word.as_str().to_owned()).collect();
        }
    }

    /// Past the line's end if only a semicolon or a comment follows `at`.
    fn end_of_line(&self, at: usize) -> usize {
        let rest = self.masked[at..].trim_start_matches([' ', '\t', '\r', ';']);
        let is_in_comment = self.code[at..self.masked.len() - rest.len()]
            .rsplit_once("/*")
            .is_some_and(|(_, after)| !after.contains("*/"));
        match rest.strip_prefix('\n') {
            _ if self.masked[..at].ends_with('\n') => at,
            Some(next_line) if !is_in_comment => self.masked.len() - next_line.len(),
            _ => at + usize::from(self.masked[at..].starts_with(';')),
        }
    }

    /// Code that prints or tests the problems' methods must not run with each of them.
    fn set_demonstrations_aside(&mut self, any_entry: &Regex) {
        let mut callers: BTreeSet<String> = ["main".to_owned()].into();
        for piece in self.pieces.iter_mut().filter(|piece| !piece.is_import) {
            let is_caller = |word: &String| callers.contains(word) || any_entry.is_match(word);
            let first_word = WORD.find(&self.masked[piece.range.clone()]).map_or("", |word| word.as_str());
            if piece.words.iter().any(is_caller) {
                piece.need = Need::ByFreeName;
                callers.extend(piece.defines.iter().cloned());
            } else if DEMONSTRATIONS.contains(&first_word) || (first_word == "if" && piece.words.contains("__name__")) {
                piece.need = Need::ByFreeName;
            }
        }
    }
}

impl Piece {
    fn new(range: Range<usize>, by_name: bool, defines: BTreeSet<String>) -> Self {
        let need = if by_name { Need::ByName } else { Need::Always };
        Self {
            range,
            parent: None,
            need,
            is_import: false,
            is_broken: false,
            defines,
            words: BTreeSet::new(),
            free_names: None,
        }
    }
}

/// What is left of `whole` between `holes`, which come in order.
pub(super) fn without(whole: Range<usize>, holes: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let (mut left, mut start) = (Vec::new(), whole.start);
    for hole in holes.chain(Some(whole.end..whole.end)) {
        if hole.start > start {
            left.push(start..hole.start);
        }
        start = start.max(hole.end);
    }
    left
}
