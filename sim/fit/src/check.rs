//! Tests a fit against replies that it has not seen, and says what the stand-in gets wrong.
//!
//! Every model is wrong somewhere, and enough replies would show it. So a fault counts only if it is both clear and large.

use std::collections::BTreeMap;

use prelaunch_agents::rules::{BUY, Feature, OBSERVE, SELL, Test};
use prelaunch_core::{Span, named_enum};
use serde::{Deserialize, Serialize};

use crate::JointFit;
use crate::choices::{ANY_TOKEN, Kind, measured_features};
use crate::fit::FittedChoice;
use crate::habits::percent;
use crate::logit::{Term, bits};
use crate::scan::Residuals;

/// The chance that a sound fit fails, over all the tests of all prompts.
const ALPHA: f64 = 0.05;
/// With fewer held-out replies to a prompt, a pass would mean nothing.
const FEWEST_REPLIES: usize = 30;
/// A rate may be off by this share of itself, or of its complement if that is less.
const TOLERANCE: f64 = 0.1;
/// The correlation that two vaults' residuals may have. One buy in seven that follows an unknown signal gives this.
const AGREEMENT: f64 = 0.02;
const LEAST_VARIANCE: f64 = 0.05;
/// Replies this close in time are taken to have seen the same market, or nearly.
const MOMENTS: [Span; 2] = [Span::minutes(5), Span::HOUR];
/// A rule that is still to be found must pass its bar by this much, since the search alone is wrong too often.
const RULE_MARGIN: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FitCheck {
    pub status: CheckStatus,
    /// What the stand-ins get wrong, or why they could not be checked.
    pub findings: Vec<String>,
}

named_enum! {
    #[non_exhaustive]
    pub enum CheckStatus {
        Passed = "passed",
        Failed = "failed",
        Unchecked = "unchecked",
    }
}

/// One test of one prompt's stand-in.
struct Trial {
    prompt: usize,
    /// In standard errors.
    deviation: f64,
    is_large: bool,
    finding: String,
}

impl FitCheck {
    /// Failed if any is, and otherwise unchecked if any is. `None` if there are none.
    #[doc(hidden)]
    pub fn worst<'a>(checks: impl Iterator<Item = &'a Self> + Clone) -> Option<Self> {
        let mut statuses = [CheckStatus::Failed, CheckStatus::Unchecked, CheckStatus::Passed].into_iter();
        let status = statuses.find(|&status| checks.clone().any(|check| check.status == status))?;
        let findings = checks.filter(|check| check.status == status).flat_map(|check| check.findings.clone());
        Some(Self { status, findings: findings.collect() })
    }

    #[doc(hidden)]
    pub fn unchecked(why: String) -> Self {
        Self { status: CheckStatus::Unchecked, findings: vec![why] }
    }
}

impl JointFit {
    /// For each prompt, under its name.
    pub fn check(&self, names: &[&str]) -> Vec<FitCheck> {
        let trials = Vec::from_iter(
            self.choices
                .iter()
                .flat_map(|fitted| [self.rates(fitted), self.agreement(fitted)].into_iter().flatten()),
        );
        let is_clear = |trial: &&Trial| {
            libm::erfc(trial.deviation / std::f64::consts::SQRT_2) * (trials.len() as f64) < ALPHA
        };
        let mut faults = Vec::from_iter(trials.iter().filter(|trial| trial.is_large).filter(is_clear));
        faults.sort_by(|a, b| b.deviation.total_cmp(&a.deviation));
        let mut faults =
            Vec::from_iter(faults.into_iter().map(|trial| (trial.prompt, trial.finding.clone())));
        faults.extend(self.choices.iter().filter_map(|fitted| self.missing_rule(fitted)));
        let check = |(prompt, name): (usize, &&str)| {
            let mut findings = Vec::new();
            for finding in faults
                .iter()
                .filter(|(own, _)| *own == prompt)
                .map(|(_, fault)| format!("under `{name}`, {fault}"))
            {
                findings.extend((!findings.contains(&finding)).then_some(finding));
            }
            match self.replies_to(prompt).filter(|reply| reply.is_held_out).count() {
                _ if !findings.is_empty() => FitCheck { status: CheckStatus::Failed, findings },
                ..FEWEST_REPLIES => FitCheck::unchecked(format!(
                    "`{name}` has too few replies to hold out {FEWEST_REPLIES} of them for the check. Raise `samples`"
                )),
                _ => FitCheck { status: CheckStatus::Passed, findings },
            }
        };
        names.iter().enumerate().map(check).collect()
    }

