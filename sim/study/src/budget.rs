//! The calls that a command will make, found by dry runs, and the part of them that it is sure to pay for.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;
use std::ops::ControlFlow;

use prelaunch_core::Action;
use prelaunch_drive::{AnswerSource, Cores, dry_run, offline_client};
use prelaunch_llm::{Client, Limit, Spend, TEMPLATE_TOKENS, TokenCounts};
use prelaunch_market::{Decider, Snapshot};
use prelaunch_project::{Error, LlmPolicy, Options, Setup};

use crate::fitting::sampling_plan::planned_calls;

/// Snapshots for each cohort of a run.
const SNAPSHOTS: u64 = 24;
/// Stand-ins write nothing, so this takes the place of a model's own notes in the memory.
const NOTE: &str = "Up 4.2% in the hour on thin volume, which is not enough to act on. Watching the leader for a clearer move.";

/// Fails, as bad input, if these runs cannot finish within a budget whatever the models reply.
///
/// `setups` has one entry for each run that is still to be made, with its seed.
pub(crate) fn refuse_sure_excess(setups: &[Setup], options: &Options) -> Result<(), Error> {
    let mut policies =
        setups.iter().flat_map(|setup| (0..setup.agent_files.len()).flat_map(|at| LlmPolicy::all(setup, at)));
    if options.offline || policies.all(|policy| policy.endpoint.limits().next().is_none()) {
        return Ok(());
    }
    let fitted = planned_calls(&setups.iter().collect::<Vec<_>>())?;
    refuse(&Survey::all(setups, &fitted, options)?, &fitted, options)
}

/// The same for a probe alone, with the calls for each of its prompts.
pub(crate) fn refuse_sure_probe_excess(
    setups: &[Setup],
    probed: &[(LlmPolicy, u32)],
    options: &Options,
) -> Result<(), Error> {
    if options.offline || probed.iter().all(|(policy, _)| policy.endpoint.limits().next().is_none()) {
        return Ok(());
    }
    let mut surveys = Survey::all(setups, probed, options)?;
    surveys.iter_mut().for_each(|survey| survey.polls.clear());
    refuse(&surveys, probed, options)
}

fn refuse(surveys: &[Survey], probed: &[(LlmPolicy, u32)], options: &Options) -> Result<(), Error> {
    let least = minimum_spend(surveys, probed, &offline_client(options))?;
    let reason = least.iter().find_map(|(label, least)| least.refusal(label));
    reason.map_or(Ok(()), |reason| Err(Error::input(reason)))
}

/// One run with stand-ins. When a vault is polled depends on its owner alone, so the polls are those of the real run.
pub struct Survey<'a> {
    pub setup: &'a Setup,
    /// Of `llm` cohorts, by cohort and wording: the vault's index in its cohort, and the decision's number.
    pub polls: BTreeMap<(usize, usize), Vec<(u32, u32)>>,
    /// By cohort, spread evenly over its polls.
    pub samples: Vec<Vec<Snapshot>>,
}

impl<'a> Survey<'a> {
    /// Of the runs that call a model, and of those whose prompts are `fitted`.
    pub fn all(
        setups: &'a [Setup],
        fitted: &[(LlmPolicy, u32)],
        options: &Options,
    ) -> Result<Vec<Self>, Error> {
        let is_probed =
            |setup: &Setup| fitted.iter().any(|(policy, _)| std::ptr::eq(policy.scenario, &*setup.scenario));
        let asking: Vec<&Setup> =
            setups.iter().filter(|setup| is_probed(setup) || setup.live_models().next().is_some()).collect();
        Cores::of(options).map(&asking, 0, |setup, _| Self::of(setup)).into_iter().collect()
    }

