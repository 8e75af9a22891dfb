//! `export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use indicatif::DecimalBytes;
use prelaunch_core::{Label, Span};
use prelaunch_rl::export::{
    CallForm, DatasetFormat, Export, ExportOptions, Manifest, OutcomeKind, SizeEstimate, Split,
};
use prelaunch_runner::ExportFormat;

use crate::failure::Failure;
use crate::print::text::{count, escape_controls, grouped, json};
use crate::progress::{Progress, note};

#[derive(Args)]
pub struct ExportArgs {
    /// The folder of a run, comparison or sweep; for replies, also of a probe or check
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Format,
    /// A new or empty folder; for replies, the file
    #[arg(long, value_name = "PATH", required_unless_present = "dry_run")]
    pub out: Option<PathBuf>,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    dataset: DatasetArgs,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Data sets")]
struct DatasetArgs {
    /// Say how big it would be, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Keep this cohort; repeatable [default: all, or for prompts the llm or else policy cohorts if there are any]
    #[arg(long = "cohort", value_name = "NAME")]
    cohorts: Vec<String>,
    /// Keep decisions that ended so; repeatable
    #[arg(long = "outcome", value_name = "NAME", value_parser = one_of(OutcomeKind::ALL, OutcomeKind::name))]
    outcomes: Vec<OutcomeKind>,
    /// Keep decisions with this label; repeatable
    #[arg(long = "label", value_name = "NAME", value_parser = one_of(Label::ALL, Label::name))]
    labels: Vec<Label>,
    /// Keep this share of the decisions to observe, from 0 to 1, and weight them up [default: 1]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    keep_observations: Option<f64>,
    /// Keep this many rows, at random [default: all, or 1000 for preference]
    #[arg(long, value_name = "N")]
    sample: Option<u64>,
    /// How far a horizon return or a fork looks ahead [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = span)]
    horizon: Option<Span>,
    /// What an invalid reply costs [default: 0.01]
    #[arg(long, value_name = "ETH", allow_negative_numbers = true)]
    invalid_penalty: Option<f64>,
    /// Seeds that are multiples of this are the test split; 0 for none [default: 5]
    #[arg(long, value_name = "N")]
    test_every: Option<u64>,
    /// The most rows in a file [default: 1000000 transitions, or 50000 prompts]
    #[arg(long, value_name = "N")]
    shard_rows: Option<u64>,
    /// Put a reply's call in tool_calls, or in its text, which every chat template renders [default: native, or text for trl]
    #[arg(long, value_name = "FORM", value_parser = one_of(CallForm::ALL, CallForm::name))]
    calls: Option<CallForm>,
    /// Describe the tools in the system message, for a trainer that gives its chat template none
    #[arg(long)]
    tools_in_prompt: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Observation, action, reward and next observation, as Parquet
    Transitions,
    /// Prompts and completions that TRL's SFTTrainer takes as they are
    Trl,
    /// Prompts and their replies, as one list of messages
    Sft,
    /// Prompts, and where to score replies to them, for verl
    Verl,
    /// A better and a worse reply to each prompt, from forks of the run, for TRL
    Preference,
    /// Episodes for offline RL; needs the Python package
    Minari,
    /// Every reply that was used, sorted, for model.NAME.replies to replay
    Replies,
}

fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let names = move || all.iter().map(move |&item| name(item));
    PossibleValuesParser::new(names())
        .map(move |given| all[names().position(|name| name == given).expect("clap has checked the name")])
}

/// In lower case, since `5M` would be five months.
fn span(text: &str) -> Result<Span, &'static str> {
    let seconds = humantime::parse_duration(&text.to_lowercase()).map(|span| span.as_secs().try_into());
    seconds.ok().and_then(Result::ok).map(Span).ok_or("write a length of time, such as 30m or \"1d 2h\"")
}

