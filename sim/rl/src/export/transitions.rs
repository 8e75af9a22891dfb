//! Steps from one of a vault's polls to the next.

use prelaunch_agents::policy::Observer;
use prelaunch_core::{Action, Decision, Event, EventKind, Outcome, OwnerAct, Side, Time, VaultId};
use prelaunch_market::{World, signed};
use prelaunch_project::Error;

use super::chances::{Chances, Surrogates};
use super::lookahead::{HorizonReturn, Lookahead};
use super::row::Row;
use super::walk::{Kept, Pass, Pick, Picker, Sink};
use crate::conduct::Conduct;
use crate::fork::penalty;
use crate::reward::{Ledger, PARTS, Reward, cohort_sale};

/// `first_episode` is the number of the run's first vault.
pub(super) fn write(pass: &Pass<'_>, first_episode: u64, sink: &mut Sink<'_>) -> Result<(), Error> {
    let (mut replay, mut picker) = (pass.replay()?, Picker::new(pass));
    let (mut steps, mut surrogates) = (Steps::new(pass, first_episode, sink)?, Surrogates::new(pass));
    while let Some((decision, _)) = replay.next_decision_by(|world, event| steps.apply(world, event))?
        && picker.goes_on(&decision)
    {
        let pick = picker.pick(&decision, replay.world())?;
        let chances = surrogates.follow(&decision, replay.world(), matches!(pick, Pick::Kept(_)));
        match pick {
            Pick::Ignored => {}
            Pick::Thinned => steps.episodes[decision.vault.index()].decisions += 1,
            Pick::Filtered => steps.begin(decision, None, replay.world())?,
            Pick::Kept(kept) => steps.begin(decision, Some((kept, chances)), replay.world())?,
        }
    }
    Ok(())
}

struct Steps<'a, 's> {
    pass: &'a Pass<'a>,
    sink: &'a mut Sink<'s>,
    first_episode: u64,
    /// By vault.
    episodes: Vec<Episode>,
    ledger: Ledger,
    lookahead: Lookahead,
    observer: Observer,
    /// What the vault in hand sees now.
    seen: Vec<f32>,
    part_names: [[String; 2]; PARTS.len()],
}

#[derive(Default)]
struct Episode {
    steps: u32,
    /// In the last step so far.
    decisions: u32,
    /// `None` before the first step, and during one that is left out.
    open: Option<Box<Step>>,
}

/// What is known of a step at its poll.
struct Step {
    decision: Decision,
    kept: Kept,
    observation: Vec<f32>,
    earned: Reward,
    value: i128,
    executed_pct: f64,
    chances: Option<Chances>,
    conduct: Conduct,
    ahead: HorizonReturn,
    /// When its vault closed, and what that saw then. Its reward waits for the sale of the tokens that the owner took.
    closed: Option<(Time, Vec<f32>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Poll,
    Terminated,
    Truncated,
}

impl<'a, 's> Steps<'a, 's> {
    fn new(pass: &'a Pass<'a>, first_episode: u64, sink: &'a mut Sink<'s>) -> Result<Self, Error> {
        let (scenario, observer) = (&pass.run.scenario, Observer::new(&pass.run.scenario));
        Ok(Self {
            pass,
            sink,
            first_episode,
            episodes: scenario.vaults().map(|_| Episode::default()).collect(),
            ledger: Ledger::new(scenario),
            lookahead: Lookahead::new(pass)?,
            seen: vec![0.0; observer.width()],
            observer,
            part_names: PARTS.map(|part| [format!("reward_{part}"), format!("reward_{part}_wei")]),
        })
    }

    fn apply(&mut self, world: &mut World, event: &Event) -> Result<(), Error> {
        self.ledger.record(event, world);
        world.apply(event);
        let (vaults, ending) = match event.kind {
            EventKind::Owner { vault, act: OwnerAct::Close } => (vault.0..vault.0 + 1, Ending::Terminated),
            EventKind::End => (0..self.episodes.len() as u32, Ending::Truncated),
            _ => return Ok(()),
        };
        for vault in vaults.map(VaultId) {
            if self.episodes[vault.index()].open.is_none() {
                continue;
            }
            let earned = self.look(world, vault);
            if ending == Ending::Terminated && cohort_sale(world, vault).awaits_sale(vault) {
                let step = self.episodes[vault.index()].open.as_mut().expect("the step is open");
                step.closed = Some((world.board().time, self.seen.clone()));
            } else {
                self.end(world, vault, earned, ending)?;
            }
        }
        Ok(())
    }

