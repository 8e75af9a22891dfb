//! Each variant's effects, with their intervals.

use prelaunch_analysis::{Effect, Family, WHOLE_MARKET};
use prelaunch_core::Metric;
use prelaunch_results::Comparison;
use prelaunch_words::figures::{count, p_value};
use prelaunch_words::glossary::{ABOUT_CHANCE, CROWDING, Glossary, scope, term};
use prelaunch_words::scales;

use super::own_effects;
use crate::confirmation::how_to_confirm;
use crate::contrast::Contrast;
use crate::page::{Block, Section};

/// The exploratory rows that are drawn. They are chosen beforehand, since picking those that moved would mislead.
const DRAWN: [Metric; 4] = [Metric::TradeRate, Metric::VolumeEth, Metric::MedianReturn, Metric::MaxDrawdown];
/// About 250 bytes each.
const MOST_LISTED: usize = 4_000;

pub fn findings(comparison: &Comparison) -> Vec<Block> {
    let primary = comparison.results.iter().filter(|effect| effect.family == Family::Primary);
    primary
        .map(|effect| Block::Finding(contrast(effect, comparison).finding(comparison.cohort.as_deref())))
        .collect()
}

pub fn effects(comparison: &Comparison) -> Section {
    let (variants, mut blocks) = (own_effects(comparison), Vec::new());
    for (name, effects) in &variants {
        let drawn = effects.iter().filter(|effect| is_drawn(effect, comparison));
        blocks.extend(Contrast::rows(
            drawn.map(|effect| contrast(effect, comparison)).collect(),
            variants.len() > 1,
        ));
        let herding = effects.iter().find(|effect| effect.metric == Metric::Herding);
        let means = herding.and_then(|effect| effect.baseline_mean.zip(effect.variant_mean));
        blocks.extend(means.map(|(before, after)| {
            let ([before, after], baseline) = ([before, after].map(scales::herding), &comparison.baseline);
            Block::Text(format!("Herding is {before} with `{baseline}`, and {after} with `{name}`."))
        }));
    }
    blocks.push(Block::Note(scales::ABOUT_HERDING.to_owned()));
    blocks.push(Block::Note(
        "Each row has its own scale. The primary metric was named before the runs. An exploratory row is one of many \
         looks at the same runs: confirm it on fresh seeds before you rely on it. Verdicts allow for the number of \
         rows and intervals do not, so an inconclusive row's interval can exclude zero."
            .to_owned(),
    ));
    blocks.extend(how_to_confirm(&comparison.fresh_sets).map(Block::Note));
    blocks.push(every_row(comparison));
    Section::new("Effects", "", blocks)
}

pub fn between_variants(comparison: &Comparison) -> Section {
    let pairs = comparison
        .between_variants
        .chunk_by(|a, b| (&a.baseline, &a.effect.variant) == (&b.baseline, &b.effect.variant));
    let rows = pairs.flat_map(|rows| {
        let contrasts = rows.iter().map(|row| Contrast {
            names: [&row.baseline, &row.effect.variant],
            is_warning_sign: false,
            ..contrast(&row.effect, comparison)
        });
        Contrast::rows(contrasts.collect(), true)
    });
    Section::new(
        "Variants against each other",
        "On the same seeds. The verdicts allow for the number of pairs.",
        rows.collect(),
    )
}

pub fn crowding(comparison: &Comparison) -> Section {
    let tables = own_effects(comparison).into_iter().map(|(name, effects)| {
        let find = |metric| effects.iter().find(|effect| effect.metric == metric);
        let rows = CROWDING.into_iter().filter_map(|(metric, chance)| {
            let (term, effect, chance) = (term(metric), find(metric)?, find(chance)?);
            let beside = |mean: fn(&Effect) -> Option<f64>| {
                let [value, chance] = term.unit.values([mean(effect), mean(chance)]);
                format!("{value} (chance {chance})")
            };
            let verdict = format!("{} ({})", effect.verdict, effect.family);
            Some([term.title(), verdict, beside(|row| row.baseline_mean), beside(|row| row.variant_mean)])
        });
        Block::table(&["Mean over seeds", "Verdict", &comparison.baseline, name], 2, rows)
    });
    Section::new("Crowding", ABOUT_CHANCE, tables.collect())
}

