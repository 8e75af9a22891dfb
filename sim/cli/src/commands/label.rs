//! `label`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use prelaunch_runner::{LabelQuery, LabelRow, Labelling};

use crate::args::RecordingArg;
use crate::failure::Failure;
use crate::finished::show;
use crate::print::text::{count, escape_controls, grouped, number, table};
use crate::progress::with_options;

const HEADER: [&str; 10] = [
    "variant",
    "label",
    "replies",
    "rules",
    "judge",
    "agreement",
    "both",
    "rules only",
    "judge only",
    "unknown",
];
const RULES_COLUMNS: usize = 4;

#[derive(Args)]
pub struct LabelArgs {
    /// The folder of a run, a comparison or a sweep
    dir: PathBuf,
    /// Also ask this [model.NAME] of the stored scenario, or one that --set adds
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// Set a key of the judge, such as model.big.url; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "judge")]
    sets: Vec<String>,
    /// Where the labels go; the same command resumes there [default: under DIR/labels/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    recording: RecordingArg,
    /// Use recorded replies only
    #[arg(long)]
    offline: bool,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    json: bool,
}

pub fn label(args: &LabelArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut query = LabelQuery::default();
    query.judge.clone_from(&args.judge);
    let finished = with_options(&args.sets, |mut options| {
        (options.out, options.offline) = (args.out.clone(), args.offline);
        options.recording.clone_from(&args.recording.file);
        prelaunch_runner::label(&args.dir, &query, &options)
    })?;
    show(finished, args.json, print, out)
}

fn print(labelling: &Labelling, out: &mut dyn Write) -> io::Result<()> {
    let judge = labelling.judge.as_ref().map(|name| {
        format!(" and by {}, in {}", escape_controls(name), count(labelling.model_calls, "new call"))
    });
    let is_judged = judge.is_some() || labelling.results.iter().any(|row| row.unknown.is_some());
    let columns = if is_judged { HEADER.len() } else { RULES_COLUMNS };
    let runs = count(labelling.runs as u64, "run");
    writeln!(out, "{runs} labelled by the rules{}.", judge.unwrap_or_default())?;
    writeln!(out, "Each rate is over the replies that could get that label.\n")?;
    let cells = |row: &LabelRow| {
        let rates = [row.rules_rate, row.judge_rate, row.agreement].map(number);
        let counts = [row.both, row.rules_only, row.judge_only, row.unknown]
            .map(|each| each.map_or_else(|| number(None), grouped));
        let named = [row.variant.clone(), row.label.clone(), grouped(row.replies)];
        named.into_iter().chain(rates).chain(counts).take(columns).collect()
    };
    writeln!(out, "{}", table(&HEADER[..columns], 2, labelling.results.iter().map(cells)))
}
