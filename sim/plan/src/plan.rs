//! The dry run: what a comparison would take, and what it could show.

mod load;
mod power;
mod trial;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use prelaunch_drive::offline_client;
use prelaunch_llm::{Client, Limit, Spend, TokenCounts};
use prelaunch_project::{Error, Options, Project, Setup};
use prelaunch_study::{MinimumSpend, Survey, minimum_spend, planned_calls};
use prelaunch_wire::Usage;
use serde::Serialize;

pub use self::power::DetectableEffect;
pub use self::trial::Trial;

use self::load::Load;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlanQuery {
    /// Send each model the largest prompt that is expected. Without this, no server is reached.
    pub trial: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The baseline first.
    pub variants: Vec<String>,
    pub seeds: Vec<u64>,
    /// By the scenario's name for each.
    pub models: BTreeMap<String, ModelPlan>,
    /// For the primary metric, then the headline ones. Empty with one variant.
    pub detectable: Vec<DetectableEffect>,
    /// Why the command would be refused: it is sure to exceed a budget.
    pub refusal: Option<String>,
}

/// Tokens, cost and time are estimates, for `calls` calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelPlan {
    /// At the server. Variants may give it several.
    pub names: BTreeSet<String>,
    /// The most that are still to be made, and the least.
    pub calls: u64,
    pub certain_calls: u64,
    /// Replies that were found in the recording, and are no part of `calls`.
    pub recorded: u64,
    pub input_tokens: u64,
    pub largest_prompt_tokens: u64,
    pub output_tokens: u64,
    /// The recorded replies behind `output_tokens`. With none, each reply is taken to reach `max_tokens`.
    pub measured_replies: u64,
    /// Its tokens then come from what its recorded replies report. With none, they are 0, and there is no `cost`.
    pub is_program: bool,
    /// Absent without prices. No input is taken to be cached.
    pub cost: Option<f64>,
    /// Of waiting for the model. Absent if none of its replies has been timed.
    pub seconds: Option<f64>,
    pub budgets: Vec<BudgetPlan>,
    pub trials: Vec<Trial>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BudgetPlan {
    /// In the model's table.
    pub key: &'static str,
    pub limit: f64,
    pub estimate: f64,
    pub outlook: BudgetOutlook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BudgetOutlook {
    Fits,
    /// The estimate is over the limit, or leaves no room for a call's reservation.
    MayRunOut,
    SureToRunOut,
}

impl Plan {
    /// Fails as the planned command would: over budget, or with a model that did not pass its trial.
    pub fn check(&self) -> Result<(), Error> {
        if let Some(reason) = &self.refusal {
            return Err(Error::input(reason));
        }
        let mut trials = self.models.values().flat_map(|model| &model.trials);
        trials
            .find_map(|trial| trial.failure.as_ref())
            .map_or(Ok(()), |reason| Err(Error::unfinished(reason)))
    }
}

pub fn plan(scenario: &Path, query: &PlanQuery, options: &Options) -> Result<Plan, Error> {
    let project = Project::load(scenario, options)?;
    project.refuse_unread_differences()?;
    let mut seeds = project.seeds();
    if project.setups.len() == 1 && options.seeds.is_none() {
        seeds.truncate(1);
    }
    let runs: Vec<Setup> = seeds
        .iter()
        .flat_map(|&seed| project.setups.iter().map(move |setup| setup.with_seed(seed)))
        .collect();
    let fitted = planned_calls(&runs.iter().take(project.setups.len()).collect::<Vec<_>>())?;
    let surveys = Survey::all(&runs, &fitted, options)?;
    let least = minimum_spend(&surveys, &fitted, &offline_client(options))?;
    let refusal = least.iter().find_map(|(label, least)| least.refusal(label));

    let mut by_label = BTreeMap::<String, Vec<Load>>::new();
    for load in Load::all(&surveys, fitted, options)? {
        by_label.entry(load.policy.endpoint.label.clone()).or_default().push(load);
    }
    let mut models = BTreeMap::new();
    for (label, mut loads) in by_label {
        let trials =
            if query.trial && refusal.is_none() { trial::try_all(&mut loads, options)? } else { Vec::new() };
        let plan = ModelPlan::new(
            &loads,
            least.get(&label).unwrap_or(&MinimumSpend::default()),
            &offline_client(options),
        )?;
        models.insert(label, ModelPlan { trials, ..plan });
    }
    Ok(Plan {
        variants: project.setups.iter().map(|setup| setup.variant.clone()).collect(),
        seeds,
        models,
        detectable: power::detectable(&project, options)?,
        refusal,
    })
}

impl ModelPlan {
    fn new(loads: &[Load], least: &MinimumSpend, client: &Client) -> Result<Self, Error> {
        let mut plan = Self { certain_calls: least.spend().calls, seconds: Some(0.0), ..Self::default() };
        let (mut spend, mut stats_by_model) = (Spend::default(), BTreeMap::new());
        let at_once: f64 = loads.iter().filter(|load| load.calls > 0).map(|load| load.at_once).sum();
        for load in loads {
            let (model, endpoint) = (load.policy.model, &load.policy.endpoint);
            let stats = match stats_by_model.entry((&model.name, &endpoint.revision)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(ReplyStats::of(load, client)?),
            };
            let total = |each: f64| (load.calls as f64 * each).round() as u64;
            let longest = f64::from(model.max_tokens);
            let (input, output) = match load.policy.is_program() {
                true => (stats.input_tokens.unwrap_or(0.0), stats.output_tokens.unwrap_or(0.0)),
                false => (load.mean_tokens, stats.output_tokens.map_or(longest, |mean| mean.min(longest))),
            };
            let usage = TokenCounts { input: total(input), output: total(output), ..TokenCounts::default() };
            let largest =
                if load.policy.is_program() { stats.most_input_tokens } else { load.largest_tokens };
            plan.is_program |= load.policy.is_program();
            spend = spend.plus(Spend::new(load.calls, usage, endpoint.prices));
            plan.names.insert(model.name.clone());
            plan.recorded += load.recorded;
            plan.input_tokens += usage.input;
            plan.output_tokens += usage.output;
            plan.largest_prompt_tokens = plan.largest_prompt_tokens.max(largest);
            if load.calls > 0 {
                let each = stats.seconds.map(|seconds| seconds / at_once.min(model.concurrency as f64));
                plan.seconds = plan.seconds.zip(each).map(|(sum, each)| sum + load.calls as f64 * each);
            }
        }
        plan.calls = spend.calls;
        plan.measured_replies = stats_by_model.values().map(|stats| stats.replies).min().unwrap_or(0);
        let priced = loads.iter().all(|load| load.policy.model.price.is_some());
        let is_unknown = plan.is_program && plan.measured_replies == 0 && plan.calls > 0;
        plan.cost = (priced && !is_unknown).then(|| Limit::Cost(spend.cost).value());
        plan.budgets = budgets(loads, spend, least);
        for budget in
            plan.budgets.iter_mut().filter(|budget| is_unknown && budget.key != Limit::Calls(0).key())
        {
            budget.outlook = BudgetOutlook::MayRunOut;
        }
        Ok(plan)
    }
}

fn budgets(loads: &[Load], spend: Spend, least: &MinimumSpend) -> Vec<BudgetPlan> {
    let mut limits: Vec<Limit> = loads.iter().flat_map(|load| load.policy.endpoint.limits()).collect();
    limits.sort_by_key(|limit| (limit.key(), limit.amount()));
    limits.dedup_by_key(|limit| limit.key());
    let reservations =
        loads.iter().filter(|load| load.calls > 0 && !load.policy.is_program()).filter_map(|load| {
            Some(Spend::new(
                0,
                TokenCounts::at_most(&load.largest.as_ref()?.0.request, load.policy.endpoint.api),
                load.policy.endpoint.prices,
            ))
        });
    let with_room = spend.plus(reservations.max_by_key(|most| most.tokens).unwrap_or_default());
    let judge = |limit: Limit| BudgetPlan {
        key: limit.key(),
        limit: limit.value(),
        estimate: spend.in_unit_of(limit).value(),
        outlook: match least.exceeded().any(|exceeded| exceeded.key() == limit.key()) {
            true => BudgetOutlook::SureToRunOut,
            false if with_room.exceeds(limit) => BudgetOutlook::MayRunOut,
            false => BudgetOutlook::Fits,
        },
    };
    limits.into_iter().map(judge).collect()
}

/// Means over a model's latest recorded replies.
struct ReplyStats {
    /// Those that report their length.
    replies: u64,
    output_tokens: Option<f64>,
    input_tokens: Option<f64>,
    most_input_tokens: u64,
    seconds: Option<f64>,
}

impl ReplyStats {
    fn of(load: &Load, client: &Client) -> Result<Self, Error> {
        let latest = client.cached_replies(&load.policy.endpoint, &load.policy.model.name)?.latest;
        // A program's reply with no usage took none, if its others report theirs.
        let reports =
            load.policy.is_program() && latest.iter().any(|timed| timed.reply.usage != Usage::default());
        let counts = |count: fn(Usage) -> Option<u64>| {
            Vec::from_iter(
                latest.iter().filter_map(|timed| count(timed.reply.usage).or(reports.then_some(0))),
            )
        };
        let (lengths, inputs) = (counts(|usage| usage.output), counts(|usage| usage.input));
        let latencies: Vec<u64> = latest.iter().map(|timed| timed.latency_ms).collect();
        let mean = |values: &[u64]| {
            (!values.is_empty())
                .then(|| values.iter().map(|&value| value as f64).sum::<f64>() / values.len() as f64)
        };
        Ok(Self {
            replies: lengths.len() as u64,
            output_tokens: mean(&lengths),
            input_tokens: mean(&inputs),
            most_input_tokens: inputs.iter().copied().max().unwrap_or(0),
            seconds: mean(&latencies).map(|milliseconds| milliseconds / 1000.0),
        })
    }
}
