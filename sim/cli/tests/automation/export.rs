use crate::harness::Project;
use crate::{CROWD, FAST, pilot, server};

#[test]
fn exported_replies_replay_with_no_server_key_or_recording() {
    let mut server = server();
    let fitted = "[cohort.fitted]\nvaults = 40\nagent = 'fitted'\nsamples = 50\nprompt = 'prompt.md'\n";
    let rest = format!("{fitted}[[gate]]\nmetric = 'invalid_rate'\nmax = 0.1");
    let scenario = pilot(&server).replace("seeds = 2", "seeds = 8");
    let author = Project::with(&[("s.toml", &format!("{scenario}{rest}")), ("prompt.md", "Be bold.")]);
    author.run(&format!("check s.toml --update {FAST} --out u")).ok();
    author.run(&format!("check s.toml {FAST} --out o")).ok();
    let exported = author.run("export o u --format replies --out new/r.jsonl --json").ok().json();
    assert_eq!(exported["records"], server.count());
    server.stop();

    let replies = author.read("new/r.jsonl");
    assert!(replies.lines().skip(1).is_sorted() && !replies.contains("Be bold"));
    let keyed = format!("{scenario}api_key_env = 'PRELAUNCH_TEST_UNSET'\n");
    let ci = Project::with(&[
        ("s.toml", &format!("{keyed}replies = 'r.jsonl'\n{rest}")),
        ("prompt.md", "Be bold."),
        ("r.jsonl", &replies),
        ("s.baseline.json", &author.read("s.baseline.json")),
    ]);
    ci.run(&format!("check s.toml {FAST} --offline --out o")).ok();
    ci.run("export o --format replies --out r.jsonl").ok();
    assert_eq!(ci.read("r.jsonl"), replies);

    ci.write("s.toml", format!("{keyed}{rest}"));
    ci.run(&format!("check s.toml {FAST} --offline")).exits(3);
    ci.run(&format!("check s.toml {FAST} --offline --recording r.jsonl")).ok();
}

#[test]
fn nothing_partial_is_exported_and_nothing_else_is_overwritten() {
    let server = server();
    let variants = "[variant.a]\n[variant.b]\ndecision_stream = 1";
    let project =
        Project::with(&[("s.toml", &format!("{}{variants}", pilot(&server))), ("prompt.md", "Wait.")]);
    project.write("crowd.toml", CROWD);
    let export =
        |folder: &str, out: &str| project.run(&format!("export {folder} --format replies --out {out}"));
    project.run(&format!("compare s.toml {FAST} --out o --offline")).exits(3);
    export("o", "r.jsonl").exits(2).says("no finished result");
    project.run("run crowd.toml --chain native --out crowd").ok();
    export("crowd", "r.jsonl").exits(2).says("holds no replies");
    export("s.toml", "r.jsonl").exits(2).says("not a folder");
    assert!(!project.path("r.jsonl").exists());

    project.run(&format!("compare s.toml {FAST} --out o")).ok();
    export("o", "prompt.md").exits(2).says("not a file of replies");
    export("o", "o/runs/a/seed-1/replies.jsonl.zst").exits(2).says("part of the result");
    assert!(export("o/runs/a/seed-1", "r.jsonl").ok().stdout.contains("6 records"));
    assert!(export("o", "r.jsonl").ok().stdout.contains("24 records"));
}
