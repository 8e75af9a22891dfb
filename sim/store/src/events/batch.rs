//! The file's columns, and a few thousand rows of them in memory.

use prelaunch_core::{
    BotId, Cut, Level, Obedience, ReplyFault, Share, Side, SqrtPrice, Time, TokenId, VaultId, named_enum,
};

use super::column::{AnyColumn, Column};
use super::value::{AgentOf, CohortOf, Label};

macro_rules! batch {
    ($($name:ident: $type:ty,)+) => {
        pub struct Batch {
            pub rows: u16,
            /// The length of all the agents' words, which alone have no bound.
            pub text_bytes: usize,
            $(pub $name: Column<$type>,)+
        }

        impl Default for Batch {
            fn default() -> Self {
                Self { rows: 0, text_bytes: 0, $($name: Column::new(stringify!($name)),)+ }
            }
        }

        impl Batch {
            /// In the file's order.
            pub fn columns(&mut self) -> Vec<&mut dyn AnyColumn> {
                vec![$(&mut self.$name),+]
            }
        }
    };
}

batch! {
    time: Time,
    kind: Kind,
    vault: VaultId,
    cohort: CohortOf,
    agent: AgentOf,

    number: u32,
    polled_at: Time,
    funded: bool,
    able: bool,
    moving: bool,

    tool: Tool,
    token: TokenId,
    spend_pct: f64,
    spend_wei: u128,
    reply_fault: ReplyFault,
    obedience: Obedience,
    outcome: OutcomeName,
    reason: Label,

    order_side: Side,
    order_token: TokenId,
    order_in_wei: u128,
    order_quote_wei: u128,
    order_cut: Cut,

    eth: f64,
    eth_wei: u128,
    tokens: f64,
    token_wei: u128,
    fee_eth: f64,
    hook_fee_wei: u128,
    pool_fee_wei: u128,
    price_eth: f64,
    sqrt_price_x96: SqrtPrice,

    content: String,
    reasoning: String,
    strategy: String,
    unlisted_symbol: String,
    quote: String,
    recovered: bool,

    target: TokenId,
    trading_activity: Level,
    asset_risk: Level,
    trade_size: Level,
    holding_style: Level,
    diversification: Level,
    max_trade: Share,
    slippage: Share,
    strategy_index: u8,
    bot: BotId,
    hook_error: String,
}

named_enum! {
    /// Each act of an owner or a bot is a kind of its own.
    pub enum Kind {
        Decision = "decision",
        Open = "open",
        Presale = "presale",
        Deposit = "deposit",
        Withdraw = "withdraw",
        Pause = "pause",
        Resume = "resume",
        Close = "close",
        SetSliders = "set_sliders",
        AddStrategy = "add_strategy",
        DropStrategy = "drop_strategy",
        WindDown = "wind_down",
        Launch = "launch",
        Harvest = "harvest",
        HarvestSkipped = "harvest_skipped",
        Buyback = "buyback",
        Payout = "payout",
        OutsidePayout = "outside_payout",
        End = "end",
        Violation = "violation",
        Gas = "gas",
        BotOpen = "bot_open",
        BotBuy = "bot_buy",
        BotSell = "bot_sell",
        BotGas = "bot_gas",
        BotPayout = "bot_payout",
    }
}

named_enum! {
    pub enum Tool {
        Observe = "record_observation",
        Buy = "buy_token",
        Sell = "sell_token",
    }
}

named_enum! {
    pub enum OutcomeName {
        Observed = "observed",
        InvalidReply = "invalid_reply",
        Rejected = "rejected",
        Reverted = "reverted",
        Settled = "settled",
    }
}
