//! The counts and sums of one group of vaults in one period, and the metrics that follow from them.

use std::collections::BTreeMap;

use prelaunch_core::{Action, Decision, Fill, Metric, Order, Outcome, Side, Situation, TokenSet, VaultId};

use super::choices::Choices;
use super::herding::Herding;
use super::rushes::Rushes;

/// Amounts are in wei. A rate is the mean of ones and zeros.
#[derive(Default)]
pub struct Tally {
    pub outcomes: BTreeMap<&'static str, u64>,
    /// By outcome and reason.
    pub reasons: BTreeMap<(&'static str, &'static str), u64>,
    invalid: Mean,
    proposed: Mean,
    paralysed: Mean,
    paralysed_on_moves: Mean,
    rejected: Mean,
    settled: Mean,
    violations: u32,
    pub(super) choices: Choices,

    herding: Herding,
    pub(super) rushes: Rushes,
    deepest_fall: Option<f64>,
    volume: u128,
    fees: u128,
    buys: Mean,
    spend: Mean,

    /// Over the vaults of the sample being taken, and over the samples.
    deployed_now: Mean,
    deployed: Mean,
    tokens_held: Mean,

    deposited: u128,
    returns: Vec<f64>,
    profitable: Mean,
    profit: i128,

    pub(super) gas: u128,
    pub(super) bot_profit: i128,
    pub(super) lost_to_bots: i128,
}

#[derive(Clone, Copy, Default)]
pub struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    pub fn add(&mut self, value: impl Into<f64>) {
        self.sum += value.into();
        self.count += 1;
    }

    pub fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Tally {
    /// These need the decisions to observe, which only a full trace keeps.
    pub const OF_ALL_DECISIONS: [Metric; 4] =
        [Metric::Paralysis, Metric::ParalysisOnMoves, Metric::TradeRate, Metric::InvalidRate];

    /// A release that valued each vault alone stored neither.
    pub const LATER: [Metric; 2] = [Metric::RejectedRate, Metric::OwnerProfitEth];

    /// A summary has all of these, or it is an earlier release's and has none.
    pub const OF_CHOICES: [Metric; 3] =
        [Metric::TopTokenShare, Metric::TopGainerShare, Metric::TopInflowShare];

    /// And likewise these.
    pub const OF_COSTS: [Metric; 3] = [Metric::GasEth, Metric::BotProfitEth, Metric::LostToBotsEth];

    pub fn metrics(&self) -> Vec<(Metric, Option<f64>)> {
        let eth = |wei: u128| Some(wei as f64 / 1e18);
        vec![
            (Metric::Herding, self.herding.value()),
            (Metric::Paralysis, self.paralysed.value()),
            (Metric::CapitalDeployment, self.deployed.value()),
            (Metric::TradeRate, self.proposed.value()),
            (Metric::ParalysisOnMoves, self.paralysed_on_moves.value()),
            (Metric::PeakBuyers, Some(self.rushes.peak_buyers as f64)),
            (Metric::SellCascades, Some(self.rushes.cascades as f64)),
            (Metric::Stampede, self.rushes.stampede),
            (Metric::MaxDrawdown, self.deepest_fall),
            (Metric::ProfitableShare, self.profitable.value()),
            (Metric::MedianReturn, median(self.returns.clone())),
            (Metric::VolumeEth, eth(self.volume)),
            (Metric::FeesEth, eth(self.fees)),
            (Metric::BuyShare, self.buys.value()),
            (Metric::MeanSpend, self.spend.value()),
            (Metric::SettlementRate, self.settled.value()),
            (Metric::InvalidRate, self.invalid.value()),
            (Metric::TokensHeld, self.tokens_held.value()),
            (Metric::DepositedEth, eth(self.deposited)),
            (Metric::Violations, Some(self.violations.into())),
            (Metric::RejectedRate, self.rejected.value()),
            (Metric::OwnerProfitEth, Some(self.profit as f64 / 1e18)),
            (Metric::TopTokenShare, self.choices.top_token_share()),
            (Metric::TopGainerShare, self.choices.gainer.value()),
            (Metric::TopInflowShare, self.choices.inflow.value()),
            (Metric::GasEth, eth(self.gas)),
            (Metric::BotProfitEth, Some(self.bot_profit as f64 / 1e18)),
            (Metric::LostToBotsEth, Some(self.lost_to_bots as f64 / 1e18)),
        ]
    }

    pub(super) fn add_decision(&mut self, decision: &Decision) {
        let outcome = &decision.outcome;
        *self.outcomes.entry(outcome.name()).or_default() += 1;
        if let Some(reason) = decision.reason() {
            *self.reasons.entry((outcome.name(), reason)).or_default() += 1;
        }
        self.invalid.add(*outcome == Outcome::InvalidReply);
        if *outcome == Outcome::InvalidReply {
            return;
        }
        let Situation { funded, moving, .. } = decision.situation;
        let observed = decision.action == Action::Observe;
        self.proposed.add(!observed);
        if !observed {
            self.rejected.add(matches!(outcome, Outcome::Rejected(_)));
        }
        if funded {
            self.paralysed.add(observed);
        }
        if funded && moving {
            self.paralysed_on_moves.add(observed);
        }
        if outcome.order().is_some() {
            self.settled.add(matches!(outcome, Outcome::Settled(..)));
        }
    }

    /// `cash` is the vault's ETH just before.
    pub(super) fn add_trade(
        &mut self,
        interval: u32,
        vault: VaultId,
        order: &Order,
        fill: &Fill,
        cash: u128,
    ) {
        let (buys, tokens) = (order.side == Side::Buy, fill.tokens.0 as i128);
        self.herding.add(interval, order.token, vault, if buys { tokens } else { -tokens });
        self.volume += fill.eth.0;
        self.fees += fill.hook_fee.0 + fill.pool_fee.0;
        self.buys.add(buys);
        if buys {
            self.spend.add(fill.eth.0 as f64 / cash as f64);
        }
    }

    pub(super) fn add_holder(&mut self, cash: u128, token_value: u128, held: TokenSet) {
        if cash + token_value > 0 {
            self.deployed_now.add(token_value as f64 / (cash + token_value) as f64);
        }
        if !held.is_empty() {
            self.tokens_held.add(held.len() as f64);
        }
    }

    pub(super) fn end_sample(&mut self) {
        if let Some(mean) = std::mem::take(&mut self.deployed_now).value() {
            self.deployed.add(mean);
        }
    }

    pub(super) fn add_fall(&mut self, fall: f64) {
        self.deepest_fall = Some(self.deepest_fall.unwrap_or(0.0).max(fall));
    }

    pub(super) fn add_violation(&mut self) {
        self.violations += 1;
    }

    pub(super) fn add_deposit(&mut self, eth: u128) {
        self.deposited += eth;
    }

    pub(super) fn add_return(&mut self, put_in: u128, got_out: u128, profit: i128) {
        self.profit += profit;
        if put_in > 0 {
            self.returns.push(got_out as f64 / put_in as f64);
            self.profitable.add(got_out > put_in);
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some((values[(values.len() - 1) / 2] + upper) / 2.0)
}
