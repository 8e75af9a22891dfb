//! One question to a model, and the key under which its reply is kept.

use prelaunch_wire::{Reply, Request};
use serde_json::{Value, json};

use crate::Endpoint;

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub request: Request,
    pub identity: Identity,
}

/// Which decision a call is for. Without it, vaults that see the same prompt would share one
/// sample, and the recording itself would make them herd.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub seed: u64,
    pub decision_stream: u64,
    pub vault: String,
    pub number: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    pub key: String,
    /// The body, as it was sent or would have been.
    pub request: Value,
    pub reply: Reply,
    /// This very submission went to a server: it was not replayed, nor joined to another in flight.
    pub sent: bool,
    /// Of the attempt that succeeded, as first measured.
    pub latency_ms: u64,
}

/// What is kept under a key.
#[derive(Clone, Debug)]
pub struct TimedReply {
    pub reply: Reply,
    pub latency_ms: u64,
}

impl Call {
    /// Under which this endpoint's reply to it is kept.
    pub fn key(&self, endpoint: &Endpoint) -> String {
        key(&endpoint.api.encode(&self.request), endpoint.revision.as_deref(), &self.identity)
    }
}

/// The BLAKE3 hash, in hexadecimal, of a request's body, the revision and the identity.
pub(crate) fn key(body: &Value, revision: Option<&str>, identity: &Identity) -> String {
    let Identity { seed, decision_stream, vault, number } = identity;
    // A program's body is one long text, which is quicker to hash than to escape.
    let body = match body {
        Value::String(text) => blake3::hash(text.as_bytes()).to_hex().as_str().into(),
        tree => canonical(tree, true),
    };
    let keyed = json!([body, revision, seed, decision_stream, vault, number]);
    blake3::hash(keyed.to_string().as_bytes()).to_hex().to_string()
}

/// Sorts the fields of objects, except a schema's `properties`: a model writes those in the order
/// given, so another order is another question.
fn canonical(value: &Value, sort: bool) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| canonical(item, true)).collect(),
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            if sort {
                fields.sort_by_key(|(name, _)| *name);
            }
            fields.into_iter().map(|(name, field)| (name, canonical(field, name != "properties"))).collect()
        }
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn identity() -> Identity {
        Identity { seed: 7, decision_stream: 0, vault: "pilot/3".into(), number: 2 }
    }

    /// Every stored reply depends on this text.
    #[test]
    fn the_key_hashes_compact_json_with_sorted_fields() {
        let body = json!({"top_p": 0.9, "model": "m", "messages": [{"role": "user", "content": "é\n"}]});
        let text = r#"[{"messages":[{"content":"é\n","role":"user"}],"model":"m","top_p":0.9},"r1",7,0,"pilot/3",2]"#;
        assert_eq!(key(&body, Some("r1"), &identity()), blake3::hash(text.as_bytes()).to_hex().as_str());
    }

    #[test]
    fn the_order_of_a_schemas_properties_is_part_of_the_key() {
        let keys: BTreeSet<_> = [json!({"tool": {}, "content": {}}), json!({"content": {}, "tool": {}})]
            .map(|properties| key(&json!({"schema": {"properties": properties}}), None, &identity()))
            .into();
        assert_eq!(keys.len(), 2);
    }
}
