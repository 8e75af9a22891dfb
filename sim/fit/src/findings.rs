//! What a probe found: each prompt's rates, and the differences between prompts, pair by pair.

use std::collections::BTreeMap;
use std::iter::zip;

use prelaunch_core::{Level, Slider, TokenId, named_enum};
use prelaunch_stats::{Evidence, Verdict, clustered, judge_family, mean};
use serde::{Deserialize, Serialize};

use crate::reading::response_name;
use crate::{Measure, Reading, State};

/// The largest of a few counts is mostly luck: of a single buy, `top_token_share` would be 1.
const FEWEST_BUYS: usize = 20;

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
            let paralysis = mean(inside().filter_map(|reading| reading.get(Measure::Paralysis)));
            (state, StateRates { replies: inside().count(), paralysis })
        };
        let all = Vec::from_iter(readings);
        let measure = |&measure: &Measure| (measure, mean(values(measure, &all).into_iter().flatten()));
        Self {
            replies: readings.len(),
            measures: measures(readings).iter().map(measure).collect(),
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
        mean(readings.iter().filter_map(|reading| reading.get(Measure::InvalidRate))) > Some(max_invalid_rate)
    });
    let readings = [0, 1].map(|side| Vec::from_iter(paired.iter().map(|pair| pair[side])));
    let row = |&metric: &Measure| {
        let values = readings.each_ref().map(|readings| values(metric, readings));
        let sides = [0, 1].map(|side| {
            let each = zip(&readings[side], &values[side]);
            Vec::from_iter(each.filter_map(|(reading, &value)| Some((reading.cluster, value?))))
        });
        let [baseline_mean, variant_mean] =
            [0, 1].map(|side| mean(sides[side].iter().map(|(_, value)| *value)));
        let estimate = clustered::difference([&sides[0], &sides[1]]);
        let identical = baseline_mean.is_some() && values[0] == values[1];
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
    measures(after).iter().map(row).collect()
}

/// The built-in ones, then the scenario's own.
fn measures(readings: &[Reading]) -> Vec<Measure> {
    let own = readings.iter().take(1).flat_map(|reading| reading.values.keys()).filter(|it| it.is_custom());
    Measure::ALL.iter().chain(own).copied().collect()
}

/// What each of one prompt's replies adds to a measure's mean, if it counts.
pub fn values(measure: Measure, readings: &[&Reading]) -> Vec<Option<f64>> {
    if measure != Measure::TopTokenShare {
        return readings.iter().map(|reading| reading.get(measure)).collect();
    }
    let buys: Vec<Option<TokenId>> = readings.iter().filter_map(|reading| reading.buy).collect();
    let mut counts = BTreeMap::<TokenId, usize>::new();
    buys.iter().flatten().for_each(|&token| *counts.entry(token).or_default() += 1);
    // Each prompt has a top token of its own. One that was picked from both would favour the prompt that buys more.
    let top = counts.into_iter().max_by_key(|&(_, count)| count).map(|(token, _)| token);
    let value = |token: Option<TokenId>| f64::from(token.is_some() && token == top);
    readings.iter().map(|reading| reading.buy.filter(|_| buys.len() >= FEWEST_BUYS).map(value)).collect()
}

#[cfg(test)]
mod tests {
    use prelaunch_core::{Draws, Purpose, Sliders, Stream};

    use super::*;

    /// One reply at each point, two points to a vault. A reply is a buy of a token, of an unlisted one, or no buy.
    fn readings(buys: impl IntoIterator<Item = Option<Option<u8>>>) -> Vec<Reading> {
        let reading = |(point, buy): (usize, Option<Option<u8>>)| Reading {
            point,
            cluster: point / 2,
            state: State::Calm,
            sliders: Sliders::default(),
            buy: buy.map(|token| token.map(TokenId)),
            values: BTreeMap::new(),
            responses: [None; 5],
        };
        buys.into_iter().enumerate().map(reading).collect()
    }

    fn repeated(buys: &[Option<Option<u8>>], times: usize) -> Vec<Reading> {
        readings(buys.repeat(times))
    }

    fn top_token(before: &[Reading], after: &[Reading]) -> Difference {
        let rows = differences(&[[("before", before), ("after", after)]], 1.0);
        rows.into_iter().find(|row| row.metric == Measure::TopTokenShare).expect("each measure has a row")
    }

    const A: Option<Option<u8>> = Some(Some(0));
    const B: Option<Option<u8>> = Some(Some(1));
    const UNLISTED: Option<Option<u8>> = Some(None);

    #[test]
    fn the_top_token_is_a_listed_one_and_its_share_needs_twenty_buys() {
        let share = |buys, times| Rates::of(&repeated(buys, times)).get(Measure::TopTokenShare);
        assert_eq!(share(&[A, B, B, B, None], 5), Some(0.75));
        assert_eq!(share(&[A, B], 10), Some(0.5));
        assert_eq!(share(&[A, UNLISTED, UNLISTED, UNLISTED], 5), Some(0.25));
        assert_eq!(share(&[UNLISTED], 20), Some(0.0));
        assert_eq!(share(&[A, None], 19), None);
    }

    #[test]
    fn each_prompt_is_measured_by_its_own_top_token() {
        let mostly_a = repeated(&[A, A, B, A, B], 40);
        let other_token = top_token(&mostly_a, &repeated(&[B, B, A, B, A], 40));
        assert_eq!((other_token.difference, other_token.verdict), (Some(0.0), Verdict::Identical));
        let only_b = top_token(&mostly_a, &repeated(&[B], 200));
        assert_eq!((only_b.baseline_mean, only_b.variant_mean), (Some(0.6), Some(1.0)));
        assert_eq!(only_b.verdict, Verdict::Higher);
    }

    /// Evenly spread buys are the hard case, since the top token is then picked by luck alone.
    #[test]
    fn prompts_that_choose_alike_seldom_differ_even_if_one_buys_far_more() {
        const TRIALS: u32 = 400;
        for (tokens, percent_buying) in
            [(2, [50, 50]), (12, [50, 50]), (3, [8, 100]), (12, [8, 100]), (12, [25, 100])]
        {
            let stream = Stream::new(1, Purpose::Chance, "tests", tokens);
            let differs = |&trial: &u32| {
                let mut draws = stream.at(trial);
                let buy = |draws: &mut Draws, percent| {
                    (draws.below(100) < percent).then(|| Some(draws.below(tokens) as u8))
                };
                let [before, after] =
                    percent_buying.map(|percent| readings((0..400).map(|_| buy(&mut draws, percent))));
                top_token(&before, &after).p.is_some_and(|p| p < 0.05)
            };
            let alarms = (0..TRIALS).filter(differs).count();
            assert!(alarms <= TRIALS as usize / 20, "{alarms} with {tokens} tokens and {percent_buying:?}");
        }
    }
}
