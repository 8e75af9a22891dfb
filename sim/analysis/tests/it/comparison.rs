//! Verdicts, families and the order of rows.

use std::collections::BTreeMap;

use prelaunch_analysis::{Arm, Effect, Family, FitBasis, Measures, Metrics, Refits, Run, compare};
use prelaunch_core::Metric::{self, CapitalDeployment, Herding, Paralysis, TradeRate};
use prelaunch_core::{Purpose, Stream};
use prelaunch_scenario::Experiment;
use prelaunch_stats::Verdict::{self, *};
use prelaunch_stats::holm;

use crate::{near, within};

fn experiment() -> Experiment {
    Experiment {
        primary: Paralysis,
        cohort: None,
        seeds: 3,
        margins: BTreeMap::new(),
        max_invalid_rate: 0.05,
    }
}

fn measured(metrics: Metrics) -> Measures {
    let mut run = Measures::default();
    run.metrics = metrics;
    run
}

/// A run for each value, which every metric takes. NaN stands for null.
fn runs(values: &[f64]) -> Vec<Measures> {
    let metrics = |value| Metric::ALL.iter().map(|&metric| (metric, Some(value))).collect();
    values.iter().map(|&value| measured(metrics(value))).collect()
}

fn arms<'a>(runs: &[&'a [Measures]]) -> Vec<Arm<'a>> {
    let named = ["base", "one", "two"].into_iter().zip(runs);
    let runs = |name, runs: &'a [Measures]| {
        runs.iter().map(|measures| Some(Run { digest: name, measures })).collect()
    };
    named.map(|(name, own)| Arm { name, runs: runs(name, own), ..Arm::default() }).collect()
}

fn fitted(prompt: &str, replies: usize) -> Option<FitBasis> {
    Some(FitBasis { prompts: vec![prompt.to_owned()], replies, ..FitBasis::default() })
}

fn primary(baseline: &[f64], variant: &[f64], experiment: &Experiment) -> Effect {
    compare(&arms(&[&runs(baseline), &runs(variant)]), experiment).remove(0)
}

fn verdict(baseline: &[f64], variant: &[f64]) -> Verdict {
    primary(baseline, variant, &experiment()).verdict
}

#[test]
fn a_clear_difference_has_a_direction() {
    let effect = primary(&[1.0, 5.0, 9.0], &[2.0, 6.1, 9.9], &experiment());
    assert_eq!((effect.verdict, effect.pairs[1], effect.advice), (Higher, [Some(5.0), Some(6.1)], None));
    near(effect.baseline_mean, 5.0);
    near(effect.variant_mean, 6.0);
    near(effect.difference, 1.0);
    assert_eq!(verdict(&[2.0, 6.1, 9.9], &[1.0, 5.0, 9.0]), Lower);
}

#[test]
fn equal_differences_are_luck_until_there_are_six() {
    let few = primary(&[0.0; 5], &[1.0; 5], &experiment());
    assert_eq!((few.verdict, few.p), (Inconclusive, Some(0.0625)));
    assert!(few.advice.unwrap().contains("6 or more that agree"));
    assert_eq!(verdict(&[0.0; 6], &[1.0; 6]), Higher);
}

#[test]
fn equal_values_are_identical_only_in_the_very_same_runs() {
    for values in [&[0.1, 0.7, 0.3][..], &[0.1]] {
        let runs = runs(values);
        let mut arms = arms(&[&runs, &runs]);
        let row = |arms: &[Arm]| compare(arms, &experiment()).remove(0);
        let has_width = |effect: Effect| effect.interval.is_none_or(|[low, high]| low < 0.0 && 0.0 < high);
        assert!(row(&arms).verdict == Inconclusive && has_width(row(&arms)));
        arms[1].runs = arms[0].runs.clone();
        assert_eq!((row(&arms).verdict, row(&arms).difference), (Identical, Some(0.0)));
        (arms[0].fit, arms[1].fit) = (fitted("a", 400), fitted("a", 400));
        assert_eq!(row(&arms).verdict, Identical);
        arms[1].fit = fitted("b", 400);
        assert!(row(&arms).verdict == Inconclusive && has_width(row(&arms)));
    }
}

