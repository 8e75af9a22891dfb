//! `stress`: the situation in which a metric is worst, confirmed on seeds that the search never saw.

mod fitting;
pub mod search;

use std::collections::BTreeSet;
use std::path::Path;

use prelaunch_core::{Metric, Purpose, Stream};
use prelaunch_drive::{Session, coverage_warnings, run_unstored};
use prelaunch_project::{Chain, Error, Options, Project, Setup, Update};
use prelaunch_results::{Estimate, Finished, RUNS, RunEntry, SituationResult, Stress, WORST, folder_inputs};
use prelaunch_scenario::{AgentKind, Place, Scenario, Situation, Space};
use prelaunch_stats::Verdict;
use prelaunch_words::figures::{count, typed};
use prelaunch_words::glossary::Glossary;

use self::fitting::Fitting;
use self::search::{Landscape, Trial};
use crate::alerts::{distinct, idle_market};
use crate::compare::paired_arms;
use crate::executor::{Design, OnFailure, PlannedRun, execute_with};
use crate::fitting::fits::Fits;
use crate::fitting::sampler::{Origin, Sampler, Script};
use crate::fitting::verdicts::check_experiment;

const RUN_COUNTS: std::ops::RangeInclusive<u32> = 1..=10_000;
const MOST_TRIED: usize = 10;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StressQuery {
    /// A built-in metric, or one of the scenario's own.
    pub metric: String,
    /// How many runs the search makes. The experiment's seeds then confirm the worst.
    pub runs: u32,
    /// Search for the metric's lowest value, and not its highest.
    pub lowest: bool,
}

impl Default for StressQuery {
    fn default() -> Self {
        Self { metric: Metric::Stampede.to_string(), runs: 60, lowest: false }
    }
}

/// In a study, `script` answers a probe in the model's place.
pub fn stress(
    scenario: &Path,
    query: &StressQuery,
    options: &Options,
    script: Option<Script<'_>>,
) -> Result<Finished<Stress>, Error> {
    if !RUN_COUNTS.contains(&query.runs) {
        return Err(Error::input(format!(
            "a search makes 1 to {} runs, not {}",
            RUN_COUNTS.end(),
            query.runs
        )));
    }
    let project = Project::load(scenario, options)?;
    let (metric, usual) = (project.metric(&query.metric)?, project.setup(options.variant.as_deref())?);
    let space = Space::load(scenario, &options.all_sets(), project.study.variant(&usual.variant)?)?;
    check_experiment(&[usual], project.experiment().seeds)?;
    let added_cohorts = space.is_built_in.then(|| main_cohort(&usual.scenario)).flatten();
    let cohort = project.experiment().cohort.clone().or(added_cohorts);
    let market =
        Market { space: &space, usual: usual.measuring(Some(metric)), metric, cohort, lowest: query.lowest };

    let mut parts = project.fingerprint();
    let asked = format!("{metric} {} {} {}", usual.variant, query.runs, query.lowest);
    parts.extend([("search".to_owned(), asked), ("[stress]".to_owned(), market.fingerprint()?)]);
    let finished = Session::reuse_or_run(
        options,
        &project.name,
        &folder_inputs("stress", options, parts),
        false,
        |session| {
            let (found, fits, mut warnings) = {
                let sampler = Sampler::new(
                    script.map_or(Origin::Models(session), Origin::Script),
                    usual.scenario.decision_stream,
                );
                let mut searching = Searching {
                    market: &market,
                    fitting: Fitting::new(&market.usual, project.probe_seed, &sampler, session)?,
                    session,
                    skipped: 0,
                };
                let stream = Stream::new(project.probe_seed, Purpose::Stress, "search", 0);
                let found = search::search(&space.factors, query.runs as usize, stream, &mut searching)?;
                let skipped = (searching.skipped > 0).then(|| {
                    format!(
                        "{} made no valid scenario, and counted for nothing",
                        count(searching.skipped, "run")
                    )
                });
                let (fits, unprobed) = searching.fitting.finish()?;
                sampler.finish()?;
                (found, fits, Vec::from_iter(skipped.into_iter().chain(unprobed)))
            };
            let Some((worst, _)) = found.ranking.first() else {
                return Err(Error::unfinished(format!(
                    "`{metric}` had no value in any run of the search. Every run needs enough of what it counts"
                )));
            };
            let mut result =
                Stress::new(&market.usual, metric, query.lowest, market.cohort.clone(), project.seeds());
            result.search_runs = found.runs;
            for (place, value) in &found.ranking {
                // Near the ends of a range, several places are one situation.
                let tried =
                    described(&space.situation(place)?, Some(Estimate::new(market.signed(*value), None)));
                let is_new = result.tried.iter().all(|known| known.settings != tried.settings);
                result.tried.extend((is_new && result.tried.len() < MOST_TRIED).then_some(tried));
            }
            warnings.extend(confirm(&market, worst, fits, &project, session, &mut result)?);
            result.warnings = distinct(warnings.into_iter());
            result.conclusion = typed(&conclusion(&result));
            result.worst_toml = worst_toml(&space, &space.situation(worst)?, &result, session.path())?;
            Ok(result)
        },
    )?;
    finished.result.warnings.iter().for_each(|warning| options.tell(Update::Warning(warning)));
    Ok(finished)
}

