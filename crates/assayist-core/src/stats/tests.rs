//! Expected values are from SciPy 1.17 and statsmodels 0.15; each test names the function.

use rand::Rng;

use super::*;
use crate::content;

#[track_caller]
fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance, "got {got}, want {want}");
}

#[track_caller]
fn assert_bounds(got: Option<Estimate>, (low, high): (f64, f64), tolerance: f64) {
    assert_near(got.unwrap().low, low, tolerance);
    assert_near(got.unwrap().high, high, tolerance);
}

fn singles(observations: impl IntoIterator<Item = f64>) -> Vec<Unit> {
    observations.into_iter().map(Unit::of).collect()
}

fn pairs(gained: usize, lost: usize, same: usize) -> Vec<Unit> {
    singles([vec![1.0; gained], vec![-1.0; lost], vec![0.0; same]].concat())
}

#[test]
fn pass_at_k_matches_hypergeom() {
    let at = |samples, passed, k| pass_at_k(Tally { samples, passed }, k);
    assert_near(at(10, 3, 5).unwrap(), 0.916_666_666_666_666_6, 1e-12);
    assert_near(at(200, 2, 100).unwrap(), 0.751_256_281_407_035_2, 1e-12);
    assert_near(at(200, 37, 10).unwrap(), 0.877_374_567_379_460_2, 1e-12);
    assert_eq!([at(4, 2, 3), at(4, 0, 2), at(2, 0, 3), at(2, 1, 0)], [Some(1.0), Some(0.0), None, None]);
}

#[test]
fn wilson_matches_proportion_confint() {
    assert_bounds(wilson(158, 164), (0.922_489_867_845_418_8, 0.983_126_664_970_721_3), 1e-12);
    assert_bounds(wilson(0, 20), (0.0, 0.161_125_158_052_819_4), 1e-12);
    assert_bounds(wilson(7, 7), (0.645_669_564_933_312_5, 1.0), 1e-12);
    assert_eq!(wilson(0, 0), None);
}

#[test]
fn mcnemar_matches_the_exact_test_of_statsmodels() {
    let cases = [(1, 13, 30.0 / 16384.0), (11, 24, 0.040_959_591_511_637), (400, 500, 0.000_956_444_136_918_9)];
    for (gained, lost, want) in cases.into_iter().chain([(5, 5, 1.0), (0, 0, 1.0), (0, 200, 1.244_603_055_572e-60)]) {
        assert_near(mcnemar(gained, lost) / want, 1.0, 1e-9);
    }
    assert_near(mcnemar(500_000, 499_000), 0.317_553, 1e-4);
}

#[test]
fn tango_matches_a_score_test_inverted_with_scipy_optimize() {
    assert_bounds(tango(1, 13, 164), (-0.125_758_96, -0.034_125_49), 1e-7);
    assert_bounds(tango(0, 0, 164), (-0.022_887_43, 0.022_887_43), 1e-7);
    assert_bounds(tango(20, 12, 50), (-0.062_385_25, 0.365_504_0), 1e-7);
    assert_eq!(tango(0, 5, 5).unwrap().low, -1.0);
    assert_eq!(tango(0, 0, 0), None);
}

#[test]
fn holm_matches_multipletests() {
    let corrected = holm(&[0.01, 0.04, 0.03, 0.005, 0.6, 0.03]);
    assert_eq!(corrected.len(), 6);
    for (got, want) in corrected.into_iter().zip([0.05, 0.12, 0.12, 0.03, 0.6, 0.12]) {
        assert_near(got, want, 1e-12);
    }
}

#[test]
fn permutation_tests_match_the_exhaustive_permutation_test() {
    let tenths = [0.3, -0.1, 0.4, 0.2, 0.0, 0.5, -0.2, 0.1, 0.3, 0.6, -0.4, 0.2];
    assert_near(sign_flip(&tenths, 0), 0.109_375, 1e-12);
    let irregular = [0.31234, -0.1111, 0.4567, 0.2013, 0.5171, -0.2039, 0.1234, 0.3009, 0.6101, -0.4003];
    assert_near(sign_flip(&irregular, 0), 0.113_281_25, 0.006);
    assert_eq!(sign_flip(&[], 0), 1.0);
}

