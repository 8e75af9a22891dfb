//! Gives cohorts to policies. This lies under the variants, so one that names the cohort's `agent` keeps it.

use prelaunch_core::dotted_key;
use serde_json::json;

use crate::ScenarioError;
use crate::error::Result;
use crate::read::Item;
use crate::resolved::inline;
use crate::source::{Node, from_set};
use crate::study::study_root;
use crate::suggest::suggestion;

/// The cohort that an environment or a policy adds to a scenario that lacks it.
pub const LEARNER: &str = "learner";

/// Where one policy goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seat {
    pub cohort: String,
    /// Without one, it is in every variant. A scenario that has no variants gains those that are named.
    pub variant: Option<String>,
    /// What results call the policy.
    pub name: String,
}

pub(crate) fn assign(file: &mut Node, seats: &[Seat], sets: &[Node]) -> Result<()> {
    let written = study_root(file, sets).into_owned();
    let root = Item::root(&written);
    let variants = root.section("variant").entries()?;
    let layers = Vec::from_iter([&root].into_iter().chain(variants.iter().map(|(_, variant)| variant)));
    for Seat { cohort, variant, name } in seats {
        let has_cohort = |layer: &Item| layer.section("cohort").get(cohort).is_some();
        let everywhere =
            has_cohort(&root) || cohort == LEARNER && !layers.iter().any(|layer| has_cohort(layer));
        if !everywhere && !layers.iter().any(|layer| has_cohort(layer)) {
            let known = root.section("cohort").entries()?;
            return Err(ScenarioError::new(format!(
                "`policies` names `{cohort}`, and there is no such cohort"
            ))
            .help(suggestion(cohort, known.iter().map(|(name, _)| *name).chain([LEARNER]))));
        }
        if everywhere && cohort == LEARNER && Item::root(file).section("cohort").get(cohort).is_none() {
            file.merge(&from_set(&format!("cohort.{LEARNER}={{ vaults = 1, poll_offset = 'aligned' }}"))?);
        }
        let places: Vec<Vec<&str>> = match variant {
            Some(variant) if variants.is_empty() || variants.iter().any(|(known, _)| known == variant) => {
                vec![vec!["variant", variant]]
            }
            Some(variant) => {
                return Err(ScenarioError::new(format!(
                    "`policies` names the variant `{variant}`, which the scenario lacks"
                ))
                .help(suggestion(variant, variants.iter().map(|(name, _)| *name))));
            }
            None if everywhere => vec![Vec::new()],
            None => {
                let is_open = |variant: &Item| {
                    variant.section("cohort").get(cohort).is_some_and(|it| it.get("agent").is_none())
                };
                variants
                    .iter()
                    .filter(|(_, variant)| is_open(variant))
                    .map(|(name, _)| vec!["variant", *name])
                    .collect()
            }
        };
        let keys = inline(&json!({"agent": "policy", "policy": name, "actions": false}));
        for place in places {
            file.merge(&from_set(&format!(
                "{}={keys}",
                dotted_key(&[&place[..], &["cohort", cohort]].concat())
            ))?);
        }
    }
    Ok(())
}
