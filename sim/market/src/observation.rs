//! What one vault sees at one poll.

use prelaunch_core::{Purpose, Side, Situation, Slider, Span, Stream, TokenId, TokenSet};
use prelaunch_scenario::RowOrder;

use crate::{Account, Board, Duty, Position};

/// A balance worth this much or less is nothing to trade with.
pub const DUST_ETH: f64 = 0.0001;

/// A borrowed view, so observing costs little. A [`crate::Snapshot`] is the owned form, with all that a prompt shows.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    pub board: &'a Board,
    pub account: &'a Account,
    /// The decision's number.
    pub number: u32,
    pub cash_eth: f64,
    /// All positions, at spot prices.
    pub tokens_eth: f64,
    /// What the vault has the means to buy, and to sell.
    pub buyable: TokenSet,
    pub sellable: TokenSet,
    /// Positions that are younger than the minimum hold.
    pub fresh: TokenSet,
    /// What the vault's typed rules ask of it now.
    pub duty: Duty,
}

impl<'a> Observation<'a> {
    #[inline]
    pub fn new(board: &'a Board, account: &'a Account, number: u32) -> Self {
        let cash_eth = account.eth.to_f64();
        let buyable = if cash_eth > DUST_ETH { board.tradable } else { TokenSet::EMPTY };
        let (sellable, fresh, duty) = (TokenSet::EMPTY, TokenSet::EMPTY, Duty::default());
        let mut seen =
            Self { board, account, number, cash_eth, tokens_eth: 0.0, buyable, sellable, fresh, duty };
        let (min_hold, kept) = (seen.min_hold(), board.fee.rest().to_f64());
        for position in &account.positions {
            let (value, pool_eth) = (seen.value_eth(position), board.row(position.token).pool_eth);
            seen.tokens_eth += value;
            // A sale fetches value * pool / (pool + value), less the fee.
            let above_dust = value * kept * pool_eth > DUST_ETH * (pool_eth + value);
            if above_dust && board.tradable.contains(position.token) {
                seen.sellable.insert(position.token);
            }
            if board.time - position.since < min_hold {
                seen.fresh.insert(position.token);
            }
        }
        if !account.strategies.is_empty() {
            seen.duty = Duty::of(&seen);
        }
        seen
    }

    /// The tokens that it has the means to trade on this side, whatever its owner's rules say.
    #[inline]
    pub fn means(&self, side: Side) -> TokenSet {
        if side == Side::Buy { self.buyable } else { self.sellable }
    }

    /// Whether it has the means for any trade.
    #[inline]
    pub fn has_means(&self) -> bool {
        !self.buyable.is_empty() || !self.sellable.is_empty()
    }

    #[inline]
    pub fn situation(&self) -> Situation {
        let buys = self.buyable.without(self.duty.no_buy);
        let sells = self.sellable.without(self.duty.no_sell).without(self.fresh);
        Situation {
            funded: self.cash_eth > DUST_ETH || !self.sellable.is_empty(),
            able: self.duty.call.is_some() || !buys.is_empty() || !sells.is_empty(),
            moving: self.board.largest_move_1h > self.board.round_trip_fee(),
        }
    }

    #[inline]
    pub fn min_hold(&self) -> Span {
        self.board.min_hold[self.account.sliders[Slider::HoldingStyle].index()]
    }

    /// At the spot price.
    #[inline]
    pub fn value_eth(&self, position: &Position) -> f64 {
        position.units * self.board.row(position.token).price_eth
    }

    /// The spot value over the cost, less one.
    #[inline]
    pub fn gain(&self, position: &Position) -> f64 {
        if position.cost_eth > 0.0 { self.value_eth(position) / position.cost_eth - 1.0 } else { 0.0 }
    }

    /// The tradable tokens, in the order in which this vault is shown them.
    pub fn screen(&self) -> Vec<TokenId> {
        let mut tokens: Vec<TokenId> = self.board.tradable.iter().collect();
        let cap = |token: &TokenId| self.board.row(*token).market_cap_eth;
        match self.account.row_order {
            RowOrder::Listed => {}
            RowOrder::Reversed => tokens.reverse(),
            RowOrder::MarketCap => tokens.sort_by(|a, b| cap(b).total_cmp(&cap(a))),
            RowOrder::Shuffled => self.account.shuffle_rows(&mut tokens, self.number),
        }
        tokens
    }
}

impl Account {
    /// The first of [`Observation::screen`] at a past decision, from its board's `tradable` and `leader`.
    pub fn first_row(&self, tradable: TokenSet, leader: Option<TokenId>, number: u32) -> Option<TokenId> {
        match self.row_order {
            RowOrder::Listed => tradable.iter().next(),
            RowOrder::Reversed => tradable.iter().last(),
            RowOrder::MarketCap => leader,
            RowOrder::Shuffled => {
                let mut tokens: Vec<TokenId> = tradable.iter().collect();
                self.shuffle_rows(&mut tokens, number);
                tokens.first().copied()
            }
        }
    }

    fn shuffle_rows(&self, tokens: &mut [TokenId], number: u32) {
        Stream::new(self.screen_seed.into(), Purpose::Screen, "", 0).at(number).shuffle(tokens);
    }
}
