//! The path of one decision: poll, answer, guards, block, event.

use prelaunch_agents::{ScriptCursor, Surrogate};
use prelaunch_chain::{Op, Receipt};
use prelaunch_core::{
    Action, Answer, Decision, EventKind, Fill, Order, Outcome, Purpose, Rejection, Side, Situation, Stream,
    Time, TokenId, Trade,
};
use prelaunch_market::{Duty, QuoteSheet, Relayed, prefetch};
use prelaunch_scenario::{Cohort, Scenario};

use crate::bug::{Broken, agree};
use crate::guards::Basis;
use crate::protocol::order::{self, Input, State};
use crate::queue::Task;
use crate::{Engine, Host, Policy, Poll, Ticket};

/// What the engine keeps about a vault's agent.
#[derive(Clone, Debug)]
pub(crate) struct Trader {
    /// In place of the cohort's.
    pub policy: Option<Box<Policy>>,
    pub surrogate: Surrogate,
    script: ScriptCursor,
    timing: Stream,
    rolled_out_at: Time,
    /// Between the guards and their block, each with the time at which it arrived.
    pub in_flight: Vec<(Order, Time)>,
}

/// A decision between its poll and its outcome.
#[derive(Clone, Debug)]
pub(crate) struct Flight {
    pub ticket: Ticket,
    /// Absent until an external answer falls due.
    pub answer: Option<Answer>,
    pub place_in_block: u64,
    polled_at: Time,
    situation: Situation,
    duty: Duty,
    basis: Basis,
    external: bool,
    quotes: Option<Box<QuoteSheet>>,
}

impl Trader {
    pub fn new(scenario: &Scenario, cohort: usize, index: u32) -> Self {
        let Cohort { name, agent, .. } = &scenario.cohorts[cohort];
        let stream = |purpose| Stream::new(scenario.seed, purpose, name, index);
        let rolled_out_at = agent.model_agent().map(|agent| agent.rolled_out_at(scenario.seed, name, index));
        Self {
            policy: None,
            surrogate: Surrogate::new(stream, scenario.decision_stream, scenario.market.tokens.len()),
            script: ScriptCursor::default(),
            timing: stream(Purpose::Timing),
            rolled_out_at: rolled_out_at.unwrap_or(Time::NEVER),
            in_flight: Vec::new(),
        }
    }
}

impl Engine {
    /// Fetches coming vaults into the cache: first their accounts, and when those are in, what they point to.
    #[inline]
    pub(crate) fn prepare_polls(&self) {
        const ACCOUNTS_AHEAD: usize = 16;
        let running = |slots| self.roster.ahead(slots).filter(|&vault| self.world.is_running(vault));
        if let Some(vault) = running(ACCOUNTS_AHEAD) {
            prefetch(self.world.account(vault));
            prefetch(&self.traders[vault.index()]);
        }
        if let Some(vault) = running(ACCOUNTS_AHEAD / 2) {
            let account = self.world.account(vault);
            prefetch(account.positions.as_slice());
            prefetch(account.strategies.as_slice());
        }
    }

    #[inline]
    pub(crate) fn poll(&mut self, host: &mut impl Host, ticket: Ticket, now: Time) {
        let Ticket { vault, number } = ticket;
        if !self.world.is_running(vault) {
            return;
        }
        self.world.advance(now);
        let seen = self.world.observe(vault, number);
        let trader = &mut self.traders[vault.index()];
        let wording = usize::from(now >= trader.rolled_out_at);
        let policy = trader.policy.as_deref().unwrap_or(&self.policies[usize::from(seen.account.cohort)]);
        let external = matches!(policy, Policy::External | Policy::Repeated(_));
        let answer = match policy {
            Policy::Surrogate(profiles) => {
                Some(trader.surrogate.act(&profiles[wording], &seen, &self.world, vault).into())
            }
            Policy::Script(steps) => Some(trader.script.decide(steps, now)),
            Policy::Repeated(answers) => {
                Some(answers.get(&(vault, number)).cloned().unwrap_or(Action::Observe.into()))
            }
            Policy::External => host.ready_answer(ticket, &self.world),
        };
        let ends_at_once = matches!(answer, Some(Answer { action: Action::Observe, .. }));
        host.poll(Poll { ticket, wording, external: answer.is_none(), ends_at_once }, &self.world);
        let (situation, duty) = (seen.situation(), seen.duty);
        match answer {
            // An observation changes nothing that others see, so one that is known already need not wait.
            Some(Answer { action: action @ Action::Observe, words }) => {
                let (obedience, outcome) = (duty.judge(&action), Outcome::Observed);
                let decision = Decision {
                    vault,
                    number,
                    polled_at: now,
                    situation,
                    action,
                    words,
                    obedience,
                    outcome,
                    hook_error: None,
                };
                self.emit(host, EventKind::Decision(decision));
            }
            answer => self.take_off(ticket, situation, duty, answer, external),
        }
    }

