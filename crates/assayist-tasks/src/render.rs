//! From a task's layers to the statement that a model sees.

use assayist_core::{Example, Language, Layers, Style};

/// A function task becomes its signature with the other layers as its documentation; any other becomes prose.
/// Empty layers leave no trace.
pub fn render(layers: &Layers, style: Style, language: Language) -> String {
    let signature = layers.signature.trim_matches('\n').trim_end();
    let prose = prose(layers, style);
    match (signature, prose.as_str()) {
        ("", "") => String::new(),
        ("", text) | (text, "") => format!("{text}\n"),
        _ if language == Language::Python => with_docstring(signature, &prose),
        _ => with_comment(signature, &prose, language.line_comment()),
    }
}

fn prose(layers: &Layers, style: Style) -> String {
    let titled = |title: &str, body: String| if body.is_empty() { body } else { format!("{title}:\n{body}") };
    let constraints: Vec<_> = layers.constraints.iter().map(|sentence| format!("- {}", sentence.trim())).collect();
    let examples = if style == Style::Function {
        titled("Examples", layers.examples.iter().map(call_example).collect::<Vec<_>>().join("\n"))
    } else {
        layers.examples.iter().map(stdin_example).collect::<Vec<_>>().join("\n\n")
    };
    let sections = [
        layers.description.trim().to_owned(),
        titled("Constraints", constraints.join("\n")),
        titled("Input and output", layers.io_format.trim().to_owned()),
        examples,
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn call_example(example: &Example) -> String {
    format!(">>> {}\n{}", example.input.trim(), example.output.trim())
}

fn stdin_example(example: &Example) -> String {
    let [input, output] = [&example.input, &example.output].map(|text| text.trim_end_matches('\n'));
    format!("Example input:\n{input}\n\nExample output:\n{output}")
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn prefixed(text: &str, prefix: &str) -> String {
    let line = |line: &str| format!("{}{line}\n", if line.is_empty() { prefix.trim_end() } else { prefix });
    text.lines().map(line).collect()
}

fn with_docstring(signature: &str, prose: &str) -> String {
    let header = signature.lines().rfind(|line| line.trim_start().trim_start_matches("async ").starts_with("def "));
    let indent = format!("{}    ", indentation(header.unwrap_or_default()));
    let (raw, prose) = if prose.contains("\"\"\"") {
        ("", prose.replace('\\', "\\\\").replace("\"\"\"", "\\\"\\\"\\\""))
    } else {
        (if prose.contains('\\') { "r" } else { "" }, prose.to_owned())
    };
    format!("{signature}\n{}", prefixed(&format!("{raw}\"\"\"{prose}\n\"\"\""), &indent))
}

fn with_comment(signature: &str, prose: &str, marker: &str) -> String {
    let (above, header) = signature.split_at(signature.rfind('\n').map_or(0, |at| at + 1));
    format!("{above}{}{header}\n", prefixed(prose, &format!("{}{marker} ", indentation(header))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layers(signature: &str, input: &str) -> Layers {
        Layers {
            signature: signature.into(),
            description: "Double it.".into(),
            constraints: vec!["It is small.".into()],
            io_format: "One integer.".into(),
            examples: vec![Example { input: input.into(), output: "4\n".into() }],
        }
    }

    #[test]
    fn a_python_function_gets_a_docstring() {
        assert_eq!(
            render(&layers("import math\n\ndef twice(n):\n", "twice(2)"), Style::Function, Language::Python),
            "import math\n\ndef twice(n):\n    \"\"\"Double it.\n\n    Constraints:\n    - It is small.\n\n    \
             Input and output:\n    One integer.\n\n    Examples:\n    >>> twice(2)\n    4\n    \"\"\"\n"
        );
    }

    #[test]
    fn a_dropped_layer_leaves_no_heading() {
        let layers = Layers { constraints: Vec::new(), io_format: String::new(), ..layers("", "2\n") };
        assert_eq!(
            render(&layers, Style::Stdin, Language::Python),
            "Double it.\n\nExample input:\n2\n\nExample output:\n4\n"
        );
    }

    #[test]
    fn text_cannot_end_the_docstring() {
        let docstring = |description: &str| {
            let layers = Layers { signature: "def f():".into(), description: description.into(), ..Layers::default() };
            render(&layers, Style::Function, Language::Python)
        };
        assert_eq!(docstring(r"Split at \u."), "def f():\n    r\"\"\"Split at \\u.\n    \"\"\"\n");
        assert_eq!(docstring(r#"Drop """."#), "def f():\n    \"\"\"Drop \\\"\\\"\\\".\n    \"\"\"\n");
    }

    #[test]
    fn other_languages_get_a_comment() {
        let layers = Layers { signature: "use a;\nfn f() {".into(), description: "Go.".into(), ..Layers::default() };
        assert_eq!(render(&layers, Style::Function, Language::Rust), "use a;\n// Go.\nfn f() {\n");
    }
}
