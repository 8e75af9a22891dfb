//! Every variant on the same seeds, against the baseline.

use std::collections::BTreeSet;
use std::path::Path;

use prelaunch_analysis::{Arm, Refits, Run, between_variants, by_strategy};
use prelaunch_core::Metric;
use prelaunch_drive::{Session, coverage_warnings};
use prelaunch_project::{Error, Options, Project, Setup, Update, hash};
use prelaunch_results::{
    AgentSource, Buybacks, Comparison, Finished, RUNS, RunEntry, Summary, folder_inputs, unspent_buybacks,
};
use prelaunch_scenario::Gate;
use serde_json::{Value, json};

use crate::alerts::{distinct, idle_market, rejected_trades, unreadable};
use crate::decision::decide;
use crate::executor::{Design, Execution, OnFailure, PlannedRun, execute, wants_cross_check};
use crate::fitting::fits::Fits;
use crate::fitting::sampling_plan::needs_probe;
use crate::fitting::verdicts::{check_experiment, fixed_fits_warning};
use crate::fresh::fresh_sets;
use crate::gates::{idle_gate_warning, judge_gates};

pub fn compare(scenario: &Path, options: &Options) -> Result<Finished<Comparison>, Error> {
    let project = Project::load(scenario, options)?;
    if project.setups.len() < 2 {
        return Err(Error::input(format!(
            "{} has nothing to compare: it needs two or more [variant.NAME] tables. For one run, use `prelaunch run`",
            scenario.display()
        )));
    }
    let setups: Vec<&Setup> = project.setups.iter().collect();
    project.refuse_unread_differences()?;
    check_experiment(&setups, project.experiment().seeds)?;
    idle_gate_warning(&project.study).iter().for_each(|warning| options.tell(Update::Warning(warning)));
    let mut parts = project.fingerprint();
    parts.insert("gates".to_owned(), hash_gates(&project.study.gates));
    let inputs = folder_inputs("compare", options, parts);
    let probed = needs_probe(&project.setups)?;
    let finished = Session::reuse_or_run(options, &project.name, &inputs, probed, |session| {
        Ok(run_experiment(&project, &project.seeds(), RUNS, session)?.comparison)
    })?;
    if finished.reused && wants_cross_check(options) && finished.result.cross_checked_seed.is_none() {
        options.tell(Update::Warning("the stored result was not checked on the EVM"));
    }
    Ok(finished)
}

fn hash_gates(gates: &[Gate]) -> String {
    let fields = |Gate { metric, window, cohort, variant, bound, limit }: &Gate| {
        json!([metric, window, cohort, variant, bound, limit])
    };
    hash(&gates.iter().map(fields).collect::<Value>().to_string())
}

pub struct ExperimentOutcome {
    pub comparison: Comparison,
    /// Those of the variants' first runs that finished.
    pub first_seed: Vec<Summary>,
    /// Why a variant cannot be trusted. A sole variant has no row in the comparison to say so.
    pub fault: Option<String>,
}

/// Runs every variant on these seeds, under `place` in the session's folder, and judges them.
pub fn run_experiment(
    project: &Project,
    seeds: &[u64],
    place: &str,
    session: &mut Session<'_>,
) -> Result<ExperimentOutcome, Error> {
    let design = paired_design(project, seeds, place);
    let Execution { fits, setups, outcomes, cross_checked } =
        execute(&design, session, |_, summary| summary)?;

    let runs = design.runs.iter().zip(&setups).zip(&outcomes);
    let runs = runs.map(|((run, setup), outcome)| RunEntry::new(setup, &run.place, outcome)).collect();
    let mut comparison = Comparison::new(project, seeds, session.options.chain, runs);
    let first_runs = &setups[..project.setups.len()];
    comparison.agents =
        first_runs.iter().map(|setup| (setup.variant.clone(), AgentSource::of(setup))).collect();
    comparison.cross_checked_seed = (cross_checked > 0).then_some(seeds[0]);
    comparison.model_calls = session.calls_sent();

    comparison.fresh_sets = fresh_sets(&project.setups, seeds, project.probe_seed, &fits);

    let all = Vec::from_iter(0..project.setups.len());
    let is_judged = outcomes.iter().all(Result::is_ok) && (all.len() > 1 || !project.study.gates.is_empty());
    let refits = fits.refits(
        &project.setups,
        &all,
        if is_judged { seeds.len() } else { 0 },
        session.options,
        &session.cores,
    )?;
    let fault = judge(&mut comparison, project, &fits, refits, &outcomes);
    let told: Vec<String> = comparison.fits.iter().flat_map(|fit| fit.warnings.clone()).collect();
    let mut warnings = comparison.alerts.clone();
    warnings.extend(coverage_warnings(outcomes.iter().flatten()));
    warnings.extend(fixed_fits_warning(&project.setups));
    let untold = warnings.iter().filter(|warning| !told.contains(warning));
    untold.for_each(|warning| session.options.tell(Update::Warning(warning)));
    warnings.extend(told.into_iter().filter(|warning| !comparison.alerts.contains(warning)));
    comparison.warnings = warnings;
    comparison.decision = Some(decide(&comparison, project, fault.as_deref()));

    let first_seed = outcomes.into_iter().take(first_runs.len()).flatten().collect();
    Ok(ExperimentOutcome { comparison, first_seed, fault })
}

