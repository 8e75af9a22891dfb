//! The one command that does most to move a decision on.

use prelaunch_core::Metric;
use prelaunch_project::{LlmPolicy, Project, Setup};
use prelaunch_results::{Comparison, DecisionStatus, GateVerdict, VariantDecision};
use prelaunch_scenario::limits;
use prelaunch_words::figures::Unit;
use prelaunch_words::glossary::Glossary;

use super::own_effects;
use crate::why::can_explain;

/// With what it would tell.
pub(super) fn command(
    comparison: &Comparison,
    project: &Project,
    variants: &[VariantDecision],
    fault: Option<&str>,
) -> (String, String) {
    let (invocation, seeds) = (&project.invocation, &comparison.seeds);
    let again = if invocation.against.is_some() { "check" } else { "compare" };
    let about =
        |metric: Metric, name: &str| ["--metric", metric.name(), "--variant", name].map(str::to_owned);
    let first = |status| variants.iter().find(|variant| variant.status == status);
    let gate = |name: &str, verdict| {
        comparison.gates.iter().find(|gate| gate.variant == name && gate.verdict == verdict)
    };
    let higher_is_better = |metric| Glossary(&comparison.definitions).higher_is_better(metric);

    if comparison.runs.iter().any(|run| run.digest.is_none()) {
        return (
            invocation.on_seeds(again, &[], &[], seeds.len()),
            "finish the runs that are missing".to_owned(),
        );
    }
    if fault.is_some() {
        return (invocation.command("probe", &[], &[]), "see examples of the invalid replies".to_owned());
    }
    if let Some(VariantDecision { name, .. }) = first(DecisionStatus::Blocked) {
        let failed = gate(name, GateVerdict::Fail).map(|gate| gate.metric);
        let metric = failed
            .into_iter()
            .chain([comparison.primary])
            .find(|&metric| can_explain(metric, &project.setups[0]));
        let setup = project.setups.iter().find(|setup| setup.variant == *name).unwrap_or(&project.setups[0]);
        return match metric.filter(|_| wording(setup) != wording(&project.setups[0])) {
            Some(metric) => (
                invocation.command("why", &about(metric, name), &[]),
                format!("find the sentence that blocks `{name}`"),
            ),
            None => {
                let arguments = ["--variant", name].map(str::to_owned);
                (
                    invocation.command("run", &arguments, &[]),
                    format!("see in one run's report what happens under `{name}`"),
                )
            }
        };
    }
    if let Some(VariantDecision { name, .. }) = first(DecisionStatus::NotCleared) {
        let open = gate(name, GateVerdict::Undecided);
        if open.and_then(|gate| gate.advice.as_ref()).is_some_and(|advice| comparison.alerts.contains(advice))
        {
            let because = format!(
                "see in one run's report what undermines the result of `{name}`, which more evidence would not mend"
            );
            return (invocation.command("run", &["--variant", name].map(str::to_owned), &[]), because);
        }
        let metric = open.map(|gate| gate.metric);
        return (
            more_evidence(again, comparison, project, name, metric),
            format!("settle the gates of `{name}` with more evidence"),
        );
    }
    let signs = || {
        variants
            .iter()
            .flat_map(|variant| variant.warning_signs.iter().map(|&metric| (&variant.name, metric)))
    };
    if let Some((name, metric)) =
        signs().find(|(_, metric)| *metric == comparison.primary).or_else(|| signs().next())
    {
        // Fitted agents write no notes, so more runs of them would not test a label.
        let is_in_runs = own_effects(comparison, name)
            .any(|effect| effect.metric == metric && effect.difference.is_some());
        let is_exploratory =
            is_in_runs && metric != comparison.primary && !Metric::HEADLINE.contains(&metric);
        let setup = project.setups.iter().find(|setup| setup.variant == *name).unwrap_or(&project.setups[0]);
        if is_exploratory {
            let fresh = [&[format!("experiment.primary={metric}")], &comparison.fresh_sets[..]].concat();
            return (
                invocation.confirmation(again, &[], &fresh, seeds),
                format!("test the warning sign of `{name}` on fresh seeds"),
            );
        } else if can_explain(metric, setup) && wording(setup) != wording(&project.setups[0]) {
            return (
                invocation.command("why", &about(metric, name), &[]),
                format!("find the sentence behind the warning sign of `{name}`"),
            );
        }
    }
    if let Some(VariantDecision { name, .. }) = first(DecisionStatus::Cleared) {
        // `stress` takes no policies.
        if invocation.has_policies {
            let fresh = invocation.confirmation(again, &[], &comparison.fresh_sets, seeds);
            return (fresh, format!("confirm the result of `{name}` on fresh seeds"));
        }
        let metric = gate(name, GateVerdict::Pass).map_or(comparison.primary, |gate| gate.metric);
        let arguments = [
            &about(metric, name)[..],
            &Vec::from_iter(higher_is_better(metric).then(|| "--lowest".to_owned())),
        ]
        .concat();
        return (
            invocation.command("stress", &arguments, &[]),
            format!("search for a situation in which `{name}` fails"),
        );
    }
    let (metric, bound) = (
        comparison.primary,
        if higher_is_better(comparison.primary) { "max_decrease" } else { "max_increase" },
    );
    let usual = comparison
        .results
        .iter()
        .find(|effect| effect.metric == metric)
        .and_then(|effect| effect.baseline_mean);
    let limit = match (Glossary(&comparison.definitions).term(metric).unit, usual) {
        (Unit::Share | Unit::Times, _) | (_, None) => 0.05,
        _ if metric == Metric::Herding => 0.05,
        (_, Some(usual)) => format!("{:.0e}", 0.1 * usual.abs()).parse().unwrap_or(1.0),
    };
    let gate = format!("gate=[{{metric=\"{metric}\", {bound}={limit}}}]");
    (
        invocation.confirmation(again, &[], &[&[gate], &comparison.fresh_sets[..]].concat(), seeds),
        "judge it by a gate on fresh seeds, with a limit of your own in this one's place".to_owned(),
    )
}

/// Four times the seeds halve the market's part of an interval, and four times the replies the fit's.
fn more_evidence(
    again: &str,
    comparison: &Comparison,
    project: &Project,
    name: &str,
    metric: Option<Metric>,
) -> String {
    let effect = own_effects(comparison, name).find(|effect| Some(effect.metric) == metric);
    let errors = effect.and_then(|effect| effect.fit_error.zip(effect.market_error));
    let needs_replies = errors.is_none_or(|(fit, market)| fit > market / 3.0);
    let needs_seeds = comparison.fits.is_empty() || errors.is_some_and(|(fit, market)| market >= fit / 3.0);
    let replies = comparison.fits.iter().map(|fit| fit.rates.replies).max().filter(|_| needs_replies);
    let samples = replies.map(|replies| (4 * replies).min(*limits::SAMPLES.end() as usize));
    let sets =
        samples.map(|samples| crate::fresh::more_samples(&project.setups, samples)).unwrap_or_default();
    let seeds = comparison.seeds.len() * if needs_seeds { 4 } else { 1 };
    project.invocation.on_seeds(again, &[], &sets, seeds.min(limits::SEEDS as usize))
}

/// All the text that `why` could undo.
fn wording(setup: &Setup) -> Vec<String> {
    let policies = LlmPolicy::by_cohort(setup).into_iter().flatten().filter(|policy| !policy.is_program());
    policies
        .map(|it| format!("{}{:?}{:?}", it.prompt.normal_hash(), it.wording.vars, it.cohort.strategies))
        .collect()
}
