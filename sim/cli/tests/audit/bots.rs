//! Runs with gas and bots.

use prelaunch_core::{BotAct, EventKind};
use serde_json::json;

use crate::forge::Forge;
use crate::{MARKET, fails_on, finished, passes};

const HUNTED: &str = "--set market.gas_eth=0.001 --set bot.a.kind=sandwich --set bot.b.kind=sniper \
    --set bot.c.kind=harvest";

#[test]
fn a_true_run_passes_and_a_false_figure_is_caught() {
    let project = finished(MARKET, HUNTED);
    passes(&project);
    let summary = project.read_json("run/summary.json");
    assert!(summary["bots"].as_array().unwrap().iter().all(|bot| bot["trades"].as_u64() >= Some(2)));
    assert!(
        ["gas_eth", "bot_profit_eth", "lost_to_bots_eth"].iter().all(|&name| summary["metrics"][name] != 0.0)
    );
    let forge = Forge::new(&project);
    for (path, name) in [
        ("/metrics/gas_eth", "gas_eth"),
        ("/windows/harvests/metrics/bot_profit_eth", "bot_profit_eth"),
        ("/cohorts/whale/metrics/lost_to_bots_eth", "lost_to_bots_eth"),
        ("/bots/1/profit_eth", "profit_eth"),
    ] {
        forge.summary(|summary| *summary.pointer_mut(path).unwrap() = json!(0.123));
        fails_on(&project, name);
    }
}

#[test]
fn gas_that_was_not_paid_and_a_bots_false_fill_are_caught() {
    let project = finished(MARKET, HUNTED);
    let forge = Forge::new(&project);
    forge.events(|events| events.retain(|event| !matches!(event.kind, EventKind::Gas { .. })));
    fails_on(&project, "the gas of the order before");
    forge.first(|event| {
        let EventKind::Bot { act: BotAct::Trade { fill, .. }, .. } = event else { return None };
        fill.tokens.0 -= 1;
        Some(())
    });
    fails_on(&project, "the swap's tokens");
    forge.first(|event| {
        let EventKind::Bot { act: BotAct::Open(eth), .. } = event else { return None };
        eth.0 += 1;
        Some(())
    });
    fails_on(&project, "the bot's ETH");
}
