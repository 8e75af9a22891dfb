//! Positions in a scenario's lists.

use serde::{Deserialize, Serialize};

/// A vault's position among all vaults: cohorts in name order, then the index in the cohort.
///
/// It shifts when a cohort is added, so no random stream is keyed by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct VaultId(pub u32);

/// A token's position in the market's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TokenId(pub u8);

/// A bot's position among the scenario's bots, in name order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BotId(pub u8);

impl BotId {
    pub const LIMIT: usize = 64;

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Its account on the chain: a vault with no limits, and an id that no agent's vault has.
    pub fn account(self) -> VaultId {
        VaultId(u32::MAX - u32::from(self.0))
    }
}

impl VaultId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl TokenId {
    /// The most tokens in a market: a [`TokenSet`] has one bit for each.
    pub const LIMIT: usize = 64;

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The ids of a market with `count` tokens.
    pub fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
        assert!(count <= Self::LIMIT, "a market has at most {} tokens", Self::LIMIT);
        (0..count as u8).map(Self)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TokenSet(pub u64);

impl TokenSet {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub fn contains(self, token: TokenId) -> bool {
        self.0 >> token.0 & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, token: TokenId) {
        self.0 |= 1 << token.0;
    }

    #[inline]
    pub fn remove(&mut self, token: TokenId) {
        self.0 &= !(1 << token.0);
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The members in list order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = TokenId> + Clone {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let token = (rest != 0).then(|| TokenId(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(token)
        })
    }

    /// The member whose value is above every other's. There is none in a tie, or with no other member to lead.
    ///
    /// Values within a billionth tie, since rounding can part two that are equal.
    #[inline]
    pub fn sole_leader(self, value: impl Fn(TokenId) -> f64) -> Option<TokenId> {
        const TIE: f64 = 1e-9;
        let (mut leader, mut best, mut second) = (None, f64::NEG_INFINITY, f64::NEG_INFINITY);
        for token in self.iter() {
            let value = value(token);
            if value > best {
                (leader, second, best) = (Some(token), best, value);
            } else if value > second {
                second = value;
            }
        }
        leader.filter(|_| self.len() > 1 && best - second > TIE * best.abs().max(1.0))
    }
}

impl FromIterator<TokenId> for TokenSet {
    fn from_iter<I: IntoIterator<Item = TokenId>>(tokens: I) -> Self {
        Self(tokens.into_iter().fold(0, |bits, token| bits | 1 << token.0))
    }
}
