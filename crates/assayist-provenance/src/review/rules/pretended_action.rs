//! Waiting or announcing success, in place of the work.

use super::{Description, Fault};
use crate::literal::Literal;
use crate::review::calls::CallKind;
use crate::review::function::Function;
use crate::review::names::Purpose;
use crate::review::values::{claims_success, is_yes};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "pretended-action",
    summary: "A function waits or announces success, and does nothing else.",
    explanation: "Neither it nor its helpers call anything that could do the work. It sleeps, or it reports success for \
        an action such as sending or saving. Functions and classes that are named for waiting or for logging are not \
        reported.",
    remedy: "Do the work, or fail instead of reporting success.",
    example: "def upload_report(path, bucket):\n    time.sleep(2)\n    return {\"status\": \"uploaded\"}\n",
    find,
};

const IDLES: &str = "wait sleep delay pause throttle backoff retry timeout debounce log logger console print dry";
const DONE: &str = "successfully complete completed sent saved applied validated verified passed";

fn find(function: &Function) -> Option<Fault> {
    let definition = function.definition;
    let answers = function.answers();
    let is_named_for_it = has_word(definition.setting.class, IDLES)
        || (has_word(definition.name, IDLES) && !answers.iter().any(|answer| claims_success(answer)));
    let is_worked_out = answers.len() > 1 || answers.iter().any(|answer| function.made_of(answer).is_computed);
    let message = function.calls_of(CallKind::Log).find(|log| has_word(function.text(log), DONE));
    let claim = answers.iter().copied().find(|answer| claims_success(answer)).or(message);
    let is_hollow = !is_worked_out && function.is_idle() && function.failures().next().is_none();
    // Beside a wait, a claim is empty where an argument that the work needs is never used.
    let lacks_means = claim.is_some() && function.ignored_parameter().is_some() && function.work().nth(1).is_none();
    let only_flags = function.purpose == Some(Purpose::Check)
        && function.work().next().is_none()
        && function.writes().any(|write| function.made_of(write).literals == [&Literal::Bool(true)]);
    let acts_it_out = function.wait().is_some() && function.purpose.is_some() && (lacks_means || only_flags);
    if is_named_for_it || !(is_hollow || acts_it_out) {
        return None;
    }
    let gives = answers.iter().any(|answer| is_yes(answer, false) || function.made_of(answer).is_data());
    // A timer that is handed a function runs it later, which is no waiting.
    let wait = function
        .wait()
        .filter(|wait| !function.text(wait).starts_with("setTimeout") || function.text(wait).contains("resolve"));
    let fault = match (wait, claim) {
        (Some(wait), _) if function.is_unconditional(wait) || claim.is_some() => {
            let is_sure = claim.is_some()
                || acts_it_out
                || (function.purpose.is_some() && gives)
                || (function.ignored_parameter().is_some() && !function.may_be_imposed());
            Fault::new(is_sure, "waits, but does not do the work").because(function, wait, "only waits")
        }
        (_, Some(claim)) if function.purpose == Some(Purpose::Act) && function.is_unconditional(claim) => {
            Fault::new(!function.is_excused(), "reports success, but does not do the work")
        }
        _ => return None,
    };
    Some(claim.into_iter().fold(fault, |fault, claim| fault.because(function, claim, "only says so")))
}
