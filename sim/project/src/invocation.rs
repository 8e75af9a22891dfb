//! How a command named its scenario, from which the commands that it suggests are written.

use std::path::PathBuf;

use prelaunch_scenario::set_value;
use serde_json::Value;

use crate::{Chain, shell_quote};

/// Fewer would seldom find even an effect as large as its spread.
const FEWEST_SEEDS: usize = 10;

#[derive(Clone, Debug)]
pub struct Invocation {
    pub scenario: PathBuf,
    pub sets: Vec<String>,
    pub chain: Chain,
    /// The checkout whose prompts are the baseline.
    pub against: Option<PathBuf>,
    /// Only Python can run its market again.
    pub has_policies: bool,
}

impl Invocation {
    /// `more_sets` replace any of its own that have the same key.
    pub fn command(&self, name: &str, arguments: &[String], more_sets: &[String]) -> String {
        if self.has_policies && ["run", "compare"].contains(&name) {
            return python_call(name, arguments, more_sets);
        }
        let more_keys = || more_sets.iter().filter_map(|set| Some(&set[..=set.rfind('=')?]));
        let is_kept = |set: &&String| !more_keys().any(|key| set.starts_with(key));
        let flag = |set: &String| format!("--set {}", shell_quote(set));
        let mut words = vec![format!("prelaunch {name}"), shell_quote(&self.scenario.to_string_lossy())];
        let against = self.against.iter().filter(|_| ["check", "why"].contains(&name));
        words.extend(
            against.map(|checkout| format!("--against {}", shell_quote(&checkout.to_string_lossy()))),
        );
        words.extend(self.sets.iter().filter(is_kept).map(flag));
        words.extend(arguments.iter().map(|word| shell_quote(word)));
        words.extend(more_sets.iter().map(flag));
        words.extend((self.chain == Chain::Native).then(|| "--chain native".to_owned()));
        words.join(" ")
    }

    /// Repeats an experiment that had these seeds on fresh ones, and on fresh replies.
    pub fn confirmation(
        &self,
        name: &str,
        arguments: &[String],
        fresh_sets: &[String],
        seeds: &[u64],
    ) -> String {
        let mut fresh_sets = fresh_sets.to_vec();
        // An earlier release stored none.
        if !fresh_sets.iter().any(|set| set.starts_with("seed=")) {
            fresh_sets.extend(seeds.last().map(|last| format!("seed={}", last.saturating_add(1))));
        }
        self.on_seeds(name, arguments, &fresh_sets, seeds.len().max(FEWEST_SEEDS))
    }

    pub fn on_seeds(&self, name: &str, arguments: &[String], more_sets: &[String], seeds: usize) -> String {
        match name {
            "check" => {
                self.command(name, arguments, &[more_sets, &[format!("experiment.seeds={seeds}")]].concat())
            }
            _ => self.command(
                name,
                &[arguments, &["--seeds".to_owned(), seeds.to_string()]].concat(),
                more_sets,
            ),
        }
    }
}

/// The dots stand for the arguments that the user gave before.
fn python_call(name: &str, arguments: &[String], more_sets: &[String]) -> String {
    let literal = |text: &str| match set_value(text) {
        Value::Bool(is) => if is { "True" } else { "False" }.to_owned(),
        value => value.to_string(),
    };
    let keyword = |[flag, value]: &[String; 2]| match flag.trim_start_matches('-') {
        "seeds" => format!(", seeds={value}"),
        name => format!(", {name}={}", Value::from(value.as_str())),
    };
    let entry = |(key, value): (&str, &str)| format!(", {}: {}", Value::from(key), literal(value));
    let entries = String::from_iter(more_sets.iter().filter_map(|set| set.split_once('=')).map(entry));
    let sets = if entries.is_empty() { entries } else { format!(", set={{...{entries}}}") };
    format!("prelaunch.{name}(...{}{sets})", String::from_iter(arguments.as_chunks().0.iter().map(keyword)))
}
