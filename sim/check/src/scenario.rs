//! The check of one scenario.

use std::path::{Path, PathBuf};

use prelaunch_drive::Session;
use prelaunch_project::{Error, Options, Project, Setup, Update, hash};
use prelaunch_results::{CaseKind, CaseOutcome, CheckCase, ScenarioCheck, Summary, folder_inputs};
use prelaunch_scenario::Gate;
use prelaunch_store::Folder;
use prelaunch_study::{Fits, check_experiment, gated_variants, needs_fit};
use serde_json::{Value, json};

use crate::CheckMode;
use crate::against::{Against, variants};
use crate::baseline::{Baseline, FIT_METHOD, Record};
use crate::exact::{EMPTY, REFITTED, UPDATE};
use crate::experiment::{GateExperiment, discard_earlier, first_seed};
use crate::warnings::Warnings;
use crate::wording::Change;

/// A scenario, and all that it is to be judged by.
pub(super) struct CheckedScenario {
    path: PathBuf,
    own: Project,
    against: Option<Against>,
    update: bool,
    baseline: Option<Baseline>,
    warnings: Warnings,
}

impl CheckedScenario {
    pub fn load(path: &Path, mode: &CheckMode, options: &Options) -> Result<Self, Error> {
        let warnings = Warnings::default();
        let own = Project::load(path, &warnings.listening(options))?;
        let against = match mode {
            CheckMode::Against(checkout) => Some(Against::load(&own, path, checkout, options)?),
            _ => None,
        };
        let update = matches!(mode, CheckMode::Update);
        let baseline = if update { None } else { Baseline::read(&Baseline::path(path))? };
        let scenario = Self { path: path.to_owned(), own, against, update, baseline, warnings };
        // Where a change is to blame, its own case says so.
        if scenario.changes().iter().all(|change| change.untestable.is_none()) {
            scenario.own.refuse_unread_differences()?;
        }
        let Project { study, setups, .. } = scenario.judged();
        let setups: Vec<&Setup> = setups.iter().collect();
        if update || study.gates.iter().all(|gate| gated_variants(gate, study).is_empty()) {
            Fits::check(&setups)?;
        } else {
            check_experiment(&setups, study.experiment.seeds)?;
        }
        Ok(scenario)
    }

    pub fn name(&self) -> &str {
        &self.own.name
    }

    pub fn fingerprint(&self) -> String {
        hash(
            &json!([&self.own, self.judged()].map(|project| (runs_of(project), project.seeds()))).to_string(),
        )
    }

    /// `folder` is this scenario's own.
    pub fn check(&self, folder: &Path, options: &Options) -> ScenarioCheck {
        let notes = self.against.iter().flat_map(|against| against.notes.clone()).collect();
        let mut check = ScenarioCheck::new(&self.path, notes, Vec::new());
        if let Err(error) = self.judge(folder, &self.warnings.listening(options), &mut check) {
            check.cases.push(CheckCase::of_error(&error));
            if self.has_baseline_of_other_fits() {
                self.warnings.listening(options).tell(Update::Warning(REFITTED));
            }
        }
        check.warnings = self.warnings.all();
        check
    }

    /// The experiment that the gates are judged on.
    fn judged(&self) -> &Project {
        self.against.as_ref().map_or(&self.own, |against| &against.project)
    }

    fn changes(&self) -> &[Change] {
        self.against.as_ref().map_or(&[], |against| &against.changes)
    }

    /// Fitted variants share a probe, whose points follow every prompt, so one change reaches them all.
    fn gives_way(&self, variant: &str) -> bool {
        self.changes().iter().any(|change| self.is_fitted() || change.variant == variant)
    }

    fn is_fitted(&self) -> bool {
        self.own.setups.iter().flat_map(|setup| &setup.scenario.cohorts).any(needs_fit)
    }

    /// Replies that were recorded beside such a baseline answer other questions than this release asks.
    fn has_baseline_of_other_fits(&self) -> bool {
        let mut records = self.baseline.iter().flat_map(|baseline| baseline.variants.values());
        self.is_fitted() && records.any(|record| record.fit_method != Some(FIT_METHOD))
    }

    fn judge(&self, folder: &Path, options: &Options, check: &mut ScenarioCheck) -> Result<(), Error> {
        let cases = &mut check.cases;
        let inputs = folder_inputs("check", options, [("scenario".to_owned(), self.fingerprint())].into());
        let folder = Folder::claim_afresh(folder, &inputs)?;
        let mut session = Session::new(options, &folder);
        discard_earlier(&session)?;
        if self.update {
            return self.write_baseline(&first_seed(&self.own, &mut session)?, cases);
        }
        let study = &self.judged().study;
        let (idle, active): (Vec<&Gate>, Vec<&Gate>) =
            study.gates.iter().partition(|gate| gated_variants(gate, study).is_empty());
        let experiment =
            (!active.is_empty()).then(|| GateExperiment::run(self.judged(), &mut session)).transpose()?;
        experiment
            .iter()
            .for_each(|experiment| self.warnings.put_first(&experiment.outcome.comparison.alerts));
        cases.extend(
            experiment.iter().flat_map(|experiment| experiment.gates().to_vec()).map(CheckCase::of_gate),
        );
        check.decision =
            experiment.as_ref().and_then(|experiment| experiment.outcome.comparison.decision.clone());
        cases.extend(idle.into_iter().map(|gate| self.idle_gate(gate)));
        experiment.iter().try_for_each(GateExperiment::validity)?;

        for change in self.changes() {
            cases.push(changed_prompt(change, experiment.as_ref())?);
        }
        for file in self.against.iter().flat_map(|against| &against.abandoned) {
            let detail = "it has changed, and no agent read it: the scenario no longer names it";
            cases.push(CheckCase::new(
                CaseKind::Prompt,
                &file.display().to_string(),
                CaseOutcome::Fail,
                detail,
            ));
        }

        let runs = match experiment {
            _ if self.own.setups.iter().all(|setup| self.gives_way(&setup.variant)) => Vec::new(),
            Some(experiment) if runs_of(&self.own) == runs_of(self.judged()) => experiment.outcome.first_seed,
            _ => first_seed(&self.own, &mut session)?,
        };
        cases.splice(..0, self.exact_cases(&runs));
        Ok(())
    }

