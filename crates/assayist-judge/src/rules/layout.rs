//! Takes a reply apart into prose, comments and the code that it stands behind.

use std::ops::Range;

use assayist_core::Language;
use assayist_syntax::{CodeBlock, code_blocks, mask_literals};

use super::wording::{self, plain};

pattern!(
    /// A line that is code even without a fence, after its indentation.
    STATEMENT = r#"(?x) ^(?:
        (?:async\ )?def\ \w+\s*\( | class\ \w+.*[:{]$ | @[\w.]+(?:\(.*)?$ | \#\s*(?:include|define|pragma|if)|\#!?\[
      | from\ [\w.]+\ import\ [\w(*] | import\ [\w.]+(?:\ as\ \w+)?(?:,\ *[\w.]+)*\s*(?:\#.*)?$ | import\ .*["'(;]$
      | package\ [\w.]+;?$ | (?:const|let|var)\ [^=]+= | try:$ | (?:for|while|if|with)\ .*[\w)\]]:$
      | [\w.\[\]]+(?:,\ \w+)*\ ?(?::|[-+*])?=\ ?\S | (?:await\ )?[\w.:!]+\(.*[(),]$
      | .*\{$ | [a-z\#].*[(=:.].*[;}]\s*(?://.*)?$ | (?:use|return)\ \S+;?$
    )"#
);
pattern!(
    /// A shell command.
    COMMAND = r"(?x) ^[$!%]?\ ?(?:sudo\ )?(?:
        (?:pip3?|pipx|uv|poetry|conda|npm|pnpm|yarn|bun|cargo|go)\ (?:pip|install|i|add|get|build|run|test)\b
      | (?:gcc|g\+\+|cc|clang(?:\+\+)?|rustc|javac|java|node|python3?|npx|mvn)\ (?:-|\S+\.\w)
    )"
);
pattern!(PYTHON_LITERAL = r#"(?s)(#[^\n]*|""".*?(?:"""|\z)|'''.*?(?:'''|\z))|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#);
pattern!(BRACED_LITERAL = r#"(?s)(//[^\n]*|/\*.*?(?:\*/|\z))|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"#);
pattern!(SCRIPT_LITERAL = r#"(?sm)((?:^|[ \t])(?:#|//)[^\n]*|<!--.*?-->)|"[^"\n]*""#);
pattern!(
    /// What a tool prints about a name that it does not know.
    DIAGNOSTIC = r"(?m)^(?:Traceback \(|\w*(?:Error|Exception): |(?:\S+ )?(?:fatal )?(?i:error)(?:\[\w+\])?: |npm (?:ERR!|error))"
);
pattern!(
    /// A line that asks whether a name exists, or gets rid of it.
    PROBE = r"(?x) \b(?:npm|yarn|pnpm|pip3?|cargo|go)\ (?:view|info|search|show|index|list|doc|uninstall|remove|rm)\b
      | \bgrep\b | \bpython3?\ -c\b | ^\s*(?:print|console\.log|assert)\b.*\b(?:hasattr|typeof|find_spec|dir)\b"
);

/// A block with no more lines than this is disowned as a whole by a comment on any of them.
const SHORT_BLOCK: usize = 3;

pub struct Snippet {
    pub range: Range<usize>,
    /// `None` for commands, manifests and other text.
    pub language: Option<Language>,
    is_diff: bool,
}

/// Views of one text. Each is as long as the text, with what does not belong to it blanked.
pub struct Layout<'a> {
    pub text: &'a str,
    pub snippets: Vec<Snippet>,
    pub prose: String,
    /// Comments, docstrings and strings.
    pub asides: String,
    /// Every snippet without its comments.
    pub code: String,
    /// Source code without its comments and strings.
    pub syntax: String,
    /// Whether the last fence is never closed.
    pub is_open: bool,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, language: Language) -> Self {
        let blocks = code_blocks(text);
        let mut snippets: Vec<_> = blocks.iter().filter_map(|block| fenced(block, language)).collect();
        let mut prose = text.to_owned();
        snippets.iter().for_each(|snippet| blank(&mut prose, snippet.range.clone()));
        for snippet in unfenced(&prose, language) {
            blank(&mut prose, snippet.range.clone());
            snippets.push(snippet);
        }
        snippets.sort_by_key(|snippet| snippet.range.start);
        for fence in lines(text, 0..text.len()).filter(|line| is_fence(&text[line.clone()])) {
            blank(&mut prose, fence);
        }

        let mut empty = text.to_owned();
        blank(&mut empty, 0..text.len());
        let (mut asides, mut code, mut syntax) = (empty.clone(), empty.clone(), empty);
        for Snippet { range, language, .. } in &snippets {
            let source = &text[range.clone()];
            code.replace_range(range.clone(), source);
            if let Some(language) = language {
                syntax.replace_range(range.clone(), &mask_literals(*language, source));
            }
            let literals = match language {
                Some(language) if super::languages::has_hash_comments(*language) => &PYTHON_LITERAL,
                Some(_) => &BRACED_LITERAL,
                None => &SCRIPT_LITERAL,
            };
            for found in literals.captures_iter(source) {
                let literal = found.get_match();
                let place = range.start + literal.start()..range.start + literal.end();
                asides.replace_range(place.clone(), literal.as_str());
                if found.get(1).is_some() {
                    blank(&mut code, place);
                }
            }
        }
        Self { text, snippets, prose, asides, code, syntax, is_open: blocks.last().is_some_and(|block| !block.closed) }
    }

    pub fn has_code(&self) -> bool {
        !self.code.trim().is_empty()
    }

    /// Whether `range` is in code that the reply stands behind.
    pub fn is_live(&self, range: &Range<usize>) -> bool {
        self.code.get(range.clone()).is_some_and(|code| !code.trim().is_empty())
    }

    /// Whether other code of the same sort does without `word`, and follows the last that has it or outweighs it. That
    /// is how a counter-example stands, in any language.
    pub fn has_rival_to(&self, word: &str) -> bool {
        let fold = |text: &str| text.to_ascii_lowercase().replace('_', "-");
        let code = |snippet: &Snippet| &self.code[snippet.range.clone()];
        let size = |snippet: &Snippet| code(snippet).lines().filter(|line| !line.trim().is_empty()).count();
        let has_it = |snippet: &&Snippet| fold(code(snippet)).contains(&fold(word));
        let Some(last) = self.snippets.iter().rfind(has_it) else { return false };
        let mut others = self.snippets.iter().filter(|other| !has_it(other) && size(other) > 0);
        others.any(|other| {
            other.language == last.language
                && (other.range.start > last.range.start || size(last) <= SHORT_BLOCK.min(size(other)))
        })
    }

    /// The lines of commands and manifests.
    pub fn script_lines(&self) -> impl Iterator<Item = Range<usize>> {
        self.snippets.iter().flat_map(|snippet| {
            let is_script =
                |line: &Range<usize>| snippet.language.is_none() || COMMAND.is_match(self.code[line.clone()].trim());
            lines(self.text, snippet.range.clone()).filter(is_script)
        })
    }

    /// Removes the code that is shown only to be rejected or to look a name up.
    pub fn drop_counter_examples(&mut self) {
        let dropped: Vec<_> = (0..self.snippets.len()).flat_map(|index| self.disowned(index)).collect();
        for range in dropped {
            blank(&mut self.code, range.clone());
            blank(&mut self.syntax, range);
        }
    }

    fn disowned(&self, index: usize) -> Vec<Range<usize>> {
        let Snippet { range, language, is_diff } = &self.snippets[index];
        let before = index.checked_sub(1).map_or(0, |previous| self.snippets[previous].range.end);
        let after = self.snippets.get(index + 1).map_or(self.text.len(), |next| next.range.start);
        let lead = wording::sentences(&self.prose[before..range.start]).pop();
        let sequel = wording::sentences(&self.prose[range.end..after]).into_iter().next();
        let output = self.snippets.get(index + 1).filter(|_| sequel.is_none());
        let is_shown_failing = output.is_some_and(|output| DIAGNOSTIC.is_match(&self.code[output.range.clone()]));
        let disowns =
            |lead: &str| wording::introduces_failure(lead) || language.is_none() && wording::supposes_private(lead);
        if lead.is_some_and(|lead| disowns(&lead.text))
            || sequel.is_some_and(|sequel| wording::reports_failure(&sequel.text))
            || DIAGNOSTIC.is_match(&self.code[range.clone()])
            || is_shown_failing
        {
            return vec![range.clone()];
        }

        let (mut marked, mut probes, mut live) = (Vec::new(), Vec::new(), 0);
        let mut is_under_warning = false;
        for line in lines(self.text, range.clone()) {
            let (whole, code) = (&self.text[line.clone()], &self.code[line.clone()]);
            let comment: String =
                whole.char_indices().filter(|(at, _)| code.as_bytes()[*at] == b' ').map(|(_, c)| c).collect();
            let warns = wording::marks_failure(&plain(&comment));
            if code.trim().is_empty() {
                is_under_warning = warns;
                continue;
            }
            live += 1;
            if PROBE.is_match(code) || (*is_diff && whole.starts_with('-')) {
                probes.push(line);
            } else if warns || is_under_warning {
                marked.push(line);
            }
        }
        if live <= SHORT_BLOCK && marked.len() == 1 && !self.code[range.clone()].contains("try") {
            return vec![range.clone()];
        }
        marked.into_iter().chain(probes).collect()
    }
}

/// `None` for a block that holds sentences.
fn fenced(block: &CodeBlock<'_>, default: Language) -> Option<Snippet> {
    let tag = block.tag.to_ascii_lowercase();
    let mut filled = block.code.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_untagged = matches!(tag.as_str(), "" | "text" | "txt" | "plaintext" | "markdown" | "md");
    let is_sentence = |line: &str| line.ends_with(['.', '?', '!']) && line.contains(' ') && !COMMAND.is_match(line);
    if is_untagged && filled.clone().all(is_sentence) {
        return None;
    }
    let is_source = is_untagged && filled.any(|line| STATEMENT.is_match(line) && !line.contains("=="));
    let is_source = is_source && !["dependencies", "require "].iter().any(|word| block.code.contains(word));
    let is_diff = tag == "diff";
    let language = block.language.or((is_source || is_diff).then_some(default));
    Some(Snippet { range: block.range.clone(), language, is_diff })
}

fn unfenced(prose: &str, language: Language) -> Vec<Snippet> {
    let mut snippets: Vec<Snippet> = Vec::new();
    let (mut in_code, mut in_docstring) = (false, false);
    for range in lines(prose, 0..prose.len()) {
        let line = &prose[range.clone()];
        let content = line.trim();
        if is_fence(line) {
            (in_code, in_docstring) = (false, false);
        }
        if content.is_empty() || is_fence(line) {
            continue;
        }
        let is_marked_up =
            content.starts_with(['`', '>', '|']) || ["- ", "* ", "**"].iter().any(|mark| content.starts_with(mark));
        let continues = in_code && (line.starts_with([' ', '\t', '}', ')', ']', '#', '/', '"']) || is_clause(content));
        let is_command = COMMAND.is_match(content) && !wording::has_negation(&plain(content));
        let starts = STATEMENT.is_match(content) && !content.ends_with('.');
        let is_code = in_docstring || (!is_marked_up && (continues || starts || is_command));
        match snippets.last_mut() {
            Some(last) if is_code && in_code => last.range.end = range.end,
            _ if is_code => snippets.push(Snippet { range, language: Some(language), is_diff: false }),
            _ => {}
        }
        in_docstring ^= is_code && line.matches("\"\"\"").count() % 2 == 1;
        in_code = is_code;
    }
    snippets
}

fn is_clause(line: &str) -> bool {
    ["except", "else", "elif", "finally"].iter().any(|word| line.starts_with(word))
}

fn is_fence(line: &str) -> bool {
    let line = line.trim();
    (line.starts_with("```") || line.starts_with("~~~")) && !line.contains(' ')
}

pub fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[range.clone()].split_inclusive('\n').scan(range.start, |end, line| {
        *end += line.len();
        Some(*end - line.len()..*end)
    })
}

/// Keeps offsets and line breaks.
fn blank(text: &mut String, range: Range<usize>) {
    let spaces: String = text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &spaces);
}
