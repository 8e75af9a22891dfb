//! The spread of the returns that `median_return` and `profitable_share` sum up.

use prelaunch_core::Wei;
use prelaunch_market::{Sellers, World};

use super::Returns;

const ROUND_WIDTHS: [f64; 8] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25];
/// A few lucky vaults must not squeeze all the others into one bin.
const COVERED: f64 = 0.98;

/// `world` is at the end of the run.
pub fn spread(world: &World) -> Returns {
    let (mut changes, mut even) = (Vec::new(), 0);
    let sale = world.joint_sale(Sellers::Market);
    for worth in world.accounts().map(|(vault, _)| sale.worth(vault)).filter(|worth| !worth.put_in.is_zero())
    {
        let (returned, staked) = (worth.value + worth.taken_out, worth.put_in);
        let size = Wei(returned.0.abs_diff(staked.0)).to_f64() / staked.to_f64();
        if returned == staked { even += 1 } else { changes.push((size, returned > staked)) }
    }
    changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let reach = changes.get((changes.len() as f64 * COVERED) as usize).map_or(0.0, |change| change.0);
    let [.., widest] = ROUND_WIDTHS;
    let width =
        ROUND_WIDTHS.into_iter().find(|width| width * Returns::OPEN_BIN as f64 > reach).unwrap_or(widest);

    let mut returns = Returns { width, even, ..Returns::default() };
    for (size, gained) in changes {
        let bins = if gained { &mut returns.gains } else { &mut returns.losses };
        // Nobody can lose more than everything, so a total loss needs no bin of its own.
        let last = if gained {
            Returns::OPEN_BIN
        } else {
            Returns::OPEN_BIN.min((1.0 / width).round() as usize - 1)
        };
        let bin = ((size / width) as usize).min(last);
        bins.resize(bins.len().max(bin + 1), 0);
        bins[bin] += 1;
    }
    returns
}
