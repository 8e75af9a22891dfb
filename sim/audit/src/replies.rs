//! A model's stored replies, against the decisions that were read from them.

mod call;
mod message;
mod text;
mod turns;

use std::collections::BTreeMap;

use prelaunch_core::{Action, Decision, Side, TokenId, Tokens, Trade, VaultId, Wei};
use prelaunch_llm::{LlmError, RecordedReply, read_replies};
use prelaunch_scenario::{Agent, AmountUnit, Market, Scenario, Trace};
use serde_json::Value;

use self::call::{Call, calls};
use self::turns::{Scratchpads, check_lookups};
use crate::decisions::symbol;
use crate::disagreement::{Check, Disagreement, require, same};
use crate::folder::{REPLIES, Run};
use crate::ledger::{Ledger, longest_decision};

pub struct Replies {
    unread: Box<dyn Iterator<Item = Result<RecordedReply, LlmError>>>,
    /// Replies are stored when they fall due and decisions when they end, so a few are read early.
    waiting: BTreeMap<VaultId, BTreeMap<u32, Value>>,
    /// Those of the decision that is being read.
    turns: Vec<RecordedReply>,
    scratchpads: Scratchpads,
    pub checked: u64,
    /// Those in a form that the run could read and we cannot.
    pub unreadable: u64,
    /// The run was stored under the first rules for reading replies, which could take a draft for the call.
    first_rules: bool,
    /// Decisions of such a run that follow a draft, or one of several calls.
    pub drafts: u64,
}

impl Replies {
    pub fn open(Run { folder, scenario, summary }: &Run) -> Check<Self> {
        let unread: Box<dyn Iterator<Item = _>> =
            if scenario.cohorts.iter().any(|cohort| matches!(cohort.agent, Agent::Llm(_))) {
                Box::new(read_replies(&folder.join(REPLIES)).map_err(unreadable)?)
            } else {
                Box::new(std::iter::empty())
            };
        let first_rules = summary["reply_rules"].is_null();
        Ok(Self {
            unread,
            waiting: BTreeMap::new(),
            turns: Vec::new(),
            scratchpads: Scratchpads::default(),
            checked: 0,
            unreadable: 0,
            first_rules,
            drafts: 0,
        })
    }

    pub fn check(&mut self, decision: &Decision, ledger: &Ledger) -> Check {
        let Agent::Llm(agent) = &ledger.cohort(decision.vault).agent else { return Ok(()) };
        let response = self.take(decision, ledger.scenario)?;
        if let Action::Invalid(_) = decision.action {
            return Ok(());
        }
        let own = ledger.scenario.models[&agent.model].tools.as_ref();
        let check = |call: &Call| check_call(call, decision, ledger, self.first_rules);
        let made = calls(&response, own, false);
        let verdict = made.iter().try_for_each(check);
        let is_borne_out = verdict.is_ok() && !made.is_empty();
        if self.first_rules
            && !is_borne_out
            && calls(&response, own, true).iter().any(|call| check(call).is_ok())
        {
            self.drafts += 1;
            return Ok(());
        }
        *if made.is_empty() { &mut self.unreadable } else { &mut self.checked } += 1;
        verdict
    }

    /// With a full trace, every reply has become a decision.
    pub fn finish(&mut self, scenario: &Scenario) -> Check {
        while self.read(scenario)? {}
        let mut left =
            self.waiting.iter().filter_map(|(vault, replies)| Some((*vault, *replies.keys().next()?)));
        left.next().map_or(Ok(()), |(vault, number)| let_go(vault, number, scenario))
    }

    fn take(&mut self, decision: &Decision, scenario: &Scenario) -> Check<Value> {
        loop {
            let replies = self.waiting.entry(decision.vault).or_default();
            if let Some(response) = replies.remove(&decision.number) {
                return Ok(response);
            }
            let passed =
                replies.keys().any(|later| later.saturating_sub(decision.number) > overlap(scenario));
            if passed || !self.read(scenario)? {
                return Err(Disagreement::new("the model's reply", "none", format!("one in {REPLIES}")));
            }
        }
    }

