//! `export` of data sets, through the binary. `sim/rl` tests what is in the rows.

#![allow(clippy::unwrap_used)]

#[path = "../harness/mod.rs"]
mod harness;

use std::collections::BTreeSet;

use harness::Project;
use serde_json::{Value, json};

const FAST: &str = "--chain native --no-cross-check";
const CROWD: &str = "duration = '20m'\nmarket.tokens = ['OTTER', 'WAFFLE']\n[cohort.crowd]\nvaults = 3\n";

fn project(more: &str) -> Project {
    Project::with(&[("s.toml", &format!("{CROWD}{more}"))])
}

fn seeds_in(project: &Project, shard: &str) -> BTreeSet<u64> {
    let seed = |line: &str| line.parse::<Value>().unwrap()["seed"].as_u64().unwrap();
    project.read(shard).lines().map(seed).collect()
}

#[test]
fn a_comparison_is_sized_first_and_split_by_seed() {
    let project = project("[variant.a]\n[variant.b]\nmarket.fee = '5%'");
    project.run(&format!("compare s.toml --seeds 6 {FAST} --out c")).ok();
    let estimate = project.run("export c --format sft --dry-run --out d --json").ok().json();
    assert!(!project.path("d").exists());
    let written = project
        .run("export c c/runs/a/seed-1 --format sft --out d --json")
        .ok()
        .says("Writing 144 rows, about ");
    let manifest = written.json();
    assert_eq!(manifest, project.read_json("d/manifest.json"));
    assert_eq!(json!([estimate["rows"], estimate["exact"]]), json!([manifest["rows"], true]));
    assert!((estimate["bytes"].as_f64().unwrap() / manifest["bytes"].as_f64().unwrap() - 1.0).abs() < 0.2);

    assert_eq!(seeds_in(&project, "d/train/00000.jsonl"), [1, 2, 3, 4, 6].into());
    assert_eq!(seeds_in(&project, "d/test/00000.jsonl"), [5].into());
    assert!(project.read("d/README.md").contains("| Rows in `test` | 24, from seeds 5 |"));
    project.run("export c --format sft --test-every 3 --out thirds").ok();
    assert_eq!(seeds_in(&project, "thirds/test/00000.jsonl"), [3, 6].into());

    project.run("export c/runs/a/seed-1 --format sft --out one").ok().says("one seed cannot be split");
    assert!(project.path("one/train").exists() && !project.path("one/test").exists());
    project.run("export c/runs/a/seed-5 --format sft --out five").ok().says("every row is in `test`");
    assert!(project.read("d/test/00000.jsonl").starts_with(&project.read("five/test/00000.jsonl")));
}

#[test]
fn a_sweep_names_its_settings_and_needs_one_list_of_tokens_for_transitions() {
    let project = project("[sweep]\n'market.tokens' = [['OTTER', 'WAFFLE'], ['OTTER']]\n");
    project.run(&format!("sweep s.toml --seeds 2 --set trace=none {FAST} --out s")).ok();
    project.run("export s --format transitions --out d").exits(2).says("different tokens");
    let manifest = project.run("export s --format verl --out d --json").ok().json();
    assert_eq!(manifest["rows"], 48);
    let settings =
        |run: usize| manifest["runs"][run]["settings"]["market.tokens"].as_str().unwrap().contains("WAFFLE");
    assert_eq!([0, 1, 2, 3].map(settings), [true, true, false, false]);
    assert!(project.read("d/README.md").contains("| Settings | (market.tokens="));
}

#[test]
fn the_same_export_is_printed_again_and_nothing_is_overwritten() {
    let project = project("");
    project.run("run s.toml --chain native --out r").ok();
    let export = |rest: &str| project.run(&format!("export r --format transitions {rest}"));
    let first = export("--out deep/d").ok().stdout;
    assert!(first.starts_with("Wrote 12 rows (12 train, 0 test) in 1 shard"), "{first}");
    assert_eq!(export("--out deep/d").ok().says("holds this export already").stdout, first);
    let manifest = project.read("deep/d/manifest.json");
    for rest in ["--out deep/d --horizon 2h", "--out r", "--out s.toml", "--out ."] {
        export(rest).exits(2).says("overwrites nothing");
    }
    export("--out s.toml/d").exits(2).says("cannot create");
    assert_eq!((project.read("deep/d/manifest.json"), project.read("s.toml")), (manifest, CROWD.to_owned()));
}

#[test]
fn what_cannot_be_exported_is_explained() {
    let project = project("");
    project.run("run s.toml --chain native --out r").ok();
    for (arguments, advice) in [
        ("r --format minari", "Python package"),
        ("nowhere --format sft", "no finished run"),
        ("r --format replies --sample 3", "none of the options"),
        ("r --format sft --outcome won", "invalid_reply"),
        ("r --format sft --label lucky", "fee_led"),
        ("r --format sft --horizon soon", "such as 30m"),
        ("r --format sft --keep-observations NaN", "from 0 to 1"),
    ] {
        project.run(&format!("export {arguments} --out d")).exits(2).says(advice);
        assert!(!project.path("d").exists());
    }
}

#[test]
fn an_export_that_has_lost_a_file_names_it() {
    let project = project("");
    project.run("run s.toml --chain native --out r").ok();
    let export = || project.run("export r --format sft --out d");
    export().ok();
    for file in ["d/README.md", "d/manifest.json", "d/train/00000.jsonl"] {
        let whole = project.read(file);
        project.write(file, &whole[..whole.len() - 9]);
        export().exits(2).says(file);
        std::fs::remove_file(project.path(file)).unwrap();
        export().exits(2).says(file);
        project.write(file, whole);
    }
    project.write("d/README.md", project.read("d/README.md") + "\nOur own notes.\n");
    export().ok().says("holds this export already");
}

/// The Python package's tests read a card with parsers of YAML and Markdown.
#[test]
fn the_card_has_names_as_text_and_no_local_folder() {
    let server = harness::Server::start(|_| harness::Reply::text("No idea."));
    let project = project(&format!("agent = 'llm'\n{}[variant.'[a](b)']\n", server.model("local")));
    let root = project.root().display().to_string();
    project.write("one.md", "Wait.");
    let sweep =
        format!("sweep s.toml --seeds 1 {FAST} --out s --set sweep.cohort.crowd.prompt=['{root}/one.md']");
    project.run(&sweep).exits(3);
    project.run(&format!("export {root}/s --format verl --out d")).ok();
    let card = project.read("d/README.md");
    for text in [r"| Variants | \[a\](b) |", "(cohort.crowd.prompt=…/one.md)", "Warning: …/s is invalid"]
    {
        assert!(card.contains(text), "{card}");
    }
    assert!(!card.contains(&root), "{card}");
}
