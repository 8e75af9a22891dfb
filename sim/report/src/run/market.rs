//! Each token's price and flow over a run.

use std::iter::zip;

use prelaunch_analysis::Measures;
use prelaunch_analysis::timeline::{Timeline, TokenCourse};
use prelaunch_core::{Time, TokenId};
use prelaunch_words::figures::{Unit, count, number};

use crate::chart::{Axis, Ink, Key, Pin, Plot};
use crate::page::{Block, Section};
use crate::samples::{HERD, STAMPEDE};

const LAUNCH: &str = "L";
const HARVEST: &str = "H";
const BUYBACK: &str = "B";
/// Of a step, so that neighbouring bars can be told apart.
const BAR_GAP: f64 = 0.08;

pub fn prices(timeline: &Timeline, measures: &Measures) -> Section {
    let mut keys = life_keys(timeline);
    let buyback = Key::Mark { sign: BUYBACK, text: "Bought with a harvest's ETH" };
    keys.extend((!measures.harvests.is_empty()).then_some(buyback));
    let plots = timeline.tokens.iter().map(|token| price(token, timeline, measures));
    let mut blocks = vec![Block::Legend(keys), Block::Multiples(plots.collect())];
    if !measures.harvests.is_empty() {
        let rows = measures.harvests.iter().map(|harvest| {
            [harvest.time.to_string(), harvest.source.clone(), harvest.target.clone(), number(harvest.eth)]
        });
        let table = Block::table(&["At", "Harvested", "Bought", "ETH"], 3, rows);
        blocks.push(Block::fold(count(measures.harvests.len(), "harvest"), vec![table]));
    }
    let intro = format!(
        "Each token's price as a multiple of its opening price, on a scale of its own. The pale band is the range within \
         each {}.",
        timeline.step
    );
    Section::new("Prices", intro, blocks)
}

fn price(token: &TokenCourse, timeline: &Timeline, measures: &Measures) -> Plot {
    let since_opening = |price: f32| f64::from(price) / f64::from(token.opening_price);
    let [first, last] =
        [token.launched, token.harvested].map(|time| time.unwrap_or(timeline.end)).map(seconds);
    let steps: Vec<([f64; 2], [f64; 3])> = zip(steps(timeline), &token.prices)
        .filter_map(|([from, to], prices)| {
            Some(([from.max(first), to.min(last)], (*prices)?.map(since_opening)))
        })
        .collect();
    let range = steps.iter().flat_map(|(_, prices)| *prices).chain([1.0]);
    let caption = steps.last().map_or("never launched".to_owned(), |(_, [.., close])| {
        format!("ended at {}\u{a0}ETH", number(close * f64::from(token.opening_price)))
    });
    let y = Axis::around("Price over opening", Unit::Times, range);
    let mut plot = Plot::new(&token.symbol, Axis::time(timeline.end), y).captioned(caption);
    plot.band(Ink::Blue, steps.iter().map(|&(span, [low, high, _])| (span, [low, high])));
    let closes = steps.iter().map(|&([_, to], [.., close])| (to, Some(close)));
    plot.line(Ink::Blue, [(first, token.launched.map(|_| 1.0))].into_iter().chain(closes));
    mark_life(&mut plot, token);
    for harvest in measures.harvests.iter().filter(|harvest| harvest.target == token.symbol) {
        let hint = format!("{} from {} at {}", Unit::Eth.value(harvest.eth), harvest.source, harvest.time);
        plot.mark(seconds(harvest.time), BUYBACK, hint);
    }
    plot
}