    /// The rates that drive the metrics, in the held-out replies and as the fit without them expects.
    fn rates(&self, fitted: &FittedChoice) -> Vec<Trial> {
        let (table, held_out) = (&fitted.choice.table, self.split(fitted, true));
        let residuals = fitted.choice.search(&held_out).residuals(self.earlier(fitted));
        let term = |options, cuts| Term::new(table, options, cuts, 0.0);
        let terms = match &fitted.choice.kind {
            Kind::Action => {
                [table.targets[0], 1 << BUY, 1 << SELL].map(|options| term(options, Vec::new())).into()
            }
            Kind::Token(_) => {
                let names =
                    table.columns.iter().filter(|column| matches!(column.feature, Feature::Symbol(_)));
                let names = names.filter_map(|column| table.cut(&column.feature, Test::Over(0.0)));
                let measured = measured_features()
                    .into_iter()
                    .filter_map(|feature| table.cut(&feature, Test::AtMost(1.0)));
                measured.chain(names).map(|cut| term(ANY_TOKEN, vec![cut])).collect()
            }
            Kind::Size(_) | Kind::Note(_) => {
                let upper = table.targets.iter().filter(|&&options| options >> (table.width - 1) == 1);
                Vec::from_iter(upper.map(|&options| term(options, Vec::new())))
            }
        };
        let each = terms.iter().flat_map(|term| (0..table.prompts.len()).map(move |prompt| (term, prompt)));
        each.filter_map(|(term, prompt)| self.rate(fitted, &residuals, term, prompt)).collect()
    }

    fn rate(
        &self,
        fitted: &FittedChoice,
        residuals: &Residuals<'_>,
        term: &Term,
        prompt: usize,
    ) -> Option<Trial> {
        let table = residuals.table;
        let rows = Vec::from_iter(table.prompts[prompt].clone().filter(|&row| term.masks[row] != 0));
        let (mut by_vault, mut expected_variance, mut taken, mut count) =
            (BTreeMap::<usize, [f64; 2]>::new(), 0.0, 0.0, 0.0);
        for &row in rows.iter().filter(|&&row| residuals.counts[row] > 0.0) {
            let (score, sums) =
                (residuals.score(row, term.masks[row]), by_vault.entry(table.rows[row].cluster).or_default());
            *sums = [sums[0] + score.gradient, sums[1] + 1.0];
            expected_variance += score.curvature;
            taken += (term.masks[row] >> table.rows[row].chosen & 1) as f64;
            count += 1.0;
        }
        let fitted_to =
            Some(rows.len() as f64 - count).filter(|&fitted_to| fitted_to > 0.0 && count > 0.0)?;
        let excess: f64 = by_vault.values().map(|[residual, _]| residual).sum();
        let seen_variance: f64 =
            by_vault.values().map(|[residual, own]| (residual - excess * own / count).powi(2)).sum();
        // The earlier fit has an error of its own.
        let variance = seen_variance.max(expected_variance).max(1.0) * (1.0 + count / fitted_to);
        let (rate, expected) = (taken / count, (taken - excess) / count);
        let (does, of) = self.words(fitted, term);
        Some(Trial {
            prompt,
            deviation: excess.abs() / variance.sqrt(),
            is_large: (rate - expected).abs() > TOLERANCE * rate.min(1.0 - rate),
            finding: format!(
                "the model {does} in {} of {of} in the latest replies, and its stand-in in {}",
                percent(rate),
                percent(expected)
            ),
        })
    }

