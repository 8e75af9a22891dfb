//! Fits to too little.

use serde_json::Value;

use crate::harness::{Reply, Server};
use crate::{FAST, assert_has, compare, two_prompts, verdicts};

const GATES: &str = "
gate = [{ metric = 'paralysis', max_decrease = 0.9 }, { metric = 'sell_cascades', max = 0 }]
experiment.seeds = 8";

/// It trades in this many of 100 replies, whatever the prompt.
fn trading(percent: u64) -> Server {
    Server::start(move |request| match request["seed"].as_u64().unwrap() % 100 < percent {
        true => Reply::buy("OTTER", 2),
        false => Reply::observe("Waiting."),
    })
}

#[track_caller]
fn assert_no_verdict(found: &Value, why: &str) {
    assert!(verdicts(&found["results"]).iter().all(|&verdict| verdict == "inconclusive"));
    assert_eq!(verdicts(&found["gates"]), ["undecided", "undecided"]);
    assert_eq!([&found["results"][0]["interval"], &found["fits"][0]["score"]["act"]], [&Value::Null; 2]);
    for field in [&found["alerts"][0], &found["results"][0]["advice"], &found["gates"][0]["advice"]] {
        assert_has(field, why);
    }
}

#[test]
fn a_fit_to_no_trades_supports_no_verdict() {
    let server = trading(0);
    let project = two_prompts(&server, "vaults = 100, agent = 'fitted', samples = 40", GATES);
    assert_no_verdict(&compare(&project, ""), "its 40 replies hold 0");
    let sweep = project.run(&format!("sweep s.toml --seeds 8 {FAST}")).ok().stdout;
    assert_has(sweep.lines().next().unwrap(), "supports no verdict");
    assert_has(sweep, "cannot tell setting 1 from setting 2");
}

#[test]
fn a_fit_to_one_vault_supports_no_verdict() {
    let server = trading(50);
    let project = two_prompts(&server, "vaults = 1, agent = 'fitted', samples = 50", GATES);
    assert_no_verdict(&compare(&project, "--set duration=12h"), "replies from 20 vaults");
    let found = compare(&project, "--set cohort.pilot.vaults=100");
    assert_eq!((verdicts(&found["gates"]), &found["alerts"]), (vec!["pass"; 2], &serde_json::json!([])));
}

#[test]
fn fitted_agents_do_not_vouch_for_the_models_invalid_replies() {
    let server = Server::start(|request| match request["seed"].as_u64().unwrap() % 10 {
        0 => Reply::text("Who can say?"),
        _ => Reply::buy("OTTER", 2),
    });
    let rest =
        "gate = [{ metric = 'invalid_rate', max = 0 }]\nexperiment = { seeds = 8, max_invalid_rate = '50%' }";
    let found = compare(&two_prompts(&server, "vaults = 60, agent = 'fitted', samples = 60", rest), "");
    assert_eq!(verdicts(&found["gates"]), ["undecided"]);
}
