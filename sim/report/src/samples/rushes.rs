//! The moments at which vaults crowded: the largest herd, the worst stampede and the sell cascades.

use prelaunch_analysis::timeline::{Cascade, Rush, SampleTrade, Timeline};
use prelaunch_core::{Metric, Time, TokenId};
use prelaunch_results::StoredRun;
use prelaunch_words::figures::{Unit, change, count, grouped};

use crate::page::Block;

pub const HERD: &str = "▲";
pub const STAMPEDE: &str = "▼";
const CASCADE: &str = "cascade";

pub struct Shown<'a> {
    /// For ids.
    pub kind: &'static str,
    pub sign: String,
    pub token: TokenId,
    pub symbol: &'a str,
    pub at: Time,
    pub headline: String,
    pub samples: &'a [SampleTrade],
}

/// The herd and the stampede, then no more than `most_cascades` cascades in time order.
pub fn shown(timeline: &Timeline, most_cascades: usize) -> Vec<Shown<'_>> {
    let symbol = |token: TokenId| timeline.tokens.get(token.index()).map_or("", |token| &token.symbol);
    let peaks = [("herd", HERD, &timeline.herd), ("stampede", STAMPEDE, &timeline.stampede)];
    let peaks = peaks.into_iter().filter_map(|(kind, sign, rush)| {
        // One vault is no crowd.
        let rush = rush.as_ref().filter(|rush| rush.vaults > 1)?;
        let (token, symbol) = (rush.token, symbol(rush.token));
        let headline = format!("{sign} {}", of_rush(symbol, rush));
        Some(Shown {
            kind,
            sign: sign.to_owned(),
            token,
            symbol,
            at: rush.to,
            headline,
            samples: &rush.samples,
        })
    });
    let mut cascades = Vec::from_iter(&timeline.cascades);
    cascades.sort_by(|a, b| a.precedence(b));
    cascades.truncate(most_cascades);
    cascades.sort_by_key(|cascade| (cascade.to, cascade.token));
    let cascades = cascades.into_iter().zip(1..).map(|(cascade, number): (_, u32)| {
        let (token, symbol) = (cascade.token, symbol(cascade.token));
        let headline = format!("{number}. {}", of_cascade(symbol, cascade));
        Shown {
            kind: CASCADE,
            sign: number.to_string(),
            token,
            symbol,
            at: cascade.to,
            headline,
            samples: &cascade.samples,
        }
    });
    peaks.chain(cascades).collect()
}

pub fn about_cascades(run: &StoredRun, shown: &[Shown]) -> Block {
    let all = run.summary.measures.metrics.get(Metric::SellCascades).unwrap_or_default() as usize;
    let shown = shown.iter().filter(|rush| rush.kind == CASCADE).count();
    let by_model =
        if super::model_cohorts(run).is_empty() { "" } else { "those in which a model sold, then " };
    let which =
        (all > shown).then(|| format!(" Here are {shown}: {by_model}those whose typical seller sold most."));
    Block::Text(format!("The run had {}.{}", count(all, "sell cascade"), which.unwrap_or_default()))
}

fn of_rush(symbol: &str, &Rush { to, vaults, holders, .. }: &Rush) -> String {
    match holders {
        None => format!("The largest herd: {} bought {symbol} in the hour to {to}", count(vaults, "vault")),
        Some(holders) => format!(
            "The worst stampede: {} of {symbol}'s {} sold in the 10 minutes to {to}",
            grouped(vaults.into()),
            count(holders, "holder")
        ),
    }
}

fn of_cascade(symbol: &str, cascade: &Cascade) -> String {
    let largest =
        cascade.top_seller_share.map(|share| format!(" ({:.0}% of it by one seller)", 100.0 * share));
    format!(
        "{symbol} at {}: {} in {} fetched {}{}, and the price moved {}",
        cascade.to,
        count(cascade.sales, "sale"),
        cascade.to - cascade.from.min(cascade.to),
        Unit::Eth.value(cascade.eth),
        largest.unwrap_or_default(),
        change(cascade.price_change),
    )
}
