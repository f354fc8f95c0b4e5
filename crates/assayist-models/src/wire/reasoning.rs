//! Reasoning that a server left in the answer. Drafts of code in it must not be graded.

use assayist_core::Reply;
use assayist_core::reasoning::Channels;

/// Moves reasoning from the reply's text to its own field.
pub fn separate_reasoning(reply: &mut Reply) {
    let Channels { reasoning, answer } = Channels::of(&reply.text);
    if reasoning.is_empty() {
        return;
    }
    // llama-server can send it in both places.
    if reply.reasoning.is_empty() {
        reply.reasoning = reasoning.join("\n").trim().to_owned();
    }
    reply.text = answer.join("\n").trim_start_matches(['\r', '\n']).to_owned();
}
