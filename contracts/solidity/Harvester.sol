// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IHarvester, IMemecoin, ITreasury, IVaults, Stage, Wiring} from "./Interfaces.sol";
import {PoolClient} from "./PoolClient.sol";
import {onlyFrom} from "./Rules.sol";
import {Swapper} from "./Swapper.sol";

/// Turns one token's liquidity into another token, and shares that among the first one's holders.
contract Harvester is IHarvester, Swapper {
    struct Harvest {
        address source;
        address target;
        bool paying;
        // Of the source, by vaults and outside holders, when it was halted.
        uint256 held;
        uint256 unspent;
        uint256 bought;
    }

    address private immutable admin;
    address private immutable vaults;
    address private immutable outside;

    Harvest public current;

    constructor(Wiring memory wiring) PoolClient(wiring) {
        admin = wiring.admin;
        vaults = wiring.vaults;
        outside = wiring.outside;
    }

    modifier duringHarvest() {
        onlyFrom(admin);
        if (current.source == address(0)) revert NoHarvest();
        _;
    }

    function harvest(address source, address target) external returns (uint256 eth) {
        onlyFrom(admin);
        if (current.source != address(0)) revert HarvestOpen();
        if (source == target) revert SameToken();
        if (listingOf(target).stage != Stage.Trading) revert NotTradable();
        eth = ITreasury(treasury).pull(source);
        uint256 held = IMemecoin(source).balanceOf(vaults) + IMemecoin(source).balanceOf(outside);
        current = Harvest({source: source, target: target, paying: false, held: held, unspent: eth, bought: 0});
    }

    function buyBack(uint128 eth) external duringHarvest returns (uint256 tokens) {
        // Otherwise equal claims would be paid unequally.
        if (current.paying) revert PayoutsBegun();
        if (eth > current.unspent) revert InsufficientBalance();
        current.unspent -= eth;
        tokens = swapExactly(current.target, listingOf(current.target), true, eth);
        current.bought += tokens;
    }

    function payVault(uint32 id) external duringHarvest returns (uint256 tokens) {
        uint256 claim = IVaults(vaults).surrender(id, current.source);
        if (claim == 0) revert NoClaim();
        current.paying = true;
        tokens = current.bought * claim / current.held;
        IMemecoin(current.target).transfer(vaults, tokens);
        IVaults(vaults).credit(id, current.target, tokens);
    }

    /// What is left is the outside holders' share and the rounding dust. Unspent ETH stays here for good.
    function payOutside() external duringHarvest returns (uint256 tokens) {
        if (IMemecoin(current.source).balanceOf(vaults) != 0) revert UnpaidClaim();
        IMemecoin target = IMemecoin(current.target);
        delete current;
        tokens = target.balanceOf(address(this));
        target.transfer(outside, tokens);
    }
}
