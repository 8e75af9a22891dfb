//! What vaults are worth if their group sells everything together, once, and shares the proceeds pro rata.
//!
//! A pool can pay out its ETH only once, so values that each assume the vault alone sold cannot be added up.

use std::collections::BTreeMap;

use prelaunch_core::{Time, TokenId, Tokens, VaultId, Wei};

use super::World;
use super::holdings::{GroupHoldings, Lots, Sellers};

/// A sale that one group could make now. Asking about a vault costs the same in a group of any size.
#[derive(Clone, Copy)]
pub struct JointSale<'a> {
    world: &'a World,
    group: &'a GroupHoldings,
    /// The tokens that owners took from their closed vaults are sold too.
    with_leavers: bool,
    time: Time,
}

/// One owner's money since the vault opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Worth {
    /// Deposits, and presale tokens at their share of what the group's would have fetched from the opening pool.
    pub put_in: Wei,
    /// ETH only. Tokens that left with the owner stay in `value`.
    pub taken_out: Wei,
    /// The vault's ETH, and the owner's share of the sale.
    pub value: Wei,
}

impl Worth {
    /// In wei.
    pub fn profit(&self) -> i128 {
        signed(self.value + self.taken_out) - signed(self.put_in)
    }
}

pub fn signed(wei: Wei) -> i128 {
    wei.0.try_into().expect("all the ETH there is fits in 127 bits")
}

/// Signed wei in ETH, for analysis.
#[inline]
pub fn to_eth(wei: i128) -> f64 {
    let size = Wei(wei.unsigned_abs()).to_f64();
    if wei < 0 { -size } else { size }
}

impl World {
    #[inline]
    pub fn joint_sale(&self, sellers: Sellers) -> JointSale<'_> {
        JointSale {
            world: self,
            group: self.holdings.group(sellers),
            with_leavers: true,
            time: self.board.time,
        }
    }
}

impl JointSale<'_> {
    /// The sale of only what is in the group's open vaults.
    pub fn without_leavers(self) -> Self {
        Self { with_leavers: false, ..self }
    }

    /// At the fees of another time since the last transaction.
    pub fn at(self, time: Time) -> Self {
        Self { time, ..self }
    }

    /// `vault` is one of the group.
    pub fn worth(&self, vault: VaultId) -> Worth {
        let (account, holdings) = (self.world.account(vault), &self.world.holdings);
        let (presale, kept) = (holdings.presales.get(&vault), holdings.kept.get(&vault));
        let alone = |lots: Option<&Lots>| lots.map_or(Wei::ZERO, |lots| lots.alone);
        let presale_value = presale.into_iter().flat_map(|lots| &lots.tokens).map(|&(token, tokens)| {
            let all = self.group.presale[token.index()];
            pro_rata(self.world.opening_value_for(token, all, self.size()), tokens, all)
        });
        let positions = account.positions.iter().map(|position| self.share(position.token, position.balance));
        let kept_value = kept.filter(|_| self.with_leavers).map(|lots| match &self.group.sold {
            Some(sold) => sold[&vault],
            None => self.kept_value(lots),
        });
        Worth {
            put_in: account.put_in - alone(presale) + presale_value.sum(),
            taken_out: account.taken_out - alone(kept),
            value: account.eth + self.claim_value(vault) + positions.chain(kept_value).sum(),
        }
    }

    /// Whether the vault has closed, and its owner has tokens whose value can still change.
    pub fn awaits_sale(&self, vault: VaultId) -> bool {
        self.group.sold.is_none() && self.world.holdings.kept.contains_key(&vault)
    }

    /// How much of a token the group would sell.
    pub fn offered(&self, token: TokenId) -> Tokens {
        match self.world.unpaid {
            Some(harvest) if harvest.target == token && !self.is_lone() => {
                self.held(token) + harvest.bought_for(self.held(harvest.source))
            }
            _ => self.held(token),
        }
    }

    /// Of the vault's claim to a harvest's payout, if it has one.
    pub fn claim_value(&self, vault: VaultId) -> Wei {
        self.world.account(vault).claim.map_or(Wei::ZERO, |claim| self.harvested_value(claim.tokens))
    }

    /// What the tokens of each closed vault would fetch.
    pub(super) fn leavers_proceeds(&self) -> BTreeMap<VaultId, Wei> {
        let leavers = self.world.holdings.kept.range(self.group.vaults.clone());
        leavers.map(|(&vault, lots)| (vault, self.kept_value(lots))).collect()
    }

    fn kept_value(&self, lots: &Lots) -> Wei {
        let value = |&(token, tokens): &(TokenId, Tokens)| match self.world.unpaid {
            Some(harvest) if harvest.source == token => self.harvested_value(tokens),
            _ => self.share(token, tokens),
        };
        lots.tokens.iter().map(value).sum()
    }

    /// The ETH that the buyback has spent is in the target's pool, where it also pays for the group's other sales.
    /// So a group's claims are to the ETH that is left and to the tokens bought, which join those sales. A lone
    /// vault's is its share of the harvested ETH, as far as that ETH is still there and not lost to bots.
    fn harvested_value(&self, tokens: Tokens) -> Wei {
        let harvest = self.world.unpaid.expect("a claim needs a harvest");
        let (target, unspent) = (harvest.target, harvest.eth - harvest.spent);
        if self.is_lone() {
            let (in_pool, own) =
                (self.world.pool(target).reserves().0, self.proceeds(target, self.held(target)));
            let left = unspent + in_pool - own.min(in_pool);
            return pro_rata(harvest.eth - harvest.lost_to_bots, tokens, harvest.total_held).min(left);
        }
        pro_rata(unspent, tokens, harvest.total_held) + self.share(target, harvest.bought_for(tokens))
    }

    fn share(&self, token: TokenId, tokens: Tokens) -> Wei {
        let all = self.offered(token);
        pro_rata(self.proceeds(token, all), tokens, all)
    }

    /// Of the group's sale of this many.
    pub fn proceeds(&self, token: TokenId, tokens: Tokens) -> Wei {
        self.world.sale_value_at(self.time, token, tokens, self.size())
    }

    fn held(&self, token: TokenId) -> Tokens {
        let kept = if self.with_leavers { self.group.kept[token.index()] } else { Tokens::ZERO };
        self.group.in_vaults[token.index()] + kept
    }

    fn is_lone(&self) -> bool {
        self.size() == 1
    }

    fn size(&self) -> u32 {
        self.group.vaults.end.0 - self.group.vaults.start.0
    }
}

/// Rounded down, so that the shares never come to more than `proceeds`.
fn pro_rata(proceeds: Wei, tokens: Tokens, all: Tokens) -> Wei {
    if tokens.is_zero() { Wei::ZERO } else { proceeds.mul_div_down(tokens.0, all.0) }
}
