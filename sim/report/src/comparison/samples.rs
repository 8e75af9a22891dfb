//! Which runs and cohorts of a comparison its sample decisions come from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use prelaunch_analysis::Effect;
use prelaunch_core::Metric;
use prelaunch_project::{LlmPolicy, prompt_identity};
use prelaunch_results::{Comparison, RunEntry, StoredRun};
use prelaunch_words::glossary::Glossary;

use super::Arm;
use crate::page::{Block, Section};
use crate::samples::{ABOUT_LABELS, Sampler, model_cohorts};

const CASCADES_EACH: usize = 3;

/// `measured` is the experiment's cohort.
pub(super) fn samples(arms: &[Arm], measured: Option<&str>) -> Section {
    let runs: Vec<&StoredRun> = arms.iter().filter_map(|arm| arm.run.as_ref().ok()).collect();
    let cohorts = shown_cohorts(&runs, measured);
    let (mut sampler, mut blocks) = (Sampler::for_runs(runs.len()), Vec::new());
    for arm in arms {
        let run = match &arm.run {
            Ok(run) => run,
            Err(why) => {
                blocks.push(Block::Note(format!("{why} So `{}` has no samples.", arm.name)));
                continue;
            }
        };
        let (timeline, present) = (run.timeline().ok().flatten(), model_cohorts(run));
        let own: Vec<&str> = cohorts.iter().copied().filter(|name| present.contains(name)).collect();
        let samples = sampler.of_run(run, &own, timeline.as_ref(), CASCADES_EACH);
        if !samples.words.is_empty() || !samples.rushes.is_empty() {
            blocks.push(Block::Heading(format!("{}, seed {}", arm.name, run.summary.seed)));
            blocks.extend(samples.words.into_iter().chain(samples.rushes));
        }
    }
    let intro = "From one run of each variant. They illustrate, and prove nothing.";
    let intro = if cohorts.is_empty() { intro.to_owned() } else { format!("{intro} {ABOUT_LABELS}") };
    Section::new("Sample decisions", intro, blocks)
}

/// A variant's finished runs, those with the most to show first: kinds of label in the measured cohort, then kinds
/// of label anywhere, then any cascade.
pub(super) fn richest_first<'a>(variant: &str, comparison: &'a Comparison) -> Vec<&'a RunEntry> {
    let labels = Glossary(&comparison.definitions).labels();
    let is_baseline = variant == comparison.baseline;
    let rows = comparison
        .results
        .iter()
        .filter(|row| row.window.is_none() && (is_baseline || row.variant == variant));
    let is_shown = |metric| metric == Metric::SellCascades || labels.clone().any(|label| label == metric);
    let rows: Vec<&Effect> = rows.filter(|row| is_shown(row.metric)).collect();
    let richness = |seed: usize| {
        let occurs = |metric: Metric, anywhere: bool| {
            let mut rows =
                rows.iter().filter(|row| row.metric == metric && (anywhere || row.cohort.is_none()));
            rows.any(|row| row.pairs.get(seed).and_then(|pair| pair[usize::from(!is_baseline)]) > Some(0.0))
        };
        let labels = |anywhere| labels.clone().filter(|&label| occurs(label, anywhere)).count();
        (labels(false), labels(true), occurs(Metric::SellCascades, true))
    };
    let mut runs: Vec<_> = comparison.runs.iter().filter(|run| run.variant == variant).enumerate().collect();
    runs.sort_by_cached_key(|&(seed, _)| Reverse(richness(seed)));
    runs.into_iter().map(|(_, run)| run).filter(|run| run.digest.is_some()).collect()
}

/// The measured cohort, and if its prompt is the same in every variant, also those whose prompts are not. Where no
/// model's cohort is measured, all of them, with the changed ones first.
fn shown_cohorts<'a>(runs: &[&'a StoredRun], measured: Option<&'a str>) -> Vec<&'a str> {
    let all: BTreeSet<&str> = runs.iter().flat_map(|run| model_cohorts(run)).collect();
    if all.len() < 2 {
        return Vec::from_iter(all);
    }
    let prompts: Vec<_> = runs.iter().filter_map(|run| prompts(run)).collect();
    let has_changed = |name: &&str| prompts.iter().any(|run| run.get(*name) != prompts[0].get(*name));
    let (changed, same): (Vec<&str>, Vec<&str>) = all.iter().copied().partition(has_changed);
    match measured.filter(|name| all.contains(name)) {
        Some(name) if changed.contains(&name) => vec![name],
        Some(name) => [vec![name], changed].concat(),
        None => [changed, same].concat(),
    }
}

/// By cohort, hashes of all that shapes its requests. `None` if the run's files cannot be read.
fn prompts(run: &StoredRun) -> Option<BTreeMap<String, Vec<String>>> {
    let setup = run.setup().ok()?;
    let hashes = |at| LlmPolicy::all(&setup, at).iter().map(prompt_identity).collect();
    Some(
        setup
            .scenario
            .cohorts
            .iter()
            .enumerate()
            .map(|(at, cohort)| (cohort.name.clone(), hashes(at)))
            .collect(),
    )
}
