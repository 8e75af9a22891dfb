//! `run`: one variant on one seed.

use std::path::Path;

use prelaunch_core::Metric;
use prelaunch_drive::{Session, coverage_warnings, progress_steps, run_into};
use prelaunch_project::{Error, Options, Project, Setup, Update};
use prelaunch_results::{Finished, Summary, run_inputs};

use crate::alerts::nobody_could_trade;
use crate::budget::refuse_sure_excess;
use crate::fitting::fits::Fits;
use crate::fitting::sampling_plan::{needs_fit, needs_probe};

pub fn run(scenario: &Path, options: &Options) -> Result<Finished<Summary>, Error> {
    let project = Project::load(scenario, options)?;
    let setup = project.setup(options.variant.as_deref())?;
    Fits::check(&[setup])?;
    let mut inputs = run_inputs(setup, options);
    if setup.scenario.cohorts.iter().any(needs_fit) {
        inputs.parts.insert("seed of the probe".to_owned(), project.probe_seed.to_string());
    }
    let probed = needs_probe(std::slice::from_ref(setup))?;
    Session::reuse_or_run(options, &project.name, &inputs, probed, |session| {
        fit_and_run(&project, setup, session)
    })
}

fn fit_and_run(project: &Project, setup: &Setup, session: &Session<'_>) -> Result<Summary, Error> {
    let (options, max_invalid_rate) = (session.options, project.experiment().max_invalid_rate);
    refuse_sure_excess(std::slice::from_ref(setup), options)?;
    let fits = Fits::gather(&[setup], project.probe_seed, session)?;
    if let Some(fault) = fits.fault(setup, max_invalid_rate) {
        return Err(Error::unfinished(fault));
    }
    options.tell(Update::Stage { name: "running", steps: progress_steps(setup) });
    let probe_calls = session.calls_sent();
    let mut summary = run_into(session.folder, &fits.fitted(setup), session, &session.cores.core())?;
    summary.model_calls += probe_calls;
    let invalid = invalid_replies_warning(&summary, max_invalid_rate);
    let mut warnings = summary.alerts();
    if warnings.is_empty() {
        warnings.extend(nobody_could_trade(&format!("in `{}`", setup.variant), &[&summary.measures.metrics]));
    }
    for warning in warnings.into_iter().chain(coverage_warnings([&summary].into_iter())).chain(invalid) {
        options.tell(Update::Warning(&warning));
    }
    Ok(summary)
}

fn invalid_replies_warning(summary: &Summary, max_invalid_rate: f64) -> Option<String> {
    let mut cohorts = summary.measures.cohorts.iter();
    let (name, cohort) =
        cohorts.find(|(_, cohort)| cohort.metrics.get(Metric::InvalidRate) > Some(max_invalid_rate))?;
    Some(format!(
        "{} of the {} replies in `{name}` were invalid, so its metrics mislead and a comparison would be invalid; \
         `prelaunch trace` shows why",
        cohort.outcomes.invalid_reply, cohort.decisions
    ))
}
