//! `summary.json`: the result of one run.

use std::collections::BTreeMap;
use std::path::Path;

use prelaunch_analysis::{Distribution, Measures};
use prelaunch_core::Digest;
use prelaunch_project::{AgentFiles, Chain, Error, Setup};
use prelaunch_scenario::{Agent, Cohort};
use prelaunch_store::read_document;
use prelaunch_words::Definition;
use serde::{Deserialize, Serialize};

use crate::{Document, SUMMARY, VERSION, Valuation};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    #[serde(default)]
    pub valuation: Valuation,
    pub description: Option<String>,
    pub variant: String,
    pub seed: u64,
    /// Simulated seconds.
    pub duration: u32,
    pub chain: Chain,
    pub digest: String,
    /// Sent to a server, not replayed.
    pub model_calls: u64,
    /// The version of the rules by which its models' replies were read. It is absent for the first, and with no model.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_rules: Option<u32>,
    /// By cohort.
    pub agents: BTreeMap<String, AgentSource>,
    /// The scenario's own metrics and labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<Definition>,
    #[serde(flatten)]
    pub measures: Measures,
    /// Wall time, as measured when each reply was recorded.
    pub model_latency_seconds: Distribution,
    /// The start of the digest at the end of each simulated hour.
    pub hourly_digests: Vec<String>,
}

/// What made a cohort's decisions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentSource {
    /// The scenario's `agent`.
    pub kind: String,
    pub vaults: u32,
    /// The model's name, as it was sent to the server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The description of a surrogate's profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The name of a policy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// For fitted weights: how many of the model's replies they rest on. With a rollout, the fewer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replies: Option<u32>,
    /// For fitted weights: the share of the run's polls unlike any that were sampled, and the feature most often so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside_sampled: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside_sampled_in: Option<String>,
}

impl Summary {
    #[doc(hidden)]
    pub fn new(
        setup: &Setup,
        chain: Chain,
        digest: &Digest,
        measures: Measures,
        model_calls: u64,
        model_latency_seconds: Distribution,
    ) -> Self {
        Self {
            format: Self::FORMAT,
            version: VERSION.to_owned(),
            valuation: Valuation::Together,
            description: setup.scenario.description.clone(),
            variant: setup.variant.clone(),
            seed: setup.scenario.seed,
            duration: setup.scenario.duration.0,
            chain,
            digest: digest.value(),
            model_calls,
            reply_rules: crate::has_model_decisions(&setup.scenario)
                .then_some(prelaunch_project::REPLY_RULES),
            agents: AgentSource::of(setup),
            definitions: Definition::all(&setup.scenario),
            measures,
            model_latency_seconds,
            hourly_digests: digest.hourly(),
        }
    }
}

impl Document for Summary {
    const FILE: &str = SUMMARY;
    const FORMAT: u32 = 1;

    fn valuation_warning(&self) -> Option<&'static str> {
        self.valuation.warning()
    }

    fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let summary = read_document(&folder.join(Self::FILE), Self::FORMAT)?;
        summary.map(|summary| crate::run::checksums::verify(folder).map(|()| summary)).transpose()
    }
}

impl AgentSource {
    #[doc(hidden)]
    pub fn of(setup: &Setup) -> BTreeMap<String, Self> {
        let source = |(cohort, files): (&Cohort, &AgentFiles)| {
            let fitted_to = || files.profiles.iter().filter_map(|profile| profile.source.as_ref());
            let model = cohort.agent.model_agent().map(|agent| &setup.scenario.models[&agent.model].name);
            let source = Self {
                kind: cohort.agent.kind().to_string(),
                vaults: cohort.vaults,
                model: model.or(fitted_to().next().map(|source| &source.model)).cloned(),
                profile: files.profiles.first().map(|profile| profile.description.clone()),
                policy: if let Agent::Policy { name, .. } = &cohort.agent { name.clone() } else { None },
                replies: fitted_to().map(|source| source.replies).min(),
                outside_sampled: None,
                outside_sampled_in: None,
            };
            (cohort.name.clone(), source)
        };
        setup.cohorts().map(source).collect()
    }
}
