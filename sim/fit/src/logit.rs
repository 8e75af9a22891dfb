//! A conditional logit whose terms are rules, with a normal prior around zero on every weight.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use prelaunch_core::TokenSet;

use crate::table::{Cut, Row, Table};

const MAX_ITERATIONS: usize = 60;
const MAX_HALVINGS: usize = 30;
/// On the squared Newton decrement, which is in units of log likelihood. The last step is still taken.
const TOLERANCE: f64 = 0.02;

/// A rule without its weight.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub options: u64,
    pub cuts: Vec<Cut>,
    /// For each row, the options that it holds for.
    pub masks: Arc<[u64]>,
    pub prior_sd: f64,
    /// The evidence that it needed, if the search found it.
    pub bar: Option<f64>,
}

/// The maximum a posteriori weights.
#[derive(Clone, Debug)]
pub(crate) struct Estimate {
    pub weights: Vec<f64>,
    /// The negative log posterior.
    pub loss: f64,
}

/// The rows that a logit is fitted to.
#[derive(Clone)]
pub(crate) struct Sample<'a> {
    pub table: &'a Table,
    pub rows: Range<usize>,
    /// How often each row of the table is in the sample.
    pub counts: &'a [f64],
    pub uses_soft_labels: bool,
}

impl Term {
    pub fn new(table: &Table, options: u64, mut cuts: Vec<Cut>, prior_sd: f64) -> Self {
        cuts.sort_unstable();
        Self { masks: table.masks(options, &cuts), options, cuts, prior_sd, bar: None }
    }
}

/// The members of a mask.
#[inline]
pub(crate) fn bits(mask: u64) -> impl Iterator<Item = usize> {
    TokenSet(mask).iter().map(|bit| bit.index())
}

#[inline]
pub(crate) fn mass(chances: &[f64], mask: u64) -> f64 {
    bits(mask).map(|option| chances[option]).sum()
}

/// Each option's chance at these rows, row after row.
pub(crate) fn chances(table: &Table, rows: Range<usize>, terms: &[Term], weights: &[f64]) -> Vec<f64> {
    let mut scores = vec![0.0; rows.len() * table.width];
    for (term, weight) in terms.iter().zip(weights) {
        for (scores, &mask) in scores.chunks_mut(table.width).zip(&term.masks[rows.clone()]) {
            bits(mask).for_each(|option| scores[option] += weight);
        }
    }
    scores.chunks_mut(table.width).zip(&table.rows[rows]).for_each(|(scores, row)| softmax(scores, row.open));
    scores
}

/// Leaves 0 for options that are not open.
#[inline]
fn softmax(scores: &mut [f64], open: u64) {
    let highest = bits(open).fold(f64::NEG_INFINITY, |highest, option| highest.max(scores[option]));
    let mut total = 0.0;
    for (option, score) in scores.iter_mut().enumerate() {
        *score = match open >> option & 1 == 1 {
            true if *score == highest => 1.0,
            true => libm::exp(*score - highest).max(f64::MIN_POSITIVE),
            false => 0.0,
        };
        total += *score;
    }
    scores.iter_mut().for_each(|score| *score /= total);
}

impl Sample<'_> {
    /// By Newton's method from `start`, halving any step that does not lower the loss. The prior makes the minimum unique.
    pub fn estimate(&self, terms: &[Term], start: &[f64]) -> Estimate {
        let design = Design::of(self, terms);
        let mut weights = DVector::from_column_slice(start);
        let mut current = design.evaluate(&weights);
        for _ in 0..MAX_ITERATIONS {
            let step = current.cholesky().solve(&current.gradient);
            let decrement = step.dot(&current.gradient);
            if decrement < TOLERANCE {
                return Estimate {
                    weights: (weights - step).data.into(),
                    loss: current.loss - decrement / 2.0,
                };
            }
            let lengths = std::iter::successors(Some(1.0), |length| Some(length / 2.0)).take(MAX_HALVINGS);
            let mut trials =
                lengths.map(|length| &weights - &step * length).map(|next| (design.evaluate(&next), next));
            let Some(better) = trials.find(|(trial, _)| trial.loss < current.loss) else { break };
            (current, weights) = better;
        }
        Estimate { weights: weights.data.into(), loss: current.loss }
    }

    /// Each weight's variance, by the Laplace approximation.
    pub fn variances(&self, terms: &[Term], weights: &[f64]) -> Vec<f64> {
        let at_weights = Design::of(self, terms).evaluate(&DVector::from_column_slice(weights));
        at_weights.cholesky().inverse().diagonal().data.into()
    }
}

/// A sample's rows, each with only the terms that tell its options apart.
struct Design<'a> {
    terms: &'a [Term],
    width: usize,
    /// With its count, and its part of `active`.
    rows: Vec<(Row, f64, Range<usize>)>,
    active: Vec<(usize, u64)>,
}

/// The negative log posterior at some weights, with its gradient and the lower triangle of its Hessian.
struct Objective {
    loss: f64,
    gradient: DVector<f64>,
    hessian: DMatrix<f64>,
}

impl Objective {
    fn cholesky(&self) -> Cholesky<f64, Dyn> {
        self.hessian.clone().cholesky().expect("the prior keeps the Hessian positive definite")
    }
}

