//! The Python package has its tests in Python, which run here against this build of the command.

use std::path::Path;

use assert_cmd::Command;

use crate::support::Workspace;

fn passes(module: &str) {
    let (workspace, python) = (Workspace::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../python"));
    Command::new("python3")
        .args(["-B", "-W", "error::ResourceWarning", "-m", "unittest", module])
        .current_dir(workspace.path(""))
        .env("PYTHONPATH", std::env::join_paths([python.join("tests"), python]).unwrap())
        .env("ASSAYIST_BINARY", env!("CARGO_BIN_EXE_assayist"))
        .env("ASSAYIST_CACHE", workspace.path("cache"))
        .assert()
        .success();
}

#[test]
fn the_grader_and_the_tables() {
    passes("test_grader");
}

#[test]
fn rewards_as_verl_and_trl_ask_for_them() {
    passes("test_callers");
}

#[test]
fn the_columns_of_training_sets() {
    passes("test_columns");
}
