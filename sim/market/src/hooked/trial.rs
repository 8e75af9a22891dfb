//! A first try of a user's hook, which finds in a moment what would spoil a whole run.

use std::iter::successors;

use prelaunch_chain::{Chain, ChainError, HookError, Op, Receipt, Traded};
use prelaunch_core::{Side, Span, Time, TokenId, Wei};
use prelaunch_scenario::Scenario;
use serde::Serialize;

use super::{launches, probe, rates};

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

/// The hook's own error, where it is the cause.
type Tried<T> = Result<T, Option<HookError>>;

/// `None` without a hook. The error says what is wrong with it, and what to do.
pub fn try_hook(scenario: &Scenario) -> Result<Option<HookTrial>, String> {
    if scenario.market.hook.is_none() {
        return Ok(None);
    }
    let mut chain = Chain::with_past(&scenario.genesis(), Span::ZERO).map_err(|error| error.to_string())?;
    let mut trial = HookTrial { address: chain.hook_address(), tokens: Vec::new(), warnings: Vec::new() };
    for (launch, token) in launches(scenario) {
        chain.advance(launch);
        chain.execute(&Op::Launch { token }).map_err(|error| error.to_string())?;
        trial.try_token(&mut chain, scenario, launch, token)?;
    }
    trial.try_harvest(&mut chain, scenario).map_err(|error| error.to_string())?;
    Ok(Some(trial))
}

impl HookTrial {
    fn try_token(
        &mut self,
        chain: &mut Chain,
        scenario: &Scenario,
        launch: Time,
        token: TokenId,
    ) -> Result<(), String> {
        let (block, symbol, usual) =
            (scenario.timing.block, &scenario.market.token(token).symbol, probe(scenario, token).0);
        let for_sale = scenario.genesis().pool(token)?.capacity(Side::Buy);
        if for_sale == 0 {
            return Ok(());
        }
        let mut round_trip = |time: Time, eth: u128| -> Tried<(Cost, Tried<Cost>)> {
            let mut run = chain.dry_run(Time::NEVER, time);
            let buy = run.swap(token, Side::Buy, eth.min(for_sale))?;
            run.wait(block);
            let sale = run.swap(token, Side::Sell, buy.fill.tokens.0);
            Ok((
                cost(Side::Buy, &buy, time - launch),
                sale.map(|sale| cost(Side::Sell, &sale, time + block - launch)),
            ))
        };
        let (first, last) = (launch.next_multiple(block), scenario.end().next_multiple(block));
        let ages = successors(Some(Span::MINUTE), |age| Some(Span(age.0 * 2))).map(|age| launch + age);
        let times = [first]
            .into_iter()
            .chain(ages.take_while(|&time| time < last).filter(|&time| time > first))
            .chain([last]);
        let (mut buy, mut sale, mut refusal) = (None, None, None);
        for (time, eth) in times.flat_map(|time| [usual, usual / 100, usual * 20].map(|eth| (time, eth))) {
            match round_trip(time, eth).and_then(|(bought, sold)| {
                sold.map(|sold| (bought, sold)).inspect_err(|_| _ = buy.get_or_insert(bought))
            }) {
                Ok((bought, sold)) => {
                    (buy, sale) = (buy.or(Some(bought)), Some(sold));
                    break;
                }
                Err(Some(error)) if error.name == HookError::OUT_OF_GAS => {
                    return Err(format!(
                        "the hook burns all the gas of a swap of {symbol}, which has 15 million. Look for a loop \
                         without an end, or for one over ticks that a wider `market.tick_spacing` would shorten"
                    ));
                }
                Err(Some(error)) if error.blames_flags() => {
                    return Err(format!("a swap of {symbol} fails with {}", error.explained()));
                }
                Err(error) => refusal = error.or(refusal),
            }
        }
        let why = refusal.map_or("It would fetch nothing".to_owned(), |error| {
            format!("It reverts with {}", error.explained())
        });
        let Some(buy) = buy else {
            return Err(format!(
                "the hook refuses every buy of {symbol} that was tried: from {} to {} ETH, from its launch to the \
                 end of the run. {why}. Vaults' swaps come from \"$router\", which a call in `market.hook.setup` can allow",
                Wei(usual / 100),
                Wei(usual * 20),
            ));
        };
        if sale.is_none() && self.tokens.iter().all(|earlier| earlier.sale.is_some()) {
            self.warnings.push(format!(
                "the hook refuses every sale of {symbol} that was tried, so such tokens count as worth nothing. {why}"
            ));
        }
        let (late_buy, late_sale) = round_trip(last, usual).ok().unzip();
        self.tokens.push(TokenTrial {
            symbol: symbol.clone(),
            buy,
            sale,
            late_buy,
            late_sale: late_sale.and_then(Result::ok),
        });
        Ok(())
    }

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

fn cost(side: Side, traded: &Traded, age: Span) -> Cost {
    Cost {
        seconds_after_launch: age.0,
        eth: traded.fill.eth.to_f64(),
        fee: rates(side, traded).total().to_f64(),
        gas: traded.gas,
    }
}
