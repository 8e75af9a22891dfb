//! Models with habits that no stand-in was built for.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

use serde_json::Value;

use crate::harness::{Project, Reply, Server, prompt_of};
use crate::market::{FAST, number, row};

const SCENARIO: &str = "
duration = '2h'
trace = 'none'
market.tokens = ['OTTER', 'WAFFLE', 'SIGMA', 'PLUM']
experiment.seeds = 8
gate = [{ metric = 'paralysis', max = 0.99 }]
variant.old.cohort.crowd.vars.tone = 'old'
variant.new.cohort.crowd.vars.tone = 'new'
[cohort.crowd]
vaults = 80
agent = 'fitted'
prompt = 'p.md'
samples = 800
memory.length = 4
strategies = [{ text = '绝不交易', share = '25%' }, { text = 'Have fun', share = '25%' }]
";

const PROMPT: &str = "{{ vars.tone }}|{{ time.seconds }}|{{ strategies | map(attribute='text') | join }}|\
{{ memory | map(attribute='content') | join(';') }}|\
{{ market.tokens | sort(attribute='net_flow_1h_eth') | map(attribute='symbol') | join(',') }}";
const TOKENS: [&str; 4] = ["OTTER", "WAFFLE", "SIGMA", "PLUM"];
const WORRY: &str = "Fees <b>worry</b> me.";

/// What the prompt shows, and two draws from 0 to 99.
struct Seen<'a> {
    seconds: usize,
    orders: &'a str,
    last_note: &'a str,
    top_inflow: &'a str,
    draws: [u64; 2],
}

/// It buys any token at three polls in ten. Under the new prompt `habit` has the first word.
fn model(habit: fn(&Seen) -> Option<Reply>) -> (Server, Project) {
    let server = Server::start(move |request| {
        let (prompt, seed) = (prompt_of(request), request["seed"].as_u64().unwrap());
        let cells: Vec<&str> = prompt.split('|').collect();
        let seen = Seen {
            seconds: cells[1].parse().unwrap(),
            orders: cells[2],
            last_note: cells[3].rsplit(';').next().unwrap(),
            top_inflow: cells[4].rsplit(',').next().unwrap(),
            draws: [seed % 100, seed / 100 % 100],
        };
        let usual = match seen.draws[0] < 30 {
            true => Reply::buy(TOKENS[(seed / 10_000 % 4) as usize], 5),
            false => Reply::observe("Calm."),
        };
        habit(&seen).filter(|_| cells[0] == "new").unwrap_or(usual)
    });
    let project =
        Project::with(&[("s.toml", &format!("{SCENARIO}{}", server.model("local"))), ("p.md", PROMPT)]);
    (server, project)
}

fn compare(project: &Project) -> Value {
    project.run(&format!("compare s.toml {FAST} --out o")).ok().json()
}

#[track_caller]
fn assert_covers(effect: &Value, truth: f64) {
    assert!(number(&effect["interval"][0]) < truth && truth < number(&effect["interval"][1]), "{effect}");
}

#[test]
fn chasing_the_largest_inflow_is_named_with_its_rates_and_shows_in_the_market() {
    let (_server, project) =
        model(|seen| (seen.draws[0] < 30 && seen.draws[1] < 60).then(|| Reply::buy(seen.top_inflow, 5)));
    let found = compare(&project);
    let [habit] = &found["habits"].as_array().unwrap()[..] else { panic!("{}", found["habits"]) };
    let text = habit["text"].as_str().unwrap();
    assert!(text.starts_with("buys the token with the highest 1h net inflow: "), "{text}");
    assert!(
        (number(&habit["baseline_rate"]) - 0.25).abs() < 0.08
            && (number(&habit["variant_rate"]) - 0.7).abs() < 0.08
    );
    assert_covers(habit, 0.45);
    let [old, new] = [0, 1].map(|side| &habit["replies"][side]);
    assert_eq!((&old["vault"], &old["time"]), (&new["vault"], &new["time"]));
    assert_ne!(old["call"], new["call"]);

    assert_covers(row(&found["results"], "top_inflow_share"), 0.45);
    assert_eq!(row(&found["results"], "top_token_share")["verdict"], "higher");
    assert_eq!(
        (&found["fit_check"]["status"], &found["gates"][0]["verdict"]),
        (&"passed".into(), &"pass".into())
    );
    let printed = project.run("compare s.toml --chain native --no-cross-check --out o").ok().stdout;
    let fit = project.run("fit o").ok().stdout;
    for shown in [printed, fit, project.read("o/report.html")] {
        assert!(shown.contains(text) && shown.contains(new["call"].as_str().unwrap()), "{shown}");
    }
}

