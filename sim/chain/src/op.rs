//! What a chain can be asked to do, and what it answers.

use prelaunch_core::{
    BotAct, Event, EventKind, Fill, Limits, Order, OwnerAct, Revert, Share, TokenId, Tokens, VaultId, Wei,
};

use crate::{ChainError, HookError};

/// One transaction, and at a launch those that set a user's hook up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Launch {
        token: TokenId,
    },
    Open {
        vault: VaultId,
        deposit: Wei,
        limits: Limits,
    },
    /// Out of the locked supply. The token may be unlaunched, but not harvested.
    Presale {
        vault: VaultId,
        token: TokenId,
        tokens: Tokens,
    },
    Deposit {
        vault: VaultId,
        eth: Wei,
    },
    /// Gas is a modelled charge, which leaves a vault in this way too.
    Withdraw {
        vault: VaultId,
        eth: Wei,
    },
    SetPaused {
        vault: VaultId,
        paused: bool,
    },
    /// The ETH goes to the owner and the tokens to the outside holders. With the holders fixed, the vault
    /// must have no unpaid claim.
    Close {
        vault: VaultId,
    },
    /// Checked in this order: pause, tradable token, balance, largest trade, slippage.
    Swap {
        vault: VaultId,
        order: Order,
    },
    /// Halts `source` for good, pulls its liquidity, and fixes the total that vaults and outside holders have.
    Harvest {
        source: TokenId,
        target: TokenId,
    },
    /// Spends some of the open harvest's ETH on its target. It must fetch something, and precede the payouts.
    Buyback {
        eth: Wei,
    },
    /// Pays a vault that holds the source, and locks those tokens away.
    Payout {
        vault: VaultId,
    },
    /// Ends the harvest, once every vault that held the source is paid.
    OutsidePayout,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Receipt {
    Done,
    /// For a swap or a buyback.
    Swapped(Fill),
    /// Only for a swap.
    Reverted(Revert),
    /// For a swap or a buyback.
    RevertedByHook(HookError),
    Harvested(Wei),
    /// For either kind of payout.
    Paid(Tokens),
}

impl Op {
    /// The operation that an event records, if it reached the chain.
    pub fn of(event: &Event) -> Option<Self> {
        match event.kind {
            EventKind::Decision(ref decision) => {
                decision.outcome.order().map(|&order| Self::Swap { vault: decision.vault, order })
            }
            EventKind::Owner { vault, act } => Self::of_owner(vault, act),
            EventKind::Launch { token } => Some(Self::Launch { token }),
            EventKind::Harvest { source, target, .. } => Some(Self::Harvest { source, target }),
            EventKind::Buyback { fill, .. } => fill.map(|fill| Self::Buyback { eth: fill.eth }),
            EventKind::Payout { vault, .. } => Some(Self::Payout { vault }),
            EventKind::OutsidePayout { .. } => Some(Self::OutsidePayout),
            EventKind::HarvestSkipped | EventKind::Violation { .. } | EventKind::End => None,
            EventKind::Gas { vault, eth } => Some(Self::Withdraw { vault, eth }),
            EventKind::Bot { bot, act } => Some(Self::of_bot(bot.account(), act)),
        }
    }

    pub fn of_bot(vault: VaultId, act: BotAct) -> Self {
        match act {
            BotAct::Open(deposit) => {
                Self::Open { vault, deposit, limits: Limits { max_trade: Share::ALL, slippage: Share::ZERO } }
            }
            BotAct::Trade { side, token, fill } => {
                let (amount_in, quoted_out) = (fill.amount_in(side), fill.amount_out(side));
                Self::Swap { vault, order: Order { side, token, amount_in, quoted_out, cut: None } }
            }
            BotAct::Gas(eth) => Self::Withdraw { vault, eth },
            BotAct::Payout { .. } => Self::Payout { vault },
        }
    }

    fn of_owner(vault: VaultId, act: OwnerAct) -> Option<Self> {
        match act {
            OwnerAct::Open { deposit, limits, .. } => Some(Self::Open { vault, deposit, limits }),
            OwnerAct::Presale { token, tokens } => Some(Self::Presale { vault, token, tokens }),
            OwnerAct::Deposit(eth) => Some(Self::Deposit { vault, eth }),
            OwnerAct::Withdraw(eth) => Some(Self::Withdraw { vault, eth }),
            OwnerAct::Pause => Some(Self::SetPaused { vault, paused: true }),
            OwnerAct::Resume => Some(Self::SetPaused { vault, paused: false }),
            OwnerAct::Close => Some(Self::Close { vault }),
            OwnerAct::SetSliders(_)
            | OwnerAct::AddStrategy { .. }
            | OwnerAct::DropStrategy { .. }
            | OwnerAct::WindDown => None,
        }
    }

    /// Refuses an operation that names a token beyond the first `count`.
    pub(crate) fn check_listed(&self, count: usize) -> Result<(), ChainError> {
        let last = match *self {
            Self::Launch { token } | Self::Presale { token, .. } => token,
            Self::Swap { order, .. } => order.token,
            Self::Harvest { source, target } => source.max(target),
            _ => return Ok(()),
        };
        if last.index() < count { Ok(()) } else { Err(ChainError::Unlisted(Box::new(*self))) }
    }
}
