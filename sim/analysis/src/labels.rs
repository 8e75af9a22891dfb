//! The rate of each label, over the replies that could get it.

use std::iter::zip;
use std::ops::AddAssign;

use prelaunch_core::{Action, Label};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LabelCounts {
    /// By label.
    given: [u64; Label::ALL.len()],
    eligible: [u64; Label::ALL.len()],
}

impl LabelCounts {
    /// Without `prompt_is_known`, the reply counts for no label that needs the prompt.
    pub fn record(&mut self, action: &Action, labels: &[Label], prompt_is_known: bool) {
        for &label in Label::ALL
            .iter()
            .filter(|label| label.applies_to(action) && (prompt_is_known || !label.needs_prompt()))
        {
            self.eligible[label as usize] += 1;
            self.given[label as usize] += u64::from(labels.contains(&label));
        }
    }

    pub fn given(&self, label: Label) -> u64 {
        self.given[label as usize]
    }

    pub fn eligible(&self, label: Label) -> u64 {
        self.eligible[label as usize]
    }

    /// `None` if no reply could get it.
    pub fn rate(&self, label: Label) -> Option<f64> {
        let eligible = self.eligible(label);
        (eligible > 0).then(|| self.given(label) as f64 / eligible as f64)
    }
}

impl AddAssign for LabelCounts {
    fn add_assign(&mut self, other: Self) {
        zip(&mut self.given, other.given).for_each(|(total, count)| *total += count);
        zip(&mut self.eligible, other.eligible).for_each(|(total, count)| *total += count);
    }
}