/// The whale and the rush are cohorts too, and must not be measured in the user's place.
fn main_cohort(scenario: &Scenario) -> Option<String> {
    let deciding = scenario.cohorts.iter().filter(|cohort| cohort.agent.kind() != AgentKind::Script);
    deciding
        .max_by_key(|cohort| (cohort.agent.model_agent().is_some(), cohort.vaults))
        .map(|it| it.name.clone())
}

/// What is searched, and what is measured there.
struct Market<'a> {
    space: &'a Space,
    usual: Setup,
    metric: Metric,
    cohort: Option<String>,
    lowest: bool,
}

impl Market<'_> {
    fn setup(&self, place: &Place) -> Result<Setup, Error> {
        Ok(Setup::load(&self.space.variant(&self.space.situation(place)?)?)?.measuring(Some(self.metric)))
    }

    /// The search looks for the highest value.
    fn signed(&self, value: f64) -> f64 {
        if self.lowest { 0.0 - value } else { value }
    }

    /// Of each factor alone, at many positions of its knobs. It refuses one that would need a fit of its own.
    fn fingerprint(&self) -> Result<String, Error> {
        let (factors, mut all) = (&self.space.factors, BTreeSet::new());
        for (at, step) in (0..factors.len()).flat_map(|at| (0..=10).map(move |step| (at, step))) {
            let knobs = |own: usize| (own == at).then(|| vec![f64::from(step) / 10.0; factors[at].knobs]);
            let place = Vec::from_iter((0..factors.len()).map(knobs));
            if let Ok(setup) = self.setup(&place) {
                fitting::require_same_prompts(&self.usual, &setup, &self.space.situation(&place)?)?;
                all.insert(format!("{:?}", setup.fingerprint()));
            }
        }
        Ok(prelaunch_project::hash(&format!("{all:?}{}", self.space.written())))
    }
}

struct Searching<'a> {
    market: &'a Market<'a>,
    fitting: Fitting<'a>,
    session: &'a Session<'a>,
    skipped: usize,
}

impl Landscape for Searching<'_> {
    fn values(&mut self, trials: &[Trial]) -> Result<Vec<Option<f64>>, Error> {
        let (market, session, fits) = (self.market, self.session, self.fitting.fits());
        // Keys that are each valid can clash, as a whale's holdings can with a thin supply.
        let setups = Vec::from_iter(
            trials.iter().map(|it| Some(fits.fitted(&market.setup(&it.place).ok()?).with_seed(it.seed))),
        );
        self.skipped += setups.iter().filter(|setup| setup.is_none()).count();
        let steps = setups.iter().flatten().map(prelaunch_drive::progress_steps).sum();
        session.options.tell(Update::Stage { name: "searching", steps });
        let waiting = market.usual.live_models().map(|model| model.concurrency).max().unwrap_or(0);
        let values = session.cores.map(&setups, waiting, |setup, core| {
            let summary =
                setup.as_ref().map(|setup| run_unstored(setup, Chain::Native, session, core)).transpose()?;
            let value =
                summary.and_then(|run| run.measures.get(market.metric, market.cohort.as_deref(), None));
            Ok(value.map(|value| market.signed(value)))
        });
        values.into_iter().collect()
    }

    fn look_closer(&mut self, places: &[Place], share: f64) -> Result<bool, Error> {
        let setups = Vec::from_iter(places.iter().filter_map(|place| self.market.setup(place).ok()));
        self.fitting.probe(&setups, share)
    }
}

