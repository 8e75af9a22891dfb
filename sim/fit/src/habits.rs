//! What a prompt changed in a model's behaviour, in plain words.
//!
//! One changed habit moves many rates: the token with the largest inflow is often the top gainer too. So this starts from
//! one set of weights for both prompts, and frees only those that the replies call for. The rates are the replies' own.

use std::collections::BTreeMap;

use prelaunch_agents::rules::{BUY, Condition, IMPOSSIBLE, SELL};
use prelaunch_core::Side;
use prelaunch_stats::{clustered, mean};
use serde::{Deserialize, Serialize};

use crate::choices::Kind;
use crate::fit::FittedChoice;
use crate::logit::{Estimate, Sample, Term, chances};
use crate::scan::{Residuals, Score};
use crate::search::RULE_SD;
use crate::{JointFit, QuotedReply};

/// The likelihood-ratio statistic that a change needs. Chance gives it once in 2,000, and some dozens are tried.
const BAR: f64 = 12.0;
/// A rule that the search found was picked for standing out under some prompt, so it needs its own bar and this much more.
const OVER_SEARCH_BAR: f64 = 2.0;
/// So that of two ways to say a change, the shorter wins unless it fits clearly worse.
const EACH_CONDITION: f64 = 4.0;
/// The rates themselves must differ too, with vaults as the unit.
const LARGEST_P: f64 = 0.01;
const REFITTED: usize = 5;
const MOST_IN_A_CHOICE: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Habit {
    /// The names of the two prompts.
    pub variant: String,
    pub baseline: String,
    /// Such as "buys the token with the highest 1h net inflow: 13% of buys, now 52%".
    pub text: String,
    /// In the model's own replies, among those where it had the chance.
    pub baseline_rate: f64,
    pub variant_rate: f64,
    /// For the variant's rate less the baseline's, at 95% and clustered by vault.
    pub interval: [f64; 2],
    /// The baseline's reply and the variant's, of which one shows the habit. If possible they answer the same poll.
    pub replies: [QuotedReply; 2],
}

impl JointFit {
    /// Each prompt is its position and its name, with the baseline first. Each habit comes with the conditions of its rule.
    pub fn habits(&self, pair: [(usize, &str); 2]) -> Vec<(Habit, Vec<Condition>)> {
        let of_choice = |fitted| {
            let changed = changed_terms(fitted, pair.map(|(prompt, _)| prompt));
            let plain = changed.into_iter().map(move |term| plainest(fitted, term, pair[1].0));
            plain.filter_map(move |term| {
                Some((self.habit(fitted, &term, pair)?, fitted.choice.rule(&term, 0.0).when))
            })
        };
        self.choices.iter().flat_map(of_choice).collect()
    }

    fn habit(&self, fitted: &FittedChoice, term: &Term, pair: [(usize, &str); 2]) -> Option<Habit> {
        let table = &fitted.choice.table;
        let sides = pair.map(|(prompt, _)| {
            let rows = table.prompts[prompt].clone().map(|at| (table.rows[at], term.masks[at]));
            let open = rows.filter(|&(row, mask)| mask != 0 && mask != row.open);
            Vec::from_iter(open.map(|(row, mask)| (&self.replies[row.reply], mask >> row.chosen & 1 == 1)))
        });
        let values = sides.each_ref().map(|side| {
            Vec::from_iter(side.iter().map(|&(reply, shows)| (reply.place.cluster, f64::from(shows))))
        });
        let estimate =
            clustered::difference([&values[0], &values[1]]).filter(|estimate| estimate.p < LARGEST_P)?;
        let [before, after] = values.each_ref().map(|side| mean(side.iter().map(|&(_, value)| value)));
        let (before, after, rose) = (before?, after?, estimate.value > 0.0);

        let typical = |side: usize| {
            sides[side]
                .iter()
                .filter(move |&&(_, shows)| shows == (rose == (side == 1)))
                .map(|&(reply, _)| reply)
        };
        let by_point = BTreeMap::from_iter(typical(0).map(|reply| (reply.place.point, reply)));
        let paired = typical(1).find_map(|reply| Some([*by_point.get(&reply.place.point)?, reply]));
        let replies = paired.or_else(|| Some([typical(0).next()?, typical(1).next()?]))?;
        let (does, of) = self.words(fitted, term);
        Some(Habit {
            variant: pair[1].1.to_owned(),
            baseline: pair[0].1.to_owned(),
            text: format!("{does}: {} of {of}, now {}", percent(before), percent(after)),
            baseline_rate: before,
            variant_rate: after,
            interval: estimate.interval,
            replies: replies.map(|reply| reply.quoted.clone()),
        })
    }

