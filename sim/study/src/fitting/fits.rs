//! The profiles of a command's fitted agents, and what they rest on.

use std::sync::{Arc, OnceLock};

use prelaunch_agents::Profile;
use prelaunch_agents::rules::Condition;
use prelaunch_agents::surrogate::FitSource;
use prelaunch_analysis::{FitBasis, Refits};
use prelaunch_drive::{Cores, Session};
use prelaunch_fit::{
    CheckStatus, Difference, FitCheck, Habit, JointFit, Measure, Rates, Reading, Support, differences,
};
use prelaunch_llm::Client;
use prelaunch_project::{Error, LlmPolicy, Setup, Update, prompt_identity};
use prelaunch_results::{FitSummary, Rejections, unreadable_notes};

use super::sampler::{Origin, Sampler, Script};
use super::samples::{ArmHeader, SAMPLES, Samples};
use super::sampling_plan::{SamplingPlan, needs_fit};

/// With fewer, what a fit trades and when comes from its prior, and every refit agrees with it.
const FEWEST_TRADES: usize = 10;
/// Refits resample the vaults, and those of a few vaults differ too little to show the fit's error.
const FEWEST_VAULTS: usize = 20;

pub struct Fits {
    pub(crate) arms: Vec<Fitted>,
    pub(crate) joint: JointFit,
    /// That the replies came from.
    pub(crate) vaults: usize,
    /// Of the probe.
    pub(crate) seed: u64,
    /// By arm. The checks cost another search, so they are made when first asked for.
    pub(crate) profiles: Vec<Arc<Profile>>,
    checks: OnceLock<Vec<FitCheck>>,
}

pub(crate) struct Fitted {
    pub header: ArmHeader,
    pub readings: Vec<Reading>,
    pub support: Support,
    uses_scratchpad: bool,
    unreadable_notes: f64,
}

impl Fits {
    /// Reads or collects the replies for every fitted cohort of these setups, the baseline first.
    pub(crate) fn gather(setups: &[&Setup], probe_seed: u64, session: &Session<'_>) -> Result<Self, Error> {
        let plan = SamplingPlan::of(setups)?;
        let steps = plan.wanted.iter().copied().map(u64::from).sum();
        if steps > 0 {
            session.options.tell(Update::Stage { name: "probing the model", steps });
        }
        let models = Sampler::new(Origin::Models(session), setups[0].scenario.decision_stream);
        let samples = plan.collect(probe_seed, &session.cores, &models)?;
        if models.finish()? {
            samples.write(&session.path().join(SAMPLES))?;
        }
        let fits = Self::of(&samples, probe_seed);
        fits.summaries()
            .iter()
            .flat_map(|fit| &fit.warnings)
            .for_each(|warning| session.options.tell(Update::Warning(warning)));
        Ok(fits)
    }

    /// From as many of the replies as are stored or recorded. `client` is offline.
    pub(crate) fn recorded(
        setups: &[&Setup],
        probe_seed: u64,
        client: &Client,
        cores: &Cores,
    ) -> Result<Self, Error> {
        Self::from(Origin::Recording(client), setups, probe_seed, cores)
    }

    /// With a script in the place of every model.
    pub fn scripted(
        setups: &[&Setup],
        probe_seed: u64,
        script: Script<'_>,
        cores: &Cores,
    ) -> Result<Self, Error> {
        Self::from(Origin::Script(script), setups, probe_seed, cores)
    }

    fn from(origin: Origin<'_>, setups: &[&Setup], probe_seed: u64, cores: &Cores) -> Result<Self, Error> {
        let sampler = Sampler::new(origin, setups[0].scenario.decision_stream);
        Ok(Self::of(&SamplingPlan::of(setups)?.collect(probe_seed, cores, &sampler)?, probe_seed))
    }

    pub(crate) fn of(samples: &Samples, seed: u64) -> Self {
        let joint = samples.fit();
        let fitted = |(at, header): (usize, &ArmHeader)| Fitted {
            header: header.clone(),
            readings: samples.readings(at),
            support: joint.support(at),
            uses_scratchpad: samples.uses_scratchpad(at),
            unreadable_notes: samples.unreadable_notes(at),
        };
        let arms = Vec::from_iter(samples.arms.iter().enumerate().map(fitted));
        let profiles = arms.iter().zip(joint.profiles()).map(|(arm, profile)| arm.signed(profile)).collect();
        Self { arms, joint, vaults: samples.counts().1, seed, profiles, checks: OnceLock::new() }
    }

