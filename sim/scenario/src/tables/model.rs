//! `[model.NAME]`: a model behind a server, or a program of the user's.

mod actions;
mod coverage;
pub(crate) mod own_tools;
pub(crate) mod price;
pub(crate) mod program;
mod request;
mod schemas;
mod tool_file;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use prelaunch_core::named_enum;
use serde_json::{Map, Value as Json};

use self::actions::ACTIONS;
use self::price::money;
use crate::error::Result;
use crate::keys::{Kind, Shape, Table, by_hand, file, filled_text, keyword, number, table, text, whole};
use crate::{Money, OwnTools, Price, Program, limits};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Model {}

    static MODEL: ModelKeys = {
        /// The base address of the server's API. `/v1` is added if the address has no path, and a final slash or
        /// `/chat/completions` is dropped.
        pub url: String = request::url().or(String::new()).unset("none: give this or `command`");
        /// The name by which the server knows the model.
        pub name: String = filled_text().or(String::new()).unset("none: give it with `url`");
        /// The server's [API](providers.md): OpenAI's Chat Completions, Anthropic's Messages, or OpenAI's Responses.
        pub api: ApiKind = keyword(ApiKind::ALL, ApiKind::name).or(ApiKind::Chat).omit_default();
        /// A [program](programs.md) to ask in place of a server, with its arguments.
        command: Json = by_hand(program::command_shape) => |model| model.program.as_ref().map(|program| Json::from(program.command.clone()));
        /// The files that the program's behaviour depends on, as paths or patterns. Editing one asks it again.
        watch: Json = by_hand(program::watch_shape).unset("the files that `command` names")
            => |model| model.program.as_ref().map(program::write_watch);
        /// Asked in place of a server. `name` is then its command.
        pub program: Option<Program> = from program::read;
        /// Change this text when `name` comes to mean other weights, so that old replies are not reused.
        pub revision: Option<String> = text().optional();
        /// The name of the environment variable that holds your API key. Never write the key itself.
        pub api_key_env: Option<String> = request::variable_name().optional();
        /// How the model gives its decision: `"tools"` for a tool call, or `"json"` for output that the server
        /// constrains to a schema.
        pub reply: ReplyMode = keyword(ReplyMode::ALL, ReplyMode::name).or(ReplyMode::Tools);
        /// A JSON file of [your own tools](tools.md). `false` takes back the tools that an earlier
        /// layer named.
        tools: Json = by_hand(tool_file::shape).unset("the built-in tools")
            => |model| model.tools.as_ref().map(|tools| tool_file::write(&tools.schemas));
        /// The action that each call to your own tools stands for. You must give it with `tools`.
        actions: Json = by_hand(|| ACTIONS.shape())
            => |model| model.tools.as_ref().map(|tools| ACTIONS.write(tools, &[]));
        /// For each of your tools that is a [lookup](tools.md#lookups), the template that gives its result.
        lookups: Json = by_hand(|| Shape::path().named("TOOL")) => |model| model.tools.as_ref().and_then(actions::write_lookups);
        /// The most calls to the model in one decision, if it has lookups.
        pub max_turns: u32 = whole(1..=limits::TURNS).or(4).omit_default();
        /// Offered in place of the built-in tools.
        pub tools: Option<OwnTools> = from actions::own_tools;
        /// The most tokens in one reply, including the model's reasoning.
        pub max_tokens: u32 = whole(1..=10_000_000).or(2048);
        /// The field of the request that carries `max_tokens`. Servers differ in which one they want.
        pub token_limit_field: TokenLimitField =
            keyword(TokenLimitField::ALL, TokenLimitField::name).or(TokenLimitField::MaxTokens);
        /// The sampling temperature.
        pub temperature: f64 = number(0.0..=10.0).or(1.0);
        /// The threshold for nucleus sampling.
        pub top_p: f64 = number(0.0..=1.0).above_zero().or(1.0);
        /// More fields for each request, which are sent as they are. They cannot include `model`, `messages`,
        /// `tools`, `seed` or `stream`.
        pub extra: Map<String, Json> = request::extra_fields().or(Map::new());
        /// Fields that are left out of each request, for a server that refuses them.
        pub omit: Vec<String> = request::omitted().or(Vec::new()).omit_default();
        /// Parameters that are added to the URL, such as `{ api-version = "2024-10-21" }`.
        pub query: BTreeMap<String, String> = request::query().or(BTreeMap::new()).omit_default();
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

/// The keys that cannot stand beside `command`, and those that it only makes idle.
const NOT_FOR_PROGRAMS: [&str; 7] = ["url", "name", "api", "reply", "tools", "actions", "lookups"];
const IDLE_FOR_PROGRAMS: [&str; 11] = [
    "api_key_env",
    "max_turns",
    "max_tokens",
    "token_limit_field",
    "temperature",
    "top_p",
    "extra",
    "omit",
    "query",
    "headers",
    "retries",
];

impl Model {
    /// With every default, and no server. It serves to render prompts and to read replies.
    pub fn unserved() -> Self {
        Self::from_table(&Table::empty_of(&MODEL)).expect("every key has a default")
    }

    /// Clears how the model is reached and what may be spent on it, which leaves what shapes its replies.
    pub fn forget_access(&mut self) {
        (self.url, self.api_key_env, self.headers, self.query) = Default::default();
        (self.concurrency, self.timeout, self.retries, self.replies) = Default::default();
        (self.price, self.max_calls, self.max_total_tokens, self.max_cost) = Default::default();
        self.program.iter_mut().for_each(|program| (program.folder, program.watched) = Default::default());
    }

    /// The template of each lookup, by the name of its tool.
    pub fn lookups(&self) -> impl Iterator<Item = (&String, &PathBuf)> {
        self.tools.iter().flat_map(|tools| &tools.lookups)
    }

    /// The most calls in one decision.
    pub fn turns(&self) -> u32 {
        if self.lookups().next().is_some() { self.max_turns } else { 1 }
    }

    /// Its lookups and its file of replies.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.tools.iter_mut().flat_map(|tools| tools.lookups.values_mut()).chain(&mut self.replies)
    }
}

