// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {BaseHook} from "@openzeppelin/uniswap-hooks/src/base/BaseHook.sol";
import {BaseHookFee} from "@openzeppelin/uniswap-hooks/src/fee/BaseHookFee.sol";
import {BaseOverrideFee} from "@openzeppelin/uniswap-hooks/src/fee/BaseOverrideFee.sol";
import {AntiSandwichHook} from "@openzeppelin/uniswap-hooks/src/general/AntiSandwichHook.sol";
import {IPoolManager} from "@uniswap/v4-core/src/interfaces/IPoolManager.sol";
import {BalanceDelta} from "@uniswap/v4-core/src/types/BalanceDelta.sol";
import {Currency} from "@uniswap/v4-core/src/types/Currency.sol";
import {PoolId} from "@uniswap/v4-core/src/types/PoolId.sol";
import {PoolKey} from "@uniswap/v4-core/src/types/PoolKey.sol";
import {SwapParams} from "@uniswap/v4-core/src/types/PoolOperation.sol";

/// Sets the pool's fee for each swap: 50% when the pool opens, halving every five minutes, and never under 1%.
contract HalvingFee is BaseOverrideFee {
    mapping(PoolId => uint256) private openedAt;

    constructor(IPoolManager manager) BaseHook(manager) {}

    function _afterInitialize(address sender, PoolKey calldata key, uint160 price, int24 tick)
        internal
        override
        returns (bytes4)
    {
        openedAt[key.toId()] = block.timestamp;
        return super._afterInitialize(sender, key, price, tick);
    }

    function _getFee(address, PoolKey calldata key, SwapParams calldata, bytes calldata)
        internal
        view
        override
        returns (uint24)
    {
        uint256 pips = 500_000 >> (block.timestamp - openedAt[key.toId()]) / 5 minutes;
        return uint24(pips > 10_000 ? pips : 10_000);
    }
}

/// Keeps a share of whatever a swap fetches: tokens from a buy, and ETH from a sale.
contract OutputFee is BaseHookFee {
    uint24 private immutable pips;

    constructor(IPoolManager manager, uint24 pips_) BaseHook(manager) {
        pips = pips_;
    }

    function handleHookFees(Currency[] memory) public override {}

    function _getHookFee(address, PoolKey calldata, SwapParams calldata, BalanceDelta, bytes calldata)
        internal
        view
        override
        returns (uint24)
    {
        return pips;
    }
}

/// Keeps what a swap of the pool's second currency would fetch beyond the prices at the top of its block.
contract NoSandwich is AntiSandwichHook {
    constructor(IPoolManager manager) BaseHook(manager) {}

    function _afterSwapHandler(PoolKey calldata, SwapParams calldata, BalanceDelta, uint256, uint256) internal override {}
}
