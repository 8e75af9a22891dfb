use crate::harness::Project;
use crate::{CROWD, FAST, pilot, server};

/// For cells that hold no comma.
fn column(csv: &str, name: &str) -> Vec<String> {
    let mut rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let at = rows.next().unwrap().iter().position(|cell| *cell == name).unwrap();
    rows.map(|row| row[at].to_owned()).collect()
}

#[test]
fn each_row_is_the_run_that_its_settings_give() {
    let grid = "[variant.a]\n[variant.b]\npoll_every = '10m'\n[sweep]\n'market.fee' = ['1%', '5%']";
    let project = Project::with(&[("s.toml", &format!("{CROWD}{grid}"))]);
    let sweep = project.run("sweep s.toml --seeds 2 --chain native --out o --json").ok().json();
    assert_eq!(sweep, project.read_json("o/sweep.json"));
    assert_eq!(sweep["cross_checked_runs"], 2);

    let csv = project.read("o/results.csv");
    assert_eq!(column(&csv, "market.fee").concat(), "1%1%1%1%5%5%5%5%");
    assert_eq!(column(&csv, "variant").concat(), "aabbaabb");
    assert_eq!(column(&csv, "seed").concat(), "12121212");
    assert_eq!(column(&csv, "decisions")[1..3], ["480", "240"]);
    assert_eq!(column(&csv, "recovered_rate").concat(), "");
    let alone =
        project.run("run s.toml --variant b --seed 2 --set market.fee=5% --chain native --json").ok().json();
    assert_eq!(column(&csv, "digest")[7], alone["digest"]);
    assert_eq!(column(&csv, "paralysis")[7].parse().ok(), alone["metrics"]["paralysis"].as_f64());
    assert_eq!(project.run("trace o/runs/setting-4/seed-2 --json").ok().json_lines().len(), 240);
    assert!(std::fs::read(project.path("o/results.parquet")).unwrap().ends_with(b"PAR1"));

    project.run("sweep s.toml --seeds 2 --chain native --out o").ok().says("finished already");
    project.run("sweep s.toml --seeds 3 --chain native --out o").exits(2).says("seeds");
}

#[test]
fn prompts_are_ranked_and_the_printed_command_confirms_on_fresh_seeds() {
    let server = server();
    let grid = "[sweep]\n'cohort.pilot.prompt' = ['prompt.md', '=b.md', 'c.md']";
    let scenario = format!("{}{grid}", pilot(&server));
    let files = [
        ("in/s.toml", &*scenario),
        ("in/prompt.md", "Wait."),
        ("in/=b.md", "Be bold."),
        ("in/c.md", "Rest."),
    ];
    let project = Project::with(&files);
    let printed = project.run(&format!("sweep in/s.toml {FAST} --out o")).ok().stdout;
    assert!(printed.contains("by paralysis in the whole market, lowest first"), "{printed}");
    let sweep = project.read_json("o/sweep.json");
    assert_eq!(sweep["ranking"][0]["setting"], 2);
    assert_eq!(sweep["ranking"][1]["against_first"]["mean"], 1.0);
    assert!(printed.contains("cannot tell setting 2 from settings 1, 3"), "two seeds can agree by luck");
    assert_eq!(sweep["model_calls"], 36);
    assert_eq!(column(&project.read("o/results.csv"), "cohort.pilot.prompt")[2], "'=b.md");

    let command = printed.lines().find_map(|line| line.strip_prefix("  prelaunch ")).unwrap();
    let confirmed = project.run(&format!("{command} --no-cross-check --json")).ok().json();
    assert_eq!(confirmed["seeds"][0], 3);
    assert_eq!(confirmed["settings"].as_array().unwrap().len(), 3);
    assert_eq!(
        (&confirmed["ranking"][0]["setting"], &confirmed["ranking"][1]["verdict"]),
        (&2.into(), &"higher".into())
    );
}

#[test]
fn a_setting_that_fails_or_babbles_is_reported_and_the_rest_are_kept() {
    let server = server();
    let grid = "[sweep]\n'cohort.pilot.vars.word' = ['refuse', 'babble', 'bold']";
    let project =
        Project::with(&[("s.toml", &format!("{}{grid}", pilot(&server))), ("prompt.md", "{{ vars.word }}")]);
    let line = format!("sweep s.toml {FAST} --out o --json");
    let sweep = project.run(&line).exits(3).says("2 of 6 runs did not finish").json();
    let csv = project.read("o/results.csv");
    assert_eq!(column(&csv, "status"), ["failed", "failed", "invalid", "invalid", "ok", "ok"]);
    assert_eq!(column(&csv, "decisions")[1..3], ["", "6"]);
    assert_eq!(sweep["ranking"].as_array().unwrap().len(), 1);
    assert!(sweep["settings"][1]["invalid"].as_str().unwrap().contains("12 of 12 replies"));
}

