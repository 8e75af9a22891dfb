//! A finished result that has lost a file is rebuilt or refused by name. It is never taken for whole.

use std::fs;

use crate::harness::{Project, Reply, Server, files_in};
use crate::{CROWD, FAST, pilot, server};

const VARIANTS: &str = "[variant.a]\n[variant.b]\ndecision_stream = 1\n";
const GRID: &str = "[sweep]\n'market.fee' = ['1%', '5%']\n";
const FITTED: &str = "[cohort.fitted]\nvaults = 3\nagent = 'fitted'\nsamples = 20\nprompt = 'prompt.md'\n";

fn project(server: &Server, more: &str) -> Project {
    Project::with(&[("s.toml", &format!("{}{more}", pilot(server))), ("prompt.md", "Be bold.")])
}

/// Deletes each file of `out` in turn, halves it and drops its last line, and gives the command again.
fn lose_each_file(project: &Project, line: &str, out: &str, document: &str) {
    let line = format!("{line} --out {out} --json");
    let first = project.run(&line).ok().stdout;
    let is_tried =
        |file: &String| !file.contains(".prelaunch") && (!file.contains("seed-") || file.contains("seed-2"));
    for file in files_in(&project.path(out)).into_iter().filter(is_tried) {
        let path = format!("{out}/{file}");
        let whole = project.contents(&path);
        let stored = fs::read(project.path(&path)).unwrap();
        let last_line =
            stored[..stored.len() - 1].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        for kept in [None, Some(stored.len() / 2), Some(last_line)] {
            match kept {
                // That is an unfinished result, which is resumed.
                None if file == document => continue,
                None => fs::remove_file(project.path(&path)).unwrap(),
                Some(kept) => project.write(&path, &stored[..kept]),
            }
            let output = project.run(&line);
            let name = file.rsplit('/').next().unwrap();
            if output.code == Some(2) || file == "spending.json" {
                output.says(name);
            } else {
                assert_eq!(output.ok().stdout, first, "{path}");
                // A summary counts the calls of the command that wrote it.
                assert!(
                    project.contents(&path) == whole || name == "summary.json",
                    "{path}, cut to {kept:?}"
                );
            }
            project.write(&path, &stored);
        }
    }
}

#[test]
fn each_file_of_a_run_and_of_its_labels() {
    let server = server();
    let project = project(&server, FITTED);
    lose_each_file(&project, "run s.toml --chain native", "run", "summary.json");
    lose_each_file(&project, "label run", "labels", "labels.json");
    assert_eq!(server.count(), 26, "nothing is asked twice");
}

#[test]
fn each_file_of_a_probe_and_of_its_fit() {
    let server = server();
    let project = project(&server, "");
    lose_each_file(&project, "probe s.toml --points 20 --chain native", "probe", "probe.json");
    lose_each_file(&project, "fit probe", "fit", "fit.json");
}

#[test]
fn each_file_of_a_comparison() {
    let server = server();
    lose_each_file(&project(&server, VARIANTS), &format!("compare s.toml {FAST}"), "o", "comparison.json");
}

#[test]
fn each_file_of_a_shard_and_of_a_merge() {
    let project = Project::with(&[("s.toml", &format!("{}{GRID}", CROWD.replace("2h", "10m")))]);
    lose_each_file(&project, &format!("sweep s.toml {FAST} --shard 1/2"), "a", "sweep.json");
    project.run(&format!("sweep s.toml {FAST} --shard 2/2 --out b")).ok();
    lose_each_file(&project, "merge a b", "m", "sweep.json");

    project.write("b/runs/setting-1/seed-2/events.parquet", "PAR1");
    project.run("merge a b --out n").exits(2).says("runs/setting-1/seed-2/events.parquet is cut short");
}

#[test]
fn lost_runs_and_tables_are_rebuilt_with_no_call() {
    let server = server();
    let (project, sweep) = (project(&server, GRID), format!("sweep s.toml {FAST} --out o"));
    project.run(&sweep).ok();
    let stored =
        || (project.files(), project.read("o/results.csv"), project.read("o/sweep.json"), server.count());
    let before = stored();
    fs::remove_dir_all(project.path("o/runs/setting-2")).unwrap();
    fs::remove_file(project.path("o/results.csv")).unwrap();
    let output =
        project.run(&sweep).ok().says("o/results.csv was missing").says("o/runs/setting-2/seed-1 is missing");
    assert!(!output.stderr.contains("nothing ran"));
    let (mut after, mut before) = (stored(), before);
    [&mut after.0, &mut before.0]
        .into_iter()
        .for_each(|files| files.retain(|file| !file.contains(".prelaunch.lock")));
    assert_eq!(after, before);
    project.run(&sweep).ok().says("nothing ran");
}