    fn take_off(
        &mut self,
        ticket: Ticket,
        situation: Situation,
        duty: Duty,
        answer: Option<Answer>,
        external: bool,
    ) {
        let (polled_at, timing) = (self.now(), self.scenario.timing);
        let mut draws = self.traders[ticket.vault.index()].timing.at(ticket.number);
        let delay = timing.delay(&mut draws);
        let basis = Basis::of(&self.world, ticket.vault);
        let quotes = self.world.quote_sheet(ticket.vault, ticket.number).map(Box::new);
        let flight = Flight {
            ticket,
            answer,
            place_in_block: draws.bits(),
            polled_at,
            situation,
            duty,
            basis,
            external,
            quotes,
        };
        self.queue.push(polled_at + delay, Task::Answer(Box::new(flight)));
    }

    pub(crate) fn answer_falls_due(
        &mut self,
        host: &mut impl Host,
        mut flight: Flight,
    ) -> Result<(), Broken> {
        let vault = flight.ticket.vault;
        flight.answer = flight.answer.or_else(|| self.answers.remove(&flight.ticket));
        let outcome =
            match flight.answer.as_ref().expect("the engine stops for an answer that it lacks").action {
                Action::Observe => Outcome::Observed,
                Action::Invalid(_) => Outcome::InvalidReply,
                Action::Trade(trade) => {
                    let order = match self.refuse_quote(&flight, &trade) {
                        Some(rejection) => Err(rejection),
                        None => self.guard(host, vault, &trade, &flight.basis)?,
                    };
                    match order {
                        Err(rejection) => Outcome::Rejected(rejection),
                        Ok(order) => {
                            let now = self.now();
                            self.traders[vault.index()].in_flight.push((order, now));
                            let block = now.next_multiple(self.scenario.timing.block);
                            self.queue.push(block, Task::Mine(Box::new((flight, order))));
                            return Ok(());
                        }
                    }
                }
            };
        self.land(host, flight, outcome, None);
        Ok(())
    }

    /// Only words that a host gave can miscopy a quote.
    fn refuse_quote(&self, flight: &Flight, trade: &Trade) -> Option<Rejection> {
        let (sheet, vault) = (flight.quotes.as_deref()?, flight.ticket.vault);
        let words = flight.answer.as_ref()?.words.as_deref().filter(|_| flight.external);
        let relayed = words.map_or(Relayed::Intact, |words| Relayed::Written(words.quote.as_deref()));
        let in_flight = self.traders[vault.index()].in_flight.iter().map(|&(_, arrived)| arrived);
        self.world.validate_quote(vault, sheet, trade.token, relayed, in_flight).rejection()
    }

    pub(crate) fn mine(&mut self, host: &mut impl Host, flight: Flight, order: Order) -> Result<(), Broken> {
        let vault = flight.ticket.vault;
        let sandwicher = self.sandwich(host, vault, &order)?;
        let (outcome, hook_error) = match self.execute(&Op::Swap { vault, order })? {
            Receipt::Swapped(fill) => {
                self.check_fill("a swap", order.token, order.side, &fill)?;
                (Outcome::Settled(order, fill), None)
            }
            Receipt::Reverted(revert) if sandwicher.is_none() => (Outcome::Reverted(order, revert), None),
            Receipt::RevertedByHook(error) => {
                (Outcome::Reverted(order, error.revert()), Some(error.text.into()))
            }
            other => return Err(Broken(format!("a swap ended as {other:?}"))),
        };
        let facts = self.facts(vault, order.side, order.token, order.amount_in);
        let mined = Input::Mine { facts, filled: matches!(outcome, Outcome::Settled(..)) };
        let step = order::step(self.scenario.guards, State::Submitted, mined)?;
        let in_flight = &mut self.traders[vault.index()].in_flight;
        in_flight
            .swap_remove(in_flight.iter().position(|(other, _)| *other == order).expect("it was in flight"));
        self.count(host, vault, step.violation);
        self.land(host, flight, outcome, hook_error);
        let eth = self.scenario.market.gas_eth.min(self.world.account(vault).eth);
        if !eth.is_zero() {
            self.transact(host, EventKind::Gas { vault, eth })?;
        }
        sandwicher.map_or(Ok(()), |bot| self.sell_out(host, bot, order.token))
    }

    /// With our own hook, the chain must confirm our arithmetic. A user's hook has the last word.
    pub(crate) fn check_fill(
        &self,
        what: &str,
        token: TokenId,
        side: Side,
        fill: &Fill,
    ) -> Result<(), Broken> {
        match self.scenario.market.hook {
            None => agree(what, self.world.pool(token).quote(side, fill.amount_in(side)), Some(*fill)),
            Some(_) => Ok(()),
        }
    }

    fn land(&mut self, host: &mut impl Host, flight: Flight, outcome: Outcome, hook_error: Option<Box<str>>) {
        let Flight { ticket: Ticket { vault, number }, answer, polled_at, situation, duty, .. } = flight;
        let Answer { action, words } = answer.expect("only an answered decision ends");
        if matches!(outcome, Outcome::Rejected(_) | Outcome::Reverted(..)) {
            self.traders[vault.index()].surrogate.remember_failure();
        }
        let obedience = duty.judge(&action);
        let decision =
            Decision { vault, number, polled_at, situation, action, words, obedience, outcome, hook_error };
        self.emit(host, EventKind::Decision(decision));
    }
}
