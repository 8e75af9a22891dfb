//! The decision that leads a comparison.

use super::*;

const PROMPTS: [(&str, &str); 4] =
    [("old", "Trade."), ("timid", "Trade. Be timid."), ("same", "Trade!"), ("edge", "Trade. Be wary.")];

fn server() -> Server {
    waiting(|text| {
        if text.contains("timid") {
            0.95
        } else if text.contains("wary") {
            0.5
        } else {
            0.4
        }
    })
}

fn statuses(result: &Value) -> Vec<(&str, &str)> {
    let variants = rows(&result["decision"]["variants"]);
    variants.iter().map(|it| (it["name"].as_str().unwrap(), it["status"].as_str().unwrap())).collect()
}

#[test]
fn each_variant_is_cleared_blocked_or_left_open_and_the_next_command_runs() {
    let server = server();
    let project = project(&server, &PROMPTS, "[[gate]]\nmetric = 'paralysis'\nmax_increase = 0.1");
    let printed = project.run(&format!("compare s.toml {FAST} --out c")).exits(1).stdout;
    let result = project.read_json("c/comparison.json");
    assert_eq!(statuses(&result), [("timid", "blocked"), ("same", "cleared"), ("edge", "not_cleared")]);
    assert!(printed.starts_with("Decision: `same` can ship"), "{printed}");
    assert_has(&printed, "same against timid:");
    assert_eq!(
        rows(&result["between_variants"]).iter().filter(|row| row["metric"] == "paralysis").count(),
        3
    );

    // Every buy loses its fees, so the variant that hardly trades leaves its owners more.
    let is_profit = |row: &&Value| row["variant"] == "timid" && row["metric"] == "owner_profit_eth";
    let profit = rows(&result["results"]).iter().find(is_profit).unwrap()["difference"].as_f64().unwrap();
    assert!(profit > 0.0);
    assert_eq!(result["decision"]["variants"][0]["cost_eth"]["mean"], -profit);
    assert_has(&result["decision"]["variants"][0]["because"], "ETH more");

    let report = project.read("c/report.html");
    assert!(report.find("timid: <span>blocked").unwrap() < report.find("<nav").unwrap());
    let next = result["decision"]["next"].as_str().unwrap().strip_prefix("prelaunch ").unwrap();
    assert_has(project.run(&format!("{next} --budget 100")).ok().stdout, "added: Be timid.");
}

#[test]
fn without_gates_nothing_is_cleared_and_a_large_exploratory_effect_is_a_warning_sign() {
    let server = Server::start(|request| match prompt_of(request).contains("timid") && draw(request) < 0.5 {
        true => Reply::observe("Fees too high."),
        false => Reply::observe("Nothing moves."),
    });
    let project = project(&server, &PROMPTS[..2], "");
    let printed = project.run(&format!("compare s.toml {FAST} --out c")).ok().stdout;
    let result = project.read_json("c/comparison.json");
    assert_eq!(statuses(&result), [("timid", "no_gates")]);
    assert_eq!(result["decision"]["variants"][0]["warning_signs"][0], "fee_led");
    assert_has(printed, "timid: NO GATES, WITH A WARNING SIGN");
    assert_has(&result["decision"]["next"], "--set experiment.primary=fee_led");
}

#[test]
fn a_gate_on_one_cohort_hides_no_warning_sign_of_another() {
    let server = server();
    let rest =
        "[cohort.crowd]\nvaults = 2\n[[gate]]\nmetric = 'paralysis'\ncohort = 'crowd'\nmax_increase = 0.5";
    let project = project(&server, &PROMPTS[..2], rest);
    let result = project.run(&format!("compare s.toml {FAST} --json")).ok().json();
    assert!(rows(&result["decision"]["variants"][0]["warning_signs"]).contains(&"paralysis".into()));
}

#[test]
fn a_pull_request_reads_the_decision_first_and_no_way_to_the_server() {
    let server = server();
    let project = project(&server, &PROMPTS[..2], "[[gate]]\nmetric = 'paralysis'\nmax_increase = 0.1");
    let flags = format!("{FAST} --set model.local.url={}", server.url());
    project.run(&format!("check s.toml {flags} --update")).ok();
    assert_has(
        project.run(&format!("check s.toml {flags} --markdown pr.md")).exits(1).stdout,
        "timid: BLOCKED",
    );
    let markdown = project.read("pr.md");
    assert!(markdown.find("- timid: **blocked**").unwrap() < markdown.find("| Outcome").unwrap());
    assert_has(&markdown, "    prelaunch why s.toml --set model.local.url=… --metric paralysis");
}

#[test]
fn the_report_shows_the_prompts_difference_as_it_was_rendered() {
    let server = server();
    let prompts = [("old", "Fee {{ market.fee_pct }}."), ("new", "Fee {{ market.fee_pct * 2 }}.")];
    let project = project(&server, &prompts, "");
    project.run(&format!("compare s.toml {FAST} --seeds 2 --out c")).ok();
    let report = project.read("c/report.html");
    assert!(report.find("<mark>4.6.</mark>").unwrap() < report.find("market.fee_pct").unwrap());
}

#[test]
fn more_seeds_are_not_suggested_for_a_result_that_is_undermined() {
    let server = Server::start(|_| Reply::sell("OTTER", 5));
    let project = project(&server, &PROMPTS[..2], "[[gate]]\nmetric = 'paralysis'\nmax_increase = 0.1");
    let result = project.run(&format!("compare s.toml {FAST} --json")).ok().json();
    assert_eq!(statuses(&result), [("timid", "not_cleared")]);
    assert_has(&result["decision"]["next"], "prelaunch run s.toml --variant timid");
}
