//! From a proposed trade to its order, or to its rejection.

use prelaunch_core::{Cut, Decision, Guard, Order, Rejection, Side, Time, TokenId, Trade, Wei};

use super::symbol;
use crate::disagreement::{Check, Disagreement, require, same};
use crate::fees::Fees;
use crate::ledger::{Ledger, Status};
use crate::pool::{BILLION, part};

pub fn check_order(time: Time, decision: &Decision, trade: &Trade, order: &Order, ledger: &Ledger) -> Check {
    same("the order's side, against the proposal's", order.side, trade.side)?;
    same(
        "the order's token, against the proposal's",
        ledger.symbol(order.token),
        symbol(trade.token, ledger),
    )?;
    let coin = ledger.coin(order.token);
    require(coin.trades_at(decision.polled_at), "the order", "sent", "rejected (not_tradable)")?;

    // Tokens have as many decimals as ETH, so `Wei` prints both.
    let (size, proposed) = (Wei(order.amount_in), Wei(proposed(decision, trade, order.token, ledger)?));
    match order.cut {
        None => same("the order's size, against the proposal's", size, proposed)?,
        Some(_) => {
            require(size < proposed, "the size of a cut order", size, format_args!("under {proposed}"))?
        }
    }
    // The guards looked at some moment since the last block. Which, the events do not say.
    let looked = time.back(ledger.scenario.timing.block).max(decision.polled_at);
    for &cut in Cut::ALL.iter().filter(|&&cut| cut != Cut::PriceImpact || ledger.hook.is_none()) {
        let limits = limits(cut, looked..=time, decision, (order.side, order.token), ledger);
        let fits = |&limit: &u128| match order.cut == Some(cut) {
            true => size.0.abs_diff(limit) <= leeway(cut, limit, decision, ledger),
            false => size.0 <= limit.saturating_add(leeway(cut, limit, decision, ledger)),
        };
        if !limits.iter().any(fits) {
            let limit =
                if limits[0] == u128::MAX { "no limit".to_owned() } else { Wei(limits[0]).to_string() };
            return Err(Disagreement::new(format!("the order's size, against `{cut}`"), size, limit));
        }
    }
    let quote = ledger.quote(decision.polled_at, order.token, order.side, order.amount_in);
    same("the order's quote at the poll", Wei(order.quoted_out), Wei(quote))
}

/// A rejection is stored at the moment when the guards look, so `ledger` is what they saw.
pub fn check_rejection(
    time: Time,
    decision: &Decision,
    trade: &Trade,
    reason: Rejection,
    ledger: &Ledger,
) -> Check {
    let confirm = |holds| require(holds, "the reason for the rejection", reason, "it does not apply");
    if reason.name().starts_with("quote_") {
        return confirm(ledger.scenario.quotes.is_some());
    }
    let Some(token) = trade.token else {
        return same("the reason for the rejection", reason, Rejection::UnlistedToken);
    };
    let (account, coin) = (ledger.account(decision.vault), ledger.coin(token));
    let amount = proposed(decision, trade, token, ledger)?;
    let (cash, gas) = (account.now().eth, ledger.scenario.market.gas_eth.0);
    match reason {
        Rejection::UnlistedToken => confirm(false),
        Rejection::Paused => confirm(account.now().status != Status::Running),
        Rejection::NotTradable => confirm(!coin.trades_at(decision.polled_at) || !coin.trades_at(time)),
        Rejection::InsufficientBalance => {
            let purses =
                [account.at(decision.polled_at), account.now()].map(|it| it.purse(trade.side, token));
            let lacks_gas = trade.side == Side::Buy && gas > 0 && cash <= gas;
            confirm(purses[0] == 0 || lacks_gas || purses.iter().any(|&purse| purse < amount))
        }
        Rejection::TooSmall => {
            let limit = |&cut: &Cut| {
                let limit = limits(cut, time..=time, decision, (trade.side, token), ledger).pop()?;
                Some(limit.saturating_sub(leeway(cut, limit, decision, ledger)))
            };
            let size = Cut::ALL.iter().filter_map(limit).fold(amount, u128::min);
            let fetched = ledger.quote(decision.polled_at, token, trade.side, size);
            // With a user's hook the size may have been cut by more than can be known here.
            let may_be_cut = ledger.hook.is_some() && limit(&Cut::PriceImpact) == Some(size);
            confirm(may_be_cut || fetched == 0 || trade.side == Side::Sell && cash + fetched < gas)
        }
        _ => confirm(ledger.scenario.guards.has(Guard::OneOrderInFlight)),
    }
}

