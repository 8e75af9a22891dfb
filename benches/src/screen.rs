//! What a scripted model knows at a poll. In a probe it reads this from the prompt's text.
//!
//! The truth takes millions of decisions, so there it is read from the market directly. The study checks that both agree.

use prelaunch_agents::rules::{PollField, TokenField};
use prelaunch_core::Side;
use prelaunch_market::Shown;

/// In the order of the prompt's columns.
pub const TOKEN_FIELDS: [TokenField; 9] = {
    use TokenField::*;
    [MarketCap, Change5m, Change1h, Volume1h, NetFlow5m, NetFlow1h, Holders, HoldersChange, TopHolders]
};
pub const POSITION_FIELDS: [TokenField; 4] =
    [TokenField::Gain, TokenField::TimeHeld, TokenField::Share, TokenField::Value];
const NO_HARVEST: f64 = 100_000.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Screen<'a> {
    pub minute: f64,
    pub cash: f64,
    pub until_harvest: f64,
    pub sliders: Vec<f64>,
    pub orders: Vec<&'a str>,
    pub tokens: Vec<Row<'a>>,
    pub positions: Vec<Row<'a>>,
    /// The side of each past decision and its note, oldest first.
    pub memory: Vec<(Option<Side>, &'a str)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    pub symbol: &'a str,
    /// A position has only the first few.
    pub values: [f64; TOKEN_FIELDS.len()],
}

impl<'a> Screen<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut screen = Self::default();
        for line in text.lines() {
            let cells = Vec::from_iter(line.split('|').map(str::trim));
            let number = |at: usize| {
                cells.get(at).map_or(0.0, |cell| cell.parse().expect("the prompt has a number there"))
            };
            let row = || Row { symbol: cells[1], values: std::array::from_fn(|at| number(at + 2)) };
            match cells[0] {
                "minute" => screen.minute = number(1),
                "cash" => screen.cash = number(1),
                "harvest" => screen.until_harvest = number(1),
                "sliders" => screen.sliders = (1..=5).map(number).collect(),
                "order" => screen.orders.push(cells[1]),
                "token" => screen.tokens.push(row()),
                "position" => screen.positions.push(row()),
                "past" => screen.memory.push((Side::from_name(cells[1]), cells[2])),
                _ => {}
            }
        }
        screen
    }

    pub fn of(shown: &Shown<'a>, memory: Vec<(Option<Side>, &'a str)>) -> Self {
        let (seen, round) = (&shown.seen, |value: f64| (value * 1e4).round() / 1e4);
        let row = |token, fields: &[TokenField]| Row {
            symbol: shown.symbol(token),
            values: std::array::from_fn(|at| {
                fields.get(at).map_or(0.0, |field| round(field.read(shown, token)))
            }),
        };
        let listed = seen.screen();
        let held = listed.iter().filter(|&&token| seen.account.position(token).is_some());
        Self {
            minute: (seen.board.time.0 / 60).into(),
            cash: round(seen.cash_eth),
            until_harvest: PollField::UntilHarvest.read(shown).min(NO_HARVEST),
            sliders: seen.account.sliders.0.iter().map(|level| level.get().into()).collect(),
            orders: shown.strategies().filter_map(|(_, text)| text).collect(),
            tokens: listed.iter().map(|&token| row(token, &TOKEN_FIELDS)).collect(),
            positions: held.map(|&token| row(token, &POSITION_FIELDS)).collect(),
            memory,
        }
    }
}
