//! How often a run goes where its fitted agents' replies never were.

use std::collections::BTreeMap;

use prelaunch_agents::surrogate::features::ActFeature;
use prelaunch_engine::Poll;
use prelaunch_fit::is_outside_sampled;
use prelaunch_market::World;
use prelaunch_project::Setup;
use prelaunch_results::{AgentSource, Summary};

/// Looking at every poll would double the cost of a decision.
const EVERY: u32 = 7;
const WARN_ABOVE: f64 = 0.05;

/// By cohort, and empty when no profile was fitted.
pub(crate) struct Coverage(Vec<Tally>);

#[derive(Clone, Default)]
struct Tally {
    polls: u64,
    outside: BTreeMap<ActFeature, u64>,
}

impl Coverage {
    pub fn new(setup: &Setup) -> Self {
        let is_fitted = setup
            .agent_files
            .iter()
            .flat_map(|files| &files.profiles)
            .any(|profile| profile.sampled.is_some());
        Self(vec![Tally::default(); if is_fitted { setup.agent_files.len() } else { 0 }])
    }

    #[inline]
    pub fn poll(&mut self, Poll { ticket, wording, .. }: Poll, setup: &Setup, world: &World) {
        if self.0.is_empty() || !ticket.vault.0.wrapping_add(ticket.number).is_multiple_of(EVERY) {
            return;
        }
        let seen = world.observe(ticket.vault, ticket.number);
        let cohort = usize::from(seen.account.cohort);
        let profile =
            setup.agent_files[cohort].profiles.get(wording).filter(|profile| profile.sampled.is_some());
        if let Some(profile) = profile.filter(|_| seen.has_means()) {
            self.0[cohort].polls += 1;
            is_outside_sampled(profile, &seen)
                .into_iter()
                .for_each(|feature| *self.0[cohort].outside.entry(feature).or_default() += 1);
        }
    }

    /// The share of the cohort's polls that were outside, and the feature that was most often so.
    pub fn outside(&self, cohort: usize) -> (Option<f64>, Option<String>) {
        let Some(Tally { polls, outside }) = self.0.get(cohort).filter(|tally| tally.polls > 0) else {
            return (None, None);
        };
        let feature = outside.iter().max_by_key(|(_, count)| **count).map(|(feature, _)| feature.to_string());
        (Some(outside.values().sum::<u64>() as f64 / *polls as f64), feature)
    }
}

/// One for each variant and cohort whose runs, on average, often left the states that were sampled.
pub fn coverage_warnings<'a>(runs: impl Iterator<Item = &'a Summary>) -> Vec<String> {
    let mut found: BTreeMap<(&str, &str), Vec<&AgentSource>> = BTreeMap::new();
    for run in runs {
        run.agents
            .iter()
            .for_each(|(cohort, agent)| found.entry((&run.variant, cohort)).or_default().push(agent));
    }
    let warnings = found.into_iter().filter_map(|((variant, cohort), runs)| {
        let outside = |agent: &AgentSource| agent.outside_sampled.unwrap_or(0.0);
        let share = runs.iter().map(|agent| outside(agent)).sum::<f64>() / runs.len() as f64;
        let worst = runs.iter().max_by(|a, b| outside(a).total_cmp(&outside(b)))?;
        let feature = worst.outside_sampled_in.as_ref().filter(|_| share > WARN_ABOVE)?;
        Some(format!(
            "in `{variant}`, {:.0}% of the polls of `{cohort}` left the states that were sampled (most often in `{feature}`), \
             so its fit is extrapolating there. Raise `samples`, since later rounds of calls follow the fitted market",
            100.0 * share
        ))
    });
    warnings.collect()
}
