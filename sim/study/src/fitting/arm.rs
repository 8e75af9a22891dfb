//! The distinct prompts of a command, each with all that shapes what its model is sent.

use std::path::Path;

use prelaunch_market::{Snapshot, Standing};
use prelaunch_project::{LlmPolicy, Setup, normal_identity, prompt_identity};
use prelaunch_scenario::{Agent, Cohort, Rule, Sampling, Strategy};

use super::samples::ArmHeader;

pub(crate) struct Arm<'a> {
    pub policy: LlmPolicy<'a>,
    pub header: ArmHeader,
    /// The most calls that may be made for it: the least that any of its cohorts allows.
    pub calls: Option<u32>,
    pub from: Option<&'a Path>,
}

impl<'a> Arm<'a> {
    /// Of the cohorts that `includes` picks, in the order of `setups`. Those of the first setup are the baselines.
    pub fn all(setups: &[&'a Setup], includes: fn(&Cohort) -> bool) -> Vec<Self> {
        let mut arms: Vec<Self> = Vec::new();
        for setup in setups {
            let cohorts = || setup.scenario.cohorts.iter().enumerate().filter(|(_, cohort)| includes(cohort));
            for (position, cohort) in cohorts() {
                for (wording, policy) in LlmPolicy::all(setup, position).into_iter().enumerate() {
                    let sampling =
                        if let Agent::Fitted(_, sampling) = &cohort.agent { Some(sampling) } else { None };
                    let parts = [
                        Some(&*setup.variant),
                        (cohorts().count() > 1).then_some(&cohort.name),
                        (wording > 0).then_some("rollout"),
                    ];
                    let name = parts.into_iter().flatten().collect::<Vec<_>>().join(".");
                    let baseline = baseline_of(setups[0], &cohort.name, wording, &arms);
                    Self::add(&mut arms, policy, name, baseline, sampling);
                }
            }
        }
        arms
    }

    /// One for each distinct wording of the cohort, if the setup has it.
    pub fn of_cohort(setup: &'a Setup, name: &str) -> Vec<Self> {
        let (mut arms, position) =
            (Vec::new(), setup.scenario.cohorts.iter().position(|cohort| cohort.name == name));
        for policy in position.into_iter().flat_map(|position| LlmPolicy::all(setup, position)) {
            Self::add(&mut arms, policy, setup.variant.clone(), None, None);
        }
        arms
    }

    fn add(
        arms: &mut Vec<Self>,
        policy: LlmPolicy<'a>,
        mut name: String,
        baseline: Option<usize>,
        sampling: Option<&'a Sampling>,
    ) {
        let (calls, from) =
            sampling.map_or((None, None), |sampling| (sampling.calls, sampling.from.as_deref()));
        let prompt = prompt_identity(&policy);
        if let Some(known) = arms.iter_mut().find(|arm| arm.header.prompt == prompt) {
            (known.calls, known.from) = (known.calls.into_iter().chain(calls).min(), known.from.or(from));
            return;
        }
        // The cells of a sweep share their variant's name.
        if arms.iter().any(|arm| arm.header.name == name) {
            name = format!("{name}.{}", &prompt[..6]);
        }
        let symbols = policy.scenario.market.tokens.iter().map(|token| token.symbol.clone()).collect();
        let (model, row_order) = (policy.model.name.clone(), policy.cohort.row_order);
        let variables = Some(policy.reads());
        let memory = Some((policy.cohort.memory.length, policy.cohort.memory.filter));
        let header = ArmHeader {
            name,
            model,
            prompt,
            baseline,
            row_order,
            symbols,
            variables,
            memory,
            normal_prompt: Some(normal_identity(&policy)),
            api: (!policy.is_program()).then_some(policy.model.api),
            is_program: policy.is_program(),
        };
        arms.push(Self { policy, header, calls, from });
    }

    pub fn shows_notes(&self) -> bool {
        self.header.variables.as_ref().is_none_or(|read| read.contains("memory.content"))
    }

    /// Token ids mean the same to it as at this point, and the point has all that it shows.
    pub fn suits(&self, snapshot: &Snapshot) -> bool {
        let has_candles = snapshot.tokens.iter().any(|token| !token.candles.is_empty());
        snapshot.tokens.len() == self.header.symbols.len() && (has_candles || !self.policy.shows_candles())
    }

    /// The same state, in this arm's words: its token names, its order of rows and its owners' texts.
    pub fn adapt(&self, snapshot: &Snapshot, seed: u64) -> Snapshot {
        let mut adapted = self.header.shown(snapshot);
        for (facts, listed) in adapted.tokens.iter_mut().zip(&self.policy.scenario.market.tokens) {
            facts.aliases.clone_from(&listed.aliases);
            if !self.policy.shows_candles() {
                facts.candles = Vec::new();
            }
        }
        let (cohort, (name, index), account) = (self.policy.cohort, snapshot.place(), &snapshot.account);
        let typed =
            std::iter::zip(&account.strategies, &snapshot.strategy_texts).filter_map(|(standing, text)| {
                let rule = standing.rule?;
                let own =
                    cohort.strategies.iter().find(|own| own.rule.is_some_and(|own| is_same_rule(own, rule)));
                Some((
                    *standing,
                    own.filter(|_| standing.index.is_some()).map_or(text, |own| &own.text).clone(),
                ))
            });
        let winding_down = account.strategies.iter().any(|standing| standing.index.is_none());
        let worded = (0..).zip(&cohort.strategies).filter_map(|(position, strategy)| {
            let since = strategy.from.max(account.opened_at);
            let (expires, priority, now) = (strategy.ends(since), strategy.priority, snapshot.board.time);
            let in_force = since <= now && expires.is_none_or(|end| now < end) && !winding_down;
            let standing =
                Standing { index: Some(position), rule: None, priority, since, expires, fulfilled: false };
            (strategy.rule.is_none() && in_force && strategy.is_given(position, seed, name, index))
                .then(|| (standing, strategy.text_for(seed, name, index).map(str::to_owned)))
        });
        let mut strategies: Vec<_> = typed.chain(worded).take(Strategy::PER_VAULT).collect();
        strategies.sort_by_key(|(standing, _)| (standing.priority, standing.index));
        (adapted.account.strategies, adapted.strategy_texts) = strategies.into_iter().unzip();
        adapted
    }
}

/// The arm that the first setup has in the same place, or else for the same cohort before any rollout.
fn baseline_of(first: &Setup, cohort: &str, wording: usize, arms: &[Arm<'_>]) -> Option<usize> {
    let policies =
        LlmPolicy::all(first, first.scenario.cohorts.iter().position(|other| other.name == cohort)?);
    let mut candidates = policies.iter().take(wording + 1).rev().map(prompt_identity);
    candidates.find_map(|prompt| arms.iter().position(|arm| arm.header.prompt == prompt))
}

/// `given` may have the owner's pick of token filled in.
fn is_same_rule(written: Rule, given: Rule) -> bool {
    match given {
        Rule::AllocateAndHold { spend, eth, .. }
            if written == (Rule::AllocateAndHold { token: None, spend, eth }) =>
        {
            true
        }
        _ => written == given,
    }
}
