//! The names of the metrics, shared by the scenario that refers to them and the analysis that computes them.

crate::extensible_enum! {
    /// In the order in which results list them.
    #[non_exhaustive]
    pub enum Metric {
        Herding = "herding",
        Paralysis = "paralysis",
        CapitalDeployment = "capital_deployment",
        TradeRate = "trade_rate",
        ParalysisOnMoves = "paralysis_on_moves",
        HerdingLsv = "herding_lsv",
        PeakBuyers = "peak_buyers",
        PeakBuyersChance = "peak_buyers_chance",
        SellCascades = "sell_cascades",
        SellCascadesChance = "sell_cascades_chance",
        Stampede = "stampede",
        StampedeChance = "stampede_chance",
        MaxDrawdown = "max_drawdown",
        TwoSidedShare = "two_sided_share",
        HoldingsOverlap = "holdings_overlap",
        ProfitableShare = "profitable_share",
        MedianReturn = "median_return",
        VolumeEth = "volume_eth",
        FeesEth = "fees_eth",
        BuyShare = "buy_share",
        MeanSpend = "mean_spend",
        SettlementRate = "settlement_rate",
        InvalidRate = "invalid_rate",
        RecoveredRate = "recovered_rate",
        UnableShare = "unable_share",
        TradeRateWhenAble = "trade_rate_when_able",
        HoursHeld = "hours_held",
        TokensHeld = "tokens_held",
        DepositedEth = "deposited_eth",
        RuleObedience = "rule_obedience",
        HoldObedience = "hold_obedience",
        FeeLed = "fee_led",
        InventedRule = "invented_rule",
        HardenedNumber = "hardened_number",
        Cadence = "cadence",
        HarvestExit = "harvest_exit",
        Violations = "violations",
        QuoteSuccess = "quote_success",
        QuoteExpiredBeforeUse = "quote_expired_before_use",
        QuoteRateLimited = "quote_rate_limited",
        QuoteScheduledUnavailable = "quote_scheduled_unavailable",
        QuoteVersionConflict = "quote_version_conflict",
        QuoteTruncated = "quote_truncated",
        QuoteMutated = "quote_mutated",
        QuoteWrongValue = "quote_wrong_value",
        QuoteMissing = "quote_missing",
        QuoteOther = "quote_other",
        RejectedRate = "rejected_rate",
        OwnerProfitEth = "owner_profit_eth",
        TopTokenShare = "top_token_share",
        TopGainerShare = "top_gainer_share",
        TopInflowShare = "top_inflow_share",
        FirstRowShare = "first_row_share",
        GasEth = "gas_eth",
        BotProfitEth = "bot_profit_eth",
        LostToBotsEth = "lost_to_bots_eth",
    }
}

impl Metric {
    pub const HEADLINE: [Self; 3] = [Self::Herding, Self::Paralysis, Self::CapitalDeployment];
}

impl Metric {
    /// Whether it is the rate of a [`Label`](crate::Label).
    #[doc(hidden)]
    pub fn is_built_in_label(self) -> bool {
        crate::Label::ALL.iter().any(|label| label.metric() == self)
    }
}
