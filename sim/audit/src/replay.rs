//! The one pass over a run's events, and the comparisons that follow it.

use std::cell::Cell;

use prelaunch_core::{Digest, Event, EventKind, Metric, Time};
use prelaunch_scenario::{Scenario, Trace};

use crate::disagreement::{Check, Disagreement, require};
use crate::document::Document;
use crate::evm::Evm;
use crate::folder::{EVENTS, SUMMARY, TIMELINE};
use crate::gas::Gas;
use crate::ledger::{Ledger, longest_decision};
use crate::metrics::{Metrics, Tally};
use crate::replies::Replies;
use crate::sample::Sampler;
use crate::schedule::Schedule;
use crate::summary::Contents;
use crate::timeline::Timeline;
use crate::violations::Violations;
use crate::{Counts, Findings, Run, decisions, summary};

const VALUED_ALONE: &str = "An earlier prelaunch valued this run's returns the old way, as if each vault alone sold. \
    Its median_return and profitable_share follow that rule, and can count ETH that does not exist. To correct them, \
    run its scenario.toml again";

/// Hashes come last: any change shows in them, but they cannot say what changed.
pub fn replay(run: &Run, mut reached: impl FnMut(Time)) -> Check<Findings> {
    let (scenario, figures) = (&run.scenario, Cell::new(0));
    let summary = Document::new(SUMMARY, &run.summary, &figures);
    summary::check_identity(&summary, scenario)?;
    let contents = Contents::of(&summary, scenario)?;
    let events = run.events()?;
    let timeline = run.document(TIMELINE)?;
    let timeline = Document::new(TIMELINE, &timeline, &figures);

    let mut replay = Replay::new(run, contents, &timeline)?;
    for (row, event) in (1u64..).zip(events) {
        let (event, before) = (event?, replay.now);
        replay.step(&event).map_err(|disagreement| disagreement.at(place(row, &event, scenario)))?;
        if event.time.0 / 3600 > before.0 / 3600 {
            reached(event.time);
        }
    }
    replay.finish()?;

    summary::check_results(&summary, contents, &replay.metrics, &replay.ledger)?;
    replay.timeline.check(&timeline, &replay.ledger)?;
    if scenario.trace == Trace::Full {
        summary::check_digest(&summary, &replay.digest)?;
    }
    run.check_inputs()?;
    Ok(replay.findings(&summary, contents, figures.get()))
}

struct Replay<'a> {
    now: Time,
    ended: bool,
    decisions: u64,
    ledger: Ledger<'a>,
    evm: Evm,
    schedule: Schedule,
    violations: Violations,
    gas: Gas,
    replies: Replies,
    metrics: Metrics,
    timeline: Timeline,
    digest: Digest,
    sampler: Sampler,
}

impl<'a> Replay<'a> {
    fn new(run: &'a Run, contents: Contents, timeline: &Document) -> Check<Self> {
        let scenario = &run.scenario;
        let evm = Evm::new(scenario)?;
        Ok(Self {
            now: Time::START,
            ended: false,
            decisions: 0,
            ledger: Ledger::new(scenario, evm.hook(scenario)?),
            evm,
            schedule: Schedule::new(scenario),
            violations: Violations::default(),
            gas: Gas::default(),
            replies: Replies::open(run)?,
            metrics: Metrics::new(scenario, contents.each_alone),
            timeline: Timeline::new(timeline, scenario),
            digest: Digest::default(),
            sampler: Sampler::new(scenario.seed),
        })
    }

