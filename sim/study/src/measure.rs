//! `measure`: a scenario's own metrics and labels, on runs that were stored without them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use prelaunch_agents::CustomMetrics;
use prelaunch_analysis::{Arm, FitBasis, Measures, Meter, Run, compare_on};
use prelaunch_core::{Action, Metric};
use prelaunch_drive::{Core, Judging, Scoring, Session, stopped};
use prelaunch_engine::{Poll, Ticket};
use prelaunch_project::{Error, Options, Setup, Update, hash, wording_at};
use prelaunch_results::{
    Comparison, Document, Estimate, Finished, Measured, Measurement, SCENARIO, StoredRun, VERSION,
};
use prelaunch_scenario::{AgentKind, Experiment, Scenario, Study};
use prelaunch_store::Inputs;
use prelaunch_words::Definition;

use crate::stored_runs::finished_runs;

const NO_REFITS: &str = "the runs have fitted agents, and do not show the error of the fit. For an interval, add the \
    metric to the scenario and run `prelaunch compare` again, which pays for no reply twice";

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeasureQuery {
    /// A file whose `[metric.NAME]`, `[label.NAME]` and `[window.NAME]` tables are used, such as the scenario itself.
    pub from: Option<PathBuf>,
}

pub fn measure(
    folder: &Path,
    query: &MeasureQuery,
    options: &Options,
) -> Result<Finished<Measurement>, Error> {
    let mut runs = finished_runs(folder, "measured", options)?;
    runs.iter().try_for_each(StoredRun::require_every_decision)?;
    runs.sort_by_key(|run| run.summary.seed);
    let load = |run: &StoredRun| {
        Study::load_measured(&run.folder.join(SCENARIO), query.from.as_deref(), &options.sets)
    };
    let studies = runs.iter().map(load).collect::<Result<Vec<_>, _>>()?;
    let setups = runs.iter().zip(&studies).map(|(run, study)| with_metrics(run, &study.baseline().scenario));
    let setups = setups.collect::<Result<Vec<_>, Error>>()?;
    let each = runs
        .iter()
        .zip(&setups)
        .map(|(run, setup)| format!("{}{:?}", run.summary.digest, setup.fingerprint()));
    let parts = BTreeMap::from([("the runs, or the metrics".to_owned(), hash(&each.collect::<String>()))]);
    let inputs = Inputs { command: "measure".to_owned(), version: VERSION.to_owned(), parts };
    let mut options = options.clone();
    options.out.get_or_insert_with(|| folder.join("measurements").join(&hash(&format!("{inputs:?}"))[..8]));
    Session::reuse_or_run(&options, "", &inputs, false, |session| {
        session.options.tell(Update::Stage { name: "measuring", steps: runs.len() as u64 });
        let jobs = Vec::from_iter(runs.iter().zip(&setups));
        let measures =
            session.cores.map(&jobs, 0, |(run, setup), core| measure_run(run, setup, session, core));
        let measures = measures.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut arms = arms(folder, &runs, &measures);
        let definitions = Definition::all(&setups[0].scenario);
        let metrics = Vec::from_iter(definitions.iter().map(|own| own.metric));
        let values = arms.iter().flat_map(|arm| values(arm, &metrics)).collect();
        let mut result = Measurement::new(definitions, runs.len(), session.calls_sent(), values);
        if let Some(Comparison { baseline, cohort, primary, .. }) =
            Comparison::read(folder)?.filter(Document::is_complete)
        {
            arms.sort_by_key(|arm| arm.name != baseline);
            let experiment = Experiment { cohort: cohort.clone(), primary, ..studies[0].experiment.clone() };
            (result.results, result.cohort) = (compare_on(&arms, &experiment, metrics), cohort);
            result.baseline = Some(baseline);
        }
        Ok(result)
    })
}

