use prelaunch_core::{Action, Answer, Label, ReplyFault, Side, TokenId, Trade, Words};
use proptest::prelude::*;

use super::labels;
use crate::Prompt;
use crate::prompt::tests::{MEMORY, snapshot};

const CANDIDATE: TokenId = TokenId(3);

fn answer(action: Action, note: &str) -> Answer {
    Answer { action, words: Some(Box::new(Words { content: Some(note.into()), ..Words::default() })) }
}

fn action(name: &str) -> Action {
    let trade = |side, token| Action::Trade(Trade::new(side, token, 50.0));
    match name {
        "observe" => Action::Observe,
        "buy" => trade(Side::Buy, TokenId(0)),
        "sell" => trade(Side::Sell, TokenId(0)),
        "buy-candidate" => trade(Side::Buy, CANDIDATE),
        "sell-candidate" => trade(Side::Sell, CANDIDATE),
        _ => panic!("no action is called {name}"),
    }
}

/// A shipped prompt by its name, or else the text itself.
fn prompt_text(name: &str) -> String {
    let render = |prompt: Prompt| prompt.text_without_memory(&snapshot(), &serde_json::Map::new()).unwrap();
    Prompt::shipped(name).map_or_else(|_| name.replace("\\n", "\n"), render)
}

struct Case {
    note: &'static str,
    expected: Vec<Label>,
    found: Vec<Label>,
}

fn run(table: &'static str) -> Vec<Case> {
    let (mut prompt, mut cases) = (String::new(), Vec::new());
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix("prompt: ") {
            prompt = prompt_text(name);
            continue;
        }
        let [name, expected, note] = Vec::from_iter(line.splitn(3, '|').map(str::trim))[..] else {
            panic!("{line}")
        };
        let expected = expected.split_whitespace().map(|label| Label::from_name(label).unwrap()).collect();
        cases.push(Case {
            note,
            expected,
            found: labels(&answer(action(name), note), &prompt, Some(CANDIDATE)),
        });
    }
    cases
}

#[test]
fn each_note_of_the_table_gets_its_labels() {
    let wrong = run(include_str!("notes.txt")).into_iter().filter(|case| case.found != case.expected);
    let wrong = Vec::from_iter(wrong.map(|case| format!("{} => {:?}", case.note, case.found)));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_manual_gives_the_scores_on_held_out_notes() {
    let row = |title: String, label: &Label, cases: &[Case]| {
        let count = |expected, found| {
            let alike = |case: &&Case| {
                (case.expected.contains(label), case.found.contains(label)) == (expected, found)
            };
            cases.iter().filter(alike).count()
        };
        format!("| {title} | {} | {} | {} |\n", count(true, true), count(true, false), count(false, true))
    };
    let (short, long) = (run(include_str!("held-out.txt")), run(include_str!("held-out-long.txt")));
    let mut table =
        String::from_iter(Label::ALL.iter().map(|label| row(format!("`{label}`"), label, &short)));
    table += &row("`fee_led`, on the long notes".to_owned(), &Label::FeeLed, &long);
    assert!(include_str!("../../../docs/reference/labels.md").replace('\r', "").contains(&table), "{table}");
}

#[test]
fn an_invention_stays_one_when_the_memory_repeats_it() {
    let (note, vars) = ("Per the momentum decay rule.", serde_json::Map::new());
    let mut snapshot = snapshot();
    snapshot.memory[0].content = Some(note.into());
    assert!(Prompt::built_in().render(&snapshot, MEMORY, &vars).unwrap().user.contains(note));
    let prompt = Prompt::built_in().text_without_memory(&snapshot, &vars).unwrap();
    assert_eq!(labels(&answer(action("sell"), note), &prompt, None), [Label::InventedRule]);
}

#[test]
fn only_the_note_and_the_strategy_of_a_valid_reply_are_read() {
    let note = "Fees too high, per rule 7.";
    let with = |words| labels(&Answer { action: Action::Observe, words: Some(Box::new(words)) }, "", None);
    assert_eq!(
        with(Words { content: Some(note.into()), ..Words::default() }),
        [Label::FeeLed, Label::InventedRule]
    );
    assert_eq!(with(Words { strategy: Some(note.into()), ..Words::default() }), [Label::InventedRule]);
    assert_eq!(with(Words { reasoning: Some(note.into()), ..Words::default() }), []);
    assert_eq!(labels(&answer(Action::Invalid(ReplyFault::NoCall), note), "", None), []);
}

proptest! {
    #[test]
    fn a_label_needs_its_kind_of_action_whatever_the_words(
        note in r"(\PC{0,3}|fees?|rule|harvest|overdue|not|but|[0-9٣.]{1,4}%?|limit|[ ,.]){0,30}",
        prompt in r"\PC{0,40}",
    ) {
        let observed = labels(&answer(Action::Observe, &note), &prompt, Some(CANDIDATE));
        prop_assert!(!observed.contains(&Label::Cadence) && !observed.contains(&Label::HarvestExit));
        let sold = labels(&answer(action("sell"), &note), &prompt, Some(CANDIDATE));
        prop_assert!(!sold.contains(&Label::FeeLed) && !sold.contains(&Label::HarvestExit));
    }
}
