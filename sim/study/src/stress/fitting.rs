//! Fitted agents under stress. A stand-in that never saw a crash does not panic in one, so the model is probed in the
//! situations of the search, and not only in the usual scenario.

use prelaunch_drive::Session;
use prelaunch_project::{Error, Setup, Update};
use prelaunch_results::SAMPLES;
use prelaunch_scenario::Situation;

use crate::fitting::arm::Arm;
use crate::fitting::fits::Fits;
use crate::fitting::probing::Probing;
use crate::fitting::sampler::Sampler;
use crate::fitting::samples::Samples;
use crate::fitting::sampling_plan::{SamplingPlan, needs_fit};

pub(super) struct Fitting<'a> {
    usual: &'a Setup,
    arms: Vec<Arm<'a>>,
    samples: Samples,
    fits: Fits,
    /// The share of each prompt's `samples` that has been asked for.
    spent: f64,
    stage: u64,
    sampler: &'a Sampler<'a>,
    session: &'a Session<'a>,
}

impl<'a> Fitting<'a> {
    /// It starts from any stored replies.
    pub fn new(
        usual: &'a Setup,
        seed: u64,
        sampler: &'a Sampler<'a>,
        session: &'a Session<'a>,
    ) -> Result<Self, Error> {
        let plan = SamplingPlan::of(&[usual])?;
        let samples = plan.stored()?;
        Ok(Self {
            usual,
            arms: plan.arms,
            fits: Fits::of(&samples, seed),
            samples,
            spent: 0.0,
            stage: 0,
            sampler,
            session,
        })
    }

    pub fn fits(&self) -> &Fits {
        &self.fits
    }

    /// Spends this share of each prompt's `samples` in these situations, and says whether the fits have changed.
    pub fn probe(&mut self, situations: &[Setup], share: f64) -> Result<bool, Error> {
        let before = self.spent;
        self.spent = (before + share).min(1.0);
        let calls = |arm: &Arm<'_>, share: f64| (f64::from(arm.calls.unwrap_or(0)) * share).round() as u32;
        let wanted = Vec::from_iter(self.arms.iter().map(|arm| calls(arm, self.spent) - calls(arm, before)));
        if wanted.iter().all(|&calls| calls == 0) {
            return Ok(false);
        }
        let steps = wanted.iter().copied().map(u64::from).sum();
        self.session.options.tell(Update::Stage { name: "probing the model", steps });
        // The usual scenario is measured too, so the first stage has it among its situations.
        let usual = Some(self.usual).filter(|_| self.stage == 0 || situations.is_empty());
        let setups = Vec::from_iter(usual.into_iter().chain(situations));
        self.stage += 1;
        let seed = self.fits.seed.wrapping_add(self.stage << 32);
        let probing = Probing::new(&setups, needs_fit, &self.arms, seed, &self.session.cores, self.sampler);
        Probing { watches_scripts: true, ..probing }.ask_in_new_scenes(&mut self.samples, wanted)?;
        self.fits = Fits::of(&self.samples, self.fits.seed);
        Ok(true)
    }

    /// With a warning if a prompt could not be probed.
    pub fn finish(self) -> Result<(Fits, Option<String>), Error> {
        if self.stage > 0 {
            self.samples.write(&self.session.path().join(SAMPLES))?;
        }
        let unprobed = self.arms.iter().find(|arm| arm.calls.is_none()).map(|arm| {
            format!(
                "`{}` has only the replies in `samples_from`, so its model never saw these situations, and its stand-ins \
                 may stay calm where it would not. Allow calls with `samples`",
                arm.policy.cohort.name
            )
        });
        Ok((self.fits, unprobed))
    }
}

/// One fit serves every situation, which it cannot if they change what the model is told.
pub(super) fn require_same_prompts(usual: &Setup, other: &Setup, situation: &Situation) -> Result<(), Error> {
    let prompts =
        |setup| Vec::from_iter(Arm::all(&[setup], needs_fit).into_iter().map(|arm| arm.header.prompt));
    if prompts(usual) == prompts(other) {
        return Ok(());
    }
    Err(Error::input(format!(
        "in [stress], {} changes a fitted agent's prompt, which would need a fit of its own. Make it a variant or sweep \
         it, or use `agent = \"llm\"`",
        situation.words.concat()
    )))
}
