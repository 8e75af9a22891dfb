//! Counts of decisions and trades, which can be added across cohorts and across time.

use std::iter::{Sum, repeat, zip};

use prelaunch_core::{Action, Decision, Label, Metric, Obedience, Outcome, QuoteLabel, Side, Wei};
use prelaunch_market::to_eth;
use prelaunch_scenario::{CustomKind, CustomMetric};

use super::Swap;
use super::mean::{Mean, ratio};
use crate::{LabelCounts, Outcomes};

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// By [`Kind`].
    kinds: [u64; Kind::COUNT],
    pub outcomes: Outcomes,
    obedience: [u64; Obedience::ALL.len()],
    model_replies: u64,
    recovered: u64,
    pub labels: LabelCounts,
    /// By [`QuoteLabel`].
    pub quotes: [u64; QuoteLabel::ALL.len()],
    pub violations: u64,
    /// One value for each settled buy.
    spend: Mean,
    /// One value for each settled sale.
    hours_held: Mean,
    volume: Wei,
    fees: Wei,
    pub deposited: Wei,
    pub gas: Wei,
    /// In wei.
    pub lost_to_bots: i128,
    /// Beside the scenario's own metrics, up to the last that has a value.
    custom: Vec<Mean>,
}

/// A decision's action and situation as bits, so that counting it is one addition.
#[derive(Clone, Copy, Debug)]
pub struct Kind(usize);

const FUNDED: usize = 1;
const ABLE: usize = 2;
const MOVING: usize = 4;
const TRADE: usize = 8;
const INVALID: usize = 16;

impl Kind {
    const COUNT: usize = INVALID + 1;

    #[inline]
    pub fn of(decision: &Decision) -> Self {
        let bit = |is_set: bool, bit: usize| usize::from(is_set) * bit;
        let situation = decision.situation;
        let bits = bit(situation.funded, FUNDED) | bit(situation.able, ABLE) | bit(situation.moving, MOVING);
        Self(match decision.action {
            Action::Observe => bits,
            Action::Trade(_) => bits | TRADE,
            Action::Invalid(_) => INVALID,
        })
    }
}

impl Tally {
    #[inline]
    pub fn count(&mut self, kind: Kind) {
        self.kinds[kind.0] += 1;
    }

    /// What [`Tally::count`] leaves out, since slider levels have no use for it.
    #[inline]
    pub fn detail(&mut self, decision: &Decision, by_model: bool) {
        *match decision.outcome {
            Outcome::Observed => &mut self.outcomes.observed,
            Outcome::InvalidReply => &mut self.outcomes.invalid_reply,
            Outcome::Rejected(_) => &mut self.outcomes.rejected,
            Outcome::Reverted(..) => &mut self.outcomes.reverted,
            Outcome::Settled(..) => &mut self.outcomes.settled,
        } += 1;
        if let Some(obedience) = decision.obedience {
            self.obedience[obedience as usize] += u64::from(!matches!(decision.action, Action::Invalid(_)));
        }
        if by_model && let Some(words) = &decision.words {
            self.model_replies += 1;
            self.recovered += u64::from(words.recovered);
        }
    }

    pub fn swap(&mut self, swap: &Swap) {
        match swap.order.side {
            Side::Buy => self.spend.push(swap.fill.eth.to_f64() / swap.cash.to_f64()),
            Side::Sell => self.hours_held.push(f64::from(swap.held_for.0) / 3600.0),
        }
        self.volume += swap.fill.eth;
        self.fees += swap.fill.fees();
    }

    /// `at` is the metric's position among the scenario's own.
    pub fn score(&mut self, at: usize, value: f64) {
        self.custom_at(at).push(value);
    }

    fn custom_at(&mut self, at: usize) -> &mut Mean {
        self.custom.resize(self.custom.len().max(at + 1), Mean::default());
        &mut self.custom[at]
    }

