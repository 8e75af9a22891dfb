//! Logit, multinomial logit and linear regression, each with a normal prior around zero on every weight.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use prelaunch_agents::surrogate::{Weights, logistic};

const MAX_ITERATIONS: usize = 60;
const MAX_HALVINGS: usize = 30;
/// On the squared Newton decrement, which is in units of log likelihood.
const TOLERANCE: f64 = 1e-4;

/// `count` is how often the row is in the sample.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a, const N: usize> {
    pub features: &'a [f64; N],
    pub target: f64,
    pub count: f64,
}

/// One choice among options, each of which is an offset and features.
pub(crate) struct Choice<'a, const N: usize> {
    pub options: Vec<(f64, &'a [f64; N])>,
    pub chosen: usize,
    pub count: f64,
}

/// The maximum a posteriori (MAP) weights, with the Cholesky factor of the loss's Hessian.
pub(crate) struct MapEstimate<const N: usize> {
    pub weights: Weights<N>,
    hessian: Cholesky<f64, Dyn>,
}

impl<const N: usize> MapEstimate<N> {
    /// Each weight's standard error, by the Laplace approximation.
    pub fn standard_errors(&self) -> Weights<N> {
        let covariance = self.hessian.inverse();
        Weights(std::array::from_fn(|at| covariance[(at, at)].sqrt()))
    }
}

