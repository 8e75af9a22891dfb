// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IErrors} from "./Interfaces.sol";

// The whole, for a share.
uint256 constant BILLION = 1e9;

function onlyFrom(address allowed) view {
    if (msg.sender != allowed) revert IErrors.Unauthorized();
}

function sendEth(address to, uint256 amount) {
    (bool sent,) = to.call{value: amount}("");
    if (!sent) revert IErrors.TransferFailed();
}
