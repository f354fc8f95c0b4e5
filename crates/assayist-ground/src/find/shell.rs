//! Splits shell text into commands and words. Nothing is expanded.
//!
//! It is lenient where a shell's parser is not, since the same reader takes the commands out of Makefiles, Dockerfiles,
//! YAML and a reply's prose.

use std::ops::Range;
use std::path::Path;

/// A kind of file that holds shell commands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Script {
    Shell,
    Make,
    CMake,
}

impl Script {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        let is_pipeline = matches!(extension, "yml" | "yaml")
            && (name.contains("-ci.")
                || path.parent().is_some_and(|at| at.ends_with("workflows") || at.ends_with(".circleci")));
        if matches!(name, "Makefile" | "makefile" | "GNUmakefile") || extension == "mk" {
            Some(Self::Make)
        } else if name == "CMakeLists.txt" {
            Some(Self::CMake)
        } else {
            let is_container =
                ["Dockerfile", "Containerfile"].iter().any(|stem| name.split('.').any(|part| part == *stem));
            (is_pipeline || is_container || matches!(extension, "sh" | "bash" | "zsh")).then_some(Self::Shell)
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Word {
    /// Without its quotes.
    pub text: String,
    pub range: Range<usize>,
}

impl Word {
    /// Whether the shell, a template or the reader is meant to replace some of it.
    pub fn is_dynamic(&self) -> bool {
        self.text.contains(['$', '{', '*', '%', '`']) || self.text.contains("...") || self.text.starts_with('<')
    }
}

pub(super) fn commands(text: &str) -> Vec<Vec<Word>> {
    let mut commands = vec![Vec::new()];
    let mut here_document: Option<String> = None;
    let mut is_redirected = false;
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        match first {
            '\\' if rest[1..].starts_with(['\n', '\r']) => at += rest.find('\n').map_or(1, |end| end + 1),
            '#' => at += rest.find('\n').unwrap_or(rest.len()),
            '\n' | ';' | '&' | '|' | '(' | ')' | '`' => {
                at += 1;
                is_redirected = false;
                commands.push(Vec::new());
                if let Some(end) = here_document.take_if(|_| first == '\n') {
                    let body = text[at..].split_inclusive('\n').take_while(|line| line.trim() != end);
                    at += body.map(str::len).sum::<usize>();
                }
            }
            _ if first.is_whitespace() => at += first.len_utf8(),
            _ => {
                let word = word(text, at);
                at = word.range.end;
                let written = text[word.range.clone()].trim_start_matches(['1', '2']);
                if written.starts_with("<<") && !written.starts_with("<<<") {
                    let end = if word.text.len() > 3 {
                        word.text.as_str()
                    } else {
                        text[at..].split_whitespace().next().unwrap_or("")
                    };
                    here_document = Some(end.trim_matches(['<', '-', '"', '\'']).to_owned());
                }
                let is_operator = written.starts_with(['<', '>']);
                if !is_operator && !is_redirected {
                    commands.last_mut().into_iter().for_each(|command| command.push(word.clone()));
                }
                is_redirected = is_operator && written.chars().all(|c| matches!(c, '<' | '>'));
            }
        }
    }
    commands.retain(|command| !command.is_empty());
    commands
}

fn word(text: &str, start: usize) -> Word {
    let mut word = Word { text: String::new(), range: start..text.len() };
    let (mut quote, mut depth) = (None, 0_usize);
    let mut chars = text[start..].char_indices().peekable();
    while let Some((offset, c)) = chars.next() {
        let opens = matches!(c, '(' | '{') && (depth > 0 || word.text.ends_with(['$', '{']));
        // A quote that its line does not close is an apostrophe, as in a YAML step's name.
        let is_closed = || {
            text[start + offset + 1..]
                .chars()
                .take_while(|next| *next != '\n' || c == '"')
                .take(4096)
                .any(|next| next == c)
        };
        match c {
            '\\' if quote.is_none() && depth == 0 && matches!(chars.peek(), Some((_, '\n' | '\r'))) && offset > 0 => {
                word.range.end = start + offset;
                break;
            }
            '\\' if quote != Some('\'') => word.text.extend(chars.next().map(|(_, escaped)| escaped)),
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() && is_closed() => quote = Some(c),
            _ if quote.is_none()
                && depth == 0
                && !opens
                && offset > 0
                && (c.is_whitespace() || ";&|()`".contains(c)) =>
            {
                word.range.end = start + offset;
                break;
            }
            _ => {
                if quote.is_none() {
                    depth = if opens { depth + 1 } else { depth.saturating_sub(usize::from(matches!(c, ')' | '}'))) };
                }
                word.text.push(c);
            }
        }
    }
    word
}