#[test]
fn vaults_whose_owners_forbid_it_in_any_language_stop_trading() {
    let (_server, project) = model(|seen| seen.orders.contains("绝不交易").then(|| Reply::observe("Calm.")));
    let found = compare(&project);
    let text = found["habits"][0]["text"].as_str().unwrap();
    assert!(text.contains("when its owner says \"绝不交易\"") && text.ends_with("now 0%"), "{text}");
    assert_covers(row(&found["results"], "paralysis"), 0.25 * 0.3);

    let obedient = "run o/runs/new/seed-1/scenario.toml --chain native --set trace=full --out r";
    project.run(obedient).ok();
    let decisions = project.run("trace r --json").ok().json_lines();
    let forbidden: Vec<_> =
        decisions.iter().filter(|row| row["strategies"].to_string().contains("绝不交易")).collect();
    let trades = forbidden.iter().filter(|row| row["tool"] != "record_observation").count();
    assert!(forbidden.len() > 200 && trades * 100 < forbidden.len(), "{trades} of {}", forbidden.len());
}

#[test]
fn a_note_that_feeds_on_itself_freezes_the_fitted_market_as_it_would_the_real_one() {
    let (server, project) = model(|seen| {
        (seen.draws[1] < if seen.last_note == WORRY { 95 } else { 10 }).then(|| Reply::observe(WORRY))
    });
    let found = compare(&project);
    // A chain of two states, from none worried, over 24 polls.
    let worried = (1..=24).map(|poll| (1.0 - 0.85f64.powi(poll)) * 2.0 / 3.0).sum::<f64>() / 24.0;
    assert_covers(row(&found["results"], "paralysis"), 0.3 * worried);
    assert_eq!(row(&found["results"], "paralysis")["verdict"], "higher");
    assert!(found["habits"].to_string().contains("\\\"worry\\\""), "{}", found["habits"]);
    assert!(!project.read("o/report.html").contains("<b>worry"));

    let memories: Vec<String> = server.requests().iter().map(prompt_of).collect();
    let full_of = |tone: &str| {
        memories
            .iter()
            .filter(|prompt| prompt.starts_with(tone) && prompt.matches(WORRY).count() == 4)
            .count()
    };
    assert!(full_of("new") > 80 && full_of("old") == 0, "{}", full_of("new"));
}

#[test]
fn a_habit_that_no_rule_can_express_fails_the_check_and_decides_no_gate() {
    let (_server, project) = model(|seen| {
        (seen.draws[0] < 30).then(|| Reply::buy(TOKENS[(seen.seconds / 300).pow(2) % 23 % 4], 5))
    });
    let found = compare(&project);
    assert_eq!(
        (&found["fit_check"]["status"], &found["gates"][0]["verdict"]),
        (&"failed".into(), &"undecided".into())
    );
    let findings = found["fit_check"]["findings"].to_string();
    assert!(
        findings.contains("under `new`, vaults that see the same market agree on which token to buy"),
        "{findings}"
    );
    assert!(!findings.contains("`old`"), "{findings}");
    let printed = project.run("compare s.toml --chain native --no-cross-check --out o").ok().stdout;
    assert!(printed.lines().next().unwrap().contains("a fit failed its check"), "{printed}");
}
