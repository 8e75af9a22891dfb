//! Plays out other answers to one decision of a stored run, on the run's own random draws.
//!
//! After its answer the vault holds. Surrogates react to what they see. No model or policy is called, so other
//! vaults that one drives propose what they proposed in the run.

use std::collections::BTreeMap;
use std::path::Path;

use prelaunch_core::{Action, Answer, Decision, Event, EventKind, Outcome, QuoteLabel, Span, Time, Wei};
use prelaunch_engine::{Engine, Host, Policy, Poll, Stop, Ticket};
use prelaunch_market::{Decider, Snapshot, World};
use prelaunch_project::{Error, LlmPolicy, Setup};
use prelaunch_results::StoredRun;
use prelaunch_scenario::Scenario;
use serde_json::Value;

use crate::chat::{supplied, with_prompts};
use crate::conduct::{Conduct, Labels, Penalties};
use crate::rerun::Rerun;
use crate::reward::{Ledger, Reward, cohort_sale};

/// Checkpoints are copies of the whole market, so a larger market gets fewer.
const MOST_CHECKPOINTS: u32 = 32;
const CHECKPOINTED_VAULTS: u32 = 100_000;

/// A run that has been repeated to its stored digest. Its decisions can then be forked, in any order.
pub struct Forks {
    run: StoredRun,
    /// Every cohort has a prompt here, so that a reply can be read for any vault.
    prompted: Setup,
    /// Of the vaults that a model drives.
    answers: BTreeMap<Ticket, Answer>,
    /// The state at the start of some rounds of polls, by the round's number. The first is always there.
    checkpoints: BTreeMap<u32, State>,
    /// The round last asked for, from which a later one is soon reached.
    latest: (u32, State),
}

/// A run that is stopped at one decision, whose answer is still open.
pub struct Fork<'a> {
    forks: &'a Forks,
    state: State,
    ticket: Ticket,
    polled: Polled,
}

/// What came of one answer.
#[derive(Clone, Debug, PartialEq)]
pub struct ForkOutcome {
    pub action: Action,
    pub outcome: Outcome,
    pub reason: Option<&'static str>,
    pub conduct: Conduct,
    /// From the poll to the horizon.
    pub reward: Reward,
    /// The horizon, or less if the run ends first.
    pub elapsed: Span,
}

impl ForkOutcome {
    /// Zero or less.
    pub fn penalty(&self, penalties: &Penalties) -> f64 {
        let rejected = if matches!(self.outcome, Outcome::Rejected(_)) { penalties.rejected } else { 0.0 };
        0.0 - (penalties.of_proposal(&self.action, self.conduct)
            + penalties.of_labels(self.conduct.labels)
            + rejected)
    }
}

/// In ETH: zero, or the penalty as a loss.
pub fn penalty(outcome: &Outcome, invalid_penalty: f64) -> f64 {
    if *outcome == Outcome::InvalidReply { 0.0 - invalid_penalty } else { 0.0 }
}

/// The first time that a horizon does not cover, and its length. One that reaches the end covers the last orders too.
pub(crate) fn horizon_end(scenario: &Scenario, poll: Time, horizon: Span) -> (Time, Span) {
    let left = scenario.end() - poll;
    if horizon < left { (poll + horizon + Span(1), horizon) } else { (Time::NEVER, left) }
}

/// A trade that had not ended by the horizon would score as if it were an observation.
pub(crate) fn check_horizon(scenario: &Scenario, horizon: Span) -> Result<(), Error> {
    let longest = scenario.timing.longest_flight();
    if horizon < longest {
        return Err(Error::input(format!(
            "a horizon of {horizon} may end before the trade does. Give at least {longest}"
        )));
    }
    Ok(())
}

impl Forks {
    /// Takes as long as the run would on the native chain, with no model to wait for.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let run = StoredRun::open(folder)?;
        let (setup, scenario) = (run.setup()?, &run.scenario);
        let (mut rerun, mut ledger) = (Rerun::new(&run, &setup)?, Ledger::new(scenario));
        let (mut answers, mut checkpoints) = (BTreeMap::new(), BTreeMap::new());
        let count = (CHECKPOINTED_VAULTS / scenario.vault_count()).clamp(1, MOST_CHECKPOINTS);
        let kept = (0..rounds(scenario)).step_by(rounds(scenario).div_ceil(count) as usize);
        for round in kept.map(Some).chain([None]) {
            rerun.advance(round.map_or(Time::NEVER, |round| start_of(scenario, round)), |event, world| {
                ledger.record(event, world);
                if let EventKind::Decision(decision) = &event.kind
                    && Decider::of(decision, scenario).is_model()
                {
                    answers.insert(ticket_of(decision), to_repeat(decision));
                }
            })?;
            let state = || State { engine: rerun.engine.clone(), ledger: ledger.clone() };
            checkpoints.extend(round.map(|round| (round, state())));
        }
        let latest = (0, checkpoints[&0].clone());
        Ok(Self { prompted: with_prompts(&setup), run, answers, checkpoints, latest })
    }

    pub fn digest(&self) -> &str {
        &self.run.summary.digest
    }

    pub fn scenario(&self) -> &Scenario {
        &self.run.scenario
    }

    /// `vault` is such as `pilot/3`, and `number` is the poll's.
    pub fn at(&mut self, vault: &str, number: u32) -> Result<Fork<'_>, Error> {
        let (scenario, folder) = (&self.run.scenario, self.run.folder.display());
        let id = scenario.vault_named(vault);
        let id = id.ok_or_else(|| Error::input(format!("{folder} has no vault {vault:?}")))?;
        let absent =
            |why: &str| Error::input(format!("{vault} made no decision {number} in {folder}: {why}"));
        if number >= rounds(scenario) {
            return Err(absent(&format!("the run's polls go from 0 to {}", rounds(scenario) - 1)));
        }
        let (&round, checkpoint) = self.checkpoints.range(..=number).next_back().expect("round 0 is kept");
        if !(round..=number).contains(&self.latest.0) {
            self.latest = (round, checkpoint.clone());
        }
        self.latest.1.advance(start_of(scenario, number), &self.answers, None)?;
        self.latest.0 = number;

        let (mut state, ticket) = (self.latest.1.clone(), Ticket { vault: id, number });
        state.engine.take_over(id, Some(Policy::External));
        let polled = state.advance(start_of(scenario, number + 1), &self.answers, Some(ticket))?.polled;
        let polled = polled.ok_or_else(|| absent("it was not running at that poll"))?;
        Ok(Fork { forks: self, state, ticket, polled })
    }
}

