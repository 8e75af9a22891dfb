//! A first try of a user's hook, which finds in a moment what would spoil a whole run.

use std::iter::successors;

use prelaunch_chain::{Chain, ChainError, HookError, Op, Receipt};
use prelaunch_core::{Side, Span, Time, TokenId, Wei};
use prelaunch_scenario::Scenario;
use serde::Serialize;

use super::probes::{RoundTrip, Tried, WAITS, rates, sizes};
use super::{launches, probe};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HookTrial {
    /// Its low 14 bits are the hook's flags.
    pub address: String,
    /// In the order of their launches. One whose ranges offer no tokens is left out.
    pub tokens: Vec<TokenTrial>,
    #[serde(skip)]
    #[doc(hidden)]
    pub warnings: Vec<String>,
}

/// A small buy in a pool that nobody has traded in, and the sale of what it bought.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TokenTrial {
    pub symbol: String,
    /// The first of each that the hook allowed.
    pub buy: Cost,
    pub sale: Option<Cost>,
    /// The same at the end of the run.
    pub late_buy: Option<Cost>,
    pub late_sale: Option<Cost>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    pub seconds_after_launch: u32,
    /// Paid or received.
    pub eth: f64,
    /// The pool's fee and all that the hook kept, as a share of the trade.
    pub fee: f64,
    pub gas: u64,
}

/// `None` without a hook. The error says what is wrong with it, and what to do.
pub fn try_hook(scenario: &Scenario) -> Result<Option<HookTrial>, String> {
    if scenario.market.hook.is_none() {
        return Ok(None);
    }
    let mut chain = Chain::with_past(&scenario.genesis(), Span::ZERO).map_err(|error| error.to_string())?;
    let mut trial = HookTrial { address: chain.hook_address(), tokens: Vec::new(), warnings: Vec::new() };
    let (mut unsellable, mut locked, mut has_pool_fee) = (Vec::new(), None, false);
    for (launch, token) in launches(scenario) {
        chain.advance(launch);
        chain.execute(&Op::Launch { token }).map_err(|error| error.to_string())?;
        let Some(trips @ [first, _]) = &round_trips(&mut chain, scenario, launch, token)? else { continue };
        let symbol = scenario.market.token(token).symbol.clone();
        unsellable.extend(first.sale.as_ref().err().map(|refusal| (symbol.clone(), why(refusal))));
        let ([start, end], block) = (starts(scenario, launch), scenario.timing.block);
        if first.sale.as_ref().is_ok_and(|&(waited, _)| start + waited > end + block) {
            locked.get_or_insert(symbol.clone());
        }
        has_pool_fee |=
            trips.iter().flat_map(|trip| [&trip.buy, &trip.sale]).flatten().any(|(_, it)| it.pool_pips > 0);
        trial.tokens.push(TokenTrial::of(symbol, trips, [start - launch, end - launch]));
    }
    if let Some((_, why)) = unsellable.first() {
        let symbols = Vec::from_iter(unsellable.iter().map(|(symbol, _)| symbol.as_str())).join(", ");
        let warning = format!(
            "the hook refuses every sale of {symbols} that was tried, so such tokens count as worth nothing"
        );
        trial.warnings.push(format!("{warning}. {why}"));
    }
    if let Some(symbol) = locked {
        let warning = format!(
            "the hook allows no sale of {symbol} within the run, so returns count what it would fetch later"
        );
        trial.warnings.push(warning);
    }
    trial.warnings.extend(unheard_pool_fee(scenario, has_pool_fee).map(str::to_owned));
    trial.try_harvest(&mut chain, scenario).map_err(|error| error.to_string())?;
    Ok(Some(trial))
}

/// The first block after the launch, and after the run's end.
fn starts(scenario: &Scenario, launch: Time) -> [Time; 2] {
    [launch, scenario.end()].map(|time| time.next_multiple(scenario.timing.block))
}

