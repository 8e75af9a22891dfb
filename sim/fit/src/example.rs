//! One reply, as a fit sees it.

use prelaunch_agents::rules::{BUY, IMPOSSIBLE, OBSERVE, SELL};
use prelaunch_core::{Action, Answer, Rejection, Side, TokenId, Trade};
use prelaunch_market::{Observation, Snapshot};
use prelaunch_scenario::Memory;
use serde::{Deserialize, Serialize};

/// A trade within this many points of a rule's size has that size.
const RULE_TOLERANCE_PCT: f64 = 1.0;

/// One prompt's replies, in the order in which they were asked for.
pub struct Examples<'a> {
    pub examples: Vec<Example<'a>>,
    /// What the prompt shows of each snapshot's past decisions.
    pub memory: Memory,
}

#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub place: Place,
    /// As the model was shown it.
    pub snapshot: &'a Snapshot,
    pub answer: &'a Answer,
    /// The model's own probability of trading, where the server gave it.
    pub soft_label: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The seed of the run.
    pub run: u64,
    /// Which vault of which run, counted from 0.
    pub cluster: usize,
    /// Which poll of that vault. Replies to two prompts at the same poll share this number.
    pub point: usize,
}

/// A real reply. Its texts come from models and users: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QuotedReply {
    pub vault: String,
    /// In seconds.
    pub time: u32,
    /// Such as `buy_token OTTER 10%`.
    pub call: String,
    pub content: Option<String>,
}

impl QuotedReply {
    #[doc(hidden)]
    pub fn new(snapshot: &Snapshot, answer: &Answer) -> Self {
        Self {
            vault: snapshot.vault.clone(),
            time: snapshot.board.time.0,
            call: call_words(snapshot, answer),
            content: answer.words.as_ref().and_then(|words| words.content.clone()),
        }
    }
}

/// What a fit keeps of an example.
#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub prompt: usize,
    pub place: Place,
    pub response: Response,
    pub soft_label: Option<f64>,
    pub quoted: QuotedReply,
    /// The check tests a fit that was made without it.
    pub is_held_out: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Response {
    Observe,
    /// A trade in a token that is not listed, or with nothing to spend.
    Impossible(Rejection),
    Trade(Traded),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Traded {
    pub side: Side,
    pub token: TokenId,
    pub spend_pct: f64,
    /// Whether it has the size of the rule that called for it, if one did.
    pub has_rule_size: Option<bool>,
}

impl Reply {
    /// `None` where there is nothing to learn: the reply was invalid, or the vault had no trade open to it.
    pub fn new(
        prompt: usize,
        &Example { place, snapshot, answer, soft_label }: &Example<'_>,
    ) -> Option<Self> {
        let seen = snapshot.observation();
        let response = match &answer.action {
            _ if !seen.has_means() => return None,
            Action::Invalid(_) => return None,
            Action::Observe => Response::Observe,
            Action::Trade(trade) => Traded::new(&seen, trade)
                .map_or_else(|| Response::Impossible(obstacle(&seen, trade)), Response::Trade),
        };
        let quoted = QuotedReply::new(snapshot, answer);
        Some(Self { prompt, place, response, soft_label, quoted, is_held_out: false })
    }

    pub fn traded(&self) -> Option<Traded> {
        if let Response::Trade(traded) = self.response { Some(traded) } else { None }
    }

    /// The side that its stand-in would show. An impossible trade is always a sale there.
    pub fn side(&self) -> Option<Side> {
        match self.response {
            Response::Observe => None,
            Response::Impossible(_) => Some(Side::Sell),
            Response::Trade(traded) => Some(traded.side),
        }
    }

    /// Among the options of the first choice.
    pub fn action(&self) -> usize {
        match self.response {
            Response::Observe => OBSERVE,
            Response::Impossible(_) => IMPOSSIBLE,
            Response::Trade(traded) => [BUY, SELL][traded.side as usize],
        }
    }

    pub fn note(&self) -> &str {
        self.quoted.content.as_deref().unwrap_or_default()
    }
}

impl Traded {
    fn new(seen: &Observation<'_>, trade: &Trade) -> Option<Self> {
        let (side, token, spend_pct) =
            (trade.side, trade.token.filter(|_| is_possible(seen, trade))?, trade.spend_pct);
        let call = seen.duty.call.filter(|call| call.is_for(side, token));
        let has_rule_size = call.map(|call| (call.spend_pct - spend_pct).abs() <= RULE_TOLERANCE_PCT);
        Some(Self { side, token, spend_pct, has_rule_size })
    }
}

/// Such as `buy_token OTTER 10%`, or why the reply was invalid.
pub fn call_words(snapshot: &Snapshot, answer: &Answer) -> String {
    match answer.action {
        Action::Observe => Action::OBSERVE_TOOL.to_owned(),
        Action::Invalid(fault) => format!("none ({fault})"),
        Action::Trade(trade) => {
            let unlisted = answer.words.as_ref().and_then(|words| words.symbol.as_deref());
            let symbol = trade.token.map(|token| snapshot.symbol(token)).or(unlisted);
            format!("{} {} {}%", trade.side.tool(), symbol.unwrap_or_default(), trade.spend_pct)
        }
    }
}

/// Whether the vault has the means for it.
pub(crate) fn is_possible(seen: &Observation<'_>, trade: &Trade) -> bool {
    trade.token.is_some_and(|token| seen.means(trade.side).contains(token)) && trade.spend_pct <= 100.0
}

fn obstacle(seen: &Observation<'_>, trade: &Trade) -> Rejection {
    match trade.token {
        None => Rejection::UnlistedToken,
        Some(token) if !seen.board.tradable.contains(token) => Rejection::NotTradable,
        Some(_) => Rejection::InsufficientBalance,
    }
}
