//! `why`: which of the changes between two prompts moves a metric.
//!
//! The prompts are rendered at the same `points` and compared sentence by sentence, which gives the `changes`. The model
//! is then `asking` there with some of them undone, in the two stages of `inquiry`, and a `gauge` reads each reply.

mod asking;
mod changes;
mod gauge;
mod inquiry;
mod points;

use std::path::PathBuf;

use prelaunch_core::Metric;
use prelaunch_drive::Session;
use prelaunch_project::{Error, Options, Project, Setup, Update};
use prelaunch_results::{Finding, Finished, TogetherKind, Why, folder_inputs};
use prelaunch_scenario::Cohort;
use prelaunch_words::figures::{count, typed};

use self::asking::Asking;
use self::changes::Changes;
use self::gauge::Gauge;
use crate::fitting::arm::Arm;
use crate::fitting::sampler::{Origin, Sampler, Script};

/// A wider interval of a share's difference says nothing of whether the prompts are alike.
const WIDEST_EVEN: f64 = 0.4;
const BUDGETS: std::ops::RangeInclusive<u32> = 100..=50_000;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WhyQuery {
    /// A built-in metric, or one of the scenario's own.
    pub metric: String,
    /// The most calls to models.
    pub budget: u32,
    /// A checkout whose prompts are the baseline, as in a check.
    pub against: Option<PathBuf>,
}

impl Default for WhyQuery {
    fn default() -> Self {
        Self { metric: Metric::Paralysis.to_string(), budget: 2000, against: None }
    }
}

/// In a study, `script` answers in the model's place.
pub fn why(
    project: &Project,
    query: &WhyQuery,
    options: &Options,
    script: Option<Script<'_>>,
) -> Result<Finished<Why>, Error> {
    if !BUDGETS.contains(&query.budget) {
        let (least, most) = BUDGETS.into_inner();
        return Err(Error::input(format!("a budget is {least} to {most} calls, not {}", query.budget)));
    }
    // A probe's own measures are no metrics of a run, but replies show them.
    let metric =
        project.metric(&query.metric).or_else(|error| gauge::of_probes(&query.metric).ok_or(error))?;
    let setups = [&project.setups[0], variant(project, options)?].map(|setup| setup.measuring(Some(metric)));
    let gauge = Gauge::of(metric, &setups[1])?;
    let arms = differing_arms(&setups, project.experiment().cohort.as_deref())?;
    let mut parts = project.fingerprint();
    parts.extend(
        [
            ("variant", setups[1].variant.clone()),
            ("metric", metric.to_string()),
            ("budget", query.budget.to_string()),
        ]
        .map(|(name, part)| (name.to_owned(), part)),
    );
    let finished = Session::reuse_or_run(
        options,
        &project.name,
        &folder_inputs("why", options, parts),
        false,
        |session| {
            let origin = script.map_or(Origin::Models(session), Origin::Script);
            let sampler = Sampler::new(origin, setups[0].scenario.decision_stream);
            let calls_each = arms[1].policy.model.turns() + setups[1].scenario.judges().count() as u32;
            let replies = (query.budget / calls_each) as usize;
            let points = points::draw(
                &setups[1],
                &arms,
                replies / 2,
                gauge.scene_size(),
                project.probe_seed,
                session,
            )?;
            let changes = Changes::find(points, &arms)?;
            session.options.tell(Update::Stage { name: "undoing changes", steps: replies as u64 });
            let names =
                [&setups[0].variant, &setups[1].variant, &arms[1].policy.cohort.name].map(String::as_str);
            let mut why =
                Why::new(names, metric, gauge.measured(metric, &setups[1]), gauge.is_share(&setups[1]));
            let mut asking = Asking::new(&changes, &arms[1..], &setups[1], gauge, &sampler, &session.cores);
            inquiry::inquire(&mut asking, replies, project.probe_seed, &mut why)?;
            why.warnings = warnings(
                &setups,
                &arms,
                &changes,
                asking.invalid_rate(),
                project.experiment().max_invalid_rate,
            );
            sampler.finish()?;
            why.model_calls = session.calls_sent();
            conclude(&mut why);
            Ok(why)
        },
    )?;
    finished.result.warnings.iter().for_each(|warning| options.tell(Update::Warning(warning)));
    Ok(finished)
}

/// Whether replies show the metric, or something near it.
pub(crate) fn can_explain(metric: Metric, setup: &Setup) -> bool {
    Gauge::of(metric, setup).is_ok()
}

fn variant<'a>(project: &'a Project, options: &Options) -> Result<&'a Setup, Error> {
    let baseline = &project.setups[0].variant;
    let chosen = match (&options.variant, &project.setups[1..]) {
        (_, []) => {
            return Err(Error::input(format!(
                "{} has one prompt, and `why` explains the difference between two. Add a [variant.NAME], or give --against",
                project.invocation.scenario.display()
            )));
        }
        (Some(name), _) => project.setup(Some(name))?,
        (None, [first, others @ ..]) => {
            let note = format!("this explains `{}`. For another variant, give --variant", first.variant);
            others.iter().take(1).for_each(|_| options.tell(Update::Warning(&note)));
            first
        }
    };
    match chosen.variant == *baseline {
        true => Err(Error::input(format!(
            "`{baseline}` is the baseline. Give --variant one that is compared with it"
        ))),
        false => Ok(chosen),
    }
}

