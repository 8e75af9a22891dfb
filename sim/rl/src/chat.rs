//! Between decisions and the chat messages that trainers use, in which a call's arguments are an object.

use std::collections::BTreeMap;
use std::time::Duration;

use prelaunch_core::{Action, Share, Side, Trade, Wei, Words};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, ReplySource, Setup};
use prelaunch_scenario::{
    Agent, AmountUnit, Model, ModelAgent, OwnTools, ReplyMode, Scenario, TokenLimitField, ToolMeaning,
    Variant, Wording,
};
use prelaunch_wire::chat_completions::trainer::{self, call_message, text_message};
use prelaunch_wire::{Reply, Tool};
use serde_json::{Map, Value, json};

/// No scenario can give a model this name.
const NO_MODEL: &str = "";

/// For rendering prompts and reading replies, never for running: cohorts with no prompt get the built-in prompt and
/// tools. A world of this scenario also keeps their past decisions, which the prompt shows.
pub fn with_prompts(setup: &Setup) -> Result<Setup, Error> {
    let mut scenario = Scenario::clone(&setup.scenario);
    for cohort in scenario.cohorts.iter_mut().filter(|cohort| cohort.agent.model_agent().is_none()) {
        let wording = Wording { prompt: None, vars: Map::new(), profile: None };
        cohort.agent = Agent::Llm(ModelAgent { model: NO_MODEL.to_owned(), wording, rollout: None });
    }
    scenario.models.insert(NO_MODEL.to_owned(), no_model());
    let name = setup.variant.clone();
    Setup::load(&Variant { name, scenario, dropped: BTreeMap::new(), dropped_prompts: BTreeMap::new() })
}

fn no_model() -> Model {
    Model {
        url: String::new(),
        name: String::new(),
        revision: None,
        api_key_env: None,
        reply: ReplyMode::Tools,
        tools: None,
        max_tokens: 0,
        token_limit_field: TokenLimitField::MaxTokens,
        temperature: 1.0,
        top_p: 1.0,
        extra: Map::new(),
        headers: BTreeMap::new(),
        concurrency: 0,
        timeout: Duration::ZERO,
        retries: 0,
        price: None,
        max_calls: Some(0),
        max_total_tokens: None,
        max_cost: None,
        replies: None,
    }
}

/// A trainer's completion, in place of the model's reply. See [`trainer::reply`] for its forms.
pub(crate) fn supplied(completion: &Value) -> Result<ReplySource, Error> {
    let reply = trainer::reply(completion).ok_or_else(|| {
        Error::input(
            "a completion must be text, an assistant's message, a list of messages, or a tool call with \
             `name` and `arguments`",
        )
    })?;
    Ok(ReplySource::Supplied(Box::new(reply)))
}

/// The model's own call, if the reply holds it in just the form that was asked for.
pub(crate) fn own_reply(model: &Model, reply: &Reply) -> Option<Value> {
    if model.reply == ReplyMode::Json {
        let text = prelaunch_agents::text_without_reasoning(reply.verbatim.text.as_deref()?);
        return serde_json::from_str::<Value>(&text).is_ok().then(|| text_message(text.trim()));
    }
    let (name, arguments) = reply.verbatim.call.as_ref()?;
    Some(call_message(name, serde_json::from_str(arguments).ok().filter(Value::is_object)?))
}

