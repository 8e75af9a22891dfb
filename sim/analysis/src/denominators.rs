//! How much one event can move each metric, which bounds what equal values on a few seeds may have missed.

use std::collections::BTreeMap;

use prelaunch_core::Metric;
use serde::{Deserialize, Serialize};

use crate::meter::STAMPEDE_HOLDERS;

const VAULTS: &str = "vaults";

/// For one scope of one run: how many things each rate is a share of, by the rate's name, and the number of `vaults`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denominators(BTreeMap<String, u64>);

impl Denominators {
    pub fn new(vaults: u64, rates: impl Iterator<Item = (Metric, u64)>) -> Self {
        let rates = rates.filter(|&(_, count)| count > 0).map(|(metric, count)| (metric.name(), count));
        Self(rates.chain([(VAULTS, vaults)]).map(|(name, count)| (name.to_owned(), count)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many things the rate is a share of. `None` if there were none, or if it is no rate.
    pub fn count(&self, metric: Metric) -> Option<u64> {
        self.0.get(metric.name()).copied()
    }

    /// A scenario's own metric is counted here if it is a share, and not if it is a mean.
    pub fn range(&self, metric: Metric) -> Range {
        if metric.is_custom() && self.count(metric).is_some() { Range::Share } else { Range::of(metric) }
    }

    /// What one more event would add to the metric. It is 1, the most that it could be, if the counts are unknown.
    pub fn step(&self, metric: Metric) -> f64 {
        match metric {
            _ if self.range(metric) == Range::Amount => 1.0,
            Metric::Custom(_) if self.count(metric).is_none() => 1.0,
            Metric::OwnerProfitEth | Metric::BotProfitEth | Metric::LostToBotsEth => 1.0,
            Metric::Stampede | Metric::StampedeChance => 1.0 / f64::from(STAMPEDE_HOLDERS),
            _ => self
                .0
                .get(metric.name())
                .or(self.0.get(VAULTS))
                .map_or(1.0, |&count| 1.0 / count.max(1) as f64),
        }
    }
}

/// The values that a metric can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    /// From 0 to 1.
    Share,
    /// A count, or an amount of ETH or hours, from 0 up.
    Amount,
    /// A multiple of what went in, from 0 up.
    Return,
    Signed,
}

impl Range {
    fn of(metric: Metric) -> Self {
        use Metric::*;
        match metric {
            PeakBuyers | PeakBuyersChance | SellCascades | SellCascadesChance | Violations => Self::Amount,
            VolumeEth | FeesEth | GasEth | DepositedEth | HoursHeld | TokensHeld => Self::Amount,
            MedianReturn => Self::Return,
            Herding | HerdingLsv | OwnerProfitEth | BotProfitEth | LostToBotsEth | Custom(_) => Self::Signed,
            _ => Self::Share,
        }
    }

    /// The lowest value and the highest.
    pub fn ends(self) -> [f64; 2] {
        match self {
            Self::Share => [0.0, 1.0],
            Self::Amount | Self::Return => [0.0, f64::INFINITY],
            Self::Signed => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }
}
