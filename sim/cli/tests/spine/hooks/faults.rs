//! What `validate` says of a hook.

use super::{MARKET, Rule, assert_near, project, set, test_hook};

#[test]
fn it_says_what_a_buy_and_a_sale_cost() {
    let hook =
        test_hook(&[set(Rule::PoolFee, 600_000), set(Rule::DecaysOver, 1200), set(Rule::ClosedUntil, 100)]);
    let project = project(&format!("market.pool_fee = 'dynamic'\n{hook}{MARKET}"));
    let trial = &project.run("validate s.toml --json").ok().json()["hooks"]["default"];
    assert!(trial["address"].as_str().unwrap().to_lowercase().ends_with("2c4"), "{trial}");
    assert_eq!(trial["tokens"][0]["buy"]["seconds_after_launch"], 122);
    assert_near(&trial["tokens"][0]["buy"]["fee"], 0.539);
    assert_eq!(trial["tokens"][0]["late_sale"]["fee"], 0.0);
    let said = project.run("validate s.toml").ok().stdout;
    assert!(
        said.contains("A, B:\n    A buy of 0.0500 ETH, 2m 2s after the launch, pays 53.9% in fees"),
        "{said}"
    );
}

#[test]
fn each_fault_is_named() {
    let tax = |keys: &str| format!("market.hook = {{ artefact = 'SellTaxHook.json', {keys} }}\n");
    let flagged = |flags: &str| tax(&format!("args = ['$pool_manager', 1], flags = '{flags}'"));
    let with = |args: &str| tax(&format!("flags = '0x44', args = {args}"));
    let step = |step: &str| test_hook(&[step.to_owned()]);
    let cases = [
        (
            test_hook(&[]).replace("setup", "flags = '0x0080', setup"),
            "is 0x0080, but the hook needs 0x22c4 (beforeInitialize, ",
        ),
        (tax("args = ['$pool_manager', 1]"), "needs `flags`, since the hook has no getHookPermissions()"),
        (flagged("0x00c4"), "no reason given in beforeSwap. Was it given \"$pool_manager\""),
        (flagged("0x0040"), "Do its flags lack a ReturnDelta?"),
        (flagged("0x0004"), "afterSwapReturnDelta without afterSwap"),
        (flagged("0x4044"), "must be from \"0x0000\" to \"0x3fff\""),
        (
            with("['$pool_manager']"),
            "must have 2 for `constructor(address manager_, uint256 taxBasisPoints_)`, and has 1",
        ),
        (with("[1, '$pool_manager']"), "`args[0]` does not fit"),
        (with("['$pool_manager', -1]"), "-1 is no uint256"),
        (with("['$pool_manager', 0.5]"), "0.5 is no uint256"),
        (with("['$pool_manger', 1]"), "did you mean `$pool_manager`?"),
        (with("{ manager = '$pool_manager', tax = 1 }"), "must have just the names in `constructor("),
        (with("[], pool_fee = '1%'"), "move it to `[market]`"),
        (flagged("0x44") + "market.pool_fee = 3000\n", "write \"0.3%\""),
        (with("['$token', 1]"), "is not known at the start"),
        (with("['$router', 1]"), "refuses every buy of A that was tried"),
        (
            test_hook(&[]).replace("'$pool_manager'", "'$operator'"),
            "the hook's constructor failed: no manager there",
        ),
        (
            test_hook(&[]).replace("weth =", "wet ="),
            "the struct needs just these: address manager, address weth",
        ),
        (step("{ function = 'sett' }"), "in `market.hook.setup[0]`, the ABI has no function `sett`"),
        (
            step("{ function = 'set', args = [99, 1] }"),
            "`market.hook.setup[0]`, which \"$deployer\" sends from 0x",
        ),
        (step("{ function = 'set', to = 'board' }"), "calls `board`, which no step before it deploys"),
        (step("{ function = 'ban', args = ['$router'] }"), "It reverts with Paused()"),
        (step("{ function = 'openPool', args = ['$pool_key', 0] }"), "opened the pool at another price"),
        (step(&set(Rule::OpensPools, 1)), "refused to let A's pool open and take liquidity: use openPool"),
        (step(&set(Rule::BurnsGas, 1)), "burns all the gas of a swap of A"),
        (step(&set(Rule::LockedFrom, 60)) + "harvest.at = '20m'\n", "harvest pull B's liquidity: Locked()"),
        (
            "market.hook = { artefact = 'LinkedHook.json', flags = 128 }\n".into(),
            "needs the library `Pips`, which is not linked",
        ),
        ("market.hook.artefact = 's.toml'\n".into(), "is not valid JSON"),
        ("market.tick_spacing = 10\n".into(), "is not used without a hook of your own"),
    ];
    let project = project("");
    for (hook, said) in cases {
        project.write("s.toml", hook + MARKET);
        project.run("validate s.toml").exits(2).says(said);
    }
}

#[test]
fn what_would_spoil_a_result_is_a_warning() {
    let project = project(&(test_hook(&["{ function = 'ban', args = ['$harvester'] }".into()]) + MARKET));
    project.run("validate s.toml --set harvest.at=20m").ok().says("refuses a buyback of 4.167 ETH");
    project.run("validate s.toml --set market.fee=1%").ok().says("`fee` and `launch_fee` have no effect");
    project.run("validate s.toml --set market.pool_fee=dynamic").ok().says("the pools' own fee is 0%");
    project.write("s.toml", test_hook(&[set(Rule::PoolFee, 30_000)]) + MARKET);
    project.run("validate s.toml").ok().says("which the PoolManager ignores");
    project.write("s.toml", test_hook(&[set(Rule::Cooldown, 80_000)]) + MARKET);
    project.run("validate s.toml").ok().says("allows no sale of A within the run");
}

#[test]
fn only_the_evm_runs_a_hook() {
    let project = project(&(test_hook(&[]) + MARKET));
    project.run("run s.toml --chain native").exits(2).says("only the EVM runs bytecode");
    project.run("run s.toml --chain native --set market.hook=false").ok();
}
