//! `--against`: the experiment that judges one checkout by the prompts and limits of another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use prelaunch_agents::Prompt;
use prelaunch_core::Span;
use prelaunch_project::{Error, Invocation, Options, Project, Setup};
use prelaunch_scenario::{Agent, Cohort, Model, Scenario, Study, Trace, Variant};

use crate::wording::{Change, LoadedVariant, file_hash};

pub(super) struct Against {
    /// This checkout's variants under the other's limits, led by a baseline that has the other's prompts.
    pub project: Project,
    pub changes: Vec<Change>,
    /// Prompt files that have changed, and that the scenario no longer names.
    pub abandoned: Vec<PathBuf>,
    /// The other checkout has variants to compare.
    pub had_variants: bool,
    pub notes: Vec<String>,
    /// By variant: the other checkout's exact hashes, where its prompts ask as this one's do.
    pub alike: BTreeMap<String, BTreeMap<String, String>>,
}

impl Against {
    pub fn load(own: &Project, scenario: &Path, checkout: &Path, options: &Options) -> Result<Self, Error> {
        let path = counterpart(scenario, checkout)?;
        let mut quiet = options.clone();
        quiet.on_update = Arc::new(|_| {});
        let other = Project::load(&path, &quiet)
            .map_err(|error| Error::input(format!("{error}\nin the checkout that --against names")))?;
        let baseline = LoadedVariant(other.study.baseline(), &other.setups[0]);
        let before = |name: &str| variants(&other).find(|each| each.0.name == name).unwrap_or(baseline);

        let mut arms: Vec<LoadedVariant> = variants(own).collect();
        let first = arms.iter().position(|arm| arm.0.name == baseline.0.name).unwrap_or(0);
        arms[..=first].rotate_right(1);
        let reworded = !arms[0].changed_since(baseline).is_empty();
        let mut changes = Vec::new();
        for (at, arm) in arms.iter().enumerate() {
            let changed = arm.changed_since(if at == 0 { baseline } else { before(&arm.0.name) });
            changes.extend(changed.into_iter().map(|cohort| Change::new(&arm.0.name, cohort, baseline)));
        }

        let limited = |arm: &LoadedVariant| with_limits(arm.0, &before(&arm.0.name).0.scenario, &other.study);
        let mut variants: Vec<Variant> = arms.iter().map(limited).collect();
        let mut notes = vec![format!("The limits are those of {}.", path.display())];
        if reworded {
            variants.insert(0, with_wording(&variants[0], baseline));
            notes.push(format!("The baseline is `{}`, which has that checkout's prompts.", variants[0].name));
        }
        let same_metrics = own.setups[0].scenario.custom == other.setups[0].scenario.custom;
        if own.study.gates != other.study.gates
            || own.study.experiment != other.study.experiment
            || !same_metrics
        {
            notes.push(
                "This checkout's gates, metrics or [experiment] differ, and count only once it is merged."
                    .into(),
            );
        }
        if arms.iter().any(|arm| setting(arm.0) != setting(before(&arm.0.name).0)) {
            notes.push(
                "The market, cohorts or variants differ too, and are this checkout's: review that.".into(),
            );
        }
        let alike = self::variants(own)
            .map(|own| (own, before(&own.0.name)))
            .filter(|(own, then)| own.prompt_hashes() == then.prompt_hashes());
        let alike = alike.map(|(own, then)| (own.0.name.clone(), then.exact_hashes())).collect();
        let setups = variants.iter().map(Setup::load).collect::<Result<_, _>>()?;
        Ok(Self {
            project: Project {
                study: Study { variants, ..other.study.clone() },
                setups,
                name: own.name.clone(),
                probe_seed: other.probe_seed,
                invocation: Invocation { against: Some(checkout.to_owned()), ..own.invocation.clone() },
            },
            changes,
            abandoned: abandoned(own, scenario, &other, &path),
            had_variants: other.setups.len() > 1,
            notes,
            alike,
        })
    }
}

pub(super) fn variants(project: &Project) -> impl Iterator<Item = LoadedVariant<'_>> {
    project.study.variants.iter().zip(&project.setups).map(|(variant, setup)| LoadedVariant(variant, setup))
}

/// The longest ending of the scenario's path that the other checkout has, which works from any folder.
fn counterpart(scenario: &Path, checkout: &Path) -> Result<PathBuf, Error> {
    let whole = without_dots(scenario);
    let parts: Vec<Component> =
        whole.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let endings = (0..parts.len()).map(|from| checkout.join(parts[from..].iter().collect::<PathBuf>()));
    let (checkout, name) = (checkout.display(), scenario.display());
    match endings.into_iter().find(|path| path.is_file()) {
        Some(path) if path.canonicalize().ok() != scenario.canonicalize().ok() => Ok(path),
        Some(_) => {
            Err(Error::input(format!("--against {checkout} holds {name} itself. Give another checkout")))
        }
        None => Err(Error::input(format!(
            "--against {checkout} has no {name}. Give the top folder of another checkout, and check a scenario \
             that is new without --against"
        ))),
    }
}

