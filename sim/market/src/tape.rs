//! One token's recent history, in bounded memory: exact for an hour, and in five-minute marks for a week.

use std::collections::VecDeque;

use prelaunch_core::{Fill, Side, Span, Time, VaultId};

use crate::candles::Candles;

const EXACT_FOR: Span = Span::HOUR;
const MARK_EVERY: Span = Span::minutes(5);
const MARKS_KEPT: usize = (Span::days(7).0 / MARK_EVERY.0) as usize + 2;

#[derive(Clone, Debug)]
pub(crate) struct Tape {
    opening: Point,
    /// Never empty. Only the first may be over an hour old.
    points: VecDeque<Point>,
    marks: VecDeque<Mark>,
    /// When the mark after the last is due.
    next_mark: Time,
    pub candles: Candles,
}

/// The token's state after a change. Sums run from the launch, so a window is the difference of two points.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Point {
    pub time: Time,
    pub trader: Option<VaultId>,
    pub price: f64,
    pub bought_eth: f64,
    pub sold_eth: f64,
    pub squared_returns: f64,
    /// By vaults.
    pub trades: u64,
    pub holders: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub price: f64,
    pub volume_eth: f64,
}

impl Point {
    pub fn mark(&self) -> Mark {
        Mark { price: self.price, volume_eth: self.bought_eth + self.sold_eth }
    }

    pub fn net_flow_eth(&self, since: &Self) -> f64 {
        (self.bought_eth - since.bought_eth) - (self.sold_eth - since.sold_eth)
    }
}

impl Tape {
    pub fn new(time: Time, price: f64, holders: u32) -> Self {
        let opening = Point { time, price, holders, ..Point::default() };
        let next_mark = time.next_multiple(MARK_EVERY);
        Self {
            opening,
            points: VecDeque::from([opening]),
            marks: VecDeque::new(),
            next_mark,
            candles: Candles::new(time, price),
        }
    }

    pub fn opening(&self) -> &Point {
        &self.opening
    }

    pub fn latest(&self) -> &Point {
        &self.points[self.points.len() - 1]
    }

    /// `trader` is absent for a harvest's buyback and for a bot, which move the market like any other trader.
    pub fn swap(&mut self, time: Time, trader: Option<VaultId>, side: Side, fill: &Fill, holders: u32) {
        let mut point =
            Point { time, trader, holders, price: fill.price_after.eth_per_token(), ..*self.latest() };
        match side {
            Side::Buy => point.bought_eth += fill.eth.to_f64(),
            Side::Sell => point.sold_eth += fill.eth.to_f64(),
        }
        let log_return = libm::log(point.price / self.latest().price);
        point.squared_returns += log_return * log_return;
        point.trades += u64::from(trader.is_some());
        self.candles.swap(time, point.price, fill.eth.to_f64());
        self.push(point);
    }

    /// Presale holders are there before the market opens, so they are part of the opening and no change.
    pub fn set_holders(&mut self, time: Time, holders: u32) {
        if time == self.opening.time && self.points.len() == 1 {
            *self = Self::new(time, self.opening.price, holders);
        } else if holders != self.latest().holders {
            self.push(Point { time, trader: None, holders, ..*self.latest() });
        }
    }

    fn push(&mut self, point: Point) {
        while self.next_mark < point.time {
            if self.marks.len() == MARKS_KEPT {
                self.marks.pop_front();
            }
            self.marks.push_back(self.latest().mark());
            self.next_mark = self.next_mark + MARK_EVERY;
        }
        self.points.push_back(point);
        while self.points[1].time + EXACT_FOR <= point.time {
            self.points.pop_front();
        }
    }

    /// The state `span` ago (an hour at most), or at the launch, and the time until which that stays the answer.
    pub fn ago(&self, now: Time, span: Span) -> (&Point, Time) {
        let first_inside = self.first_inside(now, span);
        let until = self.points.get(first_inside).map_or(Time::NEVER, |point| point.time + span);
        (&self.points[first_inside - 1], until)
    }

    /// The same for up to a week. Beyond an hour, the window's start is rounded down to five minutes.
    pub fn mark_ago(&self, now: Time, span: Span) -> Mark {
        if span <= EXACT_FOR {
            return self.ago(now, span).0.mark();
        }
        let start = now.back(span);
        let start = Time(start.0 - start.0 % MARK_EVERY.0);
        if start <= self.opening.time {
            self.opening.mark()
        } else if start >= self.next_mark {
            self.latest().mark()
        } else {
            self.marks[self.marks.len() - ((self.next_mark - start).0 / MARK_EVERY.0) as usize]
        }
    }

    /// Distinct vaults that traded within `span`, an hour at most.
    pub fn traders(&self, now: Time, span: Span) -> u32 {
        let inside = self.points.range(self.first_inside(now, span)..);
        let mut traders: Vec<VaultId> = inside.filter_map(|point| point.trader).collect();
        traders.sort_unstable();
        traders.dedup();
        traders.len() as u32
    }

    fn first_inside(&self, now: Time, span: Span) -> usize {
        self.points.partition_point(|point| point.time + span <= now).max(1)
    }
}
