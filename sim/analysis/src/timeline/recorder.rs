//! The fold from a run's events to its timeline.

use prelaunch_core::{BotAct, Decision, Event, EventKind, Fill, Order, Outcome, Side, Span, Time, TokenId};
use prelaunch_market::World;
use prelaunch_scenario::Scenario;

use super::cascades::Cascades;
use super::{Returns, Timeline, TokenCourse, deployment, returns};

const MOST_STEPS: u32 = 180;
/// Each divides an hour or is whole hours, so that the steps fall in with the metrics' hourly samples.
const ROUND_MINUTES: [u32; 12] = [1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720];
/// Valuing a vault costs a fraction of one decision, so this many polls between samples hide the cost.
const POLLS_PER_SAMPLE: u32 = 6;
const FEWEST_SAMPLES: u32 = 12;

/// Its memory grows with tokens, and not with vaults or simulated time.
#[derive(Clone, Debug)]
pub struct TimelineRecorder {
    timeline: Timeline,
    /// The step that is being filled, and when it ends. The last ends only with the run.
    current: usize,
    step_ends: Time,
    steps_per_sample: usize,
    cascades: Cascades,
}

impl TimelineRecorder {
    pub fn new(scenario: &Scenario) -> Self {
        let step = step_for(scenario);
        let steps = scenario.duration.0.div_ceil(step.0).max(1);
        let course = |token: &prelaunch_scenario::Token| TokenCourse::new(&token.symbol, steps as usize);
        let timeline = Timeline {
            format: Timeline::FORMAT,
            end: scenario.end(),
            step,
            tokens: scenario.market.tokens.iter().map(course).collect(),
            deployment: Vec::new(),
            returns: Returns::default(),
            cascades: Vec::new(),
            herd: None,
            stampede: None,
        };
        let cheap = scenario.poll_every.0.saturating_mul(POLLS_PER_SAMPLE).div_ceil(step.0);
        Self {
            current: 0,
            step_ends: timeline.end_of(0),
            steps_per_sample: cheap.min(steps / FEWEST_SAMPLES).max(1) as usize,
            cascades: Cascades::new(timeline.tokens.len()),
            timeline,
        }
    }

    /// `world` is as it was before the event.
    #[inline]
    pub fn record(&mut self, event: &Event, world: &World) {
        if event.time >= self.step_ends {
            self.step_to(event.time, world);
        }
        match &event.kind {
            EventKind::Decision(decision) => {
                if let Outcome::Settled(order, fill) = &decision.outcome {
                    self.trade(event.time, decision, order, fill, world);
                }
            }
            _ => self.other(event, world),
        }
    }

    /// Call it after the run's last event.
    pub fn timeline(self) -> Timeline {
        Timeline { cascades: self.cascades.in_time_order(), ..self.timeline }
    }

    fn other(&mut self, event: &Event, world: &World) {
        match event.kind {
            EventKind::Launch { token } => {
                let course = &mut self.timeline.tokens[token.index()];
                course.launched = Some(event.time);
                course.opening_price = world.board().row(token).price_eth as f32;
                self.note_price(token, world);
            }
            EventKind::Harvest { source, .. } => {
                self.note_price(source, world);
                self.timeline.tokens[source.index()].harvested = Some(event.time);
            }
            EventKind::Buyback { target: token, .. }
            | EventKind::Bot { act: BotAct::Trade { token, .. }, .. } => self.note_price(token, world),
            EventKind::End => {
                self.note_prices(world);
                self.timeline.deployment.push(deployment::sample(self.timeline.end, world));
                self.timeline.returns = returns::spread(world);
            }
            _ => {}
        }
    }

    #[cold]
    fn step_to(&mut self, now: Time, world: &World) {
        while now >= self.step_ends {
            self.note_prices(world);
            self.current += 1;
            if self.current.is_multiple_of(self.steps_per_sample) {
                self.timeline.deployment.push(deployment::sample(self.step_ends, world));
            }
            self.step_ends = self.timeline.end_of(self.current);
        }
    }

    #[inline(never)]
    fn trade(&mut self, time: Time, decision: &Decision, order: &Order, fill: &Fill, world: &World) {
        self.note_price(order.token, world);
        let (course, at) = (&mut self.timeline.tokens[order.token.index()], self.current);
        let (trades, eth) = match order.side {
            Side::Buy => (&mut course.buys, &mut course.bought_eth),
            Side::Sell => (&mut course.sells, &mut course.sold_eth),
        };
        trades[at] += 1;
        eth[at] += fill.eth.to_f64() as f32;
        if order.side == Side::Sell {
            course.cascades[at] += u32::from(self.cascades.sell(time, decision, order, fill, world));
        }
    }

    fn note_prices(&mut self, world: &World) {
        world.board().tradable.iter().for_each(|token| self.note_price(token, world));
    }

    /// Called before each swap and at the end of each step, which between them see every price.
    fn note_price(&mut self, token: TokenId, world: &World) {
        let price = world.board().row(token).price_eth as f32;
        let range = &mut self.timeline.tokens[token.index()].prices[self.current];
        let [low, high, _] = range.unwrap_or([price; 3]);
        *range = Some([low.min(price), high.max(price), price]);
    }
}

/// No shorter than a round of polls, since vaults that are polled together would otherwise look like a herd.
fn step_for(scenario: &Scenario) -> Span {
    let shortest = scenario.duration.0.div_ceil(MOST_STEPS).max(scenario.poll_every.0);
    let round = ROUND_MINUTES.into_iter().map(Span::minutes).find(|step| step.0 >= shortest);
    round.unwrap_or_else(|| Span::days(shortest.div_ceil(Span::DAY.0)))
}

impl Timeline {
    fn end_of(&self, step: usize) -> Time {
        let end = Time(self.step.0.saturating_mul(step as u32 + 1));
        if end < self.end { end } else { Time::NEVER }
    }
}

impl TokenCourse {
    fn new(symbol: &str, steps: usize) -> Self {
        Self {
            symbol: symbol.to_owned(),
            prices: vec![None; steps],
            buys: vec![0; steps],
            sells: vec![0; steps],
            bought_eth: vec![0.0; steps],
            sold_eth: vec![0.0; steps],
            cascades: vec![0; steps],
            ..Self::default()
        }
    }
}