impl<'a> Design<'a> {
    fn of(sample: &Sample<'_>, terms: &'a [Term]) -> Self {
        let (mut rows, mut active) = (Vec::new(), Vec::new());
        for at in sample.rows.clone().filter(|&at| sample.counts[at] > 0.0) {
            let (mut row, first) = (sample.table.rows[at], active.len());
            row.soft_label = row.soft_label.filter(|_| sample.uses_soft_labels);
            let masks = terms.iter().map(|term| term.masks[at]).enumerate();
            active.extend(masks.filter(|&(_, mask)| mask != 0 && mask != row.open));
            rows.push((row, sample.counts[at], first..active.len()));
        }
        Self { terms, width: sample.table.width, rows, active }
    }

    fn evaluate(&self, weights: &DVector<f64>) -> Objective {
        let (size, weights) = (self.terms.len(), weights.as_slice());
        let (mut loss, mut gradient, mut hessian) = (0.0, vec![0.0; size], vec![0.0; size * size]);
        for (at, (term, weight)) in self.terms.iter().zip(weights).enumerate() {
            let precision = 1.0 / (term.prior_sd * term.prior_sd);
            loss += precision * weight * weight / 2.0;
            (gradient[at], hessian[at * size + at]) = (precision * weight, precision);
        }
        let (mut chances, mut targets, mut masses) =
            (vec![0.0; self.width], vec![0.0; self.width], Vec::new());
        for (row, count, active) in &self.rows {
            let active = &self.active[active.clone()];
            chances.fill(0.0);
            active
                .iter()
                .for_each(|&(term, mask)| bits(mask).for_each(|option| chances[option] += weights[term]));
            softmax(&mut chances, row.open);
            loss += count * row_loss(row, &chances, &mut targets);
            masses.clear();
            masses.extend(active.iter().map(|&(_, mask)| mass(&chances, mask)));
            for (at, (&(term, mask), own)) in active.iter().zip(&masses).enumerate() {
                gradient[term] += count * (own - mass(&targets, mask));
                let column = &mut hessian[term * size..][..size];
                for (&(other, other_mask), &its) in active[at..].iter().zip(&masses[at..]) {
                    let both = if other_mask == mask { its } else { mass(&chances, mask & other_mask) };
                    column[other] += count * (both - own * its);
                }
            }
        }
        Objective {
            loss,
            gradient: DVector::from_vec(gradient),
            hessian: DMatrix::from_vec(size, size, hessian),
        }
    }
}

/// Also fills `targets`, so that the gradient in the scores is the chances less those.
///
/// A soft label takes the place of the reply in whether option 0 is taken. Which other is taken still comes from the reply.
#[inline]
fn row_loss(row: &Row, chances: &[f64], targets: &mut [f64]) -> f64 {
    targets.fill(0.0);
    targets[row.chosen] = 1.0;
    let loss = -libm::log(chances[row.chosen]);
    let Some(soft) = row.soft_label else { return loss };
    let (others, shift) = (mass(chances, row.open & !1), soft - f64::from(row.chosen != 0));
    targets[0] -= shift;
    bits(row.open & !1).for_each(|option| targets[option] += shift * chances[option] / others);
    loss - shift * libm::log(others / chances[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each cell is the option chosen, any soft label, a count, and a mask for each term.
    fn weights(cells: &[(usize, Option<f64>, f64, [u64; 2])], prior_sd: f64) -> Vec<f64> {
        let row = |&(chosen, soft_label, ..): &(usize, Option<f64>, f64, _)| Row {
            reply: 0,
            cluster: 0,
            open: 0b111,
            chosen,
            soft_label,
        };
        let table = Table::new(cells.iter().map(row).collect(), Vec::new(), 3, Vec::new(), Vec::new());
        let term = |at: usize| Term {
            masks: cells.iter().map(|cell| cell.3[at]).collect(),
            ..Term::new(&table, 0, Vec::new(), prior_sd)
        };
        let counts = Vec::from_iter(cells.iter().map(|cell| cell.2));
        let sample = Sample { table: &table, rows: 0..cells.len(), counts: &counts, uses_soft_labels: true };
        sample.estimate(&[term(0), term(1)], &[0.0; 2]).weights
    }

    #[track_caller]
    fn assert_logs_of(weights: Vec<f64>, odds: [f64; 2]) {
        assert!(
            weights.iter().zip(odds).all(|(weight, odds)| (weight - libm::log(odds)).abs() < 0.01),
            "{weights:?}"
        );
    }

    const EACH: [u64; 2] = [0b010, 0b100];

    #[test]
    fn the_weights_are_the_observed_log_odds() {
        assert_logs_of(
            weights(&[(0, None, 100.0, EACH), (1, None, 200.0, EACH), (2, None, 700.0, EACH)], 1e3),
            [2.0, 7.0],
        );
        // Rules that overlap: the second is what option 2 has beyond option 1.
        let nested = [0b110, 0b100];
        assert_logs_of(
            weights(&[(0, None, 100.0, nested), (1, None, 200.0, nested), (2, None, 700.0, nested)], 1e3),
            [2.0, 3.5],
        );
    }

    #[test]
    fn soft_labels_set_the_rate_of_trading_and_replies_the_side() {
        let cells = [(0, Some(0.8), 600.0, EACH), (1, Some(0.8), 100.0, EACH), (2, Some(0.8), 300.0, EACH)];
        assert_logs_of(weights(&cells, 1e3), [1.0, 3.0]);
    }

    #[test]
    fn an_option_that_is_never_taken_gets_a_finite_weight_and_an_unseen_rule_none() {
        let found = weights(&[(0, None, 200.0, [0b110, 0])], 10.0);
        assert!((-10.0..-7.0).contains(&found[0]) && found[1] == 0.0, "{found:?}");
    }
}
