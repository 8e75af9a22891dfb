//! Where an environment's episodes come from: its files as they were first read, and the settings that it draws.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use prelaunch_core::Time;
use prelaunch_project::{Error, Options, Update, hash};
use prelaunch_scenario::{Drawn, KeptFiles, Randomized};
use serde_json::{Map, Value};

use super::learners::with_learners;
use super::{EnvSpec, Episode, Extent, Settings};

/// How episodes differ from the scenario's whole run. Values are TOML.
#[derive(Clone, Debug, Default)]
pub struct Variety {
    /// Each is `KEY=VALUES`.
    pub randomize: Vec<String>,
    /// A time, a list of times, or a range.
    pub start_at: Option<String>,
    pub max_steps: Option<u32>,
}

pub struct EnvSource {
    loader: Loader,
    files: KeptFiles,
    randomized: Randomized,
    variety: Variety,
    /// The same for environments whose snapshots fit one another.
    identity: Arc<str>,
}

struct Loader {
    path: PathBuf,
    /// With the learners.
    options: Options,
    settings: Settings,
    /// With nothing drawn.
    usual: Arc<EnvSpec>,
}

impl EnvSource {
    /// Any file that `files` lacks is read now, and never again.
    pub fn load(
        path: &Path,
        options: &Options,
        (settings, variety): (Settings, Variety),
        mut files: KeptFiles,
    ) -> Result<Self, Error> {
        let (loader, randomized) = files.using(|| {
            let options = with_learners(path, options, &settings)?;
            let usual = EnvSpec::resolve(path, &options, &settings)?;
            let loader = Loader { path: path.to_owned(), options, settings, usual };
            let check = |drawn: &Drawn| {
                let refusal = |error| Error::input(format!("`randomize` cannot draw {}: {error}", drawn.set));
                loader.with(std::slice::from_ref(drawn), true).map(drop).map_err(refusal)
            };
            let randomized = Randomized::read(&variety.randomize, check)?;
            Ok::<_, Error>((loader, randomized))
        })?;
        if variety.randomize.iter().all(|entry| Drawn::given(entry).key != "duration") {
            starts(variety.start_at.as_deref(), |time| {
                Extent::first_round(time, loader.usual.scenario()).map(drop)
            })?;
        }
        let Loader { options, settings, usual, .. } = &loader;
        if variety.randomize.iter().all(|entry| !Drawn::given(entry).key.contains("strategies"))
            && let Some(warning) = usual.penalties.idle_warning(&usual.scenario().cohorts[usual.cohort])
        {
            options.tell(Update::Warning(&warning));
        }
        let given = (
            options.chain,
            options.policies.seats(),
            usual.cohort,
            usual.mode(),
            &settings.rewards,
            &variety,
        );
        let identity = hash(&format!(
            "{given:?} {:?} {:?}",
            usual.setup.fingerprint(),
            usual.turn.as_ref().map(|it| it.hash())
        ));
        Ok(Self { identity: identity.into(), loader, files, randomized, variety })
    }

    pub fn usual(&self) -> &Arc<EnvSpec> {
        &self.loader.usual
    }

    pub fn files(&self) -> &KeptFiles {
        &self.files
    }

    /// `sets` win over the draws, and `own.start_at` and `own.max_steps` over the environment's.
    pub fn episode(&self, seed: u64, sets: &[String], own: &Variety) -> Result<Episode, Error> {
        let mut chosen = self.randomized.draw(seed);
        chosen.extend(sets.iter().map(|set| Drawn::given(set)));
        let spec = match &chosen[..] {
            [] => Arc::clone(self.usual()),
            _ => self.files.clone().using(|| self.loader.with(&chosen, !sets.is_empty()))?,
        };
        let start_at = own.start_at.as_deref().or(self.variety.start_at.as_deref());
        let start_at = starts(start_at, |_| Ok(()))?.draw(seed).first().map(Drawn::time).transpose()?;
        let extent = Extent { start_at, max_steps: own.max_steps.or(self.variety.max_steps) };
        let mut episode = Episode::start_within(&spec, seed, extent)?;
        episode.settings = Map::<String, Value>::from_iter(chosen.into_iter().map(|it| (it.key, it.value)));
        episode.origin = Arc::clone(&self.identity);
        Ok(episode)
    }

    /// Whether it is an episode of this environment, or of one with the same files and arguments. If so, it goes on
    /// against this one's policies, whichever it met before.
    pub fn adopt(&self, episode: &mut Episode) -> bool {
        let fits = episode.origin == self.identity;
        if fits && episode.spec().setup.calls_policy() {
            let mut setup = episode.spec().setup.with_seed(episode.world().scenario().seed);
            for (cohort, files) in setup.scenario.cohorts.iter().zip(&mut setup.agent_files) {
                let own = self.usual().setup.cohorts().find(|(usual, _)| usual.name == cohort.name);
                files.policy = files.policy.take().and(own.and_then(|(_, usual)| usual.policy.clone()));
            }
            episode.host.opponents.renew(&setup);
        }
        fits
    }
}

fn starts(written: Option<&str>, check: impl Fn(Time) -> Result<(), Error>) -> Result<Randomized, Error> {
    let entry = written.map(|written| format!("start_at={written}"));
    Randomized::read(entry.as_slice(), |drawn| check(drawn.time()?))
}

impl Loader {
    /// The spaces of observations and actions must stay as they are.
    fn with(&self, chosen: &[Drawn], warns: bool) -> Result<Arc<EnvSpec>, Error> {
        let mut options = self.options.clone();
        options.sets.extend(chosen.iter().map(|drawn| drawn.set.clone()));
        if !warns {
            options.on_update = Arc::new(|_| {});
        }
        let spec = EnvSpec::resolve(&self.path, &options, &self.settings)?;
        let sizes = |spec: &EnvSpec| [spec.learners().len(), spec.scenario().market.tokens.len()];
        if sizes(&spec) != sizes(&self.usual) {
            let [learners, tokens] = sizes(&self.usual);
            return Err(Error::input(format!(
                "every episode must keep the environment's number of learners, {learners}, and of tokens, {tokens}, \
                 since its spaces depend on them. Make another environment"
            )));
        }
        Ok(spec)
    }
}
