//! The errors that a comparison of fitted agents would have, measured with the replies that are paid for already.

use prelaunch_analysis::{Arm, Run};
use prelaunch_core::Metric;
use prelaunch_drive::{Cores, offline_client};
use prelaunch_project::{Error, Options, Project, Setup};
use prelaunch_stats::ErrorParts;

use crate::fitting::fits::Fits;
use crate::fitting::refits::measure;

pub struct Forecast {
    /// The fewest behind any prompt.
    pub replies: usize,
    /// Beside the metrics, for the variant whose difference from the baseline is the least sure.
    pub errors: Vec<Option<ErrorParts>>,
}

/// It makes the runs that `compare` would, natively, and calls no model. `None` if a run would have to call one, or if
/// the stored and recorded replies are too few for a verdict.
pub fn forecast(project: &Project, metrics: &[Metric], options: &Options) -> Result<Option<Forecast>, Error> {
    let (setups, seeds, cores) = (&project.setups, project.seeds(), Cores::of(options));
    if setups.iter().any(|setup| setup.live_models().next().is_some()) {
        return Ok(None);
    }
    let fits = Fits::recorded(&Vec::from_iter(setups), project.probe_seed, &offline_client(options), &cores)?;
    let bases = Vec::from_iter(setups.iter().filter_map(|setup| fits.basis(setup, None)));
    let replies = bases.iter().map(|basis| basis.replies).min();
    let Some(replies) = replies.filter(|_| bases.iter().all(|basis| basis.too_weak.is_none())) else {
        return Ok(None);
    };

    let runs_of = |setup: &Setup| {
        let fitted = fits.fitted(setup);
        cores.map(&seeds, 0, |&seed, _| measure(&fitted.with_seed(seed), options)).into_iter().collect()
    };
    let runs: Vec<Vec<_>> = setups.iter().map(runs_of).collect::<Result<_, Error>>()?;
    let refits = fits.refits(setups, &Vec::from_iter(0..setups.len()), seeds.len(), options, &cores)?;
    let arms = Vec::from_iter(setups.iter().zip(&runs).zip(refits).map(|((setup, runs), refits)| Arm {
        name: &setup.variant,
        runs: runs.iter().map(|measures| Some(Run { digest: "", measures })).collect(),
        fit: fits.basis(setup, refits),
        fit_fault: None,
    }));
    let errors = |&metric: &Metric| {
        let columns = Vec::from_iter(
            arms.iter().map(|arm| arm.column(metric, project.experiment().cohort.as_deref(), None)),
        );
        let each = columns[1..].iter().filter_map(|column| column.error_parts(Some(&columns[0])));
        each.max_by(|a, b| a.standard_error().total_cmp(&b.standard_error()))
    };
    Ok(Some(Forecast { replies, errors: metrics.iter().map(errors).collect() }))
}
