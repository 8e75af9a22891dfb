//! Settings that are drawn from a seed, so that an environment's episodes differ.

use prelaunch_core::{Purpose, Stream, Time};
use serde_json::Value as Json;

use crate::ScenarioError;
use crate::grid::label;
use crate::ranges::{self, Range, Unit};
use crate::read::Item;
use crate::resolved::inline;
use crate::source::{Node, Value, set_value, split_key};
use crate::study::{layers, study_root};

#[derive(Default)]
pub struct Randomized(Vec<(Range, Ends)>);

/// A list of values has none.
type Ends = Option<(Unit, [f64; 2])>;

/// One key with one value.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    pub key: String,
    pub value: Json,
    /// As `--set` takes it.
    pub set: String,
}

impl Randomized {
    /// Each of `entries` is `KEY=VALUES`. `check` is shown every listed value and both ends of every range.
    pub fn read<E: From<ScenarioError>>(
        entries: &[String],
        mut check: impl FnMut(&Drawn) -> Result<(), E>,
    ) -> Result<Self, E> {
        let table = study_root(Node::absent(), &layers(entries)?).into_owned();
        let mut all = Vec::new();
        for range in ranges::read(&Item::root(&table), &Item::root(Node::absent()), "drawn")? {
            range.values.iter().try_for_each(|value| check(&Drawn::new(&range, value)))?;
            let ends = range.ends_where(|fraction| check(&Drawn::new(&range, fraction)).is_ok());
            all.push((range, ends));
        }
        Ok(Self(all))
    }

    /// Evenly. Each key has a stream of its own, so one more key changes no other's value.
    pub fn draw(&self, seed: u64) -> Vec<Drawn> {
        let one = |(range, ends): &(Range, Ends)| {
            let mut draws = Stream::new(seed, Purpose::Randomize, &range.key(), 0).at(0);
            let Some((unit, [low, high])) = *ends else {
                let drawn = Drawn::new(range, &range.values[draws.below(range.values.len() as u32) as usize]);
                let has_fraction = range.values.iter().any(|value| Drawn::new(range, value).value.is_f64());
                return drawn.into_float_if(has_fraction);
            };
            let number = match unit {
                Unit::Whole | Unit::Seconds => (low + draws.uniform() * (high - low + 1.0)).floor(),
                Unit::Number => rounded(format!("{:.8e}", low + draws.uniform() * (high - low))),
                Unit::Percent => rounded(format!("{:.6}", low + draws.uniform() * (high - low))),
            };
            let number = number.clamp(low, high);
            Drawn::new(range, &range.number(unit, number)).into_float_if(unit == Unit::Number)
        };
        self.0.iter().map(one).collect()
    }
}

fn rounded(printed: String) -> f64 {
    printed.parse().expect("it was printed from a number")
}

impl Drawn {
    /// A vector environment takes each array's type from its first entry, and would cut 0.5 to 0 after a 1.
    fn into_float_if(self, may_be_fraction: bool) -> Self {
        let float = self.value.as_f64().filter(|_| may_be_fraction);
        Self { value: float.map_or(self.value, Json::from), ..self }
    }

    fn new(range: &Range, node: &Node) -> Self {
        let value = Item::root(node).json().unwrap_or_else(|_| label(node).into());
        let written = if let Value::Number(exact) = &node.value { exact.clone() } else { inline(&value) };
        Self { set: format!("{}={written}", range.key()), key: range.key(), value }
    }

    /// One that is given, as `KEY=VALUE`.
    pub fn given(set: &str) -> Self {
        let (key, value) = set.split_at(split_key(set).map_or(0, |(_, after)| after));
        Self {
            key: key.trim_end_matches('=').trim().to_owned(),
            value: set_value(value),
            set: set.to_owned(),
        }
    }

    pub fn time(&self) -> Result<Time, ScenarioError> {
        Item::root(&layers(std::slice::from_ref(&self.set))?[0]).section(&self.key).time()
    }
}
