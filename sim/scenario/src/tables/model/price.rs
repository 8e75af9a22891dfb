//! A model's `price`.

use crate::error::Result;
use crate::keys::{Kind, Table, nested, number, table};

table! {
    /// For a million tokens.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Price {}

    static PRICE: PriceKeys = {
        /// The price of a million tokens that the model reads.
        pub input: Money = money().required("0.15");
        /// The price of a million tokens that are read from the server's cache. It cannot be above `input`.
        cached_input: Option<Money> = money().optional().unset("the same as `input`")
            => |price| Some(price.cached_input);
        /// No more than `input`.
        pub cached_input: Money = from cached_input;
        /// The price of a million tokens that are written to the server's cache.
        pub cache_write: Option<Money> = money().optional().unset("1.25 times `input`");
        /// The price of a million tokens that the model writes.
        pub output: Money = money().required("0.6");
    };
}

impl Price {
    /// Both Anthropic and OpenAI charge a quarter more than for other input.
    pub fn for_cache_writes(self) -> Money {
        self.cache_write.unwrap_or(Money(self.input.0 + self.input.0 / 4))
    }
}

/// In billionths of whichever currency the scenario's prices are in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(pub u64);

impl Money {
    pub fn from_f64(amount: f64) -> Self {
        Self((amount * 1e9).round() as u64)
    }

    pub fn to_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

pub(super) fn kind() -> Kind<Price> {
    nested(&PRICE, Price::from_table)
}

pub(super) fn money() -> Kind<Money> {
    /// Up to here, a float holds every billionth.
    const MOST: f64 = 1e6;
    number(0.0..=MOST).map(|_, amount| Ok(Money::from_f64(amount)), |money| money.to_f64())
}

fn cached_input(table: &Table) -> Result<Money> {
    let input = table.read(&PRICE.input)?;
    let cached_input = table.read(&PRICE.cached_input)?.unwrap_or(input);
    if cached_input > input {
        return Err(table.error(&["cached_input"], "charges more for cached input than for other input"));
    }
    Ok(cached_input)
}
