//! One wording of one cohort, with its model: the request that it makes of a snapshot, and the labels of an answer.

use std::collections::BTreeSet;
use std::sync::Arc;

use prelaunch_agents::{
    Lookups, Prompt, Rendered, Scored, Seen, ask_for_quote, decision_request, labels, observation_json,
    worded_strategies,
};
use prelaunch_core::{Answer, Label, Purpose, Stream, Time, TokenId, VaultId};
use prelaunch_llm::{Call, Endpoint, Identity, Launch, Prices};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{ApiKind, Cohort, Model, Program, Scenario, Wording};
use prelaunch_wire::program::Question;
use prelaunch_wire::{Api, Request};
use serde_json::Value;

use crate::{Error, Setup};

/// A prompt and the model that reads it. [`LlmPolicy::transcript`] gives its decision at a snapshot.
pub struct LlmPolicy<'a> {
    pub scenario: &'a Scenario,
    pub cohort: &'a Cohort,
    pub wording: &'a Wording,
    pub prompt: &'a Prompt,
    pub model: &'a Model,
    pub lookups: Option<&'a Lookups>,
    pub endpoint: Arc<Endpoint>,
}

impl<'a> LlmPolicy<'a> {
    /// One for each wording of the cohort at this position: none if it has no model.
    pub fn all(setup: &'a Setup, cohort: usize) -> Vec<Self> {
        let (scenario, prompts) = (&*setup.scenario, &setup.agent_files[cohort].prompts);
        let cohort = &scenario.cohorts[cohort];
        let Some(agent) = cohort.agent.model_agent() else { return Vec::new() };
        let model = &scenario.models[&agent.model];
        let endpoint = Arc::new(endpoint(&agent.model, model));
        let policy = |(wording, prompt)| Self {
            scenario,
            cohort,
            wording,
            prompt,
            model,
            lookups: setup.lookups.get(&agent.model),
            endpoint: Arc::clone(&endpoint),
        };
        agent.wordings().zip(prompts).map(policy).collect()
    }

    /// [`LlmPolicy::all`] for each cohort.
    pub fn by_cohort(setup: &'a Setup) -> Vec<Vec<Self>> {
        (0..setup.agent_files.len()).map(|cohort| Self::all(setup, cohort)).collect()
    }

    /// A program builds a prompt of its own, which we never see.
    pub fn is_program(&self) -> bool {
        self.model.program.is_some()
    }

    /// For a program, the `user` text is its observation.
    pub fn render(&self, snapshot: &Snapshot) -> Result<Rendered, Error> {
        if self.is_program() {
            return Ok(Rendered::new(
                None,
                observation_json(snapshot, self.cohort.memory, &self.wording.vars),
            ));
        }
        self.prompt.render(snapshot, self.cohort.memory, &self.wording.vars).map_err(Error::input)
    }

    /// The variables that its prompt or its lookups may show.
    pub fn reads(&self) -> BTreeSet<String> {
        self.prompt.reads(self.scenario, self.cohort, &self.wording.vars, self.lookups)
    }

    pub fn lookup_templates(&self) -> impl Iterator<Item = &Prompt> {
        self.lookups.iter().flat_map(|lookups| lookups.templates().values())
    }

    pub fn shows_candles(&self) -> bool {
        self.lookup_templates().chain([self.prompt]).any(Prompt::shows_candles)
    }

    /// The first call of a decision, with an empty scratchpad. `seed` is that of the run which the snapshot is from.
    pub fn call(&self, snapshot: &Snapshot, seed: u64, decision_stream: u64) -> Result<Call, Error> {
        self.call_with(snapshot, &Value::Null, seed, decision_stream)
    }

    pub fn call_with(
        &self,
        snapshot: &Snapshot,
        scratchpad: &Value,
        seed: u64,
        decision_stream: u64,
    ) -> Result<Call, Error> {
        Ok(self.call_of(self.render(snapshot)?, snapshot, scratchpad, seed, decision_stream))
    }

    /// With this text in place of its prompt's.
    pub fn call_of(
        &self,
        text: Rendered,
        snapshot: &Snapshot,
        scratchpad: &Value,
        seed: u64,
        decision_stream: u64,
    ) -> Call {
        let (cohort, index) = snapshot.place();
        let stream = Stream::new(seed, Purpose::Sampling, cohort, index).branch(decision_stream);
        // Some servers read a seed as a signed 32-bit number, and take a negative one to mean none.
        let request = self.request(text, snapshot, scratchpad, stream.at(snapshot.number).below(1 << 31));
        Call { request, identity: self.identity(snapshot, seed, decision_stream) }
    }

