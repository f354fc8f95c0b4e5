//! Whether a compiler, an interpreter or a build tool has a flag.

use crate::namespace::Namespace;
use crate::tables::FLAGS;
use crate::{Kind, Resolution, Status, names};

/// Flags that go on with a value of the user's, with nothing between.
const JOINED: [(&str, &[&str]); 5] = [
    (
        "gcc",
        &[
            "-D",
            "-U",
            "-I",
            "-L",
            "-l",
            "-O",
            "-g",
            "-Wl,",
            "-Wa,",
            "-Wp,",
            "-fdump-",
            "-fplugin-arg-",
            "-ffixed-",
            "-fcall-",
        ],
    ),
    ("java", &["-D", "-Xmx", "-Xms", "-Xss", "-Xmn", "-Xbootclasspath/"]),
    ("javac", &["-A", "-J", "-XD", "-Xdoclint/", "-Xbootclasspath/"]),
    ("python", &["-W", "-X", "-c", "-m", "-Q"]),
    ("go test", &["-test."]),
];

fn scope_of(command: &str) -> &str {
    match command {
        "g++" | "cc" | "c++" | "clang" | "clang++" => "gcc",
        "python3" => "python",
        other => other,
    }
}

pub(crate) fn knows(command: &str) -> bool {
    !command.is_empty() && FLAGS.has_scope(scope_of(command))
}

pub(crate) fn resolve(command: &str, flag: &str) -> Resolution {
    let tool = scope_of(command);
    if !knows(command) {
        return Resolution::unknown(Kind::Flag, flag, format!("the flags of `{command}` are not listed"));
    }
    let is_joined = JOINED.iter().any(|(of, starts)| *of == tool && starts.iter().any(|start| flag.starts_with(start)));
    let (scopes, key) = listed_as(tool, flag);
    let exists = is_joined || scopes.iter().any(|scope| FLAGS.lists(scope, &key)) || is_shorthand(tool, &key);
    let depends_on_build = match tool {
        "gcc" => !["-f", "-W", "-std=", "--"].iter().any(|start| flag.starts_with(start)),
        "node" => key.starts_with("--experimental-") || key.starts_with("--harmony"),
        // Single letters take their values directly.
        _ => tool != "python" && !tool.starts_with("go ") && key.len() == 2,
    };
    if !exists && depends_on_build {
        return Resolution::unknown(Kind::Flag, flag, "such flags differ between targets and releases");
    }
    let owner = if tool == "gcc" { "GCC and Clang".to_owned() } else { format!("`{command}`") };
    let status = if exists { Status::Exists } else { Status::Absent };
    let near = || names::nearest(&key, scopes.iter().flat_map(|scope| FLAGS.names(scope)));
    let suggestion = (!exists).then(near).flatten().map(|near| {
        let (own, other) = (key.trim_start_matches('-'), near.trim_start_matches('-'));
        flag.strip_suffix(own).filter(|_| own != other).map_or(near.clone(), |start| format!("{start}{other}"))
    });
    let source = format!("{} {owner}", FLAGS.description());
    Resolution { date: Some(FLAGS.date().to_owned()), suggestion, ..Resolution::new(status, Kind::Flag, flag, source) }
}

/// Where a flag would be listed, and as what.
fn listed_as<'a>(tool: &'a str, flag: &str) -> (Vec<&'a str>, String) {
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    match (tool, name) {
        ("gcc", "-std") => (vec!["cc -std"], value.to_owned()),
        ("gcc", "-fsanitize") => (vec!["cc -fsanitize"], value.to_owned()),
        // GCC accepts any -Wno-X in silence, so it is X that counts.
        ("gcc", "-Werror" | "-Wno-error") if !value.is_empty() => (vec!["gcc", "clang"], format!("-W{value}")),
        ("gcc", _) => {
            let positive = name.replacen("-fno-", "-f", 1).replacen("-Wno-", "-W", 1).replacen("--no-", "--", 1);
            // The old spelling of a value, as in -ftemplate-depth-128.
            let (start, end) = positive.rsplit_once('-').unwrap_or_default();
            (vec!["gcc", "clang"], if end.parse::<u32>().is_ok() { start.to_owned() } else { positive })
        }
        ("rustc", _) if name.starts_with("-C") => (vec!["rustc -C"], name[2..].trim().replace('_', "-")),
        ("java", _) if name.starts_with("-XX:") => {
            (vec!["java -XX"], name[4..].trim_start_matches(['+', '-']).to_owned())
        }
        ("java" | "javac", _) => (vec![tool], name.split(':').next().unwrap_or(name).to_owned()),
        ("node", _) => (vec![tool], name.replace('_', "-").replacen("--no-", "--", 1)),
        _ if tool.starts_with("go ") => (vec![tool], name.replacen("--", "-", 1)),
        _ => (vec![tool], name.to_owned()),
    }
}

/// Python's letters may be run together, pip takes the start of an option, and V8's negations need no hyphen.
fn is_shorthand(tool: &str, flag: &str) -> bool {
    match tool {
        "python" if !flag.starts_with("--") => {
            let letters = flag.split_inclusive(['W', 'X', 'c', 'm']).next().unwrap_or(flag);
            letters.chars().skip(1).all(|letter| FLAGS.lists(tool, &format!("-{letter}")))
        }
        "pip install" => FLAGS.names(tool).iter().any(|option| option.starts_with(flag)),
        "node" => FLAGS.lists(tool, &flag.replacen("--no", "--", 1)),
        _ => false,
    }
}
