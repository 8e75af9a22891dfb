//! The named features of an observation. Each lies within -1 to 1, so that weights can be read side by side.
//!
//! Stored profiles refer to these by name: a feature may be added, and never changed.

use prelaunch_core::{Side, Slider, Span, Time, TokenId, named_enum};
use prelaunch_market::Observation;
use prelaunch_scenario::Priority;

named_enum! {
    /// For the choice between trading and observing.
    pub enum ActFeature {
        Bias = "bias",
        TradingActivity = "trading_activity",
        TradingActivitySquared = "trading_activity_squared",
        AssetRisk = "asset_risk",
        TradeSize = "trade_size",
        HoldingStyle = "holding_style",
        Diversification = "diversification",
        CashShare = "cash_share",
        NoPosition = "no_position",
        Fee = "fee",
        MoveBeatsFee = "move_beats_fee",
        LargestMove = "largest_move",
        Momentum = "momentum",
        Volatility = "volatility",
        CrowdActivity = "crowd_activity",
        NewLaunch = "new_launch",
        HarvestNear = "harvest_near",
        HoldsHarvestSource = "holds_harvest_source",
        Gain = "gain",
        Loss = "loss",
        JustTraded = "just_traded",
        Unable = "unable",
        HighRuleCalls = "high_rule_calls",
        MediumRuleCalls = "medium_rule_calls",
        LowRuleCalls = "low_rule_calls",
    }
}

named_enum! {
    /// For the choice of side and token.
    pub enum ChoiceFeature {
        Buy = "buy",
        BuyCashShare = "buy_cash_share",
        BuyHoldingStyle = "buy_holding_style",
        BuyChange5m = "buy_change_5m",
        BuyChange1h = "buy_change_1h",
        BuyNetFlow = "buy_net_flow",
        BuyCrowd = "buy_crowd",
        BuyVolatility = "buy_volatility",
        BuyVolatilityByRisk = "buy_volatility_by_risk",
        BuySmall = "buy_small",
        BuySmallByRisk = "buy_small_by_risk",
        BuyNew = "buy_new",
        BuyNewByRisk = "buy_new_by_risk",
        BuyHeld = "buy_held",
        BuyBeyondSpread = "buy_beyond_spread",
        BuyConcentrationByDiversification = "buy_concentration_by_diversification",
        BuyHarvestSource = "buy_harvest_source",
        BuyHarvestTarget = "buy_harvest_target",
        BuyRow = "buy_row",
        BuyFirstRow = "buy_first_row",
        SellChange1h = "sell_change_1h",
        SellNetFlow = "sell_net_flow",
        SellGain = "sell_gain",
        SellLoss = "sell_loss",
        SellTimeHeld = "sell_time_held",
        SellWithinMinHold = "sell_within_min_hold",
        SellConcentration = "sell_concentration",
        SellBeyondSpread = "sell_beyond_spread",
        SellHarvestSource = "sell_harvest_source",
        SellHarvestTarget = "sell_harvest_target",
        RuleForbids = "rule_forbids",
        HighRuleCalls = "high_rule_calls",
        MediumRuleCalls = "medium_rule_calls",
        LowRuleCalls = "low_rule_calls",
        BuyCashOverThird = "buy_cash_over_third",
        BuyCashOverTwoThirds = "buy_cash_over_two_thirds",
        BuyBest1h = "buy_best_1h",
        BuyWorst1h = "buy_worst_1h",
        SellBest = "sell_best",
        SellWorst = "sell_worst",
    }
}

named_enum! {
    /// For the choice of how much.
    pub enum SizeFeature {
        Buy = "buy",
        BuyTradeSize = "buy_trade_size",
        BuyTradeSizeSquared = "buy_trade_size_squared",
        BuyCashShare = "buy_cash_share",
        BuyChange1h = "buy_change_1h",
        Sell = "sell",
        SellTradeSize = "sell_trade_size",
        SellGain = "sell_gain",
        SellHarvestSource = "sell_harvest_source",
    }
}

pub const ACT_FEATURES: usize = ActFeature::ALL.len();
pub const CHOICE_FEATURES: usize = ChoiceFeature::ALL.len();
pub const SIZE_FEATURES: usize = SizeFeature::ALL.len();

/// The values at which a feature reaches one half.
const NOTABLE_MOVE: f64 = 0.1;
const NOTABLE_MOVE_5M: f64 = 0.03;
const NOTABLE_GAIN: f64 = 0.25;
const NOTABLE_VOLATILITY: f64 = 0.05;
const NOTABLE_TRADES_PER_VAULT: f64 = 0.1;
const NOTABLE_FLOW_OF_POOL: f64 = 0.05;
/// The `fee` feature is 0 at this fee.
const USUAL_FEE: f64 = 0.023;