    fn exact_cases(&self, runs: &[Summary]) -> Vec<CheckCase> {
        let case =
            |name: &str, outcome, detail: String| CheckCase::new(CaseKind::Exact, name, outcome, detail);
        let Some(baseline) = &self.baseline else {
            let path = Baseline::path(&self.path);
            let detail =
                format!("there is no {}. Run `prelaunch check --update`, and commit it", path.display());
            return vec![case("", CaseOutcome::Fail, detail)];
        };
        let mut cases = Vec::new();
        for variant in variants(&self.own) {
            let name = &variant.0.name;
            let alike = self.against.as_ref().and_then(|against| against.alike.get(name)).cloned();
            let prompts =
                Vec::from_iter([variant.prompt_hashes(), variant.exact_hashes()].into_iter().chain(alike));
            let run = runs.iter().find(|run| run.variant == *name).filter(|_| !self.gives_way(name));
            cases.push(match (run, baseline.variants.get(name)) {
                (Some(run), Some(record)) => crate::exact::judge(run, &prompts, record, self.is_fitted()),
                (Some(_), None) => case(name, CaseOutcome::Fail, format!("the baseline lacks it. {UPDATE}")),
                (None, record) => {
                    let stale = record.is_none_or(|record| !prompts.contains(&record.prompts));
                    let advice = if stale { ". Run `prelaunch check --update` before you merge" } else { "" };
                    let detail =
                        "a changed prompt cannot replay, so the exact gate gives way to the statistical one";
                    case(name, CaseOutcome::Skipped, format!("{detail}{advice}"))
                }
            });
        }
        let gone =
            baseline.variants.keys().filter(|&name| self.own.setups.iter().all(|own| own.variant != *name));
        let lost = |name: &String| case(name, CaseOutcome::Fail, format!("the scenario lacks it. {UPDATE}"));
        cases.extend(gone.filter(|_| self.changes().is_empty()).map(lost));
        cases
    }

    /// A limit on a change, where there is no second arm.
    fn idle_gate(&self, gate: &Gate) -> CheckCase {
        let (outcome, detail) = match &self.against {
            Some(against) if against.had_variants && gate.variant.is_none() => (
                CaseOutcome::Undecided,
                "the variants that it judges are gone. Remove the gate first, in a change of its own",
            ),
            Some(_) => {
                (CaseOutcome::Skipped, "the baseline's prompts are unchanged, so there is no change to judge")
            }
            None => {
                (CaseOutcome::Skipped, "it limits a change to the baseline, which only --against can show")
            }
        };
        CheckCase::new(
            CaseKind::Gate,
            &format!("{}, {} = {}", gate.metric, gate.bound, gate.limit),
            outcome,
            detail,
        )
    }

    fn write_baseline(&self, runs: &[Summary], cases: &mut Vec<CheckCase>) -> Result<(), Error> {
        if let Some(run) = runs.iter().find(|run| run.measures.decisions == 0) {
            cases.push(CheckCase::new(CaseKind::Exact, &run.variant, CaseOutcome::Fail, EMPTY));
            return Ok(());
        }
        let cohort = self.own.experiment().cohort.as_deref();
        let records = runs.iter().zip(variants(&self.own));
        let records = records.map(|(run, each)| {
            (run.variant.clone(), Record::new(run, cohort, each.prompt_hashes(), self.is_fitted()))
        });
        let path = Baseline::path(&self.path);
        Baseline::new(records.collect()).write(&path)?;
        let detail = format!("wrote {}, and judged no gate", path.display());
        cases.push(CheckCase::new(CaseKind::Exact, "", CaseOutcome::Updated, detail));
        Ok(())
    }
}

fn runs_of(project: &Project) -> Value {
    let each = |setup: &Setup| json!([setup.variant, setup.fingerprint()]);
    json!([project.probe_seed, project.setups.iter().map(each).collect::<Value>()])
}

fn changed_prompt(change: &Change, experiment: Option<&GateExperiment>) -> Result<CheckCase, Error> {
    let judged =
        experiment.filter(|experiment| experiment.gates().iter().any(|gate| gate.variant == change.variant));
    let fault = match (&change.untestable, judged) {
        (Some(reason), _) => Some(reason.as_str()),
        (None, None) => Some("no gate of the other checkout judges this variant. Merge a [[gate]] first"),
        (None, Some(experiment)) => (!experiment.was_read(&change.variant, &change.cohort)?).then_some(
            "no agent read the change: the cohort was never polled, or was sent just what the baseline was. Extend \
             the scenario so that the changed text is shown",
        ),
    };
    let name = format!("{}: {}", change.variant, change.cohort);
    Ok(match fault {
        Some(fault) => {
            CheckCase::new(CaseKind::Prompt, &name, CaseOutcome::Fail, format!("it has changed, and {fault}"))
        }
        None => CheckCase::new(
            CaseKind::Prompt,
            &name,
            CaseOutcome::Pass,
            "it has changed, a model read it, and the gates judge it",
        ),
    })
}
