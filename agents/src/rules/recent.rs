//! What a stand-in remembers of its last decisions and notes.

use std::collections::BTreeMap;

use prelaunch_core::{Action, Side, TokenId, named_enum};
use prelaunch_market::Remembered;
use prelaunch_scenario::{Memory, MemoryFilter};

use super::feature::words;

named_enum! {
    /// How a decision ended.
    pub enum Past {
        Observed = "observed",
        Bought = "bought",
        Sold = "sold",
        /// A trade that was rejected or reverted.
        Failed = "failed",
    }
}

/// Each mask has a bit for each of the last 64 decisions that the prompt would show, with the latest lowest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recent {
    by_ending: [u64; 4],
    /// The token of the last trade, and a mask with that decision's bit.
    traded: Option<(TokenId, u64)>,
    /// For each word of a vocabulary, the notes that have it.
    by_word: Vec<u64>,
}

impl Recent {
    /// For each list of the decisions that a model was shown, oldest first. A stand-in gives no invalid replies, so
    /// those are left out.
    pub fn of_each<'a>(
        lists: impl Iterator<Item = (&'a [&'a Remembered], Memory)>,
        vocabulary: &[String],
    ) -> Vec<Self> {
        // A note stays in the memory for many polls, and splitting it into words is slow.
        let mut kinds = BTreeMap::new();
        let recent = |(shown, memory): (&'a [&'a Remembered], Memory)| {
            let mut recent = Self::default();
            for past in shown.iter().filter(|past| !matches!(past.action, Action::Invalid(_))) {
                let note = past.content.as_deref().filter(|_| !vocabulary.is_empty()).unwrap_or_default();
                let kind = *kinds.entry(note).or_insert_with(|| Self::kind_of(note, vocabulary));
                recent.push(memory, &past.action, kind, vocabulary.len());
                if past.action.trade().is_some() && past.outcome != "settled" {
                    recent.fail();
                }
            }
            recent
        };
        lists.map(recent).collect()
    }

    /// A note's kind has a bit for each word of the vocabulary that is in it.
    pub fn kind_of(note: &str, vocabulary: &[String]) -> u64 {
        let known = words(note).filter_map(|word| vocabulary.iter().position(|known| *known == word));
        known.fold(0, |kind, at| kind | 1 << at)
    }

    #[inline]
    pub(crate) fn push(&mut self, memory: Memory, action: &Action, note: u64, vocabulary: usize) {
        let ending = match action.trade().map(|trade| trade.side) {
            None if memory.filter == MemoryFilter::Trades => return,
            None => Past::Observed,
            Some(Side::Buy) => Past::Bought,
            Some(Side::Sell) => Past::Sold,
        };
        let kept = last(memory.length);
        for (at, mask) in self.by_ending.iter_mut().enumerate() {
            *mask = (*mask << 1 | u64::from(at == ending as usize)) & kept;
        }
        self.traded = match action.trade() {
            Some(trade) => trade.token.map(|token| (token, 1 & kept)),
            None => self.traded.map(|(token, bit)| (token, bit << 1 & kept)),
        };
        self.by_word.resize(vocabulary, 0);
        for (at, mask) in self.by_word.iter_mut().enumerate() {
            *mask = (*mask << 1 | note >> at & 1) & kept;
        }
    }

    /// The last trade did not settle.
    pub(crate) fn fail(&mut self) {
        let trades = self.by_ending[Past::Bought as usize] | self.by_ending[Past::Sold as usize];
        let latest = trades & trades.wrapping_neg();
        self.by_ending.iter_mut().for_each(|mask| *mask &= !latest);
        self.by_ending[Past::Failed as usize] |= latest;
        self.traded = None;
    }

    /// Among the last so many decisions.
    #[inline]
    pub(super) fn count(&self, ending: Past, among: u8) -> u32 {
        (self.by_ending[ending as usize] & last(among.into())).count_ones()
    }

    #[inline]
    pub(super) fn streak(&self, ending: Past) -> u32 {
        self.by_ending[ending as usize].trailing_ones()
    }

    #[inline]
    pub(super) fn count_word(&self, word: usize, among: u8) -> u32 {
        self.by_word.get(word).map_or(0, |mask| (mask & last(among.into())).count_ones())
    }

    pub(super) fn last_traded(&self) -> Option<TokenId> {
        self.traded.filter(|&(_, bit)| bit != 0).map(|(token, _)| token)
    }

    /// The kind of the note so many decisions before the latest.
    pub fn kind(&self, back: usize) -> u64 {
        let has = |mask: &u64| mask.checked_shr(back as u32).unwrap_or(0) & 1;
        self.by_word.iter().enumerate().fold(0, |kind, (at, mask)| kind | has(mask) << at)
    }
}

#[inline]
fn last(decisions: usize) -> u64 {
    if decisions >= 64 { u64::MAX } else { (1 << decisions) - 1 }
}
