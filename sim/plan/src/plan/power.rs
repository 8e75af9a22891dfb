//! The smallest effect that a comparison would find four times in five.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use prelaunch_analysis::Measures;
use prelaunch_core::{Label, Metric, QuoteLabel};
use prelaunch_drive::{AnswerSource, Cores, awaits_fit, dry_run};
use prelaunch_project::{Error, LlmPolicy, Options, Project, Setup, prompt_identity};
use prelaunch_scenario::Scenario;
use prelaunch_stats::{ALPHA, ErrorParts, detectable_effect};
use prelaunch_study::{RESAMPLES, forecast, planned_calls};
use serde::Serialize;

/// The typical standard error that two fits add to a difference, times the root of the replies for each prompt.
/// They are from the study in `docs/concepts/fitted-study.md`.
const FIT_ERRORS: [(Metric, f64); 3] =
    [(Metric::Paralysis, 0.6), (Metric::CapitalDeployment, 1.2), (Metric::Herding, 1.0)];
const STAND_IN_PAIRS: u64 = 6;
const NO_SPREAD: &str = "it has no value, or does not vary, in the runs of the fitted agents";

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DetectableEffect {
    pub metric: Metric,
    /// With 80% power, in the metric's own unit. Absent if there is no basis for one.
    pub effect: Option<f64>,
    /// Where the figure comes from, or why there is none.
    pub basis: String,
}

pub(super) fn detectable(project: &Project, options: &Options) -> Result<Vec<DetectableEffect>, Error> {
    let (experiment, variants) = (project.experiment(), project.setups.len() - 1);
    if variants == 0 {
        return Ok(Vec::new());
    }
    let mut metrics = vec![experiment.primary];
    metrics.extend(Metric::HEADLINE.iter().filter(|&&metric| metric != experiment.primary));
    let seeds = experiment.seeds as usize;
    let is_fitted = has_own_fits(project) && seeds > 1;
    let planned =
        planned_calls(&Vec::from_iter(&project.setups))?.into_iter().map(|(_, calls)| calls as usize).min();
    let measured = if is_fitted { forecast(project, &metrics, options)? } else { None };
    let pairs = if measured.is_none() { stand_in_pairs(&project.setups[0], options)? } else { Vec::new() };
    let effect = |(at, &metric): (usize, &Metric)| {
        // Holm's method tests the clearest result of a family at this level.
        let tests = variants * if metric == experiment.primary { 1 } else { metrics.len() - 1 };
        let alpha = ALPHA / tests as f64;
        let found = match &measured {
            Some(measured) => {
                let replies = planned.unwrap_or(measured.replies);
                let parts = measured.errors[at].filter(|parts| parts.standard_error() > 0.0);
                let source =
                    format!("measured with the {} replies to each prompt that are stored", measured.replies);
                let parts = parts.map(|parts| parts.with(replies as f64 / measured.replies as f64, seeds));
                parts
                    .map(|parts| of_parts(parts, replies, alpha, &source))
                    .ok_or_else(|| NO_SPREAD.to_owned())
            }
            None => market_variance(metric, &pairs, project).and_then(|(market, runs)| match is_fitted {
                true => by_rule_of_thumb(metric, planned, market, seeds, alpha),
                false => {
                    by_seeds(market, experiment.seeds, alpha, &format!("{} pairs of {runs}", pairs.len()))
                }
            }),
        };
        let (effect, basis) = found.map_or_else(|why| (None, why), |(effect, basis)| (Some(effect), basis));
        DetectableEffect { metric, effect, basis }
    };
    Ok(metrics.iter().enumerate().map(effect).collect())
}

/// An effect and where it comes from, or else why there is none.
type Found = Result<(f64, String), String>;

