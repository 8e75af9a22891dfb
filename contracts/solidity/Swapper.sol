// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {BalanceDelta} from "@uniswap/v4-core/src/types/BalanceDelta.sol";
import {SwapParams} from "@uniswap/v4-core/src/types/PoolOperation.sol";

import {Listing} from "./Interfaces.sol";
import {PoolClient} from "./PoolClient.sol";
import {onlyFrom} from "./Rules.sol";

/// Exact-input swaps out of the contract's own balances.
abstract contract Swapper is PoolClient {
    /// One unit inside the prices of the last ticks at the widest spacing, so that no swap leaves the full range.
    uint160 private constant LOWEST_PRICE = 4882342484 + 1;
    uint160 private constant HIGHEST_PRICE = 1285674193525225960931428818329612294805955579966 - 1;

    /// Spends all of `amountIn` and fetches something, or reverts.
    function swapExactly(address token, Listing memory listed, bool isBuy, uint256 amountIn)
        internal
        returns (uint256 amountOut)
    {
        return swapOrQuote(token, listed, isBuy, amountIn, true);
    }

    function swapOrQuote(address token, Listing memory listed, bool isBuy, uint256 amountIn, bool settles)
        internal
        returns (uint256 amountOut)
    {
        if (amountIn == 0) revert Slippage();
        return abi.decode(manager.unlock(abi.encode(token, listed, isBuy, amountIn, settles)), (uint256));
    }

    function unlockCallback(bytes calldata data) external returns (bytes memory) {
        onlyFrom(address(manager));
        (address token, Listing memory listed, bool isBuy, uint256 amountIn, bool settles) =
            abi.decode(data, (address, Listing, bool, uint256, bool));
        int256 specified = -int256(amountIn);
        bool down = isBuy == weth < token;
        BalanceDelta delta =
            manager.swap(poolOf(token, listed), SwapParams(down, specified, down ? LOWEST_PRICE : HIGHEST_PRICE), "");
        (int128 paid, int128 fetched) = down ? (delta.amount0(), delta.amount1()) : (delta.amount1(), delta.amount0());
        if (paid != specified || fetched <= 0) revert Slippage();
        if (!settles) revert Quoted(uint128(fetched));

        if (isBuy) {
            payEth(amountIn);
            takeTokens(token, uint128(fetched));
        } else {
            payTokens(token, amountIn);
            takeEth(uint128(fetched));
        }
        return abi.encode(fetched);
    }
}
