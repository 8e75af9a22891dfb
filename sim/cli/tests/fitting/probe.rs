//! `probe` and `fit`.

use serde_json::{Value, json};

use crate::harness::{Reply, Server, prompt_of};
use crate::market::{number, project, reply, row};

#[test]
fn a_probe_pairs_its_points_and_shows_an_inverted_slider_and_a_fit_names_the_weights() {
    let server = Server::start(reply);
    let project = project(&server);
    let probe = project.run("probe s.toml --json --out p --points 400").ok().says("calls of its own").json();
    // The prompts' trades differ, and so does the cash that follows from them.
    let states = |tone: &str| {
        let requests = server.requests().into_iter();
        let mut states: Vec<_> = requests
            .filter_map(|request| {
                Some((prompt_of(&request).strip_prefix(tone)?[..4].to_owned(), request["seed"].as_u64()))
            })
            .collect();
        states.sort();
        states
    };
    assert_eq!((states("calm").len(), states("calm")), (400, states("bold")));

    let paralysis = row(&probe["results"], "paralysis");
    let only_bold_trades = |(state, seed): &(String, Option<u64>)| {
        let calm = 5 * state[1..2].parse::<u64>().unwrap();
        (calm..calm + 30).contains(&(seed.unwrap() % 100))
    };
    let expected = -(states("calm").iter().filter(|point| only_bold_trades(point)).count() as f64) / 400.0;
    assert!((number(&paralysis["difference"]) - expected).abs() < 1e-12, "{paralysis}");
    assert_eq!(paralysis["verdict"], "lower");
    assert_eq!(row(&probe["results"], "sell_rate")["verdict"], "identical");
    // The cohort fixes trade_size at 3, so the probe had to vary it.
    let trend = |prompt: usize, slider: usize| &probe["prompts"][prompt]["sliders"][slider]["trend"];
    assert_eq!([trend(0, 0), trend(0, 2), trend(1, 2)], ["rises", "rises", "falls"]);
    assert_eq!(probe["prompts"][1]["sliders"][2]["levels"], json!([0.2, 0.16, 0.12, 0.08, 0.04]));
    assert_eq!(
        probe["prompts"][0]["examples"]["fee_led"][0]["content"],
        "The fee is too high to justify a trade."
    );
    assert!(probe["prompts"][0]["states"]["harvest"]["replies"].as_u64() > Some(80));
    project.run("probe s.toml --out p --points 400").ok().says("nothing ran");

    let fit = project.run("fit p --json --out f").ok().json();
    let weights = fit["changes"][0]["weights"].as_array().unwrap().iter();
    let differing: Vec<&str> = weights
        .filter(|weight| weight["differs"] == true)
        .map(|weight| weight["weight"].as_str().unwrap())
        .collect();
    assert!(
        differing.iter().any(|name| name.starts_with("buy.size: ") && name.contains("trade_size")),
        "{differing:?}"
    );
    // Both always buy the same token, however many more trades one of them makes.
    assert!(!differing.iter().any(|name| name.starts_with("buy.token")), "{differing:?}");
    assert!(fit["habits"][0]["text"].as_str().unwrap().contains("when trade_size is"), "{}", fit["habits"]);
    assert!(number(&fit["fits"][1]["score"]["size"]["explained"]) > 0.9);
    project.write("plain.toml", "duration = '1h'\ncohort.a = { vaults = 9, profile = 'f/calm.toml' }\nvariant.x = {}\nvariant.y.cohort.a.profile = 'f/bold.toml'");
    project
        .run("compare plain.toml --seeds 2 --chain native --no-cross-check")
        .ok()
        .says("leave out the fits' error");
    assert_eq!(server.count(), 800);
}

