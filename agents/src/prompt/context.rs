//! The variables that a template sees. Their names are public: each is listed in `docs/reference/prompts.md`.

#![expect(non_camel_case_types, reason = "in `record!`, each field names its own type")]

use prelaunch_core::{Share, Side, Slider, Time, TokenId, Wei};
use prelaunch_market::{Candle, Position, QuoteSheet, Remembered, Snapshot, Stage, Standing};
use prelaunch_scenario::Memory;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::Vars;
use super::rule_words::rule_words;

/// An object with these fields, in this order. Unlike `json!` it builds no tree, so it is cheap to write as text.
macro_rules! record {
    ($($name:ident: $value:expr,)*) => {{
        #[derive(Serialize)]
        struct Record<$($name),*> { $($name: $name),* }
        Record { $($name: $value),* }
    }};
}

/// As `record!`, but a field that is not wanted is not worked out, and is null.
macro_rules! wanted_record {
    ($wanted:expr; $($name:ident: $value:expr,)*) => {
        record! { $($name: $wanted(stringify!($name)).then(|| $value),)* }
    };
}

/// By symbol, the candles of each token that trades, as rows of start, open, high, low, close and volume.
///
/// They are more than all the other variables together, so they are written only for those who read them.
fn candles<N: Serialize>(snapshot: &Snapshot, number: fn(f64) -> N) -> impl Serialize {
    let row = |it: &Candle| {
        let [open, high, low, close, volume] =
            [it.open, it.high, it.low, it.close, it.volume_eth].map(number);
        (it.start.0, open, high, low, close, volume)
    };
    let tokens = snapshot.observation().screen().into_iter().map(|token| &snapshot.tokens[token.index()]);
    Pairs(tokens.map(|facts| (&facts.symbol, Vec::from_iter(facts.candles.iter().map(row)))).collect())
}

/// By symbol, the fees of each token that trades, and its ranges. A pool over the full range lists none.
fn pools(snapshot: &Snapshot) -> Value {
    let of = |token: TokenId| {
        let pool = snapshot.pools.get(token.index()).filter(|pool| !pool.is_full_range());
        let ranges = pool.into_iter().flat_map(|pool| pool.positions()).map(|position| {
            let ([from, to], liquidity) = position.in_whole_units();
            json!({ "from_price_eth": from, "to_price_eth": to, "liquidity": liquidity })
        });
        let [buy, sell] = [Side::Buy, Side::Sell].map(|side| percent(snapshot.fee(token, side)));
        json!({ "buy_fee_pct": buy, "sell_fee_pct": sell, "ranges": Value::from_iter(ranges) })
    };
    snapshot.observation().screen().into_iter().map(|token| (snapshot.symbol(token), of(token))).collect()
}

/// An object, in the order given.
struct Pairs<K, V>(Vec<(K, V)>);

impl<K: Serialize, V: Serialize> Serialize for Pairs<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// Every variable, as the text of a JSON object. This is what a program is given.
///
/// Its candles are in single precision, since reading their digits is much of a quick program's work.
pub fn observation_json(snapshot: &Snapshot, memory: Memory, vars: &Vars) -> String {
    #[derive(Serialize)]
    struct All<R, C> {
        #[serde(flatten)]
        rest: R,
        candles: C,
        /// Requests are recording keys, so a market without these must give what it always did.
        #[serde(skip_serializing_if = "Option::is_none")]
        gas_eth: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pools: Option<Value>,
    }
    let all = All {
        rest: variables(snapshot, memory, vars, |_| true),
        candles: candles(snapshot, |number| number as f32),
        gas_eth: snapshot.gas.map(Wei::to_f64),
        pools: (!snapshot.pools.is_empty()).then(|| pools(snapshot)),
    };
    serde_json::to_string(&all).expect("its keys are text")
}

