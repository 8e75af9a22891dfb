//! From a genesis and operations to transactions.

use alloy_primitives::aliases::{I24, U24};
use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::{SolCall, SolValue};
use prelaunch_contracts::Contract;
use prelaunch_contracts::abi::{self, IFeeHook, IHarvester, ITreasury, IVaults, PoolKey, Position, Wiring};
use prelaunch_core::{Guard, Side, SqrtPrice, Time, TokenId, Wei};
use prelaunch_pool::hook::{Flags, Moment, Pair};
use prelaunch_pool::{Fees, Pool, price_at_tick};

use super::accounts::{
    self, ADMIN, HARVESTER, HOOK, OPERATOR, OUTSIDE, OWNER, POOL_MANAGER, TREASURY, VAULTS, WETH,
};
use super::hook::{self, UsersHook};
use crate::{ChainError, Genesis, Op};

/// In a pool's key, in place of a fee.
const DYNAMIC_FEE: u32 = 0x80_0000;
/// What the PoolManager holds from the start beside a user's hook.
const OTHER_POOLS: Wei = Wei::whole(1_000_000);

/// Needs no chain state, so a stored run's transactions can be had from its events alone.
#[derive(Clone)]
pub struct Encoder {
    pub(super) genesis: Genesis,
    pub(super) hook: Option<UsersHook>,
    pools: Vec<Pool>,
    /// By token: who deploys it, and its address.
    tokens: Vec<(Address, Address)>,
    pool_ids: Vec<B256>,
}

/// To be sent at a gas price of zero, under the Cancun rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transaction {
    pub from: Address,
    /// `None` deploys a contract.
    pub to: Option<Address>,
    pub value: Wei,
    pub data: Bytes,
    pub block: Block,
    /// The scenario key that asks for it, if it sets a user's hook up.
    pub key: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub number: u64,
    pub timestamp: u64,
}

impl Block {
    /// At the start of 2026. Neither number is small, since contracts take a zero in storage for long ago.
    pub const FIRST: Self = Self { number: 1_000_000, timestamp: 1_767_225_600 };
}

impl Encoder {
    pub fn new(genesis: &Genesis) -> Result<Self, ChainError> {
        let flags =
            genesis.hook.as_ref().map(|plan| plan.flags.map_or_else(|| hook::wanted_flags(genesis), Ok));
        Self::with_flags(genesis, flags.transpose()?.unwrap_or(Flags(0)))
    }

    pub(super) fn with_flags(genesis: &Genesis, flags: Flags) -> Result<Self, ChainError> {
        let pools = genesis.pools().map_err(ChainError::Genesis)?;
        let hook = genesis.hook.as_ref().map(|plan| UsersHook::new(plan, flags)).transpose()?;
        let mut encoder =
            Self { genesis: genesis.clone(), hook, pools, tokens: Vec::new(), pool_ids: Vec::new() };
        encoder.tokens = encoder.token_ids().map(|token| encoder.place_token(token)).collect();
        encoder.pool_ids =
            encoder.token_ids().map(|token| keccak256(encoder.pool_key(token).abi_encode())).collect();
        let calls = encoder.hook.as_ref().map(|hook| hook.encode_setup(&encoder)).transpose()?;
        encoder.hook.iter_mut().zip(calls).for_each(|(hook, calls)| hook.calls = calls);
        Ok(encoder)
    }

    /// The code that an account has before the first transaction.
    pub fn placed_code(&self) -> Option<(Address, Bytes)> {
        (self.cash() == WETH).then(|| (WETH, Contract::WrappedEther.deployment(&[]).into()))
    }

    /// What turns a chain with only [`accounts::FUNDS`] and [`Self::placed_code`] into the genesis.
    pub fn deployment(&self) -> Vec<Transaction> {
        let wiring = self.wiring();
        let [rechecks, fixes] =
            [Guard::RecheckPause, Guard::FixHolders].map(|guard| self.genesis.guards.has(guard));
        let addresses = Vec::from_iter(self.token_ids().map(|token| self.token(token)));
        let contracts = [
            (Contract::PoolManager, ADMIN.abi_encode()),
            (Contract::FeeHook, POOL_MANAGER.abi_encode()),
            (Contract::Treasury, wiring.abi_encode()),
            (Contract::Vaults, (wiring.clone(), addresses, rechecks, fixes).abi_encode_params()),
            (Contract::Harvester, wiring.abi_encode()),
        ];
        let tokens = self.genesis.tokens.iter().zip(&self.tokens).map(|(token, &(from, _))| {
            let (supply, outside) = (U256::from(token.supply.0), U256::from(token.outside_tokens.0));
            let arguments = (wiring.clone(), token.symbol.clone(), supply, outside).abi_encode_params();
            Transaction::new(from, None, Contract::Memecoin.deployment(&arguments))
        });
        let deploy = |(contract, arguments): (Contract, Vec<u8>)| {
            Transaction::new(ADMIN, None, contract.deployment(&arguments))
        };
        let setup = match &self.hook {
            Some(hook) => {
                let fund =
                    Transaction::call(ADMIN, TREASURY, &ITreasury::fundOtherPoolsCall {}).paying(OTHER_POOLS);
                [fund].into_iter().chain(hook.calls_at(Moment::Start, None)).collect()
            }
            None => Vec::from_iter(self.token_ids().map(|token| self.set_fee(token))),
        };
        contracts.into_iter().map(deploy).chain(tokens).chain(setup).collect()
    }

