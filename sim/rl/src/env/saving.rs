//! An episode as a run folder: the market is run again, with the learners' and the opponents' answers.

use std::path::Path;
use std::sync::Arc;

use prelaunch_core::Time;
use prelaunch_drive::{Session, run_into};
use prelaunch_project::{AgentFiles, Error, Options, PolicySource, Setup, StoredActions, Update};
use prelaunch_results::{Finished, Summary, run_inputs};
use prelaunch_scenario::Agent;

use super::Episode;

impl Episode {
    /// The run ends where the episode stands. Of `options`, this reads `on_update` and `stop`.
    pub fn save(&self, out: &Path, options: &Options) -> Result<Finished<Summary>, Error> {
        if self.host.answered.is_none() {
            return Err(Error::input("the episode has had no step, so there is nothing to save"));
        }
        self.host.opponents.check()?;
        if self.first_round > 0 {
            options.tell(Update::Warning(&format!(
                "the run begins before `start_at`, so each learner's decisions with a `number` under {} are \
                 observations that nobody chose. They count in its metrics: drop those rows from an export",
                self.first_round
            )));
        }
        let (setup, mut options) = (self.as_run(), options.clone());
        (options.out, options.chain, options.offline) = (Some(out.to_owned()), self.spec().chain, true);
        let mut inputs = run_inputs(&setup, &options);
        inputs.parts.insert("episode".to_owned(), self.digest());
        Session::reuse_or_run(&options, "episode", &inputs, false, |session| {
            let summary = run_into(session.folder, &setup, session, &session.cores.core())?;
            if self.ran_to_end && summary.digest != self.digest() {
                return Err(Error::bug(format!(
                    "a repeat of the episode of seed {} gives other events. This is a bug in prelaunch; please report it",
                    summary.seed
                )));
            }
            Ok(summary)
        })
    }

    fn as_run(&self) -> Setup {
        let (spec, world) = (self.spec(), self.world());
        let answers =
            self.host.given.iter().map(|(ticket, answer)| ((ticket.vault, ticket.number), answer.clone()));
        let actions = StoredActions { answers: Arc::new(answers.collect()), digest: None };
        let mut setup = spec.setup.with_seed(world.scenario().seed).repeating(&actions);
        setup.agent_files[spec.cohort] = AgentFiles::default();
        setup.agent_files[spec.cohort].policy = Some(PolicySource::Stored(actions));

        let scenario = Arc::make_mut(&mut setup.scenario);
        let learners = &mut scenario.cohorts[spec.cohort];
        learners.agent = Agent::Policy {
            name: Some(format!("the learner of a {} environment", spec.mode())),
            actions: None,
        };
        learners.weights.clear();
        if !self.ran_to_end {
            scenario.duration = world.board().time - Time::START;
        }
        let deciding = scenario.cohorts.iter().filter_map(|cohort| Some(&*cohort.agent.model_agent()?.model));
        let used = Vec::from_iter(deciding.chain(scenario.judges()).map(str::to_owned));
        scenario.models.retain(|name, _| used.contains(name));
        setup.lookups.retain(|name, _| used.contains(name));
        setup
    }
}
