//! Pull requests, as `check --against` sees them.

use crate::harness::{Output, Project, Server};
use crate::{FAST, fitted, outcomes, pilot, server, sometimes};

const GATE: &str = "[[gate]]\nmetric = 'paralysis'\nmax_increase = 0.1\n";

/// The main branch in `main/`, and a pull request that starts equal to it at the top.
struct Checkouts(Project);

impl Checkouts {
    fn new(scenario: &str) -> Self {
        let project = Project::new();
        for top in ["", "main/"] {
            project.write(&format!("{top}ci/s.toml"), scenario);
            project.write(&format!("{top}ci/prompt.md"), "Be bold. {% include 'part.md' %}");
            project.write(&format!("{top}ci/part.md"), "Please.");
            project.write(&format!("{top}ci/other.md"), "Be bold, too.");
        }
        project.run(&format!("check ci/s.toml --update {FAST}")).ok();
        Self(project)
    }

    fn edit(&self, file: &str, text: &str) -> &Self {
        self.0.write(&format!("ci/{file}"), text);
        self
    }

    fn check(&self) -> Output {
        self.0.run(&format!("check ci/s.toml --against main {FAST} --json"))
    }

    #[track_caller]
    fn fails_with(&self, text: &str) {
        let printed = self.check().exits(1).stdout;
        assert!(printed.contains(text), "{printed}");
    }
}

/// With enough seeds for a difference that all of them agree on to break the gate.
fn gated(server: &Server) -> String {
    format!("{}{GATE}", pilot(server).replace("seeds = 2", "seeds = 8"))
}

#[test]
fn a_prompt_edited_in_place_is_compared_with_mains() {
    let server = server();
    let pull = Checkouts::new(&gated(&server));
    assert_eq!(outcomes(&pull.check().ok()), ["exact pass", "gate skipped"]);

    let harmless = pull.edit("part.md", "Thank you.").check().ok();
    assert_eq!(outcomes(&harmless), ["exact skipped", "gate pass", "prompt pass"]);
    assert!(harmless.stdout.contains("gives way to the statistical one"));

    let harmful = pull.edit("prompt.md", "Wait.").check().exits(1);
    assert_eq!(outcomes(&harmful), ["exact skipped", "gate fail", "prompt pass"]);
    assert_eq!(harmful.json()["scenarios"][0]["cases"][1]["gate"]["estimate"], 1.0);
    pull.0.run(&format!("check ci/s.toml --update {FAST}")).ok();
    pull.check().exits(1);
}

#[test]
fn a_pull_request_cannot_loosen_its_own_gate() {
    let server = server();
    let scenario = format!("{}window = 'w'\n[window.w]\nfrom = '5m'\n", gated(&server));
    let pull = Checkouts::new(&scenario);
    pull.edit("prompt.md", "Wait.");
    for loosened in [
        scenario.replace("0.1\n", "1.0\n"),
        pilot(&server),
        scenario.replace("from = '5m'", "from = '1d'"),
        scenario.replace("experiment.seeds = 8", "seed = 50\nexperiment.seeds = 1"),
        format!("{scenario}[variant.decoy]\ncohort.pilot.prompt = 'other.md'\n[variant.default]"),
    ] {
        let checked = pull.edit("s.toml", &loosened).check().exits(1);
        assert!(outcomes(&checked).contains(&"gate fail".to_owned()), "{loosened}\n{}", checked.stdout);
        let folder = checked.json()["folder"].as_str().unwrap().to_owned();
        let comparison = pull.0.read_json(&format!("{folder}/s/comparison.json"));
        assert_eq!(
            (&comparison["baseline"], &comparison["seeds"]),
            (&"default@before".into(), &Vec::from_iter(1..=8).into())
        );
    }
    let lenient = scenario.replace("experiment.seeds = 8", "experiment.max_invalid_rate = 1");
    pull.edit("s.toml", &lenient).edit("prompt.md", "Now babble.").check().exits(3).says("invalid");
}

