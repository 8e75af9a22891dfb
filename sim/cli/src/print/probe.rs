//! What a model did at the same polls under each prompt.

use std::io::{self, Write};

use prelaunch_runner::{Difference, Probe, ProbedPrompt};
use prelaunch_words::glossary::Glossary;

use super::text::{count, escape_controls, interval, number, p_value, signed, table};

/// Of a reply that is quoted.
const LONGEST_QUOTE: usize = 200;

pub fn probe(probe: &Probe, out: &mut dyn Write) -> io::Result<()> {
    if let Some(description) = &probe.description {
        writeln!(out, "{}", escape_controls(description))?;
    }
    let (points, vaults) = (count(probe.points as u64, "poll"), count(probe.vaults as u64, "vault"));
    writeln!(out, "{points} from {vaults}; {} sent.", count(probe.model_calls, "model call"))?;
    for rows in probe.results.chunk_by(|a, b| a.variant == b.variant) {
        writeln!(
            out,
            "\n{} against {}, pair by pair:\n\n{}",
            rows[0].variant,
            rows[0].baseline,
            differences(rows)
        )?;
        if !probe.habits.is_empty() {
            super::habits::habits(&probe.habits, [&rows[0].baseline, &rows[0].variant], out)?;
        }
    }
    probe.prompts.iter().try_for_each(|prompt| probed_prompt(prompt, probe, out))?;
    writeln!(
        out,
        "\nThese are a few vaults' decisions. For what the whole market would do, compare with agent = \"fitted\"."
    )
}

fn probed_prompt(prompt: &ProbedPrompt, probe: &Probe, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "\n{}: {} of {}\n",
        prompt.name,
        replies(prompt.rates.replies),
        escape_controls(&prompt.model)
    )?;
    if probe.results.is_empty() {
        let rows =
            prompt.rates.measures.iter().map(|(measure, value)| vec![measure.to_string(), number(*value)]);
        writeln!(out, "{}\n", table(&["measure", "value"], 1, rows))?;
    }
    let gradients = prompt.rates.sliders.iter().map(|gradient| {
        let levels =
            gradient.levels.map(|level| level.map_or_else(|| number(None), |level| format!("{level:.2}")));
        [gradient.slider.to_string(), gradient.response.clone(), gradient.trend.to_string()]
            .into_iter()
            .chain(levels)
            .collect()
    });
    writeln!(
        out,
        "{}",
        table(&["slider", "what should rise", "trend", "1", "2", "3", "4", "5"], 3, gradients)
    )?;
    for kind in Glossary(&probe.definitions).labels().map(|label| label.name()).chain(["invalid_reply"]) {
        if let Some(example) = prompt.examples.get(kind).and_then(|examples| examples.first()) {
            let words = example.content.iter().chain(&example.reasoning).find(|words| !words.is_empty());
            let quote: String =
                words.map(|words| words.chars().take(LONGEST_QUOTE).collect()).unwrap_or_default();
            writeln!(out, " {kind}, for example: {} {quote:?}", escape_controls(&example.call))?;
        }
    }
    Ok(())
}

pub(super) fn differences(rows: &[Difference]) -> String {
    let header = [
        "measure",
        "verdict",
        &rows[0].baseline,
        &rows[0].variant,
        "difference",
        "95% interval",
        "adjusted p",
    ];
    let row = |row: &Difference| {
        let [baseline, variant] = [row.baseline_mean, row.variant_mean].map(number);
        vec![
            row.metric.to_string(),
            row.verdict.to_string(),
            baseline,
            variant,
            signed(row.difference),
            interval(row.interval),
            p_value(row.p_adjusted),
        ]
    };
    table(&header, 2, rows.iter().map(row))
}

pub(super) fn replies(replies: usize) -> String {
    format!("{} {}", super::text::grouped(replies as u64), if replies == 1 { "reply" } else { "replies" })
}
