//! One experiment: two scripted models, the truth about them, and what a fitted comparison makes of them.

use prelaunch_agents::rules::Condition;
use prelaunch_analysis::{Arm, Effect, FitBasis, Measures, Run, compare};
use prelaunch_core::{Metric, Purpose, Stream, Time};
use prelaunch_drive::{Cores, NoHost, Simulation};
use prelaunch_fit::{CheckStatus, FitCheck};
use prelaunch_project::{Chain, Options, Project, Setup};
use prelaunch_stats::{ALPHA, detectable_effect, paired_differences, standard_deviation};

use prelaunch_benches::habit::Habit;
use prelaunch_benches::market::{self, Result};
use prelaunch_benches::model::Model;
use prelaunch_benches::screen::Screen;

pub const SEEDS: u64 = 8;
const TRUTH_SEEDS: u64 = 40;

pub struct Case {
    pub number: u64,
    pub models: [Model; 2],
    /// What the second model has beyond the first. Equal prompts have none.
    pub planted: Vec<Habit>,
    /// Whether a request's seed gives the same draws under both prompts. Equal prompts would then be no test.
    pub share_draws: bool,
    pub primary: Metric,
    /// Beside [`Metric::HEADLINE`].
    pub truths: [Truth; 3],
}

#[derive(Clone, Copy, Default)]
pub struct Truth {
    pub effect: f64,
    /// The model in every vault finds it at least 80% of the time, on as many seeds as the fitted comparison has.
    pub is_found: bool,
    /// How far that comparison's estimate is from the effect on the other seeds.
    pub direct_error: f64,
}

pub struct Outcome {
    /// Beside [`Metric::HEADLINE`].
    pub effects: [Effect; 3],
    pub check: FitCheck,
    pub habits: Vec<(prelaunch_fit::Habit, Vec<Condition>)>,
}

impl Case {
    /// All of it follows from `number`. Half of the models have a habit under both prompts, and one new prompt in five
    /// brings two.
    pub fn draw(project: &Project, number: u64, are_equal: bool) -> Result<Self> {
        let mut draws = Stream::new(number, Purpose::Probe, "study", 0).at(0);
        let mut before = Model::draw(&mut draws);
        let (_, texts) = market::run_directly(&project.setups[0].with_seed(number), &before, Some(37))?;
        let screens = Vec::from_iter(texts.iter().map(|text| Screen::parse(text)));
        before.habits.extend(draws.chance(0.5).then(|| Habit::draw(&screens, &mut draws)));
        let count = if are_equal { 0 } else { 1 + usize::from(draws.chance(0.2)) };
        let planted = Vec::from_iter((0..count).map(|_| Habit::draw(&screens, &mut draws)));
        let mut after = before.clone();
        after.habits.extend(planted.clone());
        let (models, primary) =
            ([before, after], planted.first().map_or(Metric::HEADLINE[number as usize % 3], Habit::metric));
        let truths = if are_equal { Default::default() } else { truths(project, &models, number)? };
        Ok(Self { number, models, planted, share_draws: !are_equal && number % 2 == 1, primary, truths })
    }

    /// By the steps of `compare`, on one core and with nothing stored.
    pub fn fitted(&self, project: &Project) -> Result<Outcome> {
        let cores = Cores::new(1);
        let fits = market::fit(project, &self.models, self.share_draws, self.number, &cores)?;
        let refits = fits.refits(&project.setups, &[0, 1], SEEDS as usize, &Options::default(), &cores)?;
        let run = |setup: &Setup, seed: u64| -> Result<Measures> {
            let mut simulation = Simulation::new(
                &fits.fitted(setup).with_seed(1000 * self.number + 500 + seed),
                Chain::Native,
            )?;
            simulation.advance(&mut NoHost, Time::NEVER)?;
            Ok(simulation.meter.measures())
        };
        let runs = project.setups.iter().map(|setup| (0..SEEDS).map(|seed| run(setup, seed)).collect());
        let bases = project.setups.iter().zip(refits).map(|(setup, refits)| fits.basis(setup, refits));
        Ok(Outcome {
            effects: effects(project, &runs.collect::<Result<Vec<_>>>()?, bases.collect()),
            check: fits.fit_check().ok_or("the study has fitted agents")?,
            habits: fits.habits_with_conditions(),
        })
    }

    pub fn primary_at(&self) -> usize {
        Metric::HEADLINE.iter().position(|&metric| metric == self.primary).expect("it is a headline metric")
    }
}

impl Outcome {
    pub fn failed_check(&self) -> bool {
        self.check.status == CheckStatus::Failed
    }
}

/// As the primary metric of a comparison would be.
pub fn is_significant(effect: &Effect) -> bool {
    effect.p.is_some_and(|p| p < ALPHA)
}

fn truths(project: &Project, models: &[Model; 2], number: u64) -> Result<[Truth; 3]> {
    let each = project.setups.iter().zip(models).map(|(setup, model)| {
        (0..TRUTH_SEEDS)
            .map(|seed| Ok(market::run_directly(&setup.with_seed(1000 * number + seed), model, None)?.0))
            .collect()
    });
    let runs: Vec<Vec<Measures>> = each.collect::<Result<_>>()?;
    let on = |seeds: std::ops::Range<u64>| {
        let own = runs.iter().map(|runs| runs[seeds.start as usize..seeds.end as usize].to_vec());
        effects(project, &Vec::from_iter(own), vec![None; 2])
    };
    let (all, few, rest) = (on(0..TRUTH_SEEDS), on(0..SEEDS), on(SEEDS..TRUTH_SEEDS));
    Ok(std::array::from_fn(|at| {
        let [effect, seen, otherwise] =
            [&all, &few, &rest].map(|effects| effects[at].difference.unwrap_or(f64::NAN));
        let spread =
            paired_differences(&all[at].pairs).and_then(|differences| standard_deviation(&differences));
        let least = spread.zip(detectable_effect(SEEDS as u32, ALPHA)).map(|(spread, size)| spread * size);
        Truth {
            effect,
            is_found: least.is_some_and(|least| effect.abs() > least),
            direct_error: seen - otherwise,
        }
    }))
}

fn effects(project: &Project, runs: &[Vec<Measures>], bases: Vec<Option<FitBasis>>) -> [Effect; 3] {
    let arms = project.setups.iter().zip(runs).zip(bases).map(|((setup, runs), fit)| Arm {
        name: &setup.variant,
        runs: runs.iter().map(|measures| Some(Run { digest: &setup.variant, measures })).collect(),
        fit,
        fit_fault: None,
    });
    let effects = compare(&Vec::from_iter(arms), project.experiment());
    Metric::HEADLINE.map(|metric| {
        effects.iter().find(|effect| effect.metric == metric).expect("each metric has a row").clone()
    })
}
