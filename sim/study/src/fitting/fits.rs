//! The profiles of a command's fitted agents, and their refits.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use prelaunch_agents::Profile;
use prelaunch_agents::surrogate::FitSource;
use prelaunch_analysis::FitBasis;
use prelaunch_core::Action;
use prelaunch_drive::{Cores, Session};
use prelaunch_fit::{
    Difference, Example, Measure, Rates, Reading, Score, Targets, bootstrap_counts, differences, fit,
    probabilities_agree,
};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, Setup, Update, prompt_identity};
use prelaunch_results::{FitSummary, Rejections};
use serde_json::{Map, Value};

use super::arm::Arm;
use super::sampler::{ModelSampler, ScriptedSampler};
use super::samples::{ArmHeader, SAMPLES, Samples};
use super::sampling_plan::{SamplingPlan, needs_fit};

/// Below this share of the held-out loss, a fit is little more than a base rate.
const EXPLAINS_LITTLE: f64 = 0.02;
/// With fewer, what a fit trades and when comes from its prior, and every refit agrees with it.
const FEWEST_TRADES: usize = 10;
/// Refits resample the vaults, and those of a few vaults differ too little to show the fit's error.
const FEWEST_VAULTS: usize = 20;

pub struct Fits {
    pub(crate) arms: Vec<Fitted>,
    /// That the replies came from.
    pub(crate) vaults: usize,
}

pub(crate) struct Fitted {
    pub header: ArmHeader,
    pub examples: Vec<Example>,
    pub readings: Vec<Reading>,
    /// It costs five fits, so it is worked out when first asked for.
    score: OnceLock<Score>,
    /// One prompt whose replies belie their log-probabilities discredits them for all.
    trusts_probabilities: bool,
}

impl Fits {
    /// Reads or collects the replies for every fitted cohort of these setups, the baseline first.
    pub(crate) fn gather(setups: &[&Setup], probe_seed: u64, session: &Session<'_>) -> Result<Self, Error> {
        let plan = SamplingPlan::of(setups)?;
        let steps = plan.wanted.iter().copied().map(u64::from).sum();
        if steps > 0 {
            session.options.tell(Update::Stage { name: "probing the model", steps });
        }
        let mut models = ModelSampler::new(session, setups[0].scenario.decision_stream);
        let samples = plan.collect(probe_seed, &session.cores, &mut models)?;
        if models.finish()? {
            samples.write(&session.path().join(SAMPLES))?;
        }
        let fits = Self::of(&samples, &session.cores);
        fits.summaries()
            .iter()
            .flat_map(|fit| &fit.warnings)
            .for_each(|warning| session.options.tell(Update::Warning(warning)));
        Ok(fits)
    }

    /// The same procedure on one core, with a rule over a prompt's `vars`, a run's seed and a snapshot as the model.
    pub fn scripted(
        setups: &[&Setup],
        probe_seed: u64,
        rule: impl FnMut(&Map<String, Value>, u64, &Snapshot) -> Action,
    ) -> Result<Self, Error> {
        let cores = Cores::new(1);
        Ok(Self::of(
            &SamplingPlan::of(setups)?.collect(probe_seed, &cores, &mut ScriptedSampler(rule))?,
            &cores,
        ))
    }

    pub(crate) fn of(samples: &Samples, cores: &Cores) -> Self {
        let mut arms = cores.map(&Vec::from_iter(0..samples.arms.len()), 0, |&arm, _| {
            let examples = samples.examples(arm);
            Fitted {
                header: samples.arms[arm].clone(),
                readings: samples.readings(arm),
                score: OnceLock::new(),
                trusts_probabilities: false,
                examples,
            }
        });
        let trusted = arms.iter().all(|arm| probabilities_agree(&arm.examples));
        arms.iter_mut().for_each(|arm| arm.trusts_probabilities = trusted);
        Self { arms, vaults: samples.clusters().1 }
    }

    /// With each fitted cohort's weights fitted to all of its replies.
    pub fn fitted(&self, setup: &Setup) -> Setup {
        self.setup(setup, &|_| 1.0)
    }

    /// On this seed, with weights fitted to one resample of the probe's vaults. Every variant gets the same resample.
    pub fn refit(&self, setup: &Setup, seed: u64) -> Setup {
        let counts = bootstrap_counts(self.vaults, seed);
        self.setup(setup, &|vault| counts[vault]).with_seed(seed)
    }

    /// What this setup's fitted agents rest on, if it has any.
    pub fn basis(&self, setup: &Setup) -> Option<FitBasis> {
        let arms = self.arms_of(setup);
        Some(FitBasis {
            replies: arms.iter().map(|arm| arm.readings.len()).min()?,
            prompts: arms.iter().map(|arm| arm.header.prompt.clone()).collect(),
            invalid_replies: arms.iter().flat_map(|arm| &arm.readings).filter(|it| it.is_invalid()).count(),
            rejected: arms.iter().filter_map(|arm| arm.rejected()).collect(),
            too_weak: arms.iter().find_map(|arm| arm.too_weak()),
        })
    }

    /// To any one prompt.
    pub(crate) fn most_replies(&self) -> usize {
        self.arms.iter().map(|arm| arm.readings.len()).max().unwrap_or(0)
    }

    pub(crate) fn summaries(&self) -> Vec<FitSummary> {
        self.arms.iter().map(Fitted::summary).collect()
    }

