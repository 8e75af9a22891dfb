//! A broken invariant.

use prelaunch_core::Time;
use prelaunch_scenario::Scenario;

/// It stops the run in every build. The seed reproduces it.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Bug {
    pub seed: u64,
    pub time: Time,
    pub what: String,
    has_users_hook: bool,
}

impl Bug {
    pub(crate) fn of(scenario: &Scenario, time: Time, Broken(what): Broken) -> Self {
        Self { seed: scenario.seed, time, what, has_users_hook: scenario.market.hook.is_some() }
    }
}

impl std::fmt::Display for Bug {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { seed, time, what, has_users_hook } = self;
        let (ended, blame) = match has_users_hook {
            true => ("the market could not go on", "Unless your hook is the cause, this"),
            false => ("an invariant broke", "This"),
        };
        write!(
            f,
            "{ended} at {time} of the run with seed {seed}: {what}. {blame} is a bug in prelaunch; please report it with the scenario and the seed"
        )
    }
}

/// What went wrong, before the engine adds the seed and the time.
#[derive(Debug)]
pub(crate) struct Broken(pub String);

impl Broken {
    pub fn from_panic(panic: &dyn std::any::Any) -> Self {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Self(text.unwrap_or("an assertion failed").to_owned())
    }
}

impl<E: std::error::Error> From<E> for Broken {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// Fails unless the engine's own figure is the chain's.
pub(crate) fn agree<T: PartialEq + std::fmt::Debug>(
    what: impl std::fmt::Display,
    ours: T,
    chains: T,
) -> Result<(), Broken> {
    if ours == chains {
        Ok(())
    } else {
        Err(Broken(format!("{what} should be {ours:?}, and the chain has {chains:?}")))
    }
}
