//! The runs of a check. None is ever taken from an earlier one.

use std::collections::BTreeSet;
use std::path::Path;

use prelaunch_drive::Session;
use prelaunch_llm::read_replies;
use prelaunch_project::{Error, Project};
use prelaunch_results::{Comparison, Document, GateResult, PROBE_REPLIES, REPLIES, RUNS, Summary};
use prelaunch_scenario::AgentKind;
use prelaunch_store::StoreError;
use prelaunch_study::{ExperimentOutcome, SAMPLES, run_experiment, was_shown};

use crate::discard;

/// Where the exact gate's runs go, when the gates' own cannot serve it.
const EXACT: &str = "exact";
/// The exact gate's probe must not replace the replies of the gates' own.
const EARLIER_PROBE: &str = "gates-probe-replies.jsonl.zst";

/// The experiment that the gates are judged on.
pub(super) struct GateExperiment<'a> {
    project: &'a Project,
    folder: &'a Path,
    pub outcome: ExperimentOutcome,
}

/// It keeps the ledger, so that a budget holds however often the check is repeated.
pub(super) fn discard_earlier(session: &Session<'_>) -> Result<(), StoreError> {
    let results = [Comparison::FILE, RUNS, EXACT, SAMPLES, PROBE_REPLIES, EARLIER_PROBE];
    results.iter().try_for_each(|name| discard(&session.path().join(name)))
}

/// Each variant on the first seed.
pub(super) fn first_seed(project: &Project, session: &mut Session<'_>) -> Result<Vec<Summary>, Error> {
    let [probe, earlier] = [PROBE_REPLIES, EARLIER_PROBE].map(|name| session.path().join(name));
    if probe.exists() {
        std::fs::rename(probe, &earlier).map_err(|cause| StoreError::write(&earlier, cause))?;
    }
    let outcome = run_experiment(project, &project.seeds()[..1], EXACT, session)?;
    validity(&outcome).map(|()| outcome.first_seed)
}

impl<'a> GateExperiment<'a> {
    pub fn run(project: &'a Project, session: &mut Session<'a>) -> Result<Self, Error> {
        let outcome = run_experiment(project, &project.seeds(), RUNS, session)?;
        if project.setups.len() > 1 {
            outcome.comparison.write(session.folder)?;
        }
        Ok(Self { project, folder: session.path(), outcome })
    }

    pub fn gates(&self) -> &[GateResult] {
        &self.outcome.comparison.gates
    }

    pub fn validity(&self) -> Result<(), Error> {
        validity(&self.outcome)
    }

    /// Whether the cohort's model was sent anything in this variant that it was not sent in the baseline.
    pub fn was_read(&self, variant: &str, cohort: &str) -> Result<bool, Error> {
        let (baseline, setup) = (&self.project.setups[0], self.project.setup(Some(variant))?);
        let own = setup.scenario.cohorts.iter().find(|own| own.name == cohort);
        if own.is_some_and(|own| own.agent.kind() == AgentKind::Fitted) {
            return was_shown(baseline, setup, cohort, self.folder);
        }
        Ok(!self.requests(variant, cohort)?.is_subset(&self.requests(&baseline.variant, cohort)?))
    }

    /// By their keys, which cover the whole request, the seed and the decision.
    fn requests(&self, variant: &str, cohort: &str) -> Result<BTreeSet<String>, Error> {
        let runs = self.outcome.comparison.runs.iter().filter(|run| run.variant == variant);
        let mut keys = BTreeSet::new();
        for file in runs.map(|run| self.folder.join(&run.folder).join(REPLIES)).filter(|file| file.exists()) {
            for reply in read_replies(&file)? {
                let reply = reply?;
                keys.extend((reply.vault.split('/').next() == Some(cohort)).then_some(reply.key));
            }
        }
        Ok(keys)
    }
}

fn validity(outcome: &ExperimentOutcome) -> Result<(), Error> {
    let reason = outcome.comparison.invalid_because().or_else(|| outcome.fault.clone());
    reason.map_or(Ok(()), |reason| Err(Error::unfinished(format!("the result is invalid: {reason}"))))
}
