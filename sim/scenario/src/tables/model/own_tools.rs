//! The user's own tool schemas, and what a call to each means here.

use prelaunch_core::{Side, named_enum};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct OwnTools {
    /// The `tools` array of a request, sent as it is.
    pub schemas: Value,
    /// No call fits two of them.
    pub mappings: Vec<ToolMapping>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolMapping {
    pub tool: String,
    /// The values that these arguments must have.
    pub when: Map<String, Value>,
    pub meaning: ToolMeaning,
    /// The names of the arguments that hold the note, and the strategy that was followed.
    pub reason: Option<String>,
    pub strategy: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ToolMeaning {
    /// `token` and `amount` are names of arguments.
    Trade {
        side: Side,
        token: String,
        amount: String,
        unit: AmountUnit,
    },
    Observe,
    /// The market has nothing like it, so such a call is an invalid reply.
    Unsupported,
}

impl ToolMeaning {
    /// Its key in the `actions` table.
    pub(crate) fn key(&self) -> &'static str {
        match self {
            Self::Trade { side, .. } => side.name(),
            Self::Observe => "observe",
            Self::Unsupported => "unsupported",
        }
    }
}

named_enum! {
    pub enum AmountUnit {
        /// Of the balance that is spent, up to 100.
        Percent = "percent",
        /// Likewise, up to 1.
        Fraction = "fraction",
        Eth = "eth",
        Wei = "wei",
        Tokens = "tokens",
        /// A token's smallest unit.
        TokenWei = "token_wei",
    }
}
