//! The numbers that a prompt can show, under the names of its variables and in the same units.
//!
//! Stored profiles refer to these by name: a field may be added, and never changed.

use prelaunch_core::{Share, Side, Slider, Time, TokenId};
use prelaunch_market::{Horizon, Shown, Stage};
use prelaunch_scenario::Priority;

/// How a field's value is put into words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Eth,
    Percent,
    /// Infinite where the event never happened, or is never to come.
    Seconds,
    Number,
    /// A slider's, from 1 to 5. Each level is its own wording, so they need not be in order.
    Level,
    /// 1 or 0. It holds the words for 0, and the field's own are those for 1.
    Flag(&'static str),
}

/// Each entry is a name, a unit and words. One that is no variable itself also lists the variables that reveal it.
macro_rules! fields {
    ($(#[$meta:meta])* $name:ident {
        $($variant:ident = $text:literal, $unit:expr, $words:literal $(, from $($variable:literal)|+)?;)+
    }) => {
        prelaunch_core::named_enum! { $(#[$meta])* pub enum $name { $($variant = $text,)+ } }

        impl $name {
            pub fn unit(self) -> Unit {
                use Unit::*;
                match self { $(Self::$variant => $unit,)+ }
            }

            pub fn words(self) -> &'static str {
                match self { $(Self::$variant => $words,)+ }
            }

            /// A prompt that reads any of these shows it.
            pub fn variables(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$text $($(, $variable)+)?],)+ }
            }
        }
    };
}

fields! {
    /// One number for the whole poll.
    PollField {
        Elapsed = "time.seconds", Seconds, "the time since the start", from "time.day" | "time.poll";
        Clock = "time.clock", Seconds, "the time since midnight";
        Cash = "vault.eth", Eth, "its cash";
        Invested = "vault.positions_eth", Eth, "the value of its tokens", from "portfolio.value_eth";
        Total = "vault.total_eth", Eth, "the vault's value";
        CashShare = "cash_pct", Percent, "the vault's share of cash", from "vault.eth" | "portfolio.share_pct";
        TradingActivity = "vault.sliders.trading_activity", Level, "trading_activity";
        AssetRisk = "vault.sliders.asset_risk", Level, "asset_risk";
        TradeSize = "vault.sliders.trade_size", Level, "trade_size";
        HoldingStyle = "vault.sliders.holding_style", Level, "holding_style", from "vault.min_hold_seconds";
        Diversification = "vault.sliders.diversification", Level, "diversification";
        SinceTrade = "vault.seconds_since_trade", Seconds, "the time since its last trade", from "memory.seconds_ago";
        Fee = "market.fee_pct", Percent, "the fee", from "market.round_trip_fee_pct";
        UntilHarvest = "harvest.seconds_left", Seconds, "the time until the harvest";
        UntilLaunch = "launches.seconds_left", Seconds, "the time until the next launch";
        Payout = "payout.value_eth", Eth, "the payout due to it", from "payout.source" | "payout.target";
        MaxTrade = "limits.max_trade_pct", Percent, "its limit on a buy";
        MaxPriceImpact = "limits.max_price_impact_pct", Percent, "its limit on price impact";
        Slippage = "limits.slippage_pct", Percent, "its limit on slippage";
        Listed = "tokens_listed", Number, "the number of tokens listed", from "market.tokens.symbol";
        Positions = "tokens_held", Number, "the number of tokens that it holds", from "portfolio.symbol" | "market.tokens.held";
        Orders = "orders", Number, "the number of its owner's orders", from "strategies.text";
        HighOrders = "high_orders", Number, "the number of its owner's orders of high priority", from "strategies.priority";
        SinceOrder = "strategies.seconds_ago", Seconds, "the time since its owner's last order";
        UntilExpiry = "strategies.seconds_left", Seconds, "the time until an owner's order expires";
        Able = "able", Flag("its owner's rules and its minimum hold leave it no trade"), "its owner's rules and its minimum hold leave it a trade", from "strategies.text" | "portfolio.within_min_hold";
    }
}

