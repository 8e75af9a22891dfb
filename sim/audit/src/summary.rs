//! `summary.json`, against what was recomputed.

use std::collections::BTreeSet;
use std::iter::zip;

use prelaunch_core::{Digest, Metric, Wei};
use prelaunch_scenario::{Scenario, Trace};

use crate::bots;
use crate::disagreement::Check;
use crate::document::Document;
use crate::ledger::Ledger;
use crate::metrics::{Metrics, Period, Tally};

/// What a run's summary holds that can be derived again.
#[derive(Clone, Copy)]
pub struct Contents {
    trace: Trace,
    has_users_hook: bool,
    /// An earlier release made it, which valued each vault as if it alone sold.
    pub each_alone: bool,
    /// It says which tokens were bought.
    has_choices: bool,
    /// It says what gas and bots cost.
    has_costs: bool,
}

impl Contents {
    /// A summary that has lost its `valuation` and kept its `owner_profit_eth` is not an earlier release's.
    pub fn of(summary: &Document, scenario: &Scenario) -> Check<Self> {
        let each_alone = summary.get("metrics").get(Metric::OwnerProfitEth.name()).value().is_null();
        let valuation = summary.get("valuation");
        if !(each_alone && valuation.value().is_null()) {
            valuation.is(if each_alone { "alone" } else { "together" })?;
        }
        let metrics = summary.get("metrics").value();
        let has_choices = Tally::OF_CHOICES.iter().any(|metric| metrics.get(metric.name()).is_some());
        let has_costs = Tally::OF_COSTS.iter().any(|metric| metrics.get(metric.name()).is_some())
            || !scenario.market.gas_eth.is_zero()
            || !scenario.bots.is_empty();
        Ok(Self {
            trace: scenario.trace,
            has_users_hook: scenario.market.hook.is_some(),
            each_alone,
            has_choices,
            has_costs,
        })
    }

    pub fn recomputed(self, tally: &Tally) -> impl Iterator<Item = (Metric, Option<f64>)> {
        let traced = move |metric| self.trace == Trace::Full || !Tally::OF_ALL_DECISIONS.contains(&metric);
        let estimated = move |metric| self.has_users_hook && metric == Metric::CapitalDeployment;
        let stored = move |metric| {
            !(self.each_alone && Tally::LATER.contains(&metric))
                && (self.has_choices || !Tally::OF_CHOICES.contains(&metric))
                && (self.has_costs || !Tally::OF_COSTS.contains(&metric))
        };
        tally
            .metrics()
            .into_iter()
            .filter(move |&(metric, _)| traced(metric) && stored(metric) && !estimated(metric))
    }
}

/// That it is the summary of this scenario.
pub fn check_identity(summary: &Document, scenario: &Scenario) -> Check {
    summary.get("seed").is(scenario.seed)?;
    summary.get("duration").is(scenario.duration.0)?;
    summary.get("description").is(&scenario.description)?;
    summary.get("windows").has_keys(scenario.windows.iter().map(|window| window.name.as_str()))?;
    summary.get("agents").has_keys(cohort_names(scenario))?;
    scenario.cohorts.iter().try_for_each(|cohort| {
        let agent = summary.get("agents").get(&cohort.name);
        agent.get("kind").is(cohort.agent.kind())?;
        agent.get("vaults").is(cohort.vaults)?;
        let model = cohort.agent.model_agent().map(|agent| &scenario.models[&agent.model].name);
        model.map_or(Ok(()), |model| agent.get("model").is(model))
    })
}

pub fn check_results(summary: &Document, contents: Contents, metrics: &Metrics, ledger: &Ledger) -> Check {
    let (scenario, run) = (ledger.scenario, &metrics.periods[0]);
    summary.get("harvests").has_length(ledger.harvests.len())?;
    for (at, harvest) in ledger.harvests.iter().enumerate() {
        let stored = summary.get("harvests").item(at);
        stored.get("time").is(harvest.time)?;
        stored.get("source").is(ledger.symbol(harvest.source))?;
        stored.get("target").is(ledger.symbol(harvest.target))?;
        stored.get("eth_wei").is(Wei(harvest.eth))?;
        stored.get("eth").is_near(Some(harvest.eth as f64 / 1e18))?;
    }

    bots::check_results(&summary.get("bots"), ledger)?;

    check_outcomes(summary, &run.market, scenario.trace)?;
    for (cohort, tally) in zip(cohort_names(scenario), &run.cohorts) {
        let stored = summary.get("cohorts").get(cohort);
        check_outcomes(&stored, tally, scenario.trace)?;
        if !contents.each_alone {
            check_reasons(&stored.get("reasons"), tally)?;
        }
    }
    check_reasons(&summary.get("reasons"), &run.market)?;

    check_period(summary, contents, run, scenario)?;
    zip(&scenario.windows, &metrics.periods[1..]).try_for_each(|(window, period)| {
        check_period(&summary.get("windows").get(&window.name), contents, period, scenario)
    })
}

pub fn check_digest(summary: &Document, digest: &Digest) -> Check {
    let (stored, hourly) = (summary.get("hourly_digests"), digest.hourly());
    hourly.iter().enumerate().try_for_each(|(hour, digest)| stored.item(hour).is(digest))?;
    stored.has_length(hourly.len())?;
    summary.get("digest").is(digest.value())
}

fn cohort_names(scenario: &Scenario) -> impl Iterator<Item = &str> {
    scenario.cohorts.iter().map(|cohort| cohort.name.as_str())
}

fn check_outcomes(scope: &Document, tally: &Tally, trace: Trace) -> Check {
    let count = |outcome| tally.outcomes.get(outcome).copied().unwrap_or(0);
    let mut decisions = 0u64;
    for outcome in ["observed", "settled", "rejected", "reverted", "invalid_reply"] {
        let stored = scope.get("outcomes").get(outcome);
        if outcome != "observed" || trace == Trace::Full {
            stored.is(count(outcome))?;
        }
        decisions = decisions.saturating_add(stored.value().as_u64().unwrap_or(0));
    }
    scope.get("decisions").is(decisions)
}

fn check_reasons(reasons: &Document, tally: &Tally) -> Check {
    let outcomes: BTreeSet<&str> = tally.reasons.keys().map(|(outcome, _)| *outcome).collect();
    for (&(outcome, reason), count) in &tally.reasons {
        reasons.get(outcome).get(reason).is(count)?;
    }
    reasons.has_keys(outcomes.iter().copied())?;
    outcomes.iter().try_for_each(|outcome| {
        let given = tally.reasons.keys().filter(|(of, _)| of == outcome);
        reasons.get(outcome).has_keys(given.map(|(_, reason)| *reason))
    })
}

fn check_period(scope: &Document, contents: Contents, period: &Period, scenario: &Scenario) -> Check {
    let check = |scope: &Document, tally| {
        contents.recomputed(tally).try_for_each(|(metric, value)| {
            let (stored, value) =
                (scope.get("metrics").get(metric.name()), value.filter(|_| !period.is_empty()));
            match metric {
                // Its root magnifies rounding near zero.
                Metric::Herding => stored.fits(value, |a, b| (a * a.abs() - b * b.abs()).abs() <= 1e-12),
                Metric::MaxDrawdown => stored.fits(value, |a, b| (a - b).abs() <= 1e-12),
                _ => stored.is_near(value),
            }
        })
    };
    check(scope, &period.market)?;
    scope.get("cohorts").has_keys(cohort_names(scenario))?;
    zip(cohort_names(scenario), &period.cohorts)
        .try_for_each(|(name, tally)| check(&scope.get("cohorts").get(name), tally))
}
