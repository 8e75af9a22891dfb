//! `prompt`.

use std::io::{self, Write};

use clap::Args;
use prelaunch_core::Span;
use prelaunch_runner::{PromptQuery, PromptView};
use prelaunch_wire::RequestParts;

use crate::args::{RecordingArg, ScenarioArgs};
use crate::failure::Failure;
use crate::print::text::{count, escape_controls, grouped, json};
use crate::progress::with_options;

#[derive(Args)]
pub struct PromptArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Such as pilot/3 [default: the first vault that a model drives]
    #[arg(long, value_name = "ID")]
    vault: Option<String>,
    /// Show its first poll at or after this time, such as 2h
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = seconds)]
    at: u32,
    /// Use this variant instead of the baseline
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Show how --variant, or else each variant, differs from the baseline
    #[arg(long)]
    diff: bool,
    /// Use this seed instead of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    recording: RecordingArg,
}

/// Lower case keeps `5M` from meaning five months.
fn seconds(text: &str) -> Result<u32, String> {
    let time =
        humantime::parse_duration(&text.to_lowercase()).ok().and_then(|time| time.as_secs().try_into().ok());
    time.ok_or_else(|| "write a time since the start, such as 90m or \"1d 2h\"".to_owned())
}

pub fn prompt(args: &PromptArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut query = PromptQuery::default();
    (query.vault, query.at, query.diff) = (args.vault.clone(), args.at, args.diff);
    let view = with_options(&args.scenario.sets, |mut options| {
        (options.seed, options.variant) = (args.seed, args.variant.clone());
        options.recording.clone_from(&args.recording.file);
        prelaunch_runner::prompt(&args.scenario.path, &query, &options)
    })?;
    if args.scenario.json {
        return Ok(writeln!(out, "{}", json(&view))?);
    }
    heading(&view, out)?;
    Ok(if args.diff { diffs(&view, out) } else { parts(&view, out) }?)
}

fn is_for_a_program(view: &PromptView) -> bool {
    view.request.get("observation").is_some()
}

fn heading(view: &PromptView, out: &mut dyn Write) -> io::Result<()> {
    let (vault, time, number) = (&view.vault, Span(view.time), view.number);
    writeln!(out, "{vault} at {time}, decision {number}, in {} with seed {}.", view.variant, view.seed)?;
    if !is_for_a_program(view) {
        writeln!(out, "The messages and any tools are {}.", size(view.bytes, view.estimated_tokens))?;
    }
    if view.exact {
        return writeln!(out, "A run sends exactly this.");
    }
    writeln!(
        out,
        "The built-in surrogate stood in for the model in earlier decisions ({}), so a run's numbers will differ, \
         and its memory will hold notes.",
        view.stand_ins.join(", ")
    )
}

fn parts(view: &PromptView, out: &mut dyn Write) -> io::Result<()> {
    if is_for_a_program(view) {
        return writeln!(out, "\n=== request ===\n{}", escape_controls(&json(&view.request)));
    }
    let RequestParts { messages, offered, .. } = RequestParts::of(&view.request);
    let messages = messages.iter().map(|message| (message.role.name(), message.content.clone()));
    for (name, text) in messages.chain(offered.iter().map(|(name, offer)| (*name, json(offer)))) {
        writeln!(out, "\n=== {name} ===\n{}", escape_controls(&text))?;
    }
    Ok(())
}

fn diffs(view: &PromptView, out: &mut dyn Write) -> io::Result<()> {
    for diff in &view.diffs {
        writeln!(out, "\n=== {}: {} ===", diff.variant, size(diff.bytes, diff.estimated_tokens))?;
        if !diff.same_state {
            writeln!(out, "It changes more than the wording, so each side shows the state of its own run.")?;
        }
        let text = if diff.diff.is_empty() { "The request is the same at this poll.\n" } else { &diff.diff };
        write!(out, "{}", escape_controls(text))?;
    }
    Ok(())
}

fn size(bytes: u64, tokens: u64) -> String {
    format!("{}, or an estimated {} tokens", count(bytes, "byte"), grouped(tokens))
}
