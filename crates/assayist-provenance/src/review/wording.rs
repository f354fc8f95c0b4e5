//! What names and paths in ordinary code promise and excuse.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::comments::pattern;
use crate::vocabulary::{has_word, is_listed, words};

/// Verbs of working a value out.
const COMPUTES: &str = "calculate calc compute estimate evaluate measure predict forecast analyze analyse classify detect \
    score rank recommend summarize summarise translate assess benchmark aggregate optimize solve infer encrypt decrypt \
    transcribe recognize recognise diagnose reconcile geocode embed compare plan grade inspect audit determine derive \
    identify compress decompress hash sign rate quote appraise triage moderate transcode";
/// Verbs of deciding whether something is in order.
const CHECKS: &str = "validate verify authenticate authorize authorise check screen confirm ping probe login";
/// Verbs of getting something from elsewhere, or out of the arguments.
const FETCHES: &str = "fetch query search lookup retrieve download parse extract convert sanitize count scan poll discover \
    scrape crawl collect gather locate track decode";
/// Verbs that may as well stand for a getter or a table.
const READS: &str = "get read create load list find resolve generate render recent latest current";
/// Verbs of changing something elsewhere.
const ACTS: &str = "send upload save store persist charge refund pay transfer deploy publish push submit sync replicate backup \
    restore migrate apply delete erase purge revoke provision install notify dispatch deliver export import archive train \
    calibrate connect commit process execute run rebuild reindex restart reboot rotate flash book reserve schedule cancel \
    register unsubscribe subscribe post transmit broadcast enqueue issue rollback upgrade update email scale write \
    acquire resize unlock compile invoke merge compact redact encode";
/// What `is_`, `has_` and `can_` ask about, where the answer cannot be the same for all.
const CONDITIONS: &str = "valid authorized authorised authenticated permission access admin expired healthy eligible fraud \
    fraudulent allowed permitted reachable duplicate spam revoked blocked licensed compliant genuine";
/// What is measured, and so cannot be made up.
const MEASURES: &str = "metric metrics usage score scores accuracy precision recall price prices latency stats statistics temperature \
    rate rates confidence health throughput utilization utilisation balance revenue uptime sentiment similarity risk coverage \
    weather analytics performance load cpu loss probability quote rating stock inventory humidity pressure voltage moisture \
    battery sales spend cost costs traffic eta occupancy bandwidth reading readings telemetry diagnostics readiness ratio level levels consumption significance percentage";
const CHANCE: &str = "random rand rng seed sample shuffle roll jitter backoff noise nonce salt token id uuid key pick choose \
    delay retry timeout simulate generate gen new next fuzz should spawn draw dice chance interval";
/// What a function is named for whose job is to wait or to tell.
const IDLES: &str = "wait sleep delay pause throttle backoff retry tick poll spin spinner yield timeout idle countdown \
    debounce pace later after animate blink log logger logging console debug dry stdout heartbeat simulate simulated \
    simulation";
/// The same, but only as the verb: `upload_report` is to upload.
const TELLS: &str = "print show display report warn trace usage help banner progress block limit";
const DONE: &str = "success successful successfully succeeded complete completed finished done ok pass passed sent saved stored \
    uploaded delivered deployed published synced applied deleted removed erased charged refunded restored verified valid \
    executed compiled rotated checked acknowledged rebuilt imported exported processed submitted queued approved confirmed created updated";
const PRETENDS: &str = "mock mocks fake fakes stub stubs dummy noop nop null nil empty default base abstract test testing fixture \
    fixtures example demo always never unsupported disabled placeholder insecure";
const TEST_PATHS: &str = "test tests testing testdata testutil testutils spec specs mock mocks fake fakes fixture fixtures \
    conftest stories benches e2e";
const PLATFORM_PATHS: &str = "stub stubs unsupported noop nop dummy fallback windows darwin freebsd netbsd openbsd solaris wasm generated pb pb2";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Computation,
    Check,
    Fetch,
    Measurement,
    Action,
    /// Some value, which may well be a stored one.
    Value,
}

