//! What differs between each variant and the baseline, read from their run folders.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_results::StoredRun;
use prelaunch_words::figures::{count, shortened};

use super::{Arm, Diff};
use crate::page::{Block, Section};

/// A longer table is folded away.
const OPEN_ROWS: usize = 12;
const MOST_VALUE_CHARS: usize = 600;

pub(super) fn changes(arms: &[Arm]) -> Section {
    let (baseline, mut blocks) = (&arms[0], Vec::new());
    for arm in &arms[1..] {
        blocks.extend(
            (arms.len() > 2).then(|| Block::Heading(format!("{} against {}", arm.name, baseline.name))),
        );
        match (&baseline.run, &arm.run) {
            (Ok(before), Ok(after)) => blocks.extend(between(before, after)),
            (Err(why), _) | (_, Err(why)) => {
                blocks.push(Block::Note(format!("{why} So the changes cannot be shown.")))
            }
        }
    }
    Section::new("What changed", "", blocks)
}

fn between(before: &StoredRun, after: &StoredRun) -> Vec<Block> {
    let names = [before, after].map(|run| run.summary.variant.as_str());
    let mut blocks = match (before.texts(), after.texts()) {
        (Ok(before), Ok(after)) => Diff::of_files(names, &before, &after),
        (Err(error), _) | (_, Err(error)) => {
            let error = crate::sharing::message(&error, &[before, after]);
            vec![Block::Note(format!("The prompts cannot be compared: {error}"))]
        }
    };
    // Without the run's decisions there is no poll to render, and the files are all that can be shown.
    let rendered = super::rendered::diffs(before, after).unwrap_or_default();
    if !rendered.is_empty() {
        let files =
            (!blocks.is_empty()).then(|| Block::fold("The same in the files, before rendering", blocks));
        blocks = rendered.into_iter().chain(files).collect();
    }
    let settings = [before.settings(), after.settings()];
    let rows: Vec<[String; 3]> = differing(&settings[0], &settings[1])
        .map(|(key, values)| {
            let [before, after] = values
                .map(|value| value.map_or("not set".to_owned(), |value| shortened(value, MOST_VALUE_CHARS)));
            [key.to_owned(), before, after]
        })
        .collect();
    let (size, table) = (rows.len(), Block::table(&["Setting", names[0], names[1]], 3, rows));
    blocks.push(match size {
        0 if blocks.is_empty() => {
            Block::Text("The two have the same settings and the same prompts.".to_owned())
        }
        0 => Block::Note("Every other setting is the same.".to_owned()),
        1..=OPEN_ROWS => table,
        _ => Block::fold(format!("{} differ", count(size, "setting")), vec![table]),
    });
    blocks
}

/// Each key whose values differ, with both.
pub fn differing<'a>(
    before: &'a BTreeMap<String, String>,
    after: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a str, [Option<&'a str>; 2])> {
    let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let both =
        move |key: &'a String| (key.as_str(), [before, after].map(|side| side.get(key).map(String::as_str)));
    keys.into_iter().map(both).filter(|(_, [before, after])| before != after)
}