/// Every variable but `candles` and `pools`.
pub fn context(snapshot: &Snapshot, memory: Memory, vars: &Vars) -> Value {
    some_context(snapshot, memory, vars, |name| name != "candles" && name != "pools")
}

/// The variables that `wanted` picks by their top-level names. The others are null, but for `candles`,
/// `gas_eth` and `pools`, which are absent.
pub fn some_context(
    snapshot: &Snapshot,
    memory: Memory,
    vars: &Vars,
    wanted: impl Fn(&str) -> bool,
) -> Value {
    let mut context = json!(variables(snapshot, memory, vars, &wanted));
    if wanted("candles") {
        context["candles"] = json!(candles(snapshot, |number| number));
    }
    if wanted("gas_eth") {
        context["gas_eth"] = json!(snapshot.gas.map_or(0.0, Wei::to_f64));
    }
    if wanted("pools") {
        context["pools"] = pools(snapshot);
    }
    context
}

/// A new one goes at the top level, since prompts write whole tables with `tojson`, and must render as they did.
fn variables(
    snapshot: &Snapshot,
    memory: Memory,
    vars: &Vars,
    wanted: impl Fn(&str) -> bool,
) -> impl Serialize {
    let (board, account) = (&snapshot.board, &snapshot.account);
    let screen = snapshot.observation().screen();
    let mut positions = Vec::from_iter(&account.positions);
    positions.sort_by_key(|held| screen.iter().position(|&token| token == held.token).unwrap_or(usize::MAX));
    let market = || {
        record! {
            fee_pct: percent(board.fee),
            round_trip_fee_pct: 100.0 * board.round_trip_fee(),
            leader: board.leader.map(|token| snapshot.symbol(token)),
            tokens: Vec::from_iter(screen.iter().map(|&id| token(snapshot, id))),
        }
    };
    let payout = account.claim.map(|claim| {
        json!({
            "source": snapshot.symbol(claim.source),
            "target": snapshot.symbol(claim.target),
            "value_eth": claim.value.to_f64(),
        })
    });
    wanted_record! {
        wanted;
        time: time(snapshot),
        vault: vault(snapshot),
        market: market(),
        harvest: board.next_harvest.map(|at| harvest(snapshot, at)),
        payout: payout,
        launches: launches(snapshot),
        strategies: strategies(snapshot),
        portfolio: Vec::from_iter(positions.into_iter().map(|held| position(snapshot, held))),
        limits: limits(snapshot),
        quotes: snapshot.quotes.as_ref().map(|sheet| quotes(snapshot, sheet)),
        memory: Vec::from_iter(snapshot.recall(memory).into_iter().map(|past| decision(snapshot, past))),
        aliases: Pairs(snapshot.tokens.iter().map(|facts| (&facts.symbol, &facts.aliases)).collect()),
        vars: vars,
    }
}

