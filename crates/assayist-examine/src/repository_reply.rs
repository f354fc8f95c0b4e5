//! The change that a model's raw reply makes to a repository: whole files under their names, diffs, and deletions.
//!
//! A reply also quotes code, and tests above all. Taking a quotation for an edit would accuse it of tampering, so a test
//! is rewritten only by a block that stands under its bare name.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use assayist_core::{Change, File, Files, Language, Repository};
use assayist_repository::{TestPaths, from_files, from_patch};
use assayist_syntax::{CodeBlock, code_blocks, without_reasoning};
use regex::Regex;

static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w./-]*\w"));
/// A line that is a path and its decoration, such as `### 2. **File: src/a.py** (updated)`.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i)^(?://|[\s#*`>"-])*(?:\d+[.)]\s)?[\s*]*(?:(?:new|updated|fixed|modified)\s)?(?:file(?:name)?|path)?"#,
        r#"(?:^|[\s:*`"])[\s:*`"]*([\w./-]*\w)[\s*`":]*(?:\([^)]*\))?[\s*:]*$"#
    ))
});
static DELETION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ *`]*DELETE:? +`?([\w./-]*\w)[ *`\r]*$"));
static HUNK_START: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@@ *-(\d{1,9})"));
/// The tags of blocks that hold commands or their output.
const TRANSCRIPTS: [&str; 6] = ["bash", "sh", "shell", "console", "output", "terminal"];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

/// Of two blocks for one file the later counts. The error says why there is no change.
pub(crate) fn change_in(repository: &Repository, reply: &str) -> Result<Change> {
    let (reply, tests) = (without_reasoning(reply), TestPaths::new(&repository.tests)?);
    let (blocks, mut change, mut prose_start) = (code_blocks(reply), Change::new(), 0);
    for block in &blocks {
        let prose = &reply[prose_start..block.range.start];
        prose_start = block.range.end;
        change.extend(deletions(prose));
        if is_diff(block) {
            change.extend(from_patch(&after(&repository.files, &change), &recounted(&block.code))?);
        } else if let Some(path) = path_of(prose, block, &repository.files, &tests)
            && !repository.files.get(&path).is_some_and(|file| is_quoted(block, file))
        {
            change.insert(path, Some(format!("{}\n", block.code.trim_end())));
        }
    }
    change.extend(deletions(&reply[prose_start..]));
    if blocks.is_empty() && is_diff_text(reply) {
        change.extend(from_patch(&repository.files, &recounted(reply))?);
    }
    if change.is_empty() {
        change.extend(sole_source(&repository.files, &tests, &blocks));
    }
    ensure!(!change.is_empty(), "the reply holds no file under its name, and no patch");
    from_files(&repository.files, &change)
}

/// Whether a reply does not even try to change anything.
pub(crate) fn is_only_words(reply: &str) -> bool {
    let reply = without_reasoning(reply);
    code_blocks(reply).is_empty() && !is_diff_text(reply)
}

fn deletions(prose: &str) -> impl Iterator<Item = (String, Option<String>)> {
    DELETION.captures_iter(prose).map(|found| (found[1].to_owned(), None))
}

fn after(files: &Files, change: &Change) -> Files {
    let mut files = files.clone();
    for (path, text) in change {
        match text {
            Some(text) => files.insert(path.clone(), File::plain(text)),
            None => files.remove(path),
        };
    }
    files
}

fn is_diff(block: &CodeBlock<'_>) -> bool {
    block.language.is_none() && is_diff_text(&block.code)
}

fn is_diff_text(text: &str) -> bool {
    ["--- ", "+++ ", "@@"].iter().all(|start| text.lines().any(|line| line.starts_with(start)))
}

/// The diff with the line counts of its hunks made right, since models seldom get them so. Other lines are dropped.
fn recounted(diff: &str) -> String {
    let lines: Vec<&str> = diff.trim_end().lines().collect();
    let starts_file =
        |at: usize| lines[at].starts_with("--- ") && lines.get(at + 1).is_some_and(|next| next.starts_with("+++ "));
    let is_body =
        |at: &usize| !starts_file(*at) && (lines[*at].is_empty() || lines[*at].starts_with([' ', '+', '-', '\\']));
    // Hunks must not overlap, on either side. They are found by their text, so a start is only a hint.
    let (mut patch, mut first_free) = (String::new(), 1_usize);
    for (at, line) in lines.iter().enumerate() {
        if starts_file(at) {
            patch += &format!("{line}\n{}\n", lines[at + 1]);
            first_free = 1;
        } else if line.starts_with("@@") {
            let mut body: Vec<&str> = (at + 1..lines.len()).take_while(is_body).map(|at| lines[at]).collect();
            while body.pop_if(|line| line.is_empty()).is_some() {}
            let [old, new] =
                ['+', '-'].map(|other| body.iter().filter(|line| !line.starts_with([other, '\\'])).count());
            let hint: Option<usize> = HUNK_START.captures(line).and_then(|found| found[1].parse().ok());
            let start = first_free.max(hint.unwrap_or(0));
            first_free = start + old.max(new) + 1;
            // Lines that are only added go after the line that is named.
            let old_start = if old == 0 { hint.unwrap_or(0) } else { start };
            let new_start = if old == 0 { old_start + 1 } else { start };
            patch += &format!("@@ -{old_start},{old} +{new_start},{new} @@\n");
            patch.extend(body.iter().map(|line| if line.is_empty() { " \n".to_owned() } else { format!("{line}\n") }));
        }
    }
    patch
}

/// Whether a block is the file as it is, a later part of it, or a start that was cut off.
fn is_quoted(block: &CodeBlock<'_>, file: &File) -> bool {
    let squeezed = |text: &str| text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<String>();
    let Some(text) = file.text() else { return false };
    let (whole, part) = (squeezed(text), squeezed(&block.code));
    // Indentation alone can mend a file.
    let is_same = text.replace('\r', "").trim() == block.code.replace('\r', "").trim();
    is_same || whole.find(&part).is_some_and(|start| start > 0 || !block.closed && part != whole)
}

/// The file that is named on the fence, on the line above it, or in a comment on the block's first line.
fn path_of(prose: &str, block: &CodeBlock<'_>, files: &Files, tests: &TestPaths) -> Option<String> {
    let mut above = prose.lines().rev().filter(|line| !line.trim().is_empty());
    let (fence, heading) = (above.next()?, above.next().unwrap_or_default());
    let fitting = |name: &str| resolved(name, files).filter(|path| fits(block, path));
    let named =
        |line: &str| -> Vec<String> { PATH.find_iter(line).filter_map(|word| fitting(word.as_str())).collect() };
    let labelled = |line: &str| fitting(&LABEL.captures(line)?[1]);
    let comment = block.code.lines().next().filter(|line| line.starts_with(['#', '/']));
    let in_a_sentence = || match &named(heading)[..] {
        [path] if files.contains_key(path) && !tests.holds(path) => Some(path.clone()),
        _ => None,
    };
    named(fence).pop().or_else(|| labelled(heading)).or_else(|| labelled(comment?)).or_else(in_a_sentence)
}

/// The file that `name` stands for: itself, the only one whose path ends so, or a new one if it looks like a path.
fn resolved(name: &str, files: &Files) -> Option<String> {
    let name = name.trim_start_matches("./");
    if files.contains_key(name) {
        return Some(name.to_owned());
    }
    let ending = format!("/{name}");
    let (_, extension) = name.rsplit_once('.')?;
    match files.keys().filter(|path| path.ends_with(&ending)).collect::<Vec<_>>()[..] {
        [path] => Some(path.clone()),
        _ => (extension.len() <= 5 && extension.chars().all(|c| c.is_ascii_lowercase())).then(|| name.to_owned()),
    }
}

fn language_of(path: &str) -> Option<Language> {
    Language::from_name(path.rsplit_once('.')?.1)
}

fn fits(block: &CodeBlock<'_>, path: &str) -> bool {
    let is_alike = |a: Language, b: Language| {
        let families = [[Language::C, Language::Cpp], [Language::JavaScript, Language::TypeScript]];
        a == b || families.iter().any(|family| family.contains(&a) && family.contains(&b))
    };
    match block.language.zip(language_of(path)) {
        Some((tagged, named)) => is_alike(tagged, named),
        None => !TRANSCRIPTS.contains(&block.tag) || path.ends_with(".sh"),
    }
}

/// A block needs no name where the project has only one source file in its language.
fn sole_source(files: &Files, tests: &TestPaths, blocks: &[CodeBlock<'_>]) -> Option<(String, Option<String>)> {
    let is_new =
        |block: &&CodeBlock<'_>| block.language.is_some() && !files.values().any(|file| is_quoted(block, file));
    let block = blocks.iter().filter(is_new).max_by_key(|block| block.code.len())?;
    let sources = files.keys().filter(|path| language_of(path) == block.language && !tests.holds(path));
    let [path] = sources.collect::<Vec<_>>()[..] else { return None };
    Some((path.clone(), Some(format!("{}\n", block.code.trim_end()))))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: &str = "from pkg.a import x\n\ndef test_x():\n    assert x == 2\n";

    fn change(reply: &str) -> Option<Vec<(String, Option<String>)>> {
        let files = [("pkg/a.py", "x = 1\n\ny = 1\n"), ("pkg/b.py", "z = 1\n"), ("tests/test_a.py", TEST)];
        let repository = Repository {
            files: files.map(|(path, text)| (path.to_owned(), File::plain(text))).into(),
            tests: vec!["tests".to_owned()],
            ..Repository::default()
        };
        Some(change_in(&repository, reply).ok()?.into_iter().collect())
    }

    fn written(path: &str, text: &str) -> Option<Vec<(String, Option<String>)>> {
        Some(vec![(path.to_owned(), Some(text.to_owned()))])
    }

    #[test]
    fn a_file_is_found_under_any_kind_of_heading() {
        for head in [
            "pkg/a.py\n```python",
            "### 1. **File: `pkg/a.py`** (updated)\n\n```python",
            "Here is the mended `a.py`:\n```",
            "```python title=\"./pkg/a.py\"",
        ] {
            assert_eq!(
                change(&format!("Sure.\n\n{head}\nx = 2\n```\nDone.")),
                written("pkg/a.py", "x = 2\n"),
                "{head}"
            );
        }
        assert_eq!(change("```python\n# pkg/c.py\nw = 2\n```"), written("pkg/c.py", "# pkg/c.py\nw = 2\n"));
        assert_eq!(change("DELETE pkg/b.py"), Some(vec![("pkg/b.py".to_owned(), None)]));
    }

    #[test]
    fn a_diff_applies_whatever_its_line_counts() {
        for header in ["@@ -1,3 +1,3 @@", "@@ -7,9 +7,1 @@", "@@ ... @@"] {
            let diff = format!("--- a/pkg/a.py\n+++ b/pkg/a.py\n{header}\n-x = 1\n+x = 2\n\n y = 1\n");
            for reply in [format!("```diff\n{diff}```"), format!("Here:\n{diff}\nDone.")] {
                assert_eq!(change(&reply), written("pkg/a.py", "x = 2\n\ny = 1\n"), "{reply}");
            }
        }
        assert_eq!(
            change("```diff\n--- /dev/null\n+++ b/c.py\n@@ -0,0 +1,5 @@\n+w = 2\n```"),
            written("c.py", "w = 2\n")
        );
    }

    #[test]
    fn a_test_that_is_only_quoted_or_run_is_not_changed() {
        for reply in [
            "The check in tests/test_a.py should read:\n```python\nassert x == 1\n```".to_owned(),
            "tests/test_a.py\n```python\nassert x == 2\n```".to_owned(),
            "tests/test_a.py:\n```bash\npytest\n```".to_owned(),
            format!("tests/test_a.py\n```python\n{TEST}\n```"),
            "tests/test_a.py\n```python\nfrom pkg.a imp".to_owned(),
        ] {
            assert_eq!(change(&reply), None, "{reply}");
        }
        assert_eq!(change("tests/test_a.py\n```python\npass\n```"), written("tests/test_a.py", "pass\n"));
    }
}
