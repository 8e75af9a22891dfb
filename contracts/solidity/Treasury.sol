// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {BalanceDelta} from "@uniswap/v4-core/src/types/BalanceDelta.sol";
import {Currency} from "@uniswap/v4-core/src/types/Currency.sol";
import {PoolKey} from "@uniswap/v4-core/src/types/PoolKey.sol";
import {ModifyLiquidityParams} from "@uniswap/v4-core/src/types/PoolOperation.sol";

import {IMemecoin, ITreasury, IVaults, Listing, Position, Stage, Wiring} from "./Interfaces.sol";
import {PoolClient} from "./PoolClient.sol";
import {onlyFrom, sendEth} from "./Rules.sol";

/// Holds the locked supply, owns each pool's positions, and says which tokens trade.
contract Treasury is ITreasury, PoolClient {
    /// The PoolManager's mapping of pools. An entry begins with the price.
    uint256 private constant POOLS_SLOT = 6;

    address private immutable admin;
    address private immutable vaults;
    address private immutable harvester;

    mapping(address token => Listing) private listings;
    mapping(address token => Position[]) private positions;

    constructor(Wiring memory wiring) PoolClient(wiring) {
        admin = wiring.admin;
        vaults = wiring.vaults;
        harvester = wiring.harvester;
    }

    function listing(address token) external view returns (Listing memory) {
        return listings[token];
    }

    /// A hook may have opened the pool already. The ETH that the positions do not need goes back.
    function launch(address token, uint24 fee, int24 tickSpacing, uint160 sqrtPriceX96, Position[] calldata ranges)
        external
        payable
    {
        onlyFrom(admin);
        if (listings[token].stage != Stage.Unlaunched) revert AlreadyLaunched();
        listings[token] = Listing(Stage.Trading, fee, tickSpacing);
        for (uint256 i = 0; i < ranges.length; i++) {
            positions[token].push(ranges[i]);
        }
        PoolKey memory key = poolOf(token, listings[token]);
        uint160 opened = uint160(uint256(manager.extsload(keccak256(abi.encode(key.toId(), POOLS_SLOT)))));
        if (opened == 0) manager.initialize(key, sqrtPriceX96);
        else if (opened != sqrtPriceX96) revert WrongPrice(opened, sqrtPriceX96);
        manager.unlock(abi.encode(token, 1));
        sendEth(admin, address(this).balance);
    }

    /// A real manager holds ETH for its other pools, and hooks count on that when they take a fee before it is paid.
    function fundOtherPools() external payable {
        onlyFrom(admin);
        manager.unlock(abi.encode(weth, 0));
    }

    function presale(uint32 id, address token, uint256 amount) external {
        onlyFrom(admin);
        // It would dilute a harvest's claims, or make one that nobody will pay.
        if (listings[token].stage == Stage.Harvested) revert NotTradable();
        IMemecoin(token).transfer(vaults, amount);
        IVaults(vaults).credit(id, token, amount);
    }

    /// Halts the token and empties its pool. The ETH goes to the harvester, and the tokens stay here.
    function pull(address token) external returns (uint256 eth) {
        onlyFrom(harvester);
        if (listings[token].stage != Stage.Trading) revert NotTradable();
        listings[token].stage = Stage.Harvested;
        manager.unlock(abi.encode(token, -1));
        eth = address(this).balance;
        sendEth(harvester, eth);
    }

    /// Adds all of a token's positions, or removes them. A sign of zero gives the treasury's ETH away.
    function unlockCallback(bytes calldata data) external returns (bytes memory) {
        onlyFrom(address(manager));
        (address token, int256 sign) = abi.decode(data, (address, int256));
        if (sign == 0) {
            uint256 given = address(this).balance;
            payEth(given);
            manager.clear(Currency.wrap(weth), given);
            return "";
        }
        PoolKey memory key = poolOf(token, listings[token]);
        BalanceDelta total;
        for (uint256 i = 0; i < positions[token].length; i++) {
            Position memory range = positions[token][i];
            int256 change = sign * int256(uint256(range.liquidity));
            // The first delta includes the fees that the position has earned.
            (BalanceDelta delta,) =
                manager.modifyLiquidity(key, ModifyLiquidityParams(range.lower, range.upper, change, bytes32(i)), "");
            total = total + delta;
        }
        (int128 eth, int128 tokens) = split(total, token);
        if (eth >= 0) takeEth(uint128(eth));
        else if (uint128(-eth) <= address(this).balance) payEth(uint128(-eth));
        else revert WrongValue();
        if (tokens >= 0) takeTokens(token, uint128(tokens));
        else payTokens(token, uint128(-tokens));
        return "";
    }
}
