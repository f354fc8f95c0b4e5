//! Reading a settings file: keys in any letter case, and a suggestion for a misspelt one.

use std::path::Path;

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(assayist_io::read_text(path)?.replace('\r', "\n"), path)
}

pub fn parse<T: DeserializeOwned>(mut text: String, path: &Path) -> Result<T> {
    loop {
        let error = match toml::from_str(&text) {
            Ok(settings) => return Ok(settings),
            Err(error) => error,
        };
        let (span, message) = (error.span().unwrap_or_default(), error.message().trim_end());
        let line = text.get(..span.start).map_or(0, |before| before.matches('\n').count()) + 1;
        let place = format!("{}:{line}", path.display());
        // serde words it: unknown field `modles`, expected one of `studies`, `tasks`, ...
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let Some((unknown, known)) = quoted.split_first().filter(|_| message.starts_with("unknown ")) else {
            let remedy = remedy(text.lines().nth(line - 1).unwrap_or_default(), message);
            bail!("{place}: {message}{}", remedy.map(|remedy| format!("; {remedy}")).unwrap_or_default());
        };
        let lower = unknown.to_lowercase();
        let written = text.get(span.clone()).filter(|written| written.contains(unknown));
        match (written, nearest(&lower, known.iter().copied())) {
            (Some(written), Some(near)) if near == lower => {
                let mended = written.replace(unknown, near);
                text.replace_range(span, &mended);
            }
            (_, Some(near)) => bail!("{place}: `{unknown}` is not known here; did you mean `{near}`?"),
            (_, None) => bail!("{place}: {message}"),
        }
    }
}

/// For what pasting from a chat or a word processor leaves, where the parser's message does not name the cause.
fn remedy(line: &str, message: &str) -> Option<&'static str> {
    let quoted = message.strip_prefix("invalid type: string \"").and_then(|rest| rest.split('"').next());
    if line.trim_start().starts_with("```") {
        Some("remove the Markdown fences")
    } else if line.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) {
        Some("this line has a no-break or other special space: type a plain one")
    } else if line.contains(['“', '”', '‘', '’']) {
        Some("this line has curly quotes: type straight ones")
    } else if quoted.is_some_and(|value| value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok()) {
        Some("remove the quotes")
    } else {
        None
    }
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.map(|candidate| (strsim::normalized_damerau_levenshtein(word, candidate), candidate));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    fn error(text: &str) -> String {
        parse::<Settings>(text.to_owned(), Path::new("s.toml")).unwrap_err().to_string()
    }

    #[test]
    fn a_misspelt_key_or_value_gets_a_suggestion_and_its_line() {
        assert_eq!(error("seed = 1\nmodles = []"), "s.toml:2: `modles` is not known here; did you mean `models`?");
        assert!(
            error("[sampling]\n\ntemprature = 1")
                .contains("s.toml:3: `temprature` is not known here; did you mean `temperature`?")
        );
        assert!(error("studies = ['robustnes']").contains("did you mean `robustness`?"));
        assert!(error("colour = 1").contains("expected one of"));
        assert!(error("\nsamples = 'many'").starts_with("s.toml:2: "));
    }

    #[test]
    fn keys_may_be_in_any_case_but_names_keep_theirs() {
        let text = "Samples = 3\n[MODEL.Big]\nSpec = 'openai:Big'\n[Sampling]\nMax_Tokens = 9";
        let settings = parse::<Settings>(text.to_owned(), Path::new("s.toml")).unwrap();
        assert_eq!((settings.samples, settings.sampling.max_tokens), (3, Some(9)));
        assert_eq!(settings.model["Big"].spec.as_deref(), Some("openai:Big"));
    }
}
