//! All that a prompt can show of one poll, read one figure at a time from a running market or from a snapshot.

use prelaunch_core::{Share, Side, Span, TokenId, Tokens, VaultId, Wei};

use crate::{Observation, Snapshot, Standing, World};

/// A fitted agent learns from snapshots and then acts in a running market, so it reads both through this.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub seen: Observation<'a>,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Live(&'a World, VaultId),
    Stored(&'a Snapshot),
}

/// How far back a change or a volume reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Horizon {
    Minute,
    FiveMinutes,
    Hour,
    SixHours,
    Day,
    Week,
    SinceLaunch,
}

impl Horizon {
    pub(crate) fn span(self) -> Option<Span> {
        [1, 5, 60, 360, 1440, 10_080].get(self as usize).copied().map(Span::minutes)
    }
}

/// Those that take a token need one that trades. Each is the field of the same name in [`crate::TokenFacts`].
impl<'a> Shown<'a> {
    /// `seen` is the world's observation for this vault.
    #[inline]
    pub fn live(world: &'a World, vault: VaultId, seen: Observation<'a>) -> Self {
        Self { seen, source: Source::Live(world, vault) }
    }

    pub fn stored(snapshot: &'a Snapshot) -> Self {
        Self { seen: snapshot.observation(), source: Source::Stored(snapshot) }
    }

    pub fn symbol(&self, token: TokenId) -> &'a str {
        match self.source {
            Source::Live(world, _) => &world.scenario().market.token(token).symbol,
            Source::Stored(snapshot) => snapshot.symbol(token),
        }
    }

    /// Each strategy in force, with the owner's words if there are any.
    pub fn strategies(&self) -> impl Iterator<Item = (&'a Standing, Option<&'a str>)> + use<'a> {
        let source = self.source;
        self.seen.account.strategies.iter().enumerate().map(move |(at, standing)| {
            let text = match source {
                Source::Live(world, vault) => world.strategy_text(vault, standing),
                Source::Stored(snapshot) => snapshot.strategy_texts.get(at).and_then(Option::as_deref),
            };
            (standing, text)
        })
    }

    pub fn max_price_impact(&self) -> Share {
        match self.source {
            Source::Live(world, vault) => world.cohort(vault).max_price_impact,
            Source::Stored(snapshot) => snapshot.max_price_impact,
        }
    }

    pub fn change(&self, token: TokenId, horizon: Horizon) -> f64 {
        match (self.source, horizon) {
            (_, Horizon::FiveMinutes) => self.seen.board.row(token).change_5m,
            (_, Horizon::Hour) => self.seen.board.row(token).change_1h,
            (Source::Live(world, _), _) => world.change(token, horizon),
            (Source::Stored(snapshot), _) => snapshot.tokens[token.index()].change.get(horizon),
        }
    }

    pub fn volume_eth(&self, token: TokenId, horizon: Horizon) -> f64 {
        match self.source {
            Source::Live(world, _) => world.volume_eth(token, horizon),
            Source::Stored(snapshot) => snapshot.tokens[token.index()].volume_eth.get(horizon),
        }
    }

    pub fn holders_change_1h(&self, token: TokenId) -> i64 {
        match self.source {
            Source::Live(world, _) => world.holders_change_1h(token),
            Source::Stored(snapshot) => snapshot.tokens[token.index()].holders_change_1h,
        }
    }

    pub fn traders_5m(&self, token: TokenId) -> u32 {
        match self.source {
            Source::Live(world, _) => world.traders_5m(token),
            Source::Stored(snapshot) => snapshot.tokens[token.index()].traders_5m,
        }
    }

    pub fn top_holders_share(&self, token: TokenId) -> f64 {
        match self.source {
            Source::Live(world, _) => world.top_holders_share(token),
            Source::Stored(snapshot) => snapshot.tokens[token.index()].top_holders_share,
        }
    }

    pub fn largest_buy(&self, token: TokenId) -> Wei {
        match self.source {
            Source::Live(world, vault) => world.largest_buy(vault, token),
            Source::Stored(snapshot) => snapshot.tokens[token.index()].largest_buy,
        }
    }

    pub fn largest_sell(&self, token: TokenId) -> Tokens {
        match self.source {
            Source::Live(world, vault) => world.largest_sell(vault, token),
            Source::Stored(snapshot) => snapshot.tokens[token.index()].largest_sell,
        }
    }

    pub fn fee(&self, token: TokenId, side: Side) -> Share {
        match self.source {
            Source::Live(world, _) => world.pool(token).fees(side).total(),
            Source::Stored(snapshot) => snapshot.fee(token, side),
        }
    }

    pub fn sale_value(&self, token: TokenId) -> Wei {
        match self.source {
            Source::Live(world, _) => world.sale_value(token, self.seen.account.balance(token)),
            Source::Stored(snapshot) => snapshot.tokens[token.index()].sale_value,
        }
    }
}
