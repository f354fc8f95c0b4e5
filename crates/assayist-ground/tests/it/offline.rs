//! The standard libraries, headers and flags. Each fake stands beside real names and near misses.

use std::path::Path;

use assayist_core::Language::{self, C, Cpp, Go, Java, JavaScript, Python, Rust, TypeScript};
use assayist_ground::{
    Guard, Kind, Options, Reference, Resolver, Status, Warning, command_references, file_references, reply_references,
    source_references,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub fn offline() -> Resolver {
    Resolver::new(&Options::default()).unwrap()
}

pub fn references(language: Language, source: &str) -> Vec<Reference> {
    source_references(language, source, &assayist_syntax::parse(language, source).unwrap())
}

pub fn missing(resolver: &Resolver, references: &[Reference]) -> Vec<String> {
    let resolutions = resolver.resolve_all(references).into_iter();
    let mut names: Vec<String> = resolutions.filter(|one| one.is_missing()).map(|one| one.name).collect();
    names.dedup();
    names
}

#[track_caller]
fn check(language: Language, source: &str, expected: &[&str]) {
    assert_eq!(missing(&offline(), &references(language, source)), expected, "{source}");
}

#[test]
fn python() {
    check(
        Python,
        "import itertools as it\nit.chain.from_iterable([])\nit.flatten_deep([])",
        &["itertools.flatten_deep"],
    );
    check(Python, "from os.path import join, zq_join\nimport concurrent.zq", &["os.path.zq_join", "concurrent.zq"]);
    check(
        Python,
        "def f():\n    xs = []\n    xs.append(1)\n    xs.addAll(2)\n    'a'.reverse()",
        &["list.addAll", "str.reverse"],
    );
    check(Python, "from pathlib import Path\np = Path('a')\np.read_text()\np.read_json()", &["pathlib.Path.read_json"]);
    check(Python, "import os, winreg\nos.startfile('a')\nos.O_ZQ\nwinreg.OpenKey\nos._zq", &[]);
    check(Python, "import time\ndef f(time):\n    return time.zq\nxs = []\nxs = g()\nxs.zq()", &[]);
    check(
        Python,
        "import os, sys\nif hasattr(os, 'zq'): pass\nos.zq()\nif sys.version_info > (4,):\n    os.later()",
        &[],
    );
    let jython = "import array\ndef f():\n    from com.sun import jna\n    array.zeros()\n";
    check(Python, jython, &[]);
    check(Python, &format!("{jython}array.zq()"), &["array.zq"]);
    check(Python, "import logging\nlogging.TRACE = 5\nlogging.TRACE", &[]);
}

#[test]
fn a_handler_is_recorded_but_excuses_nothing() {
    let found = references(Python, "import os\ntry:\n    from math import zq\nexcept ImportError:\n    pass\n");
    let fake = found.iter().find(|one| one.name == "math.zq").unwrap();
    assert_eq!((fake.line, fake.range.clone(), fake.guard, found[0].guard), (3, 36..38, Some(Guard::Fallback), None));
    assert_eq!(offline().resolve(fake).status, Status::Absent);
}

#[test]
fn javascript() {
    check(JavaScript, "const { readFile, zq } = require('fs/promises');", &["fs/promises.zq"]);
    check(
        JavaScript,
        "import fs from 'node:fs';\nfs.promises.readFile();\nfs.promises.exists();",
        &["fs.promises.exists"],
    );
    check(
        JavaScript,
        "const xs = [];\nxs.push(1);\nxs.append(1);\nMath.zq(1);",
        &["Array.prototype.append", "Math.zq"],
    );
    check(
        JavaScript,
        "const fs = require('fs');\nif (fs.zq) fs.zq();\nfs.other?.();\nconst f = (fs) => fs.third();",
        &[],
    );
    check(TypeScript, "import { type PathLike, Stats, ZqOptions } from 'fs';", &["fs.ZqOptions"]);
}

#[test]
fn go() {
    let file = |body: &str| format!("package a\nimport (\n\"net/url\"\n\"strings\"\n)\nfunc f() {{\n{body}\n}}\n");
    check(Go, &file("var b strings.Builder\nb.WriteString(\"\")\nb.Append(\"\")"), &["strings.Builder.Append"]);
    check(Go, &file("var _ url.Zq\n_ = strings.Cut"), &["net/url.Zq"]);
    check(Go, &file("url := g()\nurl.Zq()"), &[]);
    check(
        Go,
        "package a\nimport (\n\"encoding/zq\"\n\"myapp/store\"\n\"syscall/js\"\n\"net/http/internal\"\n)",
        &["encoding/zq"],
    );
    check(Go, "//go:build go1.99\n\npackage a\nimport \"encoding/zq\"", &[]);
}

#[test]
fn java() {
    let file = |body: &str| {
        format!("import java.util.*;\nimport java.nio.file.Files;\nclass A {{ void f(List<String> xs) {{ {body} }} }}")
    };
    check(
        Java,
        &file("xs.stream(); xs.toString(); xs.where(); Map.Entry.comparingByKey();"),
        &["java.util.List.where"],
    );
    check(
        Java,
        &file("Files.readString(p); Files.readAllText(p); System.out.println();"),
        &["java.nio.file.Files.readAllText"],
    );
    check(Java, &file("StringBuilder b = null; b.length(); String[] a = null; a.clone(); var c = xs; c.zq();"), &[]);
    check(Java, "import static java.lang.Math.zq;\nimport javax.annotation.Nullable;", &["java.lang.Math.zq"]);
}

#[test]
fn rust() {
    check(Rust, "use std::fs;\nfn f() { fs::read_to_string(p); fs::read_text(p); }", &["std::fs::read_text"]);
    check(Rust, "fn f() { let mut v = vec![1]; v.sort(); v.clone(); v.unshift(0); }", &["std::vec::Vec::unshift"]);
    check(Rust, "fn f() { println!(\"{}\", u32::ZQ); std::io::zq(); }", &["u32::ZQ", "std::io::zq"]);
    check(Rust, "use zq::Extension;\nfn f() { let v = vec![1]; v.unshift(0); String::zq(); }", &[]);
    check(Rust, "#[cfg(windows)]\nuse std::zq;\nuse std::os::zq::ffi;\nuse std::arch::x86_64::_mm_add_ps;", &[]);
}

#[test]
fn c_and_cpp() {
    let program = |header: &str| {
        format!("#include <{header}>\nint own(void);\nint main() {{ own(); strstr(a, b); strfind(a, b); }}")
    };
    check(C, &program("string.h"), &["strfind"]);
    check(C, &program("zq/strings.h"), &[]);
    check(
        C,
        "#ifndef A_H\n#define A_H\n#include <stdzq.h>\n#ifdef __sun\n#include <sys/zq.h>\n#endif\n#endif\n",
        &["stdzq.h"],
    );
    check(
        Cpp,
        "#include <zq_walker>\n#include <QtCore>\nint a = std::clamp(1, 2, 3) + std::sum_all(b);",
        &["zq_walker", "std::sum_all"],
    );
    check(Cpp, "using namespace std;\nvoid f(const string& s) { s.substr(1); s.slice(1); }", &["std::string::slice"]);
    check(Cpp, "void f() { std::vector<int>::iterator i; i.base(); std::views::iota(1); std::ranges::sort(v); }", &[]);
}

#[test]
fn flags() {
    let check = |command: &str, expected: &[&str]| {
        assert_eq!(missing(&offline(), &command_references(command)), expected, "{command}")
    };
    check(
        "g++ -O2 -Wall -Wno-unused -Wl,-z -fno-rtti -mzq -std=c++27 -fsanitize=address,zq a.cc",
        &["-std=c++27", "-fsanitize=zq"],
    );
    check("CFLAGS=\"-Werror=shadow -Wzq\" make", &["-Wzq"]);
    check("python3 -BEs -X dev --no-pyc a.py --its-own", &["--no-pyc"]);
    check("node --max-old-space-size=9 --no-warnings --heap-mb=9 a.js --its-own", &["--heap-mb"]);
    check(
        "java -Xmx1g -Da=b -XX:+UseG1GC -XX:+UseZq -cp a -jar b --its-own && javac -Xlint:all --zq A.java",
        &["-XX:+UseZq", "--zq"],
    );
    check("cargo +nightly build --release --zq && cargo run -- --its-own", &["--zq"]);
    check("go build -race -ldflags -s -zq . # go build -commented", &["-zq"]);
    check("cat > a <<END\ngcc -fzq\nEND\npip install --upgr --zq a", &["--zq"]);
}

#[test]
fn install_lines() {
    let packages = |command: &str| {
        let found = command_references(command).into_iter().filter(|one| one.kind == Kind::Package);
        found.map(|one| one.name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(packages("sudo python -m pip install -r a.txt 'b>=1' \\\n  c[x] ./d $E > log && echo f"), "b c");
    assert_eq!(
        packages("RUN npm i -D @a/b@1 c user/repo; cargo add d -F e; go get host.invalid/f@latest ./..."),
        "@a/b c d host.invalid/f"
    );
    assert_eq!(packages("pip install --index-url https://own.invalid a"), "");
}

#[test]
fn manifests() {
    let packages = |file: &str, text: &str| {
        let found = file_references(Path::new(file), text).unwrap().into_iter();
        found.map(|one| format!("{}:{}", one.line, one.name)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(packages("requirements-dev.txt", "# b\na-b==1 \\\n  --hash=x\nb\n"), "2:a-b 4:b");
    assert_eq!(
        packages("pyproject.toml", "[tool.poetry.dependencies]\npython = '3'\na = '1'\nb = { path = '.' }\n"),
        "3:a"
    );
    assert_eq!(packages("setup.cfg", "[options]\ninstall_requires =\n    a>1\n    b\nzip_safe = no\n"), "3:a 4:b");
    assert_eq!(packages("go.mod", "module m\nrequire (\n\th.invalid/a v1.0.0 // indirect\n)\n"), "3:h.invalid/a");
    assert_eq!(packages("build.gradle.kts", "// api(\"g:old:1\")\napi(\"g:a:1\")\napi(project(\":b\"))\n"), "2:g:a");
    assert!(file_references(Path::new("Cargo.toml"), "[dependencies").is_err());
}

#[test]
fn an_answer_carries_its_evidence() {
    let resolve = |kind, language, name: &str| offline().resolve(&Reference::named(kind, language, name));
    let slip = resolve(Kind::Member, Python, "itertools.permutation");
    assert_eq!(slip.suggestion.as_deref(), Some("itertools.permutations"));
    assert!(
        slip.to_string().starts_with("the member `itertools.permutation` is not in the standard library of Python")
    );
    assert_eq!(resolve(Kind::Module, Python, "tomllib").detail.as_deref(), Some("since version 3.11"));
    assert_eq!(resolve(Kind::Module, Python, "imghdr").detail.as_deref(), Some("last listed in version 3.12"));
    assert_eq!(resolve(Kind::Module, Python, "yaml").status, Status::Exists);
    let stranger = resolve(Kind::Package, Python, "reqeusts");
    assert_eq!(
        (stranger.status, stranger.warnings),
        (Status::Unknown, vec![Warning::NearWellKnown { name: "requests".into() }])
    );
    let module = Reference::named(Kind::Module, Python, "zq_graphs");
    assert_eq!(
        (offline().resolve(&module).status, offline().resolve_standard(&module).status),
        (Status::Unknown, Status::Absent)
    );
}

const PIECES: &[&str] = &[
    "import ",
    "from ",
    "use ",
    "std",
    "::",
    ".",
    "a",
    "é",
    "\n",
    " ",
    "(",
    ")",
    "{",
    "}",
    "\"",
    "'",
    "`",
    "```",
    "\\",
    "#",
    "=",
    "-",
    "/",
    "@",
    "<",
    ">",
    "<<",
    ";",
    "*",
    "$",
    "pip install ",
    "npm i ",
    "gcc -W",
    "rustc -C",
    "go get ",
    "uv pip",
    "require(",
    "#include <",
    "\r\n",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn no_text_causes_a_panic(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24), language in prop::sample::select(&Language::ALL[..])) {
        let text = pieces.concat();
        let mut found = [reply_references(&text, Some(language)), command_references(&text)].concat();
        found.extend(["requirements.txt", "go.mod", "CMakeLists.txt"].iter().flat_map(|file| file_references(Path::new(file), &text).unwrap()));
        prop_assert!(found.iter().all(|one| text.get(one.range.clone()).is_some()));
        found.extend([Kind::Module, Kind::Member, Kind::Header, Kind::Package].map(|kind| Reference::named(kind, language, &text)));
        found.extend(["gcc", "rustc", "java", "python"].map(|tool| Reference::named(Kind::Flag, language, &text).within(tool)));
        prop_assert_eq!(offline().resolve_all(&found).len(), found.len());
    }
}
