//! Harvested ETH that a buyback could not spend.

use prelaunch_analysis::Measures;
use serde::{Deserialize, Serialize};

/// The totals of one run's harvests.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buybacks {
    eth: f64,
    unspent_eth: f64,
}

impl Buybacks {
    pub fn of(run: &Measures) -> Self {
        Self {
            eth: run.harvests.iter().map(|harvest| harvest.eth).sum(),
            unspent_eth: run.harvests.iter().filter_map(|harvest| harvest.unspent_eth).sum(),
        }
    }

    pub fn fell_short(&self) -> bool {
        self.unspent_eth > 0.0
    }
}

/// A warning, if there is any in these runs.
pub fn unspent_buybacks(place: &str, runs: impl IntoIterator<Item = Buybacks>) -> Option<String> {
    let all = runs.into_iter().reduce(|all, one| Buybacks {
        eth: all.eth + one.eth,
        unspent_eth: all.unspent_eth + one.unspent_eth,
    });
    let all = all.filter(Buybacks::fell_short)?;
    Some(format!(
        "in {place}, buybacks could not spend {:.1}% of the harvested ETH, and holders lost it. The target's ranges \
         ran dry, or the hook refused the buys: widen `ranges`, or raise `harvest.slices` if the hook limits a buy's size",
        100.0 * all.unspent_eth / all.eth
    ))
}
