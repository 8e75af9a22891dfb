//! Past each limit of `docs/reference/limits.md`, a refusal that gives the number. The size of a reply is in `servers.rs`.

use crate::harness::{Project, Server};

const MANUAL: &str = include_str!("../../../../docs/reference/limits.md");
const SCENARIO: &str = "duration = '1h'
cohort.pilot = { vaults = 1, agent = 'llm', prompt = '0.md' }
model.local = { url = 'http://127.0.0.1:9', name = 'none' }
";

/// `stated` is how the manual gives the limit.
#[track_caller]
fn assert_refused(files: &[(String, String)], said: &str, stated: &str) {
    let project = Project::with(&[("0.toml", SCENARIO), ("0.md", "Trade.")]);
    files.iter().for_each(|(name, text)| project.write(name, text));
    let stderr = project.run("validate 0.toml").exits(2).says(said).stderr;
    assert!(stderr.len() < 3000, "{stderr}");
    assert!(MANUAL.contains(stated), "the manual lacks {stated:?}");
}

fn numbers(count: usize) -> String {
    format!("{:?}", Vec::from_iter(1..=count))
}

#[test]
fn of_a_scenario() {
    let sweep =
        |count| format!("sweep = {{ 'market.pool_eth' = {0}, decision_stream = {0} }}", numbers(count));
    for (more, said, stated) in [
        ("cohort.more.vaults = 1_000_000".to_owned(), "the limit is 1000000", "Vaults | 1,000,000 |"),
        (format!("market.tokens = {}", numbers(65)), "the limit is 64", "Tokens | 64 |"),
        ("variant.long.duration = '1097d'".to_owned(), "to 1096d", "| 1,096 days |"),
        (
            "variant.busy = { duration = '1000d', poll_every = '1s', cohort.pilot.vaults = 200 }".to_owned(),
            "the limit is 10000000000",
            "| 10 billion |",
        ),
        ("experiment.seeds = 10_001".to_owned(), "to 10000", "Seeds | 10,000 |"),
        (sweep(101), "more than 10000 combinations", "variants | 10,000 |"),
        (format!("experiment.seeds = 11\n{}", sweep(100)), "more than 100000 runs", "seeds | 100,000 |"),
        ("#".repeat(1 << 20), "limit of 1 MB", "| 1 MB |"),
        ("extends = '0.toml'".to_owned(), "in a circle", "cycle"),
    ] {
        assert_refused(&[("0.toml".to_owned(), format!("{SCENARIO}{more}"))], said, stated);
    }
    let chain = (0..=16).map(|at| (format!("{at}.toml"), format!("extends = '{}.toml'", at + 1)));
    assert_refused(&Vec::from_iter(chain), "more than 16 files deep", "`extends` | 16 |");
}

#[test]
fn of_a_prompt() {
    let include = |at: usize| format!("{{% include '{at}.md' %}}");
    let doubling =
        "{% set n = namespace(s='x') %}{% for _ in range(60) %}{% set n.s = n.s ~ n.s %}{% endfor %}.";
    for (text, said, stated) in [
        (" ".repeat((1 << 20) + 1), "limit of 1 MB", "| 1 MB |"),
        (format!("{{{{ 1{} }}}}", "+1".repeat(50_000)), "8192 bytes", "| 8,192 bytes |"),
        (include(0), "in a cycle", "cycle"),
        (
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}".into(),
            "2000000 steps",
            "| 2,000,000 |",
        ),
        (doubling.into(), "2000000 steps", "| 2,000,000 |"),
        ("{{ vault | tojson(10000000000) }}".into(), "by 16 at most", "`tojson` | 16 |"),
        ("{{ vault | tojson(indent=17) }}".into(), "by 16 at most", "`tojson` | 16 |"),
        ("{{ 'x' * 2000000 }}".into(), "more than 1048576 bytes", "messages together | 1 MB |"),
        (
            "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}".into(),
            "recursion limit",
            "calls itself",
        ),
    ] {
        assert_refused(&[("0.md".to_owned(), text)], said, stated);
    }
    let chain = (0..10).map(|at| (format!("{at}.md"), include(at + 1)));
    assert_refused(&Vec::from_iter(chain), "at most 10 deep", "import | 10 |");
    let many = (0..=100)
        .map(|at| (format!("{at}.md"), if at == 0 { (1..=100).map(include).collect() } else { ".".into() }));
    assert_refused(&Vec::from_iter(many), "at most 100 files", "Files | 100 |");
}

#[test]
fn a_probe_cannot_test_quotes() {
    let server = Server::start(crate::reply);
    let project = crate::pilot(&server, "[quotes]");
    project.write("p.md", "{% extends 'builtin/default.md' %}");
    project.run("probe s.toml --points 10").exits(2).says("quotes.enabled=false");
    assert_eq!(server.count(), 0);
    project.run("probe s.toml --points 10 --set quotes.enabled=false").ok();
}