    /// Between the replies themselves, with no surrogate between.
    pub(crate) fn differences(&self, max_invalid_rate: f64) -> Vec<Difference> {
        let pairs =
            self.pairs().map(|pair| pair.map(|arm| (arm.header.name.as_str(), arm.readings.as_slice())));
        differences(&pairs.collect::<Vec<_>>(), max_invalid_rate)
    }

    /// Each arm that has a baseline, after that baseline.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = [&Fitted; 2]> {
        self.arms.iter().filter_map(|arm| Some([&self.arms[arm.header.baseline?], arm]))
    }

    /// Why this setup's results cannot be used: a fit to the valid replies alone would hide a broken prompt.
    pub(crate) fn fault(&self, setup: &Setup, max_invalid_rate: f64) -> Option<String> {
        self.arms_of(setup).into_iter().find_map(|arm| {
            let (rates, name) = (Rates::of(&arm.readings), &arm.header.name);
            let invalid = rates.get(Measure::InvalidRate).unwrap_or(1.0);
            (invalid > max_invalid_rate || arm.examples.is_empty()).then(|| {
                format!(
                    "{:.1}% of the {} replies to `{name}` were invalid, and the limit is {}%; `prelaunch probe` shows examples",
                    100.0 * invalid,
                    rates.replies,
                    libm::round(max_invalid_rate * 1e4) / 100.0
                )
            })
        })
    }

    /// Refuses what [`Fits::gather`] would, before anything runs.
    pub fn check(setups: &[&Setup]) -> Result<(), Error> {
        SamplingPlan::of(setups).map(drop)
    }

    fn setup(&self, setup: &Setup, counts: &dyn Fn(usize) -> f64) -> Setup {
        setup.with_profiles(|policy| {
            let arm = needs_fit(policy.cohort).then(|| self.arm(&prompt_identity(policy)))??;
            Some(Arc::new(arm.profile(counts)))
        })
    }

    fn arms_of(&self, setup: &Setup) -> Vec<&Fitted> {
        Arm::all(&[setup], needs_fit).into_iter().filter_map(|arm| self.arm(&arm.header.prompt)).collect()
    }

    fn arm(&self, prompt: &str) -> Option<&Fitted> {
        self.arms.iter().find(|arm| arm.header.prompt == prompt)
    }
}

impl Fitted {
    fn score(&self) -> &Score {
        self.score.get_or_init(|| Score::of(&self.examples, self.trusts_probabilities))
    }

    pub fn targets(&self) -> Targets {
        if self.examples.iter().any(Example::is_soft) { self.score().targets } else { Targets::Replies }
    }

    pub fn profile(&self, counts: &dyn Fn(usize) -> f64) -> Profile {
        let (ArmHeader { model, prompt, .. }, replies) = (self.header.clone(), self.readings.len() as u32);
        Profile {
            description: format!("Fitted to {replies} replies of {model}"),
            source: Some(FitSource { model, prompt, replies }),
            ..fit(&self.examples, counts, self.targets())
        }
    }

    pub fn summary(&self) -> FitSummary {
        let ArmHeader { name, model, prompt, .. } = self.header.clone();
        let parts = [("whether to trade", self.score().act), ("what to trade", self.score().choice)];
        let weak =
            parts.into_iter().filter(|(_, gain)| gain.is_none_or(|gain| gain.explained < EXPLAINS_LITTLE));
        let weak: Vec<&str> = weak.map(|(part, _)| part).collect();
        let warning = (!weak.is_empty()).then(|| {
            format!(
                "the fit to `{name}` explains little: on held-out vaults it predicts {} hardly better than the base rate, \
                 so it knows how often the model acts but not when. More replies help if the model's choices depend on the state",
                weak.join(" and ")
            )
        });
        let belied = (!probabilities_agree(&self.examples)).then(|| {
            format!("the replies to `{name}` trade more or less often than their log-probabilities say, so no fit uses those")
        });
        let (too_weak, mut score) = (self.too_weak(), self.score().clone());
        if too_weak.is_some() {
            // It would be a share of almost no loss, and so could be any number.
            (score.act, score.choice, score.size) = (None, None, None);
        }
        let warnings = [self.rejected(), too_weak.or(warning), belied].into_iter().flatten().collect();
        FitSummary::new(name, model, prompt, Rates::of(&self.readings), score, warnings)
    }

    /// Why it supports no verdict.
    fn too_weak(&self) -> Option<String> {
        let (name, replies) = (&self.header.name, self.readings.len());
        let trades = self.examples.iter().filter(|example| example.is_trade()).count();
        let vaults = self.examples.iter().map(|example| example.cluster).collect::<BTreeSet<_>>().len();
        let lacks = [
            (trades < FEWEST_TRADES).then(|| {
                format!("it needs {FEWEST_TRADES} trades that could be made, and its {replies} replies hold {trades}")
            }),
            (vaults < FEWEST_VAULTS)
                .then(|| format!("it needs replies from {FEWEST_VAULTS} vaults, and has them from {vaults}")),
        ];
        let next = match lacks {
            [None, None] => return None,
            [Some(_), None] => "`samples`",
            _ => "`samples`, or the cohort's `vaults`",
        };
        let lacks: Vec<String> = lacks.into_iter().flatten().collect();
        Some(format!("the fit to `{name}` supports no verdict: {}. Raise {next}", lacks.join("; ")))
    }

    fn rejected(&self) -> Option<String> {
        let trades =
            self.examples.iter().filter(|example| example.is_trade() || example.rejection().is_some());
        let place = format!("in the replies to `{}`", self.header.name);
        trades.map(Example::rejection).collect::<Rejections>().alert(&place, &format!("{SAMPLES} has them"))
    }
}
