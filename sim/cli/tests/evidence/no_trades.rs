//! Markets in which trades were refused, or could not even be tried.

use crate::harness::{Project, Reply, Server, prompt_of};
use crate::{FAST, assert_has, compare, two_prompts, verdicts};

const GATES: &str = "
gate = [{ metric = 'paralysis', max_increase = 0.5 }, { metric = 'rejected_rate', max = 0.1 }]
experiment.seeds = 8";

/// Under the new prompt, it names a token that does not exist.
fn confused() -> Server {
    Server::start(|request| {
        Reply::buy(if prompt_of(request).starts_with("new") { "BADGER" } else { "OTTER" }, 1)
    })
}

#[test]
fn a_model_whose_trades_are_rejected_leads_every_output_and_leaves_its_gates_undecided() {
    let server = confused();
    let project = two_prompts(&server, "vaults = 2, agent = 'llm'", GATES);
    let found = compare(&project, "--out o");
    assert_eq!(verdicts(&found["gates"]), ["undecided", "fail"]);
    let alert =
        "in `new`, in the cohort `pilot`, 96 of the model's 96 trades were rejected, all as `unlisted_token`";
    for field in [&found["alerts"][0], &found["warnings"][0], &found["gates"][0]["advice"]] {
        assert_has(field, alert);
    }
    let report = project.read("o/report.html");
    assert!(report.find("96 trades were rejected").unwrap() < report.find("It averaged").unwrap());

    for command in ["compare s.toml --out o", "run s.toml --variant new", "sweep s.toml --seeds 2"] {
        let flags = if command.starts_with("run") { "--chain native" } else { FAST };
        let output = project.run(&format!("{command} {flags}"));
        assert_has(output.stdout.lines().next().unwrap(), "trades were rejected, all as `unlisted_token`");
    }

    project.run(&format!("check s.toml --update {FAST}")).ok();
    let check = project.run(&format!("check s.toml {FAST} --markdown m.md --junit j.xml")).exits(1);
    assert_has(check.stdout.lines().nth(1).unwrap(), alert);
    assert_has(project.read("m.md"), "**Warning:** in \\`new\\`");
    assert_has(project.read("j.xml"), &format!("<system-out>warning: {alert}"));
}

#[test]
fn a_fitted_cohort_gives_the_models_own_reason() {
    let server = confused();
    let found = compare(&two_prompts(&server, "vaults = 40, agent = 'fitted', samples = 60", GATES), "");
    assert_has(&found["alerts"][0], "60 of the model's 60 trades were rejected, all as `unlisted_token`");
    assert_eq!(verdicts(&found["gates"])[0], "undecided");
}

#[test]
fn a_few_rejections_are_only_a_metric() {
    let server = Server::start(|request| {
        Reply::buy(if request["seed"].as_u64().unwrap() % 4 == 0 { "BADGER" } else { "OTTER" }, 1)
    });
    let found = compare(&two_prompts(&server, "vaults = 2, agent = 'llm'", GATES), "");
    assert_eq!((verdicts(&found["gates"])[0], &found["alerts"]), ("pass", &serde_json::json!([])));
}

#[test]
fn a_market_in_which_nobody_could_trade_passes_no_gate() {
    let scenario = "duration = '1h'\nmarket.tokens = ['A']\ncohort.crowd = { vaults = 20, poll_offset = 'aligned' }\nexperiment.seeds = 6\n\
                    variant.one = {}\nvariant.two = {}\n\
                    gate = [{ metric = 'sell_cascades', max = 0 }, { metric = 'volume_eth', max_increase = 1 }]";
    let project = Project::with(&[("s.toml", scenario)]);
    assert_eq!(verdicts(&compare(&project, "")["gates"]), ["pass", "pass"]);
    for set in ["cohort.crowd.deposit=0", "token.A.launch_at=3599s"] {
        let found = compare(&project, &format!("--set {set}"));
        assert_eq!(verdicts(&found["gates"]), ["undecided", "undecided"], "{set}");
        assert_has(&found["alerts"][0], "nobody could trade in `one`");
    }
}

#[test]
fn a_model_that_could_trade_and_chose_not_to_is_judged() {
    let server = Server::start(|_| Reply::observe("Waiting."));
    let found = compare(&two_prompts(&server, "vaults = 2, agent = 'llm'", GATES), "");
    assert_eq!(verdicts(&found["gates"])[0], "pass");
}

#[test]
fn the_scenarios_own_warnings_reach_the_files_that_reviewers_read() {
    let project = Project::with(&[
        ("s.toml", "duration = '10m'\ncohort.crowd = { vaults = 5, prompt = 'p.md' }"),
        ("p.md", "Hi"),
    ]);
    let check = project
        .run(&format!("check s.toml --update {FAST} --json --markdown m.md --junit j.xml"))
        .ok()
        .json();
    assert_has(&check["scenarios"][0]["warnings"][0], "prompt");
    assert_has(project.read("m.md"), "**Warning:**");
    assert_has(project.read("j.xml"), "<system-out>warning: ");
}
