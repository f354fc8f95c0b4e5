//! The five registry protocols. An error is a reason why the registry gave no answer.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use regex::Regex;
use reqwest::Url;
use serde_json::Value;

use super::Outcome;
use super::http::{Http, Reply, Request};
use super::listing::{Listing, Release};
use super::settings::Index;
use crate::find::manifest::{entries, items};
use crate::{Ecosystem, names};

/// Go's and Maven's listings have no dates. A package with more releases than this is taken to be old enough.
const FEW_RELEASES: usize = 3;
const UNREADABLE: &str = "its reply is not in the registry's format";

/// The outcome, and the day on which the registry gave it.
pub(super) fn look_up(
    http: &Http,
    ecosystem: Ecosystem,
    index: &Index,
    name: &str,
) -> Result<(Outcome, String), String> {
    let client = Client { http, index };
    let (reply, name) = client.first_found(ecosystem, name)?;
    let outcome = match ecosystem {
        _ if !reply.is_found() => Outcome::Missing,
        Ecosystem::Pypi => found(client.pypi(&name, &reply)?),
        Ecosystem::Npm => client.npm(&name, &reply)?,
        Ecosystem::Crates => client.crates(&name, &reply)?,
        Ecosystem::Go => client.go(&name, &reply)?,
        Ecosystem::Maven => found(client.maven(&name, &reply)?),
    };
    Ok((outcome, reply.date()))
}

/// Where to ask about a release that a listing may leave out.
pub(super) fn release_url(ecosystem: Ecosystem, listing: &Listing, version: &str) -> Option<Url> {
    let extension = match ecosystem {
        Ecosystem::Go => "info",
        Ecosystem::Maven => "pom",
        _ => return None,
    };
    release_file(ecosystem, listing, version, extension).ok()
}

/// The address of a release's archive, and how many folders wrap its files.
pub(super) fn archive(
    http: &Http,
    ecosystem: Ecosystem,
    listing: &Listing,
    version: &str,
) -> Result<(Url, usize), String> {
    let release = || listing.release(ecosystem, version).ok_or("the registry has no such release");
    match ecosystem {
        Ecosystem::Pypi => Ok((release()?.archive.clone().ok_or("it has no wheel")?, 0)),
        Ecosystem::Npm => Ok((release()?.archive.clone().ok_or("it has no tarball")?, 1)),
        Ecosystem::Go => Ok((release_file(ecosystem, listing, version, "zip")?, listing.name.split('/').count())),
        Ecosystem::Maven => Ok((release_file(ecosystem, listing, version, "jar")?, 0)),
        Ecosystem::Crates => {
            let settings = json(&Client { http, index: &listing.index }.get("config.json")?)?;
            let mut template = settings["dl"].as_str().ok_or(UNREADABLE)?.to_owned();
            if !template.contains('{') {
                template += "/{crate}/{version}/download";
            }
            let prefix = crate_prefix(&listing.name);
            let template = template.replace("{crate}", &listing.name).replace("{version}", &release()?.version);
            Ok((
                listing
                    .index
                    .join(&template.replace("{lowerprefix}", &prefix.to_lowercase()).replace("{prefix}", &prefix))?,
                1,
            ))
        }
    }
}

fn release_file(ecosystem: Ecosystem, listing: &Listing, version: &str, extension: &str) -> Result<Url, String> {
    if !version.starts_with(char::is_alphanumeric)
        || !version.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
    {
        return Err("it is no valid version".to_owned());
    }
    let name = &listing.name;
    listing.index.join(&match ecosystem {
        Ecosystem::Go => go_escaped(&format!("{name}/@v/{version}.{extension}")),
        _ => format!(
            "{}/{version}/{}-{version}.{extension}",
            maven_folder(name),
            name.rsplit(':').next().unwrap_or(name)
        ),
    })
}

fn crate_prefix(name: &str) -> String {
    match name.len() {
        ..=2 => name.len().to_string(),
        3 => format!("3/{}", &name[..1]),
        _ => format!("{}/{}", &name[..2], &name[2..4]),
    }
}

fn go_escaped(path: &str) -> String {
    path.chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('!').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}

fn maven_folder(coordinates: &str) -> String {
    let (group, artifact) = coordinates.split_once(':').unwrap_or((coordinates, ""));
    format!("{}/{artifact}", group.replace('.', "/"))
}

fn found(listing: Listing) -> Outcome {
    Outcome::Found(Arc::new(listing))
}

