//! Markets on a user's hook: what it does to a run.

mod faults;

use serde_json::Value;

use crate::harness::Project;

const MARKET: &str = "
    duration = '1h'
    market.tokens = ['A', 'B']
    [cohort.v]
    vaults = 1
    agent = 'script'
    poll_offset = 'aligned'
    deposit = 10
    script = [
        { at = '10m', tool = 'buy_token', token = 'A', spend_pct = 10 },
        { at = '30m', tool = 'sell_token', token = 'A', spend_pct = 50 },
    ]";

/// The rules of `TestHook.sol`.
#[derive(Clone, Copy)]
enum Rule {
    OutputFee,
    PoolFee,
    DecaysOver,
    ClosedUntil,
    LargestSale,
    NoSales,
    BurnsGas,
    LockedFrom,
    OpensPools,
    Cooldown,
    SizeFee,
    OpensAt,
}

fn set(rule: Rule, value: impl ToString) -> String {
    format!("{{ function = 'set', args = [{}, '{}'] }}", rule as u8, value.to_string())
}

fn test_hook(setup: &[String]) -> String {
    let args = "[{ manager = '$pool_manager', weth = '$weth' }]";
    format!("market.hook = {{ artefact = 'TestHook.json', args = {args}, setup = [{}] }}\n", setup.join(", "))
}

fn project(scenario: &str) -> Project {
    let project = Project::with(&[("s.toml", scenario)]);
    for name in ["FeeHook", "TestHook", "SellTaxHook", "LinkedHook", "FeeBoard", "Pips"] {
        let path = format!("{}/../../contracts/artefacts/{name}.json", env!("CARGO_MANIFEST_DIR"));
        project.write(&format!("{name}.json"), std::fs::read(path).expect("an artefact"));
    }
    project
}

/// The summary, and the rows of the trades. The run passes its audit.
fn run(project: &Project, flags: &str) -> (Value, Vec<Value>) {
    _ = std::fs::remove_dir_all(project.path("run"));
    let summary = project.run(&format!("run s.toml --json --out run {flags}")).ok().json();
    project.run("audit run").ok();
    let rows = project.run("trace run --json --state").ok().json_lines();
    (summary, rows.into_iter().filter(|row| row["outcome"] != "observed").collect())
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().expect("a number") / expected - 1.0).abs() < 1e-6, "{value} is not {expected}");
}

#[test]
fn our_own_hook_as_a_users_gives_the_same_run_to_the_wei() {
    let market = "
        duration = '3h'
        harvest.at = '90m'
        market = { tokens = ['A', 'B', 'C'], pool_eth = 5, gas_eth = 0.0001 }
        token.C.launch_at = '1h'
        bot = { mev.kind = 'sandwich', fast.kind = 'sniper', rider.kind = 'harvest' }
        [cohort.crowd]
        vaults = 60
        deposit = { median = 0.5, sigma = 1 }
        sliders = { trading_activity = 5, holding_style = 1 }
        presale = { share = '30%', total = 2e7 }
        [variant.ours]
        [variant.theirs.market]
        tick_spacing = 32767
        hook.artefact = 'FeeHook.json'
        hook.args = ['$pool_manager']
        hook.flags = '0x00cc'
        hook.setup = [{ function = 'setFee', args = ['$token', 20060181, 20060181, 0, 0] }]";
    let project = project(market);
    let [(ours, _), (theirs, rows)] =
        ["ours", "theirs"].map(|name| run(&project, &format!("--variant {name}")));
    assert!(rows.len() > 200 && theirs["bots"].as_array().unwrap().iter().all(|bot| bot["trades"] != 0));
    for part in ["digest", "metrics", "bots"] {
        assert_eq!(ours[part], theirs[part], "{part}");
    }
}

#[test]
fn what_a_hook_keeps_is_a_fee_in_either_currency_and_either_order() {
    let hook = test_hook(&[set(Rule::OutputFee, 100_000)]);
    let project = project(&format!("market.pool_fee = '1%'\n{hook}{MARKET}"));
    let bought = 150e6 * 0.99 / 50.99;
    let sold = |tokens: f64| 50.99 * 0.99 * tokens / (150e6 - bought + 0.99 * tokens);
    for pair in ["", "--set market.pair=weth", "--set market.pair=weth --set market.sorts_first=true"] {
        let (summary, rows) = run(&project, pair);
        assert_near(&rows[0]["tokens"], 0.9 * bought);
        assert_near(&rows[0]["fees_eth"], 0.109);
        assert_near(&rows[1]["eth"], 0.9 * sold(0.45 * bought));
        assert_near(&rows[1]["state"]["portfolio"][0]["sale_value_eth"], 0.9 * sold(0.9 * bought));
        assert_near(&rows[1]["state"]["pools"]["A"]["sell_fee_pct"], 10.9);
        assert_eq!(rows[1]["quoted_out_wei"], rows[1]["eth_wei"]);
        assert_near(&summary["metrics"]["owner_profit_eth"], 0.9 * sold(0.9 * bought) - 1.0);
    }
}

