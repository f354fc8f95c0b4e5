use std::fs;

use assayist_io::{Output, rows};
use serde_json::{Value, json};
use tempfile::TempDir;

#[test]
fn a_file_appears_whole_or_not_at_all() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("rows.jsonl");
    fs::write(&path, "old").unwrap();
    let started = || {
        let mut out = Output::create(Some(&path)).unwrap();
        out.write_row(&"x".repeat(100_000)).unwrap();
        out
    };

    drop(started());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    started().finish().unwrap();
    assert_eq!(fs::metadata(&path).unwrap().len(), 100_003);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_gz_name_is_compressed_and_its_folder_is_made() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("new/rows.jsonl.gz");
    let mut out = Output::create(Some(&path)).unwrap();
    out.write_row(&json!({"a": 1})).unwrap();
    out.finish().unwrap();
    assert!(fs::read(&path).unwrap().starts_with(b"\x1f\x8b"));
    assert_eq!(rows::read_all::<Value>(&path).unwrap(), [json!({"a": 1})]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_names_the_file() {
    let mut out = Output::create(Some("/dev/full".as_ref())).unwrap();
    out.write_row(&1).unwrap();
    assert!(format!("{:#}", out.finish().unwrap_err()).contains("cannot write /dev/full: No space left"));
}

#[test]
fn no_output_replaces_an_input_under_any_name_or_one_read_later() {
    let folder = TempDir::new().unwrap();
    let [input, hard, soft] = ["input", "hard", "soft"].map(|name| folder.path().join(name));
    fs::write(&input, "mine").unwrap();
    fs::hard_link(&input, &hard).unwrap();
    std::os::unix::fs::symlink(&input, &soft).unwrap();
    let begun = Output::create(Some(&input)).unwrap();
    assayist_io::read_text(&soft).unwrap();
    assert!(format!("{:#}", begun.finish().unwrap_err()).contains("overwrite the input"));
    assert!([&input, &hard, &soft].iter().all(|name| Output::create(Some(name)).is_err()));
    assert_eq!(fs::read_to_string(&input).unwrap(), "mine");
}
