//! The first version of a run on a user's hook, with a helper, ranges and WETH.

use crate::copy_of;

#[test]
fn it_opens_in_every_reader_and_repeats() {
    let project = copy_of("hook-1");
    for command in ["audit run", "report run", "export run --format transitions --out rows"] {
        project.run(command).ok();
    }
    let rows = project.run("trace run --json --state").ok().json_lines();
    let refused = rows.iter().find(|row| row["reason"] == "hook: SaleTooLarge").unwrap();
    assert!(refused["hook_error"].as_str().unwrap().starts_with("SaleTooLarge(tokens: "));
    assert_eq!(refused["state"]["pools"]["A"]["buy_fee_pct"], 2.294);

    let (stored, again) =
        (project.read_json("run/summary.json"), project.run("run run/scenario.toml --json").ok().json());
    assert_eq!((&again["digest"], &again["metrics"]), (&stored["digest"], &stored["metrics"]));
}
