//! Our three tools as JSON Schema, in the two forms that servers take.

use prelaunch_core::{Action, Side};
use prelaunch_wire::{ResponseSchema, Tool};
use serde_json::{Value, json};

/// In a constrained reply. Without bounds a small model writes on until it is cut off.
const MAX_REASON_CHARS: u32 = 160;

const REASON: &str = "Your reason, in a sentence or two.";
const STRATEGY: &str = "The label of the owner's strategy that you are following, if any.";

/// These name no tokens. Servers put tools ahead of the prompt, so a list that changes from poll to
/// poll would spoil their prefix cache.
pub fn tools() -> Vec<Tool> {
    let trade = |side: Side, description, balance| {
        let properties = json!({
            "token": {"type": "string", "description": "The token's symbol."},
            "spend_pct": {
                "type": "number",
                "description": format!("The percentage of {balance} to spend: above 0, up to 100."),
            },
            "content": {"type": "string", "description": REASON},
            "strategy": {"type": "string", "description": STRATEGY},
        });
        tool(side.tool(), description, properties, &["token", "spend_pct"])
    };
    let note = json!({
        "content": {"type": "string", "description": REASON},
        "strategy": {"type": "string", "description": STRATEGY},
    });
    vec![
        trade(Side::Buy, "Buy a token with ETH.", "your ETH balance"),
        trade(Side::Sell, "Sell a token for ETH.", "your balance of that token"),
        tool(Action::OBSERVE_TOOL, "Make no trade this time, and note why.", note, &["content"]),
    ]
}

/// One flat object, since OpenAI's strict mode allows neither a union at the root nor an optional field.
///
/// - The tool comes first, so the model has chosen before it must fill in anything else.
/// - An observation names a token and an amount too, which are ignored. If they could be null, a
///   small model would leave them null in trades as well.
/// - The amount is whole, since llama.cpp's grammars enforce the range of integers only.
/// - `strategy` is left out: it would be required, and a model with none to name makes one up.
pub fn response_schema(symbols: &[&str]) -> ResponseSchema {
    let mut properties = if symbols.is_empty() {
        json!({"tool": {"type": "string", "enum": [Action::OBSERVE_TOOL]}})
    } else {
        let ignored = format!("Ignored by {}.", Action::OBSERVE_TOOL);
        json!({
            "tool": {"type": "string", "enum": [Side::Buy.tool(), Side::Sell.tool(), Action::OBSERVE_TOOL]},
            "token": {"type": "string", "enum": symbols, "description": ignored},
            "spend_pct": {
                "type": "integer",
                "minimum": 1,
                "maximum": 100,
                "description": format!("The percentage of your ETH (a buy) or of the token (a sell). {ignored}"),
            },
        })
    };
    properties["content"] = json!({"type": "string", "maxLength": MAX_REASON_CHARS, "description": REASON});
    strict_object("decision", properties)
}

/// A schema in which every property is required.
pub fn strict_object(name: &str, properties: Value) -> ResponseSchema {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    ResponseSchema { name: name.to_owned(), schema }
}

pub fn tool(name: &str, description: &str, properties: Value, required: &[&str]) -> Tool {
    Tool::new(name, description, json!({"type": "object", "properties": properties, "required": required}))
}
