//! The metrics of `docs/reference/metrics.md`, for the run and each window, and in each for the market and each cohort.

mod choices;
mod costs;
mod herding;
mod owners;
mod rushes;
mod tally;

use std::collections::BTreeMap;
use std::iter::{once, zip};
use std::ops::Range;

use prelaunch_core::{BotAct, Decision, Event, EventKind, Outcome, OwnerAct, Span, Time};
use prelaunch_scenario::{Scenario, WindowSpan};
pub use tally::Tally;

use self::choices::Buy;
use self::owners::{Balance, Owners};
use crate::ledger::{Ledger, Status};

pub struct Metrics {
    /// The whole run, then the scenario's windows.
    pub periods: Vec<Period>,
    /// When vaults are next valued, for which periods, and why.
    marks: BTreeMap<Time, Vec<(usize, Mark)>>,
    owners: Owners,
    last_second: Time,
    herding_window: Span,
}

pub struct Period {
    spans: Vec<Range<Time>>,
    pub market: Tally,
    pub cohorts: Vec<Tally>,
    /// One for each vault, as the whole market's metrics value it and as its cohort's do.
    stakes: [Vec<Stake>; 2],
    /// Each token's highest price in the current span.
    peaks: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Start,
    Hour,
    End,
}

/// The two sides of a vault's return, and its owner's profit, in wei.
#[derive(Clone, Copy, Default)]
struct Stake {
    put_in: u128,
    got_out: u128,
    profit: i128,
    at_start: Balance,
}

impl Metrics {
    /// `each_alone` values returns as earlier releases did.
    pub fn new(scenario: &Scenario, each_alone: bool) -> Self {
        let whole = WindowSpan::Between { from: Time::START, to: scenario.end() };
        let period = |window| Period {
            spans: spans(window, scenario),
            market: Tally::default(),
            cohorts: scenario.cohorts.iter().map(|_| Tally::default()).collect(),
            stakes: [(); 2].map(|()| vec![Stake::default(); scenario.vault_count() as usize]),
            peaks: Vec::new(),
        };
        let periods: Vec<_> =
            once(whole).chain(scenario.windows.iter().map(|it| it.span)).map(period).collect();
        let mut marks = BTreeMap::<_, Vec<_>>::new();
        for (at, period) in periods.iter().enumerate() {
            for Range { start, end } in period.spans.iter().cloned() {
                let hours =
                    (start.0 / 3600 + 1..).map(|hour| Time(hour * 3600)).take_while(|time| *time < end);
                let hours = hours.map(|time| (time, Mark::Hour));
                for (time, mark) in hours.chain([(start, Mark::Start), (end, Mark::End)]) {
                    marks.entry(time).or_default().push((at, mark));
                }
            }
        }
        Self {
            periods,
            marks,
            owners: Owners::new(scenario, each_alone),
            last_second: Time(scenario.end().0 - 1),
            herding_window: scenario.herding_window,
        }
    }

    /// Values the vaults at each mark up to `time`, before the events of that second. The run's own end must wait
    /// for the orders in flight.
    pub fn reach(&mut self, time: Time, ledger: &Ledger) {
        self.value_until(time.min(self.last_second), ledger);
    }

    pub fn finish(&mut self, ledger: &Ledger) {
        self.value_until(Time::NEVER, ledger);
        for period in &mut self.periods {
            let [in_market, in_cohort] = &period.stakes;
            for (vault, (in_market, in_cohort)) in zip(&ledger.vaults, zip(in_market, in_cohort)) {
                for (tally, stake) in
                    [(&mut period.market, in_market), (&mut period.cohorts[vault.cohort], in_cohort)]
                {
                    tally.add_return(stake.put_in, stake.got_out, stake.profit);
                }
            }
        }
    }

    /// `ledger` is as it was before the decision ended, at `time`.
    pub fn add_decision(&mut self, time: Time, decision: &Decision, ledger: &Ledger) {
        let cohort = ledger.vaults[decision.vault.index()].cohort;
        let buy = Buy::of(decision, ledger);
        for period in self.periods_at(decision.polled_at) {
            period.count(cohort, |tally| tally.add_decision(decision));
            if let Some(buy) = &buy {
                period.count(cohort, |tally| tally.choices.add(buy));
            }
        }
        if let Outcome::Settled(order, fill) = &decision.outcome {
            let interval = time.min(self.last_second).0 / self.herding_window.0;
            let (vault, cash) = (decision.vault, ledger.account(decision.vault).now().eth);
            for period in self.periods_at(time) {
                period.count(cohort, |tally| {
                    tally.add_trade(interval, vault, order, fill, cash);
                    tally.rushes.add_trade(time, vault, order.side, order.token);
                });
            }
        }
    }

    /// `ledger` is as it was before the event.
    pub fn add_other(&mut self, event: &Event, ledger: &Ledger) {
        if let EventKind::Violation { vault, .. } = event.kind {
            let cohort = ledger.vaults[vault.index()].cohort;
            self.periods_at(event.time).for_each(|period| period.count(cohort, Tally::add_violation));
        }
        if let EventKind::Owner { vault, act: OwnerAct::Open { deposit, .. } | OwnerAct::Deposit(deposit) } =
            event.kind
        {
            let cohort = ledger.vaults[vault.index()].cohort;
            self.periods_at(event.time)
                .for_each(|period| period.count(cohort, |tally| tally.add_deposit(deposit.0)));
        }
        self.owners.record(event, ledger);
    }

