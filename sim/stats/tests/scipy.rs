//! The statistics against SciPy 1.17.

use prelaunch_stats::{ALPHA, Spread, detectable_effect, estimate_mean, holm, pairs_needed};

const DIFFERENCES: [f64; 8] = [-0.06, -0.01, -0.06, 0.01, -0.07, -0.05, -0.04, -0.01];

/// From `stats.ttest_rel(variant, baseline)` and its `confidence_interval()`.
#[test]
fn the_paired_t_test() {
    let cases: [(&[f64], f64, [f64; 2]); 4] = [
        (&DIFFERENCES, 0.009916131130321467, [-0.06070067703166639, -0.01179932296833356]),
        (&[1.0, 4.0], 0.34404173924526144, [-16.55930710426204, 21.55930710426204]),
        (&[0.5, -1.0, 0.25], 0.8740118423302576, [-2.079679711194364, 1.9130130445276974]),
        (
            &[1.0001, 1.0, 0.9999, 1.0002, 1.0],
            4.0553510346379114e-17,
            [0.9998984285223015, 1.0001815714776985],
        ),
    ];
    for (differences, p, [low, high]) in cases {
        let test = estimate_mean(differences, Spread::OverSeeds).unwrap();
        near(test.p / p, 1.0);
        near(test.interval[0], low);
        near(test.interval[1], high);
    }
}

/// From `stats.t.interval(0.95, 7, mean, sd)` and `2 * stats.t.sf(abs(mean) / sd, 7)`.
#[test]
fn refits_are_not_divided_by_the_root_of_their_number() {
    let test = estimate_mean(&DIFFERENCES, Spread::OverRefits).unwrap();
    near(test.interval[0], -0.10540695813477394);
    near(test.interval[1], 0.032906958134773984);
    near(test.p, 0.2551135475443419);
}

#[test]
fn differences_without_spread() {
    let test = |differences: &[f64]| {
        estimate_mean(differences, Spread::OverSeeds).map(|test| (test.interval, test.p))
    };
    assert_eq!(test(&[0.1; 3]), Some(([0.1; 2], 0.0)));
    assert_eq!(test(&[0.0; 3]), Some(([0.0; 2], 1.0)));
    assert_eq!([test(&[0.1]), test(&[])], [None; 2]);
}

#[test]
fn holm_steps_down_and_never_reorders() {
    let adjusted = holm(&[0.04, 0.005, 0.6, 0.035, 0.7]);
    adjusted
        .into_iter()
        .zip([0.14, 0.025, 1.0, 0.14, 1.0])
        .for_each(|(actual, expected)| near(actual, expected));
}

/// The least `n` at which `stats.nct(n - 1, effect * sqrt(n))` has 80% beyond `stats.t.isf(alpha / 2, n - 1)`.
#[test]
fn pairs_for_eighty_percent_power() {
    let effects = [5.0, 2.0, 1.0, -0.5, 0.3, 0.1, 0.05];
    for (alpha, expected) in
        [(ALPHA, [3, 5, 10, 34, 90, 787, 3142]), (1e-4, [7, 13, 30, 98, 257, 2247, 8966])]
    {
        assert_eq!(effects.map(|effect| pairs_needed(effect, alpha)), expected.map(Some));
    }
    assert_eq!([0.0, 1e-9, f64::NAN].map(|effect| pairs_needed(effect, ALPHA)), [None; 3]);
    assert_eq!(pairs_needed(f64::INFINITY, ALPHA), Some(2));
}

/// The same power, solved for the effect by `optimize.brentq`.
#[test]
fn the_smallest_effect_that_pairs_find() {
    let cases =
        [(2, 11.549888), (3, 3.264044), (8, 1.156035), (100, 0.282913), (1000, 0.088679), (5000, 0.039628)];
    for (pairs, effect) in cases {
        within(detectable_effect(pairs, ALPHA).unwrap() / effect, 1.0, 1e-4);
    }
    assert_eq!(detectable_effect(1, ALPHA), None);
}

#[track_caller]
fn near(actual: f64, expected: f64) {
    within(actual, expected, 1e-9);
}

#[track_caller]
fn within(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
}