#[test]
fn a_hook_sees_simulated_time_and_a_quote_is_of_the_poll() {
    let hook = test_hook(&[set(Rule::PoolFee, 600_000), set(Rule::DecaysOver, 1200)]);
    let early =
        "cohort.early = { vaults = 1, agent = 'script', poll_offset = 'aligned', deposit = 1, script = [
        { at = '10m', tool = 'buy_token', token = 'A', spend_pct = 100 }] }";
    let project =
        project(&format!("market.pool_fee = 'dynamic'\ntiming.inference = '59s'\n{hook}{early}\n{MARKET}"));
    let (_, rows) = run(&project, "");
    // Both were polled at 600 s and quoted for the next block. They were mined at 660 s, one after the other.
    assert!(rows[0]["quoted_out_wei"] == rows[1]["quoted_out_wei"] && rows[0]["tokens"] != rows[1]["tokens"]);
    let quoted: f64 = rows[0]["quoted_out_wei"].as_str().unwrap().parse().unwrap();
    assert_near(&(quoted / 1e18).into(), 150e6 * 0.701 / 50.701);
    assert_near(&rows[0]["fees_eth"], 0.27);
    let shown = rows[0]["state"]["market"]["fee_pct"].as_f64().unwrap();
    assert!((29.9..33.0).contains(&shown) && rows[2]["fees_eth"] == 0.0, "{shown}");
}

#[test]
fn a_revert_is_an_outcome_in_the_hooks_own_words() {
    let limited = "market.hook = { artefact = 'SellTaxHook.json', args = ['$pool_manager', 500], flags = 0x44, \
                   setup = [{ function = 'setLargestBuy', args = ['0.5 ether'] }] }\n";
    let project = project(&format!("{limited}{MARKET}"));
    let (summary, rows) = run(&project, "");
    assert_eq!((&rows[0]["outcome"], &rows[0]["reason"]), (&"reverted".into(), &"hook: BuyTooLarge".into()));
    assert_eq!(rows[0]["hook_error"], "BuyTooLarge(eth: 1000000000000000000, limit: 500000000000000000)");
    assert_eq!(summary["reasons"]["reverted"]["hook: BuyTooLarge"], 1);
    let printed = project.run("run s.toml --out run").ok().stdout;
    assert!(printed.contains("The hook reverted 1 order: 1 with BuyTooLarge."), "{printed}");

    // Its error has the name of one of ours.
    project.write("s.toml", test_hook(&[set(Rule::ClosedUntil, 1500)]) + MARKET);
    assert_eq!(run(&project, "").1[0]["reason"], "hook: Paused");
}

#[test]
fn tokens_that_cannot_be_sold_are_worth_nothing() {
    let project = project(&(test_hook(&[set(Rule::NoSales, 1)]) + MARKET));
    project.run("validate s.toml").ok().says("refuses every sale of A, B");
    let (summary, rows) = run(&project, "");
    assert_eq!(
        (&rows[1]["reason"], &summary["metrics"]["owner_profit_eth"]),
        (&"hook: no <b>sales</b>".into(), &(-1.0).into())
    );
    let report = project.read("run/report.html");
    assert!(report.contains("sales&lt;") && !report.contains("<b>sales"));
}

#[test]
fn tokens_that_can_be_sold_in_parts_keep_their_value() {
    let project = project(&(test_hook(&[set(Rule::OutputFee, 50_000)]) + &MARKET.replace("'30m'", "'2h'")));
    let free = run(&project, "").0["metrics"]["owner_profit_eth"].as_f64().unwrap();
    let limited = test_hook(&[set(Rule::OutputFee, 50_000), set(Rule::LargestSale, "1e23")]);
    project.write("s.toml", limited + &MARKET.replace("'30m'", "'2h'"));
    let profit = run(&project, "").0["metrics"]["owner_profit_eth"].as_f64().unwrap();
    assert!(free < -0.1 && (profit - free).abs() < 1e-4, "{profit} {free}");
}

#[test]
fn a_sniper_waits_to_be_let_in_and_sells_in_parts_until_it_is_out() {
    let hook = test_hook(&[set(Rule::ClosedUntil, 400), set(Rule::LargestSale, "1e23")]);
    let sniper = "token.B.launch_at = '5m'\nbot.s = { kind = 'sniper', hold = '5m' }\n";
    let (summary, _) = run(&project(&format!("{hook}{sniper}{MARKET}")), "");
    // It bought 18 million tokens, and so lost only the pool's fee of 0.3% each way.
    let bot = &summary["bots"][0];
    assert!(
        bot["trades"].as_u64().unwrap() > 180
            && (-0.05..-0.03).contains(&bot["profit_eth"].as_f64().unwrap()),
        "{bot}"
    );
}

