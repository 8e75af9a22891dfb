//! How many pairs the paired t test needs to find an effect 80% of the time.
//!
//! An effect's size is the mean of the differences over their standard deviation.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::estimate::{critical_t, critical_z};

const POWER: f64 = 0.8;
/// Beyond this many pairs, the normal approximation is right to within a pair.
const EXACT_PAIRS: u32 = 1000;
const INTEGRATION_STEPS: u32 = 400;

/// For a two-sided test at level `alpha`. `None` if the effect is zero, or too small for any number.
pub fn pairs_needed(effect: f64, alpha: f64) -> Option<u32> {
    let (noncentrality, correction) = normal_approximation(alpha);
    let estimate = (noncentrality / effect * (noncentrality / effect) + correction).ceil();
    let estimate = (estimate < f64::from(u32::MAX)).then_some(estimate as u32)?;
    if estimate > EXACT_PAIRS {
        return Some(estimate);
    }
    (estimate.saturating_sub(3).max(2)..).find(|&pairs| power(effect.abs(), pairs, alpha) >= POWER)
}

/// The smallest effect that this many pairs find. `None` with fewer than two.
pub fn detectable_effect(pairs: u32, alpha: f64) -> Option<f64> {
    if pairs < 2 {
        return None;
    }
    if pairs > EXACT_PAIRS {
        let (noncentrality, correction) = normal_approximation(alpha);
        return Some(noncentrality / (f64::from(pairs) - correction).sqrt());
    }
    let (mut low, mut high) = (0.0, 2.0 * critical_t(f64::from(pairs - 1), alpha) + 2.0);
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        *if power(middle, pairs, alpha) < POWER { &mut low } else { &mut high } = middle;
    }
    Some(high)
}

/// Guenther's: the pairs needed are about `(noncentrality / effect)^2 + correction`.
fn normal_approximation(alpha: f64) -> (f64, f64) {
    let critical = critical_z(alpha);
    (critical + Normal::standard().inverse_cdf(POWER), critical * critical / 2.0)
}

/// The tails of the noncentral t distribution, by integrating over the sample's standard deviation `s`.
fn power(effect: f64, pairs: u32, alpha: f64) -> f64 {
    let freedom = f64::from(pairs - 1);
    let (critical, noncentrality) = (critical_t(freedom, alpha), effect * f64::from(pairs).sqrt());
    let above = |z: f64| libm::erfc(z / std::f64::consts::SQRT_2) / 2.0;
    let reach = 6.0 / freedom.sqrt();
    let (low, high) = ((1.0 - reach).max(0.0), 1.0 + reach);
    let (mut found, mut total) = (0.0, 0.0);
    for step in 0..INTEGRATION_STEPS {
        let s = low + (high - low) * (f64::from(step) + 0.5) / f64::from(INTEGRATION_STEPS);
        let density = libm::exp((freedom - 1.0) * libm::log(s) - freedom * (s * s - 1.0) / 2.0);
        found += density * (above(critical * s - noncentrality) + above(critical * s + noncentrality));
        total += density;
    }
    found / total
}
