//! References in Markdown: code blocks, manifests, commands, and code that has no fence.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use assayist_core::Language;
use assayist_syntax::{CodeBlock, code_blocks, parse};

use super::command;
use super::manifest::{Format, python};
use super::shell::Script;
use crate::{Kind, Reference, languages};

/// In a comment, these end the command and start a sentence about it.
const PROSE: [&str; 14] =
    ["and", "or", "if", "to", "for", "in", "is", "the", "then", "first", "before", "when", "on", "with"];

enum Content {
    Code(Language),
    Script(Script),
    Manifest(Format),
}

pub(crate) type Lacking<'a> = dyn Fn(Language, &str) -> Vec<Reference> + 'a;

pub(super) fn references(reply: &str, language: Option<Language>, lacking: &Lacking) -> Vec<Reference> {
    let blocks = code_blocks(reply);
    let mut found = Vec::new();
    let mut own_names = Vec::new();
    let mut code: BTreeMap<Language, Vec<Range<usize>>> = BTreeMap::new();
    for block in &blocks {
        let text = &reply[block.range.clone()];
        let captions = captions(reply, block);
        own_names.extend(
            captions
                .iter()
                .flat_map(|file| file.rsplit_once('.'))
                .flat_map(|(stem, _)| stem.split('/'))
                .map(str::to_owned),
        );
        match content(block, &captions, language) {
            Some(Content::Code(language)) => code.entry(language).or_default().push(block.range.clone()),
            Some(Content::Script(script)) => {
                found.extend(shifted(command::references(script, text), block.range.start))
            }
            Some(Content::Manifest(format)) => {
                let (references, own) = manifest(format, text);
                found.extend(shifted(references, block.range.start));
                own_names.extend(own);
            }
            None => {}
        }
    }
    if let Some(language) = language {
        found.extend(quoted_commands(reply, &blocks));
        if blocks.is_empty() {
            code.insert(
                language,
                lines(reply, 0..reply.len()).filter(|line| !is_prose(&reply[line.clone()])).collect(),
            );
        }
    }
    for (language, ranges) in code {
        let (commands, statements): (Vec<_>, Vec<_>) = ranges
            .into_iter()
            .flat_map(|range| lines(reply, range))
            .partition(|line| install_line(&reply[line.clone()]).is_some());
        found.extend(commands.into_iter().flat_map(|line| line_command(reply, line)));
        let program = only(reply, &statements);
        own_names.extend((languages::of(language).own_packages)(&program));
        let Some(tree) = parse(language, &program) else { continue };
        let mut references = languages::references(language, &program, &tree);
        // A checker is started only for a member of a variable or of a result, or for what may be a keyword.
        let has_keyword = language == Language::Python && program.contains('=');
        let is_needed = references.iter().any(Reference::needs_types) || program.contains(").") || has_keyword;
        super::add_lacking(&mut references, if is_needed { lacking(language, &program) } else { Vec::new() });
        references.retain(|reference| !reference.is_relative());
        found.extend(references);
    }
    found.retain(|reference| !is_own(reference, &own_names));
    found
}

fn is_own(reference: &Reference, own_names: &[String]) -> bool {
    let is_import = matches!(reference.kind, Kind::Module | Kind::Member);
    is_import && own_names.iter().any(|own| (languages::of(reference.language).imports_own)(&reference.name, own))
}

fn shifted(references: Vec<Reference>, by: usize) -> impl Iterator<Item = Reference> {
    references.into_iter().map(move |reference| {
        let range = reference.range.start + by..reference.range.end + by;
        reference.at(range)
    })
}

fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[range.clone()].split_inclusive('\n').scan(range.start, |end, line| {
        *end += line.len();
        Some(*end - line.len()..*end)
    })
}

/// `text` with all but the ranges blanked, so that a reply's blocks parse as one program with their offsets unchanged.
fn only(text: &str, ranges: &[Range<usize>]) -> String {
    let mut kept = String::with_capacity(text.len());
    for range in ranges {
        kept.extend(std::iter::repeat_n('\n', range.start - kept.len()));
        kept.push_str(&text[range.clone()]);
    }
    kept
}

/// The file names in the line before a block, its fence, and a comment that opens it.
fn captions<'r>(reply: &'r str, block: &CodeBlock) -> Vec<&'r str> {
    let before = reply[..block.range.start].lines().rev().filter(|line| !line.trim().is_empty()).take(2);
    let comment = reply[block.range.clone()].lines().next().filter(|line| line.trim_start().starts_with(['#', '/']));
    let words =
        before.chain(comment).flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c)));
    let is_file = |word: &&str| {
        Format::of(Path::new(word)).is_some() || [".py", ".rs", ".go"].iter().any(|end| word.ends_with(end))
    };
    words.map(|word| word.trim_end_matches('.')).filter(is_file).collect()
}

