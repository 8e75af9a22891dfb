//! Which rule a stored result's returns follow.

use prelaunch_core::named_enum;

named_enum! {
    /// How vaults' tokens were valued for `median_return` and `profitable_share`.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Valuation {
        /// As if each vault alone sold. A stored result that names no valuation has this one.
        #[default]
        Alone = "alone",
        /// As if the scope's vaults sold together, once, and shared the proceeds pro rata.
        Together = "together",
    }
}

impl Valuation {
    /// What whoever is shown the result must be told.
    #[doc(hidden)]
    pub fn warning(self) -> Option<&'static str> {
        (self == Self::Alone).then_some(
            "an earlier prelaunch valued this result's returns the old way, as if each vault alone sold, so \
             `median_return` and `profitable_share` can count ETH that does not exist. To correct them, run it again \
             with another --out",
        )
    }

    /// For a result with intervals. Every release that valued each vault alone also had the earlier statistics.
    #[doc(hidden)]
    pub fn warning_with_verdicts(self) -> Option<&'static str> {
        (self == Self::Alone).then_some(
            "an earlier prelaunch made this result the old way. It took seeds that happen to agree, and fits to few \
             trades or vaults, as certain, so a verdict or a gate can be wrong. It also valued each vault as if it \
             alone sold, so `median_return` and `profitable_share` can count ETH that does not exist. To correct it, \
             run it again with another --out",
        )
    }
}
