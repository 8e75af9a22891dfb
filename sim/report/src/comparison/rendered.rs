//! Two variants' prompts as a model reads them, rendered at the same poll.

use std::collections::BTreeMap;

use prelaunch_core::Span;
use prelaunch_project::{Error, LlmPolicy, Setup};
use prelaunch_results::StoredRun;

use super::Diff;
use crate::page::Block;

/// A sentence may be shown only in some states, so this many of a cohort's polls are tried.
const POLLS: usize = 40;
const MOST_DECISIONS: usize = 50_000;

/// A cohort's two prompts, at the poll where they differ most so far.
struct Pair<'a> {
    policies: [LlmPolicy<'a>; 2],
    polls: usize,
    differing_lines: usize,
    place: String,
    texts: [String; 2],
}

/// One diff for each cohort whose prompt reads differently. It fails if the run kept no decisions.
pub fn diffs(before: &StoredRun, after: &StoredRun) -> Result<Vec<Block>, Error> {
    let setups = [before.setup()?, after.setup()?];
    let pair = |name| {
        let [before, after] = setups.each_ref().map(|setup| last_wording(setup, name));
        let (polls, differing_lines, place, texts) = Default::default();
        Some((name, Pair { policies: [before?, after?], polls, differing_lines, place, texts }))
    };
    let mut pairs =
        BTreeMap::from_iter(after.scenario.cohorts.iter().filter_map(|cohort| pair(&*cohort.name)));
    let mut replay = after.replay()?;
    for _ in 0..MOST_DECISIONS {
        let is_wanted = pairs.values().any(|pair| pair.polls < POLLS);
        let Some((decision, _)) = is_wanted.then(|| replay.next_decision()).transpose()?.flatten() else {
            break;
        };
        let world = replay.world();
        let Some(pair) = pairs.get_mut(&*world.cohort(decision.vault).name).filter(|it| it.polls < POLLS)
        else {
            continue;
        };
        let snapshot = world.snapshot(decision.vault, decision.number);
        let [old, new] = pair.policies.each_ref().map(|policy| policy.render(&snapshot));
        pair.offer(
            [old?.text(), new?.text()],
            format!("{} at {}", snapshot.vault, Span(decision.polled_at.0)),
        );
    }
    let names = [before, after].map(|run| run.summary.variant.as_str());
    let differing = pairs.values().filter(|pair| pair.texts[0] != pair.texts[1]);
    let diff = |pair: &Pair| {
        Diff::new(&format!("The prompt of {}", pair.place), names, pair.texts.each_ref().map(String::as_str))
    };
    Ok(differing.map(diff).map(Block::Diff).collect())
}

/// With a rollout, the last is what is new.
fn last_wording<'a>(setup: &'a Setup, cohort: &str) -> Option<LlmPolicy<'a>> {
    let at = setup.scenario.cohorts.iter().position(|known| known.name == cohort)?;
    LlmPolicy::all(setup, at).pop().filter(|policy| !policy.is_program())
}

impl Pair<'_> {
    fn offer(&mut self, texts: [String; 2], place: String) {
        let [old, new] = texts.each_ref().map(|text| std::collections::BTreeSet::from_iter(text.lines()));
        let differing_lines = old.symmetric_difference(&new).count() + usize::from(texts[0] != texts[1]);
        self.polls += 1;
        if differing_lines > self.differing_lines {
            (self.differing_lines, self.place, self.texts) = (differing_lines, place, texts);
        }
    }
}
