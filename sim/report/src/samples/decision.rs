//! One decision in words, from mandate to settlement.

use prelaunch_analysis::timeline::SampleTrade;
use prelaunch_core::{Cut, Side, Slider, Span, Wei};
use prelaunch_results::{StoredRun, TraceRow};
use prelaunch_wire::RequestParts;
use prelaunch_words::figures::{Unit, number, shortened};
use prelaunch_words::glossary::{Glossary, label_title, worded};

use super::search::Found;
use super::{Passage, Sample, Sampler};
use crate::page::{Badge, Block, Tone};

/// A model can name any text as a token.
const MOST_SYMBOL_CHARS: usize = 80;

pub fn of_row(row: &TraceRow, run: &StoredRun, sampler: &mut Sampler) -> Block {
    let mut mandate = sliders(|slider| row.sliders.get(slider.name()).copied().unwrap_or_default());
    mandate.extend(row.strategies.iter().flat_map(|strategy| sampler.quote(Some(strategy))));
    let messages = row.request.iter().flat_map(|request| RequestParts::of(request).messages);
    let prompt = messages
        .map(|message| sampler.message(&format!("The {} message", message.role.name()), &message.content));
    let mut steps = vec![("Mandate", mandate), ("Prompt", prompt.collect())];
    let mut quoted = |text: &Option<String>| sampler.quote(text.as_deref());
    let token = shortened(row.token.as_deref().unwrap_or_default(), MOST_SYMBOL_CHARS);
    steps.extend([
        ("Reasoning", quoted(&row.reasoning)),
        ("Call", told(call(row.tool, &token, row.spend_pct))),
        (if row.tool.is_some() { "Note" } else { "Reply" }, quoted(&row.content)),
        ("Quote", quoted(&row.quote)),
        ("Strategy cited", quoted(&row.strategy)),
        ("Guards", told(guards(row, &token))),
        ("Settlement", told(settlement(row, &token))),
    ]);
    let labels = row.labels.iter().filter_map(|name| Glossary(&run.summary.definitions).label_named(name));
    let badges = labels.map(|label| Badge::new(label_title(label), Tone::Bad)).collect();
    Block::Sample(Sample { title: format!("{} at {}", row.vault, Span(row.time)), badges, steps })
}

/// From the trace if a model made it, and otherwise from what the timeline kept.
pub fn of_trade(
    trade: &SampleTrade,
    symbol: &str,
    run: &StoredRun,
    found: &Found,
    sampler: &mut Sampler,
) -> Block {
    let vault = run.scenario.vault_name(trade.vault).unwrap_or_default();
    if let Some(row) = found.trades.get(&(vault.clone(), trade.number)) {
        return of_row(row, run, sampler);
    }
    let agent = run.scenario.locate(trade.vault).map(|(cohort, _)| cohort.agent.kind().name());
    let unread = "This report does not have its prompt and words. The trace command shows what the run kept.";
    let (side, paid, quoted, got) = match trade.quoted_tokens {
        Some(quoted) => (Side::Buy, trade.eth, quoted, trade.tokens),
        None => (Side::Sell, trade.tokens, trade.quoted_eth, trade.eth),
    };
    let delay = trade.settled_at - trade.polled_at.min(trade.settled_at);
    let steps = vec![
        ("Mandate", sliders(|slider| trade.sliders[slider].get())),
        ("Prompt", if trade.by_model { told(unread.to_owned()) } else { Vec::new() }),
        ("Call", told(call(Some(side.tool()), symbol, trade.spend_pct))),
        ("Guards", told(Amounts::new(side, symbol, paid, quoted).passed(trade.cut.map(Cut::name)))),
        ("Settlement", told(Amounts::new(side, symbol, paid, got).settled(delay, trade.fees_eth))),
    ];
    let badges = Vec::from_iter(agent.map(|agent| Badge::new(agent, Tone::Open)));
    Block::Sample(Sample { title: format!("{vault} at {}", trade.polled_at), badges, steps })
}

fn call(tool: Option<&str>, token: &str, spend_pct: Option<f64>) -> String {
    match (tool, spend_pct.map(number)) {
        (None, _) => "None that could be read.".to_owned(),
        (Some(tool), Some(share)) if tool == Side::Buy.tool() => {
            format!("Buy {token} with {share}% of its ETH.")
        }
        (Some(_), Some(share)) => format!("Sell {share}% of its {token}."),
        (Some(_), None) => "Make no trade.".to_owned(),
    }
}

fn told(text: String) -> Vec<Passage> {
    vec![Passage::Told { text }]
}

fn sliders(level: impl Fn(Slider) -> u8) -> Vec<Passage> {
    let levels: Vec<String> =
        Slider::ALL.iter().map(|&slider| format!("{slider} {}", level(slider))).collect();
    told(worded(&levels.join(", ")) + ".")
}

fn guards(row: &TraceRow, token: &str) -> String {
    let units = |amount: &Option<String>| Some(Wei(amount.as_deref()?.parse().ok()?).to_f64());
    match units(&row.order_in_wei).zip(units(&row.quoted_out_wei)) {
        Some((paid, quoted)) => Amounts::new(side(row), token, paid, quoted).passed(row.cut),
        None if row.outcome == "rejected" => format!("Rejected: {}.", reason(row)),
        None => "Nothing to check.".to_owned(),
    }
}

fn settlement(row: &TraceRow, token: &str) -> String {
    match row.outcome {
        "settled" => {
            let (paid, got) =
                if side(row) == Side::Buy { (row.eth, row.tokens) } else { (row.tokens, row.eth) };
            Amounts::new(side(row), token, paid, got).settled(Span(row.ended - row.time), row.fees_eth)
        }
        "reverted" => format!("Reverted: {}.", reason(row)),
        "invalid_reply" => format!("Nothing was submitted. The reply was invalid: {}.", reason(row)),
        _ => "Nothing was submitted.".to_owned(),
    }
}

fn reason(row: &TraceRow) -> String {
    row.reason.unwrap_or_default().replace('_', " ")
}

fn side(row: &TraceRow) -> Side {
    if row.tool == Some(Side::Buy.tool()) { Side::Buy } else { Side::Sell }
}

/// What goes in and what comes out, each with its currency.
struct Amounts(String, String);

impl Amounts {
    fn new(side: Side, token: &str, paid: f64, got: f64) -> Self {
        let (pays, gets) = if side == Side::Buy { ("ETH", token) } else { (token, "ETH") };
        Self(format!("{} {pays}", number(paid)), format!("{} {gets}", number(got)))
    }

    fn passed(&self, cut: Option<&str>) -> String {
        format!("{}: {}, quoted at {}.", worded(cut.unwrap_or("passed")), self.0, self.1)
    }

    fn settled(&self, delay: Span, fees: f64) -> String {
        format!("Settled after {delay}: {} for {}, with {} in fees.", self.0, self.1, Unit::Eth.value(fees))
    }
}