/// Runs the usual scenario and the worst on the experiment's own seeds, and gives any warnings.
fn confirm(
    market: &Market<'_>,
    worst: &Place,
    fits: Fits,
    project: &Project,
    session: &mut Session<'_>,
    result: &mut Stress,
) -> Result<Vec<String>, Error> {
    let (setups, seeds, limit) = (
        [market.usual.clone(), market.setup(worst)?],
        project.seeds(),
        project.experiment().max_invalid_rate,
    );
    let planned = |(seed, (setup, name)): (u64, (usize, &str))| PlannedRun {
        setup,
        seed,
        place: [RUNS, name, &format!("seed-{seed}")].iter().collect(),
        cross_check: seed == seeds[0] && setup == 1,
    };
    let runs = seeds
        .iter()
        .flat_map(|&seed| std::iter::repeat(seed).zip(["usual", "worst"].into_iter().enumerate()));
    let (runs, on_failure) = (runs.map(planned).collect(), OnFailure::FailTogether);
    let design = Design { setups: &setups, probe_seed: project.probe_seed, runs, on_failure, cluster: None };
    let done = execute_with(fits, &design, session, |_, summary| summary)?;
    done.outcomes.iter().try_for_each(|outcome| outcome.as_ref().map(drop).map_err(Error::clone))?;

    let refits = done.fits.refits(&setups, &[0, 1], seeds.len(), session.options, &session.cores)?;
    let arms = paired_arms(&setups, &done.fits, refits, &done.outcomes, limit);
    let [usual, found] = [0, 1].map(|at| arms[at].column(market.metric, market.cohort.as_deref(), None));
    result.usual = described(&market.space.situation(&Place::new())?, Estimate::of(&usual));
    result.worst = described(&market.space.situation(worst)?, Estimate::of(&found));
    result.invalid = arms.iter().find_map(|arm| arm.fault(seeds.len(), limit));
    let evidence =
        prelaunch_stats::Evidence { invalid: result.invalid.is_some(), ..found.evidence_against(&usual) };
    (result.difference, result.verdict) =
        (Estimate::against(&found, &usual), evidence.verdict(evidence.estimate.map(|it| it.p)));
    let runs = design.runs.iter().zip(&done.setups).zip(&done.outcomes);
    result.runs = runs.map(|((run, setup), outcome)| RunEntry::new(setup, &run.place, outcome)).collect();
    (result.fits, result.fit_check, result.model_calls) =
        (done.fits.summaries(), done.fits.fit_check(), session.calls_sent());
    let of_fits = result.fits.iter().flat_map(|fit| fit.warnings.clone());
    let of_runs = coverage_warnings(done.outcomes.iter().skip(1).step_by(2).flatten());
    Ok(of_fits.chain(of_runs).chain(idle_market(&arms[1], market.cohort.as_deref(), None)).collect())
}

fn described(situation: &Situation, estimate: Option<Estimate>) -> SituationResult {
    let mut result = SituationResult::default();
    (result.words, result.settings) = (situation.words.clone(), situation.settings());
    (result.value, result.interval) = (estimate.map(|it| it.mean), estimate.and_then(|it| it.interval));
    result
}

fn conclusion(result: &Stress) -> String {
    let (metric, variant, unit) =
        (result.metric, &result.variant, Glossary(&result.definitions).term(result.metric).unit);
    let [usual, worst] = unit.values([result.usual.value, result.worst.value]);
    let seeds = count(result.seeds.len(), "fresh seed");
    match result.verdict {
        Verdict::Invalid => {
            format!("There is no finding: {}.", result.invalid.as_deref().unwrap_or_default())
        }
        _ if result.is_confirmed() => {
            format!(
                "Under `{variant}`, `{metric}` goes from {usual} to {worst} in the worst situation found, on {seeds}."
            )
        }
        _ if result.difference.is_none() => format!(
            "Under `{variant}`, `{metric}` is {worst} in the worst situation found and {usual} as usual, on {seeds}. Some \
             runs had too little of what it counts, so they cannot be compared."
        ),
        _ => format!(
            "No situation was shown to be worse for `{variant}`. The search's worst gave {worst} for `{metric}` on {seeds}, \
             against the usual {usual}, which may be luck. More `--runs` or `--seeds` could still find one."
        ),
    }
}

fn worst_toml(space: &Space, situation: &Situation, result: &Stress, folder: &Path) -> Result<String, Error> {
    let quoted = |text: &str| serde_json::json!(text).to_string();
    let mut more = vec![format!("experiment.primary={}", quoted(result.metric.name()))];
    more.extend(result.cohort.as_deref().map(|cohort| format!("experiment.cohort={}", quoted(cohort))));
    let end = if result.lowest { "lowest" } else { "highest" };
    Ok(format!(
        "# To gate it in CI, copy this file beside your scenario, mend its paths, and run: prelaunch check {WORST} --update\n#\n\
         # The situation in which `prelaunch stress` found {} {end}:\n{}",
        result.metric,
        space.file_text(situation, &more, folder)?
    ))
}
