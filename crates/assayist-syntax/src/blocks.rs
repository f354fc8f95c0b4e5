//! Finds the code blocks of a reply. Models break CommonMark's rules for fences often, so this reads them by its own.

use std::borrow::Cow;
use std::ops::Range;

use assayist_core::Language;
use assayist_core::reasoning::toggles_long_string;

use crate::text::{dedent, indent_of};

/// The contents of a fence or of a pair of tags.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodeBlock<'a> {
    /// Where the contents stand in the reply.
    pub range: Range<usize>,
    /// The word after the opening fence, as written. May be empty.
    pub tag: &'a str,
    pub language: Option<Language>,
    pub closed: bool,
    /// The contents without their shared indentation.
    pub code: Cow<'a, str>,
}

const CODE_TAGS: [(&str, &str, &str); 3] =
    [("[PYTHON]", "[/PYTHON]", "python"), ("[CODE]", "[/CODE]", ""), ("<code>", "</code>", "")];

/// Every non-empty code block of `reply`, in order.
pub fn code_blocks(reply: &str) -> Vec<CodeBlock<'_>> {
    let mut scanner = Scanner { reply, blocks: Vec::new(), open: None, in_markdown: false };
    let mut start = 0;
    for line in reply.split_inclusive('\n') {
        scanner.read(line, start);
        start += line.len();
    }
    scanner.close(reply.len(), false);
    scanner.blocks
}

/// A run of three or more backticks or tildes in a line.
struct Fence<'a> {
    before: &'a str,
    marks: &'a str,
    after: &'a str,
}

impl<'a> Fence<'a> {
    fn find(line: &'a str) -> Option<Self> {
        let tildes = || line.trim_start().starts_with("~~~").then(|| line.find('~')).flatten();
        let (before, rest) = line.split_at(line.find("```").or_else(tildes)?);
        let (marks, after) = rest.split_at(rest.len() - rest.trim_start_matches(&rest[..1]).len());
        Some(Self { before, marks, after })
    }

    fn starts_line(&self) -> bool {
        self.before.trim().is_empty()
    }

    fn tag(&self) -> &'a str {
        let info = self.after.trim_start_matches([' ', '{', '.']);
        info.split(|c: char| !c.is_ascii_alphanumeric() && !"+#-_".contains(c)).next().unwrap_or_default()
    }

    /// Whether one word, and nothing else, follows.
    fn is_tagged(&self) -> bool {
        !self.tag().is_empty() && self.after.trim() == self.tag()
    }
}

struct OpenBlock<'a> {
    start: usize,
    tag: &'a str,
    /// The fence's marks, or the closing tag.
    closer: &'a str,
    indent: usize,
    is_empty: bool,
    in_docstring: bool,
    in_nested_fence: bool,
}

struct Scanner<'a> {
    reply: &'a str,
    blocks: Vec<CodeBlock<'a>>,
    open: Option<OpenBlock<'a>>,
    /// Inside a fence that wraps more Markdown.
    in_markdown: bool,
}

impl<'a> Scanner<'a> {
    fn read(&mut self, line: &'a str, start: usize) {
        let Some(block) = &mut self.open else { return self.read_prose(line, start) };
        let is_fenced = block.closer.starts_with(['`', '~']);
        if !is_fenced && let Some(at) = line.find(block.closer) {
            return self.close(start + at, true);
        }
        if let Some(fence) = Fence::find(line) {
            let reopens = fence.starts_line() && fence.is_tagged();
            let matches = fence.marks.starts_with(block.closer);
            if block.in_docstring && (reopens || block.in_nested_fence || fence.before.len() > block.indent) {
                block.in_nested_fence ^= fence.starts_line();
            } else if (reopens && (matches || block.is_empty)) || (!is_fenced && fence.starts_line()) {
                self.in_markdown |= is_fenced && block.is_empty && !matches;
                self.close(start, false);
                return self.read_prose(line, start);
            } else if matches && (fence.starts_line() || ends_code_line(&fence)) {
                return self.close(start + if fence.starts_line() { 0 } else { fence.before.len() }, true);
            }
        }
        block.is_empty &= line.trim().is_empty();
        block.in_docstring ^= toggles_long_string(line);
    }

    fn read_prose(&mut self, line: &'a str, start: usize) {
        let end = start + line.len();
        let Some(fence) = Fence::find(line) else { return self.read_tag(line, start) };
        let tag = fence.tag();
        let names_language = Language::from_name(tag).is_some();
        let after_tag =
            if names_language { fence.after.split_once(tag).map_or("", |(_, rest)| rest) } else { fence.after };
        let is_bare = fence.after.trim().is_empty();
        if let Some((code, _)) = after_tag.split_once(fence.marks) {
            // Fences around a word in a sentence are emphasis.
            if names_language || fence.starts_line() {
                self.begin(end - after_tag.len(), if names_language { tag } else { "" }, fence.marks, 0);
                self.close(end - after_tag.len() + code.len(), true);
            }
        } else if matches!(tag, "markdown" | "md") || (self.in_markdown && is_bare) {
            self.in_markdown = !is_bare;
        } else if fence.starts_line() || fence.is_tagged() || (is_bare && fence.before.trim_end().ends_with(':')) {
            let has_code = after_tag.contains('(') || after_tag.trim_start().starts_with("import ");
            let start = if has_code { end - after_tag.trim_start().len() } else { end };
            self.begin(start, if has_code && !names_language { "" } else { tag }, fence.marks, indent_of(line));
        }
    }

    fn read_tag(&mut self, line: &'a str, start: usize) {
        for (open, close, tag) in CODE_TAGS {
            let Some((before, rest)) = line.split_once(open) else { continue };
            if before.trim().is_empty() || rest.trim().is_empty() {
                let rest = rest.trim_start();
                let rest_start = start + line.len() - rest.len();
                self.begin(rest_start, tag, close, 0);
                if let Some(at) = rest.find(close) {
                    self.close(rest_start + at, true);
                }
                return;
            }
        }
    }

    fn begin(&mut self, start: usize, tag: &'a str, closer: &'a str, indent: usize) {
        self.open =
            Some(OpenBlock { start, tag, closer, indent, is_empty: true, in_docstring: false, in_nested_fence: false });
    }

    fn close(&mut self, end: usize, closed: bool) {
        let Some(OpenBlock { start, tag, .. }) = self.open.take() else { return };
        let contents = &self.reply[start..end];
        if !contents.trim().is_empty() {
            let language = Language::from_name(tag);
            self.blocks.push(CodeBlock { range: start..end, tag, language, closed, code: dedent(contents) });
        }
    }
}

/// A closing fence may follow the last line of code, but one in a comment belongs to the comment.
fn ends_code_line(fence: &Fence<'_>) -> bool {
    fence.after.trim().is_empty() && !fence.before.trim_start().starts_with(['#', '/', '*'])
}
