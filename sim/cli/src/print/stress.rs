//! The situation in which a metric is worst.

use std::io::{self, Write};

use prelaunch_runner::{SituationResult, Stress};

use super::agents;
use super::text::{count, number, range, table, wrapped};

pub fn stress(stress: &Stress, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{}\n\nThe worst situation that {} found:",
        wrapped(&stress.conclusion, "", ""),
        count(stress.search_runs as u64, "run")
    )?;
    let as_usual = stress.worst.words.is_empty().then(|| "the scenario as it is".to_owned());
    stress
        .worst
        .words
        .iter()
        .chain(&as_usual)
        .try_for_each(|words| writeln!(out, "{}", wrapped(words, "  - ", "    ")))?;
    let row = |(name, found): (&str, &SituationResult)| {
        vec![name.to_owned(), number(found.value), range(found.interval)]
    };
    let rows = [("usual", &stress.usual), ("worst", &stress.worst)].map(row);
    writeln!(out, "\n{}", table(&["situation", stress.metric.name(), "95% interval"], 1, rows))?;
    stress.fit_check.iter().try_for_each(|check| super::fit::check(check, out))?;
    let scope = prelaunch_words::glossary::scope(stress.cohort.as_deref(), None);
    writeln!(out, "\nMeasured in {scope}. Agents: {}.", agents(&stress.agents))?;
    match stress.agents.values().any(|agent| agent.model.is_some()) {
        true => writeln!(
            out,
            "{} sent; any other replies were replayed.",
            count(stress.model_calls, "model call")
        )?,
        false => writeln!(out, "No model was asked, so this says nothing about any prompt.")?,
    }
    writeln!(out, "worst.toml is that situation as a scenario, for `compare` or `check`.")
}