    /// Follows what an event did to a vault's positions and to a price. `ledger` has recorded it.
    pub fn follow(&mut self, event: &Event, ledger: &Ledger) {
        self.owners.follow(event, ledger);
        let (vault, priced) = match event.kind {
            EventKind::Decision(Decision { vault, outcome: Outcome::Settled(order, _), .. }) => {
                (Some(vault), Some(order.token))
            }
            EventKind::Owner { vault, .. } | EventKind::Payout { vault, .. } => (Some(vault), None),
            EventKind::Buyback { target: token, .. }
            | EventKind::Bot { act: BotAct::Trade { token, .. }, .. }
            | EventKind::Launch { token } => (None, Some(token)),
            _ => return,
        };
        let time = event.time;
        for period in self.periods_at(time) {
            if let Some(vault) = vault {
                let held = ledger.positions(ledger.account(vault).now());
                let cohort = ledger.vaults[vault.index()].cohort;
                period.count(cohort, |tally| tally.rushes.set_holdings(time, vault, held));
            }
            if let Some(token) = priced {
                let (price, peak) = (*ledger.coin(token).price.now(), &mut period.peaks[token.index()]);
                *peak = peak.max(price);
                let fall = 1.0 - price / *peak;
                period.tallies().for_each(|tally| tally.add_fall(fall));
            }
        }
    }

    fn periods_at(&mut self, time: Time) -> impl Iterator<Item = &mut Period> {
        let time = time.min(self.last_second);
        self.periods.iter_mut().filter(move |period| period.spans.iter().any(|span| span.contains(&time)))
    }

    fn value_until(&mut self, time: Time, ledger: &Ledger) {
        while let Some(due) = self.marks.first_entry().filter(|marks| *marks.key() <= time) {
            let (time, marks) = due.remove_entry();
            for &(at, _) in marks.iter().filter(|(_, mark)| *mark == Mark::Start) {
                self.periods[at].start_span(time, ledger);
            }
            for &(at, mark) in marks.iter().filter(|(_, mark)| *mark != Mark::Hour) {
                let balances = self.owners.balances(ledger, time);
                for (stake, &now) in
                    zip(self.periods[at].stakes.iter_mut().flatten(), balances.iter().flatten())
                {
                    if mark == Mark::Start { stake.at_start = now } else { stake.end_span(now) }
                }
            }
            for (vault, cohort, _) in ledger.scenario.vaults() {
                let account = ledger.account(vault).now();
                if !matches!(account.status, Status::Running | Status::Paused) {
                    continue;
                }
                let tokens = ledger.positions_value(account, time) + ledger.claim(account).unwrap_or(0);
                let held = ledger.positions(account);
                for &(at, mark) in &marks {
                    self.periods[at].count(cohort, |tally| match mark {
                        Mark::Start => tally.rushes.set_holdings(time, vault, held),
                        Mark::Hour | Mark::End => tally.add_holder(account.eth, tokens, held),
                    });
                }
            }
            for (at, _) in marks {
                self.periods[at].tallies().for_each(Tally::end_sample);
            }
        }
    }
}

impl Period {
    /// A window that lies outside the run has no metrics at all.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    fn start_span(&mut self, time: Time, ledger: &Ledger) {
        self.peaks = ledger.coins.iter().map(|coin| *coin.price.now()).collect();
        self.tallies().for_each(|tally| tally.rushes.start_afresh());
        if ledger.coins.iter().any(|coin| coin.trades_at(time)) {
            self.tallies().for_each(|tally| tally.add_fall(0.0));
        }
    }

    fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
        once(&mut self.market).chain(&mut self.cohorts)
    }

    fn count(&mut self, cohort: usize, add: impl Fn(&mut Tally)) {
        add(&mut self.market);
        add(&mut self.cohorts[cohort]);
    }
}

impl Stake {
    fn end_span(&mut self, now: Balance) {
        let start = self.at_start;
        let put_in = start.value + now.put_in - start.put_in;
        let got_out = now.value + now.taken_out - start.taken_out;
        self.profit += got_out as i128 - put_in as i128;
        if !start.closed {
            self.put_in += put_in;
            self.got_out += got_out;
        }
    }
}

/// In order, merged where they touch, and cut to the run.
fn spans(window: WindowSpan, scenario: &Scenario) -> Vec<Range<Time>> {
    let around = |time: Time, before, after| (time.back(before), time.saturating_add(after));
    let mut wanted: Vec<(Time, Time)> = match window {
        WindowSpan::Between { from, to } => vec![(from, to)],
        WindowSpan::AroundHarvests { before, after } => {
            scenario.harvest.at.iter().map(|&time| around(time, before, after)).collect()
        }
        WindowSpan::AroundLaunches { before, after } => {
            let launches = scenario.market.tokens.iter().filter_map(|token| token.launch_at);
            launches.map(|time| around(time, before, after)).collect()
        }
    };
    wanted.sort();
    let mut spans: Vec<Range<Time>> = Vec::new();
    for span in
        wanted.into_iter().map(|(from, to)| from..to.min(scenario.end())).filter(|span| !span.is_empty())
    {
        match spans.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => spans.push(span),
        }
    }
    spans
}
