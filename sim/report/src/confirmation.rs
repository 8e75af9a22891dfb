//! How to repeat an experiment on fresh seeds.

use prelaunch_project::shell_quote;

/// A result that was stored without `fresh_sets` gets no advice.
pub fn how_to_confirm(fresh_sets: &[String]) -> Option<String> {
    let flags: Vec<String> = fresh_sets.iter().map(|set| format!("`--set {}`", shell_quote(set))).collect();
    (!flags.is_empty()).then(|| {
        format!(
            "For fresh seeds, and fresh replies from any model, repeat the command with {}.",
            flags.join(" ")
        )
    })
}
