//! The artifacts that a Maven POM or a Gradle build names.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use roxmltree::{Document, Node};

use super::{Dependency, Manifest};

fn child<'a>(node: Node<'a, '_>, tag: &str) -> Option<&'a str> {
    node.children().find(|child| child.tag_name().name() == tag)?.text().map(str::trim)
}

fn dependency(group: &str, artifact: &str, version: Option<&str>) -> Option<Dependency> {
    let is_literal =
        |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let pinned = version.filter(is_literal).filter(|version| version.starts_with(|c: char| c.is_ascii_digit()));
    let is_released =
        !version.is_some_and(|version| version.ends_with("SNAPSHOT") || version.contains("project.version"));
    let dependency = Dependency::new(&format!("{group}:{artifact}"), is_released);
    (is_literal(&group) && is_literal(&artifact))
        .then(|| Dependency { pinned: pinned.map(str::to_owned), ..dependency })
}

pub(super) fn pom(manifest: &mut Manifest, text: &str) -> Result<()> {
    let document = Document::parse(text)?;
    let root = document.root_element();
    let tagged = |tag: &'static str| document.descendants().filter(move |node| node.tag_name().name() == tag);
    let properties = tagged("properties").flat_map(|properties| properties.children()).rev();
    let properties: HashMap<_, _> =
        properties.filter_map(|node| Some((node.tag_name().name(), node.text()?))).collect();
    let property = |name: &str| properties.get(name).map(|value| value.trim());
    let group = child(root, "groupId").filter(|_| root.tag_name().name() == "project");
    manifest.own_names.extend(group.map(str::to_owned));
    let release = ["maven.compiler.release", "maven.compiler.source", "java.version"].into_iter().find_map(property);
    manifest.toolchain = release.map(str::to_owned);
    manifest.has_extra_index = tagged("repositories").next().is_some();
    for node in tagged("dependency").filter(|node| child(*node, "scope") != Some("system")) {
        let written = child(node, "version");
        let version = written.and_then(|text| property(text.strip_prefix("${")?.strip_suffix('}')?)).or(written);
        if let (Some(group), Some(artifact)) = (child(node, "groupId"), child(node, "artifactId")) {
            manifest.dependencies.extend(dependency(group, artifact, version));
        }
    }
    Ok(())
}

/// A build script or a version catalogue. Scripts are programs, so only literal coordinates are read.
pub(super) fn gradle(manifest: &mut Manifest, text: &str) {
    static COORDINATES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let configuration =
            r"(?:[iI]mplementation|[aA]pi|Only|[cC]ompile|Processor|classpath|kapt|platform|module\s*=|^\S+ =)";
        let joined = format!(r#"{configuration}[\s(]*["']([a-zA-Z][\w.-]*):([\w.-]+)(?::([^"'@:]+))?[^"']*["']"#);
        let named = r#"group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["'](?:.*version\s*[:=]\s*["']([^"']+))?"#;
        [joined.as_str(), named].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['/', '*', '#'])) {
        manifest.has_extra_index |=
            ["maven {", "maven(", "google()", "mavenLocal()"].iter().any(|word| line.contains(word));
        if let Some(found) = COORDINATES.iter().find_map(|pattern| pattern.captures(line)) {
            manifest.dependencies.extend(dependency(
                &found[1],
                &found[2],
                found.get(3).map(|version| version.as_str()),
            ));
        } else if line.starts_with("group") {
            manifest.own_names.extend(line.split(['"', '\'']).nth(1).map(str::to_owned));
        }
    }
}
