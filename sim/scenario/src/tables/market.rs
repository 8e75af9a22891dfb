//! `[market]`.

use prelaunch_core::{Share, Span, TokenId, Tokens, Wei};

use prelaunch_pool::hook::{Hook, Pair};
use prelaunch_pool::{Genesis, LaunchFee, Listing, Range};
use serde_json::Value as Json;

use super::{hook, liquidity, token};
use crate::error::Result;
use crate::keys::{
    Table, by_hand, eth, keyword, list, nested, percentage, span, switch, table, text, token_amount, whole,
};
use crate::read::Item;
use crate::{Scenario, Token, limits};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Market {
        pub tokens: Vec<Token>,
        pub fee: Share,
        pub hook: Option<Hook>,
    }

    static MARKET: MarketKeys = {
        /// The symbols of the market's tokens. A symbol has no spaces or commas.
        tokens: Vec<String> = list(text(), limits::TOKENS)
            .read_with(symbols)
            .called("a list of symbols")
            .or(SYMBOLS.map(str::to_owned).to_vec())
            => |market| Vec::from_iter(market.tokens.iter().map(|token| token.symbol.clone()));
        /// The total fee that is taken from each buy and each sell.
        fee: Share = percentage(Share::ZERO..=Share::percent(50)).or(Share::from_percent(2.3))
            => |market| market.hook.is_none().then_some(market.fee);
        /// A [higher fee](../concepts/market.md#launches) for a token that has just been launched.
        launch_fee: Option<LaunchFee> = liquidity::launch_fee().or(None);
        /// What each order pays for [gas](../concepts/market.md#gas), even if it is reverted.
        pub gas_eth: Wei = eth(Wei::ZERO).or(Wei::ZERO).omit_default();
        /// The limit on the size of a buy while a token is newly launched.
        pub launch_cap: LaunchCap = nested(&LAUNCH_CAP, LaunchCap::from_table).or_empty();
        /// The whole supply of each token. It must cover the pool, the outside holders, and every cohort's
        /// `holdings` and `presale`.
        supply: Tokens = token_amount(Tokens::whole(1)).or(Tokens::whole(1_000_000_000));
        /// The tokens in each pool when it opens.
        pool_tokens: Tokens = token_amount(Tokens::whole(1)).or(Tokens::whole(150_000_000));
        /// The tokens that are held by people who never trade. They share in the payout of a harvest.
        outside_tokens: Tokens = token_amount(Tokens::ZERO).or(Tokens::whole(300_000_000));
        /// The ETH in each pool when it opens.
        pool_eth: Wei = eth(limits::LEAST_POOL_ETH).or(Wei::whole(50));
        /// The [ranges of prices](../concepts/liquidity.md) over which each pool has its liquidity.
        ranges: Vec<Range> = liquidity::ranges().or(Vec::new()).unset("the full range").omit_default();
        /// [Your own hook](hooks.md), in place of ours and of its fees.
        hook: Json = by_hand(hook::shape) => |market| market.hook.as_ref().map(hook::write);
        /// Beside your hook: the fee in each pool's key.
        pool_fee: Option<u32> = hook::pool_fee().or(Some(3000)) => |market| market.hook.as_ref().map(|hook| hook.pool_fee);
        /// Beside your hook: the tick spacing in each pool's key.
        tick_spacing: i32 = whole(1..=32_767).or(Genesis::USUAL_SPACING) => |market| Some(market.hook.as_ref()?.tick_spacing);
        /// Beside your hook: whether pools hold native ETH or WETH.
        pair: Pair = keyword(Pair::ALL, Pair::name).or(Pair::Eth) => |market| Some(market.hook.as_ref()?.pair);
        /// With `pair = "weth"`: each token's address is below WETH's, so that it is its pool's `currency0`.
        sorts_first: bool = switch().or(false).omit_default();
    };
}

const SYMBOLS: [&str; 12] = [
    "OTTER", "WAFFLE", "SIGMA", "KAZOO", "PLINTH", "MARMOT", "QUILT", "NIMBUS", "TURNIP", "FJORD", "GIZMO",
    "BANJO",
];