/// The reply by which this model would take the action. `None` if its tools cannot say that.
///
/// Without `written` words it gives no reason, and has the quote that was shown. With them, it has theirs.
pub(crate) fn write_reply(
    model: &Model,
    seen: &Snapshot,
    action: &Action,
    written: Option<&Words>,
) -> Option<Value> {
    let words = &written.cloned().unwrap_or_default();
    let trade = match action.trade() {
        Some(trade) => {
            Some((trade, trade.token.map(|token| seen.symbol(token)).or(words.symbol.as_deref())?))
        }
        None => None,
    };
    let (tool, reason) = (action.tool()?, words.content.as_deref().unwrap_or_default());
    let quote = seen.quotes.as_ref().map(|sheet| {
        let shown = trade.and_then(|(trade, _)| sheet.quote(trade.token?)).map(|quote| &*quote.text);
        (&sheet.argument, written.map_or(shown, |words| words.quote.as_deref()).unwrap_or_default())
    });
    let with_quote = |mut arguments: Value| {
        if let Some((name, text)) = quote {
            arguments[name] = text.into();
        }
        arguments
    };
    if let Some(own) = &model.tools {
        let (tool, arguments) = own_call(own, seen, trade, words)?;
        return Some(call_message(tool, if trade.is_some() { with_quote(arguments) } else { arguments }));
    }
    if model.reply == ReplyMode::Json {
        // That schema takes whole amounts only, and wants a token and an amount even for an observation.
        let first = seen.observation().screen().first().map(|&token| (seen.symbol(token), 1.0));
        let named = trade.map(|(trade, symbol)| (symbol, trade.spend_pct.round().max(1.0))).or(first);
        let mut reply = match named {
            Some((token, pct)) => with_quote(json!({"tool": tool, "token": token, "spend_pct": number(pct)})),
            None => json!({"tool": tool}),
        };
        reply["content"] = reason.into();
        return Some(text_message(&reply.to_string()));
    }
    let mut arguments = match trade {
        Some((trade, symbol)) => with_quote(json!({"token": symbol, "spend_pct": number(trade.spend_pct)})),
        None => json!({"content": reason}),
    };
    for (name, text) in [("content", &words.content), ("strategy", &words.strategy)] {
        if let Some(text) = text {
            arguments[name] = text.as_str().into();
        }
    }
    Some(call_message(tool, arguments))
}

/// It has the arguments that the scenario gives a meaning, and no others.
fn own_call<'a>(
    own: &'a OwnTools,
    seen: &Snapshot,
    trade: Option<(&Trade, &str)>,
    words: &Words,
) -> Option<(&'a str, Value)> {
    own.mappings.iter().find_map(|mapping| {
        let mut arguments = Value::from(mapping.when.clone());
        match (&mapping.meaning, trade) {
            (ToolMeaning::Observe, None) => {}
            (ToolMeaning::Trade { side, token, amount, unit }, Some((trade, symbol)))
                if *side == trade.side =>
            {
                let tool = Tool::list(&own.schemas).into_iter().find(|tool| tool.name() == mapping.tool)?;
                let schema = &tool.parameters()["properties"];
                let size = size(trade, *unit, seen)?;
                arguments[token] = symbol.into();
                arguments[amount] = if schema[amount]["type"] == "string" {
                    size.into()
                } else {
                    serde_json::from_str(&size).ok()?
                };
            }
            _ => return None,
        }
        if let Some(name) = &mapping.reason {
            arguments[name] = words.content.as_deref().unwrap_or_default().into();
        }
        if let Some((name, strategy)) = mapping.strategy.as_ref().zip(words.strategy.as_deref()) {
            arguments[name] = strategy.into();
        }
        Some((&*mapping.tool, arguments))
    })
}

/// As a decimal.
fn size(trade: &Trade, unit: AmountUnit, seen: &Snapshot) -> Option<String> {
    let amount = |in_eth: bool| {
        let (token, account) = (trade.token?, &seen.account);
        let balance = if trade.side == Side::Buy { account.eth.0 } else { account.balance(token).0 };
        let spent = trade.amount.unwrap_or_else(|| Share::from_percent(trade.spend_pct).of(balance));
        let price = seen.board.row(token).price_eth;
        let amount = match (trade.side, in_eth) {
            (Side::Buy, true) | (Side::Sell, false) => spent,
            (Side::Buy, false) => (spent as f64 / price) as u128,
            (Side::Sell, true) => (spent as f64 * price) as u128,
        };
        (amount > 0).then_some(amount)
    };
    Some(match unit {
        AmountUnit::Percent => trade.spend_pct.to_string(),
        AmountUnit::Fraction => Share::from_percent(trade.spend_pct).to_f64().to_string(),
        AmountUnit::Eth | AmountUnit::Tokens => Wei(amount(unit == AmountUnit::Eth)?).to_string(),
        AmountUnit::Wei | AmountUnit::TokenWei => amount(unit == AmountUnit::Wei)?.to_string(),
    })
}

/// `10`, as a model would write it, and not `10.0`.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}