/// Its runs go through the variants for each seed in turn.
fn paired_design<'a>(project: &'a Project, seeds: &[u64], place: &str) -> Design<'a> {
    let on_seed = |&seed: &u64| {
        project.setups.iter().enumerate().map(move |(at, setup)| PlannedRun {
            setup: at,
            seed,
            place: [place, &setup.variant, &format!("seed-{seed}")].iter().collect(),
            cross_check: seed == seeds[0],
        })
    };
    Design {
        setups: &project.setups,
        probe_seed: project.probe_seed,
        runs: seeds.iter().flat_map(on_seed).collect(),
        on_failure: OnFailure::FailTogether,
        cluster: None,
    }
}

/// One for each setup. `runs` go through the setups for each seed in turn.
pub(crate) fn paired_arms<'a>(
    setups: &'a [Setup],
    fits: &Fits,
    refits: Vec<Option<Refits>>,
    runs: &'a [Result<Summary, Error>],
    max_invalid_rate: f64,
) -> Vec<Arm<'a>> {
    let run = |run: &'a Result<Summary, Error>| {
        run.as_ref().ok().map(|run| Run { digest: &run.digest, measures: &run.measures })
    };
    let arms = setups.iter().zip(refits).enumerate().map(|(at, (setup, refits))| Arm {
        name: &setup.variant,
        runs: runs.iter().skip(at).step_by(setups.len()).map(run).collect(),
        fit: fits.basis(setup, refits),
        fit_fault: fits.fault(setup, max_invalid_rate),
    });
    arms.collect()
}

/// Adds the estimates and verdicts to `comparison`, and gives any [`ExperimentOutcome::fault`].
fn judge(
    comparison: &mut Comparison,
    project: &Project,
    fits: &Fits,
    refits: Vec<Option<Refits>>,
    runs: &[Result<Summary, Error>],
) -> Option<String> {
    let (limit, setups) = (project.experiment().max_invalid_rate, &project.setups);
    let summaries = |at: usize| runs.iter().skip(at).step_by(setups.len()).map(|run| run.as_ref().ok());
    let arms = paired_arms(setups, fits, refits, runs, limit);
    let rejected = |(at, arm): (usize, &Arm)| {
        let runs: Vec<_> = summaries(at).flatten().map(Summary::rejections).collect();
        rejected_trades(&format!("`{}`", arm.name), arm.fit.as_ref(), runs.iter().flatten())
    };
    let rejected: Vec<Vec<String>> = arms.iter().enumerate().map(rejected).collect();
    let idle = arms.iter().zip(&rejected).filter(|(_, rejected)| rejected.is_empty());
    let idle = idle.filter_map(|(arm, _)| idle_market(arm, None, None));
    let weak = arms.iter().filter_map(|arm| arm.fit.as_ref()?.too_weak.clone());
    let failed = arms.iter().filter_map(|arm| arm.fit.as_ref()?.failed_check.clone());
    let unspent = arms
        .iter()
        .filter_map(|arm| unspent_buybacks(&format!("`{}`", arm.name), arm.measures().map(Buybacks::of)));
    comparison.alerts = distinct(
        failed
            .chain(rejected.concat())
            .chain(idle)
            .chain(weak)
            .chain(arms.iter().filter_map(|arm| unreadable(arm, None)))
            .chain(unspent),
    );
    comparison.results = prelaunch_analysis::compare(&arms, project.experiment());
    let gated = project.study.gates.iter().map(|gate| gate.metric);
    let main = [comparison.primary, Metric::OwnerProfitEth].into_iter().chain(Metric::HEADLINE).chain(gated);
    let mut main = Vec::from_iter(BTreeSet::from_iter(main));
    main.sort_by_key(|&metric| metric != comparison.primary);
    comparison.between_variants = between_variants(&arms, project.experiment(), &main);
    comparison.strategies = by_strategy(&arms, |run| &run.strategies);
    comparison.strategy_groups = by_strategy(&arms, |run| &run.strategy_groups);
    comparison.gates = judge_gates(&project.study, &arms, &rejected);
    comparison.fits = fits.summaries();
    (comparison.fit_check, comparison.habits) = (fits.fit_check(), fits.habits());
    comparison.probe = fits.differences(limit);
    arms.iter().find_map(|arm| arm.fault(arm.runs.len(), limit))
}
