//! The command that repeats an experiment on fresh seeds and fresh replies.

use std::path::Path;

use prelaunch_project::shell_quote;
use prelaunch_runner::Chain;

use super::text::escape_controls;

/// Fewer would seldom find even an effect as large as its spread.
const FEWEST_SEEDS: usize = 10;

pub struct Confirmation<'a> {
    /// As the first command had them.
    pub scenario: &'a Path,
    pub sets: &'a [String],
    /// They replace any of `sets` that have the same key.
    pub fresh_sets: &'a [String],
    pub seeds: &'a [u64],
    pub chain: Chain,
}

impl Confirmation<'_> {
    pub fn command(&self, name: &str, arguments: &[String]) -> String {
        let mut fresh_sets = self.fresh_sets.to_vec();
        // An earlier release stored none.
        if !fresh_sets.iter().any(|set| set.starts_with("seed=")) {
            fresh_sets.extend(self.seeds.last().map(|last| format!("seed={}", last.saturating_add(1))));
        }
        let fresh_keys = || fresh_sets.iter().filter_map(|set| Some(&set[..=set.rfind('=')?]));
        let is_kept = |set: &&String| !fresh_keys().any(|key| set.starts_with(key));
        let flag = |set: &String| format!("--set {}", shell_quote(set));
        let mut words = vec![format!("prelaunch {name}"), shell_quote(&self.scenario.to_string_lossy())];
        words.extend(self.sets.iter().filter(is_kept).map(flag));
        words.extend_from_slice(arguments);
        words.push(format!("--seeds {}", self.seeds.len().max(FEWEST_SEEDS)));
        words.extend(fresh_sets.iter().map(flag));
        words.extend((self.chain == Chain::Native).then(|| "--chain native".to_owned()));
        escape_controls(&words.join(" "))
    }
}