    /// The first argument of most of our constructors.
    pub fn wiring(&self) -> Wiring {
        Wiring {
            manager: POOL_MANAGER,
            hook: self.hook.as_ref().map_or(HOOK, |hook| hook.address),
            treasury: TREASURY,
            vaults: VAULTS,
            harvester: HARVESTER,
            admin: ADMIN,
            operator: OPERATOR,
            outside: OUTSIDE,
            weth: self.cash(),
        }
    }

    /// One transaction, unless a user's hook asks for calls around a launch.
    pub fn encode(&self, op: &Op, time: Time) -> Result<Vec<Transaction>, ChainError> {
        op.check_listed(self.tokens.len())?;
        let mut all = vec![self.transaction(op)];
        if let (&Op::Launch { token }, Some(hook)) = (op, &self.hook) {
            all.splice(..0, hook.calls_at(Moment::BeforeLaunch, Some(token)));
            all.extend(hook.calls_at(Moment::AfterLaunch, Some(token)));
        }
        all.iter_mut().for_each(|transaction| transaction.block = self.block(time));
        Ok(all)
    }

    pub(super) fn quote(&self, token: TokenId, side: Side, amount_in: u128, time: Time) -> Transaction {
        let key = self.pool_key(token);
        let listed = abi::Listing { stage: abi::Stage::Trading, fee: key.fee, tickSpacing: key.tickSpacing };
        let quote = IVaults::quoteCall {
            token: self.token(token),
            listed,
            isBuy: side == Side::Buy,
            amountIn: amount_in,
        };
        Transaction { block: self.block(time), ..Transaction::call(OPERATOR, VAULTS, &quote) }
    }

    fn block(&self, time: Time) -> Block {
        let seconds = time.in_block(self.genesis.block).0;
        Block {
            number: Block::FIRST.number + u64::from(seconds / self.genesis.block.0),
            timestamp: Block::FIRST.timestamp + u64::from(seconds),
        }
    }

    fn transaction(&self, op: &Op) -> Transaction {
        match *op {
            Op::Launch { token } => self.launch(token),
            Op::Open { vault, deposit, limits } => {
                let (max_trade, slippage) = (limits.max_trade.0, limits.slippage.0);
                by_owner(&IVaults::openCall { id: vault.0, maxTrade: max_trade, slippage }).paying(deposit)
            }
            Op::Presale { vault, token, tokens } => {
                let (token, amount) = (self.token(token), U256::from(tokens.0));
                Transaction::call(ADMIN, TREASURY, &ITreasury::presaleCall { id: vault.0, token, amount })
            }
            Op::Deposit { vault, eth } => by_owner(&IVaults::depositCall { id: vault.0 }).paying(eth),
            Op::Withdraw { vault, eth } => {
                by_owner(&IVaults::withdrawCall { id: vault.0, eth: U256::from(eth.0) })
            }
            Op::SetPaused { vault, paused } => by_owner(&IVaults::setPausedCall { id: vault.0, paused }),
            Op::Close { vault } => by_owner(&IVaults::closeCall { id: vault.0 }),
            Op::Swap { vault, order } => {
                let swap = IVaults::swapCall {
                    id: vault.0,
                    token: self.token(order.token),
                    isBuy: order.side == Side::Buy,
                    amountIn: order.amount_in,
                    quotedOut: order.quoted_out,
                };
                Transaction::call(OPERATOR, VAULTS, &swap)
            }
            Op::Harvest { source, target } => to_harvester(&IHarvester::harvestCall {
                source: self.token(source),
                target: self.token(target),
            }),
            Op::Buyback { eth } => to_harvester(&IHarvester::buyBackCall { eth: eth.0 }),
            Op::Payout { vault } => to_harvester(&IHarvester::payVaultCall { id: vault.0 }),
            Op::OutsidePayout => to_harvester(&IHarvester::payOutsideCall {}),
        }
    }

    pub fn token(&self, id: TokenId) -> Address {
        self.tokens[id.index()].1
    }

    pub(super) fn token_ids(&self) -> impl Iterator<Item = TokenId> + use<> {
        TokenId::all(self.pools.len())
    }

