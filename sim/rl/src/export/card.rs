//! The data card, whose header is what the `datasets` library reads.

mod training;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;
use std::path::Path;

use prelaunch_project::{escape_markdown, shareable_values, without_local_paths};

use super::row::{Cell, Row};
use super::{DatasetFormat, Manifest, RunEntry, Split};

pub(super) const CARD: &str = "README.md";
const MOST_LISTED: usize = 20;
const TITLE: &str = "# Trading agents: ";

const TRANSITIONS: &str = "\
A row is a step of one vault, from a poll to its next. Sort by `episode` and `step`. `manifest.json` names the numbers
of an observation. `reward` is the change in liquidation value, net of deposits, in ETH, and the five `reward_` parts add
up to it. It punishes every buy at first, so `horizon_return` looks further. `penalty` is in neither. `terminated` means
that the vault closed, and `truncated` that the run ended. Use `weight` for whatever is per decision, and never on rewards.
A vault's tokens are valued at its share of what they would fetch if its whole cohort sold together.";

const REPLIES: &str = "\
Only where `reply_source` is `model` or `tidied` did a model write the reply. Where it is `action`, the
reply was written from the action of an agent that is no model.";

const VERL: &str = "\
A row is a prompt, in verl's form. No reply is the right one: `reward_model.ground_truth` names the decision, at which the
`prelaunch` Python package scores a reply by forking the run. That needs the run's folder. The tools are in `extra_info`.";

const PREFERENCE: &str = "\
A row is a prompt with the best and the worst of up to four actions, in TRL's form. Each was played out from the same
decision on the same random draws, and the vault then held until the horizon. Surrogates reacted. No model was called, so
the other vaults that one drives (`replayed_vaults`) proposed what they had in the run. No model wrote either reply. A
pair is hindsight on one draw of the crowd, and says nothing sure of which action is better on average. Fees make most buys
lose to observing, so look at `chosen_tool` and `rejected_tool` before you train.";

const UNREAD: &str =
    "Where `prompt_was_read` is false, the prompt was rendered for this export, and no agent ever read it.";

const SIMULATED: &str = "\
The market is simulated. A name that ends in `_wei` is an exact decimal string. Train and test share no seed. Every column
is described in prelaunch's `docs/reference/datasets.md`.";

/// JSON Lines have no schema, and a reader that guesses one from the first rows fails at a later label or argument.
pub(super) fn features(row: &Row<'_>) -> String {
    let feature = |(name, cell): &(&str, Cell<'_>)| {
        let kind = match cell {
            Cell::Text(_) => "dtype: string",
            Cell::Whole(_) => "dtype: int64",
            Cell::Number(_) => "dtype: float64",
            Cell::Flag(_) => "dtype: bool",
            Cell::Floats(_) | Cell::MaybeFloats(_) => "list: float32",
            Cell::Texts(_) => "list: string",
            Cell::Objects(_) => "list: json",
            Cell::Group(_) => "dtype: json",
        };
        format!("  - name: {name}\n    {kind}\n")
    };
    row.0.iter().map(feature).collect()
}

/// The header holds only our own names, and nothing that a user wrote.
pub(super) fn text(manifest: &Manifest, features: &str) -> String {
    let mut card = "---\nconfigs:\n- config_name: default\n  data_files:\n".to_owned();
    card.extend(splits(manifest).map(|split| format!("  - split: {split}\n    path: {split}/*\n")));
    if !manifest.options.format.is_parquet() {
        card += &format!("dataset_info:\n  features:\n{features}");
    }
    card + "---\n\n" + &body(manifest)
}

/// Whether the folder has the card of some export.
pub(super) fn is_in(folder: &Path) -> bool {
    std::fs::read_to_string(folder.join(CARD)).is_ok_and(|card| card.contains(TITLE))
}

/// A user may have added to it.
pub(super) fn is_whole(manifest: &Manifest, folder: &Path) -> bool {
    let (body, card) = (body(manifest), std::fs::read_to_string(folder.join(CARD)).unwrap_or_default());
    body.lines().last().is_some_and(|last| card.contains(last))
}

fn splits(manifest: &Manifest) -> impl Iterator<Item = Split> {
    Split::ALL.iter().copied().filter(|&split| manifest.rows_in(split) > 0)
}