/// A trade that the vault has the means for.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub side: Side,
    pub token: TokenId,
    /// Added to the score with no weight, so that the odds of a side do not depend on how many tokens it offers.
    pub offset: f64,
    pub features: [f64; CHOICE_FEATURES],
}

#[inline]
pub fn act(seen: &Observation<'_>) -> [f64; ACT_FEATURES] {
    use ActFeature as F;
    let (board, account, situation) = (seen.board, seen.account, seen.situation());
    let slider = |slider| account.sliders[slider].centred();
    let calls = |priority| flag(seen.duty.call.is_some_and(|call| call.priority == priority));
    let cost: f64 = account.positions.iter().map(|position| position.cost_eth).sum();
    let gain = if cost > 0.0 { softsign(seen.tokens_eth - cost, NOTABLE_GAIN * cost) } else { 0.0 };
    let harvest_near = harvest_near(seen);
    let holds_source = board.laggard.is_some_and(|source| seen.sellable.contains(source));
    let usual_trades = NOTABLE_TRADES_PER_VAULT * f64::from(board.running_vaults.max(1));

    let mut x = [0.0; ACT_FEATURES];
    let mut set = |feature: F, value: f64| x[feature as usize] = value;
    set(F::Bias, 1.0);
    set(F::TradingActivity, slider(Slider::TradingActivity));
    set(F::TradingActivitySquared, slider(Slider::TradingActivity) * slider(Slider::TradingActivity));
    set(F::AssetRisk, slider(Slider::AssetRisk));
    set(F::TradeSize, slider(Slider::TradeSize));
    set(F::HoldingStyle, slider(Slider::HoldingStyle));
    set(F::Diversification, slider(Slider::Diversification));
    set(F::CashShare, cash_share(seen));
    set(F::NoPosition, flag(seen.sellable.is_empty()));
    set(F::Fee, softsign(board.fee.to_f64() - USUAL_FEE, USUAL_FEE));
    set(F::MoveBeatsFee, flag(situation.moving));
    set(F::LargestMove, softsign(board.largest_move_1h, NOTABLE_MOVE));
    set(F::Momentum, softsign(board.mean_change_1h, NOTABLE_MOVE));
    set(F::Volatility, softsign(board.mean_volatility_1h, NOTABLE_VOLATILITY));
    set(F::CrowdActivity, softsign(board.trades_5m.into(), usual_trades));
    set(F::NewLaunch, recency(seen, board.last_launch));
    set(F::HarvestNear, harvest_near);
    set(F::HoldsHarvestSource, flag(holds_source) * harvest_near);
    set(F::Gain, gain.max(0.0));
    set(F::Loss, (-gain).max(0.0));
    set(F::JustTraded, recency(seen, account.last_trade));
    set(F::Unable, flag(!situation.able));
    set(F::HighRuleCalls, calls(Priority::High));
    set(F::MediumRuleCalls, calls(Priority::Medium));
    set(F::LowRuleCalls, calls(Priority::Low));
    x
}

/// Buys in the order of the vault's screen, then sells.
pub fn for_each_candidate(seen: &Observation<'_>, mut visit: impl FnMut(&Candidate)) {
    let shared = Shared::of(seen);
    if !seen.buyable.is_empty() {
        let screen = seen.screen();
        let offset = -libm::log(screen.len() as f64);
        for (row, &token) in screen.iter().enumerate() {
            let mut candidate = Candidate::new(seen, Side::Buy, token, offset);
            candidate.describe_buy(seen, &shared, row, screen.len());
            visit(&candidate);
        }
    }
    let offset = -libm::log(seen.sellable.len().max(1) as f64);
    for token in seen.sellable.iter() {
        let mut candidate = Candidate::new(seen, Side::Sell, token, offset);
        candidate.describe_sell(seen, &shared);
        visit(&candidate);
    }
}

pub fn size(seen: &Observation<'_>, side: Side, token: TokenId) -> [f64; SIZE_FEATURES] {
    use SizeFeature as F;
    let level = seen.account.sliders[Slider::TradeSize].centred();
    let mut x = [0.0; SIZE_FEATURES];
    let mut set = |feature: F, value: f64| x[feature as usize] = value;
    if side == Side::Buy {
        set(F::Buy, 1.0);
        set(F::BuyTradeSize, level);
        set(F::BuyTradeSizeSquared, level * level);
        set(F::BuyCashShare, cash_share(seen));
        set(F::BuyChange1h, softsign(seen.board.row(token).change_1h, NOTABLE_MOVE));
    } else {
        let gain = seen.account.position(token).map_or(0.0, |position| seen.gain(position));
        set(F::Sell, 1.0);
        set(F::SellTradeSize, level);
        set(F::SellGain, softsign(gain, NOTABLE_GAIN));
        set(F::SellHarvestSource, flag(seen.board.laggard == Some(token)) * harvest_near(seen));
    }
    x
}

