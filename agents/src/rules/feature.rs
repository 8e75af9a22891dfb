//! What a rule's condition can test: a field, its extremes and ranks, names, owners' texts, and the memory.

use prelaunch_core::{Side, TokenId, TokenSet};
use prelaunch_market::Shown;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use super::{Past, PollField, Recent, TokenField};

/// Stored profiles refer to these by name: a feature may be added, and never changed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    Poll(PollField),
    /// Over the tokens that trade.
    Highest(TokenField),
    Lowest(TokenField),
    /// Over the tokens that the vault can sell.
    HighestHeld(TokenField),
    LowestHeld(TokenField),
    /// 1 if the vault can sell the token with this symbol.
    Holds(String),
    /// 1 if one of the owner's orders is this text, or has this word.
    OwnerText(String),
    OwnerWord(String),
    /// How many of the last decisions ended so.
    Count {
        of: Past,
        last: u8,
    },
    Streak(Past),
    /// How many of the last notes have this word.
    Noted {
        word: String,
        last: u8,
    },
    /// 1 if the decision that is being made is a trade on this side.
    Does(Side),
    /// 1 if the note that is being written has this word.
    Writes(String),

    // The rest have a value for each token.
    Token(TokenField),
    /// 1 for the highest among the tokens to choose from. Tokens that tie share the worse rank.
    RankFromTop(TokenField),
    RankFromBottom(TokenField),
    /// 1 for the token with this symbol.
    Symbol(String),
    /// 1 for the token of the last trade in the memory.
    LastTraded {},
}

/// One poll as a stand-in sees it, with as much of its decision as has been made.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub shown: &'a Shown<'a>,
    pub recent: &'a Recent,
    /// The words that `recent` and `note` have bits for.
    pub vocabulary: &'a [String],
    pub side: Option<Side>,
    pub note: u64,
}

impl Feature {
    #[inline]
    pub fn is_of_token(&self) -> bool {
        use Feature::*;
        matches!(self, Token(_) | RankFromTop(_) | RankFromBottom(_) | Symbol(_) | LastTraded {})
    }

    /// NaN where it has no value, as a feature of a token has none for the whole poll.
    #[inline]
    pub fn of_poll(&self, view: &View<'_>) -> f64 {
        let (shown, seen) = (view.shown, &view.shown.seen);
        let extreme = |field: TokenField, tokens: TokenSet, pick: fn(f64, f64) -> f64| {
            tokens.iter().fold(f64::NAN, |extreme, token| pick(extreme, field.read(shown, token)))
        };
        let known = |word: &String| view.vocabulary.iter().position(|known| known == word);
        match self {
            Self::Poll(field) => field.read(shown),
            Self::Highest(field) => extreme(*field, seen.board.tradable, f64::max),
            Self::Lowest(field) => extreme(*field, seen.board.tradable, f64::min),
            Self::HighestHeld(field) => extreme(*field, seen.sellable, f64::max),
            Self::LowestHeld(field) => extreme(*field, seen.sellable, f64::min),
            Self::Holds(symbol) => seen.sellable.iter().any(|token| shown.symbol(token) == symbol).into(),
            Self::OwnerText(text) => owner_texts(shown).any(|given| given == text).into(),
            Self::OwnerWord(word) => {
                let mut texts = shown.strategies().filter_map(|(_, text)| text);
                texts.any(|text| words(text).any(|given| given == *word)).into()
            }
            Self::Count { of, last } => view.recent.count(*of, *last).into(),
            Self::Streak(of) => view.recent.streak(*of).into(),
            Self::Noted { word, last } => {
                known(word).map_or(0, |at| view.recent.count_word(at, *last)).into()
            }
            Self::Does(side) => (view.side == Some(*side)).into(),
            Self::Writes(word) => known(word).is_some_and(|at| view.note >> at & 1 == 1).into(),
            _ => f64::NAN,
        }
    }

    /// The value of each of the tokens to choose from, in their order.
    pub fn of_tokens(&self, view: &View<'_>, tokens: TokenSet) -> Vec<f64> {
        let each = |value: &dyn Fn(TokenId) -> f64| Vec::from_iter(tokens.iter().map(value));
        let read = |field: TokenField| match field {
            TokenField::Row => {
                let screen = view.shown.seen.screen();
                each(&|token| screen.iter().take_while(|&&above| above != token).count() as f64 + 1.0)
            }
            _ => each(&|token| field.read(view.shown, token)),
        };
        let ranks = |values: Vec<f64>, sign: f64| {
            let rank = |own: f64| values.iter().filter(|&other| sign * other >= sign * own).count() as f64;
            values.iter().map(|&own| if own.is_nan() { own } else { rank(own) }).collect()
        };
        match self {
            Self::Token(field) => read(*field),
            Self::RankFromTop(field) => ranks(read(*field), 1.0),
            Self::RankFromBottom(field) => ranks(read(*field), -1.0),
            Self::Symbol(symbol) => each(&|token| (view.shown.symbol(token) == symbol).into()),
            Self::LastTraded {} => each(&|token| (view.recent.last_traded() == Some(token)).into()),
            _ => vec![self.of_poll(view); tokens.len()],
        }
    }
}

/// The owner's orders in force. A typed rule without a text goes by the rule's name.
#[inline]
pub fn owner_texts<'a>(shown: &Shown<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    shown.strategies().filter_map(|(standing, text)| text.or(standing.rule.map(|rule| rule.name())))
}

/// In lower case, and in any script. Numbers are left out.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.unicode_words().filter(|word| !word.contains(char::is_numeric)).map(str::to_lowercase)
}
