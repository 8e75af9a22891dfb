//! `[cohort.NAME]`: a group of vaults that share an agent and the distributions of their settings.

use prelaunch_core::{Limits, Share, Time, TokenId, Tokens, Wei, named_enum};
use serde_json::Value as Json;

use super::agent::{self, AGENT};
use super::{funding, owner_file, owners, sliders, strategy};
use crate::error::Result;
use crate::keys::{Table, any_percentage, by_hand, keyword, percentage, table, whole};
use crate::{Agent, Deposit, Memory, OwnerFile, Owners, Presale, Scenario, Strategy, Weight, limits};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Cohort {
        pub name: String,
        pub agent: Agent,
        pub memory: Memory,
        /// Only a surrogate has any.
        pub weights: Vec<Weight>,
    }

    static COHORT: CohortKeys = {
        /// The number of vaults in the cohort.
        pub vaults: u32 = whole(1..=limits::VAULTS).required("100");
        /// `"spread"` polls each vault at a time of its own, and `"aligned"` polls them all at once.
        pub poll_offset: PollOffset = keyword(PollOffset::ALL, PollOffset::name).or(PollOffset::Spread);
        /// The ETH that each vault starts with. Give one amount for all of them, or a table to have each vault's
        /// amount drawn from a log-normal distribution.
        pub deposit: Deposit = funding::deposit().or(Deposit::Fixed(Wei::whole(1)));
        /// The five settings with which an owner steers the agent. Give each as one level for all vaults, or as the
        /// weights of levels 1 to 5, such as `[1, 2, 4, 2, 1]`, to have each vault's level drawn.
        pub sliders: [[f64; 5]; 5] = sliders::weights().or_empty();
        /// The largest buy, as a share of the vault's ETH.
        max_trade: Share = percentage(Share::percent(5)..=Share::ALL).or(Share::ALL)
            => |cohort| cohort.limits.max_trade;
        /// How far below the price quoted at the poll a trade may settle.
        slippage: Share = percentage(Share::from_percent(0.1)..=Share::percent(50)).or(Share::percent(15))
            => |cohort| cohort.limits.slippage;
        pub limits: Limits = from |table| {
            Ok(Limits { max_trade: table.read(&COHORT.max_trade)?, slippage: table.read(&COHORT.slippage)? })
        };
        /// The largest [price impact](../concepts/market.md#guards) that one trade may have.
        pub max_price_impact: Share = any_percentage().above_zero().or(Share::percent(12));
        /// The tokens that every vault starts with, such as `{ OTTER = 1000 }`. The cohort's owners must then all
        /// join at the start.
        pub holdings: Vec<(TokenId, Tokens)> = funding::holdings().or(Vec::new());
        /// Gives tokens to some of the vaults before the market opens. It covers each token that trades from the
        /// start, and the vaults that are there at the start.
        pub presale: Option<Presale> = funding::presale().optional();
        /// The owners' standing instructions. See [Strategies](#strategies).
        strategies: Vec<Strategy> = strategy::kind().or(Vec::new())
            => |cohort| Vec::from_iter(cohort.strategies.iter().filter(|it| it.file.is_none()).cloned());
        /// A CSV file of owners' texts, of which each vault gets one. See [Owners' texts](owners.md). `false` takes
        /// back a file that an earlier layer named.
        strategies_from: Json = by_hand(owner_file::shape) => |cohort| Some(owner_file::write(cohort.strategies.last()?));
        pub strategies: Vec<Strategy> = from strategy::read_all;
        /// When owners join and leave, and what they do in between. See [Owners](#owners).
        pub owners: Owners = owners::kind().or_empty();
        /// The order in which an agent is shown the tokens. `"market_cap"` puts the largest first, and
        /// `"shuffled"` draws a new order at each poll.
        pub row_order: RowOrder = keyword(RowOrder::ALL, RowOrder::name).or(RowOrder::Listed);
    }
    .and("agent", &AGENT)
    .listed_first(&[&["vaults", "poll_offset"], AGENT.names(), &["row_order"]].concat())
    .written_first(&[
        "vaults", "agent", "script", "model", "prompt", "vars", "profile", "memory", "rollout", "samples",
        "samples_from", "weights", "policy", "actions", "poll_offset", "row_order",
    ]);
}

impl Cohort {
    /// What `strategies_from` names.
    pub fn owner_file(&self) -> Option<&OwnerFile> {
        self.strategies.last()?.file.as_ref()
    }

    pub fn owner_file_mut(&mut self) -> Option<&mut OwnerFile> {
        self.strategies.last_mut()?.file.as_mut()
    }
}

named_enum! {
    pub enum PollOffset {
        Spread = "spread",
        Aligned = "aligned",
    }
}

named_enum! {
    /// The order of the tokens on a vault's screen.
    pub enum RowOrder {
        Listed = "listed",
        Reversed = "reversed",
        /// Largest first.
        MarketCap = "market_cap",
        /// Drawn again at each poll.
        Shuffled = "shuffled",
    }
}

/// `scenario` is complete but for its cohorts, quotes and windows.
pub(super) fn read_all(top: &Table, scenario: &Scenario) -> Result<Vec<Cohort>> {
    let market = &scenario.market;
    let mut unclaimed: Vec<Tokens> =
        market.tokens.iter().map(|token| token.supply - token.pool_tokens - token.outside_tokens).collect();
    let mut vaults = 0;
    let cohorts = top.item.section("cohort").each_named(limits::COHORTS, |name, item| {
        let table = COHORT.open(item)?;
        vaults += table.read(&COHORT.vaults)?;
        let (agent, memory) = agent::read(&table, &scenario.models)?;
        let weights = agent::weights(&table, &agent)?;
        let cohort = Cohort::from_table(&table, name.to_owned(), agent, memory, weights)?;
        if vaults > limits::VAULTS {
            let problem =
                format!("brings the market to {vaults} vaults, and the limit is {}", limits::VAULTS);
            return Err(table.error(&["vaults"], problem));
        }
        check_holders_are_there(&table, &cohort)?;
        funding::claim_tokens(&table, &cohort, market, &mut unclaimed)?;
        Ok(cohort)
    })?;
    if cohorts.is_empty() {
        return Err(top
            .error(&["cohort"], "has no cohort")
            .help("add a table such as [cohort.crowd], with `vaults = 100`"));
    }
    Ok(cohorts)
}

fn check_holders_are_there(table: &Table, cohort: &Cohort) -> Result<()> {
    if !cohort.holdings.is_empty() && cohort.owners.join.iter().any(|wave| wave.to > Time::START) {
        return Err(table
            .error(&["holdings"], "has `holdings` from the start, but owners who join later")
            .help(
                "use `presale`, which goes to those who are there at the start, or split the cohort in two",
            ));
    }
    Ok(())
}