#[test]
fn the_sign_flip_test_of_single_verdicts_is_mcnemars() {
    for (gained, lost, tolerance) in [(11, 24, 1e-12), (6000, 6200, 0.002)] {
        let differences = [vec![1.0; gained], vec![-1.0; lost], vec![0.0; 9]].concat();
        assert_near(sign_flip(&differences, 0), mcnemar(gained as u64, lost as u64), tolerance);
    }
}

#[test]
fn the_bootstrap_matches_scipys_percentile_method() {
    let values: Vec<f64> = (0..200).map(|index| f64::from(index * 37 % 11) / 10.0).collect();
    let average = |drawn: &[&f64]| Some(drawn.iter().copied().sum::<f64>() / drawn.len() as f64);
    assert_bounds(bootstrap(&values, 1, average), (0.4535, 0.541), 0.004);
    assert_eq!(bootstrap(&values, 1, average), bootstrap(&values, 1, average));
    assert_ne!(bootstrap(&values, 1, average), bootstrap(&values, 2, average));
    assert_bounds(rate(&singles(values.clone())), (0.4535, 0.541), 0.004);
    assert_eq!(rate(&singles(values.clone())), rate(&singles(values.into_iter().rev())));
    assert_eq!(bootstrap(&[1.0], 1, average), None);
}

#[test]
fn the_shortcut_for_many_tasks_agrees_with_the_bootstrap() {
    let unit = |task: u32| Unit { total: f64::from(task * 37 % 11) / 10.0, count: f64::from(1 + task % 3) };
    let units: Vec<Unit> = (0..600).map(unit).collect();
    let sum = |drawn: &[&Unit], part: fn(&Unit) -> f64| drawn.iter().map(|unit| part(unit)).sum::<f64>();
    let resampled = bootstrap(&units, 0, |drawn| Some(sum(drawn, |u| u.total) / sum(drawn, |u| u.count))).unwrap();
    assert_bounds(mean(&units), (resampled.low, resampled.high), 0.002);
}

#[test]
fn spearman_matches_spearmanr_with_ties() {
    let found = spearman(&[1., 2., 2., 4., 5., 7., 7., 9.], &[3., 1., 4., 4., 8., 6., 9., 7.]).unwrap();
    assert_near(found.rho, 0.793_953_975_413_520_9, 1e-12);
    assert_near(found.p_value.unwrap(), 0.018_628_914_899_784, 1e-9);
    assert_eq!(spearman(&[1., 2.], &[2., 1.]), Some(Correlation { rho: -1.0, p_value: None }));
    assert_eq!(spearman(&[1., 1., 1.], &[1., 2., 3.]), None);
}

#[test]
fn kappa_matches_cohens_kappa() {
    let kappa = cohens_kappa(&[vec![33, 2, 12], vec![6, 35, 3], vec![2, 0, 45]]);
    assert_near(kappa.unwrap(), 0.727_681_742_836_845_8, 1e-12);
    assert_eq!((cohens_kappa(&[vec![4, 0], vec![0, 0]]), cohens_kappa(&[])), (None, None));
}

#[test]
fn variance_shares_match_anova_lm() {
    let shares = variance_shares(&[vec![1., 0., 1.], vec![1., 1., 1.], vec![0., 0., 0.5], vec![0., 0., 1.]]).unwrap();
    assert_near(shares.rows, 0.450_381_68, 1e-8);
    assert_near(shares.columns, 0.290_076_34, 1e-8);
    assert_near(shares.residual, 0.259_541_98, 1e-8);
    assert_eq!(variance_shares(&vec![vec![0.1; 3]; 2]), None);
}

#[test]
fn unanimous_tasks_still_leave_doubt() {
    let nothing = vec![Unit { total: 0.0, count: 10.0 }; 20];
    assert_bounds(rate(&nothing), (0.0, wilson(0, 20).unwrap().high), 1e-12);
    let no_flips = tango(0, 0, 20).unwrap();
    assert_bounds(paired(&nothing).map(|found| found.estimate), (no_flips.low, no_flips.high), 1e-9);
    assert_bounds(rate(&[Unit::of(0.5)]), (0.0, 1.0), 0.0);
    assert_eq!((rate(&[]), paired(&[])), (None, None));
}

#[test]
fn repeating_every_verdict_adds_no_certainty() {
    let repeated = units((0..400).map(|sample| (sample / 10, f64::from(sample / 10 % 2))));
    let once = wilson(20, 40).unwrap();
    assert_bounds(rate(&repeated), (once.low, once.high), 0.03);
}

