//! The first version of the files of `why`, `stress` and `measure`, and of results with owners' texts and own metrics.

use serde_json::json;

use crate::copy_of;

const FIXTURES: &str = "findings-1";

#[test]
fn each_result_makes_its_report() {
    let project = copy_of(FIXTURES);
    for (folder, words) in [
        ("why", "Added: When in doubt, wait."),
        ("stress", "market.pool_eth = 5"),
        ("comparison", "Notes that match FOMO"),
        ("comparison", "new: <span>"),
        ("comparison/runs/new/seed-1", "Compra todo."),
    ] {
        assert_eq!(project.run(&format!("report {folder} --json")).ok().json()["problem"], json!(null));
        assert!(project.read(&format!("{folder}/report.html")).contains(words), "{folder}: {words}");
    }
}

#[test]
fn a_run_repeats_with_its_owners_and_is_measured_as_it_was() {
    let (project, run) = (copy_of(FIXTURES), "comparison/runs/new/seed-1");
    project.run(&format!("audit {run}")).ok();
    let stored = project.read_json(&format!("{run}/summary.json"));
    let again = project.run(&format!("run {run}/scenario.toml --offline --chain native --json")).ok().json();
    assert_eq!(
        [&again["digest"], &again["metrics"]["fomo"]],
        [&stored["digest"], &stored["metrics"]["fomo"]]
    );

    let measured = project.run(&format!("measure {run} --set metric.size.mean=spend_pct --json")).ok().json();
    assert_eq!(measured["values"], project.read_json("measurement/measurement.json")["values"]);
    project.run("validate stress/worst.toml").ok();
}

#[test]
fn a_newer_format_is_refused() {
    for folder in ["why", "stress"] {
        let (project, file) = (copy_of(FIXTURES), format!("{folder}/{folder}.json"));
        project.write(&file, project.read(&file).replacen("\"format\": 1", "\"format\": 9", 1));
        project.run(&format!("report {folder}")).exits(2).says("format 9");
    }
}
