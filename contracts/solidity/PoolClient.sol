// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IHooks} from "@uniswap/v4-core/src/interfaces/IHooks.sol";
import {IPoolManager} from "@uniswap/v4-core/src/interfaces/IPoolManager.sol";
import {IUnlockCallback} from "@uniswap/v4-core/src/interfaces/callback/IUnlockCallback.sol";
import {BalanceDelta} from "@uniswap/v4-core/src/types/BalanceDelta.sol";
import {Currency} from "@uniswap/v4-core/src/types/Currency.sol";
import {PoolKey} from "@uniswap/v4-core/src/types/PoolKey.sol";

import {IErrors, IMemecoin, ITreasury, Listing, Wiring} from "./Interfaces.sol";
import {onlyFrom} from "./Rules.sol";
import {WrappedEther} from "./WrappedEther.sol";

/// What every contract that deals with the PoolManager needs. Each holds native ETH, whatever the pools do.
abstract contract PoolClient is IUnlockCallback, IErrors {
    IPoolManager internal immutable manager;
    address internal immutable treasury;
    address internal immutable weth;
    address private immutable hook;

    constructor(Wiring memory wiring) {
        manager = IPoolManager(wiring.manager);
        treasury = wiring.treasury;
        weth = wiring.weth;
        hook = wiring.hook;
    }

    receive() external payable {
        if (msg.sender != weth && msg.sender != treasury) onlyFrom(address(manager));
    }

    function listingOf(address token) internal view returns (Listing memory) {
        return ITreasury(treasury).listing(token);
    }

    function poolOf(address token, Listing memory listed) internal view returns (PoolKey memory) {
        (address first, address second) = weth < token ? (weth, token) : (token, weth);
        return PoolKey(Currency.wrap(first), Currency.wrap(second), listed.fee, listed.tickSpacing, IHooks(hook));
    }

    function split(BalanceDelta delta, address token) internal view returns (int128 eth, int128 tokens) {
        return weth < token ? (delta.amount0(), delta.amount1()) : (delta.amount1(), delta.amount0());
    }

    function payEth(uint256 amount) internal {
        if (weth == address(0)) {
            manager.settle{value: amount}();
        } else {
            WrappedEther(payable(weth)).deposit{value: amount}();
            payTokens(weth, amount);
        }
    }

    function takeEth(uint256 amount) internal {
        takeTokens(weth, amount);
        if (weth != address(0)) WrappedEther(payable(weth)).withdraw(amount);
    }

    function takeTokens(address token, uint256 amount) internal {
        manager.take(Currency.wrap(token), address(this), amount);
    }

    function payTokens(address token, uint256 amount) internal {
        manager.sync(Currency.wrap(token));
        IMemecoin(token).transfer(address(manager), amount);
        manager.settle();
    }
}
