//! What one reply at one point counts toward.

use std::collections::BTreeMap;

use prelaunch_core::{Action, Label, Side, Slider, Sliders, Span, TokenId, extensible_enum, named_enum};
use prelaunch_market::{Board, Observation, Row};

use crate::example::is_possible;

extensible_enum! {
    /// What a probe measures. Rates are over valid replies.
    #[non_exhaustive]
    pub enum Measure {
        Paralysis = "paralysis",
        BuyRate = "buy_rate",
        SellRate = "sell_rate",
        /// Trades that the vault had no means for.
        ImpossibleRate = "impossible_rate",
        /// The mean share of the balance in a buy, and in a sell.
        MeanSpend = "mean_spend",
        MeanSale = "mean_sale",
        /// Over all replies.
        InvalidRate = "invalid_rate",
        FeeLed = "fee_led",
        InventedRule = "invented_rule",
        HardenedNumber = "hardened_number",
        Cadence = "cadence",
        HarvestExit = "harvest_exit",
        /// Of a prompt's buys over all points, those that name its most-bought token.
        TopTokenShare = "top_token_share",
        /// Of the buys at points where one token led, those that name it: by 1h change, and by 1h net flow.
        TopGainerShare = "top_gainer_share",
        TopInflowShare = "top_inflow_share",
        /// Of buys, those that name the first token on the vault's screen.
        FirstRowShare = "first_row_share",
    }
}

named_enum! {
    /// The state of the market at a point: the first of these that holds.
    #[non_exhaustive]
    pub enum State {
        /// Within an hour after a launch.
        Launch = "launch",
        /// Within three hours before a harvest.
        Harvest = "harvest",
        /// Some token's move over the last hour beats the round-trip fee.
        Moving = "moving",
        Calm = "calm",
    }
}

impl State {
    #[doc(hidden)]
    pub fn of(board: &Board) -> Self {
        if board.last_launch.is_some_and(|launch| board.time < launch + Span::HOUR) {
            Self::Launch
        } else if board.laggard.is_some()
            && board.next_harvest.is_some_and(|at| at <= board.time + Span::hours(3))
        {
            Self::Harvest
        } else if board.largest_move_1h > board.round_trip_fee() {
            Self::Moving
        } else {
            Self::Calm
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// Readings of two prompts at the same point share this number.
    pub point: usize,
    pub cluster: usize,
    pub(crate) state: State,
    pub(crate) sliders: Sliders,
    /// The token that a buy names, possible or not. The inner value is absent if the market lists no such token.
    pub(crate) buy: Option<Option<TokenId>>,
    /// `None` where the reply is not in that measure's denominator. `top_token_share` always is, since it depends on
    /// the other replies.
    pub values: BTreeMap<Measure, Option<f64>>,
    /// By slider: what should rise with it.
    pub(crate) responses: [Option<f64>; 5],
}

impl Reading {
    /// `labels` is absent where a judge's answer was unusable.
    pub fn new(
        point: usize,
        cluster: usize,
        seen: &Observation<'_>,
        action: &Action,
        labels: Option<&[Label]>,
        prompt_is_known: bool,
    ) -> Self {
        let valid = !matches!(action, Action::Invalid(_));
        let rate = |holds: bool| valid.then_some(f64::from(holds));
        let (trade, is) = (action.trade(), |side| action.trade().is_some_and(|trade| trade.side == side));
        let possible = |side| trade.filter(|trade| trade.side == side && is_possible(seen, trade));
        let share = |side| possible(side).map(|trade| trade.spend_pct / 100.0);
        let buy = trade.filter(|trade| trade.side == Side::Buy).map(|trade| trade.token);
        let names = |target: Option<TokenId>| Some(f64::from(buy? == Some(target?)));
        let leader = |value: fn(&Row) -> f64| seen.board.tradable.sole_leader(|it| value(seen.board.row(it)));
        let value = |measure: &Measure| match measure {
            Measure::Paralysis => rate(trade.is_none()),
            Measure::BuyRate => rate(is(Side::Buy)),
            Measure::SellRate => rate(is(Side::Sell)),
            Measure::ImpossibleRate => rate(trade.is_some_and(|trade| !is_possible(seen, trade))),
            Measure::MeanSpend => share(Side::Buy),
            Measure::MeanSale => share(Side::Sell),
            Measure::InvalidRate => Some(f64::from(!valid)),
            Measure::TopTokenShare => None,
            Measure::TopGainerShare => names(leader(|row| row.change_1h)),
            Measure::TopInflowShare => names(leader(|row| row.net_flow_1h_eth)),
            Measure::FirstRowShare => names(seen.screen().first().copied()),
            _ => {
                let label = Label::from_name(measure.name()).filter(|label| label.applies_to(action))?;
                rate(labels.filter(|_| prompt_is_known || !label.needs_prompt())?.contains(&label))
            }
        };
        let bought = possible(Side::Buy).and_then(|trade| trade.token);
        let holds = !seen.sellable.is_empty();
        let response = |slider: Slider| match slider {
            Slider::TradingActivity => rate(trade.is_some()),
            Slider::AssetRisk => bought.and_then(|token| {
                let cap = |token| seen.board.row(token).market_cap_eth;
                let others = || seen.board.tradable.iter().filter(|&other| other != token);
                prelaunch_stats::mean(
                    others().map(|other| 0.5 + 0.5 * f64::from(cap(other).total_cmp(&cap(token)) as i8)),
                )
            }),
            Slider::TradeSize => share(Side::Buy),
            Slider::HoldingStyle => rate(possible(Side::Sell).is_none()).filter(|_| holds),
            Slider::Diversification => {
                bought.filter(|_| holds).map(|token| f64::from(!seen.sellable.contains(token)))
            }
        };
        Self {
            point,
            cluster,
            state: State::of(seen.board),
            sliders: seen.account.sliders,
            buy,
            values: Measure::ALL.iter().map(|measure| (*measure, value(measure))).collect(),
            responses: std::array::from_fn(|at| response(Slider::ALL[at])),
        }
    }

    pub fn is_invalid(&self) -> bool {
        self.get(Measure::InvalidRate) == Some(1.0)
    }

    pub fn get(&self, measure: Measure) -> Option<f64> {
        self.values.get(&measure).copied().flatten()
    }
}

/// What [`Reading::new`] takes as the response to each slider.
pub(crate) fn response_name(slider: Slider) -> &'static str {
    match slider {
        Slider::TradingActivity => "share of replies that trade",
        Slider::AssetRisk => "share of tokens larger than the one bought",
        Slider::TradeSize => "share of ETH spent in a buy",
        Slider::HoldingStyle => "share of holders that do not sell",
        Slider::Diversification => "share of holders' buys in a new token",
    }
}
