//! `validate`.

use std::io::{self, Write};
use std::path::Path;

use prelaunch_core::Span;
use prelaunch_runner::{HookTrial, SwapCost, TokenTrial, Validation};
use prelaunch_words::figures::number;

use crate::args::ScenarioArgs;
use crate::failure::Failure;
use crate::print;
use crate::print::text::{count, escape_controls};
use crate::progress::with_options;

pub fn validate(args: &ScenarioArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let validation = with_options(&args.sets, |options| prelaunch_runner::validate(&args.path, &options))?;
    if args.json {
        writeln!(out, "{}", print::text::json(&validation))?;
    } else {
        describe(&args.path, &validation, out)?;
    }
    Ok(())
}

fn describe(path: &Path, valid: &Validation, out: &mut dyn Write) -> io::Result<()> {
    let size = format!("{} with {}", Span(valid.duration), count(valid.tokens as u64, "token"));
    writeln!(out, "{} is valid: {size}.", path.display())?;
    writeln!(out, "Agents: {}.", print::agents(&valid.agents))?;
    if valid.variants.len() > 1 {
        let seeds = count(valid.seeds.into(), "seed");
        writeln!(
            out,
            "Variants, on {seeds}: {} (baseline), {}.",
            valid.variants[0],
            valid.variants[1..].join(", ")
        )?;
    }
    for (name, trial) in valid.variants.iter().filter_map(|name| Some((name, valid.hooks.get(name)?))) {
        let whose = if valid.variants.len() > 1 { format!(" of `{name}`") } else { String::new() };
        writeln!(out, "\nThe hook{whose} is deployed at {}.", trial.address)?;
        describe_costs(trial, out)?;
    }
    Ok(())
}

/// Tokens with the same fees share one description, with the amounts of the first.
fn describe_costs(trial: &HookTrial, out: &mut dyn Write) -> io::Result<()> {
    let fees =
        |it: &TokenTrial| [Some(it.buy), it.sale, it.late_buy, it.late_sale].map(|cost| cost.map(percent));
    for (at, token) in trial.tokens.iter().enumerate() {
        if trial.tokens[..at].iter().any(|earlier| fees(earlier) == fees(token)) {
            continue;
        }
        let alike = trial.tokens[at..].iter().filter(|other| fees(other) == fees(token));
        writeln!(
            out,
            "  {}:",
            escape_controls(&Vec::from_iter(alike.map(|it| it.symbol.as_str())).join(", "))
        )?;
        let late = [token.late_buy, token.late_sale];
        for ((what, first), late) in
            [("A buy of", Some(token.buy)), ("Selling that for", token.sale)].into_iter().zip(late)
        {
            let Some(first) = first else {
                writeln!(out, "    Every sale that was tried was refused.")?;
                continue;
            };
            let by_the_end = match late.map(percent) {
                Some(late) if late == percent(first) => String::new(),
                Some(late) => format!(" By the end of the run it pays {late}."),
                None => " At the end of the run it is refused.".to_owned(),
            };
            let (eth, after) = (number(first.eth), Span(first.seconds_after_launch));
            let (fee, gas) = (percent(first), count(first.gas, "unit"));
            writeln!(
                out,
                "    {what} {eth} ETH, {after} after the launch, pays {fee} in fees and {gas} of gas.{by_the_end}"
            )?;
        }
    }
    Ok(())
}

fn percent(cost: SwapCost) -> String {
    format!("{}%", (cost.fee * 1e4).round() / 100.0)
}
