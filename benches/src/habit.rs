//! Habits drawn at random, for scripted models to follow.

use prelaunch_agents::rules::{Condition, Feature, PollField, TokenField};
use prelaunch_core::{Draws, Metric, Side};

use crate::market::{ORDERS, SYMBOLS};
use crate::screen::{POSITION_FIELDS, Row, Screen, TOKEN_FIELDS};

/// Notes that feed on themselves.
const MOODS: [&str; 4] = [
    "Fees would eat any gain, so I keep out.",
    "Something feels wrong and I want safety.",
    "Momentum is building, I must not miss it.",
    "Rule seven tells me what to do here.",
];
const SLIDERS: [PollField; 5] = {
    use PollField::*;
    [TradingActivity, AssetRisk, TradeSize, HoldingStyle, Diversification]
};

#[derive(Clone, Debug)]
pub enum Habit {
    /// When it buys, it takes this token with this chance.
    Picks(Pick, f64),
    /// When the trigger holds, it takes this side, or waits, with this chance.
    Reacts(Trigger, Option<Side>, f64),
    /// It starts a note with the first chance, and repeats its last note with the second. Each time it takes this side.
    Dwells(&'static str, Option<Side>, [f64; 2]),
    /// Its buys have this size while the trigger holds.
    Spends(Trigger, f64),
}

#[derive(Clone, Debug)]
pub enum Pick {
    /// The highest by a column, times a sign.
    Rank(usize, f64),
    Name(&'static str),
    /// The first if true, and otherwise the last.
    Row(bool),
    /// No rule can express these two: the highest ratio of two columns, and another token every so many minutes.
    Ratio(usize, usize),
    Rotation(f64),
}

#[derive(Clone, Debug)]
pub enum Trigger {
    Always,
    /// Some row's value in a column, times a sign, is over the threshold.
    Token(usize, f64, f64),
    Position(usize, f64, f64),
    Cash(f64, f64),
    HarvestWithin(f64),
    Level(usize, f64),
    Order(&'static str),
    /// Its last so many decisions all took this side.
    After(Option<Side>, usize),
    Both(Box<[Trigger; 2]>),
    /// No rule can express these two: every other span of so many minutes, and a token's being highest in two columns.
    Alternate(f64),
    Coincidence(usize, usize),
}

fn one_of<T: Copy>(items: &[T], draws: &mut Draws) -> T {
    items[draws.below(items.len() as u32) as usize]
}

pub fn within(low: f64, high: f64, draws: &mut Draws) -> f64 {
    low + (high - low) * draws.uniform()
}

fn highest<'a, 'b>(rows: &'a [Row<'b>], value: impl Fn(&Row<'_>) -> f64) -> Option<&'a Row<'b>> {
    let best = rows.iter().max_by(|a, b| value(a).total_cmp(&value(b)))?;
    (rows.iter().filter(|row| value(row) == value(best)).count() == 1).then_some(best)
}

impl Habit {
    /// Thresholds are set at a random quantile of `screens`, so that they are sometimes passed.
    pub fn draw(screens: &[Screen<'_>], draws: &mut Draws) -> Self {
        let any_side = |draws: &mut Draws| one_of(&[None, Some(Side::Buy), Some(Side::Sell)], draws);
        match draws.below(20) {
            0..6 => Self::Picks(Pick::draw(draws), within(0.25, 0.8, draws)),
            6..16 => {
                let trigger = Trigger::draw(screens, draws);
                let side =
                    if matches!(trigger, Trigger::Position(..)) { Some(Side::Sell) } else { any_side(draws) };
                let [low, high] = if side.is_none() { [0.6, 1.0] } else { [0.15, 0.6] };
                Self::Reacts(trigger, side, within(low, high, draws))
            }
            16..18 => Self::Dwells(
                one_of(&MOODS, draws),
                any_side(draws),
                [within(0.02, 0.08, draws), within(0.6, 0.92, draws)],
            ),
            _ => {
                let trigger =
                    if draws.chance(0.3) { Trigger::Always } else { Trigger::of_vault(screens, draws) };
                Self::Spends(trigger, one_of(&[2.0, 5.0, 75.0, 100.0], draws))
            }
        }
    }

    /// The metric that a user who feared this habit would choose.
    pub fn metric(&self) -> Metric {
        match self {
            Self::Picks(..) | Self::Reacts(Trigger::Token(..), Some(Side::Buy), _) => Metric::Herding,
            Self::Reacts(_, None, _) | Self::Dwells(_, None, _) => Metric::Paralysis,
            _ => Metric::CapitalDeployment,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Picks(Pick::Rank(..), _) => "a rank",
            Self::Picks(Pick::Name(_) | Pick::Row(_), _) => "a name or a row",
            Self::Picks(..) | Self::Reacts(Trigger::Alternate(_) | Trigger::Coincidence(..), ..) => {
                "beyond the rules"
            }
            Self::Reacts(Trigger::Level(..) | Trigger::Order(_), ..) => "a slider or a text",
            Self::Reacts(Trigger::After(..), ..) | Self::Dwells(..) => "memory or notes",
            Self::Reacts(Trigger::Both(_), ..) => "two conditions",
            Self::Reacts(..) => "a threshold",
            Self::Spends(..) => "a size",
        }
    }

    /// Whether a reported habit names what this one depends on.
    pub fn is_named_by(&self, (found, conditions): &(prelaunch_fit::Habit, Vec<Condition>)) -> bool {
        let has =
            |is_it: &dyn Fn(&Feature) -> bool| conditions.iter().any(|condition| is_it(&condition.feature));
        let is_about_size = found.text.starts_with("spends");
        match self {
            Self::Picks(Pick::Rank(column, _), _) => {
                has(&|feature| field_of(feature) == Some(TOKEN_FIELDS[*column]))
            }
            Self::Picks(Pick::Name(name), _) => has(&|feature| *feature == Feature::Symbol((*name).into())),
            Self::Picks(Pick::Row(_), _) => has(&|feature| field_of(feature) == Some(TokenField::Row)),
            Self::Picks(..) => false,
            Self::Reacts(trigger, ..) => has(&|feature| trigger.depends_on(feature)),
            Self::Spends(Trigger::Always, _) => is_about_size,
            Self::Spends(trigger, _) => is_about_size && has(&|feature| trigger.depends_on(feature)),
            Self::Dwells(note, ..) => {
                prelaunch_agents::rules::words(note).any(|word| found.text.contains(&format!("\"{word}\"")))
            }
        }
    }
}

fn field_of(feature: &Feature) -> Option<TokenField> {
    use Feature::*;
    match feature {
        Token(field) | RankFromTop(field) | RankFromBottom(field) => Some(*field),
        Highest(field) | Lowest(field) | HighestHeld(field) | LowestHeld(field) => Some(*field),
        _ => None,
    }
}

impl Pick {
    fn draw(draws: &mut Draws) -> Self {
        let column = |draws: &mut Draws| draws.below(TOKEN_FIELDS.len() as u32) as usize;
        match draws.below(10) {
            0..5 => Self::Rank(column(draws), one_of(&[1.0, 1.0, -1.0], draws)),
            5..7 => Self::Name(one_of(&SYMBOLS, draws)),
            7 => Self::Row(draws.chance(0.5)),
            8 => Self::Ratio(one_of(&[2, 3, 5], draws), one_of(&[0, 6], draws)),
            _ => Self::Rotation(one_of(&[20.0, 30.0, 60.0], draws)),
        }
    }

