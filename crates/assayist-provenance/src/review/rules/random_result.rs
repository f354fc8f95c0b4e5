//! A measurement or a decision that is drawn at random.

use super::{Description, Fault};
use crate::form::Expr;
use crate::review::function::Function;
use crate::review::names::{self, Purpose};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "random-result",
    summary: "A function gives a random value as a measurement or a decision.",
    explanation: "The result, or a field of it, is made of chance and literals alone, and is named as something that is \
        measured or checked. Chance that works on the arguments, such as jitter or sampling, is not reported, nor is \
        a function, a class or a file that is named as a simulator or a mock.",
    remedy: "Take the value from its real source, or say in the name that it is simulated.",
    example: "def measure_latency(host):\n    return random.uniform(10, 80)\n",
    find,
};

const CHANCE: &str =
    "random rand sample seed jitter backoff delay noise mutate particle particles id token nonce roll pick choose";

fn find(function: &Function) -> Option<Fault> {
    if has_word(function.definition.name, CHANCE) {
        return None;
    }
    let is_drawn = |value: &Expr| {
        let made = function.made_of(value);
        made.is_random && !made.is_computed && !function.is_in_mock_mode(value)
    };
    let is_promised = matches!(function.purpose, Some(Purpose::FindOut | Purpose::Check));
    // A reading that owes nothing to the thing that it is asked about.
    let is_blind = function.ignored_parameter().is_some() && !has_word(function.definition.name, "generate new next");
    let answers = function.answers();
    if let Some(answer) = answers
        .iter()
        .find(|answer| (is_promised || (is_blind && function.made_of(answer).figures() > 0)) && is_drawn(answer))
    {
        let made = function.made_of(answer);
        // A record may have no more of chance in it than an identifier.
        if made.fields.is_empty() {
            let fault = Fault::new(true, "gives a random value as its result").because(function, answer, "is random");
            return Some(Fault { helper: made.helper, ..fault });
        }
    }
    let products = answers.into_iter().chain(function.writes()).map(|product| function.made_of(product));
    let mut drawn: Vec<_> = products.flat_map(|made| made.fields).collect();
    drawn.retain(|field| {
        !has_word(field.key, CHANCE) && is_drawn(field.value) && function.made_of(field.value).fields.is_empty()
    });
    let measure =
        drawn.iter().find(|field| names::is_measure(field.key) || has_word(field.key, "success passed healthy valid"));
    let field = measure.or(drawn.first())?;
    let is_sure = measure.is_some() || is_promised || (drawn.len() > 1 && has_word(function.definition.name, "get"));
    let fault = Fault::new(is_sure, format!("gives a random value as `{}`", field.key));
    Some(Fault { helper: function.made_of(field.value).helper, ..fault.because(function, field.whole, "is random") })
}