    /// What a reply does where the term favours it, such as "buys OTTER when its cash is over 1 ETH", and what that is
    /// a share of.
    pub(crate) fn words(&self, fitted: &FittedChoice, term: &Term) -> (String, String) {
        let conditions = fitted.choice.rule(term, 0.0).when;
        let joined = |of_token: bool, between: &str| {
            let own = conditions.iter().filter(|condition| condition.feature.is_of_token() == of_token);
            Vec::from_iter(own.map(Condition::words)).join(between)
        };
        let (token, when) = (joined(true, ", which is also "), joined(false, " and "));
        let trades = |side: &Side| if *side == Side::Buy { "buys" } else { "sales" };
        let (does, of) = match &fitted.choice.kind {
            Kind::Action if term.options == 1 << BUY => ("buys".to_owned(), "polls"),
            Kind::Action if term.options == 1 << SELL => ("sells".to_owned(), "polls with a position"),
            Kind::Action if term.options == 1 << IMPOSSIBLE => {
                ("proposes a trade that it lacks the means for".to_owned(), "polls")
            }
            Kind::Action => ("trades".to_owned(), "polls"),
            Kind::Token(side) => (format!("{side}s {token}"), trades(side)),
            Kind::Size(side) => {
                let size = self.size_words(*side, term.options);
                let does = match (side, token.as_str()) {
                    (Side::Buy, "") => format!("spends {size} of its cash in a buy"),
                    (Side::Buy, _) => format!("spends {size} of its cash on {token}"),
                    (Side::Sell, "") => format!("sells {size} of a position"),
                    (Side::Sell, _) => format!("sells {size} of {token}"),
                };
                (does, trades(side))
            }
            Kind::Note(word) => (format!("writes \"{word}\" in its note"), "notes"),
        };
        if when.is_empty() {
            (does, of.to_owned())
        } else {
            (format!("{does} when {when}"), format!("such {}", of.split(' ').next().unwrap_or(of)))
        }
    }

    fn size_words(&self, side: Side, classes: u64) -> String {
        let (sizes, last) = (&self.sizes[side as usize], 63 - classes.leading_zeros() as usize);
        let [low, high] = [sizes.ends(classes.trailing_zeros() as usize)[0], sizes.ends(last)[1]]
            .map(|pct| percent(pct / 100.0));
        match low == high {
            true => low,
            false if last + 1 == sizes.len() => format!("{low} or more"),
            false => format!("{low} to {high}"),
        }
    }
}

/// Taking some options more often is taking the others less often. This names the fewer tokens, and the sizes that the
/// variant prefers.
fn plainest(fitted: &FittedChoice, term: Term, variant: usize) -> Term {
    let (table, conditions) = (&fitted.choice.table, fitted.choice.rule(&term, 0.0).when);
    let of_token = Vec::from_iter((0..conditions.len()).filter(|&at| conditions[at].feature.is_of_token()));
    let other = match (&fitted.choice.kind, &of_token[..]) {
        (Kind::Token(_), &[at]) => table.opposite(term.cuts[at]).map(|opposite| {
            Term::new(
                table,
                term.options,
                [&term.cuts[..at], &[opposite], &term.cuts[at + 1..]].concat(),
                RULE_SD,
            )
        }),
        (Kind::Size(_), _) if term.options >> (table.width - 1) == 1 => {
            Some(Term::new(table, (1 << term.options.trailing_zeros()) - 1, term.cuts.clone(), RULE_SD))
        }
        _ => None,
    };
    let awkwardness = |term: &Term| match fitted.choice.kind {
        Kind::Token(_) => term.masks.iter().map(|mask| i64::from(mask.count_ones())).sum(),
        _ => {
            -(table.prompts[variant]
                .clone()
                .filter(|&row| term.masks[row] >> table.rows[row].chosen & 1 == 1)
                .count() as i64)
        }
    };
    other.filter(|other| awkwardness(other) < awkwardness(&term)).unwrap_or(term)
}