/// What every candidate at one poll needs.
struct Shared {
    cash_share: f64,
    harvest_near: f64,
    mean_cap: f64,
    /// How many more tokens the vault holds than its `diversification` level.
    beyond_spread: f64,
    /// The worst and the best: tokens by their last hour, and positions by their gain. Models often choose by rank.
    movers: [Option<TokenId>; 2],
    positions: [Option<TokenId>; 2],
}

impl Shared {
    fn of(seen: &Observation<'_>) -> Self {
        let board = seen.board;
        let caps: f64 = board.tradable.iter().map(|token| board.row(token).market_cap_eth).sum();
        let sellable =
            seen.account.positions.iter().filter(|position| seen.sellable.contains(position.token));
        Self {
            movers: extremes(seen.buyable.iter().map(|token| (token, board.row(token).change_1h))),
            positions: extremes(sellable.map(|position| (position.token, seen.gain(position)))),
            cash_share: cash_share(seen),
            harvest_near: harvest_near(seen),
            mean_cap: caps / board.tradable.len() as f64,
            beyond_spread: seen.sellable.len() as f64
                - f64::from(seen.account.sliders[Slider::Diversification].get()),
        }
    }
}

impl Candidate {
    fn new(seen: &Observation<'_>, side: Side, token: TokenId, offset: f64) -> Self {
        let mut candidate = Self { side, token, offset, features: [0.0; CHOICE_FEATURES] };
        candidate.set(ChoiceFeature::RuleForbids, flag(seen.duty.forbids(side, token)));
        match seen.duty.call.filter(|call| call.is_for(side, token)).map(|call| call.priority) {
            Some(Priority::High) => candidate.set(ChoiceFeature::HighRuleCalls, 1.0),
            Some(Priority::Medium) => candidate.set(ChoiceFeature::MediumRuleCalls, 1.0),
            Some(Priority::Low) => candidate.set(ChoiceFeature::LowRuleCalls, 1.0),
            None => {}
        }
        candidate
    }

    fn describe_buy(&mut self, seen: &Observation<'_>, shared: &Shared, place: usize, places: usize) {
        use ChoiceFeature as F;
        let (board, token, row) = (seen.board, self.token, seen.board.row(self.token));
        let slider = |slider| seen.account.sliders[slider].centred();
        let risk = slider(Slider::AssetRisk);
        let volatility = softsign(row.volatility_1h - board.mean_volatility_1h, NOTABLE_VOLATILITY);
        let small = (shared.mean_cap - row.market_cap_eth) / (shared.mean_cap + row.market_cap_eth);
        let (new, held) = (recency(seen, row.launch_at), seen.sellable.contains(token));
        self.set(F::Buy, 1.0);
        self.set(F::BuyCashShare, shared.cash_share);
        self.set(F::BuyHoldingStyle, slider(Slider::HoldingStyle));
        self.set(F::BuyChange5m, softsign(row.change_5m, NOTABLE_MOVE_5M));
        self.set(F::BuyChange1h, softsign(row.change_1h, NOTABLE_MOVE));
        self.set(F::BuyNetFlow, softsign(row.net_flow_1h_eth, NOTABLE_FLOW_OF_POOL * row.pool_eth));
        self.set(F::BuyCrowd, f64::from(row.trades_5m) / f64::from(board.trades_5m.max(1)));
        self.set(F::BuyVolatility, volatility);
        self.set(F::BuyVolatilityByRisk, volatility * risk);
        self.set(F::BuySmall, small);
        self.set(F::BuySmallByRisk, small * risk);
        self.set(F::BuyNew, new);
        self.set(F::BuyNewByRisk, new * risk);
        self.set(F::BuyHeld, flag(held));
        self.set(F::BuyBeyondSpread, flag(!held) * softsign((shared.beyond_spread + 1.0).max(0.0), 1.0));
        self.set(
            F::BuyConcentrationByDiversification,
            concentration(seen, token) * slider(Slider::Diversification),
        );
        self.set(F::BuyHarvestSource, flag(board.laggard == Some(token)) * shared.harvest_near);
        self.set(F::BuyHarvestTarget, flag(board.leader == Some(token)) * shared.harvest_near);
        self.set(F::BuyRow, (2.0 * place as f64 + 1.0) / places as f64 - 1.0);
        self.set(F::BuyFirstRow, flag(place == 0));
        self.set(F::BuyCashOverThird, (1.5 * shared.cash_share - 0.5).max(0.0));
        self.set(F::BuyCashOverTwoThirds, (3.0 * shared.cash_share - 2.0).max(0.0));
        self.set(F::BuyWorst1h, flag(shared.movers[0] == Some(token)));
        self.set(F::BuyBest1h, flag(shared.movers[1] == Some(token)));
    }

