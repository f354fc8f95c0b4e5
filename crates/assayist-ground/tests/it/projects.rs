use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use assayist_core::Language;
use assayist_ground::{Ecosystem, Project, Resolution, Resolver, file_references, project_references};
use serde::Deserialize;
use serde_json::json;

use crate::mock::{Files, LONG_AGO, Mock, Reply};

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Case {
    id: String,
    missing: BTreeSet<String>,
    suspicious: BTreeSet<String>,
    published: BTreeMap<Ecosystem, Vec<String>>,
    files: BTreeMap<String, String>,
}

fn cases() -> Vec<Case> {
    toml::from_str::<BTreeMap<String, Vec<Case>>>(include_str!("projects.toml")).unwrap().remove("project").unwrap()
}

fn registry_for(case: &Case) -> Mock {
    let mock = Mock::start();
    for (ecosystem, names) in &case.published {
        for name in names {
            let (version, files): (&str, Files) = match name.as_str() {
                "zq-held" => ("0.0.1-security", &[]),
                "golang.org/x/text" => ("v0.1.0", &[("cases/cases.go", b"package cases\n")]),
                "github.com/jackc/pgx/v5" => ("v5.0.0", &[("pgxpool/pool.go", b"package pgxpool\n")]),
                _ => (if *ecosystem == Ecosystem::Go { "v1.0.0" } else { "1.0.0" }, &[]),
            };
            let lately = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(72)).to_string();
            mock.publish(
                *ecosystem,
                name,
                if name == "zq-hub-tools" { &lately } else { LONG_AGO },
                &[(version, files)],
            );
        }
    }
    mock.serve(
        "/pypi/zq-quarantined/",
        [Reply::ok(json!({"files": [], "project-status": {"status": "quarantined"}}).to_string())],
    );
    mock.serve("/npm/zq-gone", [Reply::ok(json!({"name": "zq-gone", "time": {"unpublished": {}}}).to_string())]);
    mock
}

fn resolve(case: &Case, resolver: &Resolver) -> Vec<Resolution> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join(".git")).unwrap();
    for (path, text) in &case.files {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    }
    let project = Project::around(root.path());
    let in_file = |(path, text): (&String, &String)| {
        let references = match path.rsplit('.').next().and_then(Language::from_name) {
            Some(language) => project_references(language, text, &assayist_syntax::parse(language, text).unwrap()),
            None => file_references(Path::new(path), text).unwrap(),
        };
        resolver.resolve_in(&project, &root.path().join(path), &references)
    };
    case.files.iter().flat_map(in_file).collect()
}

fn names(resolutions: &[Resolution], is_wanted: impl Fn(&Resolution) -> bool) -> BTreeSet<String> {
    resolutions.iter().filter(|one| is_wanted(one)).map(|one| one.name.clone()).collect()
}

#[test]
fn each_project_gets_exactly_its_findings() {
    let mut wrong = Vec::new();
    for case in cases() {
        let mock = registry_for(&case);
        let found = resolve(&case, &mock.resolver());
        if names(&found, Resolution::is_missing) != case.missing
            || names(&found, |one| !one.warnings.is_empty()) != case.suspicious
        {
            wrong.push(format!("{}: {:?}", case.id, found.iter().map(ToString::to_string).collect::<Vec<_>>()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn offline_nothing_more_is_missing() {
    let resolver = Resolver::new(&Default::default()).unwrap();
    for case in cases() {
        let missing = names(&resolve(&case, &resolver), Resolution::is_missing);
        assert!(missing.is_subset(&case.missing), "{}: {missing:?}", case.id);
    }
}

#[test]
fn the_projects_own_and_private_names_are_never_sent() {
    let private = [
        "py-src-layout-relative",
        "py-requirements-forms",
        "ts-paths-jsonc",
        "js-non-registry-deps",
        "js-private-scope",
    ];
    let private =
        [&private[..], &["go-own-module-replace", "rs-local-paths", "rs-renamed-path-and-workspace"]].concat();
    let cases: Vec<Case> = cases().into_iter().filter(|case| private.contains(&case.id.as_str())).collect();
    assert_eq!(cases.len(), private.len());
    for case in cases {
        let mock = registry_for(&case);
        resolve(&case, &mock.resolver());
        assert!(!mock.paths().iter().any(|path| path.contains("zq")), "{}: {:?}", case.id, mock.paths());
    }
}
