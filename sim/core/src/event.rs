//! The stream that a run consists of.

use serde::{Deserialize, Serialize};

use crate::{BotId, Decision, Fill, Share, Side, Sliders, Time, TokenId, Tokens, VaultId, Violation, Wei};

/// Times never decrease along the stream. Within a second, everything that changes the market comes before
/// any poll, so a poll at time `t` sees exactly the events up to and including `t`, less the decisions polled then.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub time: Time,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// A decision has reached its outcome. Its poll is at [`Decision::polled_at`].
    Decision(Decision),
    Owner {
        vault: VaultId,
        act: OwnerAct,
    },
    /// The token's pool opens. Tokens that trade from the start are launched at time 0.
    Launch {
        token: TokenId,
    },
    /// `source` stops trading for good, and its liquidity has fetched `eth`. Its holders now have claims.
    Harvest {
        source: TokenId,
        target: TokenId,
        eth: Wei,
    },
    /// A scheduled harvest found fewer than two tradable tokens.
    HarvestSkipped,
    /// One slice of the harvested ETH buys the target. `fill` is absent if the slice would fetch nothing.
    Buyback {
        target: TokenId,
        fill: Option<Fill>,
    },
    /// A vault's claim is paid in the target token.
    Payout {
        vault: VaultId,
        target: TokenId,
        tokens: Tokens,
    },
    /// The outside holders take their share and the rounding dust, which completes the harvest.
    OutsidePayout {
        target: TokenId,
        tokens: Tokens,
    },
    /// A switched-off guard has let something through. It changes nothing itself.
    Violation {
        vault: VaultId,
        violation: Violation,
    },
    /// The last event: polls have stopped and every order has ended.
    End,
    /// What the order of the event before cost its vault. It is never zero.
    Gas {
        vault: VaultId,
        eth: Wei,
    },
    Bot {
        bot: BotId,
        act: BotAct,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BotAct {
    Open(Wei),
    /// A bot knows its fill beforehand, so none of its orders reverts.
    Trade {
        side: Side,
        token: TokenId,
        fill: Fill,
    },
    /// As [`EventKind::Gas`].
    Gas(Wei),
    /// For harvested tokens that it could not sell.
    Payout {
        target: TokenId,
        tokens: Tokens,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OwnerAct {
    Open {
        deposit: Wei,
        sliders: Sliders,
        limits: Limits,
    },
    /// Tokens bought before the market opened, out of the locked supply.
    Presale {
        token: TokenId,
        tokens: Tokens,
    },
    Deposit(Wei),
    Withdraw(Wei),
    Pause,
    Resume,
    /// The owner takes out everything. The vault's tokens go to the outside holders.
    Close,
    SetSliders(Sliders),
    /// `index` is into the cohort's strategies. `token` is the owner's pick, where the rule needs one.
    AddStrategy {
        index: u8,
        token: Option<TokenId>,
    },
    DropStrategy {
        index: u8,
    },
    /// Before leaving, the owner replaces every strategy with an order to sell everything.
    WindDown,
}

/// The limits that the vault contract enforces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The largest buy, as a share of the vault's ETH.
    pub max_trade: Share,
    /// How far below the poll's quote a trade may settle.
    pub slippage: Share,
}
