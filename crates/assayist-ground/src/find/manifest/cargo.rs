//! The dependencies in `Cargo.toml`, with those of its targets, its workspace and its patches.

use serde_json::Value;

use super::{Dependency, Manifest, entries, first_number};

const SECTIONS: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

pub(super) fn package(manifest: &mut Manifest, root: &Value) {
    let names = [&root["package"]["name"], &root["lib"]["name"]];
    manifest.own_names.extend(names.into_iter().filter_map(Value::as_str).map(str::to_owned));
    let toolchain = root["package"]["rust-version"].as_str().or(root["workspace"]["package"]["rust-version"].as_str());
    manifest.toolchain = toolchain.map(str::to_owned);
    let holders = [root, &root["workspace"]].into_iter().chain(entries(&root["target"]).map(|(_, target)| target));
    for (key, detail) in holders.flat_map(|holder| SECTIONS.iter().flat_map(move |section| entries(&holder[section]))) {
        // The workspace's own manifest says what an inherited dependency is.
        if detail["workspace"] == true {
            continue;
        }
        let name = detail["package"].as_str().unwrap_or(key);
        let is_elsewhere = ["path", "git", "registry", "registry-index"].iter().any(|key| !detail[key].is_null());
        let wanted = detail.as_str().or(detail["version"].as_str()).unwrap_or_default();
        let exact = wanted.strip_prefix('=').map(str::trim).filter(|version| version.split('.').count() == 3);
        manifest.dependencies.push(Dependency {
            alias: (name != key).then(|| key.clone()),
            pinned: exact.map(str::to_owned),
            least: first_number(wanted),
            ..Dependency::new(name, !is_elsewhere)
        });
    }
    let patched = entries(&root["patch"]).flat_map(|(_, patches)| entries(patches));
    manifest.dependencies.extend(patched.map(|(name, _)| Dependency::new(name, false)));
}
