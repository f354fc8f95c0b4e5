//! Python modules that have no Python file, or not under their name, until the project is built.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Project, read};

const BUILD_FILES: [&str; 7] =
    ["setup.py", "setup.cfg", "pyproject.toml", "build.py", "meson.build", "CMakeLists.txt", "Cargo.toml"];
/// A build makes a module of the same stem from such a file.
const INPUTS: [&str; 13] =
    [".pyx", ".c", ".cc", ".cpp", ".cu", ".f90", ".pyf", ".i", ".ui", ".qrc", ".g4", ".py.in", ".pyx.in"];

impl Project {
    /// Whether the build names a module whose last part is `name`, or has a source for one.
    pub(crate) fn builds_module(&self, name: &str) -> bool {
        let gather = || {
            let files = BUILD_FILES.iter().flat_map(|file| {
                self.named(file.split('.').next().unwrap_or(file)).iter().filter(move |path| path.ends_with(file))
            });
            files.filter_map(|file| read(file)).flat_map(|text| modules_in(&text)).collect::<BTreeSet<_>>()
        };
        let is_input = |path: &std::path::PathBuf| INPUTS.iter().any(|end| path.ends_with(format!("{name}{end}")));
        self.built.get_or_init(gather).contains(name) || self.named(name).iter().any(is_input)
    }
}

/// The last part of each module that a build file names.
fn modules_in(text: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let call = r#"(?:Extension|extension_module|add_module|add_library|add_extension|set_source)\(\s*(?:name\s*=\s*)?["']?"#;
        let key = r#"(?:module-name|target|write_to|version[-_]file|(?:\[lib\]|ext-modules)[^"']*name)\s*=\s*["']"#;
        let module = format!(r"(?:{call}|{key})([\w./]+)");
        let table = r"(?s)package[-_]dir\b(.*?)(?:\}|\n\[|\n\r?\n|\z)";
        [&module, table, r#"([\w.]+)["']?\s*[:=]"#].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [module, table, key] = &*PATTERNS;
    let keys =
        table.captures_iter(text).filter_map(|table| table.get(1)).flat_map(|table| key.captures_iter(table.as_str()));
    let last = |found: regex::Captures| Some(found[1].trim_end_matches(".py").rsplit(['.', '/']).next()?.to_owned());
    module.captures_iter(text).chain(keys).filter_map(last).collect()
}