    fn of(setup: &'a Setup) -> Result<Self, Error> {
        let scenario = &setup.scenario;
        let rounds = u64::from(scenario.duration.0.div_ceil(scenario.poll_every.0));
        let mut survey =
            Self { setup, polls: BTreeMap::new(), samples: vec![Vec::new(); setup.agent_files.len()] };
        let mut seen = vec![0u32; setup.agent_files.len()];
        dry_run(&setup.measuring(None), AnswerSource::StandIns, |poll, world| {
            let (vault, number) = (poll.ticket.vault, poll.ticket.number);
            let at = usize::from(world.account(vault).cohort);
            let cohort = &scenario.cohorts[at];
            if cohort.agent.model_agent().is_none() {
                return ControlFlow::Continue(());
            }
            if Decider::of_agent(cohort.agent.kind()).is_model() {
                let (_, index) = scenario.locate(vault).expect("the vault was polled");
                survey.polls.entry((at, poll.wording)).or_default().push((index, number));
            }
            // Steps of the golden ratio, since every nth poll could be the same vault's.
            let phase = u64::from(seen[at].wrapping_mul(0x9e37_79b9));
            if phase < (SNAPSHOTS << 32) / (rounds * u64::from(cohort.vaults)) + 1 {
                survey.samples[at].push(with_notes(world.snapshot(vault, number)));
            }
            seen[at] = seen[at].wrapping_add(1);
            ControlFlow::Continue(())
        })?;
        Ok(survey)
    }

    pub fn policy(&self, (cohort, wording): (usize, usize)) -> LlmPolicy<'a> {
        LlmPolicy::all(self.setup, cohort).swap_remove(wording)
    }
}

fn with_notes(mut snapshot: Snapshot) -> Snapshot {
    for past in snapshot.memory.iter_mut().filter(|past| !matches!(past.action, Action::Invalid(_))) {
        past.content = Some(NOTE.to_owned());
    }
    snapshot
}

/// The least that one model's budget will be asked for.
#[derive(Default)]
pub struct MinimumSpend {
    used: Spend,
    reserved: Spend,
    /// Variants may set different limits. Only one that all of them set is sure to hold, and at its highest.
    limits: Vec<Vec<Limit>>,
}

impl MinimumSpend {
    pub fn spend(&self) -> Spend {
        self.used.most(self.reserved)
    }

    pub fn exceeded(&self) -> impl Iterator<Item = Limit> + '_ {
        let highest = |first: &Limit| {
            let like = |limits: &Vec<Limit>| limits.iter().copied().find(|limit| limit.key() == first.key());
            let all = self.limits.iter().map(like).collect::<Option<Vec<_>>>()?;
            all.into_iter().max_by_key(|limit| limit.amount())
        };
        self.limits
            .first()
            .into_iter()
            .flatten()
            .filter_map(highest)
            .filter(|&limit| self.spend().exceeds(limit))
    }

    pub fn refusal(&self, label: &str) -> Option<String> {
        let limit = self.exceeded().next()?;
        Some(format!(
            "model `{label}`: this needs at least {} beyond what is recorded, and the budget is {limit}, so nothing \
             was sent. Raise {}, or ask for less; `prelaunch plan` estimates the whole need",
            self.spend().in_unit_of(limit),
            prelaunch_core::dotted_key(&["model", label, limit.key()])
        ))
    }

    /// Each call reads a token and writes one, and none is sent without room for its reservation.
    fn add(&mut self, policy: &LlmPolicy, calls: u64) {
        let LlmPolicy { model, endpoint, .. } = policy;
        self.limits.push(endpoint.limits().collect());
        // A program need not ask a model at all.
        let tokens = if policy.is_program() { 0 } else { calls };
        let used = TokenCounts { input: tokens, cached: tokens, cache_writes: 0, output: tokens };
        self.used = self.used.plus(Spend::new(calls, used, endpoint.prices));
        if tokens > 0 && !model.extra.contains_key(model.token_limit_field.name()) {
            let reserved = TokenCounts {
                input: TEMPLATE_TOKENS,
                output: model.max_tokens.into(),
                ..TokenCounts::default()
            };
            self.reserved = self.reserved.most(Spend::new(1, reserved, endpoint.prices));
        }
    }
}

