//! Finds the rules of one choice. A rule that any prompt's replies call for enters every prompt's fit, with its own weight.
//!
//! A rule has to raise the likelihood by more than the best of all the rules that were tried would by chance.

use std::collections::BTreeMap;

use crate::choices::ANY_TOKEN;
use crate::logit::{Estimate, Sample, Term, chances};
use crate::scan::Residuals;
use crate::table::{Cut, Table};

/// Weak, since shrinkage understates an effect and no interval shows it.
pub(crate) const RULE_SD: f64 = 4.0;
const MOST_RULES: usize = 24;
const MOST_CONDITIONS: usize = 3;
/// The best single conditions are tried in pairs, since two may matter only together.
const PAIRED: usize = 3;
/// The scan's statistic is rough, so this many of its best are refitted.
const REFITTED: usize = 4;
/// In place of a condition: so many other thresholds of its feature, and so many other features.
const RIVALS: [usize; 2] = [5, 3];
/// A rule stays while its evidence is this share of what it needed to enter.
const KEEP: f64 = 0.7;
/// Beyond what the best of the tests would reach by chance, since a fit has several choices to search.
const MARGIN: f64 = 1.5;
/// The evidence that each condition of a rule must add.
const CONDITION: f64 = 12.0;
/// What a prompt's own weight adds to the evidence by chance, with some room.
const EACH_PROMPT: f64 = 2.5;

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub terms: Vec<Term>,
    /// By prompt.
    pub estimates: Vec<Estimate>,
}

/// A table, with how often each row is in the sample.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub table: &'a Table,
    pub counts: &'a [f64],
    pub uses_soft_labels: bool,
}

/// A model with one more term, which is its last.
pub(crate) struct Addition {
    pub model: Model,
    pub evidence: f64,
    pub bar: f64,
}

struct Proposal {
    options: u64,
    cuts: Vec<Cut>,
    statistic: f64,
    bar: f64,
}

impl Model {
    pub fn loss(&self) -> f64 {
        self.estimates.iter().map(|estimate| estimate.loss).sum()
    }

    /// The positions of the terms that the search found.
    pub fn found(&self) -> Vec<usize> {
        (0..self.terms.len()).filter(|&at| self.terms[at].bar.is_some()).collect()
    }

    /// Drops a term and its weights. The others are not fitted again.
    pub fn remove(&mut self, at: usize) {
        self.terms.remove(at);
        self.estimates.iter_mut().for_each(|estimate| _ = estimate.weights.remove(at));
    }

    fn has(&self, options: u64, cuts: &[Cut]) -> bool {
        let is_same =
            |term: &Term| term.cuts.len() == cuts.len() && cuts.iter().all(|cut| term.cuts.contains(cut));
        self.terms.iter().any(|term| term.options == options && is_same(term))
    }
}

impl<'a> Search<'a> {
    /// `base` is in the model whatever the replies say.
    pub fn run(&self, base: Vec<Term>) -> Model {
        let mut model = self.fit(base, None);
        // Rules that were dropped may return, so the steps are bounded too.
        for _ in 0..2 * MOST_RULES {
            let best = self.additions(&model).into_iter().next();
            let Some(best) = best.filter(|best| best.evidence > best.bar && model.found().len() < MOST_RULES)
            else {
                break;
            };
            model = self.pruned(self.refined(best.model, model.terms.len()));
        }
        // Each refined term moves to the end, so the next is always the first that was found.
        for first in vec![model.found().first().copied(); model.found().len()].into_iter().flatten() {
            model = self.refined(model, first);
        }
        self.pruned(model)
    }

    /// Starts each weight where `like` has it for the term of the same position.
    pub fn fit(&self, terms: Vec<Term>, like: Option<&Model>) -> Model {
        let estimate = |prompt: usize| {
            let mut start = like.map(|like| like.estimates[prompt].weights.clone()).unwrap_or_default();
            start.resize(terms.len(), 0.0);
            self.sample(prompt).estimate(&terms, &start)
        };
        Model { estimates: (0..self.table.prompts.len()).map(estimate).collect(), terms }
    }

