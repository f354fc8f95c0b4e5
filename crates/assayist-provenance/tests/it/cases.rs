//! Files of cases: each starts with a line `=== what is expected: what it shows`.

use std::path::Path;

use assayist_core::Language;

pub struct Case {
    pub language: Language,
    pub expected: Vec<String>,
    pub title: String,
    pub code: String,
}

/// The cases in `folder`, which has one file a language.
pub fn read(folder: &str) -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it").join(folder);
    let mut cases = Vec::new();
    for language in Language::ALL {
        let text = std::fs::read_to_string(folder.join(format!("{}.txt", language.id()))).unwrap().replace('\r', "");
        for case in format!("\n{text}").split("\n=== ").skip(1) {
            let (header, code) = case.split_once('\n').unwrap();
            let (expected, title) = header.split_once(": ").unwrap();
            let expected = expected.split(' ').map(str::to_owned).collect();
            cases.push(Case { language, expected, title: format!("{language}: {title}"), code: format!("{code}\n") });
        }
    }
    cases
}
