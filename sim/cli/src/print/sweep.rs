//! A sweep's ranking, and the command that would confirm its winner.

use std::io::{self, Write};

use prelaunch_project::Invocation;
use prelaunch_runner::{Rank, RankOrder, Sweep};

use super::alerts::alerts;
use super::text::{count, escape_controls, interval, number, range, signed, table};

/// The rest are in `sweep.json`.
const MOST_SHOWN: usize = 20;

pub fn sweep(sweep: &Sweep, out: &mut dyn Write) -> io::Result<()> {
    alerts(&sweep.alerts, out)?;
    if let Some(description) = &sweep.description {
        writeln!(out, "{}\n", escape_controls(description))?;
    }
    let size = format!(
        "{} on {}{}",
        count(sweep.settings.len() as u64, "setting"),
        count(sweep.seeds.len() as u64, "seed"),
        if sweep.fresh_draws { " each" } else { "" }
    );
    match sweep.shard {
        Some(shard) => {
            let runs = count(sweep.runs.len() as u64, "run");
            writeln!(
                out,
                "Shard {shard} has {runs} of {size}. To rank them: prelaunch merge DIR... --out DIR"
            )?;
        }
        None => {
            let scope =
                sweep.cohort.as_ref().map_or("the whole market".into(), |name| format!("the cohort {name}"));
            let first = if sweep.order == RankOrder::LowestFirst { "lowest" } else { "highest" };
            writeln!(out, "{size}, by {} in {scope}, {first} first:\n", sweep.primary)?;
            ranking(sweep, out)?;
            unranked(sweep, out)?;
            confirmation(sweep, out)?;
        }
    }
    evidence(sweep, out)
}

fn ranking(sweep: &Sweep, out: &mut dyn Write) -> io::Result<()> {
    let variant = (sweep.variants.len() > 1).then_some("variant");
    let keys: Vec<String> = sweep.axes.iter().map(|axis| escape_controls(&axis.key)).collect();
    let labels: Vec<&str> =
        ["setting"].into_iter().chain(keys.iter().map(String::as_str)).chain(variant).collect();
    let header =
        [&labels[..], &[sweep.primary.name(), "95% interval", "against the first", "95% interval"]].concat();
    let row = |rank: &Rank| {
        let setting = sweep.setting(rank.setting)?;
        let mut row = vec![setting.number.to_string()];
        row.extend(setting.values.iter().map(|value| escape_controls(value)));
        row.extend(variant.map(|_| setting.variant.clone()));
        row.extend([number(Some(rank.estimate.mean)), range(rank.estimate.interval)]);
        row.extend(
            rank.against_first.into_iter().flat_map(|gap| [signed(Some(gap.mean)), interval(gap.interval)]),
        );
        Some(row)
    };
    writeln!(out, "{}", table(&header, labels.len(), sweep.ranking.iter().take(MOST_SHOWN).filter_map(row)))?;
    if sweep.ranking.len() > MOST_SHOWN {
        writeln!(out, " and {} more, in sweep.json", sweep.ranking.len() - MOST_SHOWN)?;
    }
    Ok(())
}

fn unranked(sweep: &Sweep, out: &mut dyn Write) -> io::Result<()> {
    let unranked =
        sweep.settings.iter().filter(|setting| !setting.estimates.contains_key(sweep.primary.name()));
    for setting in unranked.take(MOST_SHOWN) {
        let null = || format!("setting {} has no {} in some of its runs", setting.number, sweep.primary);
        let reason = setting.invalid.clone().unwrap_or_else(null);
        writeln!(
            out,
            "{}",
            escape_controls(&format!("Not ranked ({}): {reason}.", setting.values.join(", ")))
        )?;
    }
    Ok(())
}

fn confirmation(sweep: &Sweep, out: &mut dyn Write) -> io::Result<()> {
    let [first, second, ..] = &sweep.ranking[..] else { return Ok(()) };
    let mut rivals = sweep.rivals();
    writeln!(out)?;
    if rivals.is_empty() {
        rivals.push(second.setting);
    } else {
        let noun = if rivals.len() == 1 { "setting" } else { "settings" };
        writeln!(
            out,
            "These runs cannot tell setting {} from {noun} {}.",
            first.setting,
            list(&rivals, ", ")
        )?;
    }
    let only = ["--only".to_owned(), format!("{},{}", first.setting, list(&rivals, ","))];
    let invocation = Invocation {
        scenario: sweep.scenario.clone(),
        sets: sweep.sets.clone(),
        chain: sweep.chain,
        against: None,
        has_policies: false,
    };
    writeln!(
        out,
        "The first of many is partly lucky, and these intervals do not allow for that. A winner needs fresh seeds \
         to confirm it:\n  {}\n",
        escape_controls(&invocation.confirmation("sweep", &only, &sweep.fresh_sets, &sweep.seeds))
    )
}

fn list(settings: &[usize], separator: &str) -> String {
    settings.iter().map(usize::to_string).collect::<Vec<_>>().join(separator)
}

fn evidence(sweep: &Sweep, out: &mut dyn Write) -> io::Result<()> {
    if sweep.settings.iter().flat_map(|setting| setting.agents.values()).any(|agent| agent.model.is_some()) {
        writeln!(out, "{} sent; any other replies were replayed.", count(sweep.model_calls, "model call"))?;
    } else {
        writeln!(out, "No model was asked, so this says nothing about any prompt.")?;
    }
    if sweep.settings.iter().any(|setting| setting.refitted) {
        writeln!(
            out,
            "The intervals include the fits' error, which only more replies narrow. To confirm a winner, the model is asked afresh."
        )?;
    }
    if sweep.cross_checked_runs > 0 {
        let runs = count(sweep.cross_checked_runs as u64, "run");
        writeln!(out, "Run natively; {runs} gave the same digest on the EVM.")?;
    }
    writeln!(out, "results.csv and results.parquet have a row for each run.")
}
