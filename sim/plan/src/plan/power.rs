//! The smallest effect that a comparison would find four times in five.

use std::ops::ControlFlow;
use std::sync::Arc;

use prelaunch_analysis::Measures;
use prelaunch_core::{Label, Metric, QuoteLabel};
use prelaunch_drive::{AnswerSource, Cores, awaits_fit, dry_run};
use prelaunch_project::{Error, Options, Project, Setup};
use prelaunch_scenario::{Agent, Scenario};
use prelaunch_stats::{ALPHA, detectable_effect};
use serde::Serialize;

/// The half-width of a fitted comparison's 95% interval, times the root of the replies for each variant.
/// They are from the study in `docs/concepts/fitting.md`.
const FITTED_HALF_WIDTHS: [(Metric, f64); 3] =
    [(Metric::Paralysis, 1.2), (Metric::CapitalDeployment, 4.6), (Metric::Herding, 5.3)];
/// So many pairs that the test is a normal one, as that of a fit to many replies is.
const MANY_PAIRS: u32 = 1_000_000;
const Z_95: f64 = 1.96;
const STAND_IN_PAIRS: u64 = 6;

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
    let replies = fitted_replies(project);
    let pairs = if replies.is_none() { stand_in_pairs(&project.setups[0], options)? } else { Vec::new() };
    let effect = |&metric: &Metric| {
        // Holm's method tests the clearest result of a family at this level.
        let tests = variants * if metric == experiment.primary { 1 } else { metrics.len() - 1 };
        let alpha = ALPHA / tests as f64;
        let (effect, basis) = match replies {
            Some(replies) => from_replies(metric, replies, alpha),
            None => from_pairs(metric, &pairs, project, alpha),
        };
        DetectableEffect { metric, effect, basis }
    };
    Ok(metrics.iter().map(effect).collect())
}

/// `None` if no measured cohort is to be fitted. Otherwise the fewest replies behind a fit, if the scenario says.
fn fitted_replies(project: &Project) -> Option<Option<u32>> {
    let measured = |name: &String| project.experiment().cohort.as_ref().is_none_or(|cohort| cohort == name);
    let cohorts = project.setups.iter().flat_map(Setup::cohorts);
    let replies = cohorts.filter_map(|(cohort, files)| match &cohort.agent {
        Agent::Fitted(_, sampling) if measured(&cohort.name) && awaits_fit(cohort, files) => {
            Some(sampling.calls)
        }
        _ => None,
    });
    replies.min()
}

fn from_replies(metric: Metric, replies: Option<u32>, alpha: f64) -> (Option<f64>, String) {
    let Some((_, half_width)) = FITTED_HALF_WIDTHS.iter().find(|(known, _)| *known == metric) else {
        return (None, "the error of a fit is known only for the headline metrics".to_owned());
    };
    let Some(replies) = replies else {
        return (
            None,
            "the replies are in `samples_from`, so comparing is free: its interval will say".to_owned(),
        );
    };
    let error = half_width / Z_95 / f64::from(replies).sqrt();
    let errors = detectable_effect(MANY_PAIRS, alpha).map(|size| size * f64::from(MANY_PAIRS).sqrt());
    let basis =
        format!("a rule of thumb for fits to {replies} replies; more seeds do not help, more `samples` do");
    (errors.map(|errors| errors * error), basis)
}

fn from_pairs(
    metric: Metric,
    pairs: &[[Measures; 2]],
    project: &Project,
    alpha: f64,
) -> (Option<f64>, String) {
    let experiment = project.experiment();
    let Some(size) = detectable_effect(experiment.seeds, alpha) else {
        return (None, "one seed can show nothing".to_owned());
    };
    let value = |run: &Measures| run.get(metric, experiment.cohort.as_deref(), None);
    let squares: Option<f64> = pairs.iter().map(|[a, b]| Some((value(a)? - value(b)?).powi(2))).sum();
    let stood_in =
        project.setups[0].cohorts().any(|(cohort, files)| AnswerSource::StandIns.stands_in(cohort, files));
    let runs =
        if stood_in { "runs with a surrogate standing in for the model" } else { "runs of the baseline" };
    match squares {
        _ if stood_in && QuoteLabel::ALL.iter().any(|label| label.metric() == metric) => {
            (None, "only a model miscopies quotes, so nothing shows its spread in advance".to_owned())
        }
        None if Label::ALL.iter().any(|label| label.metric() == metric) => {
            (None, "only a model writes notes, so nothing shows its spread in advance".to_owned())
        }
        None => (None, format!("it has no value in some {runs}")),
        Some(0.0) => (None, format!("it does not vary between {runs}")),
        // The true difference within a pair is zero, so no mean is taken out.
        Some(squares) => (
            Some(size * (squares / pairs.len() as f64).sqrt()),
            format!("{} seeds, and the spread of {} pairs of {runs}", experiment.seeds, pairs.len()),
        ),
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