    /// With each fitted cohort's profile, fitted to all of its replies.
    pub fn fitted(&self, setup: &Setup) -> Setup {
        self.with(setup, &self.profiles)
    }

    /// By arm, fitted to one resample of the probe's vaults.
    pub(super) fn resampled(&self, seed: u64) -> Vec<Arc<Profile>> {
        self.joint.resampled(seed).into_iter().map(Arc::new).collect()
    }

    /// Whether it has fitted agents, and none whose fit is too weak.
    pub(super) fn supports_verdicts(&self, setup: &Setup) -> bool {
        let arms = self.arms_of(setup);
        !arms.is_empty() && arms.iter().all(|&at| self.arms[at].too_weak().is_none())
    }

    /// What this setup's fitted agents rest on, if it has any.
    pub fn basis(&self, setup: &Setup, refits: Option<Refits>) -> Option<FitBasis> {
        let positions = self.arms_of(setup);
        let arms = || positions.iter().map(|&at| &self.arms[at]);
        Some(FitBasis {
            replies: arms().map(|arm| arm.readings.len()).min()?,
            prompts: arms().map(|arm| arm.header.prompt.clone()).collect(),
            invalid_replies: arms().flat_map(|arm| &arm.readings).filter(|it| it.is_invalid()).count(),
            rejected: arms().filter_map(Fitted::rejected).collect(),
            too_weak: arms().find_map(Fitted::too_weak),
            failed_check: positions.iter().find_map(|&at| self.failure(at)),
            refits,
        })
    }

    /// Of all the prompts together. `None` if there are none.
    pub fn fit_check(&self) -> Option<FitCheck> {
        FitCheck::worst(self.checks().iter())
    }

    /// Of each prompt against its baseline, the largest difference first.
    pub(crate) fn habits(&self) -> Vec<Habit> {
        self.habits_with_conditions().into_iter().map(|(habit, _)| habit).collect()
    }

    /// For a study, which must tell whether a habit is the one that it planted.
    pub fn habits_with_conditions(&self) -> Vec<(Habit, Vec<Condition>)> {
        let size = |habit: &Habit| (habit.variant_rate - habit.baseline_rate).abs();
        let named = |pair: [usize; 2]| pair.map(|at| (at, self.arms[at].header.name.as_str()));
        let mut habits = Vec::from_iter(self.pairs().flat_map(|pair| self.joint.habits(named(pair))));
        habits.sort_by(|a, b| size(&b.0).total_cmp(&size(&a.0)));
        habits
    }

    /// To any one prompt.
    pub(crate) fn most_replies(&self) -> usize {
        self.arms.iter().map(|arm| arm.readings.len()).max().unwrap_or(0)
    }

    pub(crate) fn summaries(&self) -> Vec<FitSummary> {
        (0..self.arms.len()).map(|at| self.summary(at)).collect()
    }

    /// Between the replies themselves, with no stand-in between.
    pub(crate) fn differences(&self, max_invalid_rate: f64) -> Vec<Difference> {
        let named = |at: usize| (self.arms[at].header.name.as_str(), self.arms[at].readings.as_slice());
        differences(&Vec::from_iter(self.pairs().map(|pair| pair.map(named))), max_invalid_rate)
    }

