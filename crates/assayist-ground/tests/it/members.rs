//! Members of published packages, read from their archives.

use assayist_core::Language::{self, Go, Java, Python, Rust, TypeScript};
use assayist_ground::{Ecosystem, Kind, Reference, Status};

use crate::mock::{Files, LONG_AGO, Mock, Reply};
use crate::offline::{missing, references};

fn check(
    ecosystem: Ecosystem,
    (name, version): (&str, &str),
    files: Files,
    language: Language,
    source: &str,
    expected: &[&str],
) {
    let mock = Mock::start();
    mock.publish(ecosystem, name, LONG_AGO, &[(version, files)]);
    assert_eq!(missing(&mock.resolver(), &references(language, source)), expected);
}

#[test]
fn a_wheel() {
    let files: Files = &[
        ("zq_kit/__init__.py", b"from .core import (\n    Table,\n    load as read,\n)\nfrom .extra import *\nLIMIT: int = 1\n"),
        ("zq_kit/core.py", b"class Base:\n    def size(self): ...\nclass Table(Base):\n    def rows(self):\n        local = 1\ndef load(): ...\n"),
        ("zq_kit/extra.py", b"def starred(): ...\n'''\ndef quoted(): ...\n'''\n"),
        ("zq_kit/made.py", b"for name in NAMES:\n    globals()[name] = 1\n"),
        ("zq_kit/made.pyi", b"NAMES: list\n"),
        ("zq_kit/typed/__init__.py", b"from zq_kit.lazy import *\n"),
        ("zq_kit/typed/__init__.pyi", b"one: int\n"),
        ("zq_kit/lazy.py", b"def __getattr__(name): ...\n"),
        ("zq_kit/native.cpython-312.so", b""),
    ];
    let source = "import zq_kit as z\nz.read, z.LIMIT, z.starred, z.lazy.any, z.native.any, z.core.load\nz.load, z.quoted\n\
        t = z.Table()\nt.size(), t.rows(), t.local()\nimport zq_kit.gone\nz.made.any, z.typed.one, z.typed.two";
    check(
        Ecosystem::Pypi,
        ("zq-kit", "1.0"),
        files,
        Python,
        source,
        &["zq_kit.load", "zq_kit.quoted", "zq_kit.Table.local", "zq_kit.gone", "zq_kit.typed.two"],
    );
}

#[test]
fn a_tarball_with_declarations() {
    let source = "import { real, Shape, unreal } from 'zq-kit';";
    let types: Files = &[("index.d.ts", b"export function real(): void;\nexport interface Shape {}\n")];
    check(Ecosystem::Npm, ("zq-kit", "1.0.0"), types, TypeScript, source, &["zq-kit.unreal"]);
    check(Ecosystem::Npm, ("zq-kit", "1.0.0"), &[("index.js", b"exports[name] = 1")], TypeScript, source, &[]);
    check(Ecosystem::Npm, ("zq-kit", "1.0.0"), &[("index.d.ts", b"export * from 'other';")], TypeScript, source, &[]);
}

#[test]
fn a_crate() {
    let source = "use zq_kit::{sync::{Lock, Latch}, real};";
    let files: Files =
        &[("src/lib.rs", b"pub mod sync;\npub fn real() {}\n"), ("src/sync.rs", b"pub struct Lock; // No Latch.\n")];
    check(Ecosystem::Crates, ("zq-kit", "1.0.0"), files, Rust, source, &["zq_kit::sync::Latch"]);
    check(Ecosystem::Crates, ("zq-kit", "1.0.0"), &[("src/lib.rs", b"pub use other::*;")], Rust, source, &[]);
}

#[test]
fn a_go_module() {
    let files: Files = &[("kit.go", b"package kit\n\nfunc Real() {}\n\nconst (\n\tLimit = 1\n)\n")];
    let source = "package a\nimport \"host.invalid/Zq/kit\"\nvar _, _, _ = kit.Real, kit.Limit, kit.Unreal";
    check(Ecosystem::Go, ("host.invalid/Zq/kit", "v1.0.0"), files, Go, source, &["host.invalid/Zq/kit.Unreal"]);
}

/// A class file with one method and the given superclass.
fn class_file(base: &str, method: &str) -> Vec<u8> {
    let text = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
    let pool = [text(base), vec![7, 0, 1], text(method)].concat();
    let (class, no_fields, methods) = ([0, 1, 0, 2, 0, 2, 0, 0], [0, 0], [0, 1, 0, 1, 0, 3, 0, 3, 0, 0]);
    [&[0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, 52, 0, 4][..], &pool, &class, &no_fields, &methods].concat()
}

#[test]
fn a_jar() {
    let class = class_file("java/util/ArrayList", "parse");
    let source = "import org.jsoup.Jsoup;\nimport org.jsoup.Unreal;\nimport org.jsoup.other.Jar;\n\
        class A { void f(Jsoup j) { Jsoup.parse(); j.size(); Jsoup.scrape(); } }";
    let expected = ["org.jsoup.Unreal", "org.jsoup.Jsoup.scrape"];
    check(Ecosystem::Maven, ("org.jsoup:jsoup", "1.0"), &[("org/jsoup/Jsoup.class", &class)], Java, source, &expected);
}

#[test]
fn an_older_release_counts_unless_another_is_pinned() {
    let mock = Mock::start();
    let releases: [(&str, Files); 2] =
        [("1.0", &[("zq_kit.py", b"def old(): ...")]), ("2.0", &[("zq_kit.py", b"def new(): ...")])];
    mock.publish(Ecosystem::Pypi, "zq-kit", LONG_AGO, &releases);
    let old = Reference::named(Kind::Member, Python, "zq_kit.old");
    let found = mock.resolver().resolve(&old);
    assert_eq!((found.status, found.detail.as_deref()), (Status::Exists, Some("it is no longer in zq_kit 2.0")));
    let pin = [
        Reference::named(Kind::Package, Python, "zq-kit"),
        Reference::named(Kind::Version, Python, "2.0").within("zq-kit"),
        old,
    ];
    assert_eq!(missing(&mock.resolver(), &pin), ["zq_kit.old"]);
}

#[test]
fn a_declared_wheel_may_supply_a_module_of_another_name() {
    let mock = Mock::start();
    mock.publish(Ecosystem::Pypi, "zq-kit", LONG_AGO, &[("1.0", &[("zq_other/__init__.py", b"")])]);
    let mut found = references(Python, "import zq_other, zq_unreal");
    found.push(Reference::named(Kind::Package, Python, "zq-kit"));
    assert_eq!(missing(&mock.resolver(), &found), ["zq_unreal"]);
}

#[test]
fn an_archive_that_is_broken_or_too_large_leaves_members_unknown() {
    let mock = Mock::start();
    let member = Reference::named(Kind::Member, Python, "zq_kit.unreal");
    mock.publish(Ecosystem::Pypi, "zq-kit", LONG_AGO, &[("1.0", &[])]);
    let oversized = vec![0; (64 << 20) + 1];
    for (archive, why) in [(oversized, "larger than 64 MiB"), (b"PK broken".to_vec(), "was not read")] {
        mock.serve("/files/zq_kit-1.0-py3-none-any.whl", [Reply::ok(archive)]);
        let found = mock.resolver().resolve(&member);
        assert!(found.status == Status::Unknown && found.to_string().contains(why), "{found}");
    }
}
