//! Makes one cohort of a scenario the learners.

use std::path::Path;
use std::sync::Arc;

use prelaunch_project::{Error, Options, Update};
use prelaunch_scenario::{Agent, AgentKind, LEARNER, Study, Variant, limits, suggestion};

use super::Settings;

/// The learners come in as further settings, so that they are read and checked like any other cohort.
pub(super) fn with_learners(path: &Path, options: &Options, settings: &Settings) -> Result<Options, Error> {
    let name = settings.cohort_name();
    if settings.vaults.is_some_and(|vaults| !(1..=limits::VAULTS).contains(&vaults)) {
        return Err(Error::input(format!("`vaults` must be from 1 to {}", limits::VAULTS)));
    }
    if options.policies.0.iter().any(|given| given.seat.cohort == name) {
        return Err(Error::input(format!(
            "the cohort `{name}` learns, so `policies` cannot drive it. Give the policy to another cohort"
        )));
    }
    let (written, is_counted) = as_written(path, options, name == LEARNER)?;
    let cohorts = &written.scenario.cohorts;
    let own = cohorts.iter().find(|cohort| cohort.name == name);
    if own.is_none() && name != LEARNER {
        let help = suggestion(name, cohorts.iter().map(|cohort| cohort.name.as_str()));
        return Err(Error::input(format!("the scenario has no cohort `{name}`: {help}")));
    }
    let count = own.filter(|_| is_counted).map(|cohort| cohort.vaults);
    let vaults = settings.vaults.or(count).unwrap_or(2);
    if let Some(count) = count.filter(|&count| count > vaults && name != LEARNER) {
        (options.on_update)(Update::Warning(&format!(
            "the cohort `{name}` is cut from {count} vaults to {vaults}, which learn. To keep it whole and add \
             learners beside it, leave out `cohort`"
        )));
    }

    let key = |key: &str| format!("cohort.\"{name}\".{key}");
    let mut with_learners = options.clone();
    with_learners.sets.extend([key(&format!("vaults={vaults}")), key("poll_offset=aligned")]);
    if settings.mode.has_words() && own.is_none_or(|cohort| cohort.agent.model_agent().is_none()) {
        if own.is_some_and(|cohort| cohort.agent.kind() == AgentKind::Script) {
            return Err(Error::input(format!(
                "the cohort `{name}` follows a script, so it has no prompt: name another `cohort`, or remove its \
                 `agent` and `script`"
            )));
        }
        with_learners.sets.push(key("agent=llm"));
        if written.scenario.models.is_empty() {
            // It is never called. A cohort that reads prompts takes the form of its replies from a model.
            with_learners
                .sets
                .push(format!("model.{LEARNER}={{ url = 'http://localhost', name = '{LEARNER}' }}"));
        }
    } else if own.is_some_and(|cohort| cohort.agent.kind() == AgentKind::Policy) {
        with_learners.sets.push(key("agent=surrogate"));
    }
    // Nothing is fitted here, and the files can be large.
    let sampled =
        cohorts.iter().filter(|cohort| matches!(&cohort.agent, Agent::Fitted(_, it) if it.from.is_some()));
    with_learners.sets.extend(sampled.map(|it| format!("cohort.\"{}\".samples_from=false", it.name)));
    let (tell, added) = (Arc::clone(&options.on_update), format!("adds a cohort, `{LEARNER}`"));
    with_learners.on_update = Arc::new(move |update| match update {
        Update::Warning(warning) if warning.contains(&added) => {}
        update => tell(update),
    });
    Ok(with_learners)
}

/// The variant without learners added, and whether it gives their number: `cohort.learner` may leave that out.
fn as_written(path: &Path, options: &Options, is_default: bool) -> Result<(Variant, bool), Error> {
    let load = |sets: &[String]| Study::load_seated(path, sets, &options.policies.seats());
    let (study, is_counted) = match load(&options.sets) {
        Err(_) if is_default => {
            let counted = [vec![format!("cohort.{LEARNER}.vaults=1")], options.sets.clone()].concat();
            (load(&counted)?, false)
        }
        study => (study?, true),
    };
    let variant = options.variant.as_deref().map_or(Ok(study.baseline()), |name| study.variant(name))?;
    Ok((variant.clone(), is_counted))
}
