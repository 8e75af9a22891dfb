//! The report of a comparison.

mod changes;
mod decision;
mod diff;
mod effects;
pub mod fits;
mod gates;
mod pairs;
mod rendered;
mod samples;
mod strategies;

use std::path::Path;

use prelaunch_analysis::Effect;
use prelaunch_core::Span;
use prelaunch_results::{Comparison, RunEntry, StoredRun};
use prelaunch_words::figures::count;
use prelaunch_words::glossary::{Glossary, scope};

pub use self::diff::Diff;

use crate::evidence;
use crate::page::{Block, Page, Section};

/// A variant, with a run that stands for it.
struct Arm<'a> {
    name: &'a str,
    /// Or why none could be opened.
    run: Result<StoredRun, String>,
}

pub fn page(comparison: &Comparison, folder: &Path) -> Page {
    let arms: Vec<Arm> =
        variants(comparison).into_iter().map(|name| Arm::open(name, comparison, folder)).collect();
    let mut lead = Vec::from_iter(comparison.alerts.iter().cloned().map(Block::Warning));
    // The first release stored no decision.
    lead.extend(
        comparison.decision.as_ref().map(decision::decision).or_else(|| gates::tally(&comparison.gates)),
    );
    lead.extend(effects::findings(comparison));
    lead.push(evidence::caveat(comparison.agents.values()));
    let others = comparison.warnings.iter().filter(|warning| !comparison.alerts.contains(warning));
    lead.extend(others.cloned().map(Block::Warning));
    Page {
        kind: "comparison",
        problem: comparison.invalid_because(),
        title: comparison.description.clone().unwrap_or_else(|| {
            format!("{} against {}", variants(comparison)[1..].join(", "), comparison.baseline)
        }),
        facts: facts(comparison, &arms[0]),
        lead,
        sections: vec![
            gates::gates(&comparison.gates, Glossary(&comparison.definitions)),
            effects::effects(comparison),
            effects::between_variants(comparison),
            strategies::strategies(comparison),
            crate::habits::habits(&comparison.habits),
            pairs::pairs(comparison),
            changes::changes(&arms),
            fits::fits(comparison),
            source(comparison),
            effects::crowding(comparison),
            samples::samples(&arms, comparison.cohort.as_deref()),
            runs(comparison),
        ],
        version: comparison.version.clone(),
    }
}

/// The baseline first.
fn variants(comparison: &Comparison) -> Vec<&str> {
    let mut names = vec![comparison.baseline.as_str()];
    for run in &comparison.runs {
        if !names.contains(&run.variant.as_str()) {
            names.push(&run.variant);
        }
    }
    names
}

/// The rows of the experiment's own scope, for each variant but the baseline.
fn own_effects(comparison: &Comparison) -> Vec<(&str, Vec<&Effect>)> {
    let own = |name: &str| {
        let rows = comparison.results.iter().filter(|row| row.cohort.is_none() && row.window.is_none());
        rows.filter(|row| row.variant == name).collect()
    };
    variants(comparison).into_iter().skip(1).map(|name| (name, own(name))).collect()
}

impl<'a> Arm<'a> {
    fn open(name: &'a str, comparison: &Comparison, folder: &Path) -> Self {
        let runs = samples::richest_first(name, comparison);
        let open = |run: &&RunEntry| {
            let stored = StoredRun::open(&folder.join(&run.folder)).ok();
            stored.filter(|stored| run.digest.as_ref() == Some(&stored.summary.digest))
        };
        let run = runs.iter().find_map(open).ok_or_else(|| match runs.first() {
            Some(run) => format!("The folder `{}` cannot be read.", run.folder.display()),
            None => format!("No run of `{name}` finished."),
        });
        Self { name, run }
    }
}

fn facts(comparison: &Comparison, baseline: &Arm) -> Vec<String> {
    let mut facts =
        vec![count(variants(comparison).len(), "variant"), count(comparison.seeds.len(), "paired seed")];
    facts.extend(baseline.run.iter().map(|run| format!("{} simulated", Span(run.summary.duration))));
    facts.extend(comparison.agents.get(&comparison.baseline).map(evidence::vaults));
    facts.push(format!("measured in {}", scope(comparison.cohort.as_deref(), None)));
    facts
}

fn source(comparison: &Comparison) -> Section {
    let baseline = comparison.agents.get(&comparison.baseline).cloned().unwrap_or_default();
    let mut blocks = evidence::cohorts(&baseline);
    for (name, agents) in
        comparison.agents.iter().filter(|(_, agents)| !evidence::are_alike(agents, &baseline))
    {
        blocks.push(Block::Heading(format!("In {name}")));
        blocks.extend(evidence::cohorts(agents));
    }
    let (all, checked) =
        (comparison.agents.values(), comparison.cross_checked_seed.map(|seed| format!("seed {seed}")));
    blocks.push(evidence::execution(comparison.chain, checked, all, comparison.model_calls));
    Section::new("Evidence", "", blocks)
}

fn runs(comparison: &Comparison) -> Section {
    let row = |run: &RunEntry| {
        let digest = run.digest.as_ref().map(|digest| digest.chars().take(16).collect());
        [run.folder.display().to_string(), digest.or_else(|| run.error.clone()).unwrap_or_default()]
    };
    let table = Block::table(&["Folder", "Digest, or why it failed"], 2, comparison.runs.iter().map(row));
    let intro = "Each run is a folder beside `comparison.json`. For its prices, flow and returns, give that folder to \
                 `prelaunch report`.";
    Section::new("Runs", intro, vec![Block::fold(count(comparison.runs.len(), "run"), vec![table])])
}