    /// The position of each arm that has a baseline, after that baseline's.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.arms.iter().enumerate().filter_map(|(at, arm)| Some([arm.header.baseline?, at]))
    }

    /// Why this setup's results cannot be used: a fit to the valid replies alone would hide a broken prompt.
    pub(crate) fn fault(&self, setup: &Setup, max_invalid_rate: f64) -> Option<String> {
        self.arms_of(setup).into_iter().map(|at| &self.arms[at]).find_map(|arm| {
            let (rates, name) = (Rates::of(&arm.readings), &arm.header.name);
            let invalid = rates.get(Measure::InvalidRate).unwrap_or(1.0);
            (invalid > max_invalid_rate || arm.support.replies == 0).then(|| {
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

    /// `profiles` lie beside the arms.
    pub(super) fn with(&self, setup: &Setup, profiles: &[Arc<Profile>]) -> Setup {
        setup.with_profiles(|policy| Some(Arc::clone(&profiles[self.position(policy)?])))
    }

    fn arms_of(&self, setup: &Setup) -> Vec<usize> {
        let mut positions = Vec::new();
        for at in LlmPolicy::by_cohort(setup).iter().flatten().filter_map(|policy| self.position(policy)) {
            positions.extend((!positions.contains(&at)).then_some(at));
        }
        positions
    }

    fn position(&self, policy: &LlmPolicy<'_>) -> Option<usize> {
        let prompt = needs_fit(policy.cohort).then(|| prompt_identity(policy))?;
        self.arms.iter().position(|arm| arm.header.prompt == prompt)
    }

    fn checks(&self) -> &[FitCheck] {
        self.checks.get_or_init(|| {
            let names = Vec::from_iter(self.arms.iter().map(|arm| arm.header.name.as_str()));
            let checks = self.arms.iter().zip(self.joint.check(&names));
            checks.map(|(arm, check)| arm.too_weak().map_or(check, FitCheck::unchecked)).collect()
        })
    }

    /// The warning for a failed check, with its clearest finding.
    fn failure(&self, at: usize) -> Option<String> {
        let finding =
            Some(&self.checks()[at]).filter(|check| check.status == CheckStatus::Failed)?.findings.first()?;
        Some(format!(
            "a fit failed its check, so do not rely on the market's figures: {finding}. Raise `samples`, and if it still \
             fails, test this prompt with `agent = \"llm\"`"
        ))
    }

    fn summary(&self, at: usize) -> FitSummary {
        let (arm, mut score) = (&self.arms[at], self.joint.score(at));
        let ArmHeader { name, model, prompt, .. } = arm.header.clone();
        let belied = self.joint.belies_probabilities(at).then(|| {
            format!("the replies to `{name}` trade more or less often than their log-probabilities say, so no fit uses those")
        });
        if arm.too_weak().is_some() {
            // It would be a share of almost no loss, and so could be any number.
            (score.act, score.choice, score.size) = (None, None, None);
        }
        let warnings =
            [arm.rejected(), arm.too_weak(), self.failure(at), belied, arm.forgetful(), arm.unreadable()]
                .into_iter()
                .flatten()
                .collect();
        FitSummary::new(name, model, prompt, Rates::of(&arm.readings), score, warnings)
    }
}

impl Fitted {
    /// With what it was fitted to.
    fn signed(&self, profile: Profile) -> Arc<Profile> {
        let (ArmHeader { model, prompt, .. }, replies) = (self.header.clone(), self.readings.len() as u32);
        let description = format!("Fitted to {replies} replies of {model}");
        Arc::new(Profile { description, source: Some(FitSource { model, prompt, replies }), ..profile })
    }

    /// Why it supports no verdict.
    fn too_weak(&self) -> Option<String> {
        let (name, replies) = (&self.header.name, self.readings.len());
        let (trades, vaults) =
            (self.support.trades.iter().filter(|obstacle| obstacle.is_none()).count(), self.support.vaults);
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

    /// A probe cannot show what a program does once its scratchpad has filled.
    pub fn forgetful(&self) -> Option<String> {
        self.uses_scratchpad.then(|| {
            format!(
                "`{}` uses a scratchpad, which a probe starts empty and fills for at most {} polls. If the program looks \
                 further back than that, confirm the result with `agent = \"llm\"`",
                self.header.name,
                super::scenes::POLLS
            )
        })
    }

    pub fn unreadable(&self) -> Option<String> {
        unreadable_notes(&format!("the replies to `{}`", self.header.name), self.unreadable_notes)
    }

    fn rejected(&self) -> Option<String> {
        let place = format!("in the replies to `{}`", self.header.name);
        self.support
            .trades
            .iter()
            .copied()
            .collect::<Rejections>()
            .alert(&place, &format!("{SAMPLES} has them"))
    }
}
