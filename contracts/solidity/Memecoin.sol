// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {Erc20} from "./Erc20.sol";
import {Wiring} from "./Interfaces.sol";

/// An ERC-20 token with a fixed supply.
contract Memecoin is Erc20 {
    uint256 public immutable totalSupply;
    string public symbol;

    constructor(Wiring memory wiring, string memory symbol_, uint256 supply, uint256 outsideTokens) {
        symbol = symbol_;
        totalSupply = supply;
        balanceOf[wiring.treasury] = supply;
        emit Transfer(address(0), wiring.treasury, supply);
        move(wiring.treasury, wiring.outside, outsideTokens);
    }

    function name() external view returns (string memory) {
        return symbol;
    }
}
