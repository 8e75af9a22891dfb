//! A comparison, led by its decision.

use std::io::{self, Write};
use std::path::Path;

use prelaunch_core::{Metric, QuoteLabel};
use prelaunch_project::Invocation;
use prelaunch_runner::{Comparison, Effect, Verdict};
use prelaunch_words::scales;

use super::agents;
use super::alerts::alerts;
use super::summary::CROWDING;
use super::text::{count, escape_controls, interval, number, p_value, signed, table};

const ALSO: [Metric; 3] = [Metric::TradeRate, Metric::VolumeEth, Metric::MedianReturn];
/// Shown only where they differ.
const CHOICES: [Metric; 4] =
    [Metric::TopTokenShare, Metric::TopGainerShare, Metric::TopInflowShare, Metric::FirstRowShare];

/// `scenario` and `sets` are as the command line gave them.
pub fn comparison(
    comparison: &Comparison,
    scenario: &Path,
    sets: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    alerts(&comparison.alerts, out)?;
    if let Some(description) = &comparison.description {
        writeln!(out, "{}\n", escape_controls(description))?;
    }
    comparison.decision.iter().try_for_each(|decision| writeln!(out, "{}", super::decision(decision)))?;
    let own = comparison.results.iter().filter(|effect| effect.cohort.is_none() && effect.window.is_none());
    for effects in own.collect::<Vec<_>>().chunk_by(|a, b| a.variant == b.variant) {
        variant(comparison, effects, out)?;
    }
    between_variants(comparison, out)?;
    let command = confirmation(comparison, scenario, sets);
    writeln!(out, "\n* Exploratory: confirm it on fresh seeds before you rely on it:\n  {command}")?;
    super::strategies::strategies(comparison, out)?;
    super::fit::evidence(comparison, out)?;
    writeln!(out)?;
    evidence(comparison, out)?;
    super::gates::gates(&comparison.gates, out)
}

/// It makes the clearest exploratory finding of the tables the primary metric.
fn confirmation(comparison: &Comparison, scenario: &Path, sets: &[String]) -> String {
    let findings = comparison.results.iter().filter(|effect| {
        let is_shown = CROWDING.iter().any(|&(metric, _)| metric == effect.metric)
            || ALSO.contains(&effect.metric)
            || CHOICES.contains(&effect.metric)
            || effect.metric.is_custom();
        let is_own = effect.cohort.is_none() && effect.window.is_none();
        is_shown
            && is_own
            && effect.metric != comparison.primary
            && matches!(effect.verdict, Verdict::Higher | Verdict::Lower)
    });
    let clearest = findings.min_by(|a, b| a.p.unwrap_or(1.0).total_cmp(&b.p.unwrap_or(1.0)));
    let primary = clearest.map(|effect| format!("experiment.primary={}", effect.metric));
    let fresh_sets = Vec::from_iter(primary.into_iter().chain(comparison.fresh_sets.iter().cloned()));
    let invocation = Invocation {
        scenario: scenario.to_owned(),
        sets: sets.to_vec(),
        chain: comparison.chain,
        against: None,
        has_policies: false,
    };
    escape_controls(&invocation.confirmation("compare", &[], &fresh_sets, &comparison.seeds))
}

fn between_variants(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    for pairs in comparison
        .between_variants
        .chunk_by(|a, b| (&a.baseline, &a.effect.variant) == (&b.baseline, &b.effect.variant))
    {
        let (baseline, name) = (&pairs[0].baseline, &pairs[0].effect.variant);
        let rows = pairs.iter().map(|pair| row(&pair.effect, pair.effect.metric.name()));
        writeln!(out, "\n{name} against {baseline}:\n\n{}", effects_table([baseline, name], rows))?;
    }
    Ok(())
}

/// The baseline's name comes first.
pub(super) fn effects_table(
    [baseline, name]: [&str; 2],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    table(&["metric", "verdict", baseline, name, "difference", "95% interval", "adjusted p"], 2, rows)
}

