//! Runs the public `run` and `compare`, each in a process of its own so that its peak memory is its own.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use prelaunch_results::StoredRun;
use prelaunch_runner::{Chain, Comparison, Options, Summary};
use prelaunch_scenario::{Scenario, Study, Trace};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::Result;
use crate::usage::Usage;

/// Its results are deleted with it.
pub struct Lab {
    folder: TempDir,
    tasks: usize,
    /// So that parts which need the same run share it.
    runs: Vec<(Scenario, Run)>,
}

#[derive(Clone)]
pub struct Run {
    pub usage: Usage,
    pub summary: Summary,
    pub events: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Task {
    work: Work,
    chain: Chain,
    scenario: PathBuf,
    out: PathBuf,
}

#[derive(Serialize, Deserialize)]
enum Work {
    Run,
    Compare { seeds: u32, jobs: usize },
}

impl Lab {
    pub fn new() -> Result<Self> {
        // The system's temporary folder may be in memory, and a trace can take a gigabyte.
        fs::create_dir_all(env!("CARGO_TARGET_TMPDIR"))?;
        Ok(Self { folder: TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?, tasks: 0, runs: Vec::new() })
    }

    pub fn run(&mut self, scenario: &Scenario, chain: Chain, trace: Trace) -> Result<Run> {
        let scenario = Scenario { trace, ..scenario.clone() };
        if let Some((_, run)) =
            self.runs.iter().find(|(ran, run)| *ran == scenario && run.summary.chain == chain)
        {
            return Ok(run.clone());
        }
        let (usage, out) = self.in_child(Work::Run, chain, &scenario.to_toml())?;
        let run = Run { usage, summary: StoredRun::open(&out)?.summary, events: out.join("events.parquet") };
        self.runs.push((scenario, run.clone()));
        Ok(run)
    }

    /// Two like variants on the native chain, with only metrics kept.
    pub fn compare(&mut self, scenario: &Scenario, seeds: u32, jobs: usize) -> Result<(Usage, Comparison)> {
        let text =
            Scenario { trace: Trace::None, ..scenario.clone() }.to_toml() + "\n[variant.a]\n[variant.b]\n";
        let (usage, out) = self.in_child(Work::Compare { seeds, jobs }, Chain::Native, &text)?;
        Ok((usage, serde_json::from_slice(&fs::read(out.join("comparison.json"))?)?))
    }

    fn in_child(&mut self, work: Work, chain: Chain, scenario: &str) -> Result<(Usage, PathBuf)> {
        self.tasks += 1;
        let out = self.folder.path().join(self.tasks.to_string());
        let task = Task { work, chain, scenario: out.with_extension("toml"), out };
        fs::write(&task.scenario, scenario)?;
        let child = Command::new(env::current_exe()?)
            .args(["--bench", "--task", &serde_json::to_string(&task)?])
            .stderr(Stdio::inherit())
            .output()?;
        if !child.status.success() {
            return Err(format!("a measured run failed ({})", child.status).into());
        }
        Ok((serde_json::from_slice(&child.stdout)?, task.out))
    }
}

/// The child's side: does the task, and prints what it cost.
pub fn carry_out(task: &str) -> Result<()> {
    let Task { work, chain, scenario, out } = serde_json::from_str(task)?;
    let mut options = Options::default();
    (options.chain, options.out, options.cross_check) = (chain, Some(out), false);
    // Waiting for a model is no measure of the simulator.
    options.offline = true;
    let usage = Usage::of(|| match work {
        Work::Run => Ok(prelaunch_runner::run(&scenario, &options).map(drop)?),
        Work::Compare { seeds, jobs } => {
            (options.seeds, options.jobs) = (Some(seeds), NonZeroUsize::new(jobs));
            let comparison = prelaunch_runner::compare(&scenario, &options)?.result;
            comparison.invalid_because().map_or(Ok(()), |reason| Err(reason.into()))
        }
    })?;
    println!("{}", serde_json::to_string(&usage)?);
    Ok(())
}

/// A file's baseline, in a form that can be written to any folder.
pub fn load(path: &Path, sets: &[String]) -> Result<Scenario> {
    Ok(load_variants(path, sets)?.swap_remove(0))
}

pub fn load_variants(path: &Path, sets: &[String]) -> Result<Vec<Scenario>> {
    let mut scenarios =
        Vec::from_iter(Study::load(path, sets)?.variants.into_iter().map(|variant| variant.scenario));
    for file in scenarios.iter_mut().flat_map(Scenario::files_mut) {
        *file = std::path::absolute(&file)?;
    }
    Ok(scenarios)
}
