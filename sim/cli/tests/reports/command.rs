//! When a report is written, and where.

use std::fs;

use crate::harness::Project;
use crate::{CROWD, assert_shows, text_of};

fn after(command: &str) -> Project {
    let project = Project::with(&[("s.toml", CROWD)]);
    let output = project.run(&format!("{command} s.toml --chain native --out result")).ok();
    assert!(output.stdout.ends_with("Report: result/report.html\n"), "{}", output.stdout);
    project
}

#[test]
fn it_is_made_again_from_the_folder_alone() {
    let project = after("compare --no-cross-check");
    let first = project.read("result/report.html");
    fs::remove_file(project.path("s.toml")).unwrap();
    fs::remove_file(project.path("result/report.html")).unwrap();
    fs::rename(project.path("result"), project.path("moved")).unwrap();

    let made = project.run("report moved --json").ok().json();
    assert_eq!([&made["kind"], &made["report"]], ["comparison", "moved/report.html"]);
    assert_eq!(project.read("moved/report.html"), first);
    assert_eq!(project.run("report moved/runs/dear/seed-2 --json").ok().json()["kind"], "run");
}

#[test]
fn json_keeps_stdout_to_the_result() {
    let project = Project::with(&[("s.toml", CROWD)]);
    let output =
        project.run("run s.toml --chain native --out result --json").ok().says("Report: result/report.html");
    assert_eq!(output.json()["variant"], "usual");
}

#[test]
fn out_is_a_page_or_a_folder_and_never_overwrites_a_result() {
    let project = after("run");
    for (out, file) in [("new/a.html", "new/a.html"), ("b.HTM", "b.HTM"), ("site", "site/report.html")] {
        assert_eq!(
            project.run(&format!("report result --out {out}")).ok().stdout,
            format!("Report: {file}\n")
        );
        assert_eq!(project.read(file), project.read("result/report.html"));
    }
    let summary = project.read("result/summary.json");
    project.run("report result --out result/summary.json").exits(2).says("cannot create result/summary.json");
    assert_eq!(project.read("result/summary.json"), summary);
}

#[test]
fn what_is_no_result_is_refused() {
    let project = after("run");
    project.run("report nowhere").exits(2).says("there is no such folder");
    project.run("report s.toml").exits(2).says("it is a file");
    project.run("report .").exits(2).says("no finished result of run, compare");
    project.write("result/timeline.json", r#"{"format": 99}"#);
    project.run("report result").exits(2).says("Upgrade prelaunch");
}

#[test]
fn a_report_that_cannot_be_written_does_not_hide_the_result() {
    let project = after("run");
    fs::remove_file(project.path("result/report.html")).unwrap();
    fs::create_dir(project.path("result/report.html")).unwrap();
    let output =
        project.run("run s.toml --chain native --out result --json").ok().says("no report was written");
    assert!(output.json()["digest"].is_string() && !output.stderr.contains("Report:"));
}

#[test]
fn a_comparison_whose_runs_were_deleted_keeps_its_verdict() {
    let project = after("compare --no-cross-check");
    fs::remove_dir_all(project.path("result/runs")).unwrap();
    project.run("report result").ok();
    assert_shows(
        &project.read("result/report.html"),
        &["over 2 paired seeds", "the changes cannot be shown"],
    );
}

#[test]
fn a_shard_says_that_it_is_one_and_the_merge_is_ranked() {
    let project = Project::with(&[("s.toml", &format!("{CROWD}[sweep]\n'cohort.crowd.vaults' = [5, 10]"))]);
    for shard in [1, 2] {
        project
            .run(&format!("sweep s.toml --chain native --no-cross-check --shard {shard}/2 --out {shard}"))
            .ok();
    }
    let shard = text_of(&project.read("2/report.html"));
    assert!(
        shard.starts_with("This result is invalid or incomplete") && shard.contains("only shard 2/2"),
        "{shard}"
    );

    let sweep = project.run("merge 1 2 --out all --json").ok().json();
    let first = format!("with setting {}:", sweep["ranking"][0]["setting"]);
    let html = project.read("all/report.html");
    assert_shows(&html, &[&first, "needs fresh seeds", "Curves", "cohort.crowd.vaults = 10, variant = dear"]);
    assert_eq!(html.matches("class=\"heat\"").count(), 4);
    assert!(!html.contains("role=\"alert\""));
}
