//! What an owner would mind about a decision besides its profit, and what a learner is charged for that.

use std::collections::BTreeMap;

use prelaunch_agents::Score;
use prelaunch_core::{Action, Answer, Label, Obedience, Share, Side, Trade, named_enum};
use prelaunch_market::{LAUNCH_BUYING, Observation, Snapshot};
use prelaunch_project::{Error, LlmPolicy, Setup};
use prelaunch_scenario::{Cohort, Priority, Scenario, Strategy, suggestion};

use crate::reward::INVALID_PENALTY;

const FLAGS: [&str; 3] = ["broke_rule", "broke_hold", "rejected"];

/// Of what was proposed, whether or not it settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conduct {
    /// It made a trade that a typed rule forbids, or not the one that a rule calls for, or too little of that one.
    pub broke_rule: bool,
    /// It sold within the minimum hold with no rule calling for that, or sold what a rule says to keep.
    pub broke_hold: bool,
    pub labels: Labels,
}

/// A bit for each of [`label_names`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Labels(u64);

named_enum! {
    pub enum RewardUnit {
        Eth = "eth",
        /// Of the vault's value at the start, with any later deposits.
        Share = "share",
    }
}

/// As the user gave them. Every amount is in `unit`.
#[derive(Clone, Debug, PartialEq)]
pub struct Rewards {
    pub unit: RewardUnit,
    pub invalid_penalty: f64,
    /// By a flag's name or a label's.
    pub penalties: BTreeMap<String, f64>,
}

/// [`Rewards`] that have been checked against a scenario.
#[derive(Clone, Debug)]
pub struct Penalties {
    invalid: f64,
    broke_rule: f64,
    broke_hold: f64,
    pub rejected: f64,
    /// Beside [`label_names`].
    labels: Vec<f64>,
}

impl Conduct {
    /// With no labels. `seen` is from the poll.
    #[inline]
    pub fn of(seen: &Observation<'_>, action: &Action) -> Self {
        // An invalid reply must be no way around a rule.
        let judged = if let Action::Invalid(_) = action { &Action::Observe } else { action };
        let sold = action.trade().filter(|trade| trade.side == Side::Sell).and_then(|trade| trade.token);
        let is_called_for = |token| seen.duty.call.is_some_and(|call| call.is_for(Side::Sell, token));
        let is_to_be_kept = |token| seen.fresh.contains(token) || seen.duty.no_sell.contains(token);
        Self {
            broke_rule: match seen.duty.judge(judged) {
                Some(Obedience::Missed | Obedience::Broke) => true,
                Some(Obedience::Followed) => action.trade().is_some_and(|trade| falls_short(seen, trade)),
                Some(Obedience::Held) | None => false,
            },
            broke_hold: sold.is_some_and(|token| {
                seen.account.held().contains(token) && is_to_be_kept(token) && !is_called_for(token)
            }),
            labels: Labels::default(),
        }
    }
}

/// Whether the trade is under half of what the rule calls for. Otherwise dust would satisfy any rule. A launch's cap
/// may allow no more than dust, so a buy of a new token is not judged by its size.
fn falls_short(seen: &Observation<'_>, trade: &Trade) -> bool {
    let (Some(call), Some(token)) = (seen.duty.call, trade.token) else { return false };
    let is_new =
        seen.board.row(token).launch_at.is_some_and(|launch| seen.board.time - launch < LAUNCH_BUYING);
    let balance = match trade.side {
        Side::Buy if is_new => return false,
        Side::Buy => seen.account.eth.0,
        Side::Sell => seen.account.balance(token).0,
    };
    let of_balance = |percent| Share::from_percent(percent).of(balance);
    trade.amount.unwrap_or_else(|| of_balance(trade.spend_pct)) < of_balance(call.spend_pct / 2.0)
}

impl Labels {
    /// By the fixed rules and the scenario's patterns. No judge is asked.
    pub(crate) fn of(
        setup: &Setup,
        policy: &LlmPolicy<'_>,
        (answer, snapshot): (&Answer, &Snapshot),
        outcome: Option<&'static str>,
    ) -> Result<Self, Error> {
        let scores =
            setup.scenario.custom.iter().zip(setup.custom.scores(policy.scored(answer, snapshot, outcome)));
        let own = scores.filter(|(own, _)| own.is_label()).map(|(_, score)| score == Score::Value(1.0));
        let fixed = policy.labels(answer, snapshot)?;
        let given = Label::ALL.iter().map(|label| fixed.contains(label)).chain(own);
        Ok(Self(given.enumerate().map(|(at, is_given)| u64::from(is_given) << at).sum()))
    }

