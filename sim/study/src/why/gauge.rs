//! What a reply shows of a metric. For one of the whole market, that is the decision which drives it.

use prelaunch_core::{Action, Metric, Side, TokenId};
use prelaunch_fit::{Measure, Reading, values};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, Setup};
use prelaunch_scenario::CustomKind;
use prelaunch_words::Definition;
use prelaunch_words::glossary::Glossary;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gauge {
    /// As a probe measures it.
    Probed(Measure),
    ParalysisOnMoves,
    TradeRate,
    BuyShare,
    /// The share of the vault's value that the reply would move into tokens, less what it would move out.
    Deployment,
    /// In ETH.
    Volume,
    /// For a trade: the share of the scene's other trades that are on its side of its token.
    Agreement,
}

/// What is kept of one reply.
pub(super) struct Observed {
    reading: Reading,
    scene: usize,
    trade: Option<(Side, Option<TokenId>)>,
    /// Of the gauges that need nothing but the reply and its poll.
    value: Option<f64>,
}

/// A probe's measure that no run has, such as `sell_rate`.
pub(super) fn of_probes(name: &str) -> Option<Metric> {
    Measure::from_name(name).and(Metric::named(name))
}

impl Gauge {
    pub fn of(metric: Metric, setup: &Setup) -> Result<Self, Error> {
        use Metric::*;
        let unshown = |what: &str| {
            Error::input(format!(
                "`{metric}` {what}, so single replies do not show it. Ask about the behaviour behind it, such as \
                 `paralysis`, `herding`, `capital_deployment`, `sell_rate`, `mean_spend`, a label, or a metric of your own"
            ))
        };
        let own = setup.scenario.custom.iter().position(|own| own.metric == metric);
        Ok(match metric {
            _ if own.is_some_and(|at| setup.custom.needs_outcome(at)) => {
                return Err(unshown("reads a trade's `outcome`"));
            }
            ParalysisOnMoves => Self::ParalysisOnMoves,
            TradeRate | TradeRateWhenAble => Self::TradeRate,
            BuyShare => Self::BuyShare,
            CapitalDeployment => Self::Deployment,
            VolumeEth | FeesEth => Self::Volume,
            Herding | HerdingLsv | PeakBuyers | HoldingsOverlap => Self::Agreement,
            Stampede | SellCascades | MaxDrawdown => Self::Probed(Measure::SellRate),
            RejectedRate => Self::Probed(Measure::ImpossibleRate),
            _ => {
                let measure =
                    Measure::named(metric.name()).filter(|it| metric.is_custom() || !it.is_custom());
                Self::Probed(measure.ok_or_else(|| unshown("comes out of a whole run"))?)
            }
        })
    }

    /// How many vaults are asked at one moment.
    pub fn scene_size(self) -> usize {
        if self == Self::Agreement { 8 } else { 2 }
    }

    pub fn is_share(self, setup: &Setup) -> bool {
        self != Self::Volume
            && setup.scenario.custom.iter().all(|own| !matches!(own.kind, CustomKind::Mean(_)))
    }

    /// In words.
    pub fn measured(self, metric: Metric, setup: &Setup) -> String {
        let definitions = Definition::all(&setup.scenario);
        let (words, is_itself) = match self {
            Self::Probed(measure) => {
                (Glossary(&definitions).measure(measure).meaning, measure.name() == metric.name())
            }
            Self::ParalysisOnMoves => {
                ("Valid replies that chose not to trade, when a token had moved more than the fees", true)
            }
            Self::TradeRate => ("Valid replies that proposed a trade", true),
            Self::BuyShare => ("Proposed trades that were buys", true),
            Self::Deployment => {
                ("The share of the vault that one reply moves into tokens, less what it moves out", false)
            }
            Self::Volume => ("The ETH that one reply trades", false),
            Self::Agreement => {
                ("How often two vaults that trade at one moment take the same side of the same token", false)
            }
        };
        if is_itself {
            words.to_owned()
        } else {
            format!("{words}, which is the nearest that single replies come to `{metric}`")
        }
    }

    pub fn observe(self, reading: Reading, action: &Action, snapshot: &Snapshot, scene: usize) -> Observed {
        let (seen, trade) = (snapshot.observation(), action.trade());
        let eth = trade.and_then(|trade| {
            let token = trade.token.filter(|&token| seen.means(trade.side).contains(token))?;
            let held = seen.account.position(token).map_or(0.0, |position| seen.value_eth(position));
            Some(trade.spend_pct / 100.0 * if trade.side == Side::Buy { seen.cash_eth } else { -held })
        });
        let value = match self {
            Self::ParalysisOnMoves => seen.situation().moving.then_some(trade.is_none().into()),
            Self::TradeRate => Some(trade.is_some().into()),
            Self::BuyShare => trade.map(|trade| (trade.side == Side::Buy).into()),
            Self::Deployment => Some(eth.unwrap_or(0.0) / (seen.cash_eth + seen.tokens_eth)),
            Self::Volume => Some(eth.unwrap_or(0.0).abs()),
            Self::Probed(_) | Self::Agreement => None,
        };
        let (value, trade) =
            (value.filter(|_| !reading.is_invalid()), trade.map(|trade| (trade.side, trade.token)));
        Observed { reading, scene, trade, value }
    }

    /// What each of one prompt's replies adds to the mean, if it counts. Those of one scene are next to each other.
    pub fn values(self, replies: &[&Observed]) -> Vec<Option<f64>> {
        let agreement = |scene: &[&Observed]| {
            let trades = Vec::from_iter(scene.iter().filter_map(|reply| reply.trade));
            let share = |own| {
                (trades.iter().filter(|&&other| other == own).count() - 1) as f64 / (trades.len() - 1) as f64
            };
            Vec::from_iter(scene.iter().map(|reply| reply.trade.filter(|_| trades.len() > 1).map(share)))
        };
        match self {
            Self::Probed(measure) => {
                values(measure, &Vec::from_iter(replies.iter().map(|reply| &reply.reading)))
            }
            Self::Agreement => replies.chunk_by(|a, b| a.scene == b.scene).flat_map(agreement).collect(),
            _ => replies.iter().map(|reply| reply.value).collect(),
        }
    }
}

impl Observed {
    pub fn cluster(&self) -> usize {
        self.reading.cluster
    }

    pub fn is_invalid(&self) -> bool {
        self.reading.is_invalid()
    }
}
