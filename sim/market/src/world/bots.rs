//! What the bots have, and what others' trades give them.

use prelaunch_core::{BotAct, BotId, Fill, Side, TokenId, Tokens, Wei};

use super::{World, signed};

#[derive(Clone, Debug)]
pub struct Purse {
    pub eth: Wei,
    /// By token. A harvested token stays here until it is paid for.
    tokens: Vec<Tokens>,
}

impl Purse {
    pub(super) fn empty(tokens: usize) -> Self {
        Self { eth: Wei::ZERO, tokens: vec![Tokens::ZERO; tokens] }
    }

    pub fn balance(&self, token: TokenId) -> Tokens {
        self.tokens[token.index()]
    }
}

impl World {
    pub fn purse(&self, bot: BotId) -> &Purse {
        &self.purses[bot.index()]
    }

    #[inline]
    pub fn held_by_bots(&self, token: TokenId) -> Tokens {
        self.purses.iter().map(|purse| purse.balance(token)).sum()
    }

    /// In wei: what a swap that is about to happen adds to the value of the bots' tokens, before fees. Its trader
    /// pays that much more than if the bots had sold first. It is negative for a sale.
    #[inline]
    pub fn gain_of_bots(&self, token: TokenId, fill: &Fill) -> i128 {
        let (pool, held) = (self.pool(token), self.held_by_bots(token));
        if held.is_zero() {
            return 0;
        }
        let free = pool.without_fees();
        signed(free.at(fill.price_after).sale_value(held)) - signed(free.sale_value(held))
    }

    pub(super) fn bot_acts(&mut self, bot: BotId, act: BotAct) {
        let purse = &mut self.purses[bot.index()];
        match act {
            BotAct::Open(eth) => purse.eth = eth,
            BotAct::Gas(eth) => purse.eth -= eth,
            BotAct::Trade { side, token, fill } => {
                let held = &mut purse.tokens[token.index()];
                (purse.eth, *held) = match side {
                    Side::Buy => (purse.eth - fill.eth, *held + fill.tokens),
                    Side::Sell => (purse.eth + fill.eth, *held - fill.tokens),
                };
                self.swap(None, side, token, &fill);
            }
            BotAct::Payout { target, tokens } => {
                let source = self.unpaid.expect("a payout needs a harvest").source;
                purse.tokens[source.index()] = Tokens::ZERO;
                purse.tokens[target.index()] += tokens;
            }
        }
    }
}
