//! Keeps a scenario's warnings for the outputs that reviewers read, since few of them read a job's log.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use prelaunch_project::{Options, Update};

#[derive(Clone, Default)]
pub(super) struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    /// The same options, whose warnings are also kept here, once each.
    pub fn listening(&self, options: &Options) -> Options {
        let (warnings, pass_on, mut options) = (self.clone(), options.on_update.clone(), options.clone());
        options.on_update = Arc::new(move |update| {
            if let Update::Warning(warning) = update {
                let mut kept = warnings.lock();
                if !kept.iter().any(|earlier| earlier == warning) {
                    kept.push(warning.to_owned());
                }
            }
            pass_on(update);
        });
        options
    }

    pub fn put_first(&self, alerts: &[String]) {
        self.lock()
            .sort_by_key(|warning| alerts.iter().position(|alert| alert == warning).unwrap_or(alerts.len()));
    }

    pub fn all(&self) -> Vec<String> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
