// SPDX-License-Identifier: MIT
pragma solidity 0.8.26;

// The Rust bindings are generated from this file, so it imports nothing.
// Shares are in billionths. An `id` is a vault's number.

/// Who is who. The contracts refer to each other, so the admin works out their addresses before deploying.
struct Wiring {
    address manager;
    address hook;
    address treasury;
    address vaults;
    address harvester;
    address admin;
    address operator;
    address outside;
    // Zero where pools hold native ETH.
    address weth;
}

enum Stage {
    Unlaunched,
    Trading,
    Harvested
}

/// Whether a token trades, and the parts of its pool's key that are its own.
struct Listing {
    Stage stage;
    uint24 fee;
    int24 tickSpacing;
}

struct Position {
    int24 lower;
    int24 upper;
    uint128 liquidity;
}

interface IErrors {
    error Unauthorized();
    error VaultExists();
    error NotOpen();
    error BadLimits();
    error Paused();
    error NotTradable();
    error InsufficientBalance();
    error MaxTrade();
    error Slippage();
    error AlreadyLaunched();
    error SameToken();
    error HarvestOpen();
    error NoHarvest();
    error PayoutsBegun();
    error NoClaim();
    error UnpaidClaim();
    error InsufficientAllowance();
    error WrongValue();
    error TransferFailed();
    error ExactOutput();
    error Quoted(uint256 amountOut);
    error WrongPrice(uint160 opened, uint160 wanted);
}

interface IMemecoin {
    event Transfer(address indexed from, address indexed to, uint256 amount);
    event Approval(address indexed owner, address indexed spender, uint256 amount);

    function balanceOf(address holder) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
    function approve(address spender, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

interface IFeeHook {
    // The deployer's. The rate falls in a straight line from `launchRate`, and reaches `rate` at the time `until`.
    function setFee(address token, uint32 rate, uint32 launchRate, uint32 decaysOver, uint64 until) external;
}

interface ITreasury {
    function listing(address token) external view returns (Listing memory);

    // The admin's.
    function launch(address token, uint24 fee, int24 tickSpacing, uint160 sqrtPriceX96, Position[] calldata ranges)
        external
        payable;
    function fundOtherPools() external payable;
    function presale(uint32 id, address token, uint256 amount) external;

    // The harvester's.
    function pull(address token) external returns (uint256 eth);
}

interface IVaults {
    // Whoever opens a vault owns it.
    function open(uint32 id, uint32 maxTrade, uint32 slippage) external payable;

    // The owner's.
    function deposit(uint32 id) external payable;
    function withdraw(uint32 id, uint256 eth) external;
    function setPaused(uint32 id, bool paused) external;
    function close(uint32 id) external;

    // The operator's.
    function swap(uint32 id, address token, bool isBuy, uint128 amountIn, uint128 quotedOut)
        external
        returns (uint256 amountOut);

    // Anyone's. It always reverts, with `Quoted` if the swap would settle. It costs less, since nothing is paid.
    function quote(address token, Listing calldata listed, bool isBuy, uint128 amountIn) external;

    // The treasury's and the harvester's, after they have sent the tokens.
    function credit(uint32 id, address token, uint256 amount) external;

    // The harvester's.
    function surrender(uint32 id, address token) external returns (uint256 amount);
}

interface IHarvester {
    // The admin's.
    function harvest(address source, address target) external returns (uint256 eth);
    function buyBack(uint128 eth) external returns (uint256 tokens);
    function payVault(uint32 id) external returns (uint256 tokens);
    function payOutside() external returns (uint256 tokens);
}
