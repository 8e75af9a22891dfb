//! Harvested ETH that a buyback could not spend.

use prelaunch_analysis::Measures;

/// A warning, if there is any in these runs.
pub fn unspent_buybacks<'a>(place: &str, runs: impl IntoIterator<Item = &'a Measures>) -> Option<String> {
    let harvests = Vec::from_iter(runs.into_iter().flat_map(|run| &run.harvests));
    let unspent = harvests.iter().filter_map(|harvest| harvest.unspent_eth).reduce(|all, one| all + one)?;
    let share = unspent / harvests.iter().map(|harvest| harvest.eth).sum::<f64>();
    Some(format!(
        "in {place}, buybacks could not spend {:.1}% of the harvested ETH, and holders lost it. The target's ranges \
         ran dry, or the hook refused the buys: widen `ranges`, or raise `harvest.slices` if the hook limits a buy's size",
        100.0 * share
    ))
}
