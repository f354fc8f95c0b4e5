//! What an agent is given of the user's: variables, paths and logins.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_sandbox::Policy;

use super::login::Login;
use super::{installation, presets};
use crate::AgentSettings;
use crate::secrets::credentials_in;

/// What every agent needs to find its tools and the network.
const COMMON_VARIABLES: &str = "PATH USER LOGNAME SHELL LANG LC_* TZ JAVA_HOME PYENV_VERSION RUSTUP_TOOLCHAIN \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy \
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS";

pub struct Grants {
    pub environment: Vec<(String, String)>,
    pub logins: Vec<Login>,
    /// Whatever in the environment may be a credential.
    pub secrets: Vec<String>,
    pub policy: Policy,
}

impl Grants {
    pub fn new(name: &str, program: &Path, settings: &AgentSettings) -> Result<Self> {
        let common = variables(COMMON_VARIABLES.split_whitespace());
        let mut own = variables(settings.env.iter().map(String::as_str));
        own.retain(|variable| variable.0 != "HOME" && !common.contains(variable));

        let proxies = common.iter().filter_map(|(_, value)| reqwest::Url::parse(value).ok());
        let mut secrets: Vec<_> = proxies.filter_map(|proxy| proxy.password().map(str::to_owned)).collect();
        for (name, value) in &own {
            secrets.extend([format!("{name}={value}"), value.clone()]);
            secrets.extend(credentials_in(value));
            if Path::new(value).is_absolute() && Path::new(value).is_file() {
                secrets.extend(assayist_io::read_text(value.as_ref()).iter().flat_map(|text| credentials_in(text)));
            }
        }
        let mut environment = [common, own].concat();

        // Whoever names a path to an agent means it to be read. A variable's folder, though, is often a home.
        let in_command = settings.command.iter().skip(1).map(|word| word.rsplit('=').next().unwrap_or(word));
        let in_variables =
            environment.iter().filter(|(name, value)| name == "SSL_CERT_DIR" || Path::new(value).is_file());
        let named = in_command.chain(in_variables.map(|(_, value)| value.as_str())).map(PathBuf::from);
        let named = named.filter(|path| path.is_absolute() && path.parent().is_some());
        let readable = named.chain(installation::needs(program)).chain(presets::installed_in(name).map(expand_home));

        let mut policy = readable.fold(Policy::agent(), Policy::readable);
        policy = existing("read", &settings.read)?.into_iter().fold(policy, Policy::readable);
        policy = existing("write", &settings.write)?.into_iter().fold(policy, Policy::writable);
        for path in &settings.deny {
            policy = policy.denied(std::path::absolute(expand_home(path)).context("a denied path is empty")?);
        }
        let rustup = installation::rustup_home().map(|folder| ("RUSTUP_HOME".into(), folder.display().to_string()));
        environment.extend(rustup);
        // git gives up on a file that it can see and not open.
        environment.push(("GIT_CONFIG_NOSYSTEM".into(), "1".into()));
        let mut logins = presets::logins(name);
        for (written, source) in settings.login.iter().zip(existing("login", &settings.login)?) {
            let place = Path::new(written).strip_prefix("~").ok();
            let place = place.filter(|place| place.components().all(|part| matches!(part, Component::Normal(_))));
            let place = place.filter(|_| source.is_file());
            let place = place.with_context(|| format!("`login` takes files that start with ~/, and not {written}"))?;
            logins.retain(|login| login.place != place);
            logins.push(Login { source, place: place.to_owned(), renews: false });
        }
        Ok(Self { environment, logins, secrets, policy })
    }
}

/// Those of our own variables that match `patterns`.
fn variables<'a>(patterns: impl Iterator<Item = &'a str> + Clone) -> Vec<(String, String)> {
    let is_passed = |name: &str| {
        patterns
            .clone()
            .any(|pattern| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start)))
    };
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| is_passed(name)).collect()
}

fn existing(setting: &str, paths: &[String]) -> Result<Vec<PathBuf>> {
    let resolve = |written: &String| {
        let path = expand_home(written);
        ensure!(path.exists(), "an agent's `{setting}` names {written}, which does not exist");
        Ok(std::path::absolute(path)?)
    };
    paths.iter().map(resolve).collect()
}

pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
