//! What a vault sees, as a row of numbers of fixed length. Each is finite, and from -1 to 1.

use prelaunch_core::{Side, Slider, Span, TokenId, TokenSet};
use prelaunch_market::{Board, Observation, Row};
use prelaunch_scenario::Scenario;

const MARKET: [&str; 6] =
    ["fee", "harvest_nearness", "mean_change_1h", "largest_move_1h", "mean_volatility_1h", "trades_5m"];
const LISTING: [&str; 11] = [
    "tradable",
    "market_cap",
    "pool_eth",
    "change_5m",
    "change_1h",
    "volatility_1h",
    "net_flow_5m",
    "net_flow_1h",
    "holders",
    "newness",
    "rank",
];
/// The sliders follow these.
const VAULT: [&str; 7] =
    ["value", "cash_share", "claim_share", "gain", "trade_recency", "max_trade", "slippage"];
const HOLDING: [&str; 5] = ["share", "gain", "held_for", "buy_rule", "sell_rule"];

/// A move of this size reads as a half.
const LARGE_MOVE: f64 = 0.1;

/// Writes observations. The market's part is the same for every vault, so it is computed once and copied.
#[derive(Clone, Debug)]
pub struct Observer {
    market: Vec<f32>,
    /// By token: the market cap and the pool's ETH that `market` has the logarithms of.
    sizes: Vec<([f64; 2], [f32; 2])>,
}

impl Observer {
    pub fn new(scenario: &Scenario) -> Self {
        let tokens = scenario.market.tokens.len();
        Self {
            market: vec![0.0; MARKET.len() + tokens * LISTING.len()],
            sizes: vec![([0.0; 2], [magnitude(0.0); 2]); tokens],
        }
    }

    /// Such as `market.fee`, `market.OTTER.change_1h`, `vault.cash_share` and `vault.OTTER.share`.
    pub fn columns(scenario: &Scenario) -> Vec<String> {
        let by_token = |part: &'static str, names: &'static [&str]| {
            let tokens = scenario.market.tokens.iter();
            tokens.flat_map(move |token| {
                names.iter().map(move |name| format!("{part}.{}.{name}", token.symbol))
            })
        };
        let market = MARKET.iter().map(|name| format!("market.{name}"));
        let vault = VAULT.into_iter().chain(Slider::ALL.iter().map(|slider| slider.name()));
        market
            .chain(by_token("market", &LISTING))
            .chain(vault.map(|name| format!("vault.{name}")))
            .chain(by_token("vault", &HOLDING))
            .collect()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.market.len() + VAULT.len() + Slider::ALL.len() + self.sizes.len() * HOLDING.len()
    }

    /// The first so many columns are the same for every vault.
    pub fn market_width(&self) -> usize {
        self.market.len()
    }

    /// Computes the market's part. The polls of one second all see one board, so once for them is enough.
    pub fn look(&mut self, board: &Board) {
        let per_vault = 1.0 / f64::from(board.running_vaults.max(1));
        let (whole, listings) = self.market.split_at_mut(MARKET.len());
        whole.copy_from_slice(&[
            board.fee.to_f64() as f32,
            board.next_harvest.map_or(0.0, |at| nearness(Span(at.0.saturating_sub(board.time.0)))),
            softsign(board.mean_change_1h, LARGE_MOVE),
            softsign(board.largest_move_1h, LARGE_MOVE),
            softsign(board.mean_volatility_1h, LARGE_MOVE),
            softsign(f64::from(board.trades_5m) * per_vault, LARGE_MOVE),
        ]);
        let listings = listings.as_chunks_mut::<{ LISTING.len() }>().0.iter_mut().zip(&mut self.sizes);
        for (token, (out, (sizes, logarithms))) in TokenId::all(board.rows.len()).zip(listings) {
            // The row of a token that is still to launch holds its opening price, which is the future.
            if !board.tradable.contains(token) {
                out.fill(0.0);
                continue;
            }
            let row = board.row(token);
            if *sizes != [row.market_cap_eth, row.pool_eth] {
                *sizes = [row.market_cap_eth, row.pool_eth];
                *logarithms = sizes.map(magnitude);
            }
            *out = listing(board, token, row, *logarithms, per_vault);
        }
    }