/// An absolute path with no `..`, and with its links left as they are.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// The seed and the ways of measuring are limits too: with them a change could shop for a verdict.
fn with_limits(own: &Variant, before: &Scenario, other: &Study) -> Variant {
    let mut scenario =
        Scenario { seed: before.seed, herding_window: before.herding_window, ..own.scenario.clone() };
    let gated = |name: &String| other.gates.iter().any(|gate| gate.window.as_ref() == Some(name));
    for window in before.windows.iter().filter(|window| gated(&window.name)) {
        scenario.windows.retain(|own| own.name != window.name);
        scenario.windows.push(window.clone());
    }
    scenario.windows.sort_by(|a, b| a.name.cmp(&b.name));
    scenario.custom.clone_from(&before.custom);
    for judge in before.judges() {
        let (then, now) = (&before.models[judge], own.scenario.models.get(judge));
        let decides = |cohort: &Cohort| cohort.agent.model_agent().is_some_and(|agent| agent.model == judge);
        if now.is_none() || !scenario.cohorts.iter().any(decides) {
            scenario.models.insert(judge.to_owned(), reached_as(then, now.unwrap_or(then)));
        }
    }
    Variant { scenario, ..own.clone() }
}

/// The same market and vaults, which are told what the other checkout's baseline tells them.
fn with_wording(own: &Variant, baseline: LoadedVariant) -> Variant {
    let mut scenario = Scenario { quotes: baseline.0.scenario.quotes.clone(), ..own.scenario.clone() };
    for cohort in &mut scenario.cohorts {
        let (Agent::Llm(agent) | Agent::Fitted(agent, _)) = &mut cohort.agent else { continue };
        let Some(then) = baseline.cohort(&cohort.name) else { continue };
        let Some(its_agent) = then.agent.model_agent() else { continue };
        let model =
            reached_as(&baseline.0.scenario.models[&its_agent.model], &own.scenario.models[&agent.model]);
        scenario.models.insert(its_agent.model.clone(), model);
        (*agent, cohort.memory) = (its_agent.clone(), then.memory);
        if let (Agent::Fitted(_, own), Agent::Fitted(_, its)) = (&mut cohort.agent, &then.agent) {
            own.from = its.from.clone().or(own.from.take());
        }
    }
    Variant { name: format!("{}@before", own.name), scenario, ..own.clone() }
}

/// This checkout's file of replies serves both arms, and so does its server unless the model is another.
fn reached_as(then: &Model, now: &Model) -> Model {
    let replies = now.replies.clone().or_else(|| then.replies.clone());
    let [mut its_shape, mut own_shape] = [then, now].map(Model::clone);
    its_shape.forget_access();
    own_shape.forget_access();
    if its_shape == own_shape {
        return Model { replies, ..now.clone() };
    }
    let Model { url, api_key_env, headers, query, .. } =
        if (&then.name, then.api) == (&now.name, now.api) { now } else { then }.clone();
    Model { url, api_key_env, headers, query, replies, ..then.clone() }
}

/// All of a variant but its wording and limits.
fn setting(variant: &Variant) -> String {
    // What is left out is named, so that a key which scenarios gain later counts.
    let mut rest = Scenario {
        description: None,
        seed: 0,
        trace: Trace::Full,
        models: BTreeMap::new(),
        windows: Vec::new(),
        custom: Vec::new(),
        herding_window: Span::HOUR,
        ..variant.scenario.clone()
    };
    let kinds: Vec<_> = rest.cohorts.iter().map(|cohort| cohort.agent.kind()).collect();
    for cohort in rest.cohorts.iter_mut().filter(|cohort| !matches!(cohort.agent, Agent::Script(_))) {
        cohort.agent = Agent::Surrogate { profile: None };
    }
    format!("{:?}", (kinds, rest))
}

/// Otherwise a change could edit a prompt, and delete the cohort or the variant that reads it.
fn abandoned(own: &Project, scenario: &Path, other: &Project, its_scenario: &Path) -> Vec<PathBuf> {
    let (here, there) = (without_dots(scenario), without_dots(its_scenario));
    let mirrored = |file: &Path| {
        let (own_top, its_top) =
            here.ancestors().zip(there.ancestors()).find(|(_, top)| file.starts_with(top))?;
        Some(own_top.join(file.strip_prefix(its_top).ok()?))
    };
    let files =
        |project| variants(project).flat_map(LoadedVariant::prompt_files).map(|file| without_dots(file));
    let named: BTreeSet<PathBuf> = files(own).collect();
    let edited = files(other).filter_map(|then| {
        let now = mirrored(&then).filter(|now| !named.contains(now))?;
        (Some(file_hash(&now, Prompt::normal_hash)?) != file_hash(&then, Prompt::normal_hash)).then_some(now)
    });
    edited.collect::<BTreeSet<_>>().into_iter().collect()
}
