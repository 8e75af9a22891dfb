//! Native quotes against the real PoolManager, and the fee.

use alloy_primitives::U256;
use prelaunch_chain::{Genesis, Listing, Op, Receipt};
use prelaunch_core::{Revert, Share, Side, Span, Time, Tokens, Wei};
use prelaunch_pool::{Fees, LaunchFee, Pool, Range};
use proptest::prelude::*;

use crate::twins::{ANN, FERN, MOSS, NO_LIMITS, Twins, buy, genesis, sell, swap};

const FORTUNE: u128 = 1 << 118;

/// A trader with a fortune of each currency, and the pool as the market's fold follows it.
#[derive(Clone)]
struct TestPool {
    twins: Twins,
    pool: Pool,
}

impl TestPool {
    fn new(pool_eth: Wei, pool_tokens: Tokens, fee: Share) -> Self {
        Self::of(Listing { pool_eth, pool_tokens, fee, ..listing() })
    }

    fn of(listing: Listing) -> Self {
        let genesis = Genesis { tokens: vec![listing; 2], ..genesis() };
        let mut twins = Twins::new(&genesis);
        twins.done(Op::Launch { token: MOSS });
        twins.done(Op::Open { vault: ANN, deposit: Wei(FORTUNE), limits: NO_LIMITS });
        twins.done(Op::Presale { vault: ANN, token: MOSS, tokens: Tokens(FORTUNE) });
        Self { twins, pool: genesis.pool(MOSS).unwrap() }
    }

    /// Whether it was filled.
    fn trade(&mut self, side: Side, amount: u128) -> bool {
        let quote = self.pool.quote(side, amount);
        let receipt = self.twins.execute(swap(ANN, side, MOSS, amount, 0)).unwrap();
        assert_eq!(receipt, quote.map_or(Receipt::Reverted(Revert::Slippage), Receipt::Swapped));
        if side == Side::Sell && amount <= self.pool.capacity(side) {
            assert_eq!(self.pool.sale_value(Tokens(amount)), quote.map_or(Wei::ZERO, |fill| fill.eth));
        }
        quote.inspect(|fill| self.pool.move_to(fill.price_after)).is_some()
    }

    /// The least input for which `reached` holds, given that it then holds for every larger one.
    fn least(&self, side: Side, reached: impl Fn(Option<U256>) -> bool) -> u128 {
        let (mut short, mut enough) = (1_000_000, FORTUNE);
        while enough - short > 1 {
            let middle = short.midpoint(enough);
            let price = self.pool.quote(side, middle).map(|fill| fill.price_after.0);
            *(if reached(price) { &mut enough } else { &mut short }) = middle;
        }
        enough
    }

    /// The backends then have to agree on the fees that the position earned.
    fn pull(mut self) {
        self.twins.done(Op::Launch { token: FERN });
        self.twins.execute(Op::Harvest { source: MOSS, target: FERN }).unwrap();
    }
}

fn listing() -> Listing {
    Listing { supply: Listing::MAX_SUPPLY, outside_tokens: Tokens::ZERO, ..genesis().tokens.remove(0) }
}

/// They overlap, leave gaps, and often begin or end at the opening price.
fn ranges() -> impl Strategy<Value = Vec<Range>> {
    let end = || {
        prop_oneof![Just(1.0), Just(2.0), 0.9..1.1, (-4.0..4.0).prop_map(|zeros: f64| libm::pow(10.0, zeros))]
    };
    let range = (end(), end()).prop_map(|(one, other): (f64, f64)| Range {
        from: one.min(other),
        to: one.max(other) * if one == other { 1.5 } else { 1.0 },
        share: Share::percent(25),
    });
    prop::collection::vec(range, 1..=4)
}

/// From `10^least` to `10^most`, each order of magnitude as likely as any other.
fn magnitude(least: u32, most: u32) -> impl Strategy<Value = u128> {
    (least..most).prop_flat_map(|zeros| 10u128.pow(zeros)..=10u128.pow(zeros + 1))
}