fields! {
    /// One number for each token that trades. Those of `portfolio` have no value for a token that is not held.
    TokenField {
        Row = "row", Number, "row", from "market.tokens.symbol";
        Price = "market.tokens.price_eth", Eth, "price", from "portfolio.price_eth";
        MarketCap = "market.tokens.market_cap_eth", Eth, "market cap", from "market.leader";
        Pool = "market.tokens.pool_eth", Eth, "pool";
        Change1m = "market.tokens.change_1m", Percent, "1m change";
        Change5m = "market.tokens.change_5m", Percent, "5m change";
        Change1h = "market.tokens.change_1h", Percent, "1h change";
        Change6h = "market.tokens.change_6h", Percent, "6h change";
        Change24h = "market.tokens.change_24h", Percent, "24h change";
        Change7d = "market.tokens.change_7d", Percent, "7d change";
        ChangeAll = "market.tokens.change_all", Percent, "change since launch";
        Volume5m = "market.tokens.volume_5m_eth", Eth, "5m volume";
        Volume1h = "market.tokens.volume_1h_eth", Eth, "1h volume";
        Volume6h = "market.tokens.volume_6h_eth", Eth, "6h volume";
        Volume24h = "market.tokens.volume_24h_eth", Eth, "24h volume";
        Volume7d = "market.tokens.volume_7d_eth", Eth, "7d volume";
        VolumeAll = "market.tokens.volume_all_eth", Eth, "volume since launch";
        NetFlow5m = "market.tokens.net_flow_5m_eth", Eth, "5m net inflow";
        NetFlow1h = "market.tokens.net_flow_1h_eth", Eth, "1h net inflow";
        Holders = "market.tokens.holders", Number, "number of holders";
        HoldersChange = "market.tokens.holders_change_1h", Number, "1h change in holders";
        Traders = "market.tokens.traders_5m", Number, "number of traders in 5m";
        TopHolders = "market.tokens.top_holders_pct", Percent, "top holders' share";
        SinceLaunch = "market.tokens.seconds_since_launch", Seconds, "time since launch", from "market.tokens.launch_cap_eth";
        LargestBuy = "market.tokens.largest_buy_eth", Eth, "largest allowed buy";
        LargestBuyShare = "market.tokens.largest_buy_pct", Percent, "largest allowed buy, as a share of cash";
        LargestSellShare = "market.tokens.largest_sell_pct", Percent, "largest allowed sale", from "market.tokens.largest_sell_tokens";
        Held = "market.tokens.held", Flag("a token that it does not hold"), "a token that it holds", from "portfolio.symbol";
        EverBought = "market.tokens.ever_bought", Flag("a token that it has never bought"), "a token that it has bought before";
        HarvestSource = "harvest.source", Flag("a token that the harvest would not close"), "the token that the harvest would close";
        HarvestTarget = "harvest.target", Flag("a token that the harvest would not buy"), "the token that the harvest would buy";
        CalledToBuy = "called_to_buy", Flag("a token that no owner's rule says to buy"), "a token that its owner's rule says to buy", from "strategies.text";
        CalledToSell = "called_to_sell", Flag("a token that no owner's rule says to sell"), "a token that its owner's rule says to sell", from "strategies.text";
        BuyForbidden = "buy_forbidden", Flag("a token that its owner's rules let it buy"), "a token that its owner's rule says not to buy", from "strategies.text";
        SellForbidden = "sell_forbidden", Flag("a token that its owner's rules let it sell"), "a token that its owner's rule says not to sell", from "strategies.text";
        Balance = "portfolio.balance", Number, "balance";
        EntryPrice = "portfolio.entry_price_eth", Eth, "entry price";
        Cost = "portfolio.cost_eth", Eth, "cost";
        Value = "portfolio.value_eth", Eth, "value";
        SaleValue = "portfolio.sale_value_eth", Eth, "sale value";
        Gain = "portfolio.gain_pct", Percent, "gain", from "portfolio.entry_price_eth" | "portfolio.cost_eth";
        Share = "portfolio.share_pct", Percent, "share of the vault", from "portfolio.value_eth";
        TimeHeld = "portfolio.seconds_held", Seconds, "time held";
        SinceTraded = "portfolio.seconds_since_trade", Seconds, "time since it was last traded";
        WithinMinHold = "portfolio.within_min_hold", Flag("a position past its minimum hold"), "a position within its minimum hold", from "vault.min_hold_seconds";
        SoldSinceBuy = "portfolio.sold_since_buy", Flag("a position that it has not trimmed"), "a position that it has trimmed";
        BuyFee = "buy_fee_pct", Percent, "fee on a buy", from "market.tokens.buy_fee_pct";
        SellFee = "sell_fee_pct", Percent, "fee on a sale", from "market.tokens.sell_fee_pct";
    }
}

