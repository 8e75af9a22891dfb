//! What a reader on another machine sees: what the folder lacks, and none of its paths.

use std::fs;

use crate::harness::{Project, Reply, Server};
use crate::{CROWD, assert_shows, text_of};

const FAST: &str = "--chain native --no-cross-check";

#[test]
fn a_report_opens_by_naming_the_runs_that_are_lost() {
    let scenario = format!("{CROWD}[sweep]\n'cohort.crowd.vaults' = [5, 10]");
    let project = Project::with(&[("s.toml", &scenario)]);
    for (command, lost, said) in [
        ("compare", "runs/dear/seed-1", "1 of 4 runs: runs/dear/seed-1 is missing"),
        ("sweep", "runs/setting-3", "2 of 8 runs: runs/setting-3/seed-1 is missing"),
    ] {
        project.run(&format!("{command} s.toml {FAST} --out {command}")).ok();
        fs::remove_dir_all(project.path(&format!("{command}/{lost}"))).unwrap();
        let made = project.run(&format!("report {command} --json")).ok().says(said).json();
        assert!(made["problem"].as_str().unwrap().contains(said));
        let text = text_of(&project.read(&format!("{command}/report.html")));
        assert!(text.starts_with("This result is invalid or incomplete") && text.contains(said), "{text}");
    }
    // The variant's other run stands for it.
    assert_shows(&project.read("compare/report.html"), &["dear, seed 2", "market.fee \"2.3%\" \"5%\""]);
}

#[test]
fn no_report_names_a_local_folder() {
    let server = Server::start(|_| Reply::observe("Nothing moves."));
    let project = Project::with(&[("v1/p.md", "Be calm."), ("v2/p.md", "Be bold.")]);
    let root = project.root().display().to_string();
    let scenario = format!(
        "duration = '10m'\nexperiment.seeds = 2\ncohort.pilot = {{ vaults = 2, agent = 'llm' }}\n\
         sweep.cohort.pilot.prompt = ['{root}/v1/p.md', '{root}/v2/p.md']\n\
         [variant.a]\n[variant.b]\nmarket.fee = '5%'\n{}",
        server.model("local")
    );
    project.write("s.toml", scenario);
    for (command, code, shown) in [
        ("run --chain native --set trace=none".to_owned(), 0, "it was run with"),
        (format!("compare {FAST} --offline --recording {root}/none.sqlite"), 3, "…/none.sqlite"),
        (format!("sweep {FAST} --offline --recording {root}/none.sqlite"), 3, "…/none.sqlite"),
        (format!("sweep {FAST}"), 0, "cohort.pilot.prompt = …/v2/p.md"),
    ] {
        project.run(&format!("{command} {root}/s.toml --out {root}/o")).exits(code);
        let html = project.read("o/report.html");
        assert_shows(&html, &[shown]);
        assert!(!html.contains(&*project.root().file_name().unwrap().to_string_lossy()), "{command}");
        fs::remove_dir_all(project.path("o")).unwrap();
    }
}