/// From each of the [`starts`]. The first has a buy. `None` if the pool has no tokens for sale.
fn round_trips(
    chain: &mut Chain,
    scenario: &Scenario,
    launch: Time,
    token: TokenId,
) -> Result<Option<[RoundTrip; 2]>, String> {
    let (pool, symbol, usual) =
        (scenario.genesis().pool(token)?, &scenario.market.token(token).symbol, probe(scenario, token));
    if pool.capacity(Side::Buy) == 0 {
        return Ok(None);
    }
    let [first, last] = starts(scenario, launch);
    let doubling =
        successors(Some(Span::MINUTE), |wait| Some(Span(wait.0 * 2))).take_while(|&wait| wait < last - first);
    let waits = Vec::from_iter([Span::ZERO].into_iter().chain(doubling).chain([last - first]));
    let trips = [(first, &waits[..]), (last, &WAITS[..1])].map(|(start, waits)| {
        RoundTrip::of(
            &mut chain.dry_run(Time::NEVER, start),
            token,
            &pool,
            usual,
            scenario.timing.block,
            waits,
        )
    });
    for error in
        trips.iter().flat_map(|trip| [&trip.buy, &trip.sale]).filter_map(|it| it.as_ref().err()?.as_ref())
    {
        if error.name == HookError::OUT_OF_GAS {
            return Err(format!(
                "the hook burns all the gas of a swap of {symbol}, which has 15 million. Look for a loop without an \
                 end, or for one over ticks that a wider `market.tick_spacing` would shorten"
            ));
        } else if error.is_a_fault() {
            return Err(format!("a swap of {symbol} fails with {}", error.explained()));
        }
    }
    let ([_, least, most], Err(refusal)) = (sizes(usual), &trips[0].buy) else { return Ok(Some(trips)) };
    Err(format!(
        "the hook refuses every buy of {symbol} that was tried: from {least} to {most} ETH, from its launch to the end \
         of the run. {}. Vaults' swaps come from \"$router\", which a call in `market.hook.setup` can allow",
        why(refusal)
    ))
}

fn why(refusal: &Option<HookError>) -> String {
    refusal
        .as_ref()
        .map_or("It would fetch nothing".to_owned(), |error| format!("It reverts with {}", error.explained()))
}

/// The PoolManager ignores a fee that a hook sets, unless the pool's is dynamic. Nor does it mind if the hook sets none.
fn unheard_pool_fee(scenario: &Scenario, has_pool_fee: bool) -> Option<&'static str> {
    let mut genesis = scenario.genesis();
    let Some(given) = genesis.hook.as_mut()?.pool_fee.take() else {
        return (!has_pool_fee).then_some(
            "`market.pool_fee` is \"dynamic\", but the hook set none, so the pools' own fee is 0%",
        );
    };
    let (mut chain, &(launch, token)) =
        (Chain::with_past(&genesis, Span::ZERO).ok()?, launches(scenario).first()?);
    chain.advance(launch);
    chain.execute(&Op::Launch { token }).ok()?;
    let (block, pool) = (scenario.timing.block, genesis.pool(token).ok()?);
    let trip = RoundTrip::of(
        &mut chain.dry_run(Time::NEVER, launch + block),
        token,
        &pool,
        probe(scenario, token),
        block,
        &WAITS,
    );
    [trip.buy, trip.sale].into_iter().flatten().any(|(_, it)| ![0, given].contains(&it.pool_pips)).then_some(
        "the hook sets a fee for its pools, which the PoolManager ignores. To use it, set `market.pool_fee = \"dynamic\"`",
    )
}

impl TokenTrial {
    /// `ages` are those of the token when each round trip starts.
    fn of(symbol: String, trips: &[RoundTrip; 2], ages: [Span; 2]) -> Self {
        let [[buy, sale], [late_buy, late_sale]] = [0, 1].map(|at| {
            [cost(Side::Buy, &trips[at].buy, ages[at]), cost(Side::Sell, &trips[at].sale, ages[at])]
        });
        Self { symbol, buy: buy.expect("a buy was allowed"), sale, late_buy, late_sale }
    }
}

impl HookTrial {
    fn try_harvest(&mut self, chain: &mut Chain, scenario: &Scenario) -> Result<(), ChainError> {
        let last = scenario.harvest.at.iter().copied().rfind(|&time| time < scenario.end());
        let (Some(last), &[(_, target), (_, source), ..]) = (last, &launches(scenario)[..]) else {
            return Ok(());
        };
        // Liquidity may be locked for a while after a launch, or from some time on.
        for time in [scenario.harvest.at[0], last] {
            let mut chain = chain.clone();
            chain.advance(time);
            let Receipt::Harvested(eth) = chain.execute(&Op::Harvest { source, target })? else { continue };
            let eth = Wei(eth.0 / u128::from(scenario.harvest.slices));
            if let Ok(Receipt::RevertedByHook(error)) = chain.execute(&Op::Buyback { eth }) {
                self.warnings.push(format!(
                    "the hook refuses a buyback of {:.3} ETH from \"$harvester\", so a harvest's holders may get \
                     nothing. It reverts with {error}",
                    eth.to_f64()
                ));
                break;
            }
        }
        Ok(())
    }
}

fn cost(side: Side, tried: &Tried, age: Span) -> Option<Cost> {
    let (waited, traded) = tried.as_ref().ok()?;
    let (eth, fee) = (traded.fill.eth.to_f64(), rates(side, traded).total().to_f64());
    Some(Cost { seconds_after_launch: age.0 + waited.0, eth, fee, gas: traded.gas })
}
