//! `audit`, through the real binary: true runs pass, and false ones are caught for the right reason.

mod altered;
mod bots;
mod clean;
mod command;
mod forge;
#[path = "../harness/mod.rs"]
mod harness;
mod mixed_up;
mod models;
mod random;

use serde_json::Value;

use crate::harness::Project;

/// A launch, a harvest, windows, and owners who do all that owners can.
const MARKET: &str = r#"
description = "Do small vaults follow the whale?"
duration = "3h"
market.tokens = ["OTTER", "WAFFLE", "SIGMA", "KAZOO"]
token.KAZOO.launch_at = "40m"
harvest = { at = ["110m"], buyback = "20m", slices = 4 }
window.late = { from = "90m" }
window.harvests = { around = "harvest", before = "30m", after = "10m" }

[cohort.crowd]
vaults = 30
deposit = { median = 0.5, sigma = 1.5 }
sliders = { trading_activity = 5, holding_style = 1 }
max_trade = "40%"
slippage = "1%"
presale = { share = "50%", total = 5_000_000 }

[cohort.crowd.owners]
join = [{ from = "0s", to = "0s", weight = 3 }, { to = "1h" }]
stay = { median = "4h", sigma = 0.6 }
top_up = { every = "3h", size = "50%" }
withdraw = { every = "3h", size = "20%" }
pause = { every = "2h", lasts = "10m" }

[cohort.sellers]
vaults = 24
agent = "script"
holdings = { WAFFLE = 100_000 }
script = [{ at = "100m", tool = "sell_token", token = "WAFFLE", spend_pct = 100 }]

[cohort.whale]
vaults = 1
agent = "script"
deposit = 30
holdings = { SIGMA = 40_000_000 }
script = [
    { at = "10m", tool = "buy_token", token = "KAZOO", spend_pct = 10 },
    { at = "20m", tool = "buy_token", token = "OTTER", spend_pct = 90 },
    { at = "1h", tool = "sell_token", token = "SIGMA", spend_pct = 50 },
]
"#;

/// A project whose folder `run` holds a run of this scenario.
#[track_caller]
fn finished(scenario: &str, flags: &str) -> Project {
    let project = Project::with(&[("s.toml", scenario)]);
    project.run(&format!("run s.toml --out run --chain native {flags}")).ok();
    project
}

#[track_caller]
fn passes(project: &Project) -> Value {
    let audit = project.run("audit run --json").ok().json();
    assert_eq!((&audit["passed"], &audit["disagreement"]), (&true.into(), &Value::Null));
    audit
}

/// Asserts that the audit fails on something whose name has `what` in it, and gives the disagreement.
#[track_caller]
fn fails_on(project: &Project, what: &str) -> Value {
    let mut audit = project.run("audit run --json").exits(1).json();
    assert_eq!(audit["passed"], false);
    let disagreement = audit["disagreement"].take();
    assert!(text(&disagreement["what"]).contains(what), "no {what:?} in {disagreement:#}");
    disagreement
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// What the generator of random scenarios expects of the crate that includes it.
mod stored {
    use prelaunch_core::{Draws, Purpose, Stream};

    pub fn draws(seed: u64) -> Draws {
        Stream::new(seed, Purpose::Chance, "audit", 0).at(0)
    }
}
