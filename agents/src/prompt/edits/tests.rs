use proptest::prelude::*;

use super::Edits;
use crate::Rendered;

/// A bar parts the system message from the user's.
fn prompt(text: &str) -> Rendered {
    let (system, user) = text.split_once('|').map_or((None, text), |(system, user)| (Some(system), user));
    Rendered::new(system.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()), user.trim().to_owned())
}

/// Each edit, with the variant's prompt once that alone is undone.
#[track_caller]
fn check(before: &str, after: &str, expected: &[(&str, &str)]) {
    let edits = Edits::between(&prompt(before), &prompt(after));
    let found = edits.edits.iter().enumerate();
    let found =
        found.map(|(at, edit)| (format!("{} {}", edit.kind, edit.text()), edits.with_undone(|it| it == at)));
    let expected = expected.iter().map(|(edit, undone)| (edit.to_string(), prompt(undone)));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
}

#[test]
fn each_sentence_is_undone_by_itself() {
    check(
        "Be calm. Spend 30% a buy.\n\nHold.",
        "Be calm. Spend 50% a buy. Fear fees. Run.\n\nHold.",
        &[
            (
                "reworded Spend 30% a buy. -> Spend 50% a buy.",
                "Be calm. Spend 30% a buy. Fear fees. Run.\n\nHold.",
            ),
            ("added Fear fees.", "Be calm. Spend 50% a buy. Run.\n\nHold."),
            ("added Run.", "Be calm. Spend 50% a buy. Fear fees.\n\nHold."),
        ],
    );
    check(
        "Go.\n\nOne. Two.",
        "Go.\n\nTwo. New.",
        &[("removed One.", "Go.\n\nOne. Two. New."), ("added New.", "Go.\n\nTwo.")],
    );
    check("买入。卖出。", "买入。等待。卖出。", &[("added 等待。", "买入。卖出。")]);
}

#[test]
fn a_move_is_one_edit_even_between_messages() {
    check(
        "Fee.\nA one.\nB two.\nC three.",
        "A one.\nB two.\nC three.\nFee.",
        &[("moved Fee.", "Fee.\nA one.\nB two.\nC three.")],
    );
    check("Hi. Fee.|Go.", "Hi.|Fee. Go.", &[("moved Fee.", "Hi. Fee.|Go.")]);
    check("Xa. Ya. Aa. Ba. Ca.", "Aa. Ba. Ca. Xa. Ya.", &[("moved Xa. Ya.", "Xa. Ya. Aa. Ba. Ca.")]);
}

#[test]
fn a_new_item_does_not_reword_those_that_it_renumbers() {
    let edits = Edits::between(
        &prompt("1. Buy.\n2. Sell.\n3. Hold."),
        &prompt("1. Wait.\n2. Buy.\n3. Sell.\n4. Hold."),
    );
    assert_eq!(Vec::from_iter(edits.edits.iter().map(|edit| edit.kind.name())), ["added", "layout"]);
}

proptest! {
    #[test]
    fn undoing_all_gives_the_baseline_and_undoing_none_the_variant(
        texts in prop::array::uniform2(r"((Buy low|Sell high|Buy high|Wait|é 3)(\. |\.\n|\n\n|\n- |\n2\. |\.  )){1,8}(\|Go\. Wait\. )?End\."),
    ) {
        let [before, after] = texts.map(|text| prompt(&text));
        let edits = Edits::between(&before, &after);
        prop_assert_eq!(edits.with_undone(|_| true), before);
        prop_assert_eq!(edits.with_undone(|_| false), after);
    }
}
