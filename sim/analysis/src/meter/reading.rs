//! Reads a finished [`Meter`].

use std::collections::BTreeMap;
use std::iter::zip;

use prelaunch_core::{Level, Metric, Purpose, Slider, Stream};
use prelaunch_market::to_eth;

use super::Meter;
use super::groups::{Group, Groups};
use super::period::{Period, Scope};
use super::spans::Spans;
use crate::{
    ByLevel, CohortMeasures, Denominators, LevelMeasures, Measures, Metrics, WindowCohort, WindowMeasures,
};

impl Meter {
    /// Call it after the run's last event: the final sample and the returns are taken there.
    pub fn measures(&self) -> Measures {
        let (run, windows) = self.periods.split_first().expect("the first period is the whole run");
        let whole_run = |(group, scope): (&Group, &Scope)| {
            let tally = self.counts.tally(group, &run.spans);
            CohortMeasures {
                metrics: self.metrics(run, group, scope),
                decisions: tally.decisions(),
                outcomes: tally.outcomes,
                reasons: self.counts.reasons(group),
                out_of: self.denominators(run, group, scope),
                unreadable_notes: self.counts.unreadable_notes(group),
                sliders: Slider::ALL.iter().map(|&s| (s, self.by_level(group, scope, s))).collect(),
            }
        };
        let (market, cohorts) = self.by_group(run, whole_run);
        let names = self.scenario.windows.iter().map(|window| window.name.clone());
        let (strategies, strategy_groups) =
            self.texts.measures(&self.scenario, |cohort| &run.scopes[self.groups.own(cohort)].returns);
        Measures {
            strategies,
            strategy_groups,
            decisions: market.decisions,
            outcomes: market.outcomes,
            reasons: market.reasons,
            violations: self.counts.violations(),
            metrics: market.metrics,
            out_of: market.out_of,
            cohorts,
            windows: zip(names, windows.iter().map(|window| self.window(window))).collect(),
            sliders: market.sliders,
            harvests: self.harvests.clone(),
            bots: self.bots.measures(&self.scenario),
            distributions: self.histograms.distributions(),
        }
    }

    fn window(&self, period: &Period) -> WindowMeasures {
        let read = |(group, scope): (&Group, &Scope)| WindowCohort {
            metrics: self.metrics(period, group, scope),
            out_of: self.denominators(period, group, scope),
        };
        let (market, cohorts) = self.by_group(period, read);
        WindowMeasures { metrics: market.metrics, out_of: market.out_of, cohorts }
    }

    /// The whole market's reading, and each cohort's by name.
    fn by_group<T: Clone>(
        &self,
        period: &Period,
        read: impl Fn((&Group, &Scope)) -> T,
    ) -> (T, BTreeMap<String, T>) {
        let mut readings: Vec<T> = zip(self.groups.iter(), &period.scopes).map(read).collect();
        let cohorts = self.scenario.cohorts.iter().enumerate();
        let named = cohorts.map(|(at, cohort)| (cohort.name.clone(), readings[self.groups.own(at)].clone()));
        let named = named.collect();
        (readings.swap_remove(Groups::MARKET), named)
    }

    fn metrics(&self, period: &Period, group: &Group, scope: &Scope) -> Metrics {
        // Zeros would pass a gate on a part of the run that never happened.
        if period.spans.is_empty() {
            return self.scenario.metrics().map(|metric| (metric, None)).collect();
        }
        let tradable: Vec<Spans> = self.lives.iter().map(|life| period.spans.within(life)).collect();
        let stream = Stream::new(self.scenario.seed, Purpose::Chance, &group.name, 0);
        (self.counts.tally(group, &period.spans).metrics(&self.scenario.custom))
            .chain(scope.herding.metrics())
            .chain(scope.crowding.metrics())
            .chain(period.activity.by_chance(group.vaults.clone(), &tradable, &scope.crowding, stream))
            .chain(scope.choices.metrics())
            .chain(scope.samples.metrics())
            .chain(scope.returns.metrics(group.vaults.clone()))
            .chain([scope.returns.owner_profit()])
            .chain([(Metric::TwoSidedShare, scope.two_sided.share())])
            .chain([(Metric::BotProfitEth, Some(to_eth(period.bot_profit)))])
            .chain([(Metric::MaxDrawdown, period.drawdown.deepest)])
            .collect()
    }

    fn denominators(&self, period: &Period, group: &Group, scope: &Scope) -> Denominators {
        let tally = self.counts.tally(group, &period.spans);
        Denominators::new(
            group.vaults.len() as u64,
            tally.denominators(&self.scenario.custom).chain(scope.choices.denominators()),
        )
    }

    fn by_level(&self, group: &Group, scope: &Scope, slider: Slider) -> ByLevel {
        let read = |level: Level| {
            let tally = self.counts.level(group, slider, level);
            let vaults = group.vaults.clone().filter(|&vault| self.counts.sliders(vault)[slider] == level);
            let metrics = (tally.level_metrics().into_iter())
                .chain(scope.samples.level_metrics(slider, level))
                .chain(scope.returns.metrics(vaults))
                .collect();
            (level.get().to_string(), LevelMeasures { decisions: tally.decisions(), metrics })
        };
        Level::ALL.map(read).into()
    }
}
