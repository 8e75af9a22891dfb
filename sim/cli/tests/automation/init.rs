use crate::FAST;
use crate::harness::Project;

#[test]
fn the_starter_compares_two_prompts_offline_and_passes_its_gate() {
    let project = Project::new();
    project.run("init new/place").ok();
    project.run("validate new/place/scenario.toml").ok();
    let comparison =
        project.run(&format!("compare new/place/scenario.toml --offline {FAST} --json")).ok().json();
    assert_eq!(comparison["model_calls"], 0);
    assert_ne!(comparison["fits"][0]["prompt"], comparison["fits"][1]["prompt"]);
    assert_eq!(comparison["results"][0]["verdict"], "higher");
    assert_eq!(comparison["fit_check"]["status"], "passed");
    assert_eq!(comparison["gates"][0]["verdict"], "pass", "{}", comparison["gates"]);

    project.write("new/place/prompts/fee-warning.md", "Other words.");
    project.run("compare new/place/scenario.toml --offline").exits(2).says("needs a model");
}

#[test]
fn it_overwrites_nothing() {
    let project = Project::with(&[("a/README.md", "Mine."), ("b/notes.txt", "Mine.")]);
    project.run("init a").exits(2).says("README.md");
    assert_eq!(project.read("a/README.md"), "Mine.");
    assert_eq!(std::fs::read_dir(project.path("a")).unwrap().count(), 1);
    project.run("init b/notes.txt").exits(2);
    assert_eq!(project.run("init b --json").ok().json()["files"].as_array().unwrap().len(), 6);
    assert_eq!(project.read("b/notes.txt"), "Mine.");
}
