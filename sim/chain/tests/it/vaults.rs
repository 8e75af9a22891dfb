//! The vault contract's checks, and what owners can do.

use prelaunch_chain::{Backend, Chain, ChainError, EthBooks, Genesis, Op, Receipt, Refusal};
use prelaunch_core::{Limits, Revert, Share, Side, TokenId, Tokens, VaultId, Wei};

use crate::twins::{ANN, BEN, FERN, MOSS, NO_LIMITS, REED, Twins, buy, genesis, sell, swap};

const CAT: VaultId = VaultId(2);

/// Cat has 10 ETH, may spend a quarter at once, and accepts 1% slippage.
fn with_limits() -> Twins {
    let mut twins = Twins::opened(&genesis());
    let limits = Limits { max_trade: Share::percent(25), slippage: Share::percent(1) };
    twins.done(Op::Open { vault: CAT, deposit: Wei::whole(10), limits });
    twins
}

#[track_caller]
fn reverts(twins: &mut Twins, op: Op, revert: Revert) {
    assert_eq!(twins.execute(op), Ok(Receipt::Reverted(revert)));
}

#[test]
fn a_swap_gives_the_first_check_that_it_fails() {
    let mut twins = with_limits();
    let greedy = |token, eth| swap(CAT, Side::Buy, token, Wei::whole(eth).0, u128::MAX);
    twins.done(Op::SetPaused { vault: CAT, paused: true });
    reverts(&mut twins, greedy(REED, 11), Revert::Paused);
    twins.done(Op::SetPaused { vault: CAT, paused: false });
    reverts(&mut twins, greedy(REED, 11), Revert::NotTradable);
    reverts(&mut twins, greedy(MOSS, 11), Revert::InsufficientBalance);
    reverts(&mut twins, greedy(MOSS, 10), Revert::MaxTrade);
    reverts(&mut twins, greedy(MOSS, 2), Revert::Slippage);
    assert_eq!(twins.evm.vault_eth(CAT), Wei::whole(10));
}

#[test]
fn the_largest_trade_binds_buys_to_the_wei_and_leaves_sells_alone() {
    let mut twins = with_limits();
    let quarter = Wei(Wei::whole(10).0 / 4);
    reverts(&mut twins, buy(CAT, MOSS, quarter + Wei(1)), Revert::MaxTrade);
    let held = twins.filled(buy(CAT, MOSS, quarter)).tokens;
    reverts(&mut twins, buy(CAT, MOSS, quarter), Revert::MaxTrade);
    reverts(&mut twins, sell(CAT, MOSS, held + Tokens(1)), Revert::InsufficientBalance);
    assert_eq!(twins.filled(sell(CAT, MOSS, held)).tokens, held);
}

#[test]
fn slippage_binds_to_the_last_unit() {
    let mut twins = with_limits();
    twins.done(Op::Presale { vault: CAT, token: MOSS, tokens: Tokens::whole(1) });
    for &side in Side::ALL {
        let quoting = |quoted| swap(CAT, side, MOSS, Wei::whole(1).0, quoted);
        let out = twins.clone().filled(quoting(0)).amount_out(side);
        let too_hopeful = ((out + 1) * 100).div_ceil(99);
        reverts(&mut twins, quoting(too_hopeful), Revert::Slippage);
        assert_eq!(twins.filled(quoting(too_hopeful - 1)).amount_out(side), out);
    }
}

#[test]
fn a_swap_must_fetch_something() {
    let mut twins = Twins::opened(&genesis());
    twins.done(Op::Presale { vault: ANN, token: MOSS, tokens: Tokens(1_000) });
    for op in [buy(ANN, MOSS, Wei(0)), buy(ANN, MOSS, Wei(1)), sell(ANN, MOSS, Tokens(1_000))] {
        reverts(&mut twins, op, Revert::Slippage);
    }
}

