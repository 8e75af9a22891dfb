//! A learner that reads text is asked what a model is asked, and understood as a model is.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_core::{Answer, Event, EventKind, Time, VaultId};
use prelaunch_drive::Simulation;
use prelaunch_engine::{Host, Poll, Stop, Ticket};
use prelaunch_market::World;
use prelaunch_project::{LlmPolicy, ReplySource};
use prelaunch_rl::env::{Episode, Mode, Settings};
use prelaunch_runner::Chain;
use serde_json::{Value, json};

use crate::{Written, now};

const SEED: u64 = 9;

fn text_episode(written: &Written) -> Episode {
    Episode::start(&written.spec(&Settings { mode: Mode::Text, ..Settings::default() }).unwrap(), SEED)
        .unwrap()
}

fn reply(vault: VaultId, time: Time) -> String {
    let call =
        |name, arguments| format!("<tool_call>{}</tool_call>", json!({"name": name, "arguments": arguments}));
    match (vault.0 + time.0 / 300) % 5 {
        0 => call("buy_token", json!({"token": "OTTER", "spend_pct": 20, "content": "It is rising."})),
        1 => call("sell_token", json!({"token": "OTTER", "spend_pct": 50})),
        2 => call("buy_token", json!({"token": "NOPE", "spend_pct": 5})),
        3 => "I would rather not say.".to_owned(),
        _ => call("record_observation", json!({"content": format!("Waiting at {time}.")})),
    }
}

/// Drives the learners as a run drives a model: it answers only when the engine stops for that.
struct Model<'a> {
    policies: Vec<LlmPolicy<'a>>,
    asked: BTreeMap<(VaultId, Time), Value>,
    answers: BTreeMap<Ticket, Answer>,
    outcomes: BTreeMap<(VaultId, Time), &'static str>,
}

impl Host for Model<'_> {
    fn event(&mut self, event: &Event, _: &World) {
        if let EventKind::Decision(decision) = &event.kind {
            self.outcomes.insert((decision.vault, decision.polled_at), decision.outcome.name());
        }
    }

    fn poll(&mut self, Poll { ticket, wording, external, .. }: Poll, world: &World) {
        if external {
            let (policy, snapshot) = (&self.policies[wording], world.snapshot(ticket.vault, ticket.number));
            let time = snapshot.board.time;
            let request = policy.call(&snapshot, SEED, 0).unwrap().request;
            self.asked.insert((ticket.vault, time), policy.endpoint.api.encode(&request));
            let response = json!({"choices": [{"message": {"content": reply(ticket.vault, time)}}]});
            self.answers
                .insert(ticket, policy.transcript(&snapshot, ReplySource::Stored(response)).unwrap().answer);
        }
    }
}

#[test]
fn requests_and_outcomes_are_those_of_a_run_with_a_model() {
    let written = Written::new(
        r#"
        [cohort.learner]
        vaults = 4
        poll_offset = "aligned"
        agent = "llm"
        row_order = "shuffled"
        rollout = { prompt = "new.md", share = "50%", from = "1h" }

        [model.local]
        url = "http://127.0.0.1:9"
        name = "none""#,
    );
    written.write("new.md", "New wording for {{ vault.id }}, with {{ vault.eth }} ETH.");
    let setup = written.setup(SEED);
    let (asked, answers, outcomes) = Default::default();
    let mut model = Model { policies: LlmPolicy::all(&setup, 1), asked, answers, outcomes };
    let mut run = Simulation::new(&setup, Chain::Native).unwrap();
    while let Stop::Waiting(ticket) = run.advance(&mut model, Time::NEVER).unwrap() {
        run.engine.answer(ticket, model.answers.remove(&ticket).unwrap());
    }

    let (mut episode, mut outcomes, mut prompts) = (text_episode(&written), BTreeSet::new(), String::new());
    let learners: Vec<VaultId> = episode.spec().learners().collect();
    while !episode.is_over() {
        let time = Time(now(&episode));
        for (&vault, request) in learners.iter().zip(episode.requests().unwrap()) {
            let sent = &model.asked[&(vault, time)];
            assert_eq!(request, json!({"messages": sent["messages"], "tools": sent["tools"]}));
            prompts += &request.to_string();
        }
        let replies: Vec<_> = learners.iter().map(|&vault| Some(reply(vault, time).into())).collect();
        episode.step(episode.read(&replies).unwrap()).unwrap();
        for (&vault, report) in learners.iter().zip(episode.reports()) {
            assert_eq!(report.outcome, Some(model.outcomes[&(vault, time)]));
            outcomes.extend(report.outcome);
        }
    }
    assert_eq!(Vec::from_iter(outcomes), ["invalid_reply", "observed", "rejected", "settled"]);
    assert!(prompts.contains("It is rising.") && prompts.contains("New wording for learner/"));
    for vault in learners {
        assert_eq!(episode.world().account(vault), run.engine.world().account(vault));
    }
}

#[test]
fn a_learner_needs_no_model_to_have_its_own_prompt() {
    let written = Written::new("[cohort.learner]\nvaults = 1\nprompt = 'mine.md'\nvars.tone = 'mild'");
    written.write("mine.md", "Be {{ vars.tone }}, {{ vault.id }}.");
    let request = &text_episode(&written).requests().unwrap()[0];
    assert_eq!(request["messages"], json!([{"role": "user", "content": "Be mild, learner/0."}]));
    assert_eq!(request["tools"][0]["function"]["name"], "buy_token");
}

#[test]
fn with_quotes_a_trade_in_words_must_carry_one_and_a_trade_in_numbers_need_not() {
    let written = Written::new("[quotes]\nlifetime = '10m'");
    let mut episode = text_episode(&written);
    let unquoted = json!({"name": "buy_token", "arguments": {"token": "OTTER", "spend_pct": 5}});
    episode.step(episode.read(&[Some(unquoted.clone()), Some(unquoted)]).unwrap()).unwrap();
    assert_eq!(episode.reports()[0].outcome, Some("rejected"));

    let mut episode = written.episode(SEED);
    episode.step(crate::all(&episode, [1.0, 0.0, 5.0])).unwrap();
    assert_eq!(episode.reports()[0].outcome, Some("settled"));
}
