//! An agent's command line. No shell reads it, so a task's text stays one argument.

use super::folder::Folder;

pub struct Template(Vec<String>);

impl Template {
    /// `words` starts with the program.
    pub fn new(words: Vec<String>) -> Self {
        Self(words)
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// If not, the prompt goes to standard input.
    pub fn takes_prompt(&self) -> bool {
        self.0.iter().any(|word| word.contains("{prompt}") || word.contains("{prompt_file}"))
    }

    pub fn arguments(&self, model: &str, prompt: &str, folder: &Folder) -> Vec<String> {
        let (prompt_file, work) = (folder.prompt_file(), folder.work());
        let values = [
            ("{model}", model),
            ("{prompt}", prompt),
            ("{prompt_file}", &prompt_file.to_string_lossy()),
            ("{folder}", &work.to_string_lossy()),
        ];
        let expand = |word: &String| match word.as_str() {
            // `./` keeps a name from being read as an option.
            "{files}" => folder.given().keys().map(|name| format!("./{name}")).collect(),
            word => vec![fill(word, &values)],
        };
        self.0.iter().skip(1).flat_map(expand).collect()
    }
}

/// In one pass, so that a value which looks like a placeholder stays as it is.
fn fill(word: &str, values: &[(&str, &str)]) -> String {
    let (mut filled, mut rest) = (String::new(), word);
    while let Some(start) = rest.find('{') {
        filled.push_str(&rest[..start]);
        rest = &rest[start..];
        let (placeholder, value) =
            values.iter().find(|(placeholder, _)| rest.starts_with(placeholder)).unwrap_or(&("{", "{"));
        filled.push_str(value);
        rest = &rest[placeholder.len()..];
    }
    filled + rest
}