#[test]
fn closing_hands_everything_over() {
    let mut twins = Twins::opened(&genesis());
    let bought = twins.filled(buy(ANN, FERN, Wei::whole(3))).tokens;
    twins.done(Op::Deposit { vault: ANN, eth: Wei::whole(5) });
    twins.done(Op::Withdraw { vault: ANN, eth: Wei::whole(1) });
    assert_eq!(twins.evm.vault_eth(ANN), Wei::whole(11));

    twins.done(Op::Close { vault: ANN });
    assert_eq!(twins.evm.eth_books().owners, EthBooks::OWNERS_START - Wei::whole(10 + 3));
    assert_eq!(twins.evm.token_books(FERN).outside, Tokens::whole(300_000_000) + bought);
    reverts(&mut twins, buy(ANN, FERN, Wei(1)), Revert::Paused);
    twins.refuses(Op::SetPaused { vault: ANN, paused: false }, Refusal::NotOpen);
    twins.refuses(Op::Deposit { vault: ANN, eth: Wei(1) }, Refusal::NotOpen);
    twins.refuses(Op::Open { vault: ANN, deposit: Wei(1), limits: NO_LIMITS }, Refusal::VaultExists);
}

#[test]
fn a_mistaken_operation_is_an_error() {
    let mut twins = Twins::opened(&genesis());
    let limits = Limits { slippage: Share::percent(101), ..NO_LIMITS };
    twins.refuses(Op::Open { vault: CAT, deposit: Wei(1), limits }, Refusal::BadLimits);
    twins.refuses(buy(CAT, MOSS, Wei(1)), Refusal::NotOpen);
    twins.refuses(Op::Presale { vault: CAT, token: MOSS, tokens: Tokens(1) }, Refusal::NotOpen);
    twins.refuses(Op::Withdraw { vault: BEN, eth: Wei::whole(10) + Wei(1) }, Refusal::InsufficientBalance);
    twins.refuses(Op::Deposit { vault: BEN, eth: EthBooks::OWNERS_START }, Refusal::InsufficientBalance);
    twins.refuses(Op::Launch { token: MOSS }, Refusal::AlreadyLaunched);

    let all_locked = Op::Presale { vault: BEN, token: REED, tokens: Tokens::whole(700_000_000) };
    twins.done(all_locked);
    twins.refuses(all_locked, Refusal::InsufficientBalance);
    twins.refuses(Op::Launch { token: REED }, Refusal::InsufficientBalance);

    let unlisted = Op::Launch { token: TokenId(3) };
    assert_eq!(twins.execute(unlisted), Err(ChainError::Unlisted(Box::new(unlisted))));
}

#[test]
fn an_unsound_genesis_is_an_error() {
    let error = |change: fn(&mut Genesis)| {
        let mut genesis = genesis();
        change(&mut genesis);
        let [evm, native] =
            [Backend::Evm, Backend::Native].map(|backend| Chain::new(backend, &genesis).err());
        assert_eq!(evm, native);
        evm.unwrap().to_string()
    };
    assert!(error(|genesis| genesis.tokens[0].fee = Share::percent(51)).contains("a fee of 51%"));
    assert!(error(|genesis| genesis.tokens[1].pool_eth = Wei(5)).contains("FERN needs from 0.000001"));
    assert!(error(|genesis| genesis.tokens[1].pool_tokens = Tokens(5)).contains("FERN needs from 1 to"));
    assert!(error(|genesis| genesis.tokens[2].supply = Tokens::whole(5)).contains("REED gives its pool"));
    assert!(
        error(|genesis| genesis.tokens[2].supply = Tokens(u128::MAX)).contains("REED has a supply above")
    );
}

#[test]
fn a_clone_goes_its_own_way_on_any_thread() {
    let mut original = Twins::opened(&genesis());
    let mut clone = original.clone();
    let op = buy(ANN, MOSS, Wei::whole(1));
    let first = original.filled(op);
    let second = original.filled(op);
    assert_ne!(first, second);

    assert_eq!(clone.evm.vault_eth(ANN), Wei::whole(10));
    assert_eq!(std::thread::spawn(move || clone.filled(op)).join().unwrap(), first);
    assert_eq!(original.evm.vault_tokens(ANN, MOSS), first.tokens + second.tokens);
}