fn proposed(decision: &Decision, trade: &Trade, token: TokenId, ledger: &Ledger) -> Check<u128> {
    require((0.0..=100.0).contains(&trade.spend_pct), "`spend_pct`", trade.spend_pct, "0 to 100")?;
    let purse = ledger.account(decision.vault).at(decision.polled_at).purse(trade.side, token);
    let billionths = (trade.spend_pct * 1e7).round() as u128;
    Ok(trade.amount.unwrap_or(part(purse, billionths, BILLION)))
}

/// Each value that a limit had in these seconds, the latest last. There is at least one, and `u128::MAX` is no limit.
fn limits(
    cut: Cut,
    during: std::ops::RangeInclusive<Time>,
    decision: &Decision,
    (side, token): (Side, TokenId),
    ledger: &Ledger,
) -> Vec<u128> {
    let (cohort, market) = (ledger.cohort(decision.vault), &ledger.scenario.market);
    let (from, to) = during.into_inner();
    let pools = || {
        let mut fees = Vec::from_iter(
            (from.0..=to.0).map(|second| Fees::of(ledger.scenario, token, Some(Time(second)))),
        );
        fees.dedup_by_key(|fees| fees.hook);
        let pools = ledger.coin(token).pool.since(from);
        pools.flat_map(move |pool| Vec::from_iter(fees.iter().map(|&fees| pool.charging(fees))))
    };
    match (cut, side, market.token(token).launch_at) {
        (Cut::MaxTrade, Side::Buy, _) => {
            let accounts = ledger.account(decision.vault).since(from);
            accounts.map(|account| part(account.eth, cohort.limits.max_trade.0.into(), BILLION)).collect()
        }
        (Cut::Gas, Side::Buy, _) if !market.gas_eth.is_zero() => {
            let accounts = ledger.account(decision.vault).since(from);
            accounts.map(|account| account.eth.saturating_sub(market.gas_eth.0)).collect()
        }
        (Cut::PriceImpact, ..) if u128::from(cohort.max_price_impact.0) < BILLION => {
            let is_full_range = market.token(token).ranges.is_empty();
            let impact = u128::from(cohort.max_price_impact.0);
            pools().map(|pool| pool.largest_within(side, impact, is_full_range)).collect()
        }
        (Cut::Liquidity, ..) if !market.token(token).ranges.is_empty() => {
            pools().map(|pool| pool.capacity(side)).collect()
        }
        (Cut::LaunchCap, Side::Buy, Some(launch)) => {
            let cap = market.launch_cap;
            let at_age = |age: u32| match age < cap.lasts.0 {
                true => cap.first.0.saturating_mul(2u128.saturating_pow(age / cap.doubles_every.0)),
                false => u128::MAX,
            };
            (from.0..=to.0).map(|second| at_age(second.saturating_sub(launch.0))).collect()
        }
        _ => vec![u128::MAX],
    }
}

/// The limit on price impact depends on how each fee was rounded, and a launch fee can make one wei a hundred. Through
/// ranges it is worked out in floats, which lose digits when the impact is tiny.
fn leeway(cut: Cut, limit: u128, decision: &Decision, ledger: &Ledger) -> u128 {
    let impact = u128::from(ledger.cohort(decision.vault).max_price_impact.0);
    match (cut, ledger.scenario.market.is_plain()) {
        (Cut::PriceImpact, true) => 8 + limit / 100_000_000,
        (Cut::PriceImpact, false) => 400 + limit / 100_000_000 + limit / (100_000 * impact.max(1)),
        _ => 0,
    }
}