pub fn flow(timeline: &Timeline, pins: &[(TokenId, Pin)]) -> Section {
    let trades = |token: &TokenCourse| [&token.buys, &token.sells].map(|side| floats(side));
    let eth = |token: &TokenCourse| [&token.bought_eth, &token.sold_eth].map(|side| floats(side));
    if timeline.tokens.iter().flat_map(trades).flatten().all(|trades| trades == 0.0) {
        return Section::new("Flow", "", vec![Block::Text("No trade settled in this run.".to_owned())]);
    }
    let mut by_trades = strips(timeline, trades, |[buys, sales]| {
        format!("{}, {}", count(buys as u64, "buy"), count(sales as u64, "sale"))
    });
    for (token, pin) in pins {
        by_trades.get_mut(token.index()).into_iter().for_each(|plot| plot.pin(pin.clone()));
    }
    let mut keys = vec![
        Key::Fill { ink: Ink::Blue, text: "Buys, upwards" },
        Key::Fill { ink: Ink::Orange, text: "Sales, downwards" },
    ];
    let pinned = [(HERD, "The largest herd"), (STAMPEDE, "The worst stampede"), ("1", "A sell cascade")];
    let pinned = pinned.into_iter().filter(|(sign, _)| pins.iter().any(|(_, pin)| pin.sign == *sign));
    keys.extend(pinned.map(|(sign, text)| Key::Pin { sign, text }));
    keys.extend(life_keys(timeline));
    let by_eth = strips(timeline, eth, |[paid, got]| format!("{} in, {} out", number(paid), number(got)));
    let in_eth =
        Block::fold(format!("The same in ETH for each {}", timeline.step), vec![Block::Strips(by_eth)]);
    let intro = format!(
        "Vaults' settled trades in each {}, with every token on the same scale. A herd is a tall bar with little \
         opposite it.{}",
        timeline.step,
        if pins.is_empty() { "" } else { " Click a pin for the decisions behind it." }
    );
    Section::new("Flow", intro, vec![Block::Legend(keys), Block::Strips(by_trades), in_eth])
}

fn strips(
    timeline: &Timeline,
    sides: fn(&TokenCourse) -> [Vec<f64>; 2],
    totals: fn([f64; 2]) -> String,
) -> Vec<Plot> {
    let most =
        |side: usize| timeline.tokens.iter().flat_map(|token| sides(token)[side].clone()).fold(0.0, f64::max);
    let y = Axis::two_sided([0, 1].map(most));
    let gap = f64::from(timeline.step.0) * BAR_GAP;
    let strip = |token: &TokenCourse| {
        let [bought, sold] = sides(token);
        let caption = totals([bought.iter().sum(), sold.iter().sum()]);
        let mut plot = Plot::new(&token.symbol, Axis::time(timeline.end), y.clone()).captioned(caption);
        for (ink, sign, heights) in [(Ink::Blue, 1.0, bought), (Ink::Orange, -1.0, sold)] {
            let bars = zip(steps(timeline), heights);
            plot.bars(ink, bars.map(|([from, to], height)| ([from + gap, to - gap], sign * height)));
        }
        mark_life(&mut plot, token);
        plot
    };
    timeline.tokens.iter().map(strip).collect()
}

fn life_keys(timeline: &Timeline) -> Vec<Key> {
    let launches = timeline.tokens.iter().any(|token| token.launched > Some(Time::START));
    let harvests = timeline.tokens.iter().any(|token| token.harvested.is_some());
    let launch = launches.then_some(Key::Mark { sign: LAUNCH, text: "Launched" });
    launch.into_iter().chain(harvests.then_some(Key::Mark { sign: HARVEST, text: "Harvested" })).collect()
}

fn mark_life(plot: &mut Plot, token: &TokenCourse) {
    if let Some(time) = token.launched.filter(|&time| time > Time::START) {
        plot.mark(seconds(time), LAUNCH, format!("Launched at {time}"));
    }
    if let Some(time) = token.harvested {
        plot.mark(seconds(time), HARVEST, format!("Harvested at {time}"));
    }
}

/// From when to when, in seconds.
fn steps(timeline: &Timeline) -> impl Iterator<Item = [f64; 2]> + use<> {
    let (step, end) = (f64::from(timeline.step.0), seconds(timeline.end));
    (0..).map(f64::from).map(move |at| [at * step, ((at + 1.0) * step).min(end)])
}

fn floats<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn seconds(time: Time) -> f64 {
    time.0.into()
}
