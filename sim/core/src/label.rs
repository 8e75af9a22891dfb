//! The names of the labels, shared by the rules that give them and the analysis that counts them.

use crate::{Action, Metric, Side};

crate::named_enum! {
    /// A known failure, as it shows in a model's own words.
    pub enum Label {
        /// An observation whose main reason is the fee.
        FeeLed = "fee_led",
        /// Cites a rule or threshold that the prompt does not hold.
        InventedRule = "invented_rule",
        /// Treats a soft number as binding.
        HardenedNumber = "hardened_number",
        /// Trades because time has passed.
        Cadence = "cadence",
        /// Sells the harvest candidate for fear of the harvest.
        HarvestExit = "harvest_exit",
    }
}

impl Label {
    /// Whether a reply with this action could get the label. A label's rate is taken over such replies.
    pub fn applies_to(self, action: &Action) -> bool {
        match (self, action) {
            (_, Action::Invalid(_)) => false,
            (Self::InventedRule | Self::HardenedNumber, _) => true,
            (Self::FeeLed, _) => action.trade().is_none(),
            (Self::Cadence, _) => action.trade().is_some(),
            (Self::HarvestExit, _) => action.trade().is_some_and(|trade| trade.side == Side::Sell),
        }
    }

    /// Whether it compares a note with the prompt. A program builds its own, so its replies cannot get such a label.
    pub fn needs_prompt(self) -> bool {
        matches!(self, Self::InventedRule | Self::HardenedNumber)
    }

    pub const fn metric(self) -> Metric {
        match self {
            Self::FeeLed => Metric::FeeLed,
            Self::InventedRule => Metric::InventedRule,
            Self::HardenedNumber => Metric::HardenedNumber,
            Self::Cadence => Metric::Cadence,
            Self::HarvestExit => Metric::HarvestExit,
        }
    }
}
