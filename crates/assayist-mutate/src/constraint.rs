//! What kind of requirement a piece of text states.

use crate::prompt::pattern;

/// The type of the constraint in `text`, if it has the wording of one.
pub(crate) fn kind(text: &str) -> Option<&'static str> {
    let text = &Vec::from_iter(text.split_whitespace()).join(" ");
    let is_bound = pattern!(
        r"(?i)<|[^-=]>|≤|≥|\\(le|ge|lt|gt)|==|\bat (most|least)\b|\bexceeds?\b|\b(less|smaller|greater|larger) than\b|\bbetween \S+ and\b|\bin the range\b|\b(inclusive|exclusive|strictly)\b"
    )
    .is_match(text);
    // By convention, these letters count a contest problem's items.
    let is_size = pattern!(r"\b(length|len|size|number of|sum of \$?\w\$? over)\b|\|\w+\||(\b|\\leq?)[NMHWQTnm]\b")
        .is_match(text)
        && !pattern!(r"\w_[{\w]|\] *(<|$)").is_match(text);
    let kinds = [
        ("error_handling", pattern!(r"(?i)\b(raises?|throws?|exception|invalid|not (correct|valid))\b").is_match(text)),
        ("edge_case", pattern!(r"(?i)\b(if|when|for|in case)\b.*\b(no|none|empty|cannot|impossible|not possible|not exist|n't exist|nothing|fewer)\b|\botherwise\b|(^|\b(an|is|for) )empty\b|\bor (-1|none)\b|\bignor(e|ed|ing)\b").is_match(text)),
        ("size_bound", is_bound && is_size),
        ("value_range", is_bound),
        ("ordering", pattern!(r"(?i)\b(order|ordered|sorted|ascending|descending|increasing|decreasing|ties?|(smallest|shortest) to|lexicographically)\b|\b(if|in case)\b.*\b(multiple|several|two or more|many|same|equal)\b").is_match(text)),
        ("uniqueness", pattern!(r"(?i)\b(distinct|unique|duplicates?|pairwise|different|once)\b|\\neq?|!=").is_match(text)),
        ("output_format", pattern!(r"(?i)\b(round(ed)?|decimal places?|modulo|format|as an? (string|list|tuple|integer|float))\b|\b(output|answer|result|returned)\b.*\b(should|must|will) be\b").is_match(text)),
        ("input_format", pattern!(r"(?i)\b(case|consists?|consisting|lowercase|uppercase|(is an|are) integers?|is a string|is either|separated|[01]-indexed|contains? only|only contains?)\b").is_match(text)),
        ("value_range", pattern!(r"(?i)\b(positive|negative)\b").is_match(text)),
        ("size_bound", pattern!(r"(?i)\bnon-?empty\b").is_match(text)),
        ("precondition", pattern!(r"(?i)\b(assum(e|ed|ing)|guaranteed?|always|never|generated such|given graph)\b").is_match(text)),
    ];
    kinds.into_iter().find(|(_, holds)| *holds).map(|(kind, _)| kind)
}

/// The kind of the edit that removes `text`.
pub(crate) fn label(text: &str) -> String {
    format!("constraint:{}", kind(text).unwrap_or("other"))
}
