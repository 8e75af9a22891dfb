//! Checks that no [`Op`] can reach, because the encoder always names the right sender.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolError, SolValue, sol};
use prelaunch_chain::evm::Transaction;
use prelaunch_chain::evm::accounts::{
    self, ADMIN, HARVESTER, HOOK, OPERATOR, OUTSIDE, OWNER, TREASURY, VAULTS,
};
use prelaunch_chain::{Op, Refusal};
use prelaunch_contracts::abi::{IErrors, IFeeHook, IMemecoin, ITreasury, IVaults};
use prelaunch_core::{Tokens, Wei};

use crate::replay::{encoded, opened, send_all};
use crate::twins::{ANN, BEN, FERN, MOSS, REED, buy, genesis};

sol! {
    struct PoolKey { address currency0; address currency1; uint24 fee; int24 tickSpacing; address hooks; }
    struct SwapParams { bool zeroForOne; int256 amountSpecified; uint160 sqrtPriceLimitX96; }

    function beforeSwap(address sender, PoolKey key, SwapParams params, bytes data);
    function afterSwap(address sender, PoolKey key, SwapParams params, int256 delta, bytes data);
    function unlockCallback(bytes data);
}

#[test]
fn each_operation_has_one_rightful_sender() {
    let (encoder, mut evm) = opened();
    let ops = [
        buy(ANN, MOSS, Wei::whole(1)),
        Op::Launch { token: REED },
        Op::Presale { vault: ANN, token: MOSS, tokens: Tokens(1) },
        Op::Deposit { vault: ANN, eth: Wei(1) },
        Op::Withdraw { vault: ANN, eth: Wei(1) },
        Op::SetPaused { vault: ANN, paused: true },
        Op::Close { vault: BEN },
        Op::Harvest { source: MOSS, target: FERN },
        Op::Buyback { eth: Wei::whole(1) },
        Op::Payout { vault: ANN },
        Op::OutsidePayout,
    ];
    for op in ops {
        let rightful = encoded(&encoder, &op);
        for from in [ADMIN, OPERATOR, OWNER].into_iter().filter(|&from| from != rightful.from) {
            let sent = evm.send(&Transaction { from, value: Wei::ZERO, ..rightful.clone() }).unwrap();
            assert_eq!(sent.refusal(), Some(Refusal::Unauthorized), "{op:?} from {from}");
        }
        assert!(evm.send(&rightful).unwrap().succeeded, "{op:?}");
    }
}

#[test]
fn what_is_for_contracts_is_closed_even_to_the_admin() {
    let (_, mut evm) = opened();
    let token = accounts::token(MOSS);
    // All of their arguments may be zero.
    fn zeroed<C: alloy_sol_types::SolCall>(to: Address) -> Transaction {
        Transaction::new(ADMIN, Some(to), [&C::SELECTOR[..], &[0; 32 * 12]].concat())
    }
    let calls = [
        Transaction { from: OWNER, ..zeroed::<IFeeHook::setFeeCall>(HOOK) },
        Transaction::call(ADMIN, TREASURY, &ITreasury::pullCall { token }),
        Transaction::call(ADMIN, VAULTS, &IVaults::creditCall { id: ANN.0, token, amount: U256::ONE }),
        Transaction::call(ADMIN, VAULTS, &IVaults::surrenderCall { id: ANN.0, token }),
        zeroed::<beforeSwapCall>(HOOK),
        zeroed::<afterSwapCall>(HOOK),
        zeroed::<unlockCallbackCall>(TREASURY),
        zeroed::<unlockCallbackCall>(VAULTS),
        zeroed::<unlockCallbackCall>(HARVESTER),
        Transaction::new(ADMIN, Some(VAULTS), Vec::new()).paying(Wei(1)),
    ];
    for call in calls {
        assert_eq!(evm.send(&call).unwrap().refusal(), Some(Refusal::Unauthorized), "{call:?}");
    }
}

#[test]
fn a_launch_needs_its_whole_cost() {
    let (encoder, mut evm) = opened();
    let (launch, (cost, _)) =
        (encoded(&encoder, &Op::Launch { token: REED }), genesis().pool(REED).unwrap().cost());
    let short = evm.send(&launch.clone().paying(cost - Wei(1))).unwrap();
    assert_eq!(*short.output, IErrors::WrongValue::SELECTOR[..]);
    assert!(evm.send(&launch.paying(cost)).unwrap().succeeded);
}

#[test]
fn a_memecoin_can_be_spent_only_up_to_the_allowance() {
    let (_, mut evm) = opened();
    let token = accounts::token(MOSS);
    let approve = IMemecoin::approveCall { spender: OPERATOR, amount: U256::from(5) };
    let spend = IMemecoin::transferFromCall { from: OUTSIDE, to: OWNER, amount: U256::from(3) };
    let spend = Transaction::call(OPERATOR, token, &spend);
    send_all(&mut evm, &[Transaction::call(OUTSIDE, token, &approve), spend.clone()]);
    assert_eq!(*evm.send(&spend).unwrap().output, IErrors::InsufficientAllowance::SELECTOR[..]);
    let balance = Transaction::call(OWNER, token, &IMemecoin::balanceOfCall { holder: OWNER });
    assert_eq!(*evm.send(&balance).unwrap().output, U256::from(3).abi_encode());
}
