//! Rows that hold a rendered prompt: with the reply that was given, or with the means to score others.

use prelaunch_core::{Action, Decision};
use prelaunch_llm::RecordedReply;
use prelaunch_market::{Decider, Snapshot, World};
use prelaunch_project::{Error, LlmPolicy, ReplySource};
use prelaunch_results::Replies;
use prelaunch_wire::chat_completions::trainer::{self, text_message};
use prelaunch_wire::{Reply, Tool};
use serde_json::{Value, json};

use super::lookahead::Lookahead;
use super::row::Row;
use super::walk::{Kept, Pass, Sink};
use super::{CallForm, DatasetFormat, ExportOptions};
use crate::chat::{own_reply, write_reply};
use crate::conduct::Conduct;
use crate::fork::penalty;

/// What a model was sent at a poll, or would have been.
pub(super) struct Question {
    pub snapshot: Snapshot,
    pub messages: Vec<Value>,
    pub tools: Vec<Value>,
}

impl Question {
    /// With these replies, which made lookups, and their results.
    pub fn new(
        options: &ExportOptions,
        lookups: &[RecordedReply],
        policy: &LlmPolicy<'_>,
        decision: &Decision,
        world: &World,
    ) -> Result<Self, Error> {
        let snapshot = world.snapshot(decision.vault, decision.number);
        let request = policy.call(&snapshot, policy.scenario.seed, policy.scenario.decision_stream)?.request;
        let request = policy.last_request(request, &snapshot, lookups);
        let (messages, mut tools) = (trainer::messages(&request), Tool::definitions(request.tools()));
        let mut messages = Vec::from_iter(messages.into_iter().map(|message| options.in_form(message)));
        if options.tools_in_prompt {
            trainer::describe_tools(&mut messages, &std::mem::take(&mut tools));
        }
        Ok(Self { snapshot, messages, tools })
    }
}

impl ExportOptions {
    pub(super) fn in_form(&self, mut message: Value) -> Value {
        if self.calls == Some(CallForm::Text) {
            trainer::write_calls_as_text(&mut message);
        }
        message
    }
}

/// Adds the columns that every row with a prompt has.
pub(super) fn describe<'a>(row: &mut Row<'a>, pass: &'a Pass<'_>, decision: &Decision, kept: &'a Kept) {
    pass.describe(row, decision, kept);
    row.put("prompt_was_read", pass.prompt_was_read(decision));
}

/// Gives the number of decisions that their cohort's tools cannot express.
pub(super) fn write_replies(pass: &Pass<'_>, sink: &mut Sink<'_>) -> Result<u64, Error> {
    let (mut replies, mut lookahead, mut left_out) = (Replies::open(&pass.run)?, Lookahead::new(pass)?, 0);
    pass.for_each_kept(|decision, kept, world, picker| {
        let (policy, agent) = (picker.policy(decision, world), pass.agent(decision.vault));
        let stored = pass
            .prompt_was_read(decision)
            .then(|| replies.take(&pass.run.scenario, decision.vault, decision.number))
            .transpose()?;
        let lookups = stored.as_ref().map_or(&[][..], |stored| &stored.lookups);
        let Question { snapshot, mut messages, tools } =
            Question::new(pass.options, lookups, policy, decision, world)?;
        let reply = if let Some(stored) = stored {
            let transcript = policy.transcript(&snapshot, ReplySource::Stored(stored.last.response))?;
            models_reply(policy, &snapshot, decision, transcript.reply())
        } else {
            // Of those who read no prompt of ours, only a program and a saved episode's learner give reasons.
            let writes = matches!(pass.decider(decision), Decider::Model | Decider::Policy);
            let words = decision.words.as_deref().filter(|_| writes);
            write_reply(policy.model, &snapshot, &decision.action, words).map(|reply| (reply, "action"))
        };
        let Some((reply, source)) = reply else {
            left_out += 1;
            return Ok(());
        };
        messages.push(pass.options.in_form(reply));
        let (mut row, is_trl) = (Row::default(), pass.options.format == DatasetFormat::Trl);
        let (prompt, completion) = messages.split_at(messages.len() - 1);
        match is_trl {
            true => row.put("prompt", prompt).put("completion", completion),
            false => row.put("messages", &messages[..]),
        };
        describe(row.put("tools", &tools[..]), pass, decision, kept);
        if is_trl {
            // TRL takes a column of this name for the tokens to learn.
            row.rename("labels", "reply_labels");
            let conduct = Conduct::of(&snapshot.observation(), &decision.action);
            row.put("broke_rule", conduct.broke_rule).put("broke_hold", conduct.broke_hold);
        }
        row.put("reply_source", source)
            .put("penalty", penalty(&decision.outcome, pass.options.invalid_penalty));
        lookahead.after(decision, world)?.describe(&mut row);
        sink(agent, &row)
    })?;
    Ok(left_out)
}

/// With its `reply_source`.
fn models_reply(
    policy: &LlmPolicy<'_>,
    seen: &Snapshot,
    decision: &Decision,
    received: &Reply,
) -> Option<(Value, &'static str)> {
    let words = decision.words.as_deref().cloned().unwrap_or_default();
    let own = match decision.action {
        Action::Invalid(_) => Some(text_message(words.content.as_deref().unwrap_or_default())),
        _ => own_reply(policy.model, received).filter(|_| !words.recovered),
    };
    let tidied = || Some((write_reply(policy.model, seen, &decision.action, Some(&words))?, "tidied"));
    let (mut reply, source) = own.map(|reply| (reply, "model")).or_else(tidied)?;
    if let Some(reasoning) = words.reasoning {
        trainer::add_reasoning(&mut reply, reasoning);
    }
    Some((reply, source))
}

/// `index` is that of the run's first row.
pub(super) fn write_verl(pass: &Pass<'_>, mut index: u64, sink: &mut Sink<'_>) -> Result<(), Error> {
    pass.for_each_kept(|decision, kept, world, picker| {
        let Question { snapshot, messages, tools } =
            Question::new(pass.options, &[], picker.policy(decision, world), decision, world)?;
        let (run, digest) = (&pass.entry.folder, &pass.entry.digest);
        let place = json!({"run": run, "digest": digest, "vault": snapshot.vault, "number": decision.number});
        let (mut row, mut reward_model, mut extra_info) = <(Row<'_>, Row<'_>, Row<'_>)>::default();
        reward_model.put("style", "rule").put("ground_truth", place.to_string());
        extra_info.put("index", index).put("split", pass.entry.split.name());
        describe(&mut extra_info, pass, decision, kept);
        extra_info.put("tools", Value::from(tools).to_string());
        row.put("data_source", "prelaunch")
            .put("prompt", &messages[..])
            .put("ability", "trading")
            .put("reward_model", reward_model)
            .put("extra_info", extra_info);
        index += 1;
        sink(pass.agent(decision.vault), &row)
    })
}
