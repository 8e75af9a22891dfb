//! The range of states that a profile was fitted to.

use prelaunch_agents::Profile;
use prelaunch_agents::surrogate::features::{self, ACT_FEATURES, ActFeature};
use prelaunch_market::Observation;

use crate::Examples;

/// How far beyond its sampled range a feature may go before the state counts as unseen.
const MARGIN: f64 = 0.1;

pub(crate) type Ranges = [[f64; 2]; ACT_FEATURES];

pub(crate) fn ranges(prompt: &Examples<'_>) -> Ranges {
    let each = prompt
        .examples
        .iter()
        .map(|example| features::act(&example.snapshot.observation()).map(|value| [value; 2]));
    let widest = each.reduce(|known, next| {
        std::array::from_fn(|at| [known[at][0].min(next[at][0]), known[at][1].max(next[at][1])])
    });
    widest.unwrap_or_default().map(|range| range.map(crate::fit::round))
}

/// The first feature in which this state is unlike any that the profile was fitted to.
pub fn is_outside_sampled(profile: &Profile, seen: &Observation<'_>) -> Option<ActFeature> {
    let values = ActFeature::ALL.iter().zip(features::act(seen)).zip(profile.sampled.as_ref()?);
    let mut outside =
        values.filter(|((_, value), [low, high])| *value < low - MARGIN || *value > high + MARGIN);
    outside.next().map(|((&feature, _), _)| feature)
}
