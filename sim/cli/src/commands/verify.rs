//! `verify`.

use std::io::{self, Write};

use prelaunch_project::Project;
use prelaunch_verify::{Exploration, Verification};

use crate::args::ScenarioArgs;
use crate::failure::Failure;
use crate::print::text::{count, json};
use crate::progress::with_options;

pub fn verify(args: &ScenarioArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let project = with_options(&args.sets, |options| Project::load(&args.path, &options))?;
    let verification = prelaunch_verify::verify(&project.study);
    let shown = if args.json { writeln!(out, "{}", json(&verification)) } else { print(&verification, out) };
    let findings = verification.results.iter().flat_map(|result| &result.properties);
    match findings.filter(|finding| !finding.holds).count() {
        0 => Ok(shown?),
        failed => Err(Failure::NotPassed(format!("found {}", count(failed as u64, "counterexample")))),
    }
}

fn print(verification: &Verification, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Two vaults, each with 1 ETH and 1 token, trade while that token is harvested.")?;
    verification.results.iter().try_for_each(|result| exploration(result, out))
}

fn exploration(result: &Exploration, out: &mut dyn Write) -> io::Result<()> {
    let off = Vec::from_iter(result.guards_off.iter().map(|guard| guard.name()));
    let guards = if off.is_empty() { "every guard on".to_owned() } else { format!("{} off", off.join(", ")) };
    let states = count(result.states as u64, "state");
    writeln!(out, "\n{}, with {guards}: {states} explored.", result.variants.join(", "))?;
    for finding in &result.properties {
        writeln!(out, "  {}  {}", if finding.holds { "holds" } else { "FAILS" }, finding.property.claim())?;
        for (number, step) in (1..).zip(&finding.counterexample) {
            writeln!(out, "         {number}. {step}")?;
        }
        if !finding.repair.is_empty() {
            let settings =
                Vec::from_iter(finding.repair.iter().map(|guard| format!("guards.{guard} = true")));
            writeln!(out, "         Repair: {}", settings.join(", "))?;
        }
    }
    Ok(())
}