/// The baseline's prompt and the variant's, in the measured cohort if they differ there, or else in the first where they do.
fn differing_arms<'a>(setups: &'a [Setup; 2], measured: Option<&str>) -> Result<[Arm<'a>; 2], Error> {
    let mut cohorts =
        Vec::from_iter(setups[1].scenario.cohorts.iter().filter(|it| it.agent.model_agent().is_some()));
    cohorts.sort_by_key(|cohort| Some(cohort.name.as_str()) != measured);
    // With a rollout, the variant's last wording is what is new.
    let arms_of = |cohort: &&Cohort| {
        let [before, after] = setups.each_ref().map(|setup| Arm::of_cohort(setup, &cohort.name));
        let after =
            after.into_iter().rfind(|arm| before.iter().all(|known| !known.header.asks_as(&arm.header)))?;
        Some([before.into_iter().next()?, after])
    };
    let arms = cohorts.iter().find_map(arms_of).ok_or_else(|| {
        Error::input(format!(
            "no model is sent another prompt in `{}` than in `{}`, so there is no sentence to undo",
            setups[1].variant, setups[0].variant
        ))
    })?;
    if arms.iter().any(|arm| arm.policy.is_program()) {
        return Err(Error::input(
            "a program builds its own prompt, so `why` cannot undo its sentences. Make each change a `vars` key, and sweep them",
        ));
    }
    Ok(arms)
}

fn warnings(
    setups: &[Setup; 2],
    [before, after]: &[Arm<'_>; 2],
    changes: &Changes,
    invalid: f64,
    limit: f64,
) -> Vec<String> {
    let [baseline, variant] = setups.each_ref().map(|setup| &setup.variant);
    let rest = |arm: &Arm<'_>| {
        let mut model = arm.policy.model.clone();
        model.forget_access();
        let scenario = arm.policy.scenario;
        (model, scenario.market.clone(), scenario.harvest.clone(), arm.policy.cohort.sliders)
    };
    let others = (rest(before) != rest(after)).then(|| {
        format!("`{variant}` also differs from `{baseline}` in its model, market or sliders. Only the text is undone here")
    });
    let seldom = (changes.differing_share < 0.9).then(|| {
        format!(
            "the prompts differ at {:.0}% of the polls, and every figure is of those alone",
            100.0 * changes.differing_share
        )
    });
    let invalid = (invalid > limit).then(|| {
        format!("{:.0}% of the replies were invalid, and are left out. `--metric invalid_rate` shows whether a change causes that", 100.0 * invalid)
    });
    [others, seldom, invalid].into_iter().flatten().collect()
}

fn conclude(why: &mut Why) {
    let (unit, metric) = (why.unit(), why.metric);
    let causes = Vec::from_iter(why.changes.iter().filter(|change| change.is_cause()));
    let differs =
        why.difference.and_then(|it| it.interval).is_some_and(|[low, high]| low > 0.0 || high < 0.0);
    let is_vague = why
        .difference
        .and_then(|it| it.interval)
        .is_none_or(|[low, high]| why.is_share && high - low > WIDEST_EVEN);
    let way = |effect: f64| {
        format!("{} `{metric}` by {}", if effect > 0.0 { "raises" } else { "lowers" }, unit.gap(effect))
    };
    let (finding, conclusion) = match (why.together.first(), &causes[..]) {
        (Some(pair), _) if pair.kind == TogetherKind::OnlyTogether => (
            Finding::Found,
            format!(
                "Two changes act only together: the pair {}. Undoing either one is enough.",
                way(pair.effect.mean)
            ),
        ),
        (Some(pair), _) => (
            Finding::Found,
            format!(
                "Two changes stand in for each other: either one {}. Both must be undone.",
                way(pair.effect.mean)
            ),
        ),
        (None, [first, others @ ..]) => {
            let more = (!others.is_empty())
                .then(|| format!(" It is also moved by {}.", count(others.len(), "other change")));
            let found: f64 = causes.iter().filter_map(|change| change.effect).sum();
            let is_short = differs && why.difference.is_some_and(|whole| found / whole.mean < 0.5);
            let rest = is_short.then_some(" That is under half of the whole difference, and these calls cannot tell where the rest comes from.");
            let first = way(first.effect.unwrap_or_default());
            (
                Finding::Found,
                format!("One change {first}.{}{}", more.unwrap_or_default(), rest.unwrap_or_default()),
            )
        }
        (None, []) if why.means.contains(&None) || is_vague && !differs => (
            Finding::CannotTell,
            format!("These calls cannot tell: too few replies count toward `{metric}`. Raise `--budget`."),
        ),
        (None, []) if differs => (
            Finding::CannotTell,
            format!(
                "The prompts differ in `{metric}`, but these calls cannot tell which change is the cause. It may be several small ones. Raise `--budget`."
            ),
        ),
        (None, []) => (
            Finding::NoDifference,
            format!(
                "No change was shown to move `{metric}`, and these calls cannot tell the two prompts apart. A small effect needs a larger `--budget`."
            ),
        ),
    };
    (why.finding, why.conclusion) = (finding, typed(&conclusion));
}
