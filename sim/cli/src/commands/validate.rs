//! `validate`.

use std::io::{self, Write};
use std::path::Path;

use prelaunch_core::Span;
use prelaunch_runner::Validation;

use crate::args::ScenarioArgs;
use crate::failure::Failure;
use crate::print;
use crate::print::text::count;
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
    Ok(())
}
