//! The fit's error and the market's, and the advice that follows from them.

use serde_json::Value;

use crate::harness::Server;
use crate::market::{FAST, number, project, reply, row};

fn half_width(effect: &Value) -> f64 {
    number(&effect["interval"][1]) - number(&effect["difference"])
}

#[test]
fn an_unchanged_fitted_crowd_leaves_a_pilots_interval_to_the_seeds() {
    let server = Server::start(reply);
    let project = project(&server);
    let scenario = project.read("s.toml").replace("variant.bold.cohort.crowd", "variant.bold.cohort.pilot");
    project.write("s.toml", format!("cohort.pilot = {{ vaults = 2, agent = 'llm', prompt = 'calm.md' }}\nexperiment.cohort = 'pilot'\n{scenario}"));
    let [few, many] = [8, 32].map(|seeds| {
        let found = project
            .run(&format!("compare s.toml {FAST} --seeds {seeds} --set cohort.crowd.samples=200"))
            .ok()
            .json();
        row(&found["results"], "paralysis").clone()
    });
    assert_eq!([number(&few["fit_error"]), number(&many["fit_error"])], [0.0; 2]);
    assert!(half_width(&many) < 0.65 * half_width(&few), "{few} {many}");
}

#[test]
fn the_advice_names_the_replies_at_which_the_plan_finds_that_difference() {
    let server = Server::start(reply);
    let project = project(&server);
    project.write(
        "bold.md",
        project.read("calm.md").replace(
            "{{ vault.sliders.trading_activity }}",
            "{{ vault.sliders.trading_activity + (vault.sliders.trading_activity == 1) | int }}",
        ),
    );
    let found = project.run(&format!("compare s.toml {FAST}")).ok().json();
    let effect = row(&found["results"], "paralysis");
    let advice = effect["advice"].as_str().unwrap();
    assert!(
        advice.ends_with("more seeds would not")
            && number(&effect["fit_error"]) > number(&effect["market_error"]),
        "{effect}"
    );
    let paid = server.count();
    let needed: u32 = advice.split(' ').nth(1).unwrap().parse().unwrap();

    let detectable = |samples: u32| {
        let plan =
            project.run(&format!("plan s.toml --json --set cohort.crowd.samples={samples}")).ok().json();
        assert!(
            plan["detectable"][0]["basis"].as_str().unwrap().contains("measured with the 300 replies"),
            "{plan}"
        );
        number(&plan["detectable"][0]["effect"])
    };
    let size = number(&effect["difference"]).abs();
    assert!(detectable(needed) <= size && size < detectable(needed * 8 / 10), "{advice}");
    assert_eq!(server.count(), paid);
}
