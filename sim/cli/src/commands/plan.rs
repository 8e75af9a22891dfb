//! `plan`.

use std::io::{self, Write};

use clap::Args;
use prelaunch_core::Span;
use prelaunch_runner::{BudgetOutlook, BudgetPlan, ModelPlan, Plan, PlanQuery, Trial};

use crate::args::{RecordingArg, ScenarioArgs};
use crate::failure::Failure;
use crate::print::text::{count, escape_controls, grouped, json, number};
use crate::progress::with_options;

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// How many seeds to plan for, instead of experiment.seeds
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// Make one real call to each model, with the largest prompt that is expected
    #[arg(long)]
    trial: bool,
    #[command(flatten)]
    recording: RecordingArg,
}

pub fn plan(args: &PlanArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut query = PlanQuery::default();
    query.trial = args.trial;
    let plan = with_options(&args.scenario.sets, |mut options| {
        options.seeds = args.seeds;
        options.recording.clone_from(&args.recording.file);
        prelaunch_runner::plan(&args.scenario.path, &query, &options)
    })?;
    let shown = if args.scenario.json { writeln!(out, "{}", json(&plan)) } else { print(&plan, out) };
    plan.check()?;
    Ok(shown?)
}

fn print(plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let (variants, seeds) =
        (count(plan.variants.len() as u64, "variant"), count(plan.seeds.len() as u64, "seed"));
    writeln!(
        out,
        "{variants} on {seeds}.{}",
        if plan.models.is_empty() { " No model is called." } else { "" }
    )?;
    for (label, model) in &plan.models {
        writeln!(
            out,
            "\nModel {label} ({})",
            escape_controls(&Vec::from_iter(model.names.iter().cloned()).join(", "))
        )?;
        let budgets = model.budgets.iter().map(|each| ("budget", budget(each)));
        let trials = model.trials.iter().map(|each| ("trial", trial(each, model.is_program)));
        for (name, text) in estimates(model).into_iter().chain(budgets).chain(trials) {
            writeln!(out, "  {name:<7} {text}")?;
        }
    }
    if !plan.detectable.is_empty() {
        writeln!(out, "\nThe smallest effect that this finds 80% of the time")?;
    }
    for each in &plan.detectable {
        writeln!(out, "  {:<19} {:>7}  {}", each.metric, number(each.effect), each.basis)?;
    }
    Ok(())
}

fn estimates(model: &ModelPlan) -> [(&'static str, String); 5] {
    let (most, least) = (grouped(model.calls), grouped(model.certain_calls));
    let mut calls = if most == least { most } else { format!("at most {most}, and at least {least}") };
    if model.recorded > 0 {
        calls += &format!(", beside {} recorded", grouped(model.recorded));
    }
    let (input, output) = (grouped(model.input_tokens), grouped(model.output_tokens));
    let input = format!(
        "an estimated {input} tokens; the largest prompt has {}",
        grouped(model.largest_prompt_tokens)
    );
    let output = match model.measured_replies {
        0 => format!("at most {output} tokens, if every reply reaches max_tokens"),
        replies => format!("an estimated {output} tokens, going by the last {}", count(replies, "call")),
    };
    let cost = match model.cost {
        Some(_) => format!("an estimated {} for those tokens, with none cached", number(model.cost)),
        None => "unknown: the model has no `price`".to_owned(),
    };
    let time = match model.seconds {
        Some(seconds) => format!("about {}, if the server is as quick as it was", duration(seconds)),
        None => "unknown: no reply has been timed. --trial times one".to_owned(),
    };
    let unknown = "unknown: no recorded reply of the program has a `usage`. --trial asks for one";
    let is_unknown = model.is_program && model.measured_replies == 0;
    let [input, output, cost] =
        [input, output, cost].map(|text| if is_unknown { unknown.to_owned() } else { text });
    [("calls", calls), ("input", input), ("output", output), ("cost", cost), ("time", time)]
}

/// Rounded up, since the estimate is not good to the second.
fn duration(seconds: f64) -> Span {
    let step =
        [(36_000.0, 3600.0), (120.0, 60.0)].iter().find(|(from, _)| seconds >= *from).map_or(1.0, |at| at.1);
    Span(((seconds / step).ceil() * step) as u32)
}

fn budget(budget: &BudgetPlan) -> String {
    let outlook = match budget.outlook {
        BudgetOutlook::Fits => "fits",
        BudgetOutlook::SureToRunOut => "is sure to run out",
        _ => "may run out",
    };
    let [limit, estimate] = [budget.limit, budget.estimate].map(|amount| number(Some(amount)));
    format!("{} = {limit} against {estimate}: {outlook}", budget.key)
}

fn trial(trial: &Trial, is_program: bool) -> String {
    let name = escape_controls(&trial.name);
    let (None, Some(reply)) = (&trial.failure, trial.reply) else { return format!("{name} failed") };
    let uncounted =
        if is_program { "no `usage`" } else { "no count of tokens, so a cut prompt would go unnoticed" };
    let read =
        trial.input_tokens.map_or(uncounted.to_owned(), |tokens| format!("{} read", count(tokens, "token")));
    let form = if trial.recovered {
        "; it was not in the form asked for, so check the server's tool support"
    } else {
        ""
    };
    format!("{name} answered with {reply} in {:.1} s, with {read}{form}", trial.seconds.unwrap_or_default())
}