#[test]
fn an_interrupted_sweep_resumes_and_pays_for_no_reply_twice() {
    let server = server();
    let grid = "[sweep]\n'market.fee' = ['1%', '5%']";
    let project = Project::with(&[
        ("s.toml", &format!("{}{grid}", pilot(&server))),
        ("prompt.md", "bold {{ market.fee_pct }}"),
    ]);
    project
        .run(&format!("sweep s.toml {FAST} --out o --set model.local.max_calls=15"))
        .exits(3)
        .says("budget");
    assert_eq!(server.count(), 15);
    project.run(&format!("sweep s.toml {FAST} --out o")).ok();
    assert_eq!(server.count(), 24);
    project.run(&format!("sweep s.toml {FAST} --out again --offline --jobs 1")).ok();
    assert_eq!(project.read("o/results.csv"), project.read("again/results.csv"));
}

#[test]
fn a_bad_cell_or_an_unread_axis_stops_it_before_anything_runs() {
    let server = server();
    let project = Project::with(&[("prompt.md", "Wait."), ("broken.md", "{{ nothing }}")]);
    for (scenario, axis, expected) in [
        (
            pilot(&server),
            "'cohort.pilot.prompt' = ['prompt.md', 'broken.md']",
            "at cohort.pilot.prompt = broken.md",
        ),
        (
            pilot(&server),
            "'cohort.pilot.vars.tone' = ['mild', 'firm']",
            "no agent reads `cohort.pilot.vars.tone`",
        ),
        (CROWD.to_owned(), "'cohort.crowd.prompt' = ['prompt.md', 'broken.md']", "no agent reads"),
        (CROWD.to_owned(), "'market.fee' = ['1%', '80%']", "at market.fee = 80%"),
    ] {
        project.write("s.toml", format!("{scenario}[sweep]\n{axis}"));
        project.run("sweep s.toml --out o").exits(2).says(expected);
        project.run("validate s.toml").exits(2).says(expected);
    }
    project.write("s.toml", CROWD);
    project.run("sweep s.toml --out o").exits(2).says("nothing to sweep");
    project.run("sweep s.toml --out o --set sweep.duration=1h --only 2").exits(2).says("no setting 2");
    for shard in ["0/2", "3/2", "1/0", "2"] {
        project.run(&format!("sweep s.toml --out o --shard {shard}")).exits(2).says("I counts from 1");
    }
    assert!(!project.path("o").exists() && server.count() == 0);
}

#[test]
fn an_axis_that_changed_nothing_is_pointed_out() {
    let grid = "[sweep]\n'harvest.slices' = [2, 3]\n'market.fee' = ['1%', '5%']";
    let project = Project::with(&[("s.toml", &format!("{CROWD}{grid}"))]);
    let output = project.run(&format!("sweep s.toml --seeds 1 {FAST}")).ok();
    assert!(!output.says("`harvest.slices` changed no event").stderr.contains("market.fee"));
}

#[test]
fn fitted_prompts_are_swept_and_their_shards_merge() {
    let server = crate::sometimes();
    let fitted = crate::fitted(&pilot(&server));
    let scenario = format!("{fitted}[sweep]\n'cohort.pilot.vars.word' = ['shy', 'bold', 'babble']");
    let project = Project::with(&[("s.toml", &scenario), ("prompt.md", "{{ vars.word }}")]);
    project.run(&format!("sweep s.toml {FAST}")).exits(2).says("at least 8 seeds");
    let line = format!("sweep s.toml {FAST} --seeds 8 --json");
    let sweep = project.run(&format!("{line} --out o")).exits(3).says("were invalid").json();
    assert_eq!(server.count(), 180);
    assert_eq!((&sweep["ranking"][0]["setting"], sweep["ranking"].as_array().unwrap().len()), (&2.into(), 2));
    let csv = project.read("o/results.csv");
    assert_eq!(column(&csv, "status")[15..17], ["ok", "invalid"]);

    // The seeds alone would put the rate of observing within about 0.02, and 60 replies put it within 0.12.
    let estimate = &sweep["settings"][0]["estimates"]["paralysis"];
    let half_width = estimate["interval"][1].as_f64().unwrap() - estimate["mean"].as_f64().unwrap();
    assert!((0.08..0.2).contains(&half_width), "{estimate}");

    for index in [1, 2] {
        project.run(&format!("{line} --shard {index}/2 --out s{index}")).exits(3);
    }
    project.run("merge s1 s2 --out m").exits(3);
    assert_eq!(project.read("m/results.csv"), csv);
    let merged = project.read_json("m/sweep.json");
    assert_eq!((&merged["settings"], &merged["ranking"]), (&sweep["settings"], &sweep["ranking"]));
    assert!(project.run("export m --format replies --out r.jsonl").ok().stdout.contains("180 records"));
}