#[test]
fn a_fit_is_no_surer_than_its_replies_allow() {
    let (baseline, variant) = (runs(&[0.0; 3]), runs(&[0.0100, 0.0101, 0.0102]));
    let mut arms = arms(&[&baseline, &variant]);
    for (replies, expected) in [(4000, Higher), (100, Inconclusive)] {
        arms[1].fit = fitted("a", replies);
        let effect = compare(&arms, &experiment()).remove(0);
        assert_eq!(effect.verdict, expected);
        within(effect.interval.unwrap()[1], 0.0101 + 3.689 / replies as f64, 1e-5);
    }
    arms[0].fit = Some(FitBasis { too_weak: Some("too few".into()), ..fitted("b", 4000).unwrap() });
    for effect in compare(&arms, &experiment()) {
        assert_eq!((effect.verdict, effect.interval, effect.p), (Inconclusive, None, None));
        assert_eq!(effect.advice.as_deref(), Some("too few"));
    }
}

#[test]
fn a_null_or_a_single_seed_is_inconclusive() {
    const NULL: f64 = f64::NAN;
    let cases: [(&[f64], &[f64], &str); 4] = [
        (&[NULL, NULL], &[NULL, NULL], "no value in 2 of 2 pairs"),
        (&[1.0, NULL], &[1.0, NULL], "no value in 1 of 2 pairs"),
        (&[1.0, 1.0, 1.0], &[9.0, 9.0, NULL], "no value in 1 of 3 pairs"),
        (&[1.0], &[9.0], "at least 2 seeds"),
    ];
    for (baseline, variant, advice) in cases {
        let effect = primary(baseline, variant, &experiment());
        assert_eq!((effect.verdict, effect.interval, effect.p_adjusted), (Inconclusive, None, None));
        assert!(effect.advice.unwrap().contains(advice));
    }
}

#[test]
fn an_interval_inside_the_margin_is_equivalent_before_it_is_higher() {
    // The interval is from 0.75 to 1.25.
    for (margin, expected) in [(1.3, Equivalent), (1.2, Higher)] {
        let experiment = Experiment { margins: [(Paralysis, margin)].into(), ..experiment() };
        assert_eq!(primary(&[0.0; 3], &[0.9, 1.0, 1.1], &experiment).verdict, expected);
    }
}

#[test]
fn advice_says_what_would_settle_a_row() {
    let (baseline, variant, centred) = (runs(&[0.0; 3]), runs(&[-0.5, 0.5, 1.5]), runs(&[-1.0, 0.0, 1.0]));
    let advice = |variant: &[Measures], row: usize| {
        compare(&arms(&[&baseline, variant]), &experiment()).remove(row).advice.unwrap()
    };
    assert!(advice(&variant, 0).starts_with("about 34 seeds"));
    assert!(advice(&variant, 1).starts_with("about 41 seeds"), "two headline metrics share 5%");
    assert!(advice(&centred, 0).contains("`experiment.margin.paralysis`"));
}

#[test]
fn advice_names_replies_or_seeds_by_which_error_stands_in_the_way() {
    let swings = |size: f64, count: usize| {
        Vec::from_iter(
            (0..count).map(|at| size * (1.0 + (at / 2) as f64 / 1e3) * if at % 2 == 0 { 1.0 } else { -1.0 }),
        )
    };
    // Each resample has four runs, so a quarter of the market's variance is in its mean.
    let effect = |fit: f64, market: f64| {
        let (baseline, variant) =
            (runs(&[0.5; 8]), runs(&Vec::from_iter(swings(market, 8).iter().map(|noise| 0.52 + noise))));
        let mut arms = arms(&[&baseline, &variant]);
        for (arm, spread) in arms.iter_mut().zip([0.0, fit.hypot(market / 2.0)]) {
            let resamples = Vec::from_iter(swings(spread, 16).into_iter().map(|mean| runs(&[mean; 4])));
            arm.fit =
                Some(FitBasis { refits: Some(Refits::of(&resamples)), ..fitted(arm.name, 1000).unwrap() });
        }
        compare(&arms, &experiment()).remove(0)
    };
    let (of_fit, of_market, of_both) = (effect(0.02, 0.002), effect(0.0, 0.021), effect(0.02, 0.05));
    assert!((of_fit.fit_error.unwrap() / 0.02 - 1.0).abs() < 0.05, "{of_fit:?}");
    for (effect, advice) in [
        (of_fit, "; more seeds would not"),
        (of_market, "; more replies would not"),
        (of_both, "together with"),
    ] {
        assert!(effect.advice.as_ref().unwrap().contains(advice), "{effect:?}");
    }
}