fn variant(comparison: &Comparison, effects: &[&Effect], out: &mut dyn Write) -> io::Result<()> {
    let (name, baseline) = (&effects[0].variant, &comparison.baseline);
    let scope = comparison
        .cohort
        .as_ref()
        .map_or("the whole market".to_owned(), |cohort| format!("the cohort {cohort}"));
    writeln!(
        out,
        "\n{name} against {baseline}, in {scope}, on {}:\n",
        count(comparison.seeds.len() as u64, "paired seed")
    )?;

    let find = |metric: Metric| effects.iter().copied().find(|effect| effect.metric == metric);
    let others = Metric::HEADLINE.into_iter().filter(|&metric| metric != comparison.primary);
    let leading: Vec<&Effect> = std::iter::once(comparison.primary).chain(others).filter_map(find).collect();
    let mut rows: Vec<Vec<String>> = leading.iter().map(|effect| row(effect, effect.metric.name())).collect();
    if let Some(primary) = rows.first_mut() {
        primary[0].push_str(" (primary)");
    }
    let rare = [Metric::InvalidRate, Metric::Violations]
        .into_iter()
        .chain(has_model(comparison).then_some(Metric::RejectedRate))
        .chain(QuoteLabel::ALL.iter().map(|label| label.metric()));
    let occurred =
        rare.filter_map(find).filter(|effect| effect.pairs.iter().flatten().any(|value| value > &Some(0.0)));
    let differing = CHOICES
        .into_iter()
        .filter_map(find)
        .filter(|effect| matches!(effect.verdict, Verdict::Higher | Verdict::Lower));
    let further = CROWDING
        .map(|(metric, chance)| (metric, Some(chance)))
        .into_iter()
        .chain(ALSO.map(|metric| (metric, None)));
    let decided =
        comparison.decision.iter().flat_map(|it| &it.variants).find(|variant| variant.name == *name);
    let signs = decided.map_or(&[][..], |variant| &variant.warning_signs);
    let own =
        comparison.definitions.iter().map(|own| own.metric).chain(
            signs.iter().copied().filter(|&sign| find(sign).is_some_and(|it| it.difference.is_some())),
        );
    let mut shown = Vec::from_iter(leading.iter().map(|effect| effect.metric));
    for (metric, chance) in
        further.chain(own.chain(differing.chain(occurred).map(|it| it.metric)).map(|it| (it, None)))
    {
        if let Some(effect) = find(metric).filter(|_| !shown.contains(&metric)) {
            let mut row = row(effect, &format!("{metric} *"));
            row[1] += if signs.contains(&metric) { ", warning sign" } else { "" };
            rows.push(row);
            shown.push(metric);
        }
        rows.extend(chance.and_then(find).map(|chance| {
            vec![
                format!(
                    "  {}",
                    if metric == comparison.primary { chance.metric.name() } else { "by chance" }
                ),
                String::new(),
                number(chance.baseline_mean),
                number(chance.variant_mean),
            ]
        }));
    }
    writeln!(out, "{}", effects_table([baseline, name], rows))?;
    if let Some((before, after)) = find(Metric::Herding).and_then(|it| it.baseline_mean.zip(it.variant_mean))
    {
        let [before, after] = [before, after].map(scales::herding);
        writeln!(out, "\nHerding is {before} with {baseline}, and {after} with {name}.")?;
    }
    let unsettled = leading.iter().filter(|effect| effect.verdict == Verdict::Inconclusive);
    let advice: Vec<String> = unsettled
        .filter(|effect| !effect.advice.as_ref().is_some_and(|advice| comparison.alerts.contains(advice)))
        .filter_map(|effect| Some(format!("{}: {}", effect.metric, effect.advice.as_ref()?)))
        .collect();
    if advice.is_empty() { Ok(()) } else { writeln!(out, "\n{}", advice.join("\n")) }
}

pub(super) fn row(effect: &Effect, label: &str) -> Vec<String> {
    let (interval, p) = (interval(effect.interval), p_value(effect.p_adjusted));
    let [baseline, variant] = [effect.baseline_mean, effect.variant_mean].map(number);
    vec![
        label.to_owned(),
        effect.verdict.to_string(),
        baseline,
        variant,
        signed(effect.difference),
        interval,
        p,
    ]
}

/// What kind of agent the result comes from.
fn evidence(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let baseline = comparison.agents.get(&comparison.baseline).map(agents).unwrap_or_default();
    writeln!(out, "Agents: {baseline}.")?;
    for (variant, own) in comparison.agents.iter().map(|(variant, cohorts)| (variant, agents(cohorts))) {
        if own != baseline {
            writeln!(out, "Agents in {variant}: {own}.")?;
        }
    }
    if has_model(comparison) {
        writeln!(
            out,
            "{} sent; any other replies were replayed.",
            count(comparison.model_calls, "model call")
        )?;
    } else {
        writeln!(out, "No model was asked, so this says nothing about any prompt.")?;
    }
    match comparison.cross_checked_seed {
        Some(seed) => writeln!(out, "Run natively; seed {seed} gave the same digests on the EVM."),
        None => Ok(()),
    }
}

fn has_model(comparison: &Comparison) -> bool {
    comparison.agents.values().flat_map(|cohorts| cohorts.values()).any(|agent| agent.model.is_some())
}
