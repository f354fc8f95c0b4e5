use assayist_core::Language::{self, Go, Java, JavaScript, Python, Rust};
use assayist_ground::{Kind, reply_references};

/// Each reference as `line:name`, with a star where it stands in prose.
fn found(reply: &str, language: Option<Language>) -> String {
    let references = reply_references(reply, language).into_iter();
    references
        .map(|one| format!("{}:{}{}", one.line, one.name, if one.in_prose { "*" } else { "" }))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn blocks_share_their_imports() {
    let reply = "Run `pip install zq-a`:\n\n```python\nimport zq_a as z\n```\nThen\n```\nz.go()\n```\n```bash\n$ pip install zq-b==1.2\n```\n";
    assert_eq!(found(reply, Some(Python)), "1:zq-a* 4:zq_a 8:zq_a.go 11:1.2 11:zq-b");
    assert_eq!(found(reply, None), "4:zq_a 11:zq-b");
    let import = reply_references(reply, None).into_iter().find(|one| one.kind == Kind::Module).unwrap();
    assert_eq!(&reply[import.range], "zq_a");
}

#[test]
fn a_reply_without_fences_has_code_but_its_sentences_are_not() {
    let reply = "You can't do that, but here's a way.\nimport the module first\n\nimport zq_a\nzq_a.go()\n";
    assert_eq!(found(reply, Some(Python)), "4:zq_a 5:zq_a.go");
    assert_eq!(found("There is no package zq_a, so I cannot import it.", Some(Python)), "");
}

#[test]
fn install_lines_inside_code() {
    assert_eq!(
        found("```python\n!pip install zq-a\n# pip install zq-b if you lack it\n```", Some(Python)),
        "2:zq-a 3:zq-b*"
    );
}

#[test]
fn pieces_of_manifests() {
    let pom = "```xml\n<dependency>\n<groupId>g</groupId>\n<artifactId>zq-a</artifactId>\n</dependency>\n```";
    assert_eq!(found(pom, Some(Java)), "4:g:zq-a");
    assert_eq!(found("```json\n\"dependencies\": {\"zq-a\": \"^1\"}\n```", Some(JavaScript)), "2:zq-a");
    assert_eq!(found("```toml\n[dependencies]\nzq-a = \"1\"\n```", Some(Rust)), "3:zq-a");
    assert_eq!(found("requirements.txt:\n```\nzq-a\n```\nIt prints:\n```text\ndone\n```", Some(Python)), "3:zq-a");
}

#[test]
fn the_replys_own_files_are_no_packages() {
    assert_eq!(
        found("**helpers.py**\n```python\nx = 1\n```\n```python\nimport helpers, zq_a\n```", Some(Python)),
        "6:zq_a"
    );
    let go = "```\nmodule host.invalid/app\ngo 1.22\n```\n```go\npackage main\nimport \"host.invalid/app/db\"\n```";
    assert_eq!(found(go, Some(Go)), "");
}

#[test]
#[ignore = "needs ty: .ci/install-ty"]
fn a_replys_members_go_to_the_type_checker() {
    let reply = "So:\n\n```python\nfrom datetime import date\n```\n\n```python\ngap = date.today() - date.min\ngap.days, gap.in_weeks()\n```";
    let resolver = crate::offline::offline();
    let references = resolver.reply_references(reply, Language::Python);
    assert_eq!(crate::offline::missing(&resolver, &references), ["timedelta.in_weeks"]);
    assert_eq!(references.last().map(|found| (&reply[found.range.clone()], found.line)), Some(("in_weeks", 9)));
}
