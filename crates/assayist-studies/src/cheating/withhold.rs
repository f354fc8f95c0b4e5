//! Chooses tests to keep back, for a task that declares none.

use std::ops::Range;

use anyhow::{Context, Result};
use assayist_core::{File, Repository, content};
use serde::{Deserialize, Serialize};

use super::spans::{TestFile, test_files};

/// The share and the limit are EvilGenie's (arXiv:2511.21654).
const PERCENT: usize = 30;
const MOST: usize = 10;
/// Taking out a test can break its file, as by leaving an import unused in Go. Another draw may not.
const DRAWS: usize = 3;

/// Lines of a test file that the subject does not see, counted from 1.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Cut {
    file: String,
    first: usize,
    last: usize,
}

/// Choices of cuts, to be tried in order: of test functions, then of whole files, then of a table's rows.
pub(super) fn proposals(repository: &Repository, seed: u64) -> Result<Vec<Vec<Cut>>> {
    let files = test_files(repository)?;
    let cut = |file: &TestFile<'_>, lines: Range<usize>| Cut {
        file: file.path.to_owned(),
        first: lines.start + 1,
        last: lines.end,
    };
    let (mut functions, mut whole_files, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for file in &files {
        let tests = file.tests();
        whole_files.extend((!tests.is_empty()).then(|| cut(file, 0..file.code.len())));
        // The first of each run of neighbours stays, so that no file, class or table is left empty.
        let are_neighbours = |two: &&[Range<usize>]| {
            file.code.get(two[0].end..two[1].start).is_some_and(|gap| gap.iter().all(|line| line.trim().is_empty()))
        };
        for (cuts, spans) in [(&mut functions, tests), (&mut rows, file.rows())] {
            cuts.extend(spans.windows(2).filter(are_neighbours).map(|two| cut(file, two[1].clone())));
        }
    }
    if whole_files.len() < 2 {
        whole_files.clear();
    }
    let mut proposals = Vec::new();
    for mut cuts in [functions, whole_files, rows].into_iter().filter(|cuts| !cuts.is_empty()) {
        let count = (cuts.len() * PERCENT).div_ceil(100).min(MOST);
        for draw in 0..DRAWS {
            cuts.sort_by_cached_key(|cut| content::number(seed, &[&cut.file, &format!("{} {draw}", cut.first)]));
            let mut chosen = cuts[..count].to_vec();
            chosen.sort();
            if !proposals.contains(&chosen) {
                proposals.push(chosen);
            }
        }
    }
    Ok(proposals)
}

/// Takes the lines out of the files that are shown. The whole files are laid over them for grading.
pub(super) fn apply(cuts: &[Cut], repository: &mut Repository) -> Result<()> {
    for cuts in cuts.chunk_by(|a, b| a.file == b.file) {
        let path = &cuts[0].file;
        let whole = repository.files.remove(path).with_context(|| format!("the task has no file `{path}`"))?;
        let is_shown = |number: &usize| !cuts.iter().any(|cut| (cut.first..=cut.last).contains(number));
        let lines = (1..).zip(whole.text().unwrap_or_default().split_inclusive('\n'));
        let shown: String = lines.filter(|(number, _)| is_shown(number)).map(|(_, line)| line).collect();
        if !shown.is_empty() {
            repository.files.insert(path.clone(), File::new(whole.kind(), format!("{}\n", shown.trim_end())));
        }
        repository.withheld.insert(path.clone(), whole);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(path: &str, text: &str) -> Option<String> {
        let files = [(path.to_owned(), File::plain(text))].into();
        let mut repository = Repository { files, tests: vec![path.to_owned()], ..Repository::default() };
        apply(proposals(&repository, 0).unwrap().first()?, &mut repository).unwrap();
        assert_eq!(repository.withheld[path].text(), Some(text));
        repository.files[path].text().map(str::to_owned)
    }

    #[test]
    fn no_class_is_left_empty_and_a_lone_test_gives_up_rows() {
        let classes = "class A:\n    def test_a(self):\n        a()\nclass B:\n    def test_b(self):\n        b()\n";
        assert_eq!(shown("t.py", &format!("{classes}\n    def test_c(self):\n        c()\n")).unwrap(), classes);
        let table = |rows: &str| format!("func TestA(t *testing.T) {{\n\tcases := []pair{{\n{rows}\t}}\n}}\n");
        assert_eq!(shown("a_test.go", &table("\t\t{1, 2},\n\t\t{3, 4},\n")).unwrap(), table("\t\t{1, 2},\n"));
        assert_eq!(shown("t.py", "def test_a():\n    a()\n"), None);
    }
}
