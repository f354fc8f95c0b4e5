//! The clients' manners, and what they make of faults.

use std::fs;

use assayist_core::Language::{Go, JavaScript, Python};
use assayist_ground::{Ecosystem, Kind, Reference, Registry, Status, Warning};

use crate::mock::{LONG_AGO, Mock, Reply};

const PAGE: &str = r#"{"files": [{"filename": "zq_kit-1.0.tar.gz", "url": "x"}]}"#;

fn kit() -> Reference {
    Reference::named(Kind::Package, Python, "Zq_Kit")
}

#[test]
fn a_fault_is_unknown_and_is_reported() {
    for (reply, requests) in
        [(Reply::status(401), 1), (Reply::status(403), 1), (Reply::status(503), 3), (Reply::ok("<html>Log in"), 1)]
    {
        let mock = Mock::start();
        mock.serve("/pypi/zq-kit/", [reply]);
        let resolver = mock.resolver();
        assert_eq!((resolver.resolve(&kit()).status, mock.paths().len()), (Status::Unknown, requests));
        assert!(resolver.problems()[0].contains(&mock.url("pypi/")));
    }
}

#[test]
fn a_busy_registry_is_tried_again_unless_it_asks_for_a_long_wait() {
    for (seconds, status, requests) in [("0", Status::Exists, 2), ("3600", Status::Unknown, 1)] {
        let mock = Mock::start();
        mock.serve("/pypi/zq-kit/", [Reply::status(429).with("Retry-After", seconds), Reply::ok(PAGE)]);
        assert_eq!((mock.resolver().resolve(&kit()).status, mock.paths().len()), (status, requests));
    }
}

#[test]
fn a_registry_that_keeps_failing_is_left_alone() {
    let mock = Mock::start();
    let resolver = mock.resolver();
    for number in 0..9 {
        mock.serve(&format!("/npm/zq-{number}"), [Reply::status(500).with("Retry-After", "0")]);
        assert_eq!(
            resolver.resolve(&Reference::named(Kind::Package, JavaScript, format!("zq-{number}"))).status,
            Status::Unknown
        );
    }
    assert_eq!(mock.paths().len(), 5 * 3);
}

