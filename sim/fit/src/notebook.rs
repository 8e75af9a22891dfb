//! A model's real notes, which fill the memory of a vault that its stand-in has driven.

use std::collections::BTreeMap;

use prelaunch_agents::rules::Recent;
use prelaunch_core::{Action, Side, TokenId};

use crate::example::Reply;

type NotesByToken = BTreeMap<Option<TokenId>, Vec<String>>;

/// By side, then by kind of note.
#[derive(Debug, Default)]
pub struct Notebook(BTreeMap<Option<Side>, BTreeMap<u64, NotesByToken>>);

impl Notebook {
    /// A note's kind says which of `words` it has.
    pub(crate) fn new<'a>(replies: impl Iterator<Item = &'a Reply>, words: &[String]) -> Self {
        let mut notebook = Self::default();
        for reply in replies {
            let by_token = notebook
                .0
                .entry(reply.side())
                .or_default()
                .entry(Recent::kind_of(reply.note(), words))
                .or_default();
            by_token
                .entry(reply.traded().map(|traded| traded.token))
                .or_default()
                .push(reply.note().to_owned());
        }
        notebook
    }

    /// One that came with such an action, of the nearest kind, and if it can be, for the same token. `draw` is from 0 to 1.
    pub fn borrow(&self, action: &Action, kind: u64, draw: f64) -> Option<&str> {
        let by_kind = self.0.get(&action.trade().map(|trade| trade.side))?;
        let (_, by_token) = by_kind.iter().min_by_key(|(own, _)| (*own ^ kind).count_ones())?;
        let notes = match by_token.get(&action.trade().and_then(|trade| trade.token)) {
            Some(same) => same,
            None => by_token.values().nth((draw * by_token.len() as f64) as usize)?,
        };
        notes.get((draw * notes.len() as f64) as usize).map(String::as_str).filter(|note| !note.is_empty())
    }
}