#[test]
fn each_family_is_adjusted_across_all_variants() {
    let all = [runs(&[0.0; 3]), runs(&[0.7, 1.0, 1.3]), runs(&[0.5, 1.0, 1.5])];
    let effects = compare(&arms(&[&all[0], &all[1], &all[2]]), &experiment());
    for (family, size) in
        [(Family::Primary, 2), (Family::Headline, 4), (Family::Exploratory, 2 * (Metric::ALL.len() - 3))]
    {
        let rows = effects.iter().filter(|effect| effect.family == family);
        let (p, adjusted): (Vec<_>, Vec<_>) =
            rows.map(|row| (row.p.unwrap(), row.p_adjusted.unwrap())).unzip();
        assert_eq!((p.len(), holm(&p)), (size, adjusted));
    }
    assert!(effects[0].p.unwrap() < 0.05);
    assert_eq!(effects[0].verdict, Inconclusive);
}

/// Three runs of a large crowd and a pilot of 100 decisions, with a window.
fn with_pilot(invalid_replies: [u64; 3]) -> Vec<Measures> {
    let mut all = runs(&[1.0; 3]);
    for (run, invalid_reply) in all.iter_mut().zip(invalid_replies) {
        let window = run.windows.entry("w".into()).or_default();
        window.metrics = runs(&[4.0]).remove(0).metrics;
        for (name, value, decisions) in [("crowd", 2.0, 100_000), ("pilot", 3.0, 100)] {
            let [metrics, in_window] = [value, value + 3.0].map(|value| runs(&[value]).remove(0).metrics);
            let cohort = run.cohorts.entry(name.into()).or_default();
            (cohort.metrics, cohort.decisions) = (metrics, decisions);
            window.cohorts.entry(name.into()).or_default().metrics = in_window;
        }
        run.cohorts.get_mut("pilot").unwrap().outcomes.invalid_reply = invalid_reply;
    }
    all
}

fn invalid_variants(arms: &[Arm]) -> BTreeMap<String, Option<String>> {
    let effects = compare(arms, &experiment());
    let invalid = effects.iter().filter(|effect| effect.verdict == Invalid);
    let variants: BTreeMap<_, _> =
        invalid.map(|effect| (effect.variant.clone(), effect.advice.clone())).collect();
    assert!(
        effects.iter().all(|effect| (effect.verdict == Invalid) == variants.contains_key(&effect.variant))
    );
    variants
}

#[test]
fn a_crowd_does_not_dilute_a_broken_pilot() {
    let (at_limit, broken) = (with_pilot([15, 0, 0]), with_pilot([6, 5, 5]));
    let invalid = invalid_variants(&arms(&[&at_limit, &at_limit, &broken]));
    assert!(invalid.keys().eq(["two"]));
    let advice = invalid["two"].as_ref().unwrap();
    assert!(advice.contains("16 of 300 replies in cohort `pilot` were invalid (5.33%, and the limit is 5%)"));
    assert!(invalid_variants(&arms(&[&broken, &at_limit, &at_limit])).keys().eq(["one", "two"]));
}

#[test]
fn a_missing_run_is_invalid() {
    let sound = with_pilot([0; 3]);
    let mut arms = arms(&[&sound, &sound, &sound[..2]]);
    assert!(invalid_variants(&arms).keys().eq(["two"]));
    arms[0].runs.fill(None);
    assert!(invalid_variants(&arms)["one"].as_ref().unwrap().contains("`base` lacks 3 of its 3 runs"));
}

