//! Seeds that happen to agree.

use crate::harness::Project;
use crate::{FAST, assert_has, compare, verdicts};

/// Early owners who sell sooner start a cascade now and then, though on none of the first ten seeds.
const RARE: &str = "
duration = '2h'
seed = 13
trace = 'none'
market.tokens = ['A']
cohort.early = { vaults = 80, holdings.A = 1000000 }
variant.patient = {}
variant.hasty.cohort.early.sliders.holding_style = 1
";

fn gated(scenario: &str, limit: &str) -> Project {
    Project::with(&[("s.toml", &format!("{scenario}[[gate]]\nmetric = 'sell_cascades'\n{limit}"))])
}

#[test]
fn a_count_that_no_seed_showed_does_not_pass_a_limit_on_its_rise() {
    let project = gated(RARE, "max_increase = 0");
    project.run(&format!("check s.toml --update {FAST}")).ok();
    let check = project.run(&format!("check s.toml --json {FAST}")).exits(1).json();
    let gate = &check["scenarios"][0]["cases"][2]["gate"];
    assert_eq!((&gate["verdict"], gate["estimate"].as_f64()), (&"undecided".into(), Some(0.0)));
    assert!((gate["interval"][1].as_f64().unwrap() - 0.3689).abs() < 1e-4, "{gate}");
    assert_has(&gate["advice"], "loosen it");

    let looser = gated(RARE, "max_increase = 0.2");
    assert_has(&compare(&looser, "")["gates"][0]["advice"], "20 seeds that agree would settle it");
    assert_eq!(verdicts(&compare(&gated(RARE, "max_increase = 0.5"), "")["gates"]), ["pass"]);
}

#[test]
fn a_limit_of_zero_passes_if_it_never_happened_and_fails_if_it_ever_did() {
    let project = gated(RARE, "max = 0");
    let never = &compare(&project, "")["gates"][0];
    assert_eq!(
        (&never["verdict"], &never["advice"]),
        (&"pass".into(), &"it never happened in 10 runs".into())
    );
    assert!(never["interval"][1].as_f64() > Some(0.3));
    let once = &compare(&project, "--seeds 60")["gates"][0];
    assert_eq!(once["verdict"], "fail");
    assert_has(&once["advice"], " of 60 runs");
}

#[test]
fn an_amount_that_a_few_quiet_runs_left_at_zero_keeps_no_limit_on_its_mean() {
    let scenario = "duration = '10m'\nexperiment.seeds = 3\nvariant.one = {}\nvariant.two = {}\n\
                    cohort.whale = { vaults = 1, deposit = 40, sliders.trading_activity = 1 }\n\
                    gate = [{ metric = 'volume_eth', max = 0.01 }]";
    let gate = &compare(&Project::with(&[("s.toml", scenario)]), "")["gates"][0];
    assert_eq!((&gate["verdict"], gate["estimate"].as_f64()), (&"undecided".into(), Some(0.0)));
    assert_has(&gate["advice"], "use `max = 0`");
}

#[test]
fn variants_that_are_the_same_are_identical_and_pass() {
    let found = compare(
        &gated(&RARE.replace(".cohort.early.sliders.holding_style = 1", " = {}"), "max_increase = 0"),
        "--seeds 2",
    );
    assert_eq!((verdicts(&found["results"])[0], verdicts(&found["gates"])[0]), ("identical", "pass"));
}

#[test]
fn two_equal_differences_are_no_finding() {
    let scenario = "duration = '1h'\ntrace = 'none'\nmarket.tokens = ['A', 'B']\ncohort.crowd.vaults = 30\n\
                    experiment = { seeds = 2, primary = 'peak_buyers' }\nvariant.one = {}\nvariant.two.decision_stream = 1";
    let project = Project::with(&[("s.toml", scenario)]);
    let row = |seed: u32| compare(&project, &format!("--set seed={seed}"))["results"][0].clone();
    let gap = |pair: &serde_json::Value| pair[1].as_f64().unwrap() - pair[0].as_f64().unwrap();
    let mut rows = (1..60).map(row);
    let row =
        rows.find(|row| gap(&row["pairs"][0]) == gap(&row["pairs"][1]) && row["difference"] != 0.0).unwrap();
    assert_eq!(row["verdict"], "inconclusive");
    assert!(row["p"].as_f64() >= Some(0.5));
    assert!(row["interval"][0].as_f64() < Some(0.0) && row["interval"][1].as_f64() > Some(0.0));
}