    pub(super) fn token_of_pool(&self, id: B256) -> Option<TokenId> {
        self.token_ids().find(|token| self.pool_ids[token.index()] == id)
    }

    /// Whether the token is its pool's first currency.
    pub(super) fn is_mirrored(&self, token: TokenId) -> bool {
        self.genesis.layout(token).mirrored
    }

    /// From the pool's own price to ours, which is always of tokens per ETH. It also goes the other way.
    pub(super) fn orient(&self, token: TokenId, price: U256) -> SqrtPrice {
        SqrtPrice(if self.is_mirrored(token) { (U256::ONE << 192) / price } else { price })
    }

    /// As the pool itself has them. The tick is exact only for a pool that opens on one.
    pub(super) fn opening(&self, token: TokenId) -> (U256, i32) {
        let pool = &self.pools[token.index()];
        let tick = if self.is_mirrored(token) { -pool.tick() } else { pool.tick() };
        let on_tick = self.genesis.layout(token).on_tick;
        (if on_tick { price_at_tick(tick) } else { self.orient(token, pool.price().0).0 }, tick)
    }

    pub(super) fn pool_key(&self, token: TokenId) -> PoolKey {
        let (pool, pair) = (&self.pools[token.index()], [self.cash(), self.token(token)]);
        let fee =
            self.genesis.hook.as_ref().map_or(Some(pool.fees(Side::Buy).pool_pips()), |hook| hook.pool_fee);
        PoolKey {
            currency0: pair[0].min(pair[1]),
            currency1: pair[0].max(pair[1]),
            fee: U24::from(fee.unwrap_or(DYNAMIC_FEE)),
            tickSpacing: I24::unchecked_from(pool.tick_spacing()),
            hooks: self.wiring().hook,
        }
    }

    /// What pools trade each token against.
    pub(super) fn cash(&self) -> Address {
        if self.genesis.hook.as_ref().is_some_and(|hook| hook.pair == Pair::Weth) {
            WETH
        } else {
            Address::ZERO
        }
    }

    fn place_token(&self, token: TokenId) -> (Address, Address) {
        if self.cash() != WETH {
            return (ADMIN, accounts::token(token));
        }
        let mut places = accounts::deployers(1 + token.0).map(|deployer| (deployer, deployer.create(0)));
        places.find(|&(_, address)| (address < WETH) == self.is_mirrored(token)).expect("they never end")
    }

    fn set_fee(&self, token: TokenId) -> Transaction {
        let fees = self.genesis.fees(token);
        let (rate, token) = (fees.usual.hook().0, self.token(token));
        let mut call = IFeeHook::setFeeCall { token, rate, launchRate: rate, decaysOver: 0, until: 0 };
        if let Some((from, launch)) = fees.launch {
            call.launchRate = Fees::beside(fees.usual.pool_pips(), launch.start).hook().0;
            call.decaysOver = launch.decays_over.0;
            call.until = Block::FIRST.timestamp + u64::from((from + launch.decays_over).0);
        }
        Transaction::call(ADMIN, HOOK, &call)
    }

    fn launch(&self, token: TokenId) -> Transaction {
        let position = |it: &prelaunch_pool::Position| {
            let ticks = if self.is_mirrored(token) { [-it.upper, -it.lower] } else { [it.lower, it.upper] };
            let [lower, upper] = ticks.map(I24::unchecked_from);
            Position { lower, upper, liquidity: it.liquidity }
        };
        let key = self.pool_key(token);
        let launch = ITreasury::launchCall {
            token: self.token(token),
            fee: key.fee,
            tickSpacing: key.tickSpacing,
            sqrtPriceX96: self.opening(token).0.to(),
            ranges: self.pools[token.index()].positions().iter().map(position).collect(),
        };
        Transaction::call(ADMIN, TREASURY, &launch).paying(self.genesis.tokens[token.index()].pool_eth)
    }
}

impl Transaction {
    /// Enough to deploy the PoolManager.
    pub const GAS_LIMIT: u64 = 15_000_000;

    /// In the first block.
    pub fn new(from: Address, to: Option<Address>, data: Vec<u8>) -> Self {
        Self { from, to, value: Wei::ZERO, data: data.into(), block: Block::FIRST, key: None }
    }

    pub fn call(from: Address, to: Address, call: &impl SolCall) -> Self {
        Self::new(from, Some(to), call.abi_encode())
    }

    pub fn paying(self, value: Wei) -> Self {
        Self { value, ..self }
    }
}

fn by_owner(call: &impl SolCall) -> Transaction {
    Transaction::call(OWNER, VAULTS, call)
}

fn to_harvester(call: &impl SolCall) -> Transaction {
    Transaction::call(ADMIN, HARVESTER, call)
}
