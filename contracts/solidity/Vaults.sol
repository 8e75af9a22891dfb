// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

import {IMemecoin, IVaults, Listing, Stage, Wiring} from "./Interfaces.sol";
import {PoolClient} from "./PoolClient.sol";
import {BILLION, onlyFrom, sendEth} from "./Rules.sol";
import {Swapper} from "./Swapper.sol";

/// Every vault. Owners move ETH in and out; only the operator trades, and only within the owner's limits.
contract Vaults is IVaults, Swapper {
    enum Status {
        Unopened,
        Active,
        Paused,
        Closed
    }

    struct Vault {
        uint256 eth;
        address owner;
        uint32 maxTrade;
        uint32 slippage;
        Status status;
    }

    address private immutable operator;
    address private immutable harvester;
    address private immutable outside;
    // A scenario may switch these guards off, to match the system that it stands for.
    bool private immutable rechecksPause;
    bool private immutable fixesHolders;

    // The simulator reads these from slots 0 and 1, and writes to them in a dry run.
    mapping(uint32 id => Vault) public vaults;
    mapping(uint32 id => mapping(address token => uint256)) public holdings;
    address[] private tokens;

    constructor(Wiring memory wiring, address[] memory tokens_, bool rechecksPause_, bool fixesHolders_)
        PoolClient(wiring)
    {
        operator = wiring.operator;
        harvester = wiring.harvester;
        outside = wiring.outside;
        tokens = tokens_;
        rechecksPause = rechecksPause_;
        fixesHolders = fixesHolders_;
    }

    function swap(uint32 id, address token, bool isBuy, uint128 amountIn, uint128 quotedOut)
        external
        returns (uint256 amountOut)
    {
        onlyFrom(operator);
        Vault storage vault = vaults[id];
        if (vault.status != Status.Active) {
            if (vault.status == Status.Unopened) revert NotOpen();
            if (rechecksPause || vault.status == Status.Closed) revert Paused();
        }
        Listing memory listed = listingOf(token);
        if (listed.stage != Stage.Trading) revert NotTradable();

        mapping(address => uint256) storage held = holdings[id];
        if (isBuy) {
            uint256 eth = vault.eth;
            if (amountIn > eth) revert InsufficientBalance();
            if (amountIn > eth * vault.maxTrade / BILLION) revert MaxTrade();
            vault.eth = eth - amountIn;
        } else {
            if (amountIn > held[token]) revert InsufficientBalance();
            held[token] -= amountIn;
        }

        amountOut = swapExactly(token, listed, isBuy, amountIn);
        if (amountOut < quotedOut * (BILLION - vault.slippage) / BILLION) revert Slippage();
        if (isBuy) held[token] += amountOut;
        else vault.eth += amountOut;
    }

    function quote(address token, Listing calldata listed, bool isBuy, uint128 amountIn) external {
        swapOrQuote(token, listed, isBuy, amountIn, false);
    }

    function open(uint32 id, uint32 maxTrade, uint32 slippage) external payable {
        if (vaults[id].status != Status.Unopened) revert VaultExists();
        if (maxTrade > BILLION || slippage > BILLION) revert BadLimits();
        vaults[id] = Vault(msg.value, msg.sender, maxTrade, slippage, Status.Active);
    }

    function deposit(uint32 id) external payable {
        ownVault(id).eth += msg.value;
    }

    function withdraw(uint32 id, uint256 eth) external {
        payOwner(ownVault(id), eth);
    }

    function setPaused(uint32 id, bool paused) external {
        ownVault(id).status = paused ? Status.Paused : Status.Active;
    }

    /// The owner joins the outside holders, who never trade.
    function close(uint32 id) external {
        Vault storage vault = ownVault(id);
        for (uint256 i = 0; i < tokens.length; i++) {
            address token = tokens[i];
            if (holdings[id][token] == 0) continue;
            if (fixesHolders && listingOf(token).stage == Stage.Harvested) revert UnpaidClaim();
            release(id, token, outside);
        }
        vault.status = Status.Closed;
        payOwner(vault, vault.eth);
    }

    function credit(uint32 id, address token, uint256 amount) external {
        if (msg.sender != treasury) onlyFrom(harvester);
        openVault(id);
        holdings[id][token] += amount;
    }

    /// Locks all that the vault holds of a token away in the treasury.
    function surrender(uint32 id, address token) external returns (uint256 amount) {
        onlyFrom(harvester);
        openVault(id);
        return release(id, token, treasury);
    }

    function release(uint32 id, address token, address to) private returns (uint256 amount) {
        amount = holdings[id][token];
        delete holdings[id][token];
        IMemecoin(token).transfer(to, amount);
    }

    function payOwner(Vault storage vault, uint256 eth) private {
        if (eth > vault.eth) revert InsufficientBalance();
        vault.eth -= eth;
        sendEth(vault.owner, eth);
    }

    function ownVault(uint32 id) private view returns (Vault storage vault) {
        vault = openVault(id);
        onlyFrom(vault.owner);
    }

    /// A paused vault is still open.
    function openVault(uint32 id) private view returns (Vault storage vault) {
        vault = vaults[id];
        if (vault.status != Status.Active && vault.status != Status.Paused) revert NotOpen();
    }
}