/// The terms that need a weight of their own under the second prompt.
fn changed_terms(fitted: &FittedChoice, [baseline, variant]: [usize; 2]) -> Vec<Term> {
    let table = &fitted.choice.table;
    let is_in = |prompt: usize, row: usize| table.prompts[prompt].contains(&row);
    let counts = Vec::from_iter(
        (0..table.rows.len()).map(|row| f64::from(is_in(baseline, row) || is_in(variant, row))),
    );
    let sample = Sample { table, rows: 0..counts.len(), counts: &counts, uses_soft_labels: false };
    let freed = |term: &Term| Term {
        masks: term
            .masks
            .iter()
            .enumerate()
            .map(|(row, &mask)| if is_in(variant, row) { mask } else { 0 })
            .collect(),
        ..term.clone()
    };
    let fit = |terms: &[Term], like: &Estimate| {
        let mut start = like.weights.clone();
        start.resize(terms.len(), 0.0);
        sample.estimate(terms, &start)
    };
    let bar = |term: &Term| term.bar.map_or(BAR, |bar| BAR.max(bar + OVER_SEARCH_BAR));

    let (mut candidates, mut changed) = (candidates(fitted), Vec::<Term>::new());
    let mut terms = fitted.found.terms.clone();
    let mut estimate = fit(&terms, &fitted.found.estimates[baseline]);
    while changed.len() < MOST_IN_A_CHOICE {
        let residuals = Residuals {
            table,
            counts: &counts,
            chances: chances(table, sample.rows.clone(), &terms, &estimate.weights),
        };
        let promise = |term: &Term| {
            let totals = residuals.totals(&term.masks);
            let (before, after) = (totals[baseline], totals[variant]);
            let share = after.curvature / (before.curvature + after.curvature + 1e-9);
            let gradient = after.gradient - share * (before.gradient + after.gradient);
            Score { gradient, curvature: share * before.curvature }.statistic()
        };
        let mut ranked = Vec::from_iter(candidates.iter().map(promise).enumerate());
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let tried = ranked.into_iter().take(REFITTED).map(|(at, _)| {
            let shared = [&terms[..], &candidates[at..=at]].concat();
            let (alike, apart) = (fit(&shared, &estimate), [&shared[..], &[freed(&candidates[at])]].concat());
            let larger = fit(&apart, &alike);
            (
                2.0 * (alike.loss - larger.loss)
                    - bar(&candidates[at])
                    - EACH_CONDITION * candidates[at].cuts.len().saturating_sub(1) as f64,
                at,
                apart,
                larger,
            )
        });
        let Some((_, at, apart, larger)) =
            tried.filter(|tried| tried.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            break;
        };
        (terms, estimate) = (apart, larger);
        changed.push(candidates.remove(at));
    }
    // A broad change may have been no more than the shadow of a narrow one that was freed after it.
    for at in (0..changed.len()).rev() {
        let (position, mut fewer, mut start) =
            (fitted.found.terms.len() + 2 * at + 1, terms.clone(), estimate.clone());
        fewer.remove(position);
        start.weights.remove(position);
        let smaller = fit(&fewer, &start);
        if 2.0 * (smaller.loss - estimate.loss) < BAR {
            (terms, estimate) = (fewer, smaller);
            changed.remove(at);
        }
    }
    changed
}

/// The fit's own terms, for any of the choice's sets of options, and each with one condition reversed or left out. A fit
/// can state the same thing in any of those ways, and the change may lie on either side.
fn candidates(fitted: &FittedChoice) -> Vec<Term> {
    let table = &fitted.choice.table;
    let mut forms = BTreeMap::from_iter(table.targets.iter().map(|&options| ((options, Vec::new()), None)));
    for term in &fitted.found.terms {
        let mut each = vec![term.cuts.clone()];
        for (at, &cut) in term.cuts.iter().enumerate() {
            let others = [&term.cuts[..at], &term.cuts[at + 1..]].concat();
            each.extend(table.opposite(cut).map(|opposite| [&others[..], &[opposite]].concat()));
            each.push(others);
        }
        for options in
            table.targets.iter().copied().filter(|options| options & term.options != 0).chain([term.options])
        {
            each.iter().for_each(|cuts| _ = forms.entry((options, cuts.clone())).or_insert(term.bar));
        }
    }
    forms
        .into_iter()
        .map(|((options, cuts), bar)| Term { bar, ..Term::new(table, options, cuts, RULE_SD) })
        .collect()
}

/// To two digits.
pub(crate) fn percent(share: f64) -> String {
    let value = 100.0 * share.clamp(0.0, 1.0);
    if value < 9.95 { format!("{}%", libm::round(10.0 * value) / 10.0) } else { format!("{value:.0}%") }
}
