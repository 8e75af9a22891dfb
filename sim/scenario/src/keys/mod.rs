//! How a scenario key is declared.
//!
//! A key is one entry in the `table!` of its module in `crate::tables`. This one is `market.gas_eth`:
//!
//! ```text
//! /// What each order pays for gas.
//! pub gas_eth: Wei = eth(Wei::ZERO).or(Wei::ZERO).omit_default();
//! ```
//!
//! The entry gives the struct's field, the key's name, its [`Kind`] and range, its default and its help. Reading,
//! the known keys in messages, the resolved TOML, the JSON Schema and the reference page all come from it.
//!
//! A new key needs [`Key::omit_default`] unless it is `optional`, because the resolved TOML is hashed into the
//! fingerprint of every result folder. A check that involves several keys is an ordinary function beside the table.
//!
//! Then write the reference page again:
//!
//! ```text
//! PRELAUNCH_REGENERATE=1 cargo test -p prelaunch-scenario --lib reference
//! ```

mod compound;
mod key;
mod kind;
mod macros;
mod scalar;
mod shape;
mod table;

pub(crate) use compound::{by_hand, each_of, free_table, list, named, nested};
pub(crate) use key::Key;
pub(crate) use kind::Kind;
pub(crate) use macros::{keys, table};
pub(crate) use scalar::*;
pub(crate) use shape::{About, Shape, Unset, grouped};
pub(crate) use table::{Keys, Table};

/// What the value of a key must be, so that its declaration can live in a `static`.
pub(crate) trait Setting: Clone + Send + Sync + 'static {}

impl<T: Clone + Send + Sync + 'static> Setting for T {}

#[cfg(test)]
mod tests;
