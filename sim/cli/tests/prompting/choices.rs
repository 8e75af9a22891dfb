//! Which token is bought, in a probe and in a market.

use serde_json::{Value, json};

use crate::harness::{Project, Reply, Server, prompt_of};

const SHARES: [&str; 4] = ["top_token_share", "top_gainer_share", "top_inflow_share", "first_row_share"];

/// It names the token that each tone buys, as the vault is shown the market.
const PROMPT: &str = "{% if vars.tone == 'first' %}{{ market.tokens[0].symbol }}\
{% else %}{{ (market.tokens | sort(attribute='change_1h') | last).symbol }}{% endif %} {{ vault.id }}";

#[test]
fn a_probe_tells_a_buyer_of_the_first_row_from_a_chaser() {
    let server = Server::start(|request| Reply::buy(prompt_of(request).split(' ').next().unwrap(), 1));
    let scenario = format!(
        "duration = '2h'\nmarket.tokens = ['A', 'B', 'C']\n\
         cohort.crowd = {{ vaults = 60, agent = 'fitted', prompt = 'p.md', vars.tone = 'first', row_order = 'shuffled' }}\n\
         variant.first = {{}}\nvariant.chase.cohort.crowd.vars.tone = 'chase'\n{}",
        server.model("local")
    );
    let project = Project::with(&[("s.toml", &scenario), ("p.md", PROMPT)]);
    let printed = project.run("probe s.toml --points 120 --out p").ok().stdout;
    assert!(SHARES.iter().all(|share| printed.contains(share)), "{printed}");

    let probe = project.read_json("p/probe.json");
    let row = |name| probe["results"].as_array().unwrap().iter().find(|row| row["metric"] == name).unwrap();
    let (first_row, gainer) = (row("first_row_share"), row("top_gainer_share"));
    assert_eq!([&first_row["baseline_mean"], &first_row["verdict"]], [&json!(1.0), &json!("lower")]);
    assert_eq!([&gainer["variant_mean"], &gainer["verdict"]], [&json!(1.0), &json!("higher")]);
    // Shuffled rows spread the buys over three tokens.
    let spread = probe["prompts"][0]["measures"]["top_token_share"].as_f64().unwrap();
    assert!((1.0 / 3.0..0.5).contains(&spread), "{spread}");
    project.run("report p").ok();
    assert!(project.read("p/report.html").contains("First row share"));
}

/// Each order takes 8 minutes to land. `early` makes B the leader at 8m, and `whale` makes C the leader at 13m.
/// `late` is polled at 0m, 10m, 15m and 20m, and sees a tie, B, C and C. Its buy of 10m lands when C leads.
const SCRIPTED: &str = "
duration = '30m'
timing.inference = '8m'
guards.one_order_in_flight = false
market.tokens = ['A', 'B', 'C']
[cohort.early]
vaults = 1
deposit = 1
poll_offset = 'aligned'
agent = 'script'
script = [{ at = '0s', tool = 'buy_token', token = 'B', spend_pct = 50 }]
[cohort.whale]
vaults = 1
deposit = 4
poll_offset = 'aligned'
agent = 'script'
script = [{ at = '5m', tool = 'buy_token', token = 'C', spend_pct = 50 }]
[cohort.late]
vaults = 1
deposit = 1
poll_offset = 'aligned'
agent = 'script'
script = [
    { at = '0s', tool = 'buy_token', token = 'A', spend_pct = 1 },
    { at = '10m', tool = 'buy_token', token = 'B', spend_pct = 1 },
    { at = '15m', tool = 'buy_token', token = 'C', spend_pct = 1 },
    { at = '20m', tool = 'buy_token', token = 'C', spend_pct = 1 },
]
";

#[test]
fn a_scripted_market_is_measured_as_it_was_seen_whatever_the_trace_keeps() {
    let project = Project::with(&[("s.toml", SCRIPTED)]);
    for trace in ["full", "none"] {
        let run = project.run(&format!("run s.toml --json --out {trace} --set trace={trace}")).ok().json();
        let shares = |scope: &Value| json!(SHARES.map(|share| &scope["metrics"][share]));
        assert_eq!(shares(&run["cohorts"]["late"]), json!([0.5, 1.0, 1.0, 0.25]));
        assert_eq!(shares(&run["cohorts"]["whale"]), json!([1.0, null, null, 0.0]));
        assert_eq!(shares(&run), json!([0.5, 1.0, 1.0, 1.0 / 6.0]));
    }
    project.run("audit full").ok();
}

#[test]
fn a_share_serves_as_primary_and_in_a_gate_a_margin_and_a_sweep() {
    let scenario = "duration = '1h'\ncohort.crowd.vaults = 200\nmarket.tokens = ['A', 'B', 'C']\n\
        gate = [{ metric = 'top_token_share', max = 0.1 }]\n\
        experiment = { seeds = 3, primary = 'first_row_share', margin.top_gainer_share = 0.1 }\n\
        variant.listed = {}\nvariant.reversed.cohort.crowd.row_order = 'reversed'";
    let project = Project::with(&[("s.toml", scenario)]);
    let fast = "--chain native --no-cross-check";
    let comparison = project.run(&format!("compare s.toml {fast} --json")).json();
    let effect = &comparison["results"][0];
    assert_eq!([&effect["metric"], &effect["family"]], ["first_row_share", "primary"], "{comparison}");
    // Of three tokens, the most-bought has at least a third of the buys.
    assert_eq!(comparison["gates"][0]["verdict"], "fail", "{}", comparison["gates"]);
    project.run(&format!("sweep s.toml --set sweep.cohort.crowd.vaults=[100,200] {fast} --out sweep")).ok();
    let table = project.read("sweep/results.csv");
    assert!(table.lines().next().unwrap().contains(&SHARES.join(",")), "{table}");
}
