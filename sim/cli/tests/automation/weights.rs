//! A surrogate's weights, set in the scenario.

use crate::harness::Project;

const MARKET: &str =
    "duration = '1h'\nmarket.tokens = ['OTTER', 'WAFFLE']\n[cohort.crowd]\nvaults = 30\nprofile = 'a.toml'";
const PROFILE: &str = "format = 1\n[act]\nbias = -3\n[part]\nbuy = -2\n[taste]\nsize = 0.5";

#[test]
fn they_do_what_an_edited_profile_does_and_the_folder_repeats_it() {
    let edited = PROFILE.replace("-3", "-1").replace("0.5", "0") + "\n[choice]\nbuy_row = 2";
    let project = Project::with(&[("s.toml", MARKET), ("a.toml", PROFILE), ("b.toml", &edited)]);
    let digest =
        |rest: &str| project.run(&format!("run {rest} --chain native --json")).ok().json()["digest"].clone();
    let inline =
        digest("s.toml --out run --set cohort.crowd.weights={act.bias=-1,taste.size=0,choice.buy_row=2}");
    assert_eq!(inline, digest("s.toml --set cohort.crowd.profile=b.toml"));
    assert_eq!(inline, digest("run/scenario.toml"));
    assert_ne!(inline, digest("s.toml"));
}

#[test]
fn a_wrong_one_is_shown_where_it_was_written() {
    for (line, message) in [
        ("weights.act.bais = 1", "did you mean `bias`?"),
        ("weights.acts.bias = 1", "did you mean `act`?"),
        ("weights.bias = 1", "names no table of the profile"),
        ("weights.act.bias = 1001", "must be from -1000 to 1000"),
        ("weights.size.follows_rule = 90", "is a chance"),
    ] {
        let project = Project::with(&[("s.toml", &format!("{MARKET}\n{line}")), ("a.toml", PROFILE)]);
        project.run("validate s.toml").exits(2).says("s.toml:6").says(message);
    }
}
