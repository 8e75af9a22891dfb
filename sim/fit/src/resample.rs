//! Refits a choice to a bootstrap resample of the vaults, with the search's close calls made again.
//!
//! A whole new search would find rules in the resample's duplicates. So each rule keeps a short list of what could have
//! stood in its place: another threshold, another feature, or nothing. A resample takes the one that fits it best.

use prelaunch_core::{Purpose, Stream};

use crate::logit::Term;
use crate::search::{Model, Search};

/// In twice the log likelihood. A rival further behind would hardly ever win in a resample.
const WITHIN: f64 = 14.0;
const NEAR_MISSES: usize = 2;

/// A decision of the search that could have gone another way.
pub(crate) struct CloseCall {
    /// The term that would give way, if any.
    replaces: Option<usize>,
    rivals: Vec<Rival>,
}

struct Rival {
    term: Option<Term>,
    /// For each row, twice the log likelihood that it gains over the model.
    gains: Vec<f32>,
    /// What those must add up to.
    handicap: f64,
}

/// How often each of `vaults` is drawn in one bootstrap resample.
pub(crate) fn bootstrap_counts(vaults: usize, seed: u64) -> Vec<f64> {
    let (mut draws, mut counts) = (Stream::new(seed, Purpose::Resample, "", 0).at(0), vec![0.0; vaults]);
    (0..vaults).for_each(|_| counts[draws.below(vaults as u32) as usize] += 1.0);
    counts
}

/// `is_usable` says whether a stand-in could follow a term.
pub(crate) fn close_calls(
    search: Search<'_>,
    model: &Model,
    is_usable: &dyn Fn(&Term) -> bool,
) -> Vec<CloseCall> {
    let likelihoods = |model: &Model| {
        let (residuals, rows) = (search.residuals(model), search.table.rows.iter().enumerate());
        Vec::from_iter(rows.map(|(at, row)| 2.0 * libm::log(residuals.chances(at)[row.chosen])))
    };
    let own = likelihoods(model);
    // On the replies themselves it falls short by `behind`, as it did in the search.
    let rival = |other: &Model, term: Option<&Term>, behind: f64| {
        (behind < WITHIN && term.is_none_or(is_usable)).then(|| {
            let gains =
                Vec::from_iter(likelihoods(other).iter().zip(&own).map(|(its, own)| (its - own) as f32));
            let handicap = gains.iter().map(|&gain| f64::from(gain)).sum::<f64>() + behind.max(0.0);
            Rival { term: term.cloned(), gains, handicap }
        })
    };
    let mut calls = Vec::new();
    for at in model.found() {
        let (term, rest) = (&model.terms[at], search.without(model, at));
        let margin = search.evidence(model, at, &rest) - term.bar.unwrap_or_default();
        let others = (0..term.cuts.len()).flat_map(|cut| search.rivals(&rest, term, cut));
        let others =
            others.filter_map(|other| rival(&other, other.terms.last(), 2.0 * (other.loss() - model.loss())));
        calls.push(CloseCall {
            replaces: Some(at),
            rivals: others.chain(rival(&rest, None, margin)).collect(),
        });
    }
    let missed = search.additions(model).into_iter().take(NEAR_MISSES);
    let rivals = missed
        .filter_map(|missed| rival(&missed.model, missed.model.terms.last(), missed.bar - missed.evidence));
    calls.push(CloseCall { replaces: None, rivals: rivals.collect() });
    calls
}

/// `search` has the resample's counts. `model` may have more terms, after those that `calls` were made for.
pub(crate) fn refit(search: Search<'_>, model: &Model, calls: &[CloseCall]) -> Model {
    let (mut start, mut dropped) = (model.clone(), Vec::new());
    for CloseCall { replaces, rivals } in calls {
        let lead = |rival: &Rival| {
            rival.gains.iter().zip(search.counts).map(|(&gain, count)| f64::from(gain) * count).sum::<f64>()
                - rival.handicap
        };
        let best = rivals.iter().map(|rival| (lead(rival), rival)).max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, winner)) = best.filter(|&(lead, _)| lead > 0.0) {
            start.terms.extend(winner.term.clone());
            dropped.extend(*replaces);
        }
    }
    dropped.iter().rev().for_each(|&at| start.remove(at));
    search.fit(start.terms.clone(), Some(&start))
}