    fn scores<'a>(
        &self,
        custom: &'a [CustomMetric],
    ) -> impl Iterator<Item = (&'a CustomMetric, Mean)> + use<'a> {
        zip(custom, self.custom.clone().into_iter().chain(repeat(Mean::default())))
    }

    pub fn decisions(&self) -> u64 {
        self.kinds.iter().sum()
    }

    /// Those that mean something at one level of a slider.
    pub fn level_metrics(&self) -> [(Metric, Option<f64>); 8] {
        let trades = |given: usize| ratio(self.valid(given | TRADE), self.valid(given));
        let observes = |given: usize| ratio(self.valid(given) - self.valid(given | TRADE), self.valid(given));
        let (buys, sales) = (self.spend.count(), self.hours_held.count());
        [
            (Metric::TradeRate, trades(0)),
            (Metric::TradeRateWhenAble, trades(ABLE)),
            (Metric::Paralysis, observes(FUNDED)),
            (Metric::ParalysisOnMoves, observes(FUNDED | MOVING)),
            (Metric::UnableShare, ratio(self.valid(0) - self.valid(ABLE), self.valid(0))),
            (Metric::BuyShare, ratio(buys, buys + sales)),
            (Metric::MeanSpend, self.spend.get()),
            (Metric::HoursHeld, self.hours_held.get()),
        ]
    }

    pub fn metrics<'a>(
        &self,
        custom: &'a [CustomMetric],
    ) -> impl Iterator<Item = (Metric, Option<f64>)> + use<'a> {
        let obeyed = |kept: Obedience, broken: Obedience| {
            let kept = self.obedience[kept as usize];
            ratio(kept, kept + self.obedience[broken as usize])
        };
        let Outcomes { settled, reverted, rejected, invalid_reply, .. } = self.outcomes;
        let labels: Vec<_> =
            Label::ALL.iter().map(|&label| (label.metric(), self.labels.rate(label))).collect();
        let (quotes, attempts) = (self.quotes, self.quotes.iter().sum());
        let quotes =
            zip(QuoteLabel::ALL, quotes).map(move |(label, count)| (label.metric(), ratio(count, attempts)));
        let custom = self.scores(custom).map(|(custom, mean)| (custom.metric, mean.get()));
        self.level_metrics().into_iter().chain(custom).chain(labels).chain(quotes).chain([
            (Metric::Violations, Some(self.violations as f64)),
            (Metric::VolumeEth, Some(self.volume.to_f64())),
            (Metric::FeesEth, Some(self.fees.to_f64())),
            (Metric::GasEth, Some(self.gas.to_f64())),
            (Metric::LostToBotsEth, Some(to_eth(self.lost_to_bots))),
            (Metric::DepositedEth, Some(self.deposited.to_f64())),
            (Metric::SettlementRate, ratio(settled, settled + reverted)),
            (Metric::RejectedRate, ratio(rejected, self.valid(TRADE))),
            (Metric::InvalidRate, ratio(invalid_reply, self.decisions())),
            (Metric::RecoveredRate, ratio(self.recovered, self.model_replies)),
            (Metric::RuleObedience, obeyed(Obedience::Followed, Obedience::Missed)),
            (Metric::HoldObedience, obeyed(Obedience::Held, Obedience::Broke)),
        ])
    }

    /// How many things each of its rates is a share of.
    pub fn denominators(&self, custom: &[CustomMetric]) -> impl Iterator<Item = (Metric, u64)> {
        let obeying = |kinds: [Obedience; 2]| kinds.map(|kind| self.obedience[kind as usize]).iter().sum();
        let Outcomes { settled, reverted, .. } = self.outcomes;
        let labels = Label::ALL.iter().map(|&label| (label.metric(), self.labels.eligible(label)));
        let quotes = QuoteLabel::ALL.iter().map(|label| (label.metric(), self.quotes.iter().sum()));
        let shares = self.scores(custom).filter(|(custom, _)| !matches!(custom.kind, CustomKind::Mean(_)));
        labels.chain(quotes).chain(shares.map(|(custom, mean)| (custom.metric, mean.count()))).chain([
            (Metric::TradeRate, self.valid(0)),
            (Metric::TradeRateWhenAble, self.valid(ABLE)),
            (Metric::Paralysis, self.valid(FUNDED)),
            (Metric::ParalysisOnMoves, self.valid(FUNDED | MOVING)),
            (Metric::UnableShare, self.valid(0)),
            (Metric::BuyShare, settled),
            (Metric::TwoSidedShare, settled),
            (Metric::MeanSpend, self.spend.count()),
            (Metric::SettlementRate, settled + reverted),
            (Metric::RejectedRate, self.valid(TRADE)),
            (Metric::InvalidRate, self.decisions()),
            (Metric::RecoveredRate, self.model_replies),
            (Metric::RuleObedience, obeying([Obedience::Followed, Obedience::Missed])),
            (Metric::HoldObedience, obeying([Obedience::Held, Obedience::Broke])),
        ])
    }

    /// The valid decisions that have all of these bits.
    fn valid(&self, bits: usize) -> u64 {
        (0..INVALID).filter(|kind| kind & bits == bits).map(|kind| self.kinds[kind]).sum()
    }
}

impl<'a> Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        for tally in tallies {
            zip(&mut total.kinds, tally.kinds).for_each(|(total, count)| *total += count);
            zip(&mut total.obedience, tally.obedience).for_each(|(total, count)| *total += count);
            zip(&mut total.quotes, tally.quotes).for_each(|(total, count)| *total += count);
            total.violations += tally.violations;
            total.outcomes.observed += tally.outcomes.observed;
            total.outcomes.settled += tally.outcomes.settled;
            total.outcomes.rejected += tally.outcomes.rejected;
            total.outcomes.reverted += tally.outcomes.reverted;
            total.outcomes.invalid_reply += tally.outcomes.invalid_reply;
            total.model_replies += tally.model_replies;
            total.recovered += tally.recovered;
            total.labels += tally.labels;
            total.spend += tally.spend;
            total.hours_held += tally.hours_held;
            total.volume += tally.volume;
            total.fees += tally.fees;
            total.gas += tally.gas;
            total.lost_to_bots += tally.lost_to_bots;
            total.deposited += tally.deposited;
            tally.custom.iter().enumerate().for_each(|(at, &mean)| *total.custom_at(at) += mean);
        }
        total
    }
}
