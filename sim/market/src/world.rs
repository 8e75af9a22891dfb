//! The state of the market, and the questions that it answers. [`World::apply`] is in `fold`.

mod bots;
mod fold;
mod holdings;
mod quoting;
mod sale;

use std::cell::OnceCell;
use std::sync::Arc;

use prelaunch_core::{Cut, Purpose, Side, Stream, Time, TokenId, TokenSet, Tokens, VaultId, Wei};
use prelaunch_pool::{FeeSchedule, Pool};
use prelaunch_scenario::{Cohort, Scenario};

pub use self::bots::Purse;
use self::holdings::Holdings;
pub use self::holdings::Sellers;
pub use self::sale::{JointSale, Worth, signed, to_eth};
use crate::hooked::Hooked;
use crate::memory::Memories;
use crate::quotes::Client;
use crate::tape::Tape;
use crate::{Account, Board, Observation, Row, Standing};

#[derive(Clone, Debug)]
pub struct World {
    scenario: Arc<Scenario>,
    board: Board,
    /// When the passing of time alone next changes a row.
    stale_at: Time,
    /// The same for a fee.
    fees_stale_at: Time,
    hooked: Option<Box<Hooked>>,
    listings: Vec<Listing>,
    accounts: Vec<Account>,
    holdings: Holdings,
    /// Whether each account's status is `Running`. Most slots of the timetable need no more than this.
    running: Vec<bool>,
    memories: Vec<Memories>,
    /// Only a model is shown its past, so a market without one never touches `memories`.
    any_remembers: bool,
    /// By vault. Empty in a scenario without quotes.
    clients: Vec<Client>,
    /// By vault: its row in its cohort's file of owners' texts. Empty in a scenario without such a file.
    owner_rows: Vec<u32>,
    /// By bot.
    purses: Vec<Purse>,
    unpaid: Option<UnpaidHarvest>,
    harvests_passed: usize,
}

#[derive(Clone, Debug)]
struct Listing {
    pool: Pool,
    opening_pool: Pool,
    /// Those of our own hook.
    fees: FeeSchedule,
    fees_stale_at: Time,
    tape: Tape,
    stale_at: Time,
    outside: Tokens,
    /// Computed when first asked for, and dropped when a balance changes.
    top_holders_share: OnceCell<f64>,
}

/// A harvest between the pulling of its liquidity and its last payout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnpaidHarvest {
    pub source: TokenId,
    pub target: TokenId,
    pub eth: Wei,
    /// Of the source, by vaults, bots and outside holders together.
    pub total_held: Tokens,
    /// Of the target, by the buyback so far.
    pub bought: Tokens,
    pub spent: Wei,
    /// Of what was spent.
    pub lost_to_bots: Wei,
}

impl UnpaidHarvest {
    /// What the buyback has bought so far for those who held this much of the source.
    fn bought_for(&self, held: Tokens) -> Tokens {
        if held.is_zero() { held } else { self.bought.mul_div_down(held.0, self.total_held.0) }
    }
}

impl World {
    /// The market before its first event.
    pub fn new(scenario: Arc<Scenario>) -> Self {
        let genesis = scenario.genesis();
        let hooked = genesis.hook.as_ref().map(|_| Box::new(Hooked::new(&scenario)));
        let listing = |id| {
            let (token, mut pool) =
                (scenario.market.token(id), genesis.pool(id).expect("the scenario was checked"));
            if let Some(hooked) = &hooked {
                pool = pool.charging(hooked.fees(id, &pool, None));
            }
            let price = pool.price().eth_per_token();
            let row =
                Row::upcoming(token.launch_at, price, token.supply.to_f64(), pool.reserves().0.to_f64());
            let listing = Listing {
                opening_pool: pool.clone(),
                pool,
                fees: genesis.fees(id),
                fees_stale_at: Time::NEVER,
                tape: Tape::new(Time::START, price, 0),
                stale_at: Time::NEVER,
                outside: token.outside_tokens,
                top_holders_share: OnceCell::new(),
            };
            (row, listing)
        };
        let (rows, listings) = scenario.market.ids().map(listing).unzip();
        let vault = |(_, position, index): (VaultId, usize, u32)| {
            let cohort = &scenario.cohorts[position];
            let screen_seed =
                Stream::new(scenario.seed, Purpose::Screen, &cohort.name, index).at(0).bits() as u32;
            let remembered = if cohort.agent.model_agent().is_some() { cohort.memory.length } else { 0 };
            (Account::absent(position, cohort, screen_seed), Memories::new(remembered))
        };
        let (accounts, memories) = scenario.vaults().map(vault).unzip();
        let board = Board {
            time: Time::START,
            rows,
            tradable: TokenSet::EMPTY,
            fee: scenario.market.fee,
            min_hold: scenario.timing.min_hold,
            next_harvest: scenario.harvest.at.first().copied(),
            leader: None,
            laggard: None,
            last_launch: None,
            running_vaults: 0,
            largest_move_1h: 0.0,
            mean_change_1h: 0.0,
            mean_volatility_1h: 0.0,
            trades_5m: 0,
        };
        let owner_row = |(_, position, index): (VaultId, usize, u32)| {
            let cohort = &scenario.cohorts[position];
            cohort.owner_file().map_or(0, |file| file.position(scenario.seed, &cohort.name, index) as u32)
        };
        let has_owner_file = scenario.cohorts.iter().any(|cohort| cohort.owner_file().is_some());
        let mut world = Self {
            owner_rows: scenario.vaults().take_while(|_| has_owner_file).map(owner_row).collect(),
            running: vec![false; scenario.vault_count() as usize],
            any_remembers: scenario.cohorts.iter().any(|cohort| cohort.agent.model_agent().is_some()),
            clients: vec![
                Client::default();
                scenario.quotes.as_ref().map_or(0, |_| scenario.vault_count() as usize)
            ],
            holdings: Holdings::new(&scenario),
            purses: vec![Purse::empty(scenario.market.tokens.len()); scenario.bots.len()],
            scenario,
            board,
            stale_at: Time::NEVER,
            fees_stale_at: Time::NEVER,
            hooked,
            listings,
            accounts,
            memories,
            unpaid: None,
            harvests_passed: 0,
        };
        world.refresh_fees();
        world
    }