#[test]
fn the_tasks_said_to_settle_a_comparison_do() {
    assert_eq!(units_to_settle(&pairs(0, 0, 164), 0.02, ALPHA), Some(189));
    assert!(tango(0, 0, 189).unwrap().high < 0.02 && tango(0, 0, 188).unwrap().high > 0.02);
    let hundreds = units_to_settle(&pairs(12, 8, 80), 0.02, ALPHA).unwrap().div_ceil(100);
    assert!(mcnemar(12 * hundreds, 8 * hundreds) < ALPHA && mcnemar(12 * (hundreds - 1), 8 * (hundreds - 1)) > ALPHA);
    assert_eq!(units_to_settle(&pairs(5, 5, 10), 0.0, ALPHA), None);
}

/// Two runs of one model on tasks that are mostly easy or mostly hard; the true pass rate is a half. Returns the share
/// of false alarms, and how often the intervals of the rate and of the difference hold the truth.
fn simulate_null(trials: u32, tasks: u32, samples: u32) -> [f64; 3] {
    let mut rng = content::rng(1, &["null"]);
    let mut counts = [0; 3];
    for _ in 0..trials {
        let (mut rates, mut differences) = (Vec::new(), Vec::new());
        for _ in 0..tasks {
            let chance = (rng.random::<f64>() * std::f64::consts::FRAC_PI_2).sin().powi(2);
            let mut run = || (0..samples).filter(|_| rng.random_bool(chance)).count() as f64 / f64::from(samples);
            let (base, new) = (run(), run());
            rates.push(Unit::of(base));
            differences.push(Unit::of(new - base));
        }
        let difference = paired(&differences).unwrap();
        let holds = |interval: Estimate, truth| (interval.low..=interval.high).contains(&truth);
        let events = [difference.p_value < ALPHA, holds(rate(&rates).unwrap(), 0.5), holds(difference.estimate, 0.0)];
        counts.iter_mut().zip(events).for_each(|(count, happened)| *count += u32::from(happened));
    }
    counts.map(|count| f64::from(count) / f64::from(trials))
}

#[test]
fn under_the_null_false_alarms_are_near_5_percent_and_coverage_near_95() {
    for (trials, tasks, samples) in [(1500, 164, 1), (300, 40, 10)] {
        let [false_alarms, rate_coverage, difference_coverage] = simulate_null(trials, tasks, samples);
        println!("{tasks} tasks x {samples}: {false_alarms} {rate_coverage} {difference_coverage}");
        assert!((0.02..0.07).contains(&false_alarms), "{false_alarms}");
        assert_near(rate_coverage, 0.95, 0.03);
        assert_near(difference_coverage, 0.95, 0.03);
    }
}

fn exchange_of(tasks: &[Vec<f64>]) -> f64 {
    exchange(tasks.iter().map(Vec::as_slice))
}

#[test]
fn the_exchange_test_agrees_with_hand_worked_values() {
    // Only the mutant fails, on three tasks: each time one chance in four.
    assert!((exchange_of(&vec![vec![0.0, 1.0, 1.0, 1.0]; 3]) - 1.0 / 64.0).abs() < 1e-12);
    // One placebo fails on each of six tasks. That is usual, though a sign test would give 0.03.
    let usual = 0.75_f64.powi(6) + 1.0 - (0.75_f64.powi(6) + 1.5 * 0.75_f64.powi(5) + 15.0 / 16.0 * 0.75_f64.powi(4));
    assert!((exchange_of(&vec![vec![1.0, 0.0, 1.0, 1.0]; 6]) - usual).abs() < 1e-12);
    assert_eq!(exchange_of(&[vec![0.5, 0.5], vec![1.0, 1.0]]), 1.0);
    assert_eq!(exchange_of(&vec![vec![0.2, 0.4]; 4]), 0.125);
}

#[test]
fn long_exact_sums_agree_with_the_binomial_far_into_its_tail() {
    for (gained, lost) in [(2531, 2470), (3000, 2001), (7, 0)] {
        let expected = mcnemar(gained as u64, lost as u64);
        let tasks = [vec![vec![1.0, 0.0]; gained], vec![vec![0.0, 1.0]; lost]].concat();
        let differences = [vec![0.5; gained], vec![-0.5; lost]].concat();
        for p_value in [exchange_of(&tasks), sign_flip(&differences, 0)] {
            assert!((p_value / expected - 1.0).abs() < 1e-6, "{gained} against {lost}: {p_value}, not {expected}");
        }
    }
}
