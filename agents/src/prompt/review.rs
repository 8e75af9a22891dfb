//! Slips in a prompt that render without an error, and that would waste an experiment.

use std::collections::BTreeSet;

use minijinja::ErrorKind;
use prelaunch_scenario::{Cohort, Scenario};

use super::check::WHOLE_MEMORY;
use super::engine::View;
use super::sources::Source;
use super::{Compiled, PromptError, Trial, Vars, reads, synthetic, tags};
use crate::pattern::pattern;

/// Of the placeholders that one warning names.
const MOST_NAMED: usize = 5;

/// `all` has the prompt, then its lookups.
pub fn review(
    all: &[Trial<'_>],
    scenario: &Scenario,
    cohort: &Cohort,
    vars: &Vars,
) -> Result<Vec<String>, PromptError> {
    let mut warnings = Vec::new();
    let snapshots = synthetic::snapshots(scenario, cohort);
    for (template, args) in all {
        warnings.extend(template.sources.iter().filter_map(placeholders));
        // Only a template that formats can drop a value, so the others need one rendering.
        let formats = template.sources.words().any(|word| word == "format");
        for (at, snapshot) in snapshots.iter().take(if formats { usize::MAX } else { 1 }).enumerate() {
            let view =
                View { is_reviewed: true, ..template.view(snapshot, WHOLE_MEMORY, vars, args.clone()) };
            match (template.render(&view), args) {
                (Ok(rendered), None) => refuse_unread_list(template, &rendered.user)?,
                (Err(error), Some(args))
                    if !error.problem.starts_with(&ErrorKind::TooManyArguments.to_string()) =>
                {
                    let warning = format!(
                        "{}, when it is given {args}. The model would get an error, and no result",
                        error.summary()
                    );
                    warnings.extend((at == 0).then_some(warning));
                }
                (rendered, _) => drop(rendered?),
            }
        }
    }
    let names_a_variable = |template: &Compiled| {
        template.sources.words().any(|word| ["market", "vault", "time"].contains(&word))
    };
    if all.iter().all(|(each, args)| {
        !names_a_variable(each) && reads::reads(each, scenario, cohort, vars, args.clone()).is_empty()
    }) {
        warnings.push(format!(
            "{} reads no variable of the market or the vault, so the model is sent the same text at every poll. Show \
             it some, such as {{{{ vault.eth }}}} and `market.tokens`",
            all[0].0.sources.entry().origin
        ));
    }
    let names = |name: &str| all.iter().any(|(each, _)| each.sources.words().any(|word| word == name));
    if scenario.market.has_uneven_fees()
        && (names("fee_pct") || names("round_trip_fee_pct"))
        && !names("pools")
    {
        warnings.push(format!(
            "{} shows one fee, but in this market fees can differ by token, by side or over time. Show each token's, \
             from `pools`, as builtin/each-fee.md does",
            all[0].0.sources.entry().origin
        ));
    }
    Ok(warnings)
}

/// Those of Python's `format` and `%`, of JavaScript, and of the shell.
fn placeholders(source: &Source) -> Option<String> {
    let placeholder = pattern!(
        r#"\$?\{{(?:[A-Za-z_][\w.]*(?:\[[\w'"]+\])*(?:![rsa])?(?::[^{{}}\s'"]*\d[a-z%]?|:,)?|\d*:[,.]\d*[a-z%]?)\}}|%\(\w+\)[-+.\d]*[sdfr]"#
    );
    let text = tags::plain_text(&source.text);
    let mut seen = BTreeSet::new();
    let found = placeholder.find_iter(&text).map(|found| found.as_str()).filter(|found| seen.insert(*found));
    let found = Vec::from_iter(found.take(MOST_NAMED));
    let (verb, they) = if found.len() == 1 { ("is", "it stands") } else { ("are", "they stand") };
    (!found.is_empty()).then(|| {
        format!(
            "in {}, {} {verb} sent as {they}, since nothing is filled in there. Write a variable as {{{{ vault.eth }}}}, or put \
             text that is meant so between {{% raw %}} and {{% endraw %}}",
            source.origin,
            found.join(", ")
        )
    })
}

/// Such a list is read as messages only if it is valid JSON before it is rendered.
fn refuse_unread_list(template: &Compiled, user: &str) -> Result<(), PromptError> {
    let list = pattern!(
        r#"^(?:(?:\{{\s*["']messages["']\s*:\s*)?\[\s*\{{\s*["']role["']\s*:|(?:messages:\s*)?-\s*role:\s*["']?(?:system|user))"#
    );
    if !list.is_match(user) {
        return Ok(());
    }
    Err(PromptError::new(&template.sources.entry().origin, None, "this looks like a list of chat messages, and would be sent as one user message")
        .help("make the file valid JSON, with tags only inside its strings, or write the system message in {% block system %}"))
}
