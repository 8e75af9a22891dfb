//! Finds the cascades that `sell_cascades` counts, and keeps a few, with a few of their sales.

use std::collections::{BTreeMap, VecDeque};

use prelaunch_core::{Decision, Fill, Order, Span, Time};
use prelaunch_market::World;

use super::{Cascade, SampleTrade};
use crate::meter::{CASCADE_SELLERS, SELLING_REACH};

const KEPT: usize = 12;
const SAMPLES: usize = 3;

#[derive(Clone, Debug)]
pub struct Cascades {
    /// By token.
    runs: Vec<Run>,
    /// In order of precedence.
    kept: Vec<Cascade>,
}

/// One token's recent sales that are in no cascade yet, each with the price before it.
#[derive(Clone, Debug, Default)]
struct Run {
    sales: VecDeque<(SampleTrade, f64)>,
    sellers: u32,
}

impl Cascades {
    pub fn new(tokens: usize) -> Self {
        Self { runs: vec![Run::default(); tokens], kept: Vec::new() }
    }

    /// Whether this sale completes a cascade.
    pub fn sell(
        &mut self,
        now: Time,
        decision: &Decision,
        order: &Order,
        fill: &Fill,
        world: &World,
    ) -> bool {
        let sale = SampleTrade::new(now, decision, order, fill, world);
        let run = &mut self.runs[order.token.index()];
        run.push(sale, world.board().row(order.token).price_eth);
        if run.sellers < CASCADE_SELLERS {
            return false;
        }
        let cascade = run.cascade(order, fill);
        self.kept.insert(self.kept.partition_point(|kept| kept.precedence(&cascade).is_le()), cascade);
        self.kept.truncate(KEPT);
        run.sales.clear();
        run.sellers = 0;
        true
    }

    pub fn in_time_order(mut self) -> Vec<Cascade> {
        self.kept.sort_by_key(|cascade| (cascade.to, cascade.token));
        self.kept
    }
}

impl Run {
    fn push(&mut self, sale: SampleTrade, price_before: f64) {
        let now = sale.settled_at;
        while let Some((old, _)) =
            self.sales.pop_front_if(|(old, _)| now - old.settled_at > Span(SELLING_REACH))
        {
            self.sellers -= u32::from(self.lacks_seller_of(&old));
        }
        self.sellers += u32::from(self.lacks_seller_of(&sale));
        self.sales.push_back((sale, price_before));
    }

    fn lacks_seller_of(&self, sale: &SampleTrade) -> bool {
        self.sales.iter().all(|(other, _)| other.vault != sale.vault)
    }

    /// `order` and `fill` are the last sale's.
    fn cascade(&self, order: &Order, fill: &Fill) -> Cascade {
        let mut samples: Vec<SampleTrade> = self.sales.iter().map(|(sale, _)| sale.clone()).collect();
        let (eth, mut by_seller) = (samples.iter().map(|sale| sale.eth).sum(), BTreeMap::new());
        samples.iter().for_each(|sale| *by_seller.entry(sale.vault).or_insert(0.0) += sale.eth);
        let mut sold = Vec::from_iter(by_seller.into_values());
        sold.sort_by(f64::total_cmp);
        let median_eth = Some(f64::midpoint(sold[(sold.len() - 1) / 2], sold[sold.len() / 2]));
        let top_seller_share = sold.last().map(|largest| largest / eth);
        let (from, to) = (samples[0].settled_at, samples[samples.len() - 1].settled_at);
        samples.sort_by(|a, b| b.by_model.cmp(&a.by_model).then(b.eth.total_cmp(&a.eth)));
        samples.truncate(SAMPLES);
        samples.sort_by_key(|sale| sale.settled_at);
        let price_change = fill.price_after.eth_per_token() / self.sales[0].1 - 1.0;
        Cascade {
            token: order.token,
            from,
            to,
            sales: self.sales.len() as u32,
            eth,
            price_change,
            median_eth,
            top_seller_share,
            samples,
        }
    }
}
