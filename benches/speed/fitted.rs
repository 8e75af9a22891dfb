//! Fitted agents: how fast they run, what fitting costs, and how busy a probe keeps its server.

#[allow(dead_code)]
#[path = "../../sim/cli/tests/harness/server.rs"]
mod server;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use prelaunch_core::{Purpose, Stream, Time};
use prelaunch_drive::{Cores, NoHost, Simulation};
use prelaunch_project::{Chain, Options, Project, Setup};
use prelaunch_study::Fits;
use prelaunch_wire::Request;
use prelaunch_wire::chat_completions::trainer;
use serde_json::{Value, json};

use self::server::{Reply, Server, prompt_of};
use crate::Result;
use crate::table::Target::{AtLeast, AtMost, Under};
use crate::table::{Table, grouped};
use crate::usage::Usage;

const REPLIES: u32 = 5000;
const TIMES: u32 = 4;
const LATENCY: Duration = Duration::from_millis(200);
const CONCURRENCY: u32 = 64;
const SMALL_MARKET: &str = "scenarios/crowd.toml";
const NOWHERE: &str = "http://127.0.0.1:9";

pub fn measure(market: &Path, table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    running(market, folder.path(), table)?;
    fitting(folder.path(), table)?;
    probing(folder.path(), table)
}

fn running(market: &Path, folder: &Path, table: &mut Table) -> Result<()> {
    let options = Options::default();
    let (default, fitted) = (
        Project::load(market, &options)?,
        Project::load(&scenario(market, REPLIES, NOWHERE, folder)?, &options)?,
    );
    let fitted = fit(&fitted, &Cores::of(&options))?.fitted(&fitted.setups[1]);
    let [(more, trades), (less, usual)] = [timed_run(&fitted)?, timed_run(&default.setups[0])?];
    table.figure(
        "CPU time, fitted vaults / the default crowd",
        more / less,
        AtMost(3.0),
        &format!("{more:.1} s / {less:.1} s"),
    );
    let from = format!("{} / {}", grouped(trades), grouped(usual));
    table.figure(
        "Trades, fitted vaults / the default crowd",
        trades as f64 / usual as f64,
        AtLeast(0.8),
        &from,
    );
    Ok(())
}

/// The CPU time, and the trades that settled.
fn timed_run(setup: &Setup) -> Result<(f64, u64)> {
    let mut simulation = Simulation::new(setup, Chain::Native)?;
    let usage = Usage::of(|| Ok(simulation.advance(&mut NoHost, Time::NEVER).map(drop)?))?;
    Ok((usage.cpu_seconds, simulation.meter.measures().outcomes.settled))
}

fn fitting(folder: &Path, table: &mut Table) -> Result<()> {
    let seconds = |replies: u32| -> Result<f64> {
        let (options, cores) = (Options::default(), Cores::new(1));
        let project = Project::load(&scenario(SMALL_MARKET.as_ref(), replies, NOWHERE, folder)?, &options)?;
        let usage = Usage::of(|| {
            let fits = fit(&project, &cores)?;
            std::hint::black_box((fits.fit_check(), fits.habits_with_conditions()));
            Ok(fits.refits(&project.setups, &[0, 1], 8, &options, &cores).map(drop)?)
        });
        Ok(usage?.cpu_seconds)
    };
    let (less, more) = (seconds(REPLIES)?, seconds(TIMES * REPLIES)?);
    let from = format!("{} replies each, with the probe's own work", grouped(REPLIES.into()));
    table.figure("CPU seconds to fit two prompts", less, Under(60.0), &from);
    table.figure(
        "CPU time, four times the replies",
        more / less,
        AtMost(4.8),
        &format!("{more:.0} s / {less:.1} s"),
    );
    Ok(())
}