/// Targets are from 0 to 1. `prior` has each weight's standard deviation.
pub(crate) fn logit<const N: usize>(rows: &[Row<'_, N>], prior: &[f64; N]) -> MapEstimate<N> {
    newton_minimise(prior, |weights, objective| {
        for &Row { features, target, count } in rows {
            let score = weights.score(features);
            let probability = logistic(score);
            objective.loss += count * log_loss(score, target);
            objective.add(
                features,
                count * (probability - target),
                count * probability * (1.0 - probability),
            );
        }
    })
}

pub(crate) fn linear<const N: usize>(rows: &[Row<'_, N>], prior: &[f64; N]) -> MapEstimate<N> {
    newton_minimise(prior, |weights, objective| {
        for &Row { features, target, count } in rows {
            let residual = weights.score(features) - target;
            objective.loss += count * residual * residual / 2.0;
            objective.add(features, count * residual, count);
        }
    })
}

pub(crate) fn multinomial<const N: usize>(choices: &[Choice<'_, N>], prior: &[f64; N]) -> MapEstimate<N> {
    newton_minimise(prior, |weights, objective| {
        for choice in choices {
            let (log_probabilities, mut mean) = (choice.log_probabilities(weights), [0.0; N]);
            objective.loss -= choice.count * log_probabilities[choice.chosen];
            for (at, (&(_, features), log_probability)) in
                choice.options.iter().zip(log_probabilities).enumerate()
            {
                let probability = libm::exp(log_probability);
                objective.add(
                    features,
                    choice.count * (probability - f64::from(at == choice.chosen)),
                    choice.count * probability,
                );
                std::iter::zip(&mut mean, features)
                    .for_each(|(mean, feature)| *mean += probability * feature);
            }
            objective.add(&mean, 0.0, -choice.count);
        }
    })
}

/// The negative log likelihood of `target` under these log odds.
pub(crate) fn log_loss(score: f64, target: f64) -> f64 {
    score.max(0.0) + libm::log1p(libm::exp(-score.abs())) - target * score
}

impl<const N: usize> Choice<'_, N> {
    pub fn log_probabilities(&self, weights: &Weights<N>) -> Vec<f64> {
        let mut scores: Vec<f64> =
            self.options.iter().map(|(offset, features)| offset + weights.score(features)).collect();
        let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let log_sum_exp = highest + libm::log(scores.iter().map(|score| libm::exp(score - highest)).sum());
        scores.iter_mut().for_each(|score| *score -= log_sum_exp);
        scores
    }
}

/// The negative log posterior at some weights, with its gradient and the lower triangle of its Hessian.
struct Objective<const N: usize> {
    loss: f64,
    gradient: [f64; N],
    hessian: [[f64; N]; N],
}

impl<const N: usize> Objective<N> {
    fn cholesky(&self) -> Cholesky<f64, Dyn> {
        let hessian = DMatrix::from_fn(N, N, |row, column| self.hessian[row.max(column)][row.min(column)]);
        hessian.cholesky().expect("the prior keeps the Hessian positive definite")
    }

    /// Adds `gradient_weight * x` to the gradient and `hessian_weight * x * xᵀ` to the Hessian, for features `x`.
    fn add(&mut self, features: &[f64; N], gradient_weight: f64, hessian_weight: f64) {
        for (at, &feature) in features.iter().enumerate().filter(|(_, feature)| **feature != 0.0) {
            self.gradient[at] += gradient_weight * feature;
            let scale = hessian_weight * feature;
            std::iter::zip(&mut self.hessian[at][..=at], features)
                .for_each(|(sum, other)| *sum += scale * other);
        }
    }
}

/// Newton's method with a backtracking line search, which halves any step that does not lower the loss. The prior
/// makes the minimum unique.
fn newton_minimise<const N: usize>(
    prior: &[f64; N],
    add_likelihood: impl Fn(&Weights<N>, &mut Objective<N>),
) -> MapEstimate<N> {
    let evaluate = |weights: &Weights<N>| {
        let mut objective = Objective { loss: 0.0, gradient: [0.0; N], hessian: [[0.0; N]; N] };
        for (at, (weight, sd)) in weights.0.iter().zip(prior).enumerate() {
            let precision = 1.0 / (sd * sd);
            objective.loss += precision * weight * weight / 2.0;
            (objective.gradient[at], objective.hessian[at][at]) = (precision * weight, precision);
        }
        add_likelihood(weights, &mut objective);
        objective
    };
    let mut weights = Weights::default();
    let mut current = evaluate(&weights);
    for _ in 0..MAX_ITERATIONS {
        let (hessian, gradient) = (current.cholesky(), DVector::from_column_slice(&current.gradient));
        let step = hessian.solve(&gradient);
        let moved = |length: f64| Weights(std::array::from_fn(|at| weights.0[at] - length * step[at]));
        if step.dot(&gradient) < TOLERANCE {
            return MapEstimate { weights: moved(1.0), hessian };
        }
        let trials =
            std::iter::successors(Some(1.0), |length| Some(length / 2.0)).take(MAX_HALVINGS).map(moved);
        let Some(better) =
            trials.map(|next| (next, evaluate(&next))).find(|(_, trial)| trial.loss < current.loss)
        else {
            break;
        };
        (weights, current) = better;
    }
    MapEstimate { weights, hessian: current.cholesky() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAT: [f64; 2] = [1e6; 2];

    fn assert_near(MapEstimate { weights, .. }: MapEstimate<2>, expected: [f64; 2]) {
        assert!(std::iter::zip(weights.0, expected).all(|(a, b)| (a - b).abs() < 1e-4), "{weights:?}");
    }

    /// With one flag, the weights are the log odds of one group and the log of the odds ratio.
    #[test]
    fn a_logit_has_the_closed_form_of_a_two_by_two_table() {
        let cells = [
            (&[1.0, 0.0], 1.0, 10.0),
            (&[1.0, 0.0], 0.0, 90.0),
            (&[1.0, 1.0], 1.0, 30.0),
            (&[1.0, 1.0], 0.0, 70.0),
        ];
        let rows = cells.map(|(features, target, count)| Row { features, target, count });
        assert_near(logit(&rows, &FLAT), [libm::log(10.0 / 90.0), libm::log(30.0 / 70.0 * 9.0)]);
    }

    #[test]
    fn a_multinomial_logit_gives_the_observed_odds_less_the_offset() {
        let options = vec![(0.0, &[0.0, 0.0]), (0.0, &[1.0, 0.0]), (0.5, &[0.0, 1.0])];
        let choices = [(0, 10.0), (1, 20.0), (2, 70.0)].map(|(chosen, count)| Choice {
            options: options.clone(),
            chosen,
            count,
        });
        assert_near(multinomial(&choices, &FLAT), [libm::log(2.0), libm::log(7.0) - 0.5]);
    }

    #[test]
    fn the_prior_shrinks_as_ridge_regression_does_and_leaves_unseen_features_at_zero() {
        let rows = [Row { features: &[1.0, 0.0], target: 6.0, count: 2.0 }];
        assert_near(linear(&rows, &[1.0, 1.0]), [4.0, 0.0]);
    }

    #[test]
    fn a_model_that_never_trades_gets_finite_weights() {
        let MapEstimate { weights, .. } =
            logit(&[Row { features: &[1.0, 0.0], target: 0.0, count: 200.0 }], &[10.0, 1.0]);
        assert!((-9.0..-7.0).contains(&weights.0[0]), "{weights:?}");
    }
}