/// Each block of rows as `variant cohort window value`, with `-` for a key that its JSON lacks.
fn blocks(runs: &[&[Measures]], cohort: Option<&str>) -> Vec<String> {
    let experiment = Experiment { primary: TradeRate, cohort: cohort.map(str::to_owned), ..experiment() };
    let effects = compare(&arms(runs), &experiment);
    let describe = |block: &[Effect]| {
        let first = block[..4].iter().map(|effect| effect.metric);
        assert!(first.eq([TradeRate, Herding, Paralysis, CapitalDeployment]));
        let json = serde_json::to_value(&block[0]).unwrap();
        assert_eq!(serde_json::from_value::<Effect>(json.clone()).unwrap(), block[0]);
        let [cohort, window] =
            ["cohort", "window"].map(|key| json.get(key).map_or("-", |v| v.as_str().unwrap()));
        assert_eq!(block[0].family == Family::Primary, [cohort, window] == ["-"; 2]);
        format!("{} {cohort} {window} {}", block[0].variant, block[0].variant_mean.unwrap())
    };
    effects.chunks(Metric::ALL.len()).map(describe).collect()
}

#[test]
fn the_experiments_own_scope_comes_first_and_is_not_named() {
    let runs = with_pilot([0; 3]);
    let market =
        ["one - - 1", "one crowd - 2", "one pilot - 3", "one - w 4", "one crowd w 5", "one pilot w 6"];
    assert_eq!(blocks(&[&runs, &runs], None), market);
    let pilot = ["one - - 3", "one * - 1", "one crowd - 2", "one pilot w 6", "one * w 4", "one crowd w 5"];
    assert_eq!(blocks(&[&runs, &runs], Some("pilot")), pilot);
    assert_eq!(blocks(&[&runs, &runs, &runs], None)[..3], ["one - - 1", "two - - 1", "one crowd - 2"]);
}

#[test]
fn scopes_with_nothing_to_add_have_no_rows() {
    let (both, mut sole) = (with_pilot([0; 3]), with_pilot([0; 3]));
    for run in &mut sole {
        run.cohorts.remove("crowd");
        run.windows.clear();
    }
    assert_eq!(blocks(&[&sole, &sole], None), ["one - - 1"]);
    assert_eq!(blocks(&[&sole, &sole], Some("pilot")), ["one - - 3"]);
    assert_eq!(blocks(&[&sole, &both], None), ["one - - 1", "one pilot - 3"]);
}

#[test]
fn only_a_large_comparison_leaves_out_the_rows_that_no_run_has_a_value_for() {
    let rows = |windows: usize| {
        let mut run = measured(Metrics::default());
        for number in 0..windows {
            run.windows.entry(number.to_string()).or_default().metrics =
                Metrics::from_iter([(TradeRate, Some(0.5))]);
        }
        let runs = [run.clone(), run];
        compare(&arms(&[&runs, &runs]), &experiment()).len()
    };
    assert_eq!([rows(10), rows(1000)], [11 * Metric::ALL.len(), Metric::ALL.len() + 1000]);
}

/// Over 2,000 experiments on ten seeds. Seeds differ far more than variants do, and differences spread by 1.
fn share_called_different(effect: f64) -> f64 {
    let mut draws = Stream::new(3, Purpose::Chance, "test", 0).at(0);
    let is_different = |_: &u32| {
        let seeds: Vec<f64> = (0..10).map(|_| 20.0 * draws.normal()).collect();
        let [baseline, variant] = [0.0, effect].map(|shift| {
            let value = |seed: &f64| [(Paralysis, Some(seed + shift + draws.normal() * 0.5f64.sqrt()))];
            let run = |values| measured(Metrics::from_iter(values));
            seeds.iter().map(value).map(run).collect::<Vec<_>>()
        });
        compare(&arms(&[&baseline, &variant]), &experiment())[0].verdict != Inconclusive
    };
    (0..2000).filter(is_different).count() as f64 / 2000.0
}

#[test]
fn one_null_experiment_in_twenty_finds_something_and_ten_seeds_have_their_power() {
    within(share_called_different(0.0), 0.05, 0.015);
    within(share_called_different(1.0), 0.8, 0.03);
}
