//! A saved page as plain text.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser};
use regex::{Captures, Regex};

static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?is)<!--.*?-->|<![^>]*>|<head\b.*?</head>|<script\b.*?</script>|<style\b.*?</style>").unwrap()
});
/// Captures a tag's slash and name. Attributes need a value, so that a formula's `a<b and c>d` is no tag.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let attribute = r#"\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+)"#;
    Regex::new(&format!(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)(?:{attribute})*\s*/?>|&#?\w+;")).unwrap()
});
static BLANK_LINES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\n\s*\n").unwrap());

pub fn to_text(page: &str) -> String {
    let page = UNSEEN.replace_all(page, "");
    let text = MARKUP.replace_all(problem_content(&page), |markup: &Captures| {
        let Some(name) = markup.get(2) else { return character(&markup[0]) };
        let text = match (&markup[1], name.as_str().to_ascii_lowercase().as_str()) {
            ("", "sup") => "^(",
            ("", "sub") => "_(",
            ("/", "sup" | "sub") => ")",
            ("", "img") => "[image]",
            ("/", "td" | "th") => " ",
            ("", "br" | "li" | "tr") => "\n",
            (_, "p" | "div" | "pre" | "table" | "blockquote" | "ul" | "ol" | "h1" | "h2" | "h3" | "h4") => "\n\n",
            _ => "",
        };
        text.to_owned()
    });
    BLANK_LINES.replace_all(&text, "\n\n").into_owned()
}

/// The statement's own element, where the page marks one. The rest has menus and, once solved, the answer.
fn problem_content(page: &str) -> &str {
    let divs = MARKUP.captures_iter(page).filter(|tag| tag.get(2).is_some_and(|name| name.as_str() == "div"));
    let mut divs = divs.skip_while(|tag| !tag[0].contains("problem_content"));
    let Some(opening) = divs.next() else { return page };
    let mut depth = 1;
    let closing = divs.find(|tag| {
        depth += if tag[1].is_empty() { 1 } else { -1 };
        depth == 0
    });
    &page[opening.get_match().end()..closing.map_or(page.len(), |tag| tag.get_match().start())]
}

/// Markdown has HTML's character references, so its parser has their table.
fn character(reference: &str) -> String {
    let text = |event| if let Event::Text(text) = event { Some(text.into_string()) } else { None };
    Parser::new(reference).filter_map(text).collect::<String>().replace('\u{a0}', " ")
}
