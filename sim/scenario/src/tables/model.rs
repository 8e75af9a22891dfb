//! `[model.NAME]`: a model behind an OpenAI-compatible server.

mod actions;
pub(crate) mod own_tools;
pub(crate) mod price;
mod request;
mod schemas;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use prelaunch_core::named_enum;
use serde_json::{Map, Value as Json};

use self::actions::ACTIONS;
use self::price::money;
use crate::error::Result;
use crate::keys::{
    Kind, Shape, Table, by_hand, file, filled_text, keyword, nested, number, table, text, whole,
};
use crate::{Money, OwnTools, Price, limits};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Model {}

    static MODEL: ModelKeys = {
        /// The base address of the server's API. `/v1` is added if the address has no path, and a final slash or
        /// `/chat/completions` is dropped.
        pub url: String = request::url().required("\"http://127.0.0.1:11434/v1\"");
        /// The name by which the server knows the model.
        pub name: String = filled_text().required("\"smollm2\"");
        /// Change this text when `name` comes to mean other weights, so that old replies are not reused.
        pub revision: Option<String> = text().optional();
        /// The name of the environment variable that holds your API key. Never write the key itself.
        pub api_key_env: Option<String> = request::variable_name().optional();
        /// How the model gives its decision: `"tools"` for a tool call, or `"json"` for output that the server
        /// constrains to a schema.
        pub reply: ReplyMode = keyword(ReplyMode::ALL, ReplyMode::name).or(ReplyMode::Tools);
        /// A JSON file of [your own tools](models.md#your-own-tools). `false` takes back the tools that an earlier
        /// layer named.
        tools: Json = by_hand(schemas::shape).unset("the built-in tools")
            => |model| model.tools.as_ref().map(|tools| schemas::write(&tools.schemas));
        /// The action that each call to your own tools stands for. You must give it with `tools`.
        actions: Json = by_hand(|| ACTIONS.shape())
            => |model| model.tools.as_ref().map(|tools| ACTIONS.write(tools, &[]));
        /// Offered in place of the built-in tools.
        pub tools: Option<OwnTools> = from actions::own_tools;
        /// The most tokens in one reply, including the model's reasoning.
        pub max_tokens: u32 = whole(1..=10_000_000).or(2048);
        /// The field of the request that carries `max_tokens`. Servers differ in which one they want.
        pub token_limit_field: TokenLimitField =
            keyword(TokenLimitField::ALL, TokenLimitField::name).or(TokenLimitField::MaxTokens);
        /// The sampling temperature. It is always sent, since servers' defaults differ.
        pub temperature: f64 = number(0.0..=10.0).or(1.0);
        /// The threshold for nucleus sampling. It is always sent too.
        pub top_p: f64 = number(0.0..=1.0).above_zero().or(1.0);
        /// More fields for each request, which are sent as they are. They cannot include `model`, `messages`,
        /// `tools`, `seed` or `stream`.
        pub extra: Map<String, Json> = request::extra_fields().or(Map::new());
        /// More HTTP headers for each request. `${NAME}` in a value stands for that environment variable.
        pub headers: BTreeMap<String, String> = request::headers().or(BTreeMap::new());
        /// The most requests that are in flight at once.
        pub concurrency: usize = whole(1..=10_000).or(8);
        /// How long to wait for one attempt, in real time.
        pub timeout: Duration = wall_time().or(Duration::from_secs(300));
        /// How many more attempts are made after the first one fails.
        pub retries: u32 = whole(0..=100).or(5);
        /// What the model [costs](models.md#prices-and-budgets), in any one currency.
        pub price: Option<Price> = price::kind().optional();
        /// A hard [budget](planning.md#budgets) of calls for one result folder, including any resumed runs.
        pub max_calls: Option<u64> = whole(0..=limits::DECISIONS).called("a whole number").optional().unset("no limit");
        /// The same kind of budget for tokens, both read and written.
        pub max_total_tokens: Option<u64> =
            whole(0..=MOST_TOKENS).called("a whole number").optional().unset("no limit");
        /// The same kind of budget for money. It needs `price`.
        pub max_cost: Option<Money> = money().optional().unset("no limit");
        /// A file of recorded replies, which is consulted before the recording.
        pub replies: Option<PathBuf> = file().optional();
    };
}

const MOST_TOKENS: u64 = 1_000_000_000_000_000;

impl Model {
    /// Clears how the model is reached and what may be spent on it, which leaves what shapes its replies.
    pub fn forget_access(&mut self) {
        (self.url, self.api_key_env, self.headers) = Default::default();
        (self.concurrency, self.timeout, self.retries, self.replies) = Default::default();
        (self.price, self.max_calls, self.max_total_tokens, self.max_cost) = Default::default();
    }
}

named_enum! {
    pub enum ReplyMode {
        Tools = "tools",
        /// Schema-constrained output.
        Json = "json",
    }
}

named_enum! {
    /// The request field that carries `max_tokens`. Servers disagree on it.
    pub enum TokenLimitField {
        MaxTokens = "max_tokens",
        MaxCompletionTokens = "max_completion_tokens",
    }
}

pub(super) fn kind() -> Kind<Model> {
    nested(&MODEL, read)
}

fn read(table: &Table) -> Result<Model> {
    // A fault in `reply` is reported before any other.
    table.read(&MODEL.reply)?;
    if table.get("max_cost").is_some() {
        table.require("price", "{ input = 0.15, output = 0.6 }")?;
    }
    Model::from_table(table)
}

fn wall_time() -> Kind<Duration> {
    Kind::new(
        || Shape::Time("a time above zero, up to 1d".to_owned()),
        |item| item.wall_time(),
        |&time, _| humantime::format_duration(time).to_string().into(),
    )
}