    pub fn sample(&self, prompt: usize) -> Sample<'a> {
        let Self { table, counts, uses_soft_labels } = *self;
        Sample { table, rows: table.prompts[prompt].clone(), counts, uses_soft_labels }
    }

    pub fn residuals(&self, model: &Model) -> Residuals<'a> {
        let prompts = self.table.prompts.iter().zip(&model.estimates);
        let each = prompts
            .flat_map(|(rows, estimate)| chances(self.table, rows.clone(), &model.terms, &estimate.weights));
        Residuals { table: self.table, counts: self.counts, chances: each.collect() }
    }

    pub fn with(&self, model: &Model, term: Term) -> Model {
        self.fit([&model.terms[..], &[term]].concat(), Some(model))
    }

    pub fn without(&self, model: &Model, at: usize) -> Model {
        let mut smaller = model.clone();
        smaller.remove(at);
        self.fit(smaller.terms.clone(), Some(&smaller))
    }

    /// The likeliest new rules, whether or not they pass their bars. The best is first.
    pub fn additions(&self, model: &Model) -> Vec<Addition> {
        let addition = |Proposal { options, cuts, bar, .. }: Proposal| {
            let term = Term { bar: Some(bar), ..Term::new(self.table, options, cuts, RULE_SD) };
            let larger = self.with(model, term);
            Addition { evidence: self.evidence(&larger, model.terms.len(), model), bar, model: larger }
        };
        let mut additions = Vec::from_iter(self.proposals(model).into_iter().take(REFITTED).map(addition));
        additions.sort_by(|a, b| (b.evidence - b.bar).total_cmp(&(a.evidence - a.bar)));
        additions
    }

    /// For each column and each rule that could grow, its best cut. The best is first.
    fn proposals(&self, model: &Model) -> Vec<Proposal> {
        let (table, residuals) = (self.table, self.residuals(model));
        let choice_among = |count: usize| 2.0 * libm::log(count.max(1) as f64);
        let usable =
            table.columns.iter().filter(|column| table.targets != [ANY_TOKEN] || column.is_by_option());
        let cut_bar = MARGIN + choice_among(usable.count() * table.prompts.len());
        // `known` has the cuts of the part of the rule that the model holds already.
        let grown = |options: u64, cuts: &[Cut], known: &[Cut], bar: f64| {
            let mut best = BTreeMap::<usize, (f64, Cut)>::new();
            let reference = residuals.reference(&table.masks(options, known));
            residuals.scan(&table.masks(options, cuts), &reference, |cut, statistic| {
                if statistic > 1.0 && best.get(&cut.column).is_none_or(|&(known, _)| statistic > known) {
                    best.insert(cut.column, (statistic, cut));
                }
            });
            let proposals = best.into_values().map(|(statistic, cut)| Proposal {
                options,
                cuts: [cuts, &[cut]].concat(),
                statistic,
                bar: bar + cut_bar + 2.0 * libm::log(table.columns[cut.column].tests),
            });
            Vec::from_iter(proposals.filter(|new| !model.has(options, &new.cuts)))
        };
        let best_first = |proposals: &mut Vec<Proposal>| {
            proposals.sort_by(|a, b| (b.statistic - b.bar).total_cmp(&(a.statistic - a.bar)));
        };

        let targets = table.targets.iter();
        let mut all = Vec::from_iter(
            targets.flat_map(|&options| grown(options, &[], &[], choice_among(table.targets.len()))),
        );
        best_first(&mut all);
        let pairs = all.iter().take(PAIRED).flat_map(|one| grown(one.options, &one.cuts, &[], one.bar));
        let mut more = Vec::from_iter(pairs);
        let is_growing = |term: &&Term| (1..MOST_CONDITIONS).contains(&term.cuts.len());
        let growing = Vec::from_iter(model.terms.iter().filter(is_growing));
        for term in &growing {
            more.extend(grown(
                term.options,
                &term.cuts,
                &term.cuts,
                choice_among(growing.len() + table.targets.len()),
            ));
        }
        all.extend(more);
        best_first(&mut all);
        all
    }

    /// With the term at `at` in the form that fits best, and moved to the end.
    fn refined(&self, model: Model, at: usize) -> Model {
        let (term, rest) = (model.terms[at].clone(), self.without(&model, at));
        let mut best = self.simplified(&rest, term);
        for cut in 0..best.terms[rest.terms.len()].cuts.len() {
            let rivals = self.rivals(&rest, &best.terms[rest.terms.len()], cut);
            // A rival must win clearly, or a chance gain would trade a plain rule for an odd one.
            best = rivals
                .into_iter()
                .fold(best, |best, rival| if rival.loss() < best.loss() - 0.25 { rival } else { best });
        }
        best
    }

    /// `rest` with `term`, less any condition that it does not need.
    fn simplified(&self, rest: &Model, term: Term) -> Model {
        let whole = self.with(rest, term.clone());
        let shorter = (0..term.cuts.len()).map(|cut| [&term.cuts[..cut], &term.cuts[cut + 1..]].concat());
        let shorter = shorter.filter(|cuts| !cuts.is_empty() && !rest.has(term.options, cuts)).map(|cuts| {
            let bar = term.bar.map(|bar| (bar - CONDITION).max(CONDITION));
            self.with(rest, Term { bar, ..Term::new(self.table, term.options, cuts, RULE_SD) })
        });
        let best = shorter.min_by(|a, b| a.loss().total_cmp(&b.loss()));
        match best.filter(|best| 2.0 * (best.loss() - whole.loss()) < CONDITION) {
            Some(mut best) => self.simplified(rest, best.terms.pop().expect("it has the term")),
            None => whole,
        }
    }

    /// Models that add `term` to `rest` with something else in place of one of its cuts.
    pub fn rivals(&self, rest: &Model, term: &Term, cut: usize) -> Vec<Model> {
        let (mut others, residuals) = (term.cuts.clone(), self.residuals(rest));
        if cut >= others.len() {
            return Vec::new();
        }
        let own = others.remove(cut);
        let known: &[Cut] = if rest.has(term.options, &others) { &others } else { &[] };
        let reference = residuals.reference(&self.table.masks(term.options, known));
        let (mut thresholds, mut features) = (Vec::new(), BTreeMap::<usize, (f64, Cut)>::new());
        residuals.scan(&self.table.masks(term.options, &others), &reference, |cut, statistic| {
            if cut.column == own.column {
                thresholds
                    .extend((cut != own && (cut.low == 1) == (own.low == 1)).then_some((statistic, cut)));
            } else if features.get(&cut.column).is_none_or(|&(known, _)| statistic > known) {
                features.insert(cut.column, (statistic, cut));
            }
        });
        let best = [thresholds, features.into_values().collect()].into_iter().zip(RIVALS).flat_map(
            |(mut cuts, most)| {
                cuts.sort_by(|a: &(f64, Cut), b| b.0.total_cmp(&a.0));
                cuts.into_iter().take(most).map(|(_, cut)| [&others[..], &[cut]].concat())
            },
        );
        let mut terms = Vec::from_iter(best.map(|cuts| (term.options, cuts)));
        if cut == 0 {
            let overlapping = self
                .table
                .targets
                .iter()
                .filter(|&&options| options != term.options && options & term.options != 0);
            terms.extend(overlapping.map(|&options| (options, term.cuts.clone())));
        }
        terms.retain(|(options, cuts)| !rest.has(*options, cuts));
        let rival = |(options, cuts)| {
            self.with(rest, Term { bar: term.bar, ..Term::new(self.table, options, cuts, RULE_SD) })
        };
        terms.into_iter().map(rival).collect()
    }

    /// Without the rules that later ones have made needless.
    fn pruned(&self, mut model: Model) -> Model {
        for at in model.found().into_iter().rev() {
            let smaller = self.without(&model, at);
            if Some(self.evidence(&model, at, &smaller) / KEEP) < model.terms[at].bar {
                model = smaller;
            }
        }
        model
    }

    /// The likelihood-ratio statistic for the term at `at`: in one prompt's replies, or in all together if that is more.
    ///
    /// It is divided by the design effect. A vault's replies resemble one another, and so do two prompts' at one poll.
    pub fn evidence(&self, larger: &Model, at: usize, smaller: &Model) -> f64 {
        let (masks, residuals) = (&larger.terms[at].masks, self.residuals(larger));
        let discounted = |prompts: std::ops::Range<usize>| {
            let ratio: f64 = prompts
                .clone()
                .map(|at| 2.0 * (smaller.estimates[at].loss - larger.estimates[at].loss))
                .sum();
            let (mut by_vault, mut apart) = (BTreeMap::<usize, f64>::new(), 1e-9);
            let rows = self.table.prompts[prompts].iter().cloned().flatten();
            for row in rows.filter(|&row| masks[row] != 0) {
                let residual = residuals.score(row, masks[row]).gradient;
                *by_vault.entry(self.table.rows[row].cluster).or_default() += residual;
                apart += residual * residual;
            }
            ratio / (by_vault.values().map(|sum| sum * sum).sum::<f64>() / apart).max(1.0)
        };
        let prompts = self.table.prompts.len();
        let together = discounted(0..prompts) - EACH_PROMPT * (prompts as f64 - 1.0);
        (0..prompts).map(|prompt| discounted(prompt..prompt + 1)).fold(together, f64::max)
    }
}
