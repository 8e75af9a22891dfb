// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {Erc20} from "./Erc20.sol";
import {sendEth} from "./Rules.sol";

/// Its code is placed at WETH's usual address, so it has no constructor.
contract WrappedEther is Erc20 {
    string public constant name = "Wrapped Ether";
    string public constant symbol = "WETH";

    receive() external payable {
        deposit();
    }

    function deposit() public payable {
        balanceOf[msg.sender] += msg.value;
    }

    function withdraw(uint256 amount) external {
        if (amount > balanceOf[msg.sender]) revert InsufficientBalance();
        balanceOf[msg.sender] -= amount;
        sendEth(msg.sender, amount);
    }

    function totalSupply() external view returns (uint256) {
        return address(this).balance;
    }
}
