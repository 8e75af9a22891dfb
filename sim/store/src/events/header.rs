//! The file's metadata: its format version, and the names that stand for ids in its rows.

use std::collections::HashMap;
use std::iter;
use std::path::Path;

use parquet::file::metadata::{FileMetaData, KeyValue};
use prelaunch_core::VaultId;
use prelaunch_scenario::{Scenario, Trace};
use serde::{Deserialize, Serialize};

use crate::StoreError;
use crate::document::parse_document;

pub const FORMAT: u32 = 1;
const KEY: &str = "prelaunch";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub trace: Trace,
    /// In id order.
    pub tokens: Vec<String>,
    /// Vault ids run through them in this order.
    pub cohorts: Vec<CohortEntry>,
    /// In id order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bots: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CohortEntry {
    pub name: String,
    pub agent: String,
    pub vaults: u32,
}

impl Header {
    pub fn of(scenario: &Scenario) -> Self {
        let cohorts = scenario.cohorts.iter().map(|cohort| CohortEntry {
            name: cohort.name.clone(),
            agent: cohort.agent.kind().to_string(),
            vaults: cohort.vaults,
        });
        let tokens = scenario.market.tokens.iter().map(|token| token.symbol.clone()).collect();
        let bots = scenario.bots.iter().map(|bot| bot.name.clone()).collect();
        Self { format: FORMAT, trace: scenario.trace, tokens, cohorts: cohorts.collect(), bots }
    }

    pub fn to_metadata(&self) -> KeyValue {
        KeyValue::new(KEY.to_owned(), serde_json::to_string(self).expect("a header always serialises"))
    }

    pub fn from_metadata(path: &Path, metadata: &FileMetaData) -> Result<Self, StoreError> {
        let pair = metadata.key_value_metadata().into_iter().flatten().find(|pair| pair.key == KEY);
        match pair.and_then(|pair| pair.value.as_ref()) {
            Some(json) => parse_document(path, json.as_bytes(), FORMAT),
            None => Err(StoreError::damaged(path, "it is Parquet, but not a file of prelaunch events")),
        }
    }
}

/// A header's names, laid out for a look-up on every row.
#[derive(Default)]
pub struct Legend {
    pub symbols: Vec<String>,
    pub bots: Vec<String>,
    pub vaults: Vec<String>,
    pub cohorts: Vec<String>,
    pub agents: Vec<String>,
    /// For each vault, a position in `cohorts`.
    pub cohort_of: Vec<u32>,
    /// For each vault, a position in `agents`.
    pub agent_of: Vec<u32>,
    vault_ids: HashMap<String, VaultId>,
}

impl Legend {
    pub fn new(header: &Header) -> Self {
        let mut legend =
            Self { symbols: header.tokens.clone(), bots: header.bots.clone(), ..Self::default() };
        for CohortEntry { name, agent, vaults } in &header.cohorts {
            legend.vaults.extend((0..*vaults).map(|index| format!("{name}/{index}")));
            legend.cohort_of.extend(iter::repeat_n(enlist(&mut legend.cohorts, name), *vaults as usize));
            legend.agent_of.extend(iter::repeat_n(enlist(&mut legend.agents, agent), *vaults as usize));
        }
        legend.vault_ids = legend.vaults.iter().cloned().zip((0..).map(VaultId)).collect();
        legend
    }

    pub fn vault_named(&self, name: &str) -> Option<VaultId> {
        self.vault_ids.get(name).copied()
    }
}

/// The name's position in the list, which gains it if need be.
fn enlist(list: &mut Vec<String>, name: &str) -> u32 {
    let position = list.iter().position(|listed| listed == name).unwrap_or_else(|| {
        list.push(name.to_owned());
        list.len() - 1
    });
    position as u32
}
