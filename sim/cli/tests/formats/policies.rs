//! The first version of a run with policies: a saved text episode, with a function as the opponent.

use serde_json::json;

use crate::copy_of;

const FIXTURES: &str = "policy-1";
const ACTIONS: &str = "episode/actions.jsonl.zst";

#[test]
fn it_opens_in_every_reader_and_repeats_without_python() {
    let project = copy_of(FIXTURES);
    project.run("audit episode").ok();
    let report = project.run("report episode --json").ok().json();
    assert!(report["problem"].as_str().unwrap().starts_with("1 of 4 replies in the cohort `learner`"));
    let rows = project.run("trace episode --vault learner --json").ok().json_lines();
    let outcomes = Vec::from_iter(rows.iter().map(|row| row["outcome"].as_str().unwrap()));
    assert_eq!(outcomes, ["settled", "invalid_reply", "rejected", "observed"]);
    let exported = project.run("export episode --format preference --out pairs --json").ok().json();
    assert_eq!(exported["options"]["cohorts"], json!(["learner", "rival"]));

    let again = project.run("run episode/scenario.toml --json").ok().json();
    assert_eq!(again["digest"], project.read_json("episode/summary.json")["digest"]);
    project.run("run episode/scenario.toml --seed 2").exits(2).says("what its policy did in another run");
}

#[test]
fn actions_that_are_newer_or_lack_their_end_are_refused() {
    let project = copy_of(FIXTURES);
    let text = String::from_utf8(project.contents(ACTIONS)).unwrap();
    for (changed, message) in [
        (&*text.replacen("\"format\":1", "\"format\":9", 1), "format 9"),
        (&text[..text.find("{\"digest").unwrap()], "cut short"),
    ] {
        project.write(ACTIONS, zstd::encode_all(changed.as_bytes(), 0).unwrap());
        project.run("run episode/scenario.toml").exits(2).says("actions.jsonl.zst").says(message);
    }
}
