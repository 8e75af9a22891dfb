//! A token's `ranges` and `launch_fee`.

use prelaunch_core::{Share, Span};
use prelaunch_pool::{Fees, LaunchFee, Range};

use crate::error::Result;
use crate::keys::{Kind, Table, any_percentage, keys, list, nested, number, percentage, span};
use crate::limits;
use crate::read::Item;

keys! {
    static RANGE: RangeKeys for Range = {
        /// Where the range starts, as a multiple of the opening price.
        from: f64 = multiple().required("1") => |range| range.from;
        /// Where it ends.
        to: f64 = multiple().required("10") => |range| range.to;
        /// Its share of `pool_tokens`, for prices above the opening one, and of `pool_eth`, for those below.
        share: Share = any_percentage().above_zero().or(Share::ALL) => |range| range.share;
    };
}

keys! {
    static LAUNCH_FEE: LaunchFeeKeys for LaunchFee = {
        /// The total fee at the moment of the launch.
        start: Share = percentage(Share::ZERO..=Fees::MAX_AT_LAUNCH).required("\"80%\"") => |fee| fee.start;
        /// How long it takes to fall to the usual fee.
        decays_over: Span = span(Span(1)).required("\"10m\"") => |fee| fee.decays_over;
    };
}

pub(super) fn ranges() -> Kind<Vec<Range>> {
    list(nested(&RANGE, range), limits::RANGES).then(check_shares)
}

pub(super) fn launch_fee() -> Kind<Option<LaunchFee>> {
    let read = |table: &Table| {
        Ok(LaunchFee {
            start: table.read(&LAUNCH_FEE.start)?,
            decays_over: table.read(&LAUNCH_FEE.decays_over)?,
        })
    };
    nested(&LAUNCH_FEE, read).or_false()
}

fn multiple() -> Kind<f64> {
    number(limits::MULTIPLE).called("a number from a billionth to a billion")
}

fn range(table: &Table) -> Result<Range> {
    let range = Range {
        from: table.read(&RANGE.from)?,
        to: table.read(&RANGE.to)?,
        share: table.read(&RANGE.share)?,
    };
    if range.from < range.to { Ok(range) } else { Err(table.error(&["to"], "must have `to` above `from`")) }
}

fn check_shares(item: &Item, ranges: Vec<Range>) -> Result<Vec<Range>> {
    let total =
        |holds: fn(&&Range) -> bool| ranges.iter().filter(holds).map(|range| u64::from(range.share.0)).sum();
    let (tokens, eth): (u64, u64) = (total(|range| range.to > 1.0), total(|range| range.from < 1.0));
    let (all, percent) = (u64::from(Share::ALL.0), |total: u64| total as f64 / 1e7);
    for (total, side, key) in [(tokens, "above", "pool_tokens"), (eth, "below", "pool_eth")] {
        if total > all {
            let help = format!("the shares of the ranges that reach {side} 1 may add up to 100% at most");
            return Err(item.error(format!("hands out {}% of `{key}`", percent(total))).help(help));
        }
    }
    // Thirds and the like may fall short by a little.
    if !ranges.is_empty() && tokens < all / 1000 * 995 {
        item.warn(&format!(
            "puts only {}% of `pool_tokens` up for sale. The rest stays locked",
            percent(tokens)
        ));
    }
    Ok(ranges)
}
