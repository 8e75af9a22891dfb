//! `stress`.

use super::*;

const MARKET: &str = "duration = '1h'\nmarket.tokens = ['OTTER', 'WAFFLE']\nexperiment.seeds = 8\n\
    cohort.crowd = { vaults = 40, sliders = { trading_activity = 5, holding_style = 1 }, holdings.OTTER = '1000000' }\n";

#[test]
fn the_users_ranges_are_searched_and_the_worst_is_a_scenario_that_gives_the_same_value() {
    let ranges = "[stress]\n'market.pool_eth' = { min = 2, max = 50 }\n'market.fee' = ['1%', '2.3%']";
    let project = Project::with(&[("s.toml", &format!("{MARKET}{ranges}"))]);
    let result = project
        .run(&format!("stress s.toml --metric max_drawdown --runs 20 {FAST} --out found --json"))
        .ok()
        .json();
    assert_eq!((&result["verdict"], &result["search_runs"]), (&"higher".into(), &20.into()), "{result}");
    assert!(result["worst"]["settings"]["market.pool_eth"].as_f64().unwrap() < 5.0, "{result}");

    let value = |seed: &Value| {
        let run =
            project.run(&format!("run found/worst.toml --chain native --seed {seed} --json")).ok().json();
        run["metrics"]["max_drawdown"].as_f64().unwrap()
    };
    let mean = rows(&result["seeds"]).iter().map(value).sum::<f64>() / 8.0;
    assert!((mean - result["worst"]["value"].as_f64().unwrap()).abs() < 1e-9);
    project.run(&format!("check found/worst.toml {FAST} --update")).ok();
    project.run(&format!("check found/worst.toml {FAST}")).ok();

    let lowest = project
        .run(&format!("stress s.toml --metric max_drawdown --lowest --runs 20 {FAST} --json"))
        .ok()
        .json();
    assert!(lowest["worst"]["settings"]["market.pool_eth"].as_f64().unwrap() > 10.0, "{lowest}");
}

#[test]
fn the_luckiest_run_of_a_search_is_not_reported_as_a_finding() {
    let project =
        Project::with(&[("s.toml", &format!("{MARKET}stress.decision_stream = {{ min = 1, max = 1000 }}"))]);
    let result =
        project.run(&format!("stress s.toml --metric volume_eth --runs 30 {FAST} --json")).ok().json();
    assert_eq!(result["verdict"], "inconclusive");
    assert_has(&result["conclusion"], "No situation was shown to be worse");
}

#[test]
fn a_fitted_model_is_probed_where_it_panics_and_within_its_samples() {
    let server = Server::start(|request| match prompt_of(request).contains("crashed") {
        true => Reply::sell("OTTER", 100),
        false if draw(request) < 0.03 => Reply::sell("OTTER", 10),
        false => Reply::observe("Calm."),
    });
    let scenario = format!(
        "duration = '1h'\nmarket.tokens = ['OTTER', 'WAFFLE']\nexperiment.seeds = 8\n\
         cohort.crowd = {{ vaults = 40, agent = 'fitted', prompt = 'p.md', samples = 600, holdings.OTTER = '100000' }}\n{}",
        server.model("local")
    );
    let prompt = "{% for t in market.tokens %}{{ t.symbol }} {{ t.change_1h | round }} {{ 'crashed' if t.change_1h < -30 }} {% endfor %}";
    let project = Project::with(&[("s.toml", &scenario), ("p.md", prompt)]);
    let result = project.run(&format!("stress s.toml --metric stampede --runs 20 {FAST} --json")).ok().json();
    let [usual, worst] = ["usual", "worst"].map(|name| result[name]["value"].as_f64().unwrap());
    assert!(usual < 0.3 && worst > 0.7 && result["verdict"] == "higher", "{result}");
    assert_has(&result["worst"]["words"], "a whale sells");
    assert!(server.count() <= 600);
}

#[test]
fn a_bad_range_is_refused_with_its_line() {
    for (range, fault) in [
        ("'market.pool_eht' = { min = 5, max = 50 }", "pool_eth"),
        ("'market.pool_eth' = { min = 50, max = 5 }", "is below `min`"),
        ("'market.fee' = { min = '1%', max = '200%' }", "200%"),
        ("'market.fee' = []", "has no values"),
    ] {
        let project = Project::with(&[("s.toml", &format!("{MARKET}[stress]\n{range}"))]);
        project.run("stress s.toml --metric stampede").exits(2).says(fault).says("s.toml:6");
    }
}
