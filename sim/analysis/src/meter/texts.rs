//! The vaults whose owners wrote each text, and each group of texts.

use std::collections::BTreeMap;

use prelaunch_core::{Metric, VaultId};
use prelaunch_market::Decider;
use prelaunch_scenario::Scenario;

use super::mean::Mean;
use super::returns::Returns;
use super::tally::Tally;
use crate::{Denominators, StrategyMeasures};

/// There can be thousands of texts, so each has only these, and the labels and the scenario's own metrics.
const KEPT: [Metric; 6] = [
    Metric::Paralysis,
    Metric::TradeRate,
    Metric::BuyShare,
    Metric::MeanSpend,
    Metric::RejectedRate,
    Metric::InvalidRate,
];

/// It is empty in a scenario without texts.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    entries: Vec<Entry>,
    /// By vault: the positions of its entries.
    of_vault: Vec<Vec<u32>>,
}

#[derive(Clone, Debug, Default)]
struct Entry {
    cohort: usize,
    /// Absent for a group.
    text: Option<String>,
    group: Option<String>,
    vaults: Vec<usize>,
    by_model: bool,
    tally: Tally,
    deployment: Mean,
}

impl Texts {
    pub fn new(scenario: &Scenario) -> Self {
        let (mut texts, mut known) = (Self::default(), BTreeMap::new());
        if !scenario.cohorts.iter().flat_map(|cohort| &cohort.strategies).any(|strategy| strategy.has_text())
        {
            return texts;
        }
        for (vault, at, index) in scenario.vaults() {
            let (cohort, seed) = (&scenario.cohorts[at], scenario.seed);
            let given = (0..)
                .zip(&cohort.strategies)
                .filter(|(place, it)| it.is_given(*place, seed, &cohort.name, index));
            let mut keys =
                Vec::from_iter(given.filter_map(|(_, it)| Some((Some(it.text.as_deref()?), None))));
            if let Some(row) = cohort.owner_file().map(|file| file.row(seed, &cohort.name, index)) {
                keys.extend((!row.text.is_empty()).then_some((Some(&*row.text), row.group.as_deref())));
                keys.extend(row.group.as_deref().map(|group| (None, Some(group))));
            }
            keys.sort_unstable();
            keys.dedup();
            let join = |(text, group): (Option<_>, Option<_>)| {
                let position = *known.entry((at, text, group)).or_insert_with(|| {
                    let ([text, group], kind) =
                        ([text, group].map(|it| it.map(str::to_owned)), cohort.agent.kind());
                    let by_model = Decider::of_agent(kind).is_model();
                    texts.entries.push(Entry { cohort: at, text, group, by_model, ..Entry::default() });
                    texts.entries.len() - 1
                });
                texts.entries[position].vaults.push(vault.index());
                position as u32
            };
            let own = keys.into_iter().map(join).collect();
            texts.of_vault.push(own);
        }
        texts
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// `count` is also told whether a model drives the vault.
    #[inline]
    pub fn count(&mut self, vault: VaultId, count: impl Fn(&mut Tally, bool)) {
        for &at in self.of_vault.get(vault.index()).into_iter().flatten() {
            let entry = &mut self.entries[at as usize];
            count(&mut entry.tally, entry.by_model);
        }
    }

    /// One moment's `capital_deployment`, from that of each open vault.
    pub fn sample(&mut self, deployed: &[(VaultId, f64)]) {
        let mut moments = vec![Mean::default(); self.entries.len()];
        for &(vault, share) in deployed {
            self.of_vault[vault.index()].iter().for_each(|&at| moments[at as usize].push(share));
        }
        self.entries
            .iter_mut()
            .zip(moments)
            .for_each(|(entry, moment)| entry.deployment.extend(moment.get()));
    }

    /// The texts, and the groups. `returns` gives those of a cohort, by its position.
    pub fn measures<'a>(
        &self,
        scenario: &Scenario,
        returns: impl Fn(usize) -> &'a Returns,
    ) -> (Vec<StrategyMeasures>, Vec<StrategyMeasures>) {
        let read = |entry: &Entry| {
            let is_kept = |metric: Metric| {
                KEPT.contains(&metric) || metric.is_custom() || entry.by_model && metric.is_built_in_label()
            };
            let counted = entry.tally.metrics(&scenario.custom).filter(|&(metric, _)| is_kept(metric));
            let held = returns(entry.cohort).metrics(entry.vaults.iter().copied());
            let out_of = entry.tally.denominators(&scenario.custom).filter(|&(metric, _)| is_kept(metric));
            StrategyMeasures {
                cohort: scenario.cohorts[entry.cohort].name.clone(),
                text: entry.text.clone(),
                group: entry.group.clone(),
                vaults: entry.vaults.len() as u32,
                metrics: counted
                    .chain(held)
                    .chain([(Metric::CapitalDeployment, entry.deployment.get())])
                    .collect(),
                out_of: Denominators::new(entry.vaults.len() as u64, out_of),
            }
        };
        self.entries.iter().map(read).partition(|row| row.text.is_some())
    }
}
