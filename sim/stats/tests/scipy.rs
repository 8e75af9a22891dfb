//! The statistics against SciPy 1.17.

use prelaunch_stats::{
    ALPHA, Spread, detectable_effect, estimate_difference, estimate_level, holm, pairs_needed,
};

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
        let test = estimate_difference(differences, Spread::OverSeeds, 0.01).unwrap();
        near(test.p / p, 1.0);
        near(test.interval[0], low);
        near(test.interval[1], high);
    }
}

/// From `stats.t.interval(0.95, 7, mean, sd)` and `2 * stats.t.sf(abs(mean) / sd, 7)`.
#[test]
fn refits_are_not_divided_by_the_root_of_their_number() {
    let test = estimate_difference(&DIFFERENCES, Spread::OverRefits, 0.01).unwrap();
    near(test.interval[0], -0.10540695813477394);
    near(test.interval[1], 0.032906958134773984);
    near(test.p, 0.2551135475443419);
}

/// From `stats.binomtest(n, n).pvalue`, and the upper end of `stats.binomtest(0, n).proportion_ci()`.
#[test]
fn equal_differences_get_the_sign_test() {
    for (seeds, p, missed) in
        [(2, 0.5, 0.841886116991581), (5, 0.0625, 0.5218237501049814), (6, 0.03125, 0.4592581264399004)]
    {
        let test = estimate_difference(&vec![-3.0; seeds], Spread::OverSeeds, 1.0).unwrap();
        near(test.p, p);
        near(test.interval[1], -3.0 * (1.0 - missed) + 3.0 * missed);
        assert_eq!(test.interval[1] < 0.0, p < ALPHA);
    }
    let rounded = estimate_difference(&[0.3 - 0.2, 0.2 - 0.1], Spread::OverSeeds, 0.1).unwrap();
    assert!(rounded.p >= 0.5);
    assert_eq!(estimate_difference(&[0.1], Spread::OverSeeds, 1.0), None);
}

/// From `stats.chi2.ppf(0.975, 2) / 2`, the exact Poisson bound when nothing was seen.
#[test]
fn what_never_happened_is_bounded() {
    let bound = 3.6888794541139354 / 10.0;
    let test = estimate_difference(&[0.0; 10], Spread::OverSeeds, 1.0).unwrap();
    assert_eq!(test.p, 1.0);
    near(test.interval[0], -bound);
    near(test.interval[1], bound);
    let [low, high] = estimate_level(&[1.0; 10], Spread::OverSeeds, 0.01, [0.0, 1.0]).unwrap();
    near(low, 1.0 - 0.01 * bound);
    near(high, 1.0);
    let [low, _] = estimate_level(&[1.0; 2], Spread::OverSeeds, 1.0, [0.0, f64::INFINITY]).unwrap();
    near(low, 1.0 - 0.841886116991581);
}

/// From `stats.chi2.ppf(0.975, 2 * events + 2) / 2`. Without the allowance for ties, one event would give 3.3.
#[test]
fn a_rare_count_comes_close_to_the_poisson_bound() {
    for (events, bound) in [(1, 5.571643), (2, 7.224688), (3, 8.767273)] {
        let counts = Vec::from_iter((0..10).map(|seed| f64::from(seed < events)));
        let [_, high] = estimate_level(&counts, Spread::OverSeeds, 1.0, [0.0, f64::INFINITY]).unwrap();
        within(10.0 * high / bound, 1.0, 0.11);
    }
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