#[test]
fn both_files_of_the_fitted_agents_probe_are_missed() {
    let server = server();
    let (project, run) = (project(&server, FITTED), "run s.toml --chain native --out o");
    project.run(run).ok();
    for file in ["o/samples.jsonl.zst", "o/probe-replies.jsonl.zst"] {
        fs::remove_file(project.path(file)).unwrap();
    }
    project.run("export o --format replies --out r.jsonl").ok().says("no probe-replies.jsonl.zst");
    project.run(run).ok().says("o/samples.jsonl.zst is missing");
    assert_eq!(project.run("export o --format replies --out r.jsonl --json").ok().json()["records"], 26);
}

#[test]
fn a_rebuild_that_would_cost_calls_or_change_the_result_changes_nothing() {
    let (server, other) = (server(), Server::start(|_| Reply::observe("Not today.")));
    let (project, compare) = (project(&server, VARIANTS), format!("compare s.toml {FAST} --out o"));
    project.run(&compare).ok();
    let elsewhere = format!("--recording other.sqlite --set model.local.url={}", other.url());
    project.run(&format!("compare s.toml {FAST} --out other {elsewhere}")).ok();
    fs::remove_file(project.path("o/runs/b/seed-2/timeline.json")).unwrap();
    let stored =
        || ["o/comparison.json", "o/runs/b/seed-2/replies.jsonl.zst"].map(|file| project.contents(file));
    let (before, calls) = (stored(), server.count());

    for (recording, why) in [("none.sqlite", "no reply is recorded"), ("other.sqlite", "give another result")]
    {
        let output = project.run(&format!("{compare} --recording {recording}"));
        output.exits(2).says("o/runs/b/seed-2/timeline.json is missing").says(why);
        assert!(stored() == before && server.count() == calls);
        assert!(!project.files().iter().any(|file| file.contains("scratch")));
    }

    // As the refusal advises. Only the damaged run is done again.
    fs::remove_file(project.path("o/comparison.json")).unwrap();
    project.run(&format!("{compare} --recording none.sqlite")).ok();
    assert!(project.path("o/runs/b/seed-2/timeline.json").exists());
    assert_eq!(server.count(), calls + 6);
}

#[test]
fn no_export_or_labelling_leaves_out_a_lost_run() {
    let server = server();
    let project = project(&server, &format!("{VARIANTS}{GRID}"));
    for (command, run) in [("compare", "runs/b/seed-2"), ("sweep", "runs/setting-3/seed-1")] {
        project.run(&format!("{command} s.toml {FAST} --out {command}")).ok();
        let replies = format!("export {command} --format replies --out r.jsonl");
        project.run(&replies).ok();
        let (good, run) = (project.read("r.jsonl"), format!("{command}/{run}"));
        let refused = |fault: &str| {
            project.run(&replies).exits(2).says(fault);
            for format in ["transitions", "sft", "verl", "preference"] {
                project.run(&format!("export {command} --format {format} --out d")).exits(2).says(fault);
            }
            assert!(project.read("r.jsonl") == good && !project.path("d").exists());
        };
        fs::remove_file(project.path(&format!("{run}/replies.jsonl.zst"))).unwrap();
        refused(&format!("{run}/replies.jsonl.zst is missing"));
        fs::remove_dir_all(project.path(&run)).unwrap();
        refused(&format!("{run} is missing"));
        project.run(&format!("label {command}")).exits(2).says(&format!("{run} is missing"));
        project.run(&format!("run s.toml --chain native --seed 9 --out {run}")).ok();
        refused(&format!("{run}/summary.json belongs to another run"));
    }
}

#[test]
fn a_checks_export_misses_a_lost_run_until_it_is_run_again() {
    let server = server();
    let (project, check) = (project(&server, VARIANTS), format!("check s.toml --update {FAST} --out o"));
    let export = || project.run("export o --format replies --out r.jsonl --json");
    project.run(&check).ok();
    fs::remove_dir_all(project.path("o/s/exact/b")).unwrap();
    export().exits(2).says("o/s/exact/b/seed-1/replies.jsonl.zst is missing");

    let mut unlisted = project.read_json("o/check.json");
    unlisted.as_object_mut().unwrap().remove("reply_files");
    project.write("o/check.json", unlisted.to_string());
    export().ok().says("a deleted run may go unnoticed");

    project.run(&check).ok();
    assert_eq!(export().ok().json()["records"], 12);
}