    /// Ends the vault's last step, and begins one that is written if it is `kept`.
    fn begin(
        &mut self,
        decision: Decision,
        kept: Option<(Kept, Option<Chances>)>,
        world: &World,
    ) -> Result<(), Error> {
        let vault = decision.vault;
        if kept.is_some() || self.episodes[vault.index()].open.is_some() {
            let earned = self.look(world, vault);
            self.end(world, vault, earned, Ending::Poll)?;
            // The first step takes in whatever came before it, so that the rewards add up to the profit.
            let earned = if self.episodes[vault.index()].steps == 0 { Reward::default() } else { earned };
            let step = kept.map(|kept| self.step(decision, kept, earned, world)).transpose()?;
            self.episodes[vault.index()].open = step.map(Box::new);
        }
        let episode = &mut self.episodes[vault.index()];
        (episode.steps, episode.decisions) = (episode.steps + 1, 1);
        Ok(())
    }

    /// Fills `seen`, and gives what the vault has earned.
    fn look(&mut self, world: &World, vault: VaultId) -> Reward {
        self.observer.look(world.board());
        self.observer.write(&world.observe(vault, 0), &mut self.seen);
        self.ledger.earned(world, vault)
    }

    fn step(
        &mut self,
        decision: Decision,
        (kept, chances): (Kept, Option<Chances>),
        earned: Reward,
        world: &World,
    ) -> Result<Step, Error> {
        let account = world.account(decision.vault);
        let executed_pct = match decision.outcome {
            Outcome::Settled(order, _) => {
                let balance =
                    if order.side == Side::Buy { account.eth.0 } else { account.balance(order.token).0 };
                100.0 * (order.amount_in as f64 / balance as f64)
            }
            _ => 0.0,
        };
        Ok(Step {
            kept,
            observation: self.seen.clone(),
            earned,
            value: signed(cohort_sale(world, decision.vault).worth(decision.vault).value),
            executed_pct,
            chances,
            conduct: Conduct::of(&world.observe(decision.vault, decision.number), &decision.action),
            ahead: self.lookahead.after(&decision, world)?,
            closed: None,
            decision,
        })
    }

    fn end(&mut self, world: &World, vault: VaultId, earned: Reward, ending: Ending) -> Result<(), Error> {
        let episode = &mut self.episodes[vault.index()];
        let Some(step) = episode.open.take() else { return Ok(()) };
        let (decision, reward) = (&step.decision, earned - step.earned);
        let mut row = Row(Vec::with_capacity(64));
        row.put("episode", self.first_episode + u64::from(vault.0)).put("step", episode.steps - 1);
        self.pass.describe(&mut row, decision, &step.kept);
        row.put("observation", &step.observation[..]).amount(["value", "value_wei"], step.value);
        describe_action(&mut row, &step, world);
        row.amount(["reward", "reward_wei"], reward.total());
        for ([name, exact_name], part) in self.part_names.iter().zip(reward.parts()) {
            row.amount([name, exact_name], part);
        }
        row.put("penalty", penalty(&decision.outcome, self.pass.options.invalid_penalty));
        step.ahead.describe(&mut row);
        let (time, seen, ending) = match &step.closed {
            Some((time, seen)) => (*time, seen, Ending::Terminated),
            None => (world.board().time, &self.seen, ending),
        };
        row.put("next_observation", &seen[..])
            .put("decisions", episode.decisions)
            .put("elapsed", (time - decision.polled_at).0)
            .put("terminated", ending == Ending::Terminated)
            .put("truncated", ending == Ending::Truncated)
            .put("action_probabilities", step.chances.as_ref().map(|chances| &chances.all.0[..]))
            .put("broke_rule", step.conduct.broke_rule)
            .put("broke_hold", step.conduct.broke_hold);
        (self.sink)(self.pass.agent(vault), &row)
    }
}

fn describe_action<'a>(row: &mut Row<'a>, step: &'a Step, world: &'a World) {
    let (decision, trade) = (&step.decision, step.decision.action.trade());
    let token =
        trade.and_then(|trade| trade.token).map(|token| &*world.scenario().market.token(token).symbol);
    let (executed, eth, tokens) = match decision.outcome {
        Outcome::Settled(order, fill) => (order.side.tool(), signed(fill.eth), fill.tokens.0.cast_signed()),
        _ => (Action::OBSERVE_TOOL, 0, 0),
    };
    row.put("tool", decision.action.tool())
        .put("token", token)
        .put("spend_pct", trade.map(|trade| trade.spend_pct))
        .put("action_probability", step.chances.as_ref().map(|chances| chances.taken))
        .put("executed_tool", executed)
        .put("executed_pct", step.executed_pct)
        .amount(["eth", "eth_wei"], eth)
        .amount(["tokens", "token_wei"], tokens)
        .put("reason", decision.reason());
}
