//! What a probe found: each prompt's rates, and the differences between prompts, pair by pair.

use std::collections::BTreeMap;

use prelaunch_core::{Level, Slider, named_enum};
use prelaunch_stats::{Evidence, Verdict, clustered, judge_family, mean};
use serde::{Deserialize, Serialize};

use crate::reading::response_name;
use crate::{Measure, Reading, State};

/// One prompt's replies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rates {
    pub replies: usize,
    pub measures: BTreeMap<Measure, Option<f64>>,
    pub states: BTreeMap<State, StateRates>,
    pub sliders: Vec<Gradient>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateRates {
    pub replies: usize,
    pub paralysis: Option<f64>,
}

/// Whether behaviour still rises with a slider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gradient {
    pub slider: Slider,
    /// What should rise, in words.
    pub response: String,
    /// Its mean at levels 1 to 5, and how many replies each mean is of.
    pub levels: [Option<f64>; 5],
    pub replies: [usize; 5],
    /// For each level more, with its 95% interval.
    pub slope: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub trend: Trend,
}

named_enum! {
    #[non_exhaustive]
    pub enum Trend {
        Rises = "rises",
        Falls = "falls",
        /// There is no slope, or it could be chance, given that five are tested.
        Unclear = "unclear",
    }
}

/// One measure under a prompt less the same under the baseline, at the points where both were asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    pub variant: String,
    pub baseline: String,
    pub metric: Measure,
    pub points: usize,
    pub baseline_mean: Option<f64>,
    pub variant_mean: Option<f64>,
    pub difference: Option<f64>,
    /// At 95%, clustered by vault.
    pub interval: Option<[f64; 2]>,
    pub p: Option<f64>,
    /// By Holm's method: paralysis is one family, and the rest another.
    pub p_adjusted: Option<f64>,
    pub verdict: Verdict,
}

impl Rates {
    #[doc(hidden)]
    pub fn of(readings: &[Reading]) -> Self {
        let state = |&state: &State| {
            let inside = || readings.iter().filter(move |reading| reading.state == state);
            let paralysis = mean(inside().filter_map(|reading| reading.values[Measure::Paralysis as usize]));
            (state, StateRates { replies: inside().count(), paralysis })
        };
        let measure = |&measure: &Measure| {
            (measure, mean(readings.iter().filter_map(|reading| reading.values[measure as usize])))
        };
        Self {
            replies: readings.len(),
            measures: Measure::ALL.iter().map(measure).collect(),
            states: State::ALL.iter().map(state).filter(|(_, rates)| rates.replies > 0).collect(),
            sliders: Slider::ALL.iter().map(|&slider| Gradient::of(slider, readings)).collect(),
        }
    }

    pub fn get(&self, measure: Measure) -> Option<f64> {
        self.measures.get(&measure).copied().flatten()
    }
}

impl Gradient {
    fn of(slider: Slider, readings: &[Reading]) -> Self {
        let point = |reading: &Reading| {
            Some((reading.cluster, reading.sliders[slider].get().into(), reading.responses[slider as usize]?))
        };
        let points: Vec<(usize, f64, f64)> = readings.iter().filter_map(point).collect();
        let at = |level: Level| {
            points.iter().filter(move |point| point.1 == f64::from(level.get())).map(|point| point.2)
        };
        let slope = clustered::slope(&points);
        let bonferroni_p = slope.map(|slope| slope.p * Slider::ALL.len() as f64);
        Self {
            slider,
            response: response_name(slider).to_owned(),
            levels: Level::ALL.map(|level| mean(at(level))),
            replies: Level::ALL.map(|level| at(level).count()),
            slope: slope.map(|slope| slope.value),
            interval: slope.map(|slope| slope.interval),
            trend: match Evidence::of(slope).verdict(bonferroni_p) {
                Verdict::Higher => Trend::Rises,
                Verdict::Lower => Trend::Falls,
                _ => Trend::Unclear,
            },
        }
    }
}

/// For each pair of named readings, the baseline's first. A pair is `invalid` if either has too many invalid replies.
pub fn differences(pairs: &[[(&str, &[Reading]); 2]], max_invalid_rate: f64) -> Vec<Difference> {
    let mut rows: Vec<_> = pairs.iter().flat_map(|pair| compare(pair, max_invalid_rate)).collect();
    for primary in [true, false] {
        let members = rows.iter_mut().filter(|(row, _)| (row.metric == Measure::Paralysis) == primary);
        let (members, evidence): (Vec<_>, Vec<_>) = members.map(|(row, evidence)| (row, *evidence)).unzip();
        for (row, judged) in members.into_iter().zip(judge_family(&evidence)) {
            (row.p_adjusted, row.verdict) = (judged.p_adjusted, judged.verdict);
        }
    }
    rows.into_iter().map(|(row, _)| row).collect()
}

/// The verdict of each row still waits for the rest of its family.
fn compare(
    [(baseline, before), (variant, after)]: &[(&str, &[Reading]); 2],
    max_invalid_rate: f64,
) -> Vec<(Difference, Evidence)> {
    let by_point: BTreeMap<usize, &Reading> = before.iter().map(|reading| (reading.point, reading)).collect();
    let paired: Vec<[&Reading; 2]> =
        after.iter().filter_map(|reading| Some([*by_point.get(&reading.point)?, reading])).collect();
    let invalid = [before, after].iter().any(|readings| {
        mean(readings.iter().filter_map(|reading| reading.values[Measure::InvalidRate as usize]))
            > Some(max_invalid_rate)
    });
    let row = |&metric: &Measure| {
        let value = |reading: &Reading| reading.values[metric as usize];
        let sides = [0, 1].map(|side| {
            Vec::from_iter(paired.iter().filter_map(|pair| Some((pair[side].cluster, value(pair[side])?))))
        });
        let [baseline_mean, variant_mean] =
            [0, 1].map(|side| mean(sides[side].iter().map(|(_, value)| *value)));
        let estimate = clustered::difference([&sides[0], &sides[1]]);
        let identical =
            baseline_mean.is_some() && paired.iter().all(|[before, after]| value(before) == value(after));
        let row = Difference {
            variant: (*variant).to_owned(),
            baseline: (*baseline).to_owned(),
            metric,
            points: paired.len(),
            baseline_mean,
            variant_mean,
            difference: variant_mean.zip(baseline_mean).map(|(variant, baseline)| variant - baseline),
            interval: estimate.map(|estimate| estimate.interval),
            p: estimate.map(|estimate| estimate.p),
            p_adjusted: None,
            verdict: Verdict::Inconclusive,
        };
        (row, Evidence { estimate, invalid, identical, margin: None })
    };
    Measure::ALL.iter().map(row).collect()
}
