//! Keeps keys out of everything that is stored or shown, even where a server or an agent repeats them.

use assayist_core::Reply;
use serde_json::Value;

const MASK: &str = "[redacted]";
/// A shorter one is a placeholder such as `EMPTY`, and masking it would corrupt code that has the same word.
const SHORTEST_IN_REPLIES: usize = 12;
const SHORTEST_IN_ERRORS: usize = 3;
const LONGEST_ERROR: usize = 600;

pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        let mut secrets: Vec<_> = secrets.into_iter().collect();
        // One may contain another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    /// Another program's complaint as one short line without secrets or terminal codes.
    pub fn clean_error(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.mask(&mut text, SHORTEST_IN_ERRORS);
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
        self.mask(text, SHORTEST_IN_REPLIES);
    }

    fn clean_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.clean_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.clean_json(field)),
            _ => {}
        }
    }

    fn mask(&self, text: &mut String, shortest: usize) {
        for secret in &self.0 {
            if secret.len() >= shortest && text.contains(secret) {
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
