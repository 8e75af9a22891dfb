//! Everything that is settled before a row is written: the runs, the cohorts, and about how many rows there are.

use std::collections::BTreeSet;
use std::iter::zip;
use std::path::PathBuf;

use prelaunch_market::Decider;
use prelaunch_project::Error;
use prelaunch_scenario::AgentKind;

use super::sample::Sample;
use super::sources::{self, CohortCounts, Source};
use super::walk::Pass;
use super::{Export, ExportOptions, OutcomeKind, Split};

impl Export {
    /// Each of `folders` holds a finished run, comparison or sweep.
    pub fn plan(folders: &[PathBuf], options: ExportOptions) -> Result<Self, Error> {
        let (mut options, mut warnings) = (options.resolved()?, Vec::new());
        let sources = sources::find(folders, &options, &mut warnings)?;
        choose_cohorts(&sources, &mut options, &mut warnings)?;
        if !options.format.has_prompts() {
            check_tokens(&sources)?;
        }
        let rows = sources.iter().map(|source| rows_before_sampling(source, &options));
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        if rows.iter().all(|&rows| rows == 0.0) {
            return Err(Error::input(format!(
                "no decision of {} passes the filters, so there is nothing to export. `prelaunch trace` shows the \
                 outcomes and labels of a run",
                options.cohorts.join(", ")
            )));
        }
        warnings.extend(split_warning(&sources).filter(|_| options.test_every > 0));
        if exported(&sources, &options).filter_map(|cohort| cohort.buy_share).reduce(f64::min) == Some(1.0) {
            let advice =
                "Run for longer than the minimum hold, lower `holding_style`, or start with a presale";
            warnings.push(format!("every settled trade is a buy, so nothing here shows a sale. {advice}"));
        }
        let mut export = Self { options, sources, rows, warnings };
        if !export.options.format.has_prompts() && !export.has_whole_episodes() {
            let gaps =
                "the filters leave gaps in the episodes, so a vault's rewards do not add up to its profit";
            export.warnings.push(gaps.to_owned());
        }
        Ok(export)
    }

    pub(super) fn has_whole_episodes(&self) -> bool {
        let is_whole = |cohort: &CohortCounts| {
            zip(OutcomeKind::ALL, cohort.outcomes)
                .all(|(kind, count)| count == 0 || self.options.outcomes.contains(kind))
        };
        self.sample().chance == 1.0
            && self.options.labels.is_empty()
            && exported(&self.sources, &self.options).all(is_whole)
    }
}

fn exported<'a>(sources: &'a [Source], options: &ExportOptions) -> impl Iterator<Item = &'a CohortCounts> {
    sources.iter().flat_map(|source| &source.cohorts).filter(|cohort| options.cohorts.contains(&cohort.name))
}

fn choose_cohorts(
    sources: &[Source],
    options: &mut ExportOptions,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let named = |wanted: &dyn Fn(&CohortCounts) -> bool| {
        let cohorts = sources.iter().flat_map(|source| &source.cohorts).filter(|cohort| wanted(cohort));
        Vec::from_iter(cohorts.map(|cohort| cohort.name.clone()).collect::<BTreeSet<_>>())
    };
    let (all, driven) = (named(&|_| true), named(&|cohort| Decider::of_agent(cohort.agent).is_model()));
    if let Some(unknown) = options.cohorts.iter().find(|name| !all.contains(name)) {
        return Err(Error::input(format!(
            "there is no cohort {unknown:?} here. The cohorts are {}",
            all.join(", ")
        )));
    }
    let driven = if driven.is_empty() { named(&|cohort| cohort.agent == AgentKind::Policy) } else { driven };
    if options.cohorts.is_empty() {
        // A crowd's rows would drown the few that a model or a policy made.
        options.cohorts = if options.format.has_prompts() && !driven.is_empty() { driven } else { all };
    }
    let unread = named(&|cohort| {
        !Decider::of_agent(cohort.agent).is_model() && options.cohorts.contains(&cohort.name)
    });
    if options.format.has_prompts() && !unread.is_empty() {
        warnings.push(format!(
            "no model made the decisions of {}: their prompts are rendered for the export, and `prompt_was_read` is false",
            unread.join(", ")
        ));
    }
    Ok(())
}

fn check_tokens(sources: &[Source]) -> Result<(), Error> {
    let Some(other) = sources.iter().find(|source| source.tokens != sources[0].tokens) else { return Ok(()) };
    Err(Error::input(format!(
        "{} and {} list different tokens, so their observations have different columns. Export them apart, by giving \
         the folders of the runs",
        sources[0].entry.folder.display(),
        other.entry.folder.display()
    )))
}

/// From the summary where that will do. With thinning, that gives only what to expect.
fn rows_before_sampling(source: &Source, options: &ExportOptions) -> Result<f64, Error> {
    let mut cohorts = exported(std::slice::from_ref(source), options);
    if options.needs_count() {
        let mut rows = 0.0;
        if cohorts.any(|cohort| options.labels.is_empty() || Decider::of_agent(cohort.agent).is_model()) {
            Pass::open(&source.entry, options, &Sample::new(None, 0.0))?.for_each_kept(|_, _, _, _| {
                rows += 1.0;
                Ok(())
            })?;
        }
        return Ok(rows);
    }
    let rows = |cohort: &CohortCounts, kind: OutcomeKind| {
        let count = cohort.outcomes[kind as usize] as f64;
        let firsts = if options.format.has_prompts() { 0.0 } else { count.min(cohort.vaults.into()) };
        if kind == OutcomeKind::Observed {
            firsts + (count - firsts) * options.keep_observations
        } else {
            count
        }
    };
    Ok(cohorts.flat_map(|cohort| options.outcomes.iter().map(move |&kind| rows(cohort, kind))).sum())
}

fn split_warning(sources: &[Source]) -> Option<String> {
    let first = &sources[0].entry;
    if sources.iter().any(|source| source.entry.split != first.split) {
        return None;
    }
    let one_seed = sources.iter().all(|source| source.entry.seed == first.seed);
    Some(match (one_seed, first.split) {
        (true, Split::Train) => {
            format!(
                "one seed cannot be split, so every row of seed {} is in `train`. Export more seeds to get a test split",
                first.seed
            )
        }
        (true, Split::Test) => format!(
            "one seed cannot be split, and {} is a test seed, so every row is in `test`. --test-every 0 puts them in `train`",
            first.seed
        ),
        (false, split) => format!(
            "every seed is in `{split}`: the test seeds are the multiples of --test-every. Change that, or export more seeds"
        ),
    })
}
