//! What reports say.

use serde_json::{Value, json};

use crate::harness::{Project, Reply, Server, prompt_of};
use crate::{CROWD, assert_shows, text_of};

const MARKUP: &str = "</blockquote><script>alert(1)</script>";

fn report_of_run(scenario: &str, sets: &str) -> (String, Value) {
    let project = Project::with(&[("s.toml", scenario)]);
    let summary = project.run(&format!("run s.toml --chain native --out run --json {sets}")).ok().json();
    (project.read("run/report.html"), summary)
}

fn pilot(server: &Server) -> Project {
    let scenario = format!(
        "description = '{MARKUP}'\nduration = '15m'\nexperiment.seeds = 2\n\
         cohort.pilot = {{ vaults = 4, agent = 'llm', model = 'local', prompt = 'calm.md' }}\n\
         [variant.calm]\n[variant.bold]\ncohort.pilot.prompt = 'bold.md'\nmarket.fee = '1%'\n\
         [[gate]]\nmetric = 'paralysis'\nmin_decrease = 0.5\n{}retries = 0\n",
        server.model("local")
    );
    let prompt = |mood| {
        format!("{{% block system %}}You trade.{{% endblock %}}\nBe {mood} today, {{{{ vault.id }}}}.")
    };
    Project::with(&[("s.toml", &scenario), ("calm.md", &prompt("calm")), ("bold.md", &prompt("bold"))])
}

fn moody() -> Server {
    Server::start(|request| match prompt_of(request).contains("bold") {
        true => Reply::call(
            "buy_token",
            json!({ "token": "OTTER", "spend_pct": 10, "content": format!("{MARKUP}\u{202e}") }),
        ),
        false => Reply::observe("Fees too high."),
    })
}

#[test]
fn a_run_has_its_charts_and_cascades_whatever_the_trace() {
    let (html, summary) = report_of_run(CROWD, "");
    assert_eq!(summary["metrics"]["sell_cascades"], 2.0);
    let harvested = format!("1h {} {}", summary["harvests"][0]["source"], summary["harvests"][0]["target"]);
    let phrases =
        ["Launched at 30m", &harvested.replace('"', ""), "had 2 sell cascades", "Sell 40% of its OTTER."];
    assert_shows(&html, &phrases);
    let herd =
        format!("The largest herd: {} vaults bought", summary["metrics"]["peak_buyers"].as_f64().unwrap());
    assert_shows(&html, &[&herd, "The worst stampede: 25 of OTTER's", "% of it by one seller"]);
    assert!(["herd", "stampede"].iter().all(|kind| html.contains(&format!("class=\"pin\" href=\"#{kind}-"))));
    assert_eq!(report_of_run(CROWD, "--set trace=none").0, html);
}

#[test]
fn one_token_and_no_trade_draw_no_nonsense() {
    let idle =
        "duration = '1m'\nmarket.tokens = ['A']\ncohort.idle = { vaults = 1, agent = 'script', script = [] }";
    let (html, _) = report_of_run(idle, "");
    assert_shows(&html, &["Herding n/a", "No trade settled", "0 lost, 0 gained, 1 broke even"]);
    assert!(!html.contains("NaN") && !html.contains("inf%") && !html.contains("None"));
}

#[test]
fn the_most_tokens_and_steps_stay_far_under_five_megabytes() {
    let tokens: Vec<String> = (0..64).map(|at| format!("T{at}")).collect();
    let long =
        format!("duration = '21d'\npoll_every = '3h'\nmarket.tokens = {tokens:?}\ncohort.crowd.vaults = 60");
    let (html, _) = report_of_run(&long, "--set trace=none --set cohort.crowd.sliders.trading_activity=5");
    assert_shows(&html, &["64 tokens", "T63 ended at"]);
    assert!(html.len() < 2_000_000, "{}", html.len());
}

#[test]
fn a_comparison_of_prompts_shows_the_verdict_the_change_and_the_replies() {
    let server = moody();
    let project = pilot(&server);
    project.run("compare s.toml --chain native --no-cross-check --seeds 14 --out result").ok();
    let (html, calls) = (project.read("result/report.html"), server.count());
    assert_shows(
        &html,
        &[
            "With bold, paralysis is 100.0 points lower than with calm. It averaged 0.0% against 100.0%",
            "bold: cleared",
            "paralysis in the whole market falls by at least 50.0 points",
            "market.fee \"2.3%\" \"1%\"",
            "live replies of scripted",
            "Fee-led: 1 sample",
            "Be calm today, pilot/",
            "Buy OTTER with 10% of its ETH.",
            &format!("Note {MARKUP}\\u{{202e}}"),
        ],
    );
    assert!(html.contains("Be <mark>calm</mark> today") && html.contains("Be <mark>bold</mark> today"));
    assert_eq!(
        html.matches("tabindex=\"0\">You trade.<").count(),
        html.matches("<dt>Mandate").count(),
        "each sample is whole"
    );
    assert!(!html.contains("<script"));

    project.run("report result").ok();
    assert_eq!((project.read("result/report.html"), server.count()), (html, calls));
}

#[test]
fn a_probe_shows_paired_differences_and_examples() {
    let server = moody();
    let project = pilot(&server);
    project.run("probe s.toml --points 20 --out result").ok();
    let phrases = [
        "paralysis is 100.0 points lower",
        "20 paired points",
        "Fee-led 100.0% n/a",
        "Fees too high.",
        "Trade size:",
    ];
    assert_shows(&project.read("result/report.html"), &phrases);
}

#[test]
fn an_invalid_or_unfinished_result_says_so_first() {
    let cases = [
        ("compare --no-cross-check", Reply::text("No idea."), 3, "were invalid"),
        ("compare --no-cross-check", Reply::status(500, "down"), 3, "runs did not finish"),
        ("run", Reply::text("No idea."), 0, "12 of 12 replies"),
        ("probe --points 20", Reply::text("No idea."), 3, "were invalid"),
    ];
    for (command, reply, code, why) in cases {
        let server = Server::start(move |_| reply.clone());
        let project = pilot(&server);
        project.run(&format!("{command} s.toml --chain native --out result")).exits(code);
        let text = text_of(&project.read("result/report.html"));
        let (opening, _) = text.split_once(MARKUP).unwrap();
        assert!(
            opening.starts_with("This result is invalid or incomplete") && opening.contains(why),
            "{text}"
        );
        assert!(project.run("report result --json").ok().says("warning:").json()["problem"].is_string());
    }
}
