use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Reply, Server, prompt_of};
use crate::{VARIANTS, metered, observing, project};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn it_counts_the_real_polls_and_spends_nothing() {
    let server = observing();
    let owners = "[cohort.pilot.owners]\npause = { every = '10m', lasts = '10m' }\n";
    let project = project(&server, &format!("price = {{ input = 2, output = 10 }}\n{owners}{VARIANTS}"));
    let model = &project.run("plan s.toml --json").ok().json()["models"]["local"];
    let text = project.run("plan s.toml").ok().stdout;
    assert!(text.contains("an estimated") && text.contains("no reply has been timed"), "{text}");
    assert!(server.count() == 0 && !project.path("output").exists());

    let (calls, input) = (number(&model["calls"]), number(&model["input_tokens"]));
    assert_eq!((number(&model["output_tokens"]), &model["seconds"]), (100.0 * calls, &Value::Null));
    assert!((number(&model["cost"]) - (2.0 * input + 1000.0 * calls) / 1e6).abs() < 1e-8);

    project.run("compare s.toml --chain native --no-cross-check").ok();
    assert!(calls < 48.0 && calls == server.count() as f64, "{calls} against {}", server.count());
    let size = |request: &Value| (prompt_of(request).len() + request["tools"].to_string().len()) as f64;
    let bytes_per_token = server.requests().iter().map(size).sum::<f64>() / input;
    assert!((2.0..4.0).contains(&bytes_per_token), "{bytes_per_token}");
}

#[test]
fn a_trial_sends_the_largest_prompt_once_and_gives_a_basis() {
    let server = Server::start(|_| metered(777, 30).after(Duration::from_millis(50)));
    let project = project(&server, &format!("concurrency = 2\n{VARIANTS}"));
    let model = &project.run("plan s.toml --trial --json").ok().json()["models"]["local"];
    assert_eq!(server.count(), 1);
    assert_eq!(prompt_of(&server.requests()[0]).matches("Earlier: Up").count(), 5);
    assert_eq!((&model["largest_prompt_tokens"], &model["output_tokens"]), (&json!(777), &json!(48 * 30)));
    assert!((number(&model["seconds"]) - 24.0 * number(&model["trials"][0]["seconds"])).abs() < 1e-6);
    project.run("plan s.toml --trial").ok();
    assert_eq!(server.count(), 2);
}

#[test]
fn a_trial_catches_what_only_a_server_can_tell() {
    let refusal = |status, message| Reply::status(status, json!({"error": {"message": message}}));
    for (reply, advice) in [
        (refusal(404, "model 'scripted' not found"), "Check model.local.name"),
        (refusal(400, "scripted does not support tools"), "model.local.reply = \"json\""),
        (Reply::text("I would wait."), "dropping the tools"),
        (Reply::message(json!({"content": "Hm"}), "length"), "Raise model.local.max_tokens"),
        (metered(2048, 10), "cut the prompt short"),
    ] {
        let server = Server::start(move |_| reply.clone());
        let project = project(&server, "");
        project.write("p.md", "A long prompt. ".repeat(1000));
        project.run("plan s.toml --trial").exits(3).says(advice);
    }
}

#[test]
fn more_seeds_detect_less_and_a_stand_in_is_named() {
    let project = project(&observing(), VARIANTS);
    let paralysis = |seeds: u32| {
        let line = format!("plan s.toml --json --set cohort.pilot.vaults=20 --seeds {seeds}");
        project.run(&line).ok().json()["detectable"][0].clone()
    };
    let (ten, many) = (paralysis(10), paralysis(34));
    assert!(ten["basis"].as_str().unwrap().contains("standing in"), "{ten}");
    // Ten pairs find an effect of one standard deviation, and 34 one of half.
    assert!((number(&ten["effect"]) / number(&many["effect"]) - 2.0).abs() < 0.03);
    assert_eq!(paralysis(1)["effect"], Value::Null);
}

#[test]
fn a_fitted_cohort_costs_its_samples_whatever_the_seeds() {
    let project = project(&observing(), VARIANTS);
    let fitted =
        "plan s.toml --json --seeds 20 --set cohort.pilot.agent=fitted --set cohort.pilot.samples=400";
    let plan = project.run(fitted).ok().json();
    assert_eq!(plan["models"]["local"]["calls"], 800);
    assert!(number(&plan["models"]["local"]["input_tokens"]) > 800.0 * 300.0);
    let more = project.run(&format!("{fitted} --set cohort.pilot.samples=1600")).ok().json();
    let effect = |plan: &Value| number(&plan["detectable"][0]["effect"]);
    // Four times the replies halve the fit's error and leave the market's, of which a large crowd has little.
    assert!((1.0..1.9).contains(&(effect(&plan) / effect(&more))), "{plan} {more}");
    let crowded = |samples: u32| {
        let line = format!("{fitted} --set cohort.pilot.samples={samples} --set cohort.pilot.vaults=2000");
        project.run(&line).ok().json()
    };
    let (few, many) = (crowded(400), crowded(1600));
    assert!((effect(&few) / effect(&many) - 2.0).abs() < 0.05, "{few} {many}");
    assert!(few["detectable"][0]["basis"].as_str().unwrap().ends_with("more replies would help"));
    project.run(&format!("{fitted} --set model.local.max_calls=799")).exits(2);
    project.run(&format!("{fitted} --set model.local.max_calls=800")).ok();
}
