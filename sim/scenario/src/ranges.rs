//! Dotted keys, each with a range or a list of values, as `[stress]` and an environment's `randomize` have them.

use prelaunch_core::{Share, Span, dotted_key};

use crate::error::Result;
use crate::grid::names;
use crate::limits;
use crate::read::Item;
use crate::source::{Node, Value};
use crate::study::FIXED_KEYS;

const EXAMPLE: &str = "for example `\"market.pool_eth\" = { min = 5, max = 50 }`, or a list of values";

pub(crate) struct Range {
    pub keys: Vec<String>,
    /// The two ends, or else every value.
    pub values: Vec<Node>,
    ends: Option<(Unit, [f64; 2])>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Whole,
    Number,
    Percent,
    Seconds,
}

/// `root` is the scenario. `done` says in messages what is done to the keys.
pub(crate) fn read(table: &Item, root: &Item, done: &str) -> Result<Vec<Range>> {
    let mut ranges = Vec::new();
    gather(table, &[], (root, done), &mut ranges).map(|()| ranges)
}

fn gather(
    table: &Item,
    above: &[String],
    (root, done): (&Item, &str),
    ranges: &mut Vec<Range>,
) -> Result<()> {
    for (key, item) in table.entries()? {
        let parts = names::in_key(key, &item, above, root);
        let keys =
            [above, &parts.ok_or_else(|| item.key_error("is not a scenario key").help(EXAMPLE))?].concat();
        if FIXED_KEYS.contains(&keys[0].as_str()) {
            return Err(item
                .key_error(format!("cannot be {done}"))
                .help("all situations share their seeds and measures"));
        }
        let is_end = |name| item.get(name).is_some_and(|end| !end.is_table() && !end.is_list());
        let range = if is_end("min") || is_end("max") {
            ends(keys, &item)?
        } else if item.is_table() {
            gather(&item, &keys, (root, done), ranges)?;
            continue;
        } else {
            let values = Vec::from_iter(item.list(limits::SETTINGS)?.iter().map(|value| value.node.clone()));
            if values.is_empty() {
                return Err(item.error("has no values").help(EXAMPLE));
            }
            Range { keys, values, ends: None }
        };
        ranges.retain(|earlier| earlier.keys != range.keys);
        ranges.push(range);
        if ranges.len() > limits::STRESS_KEYS {
            return Err(item.key_error(format!("is one too many: the limit is {}", limits::STRESS_KEYS)));
        }
    }
    Ok(())
}

fn ends(keys: Vec<String>, table: &Item) -> Result<Range> {
    table.refuse_unknown_keys(&["min", "max"])?;
    let end = |name| table.get(name).ok_or_else(|| table.key_error(format!("needs `{name}`")).help(EXAMPLE));
    let (min, max) = (end("min")?, end("max")?);
    let ((unit, low), (other, high)) = (quantity(&min)?, quantity(&max)?);
    if unit != other {
        return Err(max
            .error("is not in the unit of `min`")
            .help("write two numbers, two percentages or two times"));
    }
    if low > high {
        return Err(max.error("is below `min`").help("swap them"));
    }
    Ok(Range { keys, values: vec![min.node.clone(), max.node.clone()], ends: Some((unit, [low, high])) })
}

fn quantity(item: &Item) -> Result<(Unit, f64)> {
    if item.text()?.contains('%') {
        return Ok((Unit::Percent, f64::from(item.share(Share::ZERO..=Share::ALL)?.0) / 1e7));
    }
    let number = item.float(f64::MIN..=f64::MAX).map(|number| (Unit::Number, number));
    number
        .or_else(|_| item.time().map(|time| (Unit::Seconds, time.0.into())))
        .map_err(|_| item.error("is no number, percentage or time").help("to try other values, list them"))
}

impl Range {
    pub fn key(&self) -> String {
        dotted_key(&self.keys)
    }

    /// `None` for a list. The numbers are whole unless the key `takes` a fraction.
    pub fn ends_where(&self, takes: impl FnOnce(&Node) -> bool) -> Option<(Unit, [f64; 2])> {
        let (unit, ends @ [low, high]) = self.ends?;
        let fraction = self.number(Unit::Number, f64::midpoint(low, (low + 0.5).min(high)));
        Some((if unit == Unit::Number && !takes(&fraction) { Unit::Whole } else { unit }, ends))
    }

    pub fn number(&self, unit: Unit, number: f64) -> Node {
        self.values[0].with_value(match unit {
            Unit::Whole => Value::Number(number.round().to_string()),
            Unit::Number => Value::Number(number.to_string()),
            Unit::Percent => Value::Text(format!("{number}%")),
            Unit::Seconds => Value::Text(Span(number.round() as u32).to_string()),
        })
    }
}
