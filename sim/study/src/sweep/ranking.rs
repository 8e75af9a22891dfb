//! From a sweep's rows to each setting's estimates, and their order.

use std::collections::BTreeMap;

use prelaunch_analysis::{Column, too_many_invalid};
use prelaunch_core::Metric;
use prelaunch_results::{Estimate, Rank, RankOrder, Setting, Sweep, SweepRun, unspent_buybacks};

use crate::alerts::{distinct, nobody_could_trade, rejected_trades};

/// One fault often spoils most of a large grid.
const MOST_ALERTS: usize = 10;

/// A shard has only some of each setting's seeds, and is left as it is.
pub(super) fn summarise(sweep: &mut Sweep) {
    if sweep.shard.is_some() {
        return;
    }
    let metrics = sweep.metrics();
    for (setting, runs) in sweep.settings.iter_mut().zip(sweep.runs.chunks(sweep.seeds.len())) {
        setting.invalid = setting.invalid.take().or_else(|| fault(setting, runs, sweep.max_invalid_rate));
        let estimate = |&metric: &Metric| {
            Some((
                metric.name().to_owned(),
                Estimate::of(&SweepRun::column(runs, metric, setting.fit.as_ref()))?,
            ))
        };
        if setting.invalid.is_none() {
            setting.estimates = metrics.iter().filter_map(estimate).collect();
        }
    }
    (sweep.ranking, sweep.alerts) = (ranking(sweep), alerts(sweep));
    // They are large, and the estimates now hold all that they say.
    sweep.settings.iter_mut().filter_map(|setting| setting.fit.as_mut()).for_each(|fit| fit.refits = None);
}

fn with_runs(sweep: &Sweep) -> impl Iterator<Item = (&Setting, &[SweepRun])> {
    sweep.settings.iter().zip(sweep.runs.chunks(sweep.seeds.len()))
}

fn ranking(sweep: &Sweep) -> Vec<Rank> {
    let ranked = with_runs(sweep).filter_map(|(setting, runs)| {
        let estimate = *setting.estimates.get(sweep.primary.name())?;
        Some((setting.number, estimate, SweepRun::column(runs, sweep.primary, setting.fit.as_ref())))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by(|(_, a, _), (_, b, _)| match sweep.order {
        RankOrder::LowestFirst => a.mean.total_cmp(&b.mean),
        RankOrder::HighestFirst => b.mean.total_cmp(&a.mean),
    });
    let Some(((number, estimate, first), others)) = ranked.split_first() else { return Vec::new() };
    let rank = |(number, estimate, column): &(usize, Estimate, Column)| {
        // By Bonferroni's method, since the truly best setting must hold its own against each of the others.
        let evidence = column.evidence_against(first);
        let verdict = evidence.verdict(evidence.estimate.map(|gap| gap.p * others.len() as f64));
        Rank::new(*number, *estimate, Estimate::against(column, first), Some(verdict))
    };
    [Rank::new(*number, *estimate, None, None)].into_iter().chain(others.iter().map(rank)).collect()
}

fn alerts(sweep: &Sweep) -> Vec<String> {
    let (mut rejected, mut others) = (Vec::new(), Vec::new());
    for (setting, runs) in with_runs(sweep).filter(|(setting, _)| setting.invalid.is_none()) {
        let (name, fit) = (format!("setting {}", setting.number), setting.fit.as_ref());
        let own = rejected_trades(&name, fit, runs.iter().flat_map(|run| &run.rejections));
        if own.is_empty() {
            let markets = Vec::from_iter(runs.iter().map(|run| &run.metrics));
            others.extend(nobody_could_trade(&format!("in {name}"), &markets));
        }
        rejected.extend(fit.and_then(|fit| fit.failed_check.clone()).into_iter().chain(own));
        others.extend(fit.and_then(|fit| fit.too_weak.clone()));
        let short = Vec::from_iter(runs.iter().filter_map(|run| run.buybacks));
        others.extend(unspent_buybacks(&format!("{} of the runs of {name}", short.len()), short));
    }
    let mut alerts = distinct(rejected.into_iter().chain(others));
    if alerts.len() > MOST_ALERTS {
        let more = alerts.split_off(MOST_ALERTS).len();
        alerts.push(format!("there are {more} more such warnings; results.csv has each run's `rejected_rate` and `unable_share`"));
    }
    alerts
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
