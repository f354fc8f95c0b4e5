//! Follows `docs/tutorial.md` in an empty folder. Its `python` blocks are saved under the name on their first line, and
//! the commands of its `console` blocks must print what the page shows. `INSTA_UPDATE=always` rewrites the page.

use std::path::Path;
use std::process::Command;

use crate::support::Workspace;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tutorial.md");

/// The block's commands, each with its standard output. Only one whose status the page shows may fail.
fn transcript(workspace: &Workspace, block: &str) -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_assayist")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let (mut text, mut status) = (String::new(), 0);
    let mut commands = block.lines().filter_map(|line| line.strip_prefix("$ ")).peekable();
    while let Some(command) = commands.next() {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("(exit {status}); {command}")]).current_dir(workspace.path(""));
        let output = shell.env("PATH", &path).env("ASSAYIST_CACHE", workspace.path("cache")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        status = output.status.code().unwrap();
        assert!(status == 0 || commands.peek() == Some(&"echo $?"), "{command} exits {status}: {said}");
        assert!(!said.contains("warning") && !said.contains("error"), "{command}: {said}");
        text += &format!("$ {command}\n{}", String::from_utf8(output.stdout).unwrap());
    }
    text
}

#[test]
fn the_tutorials_commands_print_what_it_shows() {
    let (workspace, page) = (Workspace::new(), std::fs::read_to_string(PAGE).unwrap());
    let follow = |part: &str| {
        if let Some(script) = part.strip_prefix("python\n# ") {
            let (name, code) = script.split_once('\n').unwrap();
            workspace.write(name, code);
        }
        match part.strip_prefix("console\n") {
            Some(block) => format!("console\n{}", transcript(&workspace, block)),
            None => part.to_owned(),
        }
    };
    let followed = page.split("```").map(follow).collect::<Vec<_>>().join("```");
    assert!(workspace.path("runs/old/report.html").exists(), "the page's commands were not found");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        return std::fs::write(PAGE, followed).unwrap();
    }
    let difference = page.lines().zip(followed.lines()).find(|(shown, printed)| shown != printed);
    assert!(page == followed, "shown, and printed: {difference:#?}\nINSTA_UPDATE=always rewrites the page.");
}