    /// Whether vaults that see the same market agree more than their stand-ins would. That shows a cause in the market
    /// which no rule holds, whatever it is. A fit cannot learn this away, so all the replies count.
    fn agreement(&self, fitted: &FittedChoice) -> Vec<Trial> {
        let on = match &fitted.choice.kind {
            Kind::Action => "whether to buy, sell or wait".to_owned(),
            Kind::Token(side) => format!("which token to {side}"),
            Kind::Size(_) | Kind::Note(_) => return Vec::new(),
        };
        let (table, residuals) =
            (&fitted.choice.table, fitted.choice.search(&fitted.ones).residuals(&fitted.whole));
        let trial = |prompt: usize, moment: Span| {
            let mut moments = BTreeMap::<(u64, u32), BTreeMap<usize, (Vec<f64>, f64)>>::new();
            let mut squares = 0.0;
            for at in table.prompts[prompt].clone() {
                let (row, reply) = (table.rows[at], &self.replies[table.rows[at].reply]);
                let vaults = moments.entry((reply.place.run, reply.quoted.time / moment.0)).or_default();
                let (sums, count) =
                    vaults.entry(row.cluster).or_insert_with(|| (vec![0.0; table.width], 0.0));
                for option in
                    bits(row.open).filter(|&option| fitted.choice.kind != Kind::Action || option != OBSERVE)
                {
                    let residual = f64::from(option == row.chosen) - residuals.chances(at)[option];
                    sums[option] += residual;
                    squares += residual * residual;
                }
                *count += 1.0;
            }
            let [sum, variance, pairs] = moments
                .values()
                .map(|vaults| products(vaults.values(), table.width))
                .fold([0.0; 3], |total, own| std::array::from_fn(|at| total[at] + own[at]));
            // Where the model is all but certain, the prior leaves every residual the same small amount.
            let correlation =
                sum / pairs / (squares / table.prompts[prompt].len() as f64).max(LEAST_VARIANCE);
            (variance > 0.0).then(|| Trial {
                prompt,
                deviation: sum.max(0.0) / (variance + 1.0).sqrt(),
                is_large: correlation > AGREEMENT,
                finding: format!(
                    "vaults that see the same market agree on {on} more than their stand-ins do, so the model follows \
                     something that the fit has not found, and herding is understated"
                ),
            })
        };
        (0..table.prompts.len())
            .flat_map(|prompt| MOMENTS.map(|moment| trial(prompt, moment)))
            .flatten()
            .collect()
    }

    /// A rule that the held-out replies call for by themselves, beyond all that the fit has.
    fn missing_rule(&self, fitted: &FittedChoice) -> Option<(usize, String)> {
        let held_out = self.split(fitted, true);
        let search = fitted.choice.search(&held_out);
        let model = search.fit(fitted.whole.terms.clone(), Some(&fitted.whole));
        let best = search
            .additions(&model)
            .into_iter()
            .next()
            .filter(|best| best.evidence > best.bar + RULE_MARGIN)?;
        let gain = |prompt: &usize| model.estimates[*prompt].loss - best.model.estimates[*prompt].loss;
        let prompt = (0..model.estimates.len()).max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
        let (does, _) = self.words(fitted, best.model.terms.last()?);
        let way = if *best.model.estimates[prompt].weights.last()? > 0.0 { "more" } else { "less" };
        Some((prompt, format!("in the latest replies the model {does} {way} often than its stand-in does")))
    }
}

/// Over the pairs of different vaults: the sum of the products of their residuals, the sum of those products' squares,
/// and the pairs of replies. Each vault is its residuals' sums by option, and its number of replies.
fn products<'a>(vaults: impl Iterator<Item = &'a (Vec<f64>, f64)>, width: usize) -> [f64; 3] {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (mut sums, mut outer, mut replies, mut totals) =
        (vec![0.0; width], vec![0.0; width * width], 0.0, [0.0; 3]);
    for (own, count) in vaults {
        totals[0] += dot(own, &sums);
        totals[1] +=
            outer.chunks(width).zip(own).map(|(row, residual)| residual * dot(row, own)).sum::<f64>();
        totals[2] += count * replies;
        replies += count;
        for ((sum, row), residual) in sums.iter_mut().zip(outer.chunks_mut(width)).zip(own) {
            *sum += residual;
            row.iter_mut().zip(own).for_each(|(cell, other)| *cell += residual * other);
        }
    }
    totals
}
