//! Secrets: into request headers, and out of whatever comes back.

use std::cmp::Reverse;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::error::printable;
use crate::{Endpoint, LlmError};

const REDACTED: &str = "[redacted]";

/// Local servers take placeholder keys such as `x` or `token`. Removing those from a reply would
/// change the decision in it.
const MIN_SECRET_IN_REPLY: usize = 8;

/// Not `Debug`, on purpose.
pub(crate) struct Credentials {
    pub headers: HeaderMap,
    pub query: Vec<(String, String)>,
    /// Longest first, since one may contain another.
    secrets: Vec<String>,
}

impl Credentials {
    pub fn from_environment(endpoint: &Endpoint) -> Result<Self, LlmError> {
        let mut this = Self { headers: HeaderMap::new(), query: Vec::new(), secrets: Vec::new() };
        this.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in endpoint.api.headers() {
            this.set_header(endpoint, name, value)?;
        }
        for (name, template) in &endpoint.query {
            let value = this.expand(endpoint, template)?;
            this.query.push((name.clone(), value));
        }
        if let Some(variable) = &endpoint.api_key_env {
            let key = this.read_secret(endpoint, variable)?;
            let (name, value) = endpoint.api.key_header(&key);
            this.set_header(endpoint, name, &value)?;
        }
        for (name, template) in &endpoint.headers {
            let value = this.expand(endpoint, template)?;
            this.set_header(endpoint, name, &value)?;
        }
        this.secrets.sort_by_key(|secret| Reverse(secret.len()));
        Ok(this)
    }

    /// A server's text, fit for an error message.
    pub fn quote(&self, text: &str) -> String {
        printable(&self.redact(text, 1))
    }

    pub fn redact_reply(&self, reply: Value) -> Value {
        let redact = |text: String| self.redact(&text, MIN_SECRET_IN_REPLY);
        match reply {
            Value::String(text) => redact(text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.redact_reply(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(name, field)| (redact(name), self.redact_reply(field))).collect()
            }
            other => other,
        }
    }

    fn redact(&self, text: &str, min_length: usize) -> String {
        let secrets = self.secrets.iter().filter(|secret| secret.len() >= min_length);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
    }

    fn expand(&mut self, endpoint: &Endpoint, template: &str) -> Result<String, LlmError> {
        let mut value = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once("${") {
            let (variable, after) = after.split_once('}').ok_or_else(|| {
                LlmError::bad_endpoint(endpoint, "a header has `${` with no `}`. Write `${NAME}`")
            })?;
            value += before;
            value += &self.read_secret(endpoint, variable)?;
            rest = after;
        }
        Ok(value + rest)
    }

    fn read_secret(&mut self, endpoint: &Endpoint, variable: &str) -> Result<String, LlmError> {
        let is_name = variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if variable.is_empty() || !is_name {
            // Most likely the key itself, so it is not shown.
            let problem = "api_key_env and `${NAME}` take the name of an environment variable, not its value";
            return Err(LlmError::bad_endpoint(endpoint, problem));
        }
        let secret = std::env::var(variable).unwrap_or_default().trim().to_owned();
        if secret.is_empty() {
            return Err(LlmError::MissingVariable {
                label: endpoint.label.clone(),
                variable: variable.into(),
            });
        }
        // A server may echo it inside JSON text, or only the part after a scheme such as `Bearer`.
        let token = secret.rsplit(' ').next().unwrap_or(&secret);
        let escaped = token.escape_default().to_string();
        self.secrets.extend([secret.clone(), token.to_owned(), escaped.replace('/', "\\/"), escaped]);
        Ok(secret)
    }

    fn set_header(&mut self, endpoint: &Endpoint, name: &str, value: &str) -> Result<(), LlmError> {
        let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            let problem = format!(
                "the header `{}` has a character that HTTP forbids in its name or value. Look for a line break",
                printable(name)
            );
            return Err(LlmError::bad_endpoint(endpoint, problem));
        };
        value.set_sensitive(true);
        self.headers.insert(header, value);
        Ok(())
    }
}
