//! Ranges, and fees that differ by token or fall after a launch.

use serde_json::Value;

use crate::harness::Project;

const MARKET: &str = "
    duration = '2h'
    market = { tokens = ['A', 'B'], launch_cap.lasts = '0s' }
    [cohort.v]
    vaults = 1
    agent = 'script'
    poll_offset = 'aligned'
    deposit = 1000
    max_price_impact = '100%'
    script = [
        { at = '10m', tool = 'buy_token', token = 'A', spend_pct = 50 },
        { at = '20m', tool = 'buy_token', token = 'A', spend_pct = 1 },
    ]
";

/// The summary, and the rows of the trades. Both chains agree, and the run passes its audit.
fn run(more: &str) -> (Value, Vec<Value>) {
    let project = Project::with(&[("s.toml", &format!("{MARKET}{more}"))]);
    let [summary, native] = ["evm", "native"]
        .map(|chain| project.run(&format!("run s.toml --json --out {chain} --chain {chain}")).ok().json());
    assert_eq!(summary["digest"], native["digest"]);
    project.run("audit evm").ok();
    let rows = project.run("trace evm --json --state").ok().json_lines();
    (summary, rows.into_iter().filter(|row| row["outcome"] != "observed").collect())
}

fn near(value: &Value, expected: f64, within: f64) -> bool {
    (value.as_f64().expect("a number") / expected - 1.0).abs() <= within
}

#[test]
fn a_buy_is_cut_to_what_the_ranges_hold_and_the_next_is_rejected() {
    let (summary, rows) = run("[token.A]\nranges = [{ from = 1, to = 4 }]");
    // All of the 50 ETH of tokens, at twice the opening price on average.
    assert!(
        rows[0]["reason"] == "cut_to_liquidity" && near(&rows[0]["eth"], 100.0 / 0.977, 0.01),
        "{}",
        rows[0]
    );
    assert!(
        near(&rows[0]["tokens"], 150e6, 1e-9) && rows[0]["state"]["market"]["tokens"][0]["pool_eth"] == 0.0
    );
    assert_eq!(rows[1]["reason"], "too_small");
    assert!(near(&summary["metrics"]["owner_profit_eth"], -0.044 * rows[0]["eth"].as_f64().unwrap(), 0.01));
}

#[test]
fn price_impact_is_measured_through_the_ranges() {
    let ranges = "[{ from = 1, to = 1.1, share = '5%' }, { from = 1.2, to = 9, share = '95%' }]";
    let (_, rows) =
        run(&format!("[token.A]\nranges = {ranges}\n[variant.only]\ncohort.v.max_price_impact = '20%'"));
    let number = |value: &Value| value.as_f64().unwrap();
    let at_spot =
        0.977 * number(&rows[0]["eth"]) / number(&rows[0]["state"]["market"]["tokens"][0]["price_eth"]);
    assert!(rows[0]["reason"] == "cut_to_price_impact" && near(&rows[0]["tokens"], 0.8 * at_spot, 1e-7));
    assert!(number(&rows[0]["tokens"]) > 0.05 * 150e6, "it should cross the gap");
}

#[test]
fn a_buyback_ends_where_the_targets_ranges_do() {
    let more = "[token.A]\nranges = [{ from = 1, to = 4 }]\n[harvest]\nat = '30m'\nbuyback = '10m'
        [cohort.holder]\nvaults = 1\nagent = 'script'\ndeposit = 0\nholdings.B = 1e8";
    let (summary, _) = run(more);
    assert_eq!(summary["cohorts"]["holder"]["metrics"]["median_return"], 0.0);
    assert_eq!(summary["harvests"][0]["unspent_eth"], summary["harvests"][0]["eth"]);
    let project =
        Project::with(&[("s.toml", &format!("{MARKET}{more}\n[variant.a]\n[variant.b]\nmarket.fee = '1%'"))]);
    for command in ["run s.toml", "compare s.toml --seeds 2"] {
        assert!(project.run(command).ok().stdout.contains("buybacks could not spend"), "{command}");
    }
    let axis = "[sweep]\n'token.A.ranges' = [[{ from = 1, to = 1e6 }], [{ from = 1, to = 4 }]]";
    let project = Project::with(&[("s.toml", &format!("{MARKET}{more}\n{axis}"))]);
    let alerts = project.run("sweep s.toml --seeds 2 --json").ok().json()["alerts"].to_string();
    assert!(alerts.contains("in 2 of the runs of setting 2, buybacks could not spend 100.0%"), "{alerts}");
    assert!(!alerts.contains("setting 1"), "{alerts}");
}