/// Whether a measured cohort is to be fitted, in an experiment that is not about a live model alone.
fn has_own_fits(project: &Project) -> bool {
    let measured = |name: &String| project.experiment().cohort.as_ref().is_none_or(|cohort| cohort == name);
    let prompts = |setup: &Setup| {
        let fitted = setup
            .cohorts()
            .enumerate()
            .filter(|(_, (cohort, files))| measured(&cohort.name) && awaits_fit(cohort, files));
        Vec::from_iter(
            fitted.flat_map(|(at, _)| LlmPolicy::all(setup, at)).map(|policy| prompt_identity(&policy)),
        )
    };
    let distinct = BTreeSet::from_iter(project.setups.iter().map(prompts));
    let is_live = project.setups.iter().any(|setup| setup.live_models().next().is_some());
    distinct.len() > 1 || !is_live && distinct.iter().any(|prompts| !prompts.is_empty())
}

fn of_parts(parts: ErrorParts, replies: usize, alpha: f64, source: &str) -> (f64, String) {
    let basis =
        format!("{replies} replies and {} seeds, {source}; more {} would help", parts.seeds, parts.remedy());
    (parts.detectable(alpha), basis)
}

fn by_rule_of_thumb(metric: Metric, replies: Option<usize>, market: f64, seeds: usize, alpha: f64) -> Found {
    let known = FIT_ERRORS.iter().find(|(known, _)| *known == metric);
    let (_, error) =
        known.ok_or("until there are replies, the error of a fit is known only for the headline metrics")?;
    let replies =
        replies.ok_or("the replies are in `samples_from`, so the comparison's own interval will say")?;
    let parts = ErrorParts::assumed(error * error / replies as f64, market, seeds, RESAMPLES);
    Ok(of_parts(parts, replies, alpha, "by a rule of thumb"))
}

fn by_seeds(market: f64, seeds: u32, alpha: f64, source: &str) -> Found {
    let size = detectable_effect(seeds, alpha).ok_or("one seed can show nothing")?;
    Ok((size * market.sqrt(), format!("{seeds} seeds, and the spread of {source}")))
}

/// Of the difference between two runs on one seed, with words for the runs that show it.
fn market_variance(
    metric: Metric,
    pairs: &[[Measures; 2]],
    project: &Project,
) -> Result<(f64, &'static str), String> {
    let value = |run: &Measures| run.get(metric, project.experiment().cohort.as_deref(), None);
    let squares: Option<f64> = pairs.iter().map(|[a, b]| Some((value(a)? - value(b)?).powi(2))).sum();
    let stood_in =
        project.setups[0].cohorts().any(|(cohort, files)| AnswerSource::StandIns.stands_in(cohort, files));
    let runs =
        if stood_in { "runs with a surrogate standing in for the model" } else { "runs of the baseline" };
    match squares {
        _ if stood_in && QuoteLabel::ALL.iter().any(|label| label.metric() == metric) => {
            Err("only a model miscopies quotes, so nothing shows its spread in advance".to_owned())
        }
        None if Label::ALL.iter().any(|label| label.metric() == metric) => {
            Err("only a model writes notes, so nothing shows its spread in advance".to_owned())
        }
        None => Err(format!("it has no value in some {runs}")),
        Some(0.0) => Err(format!("it does not vary between {runs}")),
        // The true difference within a pair is zero, so no mean is taken out.
        Some(squares) => Ok((squares / pairs.len() as f64, runs)),
    }
}

/// The runs of a pair differ only in the agents' own draws.
fn stand_in_pairs(baseline: &Setup, options: &Options) -> Result<Vec<[Measures; 2]>, Error> {
    let runs: Vec<u64> = (0..2 * STAND_IN_PAIRS).collect();
    let measures = Cores::of(options).map(&runs, 0, |run, _| {
        let Scenario { seed, decision_stream, .. } = *baseline.scenario;
        let (seed, decision_stream) = (seed + run / 2, decision_stream + run % 2);
        let scenario = Arc::new(Scenario { seed, decision_stream, ..Scenario::clone(&baseline.scenario) });
        let setup = Setup { scenario, ..baseline.clone() };
        Ok(dry_run(&setup, AnswerSource::StandIns, |_, _| ControlFlow::Continue(()))?
            .simulation
            .meter
            .measures())
    });
    Ok(measures.into_iter().collect::<Result<Vec<_>, Error>>()?.as_chunks().0.to_vec())
}
