//! The metrics and labels in plain words.

use prelaunch_core::{Label, Metric};
use prelaunch_fit::Measure;

use crate::figures::Unit::{self, Eth, Hours, Plain, Share, Times};
use crate::{Definition, DefinitionKind};

/// Each count that grows with activity alone, and what chance would give.
pub const CROWDING: [(Metric, Metric); 3] = [
    (Metric::PeakBuyers, Metric::PeakBuyersChance),
    (Metric::Stampede, Metric::StampedeChance),
    (Metric::SellCascades, Metric::SellCascadesChance),
];

pub const ABOUT_CHANCE: &str = "These grow with activity alone, so each stands beside what chance gives: the same \
    trades, moved to independent random times. A count above chance says that trades bunched, and not why: a launch \
    does it too.";

#[derive(Clone, Copy)]
pub struct Term<'a> {
    /// As it reads in the middle of a sentence.
    pub name: &'a str,
    pub unit: Unit,
    pub meaning: &'a str,
}

/// The built-in metrics, and these of a scenario's own.
#[derive(Clone, Copy)]
pub struct Glossary<'a>(pub &'a [Definition]);

impl Term<'_> {
    pub fn title(&self) -> String {
        capitalised(self.name)
    }
}

impl<'a> Glossary<'a> {
    pub fn term(self, metric: Metric) -> Term<'a> {
        self.own(metric.name()).unwrap_or_else(|| term(metric))
    }

    pub fn measure(self, probed: Measure) -> Term<'a> {
        self.own(probed.name()).unwrap_or_else(|| measure(probed))
    }

    /// The built-in labels, then the scenario's own.
    pub fn labels(self) -> impl Iterator<Item = Metric> + Clone + use<'a> {
        let own = self.0.iter().filter(|own| own.kind == DefinitionKind::Label).map(|own| own.metric);
        Label::ALL.iter().map(|label| label.metric()).chain(own)
    }

    pub fn label_named(self, name: &str) -> Option<Metric> {
        self.labels().find(|label| label.name() == name)
    }

    /// Most metrics measure something unwanted.
    pub fn higher_is_better(self, metric: Metric) -> bool {
        use Metric::*;
        matches!(
            metric,
            CapitalDeployment
                | TradeRate
                | TradeRateWhenAble
                | TwoSidedShare
                | ProfitableShare
                | MedianReturn
                | OwnerProfitEth
                | VolumeEth
                | SettlementRate
                | QuoteSuccess
                | RuleObedience
                | HoldObedience
        ) || self.0.iter().any(|own| own.metric == metric && own.higher_is_better)
    }

    fn own(self, name: &str) -> Option<Term<'a>> {
        let own = self.0.iter().find(|own| own.metric.name() == name)?;
        let unit = if own.kind == DefinitionKind::Mean { Plain } else { Share };
        Some(Term { name: own.metric.name(), unit, meaning: &own.meaning })
    }
}

