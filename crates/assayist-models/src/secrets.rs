//! Keeps keys out of everything that is stored or shown, even where a server or an agent repeats them.

use assayist_core::Reply;
use serde_json::Value;

const MASK: &str = "[redacted]";
const SHORTEST: usize = 3;
const LONGEST_ERROR: usize = 600;

pub struct Secrets(Vec<String>);

/// Any other is a placeholder such as `EMPTY`, and masking it would corrupt code that has the same word.
fn is_distinctive(secret: &str) -> bool {
    secret.len() >= 12 || (secret.len() >= 8 && mixes_letters_and_digits(secret))
}

fn mixes_letters_and_digits(word: &str) -> bool {
    word.contains(char::is_alphabetic) && word.contains(char::is_numeric)
}

/// The words of a login file, or of a variable with several parts, that look like keys.
pub fn credentials_in(text: &str) -> Vec<String> {
    let text = text.replace("\\n", "\n");
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'=,;:@&".contains(letter));
    let is_key = |word: &&str| word.len() >= 20 || (word.len() >= 12 && mixes_letters_and_digits(word));
    words.filter(is_key).map(str::to_owned).collect()
}

impl Secrets {
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        let mut secrets: Vec<_> = secrets.into_iter().collect();
        secrets.retain(|secret| secret.len() >= SHORTEST);
        // One may contain another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    /// Another program's complaint as one short line without secrets or terminal codes.
    pub fn clean_error(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.mask(&mut text, |_| true);
        let words: Vec<_> =
            text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
        let line = words.join(" ");
        match line.char_indices().nth(LONGEST_ERROR) {
            Some((end, _)) => format!("{}...", &line[..end]),
            None => line,
        }
    }

    pub fn clean_reply(&self, reply: &mut Reply) {
        let texts = [&mut reply.text, &mut reply.reasoning, &mut reply.finish_reason];
        for text in texts.into_iter().chain(reply.files.values_mut()) {
            self.clean_text(text);
        }
        self.clean_json(&mut reply.sent);
    }

    pub fn clean_text(&self, text: &mut String) {
        self.mask(text, is_distinctive);
    }

    fn clean_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.clean_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.clean_json(field)),
            _ => {}
        }
    }

    fn mask(&self, text: &mut String, applies: fn(&str) -> bool) {
        for secret in &self.0 {
            if applies(secret) && text.contains(secret) {
                *text = text.replace(secret, MASK);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_key_leaves_code_alone() {
        let secrets = Secrets::new(["EMPTY".to_owned(), "sk-0123456789abcdef".to_owned()]);
        let mut reply = Reply { text: "EMPTY = 'sk-0123456789abcdef'".into(), ..Reply::default() };
        secrets.clean_reply(&mut reply);
        assert_eq!(reply.text, "EMPTY = '[redacted]'");
    }

    #[test]
    fn a_key_across_the_cut_does_not_show_its_start() {
        let secrets = Secrets::new(["sk-0123456789abcdef".to_owned()]);
        let error =
            secrets.clean_error(&format!("\u{1b}{}sk-0123456789abcdef and more", "x".repeat(LONGEST_ERROR - 8)));
        assert!(error.starts_with('x') && error.ends_with("[redacte..."), "{error}");
    }
}
