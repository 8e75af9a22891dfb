//! `why.json`: which changes to a prompt move a metric.

use prelaunch_agents::EditKind;
use prelaunch_core::{Metric, named_enum};
use prelaunch_fit::QuotedReply;
use prelaunch_stats::Verdict;
use prelaunch_words::figures::Unit;
use serde::{Deserialize, Serialize};

use crate::{Document, Estimate, VERSION};

/// The result of `why`, stored as `why.json`. Its texts come from models and users: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Why {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    pub baseline: String,
    pub variant: String,
    pub cohort: String,
    pub metric: Metric,
    /// What was counted in the replies. For a metric of the whole market, that is the nearest thing that a reply shows.
    pub measured: String,
    /// Whether that is a share, from 0 to 1.
    pub is_share: bool,
    pub finding: Finding,
    /// The finding in words.
    pub conclusion: String,
    /// The means under the baseline's prompt and under the variant's, and the second less the first.
    pub means: [Option<f64>; 2],
    pub difference: Option<Estimate>,
    /// The largest effect first.
    pub changes: Vec<Change>,
    pub together: Vec<Together>,
    /// The polls that were asked about, the replies that were used, and the calls that went to a server.
    pub points: usize,
    pub replies: usize,
    pub model_calls: u64,
    pub warnings: Vec<String>,
}

named_enum! {
    #[non_exhaustive]
    pub enum Finding {
        /// A change, or a pair of them, moves the metric.
        Found = "found",
        /// The prompts differ, and no change could be shown to be the cause.
        CannotTell = "cannot_tell",
        /// The replies show no difference between the prompts.
        NoDifference = "no_difference",
    }
}

/// One difference between the two rendered prompts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    pub kind: EditKind,
    /// The sentence as it was rendered at one poll. For one that was reworded, `OLD -> NEW`.
    pub text: String,
    /// The metric with the change, less the metric without it.
    pub effect: Option<f64>,
    /// It is wide enough that all the changes' intervals hold together, 95% of the time.
    pub interval: Option<[f64; 2]>,
    /// `higher` or `lower` just if the interval excludes zero.
    pub verdict: Verdict,
    /// It was a suspect, and so was undone by itself. Any other was undone only along with random others.
    pub undone_alone: bool,
    pub replies: Vec<PairedReplies>,
}

/// The replies to the same poll.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PairedReplies {
    pub without: QuotedReply,
    pub with: QuotedReply,
}

/// Two changes whose effects do not add up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Together {
    /// Each is a [`Change::text`].
    pub changes: [String; 2],
    pub kind: TogetherKind,
    /// The metric with both, less the metric with neither.
    pub effect: Estimate,
}

named_enum! {
    #[non_exhaustive]
    pub enum TogetherKind {
        /// Neither acts without the other, so undoing one is enough.
        OnlyTogether = "only_together",
        /// Each acts in the other's place, so both must be undone.
        EitherAlone = "either_alone",
    }
}

impl Why {
    /// It has no findings yet.
    #[doc(hidden)]
    pub fn new(
        [baseline, variant, cohort]: [&str; 3],
        metric: Metric,
        measured: String,
        is_share: bool,
    ) -> Self {
        Self {
            format: Self::FORMAT,
            version: VERSION.to_owned(),
            baseline: baseline.to_owned(),
            variant: variant.to_owned(),
            cohort: cohort.to_owned(),
            metric,
            measured,
            is_share,
            finding: Finding::NoDifference,
            conclusion: String::new(),
            means: [None; 2],
            difference: None,
            changes: Vec::new(),
            together: Vec::new(),
            points: 0,
            replies: 0,
            model_calls: 0,
            warnings: Vec::new(),
        }
    }

    /// The changes that its conclusion speaks of.
    #[doc(hidden)]
    pub fn named(&self) -> Vec<&Change> {
        let is_named = |change: &&Change| {
            self.together.first().map_or(change.is_cause(), |pair| pair.changes.contains(&change.text))
        };
        self.changes.iter().filter(is_named).collect()
    }

    #[doc(hidden)]
    pub fn unit(&self) -> Unit {
        if self.is_share { Unit::Share } else { Unit::Plain }
    }
}

impl Document for Why {
    const FILE: &str = "why.json";
    const FORMAT: u32 = 1;
}

impl Change {
    #[doc(hidden)]
    pub fn new(
        kind: EditKind,
        text: String,
        effect: Option<Estimate>,
        undone_alone: bool,
        replies: Vec<[QuotedReply; 2]>,
    ) -> Self {
        let interval = effect.and_then(|effect| effect.interval);
        let verdict = match interval {
            Some([low, _]) if low > 0.0 => Verdict::Higher,
            Some([_, high]) if high < 0.0 => Verdict::Lower,
            _ => Verdict::Inconclusive,
        };
        let replies = replies.into_iter().map(|[without, with]| PairedReplies { without, with }).collect();
        Self {
            kind,
            text,
            effect: effect.map(|effect| effect.mean),
            interval,
            verdict,
            undone_alone,
            replies,
        }
    }

    /// Whether it was shown to move the metric.
    pub fn is_cause(&self) -> bool {
        self.verdict != Verdict::Inconclusive
    }
}

impl Together {
    #[doc(hidden)]
    pub fn new(changes: [String; 2], kind: TogetherKind, effect: Estimate) -> Self {
        Self { changes, kind, effect }
    }
}