#[test]
fn variables_and_models_count_as_wording() {
    let server = server();
    let scenario = gated(&server).replace("vaults = 2", "vaults = 2\nvars.word = 'bold'");
    let pull = Checkouts::new(&scenario);
    pull.0.write("main/ci/prompt.md", "{{ vars.word }}");
    pull.edit("prompt.md", "{{ vars.word }}").edit("s.toml", &scenario.replace("'bold'", "'shy'"));
    assert_eq!(outcomes(&pull.check().exits(1))[1], "gate fail");
    pull.edit("s.toml", &scenario.replace("scripted", "newer"));
    assert_eq!(outcomes(&pull.check().ok()), ["exact skipped", "gate pass", "prompt pass"]);
}

#[test]
fn with_variants_the_baseline_cannot_be_made_worse_to_flatter_the_candidate() {
    let server = server();
    let scenario =
        format!("{}[variant.now]\n[variant.next]\ncohort.pilot.prompt = 'other.md'\n", gated(&server));
    let pull = Checkouts::new(&scenario);
    pull.edit("other.md", "Be bold, always.");
    assert_eq!(outcomes(&pull.check().ok()), ["exact pass", "exact skipped", "gate pass", "prompt pass"]);
    pull.edit("other.md", "Wait.").edit("prompt.md", "Rest.");
    assert_eq!(outcomes(&pull.check().exits(1))[2..4], ["gate fail", "gate fail"]);

    let pull = Checkouts::new(&scenario);
    pull.edit("s.toml", &format!("{}[variant.now]", gated(&server)))
        .fails_with("the variants that it judges are gone");
    pull.edit("other.md", "Wait.").fails_with("no longer names it");
}

#[test]
fn a_changed_prompt_that_nobody_read_or_judged_fails() {
    let server = server();
    let (scenario, edited) = (gated(&server), "Be bold, my friend.");
    let surrogate = scenario.replace("'llm'", "'surrogate'");
    Checkouts::new(&surrogate).edit("part.md", edited).fails_with("the cohort's agent is");
    Checkouts::new(&scenario)
        .edit("prompt.md", edited)
        .edit("s.toml", &surrogate)
        .fails_with("the cohort's agent is");
    Checkouts::new(&pilot(&server)).edit("prompt.md", edited).edit("s.toml", &scenario).fails_with("no gate");
    let hidden = "Please.{% if harvest %} Sell it all.{% endif %}";
    Checkouts::new(&scenario).edit("part.md", hidden).fails_with("no agent read the change");
    let absent =
        scenario.replace("vaults = 2", "vaults = 2\nowners.join = '1h'") + "[cohort.crowd]\nvaults = 5";
    Checkouts::new(&absent).edit("prompt.md", edited).fails_with("no agent read the change");

    let alone = Checkouts::new(&surrogate);
    alone.edit("part.md", edited).0.run(&format!("check ci/s.toml {FAST}")).exits(1);
}

#[test]
fn fitted_agents_are_judged_on_the_comparisons_own_interval() {
    let server = sometimes();
    let fitted = fitted(&gated(&server));
    let pull = Checkouts::new(&fitted);
    assert_eq!(outcomes(&pull.check().ok()), ["exact pass", "gate skipped"]);
    pull.edit("part.md", "Please.{% if false %}Unseen.{% endif %}").fails_with("no agent read the change");
    let checked = pull.edit("prompt.md", "Wait.").check().exits(1);
    assert_eq!(outcomes(&checked), ["exact skipped", "gate fail", "prompt pass"]);
    let checked = checked.json();
    let comparison = pull.0.read_json(&format!("{}/s/comparison.json", checked["folder"].as_str().unwrap()));
    assert_eq!(checked["scenarios"][0]["cases"][1]["gate"]["interval"], comparison["results"][0]["interval"]);
}

#[test]
fn the_other_checkout_must_be_another_and_have_the_scenario() {
    let server = server();
    let Checkouts(project) = Checkouts::new(&gated(&server));
    project.run("check ci/s.toml --against .").exits(2).says("itself");
    project.run("check ci/s.toml --against nowhere").exits(2).says("has no ci/s.toml");
    project.run("check ci/s.toml --against main --update").exits(2);
    project.run(&format!("check {} --against main {FAST}", project.path("ci/s.toml").display())).ok();
}
