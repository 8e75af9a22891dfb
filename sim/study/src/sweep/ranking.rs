//! From a sweep's rows to each setting's estimates, and their order.

use std::collections::BTreeMap;

use prelaunch_analysis::too_many_invalid;
use prelaunch_core::Metric;
use prelaunch_results::{Estimate, Rank, RankOrder, Setting, Sweep, SweepRun};
use prelaunch_stats::Spread;

/// A shard has only some of each setting's seeds, and is left as it is.
pub(super) fn summarise(sweep: &mut Sweep) {
    if sweep.shard.is_some() {
        return;
    }
    let mut ranked = Vec::new();
    for (setting, runs) in sweep.settings.iter_mut().zip(sweep.runs.chunks(sweep.seeds.len())) {
        setting.invalid = setting.invalid.take().or_else(|| fault(setting, runs, sweep.max_invalid_rate));
        if setting.invalid.is_some() {
            continue;
        }
        let estimate = |&metric: &Metric| {
            Some((metric.name().to_owned(), Estimate::of(&values(runs, metric)?, spread(setting.refitted))?))
        };
        setting.estimates = Metric::ALL.iter().filter_map(estimate).collect();
        let primary = setting.estimates.get(sweep.primary.name()).copied().zip(values(runs, sweep.primary));
        ranked.extend(primary.map(|(estimate, values)| (&*setting, estimate, values)));
    }
    ranked.sort_by(|(_, a, _), (_, b, _)| match sweep.order {
        RankOrder::LowestFirst => a.mean.total_cmp(&b.mean),
        RankOrder::HighestFirst => b.mean.total_cmp(&a.mean),
    });
    let rank = |(setting, estimate, values): &(&Setting, Estimate, Vec<f64>)| {
        let (first, _, its_values) = &ranked[0];
        let differences: Vec<f64> = values.iter().zip(its_values).map(|(own, first)| own - first).collect();
        let against_first = Estimate::of(&differences, spread(setting.refitted || first.refitted));
        Rank::new(setting.number, *estimate, against_first.filter(|_| setting.number != first.number))
    };
    sweep.ranking = ranked.iter().map(rank).collect();
}

/// A warning for each axis whose values all gave the very same runs.
pub(super) fn idle_axes(sweep: &Sweep) -> impl Iterator<Item = String> + '_ {
    let is_idle = |axis: usize| {
        let (mut first_seen, mut compared) = (BTreeMap::new(), false);
        for (run, setting) in sweep.runs.iter().filter_map(|run| Some((run, sweep.setting(run.setting)?))) {
            let others = (&setting.values[..axis], &setting.values[axis + 1..], &setting.variant, run.seed);
            match run.digest.as_ref().and_then(|digest| Some((first_seen.insert(others, digest)?, digest))) {
                Some((earlier, digest)) if earlier != digest => return false,
                pair => compared |= pair.is_some(),
            }
        }
        compared
    };
    let idle = sweep.axes.iter().enumerate().filter(move |&(at, _)| is_idle(at));
    idle.map(|(_, axis)| {
        format!("`{}` changed no event in any run: it may never have come into play", axis.key)
    })
}

fn spread(refitted: bool) -> Spread {
    if refitted { Spread::OverRefits } else { Spread::OverSeeds }
}

/// Leaving out the runs with a null would measure a setting only where it was active.
fn values(runs: &[SweepRun], metric: Metric) -> Option<Vec<f64>> {
    runs.iter().map(|run| run.measured(metric)).collect()
}

fn fault(setting: &Setting, runs: &[SweepRun], max_invalid_rate: f64) -> Option<String> {
    let name = format!("setting {}", setting.number);
    match runs.iter().filter(|run| run.digest.is_none()).count() {
        0 => {
            let replies = runs.iter().flat_map(|run| &run.invalid_replies);
            too_many_invalid(&name, replies.map(|(cohort, &counts)| (cohort, counts)), max_invalid_rate)
        }
        failed => Some(format!("{name} lacks {failed} of its {} runs", runs.len())),
    }
}