named_enum! {
    pub enum ApiKind {
        Chat = "chat",
        Anthropic = "anthropic",
        Responses = "responses",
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
    let write = |model: &Model, tokens: &[crate::Token]| {
        let mut written = MODEL.write(model, tokens);
        if model.program.is_some() {
            NOT_FOR_PROGRAMS.iter().chain(&IDLE_FOR_PROGRAMS).for_each(|&key| written[key] = Json::Null);
        }
        written
    };
    Kind::new(|| MODEL.shape(), |item| read(&MODEL.open(item)?), write)
}

fn read(table: &Table) -> Result<Model> {
    // A fault in `reply` is reported before any other.
    table.read(&MODEL.reply)?;
    if table.get("max_cost").is_some() {
        table.require("price", "{ input = 0.15, output = 0.6 }")?;
    }
    if table.get("command").is_some() {
        table.refuse(&NOT_FOR_PROGRAMS, "beside `command`, since a program takes a server's place")?;
        let idle = IDLE_FOR_PROGRAMS.iter().filter_map(|key| table.get(key));
        idle.for_each(|item| item.warn("has no effect on a program"));
    } else {
        table.require("url", "\"http://127.0.0.1:11434/v1\"")?;
        table.read(&MODEL.url)?;
        table.require("name", "\"smollm2\"")?;
    }
    let mut model = Model::from_table(table)?;
    match &model.program {
        Some(program) => model.name = program.command.join(" "),
        None => request::fit_to_api(table, &mut model)?,
    }
    Ok(model)
}

fn wall_time() -> Kind<Duration> {
    Kind::new(
        || Shape::Time("a time above zero, up to 1d".to_owned()),
        |item| item.wall_time(),
        |&time, _| humantime::format_duration(time).to_string().into(),
    )
}