    /// Whether there was another.
    fn read(&mut self, scenario: &Scenario) -> Check<bool> {
        let Some(reply) = self.unread.next().transpose().map_err(unreadable)? else { return Ok(false) };
        if reply.judged_vault().is_some() {
            return Ok(true);
        }
        let stranger =
            || Disagreement::new("a reply's vault", &reply.vault, "one of the scenario's").at(REPLIES);
        let vault = scenario.vault_named(&reply.vault).ok_or_else(stranger)?;
        let is_lookup = reply.lookup;
        self.turns.push(reply);
        let Some(agent) =
            scenario.locate(vault).and_then(|(cohort, _)| cohort.agent.model_agent()).filter(|_| !is_lookup)
        else {
            return require(is_lookup, "a reply's vault", "one with no model", "one that a model drives")
                .map(|()| true);
        };
        let model = &scenario.models[&agent.model];
        check_lookups(&self.turns, model).map_err(|it| it.at(REPLIES))?;
        let reply = std::mem::take(&mut self.turns).pop().expect("it was just added");
        // Where one answer can overtake another, the file does not have them in order.
        if model.program.is_some()
            && scenario.timing.delay_max.0 - scenario.timing.delay_min.0 < scenario.poll_every.0
        {
            self.scratchpads.check(vault, &reply).map_err(|it| it.at(REPLIES))?;
        }
        let replies = self.waiting.entry(vault).or_default();
        replies.insert(reply.number, reply.response);
        // Twice the overlap, so that a missing reply is reported before those that were read in search of it.
        let oldest = reply.number.saturating_sub(2 * overlap(scenario) + 1);
        while let Some(stale) = replies.first_entry().filter(|entry| *entry.key() < oldest) {
            let_go(vault, stale.remove_entry().0, scenario)?;
        }
        Ok(true)
    }
}

/// The most later polls of a vault whose replies can fall due before one of its decisions ends.
fn overlap(scenario: &Scenario) -> u32 {
    longest_decision(scenario).0 / scenario.poll_every.0 + 1
}

/// A reply that no decision took, which is in order only where decisions to observe are not kept.
fn let_go(vault: VaultId, number: u32, scenario: &Scenario) -> Check {
    let what =
        format!("the decision for reply {number} of {}", scenario.vault_name(vault).unwrap_or_default());
    require(scenario.trace != Trace::Full, what, "none", "one for each reply").map_err(|it| it.at(REPLIES))
}

fn unreadable(error: LlmError) -> Disagreement {
    Disagreement::unreadable(REPLIES, error)
}

fn check_call(call: &Call, decision: &Decision, ledger: &Ledger, first_rules: bool) -> Check {
    let tool = call.trade.as_ref().map_or(Action::OBSERVE_TOOL, |asked| asked.side.tool());
    same("the tool, against the model's reply", decision.action.tool().unwrap_or_default(), tool)?;
    let (Some(asked), Action::Trade(trade)) = (&call.trade, &decision.action) else { return Ok(()) };

    require(
        trade.token == named(&asked.symbol, &ledger.scenario.market, first_rules),
        "the token, against the model's reply",
        symbol(trade.token, ledger),
        &asked.symbol,
    )?;
    asked.size.map_or(Ok(()), |size| check_size(size, asked.unit, trade, decision, ledger))
}

fn named(symbol: &str, market: &Market, first_rules: bool) -> Option<TokenId> {
    if first_rules {
        return market.find(symbol).or_else(|| market.find(symbol.trim().trim_start_matches('$')));
    }
    const SIGNS: [char; 3] = ['$', '＄', '#'];
    let wanted = symbol.trim().trim_start_matches(SIGNS).to_lowercase();
    let fits = |id: &TokenId| {
        let listed = &market.token(*id).symbol;
        listed.strip_prefix(SIGNS).unwrap_or(listed).to_lowercase() == wanted
    };
    let alike: Vec<TokenId> = market.ids().filter(fits).collect();
    market.find(symbol.trim()).or(alike.first().copied().filter(|_| alike.len() == 1))
}

fn check_size(size: f64, unit: AmountUnit, trade: &Trade, decision: &Decision, ledger: &Ledger) -> Check {
    // An unlisted token has no price to convert an amount by.
    let Some(token) = trade.token else { return Ok(()) };
    let price = *ledger.coin(token).price.at(decision.polled_at);
    let (per_eth, per_token) = if trade.side == Side::Buy { (1.0, price) } else { (1.0 / price, 1.0) };
    let amount = trade.amount.unwrap_or(0);
    let (stored, asked) = match unit {
        AmountUnit::Percent => (trade.spend_pct, size),
        AmountUnit::Fraction => (trade.spend_pct, size * 100.0),
        AmountUnit::Eth => (Wei(amount).to_f64(), size * per_eth),
        AmountUnit::Wei => (Wei(amount).to_f64(), size * per_eth / 1e18),
        AmountUnit::Tokens => (Tokens(amount).to_f64(), size * per_token),
        AmountUnit::TokenWei => (Tokens(amount).to_f64(), size * per_token / 1e18),
    };
    // An amount is rounded to the smallest unit, and cannot be more than 128 bits hold.
    let fits = (stored - asked).abs() <= 1e-9 * stored + 2e-18 || amount == u128::MAX;
    require(fits, "the size, against the model's reply", stored, asked)
}
