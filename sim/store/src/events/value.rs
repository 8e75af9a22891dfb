//! How each of our types is stored in a column.

use std::borrow::Cow;
use std::fmt::Display;

use prelaunch_core::{
    BotId, Cut, Level, Obedience, ReplyFault, Share, Side, SqrtPrice, Time, TokenId, VaultId,
};

use super::batch::{Kind, OutcomeName, Tool};
use super::header::Legend;

pub trait Value: Clone {
    const FORM: Form<Self>;
}

/// A column's type, with the way there and the way back.
pub enum Form<V> {
    Flag(fn(&V) -> bool, fn(bool) -> V),
    Float(fn(&V) -> f64, fn(f64) -> V),
    /// Stored signed and 64 bits wide, so that a difference in a user's query cannot wrap.
    Integer(fn(&V) -> u32, fn(u32) -> Option<V>),
    Text(fn(&V) -> &dyn Display, fn(&str) -> Option<V>),
    /// A string from a list that is known before the first row.
    Name {
        list: fn(&Legend) -> Vec<&str>,
        position: fn(&V, &Legend) -> u32,
        /// `None` for a column that only repeats what others say, which is never read back.
        find: Option<fn(&str, &Legend) -> Option<V>>,
    },
}

/// The name of a vault's cohort.
#[derive(Clone)]
pub struct CohortOf(pub VaultId);

/// The name of a vault's kind of agent.
#[derive(Clone)]
pub struct AgentOf(pub VaultId);

/// A name that may come from one of several enums.
pub type Label = Cow<'static, str>;

macro_rules! forms {
    ($($($type:ty),+ => $form:expr;)+) => { $(forms!(@each $form, $($type),+);)+ };
    (@each $form:expr, $($type:ty),+) => { $(impl Value for $type { const FORM: Form<Self> = $form; })+ };
}

forms! {
    bool => Form::Flag(|flag| *flag, |flag| flag);
    f64 => Form::Float(|float| *float, |float| float);
    // A double holds a count of billionths closely enough to round back to it.
    Share => Form::Float(|share| share.to_f64(), |float| Share((float * 1e9).round() as u32));

    u32 => Form::Integer(|count| *count, Some);
    u8 => Form::Integer(|&count| count.into(), |count| count.try_into().ok());
    Time => Form::Integer(|time| time.0, |seconds| Some(Time(seconds)));
    Level => Form::Integer(|level| level.get().into(), |level| u8::try_from(level).ok()?.try_into().ok());

    u128, String => Form::Text(|value| value, |text| text.parse().ok());
    SqrtPrice => Form::Text(|price| &price.0, |text| text.parse().ok().map(SqrtPrice));
    Label => Form::Text(|label| label, |text| Some(text.to_owned().into()));

    Cut, Kind, Obedience, OutcomeName, ReplyFault, Side, Tool => Form::Name {
        list: |_| Self::ALL.iter().map(|variant| variant.name()).collect(),
        position: |&variant, _| variant as u32,
        find: Some(|name, _| Self::from_name(name)),
    };
    TokenId => Form::Name {
        list: |legend| borrowed(&legend.symbols),
        position: |token, _| token.0.into(),
        find: Some(|symbol, legend| position(&legend.symbols, symbol).map(TokenId)),
    };
    BotId => Form::Name {
        list: |legend| borrowed(&legend.bots),
        position: |bot, _| bot.0.into(),
        find: Some(|name, legend| position(&legend.bots, name).map(BotId)),
    };
    VaultId => Form::Name {
        list: |legend| borrowed(&legend.vaults),
        position: |vault, _| vault.0,
        find: Some(|name, legend| legend.vault_named(name)),
    };
    CohortOf => Form::Name {
        list: |legend| borrowed(&legend.cohorts),
        position: |of, legend| legend.cohort_of[of.0.index()],
        find: None,
    };
    AgentOf => Form::Name {
        list: |legend| borrowed(&legend.agents),
        position: |of, legend| legend.agent_of[of.0.index()],
        find: None,
    };
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

fn position(names: &[String], name: &str) -> Option<u8> {
    names.iter().position(|candidate| candidate == name)?.try_into().ok()
}
