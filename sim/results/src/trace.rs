//! A stored run's decisions, from mandate to settlement.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use prelaunch_agents::{Scored, Seen, worded_strategies};
use prelaunch_core::{Answer, Decision, Fill, Order, Outcome, Slider, Time, Tokens, VaultId, Wei};
use prelaunch_llm::RecordedReply;
use prelaunch_market::{Decider, World};
use prelaunch_project::{Error, LlmPolicy, Setup, raw_text, wording_at};
use prelaunch_scenario::Scenario;
use prelaunch_wire::program::request_object;
use serde::Serialize;
use serde_json::Value;

use crate::{OwnLabels, Replay, Replies, StoredRun, StoredTurns};

/// One decision. Its texts come from models and users: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceRow {
    /// Of the poll, in seconds.
    pub time: u32,
    pub vault: String,
    pub number: u32,
    pub agent: &'static str,
    pub tool: Option<&'static str>,
    pub token: Option<String>,
    /// As proposed.
    pub spend_pct: Option<f64>,
    pub content: Option<String>,
    pub reasoning: Option<String>,
    pub strategy: Option<String>,
    /// What came back as the quote, in a scenario that asks for one.
    pub quote: Option<String>,
    /// The model's call was not in the form asked for, but had only one reading.
    pub recovered: bool,
    /// What the model wrote, if its call was recovered. For a reply that came as an error, it ends in that error.
    pub raw_text: Option<String>,
    pub outcome: &'static str,
    pub reason: Option<&'static str>,
    /// Where a user's hook reverted the order: its error, with the arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook_error: Option<String>,
    /// When the outcome was known, in seconds.
    pub ended: u32,
    /// By how much the vault's balances changed, in the smallest unit.
    pub eth_wei: String,
    pub token_wei: String,
    pub eth: f64,
    pub tokens: f64,
    pub fees_eth: f64,
    /// What the guards let through, and what that would have fetched at the poll, in the smallest unit.
    pub order_in_wei: Option<String>,
    pub quoted_out_wei: Option<String>,
    /// The limit that made the order smaller than proposed.
    pub cut: Option<&'static str>,
    pub labels: Vec<&'static str>,
    /// The mandate at the poll.
    pub sliders: BTreeMap<&'static str, u8>,
    pub strategies: Vec<String>,
    /// For a model's decision: exactly what was sent in its last turn, and what came back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<Value>,
    /// The turns before that one, in which it made lookups. Their results are in the next turn's request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_turns: Vec<TraceTurn>,
    /// If it was asked for: the prompt's variables at the poll, and all else that a custom metric sees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
}

/// One call to a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceTurn {
    pub request: Option<Value>,
    pub response: Value,
}

/// The decisions of a run folder, in the order of their polls. `vault` is one such as `pilot/3`, or a cohort's name.
pub fn trace(
    run: &Path,
    vault: Option<&str>,
    with_state: bool,
) -> Result<impl Iterator<Item = Result<TraceRow, Error>> + use<>, Error> {
    let run = StoredRun::open(run)?;
    let vaults = vault.map_or(Ok(0..u32::MAX), |name| vaults_named(&run.scenario, name))?;
    if with_state && run.scenario.cohorts.iter().any(|cohort| cohort.agent.model_agent().is_some()) {
        // A model's memory holds its observations.
        run.require_every_decision()?;
    }
    let labeller = has_model_decisions(&run.scenario).then(|| OwnLabels::open(&run)).transpose()?;
    let mut tracer =
        Some(Tracer { replay: run.replay()?, replies: Replies::open(&run)?, labeller, vaults, with_state });
    Ok(std::iter::from_fn(move || {
        let row = tracer.as_mut()?.next_row().transpose();
        if !matches!(row, Some(Ok(_))) {
            tracer = None;
        }
        row
    }))
}

fn vaults_named(scenario: &Scenario, name: &str) -> Result<Range<u32>, Error> {
    let cohort = scenario.cohorts.iter().find(|cohort| cohort.name == name);
    let (first, count) = cohort.map_or((name.to_owned(), 1), |cohort| (format!("{name}/0"), cohort.vaults));
    let VaultId(first) = scenario.vault_named(&first).ok_or_else(|| {
        let known =
            scenario.cohorts.iter().map(|cohort| format!("{0}/0 to {0}/{1}", cohort.name, cohort.vaults - 1));
        Error::input(format!(
            "this run has no vault {name:?}; it has {}",
            known.collect::<Vec<_>>().join(", ")
        ))
    })?;
    Ok(first..first + count)
}

struct Tracer {
    replay: Replay,
    replies: Replies,
    /// If a model wrote anything.
    labeller: Option<OwnLabels>,
    with_state: bool,
    vaults: Range<u32>,
}

impl Tracer {
    fn next_row(&mut self) -> Result<Option<TraceRow>, Error> {
        while let Some((decision, ended)) = self.replay.next_decision()? {
            let world = self.replay.world();
            let asked = Decider::of(&decision, world.scenario()).is_model();
            let reply = asked
                .then(|| self.replies.take(world.scenario(), decision.vault, decision.number))
                .transpose()?;
            if self.vaults.contains(&decision.vault.0) {
                let policy =
                    self.labeller.as_ref().and_then(|labeller| policy_of(&labeller.setup, &decision));
                let labelled = self.labeller.as_ref().zip(policy.as_ref());
                let labels =
                    labelled.map_or(Ok(Vec::new()), |(it, policy)| labels(it, policy, &decision, world))?;
                let state = self.with_state.then(|| state(&decision, world, policy.as_ref()));
                let row = TraceRow::new(decision, ended, world, reply);
                let asked = policy.zip(row.response.as_ref());
                let raw_text = asked.and_then(|(policy, body)| raw_text(&policy, body, row.recovered));
                return Ok(Some(TraceRow { labels, raw_text, state, ..row }));
            }
        }
        Ok(None)
    }
}

