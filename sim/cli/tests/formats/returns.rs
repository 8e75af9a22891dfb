//! The first release valued each vault as if it alone sold. Its returns are never shown as if they were corrected.

use serde_json::{Value, json};

use crate::harness::Project;
use crate::{REPLAY, RESULTS, stored};

const OLD_WAY: &str = "the old way";

#[test]
fn the_audit_passes_and_says_how_the_returns_were_valued() {
    let project = stored();
    assert!(project.run("audit run").ok().stdout.contains(OLD_WAY));
    project.run(&format!("run market.toml {REPLAY} --out again")).ok();
    let [old, new] = ["run", "again"].map(|run| project.run(&format!("audit {run} --json")).ok().json());
    assert!(old["warnings"][0].as_str().unwrap().contains(OLD_WAY));
    assert_eq!(new["warnings"], json!([]));
    assert!(old["metrics"]["profitable_share"].is_number() && old["metrics"]["owner_profit_eth"].is_null());
}

#[test]
fn a_reused_result_and_its_report_say_so_and_a_new_one_does_not() {
    let project = stored();
    for (folder, _, command) in RESULTS.into_iter().filter(|(folder, ..)| *folder != "probe") {
        let old = project.run(&format!("{command} {REPLAY} --out {folder} --json")).ok().says(OLD_WAY);
        assert_eq!(old.json()["valuation"], "alone");
        assert!(project.read(&format!("{folder}/report.html")).contains(OLD_WAY));

        for _ in ["made", "reused"] {
            let new = project.run(&format!("{command} {REPLAY} --out new-{folder} --json")).ok();
            assert_eq!(new.json()["valuation"], "together");
            assert!(!(new.stderr + &project.read(&format!("new-{folder}/report.html"))).contains(OLD_WAY));
        }
    }
}

#[test]
fn a_merge_of_old_shards_says_so_and_is_not_taken_for_a_merge_of_new_ones() {
    let project = stored();
    let mut shard = project.read_json("sweep/sweep.json");
    shard["shard"] = json!("1/1");
    project.write("sweep/sweep.json", shard.to_string());
    assert_eq!(project.run("merge sweep --out whole --json").ok().says(OLD_WAY).json()["valuation"], "alone");
    let printed = project.run("merge sweep --out whole").ok().says("a verdict or a gate can be wrong").stdout;
    let next_seed = shard["seeds"].as_array().unwrap().last().unwrap().as_u64().unwrap() + 1;
    assert!(printed.contains(&format!("--set seed={next_seed}")), "{printed}");

    project.run(&format!("sweep pools.toml --no-cross-check {REPLAY} --shard 1/1 --out again")).ok();
    project.run("merge again --out whole").exits(2).says("valuation");
}

/// `scenarios/crowd.toml`'s baseline, as the first release wrote it.
fn released_crowd() -> (Project, Value) {
    let baseline = include_str!("released/crowd.baseline.json");
    let files = [("crowd.toml", include_str!("released/crowd.toml")), ("crowd.baseline.json", baseline)];
    (Project::with(&files), serde_json::from_str(baseline).unwrap())
}

const CHECK: &str = "check crowd.toml --chain native --no-cross-check";

fn check_with(project: &Project, baseline: &Value, metric: &str) -> String {
    let mut changed = baseline.clone();
    let record = changed["variants"].as_object_mut().unwrap().values_mut().next().unwrap();
    record["metrics"][metric] = json!(record["metrics"][metric].as_f64().unwrap() + 1e-9);
    project.write("crowd.baseline.json", changed.to_string());
    project.run(CHECK).exits(1).stdout
}

#[test]
fn a_released_baseline_passes_if_only_the_corrected_metrics_differ() {
    let (project, baseline) = released_crowd();
    let passed = project.run(CHECK).ok().stdout;
    assert!(passed.contains("differs only in profitable_share, median_return, which this release corrected"));
    let failed = check_with(&project, &baseline, "fees_eth");
    assert!(failed.contains("fees_eth moved") && !failed.contains("median_return"), "{failed}");
}

#[test]
fn a_new_baseline_is_held_to_its_returns_exactly() {
    let (project, _) = released_crowd();
    project.run(&format!("{CHECK} --update")).ok();
    assert!(!project.run(CHECK).ok().stdout.contains("corrected"));
    let baseline = project.read_json("crowd.baseline.json");
    for metric in ["median_return", "profitable_share", "owner_profit_eth"] {
        assert!(check_with(&project, &baseline, metric).contains(&format!("{metric} moved")));
    }
}