#[test]
fn each_variant_sees_the_same_state_in_its_own_names_order_and_texts() {
    let server = Server::start(|_| Reply::observe("Wait."));
    let project = project(&server);
    project.write("calm.md", "{{ vault.eth }}|{% for t in market.tokens %}{{ t.symbol }} {% endfor %}{% for s in strategies %}{{ s.text }}{% endfor %}");
    let bold = "variant.bold = { market.tokens = ['A', 'B', 'C'], cohort.crowd = { row_order = 'reversed', strategies = [{ text = 'Go' }] } }";
    project.write(
        "s.toml",
        project.read("s.toml").replace("variant.bold.cohort.crowd.prompt = 'bold.md'", bold),
    );
    project.run("probe s.toml --points 20 --set harvest.at=[] --set model.local.concurrency=1").ok();
    let prompts: Vec<String> = server.requests().iter().map(prompt_of).collect();
    let (mut calm, mut bold): (Vec<_>, Vec<_>) =
        prompts.iter().cloned().partition(|prompt| prompt.contains("OTTER"));
    calm.iter_mut().for_each(|prompt| *prompt = prompt.replace("OTTER WAFFLE SIGMA", "C B A Go"));
    calm.sort();
    bold.sort();
    assert_eq!(calm, bold);
    assert_eq!(prompts.len(), 40);
}

/// It tosses a coin whatever it is shown. Its log-probabilities say so, or if not `honest`, that it never trades.
fn coin(request: &Value, honest: bool) -> Reply {
    let (tool, first) = if request["seed"].as_u64().is_some_and(|seed| seed.is_multiple_of(2)) {
        ("buy_token", "buy")
    } else {
        ("record_observation", "record")
    };
    let parts = [
        "{\"tool\": \"",
        first,
        &format!("{}\", \"token\": \"OTTER\", \"spend_pct\": 5}}", &tool[first.len()..]),
    ];
    let others = json!([{"token": "record", "logprob": -0.7}, {"token": "buy", "logprob": if honest { -0.7 } else { -9.0 }}]);
    let tokens = parts.map(|token| json!({"token": token, "top_logprobs": others}));
    Reply::status(
        200,
        json!({"choices": [{"message": {"content": parts.concat()}, "finish_reason": "stop", "logprobs": {"content": tokens}}]}),
    )
}

#[test]
fn log_probabilities_are_used_only_where_the_replies_bear_them_out() {
    for (honest, targets) in [(true, "log_probabilities"), (false, "replies")] {
        let server = Server::start(move |request| coin(request, honest));
        let project = project(&server);
        project.write("bold.md", project.read("calm.md"));
        project.run("probe s.toml --out p --points 200 --set model.local.reply=json").ok();
        let fit = project.run("fit p --json").ok().json();
        assert!(number(&fit["fits"][0]["score"]["act"]["explained"]) < 0.05);
        assert_eq!(fit["fits"][0]["score"]["targets"], targets);
    }
}

#[test]
fn log_probabilities_that_one_prompts_replies_belie_are_used_for_neither() {
    let server = Server::start(|request| coin(request, prompt_of(request).starts_with("calm")));
    let project = project(&server);
    project.run("probe s.toml --out p --points 200 --set model.local.reply=json").ok();
    let fit = project.run("fit p --json").ok().says("`bold` trade more or less often").json();
    assert_eq!([0, 1].map(|at| &fit["fits"][at]["score"]["targets"]), ["replies"; 2]);
}

#[test]
fn a_judge_labels_in_place_of_the_rules() {
    let (server, judge) = (Server::start(reply), Server::start(|_| Reply::text("I cannot say.")));
    let project = project(&server);
    project.write(
        "s.toml",
        project.read("s.toml").replace("agent = 'fitted'", "agent = 'fitted', model = 'local'")
            + &judge.model("big"),
    );
    project.run("probe s.toml --points 10 --judge bigg").exits(2).says("big");
    let probe = project.run("probe s.toml --points 10 --judge big --json").ok().json();
    assert!(judge.count() > 0 && probe["judge"].is_string());
    assert_eq!(probe["prompts"][0]["measures"]["fee_led"], Value::Null);
}
