//! Trades that a model proposed and the guards rejected. They count as trades in most rates, though none happened.

use std::collections::BTreeMap;

use prelaunch_analysis::Outcomes;
use prelaunch_core::Rejection;
use serde::{Deserialize, Serialize};

use crate::{AgentSource, Buybacks, Summary, unspent_buybacks};

/// Of one cohort.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejections {
    proposed: u64,
    rejected: u64,
    by_reason: BTreeMap<String, u64>,
}

impl Rejections {
    /// A warning, if they are over half of the trades. It starts with `place`, and ends with `next`.
    pub fn alert(&self, place: &str, next: &str) -> Option<String> {
        let Self { proposed, rejected, by_reason } = self;
        let reason = match by_reason.iter().max_by_key(|&(_, count)| count) {
            Some((reason, count)) if count == rejected => format!(", all as `{reason}`"),
            Some((reason, count)) => format!(", {count} of them as `{reason}`"),
            None => String::new(),
        };
        (2 * rejected > *proposed).then(|| {
            format!(
                "{place}, {rejected} of the model's {proposed} trades were rejected{reason}. Rates such as paralysis \
                 count them as trades, and so mislead; {next}"
            )
        })
    }
}

/// From each trade's rejection, if it has one.
impl FromIterator<Option<Rejection>> for Rejections {
    fn from_iter<I: IntoIterator<Item = Option<Rejection>>>(trades: I) -> Self {
        let mut counts = Self::default();
        for rejection in trades {
            counts.proposed += 1;
            if let Some(reason) = rejection {
                counts.rejected += 1;
                *counts.by_reason.entry(reason.to_string()).or_default() += 1;
            }
        }
        counts
    }
}

impl Summary {
    /// By cohort, for those with a model.
    #[doc(hidden)]
    pub fn rejections(&self) -> BTreeMap<String, Rejections> {
        let modelled = self.agents.iter().filter(|(_, agent)| agent.model.is_some());
        let of_cohort = |(name, agent): (&String, &AgentSource)| {
            let cohort = self.measures.cohorts.get(name)?;
            let Outcomes { settled, rejected, reverted, .. } = cohort.outcomes;
            let mut by_reason = cohort.reasons.get("rejected").cloned().unwrap_or_default();
            if agent.replies.is_some() {
                // A fitted agent imitates every kind of impossible trade with this one.
                by_reason.remove(Rejection::InsufficientBalance.name());
            }
            Some((name.clone(), Rejections { proposed: settled + rejected + reverted, rejected, by_reason }))
        };
        modelled.filter_map(of_cohort).collect()
    }

    /// Warnings that undermine its metrics, and so should be read before them.
    #[doc(hidden)]
    pub fn alerts(&self) -> Vec<String> {
        let place = format!("`{}`", self.variant);
        let mut alerts = mostly_rejected(&place, &self.rejections());
        let shares = self.measures.cohorts.values().filter_map(|cohort| cohort.unreadable_notes);
        alerts.extend(shares.reduce(f64::max).and_then(|share| unreadable_notes(&place, share)));
        alerts.extend(unspent_buybacks(&place, [Buybacks::of(&self.measures)]));
        alerts
    }
}

/// A warning, if this share of a model's notes is most of them.
pub fn unreadable_notes(place: &str, share: f64) -> Option<String> {
    (share > 0.5).then(|| {
        format!(
            "in {place}, {:.0}% of the model's notes are in a script that the rules for labels cannot read, so `fee_led` \
             and the other built-in labels read too low. Use a judge, or a [label.NAME] in that language",
            100.0 * share
        )
    })
}

/// Pools each cohort's trades over the runs of `place`, and describes each cohort that had over half of them rejected.
pub fn mostly_rejected<'a>(
    place: &str,
    cohorts: impl IntoIterator<Item = (&'a String, &'a Rejections)>,
) -> Vec<String> {
    let mut pooled = BTreeMap::<&str, Rejections>::new();
    for (cohort, run) in cohorts {
        let total = pooled.entry(cohort).or_default();
        total.proposed += run.proposed;
        total.rejected += run.rejected;
        for (reason, count) in &run.by_reason {
            *total.by_reason.entry(reason.clone()).or_default() += count;
        }
    }
    let describe = |(cohort, total): (&&str, &Rejections)| {
        total.alert(&format!("in {place}, in the cohort `{cohort}`"), "`prelaunch trace` shows them")
    };
    pooled.iter().filter_map(describe).collect()
}
