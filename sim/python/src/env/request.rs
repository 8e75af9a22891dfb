//! An environment's arguments, as `prelaunch/envs/_recipe.py` gives them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use prelaunch_rl::conduct::{RewardUnit, Rewards};
use prelaunch_rl::env::{Mode, Settings, Variety};
use prelaunch_runner::{Options, Update};
use pyo3::prelude::*;

use super::lock;
use crate::commands::chain;
use crate::error::input;

/// Settings that change with each episode could give new warnings without end.
const MOST_WARNINGS: usize = 100;

#[derive(FromPyObject)]
pub struct Request {
    pub scenario: PathBuf,
    sets: Vec<String>,
    variant: Option<String>,
    chain: String,
    mode: String,
    cohort: Option<String>,
    vaults: Option<u32>,
    invalid_penalty: f64,
    penalties: Vec<(String, f64)>,
    reward_unit: String,
    turn_prompt: Option<PathBuf>,
    randomize: Vec<String>,
    start_at: Option<String>,
    max_steps: Option<u32>,
}

impl Request {
    /// With their warnings, each once.
    pub fn options(&self) -> PyResult<(Options, Receiver<String>)> {
        let (mut options, (sender, warnings), told) =
            (Options::default(), channel(), Mutex::new(BTreeSet::new()));
        (options.sets, options.variant, options.chain) =
            (self.sets.clone(), self.variant.clone(), chain(&self.chain)?);
        options.on_update = Arc::new(move |update| {
            let mut told = lock(&told);
            if let Update::Warning(warning) = update
                && told.len() < MOST_WARNINGS
                && told.insert(warning.to_owned())
            {
                _ = sender.send(warning.to_owned());
            }
        });
        Ok((options, warnings))
    }

    pub fn settings(&self) -> PyResult<(Settings, Variety)> {
        let mode = Mode::from_name(&self.mode).ok_or_else(|| {
            input(format!("`mode` is \"numeric\", \"text\" or \"conversation\", not {:?}", self.mode))
        })?;
        let rewards = rewards(&self.reward_unit, self.invalid_penalty, self.penalties.clone())?;
        let (cohort, turn_prompt) = (self.cohort.clone(), self.turn_prompt.clone());
        let (randomize, start_at) = (self.randomize.clone(), self.start_at.clone());
        Ok((
            Settings { mode, cohort, vaults: self.vaults, rewards, turn_prompt },
            Variety { randomize, start_at, max_steps: self.max_steps },
        ))
    }
}

pub fn rewards(unit: &str, invalid_penalty: f64, penalties: Vec<(String, f64)>) -> PyResult<Rewards> {
    let unit = RewardUnit::from_name(unit)
        .ok_or_else(|| input(format!("`reward_unit` is \"eth\" or \"share\", not {unit:?}")))?;
    Ok(Rewards { unit, invalid_penalty, penalties: BTreeMap::from_iter(penalties) })
}
