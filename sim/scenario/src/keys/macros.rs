//! The two macros with which a table's keys are declared.

/// Declares a struct together with the keys that fill it.
///
/// ```text
/// table! {
///     pub struct Bot {
///         pub name: String,
///     }
///     static BOT: BotKeys = {
///         /// The ETH that the bot starts with.
///         pub eth: Wei = eth(Wei::ZERO).required("100");
///     };
/// }
/// ```
///
/// This gives `Bot { name, eth }`, the static of [`keys!`], and `Bot::from_table(table, name)`. That function takes
/// the fields in the struct's own braces as arguments, and reads the others in order. An entry has one of three forms:
///
/// | Entry | Declares |
/// |---|---|
/// | `pub name: Type = key;` | A key and its field. This is the usual form |
/// | `name: Type = key => getter;` | A key with no field of its own, as in [`keys!`] |
/// | `pub name: Type = from function;` | A field with no key of its own, which `function(table)` works out |
macro_rules! table {
    (
        $(#[$meta:meta])* $vis:vis struct $name:ident { $($given:tt)* }
        static $keys:ident: $keys_type:ident = { $($entries:tt)* } $($adjustments:tt)*
    ) => {
        table!(@sort $keys [$(#[$meta])* $vis $name { $($given)* } $keys_type $($adjustments)*] [] [] $($entries)*);
    };

    // The next three rules each take one form of entry, and add it to the list of fields, of keys, or to both.
    (
        @sort $keys:ident $head:tt [$($fields:tt)*] $declared:tt
        $(#[doc = $help:literal])* pub $name:ident: $type:ty = from $read:expr; $($rest:tt)*
    ) => {
        table!(@sort $keys $head [$($fields)* $(#[doc = $help])* $name: $type = $read;] $declared $($rest)*);
    };
    (
        @sort $keys:ident $head:tt [$($fields:tt)*] [$($declared:tt)*]
        $(#[doc = $help:literal])+ pub $name:ident: $type:ty = $key:expr; $($rest:tt)*
    ) => {
        table!(
            @sort $keys $head
            [$($fields)* $(#[doc = $help])+ $name: $type = |table| table.read(&$keys.$name);]
            [$($declared)* $(#[doc = $help])+ $name: $type = $key => |owner| Clone::clone(&owner.$name);]
            $($rest)*
        );
    };
    (
        @sort $keys:ident $head:tt $fields:tt [$($declared:tt)*]
        $(#[doc = $help:literal])+ $name:ident: $type:ty = $key:expr $(=> $get:expr)?; $($rest:tt)*
    ) => {
        table!(
            @sort $keys $head $fields
            [$($declared)* $(#[doc = $help])+ $name: $type = $key $(=> $get)?;]
            $($rest)*
        );
    };

    // No entry is left.
    (
        @sort $keys:ident
        [
            $(#[$meta:meta])* $vis:vis $name:ident { $($(#[$doc:meta])* pub $given:ident: $given_type:ty,)* }
            $keys_type:ident $($adjustments:tt)*
        ]
        [$($(#[$help:meta])* $field:ident: $type:ty = $read:expr;)*]
        [$($declared:tt)*]
    ) => {
        $(#[$meta])*
        $vis struct $name {
            $($(#[$doc])* pub $given: $given_type,)*
            $($(#[$help])* pub $field: $type,)*
        }

        impl $name {
            pub(crate) fn from_table(
                table: &$crate::keys::Table,
                $($given: $given_type,)*
            ) -> $crate::error::Result<Self> {
                Ok(Self { $($given,)* $($field: table.pass_to($read)?,)* })
            }
        }

        $crate::keys::keys! { static $keys: $keys_type for $name = { $($declared)* } $($adjustments)* }
    };
}

/// Declares keys alone, for a type that is put together by hand, such as an enum.
///
/// ```text
/// keys! {
///     static OUTAGE: OutageKeys for Range<Time> = {
///         /// When the outage starts.
///         from: Time = time().required("\"2h\"") => |outage| outage.start;
///     };
/// }
/// ```
///
/// `OUTAGE.from` is then a `Key<Time>`, and `OUTAGE` has the methods of [`Keys`](super::Keys). The getter after `=>`
/// gives the value for the resolved TOML. The key is left out if the getter gives `None`, or if it has none.
/// Calls such as `.listed_first(..)` may follow the closing brace.
macro_rules! keys {
    (
        static $keys:ident: $keys_type:ident for $owner:ty = {
            $($(#[doc = $help:literal])+ $name:ident: $type:ty = $key:expr $(=> $get:expr)?;)*
        } $(.$adjust:ident($($argument:expr),* $(,)?))*;
    ) => {
        #[allow(dead_code, reason = "a key that is read by hand may be looked up by its name")]
        pub(crate) struct $keys_type {
            $(pub $name: $crate::keys::Key<$type>,)*
            all: $crate::keys::Keys<$owner>,
        }

        pub(crate) static $keys: std::sync::LazyLock<$keys_type> = std::sync::LazyLock::new(|| {
            // In a tuple, so that a key's name does not hide a function that a later entry calls.
            let ($($name,)*): ($($crate::keys::Key<$type>,)*) =
                ($($key.declared(stringify!($name), concat!($($help),+)),)*);
            let all = $crate::keys::Keys::<$owner>::new()
                $(.key(&$name)$(.written(&$name, $get))?)*
                $(.$adjust($($argument),*))*;
            $keys_type { all, $($name,)* }
        });

        impl std::ops::Deref for $keys_type {
            type Target = $crate::keys::Keys<$owner>;

            fn deref(&self) -> &Self::Target {
                &self.all
            }
        }
    };
}

pub(crate) use {keys, table};