    pub fn identity(&self, snapshot: &Snapshot, seed: u64, decision_stream: u64) -> Identity {
        Identity { seed, decision_stream, vault: snapshot.vault.clone(), number: snapshot.number }
    }

    fn request(&self, text: Rendered, snapshot: &Snapshot, scratchpad: &Value, seed: u32) -> Request {
        if self.is_program() {
            let (vault, number, vars) = (&*snapshot.vault, snapshot.number, &self.wording.vars);
            return Question { vault, number, seed, vars, observation: &text.user, scratchpad }
                .request(&self.model.name);
        }
        let symbols: Vec<&str> =
            snapshot.observation().screen().into_iter().map(|id| snapshot.symbol(id)).collect();
        let mut request = decision_request(self.model, text.into_messages(), &symbols, seed);
        if let Some(sheet) = &snapshot.quotes {
            ask_for_quote(&mut request, self.model, &sheet.argument);
        }
        request
    }

    /// Its answer as a custom metric sees it. `outcome` is absent where the answer met no market.
    pub fn scored<'b>(
        &'b self,
        answer: &'b Answer,
        snapshot: &'b Snapshot,
        outcome: Option<&'static str>,
    ) -> Scored<'b> {
        let mut wordings = self.cohort.agent.model_agent().into_iter().flat_map(|agent| agent.wordings());
        let wording = wordings.position(|wording| std::ptr::eq(wording, self.wording)).unwrap_or(0);
        let seen = Some(Seen { snapshot, cohort: self.cohort, wording });
        Scored { action: &answer.action, words: answer.words.as_deref(), outcome, by_model: true, seen }
    }

    /// By the fixed rules. `snapshot` is the one that the call was made from.
    pub fn labels(&self, answer: &Answer, snapshot: &Snapshot) -> Result<Vec<Label>, Error> {
        let mut labels = labels(answer, &self.text_without_memory(snapshot)?, harvest_candidate(snapshot));
        labels.retain(|label| !self.is_program() || !label.needs_prompt());
        Ok(labels)
    }

    /// What labels compare a note with. All that we know of a program's prompt is the owner's strategies.
    pub fn text_without_memory(&self, snapshot: &Snapshot) -> Result<String, Error> {
        if self.is_program() {
            return Ok(worded_strategies(snapshot).map(|(_, text)| text + "\n").collect());
        }
        self.prompt.text_without_memory(snapshot, &self.wording.vars).map_err(Error::input)
    }
}

/// 0 for the cohort's own wording, and 1 once a rollout has reached the vault.
pub fn wording_at(scenario: &Scenario, vault: VaultId, poll: Time) -> usize {
    let (cohort, index) = scenario.locate(vault).expect("the vault is in the scenario");
    let rolled_out =
        cohort.agent.model_agent().map(|agent| agent.rolled_out_at(scenario.seed, &cohort.name, index));
    usize::from(rolled_out.is_some_and(|time| poll >= time))
}

/// The token that would be harvested, if a harvest is to come.
pub fn harvest_candidate(snapshot: &Snapshot) -> Option<TokenId> {
    snapshot.board.next_harvest.and(snapshot.board.laggard)
}

pub fn endpoint(label: &str, model: &Model) -> Endpoint {
    let price = model.price.unwrap_or_default();
    let api = match model.api {
        _ if model.program.is_some() => Api::Program,
        ApiKind::Chat => Api::ChatCompletions,
        ApiKind::Anthropic => Api::Anthropic,
        ApiKind::Responses => Api::Responses,
    };
    let launch = |Program { command, folder, watched, .. }| Launch { command, folder, watched };
    let of_program =
        |program: &Program| format!("{}{}", program.hash, model.revision.as_deref().unwrap_or_default());
    Endpoint {
        label: label.to_owned(),
        api,
        url: model.url.clone(),
        program: model.program.clone().map(launch),
        query: model.query.clone(),
        api_key_env: model.api_key_env.clone(),
        headers: model.headers.clone(),
        revision: model.program.as_ref().map(of_program).or_else(|| model.revision.clone()),
        concurrency: model.concurrency,
        timeout: model.timeout,
        retries: model.retries,
        prices: Prices {
            input: price.input.0,
            cached_input: price.cached_input.0,
            cache_write: price.for_cache_writes().0,
            output: price.output.0,
        },
        max_calls: model.max_calls,
        max_total_tokens: model.max_total_tokens,
        max_cost: model.max_cost.map(|cost| cost.0),
        replies: model.replies.clone(),
    }
}

/// Whether the cohort's model is a user's program.
pub fn has_program(scenario: &Scenario, cohort: &Cohort) -> bool {
    cohort.agent.model_agent().is_some_and(|agent| scenario.models[&agent.model].program.is_some())
}
