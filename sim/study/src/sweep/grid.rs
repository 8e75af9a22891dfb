//! Every setting of a sweep, read and checked before anything runs.

use std::collections::BTreeSet;
use std::path::Path;

use prelaunch_agents::Prompt;
use prelaunch_project::{Error, Options, Setup, Update, hash, hash_experiment};
use prelaunch_results::{Setting, Sweep};
use prelaunch_scenario::{Cell, Experiment, Grid, Study, limits};
use serde_json::json;

use super::Selection;
use crate::fitting::sampling_plan::needs_fit;
use crate::fitting::verdicts::check_experiment;

/// The sweep with no runs yet, and a setup beside each of its settings.
pub(super) fn load(
    path: &Path,
    selection: &Selection,
    options: &Options,
) -> Result<(Sweep, Vec<Setup>), Error> {
    let grid = Grid::load_seated(path, &options.all_sets(), &options.policies.seats())?;
    let grid = grid.map_or_else(|| seeds_alone(path, options), Ok)?;
    let (settings, setups) = select(settings(&grid, options)?, &selection.only)?;
    grid.warnings.iter().for_each(|warning| options.tell(Update::Warning(warning)));
    // A review renders each prompt many times, and a sweep's settings mostly share theirs.
    let mut reviewed = BTreeSet::new();
    let prompts = |setup: &Setup| {
        Vec::from_iter(setup.agent_files.iter().flat_map(|files| &files.prompts).map(Prompt::hash))
    };
    let reviews = setups.iter().filter(|setup| reviewed.insert(prompts(setup))).map(Setup::review);
    for warning in BTreeSet::from_iter(reviews.collect::<Result<Vec<_>, _>>()?.concat()) {
        options.tell(Update::Warning(&warning));
    }
    let id = sweep_id(&grid, &settings, &setups, &grid.cells[0].study.experiment);
    let mut sweep = Sweep::new(path, &grid, id, settings, options);
    (sweep.shard, sweep.fresh_draws) = (selection.shard, selection.fresh_draws);
    if sweep.last_seed() > limits::SEED {
        return Err(Error::input(format!(
            "with fresh draws the seeds would pass {}. Lower `seed`",
            limits::SEED
        )));
    }
    Ok((sweep, setups))
}

/// Refuses what `sweep` would refuse, if the scenario has a `[sweep]`.
pub fn check_grid(path: &Path, options: &Options) -> Result<(), Error> {
    Grid::load(path, &options.all_sets())?.map_or(Ok(()), |grid| settings(&grid, options).map(drop))
}

/// A grid with no axis. Without `--seeds` it is more likely that the `[sweep]` was forgotten.
fn seeds_alone(path: &Path, options: &Options) -> Result<Grid, Error> {
    let study = Study::load_seated(path, &options.all_sets(), &options.policies.seats())?;
    if options.seeds.is_none() {
        return Err(Error::input(format!(
            "{} has nothing to sweep. Add a [sweep] table, with a line such as \"market.fee\" = [\"1%\", \"5%\"], \
             or give --seeds to run it as it is on many seeds",
            path.display()
        )));
    }
    if study.variants.len() * study.experiment.seeds as usize > limits::SWEEP_RUNS {
        return Err(Error::input(format!(
            "{} variants on {} seeds are more than {} runs. Use fewer seeds, or split it into several sweeps",
            study.variants.len(),
            study.experiment.seeds,
            limits::SWEEP_RUNS
        )));
    }
    let warnings = study.warnings.clone();
    Ok(Grid { axes: Vec::new(), cells: vec![Cell { at: Vec::new(), study }], warnings })
}

fn settings(grid: &Grid, options: &Options) -> Result<Vec<(Setting, Setup)>, Error> {
    let mut settings = Vec::new();
    for cell in &grid.cells {
        let values: Vec<String> =
            grid.axes.iter().zip(&cell.at).map(|(axis, &at)| axis.values[at].clone()).collect();
        let in_cell = |error: &dyn std::fmt::Display| {
            let cell = grid.axes.iter().zip(&values).map(|(axis, value)| format!("{} = {value}", axis.key));
            match cell.collect::<Vec<_>>().join(", ").as_str() {
                "" => Error::input(error),
                cell => Error::input(format!("{error}\nin the sweep, at {cell}")),
            }
        };
        cell.study.unread_difference().map_or(Ok(()), |reason| Err(in_cell(&reason)))?;
        for variant in &cell.study.variants {
            let setup = Setup::load(variant).map_err(|error| in_cell(&error))?;
            setup.check_chain(options.chain)?;
            let refitted = variant.scenario.cohorts.iter().any(needs_fit);
            settings.push((Setting::new(settings.len() + 1, values.clone(), &setup, refitted), setup));
        }
    }
    options.policies.hand_to(settings.iter_mut().map(|(_, setup)| setup))?;
    refuse_unused_vars(grid, &settings)?;
    let setups: Vec<&Setup> = settings.iter().map(|(_, setup)| setup).collect();
    check_experiment(&setups, grid.cells[0].study.experiment.seeds)?;
    Ok(settings)
}

/// The scenario cannot tell whether a template uses a variable, but the template's text can rule it out.
fn refuse_unused_vars(grid: &Grid, settings: &[(Setting, Setup)]) -> Result<(), Error> {
    for axis in grid.axes.iter().filter(|axis| axis.values.len() > 1) {
        let name = match axis.names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["cohort", _, "vars", name, ..] | ["cohort", _, "rollout", "vars", name, ..] => name,
            _ => continue,
        };
        let may_use = |text: &str| {
            let mut uses = text.split("vars").skip(1);
            uses.any(|rest| rest.strip_prefix('.').is_none_or(|field| field.starts_with(name)))
        };
        let lookups = settings
            .iter()
            .flat_map(|(_, setup)| setup.lookups.values())
            .flat_map(|lookups| lookups.templates().values());
        let mut prompts = settings
            .iter()
            .flat_map(|(_, setup)| &setup.agent_files)
            .flat_map(|files| &files.prompts)
            .chain(lookups);
        if !prompts.any(|prompt| prompt.files().files.iter().any(|(_, text)| may_use(text))) {
            let field = if name.contains('.') { format!("[{name:?}]") } else { format!(".{name}") };
            return Err(Error::input(format!(
                "no agent reads `{}`, so sweeping it would show nothing. Use {{{{ vars{field} }}}} in the prompt, \
                 or remove the axis",
                axis.key
            )));
        }
    }
    Ok(())
}

fn select(all: Vec<(Setting, Setup)>, only: &[usize]) -> Result<(Vec<Setting>, Vec<Setup>), Error> {
    if let Some(number) = only.iter().find(|number| !(1..=all.len()).contains(number)) {
        return Err(Error::input(format!("there is no setting {number}: this sweep has 1 to {}", all.len())));
    }
    Ok(all.into_iter().filter(|(setting, _)| only.is_empty() || only.contains(&setting.number)).unzip())
}

/// It holds no path but those that label a row, so that every checkout gives the same.
fn sweep_id(grid: &Grid, settings: &[Setting], setups: &[Setup], experiment: &Experiment) -> String {
    let each = |(setting, setup): (&Setting, &Setup)| {
        hash(&json!([setting.number, setting.variant, setup.fingerprint()]).to_string())
    };
    let settings: String = settings.iter().zip(setups).map(each).collect();
    // Stored sweeps are known by keys without quotes.
    let axes: Vec<_> = grid.axes.iter().map(|axis| (axis.names.join("."), &axis.values)).collect();
    hash(&json!([axes, hash_experiment(experiment), settings]).to_string())
}