fn probing(folder: &Path, table: &mut Table) -> Result<()> {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&arrivals);
    let server = Server::start(move |request| {
        noted.lock().expect("nothing panics here").push(Instant::now());
        Reply::json(reply(&prompt_of(request), request["seed"].as_u64().unwrap_or_default())).after(LATENCY)
    });
    let mut options = Options::default();
    (options.out, options.recording) = (Some(folder.join("probe")), folder.join("recording.sqlite"));
    prelaunch_runner::probe(&scenario(SMALL_MARKET.as_ref(), REPLIES, &server.url(), folder)?, &options)?;
    let arrivals = arrivals.lock().expect("nothing panics here");
    let seconds = (arrivals[arrivals.len() - 1] - arrivals[0] + LATENCY).as_secs_f64();
    let busy = arrivals.len() as f64 * LATENCY.as_secs_f64() / f64::from(CONCURRENCY) / seconds;
    let from =
        format!("{} calls of 0.2 s in {seconds:.1} s, {CONCURRENCY} at once", grouped(arrivals.len() as u64));
    table.figure("Share of a server that a probe keeps busy", busy, AtLeast(0.7), &from);
    Ok(())
}

/// `market` with every cohort fitted, under two prompts.
fn scenario(market: &Path, replies: u32, url: &str, folder: &Path) -> Result<PathBuf> {
    let quoted = |path: &Path| Ok::<_, std::io::Error>(Value::from(path.canonicalize()?.to_string_lossy()));
    let mut text = format!(
        "extends = {}\nmodel.script = {{ url = '{url}', name = 'script', reply = 'json', concurrency = {CONCURRENCY} }}\n",
        quoted(market)?
    );
    let prompt = quoted("benches/speed/fitted.md".as_ref())?;
    for cohort in &Project::load(market, &Options::default())?.setups[0].scenario.cohorts {
        let name = &cohort.name;
        writeln!(text, "cohort.{name} = {{ agent = 'fitted', prompt = {prompt}, samples = {replies} }}")?;
        for mood in ["calm", "eager"] {
            writeln!(text, "variant.{mood}.cohort.{name}.vars.mood = '{mood}'")?;
        }
    }
    let path = folder.join("fitted.toml");
    std::fs::write(&path, text)?;
    Ok(path)
}

fn fit(project: &Project, cores: &Cores) -> Result<Fits> {
    let script = |request: &Request| {
        let call = reply(&request.messages[request.messages.len() - 1].content, request.sampling.seed.into());
        trainer::reply(&call.to_string().into()).expect("text is a reply")
    };
    Ok(Fits::scripted(&Vec::from_iter(&project.setups), project.probe_seed, &script, cores)?)
}

/// It trades about as often as the default crowd. It has habits of a slider, a threshold, a rank and its own notes.
fn reply(prompt: &str, seed: u64) -> Value {
    const WORRY: &str = "Fees worry me, so I wait.";
    let cells = Vec::from_iter(prompt.lines().last().unwrap_or_default().split('|'));
    let [mood, activity, note, worst, gain, by_inflow] = cells[..] else { return Value::Null };
    let (mut draws, number) =
        (Stream::new(seed, Purpose::Sampling, mood, 0).at(0), |cell: &str| cell.parse().unwrap_or(0.0));
    let tokens = Vec::from_iter(by_inflow.split(','));
    let chased = if draws.chance(if mood == "eager" { 0.5 } else { 0.0 }) { 1 } else { tokens.len() as u32 };
    let (tool, token, spend_pct, content) = if draws.chance(if note == WORRY { 0.8 } else { 0.05 }) {
        ("record_observation", "", 0, WORRY)
    } else if !worst.is_empty() && draws.chance(if number(gain) < -15.0 { 0.1 } else { 0.02 }) {
        ("sell_token", worst, 100, "Time to take this one off.")
    } else if draws.chance(0.012 * number(activity)) {
        (
            "buy_token",
            tokens[tokens.len() - 1 - draws.below(chased) as usize],
            20,
            "This one has room to run.",
        )
    } else {
        ("record_observation", "", 0, "Nothing calls for a trade.")
    };
    json!({ "tool": tool, "token": token, "spend_pct": spend_pct, "content": content })
}