#[test]
fn a_cooldown_changes_neither_what_tokens_are_worth_nor_the_fee_that_is_shown() {
    let late = MARKET.replace("'30m'", "'55m'");
    let [free, cooled] = [0, 900].map(|seconds| {
        let project = project(&(test_hook(&[set(Rule::Cooldown, seconds)]) + &late));
        assert_eq!(project.run("validate s.toml").ok().stderr, "");
        let (summary, _) = run(&project, "");
        let polls = project.run("trace run --json --state").ok().json_lines();
        assert!(polls.iter().all(|row| row["state"]["pools"]["A"]["sell_fee_pct"] == 0.3));
        summary["metrics"]["owner_profit_eth"].clone()
    });
    assert_eq!(free, cooled);
}

#[test]
fn a_group_pays_a_fee_that_grows_with_size_at_the_size_of_one_vaults_sale() {
    let crowd = MARKET.replace("vaults = 1", "vaults = 5").replace("'30m'", "'2h'");
    let project = project(&(test_hook(&[set(Rule::SizeFee, 100_000)]) + &crowd));
    // They paid 5 ETH. One alone would sell for about 1.07 and so pay 10.7%, where all in one sale would pay 50%.
    let profit = run(&project, "").0["metrics"]["owner_profit_eth"].as_f64().unwrap();
    assert!((profit + 0.03 + 4.97 * 0.107).abs() < 0.02, "{profit}");
}

#[test]
fn arguments_can_go_by_name_and_so_be_swept() {
    let hook = "market.hook = { artefact = 'SellTaxHook.json', flags = '0x44', args.manager = '$pool_manager', args.taxBasisPoints = 0 }\n";
    let project = project(&format!("{hook}{MARKET}"));
    let [free, taxed] = [0, 5000]
        .map(|tax| run(&project, &format!("--set market.hook.args.taxBasisPoints={tax}")).1.remove(1));
    assert_near(&taxed["eth"], free["eth"].as_f64().unwrap() / 2.0);
}

#[test]
fn the_manager_has_eth_to_lend_and_a_time_can_count_from_the_start() {
    let hook = test_hook(&["{ function = 'borrow' }".into(), set(Rule::OpensAt, "$start_time + 1200")]);
    assert_eq!(run(&project(&(hook + MARKET)), "").1[0]["reason"], "hook: Paused");
}

#[test]
fn a_hook_can_open_its_own_pools() {
    let open = "{ function = 'openPool', args = ['$pool_key', '$tick'] }".to_owned();
    let project = project(&(test_hook(&[set(Rule::OpensPools, 1), open]) + MARKET));
    for pair in ["", "--set market.pair=weth --set market.sorts_first=true"] {
        let tokens = run(&project, pair).1[0]["tokens"].as_f64().unwrap();
        assert!((tokens / (150e6 * 0.997 / 50.997) - 1.0).abs() < 0.004, "{tokens}");
    }
}

#[test]
fn helpers_and_libraries_are_deployed_and_the_folder_needs_none_of_their_files() {
    let hook = "market.pool_fee = 'dynamic'
        market.hook = { artefact = 'LinkedHook.json', args = ['$board'], flags = '0x0080', setup = [
            { deploy = 'Pips.json' },
            { deploy = 'FeeBoard.json', name = 'board' },
            { function = 'set', to = 'board', args = [70000] },
        ] }";
    let project = project(&format!("{hook}{MARKET}"));
    let (summary, rows) = run(&project, "");
    assert_near(&rows[0]["fees_eth"], 0.07);
    for name in ["LinkedHook.json", "Pips.json", "FeeBoard.json", "s.toml"] {
        std::fs::remove_file(project.path(name)).unwrap();
    }
    std::fs::rename(project.path("run"), project.path("moved")).unwrap();
    for command in [
        "audit moved",
        "report moved",
        "trace moved --state --json",
        "export moved --format transitions --out rows",
    ] {
        project.run(command).ok();
    }
    assert_eq!(project.run("run moved/scenario.toml --json").ok().json()["digest"], summary["digest"]);
}

#[test]
fn a_recompiled_hook_is_run_afresh_and_a_reformatted_one_is_not() {
    let hook =
        "market.hook = { artefact = 'SellTaxHook.json', args = ['$pool_manager', 500], flags = '0x0044' }\n";
    let project = project(&format!("{hook}{MARKET}"));
    project.run("run s.toml --out run").ok();
    let foundry = project.read_json("SellTaxHook.json");
    let hardhat =
        |code: &str| serde_json::json!({"contractName": "Hook", "bytecode": code, "abi": foundry["abi"]});
    let code = foundry["bytecode"]["object"].as_str().unwrap();
    project.write("SellTaxHook.json", format!("\u{feff}{:#}", hardhat(code)).replace('\n', "\r\n"));
    project.run("run s.toml --out run").ok();
    // The tax is in parts of 10,000.
    project.write("SellTaxHook.json", hardhat(&code.replace("612710", "6103e8")).to_string());
    project.run("run s.toml --out run").exits(2).says("hook");
}
