//! A run's transactions on anvil: a peer for speed, and a second opinion on every balance.

mod balances;
mod node;
mod process;

use std::time::Instant;

use prelaunch_chain::evm::{BareEvm, Encoder, Transaction};
use prelaunch_chain::{Genesis, Op};
use prelaunch_runner::Chain;
use prelaunch_scenario::{Scenario, Trace};

use self::node::Node;
use crate::Result;
use crate::history::{self, Step};
use crate::lab::{Lab, Run};
use crate::table::Target::AtLeast;
use crate::table::{Table, grouped};

/// anvil executes with revm too, so a run on the EVM cannot beat it by much.
const EVM_TARGET: f64 = 2.0;
const NATIVE_TARGET: f64 = 12.0;
const TIMED: usize = 3000;
const PER_BLOCK: usize = 100;
/// anvil slows as its state grows, so the timed stretch comes from the start of the run.
const SEARCHED: usize = 20_000;
const PER_UNTIMED_BLOCK: usize = 1000;

pub fn race(scenario: &Scenario, lab: &mut Lab, table: &mut Table) -> Result<()> {
    let mut node = Node::start()?;
    let (run, genesis) = (lab.run(scenario, Chain::Evm, Trace::Full)?, scenario.genesis());
    let encoder = Encoder::new(&genesis)?;
    let mut steps = history::read(&run.events, &encoder, SEARCHED)?;
    let (start, swaps) = richest_in_swaps(&steps)?;
    steps.truncate(start + TIMED);

    node.deploy(&encoder)?;
    node.mine(&transactions(&steps[..start]), PER_UNTIMED_BLOCK)?;
    let clock = Instant::now();
    node.mine(&transactions(&steps[start..]), PER_BLOCK)?;
    // The few other transactions count as swaps, which is in anvil's favour.
    let theirs = TIMED as f64 / clock.elapsed().as_secs_f64();
    let ours = swap_rate(&run);
    let from = format!(
        "{} / {}; {} of its {} transactions were swaps",
        grouped(ours as u64),
        grouped(theirs as u64),
        grouped(swaps as u64),
        grouped(TIMED as u64)
    );
    table.figure("Swaps a second, whole traced run / anvil", ours / theirs, AtLeast(EVM_TARGET), &from);

    let rates = |rate: f64| format!("{} / {}", grouped(rate as u64), grouped(theirs as u64));
    let bare = bare_rate(&encoder, &steps, start)?;
    table.aside("The same for a bare revm loop", bare / theirs, &rates(bare));
    let native = swap_rate(&lab.run(scenario, Chain::Native, Trace::Full)?);
    table.figure("The same for the run on `native`", native / theirs, AtLeast(NATIVE_TARGET), &rates(native));
    check(&node, &genesis, &steps, table)
}

/// Each of the run's blocks is one on anvil too, with its time. Their numbers there have no gaps.
pub fn check_small_run(scenario: &Scenario, lab: &mut Lab, table: &mut Table) -> Result<()> {
    let mut node = Node::start()?;
    let (run, genesis) = (lab.run(scenario, Chain::Evm, Trace::Full)?, scenario.genesis());
    let encoder = Encoder::new(&genesis)?;
    let steps = history::read(&run.events, &encoder, usize::MAX)?;
    let has = |kind: fn(&Step) -> bool| steps.iter().any(kind);
    if !(has(|step| matches!(step.op, Op::Payout { .. })) && has(|step| !step.succeeded)) {
        return Err("the run lacks a payout or a revert. Make it busier".into());
    }
    node.deploy(&encoder)?;
    node.mine_on_time(&transactions(&steps))?;
    check(&node, &genesis, &steps, table)
}

/// Where the stretch to time begins, and how many settled swaps it has.
fn richest_in_swaps(steps: &[Step]) -> Result<(usize, usize)> {
    let swaps = |stretch: &[Step]| stretch.iter().filter(|step| step.is_settled_swap()).count();
    let stretches = steps.windows(TIMED).map(swaps).enumerate().step_by(PER_BLOCK);
    let richest = stretches.min_by_key(|&(_, swaps)| TIMED - swaps);
    Ok(richest.ok_or(format!("the run has under {TIMED} transactions. Measure a longer scenario"))?)
}

fn swap_rate(run: &Run) -> f64 {
    run.summary.measures.outcomes.settled as f64 / run.usage.wall_seconds
}

/// Over the stretch that anvil was timed on. No run on the EVM can be much faster.
fn bare_rate(encoder: &Encoder, steps: &[Step], start: usize) -> Result<f64> {
    let mut evm = BareEvm::new(encoder)?;
    let mut send = |steps: &[Step]| transactions(steps).into_iter().try_for_each(|it| evm.send(it).map(drop));
    send(&steps[..start])?;
    let clock = Instant::now();
    send(&steps[start..])?;
    Ok(TIMED as f64 / clock.elapsed().as_secs_f64())
}

fn transactions(steps: &[Step]) -> Vec<&Transaction> {
    history::transactions(steps).map(|(transaction, _)| transaction).collect()
}

fn check(node: &Node, genesis: &Genesis, steps: &[Step], table: &mut Table) -> Result<()> {
    let theirs = node.successes()?;
    let differing =
        history::transactions(steps).enumerate().filter(|(at, (_, ours))| theirs.get(*at) != Some(ours));
    let reverts = steps.iter().filter(|step| !step.succeeded).count();
    let from = format!("{} transactions, of which {reverts} revert", grouped(steps.len() as u64));
    table.differences("Transactions that end otherwise on anvil", differing.count(), &from);

    let (count, differing) = balances::compare(node, genesis, steps)?;
    differing.iter().take(10).for_each(|difference| eprintln!("{difference}"));
    let from = format!("{} balances, to the wei", grouped(count as u64));
    table.differences("Balances that differ on anvil", differing.len(), &from);
    Ok(())
}
