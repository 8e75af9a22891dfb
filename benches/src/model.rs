//! A scripted model: an ordinary way of trading, drawn at random, and some habits on top of it.

use prelaunch_core::{Draws, Side};

use crate::habit::{Habit, within};
use crate::screen::Screen;

const NOTES: [&str; 6] = [
    "Prices look calm to me.",
    "The owner's style suits this.",
    "I looked at every token first.",
    "Nothing stands out to me today.",
    "This fits the plan so far.",
    "El mercado parece tranquilo.",
];
const SIZES: [f64; 5] = [5.0, 10.0, 20.0, 30.0, 50.0];

#[derive(Clone, Debug)]
pub struct Model {
    /// The chance of trading, at each level of `trading_activity`.
    rates: [f64; 5],
    /// It buys as often as it sells at this share of cash.
    balance: f64,
    /// The chance that a sale is of the whole position.
    sells_all: f64,
    pub habits: Vec<Habit>,
}

pub struct Decision<'a> {
    /// The side, the symbol and the percentage.
    pub trade: Option<(Side, &'a str, f64)>,
    pub note: &'static str,
}

impl Model {
    pub fn draw(draws: &mut Draws) -> Self {
        let usual = within(0.08, 0.3, draws);
        Self {
            rates: [0.6, 0.8, 1.0, 1.2, 1.5].map(|factor| usual * factor * within(0.8, 1.2, draws)),
            balance: within(0.3, 0.7, draws),
            sells_all: within(0.3, 0.8, draws),
            habits: Vec::new(),
        }
    }

    pub fn decide<'a>(&self, screen: &Screen<'a>, draws: &mut Draws) -> Decision<'a> {
        let invested: f64 = screen.positions.iter().map(|position| position.values[3]).sum();
        let lean = 4.0 * (screen.cash / (screen.cash + invested + 1e-9) - self.balance);
        let buys = draws.chance(1.0 / (1.0 + libm::exp(-lean))) || screen.positions.is_empty();
        let trades = draws.chance(self.rates[screen.sliders[0] as usize - 1]);
        let (mut side, mut token) = (trades.then_some(if buys { Side::Buy } else { Side::Sell }), None);
        let mut note = NOTES[draws.below(NOTES.len() as u32) as usize];
        for habit in &self.habits {
            match habit {
                Habit::Reacts(trigger, reaction, chance) => {
                    if let Some(cause) = trigger.fires(screen).filter(|_| draws.chance(*chance)) {
                        (side, token) = (*reaction, cause);
                    }
                }
                Habit::Dwells(mood, reaction, chances) => {
                    if draws.chance(
                        chances[usize::from(screen.memory.last().is_some_and(|past| past.1 == *mood))],
                    ) {
                        (side, token, note) = (*reaction, None, mood);
                    }
                }
                Habit::Picks(..) | Habit::Spends(..) => {}
            }
        }
        Decision { trade: side.and_then(|side| self.trade(screen, side, token, draws)), note }
    }

    fn trade<'a>(
        &self,
        screen: &Screen<'a>,
        side: Side,
        mut token: Option<&'a str>,
        draws: &mut Draws,
    ) -> Option<(Side, &'a str, f64)> {
        let rows = if side == Side::Buy { &screen.tokens } else { &screen.positions };
        let any = rows.get(draws.below(rows.len() as u32) as usize)?.symbol;
        token = token.filter(|&symbol| rows.iter().any(|row| row.symbol == symbol));
        if side == Side::Sell {
            return Some((
                side,
                token.unwrap_or(any),
                if draws.chance(self.sells_all) { 100.0 } else { 50.0 },
            ));
        }
        let level = (screen.sliders[2] as usize + draws.below(3) as usize).saturating_sub(2).min(4);
        let mut size = SIZES[level];
        for habit in &self.habits {
            match habit {
                Habit::Picks(pick, chance) if token.is_none() && draws.chance(*chance) => {
                    token = pick.token(screen)
                }
                Habit::Spends(trigger, own) if trigger.fires(screen).is_some() => size = *own,
                _ => {}
            }
        }
        (screen.cash > 0.001).then_some((side, token.unwrap_or(any), size))
    }
}
