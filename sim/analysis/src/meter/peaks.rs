//! Where the whole market's `peak_buyers` and `stampede` were reached, with a few of the trades.

use std::collections::VecDeque;

use prelaunch_core::{Side, Span, TokenId};

use super::crowding::{BUYING_REACH, Rushes, SELLING_REACH};
use crate::timeline::{Rush, SampleTrade};

const SAMPLES: usize = 3;

#[derive(Clone, Debug)]
pub struct Peaks {
    /// By token, then by side, oldest first.
    latest: Vec<[VecDeque<SampleTrade>; 2]>,
    pub herd: Option<Rush>,
    pub stampede: Option<Rush>,
}

impl Peaks {
    pub fn new(tokens: usize) -> Self {
        Self { latest: vec![Default::default(); tokens], herd: None, stampede: None }
    }

    /// `rushes` have this trade in them.
    pub fn trade(&mut self, trade: SampleTrade, token: TokenId, side: Side, rushes: &Rushes) {
        let (latest, to) = (&mut self.latest[token.index()][side as usize], trade.settled_at);
        let (peak, reach, vaults, holders) = match side {
            Side::Buy => (&mut self.herd, BUYING_REACH, rushes.peak_buyers, None),
            Side::Sell => {
                (&mut self.stampede, SELLING_REACH, rushes.stampede_of[0], Some(rushes.stampede_of[1]))
            }
        };
        latest.retain(|earlier| to - earlier.settled_at <= Span(reach));
        if latest.len() == SAMPLES {
            // A model's trade has words to show, and so outlasts a surrogate's.
            latest.remove(latest.iter().position(|earlier| !earlier.by_model).unwrap_or(0));
        }
        latest.push_back(trade);
        if vaults > 0 && peak.as_ref().is_none_or(|peak| (peak.vaults, peak.holders) != (vaults, holders)) {
            *peak = Some(Rush { token, to, vaults, holders, samples: latest.iter().cloned().collect() });
        }
    }
}
