//! `[stress]`: dotted keys, each with a range or a list of values.

use super::{Factor, Situation, Space, between, one_of};
use crate::error::Result;
use crate::grid::label;
use crate::ranges::{self, Range, Unit};
use crate::read::Item;
use crate::source::Node;

pub(crate) fn read(root: &Item) -> Result<Vec<Range>> {
    root.get("stress").map_or(Ok(Vec::new()), |table| ranges::read(&table, root, "searched"))
}

impl Range {
    /// Each of its values, or each end, must make a valid scenario.
    pub(super) fn factor(self, space: &Space) -> Result<Factor> {
        for value in &self.values {
            let situation = self.with(value);
            let note = format!("in [stress], at {}", situation.words.concat());
            space.variant(&situation).map_err(|error| error.note(note))?;
        }
        let ends = self.ends_where(|fraction| space.variant(&self.with(fraction)).is_ok());
        let set = move |knobs: &[f64]| {
            Ok(match ends {
                Some((unit, ends @ [low, high])) => match between(ends, knobs[0]) {
                    value if value == low || value == high => {
                        self.with(&self.values[usize::from(value == high)])
                    }
                    value => self.with_number(unit, value),
                },
                None => self.with(one_of(&self.values, knobs[0])),
            })
        };
        Ok(Factor { chance: 1.0, knobs: 1, set: Box::new(set) })
    }

    fn with(&self, value: &Node) -> Situation {
        let words = format!("{} = {}", self.key(), label(value));
        Situation { words: vec![words], layer: value.under(&self.keys) }
    }

    fn with_number(&self, unit: Unit, number: f64) -> Situation {
        self.with(&self.number(unit, number))
    }
}
