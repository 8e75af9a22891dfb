//! A strategy's `rule`, and the keys that go with it.

use prelaunch_core::{Share, TokenId, Wei, named_enum};
use serde::{Deserialize, Serialize};

use crate::Strategy;
use crate::error::Result;
use crate::keys::{Kind, Shape, Table, any_percentage, eth, keys, token};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Sell every position, and buy nothing.
    SellAll,
    /// Buy one token once, then make no other trade. Without `token`, each owner picks a tradable one.
    /// It spends `eth` where that is given, and otherwise `spend` of the vault's ETH.
    AllocateAndHold { token: Option<TokenId>, spend: Share, eth: Option<Wei> },
    /// Buy `token`, or every new token, once within an hour of its launch.
    BuyLaunch { token: Option<TokenId>, spend: Share },
    /// Sell `sell` of a position once it has gained `take_profit`, and all of it once it has lost `stop_loss`.
    /// The thresholds are fractions: 0.25 is 25%.
    TakeProfitStopLoss { take_profit: Option<f64>, sell: Share, stop_loss: Option<f64> },
    /// Hold the token with the highest market cap and nothing else, buying it with `spend` of the vault's ETH.
    HoldLeader { spend: Share },
}

keys! {
    static RULE: RuleKeys for Strategy = {
        /// The token that the rule buys.
        token: Option<TokenId> = token().optional() => |strategy| match strategy.rule? {
            Rule::AllocateAndHold { token, .. } | Rule::BuyLaunch { token, .. } => token,
            _ => None,
        };
        /// The share of the vault's ETH that the rule spends.
        spend: Share = any_percentage().above_zero().or(Share::ALL) => |strategy| match strategy.rule? {
            Rule::AllocateAndHold { spend, eth: None, .. }
            | Rule::BuyLaunch { spend, .. }
            | Rule::HoldLeader { spend } => Some(spend),
            _ => None,
        };
        /// A fixed amount to spend, in place of `spend`.
        eth: Option<Wei> = eth(Wei::ZERO).above_zero().optional() => |strategy| match strategy.rule? {
            Rule::AllocateAndHold { eth, .. } => eth,
            _ => None,
        };
        /// The gain at which a position is sold. If you give only `stop_loss`, no profit is taken.
        take_profit: f64 = gain().or(0.25) => |strategy| match strategy.rule? {
            Rule::TakeProfitStopLoss { take_profit, .. } => take_profit,
            _ => None,
        };
        /// The share of the position that is sold at that gain.
        sell: Share = any_percentage().above_zero().or(Share::percent(50)) => |strategy| match strategy.rule? {
            Rule::TakeProfitStopLoss { take_profit: Some(_), sell, .. } => Some(sell),
            _ => None,
        };
        /// The loss at which the whole position is sold. If you give only `take_profit`, no loss is stopped.
        stop_loss: f64 = loss().or(0.2) => |strategy| match strategy.rule? {
            Rule::TakeProfitStopLoss { stop_loss, .. } => stop_loss,
            _ => None,
        };
    };
}

named_enum! {
    pub(crate) enum RuleKind {
        SellAll = "sell_all",
        AllocateAndHold = "allocate_and_hold",
        BuyLaunch = "buy_launch",
        TakeProfitStopLoss = "take_profit_stop_loss",
        HoldLeader = "hold_leader",
    }
}

impl Rule {
    /// As a scenario's `rule` key gives it.
    pub fn name(self) -> &'static str {
        self.kind().name()
    }

    pub(super) fn kind(self) -> RuleKind {
        match self {
            Self::SellAll => RuleKind::SellAll,
            Self::AllocateAndHold { .. } => RuleKind::AllocateAndHold,
            Self::BuyLaunch { .. } => RuleKind::BuyLaunch,
            Self::TakeProfitStopLoss { .. } => RuleKind::TakeProfitStopLoss,
            Self::HoldLeader { .. } => RuleKind::HoldLeader,
        }
    }
}

pub(super) fn read(kind: RuleKind, table: &Table) -> Result<Rule> {
    let (token, spend, eth) = (table.read(&RULE.token)?, table.read(&RULE.spend)?, table.read(&RULE.eth)?);
    let (rule, used): (Rule, &[&str]) = match kind {
        RuleKind::SellAll => (Rule::SellAll, &[]),
        RuleKind::AllocateAndHold => {
            (Rule::AllocateAndHold { token, spend, eth }, &["token", "spend", "eth"])
        }
        RuleKind::BuyLaunch => (Rule::BuyLaunch { token, spend }, &["token", "spend"]),
        RuleKind::TakeProfitStopLoss => (thresholds(table)?, &["take_profit", "sell", "stop_loss"]),
        RuleKind::HoldLeader => (Rule::HoldLeader { spend }, &["spend"]),
    };
    let unused: Vec<&str> = RULE.names().iter().copied().filter(|key| !used.contains(key)).collect();
    table.refuse(&unused, &format!("by the rule `{kind}`"))?;
    if eth.is_some() {
        table.refuse(&["spend"], "when `eth` is given")?;
    }
    Ok(rule)
}

fn thresholds(table: &Table) -> Result<Rule> {
    let (take_profit, stop_loss) = match (table.given(&RULE.take_profit)?, table.given(&RULE.stop_loss)?) {
        (None, None) => (Some(table.read(&RULE.take_profit)?), Some(table.read(&RULE.stop_loss)?)),
        given => given,
    };
    if take_profit.is_none() {
        table.refuse(&["sell"], "with `stop_loss` alone, which sells everything")?;
    }
    Ok(Rule::TakeProfitStopLoss { take_profit, sell: table.read(&RULE.sell)?, stop_loss })
}

/// A percentage that may pass 100, as a fraction.
fn gain() -> Kind<f64> {
    Kind::new(
        || Shape::Percentage("a percentage above zero, which may pass 100%".to_owned()),
        |item| item.gain(),
        |&gain, _| as_percentage(gain).into(),
    )
}

/// As a fraction.
fn loss() -> Kind<f64> {
    any_percentage().above_zero().map(|_, loss| Ok(loss.to_f64()), |loss| Share::from_percent(loss * 100.0))
}

/// As a [`Share`] prints, for a fraction that may be above one.
fn as_percentage(fraction: f64) -> String {
    let billionths = (fraction * f64::from(Share::ALL.0)).round() as u128;
    format!("{}%", Wei::whole(100).mul_div_down(billionths, Share::ALL.0.into()))
}
