//! What a model is asked, in no particular wire format.

use serde_json::{Map, Value, json};

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The model's name at its server.
    pub model: String,
    pub messages: Vec<Message>,
    pub output: Output,
    pub sampling: Sampling,
    /// Further fields of the body, sent as they are. They may replace any but the model, the seed and the messages.
    pub extra: Map<String, Value>,
}

impl Request {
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
    /// Any other that a stored request names.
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