impl Market {
    pub fn token(&self, id: TokenId) -> &Token {
        &self.tokens[id.index()]
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = TokenId> + Clone + use<> {
        TokenId::all(self.tokens.len())
    }

    /// Once any launch fee is over. It means nothing beside a user's hook.
    pub fn usual_fee(&self, id: TokenId) -> Share {
        self.token(id).fee.unwrap_or(self.fee)
    }

    /// Whether `fee` is not all there is to say about fees.
    pub fn has_uneven_fees(&self) -> bool {
        let is_uneven =
            |token: &Token| token.fee.is_some_and(|own| own != self.fee) || token.decaying_fee().is_some();
        self.hook.is_some() || self.tokens.iter().any(is_uneven)
    }

    /// Whether every pool is a constant product that charges `fee`.
    pub fn is_plain(&self) -> bool {
        !self.has_uneven_fees() && self.tokens.iter().all(|token| token.ranges.is_empty())
    }

    /// By its symbol or an alias. Those are unique whatever their letter case.
    pub fn find(&self, symbol: &str) -> Option<TokenId> {
        token::find(&self.tokens, symbol)
    }
}

impl Scenario {
    /// The chain's state before the first event.
    pub fn genesis(&self) -> Genesis {
        let market = &self.market;
        let listing = |id| {
            let token = market.token(id);
            Listing {
                symbol: token.symbol.clone(),
                supply: token.supply,
                pool_eth: token.pool_eth,
                pool_tokens: token.pool_tokens,
                outside_tokens: token.outside_tokens,
                fee: market.usual_fee(id),
                launch_fee: token.decaying_fee().filter(|_| market.hook.is_none()),
                ranges: token.ranges.clone(),
                sorts_first: token.sorts_first,
            }
        };
        let tokens = market.ids().map(listing).collect();
        Genesis { tokens, guards: self.guards, block: self.timing.block, hook: market.hook.clone() }
    }
}

table! {
    /// The largest buy of a new token: `first`, doubling each `doubles_every`, and gone after `lasts`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
    pub struct LaunchCap {}

    static LAUNCH_CAP: LaunchCapKeys = {
        /// The largest buy at the moment of the launch.
        pub first: Wei = eth(Wei::ZERO).above_zero().or(Wei::from_f64(0.01));
        /// How often the cap doubles.
        pub doubles_every: Span = span(Span(1)).or(Span::minutes(5));
        /// How long after the launch the cap is lifted.
        pub lasts: Span = span(Span::ZERO).or(Span::HOUR);
    };
}

impl LaunchCap {
    /// The cap on a token of this age, if it still has one.
    pub fn at(&self, age: Span) -> Option<Wei> {
        let factor = 2u128.saturating_pow(age.0 / self.doubles_every.0);
        (age < self.lasts).then(|| Wei(self.first.0.saturating_mul(factor)))
    }
}

/// Reads `[market]`, and then lays each `[token.SYMBOL]` over it.
pub(super) fn read(top: &Table) -> Result<Market> {
    let table = MARKET.open(&top.item.section("market"))?;
    let usual = Token::from_table(&Table::empty().inheriting(&table), String::new(), None)?;
    let tokens = table.read(&MARKET.tokens)?.into_iter().map(|symbol| Token { symbol, ..usual.clone() });
    let mut market = Market::from_table(&table, tokens.collect(), table.read(&MARKET.fee)?, None)?;
    for (symbol, item) in top.item.section("token").distinct_entries()? {
        let at = item.token_among(symbol, &market.tokens)?.index();
        let token = token::read(&item, &table, &market.tokens[at].symbol)?;
        let is_taken = |alias: &&String| market.find(alias).is_some_and(|other| other.index() != at);
        if let Some(alias) = token.aliases.iter().find(is_taken) {
            return Err(item
                .section("aliases")
                .error(format!("has `{alias}`, which is another token's name")));
        }
        market.tokens[at] = token;
    }
    market.tokens.iter().try_for_each(|token| token::check_supply(&table, token))?;
    market.hook = hook::read(&table, &market.tokens)?;
    if market.hook.is_some() {
        market.tokens.iter_mut().for_each(|token| (token.fee, token.launch_fee) = (None, None));
        market.fee = Table::empty().read(&MARKET.fee)?;
    }
    Ok(market)
}

/// What only the pools' own arithmetic can tell, and keys that would do nothing.
pub(super) fn check_pools(top: &Table, scenario: &Scenario) -> Result<()> {
    let (market, genesis) = (&scenario.market, scenario.genesis());
    for id in market.ids() {
        let token = market.token(id);
        let named =
            top.item.section("token").entries()?.into_iter().find(|(name, _)| market.find(name) == Some(id));
        let own = |key| named.as_ref().and_then(|(_, item)| item.get(key));
        let given = |key| own(key).or_else(|| top.item.section("market").get(key));
        let is_idle = |key| own(key).is_some() || id == TokenId(0);
        if let Some(item) = given("launch_fee").filter(|_| token.launch_fee.is_some()) {
            if token.decaying_fee().is_some_and(|(_, launch)| launch.start < market.usual_fee(id)) {
                return Err(item.error(format!("starts below the usual fee of {}", market.usual_fee(id))));
            }
            let takers = market
                .tokens
                .iter()
                .filter(|other| own("launch_fee").is_none() || other.symbol == token.symbol);
            if is_idle("launch_fee") && takers.filter_map(Token::decaying_fee).count() == 0 {
                item.warn("has no effect: it applies only to a token that has a `launch_at`");
            }
        }
        if let Some(item) = given("sorts_first").filter(|_| token.sorts_first && is_idle("sorts_first"))
            && !genesis.layout(id).mirrored
        {
            item.warn("has no effect without `market.pair = \"weth\"`");
        }
        if let Some(item) = given("ranges") {
            genesis.pool(id).map_err(|fault| item.error(format!("cannot open a pool: {fault}")))?;
        }
    }
    Ok(())
}

fn symbols(list: &Item) -> Result<Vec<String>> {
    let mut symbols: Vec<String> = Vec::new();
    for item in list.list(limits::TOKENS)? {
        let symbol = item.text()?.trim();
        let count = !list.is_list() && symbol.parse::<f64>().is_ok();
        if count || !token::is_symbol(symbol) {
            let problem =
                format!("must be a symbol: 1 to {} characters, with no space or comma", limits::SYMBOL_CHARS);
            return Err(item.error(problem).help("list the tokens by name, such as [\"OTTER\", \"WAFFLE\"]"));
        }
        if let Some(other) = symbols.iter().find(|other| other.to_lowercase() == symbol.to_lowercase()) {
            return Err(item
                .error(format!("repeats `{other}`"))
                .help("symbols must differ in more than letter case"));
        }
        symbols.push(symbol.to_owned());
    }
    if symbols.is_empty() { Err(list.error("must list at least one token")) } else { Ok(symbols) }
}