/// What a name, or the first word of a description, says that a function does.
pub(super) fn promise(name: &str) -> Option<Purpose> {
    static BY_VERB: LazyLock<HashMap<&str, Purpose>> = LazyLock::new(|| {
        let lists = [
            (READS, Purpose::Value),
            (ACTS, Purpose::Action),
            (FETCHES, Purpose::Fetch),
            (CHECKS, Purpose::Check),
            (COMPUTES, Purpose::Computation),
        ];
        lists.into_iter().flat_map(|(list, promise)| list.split(' ').map(move |word| (word, promise))).collect()
    });
    let words = words(name);
    let verb = |word: &String| BY_VERB.get(word.as_str()).copied();
    let (first, rest) = words.split_first()?;
    let is_measure = |word: &String| is_listed(word, MEASURES);
    match verb(first) {
        None if is_question(name) => Some(if has_word(name, CONDITIONS) { Purpose::Check } else { Purpose::Value }),
        Some(Purpose::Value) if rest.iter().any(is_measure) => Some(Purpose::Measurement),
        None if words.last().is_some_and(is_measure) => Some(Purpose::Measurement),
        None if first == "handle" || first == "do" || first == "perform" => verb(rest.first()?),
        None if has_word(name, "verify validate check") && first != "no" => Some(Purpose::Check),
        None => None,
        promise => promise,
    }
}

/// The promise of a description such as "Calculates the tax".
pub(super) fn described_promise(comment: &str) -> Option<Purpose> {
    let verb = comment.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?;
    promise(verb.trim_end_matches('s')).filter(|promise| *promise == Purpose::Computation)
}

pub(super) fn is_question(name: &str) -> bool {
    words(name).first().is_some_and(|first| ["is", "has", "can"].contains(&first.as_str()))
}

pub(super) fn promises_another_form(name: &str) -> bool {
    has_word(name, "sanitize sanitise encrypt decrypt compress decompress translate redact anonymize hash summarize")
}

pub(super) fn names_a_measure(text: &str) -> bool {
    has_word(text, MEASURES)
}

/// Whether a text is what a health check says of a part that works.
pub(super) fn is_all_clear(text: &str) -> bool {
    ["up", "ok", "healthy", "connected", "pass", "passed", "online", "operational"]
        .contains(&text.to_lowercase().as_str())
}

pub(super) fn is_named_for_idling(name: &str) -> bool {
    has_word(name, IDLES) || words(name).first().is_some_and(|verb| has_word(verb, TELLS))
}

pub(super) fn is_named_for_chance(name: &str) -> bool {
    has_word(name, CHANCE)
}

/// Whether the name of a function or a class says that it is not the real thing.
pub(super) fn is_named_as_pretence(name: &str) -> bool {
    has_word(name, PRETENDS) || name.to_lowercase().contains("noop")
}

/// Whether a file holds tests, mocks or fixtures, by its path from the root of the project.
pub fn is_test_path(path: &str) -> bool {
    has_word(path, TEST_PATHS)
}

pub(super) fn is_exempt_file(path: &str, code: &str) -> bool {
    static GENERATED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)do not edit|@generated|auto-?generated|automatically generated"));
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let is_minified = code.len() > 2000 && code.len() / code.lines().count().max(1) > 500;
    let is_declaration = name.ends_with(".pyi") || name.ends_with(".d.ts");
    is_test_path(path)
        || has_word(name, PLATFORM_PATHS)
        || is_minified
        || is_declaration
        || GENERATED.is_match(&code[..code.floor_char_boundary(1000)])
}

/// Whether a message says that something has been done.
pub(super) fn claims_success(text: &str) -> bool {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i-u)\b(?:not|no|cannot|can't|failed|unsupported|unable|ignor\w+|skip\w+|deprecated|false)\b")
    });
    let is_done = |word: &String| is_listed(word, DONE);
    words(text).iter().any(is_done) && !FAILURE.is_match(text)
}
