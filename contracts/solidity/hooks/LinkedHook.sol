// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {BeforeSwapDelta} from "@uniswap/v4-core/src/types/BeforeSwapDelta.sol";
import {PoolKey} from "@uniswap/v4-core/src/types/PoolKey.sol";
import {SwapParams} from "@uniswap/v4-core/src/types/PoolOperation.sol";

library Pips {
    function overriding(uint24 pips) external pure returns (uint24) {
        return pips | 0x400000;
    }
}

contract FeeBoard {
    uint24 public pips;

    function set(uint24 pips_) external {
        pips = pips_;
    }
}

/// For the tests: it needs a library and a helper to set a pool's fee. Its flags are 0x0080.
contract LinkedHook {
    FeeBoard private immutable board;

    constructor(FeeBoard board_) {
        board_.pips();
        board = board_;
    }

    function beforeSwap(address, PoolKey calldata, SwapParams calldata, bytes calldata)
        external
        view
        returns (bytes4, BeforeSwapDelta, uint24)
    {
        return (this.beforeSwap.selector, BeforeSwapDelta.wrap(0), Pips.overriding(board.pips()));
    }
}
