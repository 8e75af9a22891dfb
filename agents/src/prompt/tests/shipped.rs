use std::path::Path;

use prelaunch_scenario::Scenario;

use super::{Prompt, SCENARIO, render, scenario};
use crate::prompt::shipped::{PREFIX, names};

fn text(name: &str) -> String {
    render(&Prompt::shipped(name).unwrap()).text()
}

#[test]
fn the_default_prompt() {
    insta::assert_snapshot!(render(&Prompt::built_in()).text());
}

#[test]
fn the_compact_prompt() {
    insta::assert_snapshot!(text("compact.md"));
}

/// Stored replies are tied to these hashes, so a change to the files or the rendering means asking the model again.
#[test]
fn the_fee_variants_keep_their_hashes() {
    let hashes = ["fee-first.md", "fee-last.md"].map(|name| Prompt::shipped(name).unwrap().hash());
    insta::assert_snapshot!(hashes.join("\n"));
}

#[test]
fn the_fee_warning_adds_one_sentence_to_the_compact_prompt() {
    let added = " Fees ruin most traders, so when in doubt, record an observation.";
    assert_eq!(text("fee-warning.md"), text("compact.md").replace("2.3%.", &format!("2.3%.{added}")));
    assert!(text("fee-warning.md").contains(added));
}

#[test]
fn every_file_in_the_folder_is_shipped_and_passes_its_check() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("prompts");
    let entries = [folder.clone(), folder.join("failures")].into_iter().flat_map(|at| at.read_dir().unwrap());
    assert_eq!(entries.filter(|entry| entry.as_ref().unwrap().path().is_file()).count(), names().count());

    let late = "token.PLUM.launch_at = \"1h\"\ntoken.OTTER.launch_at = \"1h\"";
    let empty_at_first =
        SCENARIO.replace("\"WAFFLE\", \"SIGMA\", ", "").replace("token.PLUM.launch_at = \"1d 2h\"", late);
    let with_quotes = Scenario { quotes: Some(Default::default()), ..scenario() };
    let scenarios = [scenario(), with_quotes, Scenario::parse(&empty_at_first).unwrap()];
    for name in names() {
        let name = name.strip_prefix(PREFIX).unwrap();
        let prompt = Prompt::load(&folder.join(name)).unwrap();
        assert_eq!(prompt.hash(), Prompt::shipped(name).unwrap().hash());
        let passes = |scenario: &Scenario| {
            prompt.check(scenario, &scenario.cohorts[0], &Default::default(), None).is_ok()
        };
        // The part that shows quotes is empty without them, and the compact prompts never show them.
        let (is_part, is_compact) = (name == "quotes.md", name == "compact.md" || name.starts_with("fee-"));
        assert_eq!(scenarios.each_ref().map(passes), [!is_part, !is_compact, !is_part], "{name}");
    }
}

#[test]
fn the_fee_variants_differ_only_in_where_one_note_stands() {
    let [first, last] = ["fee-first.md", "fee-last.md"].map(|name| render(&Prompt::shipped(name).unwrap()));
    let (note, rest) = first.user.split_once('\n').unwrap();
    assert!(note.contains("2.3%") && !rest.to_lowercase().contains("fee"));
    assert_eq!((last.system, last.user), (first.system.clone(), format!("{rest}\n{note}")));
}

#[test]
fn each_failure_differs_from_its_fix_in_one_matter() {
    let mut report = String::new();
    for name in names() {
        let Some(failure) = name[PREFIX.len()..].strip_suffix("-before.md") else { continue };
        let [before, after] = ["before", "after"].map(|stage| text(&format!("{failure}-{stage}.md")));
        assert_eq!(after, text("default.md"));
        report += &format!("# {failure}\n");
        for (stage, own, other) in [("before", &before, &after), ("after", &after, &before)] {
            let sections = Vec::from_iter(own.lines().filter_map(|line| line.strip_prefix("## ")));
            report += &format!("{stage}: {}\n", sections.join(", "));
            for line in own.lines().filter(|&line| other.lines().all(|theirs| theirs != line)) {
                report += &format!("    {line}\n");
            }
        }
    }
    insta::assert_snapshot!(report);
}