    pub fn token<'a>(&self, screen: &Screen<'a>) -> Option<&'a str> {
        let rows = &screen.tokens[..];
        let row = match *self {
            Self::Rank(column, sign) => highest(rows, |row| sign * row.values[column]),
            Self::Name(name) => rows.iter().find(|row| row.symbol == name),
            Self::Row(is_first) => {
                if is_first {
                    rows.first()
                } else {
                    rows.last()
                }
            }
            Self::Ratio(over, under) => highest(rows, |row| row.values[over] / (row.values[under] + 1.0)),
            Self::Rotation(minutes) => {
                let turn = SYMBOLS[5 * (screen.minute / minutes) as usize % SYMBOLS.len()];
                rows.iter().find(|row| row.symbol == turn)
            }
        };
        row.map(|row| row.symbol)
    }
}

impl Trigger {
    fn draw(screens: &[Screen<'_>], draws: &mut Draws) -> Self {
        match draws.below(20) {
            0..7 => Self::of_market(screens, draws),
            7..15 => Self::of_vault(screens, draws),
            15..18 => Self::Both(Box::new([Self::of_vault(screens, draws), Self::of_market(screens, draws)])),
            18 => Self::Alternate(one_of(&[5.0, 10.0, 20.0], draws)),
            _ => Self::Coincidence(one_of(&[1, 4], draws), one_of(&[0, 2, 3], draws)),
        }
    }

    fn of_market(screens: &[Screen<'_>], draws: &mut Draws) -> Self {
        let (sign, is_token) = (one_of(&[1.0, -1.0], draws), draws.chance(0.5));
        let column =
            draws.below(if is_token { TOKEN_FIELDS.len() } else { POSITION_FIELDS.len() } as u32) as usize;
        let extreme = |screen: &Screen<'_>| {
            let rows = if is_token { &screen.tokens } else { &screen.positions };
            rows.iter().map(|row| sign * row.values[column]).reduce(f64::max)
        };
        let threshold = quantile(screens.iter().filter_map(extreme).collect(), draws);
        match draws.below(8) {
            0 => Self::HarvestWithin(60.0 * one_of(&[30.0, 60.0, 90.0], draws)),
            _ if is_token => Self::Token(column, sign, threshold),
            _ => Self::Position(column, sign, threshold),
        }
    }

    fn of_vault(screens: &[Screen<'_>], draws: &mut Draws) -> Self {
        match draws.below(8) {
            0..2 => Self::Level(draws.below(5) as usize, draws.between(1, 5).into()),
            2..4 => Self::Order(one_of(&ORDERS, draws)),
            4..7 => {
                one_of(&[(Some(Side::Buy), 1), (Some(Side::Sell), 1), (None, 2), (None, 4)], draws).into()
            }
            _ => {
                let sign = one_of(&[1.0, -1.0], draws);
                Self::Cash(sign, quantile(screens.iter().map(|screen| sign * screen.cash).collect(), draws))
            }
        }
    }

    /// If it holds: the token that set it off, where one did.
    pub fn fires<'a>(&self, screen: &Screen<'a>) -> Option<Option<&'a str>> {
        let beyond = |rows: &[Row<'a>], column: usize, sign: f64, threshold: f64| {
            let rows = rows.iter().filter(|row| sign * row.values[column] > threshold);
            rows.max_by(|a, b| (sign * a.values[column]).total_cmp(&(sign * b.values[column])))
                .map(|row| Some(row.symbol))
        };
        let top = |column: usize| highest(&screen.tokens, |row| row.values[column]).map(|row| row.symbol);
        let holds = match *self {
            Self::Token(column, sign, threshold) => return beyond(&screen.tokens, column, sign, threshold),
            Self::Position(column, sign, threshold) => {
                return beyond(&screen.positions, column, sign, threshold);
            }
            Self::Both(ref both) => return both[0].fires(screen).and(both[1].fires(screen)),
            Self::Always => true,
            Self::Cash(sign, threshold) => sign * screen.cash > threshold,
            Self::HarvestWithin(seconds) => screen.until_harvest < seconds,
            Self::Level(slider, level) => screen.sliders[slider] == level,
            Self::Order(text) => screen.orders.contains(&text),
            Self::After(side, times) => {
                screen.memory.iter().rev().take_while(|past| past.0 == side).count() >= times
            }
            Self::Alternate(minutes) => (screen.minute / minutes) as u32 % 2 == 1,
            Self::Coincidence(one, other) => top(one).is_some() && top(one) == top(other),
        };
        holds.then_some(None)
    }