    /// One row after the other. [`Observer::look`] must have seen their board.
    pub fn rows<'a>(&self, seen: impl ExactSizeIterator<Item = Observation<'a>>) -> Vec<f32> {
        let mut rows = vec![0.0; self.width() * seen.len()];
        seen.zip(rows.chunks_exact_mut(self.width())).for_each(|(seen, row)| self.write(&seen, row));
        rows
    }

    /// Fills `out`, which is [`Observer::width`] long. [`Observer::look`] must have seen this observation's board.
    #[inline]
    pub fn write(&self, seen: &Observation<'_>, out: &mut [f32]) {
        assert_eq!(out.len(), self.width(), "an observation has one number for each column");
        let (account, now) = (seen.account, seen.board.time);
        let (market, out) = out.split_at_mut(self.market.len());
        let (vault, out) = out.split_at_mut(VAULT.len());
        let (sliders, holdings) = out.split_at_mut(Slider::ALL.len());
        market.copy_from_slice(&self.market);

        let claim = account.claim.map_or(0.0, |claim| claim.value.to_f64());
        let value = seen.cash_eth + seen.tokens_eth + claim;
        let per_eth = if value > 0.0 { 1.0 / value } else { 0.0 };
        let put_in = account.put_in.to_f64();
        vault.copy_from_slice(&[
            magnitude(value),
            (seen.cash_eth * per_eth) as f32,
            (claim * per_eth) as f32,
            softsign(value + account.taken_out.to_f64() - put_in, put_in),
            account.last_trade.map_or(0.0, |time| nearness(now - time)),
            account.limits.max_trade.to_f64() as f32,
            account.limits.slippage.to_f64() as f32,
        ]);
        for (out, level) in sliders.iter_mut().zip(account.sliders.0) {
            *out = level.centred() as f32;
        }

        holdings.fill(0.0);
        let holdings = holdings.as_chunks_mut::<{ HOLDING.len() }>().0;
        for position in &account.positions {
            let ([share, gain, held_for, ..], worth) =
                (&mut holdings[position.token.index()], seen.value_eth(position));
            *share = (worth * per_eth) as f32;
            *gain = softsign(worth - position.cost_eth, position.cost_eth);
            *held_for = 1.0 - nearness(now - position.since);
        }
        let mut mark = |side: Side, tokens: TokenSet, sign: f32| {
            for token in tokens.iter() {
                let [.., buy_rule, sell_rule] = &mut holdings[token.index()];
                *(if side == Side::Buy { buy_rule } else { sell_rule }) = sign;
            }
        };
        mark(Side::Buy, seen.duty.no_buy, -1.0);
        mark(Side::Sell, seen.duty.no_sell, -1.0);
        if let Some(call) = seen.duty.call {
            mark(call.side, call.tokens, 1.0);
        }
    }
}

fn listing(
    board: &Board,
    token: TokenId,
    row: &Row,
    sizes: [f32; 2],
    per_vault: f64,
) -> [f32; LISTING.len()] {
    let is = |candidate: Option<TokenId>| f32::from(candidate == Some(token));
    [
        1.0,
        sizes[0],
        sizes[1],
        softsign(row.change_5m, LARGE_MOVE),
        softsign(row.change_1h, LARGE_MOVE),
        softsign(row.volatility_1h, LARGE_MOVE),
        softsign(row.net_flow_5m_eth, LARGE_MOVE * row.pool_eth),
        softsign(row.net_flow_1h_eth, LARGE_MOVE * row.pool_eth),
        (f64::from(row.holders) * per_vault).min(1.0) as f32,
        row.launch_at.map_or(0.0, |launch| nearness(board.time - launch)),
        is(board.leader) - is(board.laggard),
    ]
}

/// Keeps the sign, and reads `scale` as a half.
#[inline]
fn softsign(value: f64, scale: f64) -> f32 {
    let scaled = value / (value.abs() + scale);
    if scaled.is_finite() { scaled as f32 } else { 0.0 }
}

/// 1 now, a half at an hour, and towards 0 beyond.
#[inline]
fn nearness(span: Span) -> f32 {
    3600.0 / (3600.0 + span.0 as f32)
}

/// -1 at a millionth of an ETH or less, 0 at one ETH, and 1 at a million or more.
#[inline]
fn magnitude(eth: f64) -> f32 {
    (libm::log10f(eth as f32) / 6.0).clamp(-1.0, 1.0)
}
