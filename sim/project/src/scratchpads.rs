//! What a program last returned for each vault of one run. The program itself then needs to keep no state.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};

use serde_json::Value;

/// A run that starts again rebuilds them from its recorded replies.
#[derive(Default)]
pub struct Scratchpads(BTreeMap<String, Scratchpad>);

#[derive(Default)]
struct Scratchpad {
    value: Value,
    /// From the vault's latest decision. It closes without a value if that leaves the scratchpad alone.
    update: Option<Receiver<Value>>,
}

impl Scratchpads {
    /// It is null at first. If the vault's last decision is still with the program, this waits for its reply.
    pub fn of(&mut self, vault: &str) -> &Value {
        let Some(own) = self.0.get_mut(vault) else { return &Value::Null };
        if let Some(value) = own.update.take().and_then(|update| update.recv().ok()) {
            own.value = value;
        }
        &own.value
    }

    /// Where the reply to the vault's next decision is to put its scratchpad.
    pub(crate) fn next_of(&mut self, vault: &str) -> Sender<Value> {
        let (sender, update) = channel();
        self.0.entry(vault.to_owned()).or_default().update = Some(update);
        sender
    }
}
