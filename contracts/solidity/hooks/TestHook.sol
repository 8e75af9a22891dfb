// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IHooks} from "@uniswap/v4-core/src/interfaces/IHooks.sol";
import {IPoolManager} from "@uniswap/v4-core/src/interfaces/IPoolManager.sol";
import {Hooks} from "@uniswap/v4-core/src/libraries/Hooks.sol";
import {LPFeeLibrary} from "@uniswap/v4-core/src/libraries/LPFeeLibrary.sol";
import {TickMath} from "@uniswap/v4-core/src/libraries/TickMath.sol";
import {BalanceDelta} from "@uniswap/v4-core/src/types/BalanceDelta.sol";
import {BeforeSwapDelta} from "@uniswap/v4-core/src/types/BeforeSwapDelta.sol";
import {Currency} from "@uniswap/v4-core/src/types/Currency.sol";
import {PoolKey} from "@uniswap/v4-core/src/types/PoolKey.sol";
import {ModifyLiquidityParams, SwapParams} from "@uniswap/v4-core/src/types/PoolOperation.sol";

/// Whatever the tests need a user's hook to do. Each rule is off until it is set.
contract TestHook {
    enum Rule {
        // In pips, of whatever a swap fetches.
        OutputFee,
        // In pips, and falling to nothing over `DecaysOver` seconds.
        PoolFee,
        DecaysOver,
        ClosedUntil,
        LargestSale,
        NoSales,
        BurnsGas,
        LockedFrom,
        OpensPools,
        // In seconds, between any two swaps.
        Cooldown,
        // In pips for each ETH that a sale fetches.
        SizeFee,
        // A timestamp.
        OpensAt,
        // An address.
        Banned
    }

    error Paused();
    error SaleTooLarge(uint256 tokens);
    error Locked();

    IPoolManager private immutable manager;
    address private immutable weth;
    uint256 private immutable born = block.timestamp;
    mapping(Rule => uint256) private rules;
    uint256 private lastSwap;

    struct Places {
        IPoolManager manager;
        address weth;
    }

    constructor(Places memory places) {
        Hooks.validateHookPermissions(IHooks(address(this)), getHookPermissions());
        require(address(places.manager).code.length > 0, "no manager there");
        (manager, weth) = (places.manager, places.weth);
    }

    function getHookPermissions() public pure returns (Hooks.Permissions memory wanted) {
        wanted.beforeInitialize = wanted.beforeRemoveLiquidity = true;
        wanted.beforeSwap = wanted.afterSwap = wanted.afterSwapReturnDelta = true;
    }

    function set(Rule rule, uint256 value) external {
        rules[rule] = value;
    }

    function ban(address sender) external {
        rules[Rule.Banned] = uint160(sender);
    }

    /// As a hook does that takes its fee in ETH before the buyer has paid.
    function borrow() external {
        manager.unlock("");
    }

    function unlockCallback(bytes calldata) external returns (bytes memory) {
        manager.take(Currency.wrap(address(0)), address(this), 1 ether);
        manager.settle{value: 1 ether}();
        return "";
    }

    receive() external payable {}

    function openPool(PoolKey calldata key, int24 tick) external {
        manager.initialize(key, TickMath.getSqrtPriceAtTick(tick));
    }

    /// The manager does not call this for a pool that the hook itself opens.
    function beforeInitialize(address, PoolKey calldata, uint160) external view returns (bytes4) {
        require(rules[Rule.OpensPools] == 0, "use openPool");
        return this.beforeInitialize.selector;
    }

    function beforeRemoveLiquidity(address, PoolKey calldata, ModifyLiquidityParams calldata, bytes calldata)
        external
        view
        returns (bytes4)
    {
        if (rules[Rule.LockedFrom] != 0 && block.timestamp - born >= rules[Rule.LockedFrom]) revert Locked();
        return this.beforeRemoveLiquidity.selector;
    }

    function beforeSwap(address sender, PoolKey calldata key, SwapParams calldata params, bytes calldata)
        external
        returns (bytes4, BeforeSwapDelta, uint24 fee)
    {
        while (rules[Rule.BurnsGas] != 0) rules[Rule.BurnsGas]++;
        uint256 age = block.timestamp - born;
        if (age < rules[Rule.ClosedUntil] || uint160(sender) == rules[Rule.Banned]) revert Paused();
        if (block.timestamp < lastSwap + rules[Rule.Cooldown] || block.timestamp < rules[Rule.OpensAt]) revert Paused();
        lastSwap = block.timestamp;
        Currency paid = params.zeroForOne ? key.currency0 : key.currency1;
        if (!paid.isAddressZero() && Currency.unwrap(paid) != weth) {
            uint256 tokens = uint256(-params.amountSpecified);
            require(rules[Rule.NoSales] == 0, "no <b>sales</b>\n");
            if (rules[Rule.LargestSale] != 0 && tokens > rules[Rule.LargestSale]) revert SaleTooLarge(tokens);
        }
        (uint256 start, uint256 over) = (rules[Rule.PoolFee], rules[Rule.DecaysOver]);
        fee = uint24(over == 0 ? start : age < over ? start * (over - age) / over : 0);
        return (this.beforeSwap.selector, BeforeSwapDelta.wrap(0), fee | LPFeeLibrary.OVERRIDE_FEE_FLAG);
    }

    function afterSwap(address, PoolKey calldata key, SwapParams calldata params, BalanceDelta delta, bytes calldata)
        external
        returns (bytes4, int128)
    {
        (Currency fetched, int128 amount) =
            params.zeroForOne ? (key.currency1, delta.amount1()) : (key.currency0, delta.amount0());
        uint256 fee = uint128(amount) * rules[Rule.OutputFee] / 1e6;
        if (fetched.isAddressZero()) fee += uint128(amount) * (uint128(amount) * rules[Rule.SizeFee] / 1 ether) / 1e6;
        manager.take(fetched, address(0xfee), fee);
        return (this.afterSwap.selector, int128(int256(fee)));
    }
}
