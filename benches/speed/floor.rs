//! The whole run against the least that revm alone needs for it, and against the native chain.

use prelaunch_chain::evm::{BareEvm, Encoder};
use prelaunch_runner::Chain;
use prelaunch_scenario::{Scenario, Trace};

use crate::lab::{Lab, Run};
use crate::table::Target::{AtLeast, AtMost, Under};
use crate::table::{Table, grouped};
use crate::usage::Usage;
use crate::{Result, history};

/// Of a swap through a minimal router, the PoolManager and a minimal fee hook.
const MINIMAL_SWAP_GAS: f64 = 111_000.0;

pub fn measure(scenario: &Scenario, lab: &mut Lab, table: &mut Table) -> Result<()> {
    let full = lab.run(scenario, Chain::Evm, Trace::Full)?;
    let swap_gas = against_bare_loop("whole traced run", scenario, &full, 1.25, table)?;
    mean_gas(&swap_gas, table)?;

    let (bytes, decisions) = (full.events.metadata()?.len(), full.summary.measures.decisions);
    let from = format!("{:.1} MB for {} decisions", bytes as f64 / 1e6, grouped(decisions));
    table.figure("Full trace, bytes a decision", bytes as f64 / decisions as f64, Under(20.0), &from);
    table.figure("Peak memory, MB", full.usage.peak_mb, Under(300.0), "on `evm`, with the full trace");

    let evm = lab.run(scenario, Chain::Evm, Trace::None)?;
    let native = lab.run(scenario, Chain::Native, Trace::None)?;
    let (slow, fast) = (evm.usage.cpu_seconds, native.usage.cpu_seconds);
    let from = format!("{slow:.1} s / {fast:.2} s, or {:.2} µs a decision", fast * 1e6 / decisions as f64);
    table.figure("CPU time, `evm` / `native`, metrics only", slow / fast, AtLeast(6.0), &from);
    let differing = [evm, native].iter().filter(|run| run.summary.digest != full.summary.digest).count();
    table.differences("Digests that differ", differing, "those two runs against the traced one");
    Ok(())
}

/// Every order is quoted by a dry run, which costs most of what its swap does.
pub fn measure_on_hook(scenario: &Scenario, lab: &mut Lab, table: &mut Table) -> Result<()> {
    let run = lab.run(scenario, Chain::Evm, Trace::Full)?;
    against_bare_loop("a day on a user's hook", scenario, &run, 2.5, table).map(drop)
}

/// Reading and encoding the transactions is done before the clock starts. Gives the gas of each settled swap.
fn against_bare_loop(
    what: &str,
    scenario: &Scenario,
    run: &Run,
    most: f64,
    table: &mut Table,
) -> Result<Vec<u64>> {
    let encoder = Encoder::new(&scenario.genesis())?;
    let steps = history::read(&run.events, &encoder, usize::MAX)?;
    let mut evm = BareEvm::new(&encoder)?;
    let mut swap_gas = Vec::with_capacity(steps.len());
    let bare = Usage::of(|| {
        for (step, transaction) in
            steps.iter().flat_map(|step| step.transactions.iter().map(move |it| (step, it)))
        {
            let sent = evm.send(transaction)?;
            if sent.succeeded != step.succeeded {
                return Err(format!("the bare loop parted from the run at {:?}: {sent:?}", step.op).into());
            }
            swap_gas.extend(step.is_settled_swap().then_some(sent.gas));
        }
        Ok(())
    })?;

    let (whole, bare) = (run.usage.cpu_seconds, bare.cpu_seconds);
    let from = format!("{whole:.1} s / {bare:.1} s, for {} transactions", grouped(steps.len() as u64));
    table.figure(&format!("CPU time, {what} / bare revm loop"), whole / bare, AtMost(most), &from);
    Ok(swap_gas)
}

fn mean_gas(swap_gas: &[u64], table: &mut Table) -> Result<()> {
    let dearest = *swap_gas.iter().max().ok_or("the run settled no swap. Measure a busier scenario")?;
    let mean = swap_gas.iter().sum::<u64>() / swap_gas.len() as u64;
    let from = format!(
        "{} gas over {} swaps; the dearest took {}",
        grouped(mean),
        grouped(swap_gas.len() as u64),
        grouped(dearest)
    );
    table.figure("Mean gas of a swap / 111,000", mean as f64 / MINIMAL_SWAP_GAS, AtMost(1.3), &from);
    Ok(())
}