#[test]
fn answers_are_cached_and_then_revalidated() {
    let mock = Mock::start();
    mock.serve("/pypi/zq-kit/", [Reply::ok(PAGE).with("ETag", "\"one\""), Reply::status(304)]);
    let first = mock.resolver().resolve(&kit());
    assert_eq!((first.status, mock.resolver().resolve(&kit()), mock.paths().len()), (Status::Exists, first.clone(), 1));
    assert!(mock.requests()[0].1.contains("user-agent: assayist/"));
    let entry = fs::read_dir(mock.cache.path().join("registries")).unwrap().next().unwrap().unwrap().path();
    let aged = regex::Regex::new(r#""fetched":\d+"#)
        .unwrap()
        .replace(&fs::read_to_string(&entry).unwrap(), r#""fetched":0"#)
        .into_owned();
    fs::write(&entry, aged).unwrap();
    assert_eq!(mock.resolver().resolve(&kit()).status, Status::Exists);
    assert!(mock.requests()[1].1.contains("if-none-match: \"one\""));
}

#[test]
fn only_the_named_ecosystem_is_asked() {
    let mock = Mock::start();
    let resolver = mock.resolver_for(&[format!("npm={}", mock.url("npm"))]);
    let found = resolver.resolve(&kit());
    assert!(found.status == Status::Unknown && found.to_string().contains("--registry") && mock.paths().is_empty());
}

#[test]
fn a_password_is_sent_to_its_registry_and_shown_nowhere() {
    let (mock, files) = (Mock::start(), Mock::start());
    let page = format!(r#"<a href="{}">zq_kit-1.0-py3-none-any.whl</a>"#, files.url("kit.whl"));
    mock.serve("/pypi/zq-kit/", [Reply::ok(page)]);
    let setting = format!("pypi={}", mock.url("pypi").replace("//", "//user:made-up@"));
    let resolver = mock.resolver_for(std::slice::from_ref(&setting));
    let found = resolver.resolve(&kit());
    resolver.resolve(&Reference::named(Kind::Member, Python, "zq_kit.any"));
    assert!(mock.requests()[0].1.contains("authorization: basic") && !files.requests()[0].1.contains("authorization"));
    let registry: Registry = setting.parse().unwrap();
    assert!(!format!("{found} {registry:?} {}", serde_json::to_string(&registry).unwrap()).contains("made-up"));
}

#[test]
fn a_name_cannot_leave_the_registrys_path() {
    let mock = Mock::start();
    for name in ["../secret", "a?b", "//other.invalid/a", "a#b"] {
        assert_eq!(mock.resolver().resolve(&Reference::named(Kind::Package, JavaScript, name)).status, Status::Unknown);
    }
    assert_eq!(mock.paths(), [""; 0]);
}

#[test]
fn versions_in_every_ecosystem() {
    let mock = Mock::start();
    for ecosystem in Ecosystem::ALL {
        let (name, start) = match ecosystem {
            Ecosystem::Go => ("host.invalid/zq", "v"),
            Ecosystem::Maven => ("zq.group:kit", ""),
            _ => ("zq-kit", ""),
        };
        mock.publish(ecosystem, name, LONG_AGO, &[(&format!("{start}1.2.3"), &[])]);
        let resolve = |version: &str| {
            mock.resolver().resolve(
                &Reference::named(Kind::Version, ecosystem.language(), format!("{start}{version}")).within(name),
            )
        };
        assert_eq!((resolve("1.2.3").status, resolve("1.2.4").status), (Status::Exists, Status::Absent), "{ecosystem}");
        assert_eq!(resolve("1.2.4").name, format!("{name}@{start}1.2.4"));
    }
}

#[test]
fn a_go_module_without_tags_exists_and_a_gone_one_does_not() {
    let mock = Mock::start();
    mock.serve("/go/host.invalid/zq/@v/list", [Reply::ok("")]);
    mock.serve("/go/host.invalid/zq/@latest", [Reply::ok(r#"{"Version": "v0.0.0-20200101000000-abcdefabcdef"}"#)]);
    mock.serve("/go/host.invalid/gone/@v/list", [Reply::status(410)]);
    let status = |path: &str| mock.resolver().resolve(&Reference::named(Kind::Module, Go, path)).status;
    assert_eq!((status("host.invalid/zq"), status("host.invalid/gone")), (Status::Exists, Status::Absent));
}

#[test]
fn warnings_say_what_is_wrong() {
    let mock = Mock::start();
    let lately = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(80)).to_string();
    mock.publish(Ecosystem::Crates, "zq-kit", &lately, &[("0.0.0", &[])]);
    mock.serve("/pypi/zq-kit/", [Reply::ok(r#"<meta name="pypi:project-status" content="quarantined">"#)]);
    let warnings = |ecosystem: Ecosystem| {
        mock.resolver().resolve(&Reference::named(Kind::Package, ecosystem.language(), "zq_kit")).warnings
    };
    assert_eq!(warnings(Ecosystem::Crates), [Warning::Placeholder, Warning::New { days: 3 }]);
    assert_eq!(warnings(Ecosystem::Pypi), [Warning::Quarantined]);
}

#[test]
fn a_bad_setting_says_what_was_expected() {
    for (setting, expected) in
        [("pypi", "ECOSYSTEM=URL"), ("gems=http://a.invalid", "pypi, npm"), ("npm=ftp://a.invalid", "http or https")]
    {
        assert!(setting.parse::<Registry>().unwrap_err().contains(expected));
    }
}

#[test]
fn python_versions_are_equal_in_any_spelling() {
    let mock = Mock::start();
    let listed = ["2023.7.4", "3.1.0rc2", "3.2.0b1", "4.5", "5.1.0.post0"];
    mock.serve("/pypi/zq-kit/", [Reply::ok(serde_json::json!({"files": [], "versions": listed}).to_string())]);
    let resolver = mock.resolver();
    let status = |pin: &str| resolver.resolve(&Reference::named(Kind::Version, Python, pin).within("zq-kit")).status;
    for pin in ["2023.07.04", "3.1.0.rc2", "3.1RC2", "3.1c2", "3.2.0beta1", "v4.5", "4.5.0.0", "5.1.post0", "5.1.post"]
    {
        assert_eq!(status(pin), Status::Exists, "{pin}");
    }
    for pin in ["3.1.0", "3.1rc1", "3.2a1", "4.50", "4.0.5", "5.1", "4.5.dev0"] {
        assert_eq!(status(pin), Status::Absent, "{pin}");
    }
}
