//! Each stored file opens whole, with the values that its scenario and its scripted replies dictate.

use serde_json::{Value, json};

use crate::{REPLAY, RESULTS, copy_of, stored};

#[test]
fn a_trace_has_every_decision_with_its_request_and_amounts() {
    let project = stored();
    for (run, fee) in
        [("run", 0.02), ("comparison/runs/dear/seed-2", 0.04), ("sweep/runs/setting-2/seed-1", 0.02)]
    {
        let rows = project.run(&format!("trace {run} --json")).ok().json_lines();
        let of = |vault: &str, field: &str| -> Value {
            rows.iter().filter(|row| row["vault"] == vault).map(|row| row[field].clone()).collect()
        };
        assert_eq!(rows.len(), 15);
        assert_eq!(of("pilot/0", "time"), json!([0, 900, 1800]));
        assert_eq!(
            of("pilot/0", "eth_wei"),
            json!(["1000000000000000000", "500000000000000000", "250000000000000000"])
        );
        assert!((of("pilot/0", "fees_eth")[0].as_f64().unwrap() - fee).abs() < 1e-6);
        assert_eq!(of("pilot/0", "content")[2], "Half of it.");
        assert_eq!(of("pilot/0", "request")[0]["messages"][0]["content"], "You are pilot/0.");
        assert_eq!(of("pilot/1", "outcome"), json!(["observed", "observed", "observed"]));
        assert_eq!(of("pilot/1", "labels")[0], json!(["fee_led"]));
    }
}

#[test]
fn the_run_passes_its_audit() {
    stored().run("audit run").ok();
}

#[test]
fn each_result_makes_its_report() {
    let project = stored();
    for (folder, ..) in RESULTS {
        let made = project.run(&format!("report {folder} --json")).ok().json();
        assert_eq!((&made["kind"], &made["problem"]), (&json!(folder), &Value::Null));
        assert!(project.read(&format!("{folder}/report.html")).contains("scripted-test-server"));
    }
}

#[test]
fn a_probes_report_has_no_row_for_a_measure_that_it_lacks() {
    let project = stored();
    project.run("report probe").ok();
    let report = project.read("probe/report.html");
    assert!(report.contains("Buy rate") && !report.contains("First row share"));
}

#[test]
fn replies_are_exported_as_they_were() {
    let project = stored();
    project.run("export run --format replies --out again.jsonl").ok();
    assert_eq!(project.read("again.jsonl"), project.read("replies.jsonl"));
    // Six calls on each of two seeds, and ten points.
    let all =
        project.run("export comparison sweep probe --format replies --out all.jsonl --json").ok().json();
    assert_eq!(all["records"], 22);
}

#[test]
fn data_sets_are_exported_with_every_decision() {
    let project = stored();
    // Four runs, each with 15 decisions, of which 6 are the model's.
    for (format, rows) in [("transitions", 60), ("sft", 24)] {
        let line = format!("export comparison --format {format} --out {format} --json");
        assert_eq!(project.run(&line).ok().json()["rows"], rows, "{format}");
    }
    let shards =
        project.files().into_iter().filter(|file| file.starts_with("sft/") && file.ends_with(".jsonl"));
    let text: String = shards.map(|file| project.read(&file)).collect();
    assert_eq!(
        text.lines().filter(|row| row.contains("You are pilot/0.") && row.contains("Half of it.")).count(),
        12
    );
}

/// A release that changes the market's rules on purpose changes the digest, and must say so here.
#[test]
fn the_run_repeats_from_the_recording_the_file_of_replies_and_its_own_folder() {
    let project = stored();
    let digest = &project.read_json("run/summary.json")["digest"];
    for (out, line) in [
        ("a", "market.toml --recording recording.sqlite"),
        ("b", "market.toml --set model.local.replies=replies.jsonl"),
        ("c", "run/scenario.toml"),
    ] {
        let again =
            project.run(&format!("run {line} --offline --chain native --json --out {out}")).ok().json();
        assert_eq!(
            (&again["digest"], &again["cohorts"]["pilot"]["metrics"]["volume_eth"]),
            (digest, &json!(1.75))
        );
    }
}

#[test]
fn the_baseline_passes_its_own_scenario_and_fails_another() {
    let (project, check) = (stored(), format!("check market.toml {REPLAY} --no-cross-check"));
    assert!(project.run(&check).ok().stdout.contains("gives the stored digest"));
    assert!(project.run(&format!("{check} --set market.fee=3%")).exits(1).stdout.contains("fees_eth moved"));
}

#[test]
fn the_samples_and_the_profile_still_belong_to_their_prompt() {
    let project = stored();
    let fitted =
        format!("run market.toml {REPLAY} --json --set cohort.pilot.agent=fitted --set cohort.pilot");
    let [from_samples, from_profile] = ["samples_from=probe/samples.jsonl.zst", "profile=fit/default.toml"]
        .map(|source| project.run(&format!("{fitted}.{source}")).ok().json());
    assert_eq!(from_samples["agents"]["pilot"]["replies"], 10);
    assert_eq!(from_profile["agents"]["pilot"]["replies"], 10);
    // A later release may fit the same replies in another way, but a stored profile must act as it did.
    let many =
        project.run(&format!("{fitted}.profile=fit/default.toml --set cohort.pilot.vaults=50")).ok().json();
    assert_eq!(many["digest"], "725c0c1ec2d8a5d8599e48e205f4e81c92f0284f10876b9fd01ecad7ead11198");
}

#[test]
fn a_released_baseline_of_fitted_agents_says_why_it_moved_and_how_to_update_it() {
    let project = stored();
    let check = format!(
        "check market.toml {REPLAY} --no-cross-check --set cohort.pilot.agent=fitted --set cohort.pilot"
    );
    let stored = format!("{check}.samples_from=probe/samples.jsonl.zst");
    let why = "an earlier release, whose fitted agents were of another kind";
    assert!(project.run(&stored).exits(1).stdout.contains(why));
    // The recorded replies answer the questions of that release.
    project.run(&format!("{check}.samples=10")).exits(3).says(why);
    project.run(&format!("{stored} --update")).ok();
    project.run(&stored).ok();
    assert!(!project.run(&format!("{stored} --set market.fee=3%")).exits(1).stdout.contains(why));
}

#[test]
fn a_profile_of_rules_runs_as_it_did_and_so_does_the_copy_in_its_runs_folder() {
    let project = copy_of("profile-2");
    let crowd = "vaults = 60, profile = 'rules.toml', sliders.trading_activity = [1, 1, 1, 1, 1], strategies = [\
                 { text = 'Buy a lot', share = '20%' }, { text = 'NEVER sell.', share = '20%' }, { rule = 'hold_leader', share = '20%' }]";
    project.write(
        "s.toml",
        format!(
            "duration = '3h'\nmarket.tokens = ['OTTER', 'WAFFLE', 'SIGMA']\ncohort.crowd = {{ {crowd} }}"
        ),
    );
    for line in ["run s.toml --out a", "run a/scenario.toml --out b"] {
        let run = project.run(&format!("{line} --chain native --json")).ok().json();
        assert_eq!(run["digest"], "006f138655bd93fe2e1190627cab0b621f9ddaa360c18ec80569af8362084e41");
    }
    project.run("audit a").ok();
}
