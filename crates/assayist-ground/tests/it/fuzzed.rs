//! Damaged manifests, scripts and sources give references that lie within them, or an error.

use std::path::Path;

use assayist_core::Language;
use assayist_ground::{Reference, file_references, reply_references};

use crate::offline::offline;

const FILES: [(&str, &str); 12] = [
    (
        "requirements.txt",
        "-r base.txt\nrequests[socks]>=2.31 ; python_version < '3.13' \\\n  --hash=sha256:ab\n-e ./lib # own\n",
    ),
    ("setup.py", "setup(name='app', install_requires=['click>=8', \"rich\"], extras_require={'dev': ['pytest']})\n"),
    ("setup.cfg", "[options]\ninstall_requires =\n    click>=8\n    rich\n"),
    ("pyproject.toml", "[project]\nname = \"app\"\ndependencies = [\"numpy==2.1\", \"lib @ file:///lib\"]\n"),
    (
        "package.json",
        r#"{"name": "app", "dependencies": {"@types/node": "^20", "old": "npm:lodash@4", "ui": "workspace:*"}}"#,
    ),
    ("Cargo.toml", "[dependencies]\njson = { package = \"serde_json\", version = \"1\" }\nown = { path = \"own\" }\n"),
    (
        "go.mod",
        "module example.com/app\ngo 1.22\nrequire (\n\tgolang.org/x/text v0.14.0 // indirect\n)\nreplace a.b/c => ../c\n",
    ),
    (
        "pom.xml",
        "<project><dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId></dependency></dependencies></project>",
    ),
    (
        "build.gradle",
        "dependencies {\n  implementation 'com.google.guava:guava:33.0.0-jre'\n  api(\"junit:junit:$v\")\n}\n",
    ),
    ("Dockerfile", "RUN pip install --no-cache-dir 'flask>=3' \\\n && npm i -g typescript@5 | tee \"$LOG\"\n"),
    ("Makefile", "CFLAGS += -Wall -std=c11\nall:\n\t$(CC) -O2 -o $@ $(shell ls *.c) && cargo add serde\n"),
    ("CMakeLists.txt", "add_compile_options(-Wextra \"-fno-rtti\")\nif(MSVC)\n  set(CMAKE_C_FLAGS \"/W4\")\nendif()\n"),
];

const REPLIES: [&str; 6] = [
    "Run `pip install rich==13.7`:\n```python\nimport os.path as p\nfrom . import a\ntry:\n    xs = []\n    xs.append(p.join('é'))\nexcept ImportError:\n    pass\n```",
    "```ts\nimport fs, { type Stats } from 'node:fs';\ninterface Box<out T> {\n  <U>(u: U): T\n}\nconst { join } = require('path');\nfs.readFileSync(join('a'));\n```",
    "```go\npackage main\nimport (\n\ts \"strings\"\n)\nfunc main() { var b s.Builder; b.Len() }\n```",
    "```rust\nuse std::{collections::HashMap as Map, io::*};\nfn main() { let m: Map<u8, u8> = Map::new(); m.len(); }\n```",
    "```java\nimport static java.lang.Math.*;\nimport java.util.List;\nclass A { int f(List<String> xs) { return xs.size(); } }\n```",
    "```cpp\n#if X\n#include <vector>\n#endif\nint main() { std::vector<int> v; v.size(); }\n```\n```sh\ng++ -O2 a.cpp\n```",
];

#[test]
fn fuzzed_manifests_scripts_and_replies() {
    let resolver = offline();
    let check = |text: &str, found: &[Reference]| {
        assert!(found.iter().all(|one| text.get(one.range.clone()).is_some()));
        assert_eq!(resolver.resolve_all(found).len(), found.len());
    };
    for (name, example) in FILES {
        assert!(!file_references(Path::new(name), example).unwrap().is_empty(), "{name}");
        crate::fuzz::text(&[example], |text| check(text, &file_references(Path::new(name), text).unwrap_or_default()));
    }
    crate::fuzz::text(&REPLIES, |text| check(text, &reply_references(text, Some(Language::Python))));
}
