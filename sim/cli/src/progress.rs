//! Progress and warnings, on stderr: a bar on a terminal, and an occasional line in a log.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, WeakProgressBar};
use prelaunch_runner::{Options, Update};

use crate::interrupt::is_interrupted;
use crate::print::text::{count, escape_controls};

const LOG_EVERY: Duration = Duration::from_secs(30);

static LATEST: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// Gives `command` options that have these `--set` values and draw a bar, which is gone before anything is printed.
pub fn with_options<T>(sets: &[String], command: impl FnOnce(Options) -> T) -> T {
    let progress = Progress::new();
    let mut options = Options::default();
    options.sets = sets.to_vec();
    options.on_update = progress.listener();
    command(options)
}

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{prefix} [{bar:30}] {percent}%, {elapsed} so far, {eta} left{msg}");
        let bar =
            ProgressBar::no_length().with_style(style.expect("the template is valid").progress_chars("=> "));
        *LATEST.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.downgrade());
        Self(bar)
    }

    pub fn listener(&self) -> Arc<dyn Fn(Update<'_>) + Send + Sync> {
        let (bar, logged) = (self.0.clone(), Mutex::new(Instant::now()));
        Arc::new(move |update| match update {
            Update::Stage { name, steps } => {
                bar.reset();
                bar.set_prefix(name.to_owned());
                bar.set_length(steps);
                bar.enable_steady_tick(Duration::from_millis(200));
            }
            Update::Advanced(steps) => {
                bar.inc(steps);
                let mut logged = logged.lock().unwrap_or_else(PoisonError::into_inner);
                if bar.is_hidden() && logged.elapsed() >= LOG_EVERY {
                    *logged = Instant::now();
                    let percent = 100.0 * bar.position() as f64 / bar.length().unwrap_or(1).max(1) as f64;
                    note(&format!("{}: {percent:.0}%{}", bar.prefix(), bar.message()));
                }
            }
            Update::Calls(calls) if calls > 0 => bar.set_message(format!(", {}", count(calls, "model call"))),
            Update::Warning(warning) if bar.length().is_none() => note(&format!("warning: {warning}")),
            Update::Warning(warning) => bar.suspend(|| note(&format!("warning: {warning}"))),
            Update::Starting(program) => bar.suspend(|| note(&format!("Starting {program}"))),
            _ => {}
        })
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Removes the bar for good, from any thread.
pub fn clear_bar() {
    if let Some(bar) =
        LATEST.lock().unwrap_or_else(PoisonError::into_inner).take().and_then(|bar| bar.upgrade())
    {
        bar.finish_and_clear();
        bar.set_draw_target(ProgressDrawTarget::hidden());
    }
}

/// A closed stderr is no reason to lose a run.
pub fn note(line: &str) {
    if !is_interrupted() {
        _ = writeln!(std::io::stderr(), "{}", escape_controls(line));
    }
}