pub fn export(args: &ExportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let format = match args.format {
        Format::Transitions => DatasetFormat::Transitions,
        Format::Trl => DatasetFormat::Trl,
        Format::Sft => DatasetFormat::Sft,
        Format::Verl => DatasetFormat::Verl,
        Format::Preference => DatasetFormat::Preference,
        Format::Replies => return replies(args, out),
        Format::Minari => {
            return Err(Failure::Input(
                "only the Python package writes Minari data sets. Install it with its `minari` extra, as \
                 docs/reference/python.md says, and give this command to the `prelaunch` that comes with it"
                    .to_owned(),
            ));
        }
    };
    let export = Export::plan(&args.folders, args.dataset.options(format))?;
    let Some(path) = args.out.as_deref().filter(|_| !args.dataset.dry_run) else {
        warn(export.warnings());
        let estimate = export.estimate()?;
        let text =
            if args.json { json(&estimate) } else { format!("It would write {}", size(&export, &estimate)) };
        return Ok(writeln!(out, "{text}")?);
    };
    let finished = export.finished(path)?;
    warn(export.warnings());
    let manifest = match finished {
        Some(manifest) => {
            note(&format!("{} holds this export already.", path.display()));
            manifest
        }
        None => {
            note(&format!("Writing {}", size(&export, &export.estimate()?)));
            let progress = Progress::new();
            export.write(path, &*progress.listener())?
        }
    };
    warn(manifest.warnings.iter().filter(|warning| !export.warnings().contains(warning)));
    Ok(writeln!(out, "{}", if args.json { json(&manifest) } else { written(&manifest, path) })?)
}

impl DatasetArgs {
    fn options(&self, format: DatasetFormat) -> ExportOptions {
        let usual = ExportOptions::default();
        ExportOptions {
            format,
            cohorts: self.cohorts.clone(),
            outcomes: self.outcomes.clone(),
            labels: self.labels.clone(),
            keep_observations: self.keep_observations.unwrap_or(usual.keep_observations),
            sample: self.sample,
            horizon: self.horizon.unwrap_or(usual.horizon),
            invalid_penalty: self.invalid_penalty.unwrap_or(usual.invalid_penalty),
            test_every: self.test_every.unwrap_or(usual.test_every),
            shard_rows: self.shard_rows,
            calls: self.calls,
            tools_in_prompt: self.tools_in_prompt,
        }
    }
}

fn size(export: &Export, estimate: &SizeEstimate) -> String {
    format!(
        "{}{}, about {}, from {} of {}.",
        if estimate.exact { "" } else { "about " },
        count(estimate.rows, "row"),
        DecimalBytes(estimate.bytes),
        count(estimate.runs as u64, "run"),
        export.options().cohorts.join(", "),
    )
}

fn written(manifest: &Manifest, path: &Path) -> String {
    let [train, test] = [Split::Train, Split::Test].map(|split| grouped(manifest.rows_in(split)));
    escape_controls(&format!(
        "Wrote {} ({train} train, {test} test) in {}, {}, to {}. Its README.md describes them.",
        count(manifest.rows, "row"),
        count(manifest.shards.len() as u64, "shard"),
        DecimalBytes(manifest.bytes),
        path.display(),
    ))
}

fn replies(args: &ExportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let Some(path) = args.out.as_deref().filter(|_| args.dataset == DatasetArgs::default()) else {
        let fault = "--format replies writes every reply, and takes none of the options for data sets";
        return Err(Failure::Input(fault.to_owned()));
    };
    let exported = prelaunch_runner::export(&args.folders, ExportFormat::Replies, path)?;
    warn(&exported.warnings);
    if args.json {
        writeln!(out, "{}", json(&exported))?;
    } else {
        writeln!(out, "Wrote {} to {}", count(exported.records as u64, "record"), exported.path.display())?;
    }
    Ok(())
}

fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    warnings.into_iter().for_each(|warning| note(&format!("warning: {warning}")));
}
