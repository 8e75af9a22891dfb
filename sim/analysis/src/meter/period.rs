//! What is measured over the whole run, or over one window, and cannot be added up from parts.

use std::iter::zip;

use prelaunch_core::{Side, Span, Time};
use prelaunch_market::World;
use prelaunch_scenario::Scenario;

use super::Swap;
use super::census::{Census, Sample};
use super::chance::Activity;
use super::choices::Choices;
use super::crowding::Crowding;
use super::drawdown::Drawdown;
use super::groups::{Group, Groups};
use super::herding::Herding;
use super::returns::Returns;
use super::spans::Spans;
use super::two_sided::TwoSided;

#[derive(Clone, Debug)]
pub struct Period {
    pub spans: Spans,
    /// The clock is inside one of the spans.
    pub is_open: bool,
    pub drawdown: Drawdown,
    pub activity: Activity,
    /// In wei. It is counted at each sale and each payment of gas.
    pub bot_profit: i128,
    /// By group.
    pub scopes: Vec<Scope>,
}

/// One group of vaults over one period.
#[derive(Clone, Debug)]
pub struct Scope {
    pub herding: Herding,
    pub two_sided: TwoSided,
    pub crowding: Crowding,
    pub choices: Choices,
    pub samples: Sample,
    pub returns: Returns,
}

impl Period {
    pub fn new(spans: Spans, scenario: &Scenario, groups: &Groups) -> Self {
        let (tokens, vaults) = (scenario.market.tokens.len(), scenario.vault_count() as usize);
        let scope = |group: &Group| Scope {
            herding: Herding::new(scenario.herding_window, tokens),
            two_sided: TwoSided::new(tokens),
            crowding: Crowding::new(tokens),
            choices: Choices::new(scenario),
            samples: Sample::default(),
            returns: Returns::new(group),
        };
        Self {
            spans,
            is_open: false,
            drawdown: Drawdown::new(tokens),
            activity: Activity::new(tokens, vaults),
            bot_profit: 0,
            scopes: groups.iter().map(scope).collect(),
        }
    }

    /// Called at each whole hour and at each edge of any period's spans, before the events of that second.
    pub fn stop(&mut self, now: Time, census: &Census, holders: &[Vec<u32>], world: &World) {
        let was_open = std::mem::replace(&mut self.is_open, self.spans.contains(now));
        if was_open && (!self.is_open || now.0.is_multiple_of(Span::HOUR.0)) {
            zip(&mut self.scopes, &census.samples).for_each(|(scope, sample)| scope.samples.push(sample));
        }
        match (was_open, self.is_open) {
            (false, true) => {
                self.scopes.iter_mut().for_each(|scope| scope.returns.open(world, now));
                self.drawdown.restart(world);
                zip(&mut self.scopes, holders).for_each(|(scope, holders)| scope.crowding.restart(holders));
            }
            (true, false) => self.scopes.iter_mut().for_each(|scope| scope.returns.close(world, now)),
            _ => {}
        }
    }
}

impl Scope {
    /// `holders` is of the traded token, after the trade.
    pub fn swap(&mut self, swap: &Swap, holders: u32) {
        self.herding.swap(swap);
        self.two_sided.swap(swap);
        match swap.order.side {
            Side::Buy => self.crowding.buy(swap),
            Side::Sell => self.crowding.sell(swap, holders),
        }
    }
}
