//! What a scenario resolves to, and writing that out again.

use prelaunch_core::{Metric, Share, Span, TokenId, Tokens, Wei};
use prelaunch_scenario::{Experiment, Scenario, Study};

use crate::{FOLDER, SMALL, every_key, folder, small_with, study};

#[test]
fn the_defaults() {
    insta::assert_snapshot!(Scenario::parse(SMALL).unwrap().to_toml());
}

#[test]
fn every_key_is_read_and_written() {
    let scenario = Scenario::parse(&every_key()).unwrap();
    assert_eq!(Scenario::parse(&scenario.to_toml()).unwrap(), scenario);
    insta::assert_snapshot!(scenario.to_toml().replace(FOLDER, "{folder}"));
}

#[test]
fn amounts_do_not_pass_through_a_float() {
    let scenario = Scenario::parse(&every_key()).unwrap();
    let expected =
        [(TokenId(0), Tokens::whole(5)), (TokenId(1), Tokens(123_456_789_123_456_789_123_456_789))];
    assert_eq!(scenario.cohorts[2].holdings, expected);
    assert_eq!(small_with("market.fee=2.3%").unwrap().market.fee, Share(23_000_000));
    assert_eq!(
        small_with("market.pool_eth=1.1e-5").unwrap().market.tokens[0].pool_eth,
        Wei(11_000_000_000_000)
    );
}

#[test]
fn every_named_file_can_be_repointed() {
    let mut scenario = Scenario::parse(&every_key()).unwrap();
    scenario
        .files_mut()
        .zip(["a", "b", "c"])
        .for_each(|(path, name)| *path = format!("inputs/{name}").into());
    let text = scenario.to_toml();
    assert!(!text.contains(FOLDER));

    let folder = folder(&[("inputs/a", ""), ("inputs/b", ""), ("inputs/c", "")]);
    let mut moved = Study::parse(&text, folder.path(), &[]).unwrap().baseline().scenario.clone();
    let expected = ["a", "b", "c"].map(|name| folder.path().join("inputs").join(name));
    assert_eq!(moved.files_mut().map(|path| path.clone()).collect::<Vec<_>>(), expected);
}

#[test]
fn the_longest_flight_is_the_longest_delay_and_a_block() {
    assert_eq!(Scenario::parse(&every_key()).unwrap().timing.longest_flight(), Span(40 + 12));
}

#[test]
fn the_experiment() {
    let mut expected = Experiment {
        primary: Metric::Paralysis,
        cohort: None,
        seeds: 10,
        margins: [].into(),
        max_invalid_rate: 0.05,
    };
    assert_eq!(study(SMALL, &[]).unwrap().experiment, expected);

    let keys =
        "experiment = { primary = 'Herding', cohort = 'crowd', seeds = 3, margin = { stampede = 0.01 } }";
    expected = Experiment {
        primary: Metric::Herding,
        cohort: Some("crowd".into()),
        seeds: 3,
        margins: [(Metric::Stampede, 0.01)].into(),
        max_invalid_rate: 0.2,
    };
    for rate in ["experiment.max_invalid_rate=20%", "experiment.max_invalid_rate=0.2"] {
        assert_eq!(study(SMALL, &[keys, rate]).unwrap().experiment, expected);
    }
}

#[test]
fn the_supply_may_be_used_to_the_last_unit() {
    let sets = |each| ["cohort.crowd.presale.total=50e6", each];
    study(SMALL, &sets("cohort.crowd.holdings.OTTER=50e6")).unwrap();
    study(SMALL, &sets("cohort.crowd.holdings.OTTER=50000000.000000000000000001")).unwrap_err();
}

#[test]
fn warnings() {
    assert_eq!(study(&every_key(), &[]).unwrap().warnings, [""; 0]);
    let text = r#"
        duration = "1d"
        harvest.at = ["23h 59m 59s", "1d"]
        token.SIGMA.launch_at = "2d"
        window.late = { from = "1d" }
        window.cuts = { around = "harvest", after = "1h" }
        [cohort.crowd]
        vaults = 10
        prompt = "unread.md"
        strategies = [{ text = "Be bold" }, { rule = "buy_launch", token = "OTTER" }, { rule = "sell_all", from = "3d" }]
        owners = { join = "1d", actions = [{ at = "5d", action = "close" }] }
        [cohort.whale]
        vaults = 1
        agent = "script"
        script = [{ at = "1d", tool = "record_observation" }]
        [variant.plain]
        [variant.quiet]
        harvest.at = []
        poll_every = "2d"
        market.fee = "1%"
    "#;
    insta::assert_snapshot!(
        study(text, &["market.fee=2%", "cohort.crwod.vaults=5", "cohort.crowd.vaults=5"])
            .unwrap()
            .warnings
            .join("\n")
    );
}
