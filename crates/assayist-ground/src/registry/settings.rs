//! The addresses that the user's package managers would use.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use reqwest::Url;

use crate::Ecosystem;
use crate::find::manifest::{entries, python, read_toml};
use crate::options::urls_in;
use crate::project::{list, read};

/// Cargo's sources may replace one another in a circle.
const MAX_REPLACEMENTS: usize = 8;

#[derive(Clone)]
pub(crate) struct Index {
    /// Ends with a slash, and may hold a user and a password.
    pub url: Url,
    pub token: Option<String>,
}

impl Index {
    pub fn join(&self, path: &str) -> Result<Url, String> {
        self.url.join(path).map_err(|error| error.to_string())
    }
}

#[derive(Default)]
pub(super) struct Settings {
    variables: HashMap<String, String>,
    home: PathBuf,
    /// The platform's folder for a user's settings.
    config: PathBuf,
    system: PathBuf,
    current: PathBuf,
    npm: OnceLock<Vec<(String, String)>>,
    private_modules: OnceLock<Vec<globset::GlobMatcher>>,
}

/// The keys and values of an INI file, each with its section. An indented line continues a value.
fn ini(text: &str) -> Vec<(String, String, String)> {
    let mut found: Vec<(String, String, String)> = Vec::new();
    let mut section = "";
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some(name) = line.trim().strip_prefix('[') {
            section = name.trim_end_matches(']');
        } else if let Some((_, _, value)) =
            found.last_mut().filter(|_| line.starts_with([' ', '\t']) && line.trim_start().starts_with("http"))
        {
            *value += line;
        } else if let Some((key, value)) = line.split_once('=') {
            found.push((section.to_owned(), key.trim().to_owned(), value.trim().trim_matches('"').to_owned()));
        }
    }
    found
}

