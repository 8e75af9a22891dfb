//! A run's course over time, in a bounded number of steps, for charts.

mod cascades;
mod deployment;
mod recorder;
mod returns;

use std::cmp::Ordering;

use prelaunch_core::{Cut, Decision, Fill, Order, Side, Sliders, Span, Time, TokenId, VaultId, Wei};
use prelaunch_market::{Decider, World};
use serde::{Deserialize, Serialize};

pub use self::recorder::TimelineRecorder;

/// `timeline.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub format: u32,
    pub end: Time,
    /// The last step may be shorter. It also takes the orders that settle after the end.
    pub step: Span,
    /// In the market's order.
    pub tokens: Vec<TokenCourse>,
    pub deployment: Vec<Deployment>,
    pub returns: Returns,
    /// The first few by [`Cascade::precedence`], in time order. [`TokenCourse::cascades`] counts them all.
    pub cascades: Vec<Cascade>,
    /// Where `peak_buyers` and `stampede` were reached. The first release did not keep them.
    #[serde(default)]
    pub herd: Option<Rush>,
    #[serde(default)]
    pub stampede: Option<Rush>,
}

/// Many vaults on one side of one token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rush {
    pub token: TokenId,
    /// When its last trade settled.
    pub to: Time,
    pub vaults: u32,
    /// For a stampede: the vaults that held the token during it.
    pub holders: Option<u32>,
    /// The last trades, and a model's before any other.
    pub samples: Vec<SampleTrade>,
}

impl Timeline {
    pub const FORMAT: u32 = 1;
}

/// Each list has one entry for each step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TokenCourse {
    pub symbol: String,
    pub launched: Option<Time>,
    pub harvested: Option<Time>,
    /// In ETH, as all prices are.
    pub opening_price: f32,
    /// The lowest, the highest and the last. Absent if the token was not tradable in the step.
    pub prices: Vec<Option<[f32; 3]>>,
    /// Vaults' settled trades, without buybacks.
    pub buys: Vec<u32>,
    pub sells: Vec<u32>,
    pub bought_eth: Vec<f32>,
    pub sold_eth: Vec<f32>,
    pub cascades: Vec<u32>,
}

/// One sample of `capital_deployment`, before the events of its second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployment {
    pub time: Time,
    pub market: Option<f32>,
    /// In name order.
    pub cohorts: Vec<Option<f32>>,
}

/// How many vaults ended how far from break-even.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Returns {
    /// Of a bin, as a share of what was put in.
    pub width: f64,
    /// From break-even outwards. The bin at [`Returns::OPEN_BIN`], if there is one, has no outer edge.
    pub losses: Vec<u32>,
    pub gains: Vec<u32>,
    /// To the wei.
    pub even: u32,
}

impl Returns {
    pub const OPEN_BIN: usize = 20;
}

/// One of the rushes that `sell_cascades` counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cascade {
    pub token: TokenId,
    /// When its first and its last sale settled.
    pub from: Time,
    pub to: Time,
    pub sales: u32,
    pub eth: f64,
    /// From before the first sale to after the last, whoever else traded in between.
    pub price_change: f64,
    /// What the median seller got, and the largest seller's share of `eth`. The first release did not keep them.
    #[serde(default)]
    pub median_eth: Option<f64>,
    #[serde(default)]
    pub top_seller_share: Option<f64>,
    /// A model's sales before any other, and then the largest.
    pub samples: Vec<SampleTrade>,
}

impl Cascade {
    /// Which is better worth showing: one in which a model sold, and then the one whose median seller sold more. By
    /// their totals, the first would be those with one big seller.
    pub fn precedence(&self, other: &Self) -> Ordering {
        let by_model = |cascade: &Self| cascade.samples.iter().any(|sale| sale.by_model);
        let size = |cascade: &Self| cascade.median_eth.unwrap_or(cascade.eth);
        by_model(other).cmp(&by_model(self)).then(size(other).total_cmp(&size(self)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleTrade {
    pub vault: VaultId,
    pub number: u32,
    pub polled_at: Time,
    pub settled_at: Time,
    /// When it settled.
    pub sliders: Sliders,
    /// As proposed.
    pub spend_pct: Option<f64>,
    /// The limit that made the order smaller than proposed.
    pub cut: Option<Cut>,
    pub tokens: f64,
    /// For a buy, what was paid. It then has `quoted_tokens`.
    pub quoted_eth: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quoted_tokens: Option<f64>,
    pub eth: f64,
    pub fees_eth: f64,
    /// A live model decided, so the run's trace has a prompt and words.
    pub by_model: bool,
}

impl SampleTrade {
    pub(crate) fn new(now: Time, decision: &Decision, order: &Order, fill: &Fill, world: &World) -> Self {
        let (is_buy, quoted) = (order.side == Side::Buy, Wei(order.quoted_out).to_f64());
        Self {
            vault: decision.vault,
            number: decision.number,
            polled_at: decision.polled_at,
            settled_at: now,
            sliders: world.account(decision.vault).sliders,
            spend_pct: decision.action.trade().map(|trade| trade.spend_pct),
            cut: order.cut,
            tokens: fill.tokens.to_f64(),
            quoted_eth: if is_buy { fill.eth.to_f64() } else { quoted },
            quoted_tokens: is_buy.then_some(quoted),
            eth: fill.eth.to_f64(),
            fees_eth: fill.fees().to_f64(),
            by_model: Decider::of(decision, world.scenario()).is_model(),
        }
    }
}
