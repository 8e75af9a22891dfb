//! What one vault sees at one poll, and how variants differ there.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use prelaunch_core::{Time, VaultId};
use prelaunch_drive::{AnswerSource, dry_run, offline_client};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, LlmPolicy, Options, Project, Setup};
use prelaunch_wire::RequestParts;
use prelaunch_wire::program::request_object;
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

use crate::size::Size;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PromptQuery {
    /// Such as `pilot/3`. By default, the first vault that a model drives.
    pub vault: Option<String>,
    /// The vault's first poll at or after this many seconds is shown.
    pub at: u32,
    /// Show the baseline, and how [`Options::variant`], or else each other variant, differs from it.
    pub diff: bool,
}

/// Its texts come from models and users: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PromptView {
    pub variant: String,
    pub seed: u64,
    pub vault: String,
    /// Of the poll, in seconds.
    pub time: u32,
    pub number: u32,
    /// A run sends exactly this request.
    pub exact: bool,
    /// The cohorts whose earlier decisions were made by the built-in surrogate, in place of a model.
    pub stand_ins: Vec<String>,
    pub system: Option<String>,
    pub user: String,
    /// Of the messages and the tools.
    pub bytes: u64,
    pub estimated_tokens: u64,
    /// The whole body, with the tools or the response format.
    pub request: Value,
    pub diffs: Vec<PromptDiff>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PromptDiff {
    pub variant: String,
    /// False if the variant changes more than the wording, such as the fee or the order of rows.
    pub same_state: bool,
    pub bytes: u64,
    pub estimated_tokens: u64,
    /// A unified diff from the baseline. It is empty if the requests are the same.
    pub diff: String,
}

pub fn prompt(scenario: &Path, query: &PromptQuery, options: &Options) -> Result<PromptView, Error> {
    let project = Project::load(scenario, options)?;
    let chosen = project.setup(options.variant.as_deref())?;
    let baseline = &project.setups[0];
    let others: Vec<&Setup> = match query.diff {
        false => Vec::new(),
        true if chosen.variant == baseline.variant => project.setups[1..].iter().collect(),
        true => vec![chosen],
    };
    if query.diff && others.is_empty() {
        let path = scenario.display();
        return Err(Error::input(format!(
            "{path} has nothing to diff: it needs two or more [variant.NAME] tables"
        )));
    }
    let setup = if query.diff { baseline } else { chosen };
    let vault = query.vault.clone().map_or_else(|| first_driven(setup), Ok)?;
    let poll_query = PollQuery { vault: &vault, at: Time(query.at) };
    let (recorded, mut stood_in) =
        (poll_query.reach(setup, AnswerSource::Recorded(&offline_client(options)))?, None);
    if recorded.is_none() || query.diff {
        stood_in = Some(poll_query.stand_in(setup)?);
    }
    let best = recorded.as_ref().or(stood_in.as_ref()).expect("one of the two was reached");
    let (mut shown, mut diffs) = (best, Vec::new());
    if let Some(stood_in) = &stood_in {
        let states = others.iter().map(|other| poll_query.stand_in(other)).collect::<Result<Vec<_>, _>>()?;
        // Stand-ins read no prompt, so where their states agree, the baseline's real state serves every variant.
        let share_state = states.iter().all(|state| state.snapshot == stood_in.snapshot);
        shown = if share_state { best } else { stood_in };
        for (other, state) in others.iter().zip(&states) {
            let after = state.request(other, if share_state { &best.snapshot } else { &state.snapshot })?;
            let before = shown.request(setup, &shown.snapshot)?;
            diffs.push(diff([(setup, &before), (other, &after)], state.snapshot == stood_in.snapshot));
        }
    }
    view(setup, shown, diffs)
}

fn view(setup: &Setup, state: &PollState, diffs: Vec<PromptDiff>) -> Result<PromptView, Error> {
    let (snapshot, (request, size)) = (&state.snapshot, state.request(setup, &state.snapshot)?);
    let text = state.policy(setup).render(snapshot)?;
    Ok(PromptView {
        variant: setup.variant.clone(),
        seed: setup.scenario.seed,
        vault: snapshot.vault.clone(),
        time: snapshot.board.time.0,
        number: snapshot.number,
        exact: state.stand_ins.is_empty(),
        stand_ins: state.stand_ins.clone(),
        system: text.system,
        user: text.user,
        bytes: size.bytes,
        estimated_tokens: size.tokens,
        request: request_object(request),
        diffs,
    })
}