fn content(block: &CodeBlock, captions: &[&str], default: Option<Language>) -> Option<Content> {
    let (tag, text) = (block.tag.to_ascii_lowercase(), block.code.trim());
    let filled = || text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '/']));
    let starts = |start: &str| filled().any(|line| line.starts_with(start));
    let is_plain = matches!(tag.as_str(), "" | "text" | "txt" | "plaintext" | "requirements" | "pip" | "ini");
    let says_requirements = captions.iter().any(|file| file.contains("requirements")) || tag == "requirements";
    let format = match tag.as_str() {
        "bash" | "sh" | "shell" | "zsh" | "console" | "powershell" | "cmd" | "dockerfile" | "yaml" | "yml" => {
            return Some(Content::Script(Script::Shell));
        }
        "make" | "makefile" => return Some(Content::Script(Script::Make)),
        "cmake" => return Some(Content::Script(Script::CMake)),
        "gradle" | "groovy" | "kotlin" | "kts" => Format::Gradle,
        _ if !starts("package ") && (starts("require ") || starts("module ") && starts("go 1.")) => Format::GoMod,
        _ if block.language.is_some() => return block.language.map(Content::Code),
        _ if starts("[project") || starts("[tool.poetry") => Format::Pyproject,
        _ if starts("[") && text.contains("dependencies]") => Format::Cargo,
        _ if starts("<") && text.contains("<dependency>") => Format::Pom,
        _ if text.starts_with(['{', '"']) && text.contains("ependencies\"") => Format::PackageJson,
        _ if !is_plain => return None,
        _ if filled().next().is_some_and(command::is_command) => return Some(Content::Script(Script::Shell)),
        _ if says_requirements
            && filled().all(|line| python::requirement(line.split('#').next().unwrap_or(line)).is_some()) =>
        {
            Format::Requirements
        }
        _ => return default.filter(|_| tag.is_empty()).map(Content::Code),
    };
    Some(Content::Manifest(format))
}

/// The references and own names of a manifest, or of the piece of one that a reply shows.
fn manifest(format: Format, text: &str) -> (Vec<Reference>, Vec<String>) {
    let (open, close) = match format {
        Format::Pom if !text.contains("<project") => ("<piece>", "</piece>"),
        Format::PackageJson if text.trim_start().starts_with('"') => ("{", "}"),
        _ => ("", ""),
    };
    let whole = format!("{open}{}{close}", text.trim_end());
    let mut references = format.references(&whole).unwrap_or_default();
    for Reference { range, .. } in &mut references {
        let inside = |offset: usize| offset.saturating_sub(open.len()).min(text.len());
        *range = inside(range.start)..inside(range.end);
    }
    (references, format.read(&whole).map(|manifest| manifest.own_names).unwrap_or_default())
}

/// Whether a line of a reply without fences is a sentence.
fn is_prose(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    let is_word = |word: &&str| word.trim_end_matches([',', '.', ':']).chars().all(|c| c.is_alphabetic() || c == '\'');
    let is_sentence = words.len() > 2 && words.iter().take(3).all(is_word) && !line.starts_with([' ', '\t']);
    let is_import =
        matches!(words[..], ["from", _, "import", ..] | ["import", _, "as" | "from", ..] | ["import", "type", ..])
            || matches!(words[..], ["import", first, ..] if first.ends_with(','));
    let is_statement =
        line.trim_end().ends_with([';', '{']) || line.starts_with(char::is_lowercase) && line.contains(['(', '=']);
    is_sentence && !is_import && !is_statement
}

/// The command in a line of code such as `!pip install x` or `// npm install x`, and whether it is in a comment.
fn install_line(line: &str) -> Option<(&str, bool)> {
    let text = line.trim_start_matches([' ', '\t', '#', '/', '*', '!', '%']);
    let installs = text.split_whitespace().skip(1).take(3).any(|word| matches!(word, "install" | "add" | "get" | "i"));
    let is_command = command::is_command(text) && installs && !text.trim_end().ends_with([';', '{', ')']);
    is_command.then(|| (text, line.trim_start().starts_with(['#', '/', '*'])))
}

fn line_command(reply: &str, line: Range<usize>) -> Vec<Reference> {
    let Some((text, in_prose)) = install_line(&reply[line.clone()]) else { return Vec::new() };
    let words = text.split_inclusive(' ').take_while(|word| !PROSE.contains(&word.trim()));
    let found = command::references(Script::Shell, &text[..words.map(str::len).sum()]);
    shifted(found, line.end - text.len()).map(|reference| Reference { in_prose, ..reference }).collect()
}

/// The commands between single backticks, outside blocks.
fn quoted_commands(reply: &str, blocks: &[CodeBlock]) -> Vec<Reference> {
    let mut found = Vec::new();
    for line in
        lines(reply, 0..reply.len()).filter(|line| !blocks.iter().any(|block| block.range.contains(&line.start)))
    {
        let mut start = line.start;
        for (index, piece) in reply[line].split('`').enumerate() {
            if index % 2 == 1 && command::is_command(piece) {
                let references = shifted(command::references(Script::Shell, piece), start);
                found.extend(references.map(|reference| Reference { in_prose: true, ..reference }));
            }
            start += piece.len() + 1;
        }
    }
    found
}