    /// Nothing is added up before it has been checked, so that no stored amount can overflow a sum.
    fn step(&mut self, event: &Event) -> Check {
        let (ledger, time) = (&self.ledger, event.time);
        let last = ledger.scenario.end() + longest_decision(ledger.scenario);
        require(!self.ended, "the event", "after the run's end", "none")?;
        require((self.now..=last).contains(&time), "the time", time, format_args!("{} to {last}", self.now))?;
        (self.now, self.ended) = (time, matches!(event.kind, EventKind::End));
        self.metrics.reach(time, ledger);
        self.gas.check(&event.kind, ledger)?;

        if let EventKind::Decision(decision) = &event.kind {
            self.replies.check(decision, ledger)?;
            decisions::check(time, decision, ledger)?;
            self.evm.replay(event, ledger)?;
            self.metrics.add_decision(time, decision, ledger);
            self.sampler.offer(decision, ledger);
            self.decisions += 1;
        } else {
            self.schedule.check(event, ledger)?;
            self.evm.replay(event, ledger)?;
            self.metrics.add_other(event, ledger);
        }
        self.metrics.add_costs(event, ledger);
        self.violations.check(&event.kind, ledger)?;
        self.timeline.record(event);
        self.digest.record(event);
        self.ledger.record(event);
        self.metrics.follow(event, &self.ledger);
        Ok(())
    }

    fn finish(&mut self) -> Check {
        let at_the_end = |disagreement: Disagreement| disagreement.at(format_args!("{EVENTS}, at its end"));
        require(self.ended, "the last event", format_args!("one at {}", self.now), "`end`")
            .map_err(at_the_end)?;
        self.evm.check_balances(&self.ledger).map_err(at_the_end)?;
        self.replies.finish(self.ledger.scenario)?;
        self.metrics.finish(&self.ledger);
        Ok(())
    }

    fn findings(self, summary: &Document, contents: Contents, figures: u64) -> Findings {
        let metrics = contents.recomputed(&self.metrics.periods[0].market);
        Findings {
            checked: Counts {
                decisions: self.decisions,
                transactions: self.evm.transactions,
                balances: self.evm.balances,
                replies: self.replies.checked,
                figures,
            },
            warnings: contents.each_alone.then(|| VALUED_ALONE.to_owned()).into_iter().collect(),
            not_checked: self.gaps(summary),
            metrics: metrics.map(|(metric, value)| (metric.name(), value)).collect(),
            sample: self.sampler.sample(),
        }
    }

    fn gaps(&self, summary: &Document) -> Vec<String> {
        let (trace, mut gaps) = (self.ledger.scenario.trace, Vec::new());
        if trace != Trace::Full {
            let metrics = Tally::OF_ALL_DECISIONS.map(Metric::name).join(", ");
            gaps.push(format!(
                "The digest, the number of observations, {metrics}: they need the decisions to observe, which \
                 `trace = \"{trace}\"` does not keep"
            ));
        }
        if let count @ 1.. = self.replies.unreadable {
            gaps.push(format!("{count} of the model's replies, whose calls are in an unusual form"));
        }
        if let count @ 1.. = self.replies.drafts {
            gaps.push(format!(
                "{count} of the model's decisions, which an earlier version took from a draft or from one of several \
                 calls. Run the scenario again to correct them"
            ));
        }
        if !self.ledger.bots.is_empty() {
            gaps.push(
                "Whether each bot chose its best trades, and how the vaults' loss divides among the bots"
                    .into(),
            );
        }
        if self.ledger.hook.is_some() {
            gaps.push(
                "What rests on the measured fees of your hook: cuts to the price impact, `funded`, `moving`, and \
                 capital_deployment"
                    .into(),
            );
        }
        let recomputed = Tally::default().metrics();
        let others =
            self.ledger.scenario.metrics().filter(|metric| recomputed.iter().all(|(it, _)| it != metric));
        let has_value = |name: &&str| !summary.get("metrics").get(name).value().is_null();
        let others: Vec<&str> = others.map(|metric| metric.name()).filter(has_value).collect();
        gaps.push(format!("Slider levels, distributions, and these metrics: {}", others.join(", ")));
        gaps
    }
}

fn place(row: u64, event: &Event, scenario: &Scenario) -> String {
    let name = |vault| scenario.vault_name(vault).unwrap_or_default();
    let whose = match &event.kind {
        EventKind::Decision(decision) => {
            format!(", decision {} of {}", decision.number, name(decision.vault))
        }
        EventKind::Owner { vault, .. }
        | EventKind::Payout { vault, .. }
        | EventKind::Gas { vault, .. }
        | EventKind::Violation { vault, .. } => {
            format!(", {}", name(*vault))
        }
        _ => String::new(),
    };
    format!("{EVENTS}, row {row}, at {}{whose}", event.time)
}
