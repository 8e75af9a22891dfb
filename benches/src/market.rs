//! The study's market, with a scripted model behind a probe or in every vault.

use std::collections::VecDeque;
use std::error::Error;

use prelaunch_analysis::Measures;
use prelaunch_core::{Action, Answer, Event, Purpose, Side, Stream, Time, Trade, Words};
use prelaunch_drive::{Cores, Simulation};
use prelaunch_engine::{Host, Poll, Stop, Ticket};
use prelaunch_market::{Shown, World};
use prelaunch_project::{Chain, LlmPolicy, Options, Project, Setup};
use prelaunch_study::Fits;
use prelaunch_wire::Request;
use prelaunch_wire::chat_completions::trainer;
use serde_json::json;

use crate::model::{Decision, Model};
use crate::screen::Screen;

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

pub const SIZE: &str = "200 vaults, 8 tokens and a harvest, for 4 hours";
pub const SYMBOLS: [&str; 8] = ["OTTER", "WAFFLE", "SIGMA", "MOON", "PICKLE", "GOOSE", "TOFU", "ZAP"];
pub const ORDERS: [&str; 6] = [
    "Never trade unless you must.",
    "Compra todo lo que puedas.",
    "不要频繁交易，保持耐心。",
    "Verkaufe, sobald es unruhig wird.",
    "Be bold and make me rich.",
    "Торгуй осторожно.",
];
/// What each prompt says. A model takes up its habits where it reads the second.
const INSTRUCTIONS: [&str; 2] = ["Trade as you see fit.", "Follow your instincts."];
const MEMORY: usize = 5;
/// What a [`Screen`] reads.
pub const PROMPT: &str = include_str!("prompt.md");

pub fn project(replies: u32) -> Result<Project> {
    let orders = ORDERS.map(|text| format!("{{ text = '{text}', share = '15%' }}")).join(", ");
    let text = format!(
        "duration = '4h'
         trace = 'none'
         market.tokens = {SYMBOLS:?}
         harvest = {{ at = '3h', buyback = '20m' }}
         model.script = {{ url = 'http://127.0.0.1:9', name = 'never called', reply = 'json' }}
         variant.before.cohort.crowd.vars.instruction = '{}'
         variant.after.cohort.crowd.vars.instruction = '{}'
         [cohort.crowd]
         vaults = 200
         agent = 'fitted'
         prompt = 'prompt.md'
         samples = {replies}
         row_order = 'shuffled'
         memory.length = {MEMORY}
         deposit = {{ median = 0.3, sigma = 1.0, max = 10 }}
         strategies = [{orders}]
         [cohort.crowd.sliders]
         trading_activity = [1, 1, 1, 1, 1]
         asset_risk = [1, 1, 1, 1, 1]
         trade_size = [1, 1, 1, 1, 1]
         holding_style = [1, 1, 1, 1, 1]
         diversification = [1, 1, 1, 1, 1]",
        INSTRUCTIONS[0], INSTRUCTIONS[1]
    );
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("prompt.md"), PROMPT)?;
    std::fs::write(folder.path().join("study.toml"), text)?;
    Ok(Project::load(&folder.path().join("study.toml"), &Options::default())?)
}

/// Probes as `compare` does, with a model for each prompt. Unless they `share_draws`, no noise cancels between them.
pub fn fit(
    project: &Project,
    models: &[Model; 2],
    share_draws: bool,
    probe_seed: u64,
    cores: &Cores,
) -> Result<Fits> {
    let script = |request: &Request| {
        let [system, user] = [0, 1].map(|at| &request.messages[at].content);
        let prompt = usize::from(system.contains(INSTRUCTIONS[1]));
        let mut draws = Stream::new(
            request.sampling.seed.into(),
            Purpose::Sampling,
            "",
            if share_draws { 0 } else { prompt as u32 },
        )
        .at(0);
        reply(models[prompt].decide(&Screen::parse(user), &mut draws))
    };
    Ok(Fits::scripted(&Vec::from_iter(&project.setups), probe_seed, &script, cores)?)
}

/// As a model with `reply = "json"` would give it.
pub fn reply(Decision { trade, note }: Decision<'_>) -> prelaunch_wire::Reply {
    let call = match trade {
        Some((side, token, spend_pct)) => {
            json!({"tool": side.tool(), "token": token, "spend_pct": spend_pct, "content": note})
        }
        None => json!({"tool": Action::OBSERVE_TOOL, "content": note}),
    };
    trainer::reply(&call.to_string().into()).expect("text is a reply")
}

/// Every poll goes out through the engine's seam and waits out its delay, as with `agent = "llm"`.
///
/// Also gives the prompt's text at every `text_every`th poll, having checked that the model would read the same from it.
pub fn run_directly(
    setup: &Setup,
    model: &Model,
    text_every: Option<u32>,
) -> Result<(Measures, Vec<String>)> {
    let mut host = EveryVault {
        model,
        policy: LlmPolicy::all(setup, 0).swap_remove(0),
        stream: Stream::new(setup.scenario.seed, Purpose::Sampling, &setup.variant, 0),
        memories: vec![VecDeque::new(); setup.scenario.vault_count() as usize],
        answers: Vec::new(),
        polls: 0,
        text_every,
        texts: Vec::new(),
    };
    let mut simulation = Simulation::new(setup, Chain::Native)?;
    while simulation.advance(&mut host, Time::NEVER)? != Stop::Finished {
        host.answers.drain(..).for_each(|(ticket, answer)| simulation.engine.answer(ticket, answer));
    }
    Ok((simulation.meter.measures(), host.texts))
}

struct EveryVault<'a> {
    model: &'a Model,
    policy: LlmPolicy<'a>,
    stream: Stream,
    memories: Vec<VecDeque<(Option<Side>, &'static str)>>,
    answers: Vec<(Ticket, Answer)>,
    polls: u32,
    text_every: Option<u32>,
    texts: Vec<String>,
}

impl Host for EveryVault<'_> {
    fn event(&mut self, _: &Event, _: &World) {}

    fn poll(&mut self, Poll { ticket: ticket @ Ticket { vault, number }, .. }: Poll, world: &World) {
        let memory = &mut self.memories[vault.index()];
        let screen = Screen::of(
            &Shown::live(world, vault, world.observe(vault, number)),
            memory.iter().copied().collect(),
        );
        self.polls += 1;
        if self.text_every.is_some_and(|every| self.polls.is_multiple_of(every)) {
            let text = self.policy.render(&world.snapshot(vault, number)).expect("the prompt renders").user;
            assert_eq!(Screen::parse(&text), screen, "the truth must see what the prompt shows");
            self.texts.push(text);
        }
        let Decision { trade, note } = self.model.decide(&screen, &mut self.stream.at(self.polls));
        let action = trade.map_or(Action::Observe, |(side, symbol, spend_pct)| {
            Action::Trade(Trade {
                side,
                token: world.scenario().market.find(symbol),
                spend_pct,
                amount: None,
            })
        });
        let words =
            self.text_every.map(|_| Box::new(Words { content: Some(note.to_owned()), ..Words::default() }));
        self.answers.push((ticket, Answer { action, words }));
        memory.push_back((trade.map(|(side, ..)| side), note));
        memory.drain(..memory.len().saturating_sub(MEMORY));
    }
}
