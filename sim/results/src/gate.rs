//! A gate's verdict, as comparisons and checks store it.

use prelaunch_core::{Metric, named_enum};
use prelaunch_scenario::{Bound, Gate};
use prelaunch_stats::Containment;
use prelaunch_words::figures::Unit;
use serde::{Deserialize, Serialize};

use crate::Estimate;

/// One limit of one gate, judged on one variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GateResult {
    pub variant: String,
    pub metric: Metric,
    /// `None` is the whole market.
    pub cohort: Option<String>,
    /// `None` is the whole run.
    pub window: Option<String>,
    pub bound: Bound,
    pub limit: f64,
    /// The mean difference from the baseline or, for `min` and `max`, the variant's own mean.
    pub estimate: Option<f64>,
    /// Of the estimate, at 95%.
    pub interval: Option<[f64; 2]>,
    pub verdict: GateVerdict,
    /// Why it is undecided, and what would settle it. For a limit such as `max = 0`, in how many runs it held.
    pub advice: Option<String>,
}

named_enum! {
    #[non_exhaustive]
    pub enum GateVerdict {
        /// The whole interval keeps the limit.
        Pass = "pass",
        /// The whole interval breaks it.
        Fail = "fail",
        Undecided = "undecided",
    }
}

impl GateResult {
    /// Such as `fee-first: herding in pilot during harvests, max_increase = 0.02`.
    pub fn title(&self) -> String {
        let cohort = self.cohort.as_ref().map(|cohort| format!(" in {cohort}")).unwrap_or_default();
        let window = self.window.as_ref().map(|window| format!(" during {window}")).unwrap_or_default();
        format!("{}: {}{cohort}{window}, {} = {}", self.variant, self.metric, self.bound, self.limit)
    }

    /// Such as `rises by at most 2.0 points`.
    #[doc(hidden)]
    pub fn demand(&self, unit: Unit) -> String {
        let limit = self.limit;
        match self.bound {
            Bound::MaxIncrease => format!("rises by at most {}", unit.gap(limit)),
            Bound::MaxDecrease => format!("falls by at most {}", unit.gap(limit)),
            Bound::MinIncrease if limit == 0.0 => "rises".to_owned(),
            Bound::MinDecrease if limit == 0.0 => "falls".to_owned(),
            Bound::MinIncrease => format!("rises by at least {}", unit.gap(limit)),
            Bound::MinDecrease => format!("falls by at least {}", unit.gap(limit)),
            Bound::Min => format!("is at least {}", unit.value(limit)),
            Bound::Max => format!("is at most {}", unit.value(limit)),
            other => format!("keeps {other} = {limit}"),
        }
    }

    /// Its estimate and its interval, such as `+3.1 points (+1.0 to +5.2 points)`.
    #[doc(hidden)]
    pub fn found(&self, unit: Unit) -> String {
        let (mean, interval) = match self.bound.is_on_change() {
            true => unit.estimate(self.estimate, self.interval),
            false => {
                (unit.value(self.estimate), self.interval.map(|ends| unit.range(ends)).unwrap_or_default())
            }
        };
        if interval.is_empty() { mean } else { format!("{mean} ({interval})") }
    }

    /// It has no advice yet.
    #[doc(hidden)]
    pub fn new(gate: &Gate, variant: &str, estimate: Option<Estimate>) -> Self {
        let interval = estimate.and_then(|estimate| estimate.interval);
        Self {
            variant: variant.to_owned(),
            metric: gate.metric,
            cohort: gate.cohort.clone(),
            window: gate.window.clone(),
            bound: gate.bound,
            limit: gate.limit,
            estimate: estimate.map(|estimate| estimate.mean),
            interval,
            verdict: interval.map_or(GateVerdict::Undecided, |interval| verdict(gate, interval)),
            advice: None,
        }
    }
}

fn verdict(gate: &Gate, interval: [f64; 2]) -> GateVerdict {
    // A demand that something rise or fall is not met by its staying the same.
    let demands_change = matches!(gate.bound, Bound::MinIncrease | Bound::MinDecrease);
    let limit = if demands_change { gate.limit.max(f64::MIN_POSITIVE) } else { gate.limit };
    match Containment::of(interval, gate.bound.allowed(limit)) {
        Containment::Inside => GateVerdict::Pass,
        Containment::Outside => GateVerdict::Fail,
        Containment::Overlapping => GateVerdict::Undecided,
    }
}

#[cfg(test)]
mod tests {
    use super::GateVerdict::{Fail, Pass, Undecided};
    use super::*;

    #[test]
    fn only_an_interval_on_one_side_of_the_limit_decides() {
        let judge = |bound, limit, interval| {
            let gate =
                Gate { metric: Metric::Herding, window: None, cohort: None, variant: None, bound, limit };
            verdict(&gate, interval)
        };
        let intervals = [[-4.0, -3.0], [-3.0, -1.0], [-1.0, 1.0], [1.0, 3.0], [3.0, 4.0]];
        for (bound, expected) in [
            (Bound::MaxIncrease, [Pass, Pass, Pass, Undecided, Fail]),
            (Bound::Max, [Pass, Pass, Pass, Undecided, Fail]),
            (Bound::MinIncrease, [Fail, Fail, Fail, Undecided, Pass]),
            (Bound::Min, [Fail, Fail, Fail, Undecided, Pass]),
            (Bound::MaxDecrease, [Fail, Undecided, Pass, Pass, Pass]),
            (Bound::MinDecrease, [Pass, Undecided, Fail, Fail, Fail]),
        ] {
            assert_eq!(intervals.map(|interval| judge(bound, 2.0, interval)), expected, "{bound}");
        }
        let unchanged = [Bound::MaxIncrease, Bound::MaxDecrease, Bound::MinIncrease, Bound::MinDecrease];
        assert_eq!(unchanged.map(|bound| judge(bound, 0.0, [0.0; 2])), [Pass, Pass, Fail, Fail]);
    }
}