/// Half of them start near one token per ETH, where the edges of the bitmap's words are.
fn depths() -> impl Strategy<Value = (u128, u128)> {
    prop_oneof![(magnitude(12, 27), magnitude(18, 33)), (magnitude(19, 22), magnitude(19, 21))]
}

fn fee() -> impl Strategy<Value = Share> {
    prop_oneof![Just(0), Just(23_000_000), 0..4_000_000u32, 0..=Fees::MAX_TOTAL.0].prop_map(Share)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases / 4, ..ProptestConfig::default() })]

    #[test]
    fn quotes_are_exact(
        (eth, tokens) in depths(),
        fee in fee(),
        trades in prop::collection::vec(
            (prop::sample::select(Side::ALL), any::<u128>(), prop_oneof![0..10u32, 0..110u32]),
            30,
        ),
    ) {
        let mut test_pool = TestPool::new(Wei(eth), Tokens(tokens), fee);
        for (side, bits, halvings) in trades {
            let depth = if side == Side::Buy { eth } else { tokens };
            test_pool.trade(side, 1 + ((bits % (depth * 8)) >> halvings));
        }
        test_pool.pull();
    }

    #[test]
    fn quotes_are_exact_through_ranges_and_to_their_very_end(
        (eth, tokens) in (magnitude(15, 22), magnitude(20, 28)),
        fee in fee(),
        ranges in ranges(),
        trades in prop::collection::vec((prop::sample::select(Side::ALL), any::<u128>(), 0..12u32), 20),
    ) {
        let listing = Listing { pool_eth: Wei(eth), pool_tokens: Tokens(tokens), fee, ranges, ..listing() };
        let mut test_pool = TestPool::of(listing);
        for (side, bits, halvings) in trades {
            let most = test_pool.pool.capacity(side);
            prop_assert!(!test_pool.trade(side, most + 1));
            test_pool.trade(side, if halvings == 0 { most } else { (bits % (most + 1)) >> (halvings - 1) });
        }
        test_pool.pull();
    }
}

#[test]
fn a_one_sided_pool_pays_out_only_what_was_paid_in() {
    let range = |from, to, percent| Range { from, to, share: Share::percent(percent) };
    let mut test_pool = TestPool::of(Listing {
        ranges: vec![range(1.0, 4.0, 60), range(4.0, 9.0, 40)],
        fee: Share::ZERO,
        ..listing()
    });
    assert_eq!(test_pool.twins.evm.eth_books().pools, Wei::ZERO);
    assert!(!test_pool.trade(Side::Sell, Tokens::whole(1).0));
    // A range sells at the geometric mean of its ends: 30 ETH of tokens at twice their price, and 20 at six times.
    let all = test_pool.pool.capacity(Side::Buy);
    assert!((Wei(all).to_f64() / 180.0 - 1.0).abs() < 0.01, "{}", Wei(all));
    assert!(test_pool.trade(Side::Buy, all));
    assert!(test_pool.twins.evm.token_books(MOSS).pools < Tokens(1000));
    assert!(all - test_pool.pool.sale_value(Tokens(FORTUNE)).0 < 10);
}

#[test]
fn a_launch_fee_falls_to_the_usual_one() {
    let launch_fee = Some((Time(100), LaunchFee { start: Share::percent(80), decays_over: Span(600) }));
    let mut twins = TestPool::of(Listing { launch_fee, ..listing() }).twins;
    for (time, fee) in [(100, 0.8), (250, 0.60575), (399, 0.4115), (700, 0.023), (9000, 0.023)] {
        twins.advance(Time(time));
        let bought = twins.filled(buy(ANN, MOSS, Wei::whole(1)));
        let sold = twins.filled(sell(ANN, MOSS, bought.tokens));
        for paid in [bought.fees().to_f64(), sold.fees().to_f64() / (sold.eth + sold.fees()).to_f64()] {
            assert!((paid - fee).abs() < 1e-8, "{paid} at {time}");
        }
    }
}

