//! Which tokens led the market at each recent second.
//!
//! A buy is counted when it ends, and judged by what its vault saw at the poll. By then the world has moved on, and
//! the poll itself was no event. So the leaders are logged whenever they can change: at a launch, a harvest or a
//! swap, and an hour after a swap, when it leaves the rows. That costs nothing at a poll.

use std::collections::VecDeque;

use prelaunch_core::{Fill, Side, Span, Time, TokenId, TokenSet};
use prelaunch_market::{Board, signed, to_eth};
use prelaunch_scenario::Scenario;

/// In each method, `board` is as it was before the event. Only what time alone cannot change is read from it.
#[derive(Clone, Debug)]
pub struct Ranks {
    /// Oldest first, each with the time from which it held. Never empty.
    log: VecDeque<(Time, Leaders)>,
    /// The longest from a poll to its outcome.
    longest_flight: Span,
    /// The second of the last change, if that is not logged yet.
    changed_at: Time,
    /// The swaps of the last hour, oldest first.
    moves: VecDeque<Move>,
    /// By token.
    hours: Vec<LastHour>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leaders {
    pub tradable: TokenSet,
    /// By market cap. The first listed wins a tie, as it does on a screen.
    pub largest: Option<TokenId>,
    /// These two are absent where no single token leads.
    pub gainer: Option<TokenId>,
    pub inflow: Option<TokenId>,
}

#[derive(Clone, Copy, Debug)]
struct Move {
    leaves_at: Time,
    token: TokenId,
    price_after: f64,
    /// In wei, and negative for a sale.
    flow: i128,
}

#[derive(Clone, Copy, Debug, Default)]
struct LastHour {
    /// An hour ago, or at the launch if that is later.
    first_price: f64,
    /// In wei, so that it is exactly zero again once its swaps have left.
    flow: i128,
    flow_eth: f64,
}

impl Ranks {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            log: VecDeque::from([(Time::START, Leaders::default())]),
            longest_flight: scenario.timing.longest_flight(),
            changed_at: Time::NEVER,
            moves: VecDeque::new(),
            hours: vec![LastHour::default(); scenario.market.tokens.len()],
        }
    }

    pub fn launch(&mut self, time: Time, token: TokenId, board: &Board) {
        self.change(time, board);
        self.hours[token.index()].first_price = board.row(token).price_eth;
    }

    pub fn harvest(&mut self, time: Time, board: &Board) {
        self.change(time, board);
    }

    /// A vault's trade, or a harvest's buyback.
    pub fn swap(&mut self, time: Time, side: Side, token: TokenId, fill: &Fill, board: &Board) {
        self.change(time, board);
        let flow = if side == Side::Buy { signed(fill.eth) } else { -signed(fill.eth) };
        let (leaves_at, price_after) = (time + Span::HOUR, fill.price_after.eth_per_token());
        self.hours[token.index()].add_flow(flow);
        self.moves.push_back(Move { leaves_at, token, price_after, flow });
    }

    /// What a poll saw, if its decision is ending now.
    pub fn at(&mut self, poll: Time, board: &Board) -> Leaders {
        self.log_through(poll, board);
        self.log[self.log.partition_point(|&(since, _)| since <= poll).saturating_sub(1)].1
    }

    /// No poll comes between the changes of one second, so they are logged together.
    fn change(&mut self, time: Time, board: &Board) {
        self.log_through(time.back(Span(1)), board);
        self.changed_at = time;
    }

    fn log_through(&mut self, last: Time, board: &Board) {
        loop {
            let now = self.changed_at.min(self.moves.front().map_or(Time::NEVER, |oldest| oldest.leaves_at));
            if now > last {
                return;
            }
            self.changed_at = Time::NEVER;
            while let Some(&gone) = self.moves.front().filter(|oldest| oldest.leaves_at <= now) {
                let hour = &mut self.hours[gone.token.index()];
                hour.first_price = gone.price_after;
                hour.add_flow(-gone.flow);
                self.moves.pop_front();
            }
            self.log_leaders(now, board);
        }
    }

    fn log_leaders(&mut self, now: Time, board: &Board) {
        let hour = |token: TokenId| &self.hours[token.index()];
        let leaders = Leaders {
            tradable: board.tradable,
            largest: board.leader,
            gainer: board.tradable.sole_leader(|it| board.row(it).price_eth / hour(it).first_price - 1.0),
            inflow: board.tradable.sole_leader(|it| hour(it).flow_eth),
        };
        if self.log.back().is_some_and(|&(_, last)| last != leaders) {
            self.log.push_back((now, leaders));
            while self.log.get(1).is_some_and(|&(next, _)| next <= now.back(self.longest_flight)) {
                self.log.pop_front();
            }
        }
    }
}

impl LastHour {
    fn add_flow(&mut self, flow: i128) {
        self.flow += flow;
        self.flow_eth = to_eth(self.flow);
    }
}
