// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IErrors, IMemecoin} from "./Interfaces.sol";

abstract contract Erc20 is IMemecoin, IErrors {
    uint8 public constant decimals = 18;

    // The simulator reads this from slot 0.
    mapping(address holder => uint256) public balanceOf;
    mapping(address owner => mapping(address spender => uint256)) public allowance;

    function transfer(address to, uint256 amount) external returns (bool) {
        move(msg.sender, to, amount);
        return true;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        emit Approval(msg.sender, spender, amount);
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        if (amount > allowance[from][msg.sender]) revert InsufficientAllowance();
        allowance[from][msg.sender] -= amount;
        move(from, to, amount);
        return true;
    }

    function move(address from, address to, uint256 amount) internal {
        uint256 held = balanceOf[from];
        if (amount > held) revert InsufficientBalance();
        // No balance can exceed the supply.
        unchecked {
            balanceOf[from] = held - amount;
            balanceOf[to] += amount;
        }
        emit Transfer(from, to, amount);
    }
}
