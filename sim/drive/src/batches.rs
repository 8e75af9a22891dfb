//! Asks users' policies. The vaults of a cohort that are polled in one second all see one market, and are one batch.

use std::collections::BTreeMap;
use std::sync::Arc;

use prelaunch_agents::policy::{Observer, PolicyFn, numeric_action};
use prelaunch_core::{Action, Answer, VaultId};
use prelaunch_engine::{Ticket, poll_offset};
use prelaunch_market::World;
use prelaunch_project::{Error, PolicySource, Setup};

#[derive(Clone)]
pub struct Batches {
    groups: Arc<[Group]>,
    /// By vault. It is empty if no function drives any.
    vaults: Vec<Driven>,
    observer: Observer,
    /// The engine cannot be stopped from inside a poll, so the vaults observe until it next does.
    failure: Option<Error>,
}

struct Group {
    function: PolicyFn,
    vaults: Vec<VaultId>,
}

#[derive(Clone, Copy, Default)]
struct Driven {
    group: Option<u32>,
    /// For its poll in this second.
    action: Option<Action>,
}

impl Batches {
    pub fn new(setup: &Setup) -> Self {
        let (scenario, mut groups) = (&setup.scenario, BTreeMap::new());
        for (vault, cohort, index) in scenario.vaults().take_while(|_| setup.calls_policy()) {
            if let Some(PolicySource::Function(function)) = &setup.agent_files[cohort].policy {
                let group = groups.entry((cohort, poll_offset(scenario, cohort, index)));
                group
                    .or_insert_with(|| Group { function: Arc::clone(function), vaults: Vec::new() })
                    .vaults
                    .push(vault);
            }
        }
        let mut vaults =
            vec![Driven::default(); if groups.is_empty() { 0 } else { scenario.vault_count() as usize }];
        for (at, group) in (0..).zip(groups.values()) {
            group.vaults.iter().for_each(|vault| vaults[vault.index()].group = Some(at));
        }
        Self {
            groups: groups.into_values().collect(),
            vaults,
            observer: Observer::new(scenario),
            failure: None,
        }
    }

    /// With this setup's functions from now on. A failure stands.
    pub fn renew(&mut self, setup: &Setup) {
        *self = Self { failure: self.failure.take(), ..Self::new(setup) };
    }

    /// `None` unless a function drives the vault.
    #[inline]
    pub fn answer(&mut self, Ticket { vault, number }: Ticket, world: &World) -> Option<Answer> {
        let Driven { group, action } = *self.vaults.get(vault.index())?;
        let group = group?;
        if action.is_none() && self.failure.is_none() {
            self.failure = self.ask(group, number, world).err();
        }
        Some(self.vaults[vault.index()].action.take().unwrap_or(Action::Observe).into())
    }

    /// Call it whenever the engine stops.
    pub fn check(&self) -> Result<(), Error> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn ask(&mut self, group: u32, number: u32, world: &World) -> Result<(), Error> {
        let (Group { function, vaults }, scenario) = (&self.groups[group as usize], world.scenario());
        let polled = Vec::from_iter(vaults.iter().copied().filter(|&vault| world.is_running(vault)));
        self.observer.look(world.board());
        let rows = self.observer.rows(polled.iter().map(|&vault| world.observe(vault, number)));
        let fault = |fault: String| {
            let (cohort, time) = (&world.cohort(vaults[0]).name, world.board().time);
            Error::input(format!(
                "the policy of `{cohort}` failed at {time} of seed {}: {fault}",
                scenario.seed
            ))
        };
        let actions = function(rows, polled.len()).map_err(fault)?;
        assert_eq!(actions.len(), polled.len(), "a policy gives a row for each that it is given");
        for (row, (vault, numbers)) in polled.into_iter().zip(actions).enumerate() {
            let action = numeric_action(numbers, scenario.market.tokens.len());
            self.vaults[vault.index()].action =
                Some(action.map_err(|cause| fault(format!("in row {row}, {cause}")))?);
        }
        Ok(())
    }
}