impl Settings {
    pub fn of_user() -> Self {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self {
            variables: variables.filter(|(_, value)| !value.is_empty()).collect(),
            home: dirs::home_dir().unwrap_or_default(),
            config: dirs::config_dir().unwrap_or_default(),
            system: "/etc".into(),
            current: std::env::current_dir().unwrap_or_default(),
            ..Self::default()
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }

    fn program(&self, name: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.variables.get("PATH")?).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(name)).find(|program| program.is_file())
    }

    /// Runs in an empty folder, so that the tool loads nothing of the code under review.
    fn output_of(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let empty = tempfile::tempdir().ok()?;
        let mut command = Command::new(self.program(program)?);
        command.args(arguments).current_dir(&empty).stdin(Stdio::null());
        let output = command
            .env("COLUMNS", "1000")
            .env("GOTOOLCHAIN", "local")
            .env("npm_config_update_notifier", "false")
            .output()
            .ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn indexes(&self, ecosystem: Ecosystem) -> Vec<Index> {
        let settings = match ecosystem {
            Ecosystem::Pypi => self.pip(),
            Ecosystem::Npm => Vec::from_iter(
                self.npm_setting("registry").or_else(|| self.output_of("npm", &["config", "get", "registry"])),
            ),
            Ecosystem::Crates => Vec::from_iter(self.cargo()),
            Ecosystem::Go => {
                Vec::from_iter(self.go_setting("GOPROXY").or_else(|| self.output_of("go", &["env", "GOPROXY"])))
            }
            Ecosystem::Maven => Vec::from_iter(self.maven_mirror().or_else(|| self.maven_default())),
        };
        settings.iter().flat_map(|setting| urls_in(ecosystem, setting)).map(|url| self.index(ecosystem, url)).collect()
    }

    /// An address with the token that the user has for it.
    pub fn index(&self, ecosystem: Ecosystem, url: Url) -> Index {
        let address = crate::options::without_credentials(&url);
        let place = address.split_once(':').map_or("", |(_, rest)| rest);
        let is_for_it = |key: &str| {
            key.strip_suffix(":_authToken").is_some_and(|start| start.ends_with('/') && place.starts_with(start))
        };
        let token = (ecosystem == Ecosystem::Npm).then(|| self.npm().iter().find(|(key, _)| is_for_it(key))).flatten();
        Index { url, token: token.map(|(_, token)| token.clone()) }
    }

    fn pip(&self) -> Vec<String> {
        let mut files =
            vec![self.system.join("xdg/pip/pip.conf"), self.system.join("pip.conf"), self.home.join(".pip/pip.conf")];
        files.extend([
            self.home.join(".config/pip/pip.conf"),
            self.config.join("pip/pip.conf"),
            self.config.join("pip/pip.ini"),
        ]);
        files.extend(self.variable("VIRTUAL_ENV").map(|folder| Path::new(&folder).join("pip.conf")));
        files.extend(self.variable("PIP_CONFIG_FILE").map(PathBuf::from));
        let all: Vec<_> = files.iter().filter_map(|file| read(file)).flat_map(|text| ini(&text)).collect();
        let setting = |name: &str| {
            let within =
                |wanted: &str| all.iter().rfind(|(section, key, _)| section == wanted && key.replace('_', "-") == name);
            within("install").or_else(|| within("global")).map(|(_, _, value)| value.clone())
        };
        let default = || {
            let help = self.output_of("python3", &["-m", "pip", "install", "--help"])?;
            Some(
                help.split_once("--index-url")?
                    .1
                    .split_once("(default")?
                    .1
                    .split_once(')')?
                    .0
                    .split_whitespace()
                    .collect::<String>(),
            )
        };
        let (mut all, of_uv) = self.uv();
        let of_pip = self.variable("PIP_INDEX_URL").or_else(|| setting("index-url"));
        let extra = self.variable("PIP_EXTRA_INDEX_URL").or_else(|| setting("extra-index-url")).unwrap_or_default();
        // The extra indexes are the private ones, so a name that they hold goes no further.
        all.extend(extra.split_whitespace().map(str::to_owned));
        let fallback = (of_uv.is_none() && of_pip.is_none()).then(default).flatten();
        all.extend(of_uv.into_iter().chain(of_pip).chain(fallback));
        all.dedup();
        all
    }

    /// The indexes that uv asks first, and the one that it takes in place of the public one.
    fn uv(&self) -> (Vec<String>, Option<String>) {
        // An entry is `URL` or `NAME=URL`.
        let address = |entry: &str| match entry.split_once('=') {
            Some((name, url)) if !name.contains(':') => url.to_owned(),
            _ => entry.to_owned(),
        };
        let lists = ["UV_INDEX", "UV_EXTRA_INDEX_URL"].map(|name| self.variable(name).unwrap_or_default()).join(" ");
        let mut ahead: Vec<String> = lists.split_whitespace().map(address).collect();
        let default = self.variable("UV_DEFAULT_INDEX").or_else(|| self.variable("UV_INDEX_URL"));
        let mut default = default.as_deref().map(address);
        let user = self.variable("XDG_CONFIG_HOME").map_or_else(|| self.home.join(".config"), PathBuf::from);
        let usual = [user, self.config.clone(), self.system.join("xdg"), self.system.clone()];
        let usual = usual.map(|folder| folder.join("uv/uv.toml")).to_vec();
        let mut files = self.variable("UV_CONFIG_FILE").map_or(usual, |file| vec![file.into()]);
        files.dedup();
        for settings in files.iter().filter_map(|file| read_toml(&read(file)?).ok()) {
            let (more, own_default) = python::uv_indexes(&settings);
            ahead.extend(more);
            default = default.or(own_default);
        }
        (ahead, default)
    }

    /// npm's settings, the strongest first.
    fn npm(&self) -> &[(String, String)] {
        self.npm.get_or_init(|| {
            let lowered = self.variables.iter().map(|(name, value)| (name.to_lowercase(), value));
            let mut all: Vec<_> = lowered
                .filter_map(|(name, value)| Some((name.strip_prefix("npm_config_")?.to_owned(), value.clone())))
                .collect();
            let named = all.iter().find(|(key, _)| key == "userconfig").map(|(_, path)| PathBuf::from(path));
            let pairs = |file: PathBuf| {
                ini(&read(&file).unwrap_or_default()).into_iter().rev().map(|(_, key, value)| (key, value))
            };
            // The project's file may be a stranger's, so it gets no secrets from the environment.
            all.extend(pairs(self.current.join(".npmrc")).filter(|(_, value)| !value.contains("${")));
            all.extend(
                pairs(named.unwrap_or_else(|| self.home.join(".npmrc")))
                    .map(|(key, value)| (key, self.expanded(value))),
            );
            all
        })
    }

    fn expanded(&self, value: String) -> String {
        let replace =
            |value: String, (name, content): (&String, &String)| value.replace(&format!("${{{name}}}"), content);
        if value.contains("${") { self.variables.iter().fold(value, replace) } else { value }
    }

    fn npm_setting(&self, name: &str) -> Option<String> {
        self.npm().iter().find(|(key, _)| key == name).map(|(_, value)| value.clone())
    }

    /// The registry of a scoped package's scope, where it has its own.
    pub fn scope_index(&self, package: &str) -> Option<Index> {
        let setting = self.npm_setting(&format!("{}:registry", package.split_once('/')?.0))?;
        urls_in(Ecosystem::Npm, &setting).pop().map(|url| self.index(Ecosystem::Npm, url))
    }

    fn cargo(&self) -> Option<String> {
        let home = self.variable("CARGO_HOME").map_or_else(|| self.home.join(".cargo"), PathBuf::from);
        let folders = self.current.ancestors().map(|folder| folder.join(".cargo")).chain([home.clone()]);
        let files = folders.flat_map(|folder| [folder.join("config.toml"), folder.join("config")]);
        let all: Vec<_> = files.filter_map(|file| read_toml(&read(&file)?).ok()).collect();
        let setting = |table: &str, name: &str, key: &str| {
            all.iter().find_map(|root| Some(root[table][name][key].as_str()?.to_owned()))
        };
        let replacements = std::iter::successors(setting("source", "crates-io", "replace-with"), |name| {
            setting("source", name, "replace-with")
        });
        if let Some(name) = replacements.take(MAX_REPLACEMENTS).last() {
            let index = setting("source", &name, "registry").or_else(|| setting("registries", &name, "index"));
            return index.filter(|index| index.starts_with("sparse+"));
        }
        // Cargo does not print its default, but names the folder of each index that it has used after the host.
        let private: Vec<&str> = all
            .iter()
            .flat_map(|root| entries(&root["registries"]))
            .filter_map(|(_, registry)| registry["index"].as_str())
            .collect();
        let folder = home.join("registry/index");
        let sparse = list(&folder)
            .into_iter()
            .filter(|name| folder.join(name).join("config.json").exists() && !folder.join(name).join(".git").exists());
        let mut hosts: Vec<String> = sparse.filter_map(|name| Some(name.rsplit_once('-')?.0.to_owned())).collect();
        hosts.retain(|host| !private.iter().any(|index| index.contains(host)));
        hosts.dedup();
        (hosts.len() == 1).then(|| format!("https://{}/", hosts[0]))
    }

    fn go_setting(&self, name: &str) -> Option<String> {
        let file = self.variable("GOENV").map_or_else(|| self.config.join("go/env"), PathBuf::from);
        let written = || ini(&read(&file)?).into_iter().find(|(_, key, value)| key == name && !value.is_empty());
        self.variable(name).or_else(|| Some(written()?.2))
    }

    pub fn is_private_module(&self, path: &str) -> bool {
        let patterns = self.private_modules.get_or_init(|| {
            let setting = self.go_setting("GONOPROXY").or_else(|| self.go_setting("GOPRIVATE")).unwrap_or_default();
            let glob = |pattern: &str| {
                globset::GlobBuilder::new(pattern.trim().trim_end_matches('/')).literal_separator(true).build().ok()
            };
            setting.split(',').filter_map(glob).map(|glob| glob.compile_matcher()).collect()
        });
        let mut prefixes = crate::names::prefixes(path, '/');
        prefixes.any(|prefix| patterns.iter().any(|pattern| pattern.is_match(prefix)))
    }

    fn maven_home(&self) -> Option<PathBuf> {
        let of_program = || Some(self.program("mvn")?.canonicalize().ok()?.parent()?.parent()?.to_owned());
        self.variable("MAVEN_HOME").map(PathBuf::from).or_else(of_program)
    }

    fn maven_mirror(&self) -> Option<String> {
        let files = [self.home.join(".m2/settings.xml")]
            .into_iter()
            .chain(self.maven_home().map(|home| home.join("conf/settings.xml")));
        files.filter_map(|file| read(&file)).find_map(|text| {
            url_in_xml(&text, "mirror", "mirrorOf", |of| {
                !of.contains("!central")
                    && of.split(',').any(|name| matches!(name.trim(), "*" | "central" | "external:*"))
            })
        })
    }

    /// From the POM that every POM inherits, which is inside the installed Maven.
    fn maven_default(&self) -> Option<String> {
        let folder = self.maven_home()?.join("lib");
        let jar = list(&folder).into_iter().find(|name| name.starts_with("maven-model-builder"))?;
        let mut archive = zip::ZipArchive::new(std::fs::File::open(folder.join(jar)).ok()?).ok()?;
        let mut text = String::new();
        archive.by_name("org/apache/maven/model/pom-4.0.0.xml").ok()?.read_to_string(&mut text).ok()?;
        url_in_xml(&text, "repository", "id", |id| id == "central")
    }
}

