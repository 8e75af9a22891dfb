//! Where a step ends, and what it reports.

use prelaunch_agents::policy::numeric_action;
use prelaunch_core::{Action, ReplyFault};
use prelaunch_rl::env::{Episode, Report};

use crate::{Written, all, now};

const OBSERVE: [f64; 3] = [0.0; 3];
const BUY: [f64; 3] = [1.0, 0.0, 10.0];

fn with_owner(owners: &str) -> Episode {
    Written::new(&format!("[cohort.learner]\nvaults = 1\nowners = {owners}")).episode(1)
}

fn step(episode: &mut Episode, numbers: [f64; 3]) -> Report {
    episode.step(all(episode, numbers)).unwrap();
    episode.reports()[0]
}

#[test]
fn a_lone_learner_is_shown_only_its_own_polls() {
    let mut episode = with_owner(
        r#"{ join = "11m", actions = [{ at = "16m", action = "pause" }, { at = "1h", action = "resume" }] }"#,
    );
    assert_eq!(now(&episode), 15 * 60);
    let report = step(&mut episode, OBSERVE);
    assert_eq!((now(&episode), report.polled, report.outcome), (3600, true, Some("observed")));
}

#[test]
fn closing_terminates_and_a_pause_to_the_end_truncates() {
    for (action, terminated, end) in [("close", true, 300), ("pause", false, 3 * 3600)] {
        let mut episode = with_owner(&format!(r#"{{ actions = [{{ at = "2m", action = "{action}" }}] }}"#));
        let report = step(&mut episode, BUY);
        assert_eq!((report.terminated, report.truncated, report.polled), (terminated, !terminated, false));
        assert_eq!((report.outcome, report.reward()), (Some("settled"), report.profit));
        assert!(now(&episode).abs_diff(end) < 60, "{}", now(&episode));
        let error = episode.step(all(&episode, OBSERVE)).unwrap_err();
        assert_eq!(error.to_string(), "the episode is over: call `reset` or `restore`");
    }
}

#[test]
fn a_learner_that_is_never_polled_has_one_empty_step() {
    let mut episode = with_owner(r#"{ join = "179m" }"#);
    assert_eq!((now(&episode), episode.reports()[0].polled, episode.is_over()), (0, false, false));
    let report = step(&mut episode, BUY);
    assert_eq!((report.outcome, report.reward(), report.truncated), (Some("not_polled"), 0.0, true));
}

#[test]
fn an_order_that_outlasts_its_step_is_pending_and_is_paid_for_later() {
    let mut episode = Written::new("[timing]\ninference = ['7m']").episode(1);
    let first = step(&mut episode, BUY);
    assert_eq!((first.outcome, first.reward()), (Some("pending"), 0.0));
    let second = step(&mut episode, OBSERVE);
    assert_eq!(second.outcome, Some("observed"));
    assert!((second.parts.fees + 0.0023).abs() < 1e-5, "{second:?}");
}

#[test]
fn an_invalid_reply_is_penalised_once_and_is_no_loss() {
    let mut episode = Written::new("").episode(1);
    episode
        .step(vec![Some(Action::Invalid(ReplyFault::NoCall).into()), Some(Action::Observe.into())])
        .unwrap();
    let &[invalid, valid] = episode.reports() else { panic!("there are two learners") };
    assert_eq!((invalid.outcome, invalid.reason), (Some("invalid_reply"), Some("no_call")));
    assert_eq!((invalid.reward(), invalid.profit, valid.reward()), (-0.01, 0.0, 0.0));
    assert_eq!(step(&mut episode, OBSERVE).reward(), 0.0);
}

#[test]
fn a_clone_goes_its_own_way_and_a_refused_step_changes_nothing() {
    let finish = |mut episode: Episode, first| {
        step(&mut episode, first);
        while !step(&mut episode, OBSERVE).is_done() {}
        (episode.digest(), episode.reports().to_vec())
    };
    let mut episode = Written::new("").episode(1);
    step(&mut episode, BUY);
    let snapshot = episode.clone();
    let error = episode.step(vec![Some(Action::Observe.into()), None]).unwrap_err();
    assert_eq!(error.to_string(), "`learner/1` is polled, and has no action");
    let bought = finish(episode, BUY);
    assert_ne!(finish(snapshot.clone(), OBSERVE).0, bought.0);
    assert_eq!(finish(snapshot, BUY), bought);
}

#[test]
fn numbers_out_of_bounds_are_refused_by_name() {
    assert_eq!(numeric_action([1.0, 2.0, 0.0], 3), Ok(Action::Observe));
    for (place, name, bad) in [
        (0, "the tool", [3.0, -1.0, 0.5, f64::NAN]),
        (1, "the token", [3.0, -1.0, 0.5, f64::INFINITY]),
        (2, "spend_pct", [100.1, -0.1, f64::INFINITY, f64::NAN]),
    ] {
        for number in bad {
            let mut numbers = BUY;
            numbers[place] = number;
            assert!(numeric_action(numbers, 3).unwrap_err().starts_with(&format!("{name} is {number},")));
        }
    }
}
