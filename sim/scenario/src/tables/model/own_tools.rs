//! The user's own tool schemas, and what a call to each means here.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prelaunch_core::{Side, named_enum};
use serde_json::{Map, Value};

use super::schemas;

#[derive(Clone, Debug, PartialEq)]
pub struct OwnTools {
    /// The `tools` array of a request, sent as it is.
    pub schemas: Value,
    /// No call fits two of them, but for a swap of ETH for ETH.
    pub mappings: Vec<ToolMapping>,
    /// A reply with no call is a decision to observe.
    pub no_call: bool,
    /// The template that answers each lookup, by the name of its tool.
    pub lookups: BTreeMap<String, PathBuf>,
}

impl OwnTools {
    /// Arguments that a model might give this tool, with `symbol` for any free text.
    pub fn example(&self, tool: &str, symbol: &str) -> Value {
        let tools = schemas::tools(&self.schemas);
        tools.iter().find(|each| each.name == tool).map(|tool| tool.example(symbol)).unwrap_or_default()
    }

    /// The types that the schema allows the argument at this path. It is empty if there is none, or it does not say.
    pub fn types(&self, tool: &str, path: &str) -> Vec<String> {
        let found = self.arguments(tool).into_iter().find(|argument| argument.name == path);
        found.iter().flat_map(|argument| argument.types()).map(str::to_owned).collect()
    }

    /// The values that the schema gives this tool's own arguments when a call leaves them out.
    pub fn defaults(&self, tool: &str) -> Map<String, Value> {
        let own = self.arguments(tool).into_iter().filter(|argument| !argument.name.contains('.'));
        own.filter_map(|argument| Some((argument.name.clone(), argument.default()?.clone()))).collect()
    }

    pub(crate) fn arguments(&self, tool: &str) -> Vec<schemas::Argument<'_>> {
        let named = schemas::tools(&self.schemas).into_iter().filter(|each| each.name == tool);
        named.flat_map(|tool| tool.arguments(&Map::new())).collect()
    }
}

/// The value at a dotted path in a call's arguments, or null. A name may itself hold dots.
pub fn argument<'a>(arguments: &'a Value, path: &str) -> &'a Value {
    let inner = |(at, _)| Some(argument(arguments.get(&path[..at])?, &path[at + 1..]));
    arguments.get(path).or_else(|| path.match_indices('.').find_map(inner)).unwrap_or(&Value::Null)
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

impl ToolMapping {
    /// The arguments that say what a call means: those of `when`, and a trade's token and amount.
    pub fn deciding_arguments(&self) -> impl Iterator<Item = &String> {
        let traded = match &self.meaning {
            ToolMeaning::Trade { token, amount, .. } => vec![token, amount],
            _ => Vec::new(),
        };
        self.when.keys().chain(traded)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ToolMeaning {
    /// `token` and `amount` are paths of arguments. See [`argument`].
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
    pub(crate) fn token(&self) -> Option<&String> {
        if let Self::Trade { token, .. } = self { Some(token) } else { None }
    }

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
