//! Comparisons of fitted agents.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::Value;

use crate::harness::{Reply, Server, prompt_of};
use crate::market::{FAST, number, project, reply, row};

const FEW: &str = "--set cohort.crowd.samples=120";

fn digests(comparison: &Value) -> Vec<&Value> {
    comparison["runs"].as_array().into_iter().flatten().map(|run| &run["digest"]).collect()
}

#[test]
fn a_planted_effect_is_found_within_the_samples_and_the_interval_holds_both_errors() {
    let server = Server::start(reply);
    let project = project(&server);
    let found = project.run(&format!("compare s.toml {FAST} --out o")).ok().json();
    assert_eq!((server.count(), &found["model_calls"]), (600, &600.into()));

    let paralysis = row(&found["results"], "paralysis");
    let (mean, high) = (number(&paralysis["difference"]), number(&paralysis["interval"][1]));
    assert_eq!(paralysis["verdict"], "lower");
    assert!((mean + 0.3).abs() < 0.1, "{paralysis}");
    let differences =
        paralysis["pairs"].as_array().unwrap().iter().map(|pair| number(&pair[1]) - number(&pair[0]));
    let sd = (differences.map(|difference| (difference - mean).powi(2)).sum::<f64>() / 7.0).sqrt();
    let [fit, market] = ["fit_error", "market_error"].map(|part| number(&paralysis[part]));
    assert!((market - sd / 8f64.sqrt()).abs() < 1e-12);
    // The prompts share their draws, and differ at three polls in ten.
    assert!((fit / (0.3f64 * 0.7 / 300.0).sqrt() - 1.0).abs() < 0.5, "{fit}");
    assert!((2.0..2.4).contains(&((high - mean) / fit.hypot(market))));

    assert_eq!(row(&found["probe"], "paralysis")["verdict"], "lower");
    let fee_led = row(&found["probe"], "fee_led");
    assert_eq!((number(&fee_led["baseline_mean"]), number(&fee_led["variant_mean"])), (1.0, 0.0));
    assert_eq!(row(&found["results"], "fee_led")["difference"], Value::Null);
    let agent = &found["agents"]["bold"]["crowd"];
    assert_eq!((&agent["kind"], &agent["replies"]), (&"fitted".into(), &300.into()));
    assert!(agent["model"].is_string());
    let profile = |seed: u32| project.read(&format!("o/runs/calm/seed-{seed}/profiles/crowd.toml"));
    assert_eq!(profile(1), profile(2));

    // A run's folder holds its rules, and so repeats with no replies at all.
    let again = project
        .run("run o/runs/bold/seed-3/scenario.toml --json --offline --recording none --out r")
        .ok()
        .json();
    assert_eq!(again["digest"], project.read_json("o/runs/bold/seed-3/summary.json")["digest"]);
    project.write("o/runs/bold/seed-3/prompts/crowd/bold.md", "timid 3 3");
    project.run("run o/runs/bold/seed-3/scenario.toml").exits(2).says("was not fitted to its prompt");
}

#[test]
fn more_samples_pay_only_for_the_new_ones_and_another_seed_for_none() {
    let server = Server::start(reply);
    let project = project(&server);
    let run = |flags: &str| {
        project.run(&format!("run s.toml --chain native --json {flags}")).ok().json()["model_calls"].clone()
    };
    assert_eq!(
        [run(FEW), run("--set cohort.crowd.samples=250"), run(&format!("{FEW} --seed 9"))],
        [120, 130, 0]
    );
    assert_eq!(server.count(), 250);
}

#[test]
fn the_budget_is_met_exactly_and_reused_even_where_vaults_pause_and_close() {
    let server = Server::start(reply);
    let project = project(&server);
    let owners = "--set cohort.crowd.owners={pause={every='15m',lasts='10m'},stay={median='40m',sigma=0.5}}";
    for samples in [37, 95, 100, 171, 330] {
        project.run(&format!("run s.toml --chain native {owners} --set cohort.crowd.samples={samples}")).ok();
        assert_eq!(server.count(), samples);
    }
}

#[test]
fn the_model_drives_a_vault_poll_after_poll_and_remembers_real_notes() {
    let server = Server::start(|request| Reply::observe(&format!("note{}", request["seed"])));
    let project = project(&server);
    project.write("calm.md", "{% for past in memory %}{{ past.content or 'none' }} {% endfor %}.");
    project
        .run("run s.toml --chain native --set cohort.crowd.samples=200 --set model.local.concurrency=1")
        .ok();
    let requests = server.requests();
    let note = |request: &Value| format!("note{}", request["seed"]);
    // Its prompt ends with the notes of an earlier prompt, and then the note that answered that.
    let follows = |request: &&Value| {
        let extends =
            |earlier: &Value| prompt_of(request) == prompt_of(earlier).replace('.', &(note(earlier) + " ."));
        requests.iter().any(extends)
    };
    assert!(requests.iter().filter(follows).count() > 110);
    assert!(requests[..100].iter().any(|request| prompt_of(request).contains("none")));
    assert!(requests[100..].iter().all(|request| !prompt_of(request).contains("none")));
}

#[test]
fn wording_that_the_model_ignores_changes_nothing_and_equal_prompts_are_asked_once() {
    let server = Server::start(reply);
    let project = project(&server);
    for (ending, calls, verdict) in [("", 120, "identical"), (" Please.", 240, "inconclusive")] {
        project.write("bold.md", project.read("calm.md") + ending);
        let found = project.run(&format!("compare s.toml {FAST} {FEW}")).ok().json();
        let paralysis = row(&found["results"], "paralysis");
        assert_eq!((&paralysis["verdict"], number(&paralysis["difference"])), (&verdict.into(), 0.0));
        assert_eq!(server.count(), calls);
    }
}

