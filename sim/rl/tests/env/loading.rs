//! How learners get into a scenario, and which scenarios are refused.

use std::sync::{Arc, Mutex};

use prelaunch_core::Wei;
use prelaunch_rl::conduct::Rewards;
use prelaunch_rl::env::{EnvSpec, Episode, Mode, Settings};
use prelaunch_runner::{ErrorKind, Update};
use prelaunch_scenario::Deposit;

use crate::{Written, native};

const MODEL: &str = "[model.local]\nurl = 'http://127.0.0.1:9'\nname = 'none'\n";

fn of(cohort: Option<&str>, vaults: Option<u32>) -> Settings {
    Settings { cohort: cohort.map(str::to_owned), vaults, ..Settings::default() }
}

/// Each cohort's size, and the warnings.
fn load(more: &str, settings: &Settings) -> (String, Vec<String>) {
    let (mut options, warnings) = (native(), Arc::new(Mutex::new(Vec::new())));
    let heard = Arc::clone(&warnings);
    options.on_update = Arc::new(move |update| {
        if let Update::Warning(warning) = update {
            heard.lock().unwrap().push(warning.to_owned());
        }
    });
    let spec = EnvSpec::load(&Written::new(more).path(), &options, settings).unwrap();
    let sizes = spec.scenario().cohorts.iter().map(|cohort| format!("{} {}", cohort.name, cohort.vaults));
    (sizes.collect::<Vec<_>>().join(", "), warnings.lock().unwrap().clone())
}

fn refusal(more: &str, settings: &Settings) -> String {
    let error = Written::new(more).spec(settings).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Input);
    error.to_string()
}

#[test]
fn learners_are_added_or_take_a_cohorts_place() {
    for mode in [Mode::Numeric, Mode::Text] {
        for (more, cohort, vaults, sizes) in [
            ("", None, None, "crowd 20, learner 2, whale 2"),
            ("", None, Some(7), "crowd 20, learner 7, whale 2"),
            ("[cohort.learner]\nvaults = 5", None, None, "crowd 20, learner 5, whale 2"),
            ("[cohort.learner]\nvaults = 5", None, Some(1), "crowd 20, learner 1, whale 2"),
            ("[cohort.learner]\ndeposit = 3", None, None, "crowd 20, learner 2, whale 2"),
            ("", Some("crowd"), None, "crowd 20, whale 2"),
            ("", Some("whale"), Some(3), "crowd 20, whale 3"),
        ] {
            assert_eq!(load(more, &Settings { mode, ..of(cohort, vaults) }), (sizes.to_owned(), vec![]));
        }
    }
}

#[test]
fn cutting_a_named_cohort_is_warned_of() {
    let (sizes, warnings) = load("", &of(Some("crowd"), Some(1)));
    assert_eq!(sizes, "crowd 1, whale 2");
    assert!(warnings[0].starts_with("the cohort `crowd` is cut from 20 vaults to 1"), "{warnings:?}");
}

#[test]
fn settings_and_variants_reach_the_learners() {
    let written = Written::new("[variant.plain]\n[variant.short]\nduration = '150m'");
    let mut options = native();
    (options.sets, options.variant) = (vec!["cohort.learner.deposit=3".into()], Some("short".into()));
    let spec = EnvSpec::load(&written.path(), &options, &Settings::default()).unwrap();
    assert_eq!(spec.scenario().cohorts[1].deposit, Deposit::Fixed(Wei::whole(3)));
    assert_eq!(spec.scenario().duration.0, 9000);
}

#[test]
fn a_crowd_that_needs_a_model_or_a_fit_is_refused_with_advice_that_works() {
    for (agent, need) in [("llm", "needs a model"), ("fitted", "is still to be fitted")] {
        let more = format!("[cohort.pilot]\nvaults = 3\nagent = '{agent}'\n{MODEL}");
        let message = refusal(&more, &Settings::default());
        assert!(message.starts_with(&format!("the cohort `pilot` {need}")), "{message}");

        let (written, mut options) = (Written::new(&more), native());
        options.sets.push("cohort.pilot.agent=surrogate".into());
        let replaced = EnvSpec::load(&written.path(), &options, &Settings::default());
        for spec in [replaced, written.spec(&of(Some("pilot"), None))] {
            let mut episode = Episode::start(&spec.unwrap(), 1).unwrap();
            episode.step(crate::all(&episode, [0.0; 3])).unwrap();
        }
    }
}

#[test]
fn bad_settings_are_named() {
    let script = "[cohort.learner]\nvaults = 1\nagent = 'script'";
    for (more, settings, expected) in [
        ("", of(Some("crwod"), None), "no cohort `crwod`: did you mean `crowd`?"),
        ("", of(None, Some(0)), "`vaults` must be from 1 to 1000000"),
        ("", penalised(-1.0), "`invalid_penalty` is -1"),
        ("", penalised(f64::NAN), "`invalid_penalty` is NaN"),
        (script, Settings { mode: Mode::Text, ..Settings::default() }, "follows a script"),
        ("[cohort.learner]\ndepossit = 1", Settings::default(), "did you mean `deposit`?"),
    ] {
        let message = refusal(more, &settings);
        assert!(message.contains(expected), "{message}");
    }
}

fn penalised(invalid_penalty: f64) -> Settings {
    Settings { rewards: Rewards { invalid_penalty, ..Rewards::default() }, ..Settings::default() }
}
