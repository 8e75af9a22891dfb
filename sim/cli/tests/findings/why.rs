//! `why`.

use super::*;

const OLD: (&str, &str) = (
    "old",
    "Be brief. Prices are in ETH. Never chase. Orders take time. Keep positions small. You have one call.",
);
const NEW: (&str, &str) = (
    "new",
    "You have one call. Be brief. Fees hurt. Prices are in ETH. Orders take time. Stay calm! Keep positions tiny.",
);

fn why(waits: fn(&str) -> bool) -> (Value, Server) {
    let server = waiting(move |text| if waits(text) { 0.8 } else { 0.3 });
    let result = project(&server, &[OLD, NEW], "")
        .run("why s.toml --metric paralysis --budget 600 --json")
        .ok()
        .json();
    (result, server)
}

#[test]
fn the_sentence_at_fault_comes_first_with_its_effect_and_a_pair_of_replies() {
    let (result, server) = why(|text| text.contains("Fees hurt"));
    let (changes, first) = (rows(&result["changes"]), &result["changes"][0]);
    assert_eq!(
        (changes.len(), &result["finding"], &first["text"]),
        (5, &"found".into(), &"Fees hurt.".into())
    );
    assert!(
        (first["interval"][0].as_f64().unwrap()..first["interval"][1].as_f64().unwrap()).contains(&0.5),
        "{first}"
    );
    assert!(changes[1..].iter().all(|change| change["verdict"] == "inconclusive"));
    let pair = &first["replies"][0];
    assert_eq!(
        [&pair["without"]["call"], &pair["with"]["call"]],
        ["buy_token OTTER 5%", "record_observation"]
    );
    assert!(server.count() <= 600 && result["model_calls"] == server.count());
}

#[test]
fn a_move_and_a_removal_are_changes_too() {
    let (moved, _) = why(|text| text.starts_with("You have one call"));
    assert_eq!([&moved["changes"][0]["kind"], &moved["changes"][0]["text"]], ["moved", "You have one call."]);
    let (removed, _) = why(|text| !text.contains("Never chase"));
    assert_eq!([&removed["changes"][0]["kind"], &removed["changes"][0]["text"]], ["removed", "Never chase."]);
}

#[test]
fn it_says_when_two_changes_act_only_together() {
    let (result, _) = why(|text| text.contains("Fees hurt") && text.contains("tiny"));
    assert_eq!(result["together"][0]["kind"], "only_together");
    assert_has(&result["together"][0]["changes"], "Fees hurt.");
    assert_has(&result["together"][0]["changes"], "Keep positions small. -> Keep positions tiny.");
}

#[test]
fn it_names_nothing_where_nothing_acts() {
    let (result, _) = why(|_| false);
    assert_eq!(result["finding"], "no_difference");
    assert!(rows(&result["changes"]).iter().all(|change| change["verdict"] == "inconclusive"));
}

#[test]
fn what_it_cannot_explain_is_refused_before_any_call() {
    let server = waiting(|_| 0.5);
    let project = project(&server, &[OLD, NEW, ("copy", OLD.1)], "");
    project.run("why s.toml --metric paralysys").exits(2).says("paralysis");
    project.run("why s.toml --metric median_return").exits(2).says("single replies do not show it");
    project.run("why s.toml --metric paralysis --variant old").exits(2).says("is the baseline");
    project.run("why s.toml --metric paralysis --variant copy").exits(2).says("no sentence to undo");
    project.run("why s.toml --metric paralysis --budget 5").exits(2).says("100 to 50000 calls");
    assert_eq!(server.count(), 0);
}

#[test]
fn it_cannot_tell_where_few_replies_count() {
    let server = waiting(|_| 0.97);
    let project = project(
        &server,
        &[OLD, NEW],
        "[metric.rise]\nof = \"action == 'buy'\"\nshare = 'token.change_5m > 0'",
    );
    assert_eq!(
        project.run("why s.toml --metric rise --budget 200 --json").ok().json()["finding"],
        "cannot_tell"
    );
}
