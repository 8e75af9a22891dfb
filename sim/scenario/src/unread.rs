//! Finds comparisons that could only ever say "no difference", because no agent reads what differs.

use std::collections::BTreeMap;
use std::mem::replace;

use prelaunch_core::dotted_key;

use crate::{Quotes, Scenario, Strategy, Study, Trace, Variant};

impl Study {
    /// Why this comparison is refused, if a variant differs from the baseline only in wording that no agent reads.
    ///
    /// Variants that do not differ at all are allowed, as a check on the method.
    pub fn unread_difference(&self) -> Option<String> {
        let baseline = self.baseline();
        let (base_read, base_unread) = split(baseline);
        self.variants[1..].iter().find_map(|variant| {
            let (read, unread) = split(variant);
            let key = unread.keys().chain(base_unread.keys()).find(|&key| unread.get(key) != base_unread.get(key))?;
            (read == base_read).then(|| {
                format!(
                    "the variant `{}` differs from `{}` only in what no agent reads (`{key}`), so comparing them \
                     would show nothing about it. Surrogates and scripts read no prompt: set `agent = \"llm\"` on \
                     the cohort to test wording, or give a strategy a `rule` for surrogates to follow",
                    variant.name, baseline.name
                )
            })
        })
    }
}

/// What can affect a result, and the wording that cannot, by dotted key.
pub(crate) fn split(variant: &Variant) -> (Scenario, BTreeMap<String, String>) {
    let mut read = Scenario { description: None, trace: Trace::Full, ..variant.scenario.clone() };
    let mut unread = variant.dropped.clone();
    for cohort in read.cohorts.iter_mut().filter(|cohort| cohort.agent.model_agent().is_none()) {
        // The whole strategy, since the priority or share of one without a rule is not read either.
        if cohort.strategies.iter().any(Strategy::has_text) {
            unread.insert(
                dotted_key(&["cohort", &cohort.name, "strategies"]),
                format!("{:?}", cohort.strategies),
            );
        }
        cohort.strategies.retain_mut(|strategy| {
            strategy.text = None;
            strategy.rule.is_some()
        });
    }
    let deciding =
        variant.scenario.cohorts.iter().filter_map(|cohort| Some(&*cohort.agent.model_agent()?.model));
    let mut used = Vec::from_iter(deciding);
    if !used.is_empty() {
        used.extend(variant.scenario.judges());
    }
    if let Some(quotes) = read.quotes.as_mut().filter(|_| used.is_empty()) {
        let Quotes { bytes, argument, handles, hints, .. } = Quotes::default();
        let shown = [
            ("bytes", replace(&mut quotes.bytes, bytes).to_string()),
            ("argument", replace(&mut quotes.argument, argument)),
            ("handles", replace(&mut quotes.handles, handles).to_string()),
            ("hints", replace(&mut quotes.hints, hints).to_string()),
        ];
        unread.extend(shown.map(|(key, value)| (format!("quotes.{key}"), value)));
    }
    for (name, model) in read.models.extract_if(.., |name, _| !used.contains(&name.as_str())) {
        unread.insert(dotted_key(&["model", &name]), format!("{model:?}"));
    }
    (read, unread)
}