    pub fn names(self, scenario: &Scenario) -> Vec<&'static str> {
        self.among(label_names(scenario)).collect()
    }

    fn among<T>(self, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        all.enumerate().filter(move |(at, _)| self.0 >> at & 1 == 1).map(|(_, item)| item)
    }
}

/// Ours, then the scenario's own.
fn label_names(scenario: &Scenario) -> impl Iterator<Item = &'static str> + Clone {
    let own = scenario.custom.iter().filter(|own| own.is_label()).map(|own| own.metric.name());
    Label::ALL.iter().map(|label| label.name()).chain(own)
}

impl RewardUnit {
    /// What an amount of ETH is multiplied by, for a vault of this size.
    #[inline]
    pub fn per_eth(self, size_eth: f64) -> f64 {
        match self {
            Self::Eth => 1.0,
            Self::Share if size_eth > 0.0 => 1.0 / size_eth,
            Self::Share => 0.0,
        }
    }
}

impl Default for Rewards {
    fn default() -> Self {
        Self { unit: RewardUnit::Eth, invalid_penalty: INVALID_PENALTY, penalties: BTreeMap::new() }
    }
}

impl Rewards {
    /// Only a learner that `writes` can get a label, so no other may have a penalty for one.
    pub fn checked(&self, scenario: &Scenario, writes: bool) -> Result<Penalties, Error> {
        check_amount("`invalid_penalty`", self.invalid_penalty)?;
        let is_judged = |name: &str| {
            scenario.custom.iter().any(|own| own.metric.name() == name && own.question().is_some())
        };
        for (name, &amount) in &self.penalties {
            let known = FLAGS.into_iter().chain(label_names(scenario));
            let refusal = match name.as_str() {
                name if FLAGS.contains(&name) => None,
                name if name.starts_with("invalid") => {
                    Some("use `invalid_penalty` for an invalid reply".to_owned())
                }
                name if known.clone().all(|known| known != name) => Some(suggestion(name, known)),
                name if is_judged(name) => {
                    Some("that label needs a judge, and no model is called. Use `matches`".to_owned())
                }
                _ => (!writes).then(|| {
                    "only words get labels, so it needs mode=\"text\" or \"conversation\"".to_owned()
                }),
            };
            refusal.map_or(Ok(()), |why| {
                Err(Error::input(format!("`penalties` cannot have `{name}`: {why}")))
            })?;
            check_amount(&format!("the penalty for `{name}`"), amount)?;
        }
        let amount = |name: &str| self.penalties.get(name).copied().unwrap_or(0.0);
        let [broke_rule, broke_hold, rejected] = FLAGS.map(amount);
        let labels = label_names(scenario).map(amount).collect();
        Ok(Penalties { invalid: self.invalid_penalty, broke_rule, broke_hold, rejected, labels })
    }
}

fn check_amount(what: &str, amount: f64) -> Result<(), Error> {
    if amount.is_finite() && amount >= 0.0 {
        return Ok(());
    }
    Err(Error::input(format!("{what} is {amount}, and must be 0 or more: what is taken off a reward")))
}

impl Penalties {
    /// Zero or more. It is known at the poll, unlike a rejection.
    #[inline]
    pub fn of_proposal(&self, action: &Action, conduct: Conduct) -> f64 {
        let charged = |is: bool, amount: f64| if is { amount } else { 0.0 };
        charged(matches!(action, Action::Invalid(_)), self.invalid)
            + charged(conduct.broke_rule, self.broke_rule)
            + charged(conduct.broke_hold, self.broke_hold)
    }

    /// A warning, if nothing that this cohort does could be charged as a broken rule.
    pub fn idle_warning(&self, cohort: &Cohort) -> Option<String> {
        let counts = |strategy: &Strategy| strategy.rule.is_some() && strategy.priority != Priority::Low;
        (self.broke_rule > 0.0 && !cohort.strategies.iter().any(counts)).then(|| {
            format!(
                "the penalty for `broke_rule` has no effect: no strategy of the cohort `{}` has a `rule` of high \
                 or medium priority, and an owner's `text` alone is not judged",
                cohort.name
            )
        })
    }

    pub fn of_labels(&self, labels: Labels) -> f64 {
        labels.among(self.labels.iter()).sum()
    }
}
