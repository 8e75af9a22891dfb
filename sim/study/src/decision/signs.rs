//! Warning signs: large, unwanted effects that no gate limits.
//!
//! An exploratory verdict allows for dozens of other rows, so a stampede that triples can be `inconclusive`. That must
//! not read as "fine".

use prelaunch_analysis::{Effect, Family};
use prelaunch_core::Metric::{self, *};
use prelaunch_fit::Difference;
use prelaunch_results::Comparison;
use prelaunch_stats::Verdict;
use prelaunch_words::figures::Unit;
use prelaunch_words::glossary::Glossary;
use prelaunch_words::scales;

use super::subject;

/// Besides the labels, the primary metric and the scenario's own. Most other metrics would only repeat one of these.
const WATCHED: [Metric; 15] = [
    Herding,
    Paralysis,
    CapitalDeployment,
    PeakBuyers,
    Stampede,
    SellCascades,
    MaxDrawdown,
    MedianReturn,
    TopTokenShare,
    SettlementRate,
    RejectedRate,
    InvalidRate,
    RuleObedience,
    HoldObedience,
    Violations,
];
const MOST: usize = 4;

/// Each with its sentence, the largest first.
pub(super) fn of_variant(name: &str, comparison: &Comparison) -> Vec<(Metric, String)> {
    let glossary = Glossary(&comparison.definitions);
    let is_watched = |metric: Metric| {
        WATCHED.contains(&metric)
            || metric == comparison.primary
            || metric.is_custom()
            || glossary.labels().any(|it| it == metric)
    };
    let cohort_of = |effect: &Effect| effect.cohort.clone().or(comparison.cohort.clone());
    let is_gated = |effect: &Effect| {
        let mut gates =
            comparison.gates.iter().filter(|gate| gate.variant == name && gate.metric == effect.metric);
        // A limit on the other side says nothing of this change.
        let wanted = usize::from(!glossary.higher_is_better(effect.metric));
        gates.any(|gate| {
            gate.bound.allowed(gate.limit)[wanted].is_finite()
                && (gate.window.is_none() || gate.window == effect.window)
                && (gate.cohort.is_none() || gate.cohort == cohort_of(effect))
        })
    };
    let effects =
        comparison.results.iter().filter(|it| it.variant == name && is_watched(it.metric) && !is_gated(it));
    let mut signs = Vec::from_iter(effects.filter(|effect| is_backed(effect)).filter_map(|effect| {
        let what = subject(effect.metric, cohort_of(effect).as_deref(), effect.window.as_deref(), comparison);
        let is_own = effect.cohort.is_none() && effect.window.is_none();
        let sign = Sign::new(effect.metric, [effect.baseline_mean?, effect.variant_mean?], glossary)?;
        Some((is_own, sign.size, effect.metric, sign.sentence(&what, effect.family == Family::Exploratory)))
    }));
    // Fitted agents write no notes, so only the model's own replies show a label.
    let of_replies = |row: &Difference| {
        let label = glossary
            .label_named(row.metric.name())
            .filter(|_| matches!(row.verdict, Verdict::Higher | Verdict::Lower))?;
        let sign = Sign::new(label, [row.baseline_mean?, row.variant_mean?], glossary)?;
        Some((true, sign.size, label, sign.sentence(&format!("`{label}` in the model's own replies"), true)))
    };
    let is_of_variant = |row: &&Difference| {
        row.variant.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    signs.extend(comparison.probe.iter().filter(is_of_variant).filter_map(of_replies));
    signs.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let mut kept: Vec<(Metric, String)> = Vec::new();
    for (.., metric, sentence) in signs {
        kept.extend(
            (kept.len() < MOST && kept.iter().all(|(known, _)| *known != metric))
                .then_some((metric, sentence)),
        );
    }
    kept
}

/// Other cohorts and windows are many more looks, and so need more.
fn is_backed(effect: &Effect) -> bool {
    const FEWEST_AGREEING: usize = 3;
    let is_own = effect.cohort.is_none() && effect.window.is_none();
    let rises =
        |pair: &[Option<f64>; 2]| Some(pair[1]? - pair[0]?).filter(|by| *by != 0.0).map(|by| by > 0.0);
    let mut ways = effect.pairs.iter().map(rises);
    let is_unanimous = ways.next().flatten().is_some_and(|first| ways.all(|way| way == Some(first)));
    // With few seeds no test can pass, however large the effect.
    let doubles = effect
        .baseline_mean
        .zip(effect.variant_mean)
        .is_some_and(|(a, b)| a.abs().max(b.abs()) >= 2.0 * a.abs().min(b.abs()));
    match effect.verdict {
        Verdict::Higher | Verdict::Lower => true,
        Verdict::Inconclusive if is_own => {
            effect.p.is_some_and(|p| p < 0.05)
                || is_unanimous && doubles && effect.pairs.len() >= FEWEST_AGREEING
        }
        Verdict::Inconclusive => effect.p.is_some_and(|p| p < 0.005),
        _ => false,
    }
}

struct Sign {
    metric: Metric,
    unit: Unit,
    means: [f64; 2],
    /// As a multiple of the least that counts as large.
    size: f64,
}

impl Sign {
    /// `None` unless the change is large and unwanted.
    fn new(metric: Metric, means @ [before, after]: [f64; 2], glossary: Glossary) -> Option<Self> {
        let unit = glossary.term(metric).unit;
        let large = match (metric, unit) {
            (Herding, _) => 0.05,
            (_, Unit::Times) => 0.02,
            (_, Unit::Share) => (0.25 * before.min(1.0 - before)).clamp(0.02, 0.1),
            (Custom(_), _) => 0.25 * before.abs(),
            _ => (0.25 * before.abs()).max(1.0),
        };
        let worse_by = if glossary.higher_is_better(metric) { before - after } else { after - before };
        (worse_by >= large).then_some(Self {
            metric,
            unit,
            means,
            size: worse_by / large.max(f64::MIN_POSITIVE),
        })
    }

    fn sentence(&self, what: &str, is_exploratory: bool) -> String {
        let [before, after] = match self.metric {
            Herding => self.means.map(scales::herding),
            _ => self.unit.values(self.means.map(Some)),
        };
        let doubt = if is_exploratory { ", and fresh seeds must confirm it" } else { "" };
        format!("Warning sign: {what} goes from {before} to {after}. No gate limits that{doubt}.")
    }
}