fn body(manifest: &Manifest) -> String {
    let options = &manifest.options;
    let about = match options.format {
        DatasetFormat::Transitions => TRANSITIONS.to_owned(),
        DatasetFormat::Sft => format!("A row is a prompt and its reply, as `messages`.\n{REPLIES}\n{UNREAD}"),
        DatasetFormat::Trl => {
            format!("A row is a `prompt` and its `completion`, for TRL.\n{REPLIES}\n{UNREAD}")
        }
        DatasetFormat::Verl => format!("{VERL}\n{UNREAD}"),
        DatasetFormat::Preference => format!("{PREFERENCE}\n{UNREAD}"),
    };
    let mut card = format!(
        "{TITLE}{}\n\n{about}\n\n{}{SIMULATED}\n\n| | |\n|---|---|\n",
        options.format,
        training::advice(manifest)
    );

    let mut facts =
        vec![("Made by".to_owned(), format!("prelaunch {}, format {}", manifest.version, manifest.format))];
    let mut fact =
        |name: &str, value: String| facts.extend((!value.is_empty()).then(|| (name.to_owned(), value)));
    for split in splits(manifest) {
        let seeds: BTreeSet<_> =
            manifest.runs.iter().filter(|run| run.split == split).map(|run| run.seed).collect();
        fact(
            &format!("Rows in `{split}`"),
            format!("{}, from seeds {}", manifest.rows_in(split), listed(seeds)),
        );
    }
    fact("Rows by `agent`", listed(manifest.agents.iter().map(|(kind, rows)| format!("{kind} {rows}"))));
    fact("Runs", manifest.runs.len().to_string());
    fact("Independent draws", draws(manifest));
    fact("Variants", listed(manifest.runs.iter().map(|run| &run.variant).collect::<BTreeSet<_>>()));
    fact("Settings", listed(settings(manifest)));
    fact("Cohorts", listed(&options.cohorts));
    fact("Outcomes", listed(&options.outcomes));
    fact("Labels, by fixed rules", listed(&options.labels));
    fact("Share of observations kept", options.keep_observations.to_string());
    fact("Sample", listed(options.sample));
    if options.format != DatasetFormat::Verl {
        fact("Horizon", options.horizon.to_string());
    }
    if options.format == DatasetFormat::Transitions || options.format.imitates() {
        fact("Penalty for an invalid reply", format!("{} ETH", options.invalid_penalty));
    }
    fact("Episodes are whole", listed(manifest.whole_episodes));
    card.extend(facts.iter().map(|(name, value)| format!("| {name} | {} |\n", escape_markdown(value))));
    let warnings = manifest.warnings.iter().map(|warning| escape_markdown(&without_local_paths(warning)));
    card.extend(warnings.map(|warning| format!("\nWarning: {warning}.\n")));
    card
}

fn draws(Manifest { independent_draws: draws, runs, .. }: &Manifest) -> String {
    if *draws == runs.len() {
        return format!("{draws}, one for each run");
    }
    let advice = "To give each setting its own, use sweep with the flag --fresh-draws";
    format!(
        "{draws}, shared by the {} runs: those of one seed have the same vaults and the same luck. {advice}",
        runs.len()
    )
}

/// Each distinct setting of the sweeps, such as `(market.fee=1%)`.
fn settings(manifest: &Manifest) -> BTreeSet<String> {
    let mut axes = BTreeMap::<&str, BTreeSet<&String>>::new();
    for (key, value) in manifest.runs.iter().flat_map(|run| &run.settings) {
        axes.entry(key).or_default().insert(value);
    }
    let mut shown = BTreeMap::new();
    for (key, values) in axes {
        let shared = shareable_values(key, &Vec::from_iter(values.iter().copied().cloned()));
        shown.extend(zip(values, shared).map(|(value, shared)| ((key, value), format!("{key}={shared}"))));
    }
    let setting = |run: &RunEntry| {
        let values = run.settings.iter().map(|(key, value)| shown[&(key.as_str(), value)].clone());
        format!("({})", values.collect::<Vec<_>>().join(", "))
    };
    manifest.runs.iter().filter(|run| !run.settings.is_empty()).map(setting).collect()
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items.by_ref().take(MOST_LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
