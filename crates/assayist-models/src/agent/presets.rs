//! The agents that are known by name.

use anyhow::{Result, ensure};

use crate::{AgentOutput, AgentSettings};

struct Preset {
    name: &'static str,
    command: &'static str,
    output: AgentOutput,
    /// The variables that hold its login and configuration.
    env: &'static str,
}

const PRESETS: [Preset; 5] = [
    Preset {
        name: "claude",
        // `--bare` would also leave out the user's hooks and memory, but it ignores a subscription's login.
        command: "claude --print --model {model} --output-format stream-json --verbose --no-session-persistence \
                  --setting-sources project --strict-mcp-config --allowedTools Read,Edit,Write,Glob,Grep,Bash",
        output: AgentOutput::Claude,
        env: "ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN",
    },
    Preset {
        name: "codex",
        command: "codex exec --model {model} --json --ephemeral --skip-git-repo-check --sandbox workspace-write -",
        output: AgentOutput::Codex,
        env: "OPENAI_* CODEX_API_KEY CODEX_HOME",
    },
    Preset {
        name: "cursor",
        command: "cursor-agent --print --model {model} --force --trust --output-format stream-json -- {prompt}",
        output: AgentOutput::Cursor,
        env: "CURSOR_*",
    },
    Preset {
        name: "gemini",
        command: "gemini --model {model} --output-format stream-json --approval-mode yolo --skip-trust",
        output: AgentOutput::Gemini,
        env: "GEMINI_* GOOGLE_*",
    },
    Preset {
        name: "aider",
        command: "aider --model {model} --message-file {prompt_file} --yes-always --no-git --no-stream --no-pretty \
                  --no-fancy-input --no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings \
                  --no-detect-urls {files}",
        output: AgentOutput::Aider,
        env: "AIDER_* OPENAI_* ANTHROPIC_* GEMINI_* OPENROUTER_* DEEPSEEK_* OLLAMA_*",
    },
];

/// What every agent needs to find its tools, its login and the network.
const COMMON_VARIABLES: &str = "PATH HOME USER LOGNAME SHELL LANG LC_* TZ XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy \
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS";

/// The preset called `name`, if there is one, with the user's changes. The command is never empty.
pub fn settings(name: &str, changes: Option<&AgentSettings>) -> Result<AgentSettings> {
    let mut settings = changes.cloned().unwrap_or_default();
    if let Some(preset) = PRESETS.iter().find(|preset| preset.name == name) {
        if settings.command.is_empty() {
            settings.command = preset.command.split_whitespace().map(str::to_owned).collect();
        }
        settings.output.get_or_insert(preset.output);
        settings.env.extend(preset.env.split_whitespace().map(str::to_owned));
    }
    ensure!(
        !settings.command.is_empty(),
        "unknown agent `{name}`; use one of {}, or give its `command` under [agent.{name}] in a study file",
        PRESETS.map(|preset| preset.name).join(", ")
    );
    ensure!(
        !settings.env.iter().any(|name| name.contains('=')),
        "an agent's `env` takes names of variables, not values"
    );
    Ok(settings)
}

/// Those of our own variables that are common to all agents or match `patterns`.
pub fn environment(patterns: &[String]) -> Vec<(String, String)> {
    let is_passed = |name: &str| {
        let mut patterns = COMMON_VARIABLES.split_whitespace().chain(patterns.iter().map(String::as_str));
        patterns.any(|pattern| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start)))
    };
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| is_passed(name)).collect()
}