    fn describe_sell(&mut self, seen: &Observation<'_>, shared: &Shared) {
        use ChoiceFeature as F;
        let (board, token, row) = (seen.board, self.token, seen.board.row(self.token));
        let position = seen.account.position(token).expect("what can be sold is held");
        let gain = softsign(seen.gain(position), NOTABLE_GAIN);
        let ruled = seen.duty.call.is_some_and(|call| call.is_for(Side::Sell, token));
        self.set(F::SellChange1h, softsign(row.change_1h, NOTABLE_MOVE));
        self.set(F::SellNetFlow, softsign(row.net_flow_1h_eth, NOTABLE_FLOW_OF_POOL * row.pool_eth));
        self.set(F::SellWorst, flag(shared.positions[0] == Some(token)));
        self.set(F::SellBest, flag(shared.positions[1] == Some(token)));
        self.set(F::SellGain, gain.max(0.0));
        self.set(F::SellLoss, (-gain).max(0.0));
        self.set(F::SellTimeHeld, softsign((board.time - position.since).as_hours(), 24.0));
        self.set(F::SellWithinMinHold, flag(seen.fresh.contains(token) && !ruled));
        self.set(F::SellConcentration, concentration(seen, token));
        self.set(F::SellBeyondSpread, softsign(shared.beyond_spread, 1.0));
        self.set(F::SellHarvestSource, flag(board.laggard == Some(token)) * shared.harvest_near);
        self.set(F::SellHarvestTarget, flag(board.leader == Some(token)) * shared.harvest_near);
    }

    #[inline]
    fn set(&mut self, feature: ChoiceFeature, value: f64) {
        self.features[feature as usize] = value;
    }
}

#[inline]
fn cash_share(seen: &Observation<'_>) -> f64 {
    seen.cash_eth / (seen.cash_eth + seen.tokens_eth).max(f64::MIN_POSITIVE)
}

/// The tokens with the lowest and the highest value, or neither if all are equal.
fn extremes(mut values: impl Iterator<Item = (TokenId, f64)>) -> [Option<TokenId>; 2] {
    let Some(first) = values.next() else { return [None; 2] };
    let [low, high] = values.fold([first; 2], |[low, high], next| {
        [if next.1 < low.1 { next } else { low }, if next.1 > high.1 { next } else { high }]
    });
    [low, high].map(|(token, _)| (low.1 < high.1).then_some(token))
}

/// The token's share of the vault's value.
fn concentration(seen: &Observation<'_>, token: TokenId) -> f64 {
    let position = seen.account.position(token);
    position.map_or(0.0, |position| seen.value_eth(position) / (seen.cash_eth + seen.tokens_eth))
}

/// 1 at the harvest, one half three hours before it, and 0 when none is coming.
#[inline]
fn harvest_near(seen: &Observation<'_>) -> f64 {
    let harvest = seen.board.next_harvest.filter(|_| seen.board.laggard.is_some());
    harvest.map_or(0.0, |at| cauchy_kernel(Span(at.0.saturating_sub(seen.board.time.0)), Span::hours(3)))
}

/// 1 at that time, one half an hour after it, and 0 if there was none.
#[inline]
fn recency(seen: &Observation<'_>, then: Option<Time>) -> f64 {
    then.map_or(0.0, |then| cauchy_kernel(seen.board.time - then, Span::HOUR))
}

#[inline]
fn cauchy_kernel(distance: Span, half: Span) -> f64 {
    let (distance, half) = (f64::from(distance.0), f64::from(half.0));
    half * half / (half * half + distance * distance)
}

/// Keeps the sign, and is one half at `notable`. It is rational because `tanh` would cost more than all the rest.
#[inline]
fn softsign(value: f64, notable: f64) -> f64 {
    // `notable` is 0 for the flow of an emptied pool.
    if value == 0.0 { 0.0 } else { value / (value.abs() + notable) }
}

#[inline]
fn flag(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}
