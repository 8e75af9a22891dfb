//! One decision: a line, and for a model's, the whole path from mandate to settlement.

use std::io::{self, Write};

use prelaunch_core::{Span, Wei};
use prelaunch_runner::TraceRow;
use prelaunch_wire::RequestParts;

use super::text::{escape_controls, number};

pub fn trace_row(row: &TraceRow, out: &mut dyn Write) -> io::Result<()> {
    let Some(request) = &row.request else {
        let result = if row.outcome == "observed" { String::new() } else { format!(": {}", settlement(row)) };
        let note = row.content.as_ref().map(|content| format!(" {content:?}")).unwrap_or_default();
        let line = format!("{:>14}  {:<14} {}{note}{result}", Span(row.time), row.vault, call(row));
        return writeln!(out, "{}", escape_controls(&line));
    };
    writeln!(out, "=== {} at {}, decision {} ===", row.vault, Span(row.time), row.number)?;
    let sliders: Vec<String> =
        row.sliders.iter().map(|(slider, level)| format!("{slider} {level}")).collect();
    section("mandate", &[&[sliders.join(", ")], &row.strategies[..]].concat().join("\n"), out)?;
    for message in RequestParts::of(request).messages {
        section(message.role.name(), &message.content, out)?;
    }
    section("reasoning", row.reasoning.as_deref().unwrap_or("none given"), out)?;
    section("call", &call(row), out)?;
    if let Some(text) = &row.raw_text {
        section(if row.recovered { "recovered" } else { "error" }, text, out)?;
    }
    let said = if row.tool.is_some() { "note" } else { "reply" };
    for (name, text) in [(said, &row.content), ("strategy", &row.strategy), ("quote", &row.quote)] {
        text.as_deref().map_or(Ok(()), |text| section(name, text, out))?;
    }
    if let Some(scratchpad) = row.response.as_ref().and_then(|response| response.get("scratchpad")) {
        section("scratchpad", &scratchpad.to_string(), out)?;
    }
    if !row.labels.is_empty() {
        section("labels", &row.labels.join(", "), out)?;
    }
    section("guards", &guards(row), out)?;
    section("settlement", &settlement(row), out)?;
    writeln!(out)
}

/// Every line is indented, so that no text can pass for a heading.
fn section(name: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{name:<11} {}", escape_controls(text).replace('\n', &format!("\n{:<12}", "")))
}

fn call(row: &TraceRow) -> String {
    match (row.tool, &row.token, row.spend_pct) {
        (Some(tool), Some(token), Some(percent)) => format!("{tool} {} {percent}%", token.escape_debug()),
        (Some(tool), ..) => tool.to_owned(),
        (None, ..) => format!("none ({})", row.reason.unwrap_or_default()),
    }
}

fn guards(row: &TraceRow) -> String {
    let units = |amount: &Option<String>| {
        number(amount.as_deref()?.parse().ok().map(|amount| Wei(amount).to_f64())).into()
    };
    let (Some::<String>(amount), Some(quote)) = (units(&row.order_in_wei), units(&row.quoted_out_wei)) else {
        return if row.outcome == "rejected" { settlement(row) } else { "nothing to check".to_owned() };
    };
    let (paid, received) = currencies(row);
    format!("{}: {amount} {paid}, quoted at {quote} {received}", row.cut.unwrap_or("passed"))
}

fn settlement(row: &TraceRow) -> String {
    let by_hook = row.hook_error.as_ref().map(|error| format!(" (hook: {error})"));
    let reason = by_hook.or(row.reason.map(|reason| format!(" ({reason})"))).unwrap_or_default();
    if row.outcome != "settled" {
        return format!("{}{reason}", row.outcome);
    }
    let (amounts, (paid, received)) =
        ([row.eth, row.tokens].map(|amount| number(Some(amount))), currencies(row));
    let [eth, tokens] = amounts;
    let (spent, got) = if is_buy(row) { (eth, tokens) } else { (tokens, eth) };
    let (delay, fees) = (Span(row.ended - row.time), number(Some(row.fees_eth)));
    format!("settled after {delay}, {spent} {paid} for {got} {received}, fees {fees} ETH{reason}")
}

/// What is paid, and what is received.
fn currencies(row: &TraceRow) -> (&str, &str) {
    let token = row.token.as_deref().unwrap_or_default();
    if is_buy(row) { ("ETH", token) } else { (token, "ETH") }
}

fn is_buy(row: &TraceRow) -> bool {
    row.tool == Some(prelaunch_core::Side::Buy.tool())
}
