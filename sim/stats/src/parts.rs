//! The two parts of a fitted estimate's error. More replies shrink the fit's, and more seeds the market's.

use crate::estimate::critical_t;

/// How far beyond the critical value, in standard errors, an effect must lie to be found 80% of the time.
const POWER_MARGIN: f64 = 0.9;
/// Where the market's noise hides the fit's error, that is taken to be this share of its own standard error, not zero.
const UNRESOLVED: f64 = 0.5;

/// The same estimate, made again with fits to resamples of the replies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resampled {
    /// Over the resamples.
    pub variance: f64,
    /// At least 2.
    pub resamples: usize,
    /// Each resample's estimate is the mean of so many runs, whose noise is in `variance` too.
    pub runs_each: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ErrorParts {
    /// The variance that the fit's error adds to the estimate.
    pub fit: f64,
    /// The variance between single runs.
    pub market: f64,
    pub seeds: usize,
    resamples: usize,
}

impl ErrorParts {
    /// `market` was measured on `seeds` runs, which are at least 2.
    pub fn new(market: f64, seeds: usize, Resampled { variance, resamples, runs_each }: Resampled) -> Self {
        let noise = market / runs_each as f64;
        let resolution = noise * (2.0 / (resamples - 1) as f64 + 2.0 / (seeds - 1) as f64).sqrt();
        let fit = (variance - noise).max(UNRESOLVED * resolution).min(variance);
        Self { fit, market, seeds, resamples }
    }

    /// From variances that were not measured together.
    pub fn assumed(fit: f64, market: f64, seeds: usize, resamples: usize) -> Self {
        Self { fit, market, seeds, resamples }
    }

    /// As it would be with so many times the replies, and on so many seeds.
    #[must_use]
    pub fn with(self, replies_times: f64, seeds: usize) -> Self {
        Self { fit: self.fit / replies_times, seeds, ..self }
    }

    /// The standard errors that come from the fit, and from the market.
    pub fn errors(self) -> [f64; 2] {
        [self.fit, self.market / self.seeds as f64].map(f64::sqrt)
    }

    /// What would narrow the interval. A part with under a third of the other's error adds next to nothing to it.
    pub fn remedy(self) -> &'static str {
        match self.errors() {
            [fit, market] if market < fit / 3.0 => "replies",
            [fit, market] if fit <= market / 3.0 => "seeds",
            _ => "replies and seeds",
        }
    }

    pub fn standard_error(self) -> f64 {
        (self.fit + self.market / self.seeds as f64).sqrt()
    }

    /// One more than the degrees of freedom, by Welch and Satterthwaite's formula.
    pub(crate) fn units(self) -> usize {
        let parts = [(self.fit, self.resamples), (self.market / self.seeds as f64, self.seeds)];
        let spread: f64 =
            parts.iter().map(|&(variance, units)| variance * variance / (units - 1) as f64).sum();
        // Rounding must not cost a whole degree where one part is all of the error.
        1 + ((self.standard_error().powi(4) / spread + 1e-6) as usize).max(1)
    }

    /// The smallest effect that a test at level `alpha` finds 80% of the time.
    pub fn detectable(self, alpha: f64) -> f64 {
        (critical_t((self.units() - 1) as f64, alpha) + POWER_MARGIN) * self.standard_error()
    }
}

#[cfg(test)]
mod tests {
    use prelaunch_core::{Purpose, Stream};

    use super::*;
    use crate::{Spread, estimate_difference, standard_deviation};

    /// The share of intervals that hold the truth, and their mean half-width, with these standard deviations.
    fn simulated(fit: f64, market: f64, seeds: usize, runs_each: usize) -> (f64, f64) {
        let (mut draws, mut covered, mut width) = (Stream::new(1, Purpose::Resample, "", 0).at(0), 0.0, 0.0);
        for _ in 0..4000 {
            let error = fit * draws.normal();
            let runs = Vec::from_iter((0..seeds).map(|_| error + market * draws.normal()));
            let means = Vec::from_iter(
                (0..16).map(|_| fit * draws.normal() + market * draws.normal() / (runs_each as f64).sqrt()),
            );
            let resampled =
                Resampled { variance: standard_deviation(&means).unwrap().powi(2), resamples: 16, runs_each };
            let [low, high] = estimate_difference(&runs, Spread::WithFit(resampled), 1e-9).unwrap().interval;
            (covered, width) = (covered + f64::from(low < 0.0 && 0.0 < high), width + (high - low) / 2.0);
        }
        (covered / 4000.0, width / 4000.0)
    }

    #[test]
    fn intervals_cover_whichever_part_is_the_larger() {
        for (fit, runs_each) in [0.0, 0.3, 0.6, 1.0, 3.0].into_iter().flat_map(|fit| [(fit, 1), (fit, 4)]) {
            let (covered, _) = simulated(fit, 1.0, 8, runs_each);
            assert!(covered > 0.92 && (covered < 0.97 || fit < 1.0), "{fit} on {runs_each}: {covered}");
        }
    }

    #[test]
    fn seeds_narrow_the_markets_part_alone() {
        let narrowing = |fit| simulated(fit, 1.0, 32, 4).1 / simulated(fit, 1.0, 8, 1).1;
        assert!(narrowing(0.0) < 0.5 && narrowing(3.0) > 0.95, "{} {}", narrowing(0.0), narrowing(3.0));
    }
}