/// By the model's label.
pub fn minimum_spend(
    surveys: &[Survey],
    fitted: &[(LlmPolicy, u32)],
    client: &Client,
) -> Result<BTreeMap<String, MinimumSpend>, Error> {
    let mut least = BTreeMap::<String, MinimumSpend>::new();
    let states = States::of(surveys);
    for family in Family::all(surveys, &states)? {
        let first = &family.policies[0];
        // Of two labels for one model, either might be the one that pays.
        let one_payer = family.policies.iter().all(|policy| policy.endpoint.label == first.endpoint.label);
        let mut calls = if one_payer { family.unrecorded(client)? } else { 0 };
        for policy in &family.policies {
            least.entry(policy.endpoint.label.clone()).or_default().add(policy, std::mem::take(&mut calls));
        }
    }
    let mut asked = BTreeSet::new();
    for (policy, calls) in fitted {
        let keys = states.keys(policy)?;
        let calls = if asked.is_disjoint(&keys) { *calls } else { 0 };
        asked.extend(keys);
        let recorded: u64 =
            client.cached_replies(&policy.endpoint, &policy.model.name)?.by_decision.values().sum();
        let calls = u64::from(calls).saturating_sub(recorded);
        least.entry(policy.endpoint.label.clone()).or_default().add(policy, calls);
    }
    Ok(least)
}

/// Sampled states, by cohort name, at which the requests of all variants can be set side by side.
struct States<'a>(BTreeMap<&'a str, &'a [Snapshot]>);

impl<'a> States<'a> {
    fn of(surveys: &'a [Survey]) -> Self {
        let sampled = surveys.iter().flat_map(|survey| zip(&survey.setup.scenario.cohorts, &survey.samples));
        let named = sampled.map(|(cohort, samples)| (cohort.name.as_str(), samples.as_slice()));
        Self(named.filter(|(_, samples)| !samples.is_empty()).collect())
    }

    fn keys(&self, policy: &LlmPolicy) -> Result<BTreeSet<String>, Error> {
        let states = self.0.get(policy.cohort.name.as_str()).copied().unwrap_or_default();
        states.iter().map(|state| Ok(policy.call(state, 0, 0)?.key(&policy.endpoint))).collect()
    }
}

/// Wordings of one cohort that made the same request at some sampled state, and so may share their replies.
struct Family<'a> {
    policies: Vec<LlmPolicy<'a>>,
    keys: BTreeSet<String>,
    /// By seed and decision stream.
    polls: BTreeMap<(u64, u64), BTreeSet<(u32, u32)>>,
}

impl<'a> Family<'a> {
    fn all(surveys: &[Survey<'a>], states: &States) -> Result<Vec<Self>, Error> {
        let mut families: Vec<Self> = Vec::new();
        for (survey, (&place, polls)) in
            surveys.iter().flat_map(|each| zip(std::iter::repeat(each), &each.polls))
        {
            let policy = survey.policy(place);
            let keys = states.keys(&policy)?;
            let run = (policy.scenario.seed, policy.scenario.decision_stream);
            let mut family =
                Self { policies: vec![policy], keys, polls: [(run, polls.iter().copied().collect())].into() };
            while let Some(at) = families.iter().position(|other| !other.keys.is_disjoint(&family.keys)) {
                family = families.swap_remove(at).joined(family);
            }
            families.push(family);
        }
        Ok(families)
    }

    fn joined(mut self, other: Self) -> Self {
        self.policies.extend(other.policies);
        self.keys.extend(other.keys);
        other.polls.into_iter().for_each(|(run, polls)| self.polls.entry(run).or_default().extend(polls));
        self
    }

    /// A key cannot be known before the replies that lead to it, so any reply to the same vault's decision of the
    /// same number is taken to be the one that is needed.
    fn unrecorded(&self, client: &Client) -> Result<u64, Error> {
        let by_file: BTreeMap<_, _> =
            self.policies.iter().map(|policy| (&policy.model.replies, policy)).collect();
        let mut calls: u64 = self.polls.values().map(|polls| polls.len() as u64).sum();
        for policy in by_file.values() {
            for ((vault, number), recorded) in
                client.cached_replies(&policy.endpoint, &policy.model.name)?.by_decision
            {
                let own = vault.rsplit_once('/').filter(|(cohort, _)| *cohort == policy.cohort.name);
                let Some(index) = own.and_then(|(_, index)| index.parse().ok()) else { continue };
                let needed = self.polls.values().filter(|polls| polls.contains(&(index, number))).count();
                calls = calls.saturating_sub(recorded.min(needed as u64));
            }
        }
        Ok(calls)
    }
}