impl Fork<'_> {
    /// Reads a completion as the run reads this vault's model. See [`prelaunch_wire::chat_completions::trainer::reply`] for its forms.
    pub fn read(&self, completion: &Value) -> Result<Answer, Error> {
        Ok(self.policy().transcript(&self.polled.snapshot, supplied(completion)?)?.answer)
    }

    /// The vault's liquidation value at the poll, in ETH.
    pub fn value_eth(&self) -> f64 {
        self.polled.value.to_f64()
    }

    fn policy(&self) -> LlmPolicy<'_> {
        let Polled { snapshot, wording, .. } = &self.polled;
        LlmPolicy::all(&self.forks.prompted, snapshot.account.cohort.into()).swap_remove(*wording)
    }

    pub fn play(&self, answer: Answer, horizon: Span) -> Result<ForkOutcome, Error> {
        let scenario = &self.forks.run.scenario;
        check_horizon(scenario, horizon)?;
        let (until, elapsed) = horizon_end(scenario, self.polled.snapshot.board.time, horizon);
        let mut state = self.state.clone();
        state.engine.answer(self.ticket, answer.clone());
        let decision = state.advance(until, &self.forks.answers, Some(self.ticket))?.decision;
        let decision = decision.expect("a decision ends within the shortest horizon");
        let reward = state.ledger.earned(state.engine.world(), self.ticket.vault) - self.polled.earned;
        let (snapshot, outcome) = (&self.polled.snapshot, Some(decision.outcome.name()));
        let labels = Labels::of(&self.forks.prompted, &self.policy(), (&answer, snapshot), outcome)?;
        Ok(ForkOutcome {
            conduct: Conduct { labels, ..Conduct::of(&snapshot.observation(), &answer.action) },
            action: decision.action,
            outcome: decision.outcome,
            reason: decision.reason(),
            reward,
            elapsed,
        })
    }
}

#[derive(Clone)]
struct State {
    engine: Engine,
    ledger: Ledger,
}

struct Polled {
    snapshot: Snapshot,
    wording: usize,
    earned: Reward,
    value: Wei,
}

/// Follows the forked decision.
struct ForkHost<'a> {
    ledger: &'a mut Ledger,
    forked: Option<Ticket>,
    polled: Option<Polled>,
    decision: Option<Decision>,
}

impl State {
    /// Stops early if the forked decision's answer is due and has not been given.
    fn advance(
        &mut self,
        until: Time,
        answers: &BTreeMap<Ticket, Answer>,
        forked: Option<Ticket>,
    ) -> Result<ForkHost<'_>, Error> {
        let mut host = ForkHost { ledger: &mut self.ledger, forked, polled: None, decision: None };
        while let Stop::Waiting(ticket) = self.engine.advance(&mut host, until).map_err(Error::bug)?
            && Some(ticket) != forked
        {
            let holds = forked.is_some_and(|forked| forked.vault == ticket.vault && forked < ticket);
            let repeated = answers.get(&ticket).filter(|_| !holds);
            self.engine.answer(ticket, repeated.cloned().unwrap_or_else(|| Action::Observe.into()));
        }
        Ok(host)
    }
}

impl Host for ForkHost<'_> {
    #[inline]
    fn event(&mut self, event: &Event, world: &World) {
        self.ledger.record(event, world);
        if let EventKind::Decision(decision) = &event.kind
            && Some(ticket_of(decision)) == self.forked
        {
            self.decision = Some(decision.clone());
        }
    }

    #[inline]
    fn poll(&mut self, Poll { ticket, wording, .. }: Poll, world: &World) {
        if Some(ticket) == self.forked {
            let (snapshot, earned) =
                (world.snapshot(ticket.vault, ticket.number), self.ledger.earned(world, ticket.vault));
            let value = cohort_sale(world, ticket.vault).worth(ticket.vault).value;
            self.polled = Some(Polled { snapshot, wording, earned, value });
        }
    }
}

/// No model reads the words again. A quote is signed over the price, which may differ in a fork, so only whether it
/// was miscopied is kept: no words relay it intact, and empty ones fail to.
fn to_repeat(decision: &Decision) -> Answer {
    use QuoteLabel::{Missing, Mutated, Other, Truncated, WrongValue};
    let miscopied =
        matches!(QuoteLabel::of(decision), Some(Missing | Mutated | Other | Truncated | WrongValue));
    Answer { action: decision.action, words: miscopied.then(Box::default) }
}

fn ticket_of(decision: &Decision) -> Ticket {
    Ticket { vault: decision.vault, number: decision.number }
}

fn rounds(scenario: &Scenario) -> u32 {
    scenario.duration.0.div_ceil(scenario.poll_every.0)
}

fn start_of(scenario: &Scenario, round: u32) -> Time {
    Time(round * scenario.poll_every.0)
}
