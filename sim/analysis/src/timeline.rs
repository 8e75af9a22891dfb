//! A run's course over time, in a bounded number of steps, for charts.

mod cascades;
mod deployment;
mod recorder;
mod returns;

use std::cmp::Ordering;

use prelaunch_core::{Cut, Sliders, Span, Time, TokenId, VaultId};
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
    /// A model's sales before any other, and then the largest.
    pub samples: Vec<Sale>,
}

impl Cascade {
    /// Which is better worth showing: one in which a model sold, and then the larger by ETH.
    pub fn precedence(&self, other: &Self) -> Ordering {
        let by_model = |cascade: &Self| cascade.samples.iter().any(|sale| sale.by_model);
        by_model(other).cmp(&by_model(self)).then(other.eth.total_cmp(&self.eth))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sale {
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
    pub quoted_eth: f64,
    pub eth: f64,
    pub fees_eth: f64,
    /// A live model decided, so the run's trace has a prompt and words.
    pub by_model: bool,
}
