//! `probe`: the model itself, in the same scenes under every variant.

use std::path::Path;
use std::sync::Arc;

use prelaunch_core::Label;
use prelaunch_drive::Session;
use prelaunch_fit::Rates;
use prelaunch_llm::Identity;
use prelaunch_project::{Error, Judge, Options, Project, Setup, Update};
use prelaunch_results::{ExampleReply, Finished, Probe, ProbedPrompt, folder_inputs};
use prelaunch_scenario::{Cohort, limits};

use crate::budget::refuse_sure_probe_excess;
use crate::fitting::arm::Arm;
use crate::fitting::fits::Fits;
use crate::fitting::probing::Probing;
use crate::fitting::sampler::{Origin, Sampler};
use crate::fitting::samples::{ArmHeader, Point, SAMPLES, Samples};
use crate::fitting::sampling_plan::needs_fit;
use crate::fitting::stretch::is_spread;
use crate::judge::{Case, judged_labels};

/// For a prompt whose cohort states no `samples`.
const DEFAULT_POINTS: u32 = 200;
const EXAMPLES: usize = 3;

pub fn probe(scenario: &Path, options: &Options) -> Result<Finished<Probe>, Error> {
    let project = Project::load(scenario, options)?;
    project.refuse_unread_differences()?;
    let setups: Vec<&Setup> = project.setups.iter().collect();
    if setups.iter().any(|setup| setup.scenario.quotes.is_some()) {
        return Err(Error::input(format!(
            "{} has [quotes], which a probe cannot test, since its results and its fits leave out failed \
             quotes. Use `prelaunch compare`, or add --set quotes.enabled=false",
            scenario.display()
        )));
    }
    let arms = Arm::all(&setups, reads_a_prompt);
    if arms.is_empty() {
        let advice = "give a cohort `agent = \"fitted\"` or \"llm\", and a model";
        return Err(Error::input(format!("{} has no prompt to probe: {advice}", scenario.display())));
    }
    if let Some(points) = options.points.filter(|points| !limits::SAMPLES.contains(points)) {
        let (least, most) = limits::SAMPLES.into_inner();
        return Err(Error::input(format!("a probe takes {least} to {most} points, not {points}")));
    }
    let wanted: Vec<u32> =
        arms.iter().map(|arm| options.points.or(arm.calls).unwrap_or(DEFAULT_POINTS)).collect();
    let judge = options.judge.as_deref().map(|name| Judge::named(name, &setups[0].scenario)).transpose()?;
    let mut parts = project.fingerprint();
    parts.extend(options.judge.clone().map(|judge| ("judge".to_owned(), judge)));
    parts.insert("points".to_owned(), serde_json::json!(wanted).to_string());
    Session::reuse_or_run(options, &project.name, &folder_inputs("probe", options, parts), false, |session| {
        ask(&project, &arms, wanted, judge.as_ref(), session)
    })
}

fn reads_a_prompt(cohort: &Cohort) -> bool {
    cohort.agent.model_agent().is_some()
}

