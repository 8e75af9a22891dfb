//! A scenario's `weights`, laid over a profile.

use std::fmt::Display;

use prelaunch_scenario::{ScenarioError, Weight, suggestion};

use super::features::{ActFeature, ChoiceFeature, SizeFeature};
use super::profile::{SIZE_KEYS, TASTE_KEYS};
use super::{Profile, SizeNoise, Taste};

const TABLES: [&str; 6] = ["act", "choice", "all_in", "part", "size", "taste"];

impl Profile {
    /// One that is changed no longer claims to be fitted to a model's replies.
    pub fn with_weights(self, weights: &[Weight]) -> Result<Self, ScenarioError> {
        let mut changed = self.clone();
        for weight in weights {
            *changed.place_of(weight)? = weight.value;
        }
        if changed == self {
            return Ok(self);
        }
        let description = format!("{}, with the scenario's own weights", self.description);
        Ok(Self { description, source: None, sampled: None, ..changed })
    }

    fn place_of(&mut self, weight: &Weight) -> Result<&mut f64, ScenarioError> {
        let refuse = |problem: &str, help: String| Err(weight.written.error(problem, help));
        if self.rules.is_some() {
            return refuse(
                "has nothing to replace: the profile holds fitted rules",
                "remove `weights` or `profile`".into(),
            );
        }
        if weight.key == "follows_rule" && !(0.0..=1.0).contains(&weight.value) {
            return refuse("is a chance", "write a number from 0 to 1".into());
        }
        let SizeNoise { buy_spread, sell_spread, follows_rule } = &mut self.size;
        let Taste { activity, momentum, token, size } = &mut self.taste;
        match weight.table.as_str() {
            "act" => named(weight, ActFeature::ALL, &mut self.act.0),
            "choice" => named(weight, ChoiceFeature::ALL, &mut self.choice.0),
            "all_in" => named(weight, SizeFeature::ALL, &mut self.all_in.0),
            "part" => named(weight, SizeFeature::ALL, &mut self.part.0),
            "size" => named(weight, &SIZE_KEYS, [buy_spread, sell_spread, follows_rule]),
            "taste" => named(weight, &TASTE_KEYS, [activity, momentum, token, size]),
            table => refuse("is in no table of a profile", suggestion(table, TABLES)),
        }
    }
}

fn named<'a>(
    weight: &Weight,
    keys: &[impl Display],
    values: impl IntoIterator<Item = &'a mut f64>,
) -> Result<&'a mut f64, ScenarioError> {
    let keys = Vec::from_iter(keys.iter().map(ToString::to_string));
    let found = keys.iter().zip(values).find(|(key, _)| **key == weight.key);
    found.map(|(_, value)| value).ok_or_else(|| {
        weight
            .written
            .error("is no weight of a profile", suggestion(&weight.key, keys.iter().map(String::as_str)))
    })
}