#[test]
fn each_token_has_its_fee_and_a_launch_fee_falls_to_it() {
    let launch = "launch_at = '5m'\nfee = '1%'\nlaunch_fee = { start = '81%', decays_over = '10m' }";
    let (_, rows) = run(&format!("[token.A]\n{launch}\n[timing]\ninference = '59s'"));
    // It was polled halfway through the fall, and mined a tenth later.
    assert!(
        near(&rows[0]["state"]["pools"]["A"]["buy_fee_pct"], 41.0, 1e-7)
            && near(&rows[0]["fees_eth"], 165.0, 1e-7)
    );
    assert!(near(&rows[1]["fees_eth"], 0.05, 1e-7) && rows[1]["state"]["pools"]["B"]["sell_fee_pct"] == 2.3);
}

#[test]
fn a_patient_sniper_waits_for_the_fee_to_fall() {
    let launch = "[token.B]\nlaunch_at = '1h'\nlaunch_fee = { start = '80%', decays_over = '10m' }\n";
    let fees = |sniper: &str| {
        run(&format!("{launch}[bot.s]\nkind = 'sniper'\n{sniper}")).0["bots"][0]["fees_eth"].clone()
    };
    // Either puts 50 * 12/88 ETH into the pool, and pays 2.3% to take it out again.
    let paid = |fee: f64| 50.0 * 12.0 / 88.0 * (fee / (1.0 - fee) + 0.023);
    assert!(near(&fees(""), paid(0.797), 0.01) && near(&fees("max_fee = '10%'"), paid(0.098), 0.01));
}

#[test]
fn a_model_is_told_each_tokens_fee() {
    let model =
        "[model.m]\nurl = 'http://localhost'\nname = 'm'\n[cohort.pilot]\nvaults = 1\nagent = 'llm'\n";
    let project = Project::with(&[("s.toml", &format!("{MARKET}{model}")), ("p.md", "{{ market.fee_pct }}")]);
    let shown = project.run("prompt s.toml --set token.B.fee=9%").ok().stdout;
    assert!(shown.contains("A 2.3% and 2.3%") && shown.contains("B 9% and 9%"), "{shown}");
    project
        .run("validate s.toml --set token.B.fee=9% --set cohort.pilot.prompt=p.md")
        .ok()
        .says("shows one fee");
    project.write("s.toml", format!("{MARKET}{model}[variant.even]\n[variant.uneven]\ntoken.B.fee = '9%'"));
    project.run("validate s.toml").ok().says("its wording differs too");
}

#[test]
fn ranges_and_fees_that_make_no_sense_are_pointed_out() {
    let project = Project::with(&[("s.toml", MARKET)]);
    for (keys, code, said) in [
        ("ranges = [{ from = 2, to = 2 }]", 2, "must have `to` above `from`"),
        ("ranges = [{ from = 0, to = 2 }]", 2, "ranges[0].from"),
        (
            "ranges = [{ from = 1, to = 2 }, { from = 2, to = 3, share = '10%' }]",
            2,
            "hands out 110% of `pool_tokens`",
        ),
        ("ranges = [{ from = 1, to = 2, share = '90%' }]", 0, "puts only 90% of `pool_tokens` up for sale"),
        (
            "launch_at = '1h'\nlaunch_fee = { start = '1%', decays_over = '1m' }",
            2,
            "below the usual fee of 2.3%",
        ),
        ("launch_fee = { start = '50%', decays_over = '1m' }", 0, "only to a token that has a `launch_at`"),
    ] {
        project.write("s.toml", format!("{MARKET}[token.A]\n{keys}"));
        project.run("validate s.toml").exits(code).says(said);
    }
}
