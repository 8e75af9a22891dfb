//! The calls that one wording will make, and the size of its prompts.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use prelaunch_agents::Prompt;
use prelaunch_drive::{AnswerSource, Cores, dry_run, offline_client};
use prelaunch_llm::Call;
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, LlmPolicy, Options, endpoint};
use prelaunch_scenario::PollOffset;
use prelaunch_study::Survey;
use serde_json::Value;

use crate::size::Size;

/// Of one run, or of one probe.
pub(super) struct Load<'a> {
    pub policy: LlmPolicy<'a>,
    /// Apart from the `recorded` ones. With lookups it is the most, at which each decision takes every turn.
    pub calls: u64,
    pub recorded: u64,
    /// How many of its calls can be in flight together.
    pub at_once: f64,
    pub mean_tokens: f64,
    pub largest_tokens: u64,
    /// Absent for a cohort that is never polled.
    pub largest: Option<(Call, &'a Snapshot)>,
}

impl<'a> Load<'a> {
    pub fn all(
        surveys: &'a [Survey<'a>],
        fitted: Vec<(LlmPolicy<'a>, u32)>,
        options: &Options,
    ) -> Result<Vec<Self>, Error> {
        let client = offline_client(options);
        let live = Cores::of(options).map(&surveys.iter().collect::<Vec<_>>(), 0, |&survey, _| {
            if survey.polls.is_empty() {
                return Ok(Vec::new());
            }
            let replayed =
                dry_run(survey.setup, AnswerSource::Recorded(&client), |_, _| ControlFlow::Continue(()))?
                    .replayed;
            let load = |(place, polls): (&(usize, usize), &Vec<_>)| {
                let (policy, recorded) =
                    (survey.policy(*place), replayed.get(place).copied().unwrap_or_default());
                let (calls, at_once) = (polls.len() as u64 - recorded.decisions, in_flight(&policy));
                Ok(Self {
                    recorded: recorded.calls,
                    at_once,
                    ..Self::new(policy, calls, &survey.samples[place.0])?
                })
            };
            survey.polls.iter().map(load).collect::<Result<Vec<_>, Error>>()
        });
        let mut loads: Vec<Self> =
            live.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        for (policy, calls) in fitted {
            let own = |survey: &'a Survey| {
                let at = survey
                    .setup
                    .scenario
                    .cohorts
                    .iter()
                    .position(|cohort| std::ptr::eq(cohort, policy.cohort))?;
                Some(survey.samples[at].as_slice())
            };
            let samples = surveys.iter().find_map(own).unwrap_or_default();
            loads.push(Self::new(policy, calls.into(), samples)?);
        }
        let of_judges = Vec::from_iter(loads.iter().flat_map(Self::judges));
        Ok(loads.into_iter().chain(of_judges).collect())
    }

    /// At the most, each judge of the scenario's own labels is asked of every reply, and is shown its prompt.
    fn judges(&self) -> Vec<Self> {
        let (policy, scenario) = (&self.policy, self.policy.scenario);
        let load = |name: &str| {
            let model = &scenario.models[name];
            let policy =
                LlmPolicy { model, endpoint: Arc::new(endpoint(name, model)), lookups: None, ..*policy };
            Self {
                policy,
                calls: self.calls / u64::from(self.policy.model.turns()),
                recorded: 0,
                largest: None,
                ..*self
            }
        };
        BTreeSet::from_iter(scenario.judges()).into_iter().map(load).collect()
    }

    fn new(policy: LlmPolicy<'a>, decisions: u64, samples: &'a [Snapshot]) -> Result<Self, Error> {
        let (mut total, mut largest_tokens, mut largest) = (0, 0, None);
        let turns = u64::from(policy.model.turns());
        for snapshot in samples {
            let call = policy.call(snapshot, policy.scenario.seed, policy.scenario.decision_stream)?;
            let tokens = Size::of(&call.request).tokens;
            // Each turn repeats all before it.
            total += tokens + largest_lookup(&policy, snapshot) * (turns - 1) / 2;
            if tokens >= largest_tokens {
                (largest_tokens, largest) = (tokens, Some((call, snapshot)));
            }
        }
        let mean_tokens = total as f64 / samples.len().max(1) as f64;
        Ok(Self {
            policy,
            calls: decisions * turns,
            recorded: 0,
            at_once: decisions as f64,
            mean_tokens,
            largest_tokens,
            largest,
        })
    }
}

/// In tokens, with its arguments.
fn largest_lookup(policy: &LlmPolicy, snapshot: &Snapshot) -> u64 {
    let symbol = snapshot.board.leader.map_or("", |token| snapshot.symbol(token));
    let examples = policy.lookups.iter().flat_map(|lookups| lookups.examples(symbol));
    let size = |(template, args): (&Prompt, Value)| {
        let result = template.answer(snapshot, policy.cohort.memory, &policy.wording.vars, args.clone());
        Size::of_text(&format!("{args}{}", result.unwrap_or_default())).tokens
    };
    examples.map(size).max().unwrap_or(0)
}

/// A run goes on only until an answer falls due, so it asks only for the polls within one simulated delay.
fn in_flight(policy: &LlmPolicy) -> f64 {
    let (timing, vaults) = (policy.scenario.timing, f64::from(policy.cohort.vaults));
    let delay = f64::midpoint(timing.delay_min.0.into(), timing.delay_max.0.into());
    match policy.cohort.poll_offset {
        PollOffset::Aligned => vaults,
        PollOffset::Spread => {
            1.0 + (vaults - 1.0) * (delay / f64::from(policy.scenario.poll_every.0)).min(1.0)
        }
    }
}
