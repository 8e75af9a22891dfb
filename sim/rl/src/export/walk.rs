//! One run's decisions in the order of their polls, and which of them become rows.

use std::sync::Arc;

use prelaunch_core::{Answer, Decision, Label, Outcome, Purpose, Span, Stream, Time, Uniforms, VaultId};
use prelaunch_market::{Decider, World};
use prelaunch_project::{Error, LlmPolicy, Setup, has_program, wording_at};
use prelaunch_results::{Replay, StoredRun};
use prelaunch_scenario::{AgentKind, Cohort};

use super::ExportOptions;
use super::manifest::RunEntry;
use super::row::Row;
use super::sample::Sample;
use crate::chat::with_prompts;
use crate::rerun::events;

/// Takes each row, with the kind of agent that made it.
pub(super) type Sink<'a> = dyn FnMut(AgentKind, &Row<'_>) -> Result<(), Error> + 'a;

/// One run, opened for one pass.
pub(super) struct Pass<'a> {
    pub entry: &'a RunEntry,
    pub options: &'a ExportOptions,
    pub run: StoredRun,
    pub setup: Setup,
    /// `setup`, or for a format with prompts, the same with a prompt for every cohort.
    pub prompted: Setup,
    pub sample: &'a Sample,
    /// Polls before this are passed over. A trial starts in the middle.
    pub from: Time,
    /// Hears how many more seconds have been walked, and says whether to go on.
    pub go_on: &'a dyn Fn(u32) -> bool,
}

/// What becomes of a decision.
pub(super) enum Pick {
    /// Its cohort is not exported.
    Ignored,
    /// It joins the step before it.
    Thinned,
    /// It begins a step, which is left out.
    Filtered,
    Kept(Kept),
}

pub(super) struct Kept {
    weight: f64,
    labels: Vec<&'static str>,
}

pub(super) struct Picker<'a> {
    pass: &'a Pass<'a>,
    /// By cohort, then wording.
    policies: Vec<Vec<LlmPolicy<'a>>>,
    /// The same, as they ran.
    deciders: Vec<Vec<LlmPolicy<'a>>>,
    /// By vault. `None` for one that is not exported.
    lots: Vec<Option<Lots>>,
    walked: Time,
}

struct Lots {
    thinning: Uniforms,
    sampling: Uniforms,
    /// Its next decision is kept whatever the draw, since an episode needs a first step.
    begins: bool,
}

/// The export's own families of draws.
#[derive(Clone, Copy)]
pub(super) enum DrawPurpose {
    Thinning,
    Sampling,
    Candidates,
}

impl<'a> Pass<'a> {
    pub fn open(entry: &'a RunEntry, options: &'a ExportOptions, sample: &'a Sample) -> Result<Self, Error> {
        let run = StoredRun::open(&entry.folder)?;
        let setup = run.setup()?;
        let prompted = if options.format.has_prompts() { with_prompts(&setup) } else { setup.clone() };
        Ok(Self { entry, options, run, setup, prompted, sample, from: Time::START, go_on: &|_| true })
    }

    pub fn replay(&self) -> Result<Replay, Error> {
        Ok(Replay::of(Arc::clone(&self.prompted.scenario), events(&self.run, &self.setup)?))
    }

    /// As it ran, and the vault's index in it.
    pub fn cohort(&self, vault: VaultId) -> (&Cohort, u32) {
        self.run.scenario.locate(vault).expect("the vault is in the scenario")
    }

    pub fn agent(&self, vault: VaultId) -> AgentKind {
        self.cohort(vault).0.agent.kind()
    }

    pub fn decider(&self, decision: &Decision) -> Decider {
        Decider::of(decision, &self.run.scenario)
    }

    /// Whether a model read the prompt that a row has. A program's row has the built-in one.
    pub fn prompt_was_read(&self, decision: &Decision) -> bool {
        self.decider(decision).is_model() && !has_program(&self.run.scenario, self.cohort(decision.vault).0)
    }

    /// 0 for the cohort's own wording, and 1 once a rollout has reached the vault.
    pub fn wording(&self, decision: &Decision) -> usize {
        wording_at(&self.run.scenario, decision.vault, decision.polled_at)
    }

    /// It is keyed by the digest, so that the variants of one seed do not all pick the same decisions.
    pub fn stream(&self, purpose: DrawPurpose, vault: VaultId) -> Stream {
        Stream::new(purpose as u64, Purpose::Probe, &self.entry.digest, vault.0)
    }

