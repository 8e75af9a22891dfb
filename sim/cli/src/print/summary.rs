//! One run, in a few lines.

use std::io::{self, Write};

use prelaunch_core::{Metric, QuoteLabel, Revert, Span};
use prelaunch_runner::Summary;

use super::agents;
use super::alerts::alerts;
use super::text::{count, escape_controls, grouped, number, table};

const ALSO: [Metric; 7] = [
    Metric::TradeRate,
    Metric::VolumeEth,
    Metric::FeesEth,
    Metric::MaxDrawdown,
    Metric::MedianReturn,
    Metric::ProfitableShare,
    Metric::OwnerProfitEth,
];

/// Shown unless they are 0.
const COSTS: [Metric; 2] = [Metric::GasEth, Metric::LostToBotsEth];

/// More would not fit a terminal. `summary.json` has them all.
const MOST_COHORTS: usize = 6;

/// Shown after the headline metrics. Herding reads 0 when everyone buys everything, and these then do not.
pub(super) const CROWDING: [(Metric, Metric); 3] = [
    (Metric::PeakBuyers, Metric::PeakBuyersChance),
    (Metric::Stampede, Metric::StampedeChance),
    (Metric::SellCascades, Metric::SellCascadesChance),
];

pub fn summary(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let (measures, outcomes) = (&summary.measures, summary.measures.outcomes);
    alerts(&summary.alerts(), out)?;
    if let Some(description) = &summary.description {
        writeln!(out, "{}", escape_controls(description))?;
    }
    writeln!(out, "Variant {}, seed {}, {}.", summary.variant, summary.seed, Span(summary.duration))?;
    writeln!(out, "Agents: {}.", agents(&summary.agents))?;
    let [observed, settled, rejected, reverted, invalid] =
        [outcomes.observed, outcomes.settled, outcomes.rejected, outcomes.reverted, outcomes.invalid_reply]
            .map(grouped);
    writeln!(
        out,
        "{}: {observed} observed, {settled} settled, {rejected} rejected, {reverted} reverted, {invalid} invalid.",
        count(measures.decisions, "decision")
    )?;
    hook_reverts(summary, out)?;
    if summary.agents.values().any(|agent| agent.model.is_some()) {
        writeln!(out, "{} sent.", count(summary.model_calls, "model call"))?;
    }
    if !measures.violations.is_empty() {
        let kinds = measures.violations.iter().map(|(kind, &times)| format!("{} {kind}", grouped(times)));
        writeln!(out, "Switched-off guards let through: {}.", kinds.collect::<Vec<_>>().join(", "))?;
    }
    for harvest in &measures.harvests {
        let eth = number(Some(harvest.eth));
        writeln!(
            out,
            "Harvest at {}: {} closed, and its {eth} ETH buys {}.",
            harvest.time, harvest.source, harvest.target
        )?;
    }
    summary.bots_in_words().iter().try_for_each(|bot| writeln!(out, "{}", escape_controls(bot)))?;
    writeln!(out, "\n{}\n", metrics(summary))?;
    if let Some(herding) = measures.metrics.get(Metric::Herding) {
        writeln!(out, "Herding is {}.", prelaunch_words::scales::herding(herding))?;
    }
    writeln!(out, "Digest {}", summary.digest)
}

fn hook_reverts(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    const MOST_NAMED: usize = 3;
    let reverts = summary.measures.reasons.get("reverted").into_iter().flatten();
    let mut errors =
        Vec::from_iter(reverts.filter_map(|(reason, &orders)| Some((orders, Revert::hooks_part(reason)?))));
    if errors.is_empty() {
        return Ok(());
    }
    errors.sort_by_key(|&(orders, _)| std::cmp::Reverse(orders));
    let named =
        errors.iter().take(MOST_NAMED).map(|&(orders, error)| format!("{} with {error}", grouped(orders)));
    let all = count(errors.iter().map(|(orders, _)| orders).sum::<u64>(), "order");
    writeln!(out, "The hook reverted {all}: {}.", escape_controls(&Vec::from_iter(named).join(", ")))
}

fn metrics(summary: &Summary) -> String {
    let cohorts = summary
        .agents
        .keys()
        .map(String::as_str)
        .filter(|_| (2..=MOST_COHORTS).contains(&summary.agents.len()));
    let scopes: Vec<Option<&str>> = std::iter::once(None).chain(cohorts.map(Some)).collect();
    let row = |name: &str, metric| {
        let values = scopes.iter().map(|&cohort| number(summary.measures.get(metric, cohort, None)));
        std::iter::once(name.to_owned()).chain(values).collect()
    };
    let named = |metric: Metric| row(metric.name(), metric);
    let crowding =
        CROWDING.into_iter().flat_map(|(metric, chance)| [named(metric), row("  by chance", chance)]);
    let header: Vec<&str> =
        ["metric"].into_iter().chain(scopes.iter().map(|scope| scope.unwrap_or("market"))).collect();
    let quotes = QuoteLabel::ALL.iter().map(|label| label.metric());
    let quotes = quotes.filter(|&metric| summary.measures.get(metric, None, None).is_some());
    let is_paid = |&metric: &Metric| summary.measures.get(metric, None, None).is_some_and(|eth| eth != 0.0);
    let (costs, own) = (COSTS.into_iter().filter(is_paid), summary.definitions.iter().map(|own| own.metric));
    let also = ALSO.into_iter().chain(costs).chain(own).chain(quotes).map(named);
    table(&header, 1, Metric::HEADLINE.map(named).into_iter().chain(crowding).chain(also))
}
