//! Results whose replies were read by the first rules. `fixtures/first-reply-rules` was written by the first release.
//!
//! Its scripted server gave each vault one kind of reply: a buy that is drafted and then dropped, a call as XML, two
//! holds, and a whole call in a response that the server abandoned. The run kept only its trades.

use serde_json::{Value, json};

use crate::harness::{Project, Reply, Server};
use crate::{REPLAY, copy_of};

fn stored() -> Project {
    copy_of("first-reply-rules")
}

fn outcomes(project: &Project, run: &str) -> Value {
    let mut rows = project.run(&format!("trace {run} --json")).ok().json_lines();
    rows.sort_by_key(|row| row["vault"].to_string());
    rows.iter().map(|row| row["outcome"].clone()).collect()
}

#[test]
fn the_run_keeps_its_decisions_and_its_audit_counts_the_draft() {
    let project = stored();
    assert_eq!(outcomes(&project, "run"), json!(["settled", "invalid_reply", "invalid_reply", "settled"]));
    assert!(project.run("trace run --vault v/0").ok().stdout.contains("\nrecovered   [THINK]"));
    for format in ["transitions", "sft"] {
        project.run(&format!("export run --format {format} --out {format}")).ok();
    }
    let gaps = project.run("audit run --json").ok().json()["not_checked"].to_string();
    assert!(
        gaps.contains("1 of the model's decisions, which an earlier version took from a draft"),
        "{gaps}"
    );
}

#[test]
fn under_the_latest_rules_the_audit_fails_a_draft_that_was_traded() {
    let project = stored();
    let mut summary = project.read_json("run/summary.json");
    summary["reply_rules"] = 2.into();
    project.write("run/summary.json", summary.to_string());
    project.run("audit run").exits(1).says("the tool, against the model's reply").says("v/0");
}

#[test]
fn recorded_replies_are_read_anew_and_only_the_outage_is_asked_for_again() {
    let (project, server) = (stored(), Server::start(|_| Reply::observe("Back again.")));
    let line = "run s.toml --set trace=full";
    for source in ["", "--set model.local.replies=run/replies.jsonl.zst"] {
        project
            .run(&format!("{line} {REPLAY} {source}"))
            .exits(3)
            .says("v/3")
            .says("a failure of the server");
    }
    let url = format!("--set model.local.url={}", server.url());
    project.run(&format!("{line} --recording recording.sqlite --chain native --out live {url}"));
    project.run(&format!("{line} {REPLAY} --out replayed")).ok();
    assert_eq!(server.count(), 1);
    for run in ["live", "replayed"] {
        assert_eq!(outcomes(&project, run), json!(["observed", "settled", "observed", "observed"]));
    }
}

#[test]
fn samples_are_fitted_without_their_drafts_and_outages() {
    let project = stored();
    // It has 3 replies of each kind. Only those in XML trade, and the outages go.
    let fit = project.run("fit samples.jsonl.zst --json").ok().json();
    let rates = &fit["fits"][0];
    assert_eq!(rates["replies"], 9);
    assert_eq!(
        (&rates["measures"]["invalid_rate"], &rates["measures"]["buy_rate"]),
        (&json!(0.0), &json!(1.0 / 3.0))
    );
    let fitted = "--set cohort.v.agent=fitted --set cohort.v.samples_from=samples.jsonl.zst";
    let summary = project.run(&format!("run s.toml {REPLAY} {fitted} --json")).ok().json();
    assert_eq!(summary["agents"]["v"]["replies"], 9);
}
