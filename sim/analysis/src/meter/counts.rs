//! Files each decision and trade under its cohort, its time and its vault's slider levels.
//!
//! The run is cut into stretches at every window's edges. A decision is counted in one stretch only, however many
//! windows hold it, and a scope's tally is a sum taken at the end.

use std::collections::BTreeMap;
use std::iter::zip;

use prelaunch_core::{Decision, Level, Outcome, QuoteLabel, Slider, Sliders, Span, Time, VaultId, Violation};
use prelaunch_market::Decider;
use prelaunch_scenario::Scenario;

use super::Swap;
use super::groups::Group;
use super::mean::Mean;
use super::spans::Spans;
use super::tally::{Kind, Tally};

#[derive(Clone, Debug)]
pub struct Counts {
    /// Every decision reads one, so they are kept small.
    vaults: Vec<VaultSettings>,
    /// By vault: the settings that a decision in flight may have seen, each with the time at which it was replaced.
    former: Vec<Vec<(Time, Sliders)>>,
    /// The longest from a poll to its outcome.
    longest_delay: Span,
    /// When each stretch starts.
    starts: Vec<Time>,
    /// The stretch that was last asked for, which is nearly always the next one's too.
    latest: usize,
    cohorts: Vec<CohortCounts>,
    violations: BTreeMap<Violation, u64>,
    has_quotes: bool,
}

#[derive(Clone, Debug)]
struct CohortCounts {
    by_model: bool,
    stretches: Vec<Tally>,
    /// By slider, then by level.
    levels: [[Tally; 5]; 5],
    /// By outcome and reason.
    reasons: BTreeMap<(&'static str, &'static str), u64>,
    unreadable_notes: Mean,
}

#[derive(Clone, Debug)]
struct VaultSettings {
    cohort: u16,
    sliders: Sliders,
    /// When the sliders last changed.
    since: Time,
}

impl Counts {
    pub fn new(scenario: &Scenario, periods: &[Spans]) -> Self {
        let mut starts: Vec<Time> = periods.iter().flat_map(Spans::edges).collect();
        starts.retain(|&start| start < scenario.end());
        starts.sort_unstable();
        starts.dedup();
        let cohorts = scenario.cohorts.iter().map(|cohort| CohortCounts {
            by_model: Decider::of_agent(cohort.agent.kind()).is_model(),
            stretches: vec![Tally::default(); starts.len()],
            levels: Default::default(),
            reasons: BTreeMap::new(),
            unreadable_notes: Mean::default(),
        });
        let settings =
            |cohort| VaultSettings { cohort: cohort as u16, sliders: Sliders::default(), since: Time::START };
        Self {
            vaults: scenario.vaults().map(|(_, cohort, _)| settings(cohort)).collect(),
            former: vec![Vec::new(); scenario.vault_count() as usize],
            longest_delay: scenario.timing.longest_flight(),
            cohorts: cohorts.collect(),
            starts,
            latest: 0,
            violations: BTreeMap::new(),
            has_quotes: scenario.quotes.is_some(),
        }
    }

    #[inline]
    pub fn decision(&mut self, decision: &Decision) {
        let (kind, stretch) = (Kind::of(decision), self.stretch(decision.polled_at));
        let (settings, sliders) =
            (&self.vaults[decision.vault.index()], self.sliders_at(decision.vault, decision.polled_at));
        let cohort = &mut self.cohorts[usize::from(settings.cohort)];
        let tally = &mut cohort.stretches[stretch];
        tally.count(kind);
        tally.detail(decision, cohort.by_model);
        for (levels, level) in zip(&mut cohort.levels, sliders.0) {
            levels[level.index()].count(kind);
        }
        if !matches!(decision.outcome, Outcome::Observed) {
            if let Some(label) = self.has_quotes.then(|| QuoteLabel::of(decision)).flatten() {
                cohort.stretches[stretch].quotes[label as usize] += 1;
            }
            if let Some(reason) = decision.reason() {
                *cohort.reasons.entry((decision.outcome.name(), reason)).or_default() += 1;
            }
        }
    }

    /// The tally for what this vault does at this time. A decision belongs to the time of its poll.
    pub fn at(&mut self, vault: VaultId, time: Time) -> &mut Tally {
        let (stretch, cohort) = (self.stretch(time), self.vaults[vault.index()].cohort);
        &mut self.cohorts[usize::from(cohort)].stretches[stretch]
    }

