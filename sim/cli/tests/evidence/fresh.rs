//! The commands that confirm a finding, run as they are printed.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::{Output, Project, Reply, Server};
use crate::{FAST, assert_has, two_prompts};

/// Runs the command that `output` suggests, through a shell.
fn confirm(project: &Project, output: &Output) -> Value {
    let arguments = output.stdout.lines().find_map(|line| line.strip_prefix("  prelaunch ")).unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(project.root()).arg("-c").arg(format!("\"$0\" {arguments} --no-cross-check --json"));
    Output::from(shell.arg(project.command().get_program()).output().unwrap()).ok().json()
}

fn sampling_seeds(requests: &[Value]) -> BTreeSet<u64> {
    requests.iter().map(|request| request["seed"].as_u64().unwrap()).collect()
}

#[test]
fn fresh_seeds_ask_a_fitted_cohorts_model_afresh_even_if_its_replies_were_stored() {
    let server = Server::start(|_| Reply::buy("OTTER", 2));
    let project = two_prompts(&server, "vaults = 40, agent = 'fitted', samples = 50", "experiment.seeds = 8");
    project.write("s.toml", project.read("s.toml").replace("cohort.pilot", "cohort.'pilot v1.2'"));
    let asked = project.run(&format!("compare s.toml {FAST} --set seed=5 --out o")).ok();
    let again = confirm(&project, &asked);
    assert_eq!((&again["seeds"][0], &again["model_calls"]), (&13.into(), &100.into()));
    let requests = server.requests();
    assert!(sampling_seeds(&requests[..100]).is_disjoint(&sampling_seeds(&requests[100..])));

    project.write(
        "s.toml",
        project.read("s.toml").replace("samples = 50", "samples_from = 'o/samples.jsonl.zst'"),
    );
    for (command, seed) in [("compare s.toml", 100), ("sweep s.toml --seeds 8", 200)] {
        let stored = project.run(&format!("{command} {FAST} --set seed={seed}")).ok();
        assert_has(&stored.stdout, "0 model calls sent");
        assert_eq!(confirm(&project, &stored)["model_calls"], 100);
    }
}

#[test]
fn an_exploratory_finding_becomes_the_primary_metric() {
    let scenario = "duration = '1h'\ntrace = 'none'\ncohort.crowd.vaults = 200\nvariant.few = {}\nvariant.many.cohort.crowd.vaults = 900";
    let project = Project::with(&[("s.toml", scenario)]);
    let again = confirm(&project, &project.run(&format!("compare s.toml {FAST}")).ok());
    assert!(
        ["volume_eth", "peak_buyers"].contains(&again["primary"].as_str().unwrap()),
        "{}",
        again["primary"]
    );
    assert_eq!((&again["results"][0]["verdict"], &again["seeds"][0]), (&"higher".into(), &11.into()));
}

#[test]
fn a_sweep_names_every_setting_that_it_cannot_tell_from_the_best() {
    let scenario = "duration = '1h'\ntrace = 'none'\ncohort.crowd = { vaults = 100, sliders.trading_activity = 5 }\n\
                    experiment = { primary = 'trade_rate', seeds = 6 }\n\
                    [sweep]\n'cohort.crowd.sliders.trading_activity' = [5, 1]\ndecision_stream = [0, 1, 2]";
    let project = Project::with(&[("s.toml", scenario)]);
    let output = project.run(&format!("sweep s.toml {FAST} --out o")).ok();
    let ranking = project.read_json("o/sweep.json")["ranking"].clone();
    let [first, second, third] = [0, 1, 2].map(|at| &ranking[at]["setting"]);
    let named = format!("cannot tell setting {first} from settings {second}, {third}.");
    assert_has(&output.stdout, &named);
    assert_has(project.read("o/report.html"), &format!("cannot tell it from settings {second}, {third}."));
    assert_eq!(ranking[3]["verdict"], "lower");
    assert_eq!(confirm(&project, &output)["settings"].as_array().unwrap().len(), 3);
}