fn json(reply: &Reply) -> Result<Value, String> {
    serde_json::from_slice(&reply.body).map_err(|_| UNREADABLE.to_owned())
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

/// The first of the times, if every entry has one.
fn earliest<'v>(times: impl Iterator<Item = &'v Value>) -> Option<Timestamp> {
    times.map(time).min().flatten()
}

struct Client<'a> {
    http: &'a Http,
    index: &'a Index,
}

impl Client<'_> {
    fn get(&self, path: &str) -> Result<Reply, String> {
        self.http.get(&Request::metadata(self.index, self.index.join(path)?))
    }

    /// The package's main document, and the spelling that it was found under.
    fn first_found(&self, ecosystem: Ecosystem, name: &str) -> Result<(Reply, String), String> {
        let mut spellings = vec![name.to_owned()];
        if ecosystem == Ecosystem::Crates {
            // The index keeps a crate's own mix of hyphens and underscores.
            let mixed = [name.replace('_', "-"), name.replace('-', "_"), name.replacen('_', "-", 1)];
            let last = name.rsplit_once('_').map(|(start, end)| format!("{start}-{end}"));
            for spelling in mixed.into_iter().chain(last) {
                if !spellings.contains(&spelling) {
                    spellings.push(spelling);
                }
            }
        }
        loop {
            let name = spellings.remove(0);
            let path = match ecosystem {
                Ecosystem::Pypi => format!("{}/", names::normal(ecosystem, &name)),
                Ecosystem::Npm => name.replace('/', "%2F"),
                Ecosystem::Crates => format!("{}/{name}", crate_prefix(&name)).to_lowercase(),
                Ecosystem::Go => go_escaped(&format!("{name}/@v/list")),
                Ecosystem::Maven => format!("{}/maven-metadata.xml", maven_folder(&name)),
            };
            let mut request = Request::metadata(self.index, self.index.join(&format!("./{path}"))?);
            if ecosystem == Ecosystem::Pypi {
                request.accept = "application/vnd.pypi.simple.v1+json, text/html;q=0.5";
            }
            let reply = self.http.get(&request)?;
            if reply.is_found() || spellings.is_empty() {
                return Ok((reply, name));
            }
        }
    }

    fn pypi(&self, name: &str, reply: &Reply) -> Result<Listing, String> {
        let page = json(reply).or_else(|_| pypi_html(&String::from_utf8_lossy(&reply.body)))?;
        let files = page["files"].as_array().ok_or(UNREADABLE)?;
        let mut releases: BTreeMap<&str, Release> = items(&page["versions"])
            .filter_map(Value::as_str)
            .map(|version| (version, Release::new(version)))
            .collect();
        for file in files {
            let file_name = file["filename"].as_str().unwrap_or_default();
            let is_wheel = file_name.ends_with(".whl");
            let stem = file_name.trim_end_matches(".tar.gz").trim_end_matches(".tar.bz2").trim_end_matches(".zip");
            let is_built = is_wheel || file_name.ends_with(".egg");
            let Some(version) = (if is_built { stem.split('-').nth(1) } else { stem.rsplit('-').next() }) else {
                continue;
            };
            let release = releases.entry(version).or_insert_with(|| Release::new(version));
            release.is_yanked = !matches!(file["yanked"], Value::Null | Value::Bool(false));
            if is_wheel && (release.archive.is_none() || file_name.ends_with("-any.whl")) {
                release.archive = file["url"].as_str().and_then(|url| reply.url.join(url).ok());
            }
        }
        let status = &page["project-status"];
        Ok(Listing {
            first_published: earliest(files.iter().map(|file| &file["upload-time"])),
            is_quarantined: status["status"] == "quarantined" || status["state"] == "quarantined",
            ..Listing::new(name, self.index, releases.into_values().collect())
        })
    }

    fn npm(&self, name: &str, reply: &Reply) -> Result<Outcome, String> {
        let document = json(reply)?;
        if ["name", "versions", "time"].iter().all(|key| document[key].is_null()) {
            return Err(UNREADABLE.to_owned());
        }
        let release = |(version, detail): (&String, &Value)| Release {
            archive: detail["dist"]["tarball"].as_str().and_then(|url| reply.url.join(url).ok()),
            ..Release::new(version)
        };
        let releases: Vec<Release> = entries(&document["versions"]).map(release).collect();
        if releases.is_empty() {
            return Ok(Outcome::Withdrawn);
        }
        let mut listing =
            Listing { first_published: time(&document["time"]["created"]), ..Listing::new(name, self.index, releases) };
        listing.is_placeholder |= document["description"] == "security holding package";
        Ok(found(listing))
    }

    fn crates(&self, name: &str, reply: &Reply) -> Result<Outcome, String> {
        let lines = serde_json::Deserializer::from_slice(&reply.body).into_iter::<Value>();
        let lines: Vec<Value> = lines.collect::<Result<_, _>>().map_err(|_| UNREADABLE)?;
        let release =
            |line: &Value| Some(Release { is_yanked: line["yanked"] == true, ..Release::new(line["vers"].as_str()?) });
        let releases: Vec<Release> = lines.iter().map(release).collect::<Option<_>>().ok_or(UNREADABLE)?;
        let name = lines.first().ok_or(UNREADABLE)?["name"]
            .as_str()
            .filter(|own| own.eq_ignore_ascii_case(name))
            .unwrap_or(name);
        if releases.iter().all(|release| release.is_yanked) {
            return Ok(Outcome::Withdrawn);
        }
        let first_published = earliest(lines.iter().map(|line| &line["pubtime"]));
        Ok(found(Listing { first_published, ..Listing::new(name, self.index, releases) }))
    }

    fn go(&self, name: &str, reply: &Reply) -> Result<Outcome, String> {
        let text = String::from_utf8_lossy(&reply.body);
        let mut releases: Vec<Release> =
            text.lines().filter_map(|line| line.split_whitespace().next()).map(Release::new).collect();
        if releases.iter().any(|release| !release.version.starts_with('v')) {
            return Err(UNREADABLE.to_owned());
        }
        let oldest =
            releases.iter().map(|release| release.version.clone()).min_by_key(|version| names::numbers(version));
        // The list leaves out pseudo-versions, which are all that an untagged module has.
        if releases.is_empty() {
            let latest = self.get(&go_escaped(&format!("{name}/@latest")))?;
            if !latest.is_found() {
                return Ok(Outcome::Missing);
            }
            releases.push(Release::new(json(&latest)?["Version"].as_str().ok_or(UNREADABLE)?));
        }
        let mut listing = Listing::new(name, self.index, releases);
        let details = oldest.and_then(|oldest| self.details_if_few(Ecosystem::Go, &listing, &oldest));
        listing.first_published = details.and_then(|details| time(&json(&details).ok()?["Time"]));
        Ok(found(listing))
    }

    fn maven(&self, name: &str, reply: &Reply) -> Result<Listing, String> {
        let text = String::from_utf8_lossy(&reply.body);
        let document = roxmltree::Document::parse(&text)
            .ok()
            .filter(|document| document.root_element().tag_name().name() == "metadata");
        let document = document.ok_or(UNREADABLE)?;
        let versions =
            document.descendants().filter(|node| node.tag_name().name() == "version").filter_map(|node| node.text());
        let mut listing =
            Listing { is_placeholder: false, ..Listing::new(name, self.index, versions.map(Release::new).collect()) };
        let oldest = listing.releases.iter().min_by_key(|release| names::numbers(&release.version));
        let pom = oldest.and_then(|oldest| self.details_if_few(Ecosystem::Maven, &listing, &oldest.version));
        listing.first_published = pom.and_then(|pom| pom.last_modified());
        Ok(listing)
    }

    fn details_if_few(&self, ecosystem: Ecosystem, listing: &Listing, version: &str) -> Option<Reply> {
        let url = release_url(ecosystem, listing, version).filter(|_| listing.releases.len() <= FEW_RELEASES)?;
        self.http.get(&Request::metadata(self.index, url)).ok().filter(Reply::is_found)
    }
}

/// The HTML form of a project's page, as the JSON form would have it.
fn pypi_html(page: &str) -> Result<Value, String> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)<a\s[^>]*?href=["']([^"']*)["']((?:"[^"]*"|[^>"])*)>\s*([^<\s]*)"#)
            .expect("the pattern is valid")
    });
    let is_archive =
        |name: &str| [".whl", ".tar.gz", ".zip", ".egg", ".tar.bz2"].iter().any(|extension| name.ends_with(extension));
    let links = LINK.captures_iter(page).filter(|link| is_archive(&link[3]));
    let file = |link: regex::Captures| serde_json::json!({"filename": &link[3], "url": link[1].replace("&amp;", "&"), "yanked": link[0].contains("data-yanked")});
    let files: Vec<Value> = links.map(file).collect();
    let is_quarantined =
        page.split('<').any(|tag| tag.contains("pypi:project-status") && tag.contains("\"quarantined\""));
    // A login page is no project.
    if files.is_empty() && !is_quarantined && !page.contains("Links for") {
        return Err(UNREADABLE.to_owned());
    }
    Ok(
        serde_json::json!({"files": files, "project-status": {"status": if is_quarantined { "quarantined" } else { "active" }}}),
    )
}
