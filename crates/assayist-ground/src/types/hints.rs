//! Return types that an installed package states only in words, written as annotations in our copy of it.
//! `ty` infers none, and would know nothing of what such a function returns.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// What pandas makes up for an unknown attribute is a column. It may have any member, but it cannot be called.
pub(super) const COLUMN_OF: &str = "_ColumnOf";
const COLUMN_MAKERS: [(&str, &str, &str); 2] = [
    ("pandas/core/generic.py", "def __getattr__(self, name: str)", "DataFrame"),
    ("pandas/core/groupby/groupby.py", "def __getattr__(self, attr: str)", "GroupBy"),
];

/// `None` where there is nothing to add. `path` starts with the package.
pub(super) fn annotated(path: &Path, text: &str) -> Option<String> {
    static DOCUMENTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^ +:rtype: +(?::class:`~?)?((?:[a-z_0-9]+\.)*[A-Z][a-z][A-Za-z]*)`?\r?$").expect("it is valid")
    });
    static RETURNS_SELF: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(def __a?enter__\(self\)):(\s+return self\r?\n)").expect("it is valid"));
    if let Some((_, head, owner)) = COLUMN_MAKERS.iter().find(|(file, ..)| path == Path::new(file)) {
        let class = format!("{COLUMN_OF}{owner}");
        let text = text.replace(&format!("{head}:"), &format!("{head} -> '{class}':"));
        return Some(format!("{text}\nclass {class}:\n    def __getattr__(self, name): ...\n"));
    }
    if !text.contains(":rtype:") {
        return None;
    }
    let (mut annotated, mut copied) = (String::new(), 0);
    for found in DOCUMENTED.captures_iter(text) {
        let Some((head, _)) = text[..found.get(0)?.start()].rsplit_once("\"\"\"") else { continue };
        let head = head.trim_end_matches('r').trim_end();
        if head.ends_with("):") && head.len() > copied && head.rfind("def ") > head.rfind("class ") {
            annotated += &format!("{} -> '{}'", &text[copied..head.len() - 1], &found[1]);
            copied = head.len() - 1;
        }
    }
    let package = path.iter().next()?.to_str()?.trim_end_matches(".py");
    annotated += &format!("{}\nimport {package}\nimport typing_extensions as _typing\n", &text[copied..]);
    Some(RETURNS_SELF.replace_all(&annotated, "$1 -> '_typing.Self':$2").into_owned())
}
