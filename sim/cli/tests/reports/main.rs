//! Reports, through the real binary. How they look and behave is tested in a browser, by `sim/report/browser-test.sh`.

#![cfg(test)]

mod cohorts;
mod command;
mod contents;
#[path = "../harness/mod.rs"]
mod harness;
mod sharing;

/// Enough sellers in one token for cascades, and a launch and a harvest.
const CROWD: &str = r#"
description = "A small crowd"
duration = "2h"
market.tokens = ["OTTER", "WAFFLE", "SIGMA"]
token.SIGMA.launch_at = "30m"
harvest.at = ["1h"]
harvest.buyback = "10m"
cohort.crowd.vaults = 20
experiment.seeds = 2

[cohort.sellers]
vaults = 25
agent = "script"
holdings = { OTTER = "1000000" }
script = [{ at = "10m", tool = "sell_token", token = "OTTER", spend_pct = 40 }]

[variant.usual]
[variant.dear]
market.fee = "5%"
"#;

/// What a reader sees, with every fold open. Tags become single spaces.
fn text_of(html: &str) -> String {
    let (_, body) = html.split_once("<body>").expect("a page has a body");
    let texts = body.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    let words: Vec<&str> = texts.flat_map(str::split_whitespace).collect();
    let entities =
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#x27;", "'"), ("&#x2f;", "/"), ("&amp;", "&")];
    entities.iter().fold(words.join(" "), |text, (entity, plain)| text.replace(entity, plain))
}

#[track_caller]
fn assert_shows(html: &str, phrases: &[&str]) {
    let text = text_of(html);
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}
