//! One decision: its timing, how things stood at its poll, and whether its outcome fits what was proposed.

mod guards;

use prelaunch_core::{Action, Decision, Outcome, Side, Span, Time, TokenId};
use prelaunch_scenario::Agent;

use crate::disagreement::{Check, Disagreement, require, same};
use crate::fees::Fees;
use crate::ledger::{Coin, Ledger, Status};

/// 0.0001 ETH.
const DUST: u128 = 100_000_000_000_000;

/// `ledger` is as it was before the decision ended, at `time`. Once this passes, metrics may use its flags.
pub fn check(time: Time, decision: &Decision, ledger: &Ledger) -> Check {
    check_timing(time, decision, ledger)?;
    check_script(decision, ledger)?;
    match (&decision.action, &decision.outcome) {
        (Action::Observe, Outcome::Observed) | (Action::Invalid(_), Outcome::InvalidReply) => {}
        (Action::Trade(trade), Outcome::Rejected(reason)) => {
            guards::check_rejection(time, decision, trade, *reason, ledger)?;
        }
        (Action::Trade(trade), Outcome::Reverted(order, _) | Outcome::Settled(order, _)) => {
            guards::check_order(time, decision, trade, order, ledger)?;
        }
        (action, outcome) => {
            let fitting = format!("one that follows from {}", describe(action, ledger));
            return Err(Disagreement::new("the outcome", outcome.name(), fitting));
        }
    }
    if ledger.hook.is_some() {
        return Ok(());
    }
    derive("funded", decision.situation.funded, |leeway| funded(decision, ledger, leeway))?;
    derive("moving", decision.situation.moving, |leeway| moving(decision.polled_at, ledger, leeway))
}

/// Such as `buy_token OTTER 30%`.
pub fn describe(action: &Action, ledger: &Ledger) -> String {
    match action {
        Action::Observe => Action::OBSERVE_TOOL.to_owned(),
        Action::Invalid(fault) => format!("an invalid reply ({fault})"),
        Action::Trade(trade) => {
            format!("{} {} {}%", trade.side.tool(), symbol(trade.token, ledger), trade.spend_pct)
        }
    }
}

pub fn symbol<'a>(token: Option<TokenId>, ledger: &Ledger<'a>) -> &'a str {
    token.map_or("an unlisted token", |token| ledger.symbol(token))
}

fn check_timing(time: Time, decision: &Decision, ledger: &Ledger) -> Check {
    let (polled_at, timing) = (decision.polled_at, ledger.scenario.timing);
    let latest = time.min(ledger.scenario.end().back(Span(1)));
    require(polled_at <= latest, "the time of the poll", polled_at, format_args!("at most {latest}"))?;
    let mining = if decision.outcome.order().is_some() { timing.block.0 } else { 0 };
    // An observation changes nothing, so one that needs no model is stored at its poll.
    let least = if decision.outcome == Outcome::Observed { Span::ZERO } else { timing.delay_min };
    let (took, most) = (time - polled_at, Span(timing.delay_max.0 + mining));
    let allowed = format_args!("{least} to {most}");
    require((least..=most).contains(&took), "the time from the poll to the outcome", took, allowed)?;
    let status = ledger.account(decision.vault).at(polled_at).status;
    same("the vault's state at its poll", Status::Running.name(), status.name())
}

fn check_script(decision: &Decision, ledger: &Ledger) -> Check {
    let (Agent::Script(steps), Action::Trade(_)) = (&ledger.cohort(decision.vault).agent, decision.action)
    else {
        return Ok(());
    };
    let due = || steps.iter().filter(|step| step.at <= decision.polled_at);
    if due().any(|step| step.action == decision.action) {
        return Ok(());
    }
    let latest = due().next_back().map_or("no step yet".to_owned(), |step| describe(&step.action, ledger));
    Err(Disagreement::new("the script's step", describe(&decision.action, ledger), latest))
}

/// A run decides both flags in floats, so it may come down on either side of a threshold that is within their
/// rounding. Only there is its word taken.
fn derive(flag: &str, stored: bool, holds_with_leeway: impl Fn(f64) -> bool) -> Check {
    let doubt = if stored { 1e-12 } else { -1e-12 };
    same(format_args!("`{flag}`"), stored, holds_with_leeway(doubt))
}

fn funded(decision: &Decision, ledger: &Ledger, leeway: f64) -> bool {
    let (time, account) = (decision.polled_at, ledger.account(decision.vault).at(decision.polled_at));
    let worth_trading = |(&token, &amount): (&TokenId, &u128)| {
        // The pool's fee rounds up to a whole unit of the token.
        let (coin, amount) = (ledger.coin(token), amount + u128::from(leeway > 0.0) * 2);
        let pool = coin.pool.at(time);
        let fetched = if ledger.scenario.market.is_plain() {
            pool.charging(Fees::of(ledger.scenario, token, None)).fetches(Side::Sell, amount) as f64
        } else {
            let (value, pool_eth) = (amount as f64 * pool.price(), pool.reserve(Side::Buy) as f64);
            kept(time, ledger) * value * pool_eth / (pool_eth + value)
        };
        coin.trades_at(time) && fetched * (1.0 + leeway) > DUST as f64
    };
    account.eth > DUST || account.tokens.iter().any(worth_trading)
}

/// What the median fee of the tokens that trade leaves of a trade.
fn kept(time: Time, ledger: &Ledger) -> f64 {
    let trading = ledger.scenario.market.ids().filter(|&token| ledger.coin(token).trades_at(time));
    let mut fees = Vec::from_iter(trading.map(|token| Fees::of(ledger.scenario, token, Some(time)).total));
    fees.sort_unstable();
    1.0 - fees.get(fees.len().saturating_sub(1) / 2).map_or(0.0, |&fee| fee as f64 / 1e9)
}

fn moving(time: Time, ledger: &Ledger, leeway: f64) -> bool {
    let kept = kept(time, ledger);
    let moved = |coin: &Coin| coin.change_in_hour(time).abs() + leeway > 1.0 - kept * kept;
    ledger.coins.iter().any(|coin| coin.trades_at(time) && moved(coin))
}