fn is_warning_sign(effect: &Effect, comparison: &Comparison) -> bool {
    let mut variants = comparison.decision.iter().flat_map(|decision| &decision.variants);
    effect.difference.is_some()
        && variants
            .any(|variant| variant.name == effect.variant && variant.warning_signs.contains(&effect.metric))
}

fn is_drawn(effect: &Effect, comparison: &Comparison) -> bool {
    let occurs = effect.pairs.iter().flatten().any(|&value| value > Some(0.0));
    let is_fault = effect.metric == Metric::InvalidRate || effect.metric.is_built_in_label();
    let is_often_rejected = effect.metric == Metric::RejectedRate
        && effect.baseline_mean.into_iter().chain(effect.variant_mean).any(|rate| rate > 0.5);
    is_often_rejected
        || effect.metric.is_custom()
        || is_warning_sign(effect, comparison)
        || effect.family != Family::Exploratory
        || DRAWN.contains(&effect.metric)
        || is_fault && occurs
}

fn contrast<'a>(effect: &'a Effect, comparison: &'a Comparison) -> Contrast<'a> {
    Contrast {
        term: Glossary(&comparison.definitions).term(effect.metric),
        names: [&comparison.baseline, &effect.variant],
        means: [effect.baseline_mean, effect.variant_mean],
        difference: effect.difference,
        interval: effect.interval,
        verdict: effect.verdict,
        family: Some(effect.family).filter(|&family| family != Family::Headline),
        over: count(effect.pairs.len(), "paired seed"),
        advice: effect.advice.as_deref(),
        is_warning_sign: is_warning_sign(effect, comparison),
    }
}

fn every_row(comparison: &Comparison) -> Block {
    let has_value = |effect: &&Effect| effect.pairs.iter().flatten().any(Option::is_some);
    let rows: Vec<&Effect> = comparison.results.iter().filter(has_value).collect();
    let listed = &rows[..rows.len().min(MOST_LISTED)];
    let scopes =
        listed.chunk_by(|a, b| (&a.variant, &a.cohort, &a.window) == (&b.variant, &b.cohort, &b.window));
    let header =
        ["Metric", "Verdict", "Family", "Baseline", "Variant", "Difference", "95% interval", "Adjusted p"];
    let mut blocks: Vec<Block> = scopes
        .map(|rows| {
            Block::fold(
                title(rows[0], comparison),
                vec![Block::table(&header, 3, rows.iter().map(|row| cells(row, comparison)))],
            )
        })
        .collect();
    if listed.len() < rows.len() {
        blocks.push(Block::Note(format!(
            "`comparison.json` has {} more.",
            count(rows.len() - listed.len(), "row")
        )));
    }
    Block::fold("Every metric, cohort and window", blocks)
}

fn title(effect: &Effect, comparison: &Comparison) -> String {
    let cohort =
        effect.cohort.as_deref().or(comparison.cohort.as_deref()).filter(|&cohort| cohort != WHOLE_MARKET);
    format!("{} in {}", effect.variant, scope(cohort, effect.window.as_deref()))
}

fn cells(effect: &Effect, comparison: &Comparison) -> [String; 8] {
    let unit = Glossary(&comparison.definitions).term(effect.metric).unit;
    let [before, after] = unit.values([effect.baseline_mean, effect.variant_mean]);
    let (difference, interval) = unit.estimate(effect.difference, effect.interval);
    let [metric, verdict, family] =
        [effect.metric.to_string(), effect.verdict.to_string(), effect.family.to_string()];
    [metric, verdict, family, before, after, difference, interval, p_value(effect.p_adjusted)]
}
