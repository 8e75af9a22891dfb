//! Reads the values of a merged tree, with messages that say where a fault is and how to mend it.

mod item;
mod literal;
mod values;

use std::cell::RefCell;
use std::collections::BTreeMap;

use prelaunch_core::Time;

pub(crate) use item::Item;

use crate::Token;
use crate::error::printable;

/// What reading one variant finds, besides its scenario.
#[derive(Default)]
pub(crate) struct Findings {
    pub warnings: Vec<String>,
    /// See `Variant::dropped`.
    pub dropped: BTreeMap<String, String>,
}

/// What any key may need to know about the rest of its scenario. An item passes it on to those inside it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub end: Time,
    /// Empty until the market has been read.
    pub tokens: &'a [Token],
    /// The keys that belong to the study, such as `[experiment]`, have nowhere to put a warning.
    pub findings: Option<&'a RefCell<Findings>>,
}

impl Item<'_> {
    /// `problem` finishes a sentence that starts with the key.
    pub fn warn(&self, problem: &str) {
        self.record(|findings| findings.warnings.push(printable(&format!("`{}` {problem}", self.path))));
    }

    pub fn warn_if_late(&self, time: Time) {
        if time >= self.scope.end {
            self.warn(&format!("is {time}, which a run of {} never reaches", self.scope.end));
        }
    }

    pub fn record(&self, add: impl FnOnce(&mut Findings)) {
        debug_assert!(self.scope.findings.is_some(), "a finding about `{}` would be lost", self.path);
        if let Some(findings) = self.scope.findings {
            add(&mut findings.borrow_mut());
        }
    }
}
