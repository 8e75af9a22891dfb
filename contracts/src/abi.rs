//! Calls, errors and events. Ours come from the file that the contracts inherit, so they cannot drift.

#![expect(clippy::too_many_arguments, reason = "the bindings take one for each of an event's fields")]

use alloy_sol_types::sol;

sol!("solidity/Interfaces.sol");

sol! {
    struct PoolKey {
        address currency0;
        address currency1;
        uint24 fee;
        int24 tickSpacing;
        address hooks;
    }

    /// As the usual base contracts of hooks have it. Their struct of 14 flags is encoded as this array is.
    function getHookPermissions() returns (bool[14]);

    /// The little of Uniswap's PoolManager that is read from outside the EVM.
    interface IPoolManager {
        /// The amounts are the pool's, without the hook's fee, and negative when they are paid in.
        event Swap(
            bytes32 indexed id,
            address indexed sender,
            int128 amount0,
            int128 amount1,
            uint160 sqrtPriceX96,
            uint128 liquidity,
            int24 tick,
            uint24 fee
        );

        error HookAddressNotValid(address hooks);
        error PriceLimitAlreadyExceeded(uint160 current, uint160 limit);
        error WrappedError(address target, bytes4 selector, bytes reason, bytes details);
    }
}
