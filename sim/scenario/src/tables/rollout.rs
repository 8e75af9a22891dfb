//! A cohort's `rollout`: new wording for some of its vaults.

use std::path::PathBuf;

use prelaunch_core::{Share, Time};
use serde_json::{Map, Value as Json};

use crate::AgentKind;
use crate::error::Result;
use crate::keys::{any_percentage, file, free_table, keys, time_in_run};
use crate::read::Item;

/// From `from`, each vault has the new wording with chance `share`.
#[derive(Clone, Debug, PartialEq)]
pub struct Rollout {
    pub wording: Wording,
    pub share: Share,
    pub from: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wording {
    /// Without a file, the built-in prompt.
    pub prompt: Option<PathBuf>,
    pub vars: serde_json::Map<String, serde_json::Value>,
    /// For a fitted agent: a profile that was fitted to this wording already.
    pub profile: Option<PathBuf>,
}

keys! {
    static ROLLOUT: RolloutKeys for Rollout = {
        /// The file that holds the new prompt.
        prompt: Option<PathBuf> = file().optional().unset("the cohort's") => |rollout| rollout.wording.prompt.clone();
        /// Variables that are added to the cohort's, and that replace those of the same name.
        vars: Map<String, Json> = free_table().or(Map::new()).unset("the cohort's")
            => |rollout| rollout.wording.vars.clone();
        /// For a fitted cohort: a profile that was fitted to the new wording. Give this key if the cohort has a
        /// `profile`, and only then.
        profile: Option<PathBuf> = file().optional() => |rollout| rollout.wording.profile.clone();
        /// The chance that a vault is moved to the new wording.
        share: Share = any_percentage().or(Share::ALL) => |rollout| rollout.share;
        /// A vault that is moved has the new wording at every poll from this time on.
        from: Time = time_in_run().or(Time::START) => |rollout| rollout.from;
    };
}

/// A rollout keeps whatever of the `earlier` wording it does not name.
pub(super) fn read(item: &Item, kind: AgentKind, earlier: &Wording) -> Result<Rollout> {
    let table = ROLLOUT.open(item)?;
    if table.get("prompt").is_none() && table.get("vars").is_none() {
        return Err(item.error("rolls out nothing").help("give the new `prompt`, or new `vars`"));
    }
    let (from, share) = (table.read(&ROLLOUT.from)?, table.read(&ROLLOUT.share)?);
    let wording = Wording {
        vars: earlier.vars.clone().into_iter().chain(table.read(&ROLLOUT.vars)?).collect(),
        prompt: table.read(&ROLLOUT.prompt)?.or_else(|| earlier.prompt.clone()),
        profile: if kind == AgentKind::Fitted { table.read(&ROLLOUT.profile)? } else { None },
    };
    Ok(Rollout { wording, share, from })
}
