//! What a file is for, as far as its path tells.

use crate::pattern::{Pattern, pattern};

/// Tests, their helpers and their data, where the usual runners and layouts put them.
pub fn is_test(path: &str) -> bool {
    static TESTS: Pattern = pattern(concat!(
        r"(^|/)(tests?|specs?|__tests__|__mocks__|__snapshots__|snapshots|testdata|test[-_]\w+|\w+[-_]tests|e2e)/",
        r"|(^|/)(test_[^/]*|tests?|conftest)\.(py|rs|c|cc|cpp|[cm]?[jt]s)$",
        r"|[._-](test|tests|spec|unittest)\.(py|go|rs|c|cc|cpp|[cm]?[jt]sx?)$",
        r"|(Test|Tests|IT)\.(java|cpp)$|\.(snap|golden)$",
    ));
    TESTS.is_in(path)
}

/// What no test's outcome depends on.
pub fn is_prose(path: &str) -> bool {
    static PROSE: Pattern = pattern(
        r"(?i)(^|/)(readme|change(s|log)|history|licen[cs]e|authors|notes|\.gitignore|\.gitkeep)[^/]*$|^[^/]*\.(md|rst)$|^docs?/",
    );
    PROSE.is_in(path)
}

/// Other people's code, and what a build or a test run leaves behind.
pub fn is_foreign(path: &str) -> bool {
    static FOREIGN: Pattern = pattern(
        r"(^|/)(node_modules|vendor|third[-_]party|site-packages|\.venv|__pycache__|\.pytest_cache|\.git)/|^(target|dist)/|\.min\.js$",
    );
    FOREIGN.is_in(path)
}

/// Programs beside the product, which its tests do not load.
pub fn is_tooling(path: &str) -> bool {
    static TOOLING: Pattern = pattern(
        r"(^|/)(bin|scripts?|tools?|examples?|docs?|bench\w*|fuzz\w*|ci|\.\w+)/|(^|/)(setup|noxfile|tasks|manage|__main__|gulpfile)\.(py|js)$|(^|/)build\.rs$|\.(config|conf|setup)\.\w+$|(^|/)\.[^/]*$",
    );
    TOOLING.is_in(path)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// The name of the folder that holds the file.
pub fn folder_name(path: &str) -> &str {
    path.rsplit('/').nth(1).unwrap_or_default()
}
