use assayist_mutate::{Ablated, Kind, Layer, Mutant, Prompt, faults, mutate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PIECES: [&str; 40] = [
    "def f(nums: int, s):",
    "def ",
    "f(",
    ")",
    "\"\"\"",
    "'''",
    "\"",
    "'",
    "`",
    "$",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    "    ",
    " ",
    " ",
    "// ",
    "/*",
    "*/",
    "```",
    ">>> ",
    "Examples:",
    "Constraints:",
    "Input",
    "Sample Input 1:",
    "Note: ",
    "- ",
    "1. ",
    ". ",
    ",",
    "an integer",
    "a positive number",
    "Return the list",
    " in ascending order",
    "If it is empty",
    "nums",
    "é",
    "≤",
    "\u{a0}",
];

fn statement() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30).prop_map(|pieces| pieces.concat())
}

fn assert_leads_back(mutant: &Mutant, original: &str) {
    assert!(Mutant::recorded(original, &mutant.prompt, None, mutant.edits.clone()).is_some(), "{mutant:?}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 600, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_edits_that_lead_back_to_it(text in statement(), seed in 0..9_u64) {
        let prompt = Prompt::new(&text, None);
        let ablations: Vec<_> = [Layer::Examples, Layer::Constraints].into_iter().filter_map(|layer| Ablated::new(&prompt, layer)).collect();
        for kind in Kind::MUTATIONS.into_iter().chain([Kind::Placebo(1)]) {
            let Some(mutant) = mutate(&prompt, kind, seed) else { continue };
            assert_leads_back(&mutant, &text);
            faults(&prompt, kind, &mutant);
            for ablated in &ablations {
                ablated.mutant(&mutant).iter().for_each(|rest| assert_leads_back(rest, &ablated.text));
            }
        }
    }

    #[test]
    fn found_edits_give_exactly_the_other_text(original in statement(), other in statement()) {
        let mutant = Mutant::from_text(&Prompt::new(&original, None), Kind::Lv, &other);
        assert_eq!(mutant.prompt, other);
        assert_leads_back(&mutant, &original);
    }
}
