//! The stand-in that a fit makes: weighted rules over what a prompt shows.
//!
//! It makes a few choices in turn: whether to observe, buy or sell; which token; how much; and which words its note
//! has. In each, an option's score is the sum of the weights of the rules that hold for it, and the option is drawn in
//! proportion to `exp` of its score. It never sees a prompt's wording.

mod decide;
mod feature;
mod field;
mod recent;
mod wording;

use prelaunch_core::Side;
use prelaunch_scenario::{Memory, MemoryFilter};
use serde::{Deserialize, Serialize};

pub(crate) use decide::Follower;
pub use feature::{Feature, View, owner_texts, words};
pub use field::{PollField, TokenField, Unit};
pub use recent::{Past, Recent};

/// The options of [`Rules::action`].
pub const OBSERVE: usize = 0;
pub const BUY: usize = 1;
pub const SELL: usize = 2;
/// A trade for which the vault lacks the means. The guards reject it, as they would the model's.
pub const IMPOSSIBLE: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    /// Which past decisions it remembers: those that the prompt shows.
    pub memory_length: usize,
    pub memory_filter: MemoryFilter,
    /// Whether [`IMPOSSIBLE`] is among its options.
    pub impossible: bool,
    /// The chance that a trade which an owner's typed rule calls for has that rule's size.
    pub follows_rule: f64,
    pub action: Vec<Rule>,
    pub buy: TradeRules,
    pub sell: TradeRules,
    /// The words of its notes that some rule depends on. Each is drawn in turn.
    pub notes: Vec<NoteRules>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TradeRules {
    /// Its options are the tokens.
    pub token: Vec<Rule>,
    /// Its options are positions in `sizes`.
    pub size: Vec<Rule>,
    /// Classes of the model's own sizes, from small to large. Each size is a percentage with a weight.
    pub sizes: Vec<Vec<[f64; 2]>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoteRules {
    pub word: String,
    /// Option 1 is a note that has the word, and option 0 one that lacks it.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Those that it favours. None means all, as in a choice of token.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<usize>,
    /// All must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Condition>,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    #[serde(flatten)]
    pub feature: Feature,
    #[serde(flatten)]
    pub test: Test,
}

/// A feature that has no value, such as the gain on a token that is not held, passes none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    Over(f64),
    AtMost(f64),
    Is(f64),
}

impl Test {
    #[inline]
    pub fn passes(self, value: f64) -> bool {
        match self {
            Self::Over(limit) => value > limit,
            Self::AtMost(limit) => value <= limit,
            Self::Is(wanted) => value == wanted,
        }
    }
}

impl Rules {
    pub fn memory(&self) -> Memory {
        Memory { length: self.memory_length, filter: self.memory_filter }
    }

    pub fn trade(&self, side: Side) -> &TradeRules {
        match side {
            Side::Buy => &self.buy,
            Side::Sell => &self.sell,
        }
    }

    /// Each choice's name, its number of options, and its rules. A choice of token has no numbered options.
    fn choices(&self) -> impl Iterator<Item = (String, usize, &[Rule])> {
        let trades = Side::ALL.iter().flat_map(|&side| {
            let TradeRules { token, size, sizes } = self.trade(side);
            [(format!("{side}.token"), 0, &token[..]), (format!("{side}.size"), sizes.len(), &size[..])]
        });
        let notes = self.notes.iter().map(|note| (format!("notes.{}", note.word), 2, &note.rules[..]));
        [("action".to_owned(), IMPOSSIBLE + 1, &self.action[..])].into_iter().chain(trades).chain(notes)
    }

    /// What would keep rules from a file from running.
    pub(crate) fn fault(&self, largest_weight: f64) -> Option<String> {
        let is_size =
            |&[pct, weight]: &[f64; 2]| pct > 0.0 && pct <= 100.0 && weight > 0.0 && weight.is_finite();
        let are_sizes = |sizes: &[Vec<[f64; 2]>]| {
            (1..=MOST_OPTIONS).contains(&sizes.len())
                && sizes.iter().all(|class| !class.is_empty() && class.iter().all(is_size))
        };
        if let Some(side) = Side::ALL.iter().find(|&&side| !are_sizes(&self.trade(side).sizes)) {
            return Some(format!(
                "`{side}.sizes` needs 1 to {MOST_OPTIONS} lists of sizes, each over 0 and at most 100, with a weight over 0"
            ));
        }
        if self.notes.len() > MOST_OPTIONS || !(0.0..=1.0).contains(&self.follows_rule) {
            return Some(format!(
                "it may have {MOST_OPTIONS} `notes`, and `follows_rule` must be from 0 to 1"
            ));
        }
        self.choices().find_map(|(name, options, rules)| {
            if rules.iter().flat_map(|rule| &rule.options).any(|&option| option >= options) {
                return Some(format!("a rule of `{name}` names an option that this choice lacks"));
            }
            let is_wild = |rule: &Rule| !(-largest_weight..=largest_weight).contains(&rule.weight);
            (rules.iter().any(is_wild))
                .then(|| format!("a weight of `{name}` is not from -{largest_weight} to {largest_weight}"))
        })
    }
}

/// One for each bit of a mask.
pub const MOST_OPTIONS: usize = 64;
