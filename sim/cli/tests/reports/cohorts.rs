//! Whose decisions a report shows, when a model drives more than one cohort.

use crate::harness::{Project, Reply, Server, prompt_of};
use crate::text_of;

const FEES: &str = "Fees too high.";
const STEADY: &str = "Steady as ever.";
const QUIET: &str = "Nothing moves.";

/// The words of each variant's samples, or of the run's. `anchor` never changes, and `trial` does.
fn samples(command: &str) -> Vec<String> {
    let server = Server::start(|request| match prompt_of(request) {
        prompt if prompt.contains("steady") => Reply::observe(STEADY),
        prompt if prompt.contains("wary") => Reply::observe(FEES),
        _ => Reply::observe(QUIET),
    });
    let scenario = format!(
        "duration = '15m'\nexperiment.seeds = 2\ncohort.crowd.vaults = 2\n\
         cohort.anchor = {{ vaults = 6, agent = 'llm', prompt = 'p.md', vars.mood = 'steady' }}\n\
         cohort.trial = {{ vaults = 2, agent = 'llm', prompt = 'p.md', vars.mood = 'calm' }}\n\
         [variant.calm]\n[variant.wary]\ncohort.trial.vars.mood = 'wary'\n{}",
        server.model("local")
    );
    let project = Project::with(&[("s.toml", &scenario), ("p.md", "Be {{ vars.mood }}.")]);
    project.run(&format!("{command} s.toml --chain native --out o")).ok();
    text_of(&project.read("o/report.html")).split(", seed 1").map(str::to_owned).collect()
}

/// The cohorts in their order, each with its rate of `fee_led` and the notes that are quoted.
fn cohorts(text: &str) -> Vec<String> {
    let described = |part: &str| {
        let name = part.split_whitespace().next().unwrap();
        let rate = part.split_once("Fee-led").unwrap().1.split_whitespace().find(|word| word.ends_with('%'));
        let notes: Vec<&str> = [FEES, STEADY, QUIET].into_iter().filter(|note| part.contains(note)).collect();
        format!("{name} {} {}", rate.unwrap(), notes.join(" "))
    };
    text.split("In the cohort ").skip(1).map(described).collect()
}

#[test]
fn samples_and_label_rates_are_those_of_the_measured_cohort() {
    let variants = samples("compare --no-cross-check --set experiment.cohort=trial");
    assert_eq!(cohorts(&variants[1]), ["trial 0.0% Nothing moves."]);
    assert_eq!(cohorts(&variants[2]), ["trial 100.0% Fees too high."]);
}

#[test]
fn the_prompt_that_changed_is_always_shown() {
    let (anchor, trial) = ("anchor 0.0% Steady as ever.", "trial 100.0% Fees too high.");
    for (flags, expected) in [
        ("--set experiment.cohort=anchor", [anchor, trial]),
        ("--set experiment.cohort=crowd", [trial, anchor]),
        ("", [trial, anchor]),
    ] {
        assert_eq!(cohorts(&samples(&format!("compare --no-cross-check {flags}"))[2]), expected, "{flags}");
    }
    assert_eq!(cohorts(&samples("run --variant wary")[0]), [anchor, trial]);
}