    /// Adds the columns that every format has.
    pub fn describe<'r>(&'r self, row: &mut Row<'r>, decision: &Decision, kept: &'r Kept) {
        let (cohort, index) = self.cohort(decision.vault);
        row.put("run", self.entry.folder.to_str())
            .put("digest", &*self.entry.digest)
            .put("variant", &*self.entry.variant)
            .put("settings", self.entry.settings_text())
            .put("seed", self.entry.seed)
            .put("vault", format!("{}/{index}", cohort.name))
            .put("cohort", &*cohort.name)
            .put("number", decision.number)
            .put("time", decision.polled_at.0)
            .put("agent", cohort.agent.kind().name())
            .put("weight", kept.weight)
            .put("outcome", decision.outcome.name())
            .put("labels", &kept.labels[..]);
    }

    /// Shows each kept decision, with the world at its poll.
    pub fn for_each_kept(
        &self,
        mut show: impl FnMut(&Decision, &Kept, &World, &Picker<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut replay, mut picker) = (self.replay()?, Picker::new(self));
        while let Some((decision, _)) = replay.next_decision()?
            && picker.goes_on(&decision)
        {
            if let Pick::Kept(kept) = picker.pick(&decision, replay.world())? {
                show(&decision, &kept, replay.world(), &picker)?;
            }
        }
        Ok(())
    }
}

impl<'a> Picker<'a> {
    pub fn new(pass: &'a Pass<'a>) -> Self {
        let scenario = &pass.run.scenario;
        let lots = |(vault, cohort, _): (VaultId, usize, u32)| {
            pass.options.cohorts.contains(&scenario.cohorts[cohort].name).then(|| Lots {
                thinning: pass.stream(DrawPurpose::Thinning, vault).uniforms(),
                sampling: pass.stream(DrawPurpose::Sampling, vault).uniforms(),
                begins: !pass.options.format.has_prompts(),
            })
        };
        Self {
            pass,
            policies: LlmPolicy::by_cohort(&pass.prompted),
            deciders: LlmPolicy::by_cohort(&pass.setup),
            lots: scenario.vaults().map(lots).collect(),
            walked: Time::START,
        }
    }

    pub fn goes_on(&mut self, decision: &Decision) -> bool {
        let seconds = decision.polled_at - std::mem::replace(&mut self.walked, decision.polled_at);
        seconds == Span::ZERO || (self.pass.go_on)(seconds.0)
    }

    /// `world` is as it was at the poll.
    pub fn pick(&mut self, decision: &Decision, world: &World) -> Result<Pick, Error> {
        let Pass { options, sample, from, .. } = *self.pass;
        let Some(lots) = self.lots[decision.vault.index()].as_mut().filter(|_| decision.polled_at >= from)
        else {
            return Ok(Pick::Ignored);
        };
        let thinnable = !std::mem::take(&mut lots.begins) && decision.outcome == Outcome::Observed;
        let share = if thinnable { options.keep_observations } else { 1.0 };
        if share < 1.0 && lots.thinning.at(decision.number) >= share {
            return Ok(Pick::Thinned);
        }
        if !options.outcomes.iter().any(|kind| kind.name() == decision.outcome.name()) {
            return Ok(Pick::Filtered);
        }
        // Labels need a rendered prompt, so they wait for the sample unless they are a filter.
        let wanted = |labels: Vec<Label>| labels.iter().any(|label| options.labels.contains(label));
        if !options.labels.is_empty() && !wanted(self.labels(decision, world)?) {
            return Ok(Pick::Filtered);
        }
        let lots = self.lots[decision.vault.index()].as_mut().expect("the vault is exported");
        if !sample.takes(|| lots.sampling.at(decision.number)) {
            return Ok(Pick::Filtered);
        }
        let labels = self.labels(decision, world)?;
        Ok(Pick::Kept(Kept {
            weight: 1.0 / (share * sample.chance),
            labels: labels.into_iter().map(Label::name).collect(),
        }))
    }

    pub fn policy(&self, decision: &Decision, world: &World) -> &LlmPolicy<'a> {
        &self.policies[usize::from(world.account(decision.vault).cohort)][self.pass.wording(decision)]
    }

    fn labels(&self, decision: &Decision, world: &World) -> Result<Vec<Label>, Error> {
        if !self.pass.decider(decision).is_model() {
            return Ok(Vec::new());
        }
        let answer = Answer { action: decision.action, words: decision.words.clone() };
        let policy =
            &self.deciders[usize::from(world.account(decision.vault).cohort)][self.pass.wording(decision)];
        policy.labels(&answer, &world.snapshot(decision.vault, decision.number))
    }
}
