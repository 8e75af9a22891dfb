//! An episode as one growing conversation: the prompt once, and then a short result for each reply.

use std::sync::Arc;

use prelaunch_agents::{Prompt, worded_strategies};
use prelaunch_core::{Action, Limits, Sliders};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, LlmPolicy};
use prelaunch_scenario::ReplyMode;
use prelaunch_wire::chat_completions::trainer;
use serde_json::Value;

use super::text::first_request;
use super::{Episode, Report};

#[derive(Clone, Default)]
pub(super) struct Conversation {
    /// Null until the vault is first polled.
    pub request: Value,
    /// As of the last whole prompt.
    mandate: Option<Mandate>,
    /// A reply waits for its result until the vault is next polled.
    unanswered: Option<Unanswered>,
}

/// What the short turns leave out. When it changes, the whole prompt is given again.
#[derive(Clone, PartialEq)]
struct Mandate {
    wording: usize,
    sliders: Sliders,
    limits: Limits,
    strategies: Vec<String>,
}

#[derive(Clone)]
struct Unanswered {
    message: Value,
    action: Action,
    outcome: String,
}

impl Episode {
    /// Call it at the start with no `replies`, and after each step with each learner's completion and action.
    pub(super) fn converse(&mut self, replies: &[Option<(&Value, Action)>]) -> Result<(), Error> {
        let spec = Arc::clone(self.spec());
        let Some(turn) = &spec.turn else { return Ok(()) };
        let policies = LlmPolicy::all(&spec.setup, spec.cohort);
        for (at, vault) in spec.learners().enumerate() {
            if let Some(&Some((completion, action))) = replies.get(at) {
                let (message, outcome) =
                    (trainer::assistant_message(completion), in_words(&self.reports()[at]));
                self.conversations[at].unanswered = Some(Unanswered { message, action, outcome });
            }
            if self.world().is_running(vault) {
                let (wording, snapshot) = self.question(vault);
                self.conversations[at].go_on(&policies[wording], wording, turn, &snapshot)?;
            }
        }
        Ok(())
    }
}

impl Conversation {
    fn go_on(
        &mut self,
        policy: &LlmPolicy<'_>,
        wording: usize,
        turn: &Prompt,
        seen: &Snapshot,
    ) -> Result<(), Error> {
        let strategies =
            worded_strategies(seen).map(|(standing, text)| format!("{}: {text}", standing.priority));
        let (sliders, limits) = (seen.account.sliders, seen.account.limits);
        let mandate = Some(Mandate { wording, sliders, limits, strategies: strategies.collect() });
        let has_changed = std::mem::replace(&mut self.mandate, mandate) != self.mandate;
        let mut request = first_request(policy, seen)?;
        if let Some(Unanswered { message, action, outcome }) = self.unanswered.take() {
            let news = match has_changed {
                true => format!("The owner's instructions have changed.\n\n{}", policy.render(seen)?.text()),
                false => turn
                    .render(seen, policy.cohort.memory, &policy.wording.vars)
                    .map_err(Error::input)?
                    .text(),
            };
            let called = action
                .tool()
                .filter(|_| policy.model.reply == ReplyMode::Tools && policy.model.tools.is_none());
            let results = trainer::results(&message, called, &format!("{outcome} {news}"));
            let Value::Array(earlier) = self.request["messages"].take() else { unreachable!("it was asked") };
            request["messages"] = earlier.into_iter().chain([message]).chain(results).collect();
        }
        self.request = request;
        Ok(())
    }
}

fn in_words(report: &Report) -> String {
    let what = match report.outcome {
        Some("observed") => "No trade",
        Some("settled") => "The trade settled",
        Some("rejected") => "The trade was rejected",
        Some("reverted") => "The trade reverted",
        Some("invalid_reply") => "The reply held no valid call",
        _ => "The call is still under way",
    };
    report.reason.map_or(format!("{what}."), |reason| format!("{what} ({}).", reason.replace('_', " ")))
}