/// The stored run's setup, with the metrics of `measured`.
fn with_metrics(run: &StoredRun, measured: &Scenario) -> Result<Setup, Error> {
    let Scenario { custom, windows, models, .. } = measured.clone();
    if *measured != (Scenario { custom, windows, models, ..Scenario::clone(&run.scenario) }) {
        return Err(Error::input(
            "a stored run cannot be changed: `measure` sets only metrics, labels, windows and judges",
        ));
    }
    if measured.custom.is_empty() {
        return Err(Error::input(
            "there is nothing to measure. Give --from a file that has [metric.NAME] or [label.NAME] tables, or use \
             --set, as in --set 'metric.size.mean=spend_pct'",
        ));
    }
    Ok(Setup {
        custom: CustomMetrics::checked(measured)?,
        scenario: Arc::new(measured.clone()),
        ..run.setup()?
    })
}

fn measure_run(
    run: &StoredRun,
    setup: &Setup,
    session: &Session<'_>,
    core: &Core<'_>,
) -> Result<Measures, Error> {
    let (mut replay, mut meter) = (run.replay()?, Meter::new(&setup.scenario));
    let mut scoring = Scoring::new(&setup.custom).expect("there is something to measure");
    let mut judging = Judging::new(setup, &session.client);
    while let Some((decision, _)) = replay.next_decision_by(|world, event| {
        meter.record(event, world);
        world.apply(event);
        Ok(())
    })? {
        let poll = Poll {
            ticket: Ticket { vault: decision.vault, number: decision.number },
            wording: wording_at(&setup.scenario, decision.vault, decision.polled_at),
            external: false,
            ends_at_once: decision.action == Action::Observe,
        };
        scoring.poll(poll, replay.world());
        scoring.decision(&decision, replay.world(), &mut meter);
        judging.catch_up(&mut scoring, &mut meter, false, core)?;
        stopped(session.options)?;
    }
    judging.catch_up(&mut scoring, &mut meter, true, core)?;
    judging.warning().iter().for_each(|warning| session.options.tell(Update::Warning(warning)));
    session.options.tell(Update::Advanced(1));
    Ok(meter.measures())
}

/// The runs that share a folder are one variant's, or one setting's.
fn arms<'a>(folder: &Path, runs: &'a [StoredRun], measures: &'a [Measures]) -> Vec<Arm<'a>> {
    let mut arms = BTreeMap::<&str, Arm>::new();
    for (run, measures) in runs.iter().zip(measures) {
        let shared =
            run.folder.parent().filter(|_| run.folder != folder).and_then(|it| it.file_name()?.to_str());
        let name = shared.unwrap_or(&run.summary.variant);
        let arm = arms.entry(name).or_insert_with(|| Arm { name, ..Arm::default() });
        arm.runs.push(Some(Run { digest: &run.summary.digest, measures }));
        if run.scenario.cohorts.iter().any(|cohort| cohort.agent.kind() == AgentKind::Fitted) {
            let (prompts, too_weak) = (vec![name.to_owned()], Some(NO_REFITS.to_owned()));
            arm.fit = Some(FitBasis { prompts, too_weak, ..FitBasis::default() });
        }
    }
    arms.into_values().collect()
}

fn values(arm: &Arm, metrics: &[Metric]) -> Vec<Measured> {
    let cohorts = BTreeSet::from_iter(arm.measures().flat_map(|run| run.cohorts.keys()));
    let windows = BTreeSet::from_iter(arm.measures().flat_map(|run| run.windows.keys()));
    let mut values = Vec::new();
    for window in [None].into_iter().chain(windows.iter().map(|name| Some(name.as_str()))) {
        for cohort in [None]
            .into_iter()
            .chain(cohorts.iter().filter(|_| cohorts.len() > 1).map(|name| Some(name.as_str())))
        {
            let value = |&metric| {
                Measured::new(
                    arm.name,
                    metric,
                    [cohort, window],
                    Estimate::of(&arm.column(metric, cohort, window)),
                )
            };
            values.extend(metrics.iter().map(value));
        }
    }
    values
}
