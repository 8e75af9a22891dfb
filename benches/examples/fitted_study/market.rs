//! The study's market, run on fitted surrogates or with the rule itself in every vault.

use std::error::Error;
use std::fmt::Write;

use prelaunch_analysis::Measures;
use prelaunch_core::{Action, Event, Purpose, Stream, Time};
use prelaunch_drive::{NoHost, Simulation};
use prelaunch_engine::{Host, Poll, Stop, Ticket};
use prelaunch_market::World;
use prelaunch_project::{Project, Setup};
use prelaunch_runner::{Chain, Options};
use prelaunch_study::Fits;

use crate::rule::Rule;

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

pub const SIZE: &str = "500 vaults for 12 hours";
const SCENARIO: &str = r#"
duration = "12h"
trace = "none"
model.rule = { url = "http://127.0.0.1:9", name = "never called" }

[cohort.crowd]
vaults = 500
agent = "fitted"
memory.length = 0
deposit = { median = 0.3, sigma = 1.0, max = 10 }
sliders = { trading_activity = [524, 123, 467, 150, 399], trade_size = [615, 144, 512, 124, 268] }
"#;

/// One variant for each rule. Each has a prompt of its own, even where the rules are equal.
pub fn project(rules: &[Rule], replies: u32) -> Result<Project> {
    let mut text = format!("{SCENARIO}samples = {replies}\n");
    for (at, rule) in rules.iter().enumerate() {
        writeln!(text, "[variant.v{at}.cohort.crowd.vars]\nprompt = {at}\n{}", toml::to_string(rule)?)?;
    }
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Ok(Project::load(file.path(), &Options::default())?)
}

/// Probes as `compare` does. Every prompt has draws of its own, so no noise cancels between them.
pub fn fit(project: &Project, rules: &[Rule], probe_seed: u64) -> Result<Fits> {
    Ok(Fits::scripted(&Vec::from_iter(&project.setups), probe_seed, |vars, seed, snapshot| {
        let prompt = vars["prompt"].as_u64().unwrap_or_default();
        let mut draws =
            Stream::new(seed, Purpose::Sampling, &snapshot.vault, prompt as u32).at(snapshot.number);
        rules[prompt as usize].decide(&snapshot.observation(), &mut draws)
    })?)
}

pub fn run_fitted(setup: &Setup) -> Result<Measures> {
    let mut simulation = Simulation::new(setup, Chain::Native)?;
    simulation.advance(&mut NoHost, Time::NEVER)?;
    Ok(simulation.meter.measures())
}

/// Every poll goes out through the engine's seam and waits out its delay, as with `agent = "llm"`.
pub fn run_directly(setup: &Setup, rule: Rule) -> Result<Measures> {
    let (mut simulation, mut model) =
        (Simulation::new(setup, Chain::Native)?, Model { rule, answers: Vec::new() });
    while simulation.advance(&mut model, Time::NEVER)? != Stop::Finished {
        model.answers.drain(..).for_each(|(ticket, action)| simulation.engine.answer(ticket, action.into()));
    }
    Ok(simulation.meter.measures())
}

struct Model {
    rule: Rule,
    answers: Vec<(Ticket, Action)>,
}

impl Host for Model {
    fn event(&mut self, _: &Event, _: &World) {}

    fn poll(&mut self, Poll { ticket, .. }: Poll, world: &World) {
        let mut draws =
            Stream::new(world.scenario().seed, Purpose::Sampling, "", ticket.vault.0).at(ticket.number);
        self.answers
            .push((ticket, self.rule.decide(&world.observe(ticket.vault, ticket.number), &mut draws)));
    }
}
