//! The functions, methods and constants of release 0.1.0.

use std::path::{Path, PathBuf};

use prelaunch_runner::*;

type Done<T> = Result<Finished<T>, Error>;

const _: [&str; 2] = [VERSION, LICENCE_NOTICE];

const _: fn(&[PathBuf], &CheckMode, &Options) -> Check = check;
const _: fn(&Path, &Options) -> Done<Comparison> = compare;
const _: fn(&[PathBuf], ExportFormat, &Path) -> Result<Exported, Error> = export;
const _: fn(&Path, &Options) -> Done<Fit> = fit;
const _: fn(&Path) -> Result<Vec<PathBuf>, Error> = init;
const _: fn(&Path, &LabelQuery, &Options) -> Done<Labelling> = label;
const _: fn(&[PathBuf], &Path) -> Done<Sweep> = merge;
const _: fn(&Path, &PlanQuery, &Options) -> Result<Plan, Error> = plan;
const _: fn(&Path, &Options) -> Done<Probe> = probe;
const _: fn(&Path, &PromptQuery, &Options) -> Result<PromptView, Error> = prompt;
const _: fn(&Path, &Options) -> Done<Summary> = run;
const _: fn(&Path, &Selection, &Options) -> Done<Sweep> = sweep;
const _: fn(&Path, &Options) -> Result<Validation, Error> = validate;
/// The rows outlive the arguments.
const _: fn(&Path, Option<&str>) -> Option<Box<dyn Iterator<Item = Result<TraceRow, Error>>>> =
    |run, vault| Some(Box::new(trace(run, vault).ok()?));

const _: fn(Bound) -> bool = Bound::is_on_change;
const _: fn(Bound, f64) -> [f64; 2] = Bound::allowed;
const _: fn(CaseOutcome) -> bool = CaseOutcome::stands_in_the_way;
const _: fn(&[PathBuf]) -> Check = Check::unfinished;
const _: fn(&Check) -> Vec<&CheckCase> = |check| check.cases().collect();
const _: fn(&Check) -> Option<Error> = Check::error;
const _: fn(&Comparison) -> Option<String> = Comparison::invalid_because;
const _: fn(&Error) -> ErrorKind = Error::kind;
const _: fn(&GateResult) -> String = GateResult::title;
const _: fn(&Measures, Metric, Option<&str>, Option<&str>) -> Option<f64> = Measures::get;
const _: [Metric; 3] = Metric::HEADLINE;
const _: fn(&Plan) -> Result<(), Error> = Plan::check;
const _: fn(&Path) -> Result<Option<Probe>, Error> = Probe::read;
const _: fn(&Probe) -> Option<String> = Probe::invalid_because;
const _: fn(&Rates, Measure) -> Option<f64> = Rates::get;
const _: fn(&Path) -> Result<Option<Sweep>, Error> = Sweep::read;
const _: fn(&Sweep) -> Option<String> = Sweep::invalid_because;
const _: fn(&Sweep, usize) -> Option<&Setting> = Sweep::setting;
const _: fn(&SweepRun, Metric) -> Option<f64> = SweepRun::measured;

macro_rules! have_names {
    ($($name:ident),+) => {$(
        const _: &[$name] = $name::ALL;
        const _: fn($name) -> &'static str = $name::name;
        const _: fn(&str) -> Option<$name> = $name::from_name;
    )+};
}

have_names!(
    Bound,
    CaseKind,
    CaseOutcome,
    ExportFormat,
    GateVerdict,
    Measure,
    Metric,
    RankOrder,
    RunStatus,
    State
);
have_names!(Targets, Trend, Verdict);

/// What a program can read of the types that have no public name.
const _: fn(&Measures) -> Option<()> = |measures| {
    let outcomes = measures.outcomes;
    let _: [u64; 5] =
        [outcomes.observed, outcomes.settled, outcomes.rejected, outcomes.reverted, outcomes.invalid_reply];
    let _: Vec<(Metric, Option<f64>)> = measures.scope(None, None)?.iter().collect();
    let (cohort, window) = (measures.cohorts.get("")?, measures.windows.get("")?);
    let level = measures.sliders.values().next()?.get("1")?;
    let _: [u64; 3] = [cohort.decisions, cohort.outcomes.settled, level.decisions];
    let scopes = [&cohort.metrics, &window.metrics, &window.cohorts.get("")?.metrics, &level.metrics];
    let _: [Option<f64>; 4] = scopes.map(|metrics| metrics.get(Metric::Herding));
    let harvest = measures.harvests.first()?;
    let _: (u32, &String, &String, f64) = (harvest.time.0, &harvest.source, &harvest.target, harvest.eth);
    Some(())
};
const _: fn(&Effect, &Gradient) -> [&'static str; 2] =
    |effect, gradient| [effect.family.name(), gradient.slider.name()];
