//! The first version of a run with gas and bots.

use crate::copy_of;

#[test]
fn it_opens_in_every_reader_and_repeats() {
    let project = copy_of("bots-1");
    project.run("audit run").ok();
    project.run("report run").ok();
    let report = project.read("run/report.html");
    // The sandwich bot's buy raised what the sniper held, and its sale lowered that by more.
    assert!(
        report.contains("The sniper bot ") && report.matches("The rest passed between bots.").count() == 2
    );
    let rows = project.run("trace run --vault whale --json").ok().json_lines();
    assert!(rows.iter().any(|row| row["reason"] == "cut_to_gas"));
    project.run("export run --format transitions --out rows").ok();

    let (stored, again) =
        (project.read_json("run/summary.json"), project.run("run run/scenario.toml --json").ok().json());
    assert_eq!((&again["digest"], &again["bots"]), (&stored["digest"], &stored["bots"]));
    assert_eq!(stored["bots"].as_array().map(Vec::len), Some(3));
}