#[test]
fn stored_samples_need_no_server_and_are_never_used_for_another_prompt() {
    let mut server = Server::start(reply);
    let project = project(&server);
    project.run("probe s.toml --points 100 --out p").ok();
    project.write(
        "s.toml",
        project.read("s.toml").replace("samples = 300", "samples_from = 'p/samples.jsonl.zst'"),
    );
    server.stop();
    let compare = format!("compare s.toml {FAST} --recording empty.sqlite");
    let found = project.run(&compare).ok().json();
    assert_eq!((&found["model_calls"], &found["fits"][1]["replies"]), (&0.into(), &100.into()));
    let unsettled = found["results"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["verdict"] == "inconclusive" && row["p"].is_number());
    assert!(unsettled.unwrap()["advice"].as_str().unwrap().contains("replies for each prompt"));
    project
        .run(&format!("{compare} --set market.fee=9%"))
        .ok()
        .says("left the states that were sampled (most often in `fee`)");

    for change in [
        "cohort.crowd.vars.tone=x",
        "cohort.crowd.memory.length=3",
        "model.local.temperature=0.5",
        "model.local.revision='b'",
    ] {
        project.run(&format!("{compare} --set {change}")).exits(2).says("needs a model");
    }
    project.write("bold.md", project.read("bold.md") + " Now.");
    project.run("validate s.toml").exits(2).says("`bold` needs a model");
    let server = Server::start(reply);
    let mixed = project
        .run(&format!("{compare} --set cohort.crowd.samples=100 --set model.local.url={}", server.url()))
        .ok()
        .json();
    assert!(server.requests().iter().all(|request| prompt_of(request).ends_with("Now.")));
    assert_eq!((server.count(), &row(&mixed["probe"], "paralysis")["points"]), (100, &100.into()));

    let whole = std::fs::read(project.path("p/samples.jsonl.zst")).unwrap();
    project.write("p/samples.jsonl.zst", &whole[..whole.len() - 3]);
    project.run("fit p").exits(2).says("damaged");
}

#[test]
fn a_killed_probe_resumes_to_the_same_digests_and_repeats_no_stored_call() {
    let compare = format!("compare s.toml {FAST} {FEW} --out o --set model.local.concurrency=1");
    let unbroken = project(&Server::start(reply)).run(&compare).ok().json();
    let answered = AtomicUsize::new(0);
    let hanging = Server::start(move |request| match answered.fetch_add(1, Ordering::SeqCst) < 210 {
        true => reply(request),
        false => Reply::hang_up().after(Duration::from_secs(300)),
    });
    let project = project(&hanging);
    let running = project.spawn(&compare);
    hanging.wait_for(211);
    running.kill();
    let server = Server::start(reply);
    let resumed = project.run(&format!("{compare} --set model.local.url={}", server.url())).ok().json();
    assert_eq!((digests(&resumed), server.count()), (digests(&unbroken), 30));
}

#[test]
fn invalid_replies_are_no_paralysis_and_impossible_trades_are_no_deployment() {
    let server = Server::start(|request| {
        match prompt_of(request).starts_with("bold") && request["seed"].as_u64().unwrap() % 4 == 0 {
            true => Reply::text("Hmm."),
            false => Reply::sell("OTTER", 50),
        }
    });
    let project = project(&server);
    let found = project.run(&format!("compare s.toml {FAST} --set cohort.crowd.samples=60 --set cohort.crowd.vaults=300 --set duration=5m")).exits(3).says("replies to `bold` were invalid").json();
    assert_eq!(row(&found["results"], "paralysis")["verdict"], "invalid");
    project
        .run("run s.toml --variant bold --chain native --set cohort.crowd.samples=60")
        .exits(3)
        .says("invalid");

    let run = project.run("run s.toml --json --chain native").ok().json();
    assert!(
        number(&run["metrics"]["paralysis"]) < 0.05 && number(&run["metrics"]["capital_deployment"]) < 0.05,
        "{}",
        run["metrics"]
    );
}

#[test]
fn a_rollout_is_fitted_to_its_own_prompt() {
    let server = Server::start(reply);
    let project = project(&server);
    let windows = "--set window.early={from='0s',to='30m'} --set window.late={from='30m',to='1h'}";
    let run = project.run(&format!("run s.toml --json --chain native {windows} --set cohort.crowd.rollout={{prompt='bold.md',from='30m'}}")).ok().json();
    let [early, late] =
        ["early", "late"].map(|window| number(&run["windows"][window]["metrics"]["trade_rate"]));
    assert!((early - 0.15).abs() < 0.1 && (late - 0.45).abs() < 0.13, "{early} {late}");
}

#[test]
fn too_few_seeds_or_too_small_a_budget_are_refused_before_any_call() {
    let server = Server::start(reply);
    let project = project(&server);
    project.run("compare s.toml --seeds 7").exits(2).says("at least 8 seeds");
    project.run("compare s.toml --set model.local.max_calls=599").exits(2).says("max_calls");
    project.run("probe s.toml --points 50 --set model.local.max_calls=99").exits(2).says("max_calls");
    project.run("compare s.toml --set cohort.crowd.deposit=0").exits(2).says("no decision to ask");
    assert_eq!(server.count(), 0);
}
