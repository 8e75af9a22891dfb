//! From estimates to verdicts.

use prelaunch_core::named_enum;

use crate::{ALPHA, IntervalEstimate};

named_enum! {
    /// A row gets the first that applies.
    #[non_exhaustive]
    pub enum Verdict {
        Invalid = "invalid",
        Identical = "identical",
        Equivalent = "equivalent",
        Higher = "higher",
        Lower = "lower",
        Inconclusive = "inconclusive",
    }
}

/// What is known about one difference from a baseline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub estimate: Option<IntervalEstimate>,
    /// Runs are missing, or too many replies were invalid.
    pub invalid: bool,
    /// Both sides did the very same thing, so their values are equal by more than chance.
    pub identical: bool,
    /// A difference that is shown to be no larger than this does not matter.
    pub margin: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// Absent without an estimate.
    pub p_adjusted: Option<f64>,
    pub verdict: Verdict,
}

/// Where an interval lies against a range of values, whose ends count as inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Containment {
    Inside,
    Outside,
    /// The data cannot say whether the true value is in the range.
    Overlapping,
}

/// One judgement for each member, such that the whole family has a chance of [`ALPHA`] of any false finding.
pub fn judge_family(family: &[Evidence]) -> Vec<Judgement> {
    let p_values: Vec<f64> = family.iter().filter_map(|member| Some(member.estimate?.p)).collect();
    let mut adjusted = holm(&p_values).into_iter();
    let judge = |member: &Evidence| {
        let p_adjusted = member.estimate.and_then(|_| adjusted.next());
        Judgement { p_adjusted, verdict: member.verdict(p_adjusted) }
    };
    family.iter().map(judge).collect()
}

impl Evidence {
    /// Of an estimate alone.
    pub fn of(estimate: Option<IntervalEstimate>) -> Self {
        Self { estimate, ..Self::default() }
    }

    /// `p_adjusted` is its p-value, adjusted for the other tests of its family.
    pub fn verdict(&self, p_adjusted: Option<f64>) -> Verdict {
        let is_within =
            |interval, margin: f64| Containment::of(interval, [-margin, margin]) == Containment::Inside;
        match self.estimate {
            _ if self.invalid => Verdict::Invalid,
            _ if self.identical => Verdict::Identical,
            Some(estimate) if self.margin.is_some_and(|margin| is_within(estimate.interval, margin)) => {
                Verdict::Equivalent
            }
            Some(estimate) if p_adjusted.is_some_and(|p| p < ALPHA) => {
                if estimate.value > 0.0 {
                    Verdict::Higher
                } else {
                    Verdict::Lower
                }
            }
            _ => Verdict::Inconclusive,
        }
    }
}

impl Containment {
    pub fn of([low, high]: [f64; 2], [least, most]: [f64; 2]) -> Self {
        if least <= low && high <= most {
            Self::Inside
        } else if high < least || most < low {
            Self::Outside
        } else {
            Self::Overlapping
        }
    }
}

/// Holm's step-down adjustment, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut floor) = (vec![0.0; p_values.len()], 0.0f64);
    for (rank, at) in order.into_iter().enumerate() {
        floor = floor.max(p_values[at] * (p_values.len() - rank) as f64).min(1.0);
        adjusted[at] = floor;
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Equivalent, Higher, Identical, Inconclusive, Invalid, Lower};
    use super::*;

    fn evidence(value: f64, p: f64) -> Evidence {
        Evidence::of(Some(IntervalEstimate {
            value,
            standard_error: 0.25,
            interval: [value - 0.5, value + 0.5],
            p,
            units: 10,
        }))
    }

    #[test]
    fn a_member_gets_the_first_verdict_that_applies() {
        let clear = evidence(1.0, 0.0);
        let family = [
            Evidence { invalid: true, identical: true, ..clear },
            Evidence { identical: true, margin: Some(2.0), ..clear },
            Evidence { margin: Some(1.5), ..clear },
            Evidence { margin: Some(1.4), ..clear },
            evidence(-1.0, 0.0),
            Evidence::of(None),
        ];
        let verdicts = Vec::from_iter(judge_family(&family).iter().map(|judged| judged.verdict));
        assert_eq!(verdicts, [Invalid, Identical, Equivalent, Higher, Lower, Inconclusive]);
    }

    #[test]
    fn only_members_with_an_estimate_count_as_tests() {
        let judged = judge_family(&[Evidence::of(None), evidence(1.0, 0.03), evidence(1.0, 0.5)]);
        assert_eq!(Vec::from_iter(judged.iter().map(|each| each.p_adjusted)), [None, Some(0.06), Some(0.5)]);
        assert_eq!(judged[1].verdict, Inconclusive);
        assert_eq!(judge_family(&[Evidence::of(None), evidence(1.0, 0.03)])[1].verdict, Higher);
    }
}
