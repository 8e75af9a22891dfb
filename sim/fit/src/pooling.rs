//! Partial pooling: a small weight for each of many categories, such as token names and owners' texts.
//!
//! No one of them need be clear enough for a rule. Their spread is estimated from all of them, and is their prior.

use crate::logit::Term;
use crate::scan::Residuals;
use crate::table::Cut;

/// In standard errors. A spread below it is taken to be none.
const CLEAR_SPREAD: f64 = 1.5;
const LARGEST_SD: f64 = 3.0;

pub(crate) struct Family {
    pub options: u64,
    /// One for each category.
    pub cuts: Vec<Cut>,
    /// Above zero where variants may differ in how common the categories are, so that their effect is never left out.
    pub least_sd: f64,
}

impl Family {
    /// One spread serves all prompts: tuned for each, it would differ by chance, and that would read as an effect.
    pub fn terms(&self, residuals: &Residuals<'_>) -> Vec<Term> {
        let table = residuals.table;
        let reference = residuals.reference(&table.masks(self.options, &[]));
        let terms =
            Vec::from_iter(self.cuts.iter().map(|&cut| Term::new(table, self.options, vec![cut], 0.0)));
        let (mut excess, mut squares) = (0.0, 1e-9);
        for (prompt, score) in
            terms.iter().flat_map(|term| residuals.totals(&term.masks).into_iter().enumerate())
        {
            let net = reference.net(prompt, score);
            excess += net.gradient * net.gradient - net.curvature;
            squares += net.curvature * net.curvature;
        }
        let is_clear = excess > CLEAR_SPREAD * (2.0 * squares).sqrt();
        let prior_sd =
            if is_clear { (excess / squares).sqrt().min(LARGEST_SD) } else { 0.0 }.max(self.least_sd);
        terms.into_iter().filter(|_| prior_sd > 0.0).map(|term| Term { prior_sd, ..term }).collect()
    }
}
