//! Random operations, sensible or not. [`Twins`] compares the receipts and every balance after each.

use prelaunch_chain::{Chain, ChainError, Op};
use prelaunch_core::{Limits, Share, Side, TokenId, Tokens, VaultId, Wei};
use proptest::prelude::*;

use crate::twins::{Twins, VAULT_COUNT, buy, genesis, sell, swap, vaults};

/// Amounts are given as shares of the balances at the time, so that most operations get past the checks.
#[derive(Clone, Copy, Debug)]
struct Move {
    kind: u8,
    vault: VaultId,
    token: TokenId,
    other: TokenId,
    size: Share,
    limits: Limits,
}

fn any_move() -> impl Strategy<Value = Move> {
    let token = || (0..3u8).prop_map(TokenId);
    let share = || {
        prop_oneof![1 => 0..3u32, 6 => 0..=Share::ALL.0, 2 => Share::ALL.0..Share::ALL.0 + 2].prop_map(Share)
    };
    (0..64u8, 0..VAULT_COUNT, token(), token(), share(), share(), share()).prop_map(
        |(kind, vault, token, other, size, max_trade, slippage)| Move {
            kind,
            vault: VaultId(vault),
            token,
            other,
            size,
            limits: Limits { max_trade, slippage },
        },
    )
}

impl Move {
    fn ops(self, chain: &Chain) -> Vec<Op> {
        let Self { kind, vault, token, other, size, limits } = self;
        let eth = Wei(size.of(chain.vault_eth(vault).0));
        let tokens = Tokens(size.of(chain.vault_tokens(vault, token).0));
        vec![match kind {
            0 => Op::Close { vault },
            1..3 => Op::Launch { token },
            3..8 => Op::Open { vault, deposit: Wei(size.of(Wei::whole(200).0)), limits },
            8..11 => Op::Presale { vault, token, tokens: Tokens(size.of(Tokens::whole(200_000_000).0)) },
            11..14 => Op::Deposit { vault, eth: Wei(size.of(Wei::whole(20).0)) },
            14..16 => Op::Withdraw { vault, eth },
            16..19 => Op::SetPaused { vault, paused: kind == 16 },
            19..21 => Op::Harvest { source: token, target: other },
            21..26 => Op::Buyback { eth: Wei(size.of(chain.eth_books().harvester.0)) },
            26 => Op::Payout { vault },
            27 => Op::OutsidePayout,
            28..30 => return vaults().map(|vault| Op::Payout { vault }).chain([Op::OutsidePayout]).collect(),
            30..36 => swap(vault, Side::Buy, token, eth.0, eth.0 * 3_000_000),
            36..50 => buy(vault, token, eth),
            _ => sell(vault, token, tokens),
        }]
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases / 8, ..ProptestConfig::default() })]

    #[test]
    fn the_backends_agree(fee in 0..50_000_000u32, moves in prop::collection::vec(any_move(), 1..200)) {
        let mut genesis = genesis();
        genesis.tokens.iter_mut().for_each(|token| token.fee = Share(fee));
        let mut twins = Twins::opened(&genesis);
        for next in moves {
            for op in next.ops(&twins.evm) {
                let outcome = twins.execute(op);
                prop_assert!(matches!(outcome, Ok(_) | Err(ChainError::Refused(..))), "{outcome:?}");
            }
        }
    }
}
