//! One reply, as the choice model sees it.

use prelaunch_agents::surrogate::features::{self, ACT_FEATURES, Candidate, SIZE_FEATURES};
use prelaunch_core::{Action, Rejection, Side, Trade};
use prelaunch_market::Observation;

/// A trade of at least this percentage is the whole balance.
const ALL_IN_PCT: f64 = 99.5;
/// A trade within this many points of a rule's size has that size.
const RULE_TOLERANCE_PCT: f64 = 1.0;

#[derive(Clone, Debug)]
pub struct Example {
    /// Which vault it came from, counted from 0.
    pub cluster: usize,
    pub(crate) act: [f64; ACT_FEATURES],
    pub(crate) response: Response,
    /// The model's own probability of trading, where the server gave it.
    pub(crate) soft_label: Option<f64>,
}

#[derive(Clone, Debug)]
pub(crate) enum Response {
    Observe,
    /// A trade in a token that is not listed, or with nothing to spend.
    Impossible(Rejection),
    Trade(Box<Traded>),
}

#[derive(Clone, Debug)]
pub(crate) struct Traded {
    pub candidates: Vec<Candidate>,
    pub chosen: usize,
    pub side: Side,
    pub size: [f64; SIZE_FEATURES],
    pub spend_pct: f64,
    /// Whether it has the size of the rule that called for it, if one did.
    pub has_rule_size: Option<bool>,
}

impl Example {
    /// `None` where there is nothing to learn: the reply was invalid, or the vault had no trade open to it.
    pub fn new(
        cluster: usize,
        seen: &Observation<'_>,
        action: &Action,
        soft_label: Option<f64>,
    ) -> Option<Self> {
        let response = match action {
            _ if seen.buyable.is_empty() && seen.sellable.is_empty() => return None,
            Action::Invalid(_) => return None,
            Action::Observe => Response::Observe,
            Action::Trade(trade) => Traded::new(seen, trade).map_or_else(
                || Response::Impossible(obstacle(seen, trade)),
                |traded| Response::Trade(Box::new(traded)),
            ),
        };
        Some(Self { cluster, act: features::act(seen), response, soft_label })
    }

    /// Whether the server gave the model's own probability.
    pub fn is_soft(&self) -> bool {
        self.soft_label.is_some()
    }

    /// Whether it is a trade that could be made.
    pub fn is_trade(&self) -> bool {
        self.traded().is_some()
    }

    /// Why the guards would refuse it, if it is a trade that could not be made.
    pub fn rejection(&self) -> Option<Rejection> {
        if let Response::Impossible(reason) = self.response { Some(reason) } else { None }
    }

    /// 1 for a trade of any kind, and 0 for an observation.
    pub(crate) fn acted(&self) -> f64 {
        f64::from(!matches!(self.response, Response::Observe))
    }

    pub(crate) fn traded(&self) -> Option<&Traded> {
        if let Response::Trade(traded) = &self.response { Some(traded) } else { None }
    }
}

impl Traded {
    fn new(seen: &Observation<'_>, trade: &Trade) -> Option<Self> {
        let (side, token, spend_pct) =
            (trade.side, trade.token.filter(|_| is_possible(seen, trade))?, trade.spend_pct);
        let mut candidates = Vec::new();
        features::for_each_candidate(seen, |candidate| candidates.push(candidate.clone()));
        let chosen =
            candidates.iter().position(|candidate| (candidate.side, candidate.token) == (side, token))?;
        let call = seen.duty.call.filter(|call| call.is_for(side, token));
        let has_rule_size = call.map(|call| (call.spend_pct - spend_pct).abs() <= RULE_TOLERANCE_PCT);
        Some(Self {
            candidates,
            chosen,
            side,
            size: features::size(seen, side, token),
            spend_pct,
            has_rule_size,
        })
    }

    pub fn is_all_in(&self) -> bool {
        self.spend_pct >= ALL_IN_PCT
    }
}

/// Whether the vault has the means for it.
pub(crate) fn is_possible(seen: &Observation<'_>, trade: &Trade) -> bool {
    let means = if trade.side == Side::Buy { seen.buyable } else { seen.sellable };
    trade.token.is_some_and(|token| means.contains(token)) && trade.spend_pct <= 100.0
}

fn obstacle(seen: &Observation<'_>, trade: &Trade) -> Rejection {
    match trade.token {
        None => Rejection::UnlistedToken,
        Some(token) if !seen.board.tradable.contains(token) => Rejection::NotTradable,
        Some(_) => Rejection::InsufficientBalance,
    }
}
