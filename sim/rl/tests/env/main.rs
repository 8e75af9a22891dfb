//! The environments, against runs that are driven in other ways.

#![allow(clippy::unwrap_used)]

mod like_a_run;
mod loading;
mod rewards;
mod steps;
mod text;

use std::path::PathBuf;
use std::sync::Arc;

use prelaunch_agents::policy::numeric_action;
use prelaunch_core::{Action, Answer};
use prelaunch_project::{Project, Setup};
use prelaunch_rl::env::{EnvSpec, Episode, Settings};
use prelaunch_runner::{Chain, Error, Options};
use tempfile::TempDir;

/// A launch, a harvest and a crowd. A table for the learners may follow.
const MARKET: &str = r#"
duration = "3h"
market.tokens = ["OTTER", "WAFFLE", "SIGMA"]
token.SIGMA.launch_at = "30m"
harvest = { at = ["2h"], buyback = "20m" }

[cohort.crowd]
vaults = 20
sliders.trading_activity = 5

[cohort.whale]
vaults = 2
deposit = 10
"#;

/// A scenario file.
struct Written(TempDir);

impl Written {
    /// `more` follows [`MARKET`].
    fn new(more: &str) -> Self {
        let written = Self(TempDir::new().unwrap());
        written.write("scenario.toml", &format!("{MARKET}{more}"));
        written
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("scenario.toml")
    }

    fn spec(&self, settings: &Settings) -> Result<Arc<EnvSpec>, Error> {
        EnvSpec::load(&self.path(), &native(), settings)
    }

    fn episode(&self, seed: u64) -> Episode {
        Episode::start(&self.spec(&Settings::default()).unwrap(), seed).unwrap()
    }

    fn setup(&self, seed: u64) -> Setup {
        Project::load(&self.path(), &native()).unwrap().setups[0].with_seed(seed)
    }
}

fn native() -> Options {
    let mut options = Options::default();
    options.chain = Chain::Native;
    options
}

/// The same numbers for every learner.
fn all(episode: &Episode, numbers: [f64; 3]) -> Vec<Option<Answer>> {
    let action: Action = numeric_action(numbers, 3).unwrap();
    vec![Some(action.into()); episode.reports().len()]
}

fn now(episode: &Episode) -> u32 {
    episode.world().board().time.0
}
