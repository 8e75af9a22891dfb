//! What a model is asked, in no particular wire format.

use serde_json::{Map, Value, json};

use crate::Reply;

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The model's name at its server.
    pub model: String,
    pub messages: Vec<Message>,
    /// The earlier turns of the decision, which follow the messages.
    pub turns: Vec<LookupTurn>,
    pub output: Output,
    pub sampling: Sampling,
    /// Further fields of the body, sent as they are. They may replace any but the model, the seed and the messages.
    pub extra: Map<String, Value>,
    /// Fields that are left out of the body.
    pub omit: Vec<String>,
}

/// A reply that made only lookups, and their results.
#[derive(Clone, Debug, PartialEq)]
pub struct LookupTurn {
    pub reply: Reply,
    /// One for each of the reply's `tool_calls`, unless the model wrote its calls in the text.
    pub lookups: Vec<Lookup>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lookup {
    pub id: String,
    pub name: String,
    /// An object.
    pub arguments: Value,
    /// What the model is told.
    pub result: String,
    /// Why there was no real result. The user is told this, and the model is not.
    pub fault: Option<String>,
}

impl LookupTurn {
    /// Whether the server set the calls apart. Its reply is then handed back, since reasoning may be signed.
    pub(crate) fn is_native(&self) -> bool {
        !self.reply.tool_calls.is_empty()
    }
}

impl Request {
    /// The text of the messages, and of the lookups with their results.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let lookups = self.turns.iter().flat_map(|turn| &turn.lookups);
        let messages = self.messages.iter().map(|message| message.content.as_str());
        messages.chain(lookups.flat_map(|lookup| [lookup.name.as_str(), &lookup.result]))
    }

    /// Lays `extra` over a body. Where both have a table, such as `text`, the two are merged.
    pub(crate) fn merge_extra(&self, body: &mut Map<String, Value>) {
        for (name, field) in &self.extra {
            match (body.get_mut(name), field) {
                (Some(Value::Object(ours)), Value::Object(theirs)) => ours.extend(theirs.clone()),
                _ => _ = body.insert(name.clone(), field.clone()),
            }
        }
    }

    /// Empty when the reply is to follow a schema.
    pub fn tools(&self) -> &[Tool] {
        match &self.output {
            Output::ToolCall(tools) => tools,
            Output::Json(_) => &[],
        }
    }

    /// The schema of an [`Output::Json`] as the server will get it, which is the user's if `extra` replaces ours.
    pub fn response_schema_mut(&mut self) -> Option<&mut Value> {
        let Output::Json(ours) = &mut self.output else { return None };
        crate::chat_completions::effective_schema(&mut ours.schema, &mut self.extra)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    /// Any other, such as `assistant`.
    Other(String),
}

impl Role {
    pub fn named(name: &str) -> Self {
        let known = [Self::System, Self::User].into_iter().find(|role| role.name() == name);
        known.unwrap_or_else(|| Self::Other(name.to_owned()))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Other(name) => name,
        }
    }
}

/// The form that the reply must take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// A call to one of these tools.
    ToolCall(Vec<Tool>),
    /// Structured output: text that is one JSON object.
    Json(ResponseSchema),
}

/// A function that a model may call.
///
/// It is kept whole in the form that tool files and trainers use, `{"type": "function", "function": {...}}`, since a
/// user's definition may have fields that we do not know, and their order matters to the model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub definition: Value,
}

impl Tool {
    /// `parameters` is a JSON Schema.
    pub fn new(name: &str, description: &str, parameters: Value) -> Self {
        let function = json!({"name": name, "description": description, "parameters": parameters});
        Self { definition: json!({"type": "function", "function": function}) }
    }

    /// The tools in a JSON list of definitions.
    pub fn list(definitions: &Value) -> Vec<Self> {
        let definitions = definitions.as_array().into_iter().flatten().cloned();
        definitions.map(|definition| Self { definition }).collect()
    }

    /// The reverse of [`Tool::list`].
    pub fn definitions(tools: &[Self]) -> Vec<Value> {
        tools.iter().map(|tool| tool.definition.clone()).collect()
    }

    pub fn name(&self) -> &str {
        self.definition["function"]["name"].as_str().unwrap_or_default()
    }

    /// Those of these fields of its function that it has.
    pub(crate) fn fields(&self, names: &[&str]) -> Map<String, Value> {
        let function = &self.definition["function"];
        names.iter().filter_map(|&name| Some((name.to_owned(), function.get(name)?.clone()))).collect()
    }

    /// For an API that needs a schema even of a tool with no arguments.
    pub(crate) fn schema(&self) -> Value {
        Some(self.parameters().clone())
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({"type": "object", "properties": {}}))
    }

    pub fn parameters(&self) -> &Value {
        &self.definition["function"]["parameters"]
    }

    pub fn parameters_mut(&mut self) -> Option<&mut Value> {
        self.definition.pointer_mut("/function/parameters")
    }
}

/// A JSON Schema that the server is asked to enforce strictly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResponseSchema {
    pub name: String,
    pub schema: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub temperature: f64,
    pub top_p: f64,
    pub max_tokens: u32,
    /// The field that carries `max_tokens`, where the servers of one API disagree on it.
    pub max_tokens_field: &'static str,
    pub seed: u32,
}
