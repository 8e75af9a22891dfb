//! An audit that passed, as people read it.

use std::io::{self, Write};

use prelaunch_audit::{Audit, SampledDecision};
use prelaunch_core::{Metric, Side, Span};

use crate::print::text::{count, number, one_line, table};

/// Of a model's words. `--json` has them whole.
const MOST_CHARACTERS: usize = 400;

pub fn audit(audit: &Audit, out: &mut dyn Write) -> io::Result<()> {
    let (findings, checked) = (&audit.findings, &audit.findings.checked);
    writeln!(out, "The audit passed. These agree with a second derivation:")?;
    writeln!(out, "  {}", count(checked.decisions, "decision"))?;
    if checked.replies > 0 {
        writeln!(out, "  {} in a model's replies", count(checked.replies, "call"))?;
    }
    let (transactions, balances) =
        (count(checked.transactions, "transaction"), count(checked.balances, "balance"));
    writeln!(out, "  {transactions} and {balances}, on a fresh EVM")?;
    writeln!(out, "  {} in summary.json and timeline.json\n", count(checked.figures, "figure"))?;

    findings.warnings.iter().try_for_each(|warning| writeln!(out, "{warning}.\n"))?;

    let row = |metric: &Metric| Some(vec![metric.to_string(), number(*findings.metrics.get(metric.name())?)]);
    writeln!(out, "{}\n", table(&["Metric", "Recomputed"], 1, Metric::HEADLINE.iter().filter_map(row)))?;
    writeln!(out, "Not checked:")?;
    findings.not_checked.iter().try_for_each(|line| writeln!(out, "  {line}."))?;

    match &audit.description {
        Some(question) => writeln!(out, "\nThe scenario's question: {}", one_line(question))?,
        None => writeln!(out, "\nThe scenario states no question. Give it a `description`.")?,
    }
    if findings.sample.is_empty() {
        return writeln!(out, "The run kept no decisions to show.");
    }
    writeln!(out, "No recomputation can tell whether the run measures what you meant. Read these to see:")?;
    findings.sample.iter().try_for_each(|sampled| decision(sampled, out))
}

fn decision(decision: &SampledDecision, out: &mut dyn Write) -> io::Result<()> {
    let SampledDecision { vault, agent, number: poll, time, .. } = decision;
    writeln!(out, "\n{} ({agent}), decision {poll}, at {}", one_line(vault), Span(*time))?;
    let mut field = |name: &str, text: &str| writeln!(out, "  {name:<10} {}", shortened(&one_line(text)));

    let cash = format!("{} ETH", number(Some(decision.cash_wei.to_f64())));
    field("had", &[&[cash], &decision.holds[..]].concat().join(", "))?;
    let token = decision.token.as_deref().unwrap_or_default();
    let call = match (decision.tool, decision.spend_pct) {
        (Some(tool), Some(percent)) => format!("{tool} {token} {}%", (percent * 1e7).round() / 1e7),
        (tool, _) => tool.unwrap_or("none").to_owned(),
    };
    let said = if decision.tool.is_some() { "note" } else { "reply" };
    for (name, text) in [("reasoning", &decision.reasoning), ("call", &Some(call)), (said, &decision.content)]
    {
        text.as_deref().map_or(Ok(()), |text| field(name, text))?;
    }

    let mut outcome = decision.outcome.to_owned();
    outcome.extend(decision.reason.map(|reason| format!(" ({reason})")));
    if decision.outcome == "settled" {
        let verb = if decision.tool == Some(Side::Buy.tool()) { "bought" } else { "sold" };
        let (tokens, eth) =
            (number(Some(decision.token_wei.to_f64())), number(Some(decision.eth_wei.to_f64())));
        outcome += &format!(": {verb} {tokens} {token} for {eth} ETH");
    }
    field("outcome", &outcome)
}

fn shortened(text: &str) -> String {
    text.char_indices()
        .nth(MOST_CHARACTERS)
        .map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}