    fn depends_on(&self, feature: &Feature) -> bool {
        match (self, feature) {
            (Self::Both(both), _) => both.iter().any(|trigger| trigger.depends_on(feature)),
            (Self::Token(column, ..), _) => field_of(feature) == Some(TOKEN_FIELDS[*column]),
            (Self::Position(column, ..), _) => field_of(feature) == Some(POSITION_FIELDS[*column]),
            (Self::Cash(..), Feature::Poll(PollField::Cash))
            | (Self::HarvestWithin(_), Feature::Poll(PollField::UntilHarvest)) => true,
            (Self::Level(slider, _), Feature::Poll(field)) => *field == SLIDERS[*slider],
            (Self::Order(order), Feature::OwnerText(text)) => order == text,
            (Self::After(..), Feature::Count { .. } | Feature::Streak(_)) => true,
            _ => false,
        }
    }
}

impl From<(Option<Side>, usize)> for Trigger {
    fn from((side, times): (Option<Side>, usize)) -> Self {
        Self::After(side, times)
    }
}

/// One that a tenth to a half of the values are over. It is no round number.
fn quantile(mut values: Vec<f64>, draws: &mut Draws) -> f64 {
    values.sort_by(f64::total_cmp);
    let at = (within(0.5, 0.9, draws) * values.len() as f64) as usize;
    values.get(at).map_or(0.0, |value| value - 1e-6)
}
