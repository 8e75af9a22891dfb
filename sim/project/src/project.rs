//! A scenario file with all its variants, read and checked.

use std::collections::BTreeMap;
use std::path::Path;

use prelaunch_core::Metric;
use prelaunch_scenario::{Experiment, Study};

use crate::{Error, Invocation, Options, Setup, Update, has_program, hash_experiment};

/// A scenario file, with every variant ready to run.
pub struct Project {
    pub study: Study,
    /// Beside `study.variants`: the baseline first.
    pub setups: Vec<Setup>,
    /// The file's name without its ending.
    pub name: String,
    /// The scenario's own seed, whatever [`Options::seed`] says: trying another seed should not cost another probe.
    pub probe_seed: u64,
    pub invocation: Invocation,
}

impl Project {
    /// Reads and checks everything, and passes on the warnings.
    pub fn load(path: &Path, options: &Options) -> Result<Self, Error> {
        let load = |sets: &[String]| Study::load_seated(path, sets, &options.policies.seats());
        let mut study = load(&options.all_sets())?;
        let mut setups: Vec<Setup> = study.variants.iter().map(Setup::load).collect::<Result<_, _>>()?;
        setups.iter().try_for_each(|setup| setup.check_chain(options.chain))?;
        options.policies.hand_to(&mut setups)?;
        let reviews = setups.iter().map(Setup::review).collect::<Result<Vec<_>, _>>()?;
        for warning in reviews.concat().into_iter().chain(unlike_built_in_prompts(&setups)) {
            study.warnings.extend((!study.warnings.contains(&warning)).then_some(warning));
        }
        study.warnings.iter().for_each(|warning| options.tell(Update::Warning(warning)));
        let unseeded = options.seed.map(|_| load(&options.sets)).transpose()?;
        let probe_seed = unseeded.as_ref().unwrap_or(&study).baseline().scenario.seed;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let invocation = Invocation {
            scenario: path.to_owned(),
            sets: options.sets.clone(),
            chain: options.chain,
            against: None,
            has_policies: !options.policies.is_empty(),
        };
        Ok(Self { study, setups, name, probe_seed, invocation })
    }

    /// Every variant's [`Setup::fingerprint`], and the experiment's.
    pub fn fingerprint(&self) -> BTreeMap<String, String> {
        let names: Vec<&str> = self.setups.iter().map(|setup| setup.variant.as_str()).collect();
        let mut parts = BTreeMap::from([
            ("variants".to_owned(), names.join(", ")),
            ("experiment".to_owned(), hash_experiment(self.experiment())),
        ]);
        for setup in &self.setups {
            parts.extend(
                setup
                    .fingerprint()
                    .into_iter()
                    .map(|(name, part)| (format!("{name} in {}", setup.variant), part)),
            );
        }
        parts
    }

    /// The variant of this name, or the baseline.
    pub fn setup(&self, variant: Option<&str>) -> Result<&Setup, Error> {
        let name = &variant.map_or(Ok(self.study.baseline()), |name| self.study.variant(name))?.name;
        Ok(self.setups.iter().find(|setup| &setup.variant == name).expect("each variant has a setup"))
    }

    /// A built-in metric or one of the scenario's own, as a command's argument names it.
    pub fn metric(&self, name: &str) -> Result<Metric, Error> {
        let found = self.setups[0].scenario.metric_named(name);
        found.map_err(|advice| Error::input(format!("there is no metric `{name}`; {advice}")))
    }

    /// Such a comparison would say "no difference" about wording that nobody read.
    pub fn refuse_unread_differences(&self) -> Result<(), Error> {
        self.study.unread_difference().map_or(Ok(()), |reason| Err(Error::input(reason)))
    }

    pub fn experiment(&self) -> &Experiment {
        &self.study.experiment
    }

    pub fn seeds(&self) -> Vec<u64> {
        (self.setups[0].scenario.seed..).take(self.experiment().seeds as usize).collect()
    }
}

/// A difference in wording would then pass for an effect of the fees.
fn unlike_built_in_prompts(setups: &[Setup]) -> Option<String> {
    let reads_built_in = |Setup { scenario, .. }: &&Setup| {
        let prompted = scenario.cohorts.iter().filter(|cohort| !has_program(scenario, cohort));
        let mut wordings =
            prompted.filter_map(|cohort| cohort.agent.model_agent()).flat_map(|agent| agent.wordings());
        wordings.any(|wording| wording.prompt.is_none())
    };
    let uneven =
        Vec::from_iter(setups.iter().filter(reads_built_in).map(|it| it.scenario.market.has_uneven_fees()));
    (uneven.contains(&true) && uneven.contains(&false)).then(|| {
        "the built-in prompt lists each token's fee only in the variants where fees differ, so its wording differs too. \
         To keep that the same, set `prompt` to a file that holds {% extends \"builtin/each-fee.md\" %}"
            .to_owned()
    })
}
