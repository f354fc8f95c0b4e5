//! The module's name, Go version and requirements in `go.mod` and `go.work`.

use super::{Dependency, Manifest};

pub(super) fn module(manifest: &mut Manifest, text: &str) {
    let mut block = None;
    let mut replaced = std::collections::BTreeSet::new();
    for line in text.lines() {
        let words = line.split("//").next().unwrap_or(line).split_whitespace().map(|word| word.trim_matches('"'));
        let words: Vec<&str> = block.into_iter().chain(words).collect();
        match words[..] {
            [directive, "("] => block = Some(directive),
            [_, ")"] => block = None,
            ["module", name] => manifest.own_names.push(name.to_owned()),
            ["go", version] => manifest.toolchain = Some(version.to_owned()),
            ["require", name, version] => {
                manifest
                    .dependencies
                    .push(Dependency { pinned: Some(version.to_owned()), ..Dependency::new(name, true) });
            }
            ["replace", name, ..] => replaced.extend([name]),
            _ => {}
        }
    }
    manifest.dependencies.retain(|dependency| !replaced.contains(dependency.name.as_str()));
    manifest.dependencies.extend(replaced.into_iter().map(|name| Dependency::new(name, false)));
}