impl PollField {
    /// A scenario sets it, so variants can differ by it alone.
    pub fn is_setting(self) -> bool {
        matches!(self, Self::Fee | Self::MaxTrade | Self::MaxPriceImpact | Self::Slippage)
    }

    #[inline]
    pub fn read(self, shown: &Shown<'_>) -> f64 {
        let seen = &shown.seen;
        let (board, account, now) = (seen.board, seen.account, seen.board.time);
        let level = |slider: Slider| account.sliders[slider].get().into();
        let orders = || account.strategies.iter();
        match self {
            Self::Elapsed => now.0.into(),
            Self::Clock => (now.0 % 86_400).into(),
            Self::Cash => seen.cash_eth,
            Self::Invested => seen.tokens_eth,
            Self::Total => total_eth(shown),
            Self::CashShare => percent_of(seen.cash_eth, seen.cash_eth + seen.tokens_eth),
            Self::TradingActivity => level(Slider::TradingActivity),
            Self::AssetRisk => level(Slider::AssetRisk),
            Self::TradeSize => level(Slider::TradeSize),
            Self::HoldingStyle => level(Slider::HoldingStyle),
            Self::Diversification => level(Slider::Diversification),
            Self::SinceTrade => between(account.last_trade, Some(now)),
            Self::Fee => percent(board.fee),
            Self::UntilHarvest => between(Some(now), board.next_harvest),
            Self::UntilLaunch => {
                let upcoming = board.rows.iter().filter(|row| row.stage == Stage::Upcoming);
                between(Some(now), upcoming.filter_map(|row| row.launch_at).min())
            }
            Self::Payout => account.claim.map_or(0.0, |claim| claim.value.to_f64()),
            Self::MaxTrade => percent(account.limits.max_trade),
            Self::MaxPriceImpact => percent(shown.max_price_impact()),
            Self::Slippage => percent(account.limits.slippage),
            Self::Listed => board.tradable.len() as f64,
            Self::Positions => seen.sellable.len() as f64,
            Self::Orders => account.strategies.len() as f64,
            Self::HighOrders => orders().filter(|order| order.priority == Priority::High).count() as f64,
            Self::SinceOrder => between(orders().map(|order| order.since).max(), Some(now)),
            Self::UntilExpiry => between(Some(now), orders().filter_map(|order| order.expires).min()),
            Self::Able => seen.situation().able.into(),
        }
    }
}

impl TokenField {
    pub fn is_of_position(self) -> bool {
        self >= Self::Balance && self <= Self::SoldSinceBuy
    }