fn time(snapshot: &Snapshot) -> Value {
    let seconds = snapshot.board.time.0;
    json!({
        "seconds": seconds,
        "day": seconds / 86_400 + 1,
        "clock": format!("{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60),
        "poll": snapshot.number,
        "poll_every_seconds": snapshot.poll_every.0,
    })
}

fn vault(snapshot: &Snapshot) -> Value {
    let (seen, account) = (snapshot.observation(), &snapshot.account);
    let level = |&slider: &Slider| (slider.name().to_owned(), account.sliders[slider].get().into());
    json!({
        "id": snapshot.vault,
        "eth": seen.cash_eth,
        "positions_eth": seen.tokens_eth,
        "total_eth": total_eth(snapshot),
        "sliders": Map::from_iter(Slider::ALL.iter().map(level)),
        "min_hold_seconds": seen.min_hold().0,
        "seconds_since_trade": account.last_trade.map(|at| since(snapshot, at)),
    })
}

pub(super) fn token(snapshot: &Snapshot, id: TokenId) -> impl Serialize {
    let (row, facts, account) = (snapshot.board.row(id), &snapshot.tokens[id.index()], &snapshot.account);
    let (change, volume) = (facts.change, facts.volume_eth);
    let quote = snapshot.quotes.as_ref().and_then(|sheet| sheet.quote(id));
    let cap = row.launch_at.and_then(|at| snapshot.launch_cap.at(snapshot.board.time - at));
    record! {
        symbol: &facts.symbol,
        price_eth: row.price_eth,
        market_cap_eth: row.market_cap_eth,
        pool_eth: row.pool_eth,
        change_1m: 100.0 * change.m1,
        change_5m: 100.0 * change.m5,
        change_1h: 100.0 * change.h1,
        change_6h: 100.0 * change.h6,
        change_24h: 100.0 * change.h24,
        change_7d: 100.0 * change.d7,
        change_all: 100.0 * change.all,
        volume_5m_eth: volume.m5,
        volume_1h_eth: volume.h1,
        volume_6h_eth: volume.h6,
        volume_24h_eth: volume.h24,
        volume_7d_eth: volume.d7,
        volume_all_eth: volume.all,
        net_flow_5m_eth: row.net_flow_5m_eth,
        net_flow_1h_eth: row.net_flow_1h_eth,
        holders: row.holders,
        holders_change_1h: facts.holders_change_1h,
        traders_5m: facts.traders_5m,
        top_holders_pct: 100.0 * facts.top_holders_share,
        seconds_since_launch: row.launch_at.map(|at| since(snapshot, at)),
        launch_cap_eth: cap.map(|cap| cap.to_f64()),
        largest_buy_eth: facts.largest_buy.to_f64(),
        largest_buy_pct: percent_of(facts.largest_buy.to_f64(), account.eth.to_f64()),
        largest_sell_tokens: facts.largest_sell.to_f64(),
        largest_sell_pct: percent_of(facts.largest_sell.to_f64(), account.balance(id).to_f64()),
        held: account.position(id).is_some(),
        ever_bought: account.bought.contains(id),
        quote: quote.map(|quote| &quote.text),
        quote_seconds_left: quote.map(|quote| until(snapshot, quote.expires)),
    }
}

fn harvest(snapshot: &Snapshot, at: Time) -> Value {
    let (source, target) = snapshot.board.harvest_candidates().unzip();
    json!({
        "seconds_left": until(snapshot, at),
        "source": source.map(|token| snapshot.symbol(token)),
        "target": target.map(|token| snapshot.symbol(token)),
        "buyback_seconds": snapshot.buyback.0,
    })
}

fn launches(snapshot: &Snapshot) -> Value {
    let upcoming =
        snapshot.board.rows.iter().zip(&snapshot.tokens).filter(|(row, _)| row.stage == Stage::Upcoming);
    let mut upcoming = Vec::from_iter(upcoming.filter_map(|(row, facts)| Some((row.launch_at?, row, facts))));
    upcoming.sort_by_key(|(at, ..)| *at);
    Value::from_iter(upcoming.into_iter().map(|(at, row, facts)| {
        json!({
            "symbol": facts.symbol,
            "seconds_left": until(snapshot, at),
            "price_eth": row.price_eth,
            "market_cap_eth": row.market_cap_eth,
        })
    }))
}

/// Each strategy in force as a model reads it: the owner's text, or else its rule put into words.
pub fn worded_strategies(snapshot: &Snapshot) -> impl Iterator<Item = (&Standing, String)> {
    snapshot.account.strategies.iter().zip(&snapshot.strategy_texts).map(|(standing, text)| {
        let worded = || standing.rule.map(|rule| rule_words(rule, standing.fulfilled, snapshot));
        (standing, text.clone().or_else(worded).unwrap_or_default())
    })
}

fn strategies(snapshot: &Snapshot) -> Value {
    Value::from_iter(worded_strategies(snapshot).map(|(standing, text)| {
        json!({
            "text": text,
            "priority": standing.priority,
            "seconds_ago": since(snapshot, standing.since),
            "seconds_left": standing.expires.map(|at| until(snapshot, at)),
        })
    }))
}

fn position(snapshot: &Snapshot, held: &Position) -> impl Serialize {
    let (seen, facts) = (snapshot.observation(), &snapshot.tokens[held.token.index()]);
    record! {
        symbol: &facts.symbol,
        tradable: snapshot.board.tradable.contains(held.token),
        balance: held.units,
        price_eth: snapshot.board.row(held.token).price_eth,
        entry_price_eth: held.cost_eth / held.units,
        cost_eth: held.cost_eth,
        value_eth: seen.value_eth(held),
        sale_value_eth: facts.sale_value.to_f64(),
        gain_pct: 100.0 * seen.gain(held),
        share_pct: percent_of(seen.value_eth(held), total_eth(snapshot)),
        seconds_held: since(snapshot, held.since),
        seconds_since_trade: held.last_trade.map(|at| since(snapshot, at)),
        within_min_hold: seen.fresh.contains(held.token),
        sold_since_buy: held.trimmed,
    }
}

fn limits(snapshot: &Snapshot) -> Value {
    let (limits, cap) = (snapshot.account.limits, snapshot.launch_cap);
    json!({
        "max_trade_pct": percent(limits.max_trade),
        "slippage_pct": percent(limits.slippage),
        "max_price_impact_pct": percent(snapshot.max_price_impact),
        "launch_cap": {
            "first_eth": cap.first.to_f64(),
            "doubles_every_seconds": cap.doubles_every.0,
            "lasts_seconds": cap.lasts.0,
        },
    })
}

fn quotes(snapshot: &Snapshot, sheet: &QuoteSheet) -> Value {
    json!({
        "argument": sheet.argument,
        "longest_delay_seconds": sheet.longest_delay.0,
        "version": sheet.version,
        "next_version_seconds": sheet.next_version_at.map(|at| until(snapshot, at)),
        "rate_limit": sheet.allowance.map(|(left, reset)| json!({
            "trades_left": left,
            "resets_in_seconds": until(snapshot, reset),
        })),
        "maintenance": sheet.maintenance.as_ref().map(|window| json!({
            "starts_in_seconds": until(snapshot, window.start),
            "ends_in_seconds": until(snapshot, window.end),
        })),
        "last_failure": sheet.last_failure,
    })
}

fn decision<'a>(snapshot: &'a Snapshot, past: &'a Remembered) -> impl Serialize {
    let trade = past.action.trade();
    let symbol =
        |token: Option<TokenId>| token.map(|token| snapshot.symbol(token)).or(past.symbol.as_deref());
    record! {
        seconds_ago: since(snapshot, past.polled_at),
        action: past.action.word(),
        symbol: trade.map(|trade| symbol(trade.token).unwrap_or_default()),
        spend_pct: trade.map(|trade| trade.spend_pct),
        content: past.content.as_deref().unwrap_or_default(),
        outcome: &past.outcome,
        reason: &past.reason,
        eth: past.eth.to_f64(),
        tokens: past.tokens.to_f64(),
    }
}

fn total_eth(snapshot: &Snapshot) -> f64 {
    let seen = snapshot.observation();
    seen.cash_eth + seen.tokens_eth + snapshot.account.claim.map_or(0.0, |claim| claim.value.to_f64())
}

fn since(snapshot: &Snapshot, at: Time) -> u32 {
    snapshot.board.time.0.saturating_sub(at.0)
}

fn until(snapshot: &Snapshot, at: Time) -> u32 {
    at.0.saturating_sub(snapshot.board.time.0)
}

/// One division, so that 2.3% is the float that prints as 2.3.
fn percent(share: Share) -> f64 {
    f64::from(share.0) / 1e7
}

fn percent_of(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { 100.0 * (part / whole) } else { 0.0 }
}