    /// What `vault` would see if it were polled now. Call [`World::advance`] first to say when now is.
    #[inline]
    pub fn observe(&self, vault: VaultId, number: u32) -> Observation<'_> {
        Observation::new(&self.board, self.account(vault), number)
    }

    pub fn scenario(&self) -> &Arc<Scenario> {
        &self.scenario
    }

    #[inline]
    pub fn board(&self) -> &Board {
        &self.board
    }

    #[inline]
    pub fn account(&self, vault: VaultId) -> &Account {
        &self.accounts[vault.index()]
    }

    #[inline]
    pub fn is_running(&self, vault: VaultId) -> bool {
        self.running[vault.index()]
    }

    /// In id order.
    pub fn accounts(&self) -> impl Iterator<Item = (VaultId, &Account)> {
        (0..).map(VaultId).zip(&self.accounts)
    }

    #[inline]
    pub fn cohort(&self, vault: VaultId) -> &Cohort {
        &self.scenario.cohorts[usize::from(self.account(vault).cohort)]
    }

    /// The owner's words for a strategy that is in force, if it has any.
    pub fn strategy_text(&self, vault: VaultId, standing: &Standing) -> Option<&str> {
        let strategy = &self.cohort(vault).strategies[usize::from(standing.index?)];
        let own = strategy.file.as_ref().map(|file| &file.rows[self.owner_rows[vault.index()] as usize].text);
        own.or(strategy.text.as_ref()).map(String::as_str)
    }

    pub fn outside_tokens(&self, token: TokenId) -> Tokens {
        self.listings[token.index()].outside
    }

    /// All that would share in the token's harvest: what vaults, bots and outside holders have.
    pub fn total_held(&self, token: TokenId) -> Tokens {
        let in_vaults: Tokens = self.accounts.iter().map(|account| account.balance(token)).sum();
        in_vaults + self.held_by_bots(token) + self.outside_tokens(token)
    }

    pub fn unpaid_harvest(&self) -> Option<&UnpaidHarvest> {
        self.unpaid.as_ref()
    }

    /// The largest input that the vault's limits allow now, whatever its balance, and the limit that sets it.
    pub fn largest_order(&self, vault: VaultId, side: Side, token: TokenId) -> (u128, Cut) {
        let impact =
            (self.pool(token).largest_input(side, self.cohort(vault).max_price_impact), Cut::PriceImpact);
        let impact = impact.min((self.capacity(token, side), Cut::Liquidity));
        if side == Side::Sell {
            return impact;
        }
        let account = self.account(vault);
        let max_trade = (account.limits.max_trade.of(account.eth.0), Cut::MaxTrade);
        let launch = self.board.row(token).launch_at.filter(|&launch| launch <= self.board.time);
        let cap = launch.and_then(|launch| self.scenario.market.launch_cap.at(self.board.time - launch));
        let gas = self.scenario.market.gas_eth;
        let after_gas = if gas.is_zero() { u128::MAX } else { account.eth.0.saturating_sub(gas.0) };
        let cap = (cap.map_or(u128::MAX, |cap| cap.0), Cut::LaunchCap);
        impact.min(max_trade).min(cap).min((after_gas, Cut::Gas))
    }

    pub(crate) fn tape(&self, token: TokenId) -> &Tape {
        &self.listings[token.index()].tape
    }

    pub(crate) fn client(&self, vault: VaultId) -> &Client {
        &self.clients[vault.index()]
    }

    pub(crate) fn memories(&self, vault: VaultId) -> &Memories {
        &self.memories[vault.index()]
    }

    pub(crate) fn top_holders_share(&self, token: TokenId) -> f64 {
        const TOP: usize = 20;
        *self.listings[token.index()].top_holders_share.get_or_init(|| {
            let positions = self.accounts.iter().filter_map(|account| account.position(token));
            let mut balances: Vec<Tokens> = positions.map(|position| position.balance).collect();
            if balances.len() <= TOP {
                return if balances.is_empty() { 0.0 } else { 1.0 };
            }
            balances.select_nth_unstable_by(TOP, |a, b| b.cmp(a));
            let sum = |balances: &[Tokens]| balances.iter().copied().sum::<Tokens>().to_f64();
            sum(&balances[..TOP]) / sum(&balances)
        })
    }
}