/// `wanted` has the number of calls for each arm.
fn ask(
    project: &Project,
    arms: &[Arm<'_>],
    wanted: Vec<u32>,
    judge: Option<&Arc<Judge>>,
    session: &Session<'_>,
) -> Result<Probe, Error> {
    let (options, setups) = (session.options, Vec::from_iter(&project.setups));
    let policies = Arm::all(&setups, reads_a_prompt).into_iter().map(|arm| arm.policy);
    refuse_sure_probe_excess(&project.setups, &policies.zip(wanted.clone()).collect::<Vec<_>>(), options)?;
    if let Some(cohort) =
        arms.iter().map(|arm| arm.policy.cohort).find(|cohort| needs_fit(cohort) && is_spread(cohort))
    {
        options.tell(Update::Warning(&format!(
            "`{}` leaves out some levels of its sliders, so the probe draws those afresh, and `compare` will pay for \
             calls of its own. To share them, give each slider a weight at every level, such as [1, 1, 1, 1, 1]",
            cohort.name
        )));
    }
    options.tell(Update::Stage {
        name: "probing the model",
        steps: wanted.iter().copied().map(u64::from).sum(),
    });
    let baseline = &setups[0].scenario;
    let mut samples =
        Samples { arms: arms.iter().map(|arm| arm.header.clone()).collect(), points: Vec::new() };
    let models = Sampler::new(Origin::Models(session), baseline.decision_stream);
    let probing = Probing::new(&setups, reads_a_prompt, arms, project.probe_seed, &session.cores, &models);
    let probing = Probing { spreads_sliders: true, ..probing };
    probing.extend(&mut samples, wanted)?;
    models.score(&mut samples, arms, &setups[0].custom)?;
    models.finish()?;
    if let Some(judge) = judge {
        relabel(&mut samples, arms, judge, session)?;
    }
    samples.write(&session.path().join(SAMPLES))?;

    let fits = Fits::of(&samples, project.probe_seed);
    fits.arms
        .iter()
        .flat_map(|arm| arm.forgetful().into_iter().chain(arm.unreadable().filter(|_| judge.is_none())))
        .for_each(|warning| options.tell(Update::Warning(&warning)));
    let prompt = |(at, arm)| probed_prompt(arm, at, &samples, Rates::of(&fits.arms[at].readings));
    let prompts = arms.iter().enumerate().map(prompt).collect::<Result<_, _>>()?;
    let mut result = Probe::new(project, prompts, fits.differences(project.experiment().max_invalid_rate));
    (result.points, result.vaults) = samples.counts();
    result.habits = fits.habits();
    result.model_calls = session.calls_sent();
    result.judge = judge.map(|judge| judge.model.name.clone());
    Ok(result)
}

fn relabel(
    samples: &mut Samples,
    arms: &[Arm<'_>],
    judge: &Arc<Judge>,
    session: &Session<'_>,
) -> Result<(), Error> {
    /// Points whose prompts are in memory at once.
    const BATCH: usize = 200;
    session.options.tell(Update::Stage { name: "asking the judge", steps: samples.points.len() as u64 });
    for points in samples.points.chunks_mut(BATCH) {
        let mut cases = Vec::new();
        for Point { seed, observation, replies } in &*points {
            for (&arm, reply) in replies {
                let (arm, vault, number) = (&arms[arm], observation.vault.clone(), observation.number);
                let identity = Identity {
                    seed: *seed,
                    decision_stream: arms[0].policy.scenario.decision_stream,
                    vault,
                    number,
                };
                cases.push(Case::new(
                    &arm.policy,
                    reply.answer.clone(),
                    &arm.adapt(observation, *seed),
                    identity,
                )?);
            }
        }
        session.options.tell(Update::Advanced(points.len() as u64));
        let replies = points.iter_mut().flat_map(|point| point.replies.values_mut());
        replies
            .zip(judged_labels(judge, &cases, &session.client)?)
            .for_each(|(reply, labels)| reply.labels = labels);
    }
    Ok(())
}

fn probed_prompt(arm: &Arm<'_>, at: usize, samples: &Samples, rates: Rates) -> Result<ProbedPrompt, Error> {
    let ArmHeader { name, model, prompt, .. } = arm.header.clone();
    let (mut probed, mut first_text) = (ProbedPrompt::new(name, model, prompt, rates), None);
    for (point, reply) in samples.points.iter().filter_map(|point| Some((point, point.replies.get(&at)?))) {
        let own = arm.policy.scenario.custom.iter().zip(&reply.scores);
        let own = own
            .filter(|(own, (_, score))| own.is_label() && *score == Some(1.0))
            .map(|(own, _)| own.metric.name());
        let labels = reply.labels.iter().flatten().copied().map(Label::name).chain(own);
        for kind in labels.chain([reply.answer.action.tool().unwrap_or("invalid_reply")]) {
            let kept = probed.examples.entry(kind.to_owned()).or_default();
            if kept.len() < EXAMPLES {
                let snapshot = arm.adapt(&point.observation, point.seed);
                let text = arm.policy.render(&snapshot)?.text();
                first_text.get_or_insert_with(|| text.clone());
                kept.push(ExampleReply::new(&snapshot, text, &reply.answer));
            }
        }
    }
    probed.text = first_text.unwrap_or_default();
    Ok(probed)
}