fn labels(
    own: &OwnLabels,
    policy: &LlmPolicy<'_>,
    decision: &Decision,
    world: &World,
) -> Result<Vec<&'static str>, Error> {
    let answer = Answer { action: decision.action, words: decision.words.clone() };
    let snapshot = world.snapshot(decision.vault, decision.number);
    let own = own.of(policy, &answer, &snapshot, decision.outcome.name())?;
    let own =
        own.into_iter().filter(|(_, is_given)| *is_given == Some(true)).map(|(label, _)| label.metric.name());
    Ok(policy.labels(&answer, &snapshot)?.into_iter().map(|label| label.name()).chain(own).collect())
}

/// The candles are more than all the rest, so they are given only where the model was shown them.
fn state(decision: &Decision, world: &World, policy: Option<&LlmPolicy<'_>>) -> Value {
    let (vault, snapshot) = (decision.vault, world.snapshot(decision.vault, decision.number));
    let wording = wording_at(world.scenario(), vault, decision.polled_at);
    let scored = Scored {
        action: &decision.action,
        words: decision.words.as_deref(),
        outcome: Some(decision.outcome.name()),
        by_model: policy.is_some(),
        seen: Some(Seen { snapshot: &snapshot, cohort: world.cohort(vault), wording }),
    };
    scored.variables(|name| match name {
        "candles" => policy.is_some_and(LlmPolicy::shows_candles),
        "pools" => !snapshot.pools.is_empty(),
        _ => true,
    })
}

pub fn has_model_decisions(scenario: &Scenario) -> bool {
    scenario.cohorts.iter().any(|cohort| Decider::of_agent(cohort.agent.kind()).is_model())
}

/// `None` for a decision that no model made.
pub fn policy_of<'a>(setup: &'a Setup, decision: &Decision) -> Option<LlmPolicy<'a>> {
    let scenario = &setup.scenario;
    let (cohort, _) = scenario.locate(decision.vault)?;
    if !Decider::of(decision, scenario).is_model() {
        return None;
    }
    let position = scenario.cohorts.iter().position(|other| other.name == cohort.name)?;
    LlmPolicy::all(setup, position).into_iter().nth(wording_at(scenario, decision.vault, decision.polled_at))
}

impl TraceRow {
    /// A program's request is stored as the text of its line. Parsing it is slow, so this is for rows that are shown.
    #[doc(hidden)]
    pub fn with_request_parsed(self) -> Self {
        Self { request: self.request.map(request_object), ..self }
    }

    /// `world` is as it was at the poll.
    fn new(decision: Decision, ended: Time, world: &World, turns: Option<StoredTurns>) -> Self {
        let (scenario, account, reason) =
            (world.scenario(), world.account(decision.vault), decision.reason());
        let (trade, order) = (decision.action.trade(), decision.outcome.order());
        let words = decision.words.map(|words| *words).unwrap_or_default();
        let fill = if let Outcome::Settled(_, fill) = &decision.outcome { Some(fill) } else { None };
        let (eth, tokens) = fill.map_or((Wei::ZERO, Tokens::ZERO), |fill| (fill.eth, fill.tokens));
        let listed =
            trade.and_then(|trade| trade.token).map(|token| scenario.market.token(token).symbol.clone());
        let turn = |RecordedReply { request, response, .. }| TraceTurn { request, response };
        let (lookups, last) = turns.map(|turns| (turns.lookups, turn(turns.last))).unzip();
        let (request, response) = last.map_or((None, None), |last| (last.request, Some(last.response)));
        Self {
            time: decision.polled_at.0,
            vault: scenario.vault_name(decision.vault).unwrap_or_default(),
            number: decision.number,
            agent: world.cohort(decision.vault).agent.kind().name(),
            tool: decision.action.tool(),
            token: listed.or(words.symbol),
            spend_pct: trade.map(|trade| trade.spend_pct),
            content: words.content,
            reasoning: words.reasoning,
            strategy: words.strategy,
            quote: words.quote,
            recovered: words.recovered,
            raw_text: None,
            outcome: decision.outcome.name(),
            reason,
            hook_error: decision.hook_error.map(Into::into),
            ended: ended.0,
            eth_wei: eth.0.to_string(),
            token_wei: tokens.0.to_string(),
            eth: eth.to_f64(),
            tokens: tokens.to_f64(),
            fees_eth: fill.map_or(Wei::ZERO, Fill::fees).to_f64(),
            order_in_wei: order.map(|order| order.amount_in.to_string()),
            quoted_out_wei: order.map(|order| order.quoted_out.to_string()),
            cut: order.and_then(|order: &Order| order.cut).map(|cut| cut.name()),
            labels: Vec::new(),
            sliders: Slider::ALL
                .iter()
                .map(|&slider| (slider.name(), account.sliders[slider].get()))
                .collect(),
            strategies: strategies(world, decision.vault, decision.number),
            request,
            response,
            state: None,
            earlier_turns: lookups.into_iter().flatten().map(turn).collect(),
        }
    }
}

fn strategies(world: &World, vault: VaultId, number: u32) -> Vec<String> {
    if world.account(vault).strategies.is_empty() {
        return Vec::new();
    }
    let snapshot = world.snapshot(vault, number);
    worded_strategies(&snapshot).map(|(standing, text)| format!("{}: {text}", standing.priority)).collect()
}
