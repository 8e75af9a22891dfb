//! A prompt that is written as a JSON list of chat messages, as the template that gives the same messages.

use serde_json::Value;

use super::PromptError;
use super::engine::ROLES;
use super::sources::Origin;

/// `None` if the text is no such list.
pub fn template(origin: &Origin, text: &str) -> Result<Option<String>, PromptError> {
    let whole: Value = serde_json::from_str(text).unwrap_or_default();
    let listed = whole.get("messages").unwrap_or(&whole).as_array();
    let Some(messages) = listed.filter(|list| list.iter().any(|entry| entry.get("role").is_some())) else {
        return Ok(None);
    };
    let refuse = |problem: String, help: &str| PromptError::new(origin, None, problem).help(help);
    if let Some(other) = whole.as_object().and_then(|fields| fields.keys().find(|name| *name != "messages")) {
        return Err(refuse(
            format!("`{other}` would not be sent"),
            "keep only `messages` here, and move the rest to the model's table",
        ));
    }
    let mut template = String::new();
    for (number, message) in (1..).zip(messages) {
        let role = message["role"].as_str().filter(|role| ROLES.contains(role));
        let role = role.ok_or_else(|| {
            refuse(
                format!("message {number} has the role {}", message["role"]),
                &format!("use {}", ROLES.join(", ")),
            )
        })?;
        let content = content(message).ok_or_else(|| {
            refuse(
                format!("message {number} holds more than text"),
                "give it only a `role`, and text as its `content`",
            )
        })?;
        // A run's folder keeps the template as a text file, which must read back as it was sent.
        if content.contains('\0') {
            return Err(refuse(format!("message {number} holds a NUL character"), "delete the `\\u0000`"));
        }
        let content = content.replace("\r\n", "\n").replace('\r', "\n");
        let origin = format!("{origin}, message {number}");
        super::engine::check_syntax(&origin, &content)?;
        template += &format!("{{% filter message(\"{role}\") %}}{content}\n{{% endfilter %}}\n");
    }
    Ok(Some(template))
}

/// Text, or a list of parts that are all text.
fn content(message: &Value) -> Option<String> {
    let parts =
        message["content"].as_array().map(|parts| Vec::from_iter(parts.iter().map(|part| &part["text"])));
    let texts = parts.unwrap_or_else(|| vec![&message["content"]]).into_iter().map(Value::as_str);
    texts
        .collect::<Option<Vec<_>>>()
        .map(|texts| texts.join("\n"))
        .filter(|_| message["tool_calls"].is_null())
}