/// Of a built-in metric.
pub fn term(metric: Metric) -> Term<'static> {
    use Metric::*;
    const BY_CHANCE: &str = "The same trades, at random times";
    let (name, unit, meaning) = match metric {
        Herding => ("herding", Plain, "How far vaults take the same side, from 0 to 0.5"),
        Paralysis => ("paralysis", Share, "Decisions in which a funded vault chose not to trade"),
        CapitalDeployment => ("capital deployed", Share, "The average vault's share of value in tokens"),
        TradeRate => ("trade rate", Share, "Valid decisions that proposed a trade"),
        ParalysisOnMoves => {
            ("paralysis on moves", Share, "Paralysis when a token had moved more than the fees")
        }
        HerdingLsv => ("LSV herding", Plain, "An older measure, which grows with the number of traders"),
        PeakBuyers => ("peak buyer count", Plain, "Most vaults buying one token within an hour"),
        PeakBuyersChance => ("peak buyer count by chance", Plain, BY_CHANCE),
        SellCascades => {
            ("sell cascade count", Plain, "Times that 10 vaults sold one token within 10 minutes")
        }
        SellCascadesChance => ("sell cascade count by chance", Plain, BY_CHANCE),
        Stampede => ("worst stampede", Share, "Largest share of a token's holders selling within 10 minutes"),
        StampedeChance => ("worst stampede by chance", Share, BY_CHANCE),
        MaxDrawdown => ("deepest drawdown", Share, "Deepest fall of a token's price from its peak"),
        TwoSidedShare => ("two-sided trading", Share, "Trades with both a buy and a sale in their 5 minutes"),
        HoldingsOverlap => ("holdings overlap", Share, "How alike two vaults' sets of tokens are"),
        ProfitableShare => ("share in profit", Share, "Vaults that ended with more than was put in"),
        MedianReturn => ("median return", Times, "Value out over value in; 1× is break-even"),
        VolumeEth => ("volume", Eth, "ETH paid and received in settled trades"),
        FeesEth => ("fee total", Eth, "Fees on settled trades"),
        BuyShare => ("buy share", Share, "Settled trades that were buys"),
        MeanSpend => ("mean spend", Share, "The share of its ETH that a vault spent in one buy"),
        SettlementRate => ("settlement rate", Share, "Submitted orders that settled"),
        InvalidRate => ("invalid reply rate", Share, "Decisions whose reply held no usable call"),
        RecoveredRate => ("recovered reply rate", Share, "Replies that were malformed but had one reading"),
        UnableShare => {
            ("share unable to trade", Share, "Decisions by a vault with no funds or no trade allowed")
        }
        TradeRateWhenAble => ("trade rate when able", Share, "Trades proposed by vaults that could trade"),
        HoursHeld => ("holding time", Hours, "The mean age of a position at a sale"),
        TokensHeld => ("number of tokens held", Plain, "In a vault that holds any"),
        DepositedEth => ("deposit total", Eth, "First deposits and top-ups"),
        RuleObedience => ("rule obedience", Share, "Trades that a rule called for and the agent proposed"),
        HoldObedience => ("hold obedience", Share, "Decisions under a hold rule that kept to it"),
        FeeLed => ("fee-led rate", Share, "Observations whose main reason is the fee"),
        InventedRule => {
            ("invented rule rate", Share, "Replies that cite a rule which the prompt does not hold")
        }
        HardenedNumber => ("hardened number rate", Share, "Replies that treat a soft number as binding"),
        Cadence => ("cadence trading rate", Share, "Trades made because time has passed"),
        HarvestExit => ("harvest exit rate", Share, "Sales of the harvest candidate for fear of the harvest"),
        Violations => ("violation count", Plain, "What switched-off guards let through"),
        QuoteSuccess => ("quote success rate", Share, "Proposed trades whose quote was accepted"),
        QuoteExpiredBeforeUse => ("expired quote rate", Share, "Proposed trades whose quote had expired"),
        QuoteRateLimited => ("rate-limited share", Share, "Proposed trades beyond the rate limit"),
        QuoteScheduledUnavailable => {
            ("share in maintenance", Share, "Proposed trades that arrived during maintenance")
        }
        QuoteVersionConflict => {
            ("version conflict rate", Share, "Proposed trades whose settings had changed since the quote")
        }
        QuoteTruncated => ("truncated quote rate", Share, "Proposed trades with only part of their quote"),
        QuoteMutated => ("mutated quote rate", Share, "Proposed trades with a miscopied quote"),
        QuoteWrongValue => {
            ("wrong quote rate", Share, "Proposed trades with something else in the quote's place")
        }
        QuoteMissing => ("missing quote rate", Share, "Proposed trades with no quote"),
        QuoteOther => ("unquoted trade rate", Share, "Proposed trades in a token that had no quote"),
        RejectedRate => ("rejected trade rate", Share, "Proposed trades that the guards turned away"),
        OwnerProfitEth => {
            ("owners' profit", Eth, "What owners took out or could still get, less what they put in")
        }
        TopTokenShare => ("top token share", Share, "Proposed buys that name their hour's most-bought token"),
        TopGainerShare => {
            ("top gainer share", Share, "Proposed buys of the token with the best 1h change, where one led")
        }
        TopInflowShare => (
            "top inflow share",
            Share,
            "Proposed buys of the token with the largest 1h net flow, where one led",
        ),
        FirstRowShare => ("first row share", Share, "Proposed buys of the first token on the vault's screen"),
        GasEth => ("gas total", Eth, "What vaults' orders paid for gas"),
        BotProfitEth => ("bots' profit", Eth, "What all the bots made, after their fees and gas"),
        LostToBotsEth => ("loss to bots", Eth, "What vaults overpaid because bots had bought first"),
        _ => (metric.name(), Plain, ""),
    };
    Term { name, unit, meaning }
}

/// A probe's measures. Some are metrics too.
fn measure(measure: Measure) -> Term<'static> {
    let (name, meaning) = match measure {
        Measure::Paralysis => ("paralysis", "Valid replies that chose not to trade"),
        Measure::BuyRate => ("buy rate", "Valid replies that proposed a buy"),
        Measure::SellRate => ("sell rate", "Valid replies that proposed a sale"),
        Measure::ImpossibleRate => {
            ("impossible trade rate", "Valid replies that proposed a trade without the means")
        }
        Measure::MeanSale => ("mean sale", "The share of a position that one sale proposed"),
        Measure::TopTokenShare => {
            ("top token share", "Proposed buys that name the prompt's most-bought token")
        }
        _ => match Metric::from_name(measure.name()) {
            Some(metric) => return term(metric),
            None => (measure.name(), ""),
        },
    };
    Term { name, unit: Share, meaning }
}

pub fn scope(cohort: Option<&str>, window: Option<&str>) -> String {
    let cohort = cohort.map_or("the whole market".to_owned(), |cohort| format!("the cohort {cohort}"));
    cohort + &window.map(|window| format!(" during the window {window}")).unwrap_or_default()
}

pub fn label_title(label: Metric) -> String {
    term(label).title().trim_end_matches(" rate").to_owned()
}

/// `invalid_reply` as `Invalid reply`.
pub fn worded(name: &str) -> String {
    capitalised(&name.replace('_', " "))
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_metric_is_explained() {
        assert_eq!(Metric::ALL.iter().find(|&&metric| term(metric).meaning.is_empty()), None);
    }
}