    /// NaN where it has no value.
    #[inline]
    pub fn read(self, shown: &Shown<'_>, token: TokenId) -> f64 {
        let seen = &shown.seen;
        let (board, account, row) = (seen.board, seen.account, seen.board.row(token));
        let (change, volume) =
            (|over| 100.0 * shown.change(token, over), |over| shown.volume_eth(token, over));
        let harvest = || board.next_harvest.and(board.harvest_candidates());
        let called = |side| seen.duty.call.is_some_and(|call| call.is_for(side, token)).into();
        match self {
            Self::Row => seen.screen().iter().take_while(|&&above| above != token).count() as f64 + 1.0,
            Self::Price => row.price_eth,
            Self::MarketCap => row.market_cap_eth,
            Self::Pool => row.pool_eth,
            Self::Change1m => change(Horizon::Minute),
            Self::Change5m => change(Horizon::FiveMinutes),
            Self::Change1h => change(Horizon::Hour),
            Self::Change6h => change(Horizon::SixHours),
            Self::Change24h => change(Horizon::Day),
            Self::Change7d => change(Horizon::Week),
            Self::ChangeAll => change(Horizon::SinceLaunch),
            Self::Volume5m => volume(Horizon::FiveMinutes),
            Self::Volume1h => volume(Horizon::Hour),
            Self::Volume6h => volume(Horizon::SixHours),
            Self::Volume24h => volume(Horizon::Day),
            Self::Volume7d => volume(Horizon::Week),
            Self::VolumeAll => volume(Horizon::SinceLaunch),
            Self::NetFlow5m => row.net_flow_5m_eth,
            Self::NetFlow1h => row.net_flow_1h_eth,
            Self::Holders => row.holders.into(),
            Self::HoldersChange => shown.holders_change_1h(token) as f64,
            Self::Traders => shown.traders_5m(token).into(),
            Self::TopHolders => 100.0 * shown.top_holders_share(token),
            Self::SinceLaunch => between(row.launch_at, Some(board.time)),
            Self::LargestBuy => shown.largest_buy(token).to_f64(),
            Self::LargestBuyShare => percent_of(shown.largest_buy(token).to_f64(), seen.cash_eth),
            Self::LargestSellShare => {
                percent_of(shown.largest_sell(token).to_f64(), account.balance(token).to_f64())
            }
            Self::Held => account.position(token).is_some().into(),
            Self::EverBought => account.bought.contains(token).into(),
            Self::HarvestSource => harvest().is_some_and(|(source, _)| source == token).into(),
            Self::HarvestTarget => harvest().is_some_and(|(_, target)| target == token).into(),
            Self::CalledToBuy => called(Side::Buy),
            Self::CalledToSell => called(Side::Sell),
            Self::BuyForbidden => seen.duty.forbids(Side::Buy, token).into(),
            Self::SellForbidden => seen.duty.forbids(Side::Sell, token).into(),
            Self::BuyFee => percent(shown.fee(token, Side::Buy)),
            Self::SellFee => percent(shown.fee(token, Side::Sell)),
            _ => self.read_position(shown, token),
        }
    }

    #[inline]
    fn read_position(self, shown: &Shown<'_>, token: TokenId) -> f64 {
        let (seen, now) = (&shown.seen, Some(shown.seen.board.time));
        let Some(held) = seen.account.position(token) else { return f64::NAN };
        match self {
            Self::Balance => held.units,
            Self::EntryPrice => held.cost_eth / held.units,
            Self::Cost => held.cost_eth,
            Self::Value => seen.value_eth(held),
            Self::SaleValue => shown.sale_value(token).to_f64(),
            Self::Gain => 100.0 * seen.gain(held),
            Self::Share => percent_of(seen.value_eth(held), total_eth(shown)),
            Self::TimeHeld => between(Some(held.since), now),
            Self::SinceTraded => between(held.last_trade, now),
            Self::WithinMinHold => seen.fresh.contains(token).into(),
            Self::SoldSinceBuy => held.trimmed.into(),
            _ => unreachable!("{self} is no field of a position"),
        }
    }
}

fn total_eth(Shown { seen, .. }: &Shown<'_>) -> f64 {
    seen.cash_eth + seen.tokens_eth + seen.account.claim.map_or(0.0, |claim| claim.value.to_f64())
}

#[inline]
fn between(from: Option<Time>, to: Option<Time>) -> f64 {
    from.zip(to).map_or(f64::INFINITY, |(from, to)| to.0.saturating_sub(from.0).into())
}

fn percent(share: Share) -> f64 {
    f64::from(share.0) / 1e7
}

#[inline]
fn percent_of(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { 100.0 * (part / whole) } else { 0.0 }
}
