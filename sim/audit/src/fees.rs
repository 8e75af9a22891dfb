//! What our own hook and a token's pool charge, at any time.

use prelaunch_core::{Span, Time, TokenId};
use prelaunch_scenario::Scenario;

use crate::pool::{BILLION, part};

/// Of a swap's input. Uniswap can only count it in millionths.
const MOST_POOL_FEE: u128 = 3_000_000;

/// In billionths.
#[derive(Clone, Copy, Default)]
pub struct Fees {
    pub pool: u128,
    pub hook: u128,
    pub total: u128,
}

impl Fees {
    /// No time gives the usual fees. A user's hook has none that could be known here.
    pub fn of(scenario: &Scenario, token: TokenId, time: Option<Time>) -> Self {
        let (market, block) = (&scenario.market, scenario.timing.block);
        if market.hook.is_some() {
            return Self::default();
        }
        let total = u128::from(market.token(token).fee.unwrap_or(market.fee).0);
        let pool = (total - total % 1000).min(MOST_POOL_FEE);
        let hook_for = |total: u128| part(total - pool, 2 * BILLION, BILLION - pool).div_ceil(2);
        let usual = Self { pool, hook: hook_for(total), total };
        let launch = market.token(token).launch_at.zip(market.token(token).launch_fee).zip(time);
        let Some(((launch, fee), time)) = launch.filter(|&((launch, _), time)| launch <= time) else {
            return usual;
        };
        let age = Span(time.0.div_ceil(block.0) * block.0 - launch.0);
        if age >= fee.decays_over {
            return usual;
        }
        let (left, whole) = (fee.decays_over.0 - age.0, fee.decays_over.0);
        let hook = usual.hook + part(hook_for(fee.start.0.into()) - usual.hook, left.into(), whole.into());
        Self { pool, hook, total: BILLION - part(BILLION - hook, BILLION - pool, BILLION) }
    }
}
