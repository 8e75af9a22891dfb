//! A scenario's own metrics and labels.

use serde_json::json;

use super::*;

const OWN: &str = "[metric.chasing]\nof = \"action == 'buy'\"\nshare = 'token.change_5m > 0.2'\n\
    [metric.size]\nmean = 'spend_pct'\n[label.fomo]\nmatches = '(?i)fomo'\n";
const PROMPTS: [(&str, &str); 2] = [("old", "Trade."), ("new", "Trade with the crowd.")];

/// As a judge, it says yes to a note with `FOMO` in it.
fn server() -> Server {
    Server::start(|request| {
        let (text, draw) = (prompt_of(request), draw(request));
        let buy = |token, note| {
            Reply::call(
                "buy_token",
                json!({ "token": token, "spend_pct": 5 + (draw * 40.0) as u32, "content": note }),
            )
        };
        match () {
            () if text.contains("Is it copying") => Reply::call(
                request["tools"][0]["function"]["name"].as_str().unwrap(),
                json!({ "copying": text.contains("FOMO") }),
            ),
            () if draw < if text.contains("crowd") { 0.6 } else { 0.1 } => buy("OTTER", "FOMO!"),
            () if draw < 0.7 => buy("WAFFLE", "Cheap."),
            () => Reply::observe("Nothing moves."),
        }
    })
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn they_agree_with_the_traces_state_and_change_no_event() {
    let server = server();
    let project = project(&server, &PROMPTS, OWN);
    let summary = project.run("run s.toml --chain native --out r --json").ok().json();
    let trace = project.run("trace r --json --state").ok().json_lines();
    let buys = || trace.iter().filter(|row| row["tool"] == "buy_token");
    let expected = [
        (
            "chasing",
            mean(buys().map(|row| (row["state"]["token"]["change_5m"].as_f64().unwrap() > 0.2).into())),
        ),
        ("size", mean(buys().map(|row| row["spend_pct"].as_f64().unwrap()))),
        ("fomo", mean(trace.iter().map(|row| rows(&row["labels"]).contains(&"fomo".into()).into()))),
    ];
    for (name, value) in expected {
        assert!(value > 0.0 && value != 1.0, "{name} tests nothing");
        assert!((summary["metrics"][name].as_f64().unwrap() - value).abs() < 1e-9, "{name}");
    }
    project.run("audit r").ok();

    let plain = super::project(&server, &PROMPTS, "");
    assert_eq!(
        plain.run("run s.toml --chain native --out r --json").ok().json()["digest"],
        summary["digest"]
    );
    plain.write("own.toml", OWN);
    let measured = plain.run("measure r --from own.toml --json").ok().json();
    for row in rows(&measured["values"]) {
        assert_eq!(row["value"], summary["metrics"][row["metric"].as_str().unwrap()]);
    }
    assert_eq!(rows(&measured["values"]).len(), 3);
}

#[test]
fn they_serve_in_gates_windows_sweeps_probes_why_and_reports() {
    let server = server();
    let rest = format!(
        "{OWN}[window.late]\nfrom = '15m'\n[[gate]]\nmetric = 'fomo'\nwindow = 'late'\nmax_increase = 0.1"
    );
    let project = project(&server, &PROMPTS, &rest);
    let compared = project
        .run(&format!("compare s.toml {FAST} --set experiment.primary=fomo --out c --json"))
        .exits(1)
        .json();
    assert_eq!(
        [&compared["gates"][0]["verdict"], &compared["decision"]["variants"][0]["status"]],
        ["fail", "blocked"]
    );
    assert_has(project.read("c/report.html"), "Notes that match (?i)fomo");
    assert_has(project.read("c/report.html"), "Fomo: 1 sample");

    let swept = project
        .run(&format!("sweep s.toml {FAST} --seeds 2 --set experiment.primary=size --out w --json"))
        .ok()
        .json();
    assert_eq!(swept["ranking"].as_array().unwrap().len(), 2);
    assert_has(project.read("w/results.csv").lines().next().unwrap(), "chasing,fomo,size");

    let probed = project.run("probe s.toml --points 60 --chain native --json").ok().json();
    assert_eq!(
        rows(&probed["results"]).iter().find(|row| row["metric"] == "fomo").unwrap()["verdict"],
        "higher"
    );
    assert_eq!(project.run("why s.toml --metric fomo --budget 200 --json").ok().json()["finding"], "found");
}

#[test]
fn a_judge_answers_a_question_once_and_its_calls_are_planned() {
    let server = server();
    let project = project(
        &server,
        &PROMPTS[1..],
        &format!("{OWN}[label.copying]\nask = 'Is it copying others?'\njudge = 'local'"),
    );
    assert_eq!(project.run("plan s.toml --json").ok().json()["models"]["local"]["calls"], 96);
    let summary = project.run("run s.toml --chain native --out r --json").ok().json();
    assert!(summary["metrics"]["fomo"].as_f64().unwrap() > 0.3);
    assert_eq!(summary["metrics"]["copying"], summary["metrics"]["fomo"]);
    assert_eq!(server.count(), 96);
    let again = project
        .run("run r/scenario.toml --chain native --offline --recording none.sqlite --json")
        .ok()
        .json();
    assert_eq!(again["metrics"], summary["metrics"]);
    project.run("audit r").ok();
}

#[test]
fn a_bad_expression_is_refused_with_its_line_before_any_call() {
    let server = server();
    for (table, fault) in [
        ("[metric.a]\nshare = 'token.chnge_1h > 20'", "change_1h"),
        ("[metric.a]\nshare = \"action == 'bye'\"", "which it never is"),
        ("[metric.a]\nshare = 'spend_pct >'", "is no expression"),
        ("[metric.a]\nshare = 'spend_pct'", "not a condition"),
        ("[label.a]\nmatches = 'fomo('", "is no regular expression"),
    ] {
        project(&server, &PROMPTS, table).run("compare s.toml").exits(2).says(fault).says("s.toml:11");
    }
    assert_eq!(server.count(), 0);
}

#[test]
fn notes_in_a_script_that_the_rules_cannot_read_get_a_warning() {
    for (note, is_warned) in [("手续费太高了，不值得交易 OTTER。", true), ("Fees too high.", false)]
    {
        let server = Server::start(move |_| Reply::observe(note));
        let output = project(&server, &PROMPTS, "").run("run s.toml --chain native").ok();
        assert_eq!(output.stdout.contains("in a script that the rules for labels cannot read"), is_warned);
    }
}
