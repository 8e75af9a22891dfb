//! What the gates found.

use std::io::{self, Write};

use prelaunch_runner::GateResult;

use super::text::{escape_controls, interval, number, range, signed};

pub fn gates(gates: &[GateResult], out: &mut dyn Write) -> io::Result<()> {
    if !gates.is_empty() {
        writeln!(out, "\nGates:")?;
    }
    for gate in gates {
        writeln!(out, "  {:<10} {}", gate.verdict, escape_controls(&gate.title()))?;
        writeln!(out, "  {:<10} {}", "", escape_controls(&gate_finding(gate)))?;
    }
    Ok(())
}

/// Such as `the difference is +0.0120, with a 95% interval of +0.0040 to +0.0200`.
pub fn gate_finding(gate: &GateResult) -> String {
    let measured = gate.estimate.map(|_| {
        let (mean, ends) = match gate.bound.is_on_change() {
            true => (format!("the difference is {}", signed(gate.estimate)), interval(gate.interval)),
            false => (format!("the mean is {}", number(gate.estimate)), range(gate.interval)),
        };
        if gate.interval.is_some() { format!("{mean}, with a 95% interval of {ends}") } else { mean }
    });
    measured.into_iter().chain(gate.advice.clone()).collect::<Vec<_>>().join(": ")
}
