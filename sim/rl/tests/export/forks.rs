use prelaunch_core::{Action, Outcome, Span};
use prelaunch_rl::conduct::Rewards;
use prelaunch_rl::fork::{ForkOutcome, Forks};
use serde_json::{Value, json};

use crate::prompts::{moody_server, piloted};
use crate::{BUSY, Stored, wei};

fn play(forks: &mut Forks, row: &Value, completion: &Value, horizon: Span) -> ForkOutcome {
    let fork = forks.at(row["vault"].as_str().unwrap(), row["number"].as_u64().unwrap() as u32).unwrap();
    fork.play(fork.read(completion).unwrap(), horizon).unwrap()
}

/// Wherever a vault did hold after a decision, a fork that repeats that decision must repeat the run.
#[test]
fn the_answer_that_was_given_plays_out_as_it_did() {
    let server = moody_server();
    for sets in [
        &["trace=none"][..],
        &["quotes.handles=true"],
        &["poll_every=40s", "duration=10m", "harvest.at=['5m']"],
    ] {
        let stored = piloted(&server, "", sets);
        let options = json!({"format": "sft", "horizon": 280, "cohorts": ["crowd", "pilot", "whale"],
                             "outcomes": ["observed", "settled", "rejected", "reverted", "invalid_reply"]});
        let (data, mut forks, mut moved) = (stored.export(options), Forks::open(&stored.folder).unwrap(), 0);
        // Backwards, and a vault at a time, which is the worst order for the checkpoints.
        for rows in data.episodes().values() {
            for (at, row) in rows.iter().enumerate().rev() {
                let within =
                    |later: &&&Value| later["time"].as_u64() <= row["time"].as_u64().map(|time| time + 280);
                if rows[at + 1..].iter().take_while(within).all(|later| later["outcome"] == "observed") {
                    let played = play(&mut forks, row, &row["messages"], Span(280));
                    assert_eq!(played.reward.total(), wei(row, "horizon_return_wei"), "{sets:?} {row}");
                    assert_eq!(
                        json!([played.outcome.name(), played.elapsed]),
                        json!([row["outcome"], row["horizon_elapsed"]])
                    );
                    moved += usize::from(played.reward.total() != 0);
                }
            }
        }
        assert!(moved > 10, "{sets:?}: {moved}");
    }
}

#[test]
fn a_completion_is_read_in_any_form_and_an_invalid_one_costs_the_penalty() {
    let stored = Stored::run(BUSY, &[]);
    let (mut forks, row) = (Forks::open(&stored.folder).unwrap(), json!({"vault": "whale/0", "number": 4}));
    let mut score = |completion: Value| play(&mut forks, &row, &completion, Span::DAY);
    let call = json!({"name": "buy_token", "arguments": {"token": "OTTER", "spend_pct": 40}});
    let message = json!({"role": "assistant", "tool_calls": [{"type": "function", "function": call}]});
    let bought = score(call.clone());
    for form in [
        json!(format!("<think>Hm.</think><tool_call>{call}</tool_call>")),
        json!({"tool": "buy_token", "token": "OTTER", "spend_pct": 40, "content": "Up."}),
        json!([call]),
        json!([{"role": "user", "content": "Well?"}, message]),
        json!({"choices": [{"message": message}]}),
        message,
    ] {
        assert_eq!(score(form), bought);
    }
    // This is the script's one step, so the fork is the rest of the run.
    let steps = stored.export(json!({"cohorts": ["whale"], "horizon": 86_400})).rows;
    assert_eq!(bought.reward.total(), wei(&steps[4], "horizon_return_wei"));

    let (held, babbled) =
        (score(json!({"name": "record_observation", "arguments": {}})), score(json!("Who can say?")));
    assert_ne!(held.reward, bought.reward);
    assert_eq!(
        (babbled.outcome, babbled.reason, babbled.reward),
        (Outcome::InvalidReply, Some("no_call"), held.reward)
    );
    let rewards = Rewards { invalid_penalty: 0.5, ..Rewards::default() };
    let penalties = rewards.checked(forks.scenario(), true).unwrap();
    assert_eq!(
        (babbled.reward, babbled.penalty(&penalties), held.penalty(&penalties)),
        (held.reward, -0.5, 0.0)
    );
}

#[test]
fn only_a_real_decision_of_a_run_that_repeats_is_forked() {
    let stored = Stored::run(BUSY, &["cohort.whale.owners.actions=[{ at = '1h', action = 'pause' }]"]);
    let mut forks = Forks::open(&stored.folder).unwrap();
    for (vault, number, cause) in
        [("whale/1", 0, "has no vault"), ("whale/0", 36, "from 0 to 35"), ("whale/0", 20, "not running")]
    {
        let error = forks.at(vault, number).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let fork = forks.at("whale/0", 0).unwrap();
    assert!(fork.play(Action::Observe.into(), Span(54)).is_err() && fork.read(&json!(7)).is_err());

    stored.tamper("2.3%", "2.4%");
    assert!(
        Forks::open(&stored.folder).err().unwrap().to_string().contains("does not give its stored digest")
    );
}

#[test]
fn a_pair_is_two_replies_that_score_as_its_row_says() {
    let server = moody_server();
    for (model, sets) in
        [("", &[][..]), ("reply = 'json'", &["quotes.handles=true"]), (crate::prompts::OWN_TOOLS, &[])]
    {
        let stored = piloted(&server, model, sets);
        let (data, calls) = (stored.export(json!({"format": "preference", "horizon": 600})), server.count());
        let mut forks = Forks::open(&stored.folder).unwrap();
        assert!(data.rows.len() > 10, "{model}");
        for row in &data.rows {
            assert!(wei(row, "chosen_return_wei") > wei(row, "rejected_return_wei"));
            assert_eq!(json!([row["agent"], row["replayed_vaults"]]), json!(["llm", 2]));
            for side in ["chosen", "rejected"] {
                let played = play(&mut forks, row, &row[side], Span(600));
                assert_eq!(played.reward.total(), wei(row, &format!("{side}_return_wei")));
                assert!(matches!(played.outcome, Outcome::Observed | Outcome::Settled(..)));
                assert!(!row[side].to_string().contains("Fees too high"));
            }
        }
        assert_eq!(server.count(), calls);
    }
}
