//! What results say of bots and gas.

use serde_json::Value;

use crate::harness::Project;

const MARKET: &str = "
    duration = '1h'
    market = { tokens = ['A', 'B'], gas_eth = 0.001 }
    window.late.from = '30m'
    [cohort.whale]
    vaults = 1
    agent = 'script'
    deposit = 10
    script = [{ at = '10m', tool = 'buy_token', token = 'A', spend_pct = 50 }]
    [cohort.holder]
    vaults = 2
    agent = 'script'
    holdings.B = 50_000_000";

fn near(value: &Value, expected: f64, within: f64) -> bool {
    (value.as_f64().expect("a number") - expected).abs() <= within
}

fn run(project: &Project, flags: &str) -> Value {
    project.run(&format!("run s.toml --json {flags}")).ok().json()
}

#[test]
fn a_sandwich_is_at_its_victims_expense_and_in_none_of_the_vaults_counts() {
    let project = Project::with(&[("s.toml", MARKET)]);
    let (alone, hunted) = (run(&project, ""), run(&project, "--set bot.mev.kind=sandwich --out run"));
    for metric in
        ["volume_eth", "fees_eth", "gas_eth", "trade_rate", "peak_buyers", "buy_share", "deposited_eth"]
    {
        assert_eq!(alone["metrics"][metric], hunted["metrics"][metric], "{metric}");
    }
    assert_eq!((&alone["metrics"]["bot_profit_eth"], &alone["bots"]), (&0.0.into(), &Value::Null));
    assert_eq!(hunted["metrics"]["gas_eth"], 0.001);

    // Without the bot, 85% of the tokens would have cost this much of the 4.885 ETH that reached the pool.
    let share = 0.85 * 4.885 / 54.885;
    let (lost, bot) = (4.885 - 50.0 * share / (1.0 - share), &hunted["bots"][0]);
    assert!(near(&hunted["cohorts"]["whale"]["metrics"]["lost_to_bots_eth"], lost, 1e-6), "{bot:#}");
    assert!(near(&bot["from_cohorts_eth"]["whale"], lost, 1e-6) && bot["from_cohorts_eth"]["holder"] == 0.0);
    assert!(near(&bot["profit_eth"], lost - bot["fees_eth"].as_f64().unwrap() - 0.002, 0.002), "{bot:#}");
    assert_eq!(bot["profit_eth"], hunted["metrics"]["bot_profit_eth"]);
    assert_eq!(hunted["windows"]["late"]["metrics"]["bot_profit_eth"], 0.0);

    let printed = project.run("run s.toml --set bot.mev.kind=sandwich --out run").ok().stdout;
    for said in [printed, project.read("run/report.html")] {
        assert!(
            said.contains("The sandwich bot ") && said.contains("ETH in 2 trades, after 0.226"),
            "{said}"
        );
    }
}

#[test]
fn a_buybacks_loss_falls_on_those_whom_it_pays() {
    let project = Project::with(&[("s.toml", MARKET)]);
    let summary =
        run(&project, "--set bot.early.kind=harvest --set harvest.at=20m --set harvest.buyback=20m");
    let bot = &summary["bots"][0];
    let holders = summary["cohorts"]["holder"]["metrics"]["lost_to_bots_eth"].as_f64().unwrap();
    // They have 100 million of B, beside the outside holders' 300 million.
    assert!(holders > 5.0 && near(&bot["from_outside_eth"], 3.0 * holders, 1e-9), "{bot:#}");
    assert!(near(&bot["profit_eth"], 4.0 * holders - bot["fees_eth"].as_f64().unwrap(), 0.4), "{bot:#}");
    assert_eq!(summary["cohorts"]["whale"]["metrics"]["lost_to_bots_eth"], 0.0);
}

#[test]
fn a_claim_that_is_unpaid_at_the_end_has_lost_what_bots_took_of_it() {
    let project = Project::with(&[("s.toml", MARKET)]);
    let flags = "--set cohort.holder.vaults=1 --set harvest.at=20m --set bot.early.kind=harvest";
    let [alone, hunted] = [0, 100].map(|eth| {
        let summary = run(&project, &format!("{flags} --set bot.early.eth={eth} --out run-{eth}"));
        project.run(&format!("audit run-{eth}")).ok();
        ["owner_profit_eth", "lost_to_bots_eth"]
            .map(|name| summary["cohorts"]["holder"]["metrics"][name].as_f64().unwrap())
    });
    assert!(hunted[1] > 1.0 && (alone[0] - hunted[0] - hunted[1]).abs() < 1e-9, "{alone:?} {hunted:?}");
}

#[test]
fn a_prompt_can_show_the_gas() {
    let project = Project::with(&[("s.toml", MARKET), ("p.md", "Gas costs {{ gas_eth }} ETH.")]);
    let model = "[model.m]\nurl = 'http://localhost'\nname = 'm'\n[cohort.v]\nvaults = 1\nagent = 'llm'\nprompt = 'p.md'";
    project.write("s.toml", format!("{MARKET}\n{model}"));
    for (flags, shown) in [("", "Gas costs 0.001 ETH."), ("--set market.gas_eth=0", "Gas costs 0")] {
        assert!(project.run(&format!("prompt s.toml {flags}")).ok().stdout.contains(shown));
    }
}

#[test]
fn a_bot_that_is_wrong_or_idle_is_pointed_out() {
    let project = Project::with(&[("s.toml", MARKET)]);
    project.run("validate s.toml --set bot.b.eth=5").exits(2).says("kind");
    project.run("validate s.toml --set bot.b.kind=snipper").exits(2).says("sniper");
    project.run("validate s.toml --set bot.b.kind=harvest --set bot.b.hold=1h").exits(2).says("hold");
    project.run("validate s.toml --set bot.b.kind=sniper").ok().says("no token has a `launch_at`");
    project.run("validate s.toml --set bot.b.kind=harvest").ok().says("`harvest.at` has no time");
}
