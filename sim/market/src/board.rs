//! The market data that every vault sees, computed once for each change.

use prelaunch_core::{Share, Span, Time, TokenId, TokenSet, named_enum};
use serde::{Deserialize, Serialize};

use crate::tape::Tape;

/// Changes are fractions: 0.1 is a rise of 10%.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub time: Time,
    /// One for each listed token, by id.
    pub rows: Vec<Row>,
    pub tradable: TokenSet,
    /// Where tokens' fees differ, it is their median.
    pub fee: Share,
    /// The minimum hold at each level of `holding_style`.
    pub min_hold: [Span; 5],
    pub next_harvest: Option<Time>,
    /// The tradable token with the highest market cap. The first listed wins a tie.
    pub leader: Option<TokenId>,
    /// The one with the lowest, if two or more trade. The last listed loses a tie.
    pub laggard: Option<TokenId>,
    /// The last scheduled launch of a token that still trades.
    pub last_launch: Option<Time>,
    /// Vaults that are being polled.
    pub running_vaults: u32,
    /// Over tradable tokens.
    pub largest_move_1h: f64,
    pub mean_change_1h: f64,
    pub mean_volatility_1h: f64,
    pub trades_5m: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub stage: Stage,
    /// Absent for a token that trades from the start.
    pub launch_at: Option<Time>,
    pub price_eth: f64,
    pub market_cap_eth: f64,
    pub pool_eth: f64,
    pub change_5m: f64,
    pub change_1h: f64,
    /// The root of the summed squares of each swap's log return.
    pub volatility_1h: f64,
    pub net_flow_5m_eth: f64,
    pub net_flow_1h_eth: f64,
    pub trades_5m: u32,
    /// Vaults with a balance.
    pub holders: u32,
}

named_enum! {
    pub enum Stage {
        Upcoming = "upcoming",
        Trading = "trading",
        Harvested = "harvested",
    }
}

impl Board {
    #[inline]
    pub fn row(&self, token: TokenId) -> &Row {
        &self.rows[token.index()]
    }

    /// What a buy and a sell lose to fees between them.
    #[inline]
    pub fn round_trip_fee(&self) -> f64 {
        let kept = self.fee.rest().to_f64();
        1.0 - kept * kept
    }

    /// The source and the target, if a harvest happened now.
    pub fn harvest_candidates(&self) -> Option<(TokenId, TokenId)> {
        self.laggard.zip(self.leader)
    }

    /// Derives the market-wide figures from the rows.
    pub(crate) fn summarise(&mut self) {
        let rows = self.tradable.iter().map(|token| &self.rows[token.index()]);
        let cap = |token: TokenId| self.rows[token.index()].market_cap_eth;
        let tokens = || self.tradable.iter();
        let count = self.tradable.len().max(1) as f64;
        self.leader = tokens().reduce(|best, token| if cap(token) > cap(best) { token } else { best });
        self.laggard = tokens()
            .reduce(|worst, token| if cap(token) <= cap(worst) { token } else { worst })
            .filter(|_| self.tradable.len() > 1);
        (self.largest_move_1h, self.mean_change_1h, self.mean_volatility_1h) = (0.0, 0.0, 0.0);
        (self.trades_5m, self.last_launch) = (0, None);
        for row in rows {
            self.largest_move_1h = self.largest_move_1h.max(row.change_1h.abs());
            self.mean_change_1h += row.change_1h;
            self.mean_volatility_1h += row.volatility_1h;
            self.trades_5m += row.trades_5m;
            self.last_launch = self.last_launch.max(row.launch_at);
        }
        self.mean_change_1h /= count;
        self.mean_volatility_1h /= count;
    }
}

impl Row {
    pub(crate) fn upcoming(launch_at: Option<Time>, price_eth: f64, supply: f64, pool_eth: f64) -> Self {
        Self {
            stage: Stage::Upcoming,
            launch_at,
            price_eth,
            market_cap_eth: price_eth * supply,
            pool_eth,
            change_5m: 0.0,
            change_1h: 0.0,
            volatility_1h: 0.0,
            net_flow_5m_eth: 0.0,
            net_flow_1h_eth: 0.0,
            trades_5m: 0,
            holders: 0,
        }
    }

    /// Reads the tape as of `now`, and returns when the passing of time alone will next change this row.
    pub(crate) fn read(&mut self, tape: &Tape, now: Time) -> Time {
        let latest = tape.latest();
        let (minutes, minutes_until) = tape.ago(now, Span::minutes(5));
        let (hour, hour_until) = tape.ago(now, Span::HOUR);
        self.change_5m = latest.price / minutes.price - 1.0;
        self.change_1h = latest.price / hour.price - 1.0;
        self.volatility_1h = (latest.squared_returns - hour.squared_returns).sqrt();
        self.net_flow_5m_eth = latest.net_flow_eth(minutes);
        self.net_flow_1h_eth = latest.net_flow_eth(hour);
        self.trades_5m = (latest.trades - minutes.trades) as u32;
        minutes_until.min(hour_until)
    }
}
