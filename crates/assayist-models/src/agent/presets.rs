//! The agents that are known by name.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::login::Login;
use crate::{AgentOutput, AgentSettings};

struct Preset {
    name: &'static str,
    command: &'static str,
    output: AgentOutput,
    /// The variables that hold its login and configuration.
    env: &'static str,
    /// The folder below the user's home that holds its login, and a variable that names another.
    login_folder: (&'static str, Option<&'static str>),
    login_files: &'static str,
    /// Whether using its login can replace the token in it.
    renews_login: bool,
    /// Where its own installer puts a launcher with the files that this needs.
    installed_in: Option<&'static str>,
}

static PRESETS: [Preset; 5] = [
    Preset {
        name: "claude",
        // `--bare` would also leave out the user's hooks and memory, but it ignores a subscription's login.
        command: "claude --print --model {model} --output-format stream-json --verbose --no-session-persistence \
                  --setting-sources project --strict-mcp-config --allowedTools Read,Edit,Write,Glob,Grep,Bash",
        output: AgentOutput::Claude,
        env: "ANTHROPIC_* CLAUDE_CODE_OAUTH_TOKEN",
        login_folder: (".claude", Some("CLAUDE_CONFIG_DIR")),
        login_files: ".credentials.json",
        renews_login: true,
        installed_in: Some("~/.claude/local"),
    },
    Preset {
        name: "codex",
        // Its own sandbox cannot be set up inside ours.
        command: "codex exec --model {model} --json --ephemeral --skip-git-repo-check --sandbox danger-full-access -",
        output: AgentOutput::Codex,
        env: "OPENAI_* CODEX_API_KEY",
        login_folder: (".codex", Some("CODEX_HOME")),
        login_files: "auth.json",
        renews_login: true,
        installed_in: None,
    },
    Preset {
        name: "cursor",
        command: "cursor-agent --print --model {model} --force --trust --output-format stream-json -- {prompt}",
        output: AgentOutput::Cursor,
        env: "CURSOR_*",
        login_folder: (".config/cursor", None),
        login_files: "auth.json",
        renews_login: true,
        installed_in: Some("~/.local/share/cursor-agent"),
    },
    Preset {
        name: "gemini",
        command: "gemini --model {model} --output-format stream-json --approval-mode yolo --skip-trust",
        output: AgentOutput::Gemini,
        env: "GEMINI_* GOOGLE_*",
        login_folder: (".gemini", None),
        login_files: "oauth_creds.json google_accounts.json settings.json .env",
        renews_login: false,
        installed_in: None,
    },
    Preset {
        name: "aider",
        command: "aider --model {model} --message-file {prompt_file} --yes-always --no-git --no-stream --no-pretty \
                  --no-fancy-input --no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings \
                  --no-detect-urls {files}",
        output: AgentOutput::Aider,
        env: "AIDER_* OPENAI_* ANTHROPIC_* GEMINI_* OPENROUTER_* DEEPSEEK_* OLLAMA_*",
        login_folder: (".aider", None),
        login_files: "oauth-keys.env",
        renews_login: false,
        installed_in: None,
    },
];

fn find(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name == name)
}

/// The preset called `name`, if there is one, with the user's changes. The command is never empty.
pub fn settings(name: &str, changes: Option<&AgentSettings>) -> Result<AgentSettings> {
    let mut settings = changes.cloned().unwrap_or_default();
    if let Some(preset) = find(name) {
        if settings.command.is_empty() {
            settings.command = preset.command.split_whitespace().map(str::to_owned).collect();
        }
        settings.output.get_or_insert(preset.output);
        settings.env.extend(preset.env.split_whitespace().map(str::to_owned));
    }
    ensure!(
        !settings.command.is_empty(),
        "unknown agent `{name}`; use one of {}, or give its `command` under [agent.{name}] in a study file",
        PRESETS.each_ref().map(|preset| preset.name).join(", ")
    );
    ensure!(
        !settings.env.iter().any(|name| name.contains('=')),
        "an agent's `env` takes names of variables, not values"
    );
    Ok(settings)
}

pub fn installed_in(name: &str) -> Option<&'static str> {
    find(name)?.installed_in
}

pub fn logins(name: &str) -> Vec<Login> {
    let Some(&Preset { login_folder: (folder, variable), login_files, renews_login: renews, .. }) = find(name) else {
        return Vec::new();
    };
    let moved = variable.and_then(std::env::var_os).filter(|moved| !moved.is_empty()).map(PathBuf::from);
    let Some(source) = moved.or_else(|| Some(std::env::home_dir()?.join(folder))) else { return Vec::new() };
    let login = |file: &str| Login { source: source.join(file), place: Path::new(folder).join(file), renews };
    login_files.split(' ').map(login).collect()
}
