// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IPoolManager} from "@uniswap/v4-core/src/interfaces/IPoolManager.sol";
import {BalanceDelta} from "@uniswap/v4-core/src/types/BalanceDelta.sol";
import {PoolKey} from "@uniswap/v4-core/src/types/PoolKey.sol";
import {SwapParams} from "@uniswap/v4-core/src/types/PoolOperation.sol";

/// An example of a team's own hook, for pools against native ETH: it taxes sales, and can limit the size of a buy.
///
/// Its flags are 0x0044: after a swap, returning a delta.
contract SellTaxHook {
    error NotAllowed();
    error BuyTooLarge(uint256 eth, uint256 limit);

    IPoolManager private immutable manager;
    address private immutable owner = msg.sender;
    uint256 private immutable taxBasisPoints;
    uint256 public largestBuy = type(uint256).max;

    constructor(IPoolManager manager_, uint256 taxBasisPoints_) {
        manager = manager_;
        taxBasisPoints = taxBasisPoints_;
    }

    function setLargestBuy(uint256 eth) external {
        if (msg.sender != owner) revert NotAllowed();
        largestBuy = eth;
    }

    function afterSwap(address, PoolKey calldata key, SwapParams calldata params, BalanceDelta delta, bytes calldata)
        external
        returns (bytes4, int128)
    {
        if (msg.sender != address(manager) || params.amountSpecified > 0) revert NotAllowed();
        if (params.zeroForOne) {
            uint256 eth = uint256(-params.amountSpecified);
            if (eth > largestBuy) revert BuyTooLarge(eth, largestBuy);
            return (this.afterSwap.selector, 0);
        }
        uint256 tax = uint128(delta.amount0()) * taxBasisPoints / 10_000;
        manager.take(key.currency0, owner, tax);
        return (this.afterSwap.selector, int128(int256(tax)));
    }
}