/// The `url` of the first `element` whose `key` is wanted.
fn url_in_xml(text: &str, element: &str, key: &str, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let document = roxmltree::Document::parse(text).ok()?;
    document.descendants().filter(|node| node.tag_name().name() == element).find_map(|node| {
        let child = |tag: &str| Some(node.children().find(|child| child.tag_name().name() == tag)?.text()?.trim());
        child(key).filter(|value| is_wanted(value)).and(child("url")).map(str::to_owned)
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Settings with no path to any tool, whose every folder is a temporary one. Nothing here makes a request.
    fn settings(root: &Path, variables: &[(&str, &str)], files: &[(&str, &str)]) -> Settings {
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let [home, config, system, current] = ["home", "config", "etc", "work"].map(|name| root.join(name));
        Settings { variables, home, config, system, current, ..Settings::default() }
    }

    fn addresses(ecosystem: Ecosystem, variables: &[(&str, &str)], files: &[(&str, &str)]) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        settings(root.path(), variables, files).indexes(ecosystem).iter().map(|index| index.url.to_string()).collect()
    }

    #[test]
    fn no_address_is_built_in() {
        for ecosystem in Ecosystem::ALL {
            assert_eq!(addresses(ecosystem, &[], &[]), [""; 0]);
        }
    }

    #[test]
    fn pip_takes_the_environment_over_the_user_over_the_system() {
        let system = ("etc/pip.conf", "[global]\nindex-url = https://a.invalid/simple\n");
        let user = (
            "config/pip/pip.conf",
            "[global]\nindex_url = https://b.invalid/s/\nextra-index-url =\n  https://c.invalid/s\n",
        );
        assert_eq!(addresses(Ecosystem::Pypi, &[], &[system]), ["https://a.invalid/simple/"]);
        assert_eq!(addresses(Ecosystem::Pypi, &[], &[system, user]), ["https://c.invalid/s/", "https://b.invalid/s/"]);
        assert_eq!(
            addresses(Ecosystem::Pypi, &[("PIP_INDEX_URL", "https://d.invalid")], &[system]),
            ["https://d.invalid/"]
        );
    }

    #[test]
    fn uvs_indexes_come_ahead_of_the_default() {
        let user = "[[index]]\nurl = 'https://d.invalid'\ndefault = true\n[[index]]\nurl = 'https://c.invalid'\n\
                    [[index]]\nurl = 'https://unused.invalid'\nexplicit = true\n";
        let files = [("home/.config/uv/uv.toml", user), ("etc/uv/uv.toml", "index-url = 'https://e.invalid'")];
        let variables = [("UV_INDEX", "corp=https://a.invalid"), ("UV_EXTRA_INDEX_URL", "https://b.invalid")];
        let expected = ["a", "b", "c", "d"].map(|host| format!("https://{host}.invalid/"));
        assert_eq!(addresses(Ecosystem::Pypi, &variables, &files), expected);
        assert_eq!(addresses(Ecosystem::Pypi, &[], &files[1..]), ["https://e.invalid/"]);
    }

    #[test]
    fn an_npm_token_goes_only_to_its_own_registry() {
        let root = tempfile::tempdir().unwrap();
        let user = "@corp:registry=https://corp.invalid/\n//corp.invalid/:_authToken=${TOKEN}\n";
        let project =
            "registry=https://corp.invalid.other.invalid/\n//corp.invalid.other.invalid/:_authToken=${TOKEN}\n";
        let settings =
            settings(root.path(), &[("TOKEN", "made-up")], &[("home/.npmrc", user), ("work/.npmrc", project)]);
        assert_eq!(settings.scope_index("@corp/auth").unwrap().token.as_deref(), Some("made-up"));
        assert!(settings.scope_index("@other/auth").is_none());
        assert_eq!(settings.indexes(Ecosystem::Npm)[0].token, None);
    }

    #[test]
    fn cargo_follows_replacements_or_else_the_index_that_it_has_used() {
        let replaced =
            "[source.crates-io]\nreplace-with = 'm'\n[registries.m]\nindex = 'sparse+https://m.invalid/i/'\n";
        assert_eq!(
            addresses(Ecosystem::Crates, &[], &[("home/.cargo/config.toml", replaced)]),
            ["https://m.invalid/i/"]
        );
        let used = ("home/.cargo/registry/index/used.invalid-0123/config.json", "{}");
        assert_eq!(addresses(Ecosystem::Crates, &[], &[used]), ["https://used.invalid/"]);
    }

    #[test]
    fn go_reads_its_proxies_and_its_private_patterns() {
        let list = [("GOPROXY", "https://a.invalid|https://b.invalid,direct")];
        assert_eq!(addresses(Ecosystem::Go, &list, &[]), ["https://a.invalid/", "https://b.invalid/"]);
        assert_eq!(addresses(Ecosystem::Go, &[("GOPROXY", "off")], &[]), [""; 0]);
        let root = tempfile::tempdir().unwrap();
        let settings = settings(root.path(), &[], &[("config/go/env", "GOPRIVATE=*.corp.invalid,host.invalid/team\n")]);
        assert!(
            settings.is_private_module("git.corp.invalid/a/b") && settings.is_private_module("host.invalid/team/x")
        );
        assert!(!settings.is_private_module("host.invalid/teammate/x"));
    }

    #[test]
    fn maven_takes_the_mirror_of_central() {
        let mirror = |of: &str, url: &str| format!("<mirror><mirrorOf>{of}</mirrorOf><url>{url}</url></mirror>");
        let text = format!(
            "<settings>{}{}</settings>",
            mirror("*,!central", "https://a.invalid"),
            mirror("central", "https://b.invalid")
        );
        assert_eq!(addresses(Ecosystem::Maven, &[], &[("home/.m2/settings.xml", &text)]), ["https://b.invalid/"]);
    }

    #[cfg(unix)]
    #[test]
    fn without_settings_the_installed_tool_is_asked() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().display().to_string();
        // `echo` stands in for the tool, and prints its arguments.
        std::os::unix::fs::symlink("/bin/echo", root.path().join("echo")).unwrap();
        let settings = settings(root.path(), &[("PATH", &path)], &[]);
        assert_eq!(settings.output_of("echo", &["https://tool.invalid/"]).as_deref(), Some("https://tool.invalid/"));
        assert_eq!(settings.output_of("npm", &[]), None);
    }
}