fn diff(sides: [(&Setup, &(Value, Size)); 2], same_state: bool) -> PromptDiff {
    let [(baseline, _), (variant, &(_, Size { bytes, tokens }))] = sides;
    let [before, after] = sides.map(|(_, (body, _))| as_lines(body));
    let diff = TextDiff::from_lines(&before, &after)
        .unified_diff()
        .header(&baseline.variant, &variant.variant)
        .to_string();
    PromptDiff { variant: variant.variant.clone(), same_state, bytes, estimated_tokens: tokens, diff }
}

fn as_lines(body: &Value) -> String {
    if body.is_string() {
        return format!("{:#}\n", request_object(body.clone()));
    }
    let RequestParts { messages, settings, .. } = RequestParts::of(body);
    let messages =
        messages.iter().map(|message| format!("[{}]\n{}\n\n", message.role.name(), message.content));
    format!("{}[tools and settings]\n{settings:#}\n", messages.collect::<String>())
}

fn first_driven(setup: &Setup) -> Result<String, Error> {
    let cohort = setup.scenario.cohorts.iter().find(|cohort| cohort.agent.model_agent().is_some());
    cohort.map(|cohort| format!("{}/0", cohort.name)).ok_or_else(|| {
        Error::input(
            "no vault here reads a prompt: set `agent = \"llm\"` or `agent = \"fitted\"` on a cohort",
        )
    })
}

struct PollQuery<'a> {
    vault: &'a str,
    at: Time,
}

struct PollState {
    snapshot: Snapshot,
    scratchpad: Value,
    cohort: usize,
    wording: usize,
    stand_ins: Vec<String>,
}

impl PollQuery<'_> {
    fn stand_in(&self, setup: &Setup) -> Result<PollState, Error> {
        self.reach(setup, AnswerSource::StandIns)?.ok_or_else(|| {
            Error::input(format!(
                "{} is not polled at or after {} in a run of {}. Give an earlier --at, or another --vault",
                self.vault, self.at, setup.scenario.duration
            ))
        })
    }

    /// `None` if the run ends first, or lacks a reply.
    fn reach(&self, setup: &Setup, source: AnswerSource<'_>) -> Result<Option<PollState>, Error> {
        let (vault, delay) = (self.find(setup)?, setup.scenario.timing.delay_min);
        // By cohort, the time from which one of its decisions could show.
        let (mut felt_from, mut state) = (BTreeMap::<usize, Time>::new(), None);
        let mut run = dry_run(setup, source, |poll, world| {
            let (now, cohort) = (world.board().time, usize::from(world.account(poll.ticket.vault).cohort));
            if poll.ticket.vault != vault || now < self.at {
                let felt = if poll.ticket.vault == vault { now } else { now + delay };
                felt_from.entry(cohort).and_modify(|from| *from = felt.min(*from)).or_insert(felt);
                return ControlFlow::Continue(());
            }
            let stand_ins = setup.cohorts().enumerate().filter(|(at, (cohort, files))| {
                source.stands_in(cohort, files) && felt_from.get(at).is_some_and(|&from| from <= now)
            });
            state = Some(PollState {
                snapshot: world.snapshot(vault, poll.ticket.number),
                scratchpad: Value::Null,
                cohort,
                wording: poll.wording,
                stand_ins: stand_ins.map(|(_, (cohort, _))| cohort.name.clone()).collect(),
            });
            ControlFlow::Break(())
        })?;
        Ok(state.map(|state| PollState { scratchpad: run.scratchpads.of(self.vault).clone(), ..state }))
    }

    fn find(&self, setup: &Setup) -> Result<VaultId, Error> {
        let scenario = &setup.scenario;
        let is_driven = |&vault: &VaultId| {
            scenario.locate(vault).is_some_and(|(cohort, _)| cohort.agent.model_agent().is_some())
        };
        scenario.vault_named(self.vault).filter(is_driven).ok_or_else(|| {
            let driven = scenario.cohorts.iter().filter(|cohort| cohort.agent.model_agent().is_some());
            let known: Vec<String> =
                driven.map(|cohort| format!("{0}/0 to {0}/{1}", cohort.name, cohort.vaults - 1)).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Error::input(format!(
                "in `{}`, no vault {:?} reads a prompt. Those that do: {known}",
                setup.variant, self.vault
            ))
        })
    }
}

impl PollState {
    fn policy<'a>(&self, setup: &'a Setup) -> LlmPolicy<'a> {
        LlmPolicy::all(setup, self.cohort).swap_remove(self.wording)
    }

    /// The body that would be sent, and its size to the model.
    fn request(&self, setup: &Setup, snapshot: &Snapshot) -> Result<(Value, Size), Error> {
        let policy = self.policy(setup);
        let request = policy
            .call_with(snapshot, &self.scratchpad, setup.scenario.seed, setup.scenario.decision_stream)?
            .request;
        Ok((policy.endpoint.api.encode(&request), Size::of(&request)))
    }
}
