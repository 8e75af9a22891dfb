use serde_json::{Value, json};

use crate::harness::Project;
use crate::{RUN, exported, readings, scenario, traced};

/// A shell script that notes each start, and runs `body` for each request. `say FIELDS` replies.
pub fn script(body: &str) -> String {
    format!(
        r#"echo $$ >> starts
field() {{ value=${{head#*\"$1\":}}; value=${{value%%,*}}; }}
say() {{ echo "{{\"id\":$id,$1}}"; }}
while read -r line; do
    head=${{line%%,\"observation\"*}}
    field id; id=$value; field number; number=$value; field seed; seed=$value; field scratchpad; pad=$value
    {body}
done
"#
    )
}

pub fn with_program(polls: usize, body: &str, more: &str) -> Project {
    let model = format!("[model.m]\ncommand = ['sh', 'agent.sh']\n{more}");
    Project::with(&[("s.toml", &scenario(polls, &model)), ("agent.sh", &script(body))])
}

pub fn starts(project: &Project) -> Vec<String> {
    std::fs::read_to_string(project.path("starts")).unwrap_or_default().lines().map(str::to_owned).collect()
}

pub const OBSERVE: &str = r#"say '"tool":"record_observation"'"#;
/// It counts its vault's decisions in the scratchpad, and buys at the third.
const COUNT: &str = r#"[ "$pad" = null ] && pad=0
    if [ $pad = 2 ]; then tool='"buy_token","token":"OTTER","spend_pct":10'; else tool='"record_observation"'; fi
    say "\"tool\":$tool,\"content\":\"Seen $pad.\",\"scratchpad\":$((pad + 1))""#;

fn column(rows: &[Value], field: &str) -> Value {
    rows.iter().map(|row| row[field].clone()).collect()
}

#[test]
fn a_program_gets_the_documented_request_and_only_a_new_reply_starts_it() {
    let project = with_program(4, COUNT, "");
    project.run("validate s.toml").ok();
    project.run("plan s.toml").ok();
    project.run("prompt s.toml").ok();
    project.run(&format!("{RUN} --offline")).exits(3).says("no reply is recorded");
    assert_eq!(starts(&project).len(), 0);

    project.run(RUN).ok().says("Starting `sh agent.sh` in ");
    let rows = traced(&project);
    assert_eq!(
        readings(&rows),
        ["record_observation", "record_observation", "buy_token", "record_observation"]
    );
    assert_eq!(column(&rows, "recovered"), json!(vec![false; 4]));
    let request = &rows[3]["request"];
    assert_eq!(
        Vec::from_iter(request.as_object().unwrap().keys()),
        ["vault", "number", "seed", "vars", "scratchpad", "observation"]
    );
    let seen = &request["observation"];
    assert_eq!(
        json!([request["scratchpad"], seen["vault"]["eth"], seen["memory"][2]["content"]]),
        json!([3, 1.8, "Seen 2."])
    );
    assert_eq!(seen["candles"]["OTTER"].as_array().unwrap().len(), 4);
    assert_eq!(&project.run("prompt s.toml --at 15m --json").ok().json()["request"], request);
    // Nothing here knows the prompt that the program built.
    let metrics = &project.read_json("run/summary.json")["metrics"];
    assert_eq!((&metrics["invented_rule"], &metrics["fee_led"]), (&Value::Null, &json!(0.0)));

    project.run("run s.toml --chain native --out replayed").ok();
    std::fs::remove_file(project.path("agent.sh")).unwrap();
    for line in [
        "report run",
        "label run",
        "export run --format sft --out sft",
        "export run --format preference --horizon 5m --out pairs",
    ] {
        project.run(line).ok();
    }
    assert_eq!(column(&exported(&project, "sft"), "prompt_was_read"), json!(vec![false; 4]));
    let stored = "run run/scenario.toml --chain native --recording other.sqlite --json";
    assert_eq!(project.run(stored).ok().json()["digest"], project.read_json("run/summary.json")["digest"]);
    project.run(&format!("{stored} --seed 9")).exits(2).says("does not keep the program");
    assert_eq!(starts(&project).len(), 1);
}

#[test]
fn each_vault_of_each_run_has_its_own_scratchpad_even_when_decisions_overlap() {
    let more = "[experiment]\nseeds = 2\n[variant.quick]\n[variant.slow]\ntiming.inference = ['1m', '14m']";
    let project = with_program(4, COUNT, more);
    project
        .run("compare s.toml --chain native --no-cross-check --out both --jobs 2 --set cohort.pilot.vaults=3")
        .ok();
    for run in ["quick/seed-1", "quick/seed-2", "slow/seed-1", "slow/seed-2"] {
        let rows = project.run(&format!("trace both/runs/{run} --json")).ok().json_lines();
        assert!(
            rows.len() == 12 && rows.iter().all(|row| row["content"] == format!("Seen {}.", row["number"])),
            "{run}"
        );
        project.run(&format!("audit both/runs/{run}")).ok();
    }
}

#[test]
fn a_scratchpad_comes_back_exactly_and_stays_until_it_is_replaced() {
    let body = r#"case $number in
        0) say '"tool":"record_observation","scratchpad":123456789012345678901234567890' ;;
        2) say '"tool":"hold","scratchpad":null' ;;
        3) say '"tool":null,"content":"My model babbled."' ;;
        *) say "\"tool\":\"record_observation\",\"content\":\"$pad\"" ;;
    esac"#;
    let rows = traced(&with_program(5, body, ""));
    assert_eq!(readings(&rows)[2..4], ["unknown_tool", "malformed_arguments"]);
    assert_eq!(
        column(&rows, "content").as_array().unwrap()[3..],
        [json!("My model babbled."), json!("null")]
    );
    assert_eq!(rows[1]["content"], "123456789012345678901234567890");
    assert!(rows[2]["request"]["scratchpad"].is_number());
}

#[test]
fn replies_may_come_in_any_order() {
    let body = r#"reply="\"tool\":\"record_observation\",\"content\":\"$seed\""
    if [ $((id % 2)) = 1 ]; then held=$(say "$reply"); else say "$reply"; echo "$held"; fi"#;
    let project = with_program(2, body, "timeout = '1m'");
    project.run(&format!("{RUN} --set cohort.pilot.vaults=4")).ok();
    let rows = project.run("trace run --json").ok().json_lines();
    assert!(
        rows.len() == 8
            && rows.iter().all(|row| row["content"] == row["request"]["seed"].to_string().as_str())
    );
}

#[test]
fn editing_a_watched_file_asks_again_and_nothing_else_does() {
    let project = with_program(1, OBSERVE, "watch = ['agent.sh', 'prompts/**']");
    project.write("prompts/deep/a.md", "One.\nTwo.\n");
    let calls = || project.run("run s.toml --chain native --json").ok().json()["model_calls"].clone();
    assert_eq!(calls(), 1);
    for (file, text, asks) in [
        ("notes.txt", "Unwatched.", false),
        ("prompts/deep/a.md", "One.\r\nTwo.\r\n", false),
        ("prompts/__pycache__/a.pyc", "Made by Python.", false),
        ("prompts/.a.md.swp", "Made by an editor.", false),
        ("prompts/deep/a.md", "Three.", true),
        ("prompts/b.md", "New.", true),
    ] {
        let before = starts(&project).len();
        project.write(file, text);
        calls();
        assert_eq!(starts(&project).len() > before, asks, "{file}");
    }
    project.run("validate s.toml --set model.m.watch=promts/*").exits(2).says("matches no file");
}

#[test]
fn a_budget_goes_by_the_usage_that_the_program_reports() {
    let metered = r#"say '"tool":"record_observation","usage":{"input_tokens":250,"output_tokens":50}'"#;
    let project =
        with_program(1, metered, "price = { input = 1000, output = 2000 }\nmax_total_tokens = 1000");
    let many = |command: &str| format!("{command} --set cohort.pilot.vaults=10");
    assert!(
        project.run(&many("plan s.toml")).ok().stdout.contains("unknown: no recorded reply of the program")
    );
    for _ in 0..2 {
        project.run(&many(RUN)).exits(3).says("the budget of 1000 tokens is spent");
        assert_eq!(
            project.read_json("run/spending.json")["spent"]["m"],
            json!({"calls": 3, "tokens": 900, "cost_billionths": 1_050_000_000})
        );
    }
    let plan = &project.run(&many("plan s.toml --json")).ok().json()["models"]["m"];
    assert_eq!(
        json!([plan["calls"], plan["recorded"], plan["input_tokens"], plan["cost"]]),
        json!([7, 3, 1750, 2.45])
    );
    with_program(1, OBSERVE, "max_total_tokens = 5").run(RUN).ok().says("limits nothing");
}

#[test]
fn a_changed_program_is_judged_against_the_one_in_the_other_checkout() {
    let buys_one_in = |count: u32| {
        format!(
            r#"if [ $((seed % {count})) = 0 ]; then say '"tool":"buy_token","token":"OTTER","spend_pct":1'; else {OBSERVE}; fi"#
        )
    };
    let project = with_program(
        4,
        &buys_one_in(2),
        "[experiment]\nseeds = 4\n[[gate]]\nmetric = 'paralysis'\nmax_increase = 0.1",
    );
    project.write("s.toml", project.read("s.toml").replace("vaults = 1", "vaults = 10"));
    let check = "check s.toml --chain native --no-cross-check";
    project.run(&format!("{check} --update")).ok();
    ["s.toml", "agent.sh"].iter().for_each(|file| project.write(&format!("main/{file}"), project.read(file)));
    project.run(&format!("{check} --against main --offline")).ok();

    project.write("agent.sh", script(&buys_one_in(20)));
    let judged = project.run(&format!("{check} --against main --json")).exits(1).says("/main").json();
    let cases = judged["scenarios"][0]["cases"].as_array().unwrap();
    assert_eq!(
        json!([column(cases, "kind"), column(cases, "outcome")]),
        json!([["exact", "gate", "prompt"], ["skipped", "fail", "pass"]])
    );
}

#[test]
fn a_programs_table_is_checked() {
    let project = with_program(1, OBSERVE, "");
    for (set, message) in [
        ("model.m.command=python3 agent.py", "one word with spaces"),
        ("model.m.command=[]", "is empty"),
        ("model.m.command=['sh', '--api-key=abc']", "holds a secret"),
        ("model.m.url=http://127.0.0.1:1", "beside `command`"),
    ] {
        project.run_args(&["validate", "s.toml", "--set", set]).exits(2).says(message);
    }
    project.run("validate s.toml --set model.m.command=['sh','-s']").ok().says("names no file");
    project.run("validate s.toml --set cohort.pilot.prompt=agent.sh").ok().says("builds its own prompt");
    project
        .run(&format!("{RUN} --set model.m.command=['./absent']"))
        .exits(2)
        .says("cannot start `./absent`");
}
