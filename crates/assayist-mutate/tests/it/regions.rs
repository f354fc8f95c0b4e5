use assayist_mutate::Region::{Constraints, Description, Examples, IoFormat, Signature};
use assayist_mutate::{Ablated, Kind, Layer, Mutant, Prompt, Region};

use crate::{COMMENT, CONTEST, DOCSTRING};

fn check(text: &str, expected: &[(&str, Region)]) {
    let prompt = Prompt::new(text, None);
    for (words, region) in expected {
        assert_eq!(prompt.region_at(text.find(words).unwrap()), *region, "{words}");
    }
}

fn without(text: &str, layer: Layer) -> Option<String> {
    Ablated::new(&Prompt::new(text, None), layer).map(|ablated| ablated.text)
}

#[test]
fn docstrings_comments_and_prose_have_regions() {
    let docstring = [("largest", Signature), ("def count", Signature), ("how many", Description), (">>>", Examples)];
    check(DOCSTRING, &docstring);
    check(DOCSTRING, &[("2\n", Examples), ("count_large([], 0)", Examples), ("distinct", Constraints)]);
    check(CONTEST, &[("vowels", Description), ("one line", IoFormat), ("lowercase", Constraints), ("three", Examples)]);
    check(COMMENT, &[("length", Description), ("3", Examples), ("fn", Signature)]);
    let starter = "Add one.\n\nExample 1:\n\nInput: n = 1\nOutput: 2\n\nStarter code:\n```python\nclass Solution:\n    def f(self, n):\n```";
    check(starter, &[("Input", Examples), ("Output", Examples), ("class", Signature)]);
}

#[test]
fn a_recurrence_is_not_an_example_and_a_description_can_go_on() {
    let text = "def f(n):\n    '''It is defined by:\n    f(0) = 7\n    For example:\n    f(1) = 8\n    Assume that n is small.\n    '''\n";
    check(text, &[("f(0)", Description), ("f(1)", Examples), ("Assume", Description)]);
}

#[test]
fn a_dropped_layer_leaves_the_rest_whole() {
    assert_eq!(
        without(COMMENT, Layer::Examples).unwrap(),
        "/// Return the length of a string\nfn measure(text: &str) -> usize {\n"
    );
    assert!(without(DOCSTRING, Layer::Constraints).unwrap().ends_with("== \"list\"\n    \"\"\"\n"));
    assert!(without(CONTEST, Layer::IoFormat).unwrap().contains("its vowels.\n\nConstraints\n"));
    assert_eq!(without(DOCSTRING, Layer::IoFormat), None);
    let glued = "Output\n\nSay YES.Sample Input 1:\n4\n";
    assert_eq!(without(glued, Layer::Examples).unwrap(), "Output\n\nSay YES.\n");
}

#[test]
fn a_mutation_is_the_same_in_what_is_left() {
    let prompt = Prompt::new(CONTEST, None);
    let ablated = Ablated::new(&prompt, Layer::IoFormat).unwrap();
    let reworded =
        |before, after| ablated.mutant(&Mutant::from_text(&prompt, Kind::Lv, &CONTEST.replace(before, after)));
    assert_eq!(reworded("lowercase", "small").unwrap().prompt, ablated.text.replace("lowercase", "small"));
    assert_eq!(reworded("one line", "a row"), None);
}