#[test]
fn quotes_are_exact_on_and_around_the_word_edges() {
    let tick_zero = U256::ONE << 96;
    let one_spacing_down = U256::from(15395322583717487898428864012_u128);
    for fee in [Share::ZERO, Share::from_percent(2.3)] {
        let above = TestPool::new(Wei::whole(7), Tokens::whole(30), fee);
        let below = TestPool::new(Wei::whole(300), Tokens::whole(7), fee);
        let down = above.least(Side::Buy, |price| price.is_none_or(|price| price <= tick_zero));
        let up = below.least(Side::Sell, |price| price.is_none_or(|price| price >= one_spacing_down));
        for (start, side, exact, edge) in
            [(above, Side::Buy, down, tick_zero), (below, Side::Sell, up, one_spacing_down)]
        {
            assert_eq!(start.pool.quote(side, exact).unwrap().price_after.0, edge);
            for amount in (exact - 2..=exact + 3).chain([exact * 3]) {
                for &next in Side::ALL {
                    let mut test_pool = start.clone();
                    assert!(test_pool.trade(side, amount) && test_pool.trade(next, Wei::whole(1).0));
                    test_pool.pull();
                }
            }
        }
    }
}

#[test]
fn a_swap_cannot_run_off_the_range() {
    let start =
        TestPool::new(*Pool::OPENING_ETH.start(), *Pool::OPENING_TOKENS.start(), Share::from_percent(2.3));
    for (side, back) in [(Side::Buy, Side::Sell), (Side::Sell, Side::Buy)] {
        let mut test_pool = start.clone();
        let too_much = test_pool.least(side, |price| price.is_none()).min(FORTUNE);
        assert!(!test_pool.trade(side, too_much));
        assert!(test_pool.trade(side, too_much - 1));
        assert!(!test_pool.trade(side, 1_000));
        assert!(test_pool.trade(back, Wei::whole(1).0));
        test_pool.pull();
    }
}

#[test]
fn the_extreme_pools_open_trade_and_empty() {
    for &eth in [Pool::OPENING_ETH.start(), Pool::OPENING_ETH.end()] {
        for &tokens in [Pool::OPENING_TOKENS.start(), Pool::OPENING_TOKENS.end()] {
            let mut test_pool = TestPool::new(eth, tokens, Fees::MAX_TOTAL);
            assert!(test_pool.trade(Side::Buy, eth.0) && test_pool.trade(Side::Sell, tokens.0));
            test_pool.pull();
        }
    }
}

#[test]
fn each_way_costs_2_3_percent() {
    let close =
        |actual: f64, expected: f64| assert!((actual - expected).abs() < 1e-8, "{actual} != {expected}");
    let mut twins = Twins::opened(&genesis());

    let bought = twins.filled(buy(ANN, MOSS, Wei::whole(1)));
    assert_eq!(bought.hook_fee, Wei(20_060_181_000_000_000));
    close(bought.fees().to_f64(), 0.023);
    close(bought.tokens.to_f64() / 150e6, 0.977 / 50.977);

    let sold = twins.filled(sell(ANN, MOSS, bought.tokens));
    close(sold.fees().to_f64() / (sold.eth + sold.fees()).to_f64(), 0.023);
    assert_eq!(twins.evm.eth_books().hook_fees, bought.hook_fee + sold.hook_fee);

    // Too small to move the price, so the fees are all that is lost.
    let bought = twins.filled(buy(ANN, FERN, Wei(1_000_000_000_000)));
    let sold = twins.filled(sell(ANN, FERN, bought.tokens));
    close(sold.eth.to_f64() / bought.eth.to_f64(), 0.977 * 0.977);
}
