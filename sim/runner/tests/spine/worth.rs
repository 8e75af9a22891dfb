//! No group of vaults is ever valued above the ETH that could pay it.

use std::sync::Arc;

use prelaunch_core::{Decision, Event, EventKind, Outcome, Wei};
use prelaunch_market::{Sellers, Stage, Status, World};
use prelaunch_scenario::Scenario;

/// Checks the whole market and each cohort after every event that moves money.
pub fn assert_payable(scenario: &Arc<Scenario>, events: &[Event]) {
    let mut world = World::new(Arc::clone(scenario));
    let groups = (0..scenario.cohorts.len() as u16).map(Sellers::Cohort).chain([Sellers::Market]);
    let mut groups: Vec<Sellers> = groups.collect();
    for event in events {
        world.apply(event);
        if matches!(event.kind, EventKind::Decision(Decision { outcome: Outcome::Observed, .. })) {
            continue;
        }
        let pools = scenario.market.ids().filter(|&token| world.board().row(token).stage != Stage::Harvested);
        let unspent = world.unpaid_harvest().map(|harvest| harvest.eth - harvest.spent);
        let payable: Wei = pools.map(|token| world.pool(token).reserves().0).chain(unspent).sum();
        // A group has sold once its last vault has closed, and what the pools hold later is no longer its concern.
        groups.retain(|&sellers| {
            let members = || {
                let all = world.accounts();
                all.filter(move |(_, it)| [Sellers::Market, Sellers::Cohort(it.cohort)].contains(&sellers))
            };
            let sale = world.joint_sale(sellers);
            let tokens: Wei = members().map(|(vault, account)| sale.worth(vault).value - account.eth).sum();
            assert!(tokens <= payable, "{sellers:?} is valued at {tokens} of {payable} ETH after {event:?}");
            members().any(|(_, account)| account.status != Status::Closed)
        });
    }
}