    pub fn note(&mut self, vault: VaultId, is_readable: bool) {
        self.cohorts[usize::from(self.vaults[vault.index()].cohort)]
            .unreadable_notes
            .push((!is_readable).into());
    }

    /// `None` if there are none.
    pub fn unreadable_notes(&self, group: &Group) -> Option<f64> {
        let mut all = Mean::default();
        self.of(group).for_each(|cohort| all += cohort.unreadable_notes);
        all.get().filter(|&share| share > 0.0)
    }

    pub fn swap(&mut self, swap: &Swap, polled_at: Time) {
        let (stretch, settings) = (self.stretch(swap.clock), &self.vaults[swap.vault.index()]);
        let sliders = self.sliders_at(swap.vault, polled_at);
        let cohort = &mut self.cohorts[usize::from(settings.cohort)];
        cohort.stretches[stretch].swap(swap);
        for (levels, level) in zip(&mut cohort.levels, sliders.0) {
            levels[level.index()].swap(swap);
        }
    }

    pub fn violation(&mut self, time: Time, vault: VaultId, violation: Violation) {
        self.at(vault, time).violations += 1;
        *self.violations.entry(violation).or_default() += 1;
    }

    pub fn set_sliders(&mut self, now: Time, vault: VaultId, sliders: Sliders) {
        let (settings, former) = (&mut self.vaults[vault.index()], &mut self.former[vault.index()]);
        former.retain(|&(replaced, _)| now - replaced <= self.longest_delay);
        former.push((now, settings.sliders));
        (settings.sliders, settings.since) = (sliders, now);
    }

    pub fn open(&mut self, vault: VaultId, sliders: Sliders) {
        self.vaults[vault.index()].sliders = sliders;
    }

    /// The vault's latest settings.
    pub fn sliders(&self, vault: usize) -> Sliders {
        self.vaults[vault].sliders
    }

    pub fn tally(&self, group: &Group, spans: &Spans) -> Tally {
        let sum = |only_models: bool| -> Tally {
            let cohorts = self.of(group).filter(|cohort| cohort.by_model || !only_models);
            let stretches = cohorts.flat_map(|cohort| zip(&self.starts, &cohort.stretches));
            stretches.filter(|(start, _)| spans.contains(**start)).map(|(_, tally)| tally).sum()
        };
        let mut tally = sum(false);
        // A crowd never miscopies a quote, and would hide a model that always does.
        if self.has_quotes && self.of(group).any(|cohort| cohort.by_model) {
            tally.quotes = sum(true).quotes;
        }
        tally
    }

    pub fn level(&self, group: &Group, slider: Slider, level: Level) -> Tally {
        self.of(group).map(|cohort| &cohort.levels[slider as usize][level.index()]).sum()
    }

    pub fn reasons(&self, group: &Group) -> BTreeMap<String, BTreeMap<String, u64>> {
        let mut reasons = BTreeMap::<String, BTreeMap<String, u64>>::new();
        for (&(outcome, reason), &count) in self.of(group).flat_map(|cohort| &cohort.reasons) {
            *reasons.entry(outcome.to_owned()).or_default().entry(reason.to_owned()).or_default() += count;
        }
        reasons
    }

    pub fn violations(&self) -> BTreeMap<String, u64> {
        self.violations.iter().map(|(violation, &count)| (violation.to_string(), count)).collect()
    }

    fn of(&self, group: &Group) -> impl Iterator<Item = &CohortCounts> {
        self.cohorts[group.cohorts.clone()].iter()
    }

    #[inline]
    fn stretch(&mut self, time: Time) -> usize {
        if time < self.starts[self.latest]
            || self.starts.get(self.latest + 1).is_some_and(|&next| next <= time)
        {
            self.latest = self.starts.partition_point(|&start| start <= time) - 1;
        }
        self.latest
    }

    #[inline]
    fn sliders_at(&self, vault: VaultId, poll: Time) -> Sliders {
        let settings = &self.vaults[vault.index()];
        if settings.since <= poll {
            return settings.sliders;
        }
        let former = self.former[vault.index()].iter().find(|(replaced, _)| *replaced > poll);
        former.map_or(settings.sliders, |former| former.1)
    }
}
