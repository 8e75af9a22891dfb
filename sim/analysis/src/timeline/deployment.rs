//! `capital_deployment` at one moment, in floating point: a chart needs no exact wei, and those cost far more.

use prelaunch_core::{Side, Time};
use prelaunch_market::World;

use super::Deployment;

pub fn sample(time: Time, world: &World) -> Deployment {
    let scenario = world.scenario();
    let depths = Vec::from_iter(scenario.market.ids().map(|token| world.pool(token).depth(Side::Sell)));

    let mut cohorts = vec![(0.0, 0); scenario.cohorts.len()];
    for (_, account) in world.accounts().filter(|(_, account)| account.status.is_open()) {
        let sales = account.positions.iter().map(|held| depths[held.token.index()].fetches(held.units));
        let deployed = sales.sum::<f64>() + account.claim.map_or(0.0, |claim| claim.value.to_f64());
        let value = account.eth.to_f64() + deployed;
        if value > 0.0 {
            let (sum, vaults) = &mut cohorts[usize::from(account.cohort)];
            (*sum, *vaults) = (*sum + deployed / value, *vaults + 1);
        }
    }
    let mean = |(sum, vaults): (f64, u32)| (vaults > 0).then(|| (sum / f64::from(vaults)) as f32);
    let market = cohorts.iter().fold((0.0, 0), |all, own| (all.0 + own.0, all.1 + own.1));
    Deployment { time, market: mean(market), cohorts: cohorts.into_iter().map(mean).collect() }
}
