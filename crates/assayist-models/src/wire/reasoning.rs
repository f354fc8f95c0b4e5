//! Reasoning that a server left in the answer. Drafts of code in it must not be graded.

use assayist_core::Reply;

const TAGS: [(&str, &str); 4] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>"), ("[THINK]", "[/THINK]")];

/// Moves reasoning from the start of the reply's text to its own field.
pub fn separate_reasoning(reply: &mut Reply) {
    let Some((reasoning, answer)) = split(&reply.text) else { return };
    // llama-server can send it in both places.
    if reply.reasoning.is_empty() {
        reply.reasoning = reasoning.trim().to_owned();
    }
    reply.text = answer.trim_start_matches(['\r', '\n']).to_owned();
}

fn split(text: &str) -> Option<(&str, &str)> {
    let opened = TAGS.iter().find_map(|(open, close)| Some((text.trim_start().strip_prefix(open)?, close)));
    if let Some((rest, close)) = opened {
        return Some(rest.split_once(close).unwrap_or((rest, "")));
    }
    // Some chat templates write the opening tag themselves. A tag that code only mentions does not end its line.
    let (open, close) = TAGS[0];
    let (reasoning, answer) = text.split_once(close)?;
    (!reasoning.contains(open) && (answer.is_empty() || answer.starts_with(['\r', '\n'])))
        .then_some((reasoning, answer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_split_off_and_code_about_tags_is_not() {
        for (text, parts) in [
            ("\n<think>a</think>b", Some(("a", "b"))),
            ("<think>cut off", Some(("cut off", ""))),
            ("a\n</think>\nb", Some(("a\n", "\nb"))),
            ("[THINK]a[/THINK]b", Some(("a", "b"))),
            ("text.split('</think>')", None),
            ("s = '''<think>\n</think>\n'''", None),
            ("plain", None),
        ] {
            assert_eq!(split(text), parts, "{text}");
        }
    }
}
