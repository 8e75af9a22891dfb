//! Dry runs that go on where a hook refuses: with another size, and then at a later time.

use prelaunch_chain::{Chain, DryRun, HookError, Traded};
use prelaunch_core::{Fill, Share, Side, Span, Time, TokenId, Tokens, Wei};
use prelaunch_pool::{Fees, Pool};

/// After which a refused swap is tried again, since a cooldown or a lock may end.
pub(super) const WAITS: [Span; 6] =
    [Span::ZERO, Span::MINUTE, Span::minutes(10), Span::HOUR, Span::DAY, Span::days(30)];
/// Of a sale that is refused.
const HALVINGS: u32 = 20;

/// A swap and how long it had to wait, or else the hook's error, if that is the cause.
pub(super) type Tried = Result<(Span, Traded), Option<HookError>>;

/// A small buy, and the sale of what it bought.
pub(super) struct RoundTrip {
    pub buy: Tried,
    pub sale: Tried,
}

impl RoundTrip {
    /// `waits` are the buy's. The sale's wait counts from the start too.
    pub fn of(run: &mut DryRun, token: TokenId, pool: &Pool, eth: Wei, block: Span, waits: &[Span]) -> Self {
        let free = pool.without_fees();
        let buy = first_allowed(
            run,
            token,
            Side::Buy,
            &sizes(eth).map(|eth| eth.0.min(free.capacity(Side::Buy))),
            waits,
        );
        let as_much = ((eth.0 as f64 / pool.price().eth_per_token()) as u128).min(free.capacity(Side::Sell));
        let (bought_after, tokens) =
            buy.as_ref().map_or((Span::ZERO, as_much), |(waited, buy)| (*waited, buy.fill.tokens.0));
        run.time = run.time + block;
        let sale = first_allowed(run, token, Side::Sell, &[tokens, tokens / 100], &WAITS);
        Self { buy, sale: sale.map(|(waited, sale)| (Span(bought_after.0 + block.0 + waited.0), sale)) }
    }

    /// By side. One that the hook always refuses has no fee to show, so it is given the other's.
    pub fn fees(self) -> [Fees; 2] {
        let [buy, sale] =
            [(Side::Buy, self.buy), (Side::Sell, self.sale)].map(|(side, it)| Some(rates(side, &it.ok()?.1)));
        [buy.or(sale), sale.or(buy)].map(|fees| fees.unwrap_or(Fees::NONE))
    }
}

/// In the order in which a buy tries them.
pub(super) fn sizes(usual: Wei) -> [Wei; 3] {
    [usual.0, usual.0 / 100, usual.0 * 20].map(Wei)
}

/// To the nearest millionth.
pub(super) fn rates(side: Side, traded: &Traded) -> Fees {
    Fees::beside(traded.pool_pips, Share((fee_share(side, &traded.fill) * 1e6).round() as u32 * 1000))
}

pub(crate) fn fee_share(side: Side, fill: &Fill) -> f64 {
    let gross = if side == Side::Buy { fill.eth } else { fill.eth + fill.fees() };
    (fill.fees().to_f64() / gross.to_f64()).min(1.0)
}

/// What these tokens would fetch for this many sellers together.
///
/// Holders can sell in parts. So where the hook allows only a part, or charges one seller's share less than the whole,
/// all of the tokens are taken to lose the same share to fees as that part.
pub(super) fn sell(
    chain: &mut Chain,
    at: Time,
    token: TokenId,
    pool: &Pool,
    tokens: Tokens,
    sellers: u32,
) -> Wei {
    let free = pool.without_fees();
    let (most, worth) = (free.capacity(Side::Sell), |part: u128| free.sale_value(Tokens(part)));
    let mut by_a_sale_of = |amount: u128| {
        let halves = (1..=HALVINGS).map(|halvings| amount.min(most) >> halvings);
        let parts = Vec::from_iter(
            [amount].into_iter().chain(halves).filter(|&part| part == tokens.0 || !worth(part).is_zero()),
        );
        match first_allowed(&mut chain.dry_run(Time::NEVER, at), token, Side::Sell, &parts, &WAITS) {
            Ok((_, Traded { fill, .. })) if fill.tokens == tokens => fill.eth,
            Ok((_, Traded { fill, .. })) => worth(tokens.0).mul_div_down(fill.eth.0, worth(fill.tokens.0).0),
            Err(_) => Wei::ZERO,
        }
    };
    let whole = by_a_sale_of(tokens.0);
    let in_turn = (sellers > 1).then(|| by_a_sale_of(tokens.0.min(most) / u128::from(sellers)));
    in_turn.filter(|in_turn| in_turn.0 > whole.0 + whole.0 / 1000).unwrap_or(whole)
}

/// After a failure the run's clock is where it was.
fn first_allowed(run: &mut DryRun, token: TokenId, side: Side, sizes: &[u128], waits: &[Span]) -> Tried {
    let (start, mut refusal) = (run.time, None);
    for &wait in waits {
        run.time = start + wait;
        for &size in sizes {
            match run.swap(token, side, size) {
                Ok(traded) => return Ok((wait, traded)),
                Err(error) => refusal = refusal.or(error),
            }
        }
        if refusal.as_ref().is_none_or(|error| error.name == HookError::OUT_OF_GAS) {
            break;
        }
    }
    run.time = start;
    Err(refusal)
}
