//! Scores every way of adding one condition to a rule, from a model's residuals and with no refit.

use crate::logit::{bits, mass};
use crate::table::{Column, Cut, Table};

/// The gradient of the log likelihood in a new rule's weight, and its curvature there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    pub gradient: f64,
    pub curvature: f64,
}

/// A model's chances at each row, against what was chosen.
pub(crate) struct Residuals<'a> {
    pub table: &'a Table,
    pub counts: &'a [f64],
    pub chances: Vec<f64>,
}

/// What a score is worth once the weights that the model has already may move too.
#[derive(Clone, Debug)]
pub(crate) struct Reference(Vec<Score>);

impl Score {
    #[inline]
    fn add(&mut self, other: Self) {
        self.gradient += other.gradient;
        self.curvature += other.curvature;
    }

    /// A chi-square statistic. The third of the gradient keeps a few surprising rows from passing for a rule.
    #[inline]
    pub fn statistic(self) -> f64 {
        self.gradient * self.gradient / (self.curvature + self.gradient.abs() / 3.0 + 1e-9)
    }
}

impl Reference {
    /// For one prompt. A rule that holds wherever the reference does adds nothing to it.
    #[inline]
    pub fn net(&self, prompt: usize, own: Score) -> Score {
        let whole = self.0[prompt];
        let share = if whole.curvature > 1e-9 { (own.curvature / whole.curvature).min(1.0) } else { 0.0 };
        Score { gradient: own.gradient - share * whole.gradient, curvature: own.curvature * (1.0 - share) }
    }

    /// Of one prompt alone, or of all together if that is more.
    #[inline]
    fn statistic(&self, scores: &[Score]) -> f64 {
        let (mut together, mut best) = (Score::default(), 0.0f64);
        for (prompt, &own) in scores.iter().enumerate() {
            let net = self.net(prompt, own);
            together.add(net);
            best = best.max(net.statistic());
        }
        best.max(together.statistic())
    }
}

impl Residuals<'_> {
    #[inline]
    pub fn chances(&self, row: usize) -> &[f64] {
        &self.chances[row * self.table.width..][..self.table.width]
    }

    /// Of one row, for the options of a mask.
    #[inline]
    pub fn score(&self, row: usize, mask: u64) -> Score {
        let (chance, count) = (mass(self.chances(row), mask), self.counts[row]);
        let taken = (mask >> self.table.rows[row].chosen & 1) as f64;
        Score { gradient: count * (taken - chance), curvature: count * (chance * (1.0 - chance)).max(0.0) }
    }

    /// For each prompt.
    pub fn totals(&self, masks: &[u64]) -> Vec<Score> {
        let total = |rows: &std::ops::Range<usize>| {
            let mut total = Score::default();
            rows.clone()
                .filter(|&row| masks[row] != 0)
                .for_each(|row| total.add(self.score(row, masks[row])));
            total
        };
        self.table.prompts.iter().map(total).collect()
    }

    /// `masks` are those of a rule that the model has.
    pub fn reference(&self, masks: &[u64]) -> Reference {
        Reference(self.totals(masks))
    }

    /// Shows `visit` each cut of each column, with the statistic of the rule that it makes of `parent`.
    pub fn scan(&self, parent: &[u64], reference: &Reference, mut visit: impl FnMut(Cut, f64)) {
        let prompts = self.table.prompts.len();
        let mut rows = Vec::new();
        for (prompt, range) in self.table.prompts.iter().enumerate() {
            let held = range.clone().filter(|&row| parent[row] != 0 && self.counts[row] > 0.0);
            rows.extend(held.map(|row| (row, prompt, self.score(row, parent[row]))));
        }
        let is_flat = rows.iter().all(|(.., score)| score.curvature < 1e-12);
        let (mut from_below, mut from_above) = (Vec::new(), Vec::new());
        for (at, column) in
            self.table.columns.iter().enumerate().filter(|(_, column)| column.is_by_option() || !is_flat)
        {
            let top = column.top();
            from_below.clear();
            from_below.resize((usize::from(top) + 1) * prompts, Score::default());
            from_above.clone_from(&from_below);
            if column.is_by_option() {
                for &(row, prompt, _) in &rows {
                    self.add_options(column, row, parent[row], prompt, [&mut from_below, &mut from_above]);
                }
            } else {
                rows.iter().for_each(|&(row, prompt, score)| {
                    from_below[usize::from(column.bins[row]) * prompts + prompt].add(score)
                });
                from_above.copy_from_slice(&from_below);
            }
            let mut judge = |low, high, scores: &[Score]| {
                visit(Cut { column: at, low, high }, reference.statistic(scores))
            };
            if column.has_levels() {
                (2..top).for_each(|level| {
                    judge(level, level, &from_below[usize::from(level) * prompts..][..prompts])
                });
            }
            accumulate(&from_below, prompts, 1..top, |bin, scores| judge(1, bin, scores));
            accumulate(&from_above, prompts, (2..=top).rev(), |bin, scores| judge(bin, top, scores));
        }
    }

    /// A set's curvature is no sum over its options, so each bin gets what it adds on the way up, and on the way down.
    #[inline]
    fn add_options(
        &self,
        column: &Column,
        row: usize,
        mask: u64,
        prompt: usize,
        [below, above]: [&mut [Score]; 2],
    ) {
        let (width, prompts, count) = (self.table.width, self.table.prompts.len(), self.counts[row]);
        let (bins, chances) = (&column.bins[row * width..][..width], self.chances(row));
        let valued: f64 = bits(mask).filter(|&option| bins[option] > 0).map(|option| chances[option]).sum();
        let (mut passed, spread) = (0.0, |chance: f64| count * chance * (1.0 - chance));
        for option in column.order[row * width..][..width].iter().map(|&option| usize::from(option)) {
            if mask >> option & 1 == 0 || bins[option] == 0 {
                continue;
            }
            let (chance, place) = (chances[option], usize::from(bins[option]) * prompts + prompt);
            let gradient = count * (f64::from(option == self.table.rows[row].chosen) - chance);
            below[place].add(Score { gradient, curvature: spread(passed + chance) - spread(passed) });
            above[place].add(Score {
                gradient,
                curvature: spread(valued - passed) - spread(valued - passed - chance),
            });
            passed += chance;
        }
    }
}

/// Shows `visit` the running totals after each bin that has rows.
#[inline]
fn accumulate(
    histogram: &[Score],
    prompts: usize,
    bins: impl Iterator<Item = u8>,
    mut visit: impl FnMut(u8, &[Score]),
) {
    let mut totals = vec![Score::default(); prompts];
    for bin in bins {
        let scores = &histogram[usize::from(bin) * prompts..][..prompts];
        if scores.iter().any(|score| score.gradient != 0.0) {
            totals.iter_mut().zip(scores).for_each(|(total, &score)| total.add(score));
            visit(bin, &totals);
        }
    }
}
