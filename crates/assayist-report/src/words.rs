//! Figures and lists as sentences and tables write them.

use assayist_core::stats::Estimate;

/// `1,234`.
pub fn number(count: usize) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 task`, `2 tasks`, `2 replies`.
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix("ly") {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}lies", number(count)),
        None => format!("{} {noun}s", number(count)),
    }
}

/// An estimate, rounded up to two significant digits.
pub fn roughly(count: usize) -> String {
    let step = 10_usize.pow(count.max(1).ilog10().saturating_sub(1));
    number(count.div_ceil(step) * step)
}

/// `96.3%`.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// `+3.0`, in percentage points.
pub fn points(difference: f64) -> String {
    let text = format!("{:+.1}", 100.0 * difference);
    if text.ends_with("+0.0") || text.ends_with("-0.0") { "0.0".to_owned() } else { text }
}

pub(crate) fn rate_interval(estimate: Estimate) -> String {
    format!("{:.1}–{:.1}", 100.0 * estimate.low, 100.0 * estimate.high)
}

pub(crate) fn change_interval(estimate: Estimate) -> String {
    format!("{} to {}", points(estimate.low), points(estimate.high))
}

/// `96.3% (92.2–98.3)`.
pub fn rate(estimate: Estimate) -> String {
    format!("{} ({})", percent(estimate.value), rate_interval(estimate))
}

/// `-7.3 points (-12.6 to -3.4)`.
pub fn change(estimate: Estimate) -> String {
    format!("{} points ({})", points(estimate.value), change_interval(estimate))
}

/// `-7.3 points (-12.6 to -3.4) from 85.4%`.
pub fn change_from(estimate: Estimate, baseline: f64) -> String {
    format!("{} from {}", change(estimate), percent(baseline))
}

/// `n = 164`, or `n = 160 to 164` where the figures rest on different numbers.
pub(crate) fn sizes(sizes: impl Iterator<Item = usize>) -> Option<String> {
    let sizes = std::collections::BTreeSet::from_iter(sizes);
    let (least, most) = (number(*sizes.first()?), number(*sizes.last()?));
    Some(if least == most { format!("n = {least}") } else { format!("n = {least} to {most}") })
}

pub fn dollars(cost: f64) -> String {
    if cost > 0.0 && cost < 0.01 { format!("${cost:.4}") } else { format!("${cost:.2}") }
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") }
}

/// `a, b and c`, or `a, b and 5 more` past `most` names.
pub fn list(names: &[impl AsRef<str>], most: usize) -> String {
    let mut shown: Vec<String> = names.iter().take(most).map(|name| name.as_ref().to_owned()).collect();
    if names.len() > most {
        shown.push(format!("{} more", number(names.len() - most)));
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// What a model is called whose rows give it no name.
pub(crate) const UNNAMED: &str = "the model";

/// Sentences may start with a model's name, which keeps its case unless it is ours.
pub(crate) fn capitalise_unnamed(text: &mut String) {
    let capitalised = format!(". {text}").replace(&format!(". {UNNAMED} "), ". The model ");
    *text = capitalised[". ".len()..].to_owned();
}

/// `` on task set `humaneval` ``, or nothing where it has no name. A name such as `impossible` must not read as a word.
pub fn on(task_set: &str) -> String {
    if task_set.is_empty() { String::new() } else { format!(" on task set `{task_set}`") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well_at_the_edges() {
        assert_eq!([counted(1, "reply"), counted(1234, "reply")], ["1 reply", "1,234 replies"]);
        assert_eq!([roughly(7), roughly(25), roughly(4321)], ["7", "25", "4,400"]);
        assert_eq!([points(-0.0001), points(0.1), points(-0.2)], ["0.0", "+10.0", "-20.0"]);
        assert_eq!(
            [list(&["a"], 2), list(&["a", "b"], 2), list(&["a", "b", "c"], 2)],
            ["a", "a and b", "a, b and 1 more"]
        );
    }
}
