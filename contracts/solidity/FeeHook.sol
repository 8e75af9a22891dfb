// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IPoolManager} from "@uniswap/v4-core/src/interfaces/IPoolManager.sol";
import {BalanceDelta} from "@uniswap/v4-core/src/types/BalanceDelta.sol";
import {BeforeSwapDelta, toBeforeSwapDelta} from "@uniswap/v4-core/src/types/BeforeSwapDelta.sol";
import {Currency} from "@uniswap/v4-core/src/types/Currency.sol";
import {PoolKey} from "@uniswap/v4-core/src/types/PoolKey.sol";
import {SwapParams} from "@uniswap/v4-core/src/types/PoolOperation.sol";

import {IErrors, IFeeHook} from "./Interfaces.sol";
import {BILLION, onlyFrom} from "./Rules.sol";

/// Takes a fee from the ETH leg of every swap, in pools against native ETH.
///
/// The low 14 bits of its address must be 0x00cc: before and after a swap, each returning a delta.
contract FeeHook is IFeeHook, IErrors {
    struct Terms {
        uint32 rate;
        uint32 launchRate;
        uint32 decaysOver;
        uint64 until;
    }

    IPoolManager private immutable manager;
    address private immutable deployer = msg.sender;

    mapping(address token => Terms) public terms;

    constructor(IPoolManager manager_) {
        manager = manager_;
    }

    function setFee(address token, uint32 rate, uint32 launchRate, uint32 decaysOver, uint64 until) external {
        onlyFrom(deployer);
        terms[token] = Terms(rate, launchRate, decaysOver, until);
    }

    function beforeSwap(address, PoolKey calldata key, SwapParams calldata params, bytes calldata)
        external
        returns (bytes4, BeforeSwapDelta, uint24)
    {
        onlyFrom(address(manager));
        if (params.amountSpecified > 0) revert ExactOutput();
        int128 fee = params.zeroForOne ? charge(key, uint256(-params.amountSpecified)) : int128(0);
        return (this.beforeSwap.selector, toBeforeSwapDelta(fee, 0), 0);
    }

    function afterSwap(address, PoolKey calldata key, SwapParams calldata params, BalanceDelta delta, bytes calldata)
        external
        returns (bytes4, int128)
    {
        onlyFrom(address(manager));
        return (this.afterSwap.selector, params.zeroForOne ? int128(0) : charge(key, uint128(delta.amount0())));
    }

    /// The deployer gets a claim on the manager's ETH, because a buyer's ETH has not arrived yet.
    function charge(PoolKey calldata key, uint256 eth) private returns (int128) {
        Terms storage own = terms[Currency.unwrap(key.currency1)];
        uint256 rate = own.rate;
        if (block.timestamp < own.until) {
            uint256 left = own.until - block.timestamp;
            rate += (own.launchRate - rate) * (left < own.decaysOver ? left : own.decaysOver) / own.decaysOver;
        }
        uint256 fee = eth * rate / BILLION;
        if (fee != 0) manager.mint(deployer, 0, fee);
        return int128(int256(fee));
    }
}
